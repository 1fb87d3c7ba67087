#include "plugins/inspector/save/formats.h"

#include "plugins/inspector/buffers/buffer_files.h"
#include "plugins/inspector/geometry/obj.h"
#include "plugins/inspector/objects/save_spirv.h"
#include "plugins/inspector/save/image_files.h"

namespace vkscope::plugins {

std::span<const SaveFormat> saveFormats() {
  using enum SaveFormat::Of;
  static const std::vector<SaveFormat> kFormats{
      // Images.
      {".png", Image, saveImagePng},
      {".exr", Image, saveImageExr},
      {".npy", Image, saveImageNpy},
      {".csv", Image, saveImageCsv},
      {".bin", Image, saveImageBytes},

      // Buffers.
      {".bin", Buffer, saveBufferBytes},
      {".npy", Buffer, saveBufferNpy},
      {".csv", Buffer, saveBufferCsv},

      // Geometry.
      {".obj", Other, saveObj},

      // Shaders.
      {".spv", Other, saveSpirv},
  };
  return kFormats;
}

}  // namespace vkscope::plugins
