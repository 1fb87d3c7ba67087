// A draw's geometry as a Wavefront OBJ file.
#pragma once

#include "plugins/inspector/save/formats.h"

namespace vkscope::plugins {

// The resource is "inputs" or "outputs", and `at` is the draw.
Saving saveObj(Context& context, const protocol::SaveResourceParams& params);

}  // namespace vkscope::plugins
