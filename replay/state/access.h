// One thing that a command may do to a buffer or an image.
#pragma once

#include <cstring>
#include <functional>

#include "replay/state/images.h"
#include "replay/state/objects.h"
#include "replay/state/ranges.h"

namespace vkscope::state {

struct Access {
  enum class Kind : uint8_t {
    Read,
    Write,       // It may write some or all of the range, and may read it first.
    Discard,     // What the range held is gone.
    Transition,  // The range is now in `layout`.
  };

  Kind kind;
  Id resource;
  Range bytes = RangeSet::kEverything;          // Of a buffer; not clamped to its size.
  VkImageSubresourceRange range = kWholeImage;  // Of an image.
  VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED;
  bool cleared = false;  // Of a discard: every texel of the range is then written.

  bool operator==(const Access& other) const {
    return kind == other.kind && resource == other.resource && bytes == other.bytes && layout == other.layout &&
           cleared == other.cleared && std::memcmp(&range, &other.range, sizeof range) == 0;
  }
};

using AccessSink = std::function<void(const Access&)>;

}  // namespace vkscope::state
