// The summary's counts, memory totals and preview.
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("the overview counts each execution of a command") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Buffer totals = scene.buffer("totals");
  VkCommandBuffer recorded = scene.record([&](Commands& commands) {
    commands.fill(totals, 0).dispatch({kAccumulateShader, {storage(totals)}, {1}});
    commands.dispatch({kAccumulateShader, {storage(totals)}, {1}});
    commands.pass().clear(target).inSecondaries().drawTriangle().drawTriangle().drawTriangle().store(target);
  });
  for (int frame = 0; frame < 2; ++frame) {
    scene.submit({.recorded = {recorded}});
    scene.submit({.recorded = {recorded}});
    scene.endFrame();
  }

  const protocol::Overview overview = scene.captureAndOpen().summary().overview;
  const uint64_t runs = 4;
  CHECK(overview.frames == 2);
  CHECK(overview.submits == runs + 2);
  CHECK(overview.commandBuffers == runs * (1 + 3) + 2);
  CHECK(overview.renderPasses == runs);
  CHECK(overview.computePasses == runs * 2);
  CHECK(overview.transferPasses == runs);
  CHECK(overview.draws == runs * 3);
  CHECK(overview.dispatches == runs * 2);
  CHECK(overview.transfers == runs);
}

TEST_CASE("memory is totalled by type, with shared bytes once and what the work never reaches apart") {
  Scene scene({.submits = "2"});
  scene.destroy(scene.buffer("gone before the capture", {.size = 1 << 16}));
  VkDeviceMemory memory = scene.allocate(1 << 16);
  const Buffer whole = scene.buffer("whole", {.size = 4096, .place = {memory, 0}});
  const Buffer part = scene.buffer("part", {.size = 1024, .place = {memory, 1024}});
  const Buffer idle = scene.buffer("idle", {.size = 8192});
  const Image texture = scene.image("texture", {.extent = {64, 32, 1}, .mips = 3});
  const Image color = scene.colorImage("color");
  const Image depth = scene.depthImage("depth");
  scene.clear(texture, kRed).fill(idle, 1);
  scene.submit();
  scene.fill(whole, 1).fill(part, 2);
  scene.pass().clear(color).clear(depth).draw(fetching(texture)).store(color);

  const protocol::MemorySummary totals = scene.captureAndOpen().summary().memory;
  CHECK(totals.buffers.count == 3);
  CHECK(totals.buffers.bytes == whole.footprint + idle.footprint);
  CHECK(totals.textures.count == 1);
  CHECK(totals.textures.bytes == texture.footprint);
  CHECK(totals.attachments.count == 2);
  CHECK(totals.attachments.bytes == color.footprint + depth.footprint);
  CHECK(totals.total.count == 6);
  CHECK(totals.total.bytes == whole.footprint + idle.footprint + texture.footprint + color.footprint + depth.footprint);
  CHECK(totals.unused.count == 1);
  CHECK(totals.unused.bytes == idle.footprint);
}

TEST_CASE("with no present, the preview is the last image written") {
  Options options;
  SUBCASE("in the whole run") {}
  SUBCASE("in a submit from the middle") { options = {.submits = "2"}; }
  Scene scene(options);
  const Image last = scene.colorImage("last");
  const Image earlier = scene.colorImage("earlier");
  const Image depth = scene.depthImage("depth");
  scene.submit();
  scene.pass().clear(earlier, kGreen).store(earlier);
  scene.pass().clear(last, kBlue).clear(depth).drawRect(kTop, kRed).store(last).store(depth);
  CHECK(scene.read(earlier) == painted(kGreen));

  Trace trace = scene.captureAndOpen();
  const auto preview = trace.summary().preview;
  REQUIRE(preview);
  CHECK(preview->resource == "last");
  CHECK_FALSE(preview->presented);
  const auto picture = trace.call<protocol::GetPreview>({.encoding = protocol::PictureEncoding::Rgba});
  CHECK(picture.width == kSide);
  CHECK(wordsOf(picture.data.bytes) == painted(kBlue, {{kTop, kRed}}));
}

TEST_CASE("a trace that writes no image has no preview, and none has a profile") {
  Scene scene;
  scene.fill(scene.buffer("buffer"), 1);

  const protocol::Summary summary = scene.captureAndOpen().summary();
  CHECK(summary.overview.transfers == 1);
  CHECK_FALSE(summary.preview);
  CHECK_FALSE(summary.performance);
}

}  // namespace
}  // namespace vkscope::scenes
