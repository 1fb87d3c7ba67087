#include "replay/launch/launch.h"

#include <chrono>
#include <thread>

#include "replay/launch/supervisor.h"

namespace vkscope::launch {

Result captureProgram(const Request& request) {
  Supervisor supervisor(request);
  while (supervisor.step()) std::this_thread::sleep_for(std::chrono::milliseconds(10));
  return supervisor.finish();
}

}  // namespace vkscope::launch
