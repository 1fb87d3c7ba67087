// Writes arrays in NumPy's .npy format.
#pragma once

#include <string>

#include "replay/base/bytes.h"

namespace vkscope::image {

// One member of a record. Its type is NumPy's word: "<f4", "<u2", "|u1".
struct NpyField {
  std::string name;
  std::string type;
  std::vector<uint64_t> shape;  // Empty for one number.
};

// What comes before the elements, which follow tightly packed with the last index running fastest.
Bytes npyHeader(const std::string& type, const std::vector<uint64_t>& shape);
// For an array of tightly packed records, whose names must differ.
Bytes npyHeader(const std::vector<NpyField>& fields, const std::vector<uint64_t>& shape);

}  // namespace vkscope::image
