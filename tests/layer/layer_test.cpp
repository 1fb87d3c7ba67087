// The test layer must really behave as a GPU does, or the tests that rest on it prove nothing.

#include "tests/layer/gpu_like.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("non-coherent memory changes hands only at a flush or an invalidation") {
  Scene scene({.submits = "1000", .gpuLike = true});
  const Buffer cached = scene.buffer("cached", {.place = {.kind = MemoryKind::NonCoherent}});
  const Buffer seen = scene.buffer("seen");
  scene.map(cached.place);
  scene.fill(cached, 1).barrier();
  CHECK(scene.read(cached) != Words(16, 1));
  invalidate(scene, cached.place);
  CHECK(scene.read(cached) == Words(16, 1));

  scene.write(cached, Words(16, 2));
  scene.copy(cached, seen);
  CHECK(scene.read(seen) == Words(16, 1));
  flush(scene, cached.place);
  scene.copy(cached, seen);
  CHECK(scene.read(seen) == Words(16, 2));
}

TEST_CASE("what a GPU would not allow is refused") {
  Scene scene({.submits = "1000",
               .environment = {{"VKSCOPE_TEST_ALLOCATIONS", "2"}},
               .validation = Validation::Off,
               .gpuLike = true});
  VkDeviceMemory hidden = scene.allocate(65536, MemoryKind::DeviceOnly);
  VkDeviceMemory visible = scene.allocate(65536);
  CHECK_THROWS(scene.allocate(64));
  CHECK_THROWS(scene.map({hidden}));
  CHECK_THROWS(scene.buffer("misaligned", {.place = {visible, 256}}));
  CHECK_THROWS(scene.buffer("too late", {.size = 4097, .place = {visible, 61440}}));
  CHECK_THROWS(scene.image("of the wrong type", {.place = {visible}}));
  scene.buffer("first", {.place = {hidden}});
  CHECK_THROWS(scene.image("on its page", {.place = {hidden, 4096}}));
  CHECK_NOTHROW(scene.image("on the next page", {.place = {hidden, 16384}}));
}

}  // namespace
}  // namespace vkscope::scenes
