#include "replay/engine/fit.h"

#include <algorithm>
#include <cctype>
#include <set>

#include "replay/api/structures.h"
#include "replay/engine/find_needs.h"
#include "replay/engine/lacks.h"

namespace vkscope::engine {
namespace {

std::string versionText(uint32_t version) {
  return text("{}.{}.{}", VK_API_VERSION_MAJOR(version), VK_API_VERSION_MINOR(version), VK_API_VERSION_PATCH(version));
}

void judge(DeviceInfo& info, const Offer& offer, const model::CapturedDevice& captured,
           const std::vector<std::string>& lacks) {
  const bool same = offer.sameDevice && offer.sameDriver;
  const Fit fit = !lacks.empty() ? Fit::Incompatible : same ? Fit::Exact : Fit::Compatible;
  info.fit = std::max(info.fit.value_or(Fit::Exact), fit);
  info.reasons.insert(info.reasons.end(), lacks.begin(), lacks.end());
  if (fit != Fit::Compatible) return;
  const std::string driver = captured.driver.empty() ? "" : text(" with {}", captured.driver);
  info.reasons.push_back(
      text("is not the capture's {}: that was {}{}", offer.sameDevice ? "driver" : "device", captured.name, driver));
}

std::string lowered(std::string_view words) {
  std::string result(words);
  std::ranges::transform(result, result.begin(), [](unsigned char letter) { return std::tolower(letter); });
  return result;
}

}  // namespace

std::vector<DeviceInfo> rankDevices(const Instance& instance, const model::Model* model,
                                    const model::AccessTable* table) {
  // Indexed by VkPhysicalDeviceType: the protocol's word, and how much we prefer it.
  constexpr std::array<std::pair<const char*, int>, 5> kTypes{
      {{"other", 0}, {"integrated", 3}, {"discrete", 4}, {"virtual", 2}, {"cpu", 1}}};
  using Order = std::tuple<Fit, int, int64_t>;
  std::vector<std::pair<Order, DeviceInfo>> found;
  std::map<api::Id, Needs> needs;
  for (VkPhysicalDevice physical : instance.devices()) {
    VkPhysicalDeviceProperties properties{};
    instance.vk().call<api::GetPhysicalDeviceProperties>(physical, &properties);
    const auto [type, preference] = kTypes[size_t(properties.deviceType) < kTypes.size() ? properties.deviceType : 0];
    DeviceInfo info{std::to_string(found.size()), std::string(api::fixedText(properties.deviceName)),
                    device::driverOf(instance.vk(), physical), type, versionText(properties.apiVersion)};
    if (model) {
      info.fit = Fit::Exact;
      for (const model::CapturedDevice& captured : model->devices()) {
        const Offer offer(instance, physical, captured);
        // Finding the needs takes a walk over the whole trace, and the device that made it meets them all.
        if (offer.unchanged) continue;
        if (!needs.contains(captured.id)) needs.emplace(captured.id, findNeeds(*model, *table, captured));
        judge(info, offer, captured, lacksOf(offer, needs.at(captured.id), *model));
      }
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
