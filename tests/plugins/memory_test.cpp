// The memory methods, against what each scene's own allocation calls and memory requirements add up to.
#include "protocol/parts/memory.h"

#include "tests/backend/examples.h"
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using Numbers = std::vector<uint64_t>;
using protocol::ListMemoryResources;

constexpr uint64_t kKiB = 1024;

template <class Row>
Strings namesOf(const std::vector<Row>& rows) {
  Strings names;
  for (const Row& row : rows) names.push_back(row.name);
  return names;
}

Numbers flat(const std::vector<protocol::MemoryRange>& ranges) {
  Numbers numbers;
  for (const auto& range : ranges) numbers.insert(numbers.end(), {range.offset, range.bytes});
  return numbers;
}

Numbers flat(const std::vector<protocol::PassSpan>& spans) {
  Numbers numbers;
  for (const auto& span : spans) numbers.insert(numbers.end(), {span.first, span.last});
  return numbers;
}

Numbers bytesIn(const std::vector<protocol::MemoryShare>& shares) {
  Numbers numbers;
  for (const auto& share : shares) numbers.push_back(share.bytes);
  return numbers;
}

protocol::MemoryResource rowOf(Trace& trace, const std::string& name) {
  return trace.call<ListMemoryResources>({.resource = name}).resources.at(0);
}

TEST_CASE("memory totals equal the program's allocation calls, with aliasing, gaps, reuse and frees") {
  Options options;
  SUBCASE("in the whole run") {}
  SUBCASE("from the middle") { options = {.frames = "2"}; }
  const bool whole = options.frames.empty();
  Scene scene(options);
  const Buffer early = scene.buffer("early", {.size = 512 * kKiB});
  scene.fill(early, 1);
  scene.destroy(scene.allocate(kKiB));
  VkDeviceMemory block = scene.allocate(256 * kKiB);
  scene.setName(VK_OBJECT_TYPE_DEVICE_MEMORY, block, "block");
  const Buffer big = scene.buffer("big", {.size = 64 * kKiB, .place = {block, 0}});
  scene.buffer("straddling", {.size = 32 * kKiB, .place = {block, 48 * kKiB}});
  const Image inside = scene.image("inside", {.place = {block, 0}});
  const Buffer first = scene.buffer("first", {.size = 16 * kKiB, .place = {block, 128 * kKiB}});
  REQUIRE(big.footprint == big.size);
  REQUIRE(inside.footprint <= 32 * kKiB);
  VkDeviceMemory empty = scene.allocate(100 * kKiB);
  scene.submit();
  scene.destroy(early);
  scene.endFrame();
  scene.fill(big, 1).fill(first, 2);
  scene.submit();
  scene.destroy(first);
  scene.destroy(empty);
  scene.fill(scene.buffer("second", {.size = 16 * kKiB, .place = {block, 128 * kKiB}}), 3);
  scene.fill(scene.buffer("late", {.size = 8 * kKiB}), 4);
  Trace trace = scene.captureAndOpen();

  const auto totals = trace.call<protocol::GetMemoryTotals>();
  const uint64_t earlyBytes = whole ? early.footprint : 0;
  const uint64_t bound = earlyBytes + ((80 + 16 + 8) * kKiB);
  CHECK(totals.allocations.bytes == earlyBytes + ((256 + 100 + 8 + (whole ? 1 : 0)) * kKiB));
  CHECK(totals.peakAllocatedBytes == earlyBytes + ((256 + 100) * kKiB));
  CHECK(totals.resources.bytes == bound);
  CHECK(totals.gapBytes == totals.allocations.bytes - bound);
  CHECK(totals.overlapBytes == inside.footprint + ((16 + 16) * kKiB));
  CHECK(bytesIn(totals.byType) == Numbers{bound, 0, 0});
  const uint64_t unused = 16 * kKiB;
  CHECK(bytesIn(totals.byUse) == Numbers{bound - unused, unused});
  CHECK(trace.summary().memory.total.bytes == bound);
  CHECK(trace.summary().memory.unused.bytes == unused);
  CHECK(trace.call<ListMemoryResources>({.limit = 0}).kept.bytes == bound);

  const auto map = trace.call<protocol::ListMemoryAllocations>({.allocation = "block"}).allocations.at(0);
  CHECK(namesOf(map.resources) == Strings{"big", "inside", "straddling", "first", "second"});
  CHECK(flat(map.gaps) == Numbers{80 * kKiB, 48 * kKiB, 144 * kKiB, 112 * kKiB});
  CHECK(flat(map.overlaps) == Numbers{0, inside.footprint, 48 * kKiB, 16 * kKiB, 128 * kKiB, 16 * kKiB});
  Numbers lanes;
  for (const protocol::MemoryTenant& tenant : map.resources) lanes.push_back(tenant.lane);
  CHECK(lanes == Numbers{0, 1, 1, 0, 1});

  const auto largest = [&](uint64_t count, const char* filter = "") {
    return trace.call<protocol::ListMemoryAllocations>({.filter = filter, .allocation = "block", .largest = count})
        .allocations.at(0);
  };
  CHECK(largest(0).resources.empty());
  CHECK(largest(0).resourceCount == 5);
  CHECK(largest(0).gapBytes == (48 + 112) * kKiB);
  CHECK(flat(largest(1).gaps) == Numbers{144 * kKiB, 112 * kKiB});
  CHECK(namesOf(largest(2).resources) == Strings{"big", "straddling"});
  CHECK(namesOf(largest(2, "second").resources) == Strings{"big", "second"});
  CHECK(trace.call<protocol::ListMemoryAllocations>().total == (whole ? 5 : 3));
  CHECK(rowOf(trace, "straddling").aliased);
  CHECK_FALSE(rowOf(trace, "late").aliased);
}

TEST_CASE("the memory peak counts what is needed at once, and never lends out what a later frame reads") {
  Scene scene({.frames = "2-3"});
  const Buffer history = scene.buffer("history", {.size = 4 * kKiB});
  const Buffer a = scene.buffer("a", {.size = 64 * kKiB});
  const Buffer b = scene.buffer("b", {.size = 32 * kKiB});
  const Buffer c = scene.buffer("c", {.size = 16 * kKiB});
  scene.buffer("idle", {.size = 2 * kKiB});
  const auto copy = [&](const Buffer& from, const Buffer& to) {
    const VkBufferCopy region{.size = std::min(from.size, to.size)};
    vkCmdCopyBuffer(scene.barrier().commandBuffer(), from.handle, to.handle, 1, &region);
  };
  for (int frame = 0; frame < 3; ++frame) {
    scene.fill(a, 1);
    copy(history, a);
    copy(a, b);
    copy(b, c);
    copy(c, history);
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  const auto timeline = trace.call<protocol::GetMemoryTimeline>();
  Numbers live;
  for (const auto& pass : timeline.passes) live.push_back(pass.liveBytes / kKiB);
  CHECK(live == Numbers{70, 70, 102, 54, 22, 70, 70, 102, 54, 22});
  const auto peak = timeline.peak.value_or(protocol::MemoryPeak{});
  CHECK(peak.pass == 2);
  CHECK(peak.existingBytes == 118 * kKiB);
  CHECK(peak.savableBytes == 16 * kKiB);

  const auto lifetimes = trace.call<protocol::ListMemoryLifetimes>().lifetimes;
  REQUIRE(namesOf(lifetimes) == Strings{"a", "b", "c", "history", "idle"});
  CHECK(flat(lifetimes[1].live) == Numbers{2, 3, 7, 8});
  CHECK(flat(lifetimes[0].writes) == Numbers{0, 1, 5, 6});
  CHECK(lifetimes[3].retention == protocol::Retention::AcrossFrames);
  CHECK(lifetimes[4].retention == protocol::Retention::Untouched);

  CHECK(namesOf(trace.call<ListMemoryResources>({.node = timeline.passes[3].path}).resources) == Strings{"b", "c"});
  const auto byPass =
      trace.call<ListMemoryResources>({.groupBy = protocol::MemoryGrouping::Pass, .offset = 1, .limit = 2});
  CHECK(byPass.total == (2 * 9) + 1);
  CHECK(byPass.groups.at(2).bytes == 96 * kKiB);
  CHECK(namesOf(byPass.resources) == Strings{"a", "history"});
  const auto bySize = trace.call<ListMemoryResources>({.groupBy = protocol::MemoryGrouping::Size}).groups;
  REQUIRE(bySize.size() == 3);
  CHECK(bySize[1].label == "4 to 64 KiB");
  CHECK(bySize[1].count == 3);
  CHECK(namesOf(trace
                    .call<ListMemoryResources>({.filter = "IDLE hist",
                                                .match = protocol::FilterMatch::Any,
                                                .sortBy = protocol::MemoryOrder::Name,
                                                .descending = true})
                    .resources) == Strings{"idle", "history"});
  CHECK(trace.refusal<ListMemoryResources>({.allocation = "heap"}).find("no allocation \"heap\"") != std::string::npos);
}

TEST_CASE("memory knows the last use and the mappings from before the capture") {
  Scene scene({.frames = "5"});
  const Image target = scene.colorImage("target");
  const Image texture = scene.image("texture");
  const Image dropped = scene.colorImage("dropped");
  const Buffer copied = scene.buffer("copied");
  const Buffer mapped = scene.buffer("mapped");
  const Buffer constants = scene.buffer("constants");
  scene.buffer("never");
  scene.map(mapped.place);
  scene.clear(texture, kRed).pass().clear(dropped).store(dropped);
  scene.endFrame();
  scene.fill(copied, 1);
  scene.endFrame();
  scene.pass().clear(target).draw(fetching(texture)).store(target);
  scene.endFrame();
  scene.endFrame();
  for (const uint32_t word : {1, 2}) {
    scene.write(constants, {word});
    scene.copy(constants, scene.buffer(""));
    scene.submit();
  }
  scene.endFrame();
  Trace trace = scene.captureAndOpen();

  CHECK(rowOf(trace, "dropped").framesSinceUse == 4U);
  CHECK(rowOf(trace, "copied").framesSinceUse == 3U);
  CHECK(rowOf(trace, "texture").framesSinceUse == 2U);
  CHECK(rowOf(trace, "texture").lastUse == protocol::LastUse::BeforeTrace);
  CHECK(rowOf(trace, "constants").framesSinceUse == 0U);
  CHECK(rowOf(trace, "never").lastUse == protocol::LastUse::Never);
  CHECK(rowOf(trace, "never").cpuAccess == protocol::CpuAccess::Mappable);
  CHECK(rowOf(trace, "mapped").cpuAccess == protocol::CpuAccess::Mapped);
  CHECK(rowOf(trace, "constants").cpuAccess == protocol::CpuAccess::Written);
  CHECK(rowOf(trace, "texture").cpuAccess == protocol::CpuAccess::None);
}

TEST_CASE("memory keeps the last use of a buffer whose descriptor was replaced before the capture") {
  Scene scene({.frames = "4"});
  const Buffer replaced = scene.buffer("replaced");
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(replaced)});
  const Pipeline pipeline = computePipeline(scene, kAccumulateShader, layout);
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(replaced)});
  scene.dispatch(pipeline, set, {1});
  scene.endFrame();
  writeDescriptor(scene, set, 0, storage(scene.buffer("successor")));
  scene.dispatch(pipeline, set, {1});
  for (int frame = 2; frame <= 4; ++frame) scene.endFrame();
  Trace trace = scene.captureAndOpen();

  CHECK(rowOf(trace, "replaced").framesSinceUse == 3U);
  CHECK(rowOf(trace, "successor").framesSinceUse == 2U);
}

TEST_CASE("memory tells device-local from host-visible, and leaves out what was freed before the capture") {
  Scene scene({.frames = "2", .gpuLike = true});
  const Buffer local = scene.buffer("local", {.size = 8 * kKiB, .place = {.kind = MemoryKind::DeviceOnly}});
  const Buffer visible = scene.buffer("visible", {.size = 4 * kKiB});
  VkDeviceMemory freed = scene.allocate(64 * kKiB);
  scene.buffer("orphan", {.place = {freed, 0}});
  scene.destroy(freed);
  scene.endFrame();
  scene.fill(local, 1);
  scene.endFrame();
  Trace trace = scene.captureAndOpen();

  const auto totals = trace.call<protocol::GetMemoryTotals>();
  CHECK(bytesIn(totals.byMemoryKind) == Numbers{local.footprint, visible.footprint, 0, 0});
  CHECK(totals.allocations.bytes == local.footprint + visible.footprint);
  CHECK(rowOf(trace, "local").cpuAccess == protocol::CpuAccess::None);
  CHECK(rowOf(trace, "orphan").bindings.empty());
}

TEST_CASE("memory counts a swapchain's images as resources with no allocation") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Scene scene;
  Swapchain swapchain(scene);
  const Image image = swapchain.acquire();
  scene.pass("main").clear(image).store(image);
  swapchain.present();
  Trace trace = scene.captureAndOpen();

  const auto images = trace.call<ListMemoryResources>({.memoryKind = protocol::MemoryKind::Swapchain});
  REQUIRE(images.total > 0);
  CHECK(images.kept.bytes == images.total * kSide * kSide * 4);
  CHECK(trace.call<protocol::GetMemoryTotals>().allocations.count == 0);
  CHECK(trace.call<protocol::ListMemoryLifetimes>().lifetimes.at(0).retention == protocol::Retention::External);
}

TEST_CASE("memory has each plane of a disjoint image where the program bound it") {
  Options options;
  SUBCASE("in the whole run") {}
  SUBCASE("from the middle") { options = {.frames = "2"}; }
  Scene scene(options);
  constexpr VkFormat kFormat = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
  VkFormatProperties format{};
  vkGetPhysicalDeviceFormatProperties(scene.physicalDevice(), kFormat, &format);
  if (!(format.optimalTilingFeatures & VK_FORMAT_FEATURE_DISJOINT_BIT)) SKIP_TEST("the driver has no disjoint images");
  VkImage image = scene.create(vkCreateImage, vkDestroyImage,
                               {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                .flags = VK_IMAGE_CREATE_DISJOINT_BIT,
                                .imageType = VK_IMAGE_TYPE_2D,
                                .format = kFormat,
                                .extent = {128, 128, 1},
                                .mipLevels = 1,
                                .arrayLayers = 1,
                                .samples = VK_SAMPLE_COUNT_1_BIT,
                                .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  Numbers expected;
  std::vector<VkBindImagePlaneMemoryInfo> planes;
  std::vector<VkBindImageMemoryInfo> binds;
  planes.reserve(2);
  for (const VkImageAspectFlagBits aspect : {VK_IMAGE_ASPECT_PLANE_0_BIT, VK_IMAGE_ASPECT_PLANE_1_BIT}) {
    const VkImagePlaneMemoryRequirementsInfo plane{VK_STRUCTURE_TYPE_IMAGE_PLANE_MEMORY_REQUIREMENTS_INFO, nullptr,
                                                   aspect};
    const VkImageMemoryRequirementsInfo2 question{VK_STRUCTURE_TYPE_IMAGE_MEMORY_REQUIREMENTS_INFO_2, &plane, image};
    VkMemoryRequirements2 needs{VK_STRUCTURE_TYPE_MEMORY_REQUIREMENTS_2};
    vkGetImageMemoryRequirements2(scene.device(), &question, &needs);
    expected.insert(expected.end(), {64 * kKiB, needs.memoryRequirements.size});
    planes.push_back({VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO, nullptr, aspect});
    binds.push_back(
        {VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &planes.back(), image, scene.allocate(256 * kKiB), 64 * kKiB});
  }
  require(vkBindImageMemory2(scene.device(), countOf(binds), binds.data()), "binding the planes");
  scene.endFrame();
  scene.endFrame();

  const protocol::MemoryResource row = scene.captureAndOpen().call<ListMemoryResources>().resources.at(0);
  Numbers found;
  for (const auto& binding : row.bindings) found.insert(found.end(), {binding.offset, binding.bytes});
  CHECK(found == expected);
  CHECK(row.bytes == expected[1] + expected[3]);
}

TEST_CASE("in memory's CSV, names stay text, and a trace with no passes has no peak") {
  Scene scene;
  for (const char* name : {"=1+2", " @sum", "say \"hi\", twice", "two\nlines", "plain"}) scene.buffer(name);
  scene.submit();
  test::Served served(test::noDriver());
  served.call<protocol::OpenTrace>({.path = scene.capture()});

  const std::string csv = served.call<protocol::ExportMemory>({}).text;
  for (const char* cell : {",'=1+2,", ",' @sum,", R"(,"say ""hi"", twice",)", ",\"two\nlines\",", ",plain,"})
    CHECK_MESSAGE(csv.find(cell) != std::string::npos, csv);
  CHECK_FALSE(served.call<protocol::GetMemoryTimeline>({}).peak);
  CHECK(served.workers().empty());
}

}  // namespace
}  // namespace vkscope::scenes
