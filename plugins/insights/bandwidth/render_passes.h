// The trace's render pass instances, as the rules about loads and stores see them.
#pragma once

#include "plugins/insights/rule.h"
#include "replay/model/enclosing.h"
#include "replay/state/render_pass.h"

namespace vkscope::plugins::insights {

// A suspended pass is one instance, from its first part to its last.
struct PassInstance : state::RenderPass {
  NodeIndex node = kRoot;
  model::UnitIndex unit = 0;
  model::Position begin;  // Of the commands at which its loads and its stores happen.
  model::Position end;
  VkRect2D area{};
  uint32_t layers = 1;            // Or views.
  std::vector<VkFormat> formats;  // By attachment: those of the views.
  // Its draws and vkCmdClearAttachments, up to the first draw of the first subpass.
  std::vector<NodeIndex> opening;
  bool acts = false;  // It has a draw or a vkCmdClearAttachments.
  // By attachment. The instances that one place in the program makes, frame after frame, have the same site. An op
  // that one of them needs is no waste in the others, since the program would have to tell them apart.
  std::vector<uint32_t> sites;
};

class RenderPasses {
 public:
  explicit RenderPasses(const Analysis& analysis);

  // In order.
  const std::vector<PassInstance>& all() const { return all_; }
  // Null when the position is in none.
  const PassInstance* at(const model::Position& position) const;
  // How many instances each site has.
  const std::vector<uint32_t>& siteSizes() const { return siteSizes_; }

 private:
  std::vector<PassInstance> all_;
  std::vector<uint32_t> siteSizes_;
};

// The attachments of a pass that one finding is about: a colour attachment, or aspects of the depth and stencil one.
struct AttachmentGroup {
  Id image = 0;
  std::vector<uint32_t> indices;
  uint64_t bytes = 0;
  std::string words;  // `"albedo"`, `the stencil of "depth"`
};
// Groups those of the pass's attachments whose indices are given, in rising order.
std::vector<AttachmentGroup> groupsOf(const Model& model, const PassInstance& pass,
                                      const std::vector<uint32_t>& indices);

// Its texels in the render area, uncompressed.
uint64_t bytesOf(const Model& model, const PassInstance& pass, const state::Attachment& attachment);
// The pass resolves this attachment to another.
bool isResolveSource(const PassInstance& pass, size_t index);

}  // namespace vkscope::plugins::insights
