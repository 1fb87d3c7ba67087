// The needs that one command, enumerant or number tells by itself.
#pragma once

#include <unordered_map>

#include "replay/engine/needs.h"

namespace vkscope::engine {

// The rules name what they are about, so those for what these headers lack simply never apply.
class ValueNeeds {
 public:
  explicit ValueNeeds(Needs& needs);

  void addCall(api::CallId call);
  void add(const api::Member& member, const api::Type& type, const void* first, uint64_t count);

 private:
  void addValue(const api::Type& type, uint64_t value);
  void addDynamicState(std::string_view name);

  Needs& needs_;
  std::unordered_multimap<const api::Member*, std::function<void(double)>> rules_;
  std::set<api::CallId> calls_;
  std::set<std::pair<const api::Type*, uint64_t>> seen_;
};

}  // namespace vkscope::engine
