// The buffer that probed shaders write to by its address, and the way from there to the host.
#pragma once

#include "replay/engine/probe.h"

namespace vkscope::engine {

// The feature that the device lacks for a probe in this module to write to a log; else empty.
std::string featureMissingToLog(const ReplayDevice& device, const spirv::Module& module);

// It is in the device's own memory, where atomics are fast, and starts as zeros.
class ProbeLog {
 public:
  // Fails with Unsupported on a device that has no buffer addresses. The device must be idle.
  ProbeLog(ReplayDevice& device, uint64_t size);

  uint64_t address() const { return address_; }
  // These two are for while the device is idle.
  void write(uint64_t offset, ByteSpan bytes);
  Bytes read(state::Range range);
  // Outside a render pass: records changing one word, after all the work before and before all that follows.
  void fill(Recording& recording, uint64_t offset, uint32_t word);

  // Outside a render pass: records taking these ranges, of whole words, and zeroing them. The reader gets their bytes,
  // one after another, at `deliver` or sooner.
  using Reader = std::function<void(ByteSpan)>;
  void collect(Recording& recording, std::span<const state::Range> ranges, Reader reader);
  // Once the batch is complete.
  void deliver();

 private:
  ReplayDevice& device_;
  device::OwnBuffer buffer_;
  uint64_t address_;
  std::list<device::OwnBuffer> staging_;
  uint64_t taken_ = 0;  // Of the last of those.
  uint64_t waiting_ = 0;
  std::vector<std::pair<ByteSpan, Reader>> readers_;
};

}  // namespace vkscope::engine
