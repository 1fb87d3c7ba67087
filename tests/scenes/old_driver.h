// Leaves out a test that the lavapipe of Debian 12 cannot pass.
#pragma once

#include "tests/scenes/instance.h"
#include "tests/support/skip.h"

// That driver is known by being older than this extension.
#define SKIP_ON_MESA_22(what) \
  if (!driverLacks({"VK_EXT_shader_object"}).empty()) SKIP_TEST("the lavapipe of Mesa 22 " what)
