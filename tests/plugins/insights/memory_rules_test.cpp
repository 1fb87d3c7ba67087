// The memory rules: each fires once in a scene that also holds its near misses.
#include "tests/plugins/insights/found.h"

namespace vkscope::scenes {
namespace {

using protocol::InsightSeverity;

constexpr uint64_t kKiB = 1024;
constexpr uint64_t kMiB = 1024 * kKiB;

// 256 KiB of RGBA8 or of depth.
const ImageSpec kLarge{.extent = {256, 256, 1}};
constexpr size_t kLargeTexels = size_t{256} * 256;

Strings resourcesOf(const Insights& insights) {
  Strings names;
  for (const protocol::Insight& insight : insights) names.push_back(insight.resource.value_or(""));
  return names;
}

TEST_CASE("resources that a whole run never reads are reported, the largest first") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image texture = scene.image("texture", kLarge);
  const Image forgotten = scene.image("forgotten", kLarge);
  const Buffer spare = scene.buffer("spare", {.size = kMiB});
  scene.buffer("small", {.size = 60 * kKiB});
  scene.map(scene.buffer("mapped", {.size = kMiB}).place);
  VkDeviceMemory block = scene.allocate(kMiB);
  scene.buffer("alias", {.size = 512 * kKiB, .place = {block}});
  const Buffer used = scene.buffer("used", {.size = kMiB, .place = {block}});
  scene.upload(texture, sequence(kLargeTexels));
  scene.beginLabel("load").upload(forgotten, sequence(kLargeTexels, 7)).endLabel();
  scene.dispatch({.shader = kAccumulateShader, .bindings = {storage(used)}, .constants = {1}});
  scene.pass("main").clear(target).draw(fetching(texture)).store(target);
  scene.fill(scene.buffer("result", {.size = kMiB}), 1);
  Trace trace = scene.captureAndOpen();

  const Insights insights = found(trace, "unused-resource");
  REQUIRE(resourcesOf(insights) == Strings{"spare", "forgotten"});
  CHECK(savedBy(insights[0]) == spare.footprint);
  CHECK(insights[0].severity == InsightSeverity::Warning);
  CHECK_FALSE(insights[0].assumesRepeat);
  CHECK(savedBy(insights[1]) == forgotten.footprint);
  CHECK(insights[1].passLabel == "load");
}

TEST_CASE("part of a run reports what has long been idle as a note, and not what takes turns or was lately used") {
  Scene scene({.frames = "12"});
  const Image target = scene.colorImage("target");
  const Buffer old = scene.buffer("old", {.size = 512 * kKiB});
  const Buffer recent = scene.buffer("recent", {.size = 384 * kKiB});
  const Buffer staging = scene.buffer("staging", {.size = 256 * kKiB, .usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT});
  scene.buffer("never", {.size = 128 * kKiB});
  const std::array turns{scene.buffer("even", {.size = kMiB}), scene.buffer("odd", {.size = kMiB})};
  scene.map(staging.place);
  for (int frame = 1; frame <= 12; ++frame) {
    if (frame == 3) scene.copy(staging, old);
    if (frame == 9) scene.fill(recent, 1);
    if (frame == 12) scene.buffer("new", {.size = 640 * kKiB});
    scene.fill(turns.at(frame % 2), 1);
    scene.pass("main").clear(target).store(target);
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  const Insights insights = found(trace, "unused-resource");
  REQUIRE(resourcesOf(insights) == Strings{"old", "staging", "never"});
  CHECK(insights[0].message == "Nothing has used \"old\" for 9 frames.");
  for (const protocol::Insight& insight : insights) {
    CHECK(insight.severity == InsightSeverity::Note);
    CHECK(insight.assumesRepeat);
  }
}

TEST_CASE("unused resources that follow one another save only what they hold at once") {
  Scene scene;
  const Image target = scene.colorImage("target");
  for (int frame = 0; frame < 3; ++frame) {
    const Buffer scratch = scene.buffer("scratch", {.size = kMiB});
    scene.pass("main").clear(target).store(target);
    scene.endFrame();
    scene.destroy(scratch);
  }
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "unused-resource"));
  CHECK(insight.count == 3);
  CHECK(savedBy(insight) == kMiB);
}

TEST_CASE("a texture that is loaded twice is reported, and reading the first in its place is proved") {
  Options options;
  SUBCASE("with its upload in the trace") {}
  SUBCASE("with its upload before the trace") { options.frames = "2-3"; }
  Scene scene(options);
  const Image target = scene.colorImage("target");
  const auto texture = [&](const std::string& name, const Words& texels) {
    const Image image = scene.image(name, kLarge);
    scene.upload(image, texels);
    return image;
  };
  Words almost = sequence(kLargeTexels);
  almost.back() = 0;
  const Image brick = texture("brick", sequence(kLargeTexels));
  const Image again = texture("brick again", sequence(kLargeTexels));
  const Image changing = texture("changing", sequence(kLargeTexels));
  const std::array others{texture("one texel off", almost), texture("blank", Words(kLargeTexels)),
                          texture("also blank", Words(kLargeTexels)), changing};
  const std::array turns{texture("even", sequence(kLargeTexels, 5)), texture("odd", sequence(kLargeTexels, 5))};
  for (int frame = 1; frame <= 3; ++frame) {
    if (frame == 3) scene.upload(changing, sequence(kLargeTexels));
    Pass& pass = scene.pass("others").clear(target).draw(fetching(turns.at(frame % 2)));
    for (const Image& other : others) pass.draw(fetching(other));
    pass.draw(fetching(brick, kLeft)).store(target);
    scene.pass("wall").load(target).draw(fetching(again, kRight)).store(target);
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "duplicate-contents"));
  CHECK(insight.resource == "brick again");
  CHECK(insight.relatedResources.at(0).name == "brick");
  CHECK(savedBy(insight) == again.footprint);
  CHECK(insight.severity == (options.frames.empty() ? InsightSeverity::Warning : InsightSeverity::Note));
  proved(trace, "duplicate-contents");
}

TEST_CASE("a buffer that is loaded twice is reported, and not one that a shader writes") {
  Scene scene({.frames = "2"});
  const Words words = sequence(32 * kKiB, 1);
  const Buffer table = scene.bufferOf("table", words);
  const Buffer again = scene.bufferOf("table again", words);
  const Buffer written = scene.bufferOf("written", words);
  const Buffer result = scene.buffer("result");
  scene.map(result.place);
  for (int frame = 1; frame <= 2; ++frame) {
    scene.dispatch({.shader = kAccumulateShader, .bindings = {storage(written)}, .constants = {0}});
    for (const Buffer& source : {written, table, again})
      scene.dispatch({.shader = kAddShader, .bindings = {storage(source), storage(result)}, .constants = {1}});
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  CHECK(proved(trace, "duplicate-contents").resource == "table again");
}

TEST_CASE("an attachment that no pass hands on could be transient, which poison proves") {
  PassStyle style = PassStyle::Dynamic;
  bool stores = false;
  SUBCASE("discarded, in dynamic rendering") {}
  SUBCASE("stored and never read, in a render pass object") {
    style = PassStyle::RenderPass;
    stores = true;
  }
  Scene scene({.frames = "2-3"});
  const Image target = scene.colorImage("target", kLarge);
  const Image lit = scene.colorImage("sampled", kLarge);
  const Image history = scene.colorImage("history", {.extent = {256, 128, 1}});
  const Image depth = scene.depthImage("depth", {.extent = kLarge.extent, .usage = 0});
  const Image loaded = scene.depthImage("loaded", {.extent = kLarge.extent, .usage = VK_IMAGE_USAGE_SAMPLED_BIT});
  const Image marked =
      scene.depthImage("marked", {.extent = kLarge.extent, .usage = VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT});
  const Image small = scene.depthImage("small");
  scene.clear(history, kBlue);
  for (int frame = 1; frame <= 3; ++frame) {
    Pass& pass = scene.pass("scene", style).clear(lit).clear(depth).drawRect(kAll, kRed).store(lit);
    if (stores) pass.store(depth);
    scene.pass("small").clear(small);
    scene.pass("marked").clear(marked);
    scene.pass("prepass").clear(loaded).store(loaded);
    scene.pass("post").clear(target).load(loaded).draw(fetching(lit)).draw(fetching(history, kRight)).store(target);
    scene.pass("keep").clear(history, kGreen).store(history);
    scene.pass("overlay").load(target).drawRect(kMiddle, kYellow).store(target);
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "could-be-transient"));
  CHECK(insight.resource == "depth");
  CHECK(insight.passLabel == "scene");
  CHECK(savedBy(insight) == depth.footprint);
  CHECK(insight.assumesRepeat == stores);
  // The driver has no lazily allocated memory.
  CHECK(insight.severity == InsightSeverity::Note);
  proved(trace, "could-be-transient");
}

TEST_CASE("the last pass's depth could be transient, but its colours count as read") {
  Scene scene({.frames = "2"});
  const Image target = scene.colorImage("target", kLarge);
  const Image ids = scene.colorImage("ids", kLarge);
  const Image depth = scene.depthImage("depth", kLarge);
  for (int frame = 1; frame <= 2; ++frame) {
    scene.pass("main").clear(target).clear(ids).clear(depth).drawTriangle().store(target).store(ids).store(depth);
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  CHECK(proved(trace, "could-be-transient").resource == "depth");
}

TEST_CASE("the ends of a chain of passes could alias, which poison proves") {
  Scene scene({.frames = "2-3"});
  const Image first = scene.colorImage("first", {.extent = {512, 256, 1}});
  const Image second = scene.colorImage("second", kLarge);
  const Image third = scene.colorImage("third", kLarge);
  const Image history = scene.colorImage("history", {.extent = {256, 512, 1}});
  const Image target = scene.colorImage("target");
  scene.clear(history, kBlue);
  for (int frame = 1; frame <= 3; ++frame) {
    scene.pass("one").clear(first, kRed).draw(fetching(history, kLeft)).store(first);
    scene.pass("two").clear(second).draw(fetching(first)).store(second);
    scene.pass("three").clear(third).draw(fetching(second)).store(third);
    scene.pass("keep").clear(history).draw(fetching(third, kAll)).store(history);
    scene.pass("show").clear(target).draw(fetching(third)).store(target);
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "could-alias"));
  CHECK(insight.resource == "third");
  CHECK(insight.passLabel == "three");
  CHECK(insight.relatedResources.at(0).name == "first");
  CHECK(savedBy(insight) == third.footprint);
  proved(trace, "could-alias");
}

TEST_CASE("copies for the frames in flight, and resources that already alias, are not told to alias") {
  Scene scene({.frames = "3-4"});
  const std::array turns{scene.colorImage("even", kLarge), scene.colorImage("odd", kLarge)};
  VkDeviceMemory block = scene.allocate(kMiB);
  const Image a = scene.colorImage("a", {.extent = {256, 320, 1}, .place = {block}});
  const Image b = scene.colorImage("b", {.extent = {256, 320, 1}, .place = {block}});
  const Image target = scene.colorImage("target");
  for (int frame = 1; frame <= 4; ++frame) {
    for (const Image& image : {turns.at(frame % 2), a, b}) {
      scene.layoutOf(image) = VK_IMAGE_LAYOUT_UNDEFINED;
      scene.pass("make").clear(image, kRed).store(image);
      scene.pass("use").clear(target).draw(fetching(image)).store(target);
      scene.barrier();
    }
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  CHECK(resourcesOf(found(trace, "could-alias")) == Strings{});
}

TEST_CASE("buffers could alias only while the larger exists") {
  bool freed = false;
  SUBCASE("kept") {}
  SUBCASE("freed first") { freed = true; }
  Scene scene;
  const Buffer result = scene.buffer("result");
  scene.map(result.place);
  const auto sum = [&](const Buffer& scratch, uint32_t word) {
    scene.fill(scratch, word);
    scene.dispatch({.shader = kAddShader, .bindings = {storage(scratch), storage(result)}, .constants = {1}});
    scene.dispatch({.shader = kAccumulateShader, .bindings = {storage(scratch)}, .constants = {1}});
    scene.copy(scratch, result);
    scene.submit();
  };
  const Buffer large = scene.buffer("large", {.size = 512 * kKiB});
  sum(large, 1);
  if (freed) scene.destroy(large);
  sum(scene.buffer("small", {.size = 256 * kKiB}), 2);
  scene.endFrame();
  Trace trace = scene.captureAndOpen();

  if (freed) {
    CHECK(resourcesOf(found(trace, "could-alias")) == Strings{});
  } else {
    CHECK(proved(trace, "could-alias").resource == "small");
  }
}

TEST_CASE("a buffer that only shaders touch belongs in device-local memory, on a GPU that has its own") {
  Options options;
  SUBCASE("with memory of its own") { options.gpuLike = true; }
  SUBCASE("with unified memory") {}
  Scene scene(options);
  const BufferSpec spec{.size = 128 * kKiB};
  const Buffer particles = scene.buffer("particles", spec);
  const Buffer local = scene.buffer("local", {.size = spec.size, .place = {.kind = MemoryKind::DeviceOnly}});
  const Buffer mapped = scene.buffer("mapped", spec);
  const Buffer small = scene.buffer("small");
  scene.write(mapped, {1, 2, 3});
  scene.copy(local, scene.buffer("read-back", spec));
  scene.beginLabel("move");
  for (const Buffer& buffer : {particles, local, mapped, small})
    scene.dispatch({.shader = kAccumulateShader, .bindings = {storage(buffer)}, .constants = {1}});
  scene.endLabel();
  Trace trace = scene.captureAndOpen();

  const Insights insights = found(trace, "not-device-local");
  REQUIRE(resourcesOf(insights) == (options.gpuLike ? Strings{"particles"} : Strings{}));
  if (!options.gpuLike) return;
  CHECK(insights[0].passLabel == "move");
  CHECK(insights[0].severity == InsightSeverity::Warning);
}

TEST_CASE("a mostly empty allocation is reported, and not a half full one, a small one or room to grow") {
  Scene scene;
  const auto block = [&](const std::string& name, uint64_t size, const std::vector<uint64_t>& tenants) {
    VkDeviceMemory memory = scene.allocate(size);
    scene.setName(VK_OBJECT_TYPE_DEVICE_MEMORY, memory, name);
    uint64_t offset = 0;
    for (const uint64_t bytes : tenants) {
      scene.buffer("", {.size = bytes, .place = {memory, offset}});
      offset += bytes;
    }
  };
  block("arena", 16 * kMiB, {kMiB, kMiB});
  block("small", 4 * kMiB, {64 * kKiB});
  block("half full", 8 * kMiB, {4 * kMiB});
  block("full", 8 * kMiB, {4 * kMiB, 4 * kMiB});
  block("next", 16 * kMiB, {kMiB});
  scene.fill(scene.buffer("work"), 1);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "mostly-empty-allocation"));
  CHECK(insight.resource == "arena");
  CHECK(insight.nodeLabel.value_or("").starts_with("vkAllocateMemory"));
  CHECK(savedBy(insight) == 14 * kMiB);
}

TEST_CASE("many tiny allocations are one finding, if they exist at once") {
  Options options;
  uint64_t kept = 40;
  InsightSeverity severity = InsightSeverity::Note;
  SUBCASE("far from the limit") {}
  SUBCASE("near the limit") {
    options = {.environment = {{"VKSCOPE_TEST_ALLOCATIONS", "100"}}, .gpuLike = true};
    severity = InsightSeverity::Warning;
  }
  SUBCASE("too few") { kept = 31; }
  Scene scene(options);
  for (int i = 0; i < 40; ++i) scene.destroy(scene.allocate(kKiB));
  for (uint64_t i = 0; i < kept; ++i) scene.allocate(kKiB);
  scene.fill(scene.buffer("large", {.size = 256 * kKiB}), 1);
  Trace trace = scene.captureAndOpen();

  const Insights insights = found(trace, "tiny-allocations");
  REQUIRE(insights.size() == (kept == 40 ? 1 : 0));
  if (insights.empty()) return;
  CHECK(insights[0].count == 40);
  CHECK(savedBy(insights[0]) == 40 * (3 * kKiB));
  CHECK(insights[0].severity == severity);
  CHECK(insights[0].nodeLabel.value_or("").starts_with("vkAllocateMemory"));
}

TEST_CASE("a large texture that is only sampled could be compressed, and not one that is rendered or streamed") {
  Options options;
  SUBCASE("with its upload in the trace") {}
  SUBCASE("with its upload before the trace") { options.frames = "2"; }
  Scene scene(options);
  const ImageSpec spec{.extent = {512, 512, 1}};
  const size_t texels = size_t{512} * 512;
  const Image target = scene.colorImage("target");
  const Image photo = scene.image("photo", spec);
  const Image copy = scene.image("photo again", spec);
  const Image video = scene.image("video", spec);
  const Image rendered = scene.colorImage("rendered", spec);
  const Image heights = scene.image("heights", {.format = VK_FORMAT_R32_SFLOAT, .extent = spec.extent});
  const Image small = scene.image("small", kLarge);
  scene.upload(photo, sequence(texels)).upload(copy, sequence(texels)).upload(heights, Words(texels));
  scene.upload(small, sequence(kLargeTexels));
  scene.pass("bake").clear(rendered, kRed).store(rendered);
  for (uint32_t frame = 1; frame <= 2; ++frame) {
    scene.upload(video, sequence(texels, frame));
    Pass& pass = scene.pass("main").clear(target);
    for (const Image& image : {photo, copy, video, rendered, heights, small}) pass.draw(fetching(image));
    pass.store(target);
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "uncompressed-texture"));
  CHECK(insight.resource == "photo");
  // BC7 takes a byte for each texel.
  CHECK(savedBy(insight) == photo.footprint - texels);
  CHECK(only(found(trace, "duplicate-contents")).resource == "photo again");
}

}  // namespace
}  // namespace vkscope::scenes
