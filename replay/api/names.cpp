#include <algorithm>
#include <charconv>

#include "replay/api/record.h"
#include "replay/base/error.h"

// The encoding is text, a name a line: the calls in the order of their numbers, then each structure after its sType.

namespace vkscope::api {
namespace {

[[noreturn]] void refuse(std::string_view name) {
  fail(ErrorCode::Unsupported, "it uses {}, which this build (Vulkan 1.{}.{}) lacks; build with newer Vulkan headers",
       name, VK_API_VERSION_MINOR(VK_HEADER_VERSION_COMPLETE), VK_HEADER_VERSION);
}

}  // namespace

Names::Names() {
  for (const Call& call : kAllCalls) {
    ids_.emplace_back(static_cast<CallId>(calls_.size()));
    calls_.emplace_back(call.name);
  }
  for (const Type& type : kAllTypes)
    if (type.structureType != VK_STRUCTURE_TYPE_MAX_ENUM) structures_.emplace_back(type.structureType, type.name);
}

Names::Names(ByteSpan encoded) {
  std::string_view rest(reinterpret_cast<const char*>(encoded.data()), encoded.size());
  while (!rest.empty()) {
    const std::string_view line = rest.substr(0, rest.find('\n'));
    rest.remove_prefix(std::min(rest.size(), line.size() + 1));
    int32_t structureType = 0;
    const auto [end, problem] = std::from_chars(line.data(), line.data() + line.size(), structureType);
    if (problem == std::errc()) {
      structures_.emplace_back(structureType, std::string(end, line.data() + line.size()));
      continue;
    }
    // A call's line holds all its names, since an older build knows a promoted call by its extension's name alone.
    calls_.emplace_back(line.substr(0, line.find(' ')));
    std::optional<CallId>& id = ids_.emplace_back();
    for (size_t start = 0; start < line.size() && !id;) {
      const size_t stop = std::min(line.find(' ', start), line.size());
      id = findCall(line.substr(start, stop - start));
      start = stop + 1;
    }
  }
}

Bytes Names::encode() const {
  std::string lines;
  for (size_t i = 0; i < calls_.size(); ++i) {
    lines += calls_[i];
    if (const std::optional<CallId> id = ids_[i])
      for (const char* alias : callOf(*id).aliases)
        if (alias) lines += text(" {}", alias);
    lines += '\n';
  }
  for (const auto& [structureType, name] : structures_) lines += text("{}{}\n", structureType, name);
  return {lines.begin(), lines.end()};
}

CallId Names::call(uint16_t number) const {
  if (number >= ids_.size()) fail(ErrorCode::BadTrace, "a record is of a call that the name table lacks");
  const std::optional<CallId> id = ids_[number];
  if (!id) refuse(calls_[number]);
  return *id;
}

void Names::refuseStructure(VkStructureType type) const {
  for (const auto& [structureType, name] : structures_)
    if (structureType == type) refuse(name);
  fail(ErrorCode::BadTrace, "a record holds a structure that the name table lacks");
}

}  // namespace vkscope::api
