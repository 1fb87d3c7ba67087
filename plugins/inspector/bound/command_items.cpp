// What a command uses with no descriptor: vertex, index and indirect buffers, the resources that it names, attachments.
#include <algorithm>
#include <cstring>

#include "plugins/inspector/bound/listing.h"
#include "plugins/inspector/bound/wording.h"
#include "replay/api/structures.h"
#include "replay/model/lookup.h"
#include "replay/state/effects.h"
#include "replay/state/ray_tracing.h"
#include "replay/state/read_only.h"
#include "replay/state/render_pass.h"
#include "replay/state/transfers.h"

namespace vkscope::plugins::inspector::bound {
namespace {

using protocol::AccessMode;

void addBuffer(Listing& listing, const std::string& group, Item item, const model::BoundBuffer& bound) {
  if (bound.node == model::kRoot) {
    item.problem = "never bound";
  } else {
    listing.placeInBuffer(item, bound.buffer, bound.offset, bound.size);
    item.setBy = listing.pathOf(bound.node);
  }
  const std::string key = item.slot;
  listing.add(group, key, std::move(item));
}

void addVertexBuffers(Listing& listing, const std::string& group) {
  const model::FixedState& fixed = listing.state.fixed;
  std::map<uint32_t, model::BoundBuffer> buffers = listing.state.vertexBuffers;
  for (const auto& attribute : fixed.attributes) buffers[attribute.binding];
  for (const auto& [number, bound] : buffers) {
    Item item{.kind = Kind::Vertex, .slot = text("vertex{}", number), .type = "vertex buffer", .binding = number};
    for (const auto& attribute : fixed.attributes)
      if (attribute.binding == number) append(item.name, listing.inputAt(attribute.location));
    item.access = modeOf(!item.name.empty(), false);
    const auto layout = std::ranges::find(fixed.vertexBindings, number, &model::VertexBinding::binding);
    if (layout != fixed.vertexBindings.end())
      item.value = text("stride {}, per {}", layout->stride,
                        layout->rate == VK_VERTEX_INPUT_RATE_VERTEX ? "vertex"
                        : layout->divisor == 1                      ? "instance"
                                                                    : counted(layout->divisor, "instance"));
    addBuffer(listing, group, item, bound);
  }
}

// An attachment as the subpass has it.
struct Target {
  VkImageView view = VK_NULL_HANDLE;
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
};
using Targets = std::map<std::string, Target>;

Targets targetsOf(const VkRenderingInfo& info) {
  Targets targets;
  for (size_t i = 0; i < api::items(info.pColorAttachments, info.colorAttachmentCount).size(); ++i) {
    const VkRenderingAttachmentInfo& each = info.pColorAttachments[i];
    targets[text("color{}", i)] = {each.imageView, each.imageLayout};
    targets[text("resolve{}", i)] = {each.resolveImageView, each.resolveImageLayout};
  }
  if (const auto* depth = info.pDepthAttachment) targets["depth"] = {depth->imageView, depth->imageLayout};
  if (const auto* stencil = info.pStencilAttachment) targets["stencil"] = {stencil->imageView, stencil->imageLayout};
  return targets;
}

template <class Info>
Targets targetsOf(const Info& info, uint32_t number, std::span<const VkImageView> views) {
  Targets targets;
  if (number >= api::items(info.pSubpasses, info.subpassCount).size()) return targets;
  const auto& subpass = info.pSubpasses[number];
  const auto add = [&](const std::string& name, const auto& reference) {
    if (reference.attachment < views.size()) targets[name] = {views[reference.attachment], reference.layout};
  };
  for (uint32_t i = 0; i < subpass.colorAttachmentCount; ++i) {
    if (subpass.pColorAttachments) add(text("color{}", i), subpass.pColorAttachments[i]);
    if (subpass.pResolveAttachments) add(text("resolve{}", i), subpass.pResolveAttachments[i]);
  }
  if (const auto* both = subpass.pDepthStencilAttachment) {
    add("depth", *both);
    add("stencil", *both);
    if constexpr (requires { both->pNext; }) {
      if (const auto* own = api::findChained<VkAttachmentReferenceStencilLayout>(
              both->pNext, VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT))
        targets["stencil"].layout = own->stencilLayout;
    }
  }
  return targets;
}

// Of the subpass that `slotsAt` has found.
Targets targetsAt(const model::Model& model, model::NodeIndex at) {
  const model::Tree& tree = model.tree();
  uint32_t subpass = 0;
  model::NodeIndex begin = tree.lastOf(at);
  for (; !(tree[begin].isLeaf() && state::beginsRenderPass(tree[begin].call.call)); --begin)
    if (tree[begin].isLeaf() && state::beginsNextSubpass(tree[begin].call.call)) ++subpass;
  const VkRenderPassBeginInfo* info = state::beginInfoOf(tree[begin].call);
  if (!info) return targetsOf(*tree[begin].call.as<api::CmdBeginRendering>().pRenderingInfo);

  const auto* framebuffer = model.infoOf<api::CreateFramebuffer>(info->framebuffer);
  std::span<const VkImageView> views = api::items(framebuffer->pAttachments, framebuffer->attachmentCount);
  const auto* given = api::findChained<VkRenderPassAttachmentBeginInfo>(
      info->pNext, VK_STRUCTURE_TYPE_RENDER_PASS_ATTACHMENT_BEGIN_INFO);
  if (given && views.empty()) views = api::items(given->pAttachments, given->attachmentCount);
  if (const auto* pass = model.infoOf<api::CreateRenderPass>(info->renderPass)) return targetsOf(*pass, subpass, views);
  return targetsOf(*model.infoOf<api::CreateRenderPass2>(info->renderPass), subpass, views);
}

void addImageBarriers(Listing& listing, const api::Record& call) {
  state::forEachImageBarrier(call, [&](const auto& barrier) {
    Item item{.kind = Kind::Operand, .name = "barrier", .type = "image"};
    item.layout = api::valueName("VkImageLayout", barrier.newLayout);
    if (barrier.oldLayout != barrier.newLayout) {
      item.value = "from " + plainName("VkImageLayout", barrier.oldLayout, "VK_IMAGE_LAYOUT_");
      if (barrier.oldLayout == VK_IMAGE_LAYOUT_UNDEFINED) item.access = AccessMode::Discard;
    }
    listing.placeInImage(item, api::idOf(barrier.image), barrier.subresourceRange, VK_FORMAT_UNDEFINED);
    listing.add("Resources", "", std::move(item));
  });
}

}  // namespace

AccessMode accessOfDraw(const model::FixedState& fixed, const std::string& slot, bool writable) {
  if (fixed.rasterizerDiscard || slot.starts_with("resolve")) return AccessMode::None;
  if (slot == "depth")
    return modeOf(fixed.depthTest || fixed.depthBoundsTest, fixed.depthTest && fixed.depthWrite && writable);
  if (slot == "stencil") {
    const auto writes = [](const VkStencilOpState& face) {
      return face.writeMask && (face.failOp != VK_STENCIL_OP_KEEP || face.passOp != VK_STENCIL_OP_KEEP ||
                                face.depthFailOp != VK_STENCIL_OP_KEEP);
    };
    return modeOf(fixed.stencilTest, fixed.stencilTest && writable && (writes(fixed.front) || writes(fixed.back)));
  }
  const size_t number = std::stoul(slot.substr(std::strlen("color")));
  if (!fixed.writeMask(number)) return AccessMode::None;
  return modeOf(fixed.blend[number].blendEnable || fixed.logicOpEnable, true);
}

void addInputs(Listing& listing) {
  const model::CommandState& state = listing.state;
  const model::Node& node = listing.model.tree()[listing.node];
  const std::string_view call = api::callOf(node.call.call).name;
  const std::string group = "Buffers";
  if (node.kind == model::NodeKind::Draw && !call.starts_with("vkCmdDrawMesh")) addVertexBuffers(listing, group);
  if (call.find("Indexed") != std::string_view::npos)
    addBuffer(listing, group,
              {.kind = Kind::Index,
               .slot = "index",
               .type = "index buffer",
               .access = AccessMode::Read,
               .value = plainName("VkIndexType", state.indexType, "VK_INDEX_TYPE_")},
              state.indexBuffer);
  for (const auto& [number, bound] : state.feedbackBuffers)
    addBuffer(listing, group,
              {.kind = Kind::Feedback,
               .slot = text("feedback{}", number),
               .type = "transform feedback buffer",
               .binding = number,
               .access = AccessMode::Write},
              bound);
  if (state.predicate.buffer)
    addBuffer(listing, group,
              {.kind = Kind::Predicate, .slot = "predicate", .type = "predicate", .access = AccessMode::Read},
              state.predicate);
}

// Those that lie in a buffer, in the order in which a launch reads them.
std::vector<const char*> tablesOf(const api::Record& call, const state::Addresses& addresses) {
  std::vector<const char*> names;
  const auto add = [&](const auto* launch) {
    if (!launch) return;
    for (const auto& [name, table] : {std::pair{"raygen", launch->pRaygenShaderBindingTable},
                                      {"miss", launch->pMissShaderBindingTable},
                                      {"hit", launch->pHitShaderBindingTable},
                                      {"callable", launch->pCallableShaderBindingTable}})
      if (table->size && addresses.find(table->deviceAddress)) names.push_back(name);
  };
  add(call.get<api::CmdTraceRaysKHR>());
  add(call.get<api::CmdTraceRaysIndirectKHR>());
  return names;
}

void addOperands(Listing& listing) {
  const model::Model& model = listing.model;
  const model::Node& node = model.tree()[listing.node];
  addImageBarriers(listing, node.call);
  std::vector<state::Access> accesses;
  const state::AccessSink keep = [&](const state::Access& access) {
    // A copy that replaces a range also reports that it discards it.
    if (access.kind != state::Access::Kind::Discard && !access.how.unproven) accesses.push_back(access);
  };
  const model::Step* batch = model::batchAround(model, listing.node);
  model::AddressCursor addresses(model.addressChanges());
  if (!batch || !state::accessesOfRayCommand(addresses.at(batch->device, batch->node), node.call, keep))
    state::accessesOfNamedResources(model, node.call, keep);

  const std::vector<const char*> tableNames =
      batch ? tablesOf(node.call, addresses.at(batch->device, batch->node)) : std::vector<const char*>();
  size_t tables = 0;
  size_t indirect = 0;
  for (const state::Access& access : accesses) {
    Item item{.kind = Kind::Operand};
    if (access.how.use != state::Use::Other) item.access = modeOf(access.reads(), access.writes());
    if (access.how.use == state::Use::ShaderTable) {
      item.kind = Kind::ShaderTable;
      item.slot = tables < tableNames.size() ? tableNames[tables++] : "table";
      item.type = "shader binding table";
    } else if (access.how.use == state::Use::Indirect) {
      item.kind = indirect++ ? Kind::Count : Kind::Indirect;
      item.slot = item.kind == Kind::Count ? "count" : "indirect";
      item.type = item.kind == Kind::Count ? "draw count" : "indirect arguments";
    } else if (item.access) {
      item.name = access.writes() ? "destination" : "source";
    }
    const model::Resource* resource = model.findResource(access.resource);
    if (resource && resource->image && state::isBarrier(node.call.call)) continue;
    if (access.how.use == state::Use::Other) {
      // The call only names it, and its arguments say which part.
      listing.name(item, access.resource);
    } else if (resource && resource->image) {
      listing.placeInImage(item, access.resource, access.range, VK_FORMAT_UNDEFINED);
    } else {
      const bool whole = access.bytes == state::RangeSet::kEverything;
      listing.placeInBuffer(item, access.resource, access.bytes.offset, whole ? VK_WHOLE_SIZE : access.bytes.size);
    }
    if (item.type.empty()) item.type = !resource ? "acceleration structure" : resource->image ? "image" : "buffer";
    const std::string key = item.slot;
    listing.add(runsShaders(node) ? "Buffers" : "Resources", key, std::move(item));
  }
}

void addAttachments(Listing& listing) {
  const model::Model& model = listing.model;
  const std::vector<model::Slot> slots = model::slotsAt(model, listing.node);
  if (slots.empty()) return;
  Targets targets = targetsAt(model, listing.node);
  for (const model::Slot& slot : slots) {
    const auto [handle, layout] = targets[slot.name];
    const VkImageViewCreateInfo* view = model.imageView(api::idOf(handle));
    if (!view) continue;
    Item item{.kind = Kind::Attachment, .slot = slot.name, .type = "attachment"};
    item.view = model.idText(api::idOf(handle));
    item.layout = api::valueName("VkImageLayout", layout);
    item.value = text("{}, {}", plainName("VkAttachmentLoadOp", slot.loadOp, "VK_ATTACHMENT_LOAD_OP_"),
                      plainName("VkAttachmentStoreOp", slot.storeOp, "VK_ATTACHMENT_STORE_OP_"));
    VkImageSubresourceRange range = view->subresourceRange;
    range.aspectMask = slot.image.subresource.aspectMask;
    range.levelCount = 1;
    listing.placeInImage(item, slot.image.resource->id, range, view->format);
    if (model.tree()[listing.node].kind == model::NodeKind::Draw)
      item.access = accessOfDraw(listing.state.fixed, slot.name, !state::isReadOnly(layout, range.aspectMask));
    listing.add("Attachments", slot.name, std::move(item));
  }
}

}  // namespace vkscope::plugins::inspector::bound
