#include "replay/capture/buffer_contents.h"

#include <cstring>

#include "replay/capture/grains.h"

namespace vkscope::capture {
namespace {

using state::endOf;
using state::Range;

// Adds the parts of `range` where `now`, which holds that range, differs from the shadow of the whole allocation.
void findChanges(const uint8_t* shadow, Range range, const uint8_t* now, uint64_t grain, std::vector<Range>& changes) {
  for (uint64_t start = range.offset; start < endOf(range);) {
    const uint64_t end = std::min(endOf(range), (start / grain + 1) * grain);
    const Range part{start, end - start};
    const uint8_t* bytes = now + (start - range.offset);
    start = end;
    if (std::memcmp(shadow + part.offset, bytes, part.size) == 0) continue;
    if (!changes.empty() && endOf(changes.back()) == part.offset) {
      changes.back().size += part.size;
    } else {
      changes.push_back(part);
    }
  }
}

}  // namespace

std::optional<ByteSpan> BufferContents::read(const Tracked& tracked, Range range) {
  return readBack_.buffer(*tracked.buffer, {range.offset - tracked.extent.offset, range.size}, *tracked.queue);
}

// Only what the host can write needs a shadow.
void BufferContents::remember(const Memory& memory, Range range, ByteSpan bytes) {
  const Range part = memory.pointer ? state::intersection(range, memory.window) : Range{};
  if (!part.size) return;
  Shadow& shadow = shadows_[memory.id];
  // Pages of it that are never touched cost nothing.
  if (!shadow.bytes) shadow.bytes.reset(static_cast<uint8_t*>(calloc(memory.size, 1)));
  if (!shadow.bytes) throw std::bad_alloc();
  std::memcpy(shadow.bytes.get() + part.offset, &bytes[part.offset - range.offset], part.size);
  shadow.valid.add(part);
}

void BufferContents::emit(const Tracked& tracked, api::TraceCause cause, std::vector<Range> ranges, ByteSpan bytes) {
  for (Range& range : ranges) range.offset -= tracked.extent.offset;
  stream_.event(api::TraceBufferContents{api::handleOf<VkBuffer>(tracked.buffer->id), cause,
                                         static_cast<uint32_t>(ranges.size()), ranges.data(),
                                         stream_.writer().store(bytes)});
}

void BufferContents::reach(const std::shared_ptr<Resource>& buffer, const std::shared_ptr<Queue>& queue, uint64_t now) {
  const Range extent{buffer->placement ? buffer->placement->offset : 0,
                     buffer->creation.as<api::CreateBuffer>().pCreateInfo->size};
  const auto [place, isFirst] = buffers_.try_emplace(buffer->id, Tracked{buffer, queue, extent});
  Tracked& tracked = place->second;
  tracked.queue = queue;
  if (isFirst) {
    Shadow& shadow = shadows_[buffer->memoryId()];
    shadow.buffers.insert(buffer->id);
    // A buffer that takes the place of a destroyed one gets contents of its own, so a replay need not put it there.
    for (const Range range : shadow.vacated.inside(extent)) {
      tenants_[buffer->memoryId()].erase(range);
      shadow.opaque.erase(range);
    }
    shadow.vacated.erase(extent);
  }
  if (buffer->memory && buffer->memory->mappedSince(tracked.comparedAt)) storeHostWrites(tracked);
  storeUnknown(tracked, isFirst);
  tracked.comparedAt = now;
}

void BufferContents::storeUnknown(Tracked& tracked, bool isFirst) {
  const Resource& buffer = *tracked.buffer;
  state::RangeMap<Id>& tenants = tenants_[buffer.memoryId()];
  const bool byHost = buffer.memory && buffer.memory->mappedSince(start_);
  const api::TraceCause cause = byHost ? api::TRACE_CAUSE_FIRST_USE : api::TRACE_CAUSE_INITIAL;
  bool mentioned = !isFirst;
  for (const Range range : tenants.without(tracked.extent, kBuffers)) {
    tenants.set(range, kBuffers);
    shadows_[buffer.memoryId()].valid.erase(range);
    std::optional<ByteSpan> bytes = read(tracked, range);
    if (!bytes) {
      stream_.missing(buffer);
      continue;
    }
    if (buffer.memory) remember(*buffer.memory, range, *bytes);
    // Another thread may be writing a part that this work does not use. The trace and the shadow must agree.
    if (const Shadow& shadow = shadows_[buffer.memoryId()]; shadow.valid.missing(range).empty())
      bytes = ByteSpan(shadow.bytes.get() + range.offset, range.size);
    emit(tracked, cause, {range}, *bytes);
    mentioned = true;
  }
  // All its bytes came with another buffer, and the trace must still show that this one is used.
  if (!mentioned) emit(tracked, cause, {}, {});
}

void BufferContents::storeHostWrites(Tracked& tracked) {
  Shadow& shadow = shadows_[tracked.buffer->memoryId()];
  std::vector<Range> changes;
  Bytes changed;
  for (const Range known : tenants_[tracked.buffer->memoryId()].with(tracked.extent, kBuffers)) {
    for (const Range range : shadow.valid.inside(known)) {
      const std::optional<ByteSpan> bytes = read(tracked, range);
      if (!bytes) continue;
      const auto now = [&](Range part) { return &(*bytes)[part.offset - range.offset]; };
      std::vector<Range> pages;
      std::vector<Range> runs;
      findChanges(shadow.bytes.get(), range, now(range), kPage, pages);
      for (const Range page : pages)
        findChanges(shadow.bytes.get(), page, now(page), shadow.everWrittenByGpu.inside(page).empty() ? kLine : kWord,
                    runs);
      for (const Range run : runs) {
        const auto* kept = static_cast<uint8_t*>(std::memcpy(shadow.bytes.get() + run.offset, now(run), run.size));
        changed.insert(changed.end(), kept, kept + run.size);
        changes.push_back(run);
      }
    }
  }
  if (!changes.empty()) emit(tracked, api::TRACE_CAUSE_HOST_WRITE, std::move(changes), changed);
}

void BufferContents::apply(const state::Access& access) {
  const auto found = buffers_.find(access.resource);
  if (found == buffers_.end()) return;
  Tracked& tracked = found->second;
  const Range range =
      state::intersection(tracked.extent, {tracked.extent.offset + access.bytes.offset, access.bytes.size});
  Shadow& shadow = shadows_[tracked.buffer->memoryId()];
  shadow.valid.erase(range);
  shadow.everWrittenByGpu.add(range);
  tenants_[tracked.buffer->memoryId()].set(range, kBuffers);
  if (access.kind == state::Access::Kind::Write) {
    tracked.unchecked.add(range);
  } else {
    tracked.unchecked.erase(range);
  }
  for (const Range opaque : shadow.opaque.inside(range)) tracked.unchecked.erase(opaque);
  written_.insert(access.resource);
}

void BufferContents::makeOpaque(const Resource& buffer, Range bytes) {
  const Range range{(buffer.placement ? buffer.placement->offset : 0) + bytes.offset, bytes.size};
  Shadow& shadow = shadows_[buffer.memoryId()];
  shadow.opaque.add(range);
  shadow.vacated.erase(range);
  for (const Id id : shadow.buffers) buffers_.at(id).unchecked.erase(range);
}

void BufferContents::settle() {
  for (const Id id : std::exchange(written_, {})) observe(buffers_.at(id));
}

void BufferContents::mapped(const Memory& memory) {
  if (const auto shadow = shadows_.find(memory.id); shadow != shadows_.end())
    for (const Id id : shadow->second.buffers) observe(buffers_.at(id));
}

// Checks what the GPU wrote where the host can see it, and brings the shadow up to date there.
void BufferContents::observe(Tracked& tracked) {
  const Memory* memory = tracked.buffer->memory.get();
  if (!memory || !memory->pointer) return;
  for (const Range known : tenants_[memory->id].with(state::intersection(tracked.extent, memory->window), kBuffers)) {
    for (const Range range : tracked.unchecked.inside(known)) {
      const std::optional<ByteSpan> bytes = read(tracked, range);
      if (!bytes) continue;
      remember(*memory, range, *bytes);
      stream_.check(*tracked.buffer, api::TRACE_EVIDENCE_MAPPED, {}, range.offset - tracked.extent.offset, *bytes,
                    range.size <= kLargestStoredCheck);
    }
    tracked.unchecked.erase(known);
    for (const Range range : shadows_[memory->id].valid.missing(known))
      if (const std::optional<ByteSpan> bytes = read(tracked, range)) remember(*memory, range, *bytes);
  }
}

void BufferContents::retire(Id buffer) {
  const auto found = buffers_.find(buffer);
  if (found == buffers_.end()) return;
  const Tracked& tracked = found->second;
  for (const Range known : tenants_[tracked.buffer->memoryId()].with(tracked.extent, kBuffers))
    for (const Range range : tracked.unchecked.inside(known))
      if (const std::optional<ByteSpan> bytes = read(tracked, range))
        stream_.check(*tracked.buffer, api::TRACE_EVIDENCE_LAST_CONTENTS, {}, range.offset - tracked.extent.offset,
                      *bytes, false);
  shadows_[tracked.buffer->memoryId()].vacated.add(tracked.extent);
  shadows_[tracked.buffer->memoryId()].buffers.erase(buffer);
  buffers_.erase(found);
}

}  // namespace vkscope::capture
