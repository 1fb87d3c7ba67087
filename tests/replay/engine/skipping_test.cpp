// The plan edit that leaves work out, through the real worker.

#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

Words skipping(Trace& trace, const std::string& resource, const Strings& nodes) {
  const test::TemporaryFolder folder;
  CHECK(
      trace.call<protocol::SaveResource>({.resource = resource, .file = folder / "out.bin", .skip = nodes}).warnings ==
      Strings());
  return wordsOf(readFile(folder / "out.bin"));
}

TEST_CASE("a skipped dispatch is left out of that replay, and of no other") {
  Scene scene;
  const Buffer totals = scene.bufferOf("totals", Words(16));
  for (const uint32_t amount : {1, 10, 100}) scene.dispatch({kAccumulateShader, {storage(totals)}, {amount}});
  Trace trace = scene.captureAndOpen();
  const Strings dispatches = trace.paths(NodeKind::Dispatch);

  CHECK(trace.words("totals", {.at = dispatches[1]}) == Words(16, 11));
  CHECK(skipping(trace, "totals", {dispatches[1]}) == Words(16, 101));
  CHECK(trace.words("totals") == Words(16, 111));
  CHECK(skipping(trace, "totals", {dispatches[0], dispatches[2]}) == Words(16, 10));
  CHECK(trace.words("totals", {.at = dispatches[0]}) == Words(16, 1));
  CHECK(skipping(trace, "totals", trace.paths(NodeKind::Submit)) == Words(16, 0));
  trace.checkSeeking({"totals"});

  const auto refusal = [&](const std::string& node) {
    return trace.refusal<protocol::SaveResource>({.resource = "totals", .file = "unused.bin", .skip = Strings{node}});
  };
  CHECK(refusal("") == "the path of a node to skip is empty");
  CHECK(refusal(trace.paths(NodeKind::Call).back()).find("cannot be skipped") != std::string::npos);
}

TEST_CASE("a skipped render pass neither clears nor draws, and a skipped draw leaves the rest of its pass") {
  for (const PassStyle style : {PassStyle::Dynamic, PassStyle::RenderPass}) {
    Scene scene;
    const Image target = scene.colorImage("target");
    scene.pass("first", style).clear(target, kBlue).store(target);
    scene.pass("second", style).clear(target, kBlack).drawRect(kLeft, kRed).store(target);
    scene.pass("third", style).load(target).drawRect(kMiddle, kGreen).store(target);
    Trace trace = scene.captureAndOpen();
    CHECK(skipping(trace, "target", {trace.pathOf(NodeKind::Pass, "second")}) == painted(kBlue, {{kMiddle, kGreen}}));
    CHECK(skipping(trace, "target", {trace.pathOf(NodeKind::Pass, "third")}) == painted(kBlack, {{kLeft, kRed}}));
    CHECK(skipping(trace, "target", {trace.paths(NodeKind::Draw).at(0)}) == painted(kBlack, {{kMiddle, kGreen}}));
    // This also reads the validation layer's log of all the replays before it.
    CHECK(trace.words("target") == painted(kBlack, {{kLeft, kRed}, {kMiddle, kGreen}}));
  }
}

}  // namespace
}  // namespace vkscope::scenes
