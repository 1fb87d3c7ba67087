// Takes apart, and puts together, JSON objects that have no type in the schema.
#pragma once

#include <string>
#include <utility>
#include <vector>

#include "protocol/json.h"

namespace vkscope::protocol {

// The leaves of a value in order, named as in `pRegions[0].size`, for people to read. Strings have no quotes, and an
// array that holds no object is one leaf.
std::vector<std::pair<std::string, std::string>> leavesOf(const Json& value);

// On one line, if its members are.
Json objectOf(const std::vector<std::pair<std::string, Json>>& members);

}  // namespace vkscope::protocol
