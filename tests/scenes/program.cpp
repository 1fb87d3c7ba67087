#include "tests/scenes/program.h"

#include "replay/base/file.h"
#include "replay/base/process.h"
#include "tests/support/temporary_folder.h"

namespace vkscope::scenes {
namespace {

std::string textOf(const File& file) {
  const Bytes bytes = readFile(file.name());
  return {bytes.begin(), bytes.end()};
}

}  // namespace

Outcome run(const std::vector<std::string>& arguments) {
  const test::TemporaryFolder folder;
  const File output = File::createNew(folder / "output");
  const File errors = File::createNew(folder / "errors");
  Process process({.arguments = arguments, .descriptors = {{1, output.descriptor()}, {2, errors.descriptor()}}});
  const int status = process.wait().code;
  return {status, textOf(output), textOf(errors)};
}

bool isOnPath(const std::string& program) { return run({"sh", "-c", "command -v " + program}).status == 0; }

}  // namespace vkscope::scenes
