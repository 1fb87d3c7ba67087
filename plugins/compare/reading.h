// Reads the bytes of one part of a resource, from both sides, as numbers.
#pragma once

#include <cstring>

#include "plugins/sdk/pixel_changes.h"
#include "replay/image/values.h"
#include "replay/model/lookup.h"
#include "replay/state/images.h"

namespace vkscope::plugins::compare {

using Mask = std::vector<bool>;  // By texel or word. It is empty when nothing is left out.

// A compressed image has words, as a buffer does.
struct Reading {
  Reading(const model::Resource& resource, const VkImageSubresource& subresource) {
    if (resource.buffer) return;
    const api::Format& own = state::Subresources(*resource.image).formatOf(subresource);
    if (own.blockExtent.width != 1) return;
    format = &own;
    layout = model::texelLayout(resource, subresource);
    elementBytes = own.blockBytes;
  }

  size_t pixels() const { return size_t{layout.extent.width} * layout.extent.height; }
  image::Values row(ByteSpan bytes, size_t first, uint32_t width) const {
    return image::valuesOf(format->format, {width, 1}, bytes.subspan(first * elementBytes, width * elementBytes));
  }
  bool isEqual(ByteSpan a, ByteSpan b, size_t first, size_t count = 1) const {
    const size_t start = first * elementBytes;
    return std::memcmp(&a[start], &b[start], std::min(count * elementBytes, a.size() - start)) == 0;
  }

  // `plane` counts through the slices, then the samples.
  PixelChanges changes(ByteSpan a, ByteSpan b, size_t plane, const Mask& mask, double tolerance) const {
    const api::Numeric numeric = image::leadingComponent(*format).numeric;
    if (numeric == api::Numeric::Uint || numeric == api::Numeric::Sint) tolerance = 0;
    const uint32_t width = layout.extent.width;
    PixelChanges found{width};
    for (size_t first = plane * pixels(); first < (plane + 1) * pixels(); first += width) {
      if (isEqual(a, b, first, width)) {
        found.changes.resize(found.changes.size() + width);
        continue;
      }
      const image::Values inA = row(a, first, width);
      const image::Values inB = row(b, first, width);
      for (size_t x = 0; x < width; ++x)
        found.add(inA.at(x, 0), (!mask.empty() && mask[first + x] ? inA : inB).at(x, 0), tolerance);
    }
    return found;
  }

  const api::Format* format = nullptr;
  model::TexelLayout layout;
  size_t elementBytes = 4;
};

inline bool haveOneLayout(const model::Resource& a, const VkImageSubresource& inA, const model::Resource& b,
                          const VkImageSubresource& inB) {
  if (!a.image || !b.image || a.image->samples != b.image->samples || !state::Subresources(*a.image).contains(inA) ||
      !state::Subresources(*b.image).contains(inB))
    return false;
  const auto [formatA, extentA] = model::texelLayout(a, inA);
  const auto [formatB, extentB] = model::texelLayout(b, inB);
  return formatA == formatB && std::memcmp(&extentA, &extentB, sizeof extentA) == 0;
}

}  // namespace vkscope::plugins::compare
