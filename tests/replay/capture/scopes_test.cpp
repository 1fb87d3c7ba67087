// Which part of a run each scope captures, and the numbers that its frames and submits keep.
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

// Each step adds its own decimal digit, so a total says exactly which steps have run.
struct Tally {
  Scene& scene;
  Buffer totals = scene.bufferOf("totals", Words(16, 0));

  void add(uint32_t amount) const { scene.dispatch({kAccumulateShader, {storage(totals)}, {amount}}); }
  void submit(uint32_t amount) const {
    add(amount);
    scene.submit();
  }
  void frame(uint32_t amount) const {
    add(amount);
    scene.endFrame();
  }
};

// Without the host's own calls, which stand beside the submits.
Strings topOf(Trace& trace) {
  Strings paths;
  for (const protocol::Node& node : trace.call<protocol::ListChildren>().nodes)
    if (node.kind != NodeKind::Call) paths.push_back(node.path);
  return paths;
}

TEST_CASE("frames from the middle start from what the earlier ones left, and keep their numbers") {
  Scene scene({.frames = "3-4"});
  const Tally tally{scene};
  for (const uint32_t amount : {1, 10, 100, 1000, 10000}) {
    tally.submit(amount);
    tally.frame(amount);
  }
  CHECK(scene.read(tally.totals) == Words(16, 22222));

  Trace trace = scene.captureAndOpen();
  CHECK(trace.summary().scope == "frames 3-4");
  CHECK(trace.summary().overview.frames == 2);
  CHECK(topOf(trace) == Strings{"frame3", "frame4"});
  CHECK(trace.paths(NodeKind::Submit) ==
        Strings{"frame3/submit5", "frame3/submit6", "frame4/submit7", "frame4/submit8"});
  CHECK(trace.words("totals", {.at = "frame3/submit5"}) == Words(16, 122));
  CHECK(trace.words("totals", {.at = "frame3"}) == Words(16, 222));
  CHECK(trace.words("totals") == Words(16, 2222));
  trace.checkReplay();
}

TEST_CASE("the first frame includes the work that sets the program up") {
  Scene scene({.frames = "1"});
  const Tally tally{scene};
  tally.submit(1);
  tally.frame(10);
  tally.frame(100);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.paths(NodeKind::Submit) == Strings{"frame1/submit1", "frame1/submit2"});
  CHECK(trace.words("totals") == Words(16, 11));
  trace.checkReplay();
}

TEST_CASE("a range of frames that outlasts the program holds those that came") {
  Scene scene({.frames = "2-9"});
  const Tally tally{scene};
  for (const uint32_t amount : {1, 10, 100}) tally.frame(amount);

  Trace trace = scene.captureAndOpen();
  CHECK(topOf(trace) == Strings{"frame2", "frame3"});
  CHECK(trace.words("totals") == Words(16, 111));
  CHECK(trace.call<protocol::VerifyReplay>().verdict == protocol::Verdict::Identical);
}

TEST_CASE("a range of submits is whole as soon as it ends, while the program runs on") {
  Scene scene({.submits = "2-3"});
  const Tally tally{scene};
  for (const uint32_t amount : {1, 10, 100, 1000}) tally.submit(amount);

  Trace trace(scene.tracePath());
  CHECK(trace.summary().scope == "submits 2-3");
  CHECK(topOf(trace) == Strings{"submit2", "submit3"});
  CHECK(trace.words("totals", {.at = "submit2"}) == Words(16, 11));
  CHECK(trace.words("totals") == Words(16, 111));
  trace.checkReplay();

  tally.add(10000);
  CHECK(scene.read(tally.totals) == Words(16, 11111));
}

TEST_CASE("a label captures the first stretch inside it, through the labels nested in it") {
  Scene scene({.label = "bake"});
  const Tally tally{scene};
  scene.beginQueueLabel("baked goods");
  tally.submit(1);
  scene.endQueueLabel();
  scene.beginQueueLabel("bake");
  scene.beginQueueLabel("inner");
  tally.submit(10);
  scene.endQueueLabel();
  tally.submit(100);
  scene.endQueueLabel();
  tally.submit(1000);
  scene.beginQueueLabel("bake");
  tally.submit(10000);
  scene.endQueueLabel();

  Trace trace = scene.captureAndOpen();
  const Strings submits = trace.paths(NodeKind::Submit);
  REQUIRE(submits.size() == 2);
  CHECK(submits[0].ends_with("submit2"));
  CHECK(submits[1].ends_with("submit3"));
  CHECK(trace.paths(NodeKind::Submit, trace.pathOf(NodeKind::Group, "inner")) == Strings{submits[0]});
  CHECK(trace.words("totals") == Words(16, 111));
  trace.checkReplay();
}

TEST_CASE("a program that never presents has no frames, and its submits are at the top") {
  Scene scene;
  const Tally tally{scene};
  for (const uint32_t amount : {1, 10, 100}) tally.submit(amount);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.summary().scope == "the whole run");
  CHECK(trace.summary().overview.frames == 0);
  CHECK(topOf(trace) == Strings{"submit1", "submit2", "submit3"});
  CHECK(trace.words("totals") == Words(16, 111));
  trace.checkReplay();
}

TEST_CASE("the whole run holds every frame, and the work after the last") {
  Scene scene;
  const Tally tally{scene};
  tally.frame(1);
  tally.frame(10);
  tally.submit(100);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.summary().overview.frames == 2);
  CHECK(trace.summary().overview.submits == 3);
  CHECK(trace.words("totals", {.at = "frame2"}) == Words(16, 11));
  CHECK(trace.words("totals") == Words(16, 111));
  trace.checkReplay();
}

TEST_CASE("a capture that begins while earlier work is in flight starts from that work's result") {
  Scene scene({.submits = "2"});
  const Tally tally{scene};
  VkFence fence = scene.fence();
  VkSemaphore earlier = scene.semaphore();
  tally.add(1);
  scene.submit({.signal = {earlier}, .fence = fence, .waitIdle = false});
  tally.add(10);
  scene.submit({.wait = {earlier}, .waitIdle = false});
  REQUIRE(vkWaitForFences(scene.device(), 1, &fence, VK_TRUE, UINT64_MAX) == VK_SUCCESS);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("totals") == Words(16, 11));
  trace.checkReplay();
}

}  // namespace
}  // namespace vkscope::scenes
