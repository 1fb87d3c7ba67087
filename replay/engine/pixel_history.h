// The task that lists everything that touched one pixel.
#pragma once

#include <vulkan/vulkan_core.h>

#include <array>

#include "replay/engine/packing.h"
#include "replay/model/tree.h"

namespace vkscope::engine {

// One sample of one texel, of a format that is neither compressed nor planar.
struct PixelPlace {
  api::Id image = 0;
  VkImageSubresource subresource{};
  VkOffset3D texel{};
  uint32_t sample = 0;
};

// In the order in which a fragment usually meets them.
enum class FragmentTest : uint8_t { Culled, DepthClip, Scissor, SampleMask, Discard, DepthBounds, Stencil, Depth };

struct PixelFragment {
  std::optional<uint32_t> primitive;
  bool frontFacing = true;
  float depth = 0;  // The shader's, if it gives one.
  std::optional<FragmentTest> rejectedBy;
  std::vector<double> output;  // Empty when the shader discarded, or has none for the image.

  VKSCOPE_FIELDS(primitive, frontFacing, depth, rejectedBy, output)
};

// Each is empty when it is undefined. The last two are those of a draw's attachments.
struct PixelValues {
  Bytes texel;
  std::optional<double> depth;
  std::optional<uint32_t> stencil;

  VKSCOPE_FIELDS(texel, depth, stencil)
};

struct PixelEvent {
  enum class Kind : uint8_t { Clear, Draw, Dispatch, Copy, Blit, Resolve, HostWrite };

  model::NodeIndex node = model::kRoot;
  Kind kind = Kind::Clear;
  bool passed = true;
  PixelValues before;
  PixelValues after;
  api::Id source = 0;
  // Of a draw: a bit for each of R, G, B and A, or bit 0 for depth or stencil.
  std::optional<uint32_t> writeMask;
  std::vector<PixelFragment> fragments;
  uint32_t fragmentsLeftOut = 0;
  std::string note;

  VKSCOPE_FIELDS(node, kind, passed, before, after, source, writeMask, fragments, fragmentsLeftOut, note)
};

struct PixelHistoryTask {
  static constexpr const char* kName = "pixelHistory";
  using Result = std::vector<PixelEvent>;

  PixelPlace place;
  std::optional<model::NodeIndex> at;  // The last node that counts.
};

}  // namespace vkscope::engine
