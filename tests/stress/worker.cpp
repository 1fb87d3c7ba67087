#include "tests/stress/worker.h"

#include <array>
#include <stdexcept>

namespace churn {
namespace {

using gpu::check;

constexpr uint32_t kDispatches = 8;
// Compiling a pipeline takes as long as several frames.
constexpr uint32_t kFramesAPipeline = 10;

VkCommandPool createCommandPool(Owner& owner) {
  return owner.create(
      vkCreateCommandPool, vkDestroyCommandPool,
      {.sType = VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, .flags = VK_COMMAND_POOL_CREATE_RESET_COMMAND_BUFFER_BIT});
}

VkCommandBuffer allocateCommands(VkDevice device, VkCommandPool pool, VkCommandBufferLevel level) {
  const VkCommandBufferAllocateInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, pool, level, 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  check(vkAllocateCommandBuffers(device, &info, &commands), "allocate a command buffer");
  return commands;
}

void begin(VkCommandBuffer commands) {
  const VkCommandBufferInheritanceInfo inherited{VK_STRUCTURE_TYPE_COMMAND_BUFFER_INHERITANCE_INFO};
  const VkCommandBufferBeginInfo info{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO, nullptr, 0, &inherited};
  check(vkBeginCommandBuffer(commands, &info), "begin a command buffer");
}

VkDescriptorPool createSetPool(Owner& owner) {
  const VkDescriptorPoolSize size{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1};
  return owner.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                      {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr,
                       VK_DESCRIPTOR_POOL_CREATE_FREE_DESCRIPTOR_SET_BIT, 1, 1, &size});
}

VkDescriptorSet allocateSet(VkDevice device, VkDescriptorPool pool, VkDescriptorSetLayout layout) {
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  check(vkAllocateDescriptorSets(device, &info, &set), "allocate a descriptor set");
  return set;
}

VkDebugUtilsLabelEXT labelOf(const char* name) { return {VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, name}; }

}  // namespace

struct Worker::Numbers {
  std::array<uint32_t, 4> given;
  std::array<uint32_t, 4> tripled;
};

Worker::Worker(SharedDevice& device, const Pipeline& pipeline, uint32_t number)
    : device_(device),
      pipeline_(pipeline),
      number_(number),
      lasting_(device.handle),
      commandPool_(createCommandPool(lasting_)),
      primary_(allocateCommands(device.handle, commandPool_, VK_COMMAND_BUFFER_LEVEL_PRIMARY)),
      setPool_(createSetPool(lasting_)),
      lastingSet_(allocateSet(device.handle, createSetPool(lasting_), pipeline.setLayout)) {}

void Worker::runFrame() {
  if (frame_++ % kFramesAPipeline == 0) replaceDerivative();
  const std::string name = "thread " + std::to_string(number_) + ", frame " + std::to_string(frame_);
  Owner owner(device_.handle);
  const auto [buffer, numbers] = createNumbers(owner, name);
  *numbers = {.given = {number_, frame_, 5, 7}};
  VkCommandBuffer secondary = recordDispatches(owner, createSet(owner, buffer));

  begin(primary_);
  const VkDebugUtilsLabelEXT label = labelOf(name.c_str());
  device_.extensions.beginLabel(primary_, &label);
  vkCmdExecuteCommands(primary_, 1, &secondary);
  recordPass(owner, name);
  device_.extensions.endLabel(primary_);
  const VkDebugUtilsLabelEXT frameEnd = labelOf("vr-marker,frame_end,type,application");
  device_.extensions.insertLabel(primary_, &frameEnd);
  check(vkEndCommandBuffer(primary_), "end a command buffer");
  submit();

  for (size_t i = 0; i < numbers->given.size(); ++i)
    if (numbers->tripled[i] != (numbers->given[i] * 3) + kDispatches)
      throw std::runtime_error("the device gave a wrong result in " + name);
}

std::pair<VkBuffer, Worker::Numbers*> Worker::createNumbers(Owner& owner, const std::string& name) const {
  VkBuffer buffer =
      owner.create(vkCreateBuffer, vkDestroyBuffer,
                   {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                    .size = sizeof(Numbers),
                    .usage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT});
  device_.setName(VK_OBJECT_TYPE_BUFFER, buffer, "Numbers of " + name);
  VkMemoryRequirements needs{};
  vkGetBufferMemoryRequirements(device_.handle, buffer, &needs);
  VkDeviceMemory memory = device_.allocate(owner, needs);
  check(vkBindBufferMemory(device_.handle, buffer, memory, 0), "bind a buffer");
  const VkBufferDeviceAddressInfo address{VK_STRUCTURE_TYPE_BUFFER_DEVICE_ADDRESS_INFO, nullptr, buffer};
  vkGetBufferDeviceAddress(device_.handle, &address);
  void* mapped = nullptr;
  check(vkMapMemory(device_.handle, memory, 0, VK_WHOLE_SIZE, 0, &mapped), "map memory");
  if (frame_ % 2) owner.atEnd([this, memory] { vkUnmapMemory(device_.handle, memory); });
  return {buffer, static_cast<Numbers*>(mapped)};
}

// A set goes in each of the three ways in turn: freed, with its pool's reset, and with its pool.
VkDescriptorSet Worker::createSet(Owner& owner, VkBuffer buffer) const {
  VkDescriptorSet set = allocateSet(device_.handle, frame_ % 3 ? setPool_ : createSetPool(owner), pipeline_.setLayout);
  if (frame_ % 3 == 1) owner.atEnd([this, set] { vkFreeDescriptorSets(device_.handle, setPool_, 1, &set); });
  if (frame_ % 3 == 2) owner.atEnd([this] { vkResetDescriptorPool(device_.handle, setPool_, 0); });

  const VkDescriptorBufferInfo contents{buffer, 0, VK_WHOLE_SIZE};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .descriptorCount = 1,
                                   .descriptorType = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER,
                                   .pBufferInfo = &contents};
  vkUpdateDescriptorSets(device_.handle, 1, &write, 0, nullptr);
  const VkDescriptorUpdateTemplateEntry entry{0, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 0, sizeof contents};
  VkDescriptorUpdateTemplate update = owner.create(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                                                   {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                                    .descriptorUpdateEntryCount = 1,
                                                    .pDescriptorUpdateEntries = &entry,
                                                    .descriptorSetLayout = pipeline_.setLayout});
  vkUpdateDescriptorSetWithTemplate(device_.handle, lastingSet_, update, &contents);
  return set;
}

// A command buffer is freed, or goes with its pool, in turn.
VkCommandBuffer Worker::recordDispatches(Owner& owner, VkDescriptorSet set) const {
  VkCommandBuffer commands = allocateCommands(device_.handle, frame_ % 2 ? commandPool_ : createCommandPool(owner),
                                              VK_COMMAND_BUFFER_LEVEL_SECONDARY);
  if (frame_ % 2) owner.atEnd([this, commands] { vkFreeCommandBuffers(device_.handle, commandPool_, 1, &commands); });

  begin(commands);
  vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.handle);
  const VkMemoryBarrier barrier{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_SHADER_WRITE_BIT,
                                VK_ACCESS_SHADER_WRITE_BIT | VK_ACCESS_HOST_READ_BIT};
  for (uint32_t added = 1; added <= kDispatches; ++added) {
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline_.layout, 0, 1,
                            added % 2 ? &lastingSet_ : &set, 0, nullptr);
    vkCmdPushConstants(commands, pipeline_.layout, VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof added, &added);
    vkCmdDispatch(commands, 1, 1, 1);
    vkCmdPipelineBarrier(commands, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                         VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &barrier, 0, nullptr,
                         0, nullptr);
  }
  check(vkEndCommandBuffer(commands), "end a command buffer");
  return commands;
}

void Worker::recordPass(Owner& owner, const std::string& name) const {
  constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
  constexpr uint32_t kSide = 4;
  VkImage image = owner.create(vkCreateImage, vkDestroyImage,
                               {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                .imageType = VK_IMAGE_TYPE_2D,
                                .format = kFormat,
                                .extent = {kSide, kSide, 1},
                                .mipLevels = 1,
                                .arrayLayers = 1,
                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT});
  device_.setName(VK_OBJECT_TYPE_IMAGE, image, "Target of " + name);
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(device_.handle, image, &needs);
  check(vkBindImageMemory(device_.handle, image, device_.allocate(owner, needs), 0), "bind an image");
  VkImageView view = owner.create(vkCreateImageView, vkDestroyImageView,
                                  {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = kFormat,
                                   .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}});

  const VkAttachmentDescription attachment{.format = kFormat,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                           .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
  const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
  VkRenderPass pass =
      owner.create(vkCreateRenderPass, vkDestroyRenderPass,
                   {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass});
  VkFramebuffer framebuffer =
      owner.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                   {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 1, &view, kSide, kSide, 1});
  const VkClearValue clear{.color = {.float32 = {static_cast<float>(frame_ % 256) / 255, 0, 1, 1}}};
  const VkRenderPassBeginInfo info{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, {kSide, kSide}}, 1, &clear};
  vkCmdBeginRenderPass(primary_, &info, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdEndRenderPass(primary_);
}

// Its objects last for one more frame: lavapipe leaks a timeline semaphore that is destroyed right after its submit.
void Worker::submit() {
  auto owner = std::make_unique<Owner>(device_.handle);
  const uint64_t first = frame_;
  const uint64_t next = first + 1;
  const VkSemaphoreTypeCreateInfo timeline{VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO, nullptr,
                                           VK_SEMAPHORE_TYPE_TIMELINE, first};
  VkSemaphore semaphore =
      owner->create(vkCreateSemaphore, vkDestroySemaphore, {VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, &timeline});
  VkFence fence = owner->create(vkCreateFence, vkDestroyFence, {VK_STRUCTURE_TYPE_FENCE_CREATE_INFO});
  const VkTimelineSemaphoreSubmitInfo values{
      VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO, nullptr, 1, &first, 1, &next};
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  device_.submit({VK_STRUCTURE_TYPE_SUBMIT_INFO, &values, 1, &semaphore, &stage, 1, &primary_, 1, &semaphore}, fence);
  check(vkWaitForFences(device_.handle, 1, &fence, VK_TRUE, UINT64_MAX), "wait for a frame");
  lastSubmit_ = std::move(owner);
}

// Each derives from the one before, which makes a chain as long as the run.
void Worker::replaceDerivative() {
  auto owner = std::make_unique<Owner>(device_.handle);
  derivative_ = device_.createPipeline(*owner, derivative_).handle;
  derivativeOwner_ = std::move(owner);
}

}  // namespace churn
