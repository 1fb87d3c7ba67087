// A log with the same bytes as a RecordLog, which is quick for the commands that programs record most.
#pragma once

#include <cstdlib>
#include <cstring>

#include "replay/api/record.h"
#include "replay/api/record_header.h"

namespace vkscope::api {

// What the walker would do for a command whose arguments are numbers, handles and arrays of those, worked out once.
struct FlatPlan {
  // A member that holds a handle, or points to an array.
  struct Step {
    const Member* member;
    uint64_t (*length)(const Frame&);  // Null for one element.
    uint32_t word;
    uint32_t elementSize;
    VkObjectType objectType;  // Unknown for anything but handles.
  };

  // For each half of a word of the arguments, the bits that are not padding. Empty when the call has no plan.
  std::vector<uint32_t> masks;
  std::vector<Step> handles;  // But for the command buffer, which comes first in every command.
  std::vector<Step> arrays;
};

// Indexed by CallId.
std::span<const FlatPlan> flatPlans();

class CommandLog {
 public:
  // By the walker.
  void append(const Record& record, Translator& translator);
  // By its plan, with `translate` as a Translator's. False, with nothing logged, when it has none or is too large.
  template <class Translate>
  bool appendFlat(const Record& command, Id commandBuffer, Translate translate);

  ByteSpan bytes() const { return {reinterpret_cast<const uint8_t*>(words_.get()), size_ * sizeof(uint64_t)}; }
  // Keeps the memory.
  void clear() { size_ = 0; }

 private:
  static_assert(sizeof(RecordHeader) == sizeof(uint64_t) && kBlockAlignment == sizeof(uint64_t));

  struct Free {
    void operator()(uint64_t* words) const { std::free(words); }
  };

  // Makes room for so many words after those that are logged, and gives the first. Earlier pointers are then stale.
  uint64_t* room(size_t words) {
    if (size_ + words > capacity_) [[unlikely]]
      grow(size_ + words);
    return words_.get() + size_;
  }
  void grow(size_t words);

  const FlatPlan* plans_ = flatPlans().data();
  std::unique_ptr<uint64_t, Free> words_;
  size_t size_ = 0;
  size_t capacity_ = 0;
  RecordLog walked_;
};

template <class Translate>
bool CommandLog::appendFlat(const Record& command, Id commandBuffer, Translate translate) {
  const FlatPlan& plan = plans_[static_cast<size_t>(command.call)];
  const std::span<const uint32_t> masks = plan.masks;
  if (masks.empty()) return false;
  const auto load = []<class T>(const void* first, size_t index, T value) {
    std::memcpy(&value, static_cast<const T*>(first) + index, sizeof value);
    return value;
  };
  const auto idAt = [&](const FlatPlan::Step& step, const void* handles, size_t index) {
    const uint64_t handle = load(handles, index, uint64_t{});
    return handle ? translate(step.objectType, handle, *step.member) : 0;
  };

  const void* given = command.arguments;
  size_t used = 1 + (masks.size() / 2);
  uint64_t* arguments = room(used) + 1;
  arguments[0] = commandBuffer;
  // By halves, since the caller has just stored them so, and a load that spans two stores must wait for both.
  for (size_t half = 2; half < masks.size(); ++half) {
    const uint32_t bits = load(given, half, uint32_t{}) & masks[half];
    std::memcpy(reinterpret_cast<uint32_t*>(arguments) + half, &bits, sizeof bits);
  }
  for (const FlatPlan::Step& step : plan.handles) arguments[step.word] = idAt(step, given, step.word);

  for (const FlatPlan::Step& step : plan.arrays) {
    const auto* source = handleOf<const void*>(load(given, step.word, uint64_t{}));
    if (!source) continue;
    const uint64_t count = step.length ? step.length({nullptr, const_cast<void*>(given)}) : 1;
    const uint64_t size = count * step.elementSize;
    arguments[step.word] = size;
    if (!count) continue;
    if (count > kMaxRecordBytes || (used * sizeof(uint64_t)) + size > kMaxRecordBytes) return false;

    const size_t words = alignUp(size, kBlockAlignment) / sizeof(uint64_t);
    arguments = room(used + words) + 1;
    uint64_t* block = arguments - 1 + used;
    used += words;
    if (step.objectType != VK_OBJECT_TYPE_UNKNOWN) {
      for (size_t i = 0; i < count; ++i) block[i] = idAt(step, source, i);
    } else {
      block[words - 1] = 0;
      std::memcpy(block, source, size);
    }
  }

  const RecordHeader header{static_cast<uint16_t>(command.call), static_cast<uint16_t>(command.origin),
                            static_cast<uint32_t>(used * sizeof(uint64_t))};
  std::memcpy(arguments - 1, &header, sizeof header);
  size_ += used;
  return true;
}

}  // namespace vkscope::api
