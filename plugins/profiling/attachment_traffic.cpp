#include "plugins/profiling/attachment_traffic.h"

#include <algorithm>
#include <bit>

#include "replay/state/render_pass.h"

namespace vkscope::plugins {
namespace {

uint64_t pixelsOf(const model::Model& model, const api::Record& begin, const state::RenderPass& pass) {
  VkExtent2D area{};
  uint32_t layers = 1;
  if (const VkRenderPassBeginInfo* info = state::beginInfoOf(begin)) {
    area = info->renderArea.extent;
    if (const auto* framebuffer = model.infoOf<api::CreateFramebuffer>(info->framebuffer)) layers = framebuffer->layers;
  } else {
    const VkRenderingInfo& dynamic = *begin.as<api::CmdBeginRendering>().pRenderingInfo;
    area = dynamic.renderArea.extent;
    layers = dynamic.layerCount;
  }
  uint32_t views = 0;
  for (const state::Subpass& subpass : pass.subpasses) views |= subpass.viewMask;
  return uint64_t{area.width} * area.height * (views ? std::popcount(views) : layers);
}

void add(const model::Model& model, const api::Record& begin, AttachmentTraffic& traffic) {
  const state::RenderPass pass = state::describeRenderPass(model, begin);
  const uint64_t pixels = pixelsOf(model, begin, pass);
  traffic.samples = std::max(traffic.samples, pixels);
  for (const state::Attachment& attachment : pass.attachments) {
    const model::Resource* resource = model.findResource(attachment.image);
    if (!resource || !resource->image || !attachment.firstSubpass) continue;
    const state::Subresources parts(*resource->image);
    const std::vector<size_t> indices = parts.indicesOf(attachment.range);
    if (indices.empty()) continue;
    const VkImageSubresource first = parts.at(indices.front());
    const VkExtent3D extent = parts.extentOf(first);
    const uint64_t texels = std::max<uint64_t>(1, uint64_t{extent.width} * extent.height * extent.depth);
    const uint64_t bytes = pixels * (parts.sizeOf(first) / texels);
    traffic.samples = std::max(traffic.samples, pixels * resource->image->samples);
    if (!pass.resumes && attachment.loadOp == VK_ATTACHMENT_LOAD_OP_LOAD) traffic.loadedBytes += bytes;
    if (!pass.suspends && attachment.storeOp == VK_ATTACHMENT_STORE_OP_STORE) traffic.storedBytes += bytes;
  }
}

}  // namespace

AttachmentTraffic trafficOf(const model::Model& model, model::NodeIndex pass) {
  const model::Tree& tree = model.tree();
  AttachmentTraffic traffic;
  for (model::NodeIndex part = pass; part != model::kRoot; part = tree[part].continuation)
    for (model::NodeIndex index = part; index < tree[part].end; ++index)
      if (tree[index].isLeaf() && state::beginsRenderPass(tree[index].call.call)) add(model, tree[index].call, traffic);
  return traffic;
}

}  // namespace vkscope::plugins
