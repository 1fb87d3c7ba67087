// Serves one editor with the Debug Adapter Protocol. It holds no analysis: every answer comes from a method.
#pragma once

#include "backend/host.h"

namespace vkscope::dap {

// Returns when the editor disconnects or the input ends. Broken framing is thrown.
void serveEditor(backend::Host& host, const plugins::Caller& caller, int input, int output);

}  // namespace vkscope::dap
