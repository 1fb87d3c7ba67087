// Scenes of two frames, each captured whole and from its second frame.
#pragma once

#include "tests/scenes/scene.h"

namespace vkscope::scenes {

// Runs the test twice. From the middle, what comes before the first `endFrame` is before the capture. `chained` are the
// feature structures of its extensions.
template <class... Chained>
Options startOrMiddle(Options options, Chained... chained) {
  SUBCASE("from the start") {}
  SUBCASE("from the middle") { options.frames = "2"; }
  options.features = [own = options.features, chained...](Features& features) mutable {
    own(features);
    ((chained.pNext = std::exchange(features.vulkan13.pNext, &chained)), ...);
  };
  return options;
}

inline Trace twoFrames(Scene& scene, const std::function<void(uint32_t frame)>& record) {
  for (const uint32_t frame : {1, 2}) {
    record(frame);
    scene.endFrame();
  }
  return scene.captureAndOpen();
}

// Just after the action of this kind and number, from 0, in the second frame.
inline Where after(Trace& trace, protocol::NodeKind kind, size_t number) {
  return {.at = trace.paths(kind, "frame2").at(number)};
}
inline Where afterDraw(Trace& trace, size_t number) { return after(trace, protocol::NodeKind::Draw, number); }

}  // namespace vkscope::scenes
