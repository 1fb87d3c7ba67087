#include "tests/stress/shared_device.h"

#include <stdexcept>

#include "shaders.h"

namespace churn {

using gpu::check;

SharedDevice::SharedDevice() {
  const VkApplicationInfo about{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_2};
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkInstanceCreateInfo instance{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                      .pApplicationInfo = &about,
                                      .enabledExtensionCount = 1,
                                      .ppEnabledExtensionNames = &extension};
  check(vkCreateInstance(&instance, nullptr, &instance_), "create an instance");
  const auto load = [&]<class Function>(const char* name, Function& function) {
    function = reinterpret_cast<Function>(vkGetInstanceProcAddr(instance_, name));
  };
  load("vkSetDebugUtilsObjectNameEXT", extensions.setName);
  load("vkCmdBeginDebugUtilsLabelEXT", extensions.beginLabel);
  load("vkCmdEndDebugUtilsLabelEXT", extensions.endLabel);
  load("vkCmdInsertDebugUtilsLabelEXT", extensions.insertLabel);

  uint32_t count = 1;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  check(vkEnumeratePhysicalDevices(instance_, &count, &physical), "list devices");
  if (!count) throw std::runtime_error("there is no Vulkan device");
  vkGetPhysicalDeviceMemoryProperties(physical, &memory_);

  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      .sType = VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, .queueCount = 1, .pQueuePriorities = &priority};
  const VkPhysicalDeviceVulkan12Features features{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VULKAN_1_2_FEATURES,
                                                  .timelineSemaphore = VK_TRUE,
                                                  .bufferDeviceAddress = VK_TRUE};
  const VkDeviceCreateInfo device{.sType = VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO,
                                  .pNext = &features,
                                  .queueCreateInfoCount = 1,
                                  .pQueueCreateInfos = &queue};
  check(vkCreateDevice(physical, &device, nullptr, &handle), "create a device");
  vkGetDeviceQueue(handle, 0, 0, &queue_);
}

SharedDevice::~SharedDevice() {
  vkDestroyDevice(handle, nullptr);
  vkDestroyInstance(instance_, nullptr);
}

Pipeline SharedDevice::createPipeline(Owner& owner, VkPipeline base) const {
  Pipeline pipeline;
  const VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT};
  pipeline.setLayout = owner.create(
      vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
      {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, .bindingCount = 1, .pBindings = &binding});
  const VkPushConstantRange constants{VK_SHADER_STAGE_COMPUTE_BIT, 0, sizeof(uint32_t)};
  pipeline.layout = owner.create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                                 {.sType = VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO,
                                  .setLayoutCount = 1,
                                  .pSetLayouts = &pipeline.setLayout,
                                  .pushConstantRangeCount = 1,
                                  .pPushConstantRanges = &constants});

  Owner brief(handle);
  const std::span<const uint32_t> code = shaders::triple_comp.words;
  VkShaderModule module = brief.create(
      vkCreateShaderModule, vkDestroyShaderModule,
      {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, .codeSize = code.size_bytes(), .pCode = code.data()});
  VkPipelineCache cache =
      brief.create(vkCreatePipelineCache, vkDestroyPipelineCache, {VK_STRUCTURE_TYPE_PIPELINE_CACHE_CREATE_INFO});
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .flags = VK_PIPELINE_CREATE_ALLOW_DERIVATIVES_BIT | (base ? VkFlags{VK_PIPELINE_CREATE_DERIVATIVE_BIT} : 0),
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = module,
                .pName = "main"},
      .layout = pipeline.layout,
      .basePipelineHandle = base,
      .basePipelineIndex = -1};
  check(vkCreateComputePipelines(handle, cache, 1, &info, nullptr, &pipeline.handle), "create a pipeline");
  owner.atEnd([this, pipeline] { vkDestroyPipeline(handle, pipeline.handle, nullptr); });
  return pipeline;
}

VkDeviceMemory SharedDevice::allocate(Owner& owner, const VkMemoryRequirements& needs) const {
  constexpr VkMemoryPropertyFlags kWanted = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  const VkMemoryAllocateFlagsInfo flags{.sType = VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO,
                                        .flags = VK_MEMORY_ALLOCATE_DEVICE_ADDRESS_BIT};
  for (uint32_t type = 0; type < memory_.memoryTypeCount; ++type)
    if ((needs.memoryTypeBits >> type & 1) && (memory_.memoryTypes[type].propertyFlags & kWanted) == kWanted)
      return owner.create(vkAllocateMemory, vkFreeMemory,
                          {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, &flags, needs.size, type});
  throw std::runtime_error("no host-visible memory type suits a resource");
}

void SharedDevice::setName(VkObjectType type, const void* object, const std::string& name) const {
  const VkDebugUtilsObjectNameInfoEXT info{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, type,
                                           reinterpret_cast<uint64_t>(object), name.c_str()};
  extensions.setName(handle, &info);
}

void SharedDevice::submit(const VkSubmitInfo& info, VkFence fence) {
  const std::lock_guard lock(queueMutex_);
  check(vkQueueSubmit(queue_, 1, &info, fence), "submit");
}

}  // namespace churn
