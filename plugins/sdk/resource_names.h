// Finds the resource that a user names.
#pragma once

#include "replay/model/lookup.h"

namespace vkscope::plugins {

// As `model::lookUpResource`, but for a name that is nearly a resource's it suggests that one.
model::NamedResource resourceNamed(const model::Model& model, std::string_view name,
                                   std::optional<model::NodeIndex> at);

}  // namespace vkscope::plugins
