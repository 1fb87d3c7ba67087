// A Vulkan instance in the test's own process, with the capture layer above the validation layer.
#pragma once

#include <vulkan/vulkan_core.h>

#include <functional>
#include <map>
#include <string>
#include <vector>

#include "tests/support/skip.h"
#include "tests/support/temporary_folder.h"

namespace vkscope::scenes {

// An extension's features go on `vulkan13.pNext`.
struct Features {
  VkPhysicalDeviceFeatures core{};
  VkPhysicalDeviceVulkan11Features vulkan11{};
  VkPhysicalDeviceVulkan12Features vulkan12{};
  VkPhysicalDeviceVulkan13Features vulkan13{};
};

enum class Validation : uint8_t {
  Off,           // For a scene that does what the validation layer cannot bear.
  AllowHazards,  // For a scene that races on purpose.
  Full,
};

struct Options {
  // The scope, as a user would give it to `vkscope capture`. With none, the whole run is captured.
  std::string frames;
  std::string submits;
  std::string label;

  std::map<std::string, std::string> environment;  // While the instance is made.
  Validation validation = Validation::Full;
  std::vector<const char*> extensions;  // Of the device.
  std::function<void(Features&)> features = [](Features&) {};
  // Puts the test layer under the others, with its settings in `environment`. See docs/hardware.md.
  bool gpuLike = false;
  uint32_t queueFamily = 0;  // The first that the scene submits to.
};

inline constexpr const char* kTestLayerName = "VK_LAYER_VKSCOPE_test";
std::string testLayerFolder();
// The test layer's queue families, unless it is told otherwise.
inline constexpr uint32_t kGraphicsFamily = 0, kComputeFamily = 1, kTransferFamily = 2;

// Throws, naming the call, unless it succeeded.
void require(VkResult result, const char* call);

// Whether the driver has VK_EXT_headless_surface, which a Swapchain needs.
bool canPresent();
inline constexpr const char* kCannotPresent = "the driver lacks VK_EXT_headless_surface";

// "the driver lacks VK_EXT_mesh_shader", for the first of these device extensions that it does; else empty.
std::string driverLacks(const std::vector<const char*>& extensions);

// Any validation error, whether the scene or the capture layer caused it, fails the running test. The layer reads its
// settings only when no other instance is alive, so there is one of these at a time. Validation sees resources with
// the usage that the capture layer adds, so it does not notice a scene that lacks transfer usage.
class Instance {
 public:
  explicit Instance(const Options& options);
  Instance(const Instance&) = delete;
  Instance& operator=(const Instance&) = delete;
  ~Instance();

  VkInstance handle() const { return handle_; }
  VkPhysicalDevice physicalDevice() const { return physicalDevice_; }
  std::string tracePath() const { return folder_ / "scene.vkscope"; }

  // Destroys the instance and gives the trace's path. Throws when the layer abandoned the capture or never began it.
  std::string finish();

 private:
  void close();

  test::TemporaryFolder folder_;
  VkInstance handle_ = VK_NULL_HANDLE;
  VkDebugUtilsMessengerEXT messenger_ = VK_NULL_HANDLE;
  VkPhysicalDevice physicalDevice_ = VK_NULL_HANDLE;
};

}  // namespace vkscope::scenes

// A function that the loader does not export: `EXTENSION_FUNCTION(scene.instance(), vkCmdPushDescriptorSetKHR)(...)`.
#define EXTENSION_FUNCTION(instance, name) reinterpret_cast<PFN_##name>(vkGetInstanceProcAddr(instance, #name))
// The same, where `scene` is in scope.
#define SCENE_FUNCTION(name) EXTENSION_FUNCTION(scene.instance(), name)

// Leaves the test unless the driver has these device extensions: their names, or one vector of them.
#define SKIP_WITHOUT(...) \
  if (const std::string lack = ::vkscope::scenes::driverLacks({__VA_ARGS__}); !lack.empty()) SKIP_TEST(lack)
