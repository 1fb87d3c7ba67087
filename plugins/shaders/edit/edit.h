// The methods that edit shaders, and those that tell what the edits change.
#pragma once

#include "plugins/sdk/methods.h"

namespace vkscope::plugins::shaders {

void addEditMethods(Methods& methods);
void addEditEffectMethods(Methods& methods);

// The trace as the edits and reverts that were asked for before this request leave it. It begins the long work.
std::shared_ptr<Session> sessionAfterEdits(Context& context, const std::optional<std::string>& trace);

}  // namespace vkscope::plugins::shaders
