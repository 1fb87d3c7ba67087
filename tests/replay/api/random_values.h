// Builds a random value of any generated type, by code that shares nothing with the walker.
#pragma once

#include <algorithm>
#include <cstring>
#include <deque>
#include <random>

#include "replay/api/record.h"

namespace vkscope::api {

inline bool isStructure(const Type& type) {
  return type.category == Category::Struct || type.category == Category::Indirect;
}
inline uint8_t* at(const void* object, size_t offset) {
  return static_cast<uint8_t*>(const_cast<void*>(object)) + offset;
}
inline void*& pointerAt(const void* object, const Member& member) {
  return *reinterpret_cast<void**>(at(object, member.offset));
}

inline uint64_t countOf(const Member& member, const Frame& owner) {
  if (member.form == Form::Value) return member.size / typeOf(member).size;
  return member.evaluate ? member.evaluate(owner) : 1;
}

inline const Member* liveMember(const Member& member, const Frame& owner) {
  const uint64_t place = member.evaluate(owner);
  return place < typeOf(member).members.size() ? &typeOf(member).members[place] : nullptr;
}

class Builder {
 public:
  // `junk` fills the bytes that carry no value.
  Builder(uint64_t seed, uint8_t junk) : random_(seed), junk_(junk) {
    for (const Type& type : kAllTypes)
      if (type.structureType != VK_STRUCTURE_TYPE_MAX_ENUM) chainable_.push_back(&type);
  }

  void* build(const Type& type, const Frame* parent = nullptr) {
    void* object = allocate(type.size);
    fill({&type, object, parent, 0});
    return object;
  }

 private:
  void* allocate(size_t size) { return blocks_.emplace_back(size + 1, junk_).data(); }

  // Numbers come first, since lengths and selectors are among them.
  void fill(const Frame& frame) {
    for (const Member& member : frame.type->members)
      if (member.form == Form::Value && !isStructure(typeOf(member)) && !member.evaluate) fillMember(member, frame);
    if (frame.type->structureType != VK_STRUCTURE_TYPE_MAX_ENUM)
      frame.as<VkStructureType>() = frame.type->structureType;
    for (const Member& member : frame.type->members)
      if (member.form != Form::Value || isStructure(typeOf(member)) || member.evaluate) fillMember(member, frame);
  }

  void fillMember(const Member& member, const Frame& owner) {
    const Type& type = typeOf(member);
    if (member.form == Form::Value && type.category == Category::Union && member.evaluate) {
      if (const Member* live = liveMember(member, owner))
        fillMember(*live, {&type, at(owner.object, member.offset), &owner});
    } else if (member.form == Form::Value) {
      fillElements(member, owner, at(owner.object, member.offset));
    } else if (member.form != Form::Dropped) {
      void*& pointer = pointerAt(owner.object, member);
      pointer = nullptr;
      const bool present = (member.flags & Member::kRequired) || random_() % 4 < (member.form == Form::Chain ? 1U : 3U);
      if (!present || (member.form == Form::Chain && ++chained_ > 8)) return;
      if (member.form == Form::Chain) pointer = build(*chainable_[random_() % chainable_.size()], &owner);
      if (member.form == Form::String) pointer = strings_.emplace_back(random_() % 20, 'a' + (random_() % 26)).data();
      if (member.form == Form::Pointer)
        fillElements(member, owner, pointer = allocate(countOf(member, owner) * type.size));
      if (member.flags & Member::kStrided)
        std::memcpy(at(owner.object, findMember(*owner.type, "stride")->offset), &type.size, sizeof type.size);
    }
  }

  void fillElements(const Member& member, const Frame& owner, void* first) {
    const Type& type = typeOf(member);
    const std::string_view name = member.name;
    const bool isLength = std::ranges::any_of(std::array{"ount", "ize", "ength"},
                                              [&](const char* word) { return name.find(word) != name.npos; });
    for (uint64_t i = 0; i < countOf(member, owner); ++i) {
      uint8_t* element = at(first, i * type.size);
      if (isStructure(type)) {
        fill({&type, element, &owner, i});
        continue;
      }
      for (uint32_t byte = 0; byte < type.size; ++byte) element[byte] = random_();
      uint64_t value = random_() % (name.ends_with("Size") ? 13 : 4);
      if (!type.enumerants.empty()) value = type.enumerants[random_() % type.enumerants.size()].value;
      if (!type.enumerants.empty() || (isLength && type.category == Category::Unsigned))
        std::memcpy(element, &value, type.size);
    }
  }

  std::mt19937_64 random_;
  uint8_t junk_;
  std::vector<const Type*> chainable_;
  std::deque<Bytes> blocks_;
  std::deque<std::string> strings_;
  unsigned chained_ = 0;
};

}  // namespace vkscope::api
