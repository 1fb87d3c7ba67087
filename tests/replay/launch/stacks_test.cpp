// Call stacks are checked against the lines that the compiler itself reports.

#include <doctest/doctest.h>

#include <algorithm>
#include <fstream>

#include "replay/launch/launch.h"
#include "replay/model/model.h"
#include "tests/support/temporary_folder.h"

namespace vkscope::launch {
namespace {

std::string lineOf(const model::StackFrame& frame) {
  std::ifstream source(frame.file);
  std::string line;
  for (uint32_t number = 0; number < frame.line; ++number) std::getline(source, line);
  return line;
}

std::string capture(const test::TemporaryFolder& folder, bool stacks) {
  Request request{.program = {COMPUTE_PROGRAM}, .output = folder / "compute.vkscope", .descriptors = {{1, 2}}};
  request.stacks = stacks;
  return captureProgram(request).traces.at(0);
}

TEST_CASE("each command and call has the program's stack, down to the line that made it") {
  const test::TemporaryFolder folder;
  const model::Model model(File::openToRead(capture(folder, true)));
  CHECK(folder.names() == std::vector<std::string>{"compute.vkscope"});
  CHECK(!model.cutShort());

  size_t checked = 0;
  for (model::NodeIndex node = 0; node < model.tree().size(); ++node) {
    const model::NodeKind kind = model.tree()[node].kind;
    if (kind != model::NodeKind::Dispatch && kind != model::NodeKind::Submit) continue;
    const std::vector<model::StackFrame> stack = model.stackOf(node);
    REQUIRE(!stack.empty());
    CHECK(stack[0].module == "vkscope-compute");
    CHECK(stack[0].inProject);
    // A call in tail position leaves no frame of its own, so the line may be that of its caller.
    const std::string line = lineOf(stack[0]);
    INFO(stack[0].file, ":", stack[0].line, ": ", line);
    const bool names = line.find(api::nameOf(model.tree()[node].call)) != std::string::npos;
    CHECK((names || line.find("dispatch(") != std::string::npos));
    CHECK(std::ranges::count(stack, "main", &model::StackFrame::function) == 1);
    CHECK(!stack.back().inProject);
    ++checked;
  }
  CHECK(checked == model.counts().dispatches + model.counts().submits);
  CHECK(checked > 0);
}

TEST_CASE("without --stacks there are none") {
  const test::TemporaryFolder folder;
  const model::Model model(File::openToRead(capture(folder, false)));
  REQUIRE(model.counts().dispatches > 0);
  for (model::NodeIndex node = 0; node < model.tree().size(); ++node) CHECK(model.stackOf(node).empty());
}

}  // namespace
}  // namespace vkscope::launch
