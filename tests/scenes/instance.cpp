#include "tests/scenes/instance.h"

#include <doctest/doctest.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/base/installation.h"
#include "replay/capture/settings.h"

namespace vkscope::scenes {
namespace {

constexpr const char* kStatusName = "status";

// Set only while the instance is made, so that the programs that a test starts later do not inherit them.
class Variables {
 public:
  Variables() = default;
  Variables(const Variables&) = delete;
  Variables& operator=(const Variables&) = delete;
  ~Variables() {
    for (const char* name : names_) unsetenv(name);
  }

  void set(const char* name, const std::string& value) {
    if (value.empty()) return;
    setenv(name, value.c_str(), 1);
    names_.push_back(name);
  }

 private:
  std::vector<const char*> names_;
};

VKAPI_ATTR VkBool32 VKAPI_CALL failTest(VkDebugUtilsMessageSeverityFlagBitsEXT /*severity*/,
                                        VkDebugUtilsMessageTypeFlagsEXT /*types*/,
                                        const VkDebugUtilsMessengerCallbackDataEXT* data, void* allowsHazards) {
  if (allowsHazards && std::string_view(data->pMessageIdName ? data->pMessageIdName : "").starts_with("SYNC-"))
    return VK_FALSE;
  FAIL_CHECK(text("while capturing: {}", data->pMessage));
  return VK_FALSE;
}

std::string layerFolders() {
  const auto validation = installation::validationLayerFolder();
  return installation::captureLayerFolder() + ":" + testLayerFolder() + (validation ? ":" + *validation : "");
}

}  // namespace

std::string testLayerFolder() {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path().parent_path() / "tests/layer";
}

void require(VkResult result, const char* call) {
  if (result < 0) fail(ErrorCode::Device, "{} failed with VkResult {}", call, static_cast<int>(result));
}

bool canPresent() {
  uint32_t count = 0;
  vkEnumerateInstanceExtensionProperties(nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  vkEnumerateInstanceExtensionProperties(nullptr, &count, extensions.data());
  return std::ranges::any_of(extensions, [](const VkExtensionProperties& extension) {
    return std::string_view(extension.extensionName) == VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME;
  });
}

std::string driverLacks(const std::vector<const char*>& extensions) {
  static const std::vector<VkExtensionProperties> kOffered = [] {
    const VkInstanceCreateInfo info{VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO};
    VkInstance instance = VK_NULL_HANDLE;
    require(vkCreateInstance(&info, nullptr, &instance), "vkCreateInstance");
    uint32_t count = 1;
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    require(vkEnumeratePhysicalDevices(instance, &count, &physical), "vkEnumeratePhysicalDevices");
    vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, nullptr);
    std::vector<VkExtensionProperties> offered(count);
    vkEnumerateDeviceExtensionProperties(physical, nullptr, &count, offered.data());
    vkDestroyInstance(instance, nullptr);
    return offered;
  }();
  for (const std::string_view name : extensions)
    if (std::ranges::none_of(kOffered, [&](const auto& each) { return each.extensionName == name; }))
      return text("the driver lacks {}", name);
  return "";
}

Instance::Instance(const Options& options) {
  writeWholeFile(folder_ / kStatusName, Bytes(sizeof(capture::Status)));
  Variables variables;
  variables.set("VK_ADD_LAYER_PATH", layerFolders());
  variables.set(capture::kOutputVariable, tracePath());
  variables.set(capture::kStatusVariable, folder_ / kStatusName);
  variables.set(capture::kFramesVariable, options.frames);
  variables.set(capture::kSubmitsVariable, options.submits);
  variables.set(capture::kLabelVariable, options.label);
  for (const auto& [name, value] : options.environment) variables.set(name.c_str(), value);

  std::vector<const char*> layers{capture::kLayerName};
  std::vector<const char*> extensions{VK_EXT_DEBUG_UTILS_EXTENSION_NAME};
  if (canPresent())
    extensions.insert(extensions.end(), {VK_KHR_SURFACE_EXTENSION_NAME, VK_EXT_HEADLESS_SURFACE_EXTENSION_NAME});
  if (std::ranges::count(options.extensions, std::string_view(VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME)))
    extensions.insert(extensions.end(),
                      {VK_KHR_GET_SURFACE_CAPABILITIES_2_EXTENSION_NAME, VK_EXT_SURFACE_MAINTENANCE_1_EXTENSION_NAME});
  const bool validate = options.validation != Validation::Off;
  if (validate) {
    layers.push_back("VK_LAYER_KHRONOS_validation");
    extensions.push_back(VK_EXT_VALIDATION_FEATURES_EXTENSION_NAME);
  }
  if (options.gpuLike) layers.push_back(kTestLayerName);

  const VkValidationFeatureEnableEXT hazards = VK_VALIDATION_FEATURE_ENABLE_SYNCHRONIZATION_VALIDATION_EXT;
  // The capture layer should see the driver's own handles, which come again after they are destroyed.
  const VkValidationFeatureDisableEXT wrapping = VK_VALIDATION_FEATURE_DISABLE_UNIQUE_HANDLES_EXT;
  const VkValidationFeaturesEXT checks{.sType = VK_STRUCTURE_TYPE_VALIDATION_FEATURES_EXT,
                                       .enabledValidationFeatureCount = 1,
                                       .pEnabledValidationFeatures = &hazards,
                                       .disabledValidationFeatureCount = 1,
                                       .pDisabledValidationFeatures = &wrapping};
  const VkApplicationInfo application{
      .sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .pApplicationName = "scene", .apiVersion = VK_API_VERSION_1_3};
  const VkInstanceCreateInfo info{.sType = VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO,
                                  .pNext = validate ? &checks : nullptr,
                                  .pApplicationInfo = &application,
                                  .enabledLayerCount = static_cast<uint32_t>(layers.size()),
                                  .ppEnabledLayerNames = layers.data(),
                                  .enabledExtensionCount = static_cast<uint32_t>(extensions.size()),
                                  .ppEnabledExtensionNames = extensions.data()};
  require(vkCreateInstance(&info, nullptr, &handle_), "vkCreateInstance");

  const VkDebugUtilsMessengerCreateInfoEXT messenger{
      .sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_MESSENGER_CREATE_INFO_EXT,
      .messageSeverity = VK_DEBUG_UTILS_MESSAGE_SEVERITY_ERROR_BIT_EXT,
      .messageType = VK_DEBUG_UTILS_MESSAGE_TYPE_VALIDATION_BIT_EXT,
      .pfnUserCallback = failTest,
      .pUserData = options.validation == Validation::AllowHazards ? this : nullptr};
  require(EXTENSION_FUNCTION(handle_, vkCreateDebugUtilsMessengerEXT)(handle_, &messenger, nullptr, &messenger_),
          "vkCreateDebugUtilsMessengerEXT");
  uint32_t count = 1;
  require(vkEnumeratePhysicalDevices(handle_, &count, &physicalDevice_), "vkEnumeratePhysicalDevices");
}

Instance::~Instance() { close(); }

void Instance::close() {
  if (!handle_) return;
  EXTENSION_FUNCTION(handle_, vkDestroyDebugUtilsMessengerEXT)(handle_, messenger_, nullptr);
  vkDestroyInstance(std::exchange(handle_, VK_NULL_HANDLE), nullptr);
}

std::string Instance::finish() {
  close();
  capture::Status status{};
  File::openToRead(folder_ / kStatusName).readAt(0, &status, sizeof status);
  if (status.error[0]) fail(ErrorCode::Internal, "the layer abandoned the capture: {}", &status.error[0]);
  if (!std::filesystem::exists(tracePath()))
    fail(ErrorCode::Internal, "there is no trace: the scope never came in {} and {}", counted(status.frames, "frame"),
         counted(status.submits, "submit"));
  return tracePath();
}

}  // namespace vkscope::scenes
