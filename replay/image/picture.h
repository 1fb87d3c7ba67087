// Turns texels of any uncompressed format into a picture for people to look at. It needs no device.
#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>
#include <variant>

#include "replay/base/bytes.h"

namespace vkscope::image {

// Rows from the top, four bytes a pixel: red, green, blue, alpha.
struct Picture {
  uint32_t width = 0;
  uint32_t height = 0;
  Bytes rgba;
};

// The values that a picture shows as black and as white. They must differ; a falling range inverts the picture.
struct Range {
  double low = 0;
  double high = 1;
};

// Without a range: eight-bit UNORM and SRGB channels keep their bytes, and wider ones are rounded. SNORM spreads -1..1
// over the range, integers are clamped to 0..255, and floats are clamped to 0..1 with their colour sRGB-encoded. A
// format of one channel is grey; a missing colour is zero, and missing alpha opaque. The slices of a 3D image stand
// below one another. Fails with Unsupported for a compressed format or one of several aspects (see
// api::formatOfAspect), and with BadTrace when the texels are not the size that the extent needs.
Picture toPicture(VkFormat format, VkExtent3D extent, ByteSpan texels, const std::optional<Range>& range = {});

// A range that shows the image well. For colour it is the format's own. Depth crowds into a sliver of 0..1 and stencil
// into a few small numbers, so theirs is what the image holds, without the depths of 0 and 1 that clears leave.
Range fittingRange(VkFormat format, VkExtent3D extent, ByteSpan texels);

struct Texel {
  struct Channel {
    char name = 0;
    std::variant<double, int64_t, uint64_t> value;
  };
  std::vector<Channel> channels;  // In the order R, G, B, A, D, S.
  ByteSpan bytes;                 // Its block among the texels.
};

// The exact numbers behind a pixel of `toPicture`, which must be inside that picture; it fails in the same ways.
// Normalised channels give 0..1 or -1..1, and SRGB stays encoded.
Texel texelAt(VkFormat format, VkExtent3D extent, ByteSpan texels, uint32_t x, uint32_t y);

// The same numbers for one of the format's components, in every block.
std::vector<double> componentOf(VkFormat format, VkExtent3D extent, ByteSpan texels, size_t index);

// Scales down, never up, until the picture fits; keeps its proportions. A new pixel is the mean of the area
// that it covers, in linear light. Alpha weights nothing, since in a render target it is often not coverage.
Picture shrinkToFit(const Picture& picture, uint32_t width, uint32_t height);

// As a display shows a presented image.
void makeOpaque(Picture& picture);

Bytes encodePng(const Picture& picture);

}  // namespace vkscope::image
