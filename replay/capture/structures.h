// What each acceleration structure was built from. A structure is opaque, and its inputs are usually gone by the time
// that a capture begins, so the layer copies them at every build.
#pragma once

#include "replay/capture/objects.h"
#include "replay/device/own_buffer.h"
#include "replay/state/ray_tracing.h"

namespace vkscope::capture {

// Many builds share one, since a device allows few allocations.
struct InputBlock {
  InputBlock(const device::OwnBuffer::On& on, uint64_t size, std::span<const uint32_t> families)
      : buffer(on, size, VK_BUFFER_USAGE_TRANSFER_DST_BIT, device::OwnBuffer::Place::Host, families) {
    total += size;
  }
  InputBlock(const InputBlock&) = delete;
  InputBlock& operator=(const InputBlock&) = delete;
  ~InputBlock() { total -= buffer.bytes().size(); }

  static inline std::atomic<uint64_t> total = 0;  // The bytes of all that exist.

  device::OwnBuffer buffer;
  uint64_t used = 0;
};

struct StructureInputs {
  api::RecordCopy event;  // A traceStructureContents that lacks its structure and its content.
  std::shared_ptr<InputBlock> block;
  ByteSpan bytes;     // In the block, once the build has run.
  bool whole = true;  // False when some input could not be copied.
};

struct Structure : Object {
  std::shared_ptr<const StructureInputs> inputs;  // As all the submits so far leave it; null before a build.
  uint32_t storedIn = 0;                          // The capture that has it.
};

// What a recorded command will do: build from inputs, or copy another structure.
struct StructureChange {
  std::shared_ptr<Structure> target;
  std::shared_ptr<const StructureInputs> inputs;
  std::shared_ptr<Structure> source;

  void apply() const {
    if (target->alive) target->inputs = source ? source->inputs : inputs;
  }
};

}  // namespace vkscope::capture
