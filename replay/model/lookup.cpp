#include "replay/model/lookup.h"

#include <algorithm>
#include <array>

#include "replay/api/aspects.h"
#include "replay/base/utf8.h"
#include "replay/state/render_pass.h"

namespace vkscope::model {
namespace {

constexpr size_t kListed = 30;

NamedResource whole(const Resource& resource) {
  return {&resource, resource.image ? state::Subresources(*resource.image).at(0) : VkImageSubresource{}};
}

std::string listOf(const Model& model, const std::vector<const Resource*>& resources, bool withNames) {
  std::string list;
  for (size_t i = 0; i < resources.size() && i < kListed; ++i) {
    const std::string name = withNames ? model.debugName(resources[i]->id) : "";
    const std::string id = model.idText(resources[i]->id);
    const Resource& each = *resources[i];
    const std::string size = each.buffer ? counted(each.buffer->size, "byte")
                                         : text("{}×{}", each.image->extent.width, each.image->extent.height);
    list += (i ? ", " : "") + (name.empty() ? text("{} ({})", id, size) : text("\"{}\"", name));
  }
  return resources.size() > kListed ? text("{} and {} more", list, resources.size() - kListed) : list;
}

}  // namespace

std::vector<Slot> slotsAt(const Model& model, NodeIndex at) {
  const Tree& tree = model.tree();
  const NodeIndex around = tree.renderPassAround(at);
  const NodeIndex first = around != kRoot ? around : at;
  size_t subpassNumber = 0;
  NodeIndex begin = tree.lastOf(at);
  for (; begin > first && !(tree[begin].isLeaf() && state::beginsRenderPass(tree[begin].call.call)); --begin)
    if (tree[begin].isLeaf() && state::beginsNextSubpass(tree[begin].call.call)) ++subpassNumber;
  if (begin == first) return {};

  const state::RenderPass pass = state::describeRenderPass(model, tree[begin].call);
  if (subpassNumber >= pass.subpasses.size()) return {};
  std::vector<Slot> slots;
  const auto add = [&](const std::string& name, state::Subpass::Slot slot) {
    const Resource* image = slot ? model.findResource(pass.attachments[*slot].image) : nullptr;
    if (!slot || !image) return;
    const state::Subresources parts(*image->image);
    const state::Attachment& attachment = pass.attachments[*slot];
    const std::vector<size_t> indices = parts.indicesOf(attachment.range);
    if (indices.empty()) return;
    NamedResource named{image, parts.at(indices[0])};
    const uint32_t base = attachment.range.baseArrayLayer;
    uint32_t layers = image->image->arrayLayers;
    if (image->image->imageType == VK_IMAGE_TYPE_3D) {
      layers = parts.extentOf(named.subresource).depth;
      named.slice = std::min(base, layers - 1);
    }
    named.slotLayers = std::min(attachment.range.layerCount, layers - std::min(base, layers - 1));
    slots.push_back({name, named, attachment.loadOp, attachment.storeOp});
  };
  const state::Subpass& subpass = pass.subpasses[subpassNumber];
  for (size_t i = 0; i < subpass.colors.size(); ++i) add(text("color{}", i), subpass.colors[i]);
  for (size_t i = 0; i < subpass.resolves.size(); ++i) add(text("resolve{}", i), subpass.resolves[i]);
  add("depth", subpass.depth);
  add("stencil", subpass.stencil);
  return slots;
}

NamedResource lookUpResource(const Model& model, std::string_view name, std::optional<NodeIndex> at) {
  const std::string shown = validUtf8(name);
  std::vector<const Resource*> named;
  std::vector<const Resource*> used;
  const Resource* byId = nullptr;
  for (const Resource& resource : model.resources()) {
    if (!name.empty() && model.debugName(resource.id) == shown) named.push_back(&resource);
    if (model.idText(resource.id) == name || std::to_string(resource.id) == name) byId = &resource;
    if (resource.used) used.push_back(&resource);
  }
  if (std::ranges::any_of(named, &Resource::used)) std::erase_if(named, [](const auto* each) { return !each->used; });
  if (named.size() == 1) return whole(*named[0]);
  if (byId) return whole(*byId);
  if (!named.empty())
    fail(ErrorCode::InvalidParams, "{} resources are named \"{}\"; choose one by its id: {}", named.size(), name,
         listOf(model, named, false));

  const std::vector<Slot> slots = slotsAt(model, at.value_or(kRoot));
  if (const auto slot = std::ranges::find(slots, name, &Slot::name); slot != slots.end()) return slot->image;
  std::string slotNames;
  for (const Slot& slot : slots) slotNames += (slotNames.empty() ? "" : ", ") + slot.name;
  const std::string where = at ? "at " + model.tree().path(*at) : "in the trace";
  fail(ErrorCode::InvalidParams, "there is no resource \"{}\". The captured work uses {}. {}", name,
       used.empty() ? "none" : listOf(model, used, true),
       slots.empty() ? text("There is no render pass {}, so no slots.", where)
                     : text("The slots of the {}render pass {} are {}.", at ? "" : "last ", where, slotNames));
}

void chooseSubresource(const Model& model, NamedResource& named, std::optional<uint32_t> mip,
                       std::optional<uint32_t> layer, std::optional<std::string_view> aspect) {
  if (!mip && !layer && !aspect) return;
  const std::string name = model.nameOf(named.resource->id);
  const VkImageCreateInfo* image = named.resource->image;
  if (!image) fail(ErrorCode::InvalidParams, "{} is a buffer, so it has no mips, layers or aspects", name);
  if (mip && *mip >= image->mipLevels)
    fail(ErrorCode::InvalidParams, "{} has no mip {}: its mips are 0 to {}", name, *mip, image->mipLevels - 1);
  if (layer && *layer >= image->arrayLayers)
    fail(ErrorCode::InvalidParams, "{} has no layer {}: its layers are 0 to {}", name, *layer, image->arrayLayers - 1);
  named.subresource.mipLevel = mip.value_or(named.subresource.mipLevel);
  named.subresource.arrayLayer = layer.value_or(named.subresource.arrayLayer);
  if (!aspect) return;

  const VkImageAspectFlags has = api::aspectsOf(image->format);
  const auto* found = std::ranges::find(api::kAspects, *aspect, [](const auto& pair) { return pair.first; });
  if (found == api::kAspects.end() || !(found->second & has))
    fail(ErrorCode::InvalidParams, "{} has no aspect \"{}\": it has {}", name, *aspect, api::aspectNames(has));
  named.subresource.aspectMask = found->second;
}

std::string describeSubresource(const Resource& resource, const VkImageSubresource& subresource) {
  if (!resource.image) return "";
  std::string parts;
  const auto add = [&](const std::string& part) { parts += (parts.empty() ? "" : ", ") + part; };
  if (api::aspectsOf(resource.image->format) != subresource.aspectMask) add(api::aspectNames(subresource.aspectMask));
  if (resource.image->mipLevels > 1) add(text("mip {}", subresource.mipLevel));
  if (resource.image->arrayLayers > 1) add(text("layer {}", subresource.arrayLayer));
  return parts;
}

TexelLayout texelLayout(const Resource& image, const VkImageSubresource& subresource) {
  const state::Subresources parts(*image.image);
  return {parts.formatOf(subresource).format, parts.extentOf(subresource)};
}

}  // namespace vkscope::model
