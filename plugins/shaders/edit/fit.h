// Whether edited shaders still fit what the program built around them.
#pragma once

#include "plugins/sdk/session.h"
#include "plugins/shaders/edit/compile.h"

namespace vkscope::plugins::shaders {

// Errors for the layouts, the vertex input, the attachments and the neighbouring stages. What the program's own shaders
// get wrong too is left out. Then warnings, for bindings that only the edits use.
Diagnostics checkFit(Session& edited);

}  // namespace vkscope::plugins::shaders
