// Several captures in one run, and the ways in which a frame can end.
#include <unistd.h>

#include <future>

#include "replay/capture/settings.h"
#include "replay/capture/vkscope.h"
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

Options waiting() { return {.environment = {{capture::kWaitVariable, "1"}}}; }

void trigger() {
  const Outcome outcome = runVkscope({"trigger", std::to_string(getpid())});
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
}

std::string traceNumber(const Scene& scene, uint64_t number) {
  std::string path = scene.tracePath();
  return number == 1 ? path : path.insert(path.rfind('.'), text("-{}", number));
}

void presentColor(Scene& scene, Swapchain& swapchain, Color color) {
  const Image image = swapchain.acquire();
  scene.pass().clear(image, color).store(image);
  swapchain.present();
}

TEST_CASE("each capture of a run starts from what came before it, whether that was captured or not") {
  Scene scene(waiting());
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  const Buffer counts = scene.buffer("counts");
  const auto add = [&](uint32_t amount) {
    scene.write(counts, Words(16, amount));
    scene.dispatch({kAccumulateShader, {storage(totals)}, {amount}});
    scene.dispatch({kAccumulateShader, {storage(counts)}, {1}});
    scene.submit();
  };
  add(1);
  REQUIRE(vkscopeBeginCapture());
  add(10);
  CHECK(vkscopeEndCapture());
  add(100);
  trigger();
  add(1000);
  CHECK_FALSE(vkscopeIsCapturing());
  REQUIRE(vkscopeBeginCapture());
  add(10000);
  CHECK(vkscopeEndCapture());

  uint64_t number = 0;
  for (const auto& [total, count] : {std::pair{11U, 11U}, {1111U, 1001U}, {11111U, 10001U}}) {
    Trace trace(traceNumber(scene, ++number));
    CHECK(trace.words("totals") == Words(16, total));
    CHECK(trace.words("counts") == Words(16, count));
    trace.checkReplay();
    trace.checkSeeking({"totals"});
  }
}

TEST_CASE("a capture that the program ends stays for its work that waits for the host") {
  Scene scene(waiting());
  const Buffer result = scene.buffer("result");
  VkSemaphore go = scene.timeline();
  REQUIRE(vkscopeBeginCapture());
  scene.fill(result, 7);
  scene.submit({.wait = {go, 1}, .waitIdle = false});
  CHECK(vkscopeEndCapture());
  CHECK(vkscopeIsCapturing());
  scene.signalFromHost(go, 1);
  scene.waitIdle();
  CHECK_FALSE(vkscopeIsCapturing());

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == Words(16, 7));
  trace.checkReplay();
}

TEST_CASE("a program with a swapchain is triggered by frames, even before its first") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Scene scene(waiting());
  Swapchain swapchain(scene);
  trigger();
  presentColor(scene, swapchain, kWhite);
  presentColor(scene, swapchain, kBlack);
  trigger();
  presentColor(scene, swapchain, kGreen);

  Trace first(traceNumber(scene, 1));
  CHECK(first.summary().scope == "frame 1");
  CHECK(first.words("color0") == painted(kWhite));
  Trace second(traceNumber(scene, 2));
  CHECK(second.summary().scope == "frame 3");
  CHECK(second.words("color0") == painted(kGreen));
  CHECK(second.checkReplay().presentedImagesVerified == 1);
}

TEST_CASE("one thread waits for a timeline value that comes only after another thread's present") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Options options;
  SUBCASE("all in the capture") { options.frames = "1-2"; }
  SUBCASE("which begins the capture") { options.frames = "2"; }
  SUBCASE("which ends the capture") { options.frames = "1"; }
  Scene scene(options);
  Swapchain swapchain(scene);
  VkSemaphore presented = scene.timeline();
  std::promise<void> started;
  std::future<VkResult> waited = std::async(std::launch::async, [&] {
    const uint64_t value = 1;
    const VkSemaphoreWaitInfo wait{VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, nullptr, 0, 1, &presented, &value};
    started.set_value();
    return vkWaitSemaphores(scene.device(), &wait, UINT64_MAX);
  });
  started.get_future().wait();
  presentColor(scene, swapchain, kWhite);
  scene.submit({.signal = {presented, 1}});
  CHECK(waited.get() == VK_SUCCESS);
  presentColor(scene, swapchain, kGreen);

  scene.captureAndOpen().checkReplay();
}

#ifdef VK_EXT_frame_boundary
TEST_CASE("a frame ends at a frame boundary that says so, whether or not the driver has that extension") {
  VkPhysicalDeviceFrameBoundaryFeaturesEXT feature{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT,
                                                   nullptr, VK_TRUE};
  Scene scene({.frames = "2",
               .extensions = {VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME},
               .features = [&](Features& features) { features.vulkan13.pNext = &feature; }});
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  uint32_t amount = 1;
  for (const bool ends : {false, true, false, true, true}) {
    scene.dispatch({kAccumulateShader, {storage(totals)}, {amount}});
    amount *= 10;
    const std::vector<VkCommandBuffer> commands = scene.take();
    const VkFrameBoundaryEXT boundary{VK_STRUCTURE_TYPE_FRAME_BOUNDARY_EXT, nullptr,
                                      ends ? VkFlags{VK_FRAME_BOUNDARY_FRAME_END_BIT_EXT} : 0};
    const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                            .pNext = &boundary,
                            .commandBufferCount = countOf(commands),
                            .pCommandBuffers = commands.data()};
    require(vkQueueSubmit(scene.queue(), 1, &info, VK_NULL_HANDLE), "vkQueueSubmit");
    scene.waitIdle();
  }

  Trace trace = scene.captureAndOpen();
  CHECK(trace.paths(NodeKind::Submit) == Strings{"frame2/submit3", "frame2/submit4"});
  CHECK(trace.words("totals") == Words(16, 1111));
  trace.checkReplay();
}
#else
TEST_CASE("VK_EXT_frame_boundary") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_frame_boundary"); }
#endif

}  // namespace
}  // namespace vkscope::scenes
