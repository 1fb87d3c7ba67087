// Changes what a trace holds, to see how a replay answers.
#pragma once

#include "tests/scenes/trace.h"

namespace vkscope::scenes {

// A copy of the trace, beside it, in which the first stored contents of a buffer that hold `from` hold `to` there
// instead. What the program produced stays as it was. The two must be of one size.
Trace withChangedInput(const Trace& trace, const Words& from, const Words& to);

}  // namespace vkscope::scenes
