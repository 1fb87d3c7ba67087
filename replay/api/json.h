// Prints a record's arguments as JSON.
#pragma once

#include "replay/api/record.h"

namespace vkscope::api {

// An object with a field for each argument. Enumerations and flags are given by name, handles by `nameOf`, untyped
// bytes in hexadecimal, and a pNext chain as one flat array.
std::string toJson(const Record& record, const std::function<std::string(Id)>& nameOf);

}  // namespace vkscope::api
