// Ends a render pass between two of its actions and begins it again, so that the pass leaves what it would have.
#pragma once

#include "replay/engine/probe.h"
#include "replay/engine/program_queries.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {

// The actions of a pass beside which it cannot be split, each with the reason as a sentence.
std::map<model::NodeIndex, std::string> obstaclesToSplitting(const model::Model& model, model::NodeIndex pass,
                                                             const std::set<api::Id>& copiedPools);

// Serves one render pass after another. The device must be idle when it is destroyed.
class PassSplitter {
 public:
  explicit PassSplitter(std::set<api::Id> copiedPools) : copiedPools_(std::move(copiedPools)) {}
  PassSplitter(const PassSplitter&) = delete;
  PassSplitter& operator=(const PassSplitter&) = delete;
  ~PassSplitter();

  // Given each call of the pass that is not an action, as `Probe::takeCall` is.
  bool takeCall(Recording& recording, const api::Record& call);
  // Has `between` record outside the pass.
  void split(Recording& recording, const std::function<void()>& between);

 private:
  enum class Start : bool { AsRecorded, Loading };
  struct Variant {
    const ReplayDevice* device = nullptr;
    VkRenderPass handle = VK_NULL_HANDLE;
    state::RenderPass description;
  };

  void begin(Recording& recording, Start start, bool resolving = false);
  const Variant& variantOf(const BatchContext& context, api::Id renderPass, Start start);

  std::set<api::Id> copiedPools_;
  std::map<std::pair<api::Id, Start>, Variant> variants_;
  api::Record begin_;
  state::RenderPass pass_;
  uint32_t subpass_ = 0;
  // What has been set that would end with the render pass.
  api::Record condition_;
  std::map<api::CallId, api::Record> mappings_;
};

// A probe that splits the passes for which it sets `splitting_`, from `beforePass` to `afterPass`.
class SplittingProbe : public Probe {
 public:
  explicit SplittingProbe(const model::Tree& tree) : tree_(tree) {}

  bool takeCall(Recording& recording, model::NodeIndex call) final {
    return splitting_ && splitter_.takeCall(recording, tree_[call].call);
  }

 protected:
  const model::Tree& tree_;
  const std::set<api::Id> copiedPools_ = copiedQueryPools(tree_);
  PassSplitter splitter_{copiedPools_};
  bool splitting_ = false;
};

}  // namespace vkscope::engine
