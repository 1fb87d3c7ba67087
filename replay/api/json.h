// Prints a record's arguments as JSON.
#pragma once

#include "replay/api/record.h"

namespace vkscope::api {

// An object with a field for each argument. Enumerations and flags are given by name, handles by `nameOf`, untyped
// bytes in hexadecimal, and a pNext chain as one flat array.
std::string toJson(const Record& record, const std::function<std::string(Id)>& nameOf);

// A member of a structure, or an element of an array.
struct Property {
  uint32_t depth = 0;
  std::string name;
  std::string value;  // Empty for a structure. Long runs of numbers or bytes are cut short.
  Id object = 0;      // Of a handle, which has no `value`.
};

// The same values for people, depth first. A chained structure is named by its sType, and stands in place of pNext.
std::vector<Property> propertiesOf(const Type& type, const void* structure);

}  // namespace vkscope::api
