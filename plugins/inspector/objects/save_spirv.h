// Saves a shader's SPIR-V, word for word as the program gave it.
#pragma once

#include "plugins/inspector/save/formats.h"

namespace vkscope::plugins {

Saving saveSpirv(Context& context, const protocol::SaveResourceParams& params);

}  // namespace vkscope::plugins
