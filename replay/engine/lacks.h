// Puts into words what a device lacks of a trace's needs.
#pragma once

#include "replay/engine/needs.h"

namespace vkscope::engine {

// Each can follow "it": "lacks the feature geometryShader, which pipeline12 needs".
std::vector<std::string> lacksOf(const Offer& offer, const Needs& needs, const model::Model& model);

}  // namespace vkscope::engine
