// One thing that a command may do to a buffer or an image.
#pragma once

#include <cstring>
#include <functional>

#include "replay/state/images.h"
#include "replay/state/objects.h"
#include "replay/state/ranges.h"

namespace vkscope::state {

// The way by which a command reaches a resource.
enum class Use : uint8_t {
  Other,
  Load,     // An attachment as its pass begins, unless it is cleared: a read, or a discard.
  Clear,    // An attachment's load op, or a command that clears an image.
  Store,    // An attachment as its pass ends: all that the pass drew, or a discard.
  Resolve,  // The target of one.
  Input,    // An input attachment.
  RateMap,  // A shading rate or fragment density attachment.
  Sampled,  // Also a uniform texel buffer.
  Storage,
  Uniform,
  Address,  // A shader follows a device address.
  Vertex,
  Index,
  Indirect,
  Predicate,
  Feedback,
  Transfer,
  Query,        // A query, or the buffer that its result is copied to.
  Structure,    // An acceleration structure.
  BuildInput,   // Of an acceleration structure.
  ShaderTable,  // A shader binding table.
  Layout,       // A layout change, and the discard of one from UNDEFINED.
  Host,         // The program wrote it during the trace.
  Restore,      // What it held when the trace first used it.
};

// The defaults claim the least.
struct How {
  static constexpr uint32_t kUnbound = UINT32_MAX;

  Use use = Use::Other;
  // Both are zero for what touches no memory by itself, such as a vertex buffer that the pipeline has no input for,
  // and for a layout change, which its barrier orders.
  VkPipelineStageFlags2 stages = 0;
  VkAccessFlags2 mask = 0;
  bool blind = false;  // What the range held has no bearing on what the command computes.
  bool whole = false;  // A write or a discard that surely leaves nothing of what the range held.
  // One of many that a shader chooses among, by an index or an address, and that nothing has seen it choose.
  bool unproven = false;
  uint32_t set = kUnbound;  // Of a descriptor.
  uint32_t binding = 0;     // Of a descriptor, a vertex buffer or a feedback buffer.
  uint32_t element = 0;

  bool operator==(const How&) const = default;
};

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
  How how;

  bool reads() const { return (kind == Kind::Read || kind == Kind::Write) && !how.blind; }
  bool writes() const { return kind == Kind::Write || cleared; }

  // The same effect on the same range, by whatever way.
  bool operator==(const Access& other) const {
    return kind == other.kind && resource == other.resource && bytes == other.bytes && layout == other.layout &&
           cleared == other.cleared && std::memcmp(&range, &other.range, sizeof range) == 0;
  }
};

using AccessSink = std::function<void(const Access&)>;

}  // namespace vkscope::state
