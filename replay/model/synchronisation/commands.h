// Turns the commands of a batch into dependencies and operations.
#pragma once

#include "replay/model/synchronisation/barriers.h"
#include "replay/model/synchronisation/conflicts.h"
#include "replay/model/synchronisation/orders.h"

namespace vkscope::model::sync {

class Commands {
 public:
  Commands(const Model& model, const AccessTable& table, Timeline& timeline, Conflicts& conflicts, Orders& orders,
           Synchronisation& result);

  // In the order of the steps, with the timeline on the batch's queue.
  void run(const Step& batch);

 private:
  struct OpenPass {
    NodeIndex begin = kRoot;
    state::RenderPass pass;
    Subpasses subpasses;
    VkRect2D area{};
    Source outside;
    std::vector<Source> ended;                          // By subpass.
    std::vector<std::optional<VkImageLayout>> layouts;  // By attachment; nothing before its first use.
    std::vector<uint32_t> lastSubpasses;
    bool drawn = false;  // Since the subpass began, or its last barrier.

    uint32_t subpass() const { return static_cast<uint32_t>(ended.size()); }
  };

  void follow(const Node& node);
  void addAccesses(std::vector<Touch>& touches);
  void synchronise(const BarrierGroup& group);
  Touch touchOf(Operation::Role role, const Footprint& footprint, Stages stages, Accesses mask);
  Touch transitionOf(const Footprint& footprint, Chain performers);

  // In attachments.cpp.
  void beginRenderPass(const api::Record& command);
  void beginSubpass();
  void addDrawing(std::vector<Touch>& touches);
  void endSubpass();
  void endRenderPass();
  DependencyId depend(const SubpassBarrier& barrier, bool implicit = false);
  void addAttachment(std::vector<Touch>& touches, Operation::Role role, size_t attachment, bool writes = true);
  void addTransition(std::vector<Touch>& touches, size_t attachment, Chain performers);

  const Model& model_;
  const AccessTable& table_;
  Timeline& timeline_;
  Conflicts& conflicts_;
  Orders& orders_;
  Synchronisation& result_;
  std::vector<const PlacedAccess*> accesses_;  // By command.
  size_t nextAccess_ = 0;
  uint32_t nextUnit_ = 0;
  NodeIndex node_ = kRoot;
  uint32_t pass_ = kNoPass;
  uint32_t family_ = 0;
  bool familiesOwn_ = true;
  std::optional<OpenPass> open_;
  std::unordered_map<Id, Source> events_;
};

}  // namespace vkscope::model::sync
