// Serves the Model Context Protocol to one agent, as a message a line.
#pragma once

#include <functional>

#include "backend/host.h"
#include "backend/mcp/settings.h"

namespace vkscope::mcp {

// Returns when the input has ended and its requests are answered. Once `stopping` holds, they are cancelled. It does
// not own the descriptors.
void serveAgent(backend::Host& host, const Settings& settings, int input, int output,
                const std::function<bool()>& stopping);

}  // namespace vkscope::mcp
