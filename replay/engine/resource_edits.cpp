// The edits that change a resource: for another one, or to be created otherwise.

#include "replay/api/structures.h"
#include "replay/engine/editor.h"
#include "replay/state/effects.h"

namespace vkscope::engine {
namespace {

using api::findChained;
using api::handleOf;
using api::idOf;
using api::items;
using model::kRoot;
using model::PlacedAccess;
using state::Use;

bool areAlike(const model::Resource& a, const model::Resource& b) {
  const auto shapeOf = [](const VkImageCreateInfo& info) {
    return std::tie(info.imageType, info.format, info.extent.width, info.extent.height, info.extent.depth,
                    info.mipLevels, info.arrayLayers, info.samples);
  };
  if (a.id == b.id || a.device != b.device) return false;
  if (a.buffer) return b.buffer && a.buffer->size == b.buffer->size;
  return b.image && shapeOf(*a.image) == shapeOf(*b.image);
}

EditedTrace::Interjection copyOf(EditedTrace& trace, const model::Resource& from, const model::Resource& to) {
  if (from.buffer) {
    const VkBufferCopy all{0, 0, from.buffer->size};
    const api::CmdCopyBuffer copy{VK_NULL_HANDLE, handleOf<VkBuffer>(from.id), handleOf<VkBuffer>(to.id), 1, &all};
    return {.commands = {trace.keep(api::Record::of(copy))}};
  }
  const state::Subresources parts(*from.image);
  std::vector<VkImageCopy> regions;
  for (size_t index = 0; index < parts.count(); ++index) {
    const VkImageSubresource part = parts.at(index);
    const VkImageSubresourceLayers layers{part.aspectMask, part.mipLevel, part.arrayLayer, 1};
    regions.push_back({layers, {}, layers, {}, parts.extentOf(part)});
  }
  const api::CmdCopyImage copy{VK_NULL_HANDLE,          handleOf<VkImage>(from.id),
                               VK_IMAGE_LAYOUT_GENERAL, handleOf<VkImage>(to.id),
                               VK_IMAGE_LAYOUT_GENERAL, static_cast<uint32_t>(regions.size()),
                               regions.data()};
  return {{from.id, to.id}, {trace.keep(api::Record::of(copy))}};
}

// The usage that a descriptor needs of its image.
VkImageUsageFlags usageFor(VkDescriptorType type) {
  switch (type) {
    case VK_DESCRIPTOR_TYPE_STORAGE_IMAGE: return VK_IMAGE_USAGE_STORAGE_BIT;
    case VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT: return VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
    case VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE:
    case VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER: return VK_IMAGE_USAGE_SAMPLED_BIT;
    default: return 0;
  }
}

// By any descriptor that the trace writes, whether or not a shader reaches it.
VkImageUsageFlags usageByDescriptors(const model::Model& model, const std::set<api::Id>& views) {
  VkImageUsageFlags usage = 0;
  for (const model::Step& step : model.steps()) {
    const auto* update = step.record.get<api::UpdateDescriptorSets>();
    if (!update) continue;
    for (const VkWriteDescriptorSet& write : items(update->pDescriptorWrites, update->descriptorWriteCount))
      for (const auto& info : items(usageFor(write.descriptorType) ? write.pImageInfo : nullptr, write.descriptorCount))
        if (views.contains(idOf(info.imageView))) usage |= usageFor(write.descriptorType);
  }
  return usage;
}

// Those that it has when the trace first uses it, and that barriers and render pass objects give it.
std::set<VkImageLayout> layoutsNamedFor(const model::Model& model, api::Id image) {
  std::set<VkImageLayout> layouts;
  for (const model::Step& step : model.steps()) {
    const auto* first = step.record.get<api::TraceImageLayouts>();
    if (first && model::subjectOf(step.record) == image)
      layouts.insert(first->pLayouts, first->pLayouts + first->layoutCount);
  }
  for (model::NodeIndex index = kRoot; index < model.tree().size(); ++index) {
    const api::Record& call = model.tree()[index].call;
    state::forEachImageBarrier(call, [&](const auto& barrier) {
      if (idOf(barrier.image) == image) layouts.insert({barrier.oldLayout, barrier.newLayout});
    });
    if (!state::beginInfoOf(call)) continue;
    for (const state::Attachment& each : state::describeRenderPass(model, call).attachments)
      if (each.image == image && each.finalLayout) layouts.insert(*each.finalLayout);
  }
  return layouts;
}

// Whether an image with only that usage may be in the layout, as far as sampling has a part in it.
bool usageAllows(VkImageUsageFlags usage, VkImageLayout layout) {
  constexpr VkImageUsageFlags kRead = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
  switch (layout) {
    case VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL:
    case VK_IMAGE_LAYOUT_ATTACHMENT_FEEDBACK_LOOP_OPTIMAL_EXT: return (usage & kRead) != 0;
    case VK_IMAGE_LAYOUT_READ_ONLY_OPTIMAL: return (usage & (kRead | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT)) != 0;
    default: return true;
  }
}

bool isGivenLate(const model::Tree& tree, const std::set<api::Id>& views) {
  for (model::NodeIndex index = kRoot; index < tree.size(); ++index) {
    const VkRenderPassBeginInfo* begin = state::beginInfoOf(tree[index].call);
    const auto* given = findChained<VkRenderPassAttachmentBeginInfo>(
        begin ? begin->pNext : nullptr, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
    if (given && std::ranges::any_of(items(given->pAttachments, given->attachmentCount),
                                     [&](VkImageView view) { return views.contains(idOf(view)); }))
      return true;
  }
  return false;
}

}  // namespace

// Whenever the resource is read it holds a copy of what the replacement then does. No reader can tell that from being
// given the replacement, and descriptors, layouts and addresses all stay valid.
void Editor::apply(const Substitute& edit) {
  const model::Resource& resource = usedResource(edit.resource);
  const model::Resource& replacement = usedResource(edit.replacement);
  const std::string name = model_.nameOf(resource.id);
  const std::string other = model_.nameOf(replacement.id);
  if (!areAlike(resource, replacement)) fail(ErrorCode::Unsupported, "{} and {} are not created alike", name, other);
  const model::ResourceUsage& usage = table_.resources().at(resource.id);
  const model::ResourceUsage& source = table_.resources().at(replacement.id);

  std::set<model::Position> fills;
  for (const PlacedAccess& access : usage.accesses) {
    if (!access.writes()) continue;
    if (model_.steps()[access.position.step].isBatch() && access.how.use != Use::Transfer &&
        access.how.use != Use::Clear)
      fail(ErrorCode::Unsupported, "{} may write to {}", tree_.path(access.position.node), name);
    fills.insert(access.position);
  }
  std::set<model::Position> changes = fills;
  for (const PlacedAccess& access : source.accesses)
    if (access.kind != state::Access::Kind::Read) changes.insert(access.position);

  std::optional<model::Position> copied;
  for (const PlacedAccess& access : usage.accesses) {
    // A command that makes one mip from another is part of what fills it.
    if (!access.reads() || fills.contains(access.position)) continue;
    if (access.position.node < replacement.created ||
        (replacement.destroyed != kRoot && access.position.node > replacement.destroyed))
      fail(ErrorCode::Unsupported, "{} does not exist when {} reads {}", other, tree_.path(access.position.node), name);
    if (copied && changes.upper_bound(*copied) == changes.upper_bound(access.position)) continue;
    if (access.position < source.reached) {
      if (source.aliased) fail(ErrorCode::Unsupported, "{} shares its memory, and is first used later", other);
      result_.neededEarly.insert(replacement.id);
    }
    if (const std::optional<Gap> gap = gapAt(access.position.node, Poison::When::Before, resource.device))
      trace_->interject(*gap, copyOf(*trace_, replacement, resource));
    copied = access.position;
  }
  if (!copied) fail(ErrorCode::Unsupported, "nothing in the trace reads {}", name);
  result_.altered.insert(resource.id);
}

// Most drivers let a use without its usage pass, so the trace itself must show that there is none.
void Editor::apply(const DropImageUsage& edit) {
  constexpr std::array<std::pair<Use, VkImageUsageFlags>, 2> kUsages{
      {{Use::Storage, VK_IMAGE_USAGE_STORAGE_BIT}, {Use::Sampled, VK_IMAGE_USAGE_SAMPLED_BIT}}};
  constexpr VkImageUsageFlags kForViews =
      VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT |
      VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT | VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT;
  constexpr VkImageCreateFlags kFormatFlags = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
  const model::Resource& image = usedResource(edit.image);
  const std::string name = model_.nameOf(image.id);
  if (!image.image || (edit.usage & ~(kUsages[0].second | kUsages[1].second)) || (edit.flags & ~kFormatFlags))
    fail(ErrorCode::Unsupported, "only an image's storage, sampled and mutable-format usage can be dropped");
  if (image.image->flags & (VK_IMAGE_CREATE_ALIAS_BIT | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT))
    fail(ErrorCode::Unsupported, "{} is created to be seen as another image", name);

  const auto refute = [&](std::string reason) { result_.refutation = {image.id, std::move(reason)}; };
  std::set<api::Id> views;
  for (const auto& [id, object] : model_.objects()) {
    const VkImageViewCreateInfo* view = model_.imageView(id);
    if (!view || idOf(view->image) != image.id) continue;
    if (edit.flags && view->format != image.image->format) return refute(text("{} has a view in another format", name));
    views.insert(id);
  }
  for (const PlacedAccess& access : table_.resources().at(image.id).accesses)
    for (const auto& [use, usage] : kUsages)
      if (access.how.use == use && (edit.usage & usage))
        return refute(text("{} needs that usage of {}", tree_.path(access.position.node), name));
  if (usageByDescriptors(model_, views) & edit.usage) return refute(text("a descriptor needs that usage of {}", name));
  for (const VkImageLayout layout : layoutsNamedFor(model_, image.id))
    if (usageAllows(image.image->usage, layout) && !usageAllows(image.image->usage & ~edit.usage, layout))
      return refute(text("{} needs that usage of {}", api::valueName("VkImageLayout", layout), name));
  if (isGivenLate(tree_, views)) fail(ErrorCode::Unsupported, "an imageless framebuffer names the usage of {}", name);

  VkImageCreateInfo& info = api::edit(*trace_->editCreation(image.id).as<api::CreateImage>().pCreateInfo);
  info.usage &= ~edit.usage;
  info.flags &= ~edit.flags;
  if (edit.flags & VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT)
    api::unlinkIf(&info, [](VkStructureType type) { return type == VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO; });
  for (const api::Id view : views) {
    const auto* own = findChained<VkImageViewUsageCreateInfo>(
        trace_->editCreation(view).as<api::CreateImageView>().pCreateInfo->pNext,
        VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO);
    if (own) api::edit(own->usage) &= ~edit.usage;
    if (!((own ? own->usage : info.usage) & kForViews))
      fail(ErrorCode::Unsupported, "a view of {} would be left with no usage", name);
  }
  result_.altered.insert(image.id);
}

}  // namespace vkscope::engine
