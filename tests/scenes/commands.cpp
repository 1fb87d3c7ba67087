#include "tests/scenes/commands.h"

namespace vkscope::scenes {
namespace {

constexpr VkAccessFlags kAnyAccess = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT;
constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkImageLayout kDestination = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;

VkDebugUtilsLabelEXT labelOf(const std::string& name) {
  return {.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name.c_str()};
}

}  // namespace

void Commands::begin(VkCommandBuffer again, const VkCommandBufferInheritanceInfo* inheritance,
                     VkCommandBufferUsageFlags usage) {
  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO,
      .commandPool = device_.commandPool(),
      .level = inheritance ? VK_COMMAND_BUFFER_LEVEL_SECONDARY : VK_COMMAND_BUFFER_LEVEL_PRIMARY,
      .commandBufferCount = 1};
  open_ = again;
  require(again ? vkResetCommandBuffer(again, 0) : vkAllocateCommandBuffers(device_.device(), &allocation, &open_),
          "getting a command buffer");
  const VkCommandBufferBeginInfo info{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, .flags = usage, .pInheritanceInfo = inheritance};
  require(vkBeginCommandBuffer(open_, &info), "vkBeginCommandBuffer");
}

void Commands::recordPass() {
  if (const std::unique_ptr<Pass> pass = std::move(pass_)) pass->recordInto(*this);
}

VkCommandBuffer Commands::commandBuffer() {
  recordPass();
  if (!open_) begin(VK_NULL_HANDLE, nullptr, 0);
  return open_;
}

Commands& Commands::nextCommandBuffer() {
  require(vkEndCommandBuffer(commandBuffer()), "vkEndCommandBuffer");
  ended_.push_back(std::exchange(open_, VK_NULL_HANDLE));
  return *this;
}

std::vector<VkCommandBuffer> Commands::take() {
  const VkMemoryBarrier toHost{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = VK_ACCESS_HOST_READ_BIT};
  vkCmdPipelineBarrier(commandBuffer(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &toHost,
                       0, nullptr, 0, nullptr);
  nextCommandBuffer();
  return std::exchange(ended_, {});
}

VkCommandBuffer Commands::record(const Recording& recording, VkCommandBuffer again) {
  recordPass();
  Commands inner(device_);
  inner.begin(again, nullptr, 0);
  recording(inner);
  inner.recordPass();
  std::vector<ImageUse> restored;
  for (const auto& [image, use] : inner.found_)
    if (use.layout != VK_IMAGE_LAYOUT_UNDEFINED && use.layout != VK_IMAGE_LAYOUT_PREINITIALIZED)
      restored.push_back(use);
  if (!restored.empty()) inner.barrier(restored);
  const std::vector<VkCommandBuffer> recorded = inner.take();
  REQUIRE(recorded.size() == 1);
  return recorded[0];
}

void Commands::execute(const VkCommandBufferInheritanceInfo& inheritance, VkCommandBufferUsageFlags usage,
                       const Recording& recording) {
  VkCommandBuffer primary = commandBuffer();
  Commands inner(device_);
  inner.begin(VK_NULL_HANDLE, &inheritance, usage);
  recording(inner);
  inner.nextCommandBuffer();
  vkCmdExecuteCommands(primary, 1, inner.ended_.data());
  found_.merge(inner.found_);
}

Commands& Commands::secondary(const Recording& recording) {
  execute({.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO}, 0, recording);
  return *this;
}

Commands& Commands::barrier(const std::vector<ImageUse>& uses) {
  VkCommandBuffer commands = commandBuffer();
  std::vector<VkImageMemoryBarrier> changes;
  for (const auto& [image, layout] : uses) {
    const VkImageLayout before = std::exchange(device_.layoutOf(image), layout);
    found_.try_emplace(image.handle, ImageUse{image, before});
    if (before == layout) continue;
    changes.push_back({.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                       .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                       .dstAccessMask = kAnyAccess,
                       .oldLayout = before,
                       .newLayout = layout,
                       .srcQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                       .dstQueueFamilyIndex = VK_QUEUE_FAMILY_IGNORED,
                       .image = image.handle,
                       .subresourceRange = image.whole()});
  }
  const VkMemoryBarrier memory{.sType = VK_STRUCTURE_TYPE_MEMORY_BARRIER,
                               .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                               .dstAccessMask = kAnyAccess};
  vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0, 1, &memory,
                       0, nullptr, countOf(changes), changes.data());
  return *this;
}

Commands& Commands::beginLabel(const std::string& name) {
  const VkDebugUtilsLabelEXT label = labelOf(name);
  EXTENSION_FUNCTION(device_.instance(), vkCmdBeginDebugUtilsLabelEXT)(commandBuffer(), &label);
  return *this;
}

Commands& Commands::endLabel() {
  EXTENSION_FUNCTION(device_.instance(), vkCmdEndDebugUtilsLabelEXT)(commandBuffer());
  return *this;
}

Commands& Commands::insertLabel(const std::string& name) {
  const VkDebugUtilsLabelEXT label = labelOf(name);
  EXTENSION_FUNCTION(device_.instance(), vkCmdInsertDebugUtilsLabelEXT)(commandBuffer(), &label);
  return *this;
}

Pass& Commands::pass(const std::string& name, PassStyle style) {
  recordPass();
  pass_ = std::make_unique<Pass>(device_, name, style);
  return *pass_;
}

Commands& Commands::dispatch(const Dispatch& dispatch) {
  std::vector<ImageUse> uses;
  for (const Binding& binding : dispatch.bindings)
    if (binding.image) uses.push_back({*binding.image, binding.layout});
  barrier(uses);
  VkDescriptorSetLayout layout = setLayoutFor(device_, dispatch.bindings);
  computePipeline(device_, dispatch.shader, layout)
      .bind(open_, descriptorSet(device_, layout, dispatch.bindings), dispatch.constants);
  vkCmdDispatch(open_, dispatch.groups.width, dispatch.groups.height, dispatch.groups.depth);
  return *this;
}

Commands& Commands::dispatch(const Pipeline& pipeline, VkDescriptorSet set, const Words& constants,
                             const Words& dynamicOffsets) {
  barrier();
  pipeline.bind(open_, set, constants, dynamicOffsets);
  vkCmdDispatch(open_, 1, 1, 1);
  return *this;
}

Commands& Commands::fill(const Buffer& buffer, uint32_t word, VkDeviceSize offset, VkDeviceSize size) {
  barrier();
  vkCmdFillBuffer(open_, buffer.handle, offset, size, word);
  return *this;
}

Commands& Commands::update(const Buffer& buffer, const Words& words, VkDeviceSize offset) {
  barrier();
  vkCmdUpdateBuffer(open_, buffer.handle, offset, words.size() * sizeof(uint32_t), words.data());
  return *this;
}

Commands& Commands::copy(const Buffer& from, const Buffer& to) {
  barrier();
  const VkBufferCopy region{.size = std::min(from.size, to.size)};
  vkCmdCopyBuffer(open_, from.handle, to.handle, 1, &region);
  return *this;
}

Commands& Commands::copy(const Buffer& from, const Image& to, Part part) {
  barrier({{to, kDestination}});
  const VkBufferImageCopy region = regionOf(to, part);
  vkCmdCopyBufferToImage(open_, from.handle, to.handle, kDestination, 1, &region);
  return *this;
}

Commands& Commands::copy(const Image& from, const Buffer& to, Part part) {
  barrier({{from, kSource}});
  const VkBufferImageCopy region = regionOf(from, part);
  vkCmdCopyImageToBuffer(open_, from.handle, kSource, to.handle, 1, &region);
  return *this;
}

Commands& Commands::upload(const Image& image, const Words& texels, Part part) {
  return copy(device_.bufferOf("", texels), image, part);
}

Commands& Commands::clear(const Image& image, Color color) {
  barrier({{image, kDestination}});
  const VkClearValue value = clearValueOf(color);
  const VkImageSubresourceRange range = image.whole();
  vkCmdClearColorImage(open_, image.handle, kDestination, &value.color, 1, &range);
  return *this;
}

Commands& Commands::clearDepth(const Image& image, float depth, uint32_t stencil) {
  barrier({{image, kDestination}});
  const VkClearDepthStencilValue value{depth, stencil};
  const VkImageSubresourceRange range = image.whole();
  vkCmdClearDepthStencilImage(open_, image.handle, kDestination, &value, 1, &range);
  return *this;
}

}  // namespace vkscope::scenes
