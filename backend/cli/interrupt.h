// Turns Ctrl-C and its kin into a cancellation, so that workers are ended and no file is left half written.
#pragma once

namespace vkscope::cli {

// From now on the first SIGINT, SIGTERM or SIGHUP is only noted, and a second of its kind kills. If a descriptor is
// given, the signal also makes it read as ended, which wakes the main thread if that is waiting for it.
void deferInterrupts(int input = -1);

bool interrupted();

// Dies of the signal that was noted, as a shell expects.
void endIfInterrupted();

}  // namespace vkscope::cli
