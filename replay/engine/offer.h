// What a program asked of its device, and what a device here can give its replay.
#pragma once

#include <map>
#include <set>

#include "replay/engine/instance.h"
#include "replay/engine/origins.h"
#include "replay/model/model.h"

namespace vkscope::engine {

using Abilities = std::set<std::string, std::less<>>;
// By the member's name: "maxPushConstantsSize", "maxComputeWorkGroupSize[2]".
using Limits = std::map<std::string, double, std::less<>>;

// Not in vk.xml, but counted among the properties.
inline constexpr const char* kGraphicsQueue = "property:VK_QUEUE_GRAPHICS_BIT";

// Less presentation and whatever else a replay does without. A trace does not say which properties the program saw.
Abilities enabledBy(const model::CapturedDevice& captured);
Limits limitsOf(const model::CapturedDevice& captured);

// The value of a member that is a number or a truth.
double numberAt(const api::Type& type, const void* place);

class Offer {
 public:
  Offer(const Instance& instance, VkPhysicalDevice physical, const model::CapturedDevice& captured);

  // A replay enables what the program did and the device has, under whichever name the device has it.
  bool enables(std::string_view ability) const { return enabled_.contains(ability); }
  // Whether those give it this command, structure or enumerant.
  bool gives(std::string_view name) const;
  // For creating the device. Each feature structure is yet to be chained.
  std::vector<const char*> extensions() const;
  VkPhysicalDeviceFeatures coreFeatures() const;
  std::vector<Bytes> featureStructures() const;

  VkFormatProperties formatProperties(VkFormat format) const;
  // Nothing when the device has no images of that kind.
  std::optional<VkImageFormatProperties> imageProperties(const VkImageCreateInfo& info) const;

  VkPhysicalDeviceProperties properties{};
  Limits limits;
  uint32_t queueFamily = 0;    // The most capable.
  uint32_t timestampBits = 0;  // Of that family.
  bool sameDevice = false;     // As the capture's.
  bool sameDriver = false;
  // It is the capture's device and driver, with the same limits and all that the program enabled.
  bool unchanged = false;
  // The bits that it gives.
  VkBufferUsageFlags bufferUsage = 0;
  VkImageUsageFlags imageUsage = 0;
  VkImageCreateFlags imageFlags = 0;

 private:
  Abilities survey(uint32_t instanceVersion);
  void choose(const Abilities& offered, const Abilities& program);
  Bytes askFeatures(const api::Type& type) const;
  VkFlags givenBits(std::string_view typeName) const;

  const device::Functions& vk_;
  VkPhysicalDevice physical_;
  Abilities enabled_;
};

}  // namespace vkscope::engine
