// Questions about the texels of one image. Each reads and decodes only the part that it is about.
#pragma once

#include <vulkan/vulkan_core.h>

#include "replay/engine/packing.h"
#include "replay/image/values.h"
#include "replay/image/ycbcr.h"
#include "replay/model/tree.h"

namespace vkscope::engine {

// A two-dimensional array of texels, just after a node or else as it last was. The asker has checked that it exists.
struct Slice {
  api::Id image = 0;
  VkImageSubresource subresource{};
  uint32_t z = 0;
  uint32_t sample = 0;
  std::optional<model::NodeIndex> at;
  std::optional<image::Ycbcr> ycbcr;  // Reads all of the subresource's planes, as image::toRgb gives them.
};

// The worker shades it, since a picture is an eighth of the size of its numbers.
struct TileTask {
  static constexpr const char* kName = "texels/tile";
  struct Result {
    bool undefined = false;
    image::Picture picture;
    VKSCOPE_FIELDS(undefined, picture.width, picture.height, picture.rgba)
  };

  Slice slice;
  VkRect2D area{};
  uint32_t step = 1;  // As for image::reduce.
  image::Look look;
  VKSCOPE_FIELDS(slice, area, step, look.channels, look.range, look.exposure, look.flip, look.marks)
};

struct TexelTask {
  static constexpr const char* kName = "texels/texel";
  struct Result {
    bool undefined = false;
    Bytes blocks;                 // The one that holds the texel, for each sample.
    std::vector<double> numbers;  // For a compressed format, which the host cannot decode.
    VKSCOPE_FIELDS(undefined, blocks, numbers)
  };

  Slice slice;
  VkOffset2D texel{};
};

struct ChannelStatistics {
  uint64_t finite = 0;  // The next three are of these.
  double minimum = 0;
  double maximum = 0;
  double mean = 0;
  uint64_t nans = 0;
  uint64_t infinities = 0;
  std::vector<uint64_t> histogram;
  VKSCOPE_FIELDS(finite, minimum, maximum, mean, nans, infinities, histogram)
};

struct StatisticsTask {
  static constexpr const char* kName = "texels/statistics";
  struct Result {
    bool undefined = false;
    std::vector<ChannelStatistics> channels;
    image::Range range;  // Of the histograms.
    image::Range fit;    // What shows the image well.
    VKSCOPE_FIELDS(undefined, channels, range, fit)
  };

  Slice slice;
  uint32_t bins = 1;
  std::optional<image::Range> range;
};

// For a NaN or an infinity, row by row and round the end.
struct SearchTask {
  static constexpr const char* kName = "texels/search";
  struct Result {
    bool undefined = false;
    std::optional<VkOffset2D> found;
    bool wrapped = false;
  };

  Slice slice;
  std::optional<VkOffset2D> after;
  bool nans = true;
  bool infinities = true;
  bool backwards = false;
};

// Decodes tightly packed blocks that the backend already has.
struct DecodeTask {
  static constexpr const char* kName = "texels/decode";
  using Result = std::vector<double>;

  api::Id device = 0;
  VkFormat format = VK_FORMAT_UNDEFINED;
  VkExtent2D extent{};
  Bytes blocks;
  VKSCOPE_FIELDS(device, format, extent, blocks)
};

}  // namespace vkscope::engine
