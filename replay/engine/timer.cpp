#include "replay/engine/timer.h"

namespace vkscope::engine {

void Timer::beginCommands(Recording& recording) {
  ReplayDevice& device = recording.context().device;
  buffers_.push_back({&slots_.try_emplace(&device, device, VK_QUERY_TYPE_TIMESTAMP).first->second});
  buffers_.back().from = stamp(recording, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, Mode::Isolated);
  if (running_) begin(recording, *running_);
}

void Timer::endCommands(Recording& recording) {
  if (const std::optional<size_t> section = running_) {
    end(recording, *section);
    running_ = section;
  }
  buffers_.back().to = stamp(recording, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, Mode::Isolated);
}

void Timer::begin(Recording& recording, size_t section) {
  running_ = section;
  const auto stage = mode_ == Mode::Isolated ? VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT : VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT;
  buffers_.back().spans.push_back({section, stamp(recording, stage, mode_)});
}

void Timer::end(Recording& recording, size_t /*section*/) {
  running_.reset();
  buffers_.back().spans.back().to = stamp(recording, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, mode_);
}

// Without the barrier a driver may take the timestamp at any later time, such as after the work that follows it.
Timer::Slot Timer::stamp(Recording& recording, VkPipelineStageFlagBits stage, Mode mode) {
  const device::Functions& vk = recording.context().device.vk;
  const Slot slot = buffers_.back().slots->take();
  vk.call<api::CmdWriteTimestamp>(recording.commands(), stage, slot.pool, slot.query);
  if (mode == Mode::Isolated) device::fullBarrier(vk, recording.commands());
  return slot;
}

// The clock wraps round at its valid bits. Timestamps with no barrier between them can also be out of order.
double Timer::between(QuerySlots& slots, Slot from, Slot to) const {
  const uint32_t bits = slots.device().offer.timestampBits;
  const uint64_t mask = bits < 64 ? (uint64_t{1} << bits) - 1 : UINT64_MAX;
  const uint64_t ticks = (slots.read(to)[0] - slots.read(from)[0]) & mask;
  if (ticks > mask / 2 && (mode_ == Mode::Overlapped || mask == UINT64_MAX)) return 0;
  return static_cast<double>(ticks) * slots.device().properties.limits.timestampPeriod;
}

Timer::Times Timer::read() {
  Times times{std::vector<double>(sectionCount_), std::vector<double>(sectionCount_)};
  std::optional<size_t> previous;
  for (const Buffer& buffer : buffers_) {
    for (const Span& span : buffer.spans) {
      times.ns[span.section] += between(*buffer.slots, span.from, span.to);
      if (std::exchange(previous, span.section) != span.section)
        times.startNs[span.section] = times.wholeNs + between(*buffer.slots, buffer.from, span.from);
    }
    times.wholeNs += between(*buffer.slots, buffer.from, buffer.to);
  }
  return times;
}

}  // namespace vkscope::engine
