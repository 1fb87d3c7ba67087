// Traces move between devices with other memory types, sizes and alignments.

#include <random>

#include "tests/layer/gpu_like.h"
#include "tests/scenes/special_images.h"

namespace vkscope::scenes {
namespace {

constexpr VkDeviceSize kImageBytes = VkDeviceSize{kSide} * kSide * 4;

TEST_CASE("device-only and non-coherent memory are captured, from the start and from the middle") {
  for (const std::string submits : {"", "2-3"}) {
    CAPTURE(submits);
    Scene scene({.submits = submits, .gpuLike = true});
    const Buffer input = scene.buffer("input", {.place = {.kind = MemoryKind::NonCoherent}});
    const Buffer local = scene.buffer("local", {.place = {.kind = MemoryKind::DeviceOnly}});
    const Buffer output = scene.buffer("output", {.place = {.kind = MemoryKind::NonCoherent}});
    scene.map(input.place);
    scene.map(output.place);
    scene.fill(local, 100);
    scene.submit();

    scene.write(input, sequence(16));
    flush(scene, input.place);
    scene.dispatch({kAccumulateShader, {storage(local)}, {5}});
    scene.dispatch({kAddShader, {storage(input), storage(output)}, {1}});
    scene.submit();
    // The host's view of the output is stale now, and must not be taken for a write.
    scene.write(input, sequence(16, 50));
    flush(scene, input.place);
    scene.dispatch({kAccumulateShader, {storage(output)}, {10}});
    scene.dispatch({kAccumulateShader, {storage(input)}, {1}});
    scene.submit();
    invalidate(scene, output.place);
    CHECK(scene.read(output) == sequence(16, 11));
    checkOnEveryDevice(scene, {{"local", Words(16, 105)}, {"output", sequence(16, 11)}, {"input", sequence(16, 51)}});
  }
}

TEST_CASE("on a blocked queue, the only one, non-coherent memory is taken as the device sees it") {
  Scene scene({.submits = "2-4", .gpuLike = true});
  const BufferSpec cached{.place = {.kind = MemoryKind::NonCoherent}};
  const Buffer totals = scene.buffer("totals", cached);
  const Buffer late = scene.buffer("late", cached);
  const Buffer unmapped = scene.buffer("unmapped", cached);
  scene.map(totals.place);
  scene.map(late.place);
  VkSemaphore ready = scene.timeline();
  scene.fill(unmapped, 30);
  scene.submit();
  scene.fill(totals, 7);
  scene.submit();
  scene.dispatch({kAccumulateShader, {storage(totals)}, {1}}).dispatch({kAccumulateShader, {storage(late)}, {1}});
  scene.submit({.wait = {ready, 1}, .waitIdle = false});
  scene.dispatch({kAccumulateShader, {storage(unmapped)}, {1}});
  scene.submit({.waitIdle = false});
  scene.write(late, sequence(16, 20));
  flush(scene, late.place);
  scene.signalFromHost(ready, 1);
  scene.waitIdle();
  checkOnEveryDevice(scene, {{"totals", Words(16, 8)}, {"late", sequence(16, 21)}, {"unmapped", Words(16, 31)}});
}

TEST_CASE("buffers and images that are packed into one allocation are moved apart") {
  Scene scene;
  VkDeviceMemory memory = scene.allocate(65536);
  const Buffer before = scene.buffer("before", {.size = kImageBytes, .place = {memory, 256}});
  const Image image = scene.colorImage("image", {.place = {memory, 2048}});
  const Buffer after = scene.buffer("after", {.size = kImageBytes, .place = {memory, 2048 + image.footprint}});
  scene.fill(before, kGreen).copy(before, image);
  scene.pass().load(image).drawRect(kLeft, kRed).store(image);
  scene.copy(image, after);
  const Words drawn = painted(kGreen, {{kLeft, kRed}});
  checkOnEveryDevice(scene, {{"before", painted(kGreen)}, {"image", drawn}, {"after", drawn}});
}

TEST_CASE("overlapping buffers share their bytes at any distance, whoever writes them") {
  // The same place, a distance that every device can bind, and one that the other GPU cannot.
  for (const VkDeviceSize distance : {0, 16384, 256}) {
    CAPTURE(distance);
    Scene scene;
    VkDeviceMemory memory = scene.allocate(65536);
    const Buffer outer = scene.buffer("outer", {.size = distance + 128, .place = {memory, 512}});
    const Buffer inner = scene.buffer("inner", {.place = {memory, 512 + distance}});
    const Buffer fromHost = scene.buffer("from the host");
    const Buffer fromOuter = scene.buffer("from outer");
    const Buffer fromInner = scene.buffer("from inner");
    uint32_t* shared = scene.map(inner.place);
    scene.fill(outer, 0).fill(inner, 0);
    scene.submit();
    std::ranges::copy(sequence(16, 70), shared);
    scene.dispatch({kAddShader, {storage(outer, distance), storage(fromHost)}, {0}});
    scene.dispatch({kAccumulateShader, {storage(inner)}, {100}});
    scene.dispatch({kAddShader, {storage(outer, distance), storage(fromInner)}, {0}});
    scene.update(outer, sequence(8, 1), distance).copy(inner, fromOuter);
    checkOnEveryDevice(scene, {{"from the host", sequence(16, 70)},
                               {"from inner", sequence(16, 170)},
                               {"from outer", joined({sequence(8, 1), sequence(8, 178)})}});
  }
}

TEST_CASE("random buffers that overlap, come and go in one allocation replay on any alignment") {
  for (uint32_t seed = 0; seed < 3; ++seed) {
    CAPTURE(seed);
    std::mt19937 random(seed);
    Scene scene;
    constexpr VkDeviceSize kStep = 256;
    VkDeviceMemory memory = scene.allocate(16 * kStep);
    std::fill_n(scene.map({memory}), 4 * kStep, 0);
    const auto any = [&] {
      return scene.buffer("", {.size = (1 + (random() % 4)) * kStep, .place = {memory, random() % 12 * kStep}});
    };
    std::array buffers{any(), any(), any(), any()};
    for (int step = 0; step < 24; ++step) {
      Buffer& buffer = buffers[random() % buffers.size()];
      if (step % 3 == 2) {
        scene.submit();
        scene.destroy(std::exchange(buffer, any()));
      }
      scene.fill(buffer, random(), random() % buffer.size / 4 * 4);
      scene.copy(buffers[random() % buffers.size()], scene.buffer("", {.size = kStep}));
    }
    const std::string path = scene.capture();
    CHECK(Trace(path, {}, kOtherGpu).checkReplay().bytesUndefined == 0);
  }
}

TEST_CASE("images that take turns in one place, and twins that share their texels, replay elsewhere") {
  for (const bool gpuLike : {false, true}) {
    CAPTURE(gpuLike);
    Scene scene({.gpuLike = gpuLike});
    const Placement place{scene.allocate(65536, MemoryKind::DeviceOnly), 4096};
    const Image first = scene.colorImage("first", {.place = place});
    const Image second = scene.colorImage("second", {.extent = {2 * kSide, kSide, 1}, .place = place});
    const Buffer ofFirst = scene.buffer("of first", {.size = kImageBytes});
    scene.pass().clear(first, kBlue).drawRect(kTop, kRed).store(first);
    scene.copy(first, ofFirst);
    scene.layoutOf(first) = VK_IMAGE_LAYOUT_UNDEFINED;
    scene.barrier({{first, VK_IMAGE_LAYOUT_GENERAL}}).clear(second, kGreen);

    VkDeviceMemory memory = scene.allocate(65536, MemoryKind::DeviceOnly);
    const auto twin = [&](const char* name) {
      const ImageSpec spec{.format = VK_FORMAT_R8G8B8A8_UNORM};
      VkImage handle = unboundImage(scene, spec, VK_IMAGE_CREATE_ALIAS_BIT);
      require(vkBindImageMemory(scene.device(), handle, memory, 4096), "vkBindImageMemory");
      return scene.adopt(name, handle, spec);
    };
    const Image written = twin("written");
    const Image read = twin("read");
    const Buffer ofTwin = scene.buffer("of twin", {.size = kImageBytes});
    scene.barrier({{read, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}}).clear(written, kYellow).copy(read, ofTwin);
    checkOnEveryDevice(scene, {{"of first", painted(kBlue, {{kTop, kRed}})},
                               {"second", Words(size_t{2} * kSide * kSide, kGreen)},
                               {"of twin", painted(kYellow)}});
  }
}

TEST_CASE("a replay needs few allocations, however many the program made and however many resources must move") {
  constexpr uint32_t kEach = 40;
  Scene scene;
  VkDeviceMemory memory = scene.allocate(VkDeviceSize{kEach} * 256);
  for (uint32_t i = 0; i < kEach; ++i) {
    const Buffer packed = scene.buffer("", {.place = {memory, VkDeviceSize{i} * 256}});
    scene.fill(packed, i).copy(packed, scene.buffer(text("own {}", i)));
  }
  const std::string path = scene.capture();
  Trace trace(path, {}, test::Environment{{"VKSCOPE_TEST_ALLOCATIONS", "4"}});
  CHECK(trace.checkReplay().resourcesVerified == 2 * kEach);
  CHECK(trace.words("own 17") == Words(16, 17));
}

}  // namespace
}  // namespace vkscope::scenes
