// Leaves a test that cannot run on this machine, and says why.
#pragma once

#include <string>

namespace vkscope::test {

// Prints the reason. A program all of whose cases were skipped counts as skipped, not as passed.
void reportSkip(const std::string& reason);

}  // namespace vkscope::test

// In the body of a TEST_CASE: `if (!supported) SKIP_TEST("the driver lacks mesh shaders");`
#define SKIP_TEST(reason) return ::vkscope::test::reportSkip(reason)
