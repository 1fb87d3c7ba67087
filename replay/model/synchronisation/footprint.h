// Which memory an operation touches, and how surely.
#pragma once

#include "replay/model/synchronisation/timeline.h"

namespace vkscope::model::sync {

// Texels of a subresource. The default is all of them.
struct Box {
  std::array<int64_t, 3> low{};
  std::array<int64_t, 3> high{INT64_MAX, INT64_MAX, INT64_MAX};

  bool overlaps(const Box& other) const;
  bool contains(const Box& other) const;
};
// Where it reaches the subresource's edge it goes on for ever, so that a box of all texels equals the default.
Box boxOf(VkOffset3D offset, VkExtent3D extent, VkExtent3D ofSubresource);

struct Footprint {
  const Resource* resource = nullptr;
  state::Range bytes = state::RangeSet::kEverything;   // Of a buffer.
  VkImageSubresourceRange range = state::kWholeImage;  // Of an image.
  Box box;
  bool exact = true;  // Else it touches some part of this that only the shader or the draw knows.

  // Names the addresses of `spans`: the resource's memory, or with none, the resource.
  Id space() const;
  // A driver lays an image out as it likes, so each subresource is given an equal share of the image's bytes.
  std::vector<state::Range> spans() const;
  // Of the whole resource.
  state::Range placement() const;
};

Footprint footprintOf(const Model& model, const PlacedAccess& access);

// The same resource, two buffers, or images that are laid out alike on the same bytes.
bool shareLayout(const Resource& a, const Resource& b);
// Of two whose spans meet.
bool surelyOverlap(const Footprint& a, const Footprint& b);
// Gives the hazard the part of the second's resource that both touch.
void locate(Hazard& hazard, const Footprint& first, const Footprint& second);

}  // namespace vkscope::model::sync
