// The edits that bring later work into a render pass: the next pass, or a resolve.

#include <cstring>

#include "replay/api/structures.h"
#include "replay/engine/editor.h"
#include "replay/model/setters.h"
#include "replay/state/attachment_format.h"
#include "replay/state/effects.h"
#include "replay/state/labels.h"

namespace vkscope::engine {
namespace {

using api::CallId;
using api::edit;
using api::handleOf;
using api::idOf;
using api::items;
using api::Record;
using model::NodeIndex;
using state::Use;

constexpr VkImageLayout kColorLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;

// Of structures with no padding and no pointers.
template <class T>
bool same(const T& a, const T& b) {
  return std::memcmp(&a, &b, sizeof a) == 0;
}

template <class Visit>
void visitRenderPass(const Record& creation, Visit visit) {
  if (const auto* first = creation.get<api::CreateRenderPass>()) visit(edit(*first->pCreateInfo));
  if (const auto* second = creation.get<api::CreateRenderPass2>()) visit(edit(*second->pCreateInfo));
}

// Equal for passes of one subpass whose pipelines fit each other. Nothing when an extension has a say.
std::optional<std::vector<int64_t>> signatureOf(const Record& creation) {
  std::vector<int64_t> numbers{static_cast<int64_t>(creation.call)};
  bool extended = false;
  const auto add = [&](const auto& owner, auto... values) {
    if constexpr (requires { owner.pNext; }) extended |= owner.pNext != nullptr;
    (numbers.push_back(static_cast<int64_t>(values)), ...);
  };
  visitRenderPass(creation, [&](const auto& info) {
    const auto& subpass = info.pSubpasses[0];
    add(info, info.flags, info.attachmentCount, info.dependencyCount);
    add(subpass, subpass.flags);
    for (const auto& each : items(info.pAttachments, info.attachmentCount))
      add(each, each.flags, each.format, each.samples);
    for (const auto references :
         {items(subpass.pInputAttachments, subpass.inputAttachmentCount), items(subpass.pDepthStencilAttachment, 1),
          items(subpass.pColorAttachments, subpass.colorAttachmentCount),
          items(subpass.pResolveAttachments, subpass.colorAttachmentCount)}) {
      numbers.push_back(static_cast<int64_t>(references.size()));
      for (const auto& each : references) add(each, each.attachment, each.layout);
    }
    for (const auto& each : items(info.pDependencies, info.dependencyCount))
      add(each, each.srcSubpass, each.dstSubpass, each.srcStageMask, each.dstStageMask, each.srcAccessMask,
          each.dstAccessMask, each.dependencyFlags);
  });
  return extended ? std::nullopt : std::optional(numbers);
}

std::optional<std::vector<int64_t>> signatureOf(const VkRenderingInfo& info) {
  std::vector<int64_t> numbers;
  for (const auto attachments : {items(info.pColorAttachments, info.colorAttachmentCount),
                                 items(info.pDepthAttachment, 1), items(info.pStencilAttachment, 1)})
    for (const VkRenderingAttachmentInfo& each : attachments)
      numbers.insert(numbers.end(), {each.imageView ? each.imageLayout : 0, each.resolveMode,
                                     each.resolveMode ? each.resolveImageLayout : 0});
  return info.pNext ? std::nullopt : std::optional(numbers);
}

// The rasteriser orders these within a pass.
bool isAsAttachment(const state::Access& access) {
  const Use use = access.how.use;
  return use == Use::Load || use == Use::Clear || use == Use::Store || use == Use::Resolve || use == Use::Layout;
}

bool isPipelineBarrier(CallId call) {
  return call == CallId::CmdPipelineBarrier || call == CallId::CmdPipelineBarrier2;
}

// Its accesses by the commands from one node up to another.
std::span<const model::PlacedAccess> between(const model::ResourceUsage& usage, NodeIndex from, NodeIndex to) {
  const auto nodeOf = [](const model::PlacedAccess& access) { return access.position.node; };
  return {std::ranges::lower_bound(usage.accesses, from, {}, nodeOf),
          std::ranges::lower_bound(usage.accesses, to, {}, nodeOf)};
}

struct Resolve {
  api::Id source = 0;
  api::Id target = 0;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;  // The target's.
  VkImageResolve region{};
};

// Nothing unless it is a resolve of one region.
std::optional<Resolve> resolveOf(const Record& command) {
  const auto of = [](const auto& call) -> std::optional<Resolve> {
    if (call.regionCount != 1) return std::nullopt;
    const auto& one = call.pRegions[0];
    return Resolve{idOf(call.srcImage),
                   idOf(call.dstImage),
                   call.dstImageLayout,
                   {one.srcSubresource, one.srcOffset, one.dstSubresource, one.dstOffset, one.extent}};
  };
  if (const auto* first = command.get<api::CmdResolveImage>()) return of(*first);
  const auto* second = command.get<api::CmdResolveImage2>();
  return second && !second->pResolveImageInfo->pNext ? of(*second->pResolveImageInfo) : std::nullopt;
}

Record transitionOf(EditedTrace& trace, const state::Attachment& target, VkImageLayout from, VkImageLayout to) {
  const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                     .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                     .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                     .oldLayout = from,
                                     .newLayout = to,
                                     .image = handleOf<VkImage>(target.image),
                                     .subresourceRange = target.range};
  return trace.keep(Record::of(api::CmdPipelineBarrier{.srcStageMask = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                                       .dstStageMask = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                                                       .imageMemoryBarrierCount = 1,
                                                       .pImageMemoryBarriers = &barrier}));
}

template <class T>
std::vector<T> extended(const T* first, uint32_t count, const T& last) {
  std::vector<T> all(first, first + count);
  all.push_back(last);
  return all;
}

}  // namespace

void Editor::requireAlike(const Pass& first, const Pass& second) const {
  for (const Pass* pass : {&first, &second})
    if (pass->subpasses.size() != 1 || pass->begins.size() != 1)
      fail(ErrorCode::Unsupported, "{} has several subpasses or parts", tree_.path(pass->node));
  const auto shapeOf = [](const state::Subpass& each) {
    return std::tie(each.colors, each.resolves, each.depth, each.stencil, each.viewMask);
  };
  const auto isSame = [&](const state::Attachment& a, const state::Attachment& b) {
    if (!a.image || a.image != b.image) return false;
    const state::Subresources parts(*model_.image(a.image));
    return parts.indicesOf(a.range) == parts.indicesOf(b.range);
  };
  if (!std::ranges::equal(first.attachments, second.attachments, isSame) || !same(first.area, second.area) ||
      first.layers != second.layers || shapeOf(first.subpasses[0]) != shapeOf(second.subpasses[0]))
    fail(ErrorCode::Unsupported, "the passes differ in their attachments or render areas");
  for (size_t index = 0; index < first.attachments.size(); ++index)
    if (state::attachmentFormat(model_, tree_[first.begins[0]].call, first, index) !=
        state::attachmentFormat(model_, tree_[second.begins[0]].call, second, index))
      fail(ErrorCode::Unsupported, "the passes see {} in different formats",
           model_.nameOf(first.attachments[index].image));
  for (const state::Attachment& attachment : second.attachments)
    if (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR && !attachment.resolved)
      fail(ErrorCode::Unsupported, "the second pass clears {}", model_.nameOf(attachment.image));

  const auto signature = [&](const Pass& pass) {
    const Record& begin = tree_[pass.begins[0]].call;
    const VkRenderPassBeginInfo* info = state::beginInfoOf(begin);
    return std::pair(info != nullptr, info ? signatureOf(model_.find(idOf(info->renderPass))->creation)
                                           : signatureOf(*begin.as<api::CmdBeginRendering>().pRenderingInfo));
  };
  if (!signature(first).second || signature(first) != signature(second))
    fail(ErrorCode::Unsupported, "the passes differ in their layouts, dependencies or extensions");
}

// Inside one pass no barrier could order them, and a replay that won the race would prove nothing.
void Editor::requireIndependent(NodeIndex from, const Pass& second) const {
  const auto unit = std::ranges::lower_bound(
      table_.units(), model::Position{static_cast<size_t>(&batchOf(second.node) - model_.steps().data()), second.node},
      {}, &model::Unit::start);
  for (const model::Unit::Use& use : unit->uses) {
    const model::ResourceUsage& usage = table_.resources().at(use.resource->id);
    const auto earlier = between(usage, from, second.node);
    const auto later = between(usage, second.node, tree_[second.node].end);
    const auto writes = [](const state::Access& access) { return access.writes(); };
    const bool ordered = std::ranges::all_of(earlier, isAsAttachment) && std::ranges::all_of(later, isAsAttachment);
    const bool used = std::ranges::any_of(earlier, [](const auto& each) { return each.how.use != Use::Layout; });
    if (!ordered && used && (std::ranges::any_of(earlier, writes) || std::ranges::any_of(later, writes)))
      fail(ErrorCode::Unsupported, "the passes need a barrier between them for {}", model_.nameOf(use.resource->id));
  }
}

void Editor::dropBarriersOn(NodeIndex barrier, std::span<const state::Attachment> attachments) {
  // A barrier that names other parts of an image too goes on ordering those, as a memory barrier.
  std::vector<VkMemoryBarrier2> others;
  const auto isOnThem = [&](const auto& each) {
    const VkImageCreateInfo* image = model_.image(idOf(each.image));
    if (!image) return false;
    const state::Subresources parts(*image);
    std::set<size_t> theirs;
    for (const state::Attachment& attachment : attachments)
      if (attachment.image == idOf(each.image))
        std::ranges::copy(parts.indicesOf(attachment.range), std::inserter(theirs, theirs.end()));
    const std::vector<size_t> named = parts.indicesOf(each.subresourceRange);
    const size_t common = std::ranges::count_if(named, [&](size_t index) { return theirs.contains(index); });
    if (common && common < named.size() && each.oldLayout != each.newLayout)
      fail(ErrorCode::Unsupported, "{} also changes the layout of other parts of {}", tree_.path(barrier),
           model_.nameOf(idOf(each.image)));
    if (common && common < named.size()) {
      VkMemoryBarrier2& kept = others.emplace_back(VkMemoryBarrier2{VK_STRUCTURE_TYPE_MEMORY_BARRIER_2});
      if constexpr (requires { each.srcStageMask; }) {
        kept.srcStageMask = each.srcStageMask;
        kept.dstStageMask = each.dstStageMask;
      }
      kept.srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT;
      kept.dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
    }
    return common != 0;
  };
  const auto dropFrom = [&](const auto& owner) {
    const auto all = api::editItems(owner.pImageMemoryBarriers, owner.imageMemoryBarrierCount);
    edit(owner.imageMemoryBarrierCount) = std::remove_if(all.begin(), all.end(), isOnThem) - all.begin();
    for (const VkMemoryBarrier2& each : others) {
      std::remove_cvref_t<decltype(*owner.pMemoryBarriers)> added{};
      if constexpr (requires { added.srcStageMask; }) {
        added = each;
      } else {
        added = {VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, static_cast<VkAccessFlags>(each.srcAccessMask),
                 static_cast<VkAccessFlags>(each.dstAccessMask)};
      }
      edit(owner).pMemoryBarriers = trace_->keep(extended(owner.pMemoryBarriers, owner.memoryBarrierCount, added));
      ++edit(owner.memoryBarrierCount);
    }
  };
  const Record& own = trace_->editCall(barrier);
  if (const auto* first = own.get<api::CmdPipelineBarrier>()) dropFrom(*first);
  if (const auto* second = own.get<api::CmdPipelineBarrier2>()) dropFrom(*second->pDependencyInfo);
}

// The barriers between them move ahead of both, less those on the attachments.
void Editor::apply(const MergePasses& edit) {
  const Pass first = passAt(edit.first);
  const Pass second = passAt(edit.second);
  if (second.node <= first.node || &batchOf(first.node) != &batchOf(second.node))
    fail(ErrorCode::Unsupported, "the passes do not follow each other in one submit");
  requireAlike(first, second);
  const Pass head = mergedInto_.contains(first.node) ? passAt(mergedInto_.at(first.node)) : first;
  requireIndependent(head.node, second);

  for (NodeIndex index = tree_[first.node].end; index < second.node; ++index) {
    const Record& call = tree_[index].call;
    if (!tree_[index].isLeaf() || model::setsState(call.call) || state::labelOf(call)) continue;
    if (!isPipelineBarrier(call.call))
      fail(ErrorCode::Unsupported, "{} ({}) comes between the passes", tree_.path(index), tree_.label(index));
    dropBarriersOn(index, first.attachments);
    const Record moved = std::exchange(trace_->command(index).own, {});
    state::forEachImageBarrier(moved, [&](const auto& barrier) {
      const auto usage = table_.resources().find(idOf(barrier.image));
      if (barrier.oldLayout != barrier.newLayout && usage != table_.resources().end() &&
          !between(usage->second, head.node, tree_[first.node].end).empty())
        fail(ErrorCode::Unsupported, "{} changes its layout between the passes", model_.nameOf(usage->first));
    });
    trace_->command(head.begins[0]).before.push_back(moved);
  }

  if (state::beginInfoOf(tree_[head.begins[0]].call)) {
    const Record ending = ownRenderPass(second);
    visitRenderPass(ownRenderPass(head), [&]<class Info>(Info& merged) {
      visitRenderPass(ending, [&]<class Other>(const Other& last) {
        if constexpr (std::is_same_v<Info, Other>) {
          if (merged.attachmentCount != last.attachmentCount)
            fail(ErrorCode::Unsupported, "another edit gives one of the passes a resolve");
          for (uint32_t slot = 0; slot < merged.attachmentCount; ++slot) {
            auto& attachment = api::edit(merged.pAttachments[slot]);
            attachment.storeOp = last.pAttachments[slot].storeOp;
            attachment.stencilStoreOp = last.pAttachments[slot].stencilStoreOp;
            attachment.finalLayout = last.pAttachments[slot].finalLayout;
          }
        }
      });
    });
  } else {
    for (uint32_t attachment = 0; attachment < head.attachments.size(); ++attachment)
      if (!head.attachments[attachment].resolved)
        ownAttachment(head, head.begins[0], attachment).storeOp =
            ownAttachment(second, second.begins[0], attachment).storeOp;
  }
  const NodeIndex firstEnd = tree_[first.node].end - 1;
  if (!trace_->command(firstEnd).after.empty() || !trace_->command(second.begins[0]).before.empty())
    fail(ErrorCode::Unsupported, "another edit gives one of the passes a resolve");
  trace_->command(firstEnd).own = {};
  trace_->command(second.begins[0]).own = {};
  mergedInto_[second.node] = head.node;
}

// With one subpass, resolve attachments have no part in whether pipelines fit.
void Editor::addResolveAttachment(const Pass& pass, uint32_t attachment, VkImageView target) {
  const VkFormat format = trace_->imageView(idOf(target))->format;
  const std::vector<state::Subpass::Slot>& colors = pass.subpasses[0].colors;
  const size_t color = std::ranges::find(colors, attachment) - colors.begin();
  if (!state::beginInfoOf(tree_[pass.begins[0]].call)) {
    const api::Numeric numeric = api::findFormat(format)->components[0].numeric;
    const bool whole = numeric == api::Numeric::Uint || numeric == api::Numeric::Sint;
    for (const NodeIndex begin : pass.begins) {
      VkRenderingAttachmentInfo& own = ownAttachment(pass, begin, attachment);
      own.resolveMode = whole ? VK_RESOLVE_MODE_SAMPLE_ZERO_BIT : VK_RESOLVE_MODE_AVERAGE_BIT;
      own.resolveImageView = target;
      own.resolveImageLayout = kColorLayout;
    }
    return;
  }

  visitRenderPass(ownRenderPass(pass), [&](auto& info) {
    auto& subpass = edit(info.pSubpasses[0]);
    auto description = info.pAttachments[pass.attachments[attachment].slot];
    description.samples = VK_SAMPLE_COUNT_1_BIT;
    description.loadOp = VK_ATTACHMENT_LOAD_OP_DONT_CARE;
    description.storeOp = VK_ATTACHMENT_STORE_OP_STORE;
    description.initialLayout = description.finalLayout = kColorLayout;
    const auto* given = subpass.pResolveAttachments ? subpass.pResolveAttachments : subpass.pColorAttachments;
    std::vector resolves(given, given + subpass.colorAttachmentCount);
    if (!subpass.pResolveAttachments)
      for (auto& each : resolves) each.attachment = VK_ATTACHMENT_UNUSED;
    resolves[color].attachment = info.attachmentCount;
    resolves[color].layout = kColorLayout;
    subpass.pResolveAttachments = trace_->keep(std::move(resolves));
    info.pAttachments = trace_->keep(extended(info.pAttachments, info.attachmentCount, description));
    ++info.attachmentCount;
  });
  VkRenderPassBeginInfo& begin = edit(*state::beginInfoOf(trace_->editCall(pass.begins[0])));
  api::CreateFramebuffer creation = *trace_->creationOf<api::CreateFramebuffer>(begin.framebuffer);
  VkFramebufferCreateInfo info = *creation.pCreateInfo;
  if (info.flags & VK_FRAMEBUFFER_CREATE_IMAGELESS_BIT)
    fail(ErrorCode::Unsupported, "{} has an imageless framebuffer", tree_.path(pass.node));
  const std::vector<VkImageView> views = extended(info.pAttachments, info.attachmentCount, target);
  info.renderPass = begin.renderPass;
  info.pAttachments = views.data();
  ++info.attachmentCount;
  creation.pCreateInfo = &info;
  begin.framebuffer = handleOf<VkFramebuffer>(trace_->addObject(VK_OBJECT_TYPE_FRAMEBUFFER, Record::of(creation)));
}

// The pass leaves the target in the layout that the command wrote it in, so the barriers up to there let it be.
void Editor::apply(const ResolveInPass& edit) {
  const Pass pass = passAt(edit.pass);
  const state::Attachment& source = attachmentOf(pass, edit.attachment);
  const std::optional<Resolve> resolve = resolveOf(nodeAt(edit.resolve).call);
  const NodeIndex end = tree_[pass.node].end;
  if (!resolve || resolve->source != source.image || edit.resolve < end ||
      &batchOf(edit.resolve) != &batchOf(pass.node))
    fail(ErrorCode::Unsupported, "{} is no resolve of one region of that attachment, later in the same submit",
         tree_.path(edit.resolve));
  const state::Subpass& subpass = pass.subpasses[0];
  const size_t color = std::ranges::find(subpass.colors, edit.attachment) - subpass.colors.begin();
  if (pass.subpasses.size() != 1 || color == subpass.colors.size() ||
      (color < subpass.resolves.size() && subpass.resolves[color]))
    fail(ErrorCode::Unsupported, "only a colour attachment of a single subpass, with no resolve yet, can be given one");

  const model::Resource& image = usedResource(resolve->target);
  const std::string name = model_.nameOf(image.id);
  const VkImageResolve& region = resolve->region;
  const state::Attachment target{.image = image.id, .range = state::rangeOf(region.dstSubresource)};
  const state::Subresources sourceParts(*model_.image(source.image));
  const VkExtent3D whole =
      state::Subresources(*image.image).extentOf({VK_IMAGE_ASPECT_COLOR_BIT, region.dstSubresource.mipLevel});
  if (!source.covered || !same(region.srcOffset, {}) || !same(region.dstOffset, {}) || !same(region.extent, whole) ||
      !same(pass.area.extent, {whole.width, whole.height}) ||
      sourceParts.indicesOf(source.range) != sourceParts.indicesOf(state::rangeOf(region.srcSubresource)))
    fail(ErrorCode::Unsupported, "the resolve is not of the whole render area to the whole of {}", name);
  if (image.image->imageType != VK_IMAGE_TYPE_2D || image.image->tiling == VK_IMAGE_TILING_LINEAR ||
      (image.image->flags & VK_IMAGE_CREATE_ALIAS_BIT) ||
      model_.imageView(idOf(viewOf(pass, edit.attachment)))->format != image.image->format)
    fail(ErrorCode::Unsupported, "{} cannot be an attachment of that pass", name);
  for (const model::PlacedAccess& access : between(table_.resources().at(image.id), pass.node, edit.resolve))
    if (access.how.use != Use::Layout)
      fail(ErrorCode::Unsupported, "{} uses {} before the resolve", tree_.path(access.position.node), name);

  for (NodeIndex index = end; index < edit.resolve; ++index) {
    if (!tree_[index].isLeaf()) continue;
    if (isPipelineBarrier(tree_[index].call.call)) {
      dropBarriersOn(index, {&target, 1});
    } else if (state::isBarrier(tree_[index].call.call)) {
      fail(ErrorCode::Unsupported, "{} waits for an event before the resolve", tree_.path(index));
    }
  }
  if (!(image.image->usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT))
    api::edit(trace_->editCreation(image.id).as<api::CreateImage>().pCreateInfo->usage) |=
        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  const VkImageViewCreateInfo viewInfo{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                       .image = handleOf<VkImage>(image.id),
                                       .viewType = VK_IMAGE_VIEW_TYPE_2D_ARRAY,
                                       .format = image.image->format,
                                       .subresourceRange = target.range};
  VkImageView made = VK_NULL_HANDLE;
  const api::CreateImageView view{handleOf<VkDevice>(image.device), &viewInfo, nullptr, &made};
  addResolveAttachment(pass, edit.attachment,
                       handleOf<VkImageView>(trace_->addObject(VK_OBJECT_TYPE_IMAGE_VIEW, Record::of(view))));
  trace_->command(pass.begins[0])
      .before.push_back(transitionOf(*trace_, target, VK_IMAGE_LAYOUT_UNDEFINED, kColorLayout));
  trace_->command(end - 1).after.push_back(transitionOf(*trace_, target, kColorLayout, resolve->layout));
  trace_->command(edit.resolve).own = {};
  result_.altered.insert(image.id);
}

}  // namespace vkscope::engine
