// Keeps a replay's buffers equal to the program's: their contents when first reached, each later host write, and
// checks of what the GPU wrote.
#pragma once

#include "replay/capture/read_back.h"
#include "replay/state/access.h"

namespace vkscope::capture {

// For each allocation, what holds each range as far as a replay knows: buffers, or the image that wrote it last.
using Tenants = std::unordered_map<Id, state::RangeMap<Id>>;
inline constexpr Id kBuffers = 0;

// Host writes are found by comparing mapped memory with a shadow copy, not by page guards, which would break read()
// into a mapping, debuggers and crash handlers. The shadow follows the GPU's writes, so that those are never taken for
// the host's, and a host write that puts back what the GPU overwrote is not missed.
class BufferContents {
 public:
  BufferContents(Stream& stream, ReadBack& readBack, Tenants& tenants, uint64_t start)
      : stream_(stream), readBack_(readBack), tenants_(tenants), start_(start) {}

  // Before work that can reach the buffer starts.
  void reach(const std::shared_ptr<Resource>& buffer, const std::shared_ptr<Queue>& queue, uint64_t now);
  // Once work is complete: each of its writes and discards in order, then `settle`.
  void apply(const state::Access& access);
  void settle();
  // The driver keeps bytes of its own there from now on, which no replay will have, so they are never checked.
  void makeOpaque(const Resource& buffer, state::Range bytes);

  // Just after the program maps it, before the program can write.
  void mapped(const Memory& memory);
  // Before the buffer or its memory goes, and at the end.
  void retire(Id buffer);
  void forget(Id memory) { shadows_.erase(memory); }

 private:
  struct Tracked {
    std::shared_ptr<Resource> buffer;
    std::shared_ptr<Queue> queue;
    state::Range extent;        // In its memory, as all ranges here are.
    state::RangeSet unchecked;  // Written by the GPU since the last check.
    uint64_t comparedAt = 0;
  };
  struct Shadow {
    std::unique_ptr<uint8_t, void (*)(void*)> bytes{nullptr, free};
    state::RangeSet valid;
    state::RangeSet everWrittenByGpu;
    state::RangeSet vacated;
    state::RangeSet opaque;
    std::set<Id> buffers;
  };

  std::optional<ByteSpan> read(const Tracked& tracked, state::Range range);
  void remember(const Memory& memory, state::Range range, ByteSpan bytes);
  void storeUnknown(Tracked& tracked, bool isFirst);
  void storeHostWrites(Tracked& tracked);
  void observe(Tracked& tracked);
  void emit(const Tracked& tracked, api::TraceCause cause, std::vector<state::Range> ranges, ByteSpan bytes);

  Stream& stream_;
  ReadBack& readBack_;
  Tenants& tenants_;
  uint64_t start_;
  std::unordered_map<Id, Tracked> buffers_;
  std::unordered_map<Id, Shadow> shadows_;  // By memory.
  std::set<Id> written_;                    // Since the last `settle`.
};

}  // namespace vkscope::capture
