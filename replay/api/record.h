// A record is a call's arguments and all that they point to, with ids for handles. The same record is the file format,
// an object's retained creation state, a command buffer's log and what the inspector shows.
#pragma once

#include <cassert>
#include <functional>
#include <memory>

#include "replay/api/types.h"
#include "replay/base/bytes.h"

namespace vkscope::api {

// Names an object for a whole trace, and is never reused. Zero is the null handle.
using Id = uint64_t;

// In a record, a handle's bits are its id.
template <class Handle>
Id idOf(Handle handle) {
  return reinterpret_cast<Id>(handle);
}
inline Id idOf(Id id) { return id; }
template <class Handle>
Handle handleOf(Id id) {
  return reinterpret_cast<Handle>(id);  // NOLINT(performance-no-int-to-ptr): handles are opaque numbers.
}

// A view of a record whose pointers are live.
struct Record {
  CallId call{};
  // The call that the program made: the same, or one that was rewritten to this (an update by template), or
  // TraceSetup for a record that restores state from before the capture.
  CallId origin{};
  const void* arguments = nullptr;

  template <class T>
  static Record of(const T& arguments, CallId origin = T::kId) {
    return {T::kId, origin, &arguments};
  }
  explicit operator bool() const { return arguments != nullptr; }
  template <class T>
  const T& as() const {
    assert(call == T::kId);
    return *static_cast<const T*>(arguments);
  }
  // Null when it is another call.
  template <class T>
  const T* get() const {
    return call == T::kId ? static_cast<const T*>(arguments) : nullptr;
  }
};

// The name of the call that the program made.
const char* nameOf(const Record& record);

// Changes handles while a record is copied. As it stands it keeps them.
class Translator {
 public:
  struct SubpassUse {
    bool color = true;
    bool depthStencil = true;
  };

  virtual ~Translator() = default;
  // Never given a null handle. May be asked about one twice.
  virtual uint64_t translate(VkObjectType /*type*/, uint64_t value, const Member& /*member*/) { return value; }
  // Decides which of a pipeline's states may hold garbage.
  virtual SubpassUse subpassUse(VkRenderPass /*renderPass*/, uint32_t /*subpass*/) { return {}; }
  // A chained structure that the tables lack, which is left out.
  virtual void unknownStructure(VkStructureType /*type*/) {}
};

// Encoded records, one after another. Each is a header, the arguments, then every block that they point to in the
// walker's order, all aligned to 8 bytes. A pointer holds the size of its block, or zero for null.
class RecordLog {
 public:
  void append(const Record& record, Translator& translator);
  ByteSpan bytes() const { return {storage_.data(), size_}; }
  void clear() { size_ = 0; }

 private:
  Bytes storage_;
  size_t size_ = 0;
};

// A deep copy with live pointers, which its owner may edit. Assigning again reuses its memory.
class RecordCopy {
 public:
  RecordCopy() = default;
  RecordCopy(const Record& record, Translator& translator) { assign(record, translator); }
  RecordCopy(RecordCopy&&) = default;
  RecordCopy& operator=(RecordCopy&&) = default;

  void assign(const Record& record, Translator& translator);
  const Record& record() const { return record_; }
  template <class T>
  T& as() {
    return const_cast<T&>(record_.as<T>());
  }

 private:
  Bytes storage_;
  Record record_;
};

// What the writer of a trace called its calls and structures, since their numbers may differ from this build's.
class Names {
 public:
  // This build's.
  Names();
  explicit Names(ByteSpan encoded);
  Bytes encode() const;

  // Fails with Unsupported, naming what this build lacks.
  CallId call(uint16_t number) const;
  [[noreturn]] void refuseStructure(VkStructureType type) const;

 private:
  std::vector<std::string> calls_;
  std::vector<std::optional<CallId>> ids_;
  std::vector<std::pair<int32_t, std::string>> structures_;
};

// Makes the pointers of a log live, in place. The bytes are untrusted: after this, each pointer is null or points
// to its whole length inside them, and those that the specification requires are not null. Fails with BadTrace.
std::vector<Record> decode(std::span<uint8_t> log, const Names& names);

// The same encoding for one structure of any type: the body of a record, with no header.
Bytes encodeValue(const Type& type, const void* value, Translator& translator);
const void* decodeValue(const Type& type, std::span<uint8_t> bytes, const Names& names);

// Every handle that is not null, in the walker's order.
void visitHandles(const Record& record, const std::function<void(VkObjectType, Id, const Member&)>& visit);

// The handles that a creation call wrote, null ones too.
struct Outputs {
  VkObjectType type = VK_OBJECT_TYPE_UNKNOWN;
  std::span<const uint64_t> handles;
};
Outputs outputsOf(const Record& record);

// The device, queue or command buffer that a call is made on.
inline uint64_t firstHandleOf(const Record& record) { return *static_cast<const uint64_t*>(record.arguments); }

}  // namespace vkscope::api
