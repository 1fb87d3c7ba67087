// A draw's inputs and each last stage's outputs. The replays run under the validation layer, which gives every
// rewritten module to spirv-val; `Trace::words` fails on what that layer has logged.
#include <algorithm>
#include <cmath>
#include <set>

#include "protocol/parts/geometry.h"
#include "replay/base/file.h"
#include "replay/spirv/output_layout.h"
#include "tests/scenes/old_driver.h"
#include "tests/scenes/scene.h"
#include "tests/scenes/stages.h"

namespace vkscope::scenes {
namespace {

using protocol::GeometryArrayKind;
using protocol::GeometryAssembly;
using protocol::GeometryFault;
using protocol::GeometryScope;
using protocol::GeometrySide;
using protocol::NodeKind;
using Numbers = std::vector<double>;

constexpr const char* kIndexShader = "void main() { gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, 0, 1); }";

// One side of the trace's nth draw.
struct Side {
  Side(Trace& trace, size_t draw, GeometrySide side, const GeometryScope& scope = {})
      : trace(trace),
        node(trace.paths(NodeKind::Draw).at(draw)),
        side(side),
        scope(scope),
        all(trace.call<protocol::DescribeGeometry>({{}, node, side, scope})),
        rows(trace.call<protocol::ListVertices>({.node = node, .side = side, .scope = scope}).vertices) {}

  Numbers at(size_t row, const std::string& name) const {
    const auto column = std::ranges::find(all.columns, name, &protocol::VertexColumn::name);
    REQUIRE_MESSAGE(column != all.columns.end(), name);
    Numbers numbers;
    for (const protocol::Json& each : rows.at(row).values.at(column - all.columns.begin()))
      numbers.push_back(std::stod(each.text));
    return numbers;
  }
  Words array(GeometryArrayKind kind, const std::optional<std::string>& column = {}) const {
    return wordsOf(trace.call<protocol::GetGeometryArray>({{}, node, side, scope, kind, column}).data.bytes);
  }
  Words each(std::optional<uint32_t> protocol::Vertex::* member) const {
    Words values;
    for (const protocol::Vertex& row : rows) values.push_back((row.*member).value_or(UINT32_MAX));
    return values;
  }
  std::vector<protocol::Vertex> faults(GeometryFault fault) const {
    return trace.call<protocol::ListVertices>({.node = node, .side = side, .only = fault}).vertices;
  }

  Trace& trace;
  std::string node;
  GeometrySide side;
  GeometryScope scope;
  protocol::Geometry all;
  std::vector<protocol::Vertex> rows;
};

TEST_CASE("geometry: attributes go through indices, restart, the vertex offset and instances, and on to the outputs") {
  Scene scene;
  const Image target = scene.colorImage("target");
  // Vertex i is at (i, i * i), with the bytes 255, 0, 51 * i, 255 as blue, green, red and alpha.
  Words vertices;
  for (uint32_t i = 0; i < 6; ++i)
    for (const uint32_t word :
         {wordsOfFloats({float(i)})[0], wordsOfFloats({float(i * i)})[0], 0xFF0000FFU | (51 * i << 16U)})
      vertices.push_back(word);
  const std::array buffers{scene.bufferOf("vertices", vertices).handle,
                           scene.bufferOf("shifts", {0, 0, 0x0002FFFF, 0x0004FFFD}).handle};
  const Buffer indices = scene.bufferOf("indices", {0x00000009, 0x00020001, 0xFFFF0003, 0x00020004, 0x00000000});
  const std::array<VkVertexInputBindingDescription, 2> bindings{{{0, 12}, {1, 4, VK_VERTEX_INPUT_RATE_INSTANCE}}};
  const std::array<VkVertexInputAttributeDescription, 3> attributes{
      {{0, 0, VK_FORMAT_B8G8R8A8_UNORM, 8}, {1, 0, VK_FORMAT_R32G32_SFLOAT, 0}, {2, 1, VK_FORMAT_R16G16_SINT, 0}}};
  const Draw draw{.vertex = R"(
      layout(location = 0) in vec4 tint;
      layout(location = 1) in vec2 position;
      layout(location = 2) in ivec2 shift;
      struct Pair { int a; uvec2 b[2]; };
      layout(location = 0) flat out Pair pair;
      layout(location = 3) out Block { mat2 turn; } block;
      layout(location = 5) out float never;
      void main() {
        gl_Position = vec4(position + shift, 0.5, 8);
        pair = Pair(-gl_VertexIndex, uvec2[](uvec2(gl_InstanceIndex, 7), uvec2(8, 4000000000u)));
        block.turn = mat2(1, 2, 3, tint.b);
      })",
                  .fragment = kWhiteShader,
                  .adjust =
                      [&](GraphicsState& state) {
                        state.vertexInput = {state.vertexInput.sType, nullptr, 0, 2, bindings.data(), 3,
                                             attributes.data()};
                        state.inputAssembly.topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP;
                        state.inputAssembly.primitiveRestartEnable = VK_TRUE;
                      },
                  .issue =
                      [&](VkCommandBuffer commands) {
                        const std::array<VkDeviceSize, 2> offsets{0, 4};
                        vkCmdBindVertexBuffers(commands, 0, 2, buffers.data(), offsets.data());
                        vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT16);
                        vkCmdDrawIndexed(commands, 8, 2, 1, 1, 1);
                      }};
  scene.pass("main", PassStyle::RenderPass).clear(target).drawRect({0, 0, 2, 2}, kRed).draw(draw).store(target);
  // What is shown is as of the draw.
  scene.fill(indices, 0);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();

  const Side inputs(trace, 1, GeometrySide::Inputs);
  CHECK(inputs.all.position == "position");
  CHECK(inputs.each(&protocol::Vertex::vertex) == Words{1, 2, 3, 4, 5, 3, 1, 1, 2, 3, 4, 5, 3, 1});
  CHECK(inputs.each(&protocol::Vertex::element) == Words{0, 1, 2, 3, 5, 6, 7, 0, 1, 2, 3, 5, 6, 7});
  CHECK(inputs.array(GeometryArrayKind::Primitives) == Words{0, 1, 2, 1, 3, 2, 4, 5, 6, 7, 8, 9, 8, 10, 9, 11, 12, 13});
  const Side outputs(trace, 1, GeometrySide::Outputs);
  CHECK(outputs.all.stage == "vertex");
  CHECK(outputs.all.notes == Strings{"The shader never writes never."});
  REQUIRE(outputs.rows.size() == 14);
  for (size_t row = 0; row < 14; ++row) {
    const double i = inputs.rows[row].vertex.value_or(0);
    const Numbers shift = row < 7 ? Numbers{-1, 2} : Numbers{-3, 4};
    CHECK(inputs.at(row, "position") == Numbers{i, i * i});
    CHECK(inputs.at(row, "tint") == Numbers{51 * i / 255, 0, 1, 1});
    CHECK(inputs.at(row, "shift") == shift);
    CHECK(outputs.at(row, "gl_Position") == Numbers{i + shift[0], (i * i) + shift[1], 0.5, 8});
    CHECK(outputs.at(row, "pair.a") == Numbers{-i});
    CHECK(outputs.at(row, "pair.b[0]") == Numbers{row < 7 ? 1.0 : 2.0, 7});
    CHECK(outputs.at(row, "pair.b[1]") == Numbers{8, 4e9});
    CHECK(outputs.at(row, "block.turn[1]") == Numbers{3, 1});
  }
  CHECK(inputs.array(GeometryArrayKind::Colors, "tint")[0] == wordsOfFloats({0.2F})[0]);

  const Side cut(trace, 1, GeometrySide::Outputs, {.maxVertices = 4, .instance = 2});
  CHECK(cut.all.cutShort);
  checkSays(cut.all.notes.back(), "first 4 of its 8 vertices");
  CHECK(cut.all.primitives == 2);
  CHECK(cut.at(3, "gl_Position") == Numbers{1, 20, 0.5, 8});

  const auto refusal = [&](const std::string& node, const GeometryScope& scope) {
    return trace.refusal<protocol::DescribeGeometry>({{}, node, GeometrySide::Inputs, scope});
  };
  checkSays(refusal(inputs.node, {.instance = 0}), "it draws 2 instances from 1");
  checkSays(refusal(inputs.node, {.drawIndex = 1}), "makes 1 draw,");
  checkSays(refusal(inputs.node, {.position = "place"}), R"(it has "tint", "position", "shift")");
  checkSays(refusal(trace.paths(NodeKind::Pass).at(0), {}), "is a pass");

  const test::TemporaryFolder folder;
  const auto objOf = [&](const std::string& side) {
    trace.call<protocol::SaveResource>({.resource = side, .at = inputs.node, .file = folder / "draw.obj"});
    const Bytes bytes = readFile(folder / "draw.obj");
    return std::string(bytes.begin(), bytes.end());
  };
  CHECK(objOf("inputs") == "v 1 1 0\nv 2 4 0\nv 3 9 0\nv 4 16 0\nv 5 25 0\nf 1 2 3\nf 2 4 3\nf 5 3 1\n");
  CHECK(objOf("outputs").starts_with("v 0 0.375 0.0625\nv 0.125 0.75 0.0625\n"));
  checkSays(trace.refusal<protocol::SaveResource>({.resource = "vertices", .file = folder / "draw.obj"}),
            "\"inputs\" or \"outputs\"");
  CHECK(trace.words("target") == drawn);
}

TEST_CASE(
    "geometry: the draws of an indirect command that the device wrote are told apart, and fans and adjacency "
    "assembled") {
  Scene scene({.features = [](Features& features) {
    features.core.multiDrawIndirect = features.core.drawIndirectFirstInstance = features.core.geometryShader = VK_TRUE;
    features.vulkan11.shaderDrawParameters = features.vulkan12.drawIndirectCount = VK_TRUE;
  }});
  const Image target = scene.colorImage("target");
  const Buffer arguments = scene.buffer("arguments");
  // The count comes first, and leaves out the third draw.
  scene.update(arguments, {2, 4, 1, 10, 5, 3, 1, 11, 5, 3, 1, 0, 0});
  const auto as = [](VkPrimitiveTopology topology) {
    return [topology](GraphicsState& state) { state.inputAssembly.topology = topology; };
  };
  const Draw fans{
      .vertex = "#version 460\nvoid main() { gl_Position = vec4(gl_VertexIndex, gl_InstanceIndex, gl_DrawID, 1); }",
      .fragment = kWhiteShader,
      .adjust = as(VK_PRIMITIVE_TOPOLOGY_TRIANGLE_FAN),
      .issue = [&](VkCommandBuffer commands) {
        vkCmdDrawIndirectCount(commands, arguments.handle, 4, arguments.handle, 0, 3, 16);
      }};
  Pass& pass = scene.pass("main").clear(target).inSecondaries().draw(fans);
  for (const auto topology :
       {VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP_WITH_ADJACENCY, VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY})
    pass.draw({.vertex = kIndexShader, .fragment = kWhiteShader, .vertices = 9, .adjust = as(topology)});
  pass.store(target);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();

  const Side outputs(trace, 0, GeometrySide::Outputs);
  CHECK(outputs.each(&protocol::Vertex::drawIndex) == Words{0, 0, 0, 0, 1, 1, 1});
  CHECK(outputs.array(GeometryArrayKind::Primitives) == Words{1, 2, 0, 2, 3, 0, 5, 6, 4});
  CHECK(outputs.at(1, "gl_Position") == Numbers{11, 5, 0, 1});
  CHECK(outputs.at(4, "gl_Position") == Numbers{11, 5, 1, 1});
  CHECK(Side(trace, 0, GeometrySide::Outputs, {.drawIndex = 1}).at(2, "gl_Position") == Numbers{13, 5, 1, 1});
  CHECK(Side(trace, 1, GeometrySide::Inputs).array(GeometryArrayKind::Primitives) == Words{0, 2, 4, 2, 6, 4});
  CHECK(Side(trace, 2, GeometrySide::Inputs).array(GeometryArrayKind::Primitives) == Words{1, 2, 5, 6});
  CHECK(trace.words("target") == drawn);
}

TEST_CASE("geometry: degenerate triangles and positions that are not finite are found, and a perspective's planes") {
  Scene scene;
  const Image target = scene.colorImage("target");
  // The planes are at 1 and 5. The second triangle is edge on, and the third is in one line.
  const Draw draw{.vertex = R"(
      const vec3 kPoints[] = vec3[](vec3(0, 0, 2), vec3(1, 0, 2), vec3(0, 1, 5), vec3(0, 0, 2), vec3(0, 1, 2), vec3(0, 0, 4),
                                    vec3(0, 0, 2), vec3(1, 1, 3), vec3(2, 2, 4), vec3(0, 0, 2), vec3(0, 0, 2), vec3(0, 0, 2));
      void main() {
        vec3 point = kPoints[gl_VertexIndex];
        if (gl_VertexIndex >= 10) point.y = uintBitsToFloat(gl_VertexIndex == 10 ? 0x7FC00000u : 0xFF800000u);
        gl_Position = vec4(point.xy, (point.z - 1) * 1.25, point.z);
      })",
                  .fragment = kWhiteShader,
                  .vertices = 12};
  scene.pass("main").clear(target).draw(draw).store(target);
  Trace trace = scene.captureAndOpen();

  const Side outputs(trace, 0, GeometrySide::Outputs);
  CHECK(outputs.all.degenerate == 1);
  CHECK(outputs.faults(GeometryFault::Degenerate).at(0).primitive == 2);
  CHECK(outputs.all.nonFinite == 2);
  const std::vector<protocol::Vertex> spoilt = outputs.faults(GeometryFault::NonFinite);
  CHECK(spoilt.at(0).row == 10);
  CHECK(spoilt.at(0).values.at(0).at(1).text == "\"NaN\"");
  CHECK(spoilt.at(1).values.at(0).at(1).text == "\"-Infinity\"");
  CHECK(outputs.all.space == protocol::GeometrySpace::Eye);
  CHECK(outputs.all.frustum.at(2) == doctest::Approx(-1));
  CHECK(outputs.all.frustum.at(23) == doctest::Approx(-5));
  const test::TemporaryFolder folder;
  checkSays(trace.call<protocol::SaveResource>({.resource = "outputs", .at = outputs.node, .file = folder / "a.obj"})
                .warnings.at(0),
            "leaves out 1 primitive");
  CHECK(trace.words("target").size() == kSide * kSide);
}

TEST_CASE("geometry: neither what is packed beside an input's x, y and z nor what an instance has is a position") {
  Scene scene;
  const Image target = scene.colorImage("target");
  // The second triangle is in one line.
  const Buffer vertices = scene.bufferOf(
      "vertices", wordsOfFloats({0, 0, 0, NAN, 1, 0, 0, -1, 0, 1, 0, 0, 0, 0, 0, 7, 1, 1, 0, 3, 2, 2, 0, 9}));
  VkVertexInputBindingDescription binding{0, 16};
  SUBCASE("for each vertex") {}
  SUBCASE("for each instance") { binding.inputRate = VK_VERTEX_INPUT_RATE_INSTANCE; }
  const std::array<VkVertexInputAttributeDescription, 2> attributes{
      {{0, 0, VK_FORMAT_R32G32B32A32_SFLOAT, 0}, {1, 0, VK_FORMAT_R32G32_SFLOAT, 4}}};
  const Draw draw{.vertex = R"(
      layout(location = 0) in vec4 place;
      layout(location = 1) in vec2 inUV;
      void main() { gl_Position = vec4(place.xyz, 1 + inUV.y); })",
                  .fragment = kWhiteShader,
                  .adjust =
                      [&](GraphicsState& state) {
                        state.vertexInput = {state.vertexInput.sType, nullptr, 0, 1, &binding, 2, attributes.data()};
                      },
                  .issue =
                      [&](VkCommandBuffer commands) {
                        const VkDeviceSize offset = 0;
                        vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &offset);
                        vkCmdDraw(commands, 6, 1, 0, 0);
                      }};
  scene.pass("main").clear(target).draw(draw).store(target);
  Trace trace = scene.captureAndOpen();

  const Side inputs(trace, 0, GeometrySide::Inputs);
  CHECK(inputs.all.nonFinite == 0);
  if (binding.inputRate == VK_VERTEX_INPUT_RATE_INSTANCE) {
    CHECK_FALSE(inputs.all.position.has_value());
    CHECK(inputs.all.degenerate == 0);
    return;
  }
  CHECK(inputs.all.degenerate == 1);
  CHECK(inputs.at(3, "place") == Numbers{0, 0, 0, 7});
  const test::TemporaryFolder folder;
  trace.call<protocol::SaveResource>({.resource = "inputs", .at = inputs.node, .file = folder / "draw.obj"});
  const Bytes obj = readFile(folder / "draw.obj");
  CHECK(std::string(obj.begin(), obj.end()) ==
        "v 0 0 0\nvt 0 0\nv 1 0 0\nvt 0 0\nv 0 1 0\nvt 1 0\nv 1 1 0\nvt 1 0\nv 2 2 0\nvt 2 0\nf 1/1 2/2 3/3\nf 1/1 4/4 "
        "5/5\n");
}

TEST_CASE("geometry: a multi-draw's attributes follow a divisor and a bound stride, and past the end are undefined") {
  const std::vector<const char*> extensions{VK_EXT_MULTI_DRAW_EXTENSION_NAME,
                                            VK_EXT_VERTEX_ATTRIBUTE_DIVISOR_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceVertexAttributeDivisorFeaturesEXT divisors{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_ATTRIBUTE_DIVISOR_FEATURES_EXT, nullptr, VK_TRUE};
  VkPhysicalDeviceMultiDrawFeaturesEXT multi{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT, &divisors,
                                             VK_TRUE};
  Scene scene({.extensions = extensions, .features = [&](Features& features) {
                 features.core.robustBufferAccess = VK_TRUE;
                 features.vulkan13.pNext = &multi;
               }});
  const Image target = scene.colorImage("target");
  const Buffer numbers = scene.bufferOf("numbers", {10, 11, 12, 13, 14, 15});
  const std::array<VkVertexInputBindingDescription, 2> bindings{{{0, 4}, {1, 4, VK_VERTEX_INPUT_RATE_INSTANCE}}};
  const std::array<VkVertexInputAttributeDescription, 2> attributes{
      {{0, 0, VK_FORMAT_R32_UINT}, {1, 1, VK_FORMAT_R32_UINT}}};
  const VkVertexInputBindingDivisorDescriptionEXT two{1, 2};
  const VkPipelineVertexInputDivisorStateCreateInfoEXT divided{
      VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT, nullptr, 1, &two};
  const Draw draw{
      .vertex = R"(
      layout(location = 0) in uint own;
      layout(location = 1) in uint tag;
      void main() { gl_Position = vec4(own, tag, 0, 1); gl_PointSize = 1; })",
      .fragment = kWhiteShader,
      .adjust =
          [&](GraphicsState& state) {
            state.vertexInput = {state.vertexInput.sType, &divided, 0, 2, bindings.data(), 2, attributes.data()};
            state.inputAssembly.topology = VK_PRIMITIVE_TOPOLOGY_POINT_LIST;
            state.dynamic.push_back(VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE);
          },
      .issue =
          [&](VkCommandBuffer commands) {
            const std::array buffers{numbers.handle, numbers.handle};
            const std::array<VkDeviceSize, 2> offsets{4, 0}, strides{8, 4};
            vkCmdBindVertexBuffers2(commands, 0, 2, buffers.data(), offsets.data(), nullptr, strides.data());
            // The stride passes over the middle one.
            const std::array<VkMultiDrawInfoEXT, 3> draws{{{1, 1}, {0, 9}, {3, 1}}};
            SCENE_FUNCTION(vkCmdDrawMultiEXT)(commands, 2, draws.data(), 3, 0, 2 * sizeof draws[0]);
          }};
  scene.pass("main").clear(target).draw(draw).store(target);
  Trace trace = scene.captureAndOpen();

  const Side inputs(trace, 0, GeometrySide::Inputs);
  const Side outputs(trace, 0, GeometrySide::Outputs);
  CHECK(inputs.each(&protocol::Vertex::vertex) == Words{1, 1, 1, 3, 3, 3});
  for (size_t row = 0; row < 6; ++row) {
    const double tag = row % 3 < 2 ? 10 : 11;
    CHECK(inputs.at(row, "own") == (row < 3 ? Numbers{13} : Numbers{}));
    CHECK(inputs.at(row, "tag") == Numbers{tag});
    CHECK(outputs.at(row, "gl_Position").at(1) == tag);
  }
  CHECK(outputs.at(0, "gl_Position").at(0) == 13);
  CHECK(inputs.all.notes == Strings{"own lies outside the buffer at binding 0 for 3 of the vertices."});
}

TEST_CASE("geometry: an output that a module only claims to be huge is refused before it is laid out") {
  std::optional<spirv::Module> module = spirv::Module::parse(compileGlsl(
      VK_SHADER_STAGE_VERTEX_BIT, "layout(location = 0) out float many[3][3]; void main() { many[0][0] = 1; }"));
  REQUIRE(module);
  spirv::Interface interface = spirv::reflectInterface(module.value(), SpvExecutionModelVertex, "main").value();
  CHECK(spirv::OutputLayout(module.value(), interface).columns.size() == 9);
  // With a stride of zero, the arrays' sizes stay small.
  for (spirv::ValueType& type : interface.types)
    if (type.kind == spirv::ValueType::Kind::Array) type = spirv::arrayType(interface.types, type.element, 60000, 0);
  CHECK_THROWS_WITH(spirv::OutputLayout(module.value(), interface), doctest::Contains("many is too large"));
}

TEST_CASE("geometry: the outputs of another stream are no columns, and keep their locations") {
  const std::string source = R"(
      layout(points) in;
      layout(points, max_vertices = 2) out;
      layout(location = 0) out float first;
      layout(location = 1, stream = 1) out float second;
      void main() { first = 1; EmitStreamVertex(0); second = 2; EmitStreamVertex(1); })";
  const spirv::Module module = spirv::Module::parse(compileGlsl(VK_SHADER_STAGE_GEOMETRY_BIT, source)).value();
  const spirv::OutputLayout layout(module, spirv::reflectInterface(module, SpvExecutionModelGeometry, "main").value());
  REQUIRE(layout.columns.size() == 1);
  CHECK(layout.columns[0].name == "first");
  CHECK(layout.freeLocation == 2);
}

TEST_CASE("geometry: a geometry shader's strips and a tessellator's triangles come in the order of drawing") {
  SKIP_WITHOUT(VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME);
  Scene scene({.features = [](Features& features) {
    features.core.tessellationShader = features.core.geometryShader = VK_TRUE;
  }});
  const Image target = scene.colorImage("target");
  const auto drawWith = [&](const std::vector<VkPipelineShaderStageCreateInfo>& stages) {
    return Draw{.vertex = kIndexShader,
                .fragment = kWhiteShader,
                .adjust = withStages(stages),
                .issue = [](VkCommandBuffer commands) { vkCmdDraw(commands, 6, 2, 0, 0); }};
  };
  const Draw strips = drawWith({shaderStage(scene, VK_SHADER_STAGE_GEOMETRY_BIT, R"(
      layout(triangles) in;
      layout(line_strip, max_vertices = 4) out;
      layout(location = 0) out float along;
      void emit(int i) { gl_Position = gl_in[i].gl_Position; along = i * 0.5; EmitVertex(); }
      void main() { emit(0); emit(1); emit(2); EndPrimitive(); emit(0); })")});
  const Draw patches = drawWith({shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, R"(
      layout(vertices = 1) out;
      void main() {
        gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position;
        gl_TessLevelOuter = float[](2, 2, 2, 2);
        gl_TessLevelInner = float[](2, 2);
      })"),
                                 shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, R"(
      layout(quads) in;
      layout(location = 0) out vec2 from;
      void main() { gl_Position = vec4(gl_TessCoord.xy, 0, 1); from = gl_in[0].gl_Position.xy; })")});
  scene.pass("main").clear(target).draw(strips).draw(patches).store(target);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();

  const Side lines(trace, 0, GeometrySide::Outputs);
  CHECK(lines.all.stage == "geometry");
  CHECK(lines.all.assembly == GeometryAssembly::Lines);
  REQUIRE(lines.rows.size() == 16);
  for (uint32_t row = 0; row < 16; ++row) {
    const uint32_t corner = (row % 4 + 1) / 2;
    const uint32_t triangle = row / 4 % 2;
    CHECK(lines.rows[row].source == triangle);
    CHECK(lines.at(row, "gl_Position") == Numbers{(3.0 * triangle) + corner, row < 8 ? 0.0 : 1.0, 0, 1});
    CHECK(lines.at(row, "along") == Numbers{corner * 0.5});
  }

  // Each of four patches is a unit square in eight triangles, which all face one way.
  const Side squares(trace, 1, GeometrySide::Outputs);
  CHECK(squares.all.stage == "tessellationEvaluation");
  CHECK_FALSE(squares.all.cutShort);
  REQUIRE(squares.all.primitives == 32);
  std::set<double> areas;
  for (size_t row = 0; row < 96; row += 3) {
    const Numbers a = squares.at(row, "gl_Position");
    const Numbers b = squares.at(row + 1, "gl_Position");
    const Numbers c = squares.at(row + 2, "gl_Position");
    areas.insert((((b[0] - a[0]) * (c[1] - a[1])) - ((b[1] - a[1]) * (c[0] - a[0]))) / 2);
    CHECK(squares.at(row, "from") == Numbers{row % 48 < 24 ? 0.0 : 3.0, row < 48 ? 0.0 : 1.0});
  }
  CHECK(areas.size() == 1);
  CHECK(std::abs(*areas.begin()) == 0.125);
  const Side cut(trace, 1, GeometrySide::Outputs, {.maxVertices = 31});
  CHECK(cut.all.cutShort);
  CHECK(cut.all.primitives == 10);
  CHECK(Side(trace, 1, GeometrySide::Inputs).all.assembly == GeometryAssembly::Patches);
  CHECK(trace.words("target") == drawn);
}

TEST_CASE("geometry: outputs are of one view, and without transform feedback a geometry shader's are points") {
  Scene scene({.features = [](Features& features) {
    features.core.geometryShader = features.vulkan11.multiview = features.vulkan11.multiviewGeometryShader = VK_TRUE;
  }});
  constexpr uint32_t kViews = 0b110;
  auto* const noSet = scene.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                   {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO});
  const auto pipelineWith = [&](const std::function<void(GraphicsState&)>& adjust) {
    return graphicsPipeline(
        scene, R"(
      #extension GL_EXT_multiview : require
      void main() { gl_Position = vec4(gl_VertexIndex, gl_ViewIndex, 0, 1); })",
        "void main() {}", noSet, {}, [&](GraphicsState& state) {
          static_cast<VkPipelineRenderingCreateInfo*>(const_cast<void*>(state.info.pNext))->viewMask = kViews;
          if (adjust) adjust(state);
        });
  };
  const std::array pipelines{pipelineWith({}),
                             pipelineWith(withStages({shaderStage(scene, VK_SHADER_STAGE_GEOMETRY_BIT, R"(
      layout(triangles) in;
      layout(line_strip, max_vertices = 2) out;
      void main() { for (int i = 0; i < 2; ++i) { gl_Position = gl_in[2].gl_Position; EmitVertex(); } })")}))};
  const VkRenderingInfo rendering{VK_STRUCTURE_TYPE_RENDERING_INFO, nullptr, 0, {{}, {4, 4}}, 1, kViews};
  const VkViewport viewport{.width = 4, .height = 4, .maxDepth = 1};
  scene.clear(scene.colorImage("target"), kRed);
  auto* const commands = scene.commandBuffer();
  vkCmdBeginRendering(commands, &rendering);
  vkCmdSetViewport(commands, 0, 1, &viewport);
  vkCmdSetScissor(commands, 0, 1, &rendering.renderArea);
  for (const Pipeline& pipeline : pipelines) {
    pipeline.bind(commands);
    vkCmdDraw(commands, 6, 1, 0, 0);
  }
  vkCmdEndRendering(commands);
  Trace trace = scene.captureAndOpen();

  const Side first(trace, 0, GeometrySide::Outputs);
  CHECK(first.at(4, "gl_Position") == Numbers{4, 1, 0, 1});
  const Side points(trace, 1, GeometrySide::Outputs, {.view = 2});
  CHECK(points.all.assembly == GeometryAssembly::Points);
  checkSays(points.all.notes.back(), "transform feedback");
  CHECK(points.each(&protocol::Vertex::source) == Words{0, 0, 1, 1});
  CHECK(points.at(3, "gl_Position") == Numbers{5, 2, 0, 1});
  checkSays(trace.refusal<protocol::DescribeGeometry>({.node = first.node, .scope = GeometryScope{.view = 0}}),
            "mask is 0x6");
  CHECK(trace.words("target").size() == kSide * kSide);
}

TEST_CASE("geometry: 64-bit outputs are exact, under the program's own transform feedback too") {
  SKIP_WITHOUT(VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME);
  VkPhysicalDeviceTransformFeedbackFeaturesEXT feedback{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_TRANSFORM_FEEDBACK_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene({.extensions = {VK_EXT_TRANSFORM_FEEDBACK_EXTENSION_NAME}, .features = [&](Features& features) {
                 features.core.geometryShader = features.core.shaderFloat64 = VK_TRUE;
                 features.vulkan13.pNext = &feedback;
               }});
  const Image target = scene.colorImage("target");
  const Buffer captured =
      scene.buffer("captured", {.usage = BufferSpec().usage | VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT});
  scene.fill(captured, 0);
  const Draw draw{.vertex = kIndexShader,
                  .fragment = kWhiteShader,
                  .adjust = withStages({shaderStage(scene, VK_SHADER_STAGE_GEOMETRY_BIT, R"(
      layout(triangles) in;
      layout(triangle_strip, max_vertices = 3) out;
      layout(location = 0, xfb_offset = 0) flat out uint mark;
      layout(location = 1) flat out dvec2 wide;
      void main() {
        for (int i = 0; i < 3; ++i) {
          gl_Position = gl_in[i].gl_Position;
          mark = 40 + i;
          wide = dvec2(0.1LF, 1e100LF * i);
          EmitVertex();
        }
      })")}),
                  .issue = [&](VkCommandBuffer commands) {
                    const VkDeviceSize offset = 0;
                    SCENE_FUNCTION(vkCmdBindTransformFeedbackBuffersEXT)(commands, 0, 1, &captured.handle, &offset,
                                                                         nullptr);
                    SCENE_FUNCTION(vkCmdBeginTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
                    vkCmdDraw(commands, 3, 1, 0, 0);
                    SCENE_FUNCTION(vkCmdEndTransformFeedbackEXT)(commands, 0, 0, nullptr, nullptr);
                  }};
  scene.pass("main").clear(target).draw(draw).store(target);
  const Words written = scene.read(captured);
  Trace trace = scene.captureAndOpen();

  const Side outputs(trace, 0, GeometrySide::Outputs);
  REQUIRE(outputs.rows.size() == 3);
  CHECK(outputs.at(2, "mark") == Numbers{42});
  CHECK(written.at(2) == 42);
  CHECK(trace.words("captured") == written);
  SKIP_ON_MESA_22("gives zero when a geometry shader reads back the second double of an output");
  CHECK(outputs.at(2, "wide") == Numbers{0.1, 2e100});
}

TEST_CASE("geometry: a mesh shader's vertices and primitives are logged by workgroup, under a task shader too") {
  SKIP_WITHOUT(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  Scene scene(withMeshShaders());
  const Image target = scene.colorImage("target");
  const auto mesh = shaderStage(scene, VK_SHADER_STAGE_MESH_BIT_EXT, R"(
      #extension GL_EXT_mesh_shader : require
      layout(local_size_x = 4) in;
      layout(triangles, max_vertices = 6, max_primitives = 3) out;
      layout(location = 0) out Block { float unused; vec2 pairs[2]; } block[];
      layout(location = 3) perprimitiveEXT out int face[];
      void main() {
        SetMeshOutputsEXT(4, 2);
        uint i = gl_LocalInvocationIndex;
        gl_MeshVerticesEXT[i].gl_Position = vec4(i % 2, i / 2, 0, 1);
        gl_MeshVerticesEXT[i].gl_Position.z = gl_WorkGroupID.x * 0.25;
        block[i].pairs[i % 2] = vec2(5, i);
        block[i].pairs[1 - i % 2] = vec2(6);
        if (i >= 2) return;
        gl_PrimitiveTriangleIndicesEXT[i] = i == 0 ? uvec3(0, 1, 2) : uvec3(2, 1, 3);
        gl_MeshPrimitivesEXT[i].gl_CullPrimitiveEXT = true;  // lavapipe cannot compile a computed one.
        face[i] = -10 - int(i);
      })");
  const auto task = shaderStage(scene, VK_SHADER_STAGE_TASK_BIT_EXT, R"(
      #extension GL_EXT_mesh_shader : require
      void main() { EmitMeshTasksEXT(2, 1, 1); })");
  const auto issue = [&](VkCommandBuffer commands) { SCENE_FUNCTION(vkCmdDrawMeshTasksEXT)(commands, 3, 1, 1); };
  scene.pass("meshes")
      .clear(target)
      .draw({.fragment = kWhiteShader, .adjust = withStages({mesh}), .issue = issue})
      .draw({.fragment = kWhiteShader, .adjust = withStages({task, mesh}), .issue = issue})
      .store(target);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();

  const Side outputs(trace, 0, GeometrySide::Outputs);
  CHECK(outputs.all.workgroupSize == Words{4, 1, 1});
  REQUIRE(outputs.rows.size() == 18);
  for (uint32_t row = 0; row < 18; ++row) {
    const uint32_t i = Words{0, 1, 2, 2, 1, 3}[row % 6];
    const uint32_t group = row / 6;
    const double second = row % 6 < 3 ? 0 : 1;
    CHECK(outputs.rows[row].vertex == i);
    CHECK(outputs.rows[row].workgroup == Words{group, 0, 0});
    CHECK(outputs.at(row, "gl_Position") == Numbers{double(i % 2), i < 2 ? 0.0 : 1.0, group * 0.25, 1});
    CHECK(outputs.at(row, "block.pairs[1]") == (i % 2 ? Numbers{5, double(i)} : Numbers{6, 6}));
    CHECK(outputs.at(row, "face") == Numbers{-10 - second});
    CHECK(outputs.at(row, "gl_CullPrimitiveEXT") == Numbers{1});
  }
  const Side tasked(trace, 1, GeometrySide::Outputs);
  CHECK(tasked.all.primitives == 3 * 2 * 2);
  CHECK_FALSE(tasked.rows.at(0).drawIndex.has_value());
  checkSays(Side(trace, 0, GeometrySide::Inputs).all.unavailable.value_or(""), "no vertex shader");
  CHECK(trace.words("target") == drawn);
}

}  // namespace
}  // namespace vkscope::scenes
