// Frames that end in real presents.
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

// Green is the same word in the swapchain's BGRA as in RGBA.
constexpr Color greenOf(uint32_t frame) { return kBlack | frame * 10 << 8; }

void presentFrame(Scene& scene, Swapchain& swapchain, uint32_t frame) {
  const Image image = swapchain.acquire();
  scene.pass("main", PassStyle::RenderPass).clear(image, greenOf(frame)).drawRect(kLeft, kWhite).store(image);
  swapchain.present();
}

TEST_CASE("presented frames from the middle replay to the pixels that were presented") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Scene scene({.frames = "6-8"});
  Swapchain swapchain(scene);
  for (uint32_t frame = 1; frame <= 9; ++frame) presentFrame(scene, swapchain, frame);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.paths(NodeKind::Submit) == Strings{"frame6/submit6", "frame7/submit7", "frame8/submit8"});
  const Strings passes = trace.paths(NodeKind::Pass);
  REQUIRE(passes.size() == 3);
  for (uint32_t index = 0; index < 3; ++index)
    CHECK(trace.words("color0", {.at = passes[index]}) == painted(greenOf(6 + index), {{kLeft, kWhite}}));
  CHECK(trace.checkReplay().presentedImagesVerified == 3);
}

TEST_CASE("a swapchain may be recreated at another size") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Options options;
  SUBCASE("during the capture") { options.frames = "2-4"; }
  SUBCASE("before it") { options.frames = "4"; }
  Scene scene(options);
  Swapchain swapchain(scene);
  presentFrame(scene, swapchain, 1);
  presentFrame(scene, swapchain, 2);
  swapchain.recreate({64, 64});
  swapchain.recreate({kSide, 2 * kSide});
  presentFrame(scene, swapchain, 3);
  presentFrame(scene, swapchain, 4);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("color0") == joined({painted(greenOf(4), {{kLeft, kWhite}}), painted(greenOf(4))}));
  CHECK(trace.checkReplay().presentedImagesVerified == trace.summary().overview.frames);
}

TEST_CASE("an image that is acquired before the capture, and before any is listed, is drawn and presented in it") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Options options;
  SUBCASE("from the start") {}
  SUBCASE("from the middle") { options.frames = "2"; }
  Scene scene(options);
  Swapchain swapchain(scene, Swapchain::Listing::AfterAcquire);
  const Image image = swapchain.acquire();
  scene.endFrame();
  scene.pass().clear(image, kGreen).drawRect(kLeft, kWhite).store(image);
  swapchain.present();

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("color0") == painted(kGreen, {{kLeft, kWhite}}));
  CHECK(trace.checkReplay().presentedImagesVerified == 1);
  trace.checkSeeking({"color0"});
}

TEST_CASE("the preview is the last presented image, though another was written later") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Scene scene;
  Swapchain swapchain(scene);
  presentFrame(scene, swapchain, 1);
  const Image image = swapchain.acquire();
  scene.pass().clear(image, kRed).drawRect(kTop, kBlue).store(image);
  swapchain.present();
  scene.clear(scene.image("later"), kGreen);

  Trace trace = scene.captureAndOpen();
  const auto preview = trace.summary().preview;
  REQUIRE(preview);
  CHECK(preview->presented);
  CHECK(preview->image.format == "VK_FORMAT_B8G8R8A8_UNORM");
  const auto picture = trace.call<protocol::GetPreview>({.encoding = protocol::PictureEncoding::Rgba});
  CHECK(wordsOf(picture.data.bytes) == painted(kRed, {{kTop, kBlue}}));
}

}  // namespace
}  // namespace vkscope::scenes
