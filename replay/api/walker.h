// The one traversal of a call's arguments and all that they point to. Copying, decoding, finding handles and printing
// are its visitors.
#pragma once

#include <vector>

#include "replay/api/types.h"
#include "replay/base/error.h"

namespace vkscope::api {

// What is worked out once from a type's members, so that the walk passes over plain numbers.
struct Shape {
  struct Gap {
    uint32_t offset;
    uint32_t size;
  };
  std::vector<Gap> padding;
  std::vector<const Member*> active;  // Those that are or hold a pointer, a handle or padding.
  bool plain = true;                  // Nothing in it needs a visit.
};
const Shape& shapeOf(const Type& type);

// Derive from this and hide what you need. As it stands it follows live pointers and does nothing.
struct Visitor {
  static constexpr bool kEveryMember = false;

  void enter(const Frame&, const Shape&) {}
  void leave(const Frame&) {}
  void beginMember(const Member&, bool /*isArray*/) {}
  void endMember() {}
  void values(const Type&, void* /*first*/, uint64_t /*count*/) {}
  void handle(const Member&, VkObjectType, uint64_t& /*value*/) {}
  // A union's bytes beyond its live member.
  void unused(void*, size_t) {}
  void dropped(void*& /*pointer*/) {}
  void string(const Member&, void*& /*pointer*/) {}
  // Leaves the pointer at the elements to visit, or says that there are none.
  bool follow(const Member&, const Frame&, void*& pointer, uint64_t count) { return pointer && count; }
  const Type* followChain(void*& pointer) {
    return pointer ? findStructure(static_cast<const VkBaseInStructure*>(pointer)->sType) : nullptr;
  }
};

template <class V>
class Walker {
 public:
  explicit Walker(V& visitor) : visitor_(visitor) {}

  void structure(const Type& type, void* object, const Frame* parent = nullptr, uint64_t index = 0) {
    if (++depth_ > kMaxDepth) fail(ErrorCode::BadTrace, "a chain of structures is over {} long", kMaxDepth);
    const Shape& shape = shapeOf(type);
    const Frame frame{&type, object, parent, index};
    visitor_.enter(frame, shape);
    if constexpr (V::kEveryMember) {
      for (const Member& each : type.members) member(each, frame);
    } else {
      for (const Member* each : shape.active) member(*each, frame);
    }
    visitor_.leave(frame);
    --depth_;
  }

 private:
  static constexpr unsigned kMaxDepth = 1024;

  void member(const Member& member, const Frame& owner) {
    void* place = static_cast<uint8_t*>(owner.object) + member.offset;
    const Type& type = typeOf(member);
    if (member.form == Form::Value) {
      const bool isArray = member.size != type.size;
      visitor_.beginMember(member, isArray);
      elements(member, owner, place, isArray ? member.size / type.size : 1);
      visitor_.endMember();
      return;
    }

    void*& pointer = *static_cast<void**>(place);
    visitor_.beginMember(member, member.evaluate != nullptr);
    if (member.form == Form::Pointer) {
      const uint64_t count = member.evaluate ? member.evaluate(owner) : 1;
      if (visitor_.follow(member, owner, pointer, count)) elements(member, owner, pointer, count);
    } else if (member.form == Form::Chain) {
      if (const Type* next = visitor_.followChain(pointer)) structure(*next, pointer, &owner);
    } else if (member.form == Form::String) {
      visitor_.string(member, pointer);
    } else {
      visitor_.dropped(pointer);
    }
    visitor_.endMember();
  }

  void elements(const Member& member, const Frame& owner, void* first, uint64_t count) {
    const Type& type = typeOf(member);
    const bool evaluated = member.form == Form::Value && member.evaluate;
    if (type.category == Category::Handle) {
      const auto objectType = evaluated ? static_cast<VkObjectType>(member.evaluate(owner)) : type.objectType;
      for (uint64_t i = 0; i < count; ++i) visitor_.handle(member, objectType, static_cast<uint64_t*>(first)[i]);
    } else if (type.category == Category::Union && evaluated) {
      liveMember(Frame{&type, first, &owner, 0}, member.evaluate(owner));
    } else if (type.category != Category::Struct && type.category != Category::Indirect) {
      visitor_.values(type, first, count);
    } else if (V::kEveryMember || !shapeOf(type).plain) {
      for (uint64_t i = 0; i < count; ++i) structure(type, static_cast<uint8_t*>(first) + (i * type.size), &owner, i);
    }
  }

  void liveMember(const Frame& frame, uint64_t place) {
    const Member* live = place < frame.type->members.size() ? &frame.type->members[place] : nullptr;
    const uint32_t used = live ? live->size : 0;
    visitor_.unused(static_cast<uint8_t*>(frame.object) + used, frame.type->size - used);
    visitor_.enter(frame, shapeOf(*frame.type));
    if (live) member(*live, frame);
    visitor_.leave(frame);
  }

  V& visitor_;
  unsigned depth_ = 0;
};

// Only visitors that edit a copy write through `object`.
template <class V>
void walk(V& visitor, const Type& type, const void* object) {
  Walker<V>(visitor).structure(type, const_cast<void*>(object));
}

}  // namespace vkscope::api
