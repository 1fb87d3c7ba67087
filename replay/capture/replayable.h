// Which of a device's extensions and features a replay can do. The program is not shown the rest, unless the user asks.
#pragma once

#include <string>
#include <vector>

#include "replay/device/functions.h"

namespace vkscope::capture {

// Reads the user's choice. Called whenever an instance is made.
void readHiding();
bool isHiding();

bool canReplayExtension(std::string_view name);
// Of a structure in a chain of features.
bool canReplayFeaturesOf(VkStructureType type);
// Turns off, in one such structure, each feature that a replay cannot do.
void clearUnreplayable(const api::Type& type, void* features);

// What the device really has.
std::vector<VkExtensionProperties> extensionsOf(const device::Functions& instance, VkPhysicalDevice physical);
// The names of the extensions, and then of the other features, that it has and a replay cannot do.
std::vector<std::string> unreplayableOn(const device::Functions& instance, VkPhysicalDevice physical,
                                        bool hasFeatures2);
// The same, of those that the program enables.
std::vector<std::string> unreplayableIn(const VkDeviceCreateInfo& info);
// Whether the call makes shader objects from a driver's own bytes.
bool takesShaderBinary(const api::Record& call);

}  // namespace vkscope::capture
