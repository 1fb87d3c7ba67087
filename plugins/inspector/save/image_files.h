// The files that an image can be saved as.
#pragma once

#include "plugins/inspector/save/formats.h"

namespace vkscope::plugins {

Saving saveImageBytes(Context& context, const protocol::SaveResourceParams& params);
Saving saveImagePng(Context& context, const protocol::SaveResourceParams& params);
Saving saveImageExr(Context& context, const protocol::SaveResourceParams& params);
Saving saveImageNpy(Context& context, const protocol::SaveResourceParams& params);
Saving saveImageCsv(Context& context, const protocol::SaveResourceParams& params);

}  // namespace vkscope::plugins
