#include "gpu/commands.h"

#include <cstring>

namespace gpu {
namespace {

constexpr Use kColourAttachment{VK_PIPELINE_STAGE_2_COLOR_ATTACHMENT_OUTPUT_BIT,
                                VK_ACCESS_2_COLOR_ATTACHMENT_READ_BIT | VK_ACCESS_2_COLOR_ATTACHMENT_WRITE_BIT,
                                VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
constexpr Use kDepthAttachment{
    VK_PIPELINE_STAGE_2_EARLY_FRAGMENT_TESTS_BIT | VK_PIPELINE_STAGE_2_LATE_FRAGMENT_TESTS_BIT,
    VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_READ_BIT | VK_ACCESS_2_DEPTH_STENCIL_ATTACHMENT_WRITE_BIT,
    VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL};

VkRenderingAttachmentInfo attach(const Commands& commands, const Attachment& attachment, const Use& use) {
  commands.prepare(*attachment.image, use);
  return {.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
          .imageView = attachment.image->view,
          .imageLayout = use.layout,
          .loadOp = attachment.load,
          .storeOp = VK_ATTACHMENT_STORE_OP_STORE};
}

}  // namespace

Commands::Commands(Device& device, const std::string& name) : device_(device) {
  const VkCommandPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO,
                                     .queueFamilyIndex = device.queueFamily()};
  pool_ = device.create(vkCreateCommandPool, vkDestroyCommandPool, VK_OBJECT_TYPE_COMMAND_POOL, pool, name + " pool");
  const VkCommandBufferAllocateInfo buffer{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool_, .commandBufferCount = 1};
  check(vkAllocateCommandBuffers(device.handle(), &buffer, &buffer_), "allocate " + name);
  device.setName(VK_OBJECT_TYPE_COMMAND_BUFFER, buffer_, name);
  const VkFenceCreateInfo fence{.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO, .flags = VK_FENCE_CREATE_SIGNALED_BIT};
  fence_ = device.create(vkCreateFence, vkDestroyFence, VK_OBJECT_TYPE_FENCE, fence, name + " fence");
}

void Commands::begin() {
  check(vkResetCommandPool(device_.handle(), pool_, 0), "reset a command pool");
  const VkCommandBufferBeginInfo info{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                      .flags = VK_COMMAND_BUFFER_USAGE_ONE_TIME_SUBMIT_BIT};
  check(vkBeginCommandBuffer(buffer_, &info), "begin a command buffer");
}

void Commands::end() const { check(vkEndCommandBuffer(buffer_), "end a command buffer"); }

void Commands::submit(const char* queueLabel) {
  check(vkResetFences(device_.handle(), 1, &fence_), "reset a fence");
  const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = queueLabel};
  if (queueLabel != nullptr) extensions().beginQueueLabel(device_.queue(), &label);
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &buffer_};
  check(vkQueueSubmit(device_.queue(), 1, &info, fence_), "submit");
  if (queueLabel != nullptr) extensions().endQueueLabel(device_.queue());
}

void Commands::wait() const {
  check(vkWaitForFences(device_.handle(), 1, &fence_, VK_TRUE, UINT64_MAX), "wait for the device");
}

void Commands::barrier(const Use& before, const Use& after) const {
  const VkMemoryBarrier2 barrier{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER_2,
                                 .srcStageMask = before.stages,
                                 .srcAccessMask = before.access,
                                 .dstStageMask = after.stages,
                                 .dstAccessMask = after.access};
  const VkDependencyInfo info{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .memoryBarrierCount = 1, .pMemoryBarriers = &barrier};
  device_.extensions().pipelineBarrier(buffer_, &info);
}

void Commands::barrier(const Buffer& buffer, const Use& before, const Use& after) const {
  const VkBufferMemoryBarrier2 barrier{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER_2,
                                       .srcStageMask = before.stages,
                                       .srcAccessMask = before.access,
                                       .dstStageMask = after.stages,
                                       .dstAccessMask = after.access,
                                       .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                       .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                       .buffer = buffer.handle,
                                       .size = VK_WHOLE_SIZE};
  const VkDependencyInfo info{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .bufferMemoryBarrierCount = 1, .pBufferMemoryBarriers = &barrier};
  device_.extensions().pipelineBarrier(buffer_, &info);
}

void Commands::prepare(Image& image, const Use& use) const {
  if (image.lastUse == use && use.layout == VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL) return;
  const VkImageMemoryBarrier2 barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER_2,
                                      .srcStageMask = image.lastUse.stages,
                                      .srcAccessMask = image.lastUse.access,
                                      .dstStageMask = use.stages,
                                      .dstAccessMask = use.access,
                                      .oldLayout = image.lastUse.layout,
                                      .newLayout = use.layout,
                                      .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                      .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                                      .image = image.handle,
                                      .subresourceRange = {image.aspect, 0, 1, 0, 1}};
  const VkDependencyInfo info{
      .sType = VK_STRUCTURE_TYPE_DEPENDENCY_INFO, .imageMemoryBarrierCount = 1, .pImageMemoryBarriers = &barrier};
  device_.extensions().pipelineBarrier(buffer_, &info);
  image.lastUse = use;
}

void Commands::bind(const Pipeline& pipeline, std::initializer_list<DescriptorSet> sets) {
  bound_ = pipeline;
  vkCmdBindPipeline(buffer_, pipeline.bindPoint, pipeline.handle);
  uint32_t index = 0;
  for (const DescriptorSet& set : sets) bindSet(index++, set);
}

void Commands::bindSet(uint32_t index, const DescriptorSet& set) const {
  vkCmdBindDescriptorSets(buffer_, bound_.bindPoint, bound_.layout, index, 1, &set.handle, 0, nullptr);
}

Buffer Commands::stage(const std::string& name, std::span<const std::byte> bytes) {
  const Buffer staging =
      createBuffer(device_, name + " staging", bytes.size(), VK_BUFFER_USAGE_TRANSFER_SRC_BIT, Memory::Upload);
  std::memcpy(staging.mapped, bytes.data(), bytes.size());
  return staging;
}

Buffer Commands::upload(const std::string& name, std::span<const std::byte> bytes, VkBufferUsageFlags usage) {
  const Buffer buffer = createBuffer(device_, name, bytes.size(), usage | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  const VkBufferCopy region{.size = bytes.size()};
  vkCmdCopyBuffer(buffer_, stage(name, bytes).handle, buffer.handle, 1, &region);
  return buffer;
}

Image Commands::upload(const std::string& name, std::span<const std::byte> texels, VkFormat format, VkExtent2D extent) {
  Image image =
      createImage(device_, name, format, extent, VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT);
  prepare(image, kTransferWrite);
  const VkBufferImageCopy region{.imageSubresource = {image.aspect, 0, 0, 1},
                                 .imageExtent = {extent.width, extent.height, 1}};
  vkCmdCopyBufferToImage(buffer_, stage(name, texels).handle, image.handle, kTransferWrite.layout, 1, &region);
  return image;
}

Label::Label(const Commands& commands, const std::string& name) : commands_(commands) {
  const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name.c_str()};
  commands.extensions().beginLabel(commands.handle(), &label);
}

Label::~Label() { commands_.extensions().endLabel(commands_.handle()); }

RenderPass::RenderPass(const Commands& commands, const std::string& name, const PassDescription& description)
    : commands_(commands), label_(commands, name) {
  for (Image* image : description.sampled) commands.prepare(*image, kFragmentSample);
  std::vector<VkRenderingAttachmentInfo> colours;
  colours.reserve(description.colours.size());
  for (const Attachment& colour : description.colours) colours.push_back(attach(commands, colour, kColourAttachment));
  const bool hasDepth = description.depth.image != nullptr;
  VkRenderingAttachmentInfo depth{};
  if (hasDepth) depth = attach(commands, description.depth, kDepthAttachment);

  const VkRect2D area{.extent = hasDepth ? description.depth.image->extent : description.colours.at(0).image->extent};
  const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                             .renderArea = area,
                             .layerCount = 1,
                             .colorAttachmentCount = static_cast<uint32_t>(colours.size()),
                             .pColorAttachments = colours.data(),
                             .pDepthAttachment = hasDepth ? &depth : nullptr};
  commands.extensions().beginRendering(commands.handle(), &info);
  const VkViewport viewport{0, 0, static_cast<float>(area.extent.width), static_cast<float>(area.extent.height), 0, 1};
  vkCmdSetViewport(commands.handle(), 0, 1, &viewport);
  vkCmdSetScissor(commands.handle(), 0, 1, &area);
}

RenderPass::~RenderPass() { commands_.extensions().endRendering(commands_.handle()); }

}  // namespace gpu
