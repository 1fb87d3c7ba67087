// Runs one scene with and without the test layer, on either side of the trace.
#pragma once

#include "tests/scenes/scene.h"

namespace vkscope::scenes {

inline const test::Environment kOtherGpu{{"VKSCOPE_TEST_QUEUES", "transfer,compute,graphics"},
                                         {"VKSCOPE_TEST_ALIGNMENT", "16384"}};

// Replays on the plain driver, and on a GPU that is like neither it nor the test layer's default. Each replay must
// verify, give these last contents, and seek as a full replay does.
inline void checkOnEveryDevice(Scene& scene, const std::map<std::string, Words>& expected) {
  const std::string path = scene.capture();
  for (const bool gpuLike : {false, true}) {
    CAPTURE(gpuLike);
    Trace trace(path, {}, gpuLike ? std::optional(kOtherGpu) : std::nullopt);
    CHECK(trace.checkReplay().warnings == Strings());
    Strings names;
    for (const auto& [name, words] : expected) {
      names.push_back(name);
      CAPTURE(names.back());
      CHECK(trace.words(name) == words);
    }
    trace.checkSeeking(names);
  }
}

inline void flush(const Scene& scene, const Placement& place) {
  const VkMappedMemoryRange whole{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, place.memory, 0, VK_WHOLE_SIZE};
  require(vkFlushMappedMemoryRanges(scene.device(), 1, &whole), "vkFlushMappedMemoryRanges");
}

inline void invalidate(const Scene& scene, const Placement& place) {
  const VkMappedMemoryRange whole{VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, nullptr, place.memory, 0, VK_WHOLE_SIZE};
  require(vkInvalidateMappedMemoryRanges(scene.device(), 1, &whole), "vkInvalidateMappedMemoryRanges");
}

}  // namespace vkscope::scenes
