// Work may name an image that the layer must not read, since reading changes layouts.

#include <algorithm>

#include "replay/model/model.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

bool storesContentsOf(const std::string& trace, const std::string& name) {
  const model::Model model(File::openToRead(trace));
  return std::ranges::any_of(model.steps(), [&](const model::Step& step) {
    return !step.isBatch() && step.record.call == api::CallId::TraceImageContents &&
           model.nameOf(model::subjectOf(step.record)) == name;
  });
}

TEST_CASE("an image whose memory another has taken is not read, though a bound set still names it") {
  Scene scene({.submits = "2"});
  const Placement place{scene.allocate(1 << 16)};
  const Image stale = scene.colorImage("stale", {.place = place});
  const Image live = scene.colorImage("live", {.place = place});
  const Image target = scene.colorImage("target");
  scene.clear(stale, kRed).barrier({{stale, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}}).clear(live, kGreen);
  scene.submit();
  scene.pass()
      .clear(target)
      .draw({.fragment = kFetchShader, .bindings = {sampled(live), sampled(stale)}})
      .store(target);

  Trace trace = scene.captureAndOpen();
  CHECK(storesContentsOf(trace.path(), "live"));
  CHECK_FALSE(storesContentsOf(trace.path(), "stale"));
  CHECK(trace.call<protocol::VerifyReplay>().verdict == protocol::Verdict::Identical);
}

}  // namespace
}  // namespace vkscope::scenes
