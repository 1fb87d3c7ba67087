#include "tests/backend/examples.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("with no driver, the summary has the counts, the memory and the program's own picture") {
  const test::TemporaryFolder folder;
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image texture = scene.image("never used");
  const Buffer buffer = scene.buffer("buffer", {.size = 4096});
  for (const Color color : {kGreen, kRed}) {
    scene.fill(buffer, 1);
    scene.pass("main").clear(target, kBlue).drawRect(kTop, kWhite).drawRect(kTop, color).store(target);
    scene.endFrame();
  }
  test::Served served(test::noDriver());
  served.call<protocol::OpenTrace>({.path = scene.capture()});

  const protocol::Summary summary = served.call<protocol::GetSummary>({});
  CHECK(encode(summary.overview).text == encode(protocol::Overview{.frames = 2,
                                                                   .submits = 2,
                                                                   .commandBuffers = 2,
                                                                   .renderPasses = 2,
                                                                   .transferPasses = 2,
                                                                   .draws = 4,
                                                                   .transfers = 2})
                                             .text);
  CHECK(summary.memory.buffers.bytes == buffer.footprint);
  CHECK(summary.memory.textures.bytes == texture.footprint);
  CHECK(summary.memory.attachments.bytes == target.footprint);
  CHECK(summary.memory.total.count == 3);
  CHECK(summary.memory.unused.count == 1);
  CHECK_FALSE(summary.performance);
  CHECK(served.call<protocol::GetSummary>({.insights = false}).insights.empty());
  CHECK(summary.preview.value_or(protocol::Preview{}).resource == "target");

  const Words expected = painted(kBlue, {{kTop, kRed}});
  CHECK(test::pixelsOfPng(served.call<protocol::GetPreview>({}).data.bytes) == expected);
  const auto small = served.call<protocol::GetPreview>({.maxWidth = 2, .encoding = protocol::PictureEncoding::Rgba});
  CHECK(wordsOf(small.data.bytes) == Words{kRed, kRed, kBlue, kBlue});
  served.call<protocol::SavePreview>({.file = folder / "preview.png"});
  CHECK(test::pixelsOfPng(test::readFile(folder / "preview.png")) == expected);
  CHECK(served.workers().empty());
}

TEST_CASE("a presented image is opaque in a picture, and exact in its bytes") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  const test::TemporaryFolder folder;
  Scene scene;
  Swapchain swapchain(scene);
  const Image image = swapchain.acquire();
  scene.pass("main").clear(image, 0x400000ff).store(image);
  swapchain.present();
  Trace trace = scene.captureAndOpen();

  const auto preview = trace.summary().preview.value_or(protocol::Preview{});
  CHECK(preview.presented);
  CHECK(test::pixelsOfPng(trace.call<protocol::GetPreview>().data.bytes) == painted(kRed));
  trace.call<protocol::SaveResource>({.resource = preview.resourceId, .file = folder / "saved.png"});
  CHECK(test::pixelsOfPng(test::readFile(folder / "saved.png")) == painted(kRed));
  CHECK(trace.words(preview.resourceId) == painted(0x40ff0000));
}

TEST_CASE("a trace that writes no image says why it has no preview") {
  Trace trace(test::computeTrace());
  CHECK_FALSE(trace.summary().preview);
  CHECK(trace.refusal<protocol::GetPreview>({}).find("has no preview") != std::string::npos);
}

}  // namespace
}  // namespace vkscope::scenes
