// What a proof counts as an output, and what it says when it cannot tell. No test depends on how long anything takes.

#include "tests/replay/proofs/proving.h"
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using api::CallId;
using doctest::Contains;
using engine::SetStoreOp;
using engine::Skip;
using Verdict = engine::Proof::Verdict;

TEST_CASE("what only the next frame reads is an output, and what it overwrites is not") {
  Scene scene({.frames = "2"});
  const Image history = scene.colorImage("history");
  const Image unread = scene.colorImage("unread", {.extent = {8, 8, 1}});
  const Image blurred = scene.colorImage("blurred", {.format = VK_FORMAT_B8G8R8A8_UNORM});
  const Image target = scene.colorImage("target", {.format = VK_FORMAT_R8G8B8A8_SRGB});
  scene.clear(history, kBlack);
  for (const Color color : {kRed, kGreen, kBlue}) {
    scene.pass("blur").clear(blurred).draw(fetching(history)).store(blurred);
    scene.pass("keep").clear(history, color).store(history);
    scene.pass("unread").clear(unread, color).store(unread);
    scene.pass("last").clear(target).draw(fetching(blurred)).store(target);
    scene.endFrame();
  }
  Proving prove(scene);

  CHECK(prove({SetStoreOp{prove.pass("unread"), 0}}) == "identical");
  CHECK(prove({Skip{prove.pass("unread")}}) == "identical");
  const Contains repeated("target differs after the last pass, once the trace's work is repeated");
  CHECK(said(prove({SetStoreOp{prove.pass("keep"), 0}})) == repeated);
  CHECK(said(prove({Skip{prove.pass("keep")}})) == repeated);
}

TEST_CASE("history that takes turns between two images is an output, though no repeat reads it") {
  Scene scene({.frames = "2"});
  const std::array history{scene.colorImage("even"), scene.colorImage("odd")};
  const Image target = scene.colorImage("target", {.format = VK_FORMAT_R8G8B8A8_SRGB});
  scene.clear(history[0], kBlack).clear(history[1], kBlack);
  for (const size_t frame : {1, 2, 3}) {
    scene.pass("keep").clear(history[frame % 2], kRed).store(history[frame % 2]);
    scene.pass("last").clear(target).draw(fetching(history[(frame + 1) % 2])).store(target);
    scene.endFrame();
  }
  Proving prove(scene);
  CHECK(said(prove({SetStoreOp{prove.pass("keep"), 0}})) == Contains("differs"));
}

TEST_CASE("in a still scene, a dispatch cannot go just because its target already holds what it would write") {
  Scene scene({.frames = "2"});
  const Buffer source = scene.bufferOf("source", sequence(16));
  const Buffer between = scene.buffer("between");
  const Buffer unread = scene.buffer("unread", {.size = 128});
  const Buffer result = scene.buffer("result", {.size = 256});
  for (int frame = 0; frame < 3; ++frame) {
    scene.dispatch({kAddShader, {storage(source), storage(between)}, {1}});
    scene.dispatch({kAddShader, {storage(source), storage(unread)}, {1}});
    scene.dispatch({kAddShader, {storage(between), storage(result)}, {1}});
    scene.endFrame();
  }
  Proving prove(scene);
  const auto dispatches = prove.calls(CallId::CmdDispatch);
  CHECK(said(prove({Skip{dispatches.at(0)}})) == Contains("differs: result"));
  CHECK(prove({Skip{dispatches.at(1)}}) == "identical");
}

TEST_CASE("in a still scene, nor can a pass that draws over what it drew a frame before") {
  Scene scene({.frames = "2"});
  const Image panel = scene.colorImage("panel");
  const Image target = scene.colorImage("target", {.format = VK_FORMAT_R8G8B8A8_SRGB});
  scene.clear(panel, kBlue);
  for (int frame = 0; frame < 3; ++frame) {
    scene.pass("redraw").load(panel).drawRect(kLeft, kRed).store(panel);
    scene.pass("empty").load(panel).store(panel);
    scene.pass("last").clear(target).draw(fetching(panel)).store(target);
    scene.endFrame();
  }
  Proving prove(scene);
  CHECK(said(prove({Skip{prove.pass("redraw")}})) == Contains("differs: target"));
  CHECK(prove({Skip{prove.pass("empty")}}) == "identical");
}

TEST_CASE("every present is compared, not only the last") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Scene scene;
  Swapchain swapchain(scene);
  for (const Color color : {kRed, kGreen, kBlue, kWhite, kYellow}) {
    const Image image = swapchain.acquire();
    scene.pass("main").clear(image).drawRect(kLeft, color).store(image);
    swapchain.present();
  }
  Proving prove(scene);
  CHECK(said(prove({Skip{prove.calls(CallId::CmdDraw).at(0)}})) == Contains("differs when it is presented: 128 of"));
}

TEST_CASE("a draw that only an occlusion query sees cannot go") {
  Scene scene({.features = [](Features& features) { features.core.occlusionQueryPrecise = VK_TRUE; }});
  const Image target = scene.colorImage("target");
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_OCCLUSION, 2);
  vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 2);
  scene.pass("main")
      .clear(target)
      .then(
          [&](Commands& commands) { vkCmdBeginQuery(commands.commandBuffer(), pool, 0, VK_QUERY_CONTROL_PRECISE_BIT); })
      .drawRect(kLeft, kBlack)
      .then([&](Commands& commands) { vkCmdEndQuery(commands.commandBuffer(), pool, 0); })
      .store(target);
  Proving prove(scene);
  CHECK(said(prove({Skip{prove.calls(CallId::CmdDraw).at(0)}})) == Contains("differs in its results"));
}

TEST_CASE("an output that differs from replay to replay neither blames a fix nor vouches for it") {
  Scene scene;
  const Buffer stamp = scene.buffer("stamp");
  const Buffer clock = scene.buffer("clock");
  const Image target = scene.colorImage("target");
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_TIMESTAMP, 1);
  vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
  vkCmdWriteTimestamp(scene.commandBuffer(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
  scene.fill(stamp, 1, 0, 8).barrier();
  vkCmdCopyQueryPoolResults(scene.commandBuffer(), pool, 0, 1, stamp.handle, 0, 8,
                            VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WAIT_BIT);
  scene.copy(stamp, clock);
  // The fix could change this one too, and does not: that says nothing of the clock.
  const Buffer steady = scene.buffer("steady");
  const VkBufferCopy pastTheStamp{16, 0, 16};
  vkCmdCopyBuffer(scene.commandBuffer(), stamp.handle, steady.handle, 1, &pastTheStamp);
  scene.pass("main").clear(target).drawRect(kLeft, kRed).drawRect(kAll, kGreen).store(target);
  scene.read(clock);
  scene.read(steady);
  Proving prove(scene);

  CHECK(prove({Skip{prove.calls(CallId::CmdDraw).at(0)}}) == "identical");
  CHECK(prove({Skip{prove.calls(CallId::CmdFillBuffer).at(0)}}) ==
        "inconclusive: clock, which the fix could change, differs between unedited replays too");
}

TEST_CASE("a proof that compares nothing is inconclusive") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass("main").clear(target).drawRect(kLeft, kRed);
  Proving prove(scene);
  CHECK(prove({Skip{prove.calls(CallId::CmdDraw).at(0)}}) == "inconclusive: the trace has no steady output to compare");
}

TEST_CASE("one request tries each fix alone, times those that hold, reports progress and can be cancelled") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass("main").clear(target).drawRect(kLeft, kRed).drawRect(kAll, kGreen).store(target);
  Proving prove(scene);
  const auto draws = prove.calls(CallId::CmdDraw);
  const engine::Plan plan{.prove = engine::ProofRequest{{{{Skip{draws.at(1)}}},
                                                         {{SetStoreOp{draws.at(0), 0}}},
                                                         {{Skip{draws.at(0)}}},
                                                         {{Skip{draws.at(0)}}, false},
                                                         {{Skip{prove.model.tree().size()}}}}}};
  const std::vector<engine::Proof> proofs = prove.worker.run(plan, {}).proofs;

  REQUIRE(proofs.size() == 5);
  CHECK(proofs[0].verdict == Verdict::Differs);
  CHECK(proofs[0].resource == prove.id("target"));
  CHECK(proofs[0].node > draws.at(1));
  CHECK_FALSE(proofs[0].time);
  CHECK(said(proofs[1].reason) == Contains("is no render pass"));
  CHECK(proofs[2].verdict == Verdict::Identical);
  CHECK(proofs[2].bytesCompared == proofs[2].outputsCompared * kSide * kSide * sizeof(Color));
  const engine::TimeSaved time = proofs[2].time.value_or(engine::TimeSaved());
  CHECK(time.originalNs > 0);
  CHECK(time.lowNs <= time.ns);
  CHECK(time.ns <= time.highNs);
  CHECK(proofs[3].verdict == Verdict::Identical);
  CHECK_FALSE(proofs[3].time);
  CHECK(proofs[4].verdict == Verdict::CannotApply);

  const engine::Plan many{.prove = engine::ProofRequest{std::vector<engine::Fix>(2000, {{Skip{draws.at(0)}}})}};
  double reached = 0;
  const Monitor impatient{.progress = [&](std::string_view, double fraction) { reached = fraction; },
                          .cancelled = [&] { return reached > 0; }};
  CHECK_THROWS_WITH(prove.worker.run(many, impatient), "cancelled");
}

}  // namespace
}  // namespace vkscope::scenes
