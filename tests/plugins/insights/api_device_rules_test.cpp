// The rules of API usage that replay the trace: positions, and the validation layer's messages.
#include "tests/plugins/insights/found.h"
#include "tests/scenes/stages.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

// Vertex 10 and 11 get NaN, and vertex 20 infinity. The one in line 6 is the last store to the position.
constexpr const char* kSpoilingShader = R"(// glslang -g
#version 450
layout(location = 0) flat out vec4 shade;
void main() {
  uint bits = gl_VertexIndex / 2 == 5 ? 0x7FC00000u : gl_VertexIndex == 20 ? 0xFF800000u : 0x7F7FFFFFu;
  gl_Position = vec4(0, 0, uintBitsToFloat(bits), 1);
  shade = vec4(1);
})";

Draw triangles(const std::vector<uint32_t>& firstVertices) {
  return {.vertex = kSpoilingShader, .issue = [=](VkCommandBuffer commands) {
            for (const uint32_t first : firstVertices) vkCmdDraw(commands, 3, 1, first, 0);
          }};
}

TEST_CASE("of the draws of one pipeline, the one with NaN positions is found, with its vertex and line") {
  PassStyle style = PassStyle::Dynamic;
  SUBCASE("dynamic rendering") {}
  SUBCASE("a render pass object") { style = PassStyle::RenderPass; }
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass("huge but finite").clear(target).draw(triangles({0, 3})).store(target);
  scene.pass("spoilt", style).load(target).drawTriangle().draw(triangles({0, 9, 12})).store(target);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(foundOnDevice(trace, "non-finite-position"));
  CHECK(insight.node == trace.paths(NodeKind::Draw).at(4));
  checkSays(insight, "2 positions that are NaN, first for vertex 10.");
  CHECK(insight.file.value_or("").ends_with("shader.vert"));
  CHECK(insight.line == 6);
  // This also reads the validation layer's log of the probe's replays.
  CHECK(trace.words("target").size() == kSide * kSide);
}

TEST_CASE("draws of a pass that cannot be split share their counts, and say so") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  Pass& pass = scene.pass("spoilt", PassStyle::RenderPass).clear(samples).draw(triangles({0, 9, 18}));
  pass.resolve(samples, target).nextSubpass().load(samples).drawTriangle();
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(foundOnDevice(trace, "non-finite-position"));
  checkSays(insight, "3 positions that are NaN (2) or infinite (1), first for vertex 10.");
  checkSays(insight, "among 3 draws");
}

TEST_CASE("only the last stage's positions count: a geometry shader's or a tessellation evaluation shader's") {
  Scene scene({.features = [](Features& features) {
    features.core.tessellationShader = features.core.geometryShader = VK_TRUE;
  }});
  const Image target = scene.colorImage("target");
  const auto drawWith = [&](const std::string& name, const std::vector<VkPipelineShaderStageCreateInfo>& stages) {
    // Its fourth triangle has the NaNs.
    const Draw draw{.vertex = kSpoilingShader, .fragment = kWhiteShader, .vertices = 12, .adjust = withStages(stages)};
    scene.pass(name).clear(target).draw(draw).store(target);
  };
  const auto geometry = [&](const char* position) {
    return shaderStage(scene, VK_SHADER_STAGE_GEOMETRY_BIT,
                       text(R"(
      layout(triangles) in;
      layout(points, max_vertices = 3) out;
      void emit(int i) {{ gl_Position = {}; EmitVertex(); }}
      void main() {{ for (int i = 0; i < 3; ++i) emit(i); }})",
                            position));
  };
  drawWith("mends", {geometry("vec4(gl_in[i].gl_Position.xy, 0, 1)")});
  drawWith("geometry", {geometry("gl_in[i].gl_Position")});
  drawWith("tessellation", {shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, R"(
      layout(vertices = 1) out;
      void main() {
        gl_out[gl_InvocationID].gl_Position = gl_in[1].gl_Position;
        gl_TessLevelOuter = float[](1, 1, 1, 1);
        gl_TessLevelInner = float[](1, 1);
      })"),
                            shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, R"(
      layout(triangles) in;
      void main() { gl_Position = vec4(gl_TessCoord.xy, gl_in[0].gl_Position.zw); })")});
  Trace trace = scene.captureAndOpen();

  const Insights insights = foundOnDevice(trace, "non-finite-position");
  REQUIRE(insights.size() == 2);
  CHECK(insights[0].passLabel == "geometry");
  checkSays(insights[0], "2 positions that are NaN, first for primitive 3.");
  CHECK(insights[1].passLabel == "tessellation");
  checkSays(insights[1], "3 positions that are NaN, first for patch 3.");
  CHECK(trace.words("target").size() == kSide * kSide);
}

TEST_CASE("a mesh shader's stores of a position or of one component are checked, and its other outputs are not") {
  SKIP_WITHOUT(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  Scene scene(withMeshShaders());
  const Image target = scene.colorImage("target");
  const Draw mesh{.fragment = kWhiteShader,
                  .adjust = withStages({shaderStage(scene, VK_SHADER_STAGE_MESH_BIT_EXT, R"(
      #extension GL_EXT_mesh_shader : require
      layout(triangles, max_vertices = 3, max_primitives = 1) out;
      void main() {
        SetMeshOutputsEXT(3, 1);
        float infinity = uintBitsToFloat(0x7F800000u + gl_WorkGroupID.y);
        for (int i = 0; i < 3; ++i) {
          gl_MeshVerticesEXT[i].gl_Position = vec4(0, i == 1 ? infinity : 0, 0, 1);
          gl_MeshVerticesEXT[i].gl_PointSize = infinity;
        }
        gl_MeshVerticesEXT[2].gl_Position.x = infinity;
        gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
      })")}),
                  .issue = [&](VkCommandBuffer commands) { SCENE_FUNCTION(vkCmdDrawMeshTasksEXT)(commands, 2, 1, 1); }};
  scene.pass("meshes").clear(target).draw(mesh).store(target);
  Trace trace = scene.captureAndOpen();

  checkSays(only(foundOnDevice(trace, "non-finite-position")),
            "4 positions that are infinite, first for mesh vertex 1.");
  CHECK(trace.words("target").size() == kSide * kSide);
}

TEST_CASE("the validation layer's message is at its command, and without the layer the rule is not run") {
  Scene scene({.validation = Validation::Off});
  scene.fill(scene.buffer("buffer"), 1);
  for (const float width : {1.0F, 0.0F, 2.0F}) {
    const VkViewport viewport{.width = width, .height = 1, .maxDepth = 1};
    vkCmdSetViewport(scene.commandBuffer(), 0, 1, &viewport);
  }
  const std::string path = scene.capture();
  const protocol::ListInsightsParams question{.prove = true, .measure = false, .rule = "validation"};

  test::Served with;
  with.call<protocol::OpenTrace>({path});
  const protocol::Insight insight = only(with.call<protocol::ListInsights>(question).insights);
  CHECK(insight.message.starts_with("VUID-VkViewport-width-01770: vkCmdSetViewport"));
  CHECK(insight.severity == protocol::InsightSeverity::Error);
  Strings viewports;
  for (const protocol::Node& node : Trace(path).find(NodeKind::Call))
    if (node.label.starts_with("vkCmdSetViewport")) viewports.push_back(node.path);
  CHECK(insight.node == viewports.at(1));

  test::Served without(test::Environment{{"VK_LOADER_LAYERS_DISABLE", "~all~"}});
  without.call<protocol::OpenTrace>({path});
  const protocol::InsightList list = without.call<protocol::ListInsights>(question);
  CHECK(list.insights.empty());
  REQUIRE(list.notRun.size() == 1);
  CHECK(list.notRun[0].reason.find("VK_LAYER_KHRONOS_validation") != std::string::npos);
}

TEST_CASE("a valid program gets no validation finding, with its secondaries and several frames") {
  Scene scene;
  const Image target = scene.colorImage("target");
  Trace trace = twoFrames(scene, [&](uint32_t) {
    scene.pass("main", PassStyle::RenderPass).clear(target).inSecondaries().drawTriangle().store(target);
  });
  CHECK(foundOnDevice(trace, "validation").empty());
}

}  // namespace
}  // namespace vkscope::scenes
