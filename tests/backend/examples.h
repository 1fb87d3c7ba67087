// Traces of the example programs, captured once for each test program, and a machine with no driver.
#pragma once

#include "tests/backend/served.h"
#include "tests/support/read_file.h"

namespace vkscope::test {

inline constexpr uint32_t kComputeCount = 3000;

// The whole run of vkscope-compute: three submits and three dispatches.
const std::string& computeTrace();
// What that run wrote to its own output file, which is also its buffer "Result".
const Bytes& computeOutput();

// The loader finds nothing with these.
Environment noDriver();

}  // namespace vkscope::test
