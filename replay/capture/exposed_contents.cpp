#include "replay/capture/exposed_contents.h"

#include <cstring>

#include "replay/base/text.h"
#include "replay/capture/grains.h"

namespace vkscope::capture {
namespace {

using state::Range;

constexpr uint64_t kLargestSparse = uint64_t{1} << 30;
// The signal may be one that the program itself gives only after this submit.
constexpr uint64_t kSignalPatienceNs = 200'000'000;

const VkBufferCreateInfo& bufferInfoOf(const Resource& buffer) {
  return *buffer.creation.as<api::CreateBuffer>().pCreateInfo;
}

bool hasFlag(const Resource& resource, VkBufferCreateFlags ofBuffer, VkImageCreateFlags ofImage) {
  return resource.type == VK_OBJECT_TYPE_BUFFER ? bufferInfoOf(resource).flags & ofBuffer
                                                : resource.imageInfo().flags & ofImage;
}

bool isSparse(const Resource& resource) {
  return hasFlag(resource, VK_BUFFER_CREATE_SPARSE_BINDING_BIT, VK_IMAGE_CREATE_SPARSE_BINDING_BIT);
}

void noteLimits(Stream& stream, const Resource& resource) {
  if (isTooLargeToRead(resource))
    stream.note(
        text("{} is sparse and larger than 1 GiB, so its contents are not in the trace.", nameForNote(resource)));
  if (hasFlag(resource, VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT, VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT))
    stream.note(text("{} may be only partly resident. In a replay all of it is, and keeps what is written to it.",
                     nameForNote(resource)));
  if (hasFlag(resource, VK_BUFFER_CREATE_SPARSE_ALIASED_BIT, VK_IMAGE_CREATE_SPARSE_ALIASED_BIT))
    stream.note(text("{} may share sparse memory. In a replay, a write through an alias shows only at the next submit.",
                     nameForNote(resource)));
}

// False when one that the work does not signal itself has not come.
bool awaitTimelines(const Work& work) {
  const Device& device = *work.queue->device;
  std::unordered_map<Id, uint64_t> own;
  for (const state::Batch& batch : work.batches) {
    for (const state::Batch::Point& wait : batch.waits) {
      const ObjectRef semaphore = wait.timeline ? registry().find(wait.semaphore) : nullptr;
      if (!semaphore || wait.value <= own[wait.semaphore]) continue;
      auto* const handle = semaphore->as<VkSemaphore>();
      const VkSemaphoreWaitInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &handle, &wait.value};
      if (device.next.call<api::WaitSemaphores>(device.as<VkDevice>(), &info, kSignalPatienceNs) != VK_SUCCESS)
        return false;
    }
    for (const state::Batch::Point& signal : batch.signals) own[signal.semaphore] = signal.value;
  }
  return true;
}

// Word by word, so that what the GPU wrote beside a change is not replayed as the host's.
std::vector<Range> changesBetween(const Bytes& before, const Bytes& now) {
  if (before.empty()) return {{0, now.size()}};
  const auto differs = [&](uint64_t offset, uint64_t size) {
    return std::memcmp(&before[offset], &now[offset], std::min(size, now.size() - offset)) != 0;
  };
  std::vector<Range> changes;
  for (uint64_t page = 0; page < now.size(); page += kPage) {
    if (!differs(page, kPage)) continue;
    for (uint64_t word = page; word < std::min(page + kPage, now.size()); word += kWord) {
      if (!differs(word, kWord)) continue;
      if (changes.empty() || state::endOf(changes.back()) != word) changes.push_back({word, 0});
      changes.back().size += std::min(kWord, now.size() - word);
    }
  }
  return changes;
}

bool isShared(const Memory& memory) {
  const void* chain = memory.creation.as<api::AllocateMemory>().pAllocateInfo->pNext;
  const auto* imported = api::findChained<VkImportMemoryFdInfoKHR>(chain, VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR);
  const auto* exported =
      api::findChained<VkExportMemoryAllocateInfo>(chain, VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO);
  return (imported && VkFlags{imported->handleType} != 0) || (exported && exported->handleTypes);
}

}  // namespace

bool isShared(const Resource& resource) {
  return (resource.memory && isShared(*resource.memory)) ||
         std::ranges::any_of(resource.planes, [](const auto& plane) { return isShared(*plane.second.memory); });
}

bool isExposed(const Resource& resource) {
  return isSparse(resource) || !resource.planes.empty() || isShared(resource);
}

bool isTooLargeToRead(const Resource& resource) {
  if (!isSparse(resource)) return false;
  return kLargestSparse < (resource.type == VK_OBJECT_TYPE_BUFFER
                               ? bufferInfoOf(resource).size
                               : state::Subresources(resource.imageInfo()).totalSize());
}

void awaitOutsideWrites(Stream& stream, const Work& work, std::span<const VkSemaphore> binaryWaits) {
  const Resource* first = nullptr;
  for (const auto& resource : work.reach) {
    if (!isSparse(*resource) && !isShared(*resource)) continue;
    noteLimits(stream, *resource);
    if (!first) first = resource.get();
  }
  if (!first) return;
  if (!work.queue->blocked && awaitTimelines(work)) return ReadBack::borrow(*work.queue, binaryWaits);
  stream.note(
      text("Work that uses {} waited for a later signal. What another process or API, or a sparse bind, changed during "
           "that wait may not be in the trace.",
           nameForNote(*first)));
}

Bytes ExposedBuffers::read(const Tracked& tracked) {
  if (isTooLargeToRead(*tracked.buffer)) return {};
  const auto bytes = readBack_.buffer(*tracked.buffer, {0, bufferInfoOf(*tracked.buffer).size}, *tracked.queue);
  return bytes ? Bytes(bytes->begin(), bytes->end()) : Bytes();
}

void ExposedBuffers::reach(const std::shared_ptr<Resource>& buffer, const std::shared_ptr<Queue>& queue) {
  const auto [place, isFirst] = buffers_.try_emplace(buffer->id, Tracked{buffer});
  Tracked& tracked = place->second;
  tracked.queue = queue;
  Bytes now = read(tracked);
  if (now.empty() && tracked.known.empty()) stream_.missing(*buffer);
  const std::vector<Range> changes = now.empty() ? std::vector<Range>() : changesBetween(tracked.known, now);
  if (changes.empty() && !isFirst) return;

  Bytes changed;
  for (const Range range : changes)
    changed.insert(changed.end(), now.data() + range.offset, now.data() + state::endOf(range));
  stream_.event(api::TraceBufferContents{
      api::handleOf<VkBuffer>(buffer->id), isFirst ? api::TRACE_CAUSE_FIRST_USE : api::TRACE_CAUSE_HOST_WRITE,
      static_cast<uint32_t>(changes.size()), changes.data(), stream_.writer().store(changed)});
  tracked.known = std::move(now);
}

void ExposedBuffers::apply(const state::Access& access) {
  const auto found = buffers_.find(access.resource);
  if (found == buffers_.end()) return;
  Tracked& tracked = found->second;
  tracked.written = true;
  if (access.kind == state::Access::Kind::Write) {
    tracked.unchecked.add(access.bytes);
  } else {
    tracked.unchecked.erase(access.bytes);
  }
}

void ExposedBuffers::settle() {
  // A write changes every buffer that shares its bytes, in a replay too.
  std::map<Id, state::RangeSet> written;
  for (const auto& [id, tracked] : buffers_)
    if (tracked.written && tracked.buffer->placement)
      written[tracked.buffer->memoryId()].add(*tracked.buffer->placement);
  for (auto& [id, tracked] : buffers_) {
    const Resource& buffer = *tracked.buffer;
    const bool aliased = buffer.placement && !written[buffer.memoryId()].inside(*buffer.placement).empty();
    if (!std::exchange(tracked.written, false) && !aliased) continue;
    tracked.known = read(tracked);
    for (const Range range : std::exchange(tracked.unchecked, {}).inside({0, tracked.known.size()}))
      stream_.check(buffer, api::TRACE_EVIDENCE_MAPPED, {}, range.offset,
                    ByteSpan(tracked.known).subspan(range.offset, range.size), range.size <= kLargestStoredCheck);
  }
}

}  // namespace vkscope::capture
