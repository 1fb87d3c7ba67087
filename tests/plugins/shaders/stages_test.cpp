// Each stage's invocations are told apart, and log the values that the host works out for them.
#include "tests/scenes/stages.h"
#include "tests/plugins/shaders/launch.h"
#include "tests/plugins/shaders/runs.h"
#include "tests/scenes/old_driver.h"

namespace vkscope::scenes {
namespace {

// Lines 1 to 10, with a loop, a call and an early return. A shader's own lines follow from 11.
std::string withSum(const std::string& rest, const std::string& extension = "GL_EXT_control_flow_attributes") {
  return withLines(text("\n#extension {} : require{}{}", extension, R"(
int sumTo(int last) {
  int sum = 0;
  for (int i = 1; i <= last; ++i) {
    sum += i;
    if (sum > 5)
      return -sum;
  }
  return sum;
})",
                        rest));
}

int sumTo(int last) { return last >= 3 ? -6 : last * (last + 1) / 2; }

// Those of `sumTo`, then these.
Strings afterSum(int last, const Strings& rest) {
  Strings writes{text("3 last:{},sum:0", last), "4 i:1"};
  for (int i = 1; i <= std::min(last, 3); ++i) {
    writes.push_back(text("5 sum:{}", i * (i + 1) / 2));
    if (i < 3) writes.push_back(text("4 i:{}", i + 1));
  }
  writes.push_back(text("{} return:{}", last >= 3 ? 7 : 9, sumTo(last)));
  writes.insert(writes.end(), rest.begin(), rest.end());
  return writes;
}

TEST_CASE("a vertex is chosen by its index and instance") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Draw draw{
      .vertex = withSum("\nvoid main() { gl_Position = vec4(sumTo(gl_VertexIndex), gl_InstanceIndex, 0, 1); }"),
      .fragment = kWhiteShader,
      .issue = [](VkCommandBuffer commands) { vkCmdDraw(commands, 3, 2, 1, 4); }};
  scene.pass().clear(target).draw(draw).store(target);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();
  keepFor("VKSCOPE_TEST_NO_FRAGMENTS", trace);
  const std::string node = trace.paths(NodeKind::Draw).at(0);

  for (uint32_t vertex = 1; vertex <= 3; ++vertex)
    CHECK(writesOf(trace.call<DebugShader>({.node = node, .vertex = vertex, .instance = 5})) ==
          afterSum(int(vertex), {text("11 gl_Position:[{},5,0,1]", sumTo(int(vertex)))}));
  const auto first = trace.call<DebugShader>({.node = node, .stage = "vertex"});
  REQUIRE(first.runs.size() == 2);
  CHECK(first.runs[0].title == "Vertex 1, instance 4");
  checkSays(trace.refusal<DebugShader>({.node = node, .vertex = 0}), "between 1 and 3, and its last instance is 5");
  checkSays(trace.refusal<DebugShader>({.node = node}), "never runs its fragment shader");
  CHECK(trace.words("target") == drawn);
}

TEST_CASE("a fragment is chosen by its pixel and primitive, with derivatives, texels and discards") {
  SKIP_ON_MESA_22("shades only two of the three fragments over the pixel");
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depth");
  const Image texture = scene.colorImage("texture");
  scene.clear(texture, kGreen);
  // Three triangles over the left half, of which the second is nearest.
  const Draw draw{.vertex = R"(layout(location = 0) flat out int layer;
                               void main() {
                                 layer = gl_VertexIndex / 3;
                                 vec2 corners[] = {vec2(0, -1), vec2(-4, -1), vec2(0, 7)};
                                 gl_Position = vec4(corners[gl_VertexIndex % 3], layer == 1 ? 0.25 : 0.5, 1);
                               })",
                  .fragment = withSum(R"(
layout(binding = 0) uniform sampler2D source;
layout(location = 0) flat in int layer;
layout(location = 0) out vec4 color;
void main() {
  float slope = dFdx(3 * gl_FragCoord.x) + sumTo(layer);
  if (layer == 1 && gl_FragCoord.y > 8)
    discard;
  color = texelFetch(source, ivec2(gl_FragCoord.xy), 0) * slope;
})"),
                  .bindings = {sampled(texture)},
                  .vertices = 9};
  scene.pass().clear(target).clear(depth).draw(draw).store(target);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Draw).at(0);

  const auto nearest = trace.call<DebugShader>({.node = node, .pixel = Words{3, 2}});
  REQUIRE(nearest.runs.size() == 3);
  CHECK(nearest.runs.at(nearest.run).title == "Pixel 3, 2, primitive 1");
  CHECK(nearest.runs.at(nearest.run).depth == 0.25);
  CHECK(writesOf(nearest) == afterSum(1, {"15 slope:4", "18 color:[0,4,0,4]"}));
  const auto fetch = trace.call<DebugShader>({.node = node, .pixel = Words{3, 2}, .line = 18});
  checkSays(plain(fetch.steps.at(0).reads), "source[3, 2]:[0,1,0,1]");
  CHECK(writesOf(trace.call<DebugShader>({.node = node, .pixel = Words{3, 2}, .primitive = 2})) ==
        afterSum(2, {"15 slope:6", "18 color:[0,6,0,6]"}));

  CHECK(trace.call<DebugShader>({.node = node, .pixel = Words{3, 12}}).run == 0);
  const auto discarded = trace.call<DebugShader>({.node = node, .pixel = Words{3, 12}, .run = 1});
  CHECK(discarded.runs[1].discards);
  CHECK(discarded.steps.back().line == 17);
  CHECK(discarded.steps.back().discards == true);
  checkSays(trace.refusal<DebugShader>({.node = node, .pixel = Words{8, 2}}),
            "shades no fragment at pixel [8, 2]. It does shade pixel [0, 0]");
  checkSays(trace.refusal<DebugShader>({.node = node, .pixel = Words{3, 2}, .sample = 1}), "it has 1 sample");
  CHECK(trace.words("target") == drawn);
}

TEST_CASE("under sample shading each sample has a run of its own") {
  Scene scene({.features = [](Features& features) { features.core.sampleRateShading = VK_TRUE; }});
  const Image target = scene.colorImage("target", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Draw draw{
      .fragment = withSum("\nlayout(location = 0) out vec4 color; void main() { color = vec4(sumTo(gl_SampleID)); }")};
  scene.pass().clear(target).draw(draw).store(target);
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Draw).at(0);
  keepFor("VKSCOPE_TEST_SAMPLES", trace);
  CHECK(trace.call<DebugShader>({.node = node, .pixel = Words{9, 2}}).runs.size() == 4);
  const auto run = trace.call<DebugShader>({.node = node, .pixel = Words{9, 2}, .sample = 2});
  CHECK(run.runs.at(run.run).sampleMask == 4U);
  CHECK(writesOf(run) == afterSum(2, {"11 color:[3,3,3,3]"}));
  CHECK(trace.words("target").size() == kSide * kSide);
}

TEST_CASE("tessellation and geometry shaders are chosen by their primitive") {
  Scene scene({.features = [](Features& features) {
    features.core.tessellationShader = features.core.geometryShader = VK_TRUE;
  }});
  const Image target = scene.colorImage("target");
  const auto control = shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, withSum(R"(
layout(vertices = 3) out;
void main() {
  gl_out[gl_InvocationID].gl_Position = vec4(sumTo(gl_InvocationID + gl_PrimitiveID));
  gl_TessLevelOuter = float[](1, 1, 1, 1);
  gl_TessLevelInner = float[](1, 1);
})"));
  const auto evaluation = shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, withSum(R"(
layout(triangles) in;
void main() { gl_Position = vec4(gl_TessCoord.xy, gl_in[1].gl_Position.x, sumTo(gl_PrimitiveID)); })"));
  const auto geometry = shaderStage(scene, VK_SHADER_STAGE_GEOMETRY_BIT, withSum(R"(
layout(triangles, invocations = 2) in;
layout(points, max_vertices = 1) out;
void main() { gl_Position = vec4(gl_in[2].gl_Position.x, 0, 0, sumTo(gl_InvocationID + 2)); EmitVertex(); })"));
  const auto drawWith = [&](const std::vector<VkPipelineShaderStageCreateInfo>& stages) {
    return Draw{.vertex = "void main() { gl_Position = vec4(gl_VertexIndex); }",
                .fragment = kWhiteShader,
                .adjust = withStages(stages)};
  };
  scene.pass().clear(target).draw(drawWith({control, evaluation})).draw(drawWith({geometry})).store(target);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();
  const Strings nodes = trace.paths(NodeKind::Draw);

  CHECK(writesOf(trace.call<DebugShader>({.node = nodes[0], .primitive = 1, .invocation = Words{2}})) ==
        afterSum(3, {"13 gl_out[2].gl_Position:[-6,-6,-6,-6]", "14 gl_TessLevelOuter:[1,1,1,1]",
                     "15 gl_TessLevelInner:[1,1]"}));
  for (uint32_t corner = 0; corner < 3; ++corner) {
    const auto run =
        trace.call<DebugShader>({.node = nodes[0], .stage = "tessellationEvaluation", .primitive = 1, .run = corner});
    REQUIRE(run.runs.size() == 3);
    const int u = corner == 2 ? 1 : 0;
    const int v = corner == 1 ? 1 : 0;
    CHECK(run.runs[corner].tessCoord == std::vector<double>{double(u), double(v), double(1 - u - v)});
    CHECK(writesOf(run) == afterSum(1, {text("12 gl_Position:[{},{},3,1]", u, v)}));
  }
  CHECK(writesOf(trace.call<DebugShader>({.node = nodes[1], .primitive = 1, .invocation = Words{1}})) ==
        afterSum(3, {"13 gl_Position:[5,0,0,-6]"}));
  checkSays(trace.refusal<DebugShader>({.node = nodes[1], .stage = "geometry", .primitive = 2}),
            "its primitives are 0 to 1, each with 2 invocations");
  CHECK(trace.words("target") == drawn);
}

TEST_CASE("task and mesh shaders are chosen by their invocation") {
  SKIP_WITHOUT(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  Scene scene(withMeshShaders());
  const Image target = scene.colorImage("target");
  const auto task = shaderStage(scene, VK_SHADER_STAGE_TASK_BIT_EXT,
                                withSum(R"(
taskPayloadSharedEXT int given;
void main() { given = sumTo(2 + int(gl_WorkGroupID.x)); EmitMeshTasksEXT(1, 1, 1); })",
                                        "GL_EXT_mesh_shader"));
  const auto mesh = shaderStage(scene, VK_SHADER_STAGE_MESH_BIT_EXT,
                                withSum(R"(
layout(local_size_x = 3) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
taskPayloadSharedEXT int given;
void main() {
  SetMeshOutputsEXT(3, 1);
  gl_MeshVerticesEXT[gl_LocalInvocationIndex].gl_Position = vec4(given, sumTo(int(gl_LocalInvocationIndex)), 0, 1);
  gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
})",
                                        "GL_EXT_mesh_shader"));
  const auto issue = [&](VkCommandBuffer commands) { SCENE_FUNCTION(vkCmdDrawMeshTasksEXT)(commands, 2, 1, 1); };
  scene.pass()
      .clear(target)
      .draw({.fragment = kWhiteShader, .adjust = withStages({task, mesh}), .issue = issue})
      .store(target);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Draw).at(0);

  CHECK(writesOf(trace.call<DebugShader>({.node = node, .invocation = Words{1}})) == afterSum(3, {"12 given:-6"}));
  // Each task makes a workgroup with the same id.
  std::vector<Strings> both;
  for (const uint32_t run : {0U, 1U})
    both.push_back(
        writesOf(trace.call<DebugShader>({.node = node, .stage = "mesh", .invocation = Words{2}, .run = run})));
  for (const int given : {3, -6})
    CHECK(std::ranges::count(both, afterSum(2, {text("16 gl_MeshVerticesEXT[2].gl_Position:[{},3,0,1]", given),
                                                "17 gl_PrimitiveTriangleIndicesEXT[0]:[0,1,2]"})) == 1);
  CHECK(trace.words("target") == drawn);
}

TEST_CASE("the shaders of a ray are chosen by its launch id") {
  SKIP_WITHOUT(kRayExtensions);
  RayScene scene;
  const Buffer hits = scene.bufferOf("hits", Words(2));
  VkAccelerationStructureKHR wall = scene.structure(VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR);
  VkAccelerationStructureKHR world = scene.structure(VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR);
  scene.buildWall(wall, 2);
  scene.buildWorld(world, {{0, wall}});
  std::map<VkShaderStageFlagBits, std::string> sources{
      {VK_SHADER_STAGE_RAYGEN_BIT_KHR, R"(
layout(binding = 0) buffer Hits { int hits[]; };
layout(binding = 1) uniform accelerationStructureEXT world;
layout(location = 0) rayPayloadEXT int found;
layout(location = 1) callableDataEXT int asked;
void main() {
  traceRayEXT(world, gl_RayFlagsNoOpaqueEXT, 0xff, 0, 0, 0, vec3(gl_LaunchIDEXT.x, 0, 0), 0, vec3(0, 0, 1), 99, 0);
  asked = sumTo(found);
  executeCallableEXT(0, 1);
  hits[gl_LaunchIDEXT.x] = asked;
})"},
      {VK_SHADER_STAGE_MISS_BIT_KHR,
       "\nlayout(location = 0) rayPayloadInEXT int found; void main() { found = sumTo(1); }"},
      {VK_SHADER_STAGE_CALLABLE_BIT_KHR,
       "\nlayout(location = 1) callableDataInEXT int asked; void main() { asked = sumTo(asked); }"},
      {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
       "\nlayout(location = 0) rayPayloadInEXT int found; void main() { found += sumTo(int(round(gl_HitTEXT))); }"},
      {VK_SHADER_STAGE_ANY_HIT_BIT_KHR,
       "\nlayout(location = 0) rayPayloadInEXT int found; void main() { found = sumTo(0); }"},
  };
  for (auto& [stage, source] : sources) source = withSum(source, "GL_EXT_ray_tracing");
  launchRays(scene, sources, hits, world, 2);
  const Words found = scene.read(hits);
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Dispatch).at(0);
  const auto writes = [&](const char* stage, uint32_t ray) {
    return writesOf(trace.call<DebugShader>({.node = node, .stage = stage, .invocation = Words{ray}}));
  };

  // The first ray meets the wall at a distance of 2, and the second misses it.
  CHECK(writes("anyHit", 0) == afterSum(0, {"11 found:0"}));
  CHECK(writes("closestHit", 0) == afterSum(2, {"11 found:3"}));
  CHECK(writes("rayGeneration", 0) == afterSum(3, {"17 asked:-6", "19 hits[0]:0"}));
  CHECK(writes("miss", 1) == afterSum(1, {"11 found:1"}));
  CHECK(writes("callable", 1) == afterSum(1, {"11 asked:1"}));
  CHECK(trace.call<DebugShader>({.node = node, .stage = "miss"}).runs.at(0).title == "Invocation 1, 0, 0");
  checkSays(trace.refusal<DebugShader>({.node = node, .stage = "miss", .invocation = Words{0}}), "between [1, 0, 0]");
  CHECK(found == Words{0, 1});
  CHECK(trace.words("hits") == found);
}

TEST_CASE("an intersection shader's run goes on after each hit that it reports") {
  SKIP_WITHOUT(kRayExtensions);
  RayScene scene;
  const Buffer hits = scene.bufferOf("hits", Words(2));
  VkAccelerationStructureKHR crate = scene.structure(kBottom);
  VkAccelerationStructureKHR world = scene.structure(kTopLevel);
  VkAccelerationStructureGeometryKHR box{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                         .geometryType = VK_GEOMETRY_TYPE_AABBS_KHR};
  box.geometry.aabbs = {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_AABBS_DATA_KHR,
                        nullptr,
                        {scene.input(wordsOfAll<float>({-0.5, -1, 1, 1.5, 1, 9}))},
                        24};
  scene.build(crate, kBottom, {box}, {{1, 0, 0, 0}});
  scene.buildWorld(world, {{0, crate}});
  std::map<VkShaderStageFlagBits, std::string> sources{
      {VK_SHADER_STAGE_RAYGEN_BIT_KHR, R"(
layout(binding = 0) buffer Hits { int hits[]; };
layout(binding = 1) uniform accelerationStructureEXT world;
layout(location = 0) rayPayloadEXT int found;
void main() {
  traceRayEXT(world, 0, 0xff, 0, 0, 0, vec3(gl_LaunchIDEXT.x, 0, 0), 0, vec3(0, 0, 1), 99, 0);
  hits[gl_LaunchIDEXT.x] = found;
})"},
      {VK_SHADER_STAGE_MISS_BIT_KHR, "\nlayout(location = 0) rayPayloadInEXT int found; void main() { found = 0; }"},
      {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, R"(
layout(location = 0) rayPayloadInEXT int found;
hitAttributeEXT int mark;
void main() { found = 100 * mark + int(gl_HitTEXT); })"},
      {VK_SHADER_STAGE_INTERSECTION_BIT_KHR, R"(
hitAttributeEXT int mark;
void main() {
  mark = sumTo(2 + int(gl_ObjectRayOriginEXT.x));
  bool far = reportIntersectionEXT(100, 0);
  bool near = reportIntersectionEXT(abs(mark), 0);
})"}};
  for (auto& [stage, source] : sources) source = withSum(source, "GL_EXT_ray_tracing");
  launchRays(scene, sources, hits, world, 2);
  const Words found = scene.read(hits);
  REQUIRE(found == Words{303, uint32_t(-594)});
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Dispatch).at(0);

  // The first hit lies beyond the ray's end.
  for (const uint32_t ray : {0U, 1U})
    CHECK(writesOf(trace.call<DebugShader>({.node = node, .stage = "intersection", .invocation = Words{ray}})) ==
          afterSum(2 + int(ray), {text("13 mark:{}", sumTo(2 + int(ray))), "14 far:false", "15 near:true"}));
  CHECK(trace.words("hits") == found);
}

}  // namespace
}  // namespace vkscope::scenes
