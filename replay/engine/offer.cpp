#include "replay/engine/offer.h"

#include <algorithm>
#include <bit>

#include "replay/api/formats.h"
#include "replay/api/structures.h"

namespace vkscope::engine {
namespace {

// The engine's own shaders, probes and queries use these where the device has them.
constexpr std::array kOwnFeatures{
    "vertexPipelineStoresAndAtomics", "fragmentStoresAndAtomics", "bufferDeviceAddress", "pipelineStatisticsQuery",
    "occlusionQueryPrecise",          "meshShaderQueries",        "VK_KHR_shader_clock", "shaderSubgroupClock"};

// Draws that are recorded again with other state use these.
constexpr std::array kRedrawFeatures{"fillModeNonSolid",     "independentBlend",          "dynamicRendering",
                                     "shaderDrawParameters", "VK_EXT_transform_feedback", "transformFeedback"};
// And these, but a program with shader objects would have to set state for them that it knows nothing of.
constexpr std::array kRedrawFeaturesWithState{"depthClamp", "geometryShader"};

// And these, to ask the driver for its counters and its compiled code.
constexpr std::array kDriverReports{"VK_KHR_performance_query", "performanceCounterQueryPools",
                                    "VK_KHR_pipeline_executable_properties", "pipelineExecutableInfo"};

// These extensions had no feature until they became core.
constexpr std::array<std::pair<const char*, const char*>, 8> kImpliedFeatures{{
    {"VK_KHR_shader_draw_parameters", "shaderDrawParameters"},
    {"VK_KHR_draw_indirect_count", "drawIndirectCount"},
    {"VK_KHR_sampler_mirror_clamp_to_edge", "samplerMirrorClampToEdge"},
    {"VK_KHR_push_descriptor", "pushDescriptor"},
    {"VK_EXT_descriptor_indexing", "descriptorIndexing"},
    {"VK_EXT_sampler_filter_minmax", "samplerFilterMinmax"},
    {"VK_EXT_shader_viewport_index_layer", "shaderOutputViewportIndex"},
    {"VK_EXT_shader_viewport_index_layer", "shaderOutputLayer"},
}};

// A replay shares nothing with other processes, has no labels or frames, and asks the driver no questions. A vendor's
// extension with no commands may still give shaders something.
bool isOfUse(std::string_view name) {
  const api::Extension* extension = api::findExtension(name);
  const auto isAbout = [&](const char* word) { return name.find(word) != std::string_view::npos; };
  return extension && (extension->covered || !extension->hasCommands) && !extension->forPresentation &&
         std::ranges::none_of(
             std::array{"_external_", "_drm", "_foreign", "_debug_marker", "_tooling_info", "_calibrated_timestamps",
                        "_memory_budget", "_validation_cache", "_frame_boundary", "_binding_report"},
             isAbout);
}

bool givenBy(const Abilities& abilities, std::string_view name) {
  const std::vector<std::string> givers = giversOf(name);
  return givers.empty() || std::ranges::any_of(givers, [&](const auto& each) { return abilities.contains(each); });
}

std::vector<const api::Type*> structuresGivenBy(const Abilities& abilities, const char* list) {
  std::vector<const api::Type*> types;
  for (const std::string& name : namesIn(list))
    if (const api::Type* type = !giversOf(name).empty() && givenBy(abilities, name) ? api::findType(name) : nullptr)
      types.push_back(type);
  return types;
}

Bytes blank(const api::Type& type) {
  Bytes structure(type.size);
  reinterpret_cast<VkBaseOutStructure*>(structure.data())->sType = type.structureType;
  return structure;
}

// Those of nested structures too, and none behind a pointer.
void forEachValue(const api::Type& type, const void* structure,
                  const std::function<void(const api::Member&, const api::Type&, const uint8_t*)>& visit) {
  for (const api::Member& member : type.members) {
    if (member.form != api::Form::Value) continue;
    const uint8_t* place = static_cast<const uint8_t*>(structure) + member.offset;
    const api::Type& inner = api::typeOf(member);
    inner.category == api::Category::Struct ? forEachValue(inner, place, visit) : visit(member, inner, place);
  }
}

void addFeatures(Abilities& abilities, const api::Type& type, const void* features) {
  forEachValue(type, features, [&](const api::Member& member, const api::Type& inner, const uint8_t* place) {
    if (inner.category == api::Category::Bool && numberAt(inner, place) != 0) abilities.insert(member.name);
  });
}

// Clears each that is not wanted, and takes the rest from those wanted. False when none is left set.
bool takeFeatures(Abilities& wanted, const api::Type& type, void* features) {
  bool any = false;
  forEachValue(type, features, [&](const api::Member& member, const api::Type& inner, const uint8_t* place) {
    if (inner.category != api::Category::Bool) return;
    VkBool32& feature = api::edit(*reinterpret_cast<const VkBool32*>(place));
    feature = wanted.erase(member.name) && feature;
    any |= feature != 0;
  });
  return any;
}

void addProperties(Abilities& abilities, Limits& limits, const api::Type& type, const void* properties) {
  forEachValue(type, properties, [&](const api::Member& member, const api::Type& inner, const uint8_t* place) {
    if (inner.category == api::Category::Bool && numberAt(inner, place) != 0)
      abilities.insert(text("{}{}", kPropertyPrefix, member.name));
    if (inner.category == api::Category::Flags)
      for (const api::Enumerant& bit : inner.enumerants)
        if (static_cast<uint64_t>(numberAt(inner, place)) & bit.value)
          abilities.insert(text("{}{}", kPropertyPrefix, bit.name));
    if (inner.category == api::Category::Unsigned || inner.category == api::Category::Float)
      for (uint32_t i = 0; i < member.size / inner.size; ++i)
        limits[member.size == inner.size ? member.name : text("{}[{}]", member.name, i)] =
            numberAt(inner, place + (i * inner.size));
  });
}

void addVersionsAndImplied(Abilities& abilities, uint32_t version) {
  for (uint32_t minor = 0; minor <= VK_API_VERSION_MINOR(version); ++minor)
    abilities.insert(text("{}1_{}", kVersionPrefix, minor));
  for (const auto& [extension, feature] : kImpliedFeatures)
    if (abilities.contains(extension)) abilities.insert(feature);
}

}  // namespace

double numberAt(const api::Type& type, const void* place) {
  uint64_t bits = 0;
  std::memcpy(&bits, place, std::min<size_t>(type.size, sizeof bits));
  if (type.category != api::Category::Float) return static_cast<double>(bits);
  return type.size == sizeof(float) ? std::bit_cast<float>(static_cast<uint32_t>(bits)) : std::bit_cast<double>(bits);
}

Abilities enabledBy(const model::CapturedDevice& captured) {
  const VkDeviceCreateInfo& info = *captured.createInfo;
  Abilities enabled;
  for (const char* name : api::items(info.ppEnabledExtensionNames, info.enabledExtensionCount))
    if (isOfUse(api::textOf(name))) enabled.insert(name);
  if (info.pEnabledFeatures) addFeatures(enabled, *api::findType("VkPhysicalDeviceFeatures"), info.pEnabledFeatures);
  for (const auto* link = static_cast<const VkBaseInStructure*>(info.pNext); link; link = link->pNext) {
    const api::Type& type = *api::findStructure(link->sType);
    if (std::strstr(type.name, "Features") && (!type.extension || isOfUse(type.extension)))
      addFeatures(enabled, type, link);
  }
  addVersionsAndImplied(enabled,
                        std::min(captured.description->instanceVersion, captured.description->pProperties->apiVersion));
  return enabled;
}

Limits limitsOf(const model::CapturedDevice& captured) {
  Abilities unwanted;
  Limits limits;
  addProperties(unwanted, limits, *api::findType("VkPhysicalDeviceLimits"), &captured.description->pProperties->limits);
  return limits;
}

Offer::Offer(const Instance& instance, VkPhysicalDevice physical, const model::CapturedDevice& captured)
    : vk_(instance.vk()), physical_(physical) {
  vk_.call<api::GetPhysicalDeviceProperties>(physical, &properties);
  const Abilities program = enabledBy(captured);
  choose(survey(instance.version()), program);
  bufferUsage = givenBits("VkBufferUsageFlags");
  if (!enables("bufferDeviceAddress")) bufferUsage &= ~VkFlags{VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT};
  imageUsage = givenBits("VkImageUsageFlags");
  imageFlags = givenBits("VkImageCreateFlags");

  const VkPhysicalDeviceProperties& original = *captured.description->pProperties;
  sameDevice = properties.vendorID == original.vendorID && properties.deviceID == original.deviceID &&
               api::fixedText(properties.deviceName) == captured.name;
  sameDriver = properties.driverVersion == original.driverVersion &&
               (captured.driver.empty() || captured.driver == device::driverOf(vk_, physical));
  unchanged = sameDevice && sameDriver && enables("VK_VERSION_1_1") && std::ranges::includes(enabled_, program) &&
              std::ranges::includes(limits, limitsOf(captured));
}

Abilities Offer::survey(uint32_t instanceVersion) {
  Abilities offered;
  uint32_t count = 0;
  vk_.call<api::EnumerateDeviceExtensionProperties>(physical_, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> extensions(count);
  vk_.call<api::EnumerateDeviceExtensionProperties>(physical_, nullptr, &count, extensions.data());
  for (const VkExtensionProperties& each : extensions)
    if (const std::string_view name = api::fixedText(each.extensionName); isOfUse(name)) offered.emplace(name);
  addVersionsAndImplied(offered, std::min(instanceVersion, properties.apiVersion));

  VkPhysicalDeviceFeatures core{};
  vk_.call<api::GetPhysicalDeviceFeatures>(physical_, &core);
  addFeatures(offered, *api::findType("VkPhysicalDeviceFeatures"), &core);
  for (const api::Type* type : structuresGivenBy(offered, kFeatureStructures))
    addFeatures(offered, *type, askFeatures(*type).data());

  addProperties(offered, limits, *api::findType("VkPhysicalDeviceLimits"), &properties.limits);
  for (const api::Type* type : structuresGivenBy(offered, kPropertyStructures)) {
    Bytes answer = blank(*type);
    VkPhysicalDeviceProperties2 question{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, answer.data()};
    vk_.call<api::GetPhysicalDeviceProperties2>(physical_, &question);
    addProperties(offered, limits, *type, answer.data());
  }

  vk_.call<api::GetPhysicalDeviceQueueFamilyProperties>(physical_, &count, nullptr);
  std::vector<VkQueueFamilyProperties> families(count);
  vk_.call<api::GetPhysicalDeviceQueueFamilyProperties>(physical_, &count, families.data());
  const auto best = std::ranges::max_element(families, {}, [](const VkQueueFamilyProperties& each) {
    return each.queueFlags & (VK_QUEUE_GRAPHICS_BIT | VK_QUEUE_COMPUTE_BIT);
  });
  queueFamily = best - families.begin();
  if (best != families.end()) timestampBits = best->timestampValidBits;
  if (best != families.end() && (best->queueFlags & VK_QUEUE_GRAPHICS_BIT)) offered.insert(kGraphicsQueue);
  return offered;
}

void Offer::choose(const Abilities& offered, const Abilities& program) {
  Abilities wanted = program;
  wanted.insert(kOwnFeatures.begin(), kOwnFeatures.end());
  wanted.insert(kDriverReports.begin(), kDriverReports.end());
  wanted.insert(kRedrawFeatures.begin(), kRedrawFeatures.end());
  if (!program.contains("shaderObject"))
    wanted.insert(kRedrawFeaturesWithState.begin(), kRedrawFeaturesWithState.end());
  // A probe's atomics have the device's scope in a shader of the older memory model, which this feature alone forbids.
  if (program.contains("vulkanMemoryModel")) wanted.insert("vulkanMemoryModelDeviceScope");
  if (offered.contains("VK_VERSION_1_2") && !offered.contains("VK_VERSION_1_3"))
    wanted.insert("VK_KHR_dynamic_rendering");
  // Before Vulkan 1.2 addresses need an extension, and the two that give them exclude each other.
  if (!offered.contains("VK_VERSION_1_2") && !program.contains("VK_EXT_buffer_device_address") &&
      offered.contains("VK_VERSION_1_1"))
    wanted.insert("VK_KHR_buffer_device_address");
  const auto isMissed = [&](const char* name) { return wanted.contains(name) && !offered.contains(name); };
  // An extension can be promoted twice: to a KHR one, and then to a version.
  for (int round = 0; round < 2; ++round) {
    for (const auto& [extension, successor] : kPromotions) {
      if (isMissed(successor)) wanted.insert(extension);
      if (isMissed(extension)) wanted.insert(successor);
    }
  }
  for (const std::string& name : offered)
    if (wanted.contains(name) || name.starts_with(kVersionPrefix) || name.starts_with(kPropertyPrefix))
      enabled_.insert(name);
  // It cannot be enabled beside the core feature of the same name.
  if (enables("VK_VERSION_1_2")) enabled_.erase("VK_EXT_buffer_device_address");
}

bool Offer::gives(std::string_view name) const { return givenBy(enabled_, name); }

VkFlags Offer::givenBits(std::string_view typeName) const {
  VkFlags bits = 0;
  for (const api::Enumerant& bit : api::findType(typeName)->enumerants) bits |= gives(bit.name) ? bit.value : 0;
  return bits;
}

std::vector<const char*> Offer::extensions() const {
  std::vector<const char*> names;
  for (const std::string& name : enabled_)
    if (api::findExtension(name)) names.push_back(name.c_str());
  return names;
}

VkPhysicalDeviceFeatures Offer::coreFeatures() const {
  VkPhysicalDeviceFeatures core{};
  vk_.call<api::GetPhysicalDeviceFeatures>(physical_, &core);
  Abilities wanted = enabled_;
  takeFeatures(wanted, *api::findType("VkPhysicalDeviceFeatures"), &core);
  return core;
}

// A feature goes in the first structure that has it, since a version's may not be chained with an extension's.
std::vector<Bytes> Offer::featureStructures() const {
  std::vector<Bytes> structures;
  Abilities wanted = enabled_;
  for (const api::Type* type : structuresGivenBy(enabled_, kFeatureStructures))
    if (Bytes features = askFeatures(*type); takeFeatures(wanted, *type, features.data()))
      structures.push_back(std::move(features));
  return structures;
}

Bytes Offer::askFeatures(const api::Type& type) const {
  Bytes answer = blank(type);
  VkPhysicalDeviceFeatures2 question{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, answer.data()};
  vk_.call<api::GetPhysicalDeviceFeatures2>(physical_, &question);
  return answer;
}

VkFormatProperties Offer::formatProperties(VkFormat format) const {
  VkFormatProperties answer{};
  if (const api::Format* known = api::findFormat(format); known && gives(known->name))
    vk_.call<api::GetPhysicalDeviceFormatProperties>(physical_, format, &answer);
  return answer;
}

std::optional<VkImageFormatProperties> Offer::imageProperties(const VkImageCreateInfo& info) const {
  const VkFormatProperties format = formatProperties(info.format);
  VkImageFormatProperties answer{};
  if (!(format.optimalTilingFeatures | format.linearTilingFeatures) ||
      vk_.call<api::GetPhysicalDeviceImageFormatProperties>(physical_, info.format, info.imageType, info.tiling,
                                                            info.usage, info.flags, &answer) != VK_SUCCESS)
    return std::nullopt;
  return answer;
}

}  // namespace vkscope::engine
