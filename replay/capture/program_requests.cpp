// The layer's end of vkscope.h.

#include "replay/capture/director.h"
#include "replay/capture/vkscope.h"

// The linker makes this the library's entry point. A request from a newer header gets 0.
extern "C" int vkscopeAnswer(int request) {
  using namespace vkscope::capture;
  if (request == VKSCOPE_IS_CAPTURING_) return director().isCapturing();
  bool done = false;
  director().locked([&](Lock& lock) {
    if (request == VKSCOPE_BEGIN_) done = director().beginForProgram();
    if (request == VKSCOPE_END_) done = director().endForProgram(lock);
  });
  return done;
}
