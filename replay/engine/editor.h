// Turns edits into the trace that they leave, and notes what a proof of them must do besides.
#pragma once

#include "replay/engine/batch.h"
#include "replay/engine/edits.h"
#include "replay/engine/poison.h"
#include "replay/model/access_table.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {

struct Edited {
  // Contents that must be as they were at a gap, whatever reads them later.
  struct Watch {
    EditedTrace::Gap gap;
    api::Id image = 0;
    VkImageSubresourceRange range{};
  };
  struct Refutation {
    api::Id resource = 0;
    std::string reason;
  };

  Changes changes;
  std::vector<Watch> watches;
  std::set<api::Id> neededEarly;  // Read before the trace gives them their first contents.
  std::set<api::Id> altered;      // Poisoned, or given other contents, between the trace's commands.
  // The edits break a rule of Vulkan's, which a driver need not show.
  std::optional<Refutation> refutation;
  bool changesWork = false;  // So its time may differ.
  size_t patterns = 1;       // How many of kPatterns it takes to try what the edits leave undefined.
};

// With no pattern nothing is poisoned. Fails with Unsupported, and a clause, for edits that cannot be made faithfully.
Edited applyEdits(const model::Model& model, const model::AccessTable& table, std::span<const Edit> edits,
                  std::optional<Pattern> pattern);

// One overload of `apply` for each kind of edit. Those of render passes are in pass_edits.cpp and pass_joins.cpp.
class Editor {
 public:
  Editor(const model::Model& model, const model::AccessTable& table, std::optional<Pattern> pattern)
      : model_(model), tree_(model.tree()), table_(table), pattern_(pattern) {}

  void apply(const Skip& edit);
  void apply(const DropCall& edit);
  void apply(const SetLoadOp& edit);
  void apply(const SetStoreOp& edit);
  void apply(const MergePasses& edit);
  void apply(const ResolveInPass& edit);
  void apply(const Substitute& edit);
  void apply(const DropImageUsage& edit);
  void apply(const Poison& edit);
  Edited finish() &&;

 private:
  using Gap = EditedTrace::Gap;
  // A render pass as the trace has it.
  struct Pass : state::RenderPass {
    model::NodeIndex node = model::kRoot;
    std::vector<model::NodeIndex> begins;  // One for each part.
    VkRect2D area{};
    uint32_t layers = 1;
  };
  // One aspect's operations in one part of a pass, in the edited trace's own copies.
  struct Operations {
    VkAttachmentLoadOp& load;
    VkAttachmentStoreOp& store;
    VkClearValue& clear;
  };

  const model::Node& nodeAt(model::NodeIndex node) const;
  const model::Resource& usedResource(api::Id id) const;
  // A node inside a render pass stands for the pass. Nothing when the device has no batch on that side.
  std::optional<Gap> gapAt(model::NodeIndex node, Poison::When when, api::Id device) const;
  const model::Step& batchOf(model::NodeIndex node) const;
  void poison(const model::Resource& resource, const state::Access& part, std::optional<Gap> gap);
  void notePoisoned(const model::Resource& resource);
  void poisonWhatIsSkipped();
  void requireOwnState() const;

  Pass passAt(model::NodeIndex node) const;
  const state::Attachment& attachmentOf(const Pass& pass, uint32_t attachment) const;
  const api::Record& ownRenderPass(const Pass& pass);
  VkRenderingAttachmentInfo& ownAttachment(const Pass& pass, model::NodeIndex begin, uint32_t attachment);
  Operations operationsOf(const Pass& pass, model::NodeIndex begin, uint32_t attachment);
  VkImageView viewOf(const Pass& pass, uint32_t attachment);
  bool isDefinedBefore(const Pass& pass, const state::Attachment& attachment) const;

  void requireAlike(const Pass& first, const Pass& second) const;
  void requireIndependent(model::NodeIndex from, const Pass& second) const;
  void dropBarriersOn(model::NodeIndex barrier, std::span<const state::Attachment> attachments);
  void addResolveAttachment(const Pass& pass, uint32_t attachment, VkImageView target);

  const model::Model& model_;
  const model::Tree& tree_;
  const model::AccessTable& table_;
  std::optional<Pattern> pattern_;
  std::shared_ptr<EditedTrace> trace_ = std::make_shared<EditedTrace>(model_);
  Edited result_;
  bool dropsCalls_ = false;
  std::map<model::NodeIndex, model::NodeIndex> mergedInto_;  // Each pass's chain begins with that one.
  std::set<std::pair<Gap, api::Id>> unstored_;
};

}  // namespace vkscope::engine
