#include "backend/cli/local_backend.h"

#include <algorithm>

#include "backend/cli/interrupt.h"
#include "backend/cli/terminal.h"

namespace vkscope::cli {

LocalBackend::TerminalCaller::TerminalCaller() {
  caller_.monitor.cancelled = interrupted;
  if (Terminal(stderr).interactive())
    caller_.monitor.progress = [this](const std::string& message, double fraction) { show(message, fraction); };
  // Until there is a worker to end, a signal may as well kill at once.
  caller_.longWorkBegins = [this] {
    deferInterrupts();
    caller_.monitor.progress("Starting", 0);
  };
}

LocalBackend::TerminalCaller::~TerminalCaller() {
  if (!shown_.empty()) Terminal(stderr).status("");
}

void LocalBackend::TerminalCaller::show(const std::string& message, double fraction) {
  const auto percentage = static_cast<int>(std::clamp(fraction, 0.0, 1.0) * 100);
  std::string line;
  for (int step = 5; step <= 100; step += 5) line += step <= percentage ? "█" : "░";
  line += text(" {:3}%  {}", percentage, message);
  if (line != shown_) Terminal(stderr).status(shown_ = line);
}

}  // namespace vkscope::cli
