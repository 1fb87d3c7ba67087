// Times the sections of one run, and all of its command buffers, with the device's timestamps.
#pragma once

#include "replay/engine/query_slots.h"
#include "replay/engine/sections.h"

namespace vkscope::engine {

// So many sections with nothing in them tell what a section costs in itself.
inline constexpr size_t kEmptySections = 3;

// The cost varies about as much as the least work takes, so some of a time is always left.
inline double lessCost(double ns, double costNs) { return std::max(ns - costNs, ns / 10); }

class Timer final : public SectionProbe {
 public:
  enum class Mode : bool { Isolated, Overlapped };

  struct Times {
    std::vector<double> ns;       // For each section.
    std::vector<double> startNs;  // With the command buffers end to end.
    double wholeNs = 0;           // Of the command buffers, and so without what the host does between them.
  };

  Timer(const model::Tree& tree, const std::vector<Section>& sections, Mode mode)
      : SectionProbe(tree, sections), sectionCount_(sections.size()), mode_(mode) {}

  void beginCommands(Recording& recording) override;
  void endCommands(Recording& recording) override;
  // Once the run is complete.
  Times read();

 private:
  using Slot = QuerySlots::Slot;
  // The part of a section that is in one command buffer.
  struct Span {
    size_t section = 0;
    Slot from;
    Slot to;
  };
  struct Buffer {
    QuerySlots* slots = nullptr;
    Slot from;
    Slot to;
    std::vector<Span> spans;
  };

  void begin(Recording& recording, size_t section) override;
  void end(Recording& recording, size_t section) override;
  Slot stamp(Recording& recording, VkPipelineStageFlagBits stage, Mode mode);
  double between(QuerySlots& slots, Slot from, Slot to) const;

  size_t sectionCount_;
  Mode mode_;
  std::map<const ReplayDevice*, QuerySlots> slots_;
  std::vector<Buffer> buffers_;
  std::optional<size_t> running_;
};

}  // namespace vkscope::engine
