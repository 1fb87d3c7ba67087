// Acceleration structures, ray queries and ray tracing pipelines. Each of four rays goes straight ahead in a lane of
// its own, and reports the instance that it hit and how far away that was.

#include "tests/scenes/rays.h"
#include "protocol/parts/dependencies.h"
#include "protocol/parts/profiling.h"
#include "tests/scenes/elsewhere.h"
#include "tests/scenes/invocations.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("data flows from a build's inputs through both levels of structure to the rays") {
  SKIP_WITHOUT(kRayExtensions);
  RayScene scene;
  VkAccelerationStructureKHR wall = scene.structure(kBottom);
  VkAccelerationStructureKHR world = scene.structure(kTopLevel);
  scene.setName(VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, wall, "wall");
  scene.setName(VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, world, "world");
  scene.buildWall(wall, 3);
  scene.buildWorld(world, {{0, wall}});
  scene.query(scene.setOf(scene.buffer("hits"), world));

  Strings resources;
  for (const auto& edge : scene.captureAndOpen().call<protocol::GetDependencyGraph>().edges)
    if (edge.kind == protocol::DependencyKind::Data)
      resources.push_back(edge.bytes ? "input" : edge.resource.value_or(""));
  CHECK(resources == Strings{"input", "input", "input", "wall", "input", "world"});
}

TEST_CASE("builds are timed, though the replay runs a batch in parts for them") {
  SKIP_WITHOUT(kRayExtensions);
  RayScene scene;
  VkAccelerationStructureKHR wall = scene.structure(kBottom);
  VkAccelerationStructureKHR world = scene.structure(kTopLevel);
  scene.buildWall(wall, 3);
  scene.buildWorld(world, {{0, wall}});
  scene.query(scene.setOf(scene.buffer("hits"), world));

  Trace trace = scene.captureAndOpen();
  const auto passes = trace.call<protocol::ListPassTimes>().rows;
  CHECK(passes.size() == trace.paths(protocol::NodeKind::Pass).size());
  for (const auto& pass : passes) {
    CHECK(pass.timeNs > 0);
    CHECK(trace.call<protocol::ListCommandTimes>({.node = pass.path}).rows.at(0).timeNs > 0);
  }
  CHECK_FALSE(trace.bytes("hits").empty());
  trace.checkReplay();
}

TEST_CASE("a device without ray tracing is refused for the part of it that the trace uses") {
  SKIP_WITHOUT(kRayExtensions);
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  RayScene scene;
  VkAccelerationStructureKHR wall = scene.structure(kBottom);
  VkAccelerationStructureKHR world = scene.structure(kTopLevel);
  scene.buildWall(wall, 3);
  scene.buildWorld(world, {{0, wall}});
  scene.query(scene.setOf(scene.buffer("hits"), world));

  const std::string lacks = Elsewhere(scene.capture()).lacks();
  INFO(lacks);
  CHECK(lacks.find("lacks VK_KHR_acceleration_structure, ") != std::string::npos);
  CHECK(lacks.find("lacks VK_KHR_ray_query, ") != std::string::npos);
  CHECK(lacks.find("VK_KHR_ray_tracing_pipeline") == std::string::npos);
}

TEST_CASE("ray queries meet structures that were built, updated and compacted, in the capture or before it") {
  SKIP_WITHOUT(kRayExtensions);
  std::string submits;
  SUBCASE("the whole run") {}
  SUBCASE("with every input gone") { submits = "3-4"; }
  RayScene scene(submits);
  const Buffer hits = scene.bufferOf("hits", Words(4));
  const std::array walls{scene.structure(kBottom), scene.structure(kBottom), scene.structure(kBottom)};
  VkAccelerationStructureKHR world = scene.structure(kTopLevel);
  VkDescriptorSet set = scene.setOf(hits, world);
  scene.buildWall(walls[0], 3);
  scene.buildWall(walls[1], 5);
  scene.submitAndDropInputs();
  scene.buildWall(walls[1], 7, true);
  scene.compact(walls[1], walls[2]);
  scene.buildWorld(world, {{0, walls[0]}, {2, walls[2]}});
  scene.submitAndDropInputs();
  scene.destroy(walls[1]);

  scene.query(set);
  CHECK(scene.read(hits) == Words{103, 0, 307, 0});
  scene.buildWall(walls[0], 9, true);
  scene.buildWorld(world, {{1, walls[2]}, {3, walls[0]}}, true);
  scene.query(set, world);
  CHECK(scene.read(hits) == Words{0, 207, 0, 409});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("hits") == Words{0, 207, 0, 409});
  CHECK(trace.words("hits", {.at = trace.paths(protocol::NodeKind::Dispatch).at(0)}) == Words{103, 0, 307, 0});
  CHECK(trace.checkReplay().warnings == Strings());
  trace.checkSeeking({"hits"});
}

TEST_CASE("a ray tracing pipeline finds its groups, and the addresses in their records") {
  SKIP_WITHOUT(kRayExtensions);
  std::string submits;
  SUBCASE("the whole run") {}
  SUBCASE("from the middle") { submits = "2-3"; }
  RayScene scene(submits);
  const Buffer hits = scene.bufferOf("hits", Words(4));
  const Buffer number = scene.bufferOf("number", {40});
  VkAccelerationStructureKHR wall = scene.structure(kBottom);
  VkAccelerationStructureKHR world = scene.structure(kTopLevel);
  scene.buildWall(wall, 6);
  scene.buildWorld(world, {{0, wall}, {3, wall}});
  scene.submitAndDropInputs();

  // Four records of 64 bytes, and then the size of an indirect launch. The device writes them just before the launch.
  const Pipeline pipeline = rayPipeline(scene);
  constexpr size_t kRecordWords = 16;
  Words records(4 * kRecordWords);
  for (uint32_t group = 0; group < 4; ++group)
    require(SCENE_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(scene.device(), pipeline.handle, group, 1, 32,
                                                                 &records[group * kRecordWords]),
            "vkGetRayTracingShaderGroupHandlesKHR");
  std::ranges::copy(wordsOfAll<VkDeviceAddress>({scene.addressOf(number)}), &records[(3 * kRecordWords) + 8]);
  const Buffer table =
      scene.buffer("table", {.size = 512,
                             .usage = VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
                                      VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT});
  const VkDeviceAddress start = alignUp(scene.addressOf(table), 64);
  const VkStridedDeviceAddressRegionKHR generate{start, 64, 64};
  const VkStridedDeviceAddressRegionKHR miss{start + 64, 64, 64};
  const VkStridedDeviceAddressRegionKHR hit{start + 128, 64, 128};
  const VkStridedDeviceAddressRegionKHR none{};
  VkDescriptorSet set = scene.setOf(hits, world);
  pipeline.bind(scene.commandBuffer(), set, {1000});
  scene.update(table, joined({records, {4, 1, 1}}), start - scene.addressOf(table)).barrier();
  SCENE_FUNCTION(vkCmdTraceRaysKHR)(scene.commandBuffer(), &generate, &miss, &hit, &none, 4, 1, 1);
  CHECK(scene.read(hits) == Words{1006, 1001, 1001, 1040});
  pipeline.bind(scene.barrier().commandBuffer(), set, {2000});
  SCENE_FUNCTION(vkCmdTraceRaysIndirectKHR)(scene.commandBuffer(), &generate, &miss, &hit, &none, start + 256);
  CHECK(scene.read(hits) == Words{2006, 2001, 2001, 2041});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("hits") == Words{2006, 2001, 2001, 2041});
  CHECK(trace.words("number") == Words{42});
  CHECK(invocationsAt(trace, std::nullopt) == Strings{"rayGeneration 8", "closestHit 2", "closestHit 2", "miss 4"});
  CHECK(trace.checkReplay().warnings == Strings());
  trace.checkSeeking({"hits", "number"});
}

}  // namespace
}  // namespace vkscope::scenes
