// Saves a buffer's bytes, or its table or a whole tensor for NumPy or as CSV.
#pragma once

#include "plugins/inspector/save/formats.h"

namespace vkscope::plugins {

Saving saveBufferBytes(Context& context, const protocol::SaveResourceParams& params);
Saving saveBufferNpy(Context& context, const protocol::SaveResourceParams& params);
Saving saveBufferCsv(Context& context, const protocol::SaveResourceParams& params);

}  // namespace vkscope::plugins
