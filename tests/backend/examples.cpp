#include "tests/backend/examples.h"

#include "replay/base/error.h"
#include "tests/support/temporary_folder.h"

namespace vkscope::test {
namespace {

struct ComputeRun {
  ComputeRun() {
    const ExitStatus status =
        Process({.arguments = {builtProgram("vkscope"), "capture", "-o", trace, "--", builtProgram("vkscope-compute"),
                               "--count", std::to_string(kComputeCount), "--output", folder / "totals"}})
            .wait();
    if (status.code != 0) fail(ErrorCode::Io, "the capture {}", status.describe());
    output = readFile(folder / "totals");
  }

  TemporaryFolder folder;
  std::string trace = folder / "compute.vkscope";
  Bytes output;
};

const ComputeRun& computeRun() {
  static const ComputeRun kRun;
  return kRun;
}

}  // namespace

const std::string& computeTrace() { return computeRun().trace; }

const Bytes& computeOutput() { return computeRun().output; }

Environment noDriver() { return {{"VK_DRIVER_FILES", "/nonexistent/driver.json"}}; }

}  // namespace vkscope::test
