// Keeps the early depth and stencil tests that a probe's stores would turn off.
#pragma once

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// What the state of the draws allows.
struct EarlyTestsState {
  bool tests = true;    // They may test depth or stencil at all.
  bool writes = true;   // They may write either.
  bool allowed = true;  // They use neither alpha to coverage nor a feedback loop on depth or stencil.
};

// Before the probe: makes the fragment entry points of this name ask for early tests, where that changes no output.
// False when the probe will make fragments run that the tests might have spared.
bool keepEarlyTests(Module& module, std::string_view entryPoint, EarlyTestsState state);

}  // namespace vkscope::spirv
