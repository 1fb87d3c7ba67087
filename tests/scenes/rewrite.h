// Changes what a trace holds, to see how a replay answers.
#pragma once

#include "tests/scenes/trace.h"

namespace vkscope::scenes {

// A copy of the trace, beside it, in which the first stored contents of a buffer that hold `from` hold `to` there
// instead. What the program produced stays as it was. The two must be of one size.
Trace withChangedInput(const Trace& trace, const Words& from, const Words& to);

// The same, without one draw. They count from 0, through the recordings in the trace's order.
Trace withoutDraw(const Trace& trace, size_t index);

}  // namespace vkscope::scenes
