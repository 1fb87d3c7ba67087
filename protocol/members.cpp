#include "protocol/members.h"

#include <algorithm>
#include <nlohmann/json.hpp>

namespace vkscope::protocol {
namespace {

using Value = nlohmann::ordered_json;
using Leaves = std::vector<std::pair<std::string, std::string>>;

std::string spell(const Value& value) {
  if (value.is_string()) return value.get<std::string>();
  if (!value.is_array()) return value.dump();
  std::string list;
  for (const Value& each : value) list.append(list.empty() ? "" : ", ").append(spell(each));
  return "[" + list + "]";
}

void addLeaves(const Value& value, const std::string& name, Leaves& leaves) {
  if (value.is_object()) {
    for (const auto& each : value.items())
      addLeaves(each.value(), name + (name.empty() ? "" : ".") + each.key(), leaves);
  } else if (value.is_array() && std::ranges::any_of(value, [](const Value& each) { return each.is_object(); })) {
    for (size_t i = 0; i < value.size(); ++i) addLeaves(value[i], name + "[" + std::to_string(i) + "]", leaves);
  } else {
    leaves.emplace_back(name, spell(value));
  }
}

}  // namespace

Leaves leavesOf(const Json& value) {
  Leaves leaves;
  addLeaves(Value::parse(value.text), "", leaves);
  return leaves;
}

Json objectOf(const std::vector<std::pair<std::string, Json>>& members) {
  std::string list;
  for (const auto& [name, value] : members) list += (list.empty() ? "" : ",") + quote(name).text + ":" + value.text;
  return {"{" + list + "}"};
}

}  // namespace vkscope::protocol
