// Leaves out a test that the lavapipe of Debian 12 cannot pass.
#pragma once

#include "tests/scenes/instance.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {

// That driver is known by being older than this extension.
inline bool isMesa22() { return !driverLacks({"VK_EXT_shader_object"}).empty(); }

}  // namespace vkscope::scenes

#define SKIP_ON_MESA_22(what) \
  if (::vkscope::scenes::isMesa22()) SKIP_TEST("the lavapipe of Mesa 22 " what)
