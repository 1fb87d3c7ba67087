// What becomes of a capture, by how far the program got.
#include <csignal>

#include "tests/replay/launch/attempt.h"

namespace vkscope::launch {
namespace {

using capture::Span;

std::string warningsOf(const Result& result) {
  std::string all;
  for (const std::string& warning : result.warnings) all += warning + "\n";
  return all;
}

TEST_CASE_FIXTURE(Attempt, "a whole run replaces the output and leaves nothing else") {
  const Result result = capture({built("vkscope-compute"), "--count", "2000"});
  CHECK(result.traces == Words{output});
  CHECK(result.program.code == 0);
  CHECK(warningsOf(result).empty());
  CHECK(folder.names() == Words{"out.vkscope"});
  CHECK(countsIn(output).submits == 3);
  CHECK(announced == Words{"Capturing the whole run"});
}

TEST_CASE_FIXTURE(Attempt, "frames from the middle of the demo are announced and kept") {
  const Result result = capture({built("vkscope-demo"), "--frames", "4", "--size", "64x48"}, {.frames = Span{2, 3}});
  CHECK(warningsOf(result).empty());
  CHECK(countsIn(output).frames == 2);
  REQUIRE(announced.size() >= 2);
  CHECK(announced[0] == "Capturing frames 2-3");
  CHECK(announced[1] == "The capture has ended");
}

TEST_CASE_FIXTURE(Attempt, "submits and labels reach the layer") {
  const Words program = subject({"device", "submit", "begin=a b", "submit", "submit", "submit", "end", "submit"});
  capture(program, {.submits = Span{2, 3}});
  CHECK(countsIn(output).submits == 2);
  capture(program, {.label = "a b"});
  CHECK(countsIn(output).submits == 3);
}

TEST_CASE_FIXTURE(Attempt, "a program's failure status comes back with its trace") {
  CHECK(capture(subject({"device", "submit", "status=7"})).program.code == 7);
  CHECK(countsIn(output).submits == 1);
}

TEST_CASE_FIXTURE(Attempt, "a request that makes no sense is refused") {
  CHECK_SAYS(failure({}), "no program");
  CHECK_SAYS(failure({"true"}, {.frames = Span{}, .submits = Span{}}), "only one of");
  CHECK_SAYS(failure({"true"}, {.label = ""}), "--label needs");
}

TEST_CASE_FIXTURE(Attempt, "a program that gets no work done is told how far it came") {
  CHECK_SAYS(failure({"./no such program"}), "cannot start ./no such program: No such file");
  CHECK_SAYS(failure({"true"}), "true never used Vulkan");
  CHECK_SAYS(failure({"false"}), "exited with status 1");
  CHECK_SAYS(failure(subject({"instance"})), "made no device");
  CHECK_SAYS(failure(subject({"device"})), "submitted no work");
  CHECK_SAYS(failure(subject({"device", "crash"})), "killed by signal 6");
}

TEST_CASE_FIXTURE(Attempt, "a frame or submit that never comes is told how many there were") {
  const Words program = subject({"device", "submit", "frame", "frame"});
  CHECK_SAYS(failure(program, {.frames = Span{9, 10}}), "frame 9 never came");
  CHECK_SAYS(failure(program, {.frames = Span{3, 3}}), "after 2 frames");
  CHECK_SAYS(failure(program, {.submits = Span{4, 4}}), "submit 4 never came");
  CHECK_SAYS(failure(program, {.submits = Span{9, 9}}), "after 3 submits");
}

TEST_CASE_FIXTURE(Attempt, "work after the last frame is not a frame") {
  CHECK_SAYS(failure(subject({"device", "frame", "submit"}), {.frames = Span{2, 2}}), "frame 2 never came");
}

TEST_CASE_FIXTURE(Attempt, "a program that never presents is pointed to --submits") {
  for (const uint64_t frame : {1, 5})
    CHECK_SAYS(failure({built("vkscope-compute"), "--count", "10"}, {.frames = Span{frame, frame}}),
               "3 submits: choose among those with --submits");
}

TEST_CASE_FIXTURE(Attempt, "a label that never comes is told which did") {
  CHECK_SAYS(failure({built("vkscope-compute"), "--count", "10"}, {.label = "Prefix"}),
             R"(Its queue labels are "Upload", "Prefix sum", "Read back")");
  CHECK_SAYS(failure(subject({"device", "submit"}), {.label = "bake"}), "\"bake\", nor any other");
  CHECK_SAYS(failure(subject({"device", "group=bake"}), {.label = "bake"}), "in a command buffer");
  CHECK_SAYS(failure(subject({"device", "submit", "begin=bake", "end"}), {.label = "bake"}),
             "no work in the queue label \"bake\"");
}

TEST_CASE_FIXTURE(Attempt, "the layer's own error is passed on, and what it had written is not kept") {
  const std::string message = failure(subject({"device", "submit", "disk-full", "submit"}));
  CHECK_SAYS(message, "abandoned");
  CHECK_SAYS(message, "File too large");
}

TEST_CASE_FIXTURE(Attempt, "a range that came in part is kept with a warning") {
  const Words program = subject({"device", "frame", "frame", "frame"});
  CHECK_SAYS(warningsOf(capture(program, {.frames = Span{2, 4}})), "only part of frames 2-4");
  CHECK(countsIn(output).frames == 2);
  CHECK_SAYS(warningsOf(capture(program, {.submits = Span{3, 9}})), "after 3 submits");
  CHECK(countsIn(output).submits == 1);
  CHECK(warningsOf(capture(program, {.frames = Span{2, 3}})).empty());
}

TEST_CASE_FIXTURE(Attempt, "the frame that a program crashed in is kept with a warning") {
  const Result result = capture(subject({"device", "frame", "submit", "submit", "crash"}), {.frames = Span{2, 2}});
  CHECK(result.program.signal == SIGABRT);
  CHECK_SAYS(warningsOf(result), "cut short");
  CHECK(countsIn(output).submits == 2);
}

TEST_CASE_FIXTURE(Attempt, "a fork that goes on to use Vulkan has its own trace, and leaves its parent's whole") {
  const Words program = subject({"device", "submit", "fork", "device", "submit", "submit", "submit", "exit", "submit"});
  const Result result = capture(program);
  CHECK(warningsOf(result).empty());
  REQUIRE(result.traces.size() == 2);
  CHECK(countsIn(result.traces[0]).submits == 2);
  CHECK(countsIn(result.traces[1]).submits == 3);

  // The child counts its own submits, so only it has a third.
  CHECK(capture(program, {.submits = Span{3, 3}}).traces == Words{output});
}

TEST_CASE_FIXTURE(Attempt, "a program that a script leaves in the background is followed to its end") {
  const Result result =
      capture({"sh", "-c", R"((sleep 0.2; exec "$0" device submit submit) &)", built("launch_subject")});
  CHECK(warningsOf(result).empty());
  CHECK(countsIn(output).submits == 2);
}

TEST_CASE("a signal to the launcher ends the program, and the trace is kept") {
  for (const int signal : {SIGINT, SIGTERM}) {
    Attempt attempt;
    const Result result = attempt.capture(subject({"device", "submit", "signal=" + std::to_string(signal)}));
    CHECK(result.program.signal == signal);
    CHECK(countsIn(attempt.output).submits == 1);
    CHECK(attempt.folder.names() == Words{"out.vkscope"});
  }
}

TEST_CASE_FIXTURE(Attempt, "each process that did work gets a trace, and a probe gets none") {
  const char* script = R"("$0" device; "$0" device submit submit; "$0" instance; "$0" device submit submit submit)";
  const Result result = capture({"sh", "-c", script, built("launch_subject")});
  REQUIRE(result.traces.size() == 2);
  CHECK(result.traces[0] == output);
  CHECK(result.traces[1].starts_with(folder / "out."));
  CHECK(result.traces[1].ends_with(".vkscope"));
  CHECK(countsIn(result.traces[0]).submits + countsIn(result.traces[1]).submits == 5);
  CHECK(folder.names().size() == 2);
}

}  // namespace
}  // namespace vkscope::launch
