#include "tests/plugins/insights/found.h"
#include "tests/scenes/old_driver.h"
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

constexpr const char* kMixShader = R"(
  layout(binding = 0) uniform sampler2D present;
  layout(binding = 1) uniform sampler2D past;
  layout(location = 0) out vec4 color;
  void main() {
    const ivec2 pixel = ivec2(gl_FragCoord.xy);
    color = mix(texelFetch(present, pixel, 0), texelFetch(past, pixel, 0), 0.5);
  })";

TEST_CASE("a lean frame gets no warning from any rule, however many frames are captured") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  SKIP_ON_MESA_22("crashes at a query after a push to graphics stages with no graphics pipeline bound");
  std::string frames;
  SUBCASE("one") { frames = "3"; }
  SUBCASE("two") { frames = "2-3"; }
  SUBCASE("from the start") { frames = "1-4"; }
  Scene scene({.frames = frames});
  Swapchain swapchain(scene);
  const Image shadows = scene.depthImage("shadows");
  const Image depth = scene.depthImage("depth");
  const Image lit = scene.colorImage("lit");
  const std::array history{scene.colorImage("history a"), scene.colorImage("history b")};
  scene.clear(history[1], kBlack);
  for (size_t frame = 0; frame < 4; ++frame) {
    const Image& smooth = history[frame % 2];
    const Image screen = swapchain.acquire();
    scene.pass("shadows").clear(shadows).drawTriangle().store(shadows);
    scene.pass("light").clear(lit).clear(depth).draw(fetching(shadows, kLeft)).store(lit);
    scene.pass("smooth")
        .discard(smooth)
        .draw({.fragment = kMixShader, .bindings = {sampled(lit), sampled(history[1 - (frame % 2)])}})
        .store(smooth);
    scene.pass("show").discard(screen).draw(fetching(smooth)).store(screen);
    swapchain.present();
  }
  Trace trace = scene.captureAndOpen();

  const auto list = trace.call<protocol::ListInsights>({.prove = true, .measure = false});
  Strings warnings;
  for (const protocol::Insight& each : list.insights)
    if (each.severity != protocol::InsightSeverity::Note) warnings.push_back(text("{}: {}", each.rule, each.message));
  CHECK(warnings == Strings{});
  CHECK(list.withdrawn == 0);
  for (const protocol::RuleNotRun& each : list.notRun) CHECK_MESSAGE(each.rule == "register-spills", each.reason);
}

}  // namespace
}  // namespace vkscope::scenes
