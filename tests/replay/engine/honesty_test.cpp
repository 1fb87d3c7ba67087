// Cases in which a replay could be wrong without anyone noticing.

#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

TEST_CASE("contents that the trace failed to store are not excused as undefined") {
  Scene scene({.submits = "2"});
  const Image samples =
      scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT, .usage = VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT});
  const Image target = scene.colorImage("target");
  scene.pass().clear(samples, kBlue).store(samples);
  scene.submit();
  scene.pass().load(samples).drawRect(kLeft, kRed).resolve(samples, target);

  const Outcome outcome = runVkscope({"replay", scene.capture()});
  CHECK(outcome.status == 1);
  CHECK(outcome.errors.find("cannot be copied from") != std::string::npos);
}

TEST_CASE("work queued behind a wait for the host has the contents of what it is first to use") {
  Scene scene;
  const Buffer source = scene.bufferOf("source", sequence(16, 7));
  const Buffer result = scene.buffer("result");
  const Image linear = scene.image("linear", {.extent = {16, 1, 1}, .preinitialized = true});
  const Buffer texels = scene.buffer("texels");
  uint32_t* mapping = scene.map(linear.place);
  VkSemaphore ready = scene.timeline();
  scene.copy(linear, texels);
  scene.submit({.wait = {ready, 1}, .waitIdle = false});
  scene.copy(source, result);
  scene.submit({.waitIdle = false});
  std::ranges::copy(sequence(16, 30), mapping);
  scene.signalFromHost(ready, 1);
  scene.waitIdle();

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, 7));
  CHECK(trace.words("texels") == sequence(16, 30));
  trace.checkReplay();
}

TEST_CASE("a capture that is due while a queue waits for the host is put off, however much is queued behind") {
  constexpr int kQueued = 20;
  Scene scene({.submits = text("{}-{}", kQueued + 2, kQueued + 3)});
  const Buffer result = scene.buffer("result");
  VkSemaphore ready = scene.timeline();
  VkSemaphore reached = scene.timeline(1);
  scene.submit({.wait = {ready, 1}, .waitIdle = false});
  for (int i = 0; i <= kQueued; ++i) scene.submit({.wait = {reached, 1}, .waitIdle = false});
  scene.signalFromHost(ready, 1);
  scene.fill(result, 5);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.paths(NodeKind::Submit) == Strings{text("submit{}", kQueued + 3)});
  CHECK(trace.words("result") == Words(16, 5));
}

TEST_CASE("a resource cannot be read outside its life, and freed memory comes back for the next replay") {
  Scene scene;
  for (const uint32_t round : {1, 2, 3}) {
    const Buffer buffer = scene.buffer(text("round {}", round));
    scene.fill(buffer, round);
    scene.submit();
    scene.destroy(round == 2 ? static_cast<void*>(buffer.place.memory) : buffer.handle);
  }

  Trace trace = scene.captureAndOpen();
  trace.checkReplay();
  for (const uint32_t round : {3, 1, 2}) CHECK(trace.words(text("round {}", round)) == Words(16, round));
  const test::TemporaryFolder folder;
  const auto refusalAt = [&](const char* at) {
    return trace.refusal<protocol::SaveResource>({.resource = "round 2", .at = at, .file = folder / "out.bin"});
  };
  CHECK(refusalAt("submit1").find("does not exist yet") != std::string::npos);
  CHECK(refusalAt("submit3").find("no longer exists") != std::string::npos);
}

}  // namespace
}  // namespace vkscope::scenes
