// Puts a probe's commands, such as queries, around passes or around runs of actions, always outside any render pass.
#pragma once

#include "replay/engine/pass_splitter.h"

namespace vkscope::engine {

// A pass, with `first` and `last` both its node; or the actions from one to another of the same pass.
struct Section {
  model::NodeIndex first = model::kRoot;
  model::NodeIndex last = model::kRoot;  // kRoot for a section with nothing in it, just before `first`.
};

// For one run. To get outside a render pass it ends the pass, storing every attachment, and begins it again. So a
// section must not begin or end at an action that `obstaclesToSplitting` (pass_splitter.h) names.
class SectionProbe : public SplittingProbe {
 public:
  // The sections are in execution order, and do not overlap.
  SectionProbe(const model::Tree& tree, std::vector<Section> sections)
      : SplittingProbe(tree), sections_(std::move(sections)) {}

  void beforePass(Recording& recording, model::NodeIndex pass) final;
  void afterPass(Recording& recording, model::NodeIndex pass) final;
  ShaderVariant* beforeAction(Recording& recording, model::NodeIndex action) final;
  void afterAction(Recording& recording, model::NodeIndex action) final;

 protected:
  // A section with a ray tracing command in it spans command buffers: see `Probe::endCommands`.
  virtual void begin(Recording& recording, size_t section) = 0;
  virtual void end(Recording& recording, size_t section) = 0;

 private:
  void arrive(Recording& recording, model::NodeIndex node);
  void advance(Recording& recording);
  bool followsDirectly(size_t section) const;

  std::vector<Section> sections_;
  size_t next_ = 0;  // The one that is open, if any is.
  bool open_ = false;
};

}  // namespace vkscope::engine
