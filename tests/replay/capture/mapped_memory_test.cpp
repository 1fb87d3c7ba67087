// What the host writes to mapped memory is in the trace, and what the GPU writes there is not mistaken for it.
#include <cstdio>
#include <cstring>
#include <future>

#include "replay/base/file.h"
#include "tests/scenes/rewrite.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

void waitFromHost(Scene& scene, VkSemaphore timeline, uint64_t value) {
  const VkSemaphoreWaitInfo info{
      .sType = VK_STRUCTURE_TYPE_SEMAPHORE_WAIT_INFO, .semaphoreCount = 1, .pSemaphores = &timeline, .pValues = &value};
  CHECK(vkWaitSemaphores(scene.device(), &info, UINT64_MAX) == VK_SUCCESS);
}

TEST_CASE("each submit sees what the host had written to a persistent mapping by then") {
  Scene scene({.frames = "2-3"});
  const Buffer source = scene.bufferOf("source", Words(16, 0));
  const Buffer result = scene.buffer("result");
  uint32_t* mapping = scene.map(source.place);
  for (uint32_t frame = 1; frame <= 4; ++frame) {
    mapping[frame] = frame * 10;
    scene.dispatch({kAddShader, {storage(source), storage(result)}, {1}});
    scene.endFrame();
  }

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result", {.at = "frame2"}) == joined({{1, 11, 21}, Words(13, 1)}));
  CHECK(trace.words("result", {.at = "frame3"}) == joined({{1, 11, 21, 31}, Words(12, 1)}));
  trace.checkReplay();
}

TEST_CASE("fread straight into a mapping succeeds, and the bytes are in the trace") {
  // Large enough that the C library hands the pointer to the kernel.
  const Words stored = sequence(16384, 7, 3);
  const test::TemporaryFolder folder;
  writeWholeFile(folder / "input", bytesOf(stored.data(), stored.size()));

  Scene scene;
  const Buffer source = scene.buffer("source", {.size = stored.size() * 4});
  const Buffer result = scene.buffer("result", {.size = source.size});
  uint32_t* mapping = scene.map(source.place);
  scene.copy(source, result);
  scene.submit();
  const std::unique_ptr<FILE, int (*)(FILE*)> file(fopen((folder / "input").c_str(), "rb"), fclose);
  REQUIRE(file);
  REQUIRE(fread(mapping, 4, stored.size(), file.get()) == stored.size());
  scene.copy(source, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == stored);
  trace.checkReplay();
}

TEST_CASE("a write to coherent memory is captured though the flush misses it") {
  Scene scene;
  const Buffer source = scene.bufferOf("source", Words(256, 0));
  const Buffer result = scene.buffer("result", {.size = source.size});
  uint32_t* mapping = scene.map(source.place);
  scene.copy(source, result);
  scene.submit();
  mapping[255] = 9;
  const VkMappedMemoryRange start{
      .sType = VK_STRUCTURE_TYPE_MAPPED_MEMORY_RANGE, .memory = source.place.memory, .size = 256};
  REQUIRE(vkFlushMappedMemoryRanges(scene.device(), 1, &start) == VK_SUCCESS);
  scene.copy(source, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == joined({Words(255, 0), {9}}));
  trace.checkReplay();
}

TEST_CASE("a mapping of part of an allocation is captured at its offset") {
  Scene scene;
  VkDeviceMemory memory = scene.allocate(4096);
  const Buffer source = scene.buffer("source", {.place = {memory, 1024}});
  const Buffer result = scene.buffer("result");
  scene.fill(source, 1).copy(source, result);
  scene.submit();
  void* mapping = nullptr;
  REQUIRE(vkMapMemory(scene.device(), memory, 1024 + 32, 16, 0, &mapping) == VK_SUCCESS);
  std::memcpy(mapping, sequence(4, 5).data(), 16);
  scene.copy(source, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == joined({Words(8, 1), {5, 6, 7, 8}, Words(4, 1)}));
  trace.checkReplay();
}

// If the trace held the GPU's result as a host write, the result would not follow a change to the input.
TEST_CASE("what the GPU wrote to mapped memory is not replayed as a host write") {
  Scene scene;
  const Buffer source = scene.bufferOf("source", sequence(16, 100));
  const Buffer middle = scene.buffer("middle");
  const Buffer result = scene.buffer("result");
  const auto addOne = [&] { scene.dispatch({kAddShader, {storage(source), storage(middle)}, {1}}); };
  SUBCASE("mapped all along") {
    scene.map(middle.place);
    addOne();
    scene.submit();
  }
  SUBCASE("mapped all along, with no wait between the submits") {
    scene.map(middle.place);
    addOne();
    scene.submit({.waitIdle = false});
  }
  SUBCASE("mapped only after the GPU wrote") {
    addOne();
    scene.submit();
    CHECK(scene.map(middle.place)[3] == 104);
  }
  scene.copy(middle, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, 101));
  trace.checkReplay();
  Trace changed = withChangedInput(trace, sequence(16, 100), sequence(16, 500));
  CHECK(changed.words("result") == sequence(16, 501));
}

TEST_CASE("a host write that restores a value the GPU overwrote is captured, however the host waited") {
  Scene scene;
  const Buffer counter = scene.bufferOf("counter", Words(16, 5));
  const Buffer result = scene.buffer("result");
  scene.map(counter.place);
  VkFence fence = scene.fence();
  VkSemaphore timeline = scene.timeline();
  uint64_t value = 1;
  scene.dispatch({kAccumulateShader, {storage(counter)}, {4}});
  scene.submit({.signal = {timeline, value}, .fence = fence, .waitIdle = false});

  SUBCASE("for the queue") { scene.waitIdle(); }
  SUBCASE("for the device") { REQUIRE(vkDeviceWaitIdle(scene.device()) == VK_SUCCESS); }
  SUBCASE("for a fence") { REQUIRE(vkWaitForFences(scene.device(), 1, &fence, VK_TRUE, UINT64_MAX) == VK_SUCCESS); }
  SUBCASE("polling a fence") {
    while (vkGetFenceStatus(scene.device(), fence) == VK_NOT_READY) continue;
  }
  SUBCASE("for a timeline") { waitFromHost(scene, timeline, value); }
  SUBCASE("polling a timeline") {
    do REQUIRE(vkGetSemaphoreCounterValue(scene.device(), timeline, &value) == VK_SUCCESS);
    while (value == 0);
  }
  REQUIRE(scene.read(counter) == Words(16, 9));
  scene.write(counter, Words(16, 5));
  scene.copy(counter, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("counter", {.at = "submit1"}) == Words(16, 9));
  CHECK(trace.words("result") == Words(16, 5));
  trace.checkReplay();
}

TEST_CASE("a host write to memory that is mapped only after the GPU wrote keeps the GPU's bytes around it") {
  Scene scene;
  const Buffer shared = scene.bufferOf("shared", Words(16, 0));
  const Buffer result = scene.buffer("result");
  scene.fill(shared, 7);
  scene.submit();
  scene.write(shared, {0, 0});
  scene.copy(shared, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == joined({{0, 0}, Words(14, 7)}));
  trace.checkReplay();
}

TEST_CASE("the host writes one buffer and the GPU another, on one page") {
  Scene scene;
  VkDeviceMemory page = scene.allocate(4096);
  const Buffer source = scene.buffer("source", {.place = {page, 0}});
  const Buffer middle = scene.buffer("middle", {.place = {page, 256}});
  const Buffer later = scene.buffer("later", {.place = {page, 512}});
  const Buffer result = scene.buffer("result");
  scene.map(source.place);
  scene.write(source, sequence(16));
  scene.dispatch({kAddShader, {storage(source), storage(middle)}, {100}});
  scene.submit({.waitIdle = false});
  scene.write(later, sequence(16, 50));
  scene.copy(later, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("middle") == sequence(16, 100));
  CHECK(trace.words("result") == sequence(16, 50));
  trace.checkReplay();
}

TEST_CASE("work that waits on a timeline value sees what the host wrote before signalling it") {
  Options options;
  SUBCASE("in the whole run") {}
  SUBCASE("as the last submit of the scope") { options.submits = "2"; }
  Scene scene(options);
  const Buffer source = scene.bufferOf("source", Words(16, 1));
  const Buffer result = scene.buffer("result");
  scene.map(source.place);
  VkSemaphore ready = scene.timeline(40);
  scene.copy(source, result);
  scene.submit();

  scene.dispatch({kAddShader, {storage(source), storage(result)}, {1}});
  scene.submit({.wait = {ready, 41}, .waitIdle = false});
  scene.write(source, sequence(16, 20));
  scene.signalFromHost(ready, 41);
  scene.waitIdle();
  REQUIRE(scene.read(result) == sequence(16, 21));

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, 21));
  trace.checkReplay();
}

TEST_CASE("one thread waits for a timeline value that needs another thread's submit") {
  Scene scene({.submits = "2"});
  const Buffer result = scene.buffer("result");
  const uint32_t* mapping = scene.map(result.place);
  VkSemaphore done = scene.timeline();
  const uint64_t value = 2;
  std::future<uint32_t> seen = std::async(std::launch::async, [&] {
    waitFromHost(scene, done, value);
    return mapping[0];
  });
  scene.fill(result, 1);
  scene.submit({.signal = {done, 1}});
  scene.fill(result, 2);
  scene.submit({.signal = {done, value}, .waitIdle = false});
  CHECK(seen.get() == 2);

  scene.captureAndOpen().checkReplay();
}

TEST_CASE("memory that is freed while it is mapped keeps the host's writes, and later submits go on") {
  Scene scene;
  const Buffer source = scene.buffer("source");
  const Buffer result = scene.buffer("result");
  scene.map(source.place);
  scene.write(source, sequence(16));
  scene.copy(source, result);
  scene.submit();
  scene.destroy(source);
  scene.dispatch({kAccumulateShader, {storage(result)}, {3}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, 3));
  trace.checkReplay();
}

TEST_CASE("a linear image that the host wrote while it was PREINITIALIZED keeps its texels") {
  Options options;
  SUBCASE("written during the capture") {}
  SUBCASE("written before it") { options.submits = "2"; }
  Scene scene(options);
  // Rows of five texels are padded.
  const Image linear =
      scene.image("linear", {.extent = {5, 3, 1}, .usage = VK_IMAGE_USAGE_SAMPLED_BIT, .preinitialized = true});
  const Image target = scene.colorImage("target", {.extent = linear.extent});
  const VkImageSubresource first{.aspectMask = VK_IMAGE_ASPECT_COLOR_BIT};
  VkSubresourceLayout layout;
  vkGetImageSubresourceLayout(scene.device(), linear.handle, &first, &layout);
  uint32_t* mapping = scene.map(linear.place);
  for (uint32_t texel = 0; texel < 15; ++texel)
    mapping[(layout.offset + texel / 5 * layout.rowPitch) / 4 + texel % 5] = kBlue + texel;
  scene.clear(target, kBlack);
  scene.submit();
  scene.pass().discard(target).draw(fetching(linear)).store(target);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == sequence(15, kBlue));
  trace.checkReplay();
}

}  // namespace
}  // namespace vkscope::scenes
