#include "plugins/sdk/methods.h"

namespace vkscope::plugins {

const Methods::Entry* Methods::find(std::string_view name) const {
  const auto found = entries_.find(name);
  return found == entries_.end() ? nullptr : &found->second;
}

std::vector<std::string_view> Methods::names() const {
  std::vector<std::string_view> names;
  names.reserve(entries_.size());
  for (const auto& [name, entry] : entries_) names.emplace_back(name);
  return names;
}

void Methods::insert(std::string_view name, Entry entry) {
  if (!entries_.emplace(name, std::move(entry)).second)
    fail(ErrorCode::Internal, "two plugins give the method {}", name);
}

}  // namespace vkscope::plugins
