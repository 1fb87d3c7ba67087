// Runs the minification probe over the draws that sample some images.
#pragma once

#include "replay/engine/minification.h"
#include "replay/engine/replayer.h"

namespace vkscope::engine {

// Gives one for each image, in the order of their ids. With no stop, it runs only what those draws depend on. Fails
// with Unsupported when the device cannot log from fragment shaders.
std::vector<Minification> countMinified(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                                        const std::vector<api::Id>& images, std::optional<model::Position> stop);

}  // namespace vkscope::engine
