// Buffers as tables and tensors, and the reflection and layouts behind them. The viewer's browser test opens one trace.
#include "protocol/parts/buffers.h"

#include <bit>
#include <cmath>
#include <random>

#include "plugins/inspector/buffers/typed_layout.h"
#include "protocol/parts/replay.h"
#include "replay/base/error.h"
#include "replay/spirv/interface.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::BufferView;
using protocol::FindInBuffer;
using protocol::GetBufferPage;
using protocol::Json;
using protocol::NodeKind;

constexpr const char* kHeader = R"(#version 460
#extension GL_EXT_buffer_reference : require
#extension GL_EXT_scalar_block_layout : require
#extension GL_EXT_shader_explicit_arithmetic_types : require
)";

spirv::Interface reflect(VkShaderStageFlagBits stage, SpvExecutionModel model, const std::string& source,
                         const spirv::Specialisation& values = {}) {
  const spirv::Module module = spirv::Module::parse(compileGlsl(stage, kHeader + source)).value();
  return spirv::reflectInterface(module, model, "main", values).value();
}

// "lights[1].colour vec3 @16/4/12", with its strides.
Strings placesOf(const spirv::ValueTypes& types, spirv::TypeIndex type, uint64_t size) {
  Strings places;
  for (const spirv::Field& field : spirv::fieldsOf(types, type, "", size, 1000)) {
    const spirv::ValueType& of = types[field.type];
    places.push_back(text("{} {} @{}/{}/{}", field.path, of.name, field.offset, of.rowStride, of.columnStride));
  }
  return places;
}

// A string for each row.
Strings rowsOf(const protocol::BufferPage& page) {
  Strings rows;
  for (const protocol::BufferRow& row : page.rows) {
    std::string line = row.name.value_or("");
    for (const std::string& each : row.texts) line += line.empty() || each.empty() ? each : " " + each;
    rows.push_back(line);
  }
  return rows;
}

Strings headingsOf(const protocol::BufferPage& page) {
  Strings names;
  for (const protocol::BufferColumn& each : page.columns) names.push_back(each.name);
  return names;
}

uint32_t bits(float value) { return std::bit_cast<uint32_t>(value); }

const std::string kNodes = R"(
layout(buffer_reference) buffer Node;
layout(buffer_reference, std430) buffer Node { Node next; int weight; };
struct Particle { vec3 position; uint id; };
layout(constant_id = 7) const int kTaps = 1;
layout(binding = 0, std430) buffer Particles { Node head; float taps[kTaps * 2]; Particle particles[]; } world;
layout(binding = 3) uniform sampler2DArray idle[4];
layout(push_constant) uniform Pushed { Node first; } pushed;
void main() {
  uint i = gl_GlobalInvocationID.x;
  world.particles[i] = Particle(vec3(i, -0.5 * i, 0.1), 100 + i);
  world.head = pushed.first;
  world.taps[1] = pushed.first.next.weight;
})";

TEST_CASE("reflection gives names, specialised lengths and recursive pointers") {
  const spirv::Interface found = reflect(VK_SHADER_STAGE_COMPUTE_BIT, SpvExecutionModelGLCompute, kNodes, {{7, 2}});
  REQUIRE(found.parameters.size() == 2);
  CHECK(found.parameters[0].name == "world");
  CHECK(found.parameters[0].used);
  CHECK(placesOf(found.types, found.parameters[0].type, 1000)[4] == "taps[3] float @20/4/4");
  CHECK(found.types[found.types[found.parameters[0].type].members[2].type].name == "Particle[]");
  CHECK(found.types[found.parameters[1].type].name == "sampler2DArray");
  CHECK(found.parameters[1].count == 4);
  CHECK_FALSE(found.parameters[1].used);
  const spirv::ValueType& pointer = found.types[found.types[found.pushConstants.value().type].members[0].type];
  CHECK(pointer.name == "Node*");
  CHECK(found.types[found.types[pointer.element].members[0].type].element == pointer.element);
  REQUIRE(found.constants.size() == 1);
  CHECK(text("{} {} {}", found.constants[0].name, spirv::toDouble(found.constants[0].byDefault),
             spirv::toDouble(found.constants[0].value)) == "kTaps 1 2");
}

TEST_CASE("reflection gives each member of a block of varyings its location") {
  const spirv::Interface found = reflect(VK_SHADER_STAGE_GEOMETRY_BIT, SpvExecutionModelGeometry, R"(
    layout(points) in; layout(points, max_vertices = 1) out;
    layout(location = 2) in Vertex { mat3 basis; vec2 uv; } vertex[];
    layout(location = 1, component = 2) out ivec2 tag;
    void main() { tag = ivec2(vertex[0].uv); gl_Position = vec4(0); EmitVertex(); })");
  const auto describe = [&](const spirv::Interface::Varying& each) {
    return text("{} {} {}.{} {}", found.types[each.type].name, each.name, each.location.value_or(99), each.component,
                each.arrayed);
  };
  CHECK(describe(found.inputs.at(0)) == "mat3 vertex.basis 2.0 true");
  CHECK(describe(found.inputs.at(1)) == "vec2 vertex.uv 5.0 true");
  CHECK(describe(found.outputs.at(0)) == "ivec2 tag 1.2 false");
  CHECK(found.outputs.at(1).builtIn == SpvBuiltInPosition);
}

TEST_CASE("whatever reflection makes of a damaged module can be walked") {
  const spirv::Module sound = spirv::Module::parse(compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, kHeader + kNodes)).value();
  std::mt19937 random(1);
  size_t fields = 0;
  for (int round = 0; round < 200; ++round) {
    spirv::Module module = sound;
    for (int change = 0; change < 12; ++change) {
      spirv::Words& operands = module.declarations[random() % module.declarations.size()].operands;
      if (!operands.empty()) operands[random() % operands.size()] = random() % 8 ? random() % 50 : UINT32_MAX;
    }
    const auto found = spirv::reflectInterface(module, SpvExecutionModelGLCompute, "main");
    for (spirv::TypeIndex type = 0; found && type < found->types.size(); ++type)
      for (const spirv::Field& field : spirv::fieldsOf(found->types, type, "", 256, 16))
        fields += !spirv::numbersOf(found->types, field, Bytes(256)).empty();
  }
  CHECK(fields > 1000);
}

TEST_CASE("a typed layout has the offsets that glslang gives the same text") {
  for (const char* packing : {"std430", "std140", "scalar"}) {
    const std::string block = text(R"(struct Inner {{ double d; mat2x3 m; uint8_t tail; }};  // A comment.
      layout(binding = 0, {}) buffer Block {{
        float a; vec3 b; float16_t c; f16vec3 d[3]; layout(row_major) mat4x3 e; Inner f[2]; uint8_t g; mat2 h[2][2];
        layout(row_major) Inner i; int16_t j; dvec3 k; /* another */ vec3 rest[];
      }} block;)",
                                   packing);
    const spirv::Interface compiled =
        reflect(VK_SHADER_STAGE_COMPUTE_BIT, SpvExecutionModelGLCompute, block + "\nvoid main() { block.a = 1; }");
    const auto typed = plugins::buffers::layOut(block, std::nullopt);
    CHECK(placesOf(*typed.types, typed.type, 900) == placesOf(compiled.types, compiled.parameters.at(0).type, 900));
  }
  const auto places = [](const char* source) {
    const auto typed = plugins::buffers::layOut(source, "scalar");
    return placesOf(*typed.types, typed.type, 200);
  };
  CHECK(places(
            "\xef\xbb\xbf#define N 2\r\nfloat3 p : POSITION;\r\n\u00a0half2\u202fuv[N];\u200b\r\u3000float3x4 m\r\n") ==
        places("vec3 p; f16vec2 uv[2]; mat4x3 m;"));
}

TEST_CASE("a block that is pasted with its macros and qualifiers is laid out as glslang has it, once") {
  const char* const withMacros =
      "#define K 1 + 2 // Not three.\r\n#define PI 3.14\r\n#define FLAG\r\n# define REAL \\\r\n float16_t\r\n"
      "#define TWICE(x) (2 * x)\r\nconst float kHalf = 0.5;\r\nconst uint kA = 010, kB = (kA << 2) % 5;\r\n"
      "layout(constant_id = 3) const int kC = 9;\r\n"
      "layout(binding = 1 + 1, std430) buffer B { float a[K * 2]; REAL b[kA / 2 - kB]; int c[kC]; } block;";
  for (const char* block :
       {"layout(binding = 0) uniform B { float a[3]; mat2 m; } block;",
        "layout(push_constant) uniform B { float a[3]; mat2 m; } block;",
        "layout(binding = 0, std430, align = 8) buffer B { float a[1], b; layout(align = 64) int c; } block;",
        "layout(push_constant) uniform B { layout(offset = 32) float a[1]; layout(offset = 4) int b; int c; } block;",
        withMacros}) {
    CAPTURE(block);
    const spirv::Interface compiled =
        reflect(VK_SHADER_STAGE_COMPUTE_BIT, SpvExecutionModelGLCompute,
                text("{}\nshared float sink; void main() {{ sink = block.a[0]; }}", block));
    const spirv::TypeIndex type =
        compiled.pushConstants ? compiled.pushConstants->type : compiled.parameters.at(0).type;
    const auto typed = plugins::buffers::layOut(block, std::nullopt);
    CHECK(placesOf(*typed.types, typed.type, 900) == placesOf(compiled.types, type, 900));
  }
}

TEST_CASE("a mistake in a layout is pointed at") {
  const auto refusal = [](const char* source, const std::optional<std::string>& packing = {}) {
    try {
      plugins::buffers::layOut(source, packing);
    } catch (const Error& error) {
      return std::string(error.what());
    }
    return std::string();
  };
  CHECK(refusal("vec3 a;\r\n/* é */ flaot b;") ==
        R"(line 2, column 9 of the layout: unknown type "flaot"; did you mean "float"?)");
  CHECK(refusal("int a int b;") == R"(line 1, column 7 of the layout: expected ";", but found "int")");
  CHECK(refusal("struct S { int a;") == R"(line 1, column 18 of the layout: expected "}", but found the end)");
  CHECK(refusal("int a[]; int b;").starts_with("line 1, column 5 of the layout: only the last"));
  CHECK(refusal("struct S { S s; }").starts_with("line 1, column 12 of the layout: unknown type"));
  CHECK(refusal("int a[99999999][99999999];").ends_with("larger than any buffer"));
  CHECK(refusal("int a;\n#ifdef B\nint b;\n#endif")
            .starts_with("line 2, column 2 of the layout: #ifdef is not followed"));
  CHECK(refusal("vec3\rvec2") == R"(line 2, column 1 of the layout: expected a name or ";", but found "vec2")");
  CHECK(refusal("f32, u32").ends_with(R"(expected a name, but found ",")"));
  CHECK(refusal("int a\uff1b").ends_with("which is not ASCII"));
  CHECK(refusal("#define N N\nint a[N];") == "line 2, column 7 of the layout: the macro N is defined by itself");
  CHECK(refusal("int a[4 / (2 - 2)];").ends_with("divides by zero"));
  CHECK(refusal("int a[2 - 3];").ends_with("cannot be negative"));
  CHECK(refusal("int a[1 << 99];").ends_with("too large"));
  CHECK(refusal("layout(std140) uniform B { int a; };", "scalar").starts_with("the packing is scalar, but"));
  CHECK(refusal("uint64_t address;").empty());
  CHECK(refusal(" // nothing").starts_with("line 1, column 1 of the layout: nothing is declared"));
}

TEST_CASE("a buffer is laid out by its shader, and its addresses are links") {
  Scene scene({.features = [](Features& wanted) { wanted.vulkan12.bufferDeviceAddress = VK_TRUE; }});
  const Buffer world = scene.bufferOf("world", Words(64 + 4 + 12));
  const Buffer nodes = scene.buffer("nodes", {.size = 64});
  const uint64_t second = scene.addressOf(nodes) + 32;
  const uint64_t first = second - 16;
  scene.write(nodes, {0, 0, 0, 0, uint32_t(second), uint32_t(second >> 32), 5, 0, 0, 0, uint32_t(-7), 0, 0, 0, 0, 0});
  scene.dispatch({kHeader + kNodes, {storage(world, 256)}, {uint32_t(first), uint32_t(first >> 32)}, {3, 1, 1}});
  const Buffer ring = scene.bufferOf("ring", sequence(128));
  for (const uint64_t offset : {0, 256})
    scene.dispatch({R"(layout(binding = 0, row_major) readonly buffer Ring { mat2x3 m; } turn;
                       layout(binding = 1) readonly buffer Words { uint words[]; } part;
                       shared float sink;
                       void main() { sink = turn.m[0][0] + part.words[0]; })",
                    {storage(ring, 0, 24), storage(ring, offset, 16)}});
  // Only the viewer's test looks at this one: it has more rows than a browser has pixels.
  const Buffer wide = scene.buffer("wide", {.size = 8 << 20});
  scene.fill(wide, 0).update(wide, {bits(NAN)}, 6 << 20);
  Trace trace = scene.captureAndOpen();
  keepFor("VKSCOPE_TEST_BUFFERS", trace);
  const std::string at = trace.paths(NodeKind::Dispatch).at(0);

  const auto particles = trace.call<GetBufferPage>({.resource = "world", .at = at});
  CHECK(headingsOf(particles) == Strings{"position.x", "position.y", "position.z", "id"});
  CHECK(rowsOf(particles) == Strings{"0 -0 0.1 100", "1 -0.5 0.1 101", "2 -1 0.1 102"});
  CHECK(particles.rows[1].byteOffset == 256 + 16 + 16);
  CHECK(particles.members == Strings{"fields", "particles[]"});
  CHECK(particles.passesRun == 1);

  const auto fields =
      trace.call<GetBufferPage>({.resource = "world", .at = at, .view = BufferView{.member = "fields"}});
  CHECK(rowsOf(fields) == Strings{text("head {:#x}", first), "taps[0] 0", "taps[1] -7"});
  CHECK(fields.passesRun == 0);
  protocol::BufferLink link = fields.rows[0].links.value().at(0);
  for (const char* weight : {"weight 5", "weight -7"}) {
    const BufferView view{.source = link.source, .byteOffset = link.byteOffset};
    const auto node = trace.call<GetBufferPage>({.resource = link.resourceId, .at = at, .view = view});
    CHECK(rowsOf(node).at(1) == weight);
    if (node.rows[0].links) link = node.rows[0].links->at(0);
  }
  CHECK(text("{} {}", link.resource, link.byteOffset) == "nodes 32");
  CHECK(trace.call<protocol::ListBufferLayouts>({.resource = "nodes", .at = at}).layouts.at(0).title ==
        "first (Node*, pushed)");

  const auto rings = trace.call<protocol::ListBufferLayouts>({.resource = "ring"}).layouts;
  const auto matrix = trace.call<GetBufferPage>({.resource = "ring", .view = BufferView{rings.at(0).source}}).rows;
  REQUIRE(matrix.size() == 2);
  CHECK(matrix[1].name == "m[1]");
  // Its words count from 0, and as floats they are that many times the least.
  CHECK(matrix[1].texts == Strings{"1e-45", "4e-45", "7e-45"});
  const BufferView square{.source = rings.at(1).source, .shape = Json{"[2,2]"}};
  CHECK(rowsOf(trace.call<GetBufferPage>({.resource = "ring", .view = square})) == Strings{"64 65", "66 67"});

  const std::string last = trace.paths(NodeKind::Dispatch).at(2);
  const auto save = [&](protocol::SaveResourceParams params, const char* extension) {
    params.resource = "ring";
    params.at = last;
    params.file = trace.path() + extension;
    return trace.call<protocol::SaveResource>(params);
  };
  CHECK(wordsOf(readFile(save({.source = " 0.1 "}, ".bin").file)) == Words{64, 65, 66, 67});
  CHECK(wordsOf(readFile(save({.byteOffset = 8, .byteSize = 8}, ".bin").file)) == Words{2, 3});
  const protocol::SavedFile chosen = save({.source = "0.1", .shape = Json{"[2,2]"}}, ".csv");
  CHECK(chosen.warnings.empty());
  const Bytes csv = readFile(chosen.file);
  CHECK(std::string(csv.begin(), csv.end()).ends_with("0,64,65\r\n1,66,67\r\n"));
  CHECK(save({.dtype = "u32"}, ".npy").warnings.at(0).ends_with("--binding chooses among 0.0, 0.1."));
  CHECK(save({.shape = Json{"[2,3]"}}, ".npy").warnings.at(0).starts_with("The layout is turn"));
  CHECK(trace.refusal<GetBufferPage>({.resource = "ring", .at = last, .view = BufferView{"0.7"}}) ==
        text("ring is not bound as \"0.7\" at {}, but as 0.0, 0.1", last));
  CHECK(trace.refusal<GetBufferPage>({.resource = "Rings"}) == R"(there is no resource "Rings"; did you mean "ring"?)");
  CHECK(trace.call<FindInBuffer>({.resource = "world", .test = "abs(position.y) > 0.7"}).matches.at(0).text == "-1");

  const auto found = trace.call<FindInBuffer>({.resource = "world", .test = "\u00a0position.z\u00a0== 0.1", .most = 9});
  CHECK(found.matches.size() == 3);
  CHECK(trace.refusal<FindInBuffer>({.resource = "world", .test = "positon > 1"}).ends_with("mean \"position\"?"));
  CHECK(trace.refusal<GetBufferPage>({.resource = "world", .view = BufferView{.byteOffset = 320}}) ==
        "offset 320 is past the end of world, which has 320 bytes");
}

TEST_CASE("vertices, indices and indirect arguments are laid out by their formats") {
  Scene scene;
  const Buffer mesh = scene.bufferOf(
      "mesh", {bits(1.5), bits(-2), 0xff0000ff, bits(3), bits(4), 0x00ff0000, 0x00000001, 0x00000001, 3, 1, 0, 0, 0});
  const VkVertexInputBindingDescription binding{0, 12};
  const std::array<VkVertexInputAttributeDescription, 2> attributes{
      {{0, 0, VK_FORMAT_R32G32_SFLOAT, 0}, {1, 0, VK_FORMAT_B8G8R8A8_UNORM, 8}}};
  const Image target = scene.colorImage("target");
  scene.pass().clear(target).draw({.vertex = R"(layout(location = 0) in vec2 place; layout(location = 1) in vec4 tint;
                    layout(location = 0) out vec4 color;
                    void main() { color = tint; gl_Position = vec4(place, 0, 1); })",
                                   .adjust =
                                       [&](GraphicsState& state) {
                                         state.vertexInput = {state.vertexInput.sType, nullptr, 0, 1, &binding, 2,
                                                              attributes.data()};
                                       },
                                   .issue =
                                       [&](VkCommandBuffer commands) {
                                         const VkDeviceSize start = 0;
                                         vkCmdBindVertexBuffers(commands, 0, 1, &mesh.handle, &start);
                                         vkCmdBindIndexBuffer(commands, mesh.handle, 24, VK_INDEX_TYPE_UINT16);
                                         vkCmdDrawIndexedIndirect(commands, mesh.handle, 32, 1, 0);
                                       }});
  Trace trace = scene.captureAndOpen();
  const auto layouts = trace.call<protocol::ListBufferLayouts>({.resource = "mesh"}).layouts;
  REQUIRE(layouts.size() == 3);
  const auto page = [&](size_t which) {
    return trace.call<GetBufferPage>({.resource = "mesh", .view = BufferView{layouts[which].source}, .rows = 2});
  };
  CHECK(headingsOf(page(0)) == Strings{"place.x", "place.y", "tint.x", "tint.y", "tint.z", "tint.w"});
  CHECK(rowsOf(page(0)) == Strings{"1.5 -2 0 0 1 1", "3 4 1 0 0 0"});
  CHECK(rowsOf(page(1)) == Strings{"1", "0"});
  CHECK(headingsOf(page(2)).at(3) == "vertexOffset");
  CHECK(rowsOf(page(2)) == Strings{"3 1 0 0 0"});
}

TEST_CASE("a tensor is sliced, searched and saved") {
  Scene scene;
  const Buffer counts = scene.bufferOf("counts", sequence(30000));
  // Halves: 1, -2, 0.1, 65504, the least, infinity, NaN, 0.
  const Buffer halves = scene.bufferOf("halves", {0xc0003c00, 0x7bff2e66, 0x7c000001, 0x00007e00});
  const Buffer partly = scene.buffer("partly", {.size = 16, .place = {.kind = MemoryKind::DeviceOnly}});
  const Buffer sink = scene.buffer("sink", {.size = 120000});
  scene.copy(counts, sink).copy(halves, sink).fill(partly, 9, 4, 8);
  Trace trace = scene.captureAndOpen();
  const auto rows = [&](const char* name, const BufferView& view) {
    return rowsOf(trace.call<GetBufferPage>({.resource = name, .view = view, .rows = 2, .columns = 8}));
  };
  const auto finds = [&](protocol::FindInBufferParams params) {
    Strings found;
    params.most = 3;
    for (const auto& each : trace.call<FindInBuffer>(params).matches)
      found.push_back(text("{} @{}", each.text, each.byteOffset));
    return found;
  };

  const BufferView half{.dtype = "torch.half", .shape = Json{"[2,-1]"}};
  CHECK(rows("halves", half) == Strings{"1 -2 0.1 65504", "6e-08 Infinity NaN 0"});
  CHECK(rows("halves", {.dtype = "BF16"}) == Strings{"0.0078", "-2"});
  CHECK(rows("halves", {.dtype = "int8", .shape = Json{R"("1x4")"}}) == Strings{"0 60 0 -64"});
  CHECK(rows("partly", {.layout = "uvec4"}) == Strings{"undefined 9 9 undefined"});
  CHECK(finds({.resource = "halves", .view = half, .test = "nonfinite"}) == Strings{"Infinity @10", "NaN @12"});
  CHECK(finds({.resource = "halves", .view = half, .test = " 0.1 "}) == Strings{"0.1 @4"});
  for (const char* test : {"abs > 1.5", "|x|>1.5", "abs( x ) > 1.5"})
    CHECK(finds({.resource = "halves", .view = half, .test = test}) == Strings{"-2 @2", "65504 @6", "Infinity @10"});
  CHECK(finds({.resource = "partly", .test = "!= 9"}).empty());

  BufferView cube{.dtype = "u32", .shape = Json{"[3,100,100]"}, .strides = Json{"[10000,1,100]"}, .slice = {{1, 0, 0}}};
  CHECK(rows("counts", cube).at(1) == "10001 10101 10201 10301 10401 10501 10601 10701");
  CHECK(finds({.resource = "counts", .view = cube, .test = ">=29998"}) == Strings{"29998 @119992", "29999 @119996"});
  CHECK(finds({.resource = "counts", .view = cube, .test = "< 2", .after = {{5, 5}}}) == Strings{"0 @0", "1 @4"});
  CHECK(finds({.resource = "counts", .view = cube, .test = "< 2", .after = {{5, 5}}, .backward = true}) ==
        Strings{"1 @4", "0 @0"});
  CHECK(trace.call<FindInBuffer>({.resource = "counts", .view = cube, .test = "20304"}).matches.at(0).slice ==
        std::vector<uint64_t>{2, 4, 3});
  cube.axes = {{2, 0}};
  cube.slice = {{0, 7, 0}};
  CHECK(rows("counts", cube) == Strings{"7 10007 20007", "107 10107 20107"});
  CHECK(rows("halves", {.dtype = "half\u00a0", .shape = Json{"\"2\u00a0\u00d7 4\""}}) == rows("halves", half));
  CHECK(trace
            .refusal<GetBufferPage>(
                {.resource = "counts", .view = BufferView{.dtype = "u8", .shape = Json{R"("4,096")"}}})
            .starts_with("a comma separates axes"));
  CHECK(trace
            .refusal<protocol::SaveResource>({.resource = "counts",
                                              .file = trace.path() + ".npy",
                                              .dtype = "f64",
                                              .shape = Json{"[60000,60000]"},
                                              .strides = Json{"[0,0]"}})
            .ends_with("too many for one file"));
  cube.byteOffset = 4;
  CHECK(trace.refusal<GetBufferPage>({.resource = "counts", .view = cube}) ==
        "the tensor spans 120,000 bytes of uint32, but its range has only 119,996");

  if (run({"python3", "-c", "import numpy"}).status != 0) SKIP_TEST("NumPy is not installed");
  const test::TemporaryFolder folder;
  const auto save = [&](const char* name, const char* file, const Strings& flags) {
    Strings words{"save", trace.path(), name, "-o", folder / file};
    words.insert(words.end(), flags.begin(), flags.end());
    const Outcome saved = runVkscope(words);
    CHECK_MESSAGE(saved.status == 0, saved.errors);
  };
  save("counts", "cube.npy", {"--dtype", "uint32", "--shape", "3x100x100", "--strides", "10000,1,100"});
  save("counts", "typed.npy", {"--layout", "uvec3 v; int16_t s;", "--offset", "16"});
  save("counts", "arrays.npy", {"--layout", "uint head; uint grid[2][500]; uvec2 tail[2];", "--packing", "scalar"});
  save("halves", "brain.npy", {"--dtype", "bfloat16"});
  save("halves", "halves.csv", {"--layout", "half2 a; half b[2];"});
  const Outcome read = run({"python3", "-c", R"(
import csv, os, sys, numpy as np
os.chdir(sys.argv[1])
counts = np.arange(30000, dtype="<u4")
halves = np.array([0xc0003c00, 0x7bff2e66, 0x7c000001, 0x7e00], "<u4")
same = np.testing.assert_array_equal
same(np.load("cube.npy"), counts.reshape(3, 100, 100).transpose(0, 2, 1))
same(np.load("typed.npy")["v"], counts.reshape(-1, 4)[1:, :3])
same(np.load("typed.npy")["s"], counts[7::4])
records = counts[:29 * 1005].reshape(29, 1005)
same(np.load("arrays.npy")["grid"], records[:, 1:1001].reshape(29, 2, 500))
same(np.load("arrays.npy")["tail"], records[:, 1001:].reshape(29, 2, 2))
same(np.load("brain.npy"), (halves.view("<u2").astype("<u4") << 16).view("<f4"))
head, *rows = csv.reader(open("halves.csv", newline=""))
same([[float(cell) for cell in row] for row in rows], halves.view("<f2").reshape(2, 4))
print(*head))",
                            folder.path()});
  CHECK_MESSAGE(read.output == "a.x a.y b[0] b[1]\n", read.errors);
}

}  // namespace
}  // namespace vkscope::scenes
