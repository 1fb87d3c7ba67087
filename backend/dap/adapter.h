// Serves one editor with the Debug Adapter Protocol. It holds no analysis: every answer comes from a method.
#pragma once

namespace vkscope::dap {

// `backend` is a socket to one. Returns when the editor disconnects or the input ends. Broken framing is thrown.
void serveEditor(int backend, int input, int output);

}  // namespace vkscope::dap
