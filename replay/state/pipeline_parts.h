// A pipeline with the libraries that it links.
#pragma once

#include <span>
#include <vector>

#include "replay/state/objects.h"

namespace vkscope::state {

// Null for any other object.
const VkGraphicsPipelineCreateInfo* graphicsInfoOf(const Object& object);
// Those that a graphics or a ray tracing pipeline names itself.
std::span<const VkPipeline> librariesOf(const Object& object);

// The known ones of these objects, and then their libraries at any depth. Each comes once, even in a damaged trace.
std::vector<const Object*> withLibraries(const Objects& objects, std::vector<Id> ids);
// Of the graphics pipelines among those. A record holds none of the state that its part ignores.
std::vector<const VkGraphicsPipelineCreateInfo*> graphicsPartsOf(const Objects& objects, std::vector<Id> ids);

}  // namespace vkscope::state
