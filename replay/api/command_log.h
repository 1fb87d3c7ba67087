// A log with the same bytes as a RecordLog, which is quick for the commands that programs record most.
#pragma once

#include <cstdlib>
#include <cstring>

#include "replay/api/record.h"
#include "replay/api/record_header.h"

namespace vkscope::api {

// What the walker would do for a call whose arguments are numbers, handles and arrays of those, worked out once.
struct FlatPlan {
  // A member that holds a handle, or points to an array.
  struct Step {
    const Member* member;
    uint32_t word;
    uint32_t elementSize;
    VkObjectType objectType;  // Unknown for an array of anything but handles.
  };

  std::vector<uint64_t> masks;  // For each word of the arguments, the bits that are not padding. Empty: there is no plan.
  std::vector<Step> handles;
  std::vector<Step> arrays;
};

// Indexed by CallId.
std::span<const FlatPlan> flatPlans();

class CommandLog {
 public:
  // With a `final` translator, a call that has a plan makes no virtual call.
  template <class T>
  void append(const Record& record, T& translator) {
    const FlatPlan& plan = plans_[static_cast<size_t>(record.call)];
    if (plan.masks.empty() || !appendFlat(plan, record, translator)) appendWalked(record, translator);
  }
  ByteSpan bytes() const { return {reinterpret_cast<const uint8_t*>(words_.get()), size_ * sizeof(uint64_t)}; }
  // Keeps the memory.
  void clear() { size_ = 0; }

 private:
  static_assert(sizeof(RecordHeader) == sizeof(uint64_t) && kBlockAlignment == sizeof(uint64_t));

  struct Free {
    void operator()(uint64_t* words) const { std::free(words); }
  };

  // False, with nothing logged, for a record that is too large: the walker then says so.
  template <class T>
  bool appendFlat(const FlatPlan& plan, const Record& record, T& translator);
  void appendWalked(const Record& record, Translator& translator);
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

template <class T>
bool CommandLog::appendFlat(const FlatPlan& plan, const Record& record, T& translator) {
  const auto wordAt = [](const void* first, size_t index) {
    uint64_t word = 0;
    std::memcpy(&word, static_cast<const uint8_t*>(first) + (index * sizeof word), sizeof word);
    return word;
  };
  const auto translated = [&](const FlatPlan::Step& step, uint64_t handle) {
    return handle ? translator.translate(step.objectType, handle, *step.member) : 0;
  };

  const void* given = record.arguments;
  const std::span<const uint64_t> masks = plan.masks;
  size_t used = 1 + masks.size();
  uint64_t* arguments = room(used) + 1;
  for (size_t i = 0; i < masks.size(); ++i) arguments[i] = wordAt(given, i) & masks[i];
  for (const FlatPlan::Step& step : plan.handles) arguments[step.word] = translated(step, arguments[step.word]);

  const Frame frame{nullptr, const_cast<void*>(given), nullptr, 0};
  for (const FlatPlan::Step& step : plan.arrays) {
    const auto* source = handleOf<const void*>(arguments[step.word]);
    if (!source) continue;
    const uint64_t count = step.member->evaluate ? step.member->evaluate(frame) : 1;
    const uint64_t size = count * step.elementSize;
    arguments[step.word] = size;
    if (!count) continue;
    if (count > kMaxRecordBytes || (used * sizeof(uint64_t)) + size > kMaxRecordBytes) return false;

    const size_t words = alignUp(size, kBlockAlignment) / sizeof(uint64_t);
    arguments = room(used + words) + 1;
    uint64_t* block = arguments - 1 + used;
    used += words;
    if (step.objectType != VK_OBJECT_TYPE_UNKNOWN) {
      for (size_t i = 0; i < count; ++i) block[i] = translated(step, wordAt(source, i));
    } else {
      block[words - 1] = 0;
      std::memcpy(block, source, size);
    }
  }

  const RecordHeader header{static_cast<uint16_t>(record.call), static_cast<uint16_t>(record.origin),
                            static_cast<uint32_t>(used * sizeof(uint64_t))};
  std::memcpy(arguments - 1, &header, sizeof header);
  size_ += used;
  return true;
}

}  // namespace vkscope::api
