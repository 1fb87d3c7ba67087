// The tiny Vulkan program that `vkscope doctor` tries a machine with. Each line that it prints begins with its kind.
//
//   vkscope-probe load LIBRARY    only loads the library
//   vkscope-probe all LOADER      fills a buffer on every device
//   vkscope-probe one LOADER      stops at the first device on which that works

#define VK_NO_PROTOTYPES
#include <dlfcn.h>
#include <link.h>
#include <unistd.h>
#include <vulkan/vulkan_core.h>

#include <cstdio>
#include <stdexcept>
#include <string>
#include <vector>

namespace {

constexpr unsigned kPatienceSeconds = 60;
constexpr uint32_t kWord = 0x600DF00D;
constexpr VkDeviceSize kBytes = 256;

PFN_vkGetInstanceProcAddr lookUp;
VkInstance instance;

#define CALL(name) reinterpret_cast<PFN_##name>(lookUp(instance, #name))
#define TRY(name, ...) require(CALL(name)(__VA_ARGS__), #name)

void say(const char* kind, const std::string& words) {
  std::printf("%s: %s\n", kind, words.c_str());
  std::fflush(stdout);
}

void require(VkResult result, const std::string& call) {
  if (result == VK_ERROR_INCOMPATIBLE_DRIVER) throw std::runtime_error(call + " found no driver");
  if (result < 0) throw std::runtime_error(call + " failed with VkResult " + std::to_string(result));
}

VKAPI_ATTR VkBool32 VKAPI_CALL onMessage(VkDebugUtilsMessageSeverityFlagBitsEXT, VkDebugUtilsMessageTypeFlagsEXT,
                                         const VkDebugUtilsMessengerCallbackDataEXT* data, void*) {
  // Drivers for hardware that the machine lacks complain too, and that is no fault.
  if (data->pMessageIdName && std::string(data->pMessageIdName) == "Loader Message") say("loader", data->pMessage);
  return VK_FALSE;
}

void createInstance() {
  const VkDebugUtilsMessengerCreateInfoEXT messenger{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
                                                     .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
                                                     .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_GENERAL_BIT_EXT,
                                                     .pfnUserCallback = onMessage};
  const char* extension = VK_EXT_DEBUG_UTILS_EXTENSION_NAME;
  const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_1};
  const VkInstanceCreateInfo info{
      VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, &messenger, 0, &application, 0, nullptr, 1, &extension};
  VkInstance created = VK_NULL_HANDLE;
  TRY(vkCreateInstance, &info, nullptr, &created);
  instance = created;
}

uint32_t computeFamilyOf(VkPhysicalDevice physical) {
  uint32_t count = 0;
  CALL(vkGetPhysicalDeviceQueueFamilyProperties)(physical, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  CALL(vkGetPhysicalDeviceQueueFamilyProperties)(physical, &count, families.data());
  for (uint32_t family = 0; family < count; ++family)
    if (families[family].queueFlags & VK_QUEUE_COMPUTE_BIT) return family;
  throw std::runtime_error("it has no compute queue");
}

VkDeviceMemory allocateFor(VkPhysicalDevice physical, VkDevice device, VkBuffer buffer) {
  constexpr VkMemoryPropertyFlags kMapped = VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT | VK_MEMORY_PROPERTY_HOST_COHERENT_BIT;
  VkMemoryRequirements needs{};
  CALL(vkGetBufferMemoryRequirements)(device, buffer, &needs);
  VkPhysicalDeviceMemoryProperties offered{};
  CALL(vkGetPhysicalDeviceMemoryProperties)(physical, &offered);
  for (uint32_t type = 0; type < offered.memoryTypeCount; ++type) {
    if (!(needs.memoryTypeBits >> type & 1) || (offered.memoryTypes[type].propertyFlags & kMapped) != kMapped) continue;
    const VkMemoryAllocateInfo info{VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, nullptr, needs.size, type};
    VkDeviceMemory memory = VK_NULL_HANDLE;
    TRY(vkAllocateMemory, device, &info, nullptr, &memory);
    return memory;
  }
  throw std::runtime_error("it has no memory that the host can map");
}

void submitFill(VkDevice device, uint32_t family, VkBuffer buffer) {
  const VkCommandPoolCreateInfo poolInfo{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO, nullptr, 0, family};
  VkCommandPool pool = VK_NULL_HANDLE;
  TRY(vkCreateCommandPool, device, &poolInfo, nullptr, &pool);
  const VkCommandBufferAllocateInfo allocation{
      .sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, .commandPool = pool, .commandBufferCount = 1};
  VkCommandBuffer commands = VK_NULL_HANDLE;
  TRY(vkAllocateCommandBuffers, device, &allocation, &commands);
  const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
  TRY(vkBeginCommandBuffer, commands, &begin);
  CALL(vkCmdFillBuffer)(commands, buffer, 0, kBytes, kWord);
  const VkMemoryBarrier toHost{VK_STRUCTURE_TYPE_MEMORY_BARRIER, nullptr, VK_ACCESS_TRANSFER_WRITE_BIT,
                               VK_ACCESS_HOST_READ_BIT};
  const auto barrier = CALL(vkCmdPipelineBarrier);
  barrier(commands, VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_HOST_BIT, 0, 1, &toHost, 0, nullptr, 0, nullptr);
  TRY(vkEndCommandBuffer, commands);

  VkQueue queue = VK_NULL_HANDLE;
  CALL(vkGetDeviceQueue)(device, family, 0, &queue);
  const VkSubmitInfo submit{
      .sType = VK_STRUCTURE_TYPE_SUBMIT_INFO, .commandBufferCount = 1, .pCommandBuffers = &commands};
  TRY(vkQueueSubmit, queue, 1, &submit, VK_NULL_HANDLE);
  TRY(vkQueueWaitIdle, queue);
  CALL(vkDestroyCommandPool)(device, pool, nullptr);
}

// What a failure leaves behind goes with the process.
void tryDevice(VkPhysicalDevice physical) {
  const float priority = 1;
  const VkDeviceQueueCreateInfo queue{
      VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, computeFamilyOf(physical), 1, &priority};
  const VkDeviceCreateInfo deviceInfo{VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, nullptr, 0, 1, &queue};
  VkDevice device = VK_NULL_HANDLE;
  TRY(vkCreateDevice, physical, &deviceInfo, nullptr, &device);
  const VkBufferCreateInfo bufferInfo{VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, nullptr, 0, kBytes,
                                      VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  VkBuffer buffer = VK_NULL_HANDLE;
  TRY(vkCreateBuffer, device, &bufferInfo, nullptr, &buffer);
  VkDeviceMemory memory = allocateFor(physical, device, buffer);
  TRY(vkBindBufferMemory, device, buffer, memory, 0);
  void* words = nullptr;
  TRY(vkMapMemory, device, memory, 0, VK_WHOLE_SIZE, 0, &words);

  submitFill(device, queue.queueFamilyIndex, buffer);
  if (*static_cast<const uint32_t*>(words) != kWord) throw std::runtime_error("it filled a buffer wrongly");
  CALL(vkDestroyBuffer)(device, buffer, nullptr);
  CALL(vkFreeMemory)(device, memory, nullptr);
  CALL(vkDestroyDevice)(device, nullptr);
}

void tryDevices(bool all) {
  createInstance();
  uint32_t count = 0;
  TRY(vkEnumeratePhysicalDevices, instance, &count, nullptr);
  if (count == 0) throw std::runtime_error("the drivers found no device");
  std::vector<VkPhysicalDevice> devices(count);
  TRY(vkEnumeratePhysicalDevices, instance, &count, devices.data());
  for (VkPhysicalDevice physical : devices) {
    VkPhysicalDeviceProperties properties{};
    CALL(vkGetPhysicalDeviceProperties)(physical, &properties);
    try {
      tryDevice(physical);
      say("device", properties.deviceName);
      if (!all) break;
    } catch (const std::runtime_error& error) {
      say("failure", std::string(properties.deviceName) + ": " + error.what());
    }
  }
  CALL(vkDestroyInstance)(instance, nullptr);
}

}  // namespace

int main(int count, char** arguments) try {
  if (count != 3) throw std::runtime_error("vkscope-probe is started by `vkscope doctor`, not by hand");
  alarm(kPatienceSeconds);
  const std::string job = arguments[1];
  void* library = dlopen(arguments[2], RTLD_NOW);
  const link_map* loaded = nullptr;
  if (!library || dlinfo(library, RTLD_DI_LINKMAP, &loaded) != 0) throw std::runtime_error(dlerror());
  say("library", loaded->l_name);
  if (job == "load") return 0;
  lookUp = reinterpret_cast<PFN_vkGetInstanceProcAddr>(dlsym(library, "vkGetInstanceProcAddr"));
  if (!lookUp) throw std::runtime_error(std::string(loaded->l_name) + " is not a Vulkan loader");
  tryDevices(job == "all");
  return 0;
} catch (const std::exception& error) {
  say("failure", error.what());
  return 1;
}
