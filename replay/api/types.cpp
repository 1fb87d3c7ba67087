#include "replay/api/types.h"

#include <algorithm>
#include <bit>
#include <unordered_map>

#include "replay/base/text.h"

namespace vkscope::api {
namespace {

template <class T>
const T* findNamed(std::span<const T> items, std::string_view name) {
  const auto found = std::ranges::find_if(items, [&](const T& item) { return item.name == name; });
  return found == items.end() ? nullptr : &*found;
}

}  // namespace

// The indices are never freed, because the layer still uses them while the program exits.

std::optional<CallId> findCall(std::string_view name) {
  static const auto* index = [] {
    auto* calls = new std::unordered_map<std::string_view, CallId>;
    for (size_t id = 0; id < kAllCalls.size(); ++id) {
      calls->emplace(kAllCalls[id].name, static_cast<CallId>(id));
      for (const char* alias : kAllCalls[id].aliases)
        if (alias) calls->emplace(alias, static_cast<CallId>(id));
    }
    return calls;
  }();
  const auto found = index->find(name);
  return found == index->end() ? std::nullopt : std::optional(found->second);
}

const Type* findStructure(VkStructureType structureType) {
  static const auto* index = [] {
    auto* types = new std::unordered_map<VkStructureType, const Type*>;
    for (const Type& type : kAllTypes)
      if (type.structureType != VK_STRUCTURE_TYPE_MAX_ENUM) types->emplace(type.structureType, &type);
    return types;
  }();
  const auto found = index->find(structureType);
  return found == index->end() ? nullptr : found->second;
}

const Type* findType(std::string_view name) { return findNamed(kAllTypes, name); }
const Member* findMember(const Type& type, std::string_view name) { return findNamed(type.members, name); }
const Extension* findExtension(std::string_view name) { return findNamed(kAllExtensions, name); }

std::string valueName(const Type& type, uint64_t value) {
  for (const Enumerant& enumerant : type.enumerants)
    if (enumerant.value == value) return enumerant.name;
  if (type.category != Category::Flags || value == 0) return std::to_string(static_cast<int64_t>(value));

  std::string names;
  const auto add = [&](const std::string& name) { names += names.empty() ? name : " | " + name; };
  for (const Enumerant& enumerant : type.enumerants) {
    if (!std::has_single_bit(enumerant.value) || !(value & enumerant.value)) continue;
    add(enumerant.name);
    value &= ~enumerant.value;
  }
  if (value) add(text("{:#x}", value));
  return names;
}

std::string valueName(std::string_view typeName, int64_t value) {
  const Type* type = findType(typeName);
  return type ? valueName(*type, static_cast<uint64_t>(value)) : std::to_string(value);
}

}  // namespace vkscope::api
