// Tells whether two pipeline layouts are "compatible for set N", as the specification has it.
#pragma once

#include <map>
#include <unordered_map>

#include "replay/state/objects.h"

namespace vkscope::plugins::insights {

// The objects must outlive it.
class LayoutCompatibility {
 public:
  explicit LayoutCompatibility(const state::Objects& objects) : objects_(objects) {}

  // They have the same push constant ranges, and sets up to this one that are defined alike.
  bool areCompatible(api::Id first, api::Id second, uint32_t set);

 private:
  // For each set, a number that only the layouts that are compatible for it have.
  const std::vector<size_t>& classesOf(api::Id layout);

  const state::Objects& objects_;
  std::unordered_map<api::Id, std::vector<size_t>> classes_;
  std::map<std::string, size_t> numbers_;  // By definition.
};

}  // namespace vkscope::plugins::insights
