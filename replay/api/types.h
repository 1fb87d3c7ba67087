// The constant tables, generated from vk.xml, that describe every Vulkan call and type.
#pragma once

#include <array>
#include <optional>
#include <span>
#include <string>
#include <string_view>

#include "replay/api/calls.h"

namespace vkscope::api {

class Translator;
struct Type;

enum class Category : uint8_t {
  Unsigned,
  Signed,
  Float,
  Bool,
  Char,
  Byte,
  Enum,
  Flags,
  Handle,
  Struct,
  Union,
  Indirect,  // An element of an array of pointers: a structure with one nameless member.
  Opaque,    // Bytes that hold no pointer and no handle.
};

enum class Form : uint8_t {
  Value,    // One value, or an array of them, inside its owner.
  Pointer,  // To one value, or to as many as `evaluate` gives.
  String,
  Chain,    // pNext.
  Dropped,  // A callback, or a pointer of unknown length: recorded as null.
};

// A structure on the walker's path down from a call's arguments.
struct Frame {
  const Type* type;
  void* object;
  const Frame* parent;
  uint64_t index;  // In its array.

  template <class T>
  T& as() const {
    return *static_cast<T*>(object);
  }
};

struct Member {
  static constexpr uint8_t kRequired = 1;  // A pointer that is not null unless its length is zero.
  static constexpr uint8_t kOutput = 2;    // A pointer to what the call writes.
  static constexpr uint8_t kWeak = 4;      // A handle that a replay does without.
  static constexpr uint8_t kStrided = 8;   // The owner's member "stride" gives the distance between elements.

  const char* name;
  uint32_t offset;
  uint32_t size;
  uint16_t type;
  Form form;
  uint8_t flags;
  // Given the owner: a pointer's length, the place of a union's live member, or an untyped handle's VkObjectType.
  uint64_t (*evaluate)(const Frame&);
};

struct Enumerant {
  uint64_t value;  // Sign-extended.
  const char* name;
};

struct Type {
  const char* name;
  Category category;
  uint32_t size;
  std::span<const Member> members;
  std::span<const Enumerant> enumerants;
  VkObjectType objectType = VK_OBJECT_TYPE_UNKNOWN;
  VkStructureType structureType = VK_STRUCTURE_TYPE_MAX_ENUM;
  const char* extension = nullptr;  // Null for core.
  // Clears the members of a copy that the specification ignores, which may hold garbage.
  void (*dropIgnored)(const Frame&, Translator&) = nullptr;
};

enum class Role : uint8_t {
  Draw,
  Dispatch,
  Transfer,
  Command,  // Any other call that is recorded into a command buffer.
  Create,
  Destroy,
  Query,
  Host,   // Any other call.
  Event,  // One of trace_events.xml.
};

struct Call {
  const char* name;
  std::array<const char*, 3> aliases;  // Its names in extensions; null when there are no more.
  uint16_t arguments;
  Role role;
  bool onDevice;  // Its first argument is a device, a queue or a command buffer.
  bool returnsResult;
  uint64_t (*invoke)(PFN_vkVoidFunction function, const void* arguments);

  bool isAction() const { return role <= Role::Transfer; }
  bool isCommand() const { return role <= Role::Command; }
};

struct Extension {
  const char* name;
  bool covered;  // The tables hold its calls and types.
  bool hasCommands;
  bool forPresentation;  // It needs a surface or a swapchain.
};

extern const std::span<const Type> kAllTypes;
extern const std::span<const Call> kAllCalls;
extern const std::span<const Extension> kAllExtensions;

inline const Call& callOf(CallId id) { return kAllCalls[static_cast<size_t>(id)]; }
inline const Type& argumentsOf(CallId id) { return kAllTypes[callOf(id).arguments]; }
inline const Type& typeOf(const Member& member) { return kAllTypes[member.type]; }

// By its core name or any alias.
std::optional<CallId> findCall(std::string_view name);
// These give null for what the tables lack.
const Type* findStructure(VkStructureType structureType);
const Type* findType(std::string_view name);
const Member* findMember(const Type& type, std::string_view name);
const Extension* findExtension(std::string_view name);

// "VK_IMAGE_LAYOUT_GENERAL", or flags joined by " | ". A value with no name is given as a number.
std::string valueName(const Type& type, uint64_t value);
std::string valueName(std::string_view typeName, int64_t value);

}  // namespace vkscope::api
