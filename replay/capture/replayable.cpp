#include "replay/capture/replayable.h"

#include <algorithm>
#include <array>
#include <atomic>

#include "replay/api/structures.h"
#include "replay/base/process.h"
#include "replay/capture/settings.h"

namespace vkscope::capture {
namespace {

// Parts of the names of extensions that the tables cover. Whatever needs one of these has such a name too.
constexpr std::array kUnreplayable{// The driver's own bytes or addresses end up in the program's memory.
                                   "_descriptor_buffer", "_descriptor_heap", "_device_generated_commands", "_micromap",
                                   "_copy_memory_indirect", "_memory_decompression", "_device_address_commands",
                                   // The program gives no SPIR-V.
                                   "_pipeline_binary", "_shader_module_identifier",
                                   // They need a queue or counters that only that device has.
                                   "_video_", "_performance_query",
                                   // The layer does not follow the images of swapchains that are made together.
                                   "_display_swapchain"};

// Extensions outside the tables that add no command, and no structure that the program fills in.
constexpr std::array<std::string_view, 21> kHarmless{"VK_AMD_gcn_shader",
                                                     "VK_AMD_gpu_shader_half_float",
                                                     "VK_AMD_gpu_shader_int16",
                                                     "VK_AMD_shader_ballot",
                                                     "VK_AMD_shader_core_properties",
                                                     "VK_AMD_shader_core_properties2",
                                                     "VK_AMD_shader_explicit_vertex_parameter",
                                                     "VK_AMD_shader_image_load_store_lod",
                                                     "VK_AMD_shader_trinary_minmax",
                                                     "VK_AMD_texture_gather_bias_lod",
                                                     "VK_ARM_shader_core_properties",
                                                     "VK_GOOGLE_decorate_string",
                                                     "VK_GOOGLE_hlsl_functionality1",
                                                     "VK_GOOGLE_user_type",
                                                     "VK_IMG_filter_cubic",
                                                     "VK_MSFT_layered_driver",
                                                     "VK_NV_fill_rectangle",
                                                     "VK_NV_geometry_shader_passthrough",
                                                     "VK_NV_sample_mask_override_coverage",
                                                     "VK_NV_shader_subgroup_partitioned",
                                                     "VK_NV_viewport_array2"};

// A device that has it may not be used without it, and its features only take away from core Vulkan.
constexpr std::string_view kPortabilitySubset = "VK_KHR_portability_subset";
constexpr int kPortabilityFeatures = 1000163000;
constexpr int kFirstOfExtensions = 1000000000;

std::atomic<bool> hiding = true;

// A replay binds a sparse resource whole, and the layer can read neither protected memory nor a build on the host.
bool canReplayFeature(std::string_view name) {
  return !name.starts_with("sparse") && name != "shaderResourceResidency" && name != "protectedMemory" &&
         name != "accelerationStructureHostCommands" && name != "accelerationStructureIndirectBuild";
}

// Gives each feature of the structure that is on, and that a replay cannot do.
void forEachUnreplayable(const api::Type& type, const void* features,
                         const std::function<void(const char* name, const VkBool32& value)>& visit) {
  const bool hiddenWhole = type.extension && !canReplayExtension(type.extension);
  for (const api::Member& member : type.members) {
    const void* value = static_cast<const uint8_t*>(features) + member.offset;
    const api::Type& inner = api::typeOf(member);
    if (member.form != api::Form::Value) continue;
    if (inner.category == api::Category::Struct) forEachUnreplayable(inner, value, visit);
    if (inner.category == api::Category::Bool && *static_cast<const VkBool32*>(value) &&
        (hiddenWhole || !canReplayFeature(member.name)))
      visit(member.name, *static_cast<const VkBool32*>(value));
  }
}

// A hidden extension's name stands for its features.
void addFeatures(const api::Type& type, const void* features, std::vector<std::string>& names) {
  if (type.extension && !canReplayExtension(type.extension)) return;
  forEachUnreplayable(type, features, [&](const char* name, const VkBool32&) {
    if (std::ranges::find(names, name) == names.end()) names.emplace_back(name);
  });
}

bool holdsFeatures(const api::Type& type) {
  return std::string_view(type.name).starts_with("VkPhysicalDevice") && std::strstr(type.name, "Features");
}

}  // namespace

void readHiding() { hiding = environmentVariable(kNoHideVariable).value_or("0") == "0"; }
bool isHiding() { return hiding; }

bool canReplayExtension(std::string_view name) {
  if (name == kPortabilitySubset || std::ranges::find(kHarmless, name) != kHarmless.end()) return true;
  const api::Extension* extension = api::findExtension(name);
  return extension && extension->covered &&
         std::ranges::none_of(kUnreplayable, [&](const char* part) { return name.find(part) != name.npos; });
}

bool canReplayFeaturesOf(VkStructureType type) {
  return api::findStructure(type) || type < kFirstOfExtensions || type == kPortabilityFeatures;
}

void clearUnreplayable(const api::Type& type, void* features) {
  forEachUnreplayable(type, features, [](const char*, const VkBool32& value) { api::edit(value) = VK_FALSE; });
}

std::vector<VkExtensionProperties> extensionsOf(const device::Functions& instance, VkPhysicalDevice physical) {
  uint32_t count = 0;
  instance.call<api::EnumerateDeviceExtensionProperties>(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  instance.call<api::EnumerateDeviceExtensionProperties>(physical, nullptr, &count, extensions.data());
  extensions.resize(count);
  return extensions;
}

std::vector<std::string> unreplayableOn(const device::Functions& instance, VkPhysicalDevice physical,
                                        bool hasFeatures2) {
  const std::vector<VkExtensionProperties> extensions = extensionsOf(instance, physical);
  std::vector<std::string> names;
  for (const VkExtensionProperties& each : extensions)
    if (!canReplayExtension(each.extensionName)) names.emplace_back(each.extensionName);
  std::ranges::sort(names);

  VkPhysicalDeviceFeatures core{};
  instance.call<api::GetPhysicalDeviceFeatures>(physical, &core);
  addFeatures(*api::findType("VkPhysicalDeviceFeatures"), &core, names);
  VkPhysicalDeviceProperties properties{};
  instance.call<api::GetPhysicalDeviceProperties>(physical, &properties);
  if (!hasFeatures2 || properties.apiVersion < VK_API_VERSION_1_1) return names;

  for (const api::Type& type : api::kAllTypes) {
    const auto brings = [&](const auto& each) { return std::string_view(each.extensionName) == type.extension; };
    const auto isHidden = [](const api::Member& member) { return !canReplayFeature(member.name); };
    // Of the core structures, only this one is in every version that can be asked.
    const bool offered = type.extension
                             ? holdsFeatures(type) && std::ranges::any_of(extensions, brings)
                             : type.structureType == VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROTECTED_MEMORY_FEATURES;
    if (!offered || std::ranges::none_of(type.members, isHidden)) continue;
    Bytes answer(type.size);
    reinterpret_cast<VkBaseOutStructure*>(answer.data())->sType = type.structureType;
    VkPhysicalDeviceFeatures2 question{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, answer.data()};
    instance.call<api::GetPhysicalDeviceFeatures2>(physical, &question);
    addFeatures(type, answer.data(), names);
  }
  return names;
}

std::vector<std::string> unreplayableIn(const VkDeviceCreateInfo& info) {
  std::vector<std::string> names;
  for (const char* name : api::items(info.ppEnabledExtensionNames, info.enabledExtensionCount))
    if (!canReplayExtension(name)) names.emplace_back(name);
  if (info.pEnabledFeatures) addFeatures(*api::findType("VkPhysicalDeviceFeatures"), info.pEnabledFeatures, names);
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link; link = link->pNext)
    if (const api::Type* type = api::findStructure(link->sType); type && holdsFeatures(*type))
      addFeatures(*type, link, names);
  return names;
}

bool takesShaderBinary([[maybe_unused]] const api::Record& call) {
#ifdef VK_EXT_shader_object
  if (const auto* create = call.get<api::CreateShadersEXT>())
    for (const VkShaderCreateInfoEXT& info : api::items(create->pCreateInfos, create->createInfoCount))
      if (info.codeType == VK_SHADER_CODE_TYPE_BINARY_EXT) return true;
#endif
  return false;
}

}  // namespace vkscope::capture
