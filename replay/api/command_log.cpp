#include "replay/api/command_log.h"

#include <algorithm>

#include "replay/api/walker.h"

namespace vkscope::api {
namespace {

constexpr size_t kWord = sizeof(uint64_t);
constexpr size_t kFirstWords = 128;

FlatPlan planOf(const Type& arguments) {
  const Shape& shape = shapeOf(arguments);
  FlatPlan plan;
  for (const Member* member : std::span(shape.active).subspan(1)) {
    const Type& type = typeOf(*member);
    const bool holdsHandles = type.category == Category::Handle;
    const FlatPlan::Step step{member, member->evaluate, static_cast<uint32_t>(member->offset / kWord), type.size,
                              type.objectType};
    if (member->form == Form::Value && holdsHandles && member->size == type.size && !member->evaluate) {
      plan.handles.push_back(step);
    } else if (member->form == Form::Pointer && !(member->flags & Member::kStrided) &&
               (holdsHandles || shapeOf(type).plain)) {
      plan.arrays.push_back(step);
    } else {
      return {};
    }
  }
  plan.masks.assign(arguments.size / sizeof(uint32_t), UINT32_MAX);
  for (const Shape::Gap& gap : shape.padding)
    std::memset(reinterpret_cast<uint8_t*>(plan.masks.data()) + gap.offset, 0, gap.size);
  return plan;
}

}  // namespace

std::span<const FlatPlan> flatPlans() {
  // Never freed, because the layer still records while the program exits.
  static const FlatPlan* plans = [] {
    auto* each = new FlatPlan[kCallCount];
    for (size_t id = 0; id < kCallCount; ++id)
      if (kAllCalls[id].isCommand()) each[id] = planOf(argumentsOf(static_cast<CallId>(id)));
    return each;
  }();
  return {plans, kCallCount};
}

void CommandLog::append(const Record& record, Translator& translator) {
  walked_.clear();
  walked_.append(record, translator);
  const ByteSpan encoded = walked_.bytes();
  std::memcpy(room(encoded.size() / kWord), encoded.data(), encoded.size());
  size_ += encoded.size() / kWord;
}

// Unlike a vector, realloc clears nothing, and moves a large block without touching its pages.
void CommandLog::grow(size_t words) {
  const size_t capacity = std::max({words, capacity_ * 2, kFirstWords});
  uint64_t* old = words_.release();
  auto* grown = static_cast<uint64_t*>(std::realloc(old, capacity * kWord));
  words_.reset(grown ? grown : old);
  if (!grown) throw std::bad_alloc();
  capacity_ = capacity;
}

}  // namespace vkscope::api
