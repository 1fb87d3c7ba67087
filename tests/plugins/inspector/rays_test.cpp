// Acceleration structures and shader binding tables.
#include "tests/scenes/rays.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "protocol/parts/pipeline_objects.h"
#include "replay/base/file.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using Numbers = std::vector<double>;

template <class T>
std::vector<T> valuesOf(const Bytes& bytes) {
  std::vector<T> values(bytes.size() / sizeof(T));
  std::memcpy(values.data(), bytes.data(), bytes.size());
  return values;
}

VkAccelerationStructureKHR named(RayScene& scene, VkAccelerationStructureTypeKHR type, const std::string& name) {
  VkAccelerationStructureKHR structure = scene.structure(type);
  scene.setName(VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, structure, name);
  return structure;
}

TEST_CASE("rays: a structure is shown as of the command, through updates and compaction") {
  SKIP_WITHOUT(kRayExtensions);
  std::string submits;
  SUBCASE("the whole run") {}
  SUBCASE("built before the capture") { submits = "3-4"; }
  RayScene scene(submits);
  const Buffer hits = scene.bufferOf("hits", Words(4));
  VkAccelerationStructureKHR near = named(scene, kBottom, "near");
  VkAccelerationStructureKHR loose = named(scene, kBottom, "loose");
  VkAccelerationStructureKHR far = named(scene, kBottom, "far");
  VkAccelerationStructureKHR world = named(scene, kTopLevel, "world");
  VkDescriptorSet set = scene.setOf(hits, world);
  scene.buildWall(near, 3);
  scene.buildWall(loose, 5);
  scene.submitAndDropInputs();
  scene.buildWall(loose, 7, true);
  scene.compact(loose, far);
  scene.buildWorld(world, {{0, near}, {2, far}});
  scene.submitAndDropInputs();
  scene.query(set);
  CHECK(scene.read(hits) == Words{103, 0, 307, 0});
  scene.buildWall(near, 9, true);
  scene.buildWorld(world, {{1, far}, {3, near}}, true);
  scene.query(set);
  CHECK(scene.read(hits) == Words{0, 207, 0, 409});

  Trace trace = scene.captureAndOpen();
  const std::string first = trace.paths(protocol::NodeKind::Dispatch).at(0);
  const auto instances = [&](const std::optional<std::string>& at) {
    Strings lines;
    for (const auto& row :
         trace.call<protocol::GetStructureOutline>({.structure = "world", .at = at, .geometries = false}).rows)
      lines.push_back(text("{} {} x{} z{}", row.structure.value(), row.customIndex.value(),
                           row.transform.value().at(3).text, row.bounds.value().at(2)));
    return lines;
  };
  CHECK(instances(first) == Strings{"near 1 x0 z3", "far 3 x2 z7"});
  CHECK(instances({}) == Strings{"far 2 x1 z7", "near 4 x3 z9"});
  const auto page = trace.call<protocol::GetStructurePrimitives>({.structure = "near", .at = first});
  CHECK(valuesOf<float>(page.parts.at(0).data.bytes) == std::vector<float>{-0.4F, -1, 3, 0.4F, -1, 3, 0, 1, 3});

  Strings changes;
  for (const auto& change : trace.call<protocol::GetStructureOutline>({.structure = "far"}).changes)
    changes.push_back(change.kind + (change.node ? "" : " before") + change.source.value_or(""));
  CHECK(changes == (submits.empty() ? Strings{"compactionloose", "update", "build"} : Strings{"build before"}));
  if (submits.empty())
    checkSays(trace.refusal<protocol::GetStructureOutline>(
                  {.structure = "world", .at = trace.paths(protocol::NodeKind::Submit).at(0)}),
              "world is undefined at");
  checkSays(trace.refusal<protocol::GetStructurePrimitives>({.structure = "world"}), "top-level");
}

// Two geometries of 16-bit vertices, with no indices and with 16-bit ones; and two boxes, of which one is inactive.
void buildProps(RayScene& scene, VkAccelerationStructureKHR tent, VkAccelerationStructureKHR crates) {
  constexpr uint32_t kOne = 0x3c00, kTwo = 0x4000;
  VkAccelerationStructureGeometryKHR plain{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                           .geometryType = VK_GEOMETRY_TYPE_TRIANGLES_KHR};
  plain.geometry.triangles = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
                              .vertexFormat = VK_FORMAT_R16G16B16A16_SFLOAT,
                              .vertexData = {scene.input({0, 0, kOne, 0, kOne << 16, 0, 0, kTwo})},
                              .vertexStride = 8,
                              .maxVertex = 3,
                              .indexType = VK_INDEX_TYPE_NONE_KHR};
  VkAccelerationStructureGeometryKHR indexed = plain;
  indexed.flags = VK_GEOMETRY_OPAQUE_BIT_KHR;
  indexed.geometry.triangles.indexType = VK_INDEX_TYPE_UINT16;
  indexed.geometry.triangles.indexData = {scene.input({2U << 16, 3})};
  scene.build(tent, kBottom, {plain, indexed}, {{1, 8, 0, 0}, {1, 0, 0, 0}});

  VkAccelerationStructureGeometryKHR boxes{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                           .geometryType = VK_GEOMETRY_TYPE_AABBS_KHR};
  boxes.geometry.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                          nullptr,
                          {scene.input(wordsOfAll<float>({NAN, 0, 0, 9, 9, 9, 0, 0, -0.5, 0, 1, 1.5, 1, 1.5, 0, 0}))},
                          32};
  scene.build(crates, kBottom, {boxes}, {{2, 0, 0, 0}});
}

// The browser's and the schema's tests ask for this trace, by VKSCOPE_TEST_RAY_TRACE.
TEST_CASE("rays: geometries, overlaps, and the records of a launch") {
  SKIP_WITHOUT(kRayExtensions);
  RayScene scene;
  const Buffer hits = scene.bufferOf("hits", Words(4));
  const Buffer number = scene.bufferOf("number", {40});
  VkAccelerationStructureKHR wall = named(scene, kBottom, "wall");
  VkAccelerationStructureKHR tent = named(scene, kBottom, "tent");
  VkAccelerationStructureKHR crates = named(scene, kBottom, "crates");
  VkAccelerationStructureKHR world = named(scene, kTopLevel, "world");
  VkAccelerationStructureKHR camp = named(scene, kTopLevel, "camp");
  scene.buildWall(wall, 6);
  buildProps(scene, tent, crates);
  scene.buildWorld(world, {{0, wall}, {3, wall}});
  scene.buildWorld(camp, {{0, tent}, {1, crates}, {2, tent}, {3, tent}});

  // The last record of the hit region holds the miss group, and no ray uses it.
  const Pipeline pipeline = rayPipeline(scene);
  scene.setName(VK_OBJECT_TYPE_PIPELINE, pipeline.handle, "tracer");
  Words records(80);
  for (size_t record = 0; const uint32_t group : {0U, 1U, 2U, 3U, 1U})
    require(SCENE_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(scene.device(), pipeline.handle, group, 1, 32,
                                                                 &records[16 * record++]),
            "vkGetRayTracingShaderGroupHandlesKHR");
  const VkDeviceAddress address = scene.addressOf(number);
  std::memcpy(&records[56], &address, sizeof address);
  const auto [table, start] = writeTable(scene, records);
  const uint64_t offset = start - scene.addressOf(table);
  const std::array<VkStridedDeviceAddressRegionKHR, 4> regions{
      {{start, 64, 64}, {start + 64, 0, 64}, {start + 128, 64, 192}, {}}};
  pipeline.bind(scene.commandBuffer(), scene.setOf(hits, world), {1000});
  SCENE_FUNCTION(vkCmdTraceRaysKHR)
  (scene.commandBuffer(), regions.data(), &regions[1], &regions[2], &regions[3], 4, 1, 1);
  CHECK(scene.read(hits) == Words{1006, 1001, 1001, 1040});
  scene.fill(table, 0);

  Trace trace = scene.captureAndOpen();
  keepFor("VKSCOPE_TEST_RAY_TRACE", trace);
  const std::string launch = trace.paths(protocol::NodeKind::Dispatch).at(0);

  const auto outline = trace.call<protocol::GetStructureOutline>({.structure = "camp", .at = launch});
  Strings rows;
  for (const auto& row : outline.rows)
    rows.push_back(text("{} {}-{} group {} overlaps {}", row.kind, row.primitives, row.inactive, row.hitGroup.value(),
                        row.overlaps));
  rows.resize(6);
  // The shader's stride is zero. The crate reaches into the first two tents, and the last tent only touches one.
  CHECK(rows == Strings{"instance 2-0 group 2 overlaps 1", "triangles 1-0 group 2 overlaps 1",
                        "triangles 1-0 group 2 overlaps 1", "instance 2-1 group 3 overlaps 2",
                        "boxes 2-1 group 3 overlaps 2", "instance 2-0 group 2 overlaps 1"});
  CHECK(outline.rows.back().overlaps == 0);
  CHECK(outline.total == 11);
  CHECK(outline.bounds == Numbers{0, 0, 0, 4, 1, 2});
  CHECK(outline.rows.at(4).bounds == Numbers{0.5, 0, 1, 2.5, 1, 1.5});
  const auto page = trace.call<protocol::GetStructureOutline>({.structure = "camp", .offset = 2, .limit = 2});
  REQUIRE(page.rows.size() == 2);
  CHECK(page.rows[0].flags == "VK_GEOMETRY_OPAQUE_BIT_KHR");
  CHECK(page.rows[1].structure == "crates");
  CHECK(page.rows[1].flags == "VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR");
  const auto triangle = [&](uint64_t index) {
    const auto one = trace.call<protocol::GetStructurePrimitives>({.structure = "tent", .offset = index, .limit = 1});
    REQUIRE(one.parts.size() == 1);
    return valuesOf<float>(one.parts[0].data.bytes);
  };
  CHECK(triangle(0) == std::vector<float>{1, 0, 0, 0, 1, 0, 0, 0, 2});
  CHECK(triangle(1) == std::vector<float>{0, 0, 0, 0, 1, 0, 0, 0, 2});

  const auto found = trace.call<protocol::GetShaderTable>({.node = launch});
  Strings lines;
  for (const auto& record : found.records)
    lines.push_back(text("{} {} +{} group {} {}", found.regions.at(record.region).name, record.index,
                         record.offset - offset, record.group.value(),
                         record.shaders.at(0).label.substr(0, record.shaders[0].label.find(':'))));
  CHECK(lines == Strings{"rayGeneration 0 +0 group 0 Ray generation", "miss 0 +64 group 1 Miss",
                         "hit 0 +128 group 2 Closest hit", "hit 1 +192 group 3 Closest hit",
                         "hit 2 +256 group 1 Miss"});
  CHECK(found.size == Words{4, 1, 1});
  CHECK(found.records.at(3).fields == Strings{text("number = {:#x}", address)});
  CHECK_FALSE(found.records.at(3).problem.has_value());
  CHECK(found.records.at(4).problem == "It holds a miss group, in the hit region.");
  checkSays(trace.call<protocol::GetShaderCode>({.shader = found.records[3].shaders[0].id}).text, "ShaderRecordBuffer");
  const auto two = trace.call<protocol::GetShaderTable>({.node = launch, .offset = 1, .limit = 2}).records;
  CHECK((two.size() == 2 && two[0].group == 1U && two[1].group == 2U));
  checkSays(trace.refusal<protocol::GetShaderTable>({.node = trace.paths(protocol::NodeKind::Submit).at(0)}), launch);
  checkSays(trace.refusal<protocol::SaveResource>({.resource = "tracer/closestHit", .file = trace.path() + ".spv"}),
            "is 2 shaders");
}

// One module of two shaders, as Slang and DXC make them. The one that generates rays comes second.
VkShaderModule linkedModule(Scene& scene) {
  const test::TemporaryFolder folder;
  const auto compile = [&](VkShaderStageFlagBits stage, const char* member, const char* offsetAndStride) {
    const std::string source = text(R"(#version 460
      #extension GL_EXT_ray_tracing : require
      layout(binding = 1) uniform accelerationStructureEXT world;
      layout(shaderRecordEXT) buffer Record {{ {} }};
      layout(location = 0) rayPayloadEXT uint found;
      void main() {{ traceRayEXT(world, 0, 0xff, {}, 0, vec3(0), 0, vec3(0, 0, 1), reach, 0); }})",
                                    member, offsetAndStride);
    const Words& code = compileGlsl(stage, source);
    std::string file = folder / std::to_string(stage);
    writeWholeFile(file, bytesOf(code.data(), code.size()));
    return file;
  };
  REQUIRE(run({"spirv-link", compile(VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, "float other, reach;", "1, 2"),
               compile(VK_SHADER_STAGE_RAYGEN_BIT_KHR, "uint reach;", "3, 1"), "-o", folder / "both"})
              .status == 0);
  return shaderModule(scene, wordsOf(readFile(folder / "both")));
}

TEST_CASE("rays: records are found and decoded by their own shader, in a module of several") {
  SKIP_WITHOUT(kRayExtensions);
  if (!isOnPath("spirv-link")) SKIP_TEST("there is no spirv-link");
  RayScene scene;
  VkAccelerationStructureKHR wall = named(scene, kBottom, "wall");
  VkAccelerationStructureKHR world = named(scene, kTopLevel, "world");
  scene.buildWall(wall, 6);
  scene.buildWorld(world, {{8, wall}, {9, wall}});  // The one ray misses both.

  VkShaderModule module = linkedModule(scene);
  constexpr auto kStage = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO;
  constexpr auto kGroup = VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR;
  constexpr uint32_t kNone = VK_SHADER_UNUSED_KHR;
  const std::array<VkPipelineShaderStageCreateInfo, 2> stages{
      {{kStage, nullptr, 0, VK_SHADER_STAGE_RAYGEN_BIT_KHR, module, "main"},
       {kStage, nullptr, 0, VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, module, "main"}}};
  const std::array<VkRayTracingShaderGroupCreateInfoKHR, 2> groups{
      {{kGroup, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR, 0, kNone, kNone, kNone},
       {kGroup, nullptr, VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR, kNone, 1, kNone, kNone}}};
  const Pipeline pipeline = rayPipeline(scene, stages, groups);
  // The ray generation record, a null miss record, and four hit records of which only the last has a group.
  Words records(96);
  for (const uint32_t group : {0U, 1U})
    require(SCENE_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(scene.device(), pipeline.handle, group, 1, 32,
                                                                 &records[size_t{80} * group]),
            "vkGetRayTracingShaderGroupHandlesKHR");
  records[8] = 99;
  records[89] = std::bit_cast<uint32_t>(2.5F);
  const VkDeviceAddress start = writeTable(scene, records).start;
  const std::array<VkStridedDeviceAddressRegionKHR, 4> regions{
      {{start, 64, 64}, {start + 64, 64, 64}, {start + 128, 64, 256}, {}}};
  pipeline.bind(scene.commandBuffer(), scene.setOf(scene.bufferOf("hits", Words(4)), world));
  SCENE_FUNCTION(vkCmdTraceRaysKHR)
  (scene.commandBuffer(), regions.data(), &regions[1], &regions[2], &regions[3], 1, 1, 1);
  Trace trace = scene.captureAndOpen();

  const std::string launch = trace.paths(protocol::NodeKind::Dispatch).at(0);
  const auto table = trace.call<protocol::GetShaderTable>({.node = launch});
  CHECK(table.records.at(0).fields == Strings{"reach = 99"});
  CHECK(table.records.at(5).fields == Strings{"other = 0", "reach = 2.5"});
  const auto outline =
      trace.call<protocol::GetStructureOutline>({.structure = "world", .at = launch, .geometries = false});
  CHECK(outline.rows.at(0).hitRecord == 3);
  CHECK(outline.rows.at(0).hitGroup == 1U);
  CHECK_FALSE(outline.rows.at(1).hitGroup.has_value());
  CHECK(outline.warnings == Strings{"Hit record 4 is past the end of this command's hit region, which has 4 records."});
}

}  // namespace
}  // namespace vkscope::scenes
