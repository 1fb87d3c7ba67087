#include "replay/engine/fit.h"

#include <algorithm>
#include <cctype>
#include <set>

namespace vkscope::engine {
namespace {

// A replay shares nothing with other processes, has no labels and asks the driver no questions.
bool isNeeded(std::string_view name) {
  const api::Extension* extension = api::findExtension(name);
  const auto isAbout = [&](const char* word) { return name.find(word) != std::string_view::npos; };
  return extension && extension->covered && !extension->forPresentation &&
         std::ranges::none_of(std::array{"_external_", "_drm", "_foreign", "_debug_marker", "_tooling_info",
                                         "_calibrated_timestamps", "_memory_budget", "_validation_cache"},
                              isAbout);
}

std::string versionText(uint32_t version) {
  return text("{}.{}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
}

uint32_t withoutPatch(uint32_t version) { return version - VK_API_VERSION_PATCH(version); }

void compareFeatures(const api::Type& type, const void* wanted, const void* offered, std::vector<std::string>& lacks) {
  for (const api::Member& member : type.members) {
    const auto at = [&](const void* features) { return static_cast<const uint8_t*>(features) + member.offset; };
    const api::Type& inner = api::typeOf(member);
    if (inner.category == api::Category::Struct) compareFeatures(inner, at(wanted), at(offered), lacks);
    if (inner.category == api::Category::Bool && *at(wanted) && !*at(offered))
      lacks.push_back(text("lacks the feature {}", member.name));
  }
}

std::vector<std::string> lacksOf(const Instance& instance, VkPhysicalDevice physical, uint32_t version,
                                 Requirements needs) {
  const device::Functions& vk = instance.vk();
  if (withoutPatch(version) < needs.version)
    return {text("has Vulkan {}, and the trace needs 1.{}", versionText(version), VK_API_VERSION_MINOR(needs.version))};

  std::vector<std::string> lacks;
  uint32_t count = 0;
  vk.call<api::EnumerateDeviceExtensionProperties>(physical, nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> offered(count);
  vk.call<api::EnumerateDeviceExtensionProperties>(physical, nullptr, &count, offered.data());
  for (const std::string_view name : needs.extensions)
    if (std::ranges::none_of(offered, [&](const auto& each) { return api::fixedText(each.extensionName) == name; }))
      lacks.push_back(text("lacks {}", name));

  VkPhysicalDeviceFeatures2 core{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2};
  vk.call<api::GetPhysicalDeviceFeatures2>(physical, &core);
  if (needs.info().pEnabledFeatures)
    compareFeatures(*api::findType("VkPhysicalDeviceFeatures"), needs.info().pEnabledFeatures, &core.features, lacks);
  for (const auto* link = static_cast<const VkBaseInStructure*>(needs.info().pNext); link; link = link->pNext) {
    const api::Type& type = *api::findStructure(link->sType);
    Bytes answer(type.size);
    reinterpret_cast<VkBaseOutStructure*>(answer.data())->sType = link->sType;
    VkPhysicalDeviceFeatures2 question{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, answer.data()};
    vk.call<api::GetPhysicalDeviceFeatures2>(
        physical, link->sType == core.sType ? reinterpret_cast<VkPhysicalDeviceFeatures2*>(answer.data()) : &question);
    compareFeatures(type, link, answer.data(), lacks);
  }
  return lacks;
}

void judge(DeviceInfo& info, const VkPhysicalDeviceProperties& properties, const model::CapturedDevice& captured,
           const std::vector<std::string>& lacks) {
  const VkPhysicalDeviceProperties& original = *captured.description->pProperties;
  const bool sameDevice = properties.vendorID == original.vendorID && properties.deviceID == original.deviceID &&
                          info.name == captured.name;
  const bool sameDriver =
      properties.driverVersion == original.driverVersion && (captured.driver.empty() || captured.driver == info.driver);
  const Fit fit = !lacks.empty() ? Fit::Incompatible : sameDevice && sameDriver ? Fit::Exact : Fit::Compatible;
  info.fit = std::max(info.fit.value_or(Fit::Exact), fit);
  info.reasons.insert(info.reasons.end(), lacks.begin(), lacks.end());
  if (fit != Fit::Compatible) return;
  const std::string driver = captured.driver.empty() ? "" : text(" with {}", captured.driver);
  info.reasons.push_back(
      text("is not the capture's {}: that was {}{}", sameDevice ? "driver" : "device", captured.name, driver));
}

std::string lowered(std::string_view words) {
  std::string result(words);
  std::ranges::transform(result, result.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return result;
}

}  // namespace

Requirements::Requirements(const model::CapturedDevice& captured)
    : version(withoutPatch(
          std::min(captured.description->instanceVersion, captured.description->pProperties->apiVersion))) {
  api::Translator keep;
  creation.assign(api::Record::of(api::CreateDevice{.pCreateInfo = captured.createInfo}), keep);
  for (const char* name : api::items(info().ppEnabledExtensionNames, info().enabledExtensionCount))
    if (isNeeded(name)) extensions.push_back(name);
  api::unlinkIf(&info(), [](VkStructureType structureType) {
    const api::Type& type = *api::findStructure(structureType);
    return !std::strstr(type.name, "Features") || (type.extension && !isNeeded(type.extension));
  });
}

std::vector<DeviceInfo> rankDevices(const Instance& instance, const model::Model* model,
                                    const model::AccessTable* table) {
  // Indexed by VkPhysicalDeviceType: the protocol's word, and how much we prefer it.
  constexpr std::array<std::pair<const char*, int>, 5> kTypes{
      {{"other", 0}, {"integrated", 3}, {"discrete", 4}, {"virtual", 2}, {"cpu", 1}}};
  using Order = std::tuple<Fit, int, int64_t>;
  std::vector<std::pair<Order, DeviceInfo>> found;
  for (VkPhysicalDevice physical : instance.devices()) {
    VkPhysicalDeviceProperties properties{};
    instance.vk().call<api::GetPhysicalDeviceProperties>(physical, &properties);
    const auto [type, preference] = kTypes[size_t(properties.deviceType) < kTypes.size() ? properties.deviceType : 0];
    DeviceInfo info{std::to_string(found.size()), std::string(api::fixedText(properties.deviceName)),
                    device::driverOf(instance.vk(), physical), type, versionText(properties.apiVersion)};
    if (model) {
      info.fit = Fit::Exact;
      for (const model::CapturedDevice& captured : model->devices())
        judge(info, properties, captured, lacksOf(instance, physical, properties.apiVersion, Requirements(captured)));
    }
    for (const api::CallId call : table ? table->unreplayable() : std::set<api::CallId>()) {
      info.fit = Fit::Incompatible;
      info.reasons.push_back(text("would need {}, which vkscope cannot replay", api::callOf(call).name));
    }
    found.emplace_back(Order(info.fit.value_or(Fit::Exact), -preference, -int64_t{properties.apiVersion}), info);
  }
  std::ranges::stable_sort(found, {}, &std::pair<Order, DeviceInfo>::first);
  std::vector<DeviceInfo> ranked;
  ranked.reserve(found.size());
  for (auto& [order, info] : found) ranked.push_back(std::move(info));
  return ranked;
}

DeviceInfo chooseDevice(const std::vector<DeviceInfo>& ranked, std::string_view choice) {
  if (ranked.empty())
    fail(ErrorCode::Device, "there is no Vulkan device to replay on; install a driver, or check VK_DRIVER_FILES");
  const bool isId = !choice.empty() && choice.find_first_not_of("0123456789") == std::string_view::npos;
  const auto chosen = std::ranges::find_if(ranked, [&](const DeviceInfo& each) {
    return isId ? each.id == choice : lowered(each.name + " " + each.driver).find(lowered(choice)) != std::string::npos;
  });
  std::string list;
  if (chosen == ranked.end()) {
    for (const DeviceInfo& each : ranked) list += text("{}{} ({})", list.empty() ? "" : ", ", each.id, each.name);
    fail(ErrorCode::InvalidParams, "there is no device \"{}\"; the devices are {}", choice, list);
  }
  if (chosen->fit != Fit::Incompatible) return *chosen;
  for (const std::string& reason : chosen->reasons) list += (list.empty() ? "" : "; ") + reason;
  fail(ErrorCode::Device,
       "cannot replay on device {} ({}): it {}. `vkscope devices FILE` ranks the others; browsing needs none",
       chosen->id, chosen->name, list);
}

}  // namespace vkscope::engine
