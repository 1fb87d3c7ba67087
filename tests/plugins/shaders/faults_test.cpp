// NaNs and stray accesses are planted on known lines, in known invocations, beside others that must not be blamed.
#include <algorithm>
#include <bit>
#include <cmath>

#include "protocol/parts/shader_faults.h"
#include "protocol/parts/shader_variables.h"
#include "tests/plugins/shaders/launch.h"
#include "tests/plugins/shaders/runs.h"
#include "tests/scenes/stages.h"

namespace vkscope::scenes {
namespace {

using protocol::FindFirstNan;
using protocol::FindOutOfBounds;

bool holdsNan(const Words& words) {
  return std::ranges::any_of(words, [](uint32_t each) { return std::isnan(std::bit_cast<float>(each)); });
}

Image floatImage(Scene& scene, const std::string& name) {
  return scene.colorImage(name, {.format = VK_FORMAT_R32G32B32A32_SFLOAT});
}

// Three passes, of which the last draws "output".
void passOn(Scene& scene, Image source) {
  for (const char* name : {"first", "second", "output"}) {
    const Image target = floatImage(scene, name);
    scene.pass(name).clear(target).draw(fetching(source)).store(target);
    source = target;
  }
  REQUIRE(holdsNan(scene.read(source)));
}

// "LINE OPERATION NAME=NUMBERS…"
std::string blamed(const protocol::FirstNan& first) {
  REQUIRE_MESSAGE(first.found, first.message);
  std::string words = text("{} {}", first.line.value_or(0), first.operation.value_or(""));
  for (const protocol::ShaderOperand& operand : first.operands.value_or(std::vector<protocol::ShaderOperand>{})) {
    words += text(" {}=", operand.name.value_or(""));
    for (const protocol::Json& number : operand.value) words += (words.back() == '=' ? "" : ",") + plain(number);
  }
  return words;
}

template <class Fault>
protocol::ShaderStep stepOf(Trace& trace, const Fault& first) {
  const protocol::ShaderChoice choice = std::optional(first.debug).value_or(protocol::ShaderChoice{});
  REQUIRE(first.step);
  return trace
      .call<DebugShader>({.node = choice.node,
                          .stage = choice.stage,
                          .pixel = choice.pixel,
                          .sample = choice.sample,
                          .primitive = choice.primitive,
                          .vertex = choice.vertex,
                          .instance = choice.instance,
                          .invocation = choice.invocation,
                          .run = choice.run,
                          .offset = first.step.value_or(0),
                          .limit = 1})
      .steps.at(0);
}

TEST_CASE("a NaN that a fragment makes three passes before the output is traced to its line by one command") {
  Scene scene;
  const Image target = floatImage(scene, "planted");
  const Draw planted{.fragment = withLines(R"(
layout(location = 0) out vec4 color;
void main() {
  vec2 away = gl_FragCoord.xy - vec2(5.5, 3.5);
  vec2 direction = normalize(away);
  color = vec4(direction * 2, 0, 1);
})")};
  scene.pass("planted").clear(target).drawTriangle().drawTriangle().draw(planted).draw(planted).store(target);
  passOn(scene, target);
  Trace trace = scene.captureAndOpen();
  const Words output = trace.words("output");

  const auto first = trace.call<FindFirstNan>();
  CHECK(blamed(first) == "4 Normalize away=0,0");
  CHECK(first.node == trace.paths(NodeKind::Draw).at(2));
  CHECK(first.pixel == Words{5, 3});
  CHECK(first.direct == true);
  CHECK(plain(stepOf(trace, first).values) == "direction:[NaN,NaN]");
  CHECK(trace.words("output") == output);
  const Outcome said = runVkscope({"nan", trace.path()});
  CHECK(said.status == 1);
  for (const char* words : {":4  vec2 direction = normalize(away);", "Pixel 5, 3", "vec2 away = 0, 0"})
    checkSays(said.output, words);
  keepFor("VKSCOPE_TEST_NAN", trace);
}

TEST_CASE("a NaN that a vertex makes is blamed through the varying that reaches a resource") {
  Scene scene;
  const Image target = floatImage(scene, "planted");
  const Draw planted{.vertex = withLines(R"(
layout(location = 0) out float unused;
layout(location = 1) out float used;
void main() {
  unused = log(-1.0 - gl_VertexIndex);
  used = sqrt(1.0 - gl_VertexIndex);
  gl_Position = vec4(gl_VertexIndex / 2 * 4 - 1, gl_VertexIndex % 2 * 4 - 1, 0.5, 1);
})"),
                     .fragment = R"(layout(location = 0) in float unused;
                                    layout(location = 1) in float used;
                                    layout(location = 0) out vec4 color;
                                    void main() { color = vec4(used + 1, isnan(unused) ? 0 : unused, 0, 1); })",
                     .vertices = 3};
  scene.pass("planted").clear(target).draw(planted).store(target);
  passOn(scene, target);
  Trace trace = scene.captureAndOpen();

  const auto first = trace.call<FindFirstNan>();
  CHECK(blamed(first) == "5 Sqrt =-1");
  CHECK(first.stage == "vertex");
  CHECK(first.vertex == 2U);
  CHECK(first.direct == false);
  CHECK(plain(stepOf(trace, first).values) == "used:NaN");
  trace.words("output");
}

TEST_CASE("a NaN that a thread makes is followed through calls, loops and structures, past those that are not stored") {
  for (const char* options : {"-g", "-gVS"}) {
    CAPTURE(options);
    Scene scene;
    const Image target = scene.image("planted", {.format = VK_FORMAT_R32G32B32A32_SFLOAT,
                                                 .usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT |
                                                          VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
    const std::string shader = withLines(R"(
layout(local_size_x = 4, local_size_y = 4) in;
layout(binding = 0, rgba32f) uniform image2D target;
layout(binding = 1) buffer Given { float given[]; };
struct Roots { int count; vec2 each[3]; };
float root(float of) {
  return sqrt(of);
}
void fill(inout Roots roots, float from) {
  for (int i = 0; i < 3; ++i)
    roots.each[i] = vec2(root(given[0]), root(from - i));
}
void main() {
  float early = log(given[0]);
  Roots roots;
  fill(roots, gl_GlobalInvocationID.xy == uvec2(6, 9) ? given[1] : 9);
  float late = inversesqrt(gl_GlobalInvocationID.xy == uvec2(6, 9) ? given[0] : 1);
  vec4 all = vec4(late, mix(early, 0.0, isnan(early)), roots.each[2]);
  imageStore(target, ivec2(gl_GlobalInvocationID), all.xyww * 2);
})",
                                         options);
    scene.dispatch(
        {shader, {storage(target), storage(scene.bufferOf("given", wordsOfFloats({-4, 0.5})))}, {}, {4, 4, 1}});
    passOn(scene, target);
    Trace trace = scene.captureAndOpen();

    const auto first = trace.call<FindFirstNan>();
    CHECK(blamed(first) == "6 Sqrt of=-1.5");
    CHECK(first.invocation == Words{6, 9, 0});
    CHECK(plain(stepOf(trace, first).values) == "of:-1.5,return:NaN");
    trace.words("output");
  }
}

constexpr const char* kShowShade = R"(layout(location = 0) in float shade;
                                      layout(location = 0) out vec4 color;
                                      void main() { color = vec4(shade); })";

TEST_CASE("a NaN that a geometry shader makes is found with its primitive") {
  Scene scene({.features = [](Features& features) { features.core.geometryShader = VK_TRUE; }});
  const Image target = floatImage(scene, "target");
  const auto geometry = shaderStage(scene, VK_SHADER_STAGE_GEOMETRY_BIT, withLines(R"(
layout(triangles) in;
layout(triangle_strip, max_vertices = 3) out;
layout(location = 0) out float shade;
void main() {
  for (int i = 0; i < 3; ++i) {
    shade = sqrt(2.0 - i - gl_PrimitiveIDIn);
    gl_Position = vec4(i / 2 * 4 - 1, i % 2 * 4 - 1, 0.5, 1);
    EmitVertex();
  }
})"));
  const Draw draw{
      .vertex = "void main() { gl_Position = vec4(0); }", .fragment = kShowShade, .adjust = withStages({geometry})};
  scene.pass().clear(target).draw(draw).store(target);
  Trace trace = scene.captureAndOpen();

  const auto first = trace.call<FindFirstNan>();
  CHECK(blamed(first) == "6 Sqrt =-1");
  CHECK(first.title == "Primitive 1, invocation 0");
  CHECK(stepOf(trace, first).iterations == Words{2});
  trace.words("target");
}

TEST_CASE("a NaN is found in either tessellation stage") {
  for (const bool inControl : {true, false}) {
    CAPTURE(inControl);
    Scene scene({.features = [](Features& features) { features.core.tessellationShader = VK_TRUE; }});
    const Image target = floatImage(scene, "target");
    const auto control = shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT,
                                     withLines(text(R"(
layout(vertices = 3) out;
layout(location = 0) out float unused[];
layout(location = 2) out float given[];
void main() {{
  unused[gl_InvocationID] = log(-1.0 - gl_InvocationID);
  given[gl_InvocationID] = sqrt({}.0 - gl_InvocationID - gl_PrimitiveID);
  gl_TessLevelOuter = float[](1, 1, 1, 1);
  gl_TessLevelInner = float[](1, 1);
}})",
                                                    inControl ? 2 : 3)));
    const auto evaluation = shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT,
                                        withLines(text(R"(
layout(triangles) in;
layout(location = 2) in float given[];
layout(location = 0) out float shade;
void main() {{
  shade = given[2] + sqrt({}.0 - gl_PrimitiveID - gl_TessCoord.y);
  gl_Position = vec4(gl_TessCoord.xy * 4 - 1, 0.5, 1);
}})",
                                                       inControl ? 2 : 1)));
    scene.pass()
        .clear(target)
        .draw({.vertex = "void main() {}", .fragment = kShowShade, .adjust = withStages({control, evaluation})})
        .store(target);
    REQUIRE(holdsNan(scene.read(target)));
    Trace trace = scene.captureAndOpen();

    const auto first = trace.call<FindFirstNan>();
    CHECK(blamed(first) == (inControl ? "6 Sqrt =-1" : "5 Sqrt =-1"));
    CHECK(first.title.value_or("") == std::string(inControl ? "Primitive 1, invocation 2" : "Patch 1 at (0, 1, 0)"));
    CHECK(plain(stepOf(trace, first).values) == (inControl ? "given[2]:NaN" : "shade:NaN"));
    trace.words("target");
  }
}

TEST_CASE("a NaN is found in a task shader, and in the one of two like mesh workgroups that makes it") {
  SKIP_WITHOUT(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  for (const bool inTask : {true, false}) {
    CAPTURE(inTask);
    Scene scene(withMeshShaders());
    const Image target = floatImage(scene, "target");
    const std::string head = "\n#extension GL_EXT_mesh_shader : require\ntaskPayloadSharedEXT float given;";
    const auto task = shaderStage(scene, VK_SHADER_STAGE_TASK_BIT_EXT,
                                  withLines(head + text(R"(
void main() {{
  given = sqrt({}.0 - 4 * gl_WorkGroupID.x);
  EmitMeshTasksEXT(1, 1, 1);
}})",
                                                        inTask ? 3 : 4)));
    const auto mesh = shaderStage(scene, VK_SHADER_STAGE_MESH_BIT_EXT, withLines(head + R"(
layout(local_size_x = 3) in;
layout(triangles, max_vertices = 3, max_primitives = 1) out;
layout(location = 0) out float shade[];
void main() {
  int i = int(gl_LocalInvocationIndex);
  SetMeshOutputsEXT(3, 1);
  shade[i] = sqrt(given + 1 - i);
  gl_MeshVerticesEXT[i].gl_Position = vec4(i / 2 * 4 - 1, i % 2 * 4 - 1, 0.5, 1);
  if (i == 0) gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
})"));
    const auto issue = [&](VkCommandBuffer commands) { SCENE_FUNCTION(vkCmdDrawMeshTasksEXT)(commands, 2, 1, 1); };
    scene.pass()
        .clear(target)
        .draw({.fragment = kShowShade, .adjust = withStages({task, mesh}), .issue = issue})
        .store(target);
    Trace trace = scene.captureAndOpen();

    const auto first = trace.call<FindFirstNan>();
    CHECK(blamed(first) == (inTask ? "4 Sqrt =-1" : "9 Sqrt =-1"));
    CHECK(first.invocation == Words{inTask ? 1U : 2U, 0, 0});
    CHECK(plain(stepOf(trace, first).values) == (inTask ? "given:NaN" : "shade[2]:NaN"));
    trace.words("target");
  }
}

TEST_CASE("a NaN is found in the second of a ray's two hits") {
  SKIP_WITHOUT(kRayExtensions);
  RayScene scene;
  const Buffer hits = scene.bufferOf("hits", Words(2));
  VkAccelerationStructureKHR wall = scene.structure(kBottom);
  VkAccelerationStructureKHR world = scene.structure(kTopLevel);
  scene.buildWall(wall, 2);
  scene.buildWorld(world, {{2, wall}});
  const std::string head = "\n#extension GL_EXT_ray_tracing : require";
  const std::string called = head + "\nlayout(location = 0) rayPayloadInEXT float light;";
  launchRays(scene,
             {{VK_SHADER_STAGE_RAYGEN_BIT_KHR, withLines(head + R"(
layout(binding = 0) buffer Hits { float hits[]; };
layout(binding = 1) uniform accelerationStructureEXT world;
layout(location = 0) rayPayloadEXT float light;
void main() {
  light = 1;
  for (int i = 0; i < 2; ++i)
    traceRayEXT(world, 0, 0xff, 0, 0, 0, vec3(2 * gl_LaunchIDEXT.x, 0, 0), 0, vec3(0, 0, 1), 99, 0);
  hits[gl_LaunchIDEXT.x] = light;
})")},
              {VK_SHADER_STAGE_MISS_BIT_KHR, withLines(called + "\nvoid main() {}")},
              {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, withLines(called + "\nvoid main() { light = sqrt(light) - 2; }")}},
             hits, world, 2);
  REQUIRE(holdsNan(scene.read(hits)));
  Trace trace = scene.captureAndOpen();

  const auto first = trace.call<FindFirstNan>();
  CHECK(blamed(first) == "3 Sqrt light=-1");
  CHECK(first.stage == "closestHit");
  CHECK(first.invocation == Words{1, 0, 0});
  CHECK(plain(stepOf(trace, first).values) == "light:NaN");
  trace.words("hits");
}

TEST_CASE("one sample's NaN is found in a pass that is suspended, and in secondary command buffers") {
  Scene scene({.features = [](Features& features) { features.core.sampleRateShading = VK_TRUE; }});
  const Image target = scene.colorImage("target", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Draw planted{.rect = {4, 6, 1, 1}, .fragment = withLines(R"(
layout(location = 0) out vec4 color;
void main() { color = vec4(sqrt(2.0 - gl_SampleID)); })")};
  Pass& pass = scene.pass().clear(target).drawTriangle().drawTriangle().suspendAndResume().inSecondaries();
  pass.drawTriangle().draw(planted).drawTriangle().store(target);
  Trace trace = scene.captureAndOpen();

  const auto first = trace.call<FindFirstNan>();
  CHECK(blamed(first) == "2 Sqrt =-1");
  CHECK(first.node == trace.paths(NodeKind::Draw).at(3));
  CHECK(first.pixel == Words{4, 6});
  CHECK(first.debug.value_or(protocol::ShaderChoice{}).sample == 3U);
  CHECK(plain(stepOf(trace, first).values) == "color:[NaN,NaN,NaN,NaN]");
  trace.words("target");
}

TEST_CASE("a NaN that is discarded, overwritten, masked or hidden reaches no resource") {
  Scene scene;
  const Image target = floatImage(scene, "target");
  const Image depth = scene.depthImage("depth");
  const auto with = [](const std::string& rest) {
    return text(
        "layout(location = 0) out vec4 color; void main() {{ color = vec4(1, 1, 1, sqrt(-gl_FragCoord.x)); {} }}",
        rest);
  };
  scene.pass()
      .clear(target)
      .clear(depth)
      .draw({.depth = 0.5F, .fragment = with("if (isnan(color.a)) discard;")})
      .draw({.depth = 0.4F, .fragment = with("color.a = 1;")})
      .draw({.depth = 0.3F,
             .fragment = with(""),
             .adjust = [](GraphicsState& state) { state.blend.at(0).colorWriteMask = VK_COLOR_COMPONENT_R_BIT; }})
      .draw({.depth = 0.9F, .fragment = with("")})
      .store(target);
  REQUIRE_FALSE(holdsNan(scene.read(target)));
  Trace trace = scene.captureAndOpen();

  const auto first = trace.call<FindFirstNan>();
  CHECK_FALSE(first.found);
  CHECK(first.message == "No shader makes a NaN that reaches a resource, in 4 commands.");
  CHECK(runVkscope({"nan", trace.path(), "--infinities"}).status == 0);
  CHECK(runVkscope({"bounds", trace.path()}).status == 0);
  trace.words("target");
}

TEST_CASE("infinities count on request, and constants, shared memory and NaNs from the host are told apart") {
  const auto find = [](const std::string& body, bool infinities = false) {
    Scene scene;
    const std::string head =
        "\nlayout(local_size_x = 2) in; layout(binding = 0) buffer Values { float values[]; }; shared float both[2];";
    scene.dispatch({withLines(text("{}\nvoid main() {{ uint i = gl_LocalInvocationID.x;\n{}}}", head, body)),
                    {storage(scene.bufferOf("values", wordsOfFloats({1, 0, 0, 0, 0, 0, NAN})))}});
    Trace trace = scene.captureAndOpen();
    const auto first = trace.call<FindFirstNan>({.infinities = infinities});
    trace.words("values");
    return first;
  };
  const std::string product = "float large = 3 / values[i];\nvalues[4 + i] = large * values[2];";
  CHECK(blamed(find(product)) == "4 FMul large=Infinity values[2]=0");
  CHECK(blamed(find(product, true)) == "3 FDiv =3 values[]=0");
  CHECK(blamed(find("float none = 0.0 / 0.0;\nvalues[i] += none;")) == "3 Constant");

  const auto shared = find("both[i] = sqrt(values[i] - 1);\nbarrier();\nif (i == 0) values[4] = both[1];");
  CHECK(blamed(shared) == "3 Sqrt =-1");
  CHECK(shared.invocation == Words{1, 0, 0});

  const auto copied = find("values[i] = values[6] + 1;");
  CHECK_FALSE(copied.found);
  checkSays(copied.copiedBy.value_or(""), "dispatch");
}

TEST_CASE("NaNs are followed in matrices, in narrow and wide floats, as bits, and in optimised code") {
  const auto find = [](const std::string& body, const char* options = "-g") {
    CAPTURE(body);
    Scene scene({.features = [](Features& features) {
      features.core.shaderFloat64 = features.vulkan12.shaderFloat16 = VK_TRUE;
    }});
    const std::string head = R"(
#extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
layout(binding = 0) buffer Values { float minus, zero, result; uint bits; vec2 pair; };
void main() {
)";
    scene.dispatch({withLines(head + body + "}", options),
                    {storage(scene.bufferOf("values", wordsOfFloats({-2, 0, 0, 0, 0, 0})))}});
    Trace trace = scene.captureAndOpen();
    const auto first = trace.call<FindFirstNan>();
    CHECK(stepOf(trace, first).line == first.line);
    trace.words("values");
    return blamed(first);
  };
  CHECK(find("mat2 m = inverse(mat2(zero));\npair = transpose(m) * vec2(1);") == "4 MatrixInverse =0,0,0,0");
  CHECK(find("f16vec2 h = sqrt(f16vec2(4, minus));\npair = vec2(h);") == "4 Sqrt =4,-2");
  CHECK(find("double d = sqrt(minus * 1e300lf);\nresult = float(d);") == "4 Sqrt =-2e+300");
  CHECK(find("float f = sqrt(minus);\nbits = floatBitsToUint(f);") == "4 Sqrt minus=-2");
  CHECK(find("float f = sqrt(minus);\nbits = packHalf2x16(vec2(1, f));") == "4 Sqrt minus=-2");
  const std::string loop = R"(vec2 sum = vec2(log(minus), 0);
for (float x = 1; x > minus; --x)
  sum.y += sqrt(x);
result = sum.y;)";
  CHECK(find(loop) == "6 Sqrt x=-1");
  checkSays(find(loop, "-g -Os"), "6 Sqrt");
}

// "LINE COUNT TITLE: MESSAGE"
Strings accessesOf(const protocol::BoundsFaults& faults) {
  Strings all;
  for (const protocol::BoundsFault& each : faults.accesses)
    all.push_back(text("{} {} {}: {}", each.line, each.count, each.title, each.message));
  return all;
}

const Options kRobust{.features = [](Features& features) { features.core.robustBufferAccess = VK_TRUE; }};

TEST_CASE("an index past the bound part of a buffer, or past a fixed array, is reported with its invocation and line") {
  Scene scene(kRobust);
  const Buffer values = scene.bufferOf("values", Words(64, 1));
  const Buffer table = scene.bufferOf("table", Words(16, 0));
  const std::string shader = withLines(R"(
layout(local_size_x = 8) in;
layout(binding = 0) buffer Values { uint header; uint values[]; };
layout(binding = 1) buffer Table { uint small[4]; uint next[8]; };
layout(push_constant) uniform Constants { int end; };
void main() {
  int i = int(gl_GlobalInvocationID.x);
  if (i >= end) return;
  uint read = values[i];
  if (i == 7) atomicAdd(small[i - 3], read + 1);
  // It is out of bounds only if the line above was carried out.
  if (i == 7) header = values[next[0] * 100];
})");
  for (const uint32_t end : {5, 8, 6})
    scene.dispatch({shader, {storage(values, 0, 6 * sizeof(uint32_t)), storage(table)}, {end}});
  Trace trace = scene.captureAndOpen();

  const auto all = trace.call<FindOutOfBounds>();
  CHECK(accessesOf(all).at(0) == "8 3 Invocation 5, 0, 0: values[] is read at index 5, and its length is 5.");
  CHECK(accessesOf(all).at(1) == "9 1 Invocation 7, 0, 0: small[] is written at index 4, and its length is 4.");
  CHECK(accessesOf(all).at(2) == "8 1 Invocation 5, 0, 0: values[] is read at index 5, and its length is 5.");
  REQUIRE(all.accesses.size() == 3);
  CHECK(all.accesses[1].node == trace.paths(NodeKind::Dispatch).at(1));
  CHECK(all.accesses[2].node == trace.paths(NodeKind::Dispatch).at(2));
  CHECK_FALSE(all.more);
  const auto few = trace.call<FindOutOfBounds>({.commands = 1});
  CHECK(few.accesses.size() == 2);
  CHECK(few.more);
  trace.words("values");
}

TEST_CASE("an access that a loop takes out of bounds is located at its iteration") {
  Scene scene(kRobust);
  scene.dispatch({withLines(R"(
layout(local_size_x = 2) in;
layout(binding = 0) readonly buffer Weights { uint weights[]; };
layout(binding = 1) buffer Sums { uint sums[]; };
void main() {
  uint thread = gl_GlobalInvocationID.x, sum = 0;
  for (uint i = 0; i < 6; ++i)
    sum += weights[4 * thread + i];
  sums[2 * thread] = sum;
})"),
                  {storage(scene.bufferOf("weights", sequence(8))), storage(scene.bufferOf("sums", Words(2)))}});
  Trace trace = scene.captureAndOpen();
  keepFor("VKSCOPE_TEST_BOUNDS", trace);

  const auto all = trace.call<FindOutOfBounds>({.locate = 0});
  REQUIRE(all.accesses.size() == 2);
  CHECK(all.accesses[0].text == "sum += weights[4 * thread + i];");
  CHECK(stepOf(trace, all.accesses[0]).iterations == Words{4});
  checkSays(plain(stepOf(trace, all.accesses[0]).reads), "weights[8]");
  CHECK_FALSE(all.accesses[1].step);
  checkSays(trace.refusal<FindOutOfBounds>({.locate = 2}), "the list has 2");
  trace.words("sums");

  const Outcome said = runVkscope({"bounds", trace.path()});
  CHECK(said.status == 1);
  checkSays(said.output, "weights[] is read at index 8, and its length is 8.  The first of 2 times.");
  checkSays(said.output, ":8  sums[2 * thread] = sum;");
  CHECK(runVkscope({"bounds", trace.path(), "--commands", "0"}).status == 2);
}

TEST_CASE("the draws of one pass that are out of bounds are told from those that are not") {
  Scene scene(kRobust);
  const Image target = scene.colorImage("target");
  const Buffer values = scene.bufferOf("values", Words(8, 0));
  const std::string shader = withLines(R"(
layout(binding = 0) readonly buffer Values { float values[]; };
layout(location = 0) out vec4 color;
void main() { color = vec4(values[int(gl_FragCoord.x) - 1]); })");
  const auto over = [&](Rect rect) { return Draw{.rect = rect, .fragment = shader, .bindings = {storage(values)}}; };
  scene.pass().clear(target).draw(over({1, 0, 8, 8})).draw(over({0, 2, 4, 1})).draw(over({2, 2, 2, 2})).store(target);
  Trace trace = scene.captureAndOpen();

  const auto all = trace.call<FindOutOfBounds>();
  REQUIRE(all.accesses.size() == 1);
  CHECK(all.accesses[0].node == trace.paths(NodeKind::Draw).at(1));
  CHECK(all.accesses[0].pixel == Words{0, 2});
  CHECK(all.accesses[0].index == -1);
  CHECK(all.accesses[0].line == 3);
  trace.words("target");
}

TEST_CASE("an address that leaves its buffer is reported, even when it lands in the next") {
  Scene scene({.features = [](Features& features) { features.vulkan12.bufferDeviceAddress = VK_TRUE; }});
  const VkDeviceMemory memory = scene.allocate(4096);
  const Buffer first = scene.buffer("first", {.size = 256, .place = {memory, 0}});
  const Buffer second = scene.buffer("second", {.size = 256, .place = {memory, 256}});
  scene.fill(first, 0).fill(second, 0);
  const uint64_t address = scene.addressOf(first);
  scene.addressOf(second);
  const std::string shader = withLines(R"(
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 4) in;
layout(buffer_reference) buffer Words { uint words[]; };
layout(push_constant) uniform Constants { Words start; uint from; };
void main() {
  start.words[from + gl_GlobalInvocationID.x] = 7;
})");
  // The last is in the allocation, but in no buffer.
  for (const auto& [offset, from] : {std::pair{0U, 60U}, {0U, 62U}, {1024U, 0U}})
    scene.dispatch({shader, {}, {uint32_t(address + offset), uint32_t((address + offset) >> 32), from}});
  Trace trace = scene.captureAndOpen();

  const auto all = trace.call<FindOutOfBounds>();
  REQUIRE(all.accesses.size() == 2);
  CHECK(all.accesses[0].node == trace.paths(NodeKind::Dispatch).at(1));
  CHECK(all.accesses[0].invocation == Words{2, 0, 0});
  CHECK(all.accesses[0].address == text("{:#x}", address + 256));
  CHECK(all.accesses[0].count == 2);
  CHECK(all.accesses[0].line == 6);
  CHECK(all.accesses[0].writes);
  CHECK(all.accesses[1].address == text("{:#x}", address + 1024));
  CHECK(all.accesses[1].count == 4);
  trace.words("first");
}

}  // namespace
}  // namespace vkscope::scenes
