#include "backend/cli/local_backend.h"

#include "backend/cli/interrupt.h"

namespace vkscope::cli {

LocalBackend::TerminalCaller::TerminalCaller() {
  caller_.monitor.cancelled = interrupted;
  caller_.monitor.progress = [this](const std::string& message, double fraction) { bar_.show(message, fraction); };
  // Until there is a worker to end, a signal may as well kill at once.
  caller_.longWorkBegins = [this] {
    deferInterrupts();
    caller_.monitor.progress("Starting", 0);
  };
}

}  // namespace vkscope::cli
