// The edits of an attachment's load and store operations, for render pass objects and dynamic rendering alike.

#include <bit>

#include "replay/api/structures.h"
#include "replay/engine/editor.h"

namespace vkscope::engine {

using api::edit;
using api::idOf;
using model::NodeIndex;

Editor::Pass Editor::passAt(NodeIndex node) const {
  if (nodeAt(node).pass != model::PassKind::Render)
    fail(ErrorCode::Unsupported, "{} is no render pass", tree_.path(node));
  const api::Record& begin = tree_[node + 1].call;
  if (tree_[node].continued || tree_[node].continuation != model::kRoot || !state::beginsRenderPass(begin.call) ||
      !state::endsRenderPass(tree_[tree_[node].end - 1].call.call))
    fail(ErrorCode::Unsupported, "{} is only a part of a render pass", tree_.path(node));
  Pass pass{state::describeRenderPass(model_, begin), node};
  if (pass.subpasses.empty()) model_.reader().damaged("it begins a render pass that it never creates");
  for (NodeIndex index = node; index < tree_[node].end; ++index)
    if (tree_[index].isLeaf() && state::beginsRenderPass(tree_[index].call.call)) pass.begins.push_back(index);
  if (const VkRenderPassBeginInfo* info = state::beginInfoOf(begin)) {
    pass.area = info->renderArea;
    pass.layers = model_.infoOf<api::CreateFramebuffer>(info->framebuffer)->layers;
  } else {
    pass.area = begin.as<api::CmdBeginRendering>().pRenderingInfo->renderArea;
    pass.layers = begin.as<api::CmdBeginRendering>().pRenderingInfo->layerCount;
  }
  uint32_t views = 0;
  for (const state::Subpass& subpass : pass.subpasses) views |= subpass.viewMask;
  if (views) pass.layers = std::bit_width(views);
  return pass;
}

const state::Attachment& Editor::attachmentOf(const Pass& pass, uint32_t attachment) const {
  if (attachment >= pass.attachments.size() || !pass.attachments[attachment].firstSubpass ||
      !pass.attachments[attachment].image)
    fail(ErrorCode::Unsupported, "{} uses no attachment {}", tree_.path(pass.node), attachment);
  return pass.attachments[attachment];
}

// Other passes may share the program's object. With only operations and layouts changed, its pipelines and framebuffers
// fit the copy too.
const api::Record& Editor::ownRenderPass(const Pass& pass) {
  VkRenderPass& handle = edit(state::beginInfoOf(trace_->editCall(pass.begins[0]))->renderPass);
  if (const state::Object* shared = model_.find(idOf(handle)))
    handle = api::handleOf<VkRenderPass>(trace_->addObject(VK_OBJECT_TYPE_RENDER_PASS, shared->creation));
  return trace_->editCreation(idOf(handle));
}

VkRenderingAttachmentInfo& Editor::ownAttachment(const Pass& pass, NodeIndex begin, uint32_t attachment) {
  const VkRenderingInfo& info = *trace_->editCall(begin).as<api::CmdBeginRendering>().pRenderingInfo;
  const state::Subpass& subpass = pass.subpasses[0];
  if (subpass.depth == attachment && info.pDepthAttachment) return edit(*info.pDepthAttachment);
  if (subpass.stencil == attachment && info.pStencilAttachment) return edit(*info.pStencilAttachment);
  for (size_t i = 0; i < std::min<size_t>(subpass.colors.size(), info.colorAttachmentCount); ++i)
    if (subpass.colors[i] == attachment) return edit(info.pColorAttachments[i]);
  fail(ErrorCode::Unsupported, "dynamic rendering has no operations for the target of a resolve");
}

Editor::Operations Editor::operationsOf(const Pass& pass, NodeIndex begin, uint32_t attachment) {
  const VkRenderPassBeginInfo* info = state::beginInfoOf(trace_->editCall(begin));
  if (!info) {
    VkRenderingAttachmentInfo& own = ownAttachment(pass, begin, attachment);
    return {own.loadOp, own.storeOp, own.clearValue};
  }
  const state::Attachment& described = pass.attachments[attachment];
  if (!info->pClearValues || info->clearValueCount <= described.slot) {
    const auto given = api::items(info->pClearValues, info->clearValueCount);
    std::vector<VkClearValue> values(given.begin(), given.end());
    values.resize(described.slot + 1);
    edit(info->clearValueCount) = described.slot + 1;
    edit(*info).pClearValues = trace_->keep(std::move(values));
  }
  VkClearValue& clear = edit(info->pClearValues[described.slot]);
  const auto of = [&](const auto& call) -> Operations {
    auto& own = edit(call.pCreateInfo->pAttachments[described.slot]);
    if (described.range.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT)
      return {own.stencilLoadOp, own.stencilStoreOp, clear};
    return {own.loadOp, own.storeOp, clear};
  };
  const api::Record& creation = ownRenderPass(pass);
  const auto* first = creation.get<api::CreateRenderPass>();
  return first ? of(*first) : of(creation.as<api::CreateRenderPass2>());
}

VkImageView Editor::viewOf(const Pass& pass, uint32_t attachment) {
  const VkRenderPassBeginInfo* info = state::beginInfoOf(tree_[pass.begins[0]].call);
  if (!info) return ownAttachment(pass, pass.begins[0], attachment).imageView;
  const VkFramebufferCreateInfo& framebuffer = *model_.infoOf<api::CreateFramebuffer>(info->framebuffer);
  const auto* given = api::findChained<VkRenderPassAttachmentBeginInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  const bool late = given && api::items(framebuffer.pAttachments, framebuffer.attachmentCount).empty();
  const VkImageView* views = late ? given->pAttachments : framebuffer.pAttachments;
  return views[pass.attachments[attachment].slot];
}

// True when in doubt.
bool Editor::isDefinedBefore(const Pass& pass, const state::Attachment& attachment) const {
  const model::ResourceUsage& usage = table_.resources().at(attachment.image);
  const model::Resource& image = *model_.findResource(attachment.image);
  const state::Subresources parts(*image.image);
  std::vector<size_t> left = parts.indicesOf(attachment.range);
  const auto next = std::ranges::lower_bound(usage.accesses, pass.node, {},
                                             [](const model::PlacedAccess& each) { return each.position.node; });
  for (auto access = std::make_reverse_iterator(next); access != usage.accesses.rend() && !left.empty(); ++access) {
    if (access->kind == state::Access::Kind::Read) continue;
    const std::vector<size_t> reached = parts.indicesOf(access->range);
    const auto isReached = [&](size_t index) { return std::ranges::count(reached, index) != 0; };
    if (access->writes() && std::ranges::any_of(left, isReached)) return true;
    if (access->how.whole) std::erase_if(left, isReached);
  }
  return !left.empty() && (usage.aliased || image.created == model::kRoot);
}

// A clear is poison that reaches every sample of the render area and nothing else, just when the load would happen.
void Editor::apply(const SetLoadOp& edit) {
  const Pass pass = passAt(edit.pass);
  const state::Attachment& attachment = attachmentOf(pass, edit.attachment);
  const model::Resource& image = usedResource(attachment.image);
  const bool loads = edit.op == VK_ATTACHMENT_LOAD_OP_LOAD;
  const bool undefined = !loads && edit.op != VK_ATTACHMENT_LOAD_OP_CLEAR;
  if (loads ? attachment.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED : !attachment.written)
    fail(ErrorCode::Unsupported, "the layout of {} in {} does not allow that load op", model_.nameOf(image.id),
         tree_.path(pass.node));
  const std::optional<Pattern> poisons = undefined ? pattern_ : std::nullopt;
  const VkClearValue value =
      poisons ? poisonValue(model_.imageView(idOf(viewOf(pass, edit.attachment)))->format, *poisons) : edit.clear;
  for (const NodeIndex begin : pass.begins) {
    const Operations operations = operationsOf(pass, begin, edit.attachment);
    operations.load = poisons ? VK_ATTACHMENT_LOAD_OP_CLEAR : edit.op;
    // In a render pass object, depth and stencil share one value.
    if (attachment.range.aspectMask == VK_IMAGE_ASPECT_DEPTH_BIT) {
      operations.clear.depthStencil.depth = value.depthStencil.depth;
    } else if (attachment.range.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT) {
      operations.clear.depthStencil.stencil = value.depthStencil.stencil;
    } else {
      operations.clear = value;
    }
  }
  if (undefined) notePoisoned(image);
  // This trace may never sample the rest of an atlas, which a later frame needs all the same.
  if (attachment.storeOp == VK_ATTACHMENT_STORE_OP_STORE &&
      (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR || isDefinedBefore(pass, attachment)))
    result_.watches.push_back({{batchOf(pass.node).node, tree_[pass.node].end}, image.id, attachment.range});
}

void Editor::apply(const SetStoreOp& edit) {
  const Pass pass = passAt(edit.pass);
  const state::Attachment& attachment = attachmentOf(pass, edit.attachment);
  const model::Resource& image = usedResource(attachment.image);
  for (const NodeIndex begin : pass.begins) operationsOf(pass, begin, edit.attachment).store = edit.op;
  if (edit.op == VK_ATTACHMENT_STORE_OP_STORE || (edit.op == VK_ATTACHMENT_STORE_OP_NONE && !attachment.written))
    return;

  const Gap gap{batchOf(pass.node).node, tree_[pass.node].end};
  unstored_.insert({gap, image.id});
  if (attachment.covered && canPoison(image)) return poison(image, {.range = attachment.range}, gap);
  if (!(image.image->usage & (VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)))
    fail(ErrorCode::Unsupported, "a part of {} cannot be poisoned, since nothing can render to it",
         model_.nameOf(image.id));
  notePoisoned(image);
  if (pattern_)
    trace_->interject(gap, poisonArea(*trace_, image, viewOf(pass, edit.attachment), attachment.range.aspectMask,
                                      pass.area, pass.layers, *pattern_));
}

}  // namespace vkscope::engine
