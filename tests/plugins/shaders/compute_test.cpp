// What the debugger records of control flow and of each kind of value. Expected values are worked out on the host.
#include <set>

#include "protocol/parts/pipeline_objects.h"

#include "protocol/parts/shader_variables.h"
#include "tests/plugins/shaders/runs.h"

namespace vkscope::scenes {
namespace {

constexpr const char* kCollatz = R"(
layout(local_size_x = 4) in;
layout(binding = 0) buffer Counts { uint counts[]; };
uint next(uint n, out bool odd) {
  odd = n % 2 == 1;
  if (n % 2 == 1)
    return 3 * n + 1;
  return n / 2;
}
void main() {
  uint n = counts[gl_GlobalInvocationID.x];
  if (n == 0)
    return;
  uint odds = 0;
  while (n != 1) {
    bool wasOdd;
    n = next(n, wasOdd);
    if (!wasOdd)
      continue;
    odds += 1;
  }
  counts[gl_GlobalInvocationID.x] = odds;
})";

const Words kStarts{0, 1, 6, 7, 3, 27, 2, 5};

Strings collatzWrites(uint32_t invocation) {
  uint32_t n = kStarts[invocation];
  Strings writes{text("10 n:{}", n)};
  if (n == 0) return writes;
  writes.emplace_back("13 odds:0");
  uint32_t odds = 0;
  while (n != 1) {
    const bool odd = n % 2 == 1;
    writes.push_back(text("4 n:{},odd:{}", n, odd));
    n = odd ? (3 * n) + 1 : n / 2;
    writes.push_back(text("{} return:{}", odd ? 6 : 7, n));
    writes.push_back(text("16 n:{},wasOdd:{}", n, odd));
    if (odd) writes.push_back(text("19 odds:{}", ++odds));
  }
  writes.push_back(text("21 counts[{}]:{}", invocation, odds));
  return writes;
}

Trace captureCollatz(Scene& scene, const std::string& source) {
  scene.dispatch({source, {storage(scene.bufferOf("counts", kStarts))}, {}, {2, 1, 1}});
  return scene.captureAndOpen();
}

TEST_CASE("every value of a run with loops, calls and early returns is the host's") {
  for (const char* options : {"-g", "-gVS"}) {
    CAPTURE(options);
    Scene scene;
    Trace trace = captureCollatz(scene, withLines(kCollatz, options));
    const std::string node = trace.paths(NodeKind::Dispatch).at(0);
    for (uint32_t i = 0; i < kStarts.size(); ++i)
      CHECK(writesOf(trace.call<DebugShader>({.node = node, .invocation = Words{i}})) == collatzWrites(i));

    // From 6: 3, 10, 5, 16, 8, 4, 2, 1.
    const auto run = trace.call<DebugShader>({.node = node, .invocation = Words{2, 0, 0}});
    const Words lines = linesOf(run);
    const Words even{14, 16, 4, 5, 7, 16, 17, 18};
    const Words odd{14, 16, 4, 5, 6, 16, 17, 19};
    Words expected{10, 11, 13};
    for (const Words& round : {even, odd, even, odd, even, even, even, even})
      expected.insert(expected.end(), round.begin(), round.end());
    expected.insert(expected.end(), {14, 21});
    CHECK(Words(lines.begin(), std::ranges::find(lines, 21U) + 1) == expected);
    CHECK(plain(run.steps.at(0).reads) == "counts[2]:6,gl_GlobalInvocationID.x:2");
    CHECK(run.steps.at(0).file.ends_with("shader.comp"));

    const auto added = trace.call<DebugShader>({.node = node, .invocation = Words{2}, .line = 19});
    REQUIRE(added.steps.size() == 2);
    CHECK(added.steps[0].iterations == Words{1});
    CHECK(added.steps[1].iterations == Words{3});
    CHECK(run.steps.at(added.steps[1].index).line == 19);
    const auto inner = std::ranges::find(run.steps, 7U, &protocol::ShaderStep::line);
    CHECK(text("{} {} {}", inner->function, inner->depth, run.steps.at(inner->caller.value()).line) == "next 1 16");

    const auto page = trace.call<DebugShader>({.node = node, .invocation = Words{2}, .offset = 5, .limit = 2});
    CHECK(page.total == run.steps.size());
    REQUIRE(page.steps.size() == 2);
    CHECK(page.steps[0].values == run.steps[5].values);
    CHECK(trace.words("counts") == Words{0, 0, 2, 5, 2, 41, 0, 1});
  }
}

TEST_CASE("with no source the steps are the disassembly's, and an optimised shader keeps its variables' names") {
  Scene scene;
  scene.dispatch({withLines(kCollatz, "-g0"), {storage(scene.bufferOf("bare", kStarts))}, {}, {2, 1, 1}});
  Trace trace = captureCollatz(scene, withLines(kCollatz, "-gVS -Os"));
  const Strings nodes = trace.paths(NodeKind::Dispatch);

  const auto bare = trace.call<DebugShader>({.node = nodes[0], .invocation = Words{4}});
  const std::string listing = trace.call<protocol::GetShaderCode>({.shader = bare.shader}).text;
  Strings products;
  for (const protocol::ShaderStep& step : bare.steps) {
    CHECK(step.file.empty());
    size_t start = 0;
    for (uint32_t line = 1; line < step.line; ++line) start = listing.find('\n', start) + 1;
    const std::string instruction = listing.substr(start, listing.find('\n', start) - start);
    if (instruction.find("OpIMul") == std::string::npos) continue;
    const std::string value = plain(step.values);
    checkSays(instruction, value.substr(0, value.find(':')) + " = ");
    products.push_back(value.substr(value.find(':') + 1));
  }
  CHECK(products == Strings{"9", "15"});

  std::string all;
  for (const std::string& each : writesOf(trace.call<DebugShader>({.node = nodes[1], .invocation = Words{4}})))
    all += each + ",";
  for (const char* value : {"n:3,", "n:10,", "n:5,", "n:16,", "odds:2,", "counts[4]:2,"}) checkSays(all, value);
  CHECK(trace.words("bare") == trace.words("counts"));
}

TEST_CASE("structures, arrays, matrices, and numbers of every width have their names and exact values") {
  Scene scene({.features = [](Features& wanted) {
    wanted.core.shaderInt64 = wanted.core.shaderFloat64 = VK_TRUE;
    wanted.vulkan11.storageBuffer16BitAccess = wanted.vulkan12.storageBuffer8BitAccess = VK_TRUE;
    wanted.vulkan12.bufferDeviceAddress = VK_TRUE;
  }});
  const Buffer narrow = scene.bufferOf("narrow", {0xc0003c00, 0xff});
  const VkDeviceAddress far = scene.addressOf(scene.bufferOf("far", {5, 6}));
  scene.dispatch({withLines(R"(
#extension GL_EXT_shader_explicit_arithmetic_types_int64 : require
#extension GL_EXT_shader_16bit_storage : require
#extension GL_EXT_shader_8bit_storage : require
#extension GL_EXT_buffer_reference : require
struct Light { vec2 place; int weights[2]; };
layout(binding = 0) buffer Narrow { f16vec2 halves; int8_t tiny; } narrow;
layout(buffer_reference) buffer Far { uint words[]; };
layout(push_constant) uniform Constants { Far far; uint one; };
void main() {
  Light lights[2] = Light[](Light(vec2(1, 2), int[](3, -4)), Light(vec2(one), int[](0, 0)));
  lights[one].weights[one - 1] = 7;
  mat2x3 turn = mat2x3(1, 2, 3, 4, 5, 6) * 0.1 * one;
  turn[1].y = 1.0 / (one - 1);
  vec2 wide = vec2(narrow.halves) * int(narrow.tiny);
  int64_t large = -(int64_t(one) << 60) - 1;
  double third = one / 3.0lf;
  far.words[one] = far.words[0] + 10;
  float whole;
  float part = modf(one + 0.25, whole);
  bvec2 signs = lessThan(wide, vec2(0));
})"),
                  {storage(narrow)},
                  {uint32_t(far), uint32_t(far >> 32), 1}});
  Trace trace = scene.captureAndOpen();
  const auto run = trace.call<DebugShader>({.node = trace.paths(NodeKind::Dispatch).at(0)});
  const auto tenths = [](float count) { return count * 0.1F; };
  CHECK(writesOf(run) ==
        Strings{"10 lights[0].place:[1,2],lights[0].weights:[3,-4],lights[1].place:[1,1],lights[1].weights:[0,0]",
                "11 lights[1].weights[0]:7",
                text("12 turn:[[{},{},{}],[{},{},{}]]", tenths(1), tenths(2), tenths(3), tenths(4), tenths(5), 0.6F),
                "13 turn[1].y:Infinity", "14 wide:[-1,2]", text("15 large:{}", -(int64_t{1} << 60) - 1),
                text("16 third:{}", 1 / 3.0), "17 far.words[1]:15", "19 part:0.25,whole:1", "20 signs:[true,false]"});
  const auto stepOn = [&](uint32_t line) { return *std::ranges::find(run.steps, line, &protocol::ShaderStep::line); };
  CHECK(plain(stepOn(14).reads) == "narrow.halves:[1,-2],narrow.tiny:-1");
  checkSays(plain(stepOn(17).reads), text("far:{:#x}", far));
  checkSays(plain(stepOn(12).types), "turn:mat2x3");
  CHECK(trace.words("far") == Words{5, 15});
}

TEST_CASE("a reduction through shared memory and subgroups has the device's own values") {
  Scene scene;
  scene.dispatch({withLines(R"(
#extension GL_KHR_shader_subgroup_arithmetic : require
layout(local_size_x = 64) in;
layout(binding = 0) buffer Data { uint size; uint data[]; };
shared uint sums[64];
void main() {
  uint i = gl_LocalInvocationIndex;
  sums[i] = subgroupInclusiveAdd(data[gl_GlobalInvocationID.x]);
  barrier();
  for (uint step = 32; step > 0; step /= 2) {
    if (i < step)
      sums[i] += sums[i + step];
    barrier();
  }
  if (i == 0) { data[gl_GlobalInvocationID.x] = sums[0]; size = gl_SubgroupSize; }
})"),
                  {storage(scene.bufferOf("data", sequence(129)))},
                  {},
                  {2, 1, 1}});
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Dispatch).at(0);
  const uint32_t lanes = trace.words("data").at(0);
  for (const uint32_t own : {0U, 5U, 63U}) {
    Words sums(64);
    for (uint32_t i = 0; i < 64; ++i) sums[i] = 65 + i + (i % lanes ? sums[i - 1] : 0);
    Strings expected{text("6 i:{}", own), text("7 sums[{}]:{}", own, sums[own]), "9 step:32"};
    for (uint32_t step = 32; step > 0; step /= 2) {
      for (uint32_t i = 0; i < step; ++i) sums[i] += sums[i + step];
      if (own < step) expected.push_back(text("11 sums[{}]:{}", own, sums[own]));
      expected.push_back(text("9 step:{}", step / 2));
    }
    if (own == 0) expected.push_back(text("14 data[64]:{},size:{}", sums[0], lanes));
    CHECK(writesOf(trace.call<DebugShader>({.node = node, .invocation = Words{64 + own}})) == expected);
    CHECK(trace.words("data").at(65) == sums[0]);
  }
}

// On lavapipe such a shader's records wait in an array, at places that depend on its branches and its calls.
TEST_CASE("every value of a large shader is the host's, and the probe leaves its outputs alone") {
  Scene scene;
  const std::string shader = withLines(R"(
layout(local_size_x = 4) in;
layout(binding = 0) buffer Data { uint data[]; };
uint mixed(uint n) { return n * 1664525u + 1013904223u; }
uint small(uint n) {
  if ((n & 256) != 0)
    return n + 1;
  return mixed(n);
}
uint looping(uint n) {
  for (uint i = 0; i < 3; ++i)
    if ((n >> (8 + i) & 1) != 0)
      return small(n + i);
  return n ^ 0x700;
}
#define FOUR(x) x x x x
void main() {
  uint n = data[gl_GlobalInvocationID.x];
  FOUR(FOUR(n = small(n);))
  if ((n & 512) != 0) { FOUR(n = looping(small(n));) }
  data[gl_GlobalInvocationID.x] = n;
})");
  scene.dispatch({shader, {storage(scene.bufferOf("data", kStarts))}, {}, {2, 1, 1}});
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Dispatch).at(0);
  std::set<bool> branches;
  for (uint32_t invocation = 0; invocation < 4; ++invocation) {
    Strings expected;
    const auto give = [&](int line, uint32_t n) {
      expected.push_back(text("{} {}", line, n));
      return n;
    };
    const auto small = [&](uint32_t n) {
      return n & 256 ? give(6, n + 1) : give(7, give(3, (n * 1664525U) + 1013904223U));
    };
    const auto looping = [&](uint32_t n) {
      for (uint32_t i = 0; i < 3; ++i)
        if (n >> (8 + i) & 1) return give(12, small(n + i));
      return give(13, n ^ 0x700);
    };
    uint32_t n = kStarts[invocation];
    for (int i = 0; i < 16; ++i) n = small(n);
    const bool loops = (n & 512) != 0;
    branches.insert(loops);
    for (int i = 0; loops && i < 4; ++i) n = looping(small(n));

    const Strings writes = writesOf(trace.call<DebugShader>({.node = node, .invocation = Words{invocation}}));
    Strings returns;
    for (const std::string& each : writes)
      if (const size_t at = each.find("return:"); at != std::string::npos)
        returns.push_back(each.substr(0, each.find(' ') + 1) + each.substr(at + std::string_view("return:").size()));
    CHECK(returns == expected);
    CHECK(writes.back() == text("20 data[{}]:{}", invocation, n));
  }
  CHECK(branches.size() == 2);

  const auto check = trace.call<protocol::CheckShaderProbe>({.node = node});
  CHECK(check.ran);
  REQUIRE(check.outputs.size() == 1);
  CHECK(check.outputs[0].bytes == kStarts.size() * sizeof(uint32_t));
  CHECK(check.outputs[0].changed + check.outputs[0].unstable == 0);
}

TEST_CASE("a run that is cut short goes on, with its variables, even if it takes nearly all of lavapipe's rounds") {
  // On lavapipe the second leaves no rounds for copying its end, which is then logged directly, as on a GPU.
  for (const auto& [copies, rounds] : {std::pair(8, 30000U), std::pair(4, 65500U)}) {
    CAPTURE(rounds);
    std::string bulk;
    for (int i = 0; i < copies; ++i) bulk += " wide = transpose(wide);";
    Scene scene;
    constexpr const char* kLong = R"(
layout(binding = 0) buffer Total {{ uint total; }};
void main() {{
  uint first = total, sum = first; mat4 wide = mat4(1);
  for (uint i = 0; i < {}; ++i) {{
    sum = sum * 3 + i;{}
  }}
  total = sum;
}})";
    const std::string shader = withLines(text(kLong, rounds, bulk));
    scene.dispatch({shader, {storage(scene.bufferOf("total", {7}))}, {}, {1, 1, 1}});
    Trace trace = scene.captureAndOpen();
    Words sums{7};
    for (uint32_t i = 0; i < rounds; ++i) sums.push_back((sums.back() * 3) + i);

    const std::string node = trace.paths(NodeKind::Dispatch).at(0);
    const auto cut = trace.call<DebugShader>({.node = node, .line = 5, .limit = 0});
    CHECK(cut.cutShort);
    const auto whole = trace.call<DebugShader>({.node = node, .logs = cut.moreLogs, .line = 7});
    CHECK_FALSE(whole.cutShort);
    CHECK_FALSE(whole.moreLogs);
    CHECK(writesOf(whole) == Strings{text("7 total:{}", sums.back())});
    checkSays(cut.warnings.at(0), "cut short");

    REQUIRE(cut.total < rounds - 2);
    const auto seam =
        trace.call<DebugShader>({.node = node, .logs = 2, .line = 5, .offset = cut.total - 2, .limit = 4});
    CHECK(seam.total == rounds);
    for (uint64_t round = cut.total - 2; const protocol::ShaderStep& step : seam.steps) {
      CHECK(step.iterations == Words{uint32_t(round)});
      checkSays(plain(step.values), text("sum:{},", sums[++round]));
    }
    const auto value = trace.call<protocol::ListShaderVariables>(
        {.choice = {.node = node, .logs = 2}, .step = whole.steps.at(0).index, .expression = "sum ^ first"});
    CHECK(value.whole.value().value == text("{}", sums.back() ^ 7));
  }
}

TEST_CASE("a long run gets more room, and wrong choices name right ones") {
  Scene scene;
  const std::string shader = withLines(R"(
layout(binding = 0) buffer Total { uint total; };
layout(push_constant) uniform Constants { uint rounds; };
void main() {
  mat4 many[4] = mat4[](mat4(0), mat4(0), mat4(0), mat4(0));
  for (uint i = 0; i < rounds; ++i) {
    many[i % 4] += 1;
    many = mat4[](many[1], many[2], many[3], many[0]);
  }
  total = rounds;
})");
  const Buffer total = scene.bufferOf("total", {0});
  scene.dispatch({shader, {storage(total)}, {2000}, {3, 2, 1}});
  Trace trace = scene.captureAndOpen();
  const Strings nodes = trace.paths(NodeKind::Dispatch);

  const auto whole = trace.call<DebugShader>({.node = nodes[0], .line = 9});
  CHECK_FALSE(whole.cutShort);
  CHECK(writesOf(whole) == Strings{"9 total:2000"});

  checkSays(trace.refusal<DebugShader>({.node = nodes[0], .invocation = Words{3}}),
            "no invocation [3, 0, 0]. Its invocations lie between [0, 0, 0] and [2, 1, 0]");
  checkSays(trace.refusal<DebugShader>({.node = nodes[0], .pixel = Words{0, 0}}), "Its stages are \"compute\"");
  checkSays(trace.refusal<DebugShader>({.node = nodes[0], .stage = "comptue"}), "did you mean \"compute\"?");
  checkSays(trace.refusal<DebugShader>({.node = nodes[0], .run = 1}), "the runs are 0 to 0");
  checkSays(trace.refusal<DebugShader>({.node = trace.paths(NodeKind::Submit).at(0)}), "runs no shader");
  CHECK(trace.words("total") == Words{2000});
}

}  // namespace
}  // namespace vkscope::scenes
