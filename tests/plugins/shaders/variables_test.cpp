// Motions, breakpoints, variables and expressions on a recorded run. Expected values are worked out on the host.
#include "protocol/parts/shader_variables.h"

#include "tests/plugins/shaders/runs.h"

namespace vkscope::scenes {
namespace {

using protocol::ListShaderVariables;
using protocol::Motion;
using protocol::ShaderScope;
using protocol::StopReason;

constexpr const char* kSource = R"(
layout(local_size_x = 2) in;
layout(binding = 0) buffer Data { uint data[]; };
struct Light { vec3 colour; float weights[2]; mat2 turn; };
uint calls;
uint twice(uint n) {
  n *= 2;
  calls += 1;
  return n;
}
void main() {
  calls = 0;
  uint sum = data[gl_GlobalInvocationID.x];
  Light light;
  light.colour.y = 0.1;
  light.turn = mat2(1, 2, 3, 4);
  light.turn[1][sum % 2] = -8;
  for (uint i = 0; i < 4; ++i) {
    sum = twice(sum) + i;
    light.weights[i % 2] = float(sum);
  }
  if (sum > 0) {
    int sum = -5;
    light.colour.x = float(sum);
  }
  light.colour.z = light.colour.x / float(data[2]);
  data[gl_GlobalInvocationID.x] = sum;
})";

const Words kData{4, 7, 0};

uint32_t sumAfter(uint32_t rounds) {
  uint32_t sum = kData[1];
  for (uint32_t i = 0; i < rounds; ++i) sum = (2 * sum) + i;
  return sum;
}

struct Stepper {
  Stepper(Scene& scene, const std::string& source) : trace(capture(scene, source)) {
    choice = {.node = trace.paths(NodeKind::Dispatch).at(0), .invocation = Words{1}};
    stop = trace.call<protocol::RunShader>({.choice = choice, .motion = Motion::In});
  }

  static Trace capture(Scene& scene, const std::string& source) {
    scene.dispatch({source, {storage(scene.bufferOf("data", kData))}, {}, {1, 1, 1}});
    return scene.captureAndOpen();
  }

  // Gives the call stack.
  std::string move(Motion motion, uint32_t line = 0, const std::optional<std::string>& condition = {}) {
    std::vector<protocol::ShaderBreakpoint> breakpoints;
    if (line) breakpoints.push_back({stop.frames.at(0).file, line, condition});
    stop = trace.call<protocol::RunShader>(
        {.choice = choice, .from = stop.step, .motion = motion, .breakpoints = breakpoints});
    std::string stack;
    for (const protocol::ShaderFrame& frame : stop.frames)
      stack += text("{}{}:{}", stack.empty() ? "" : " ", frame.function, frame.line);
    return stack;
  }

  std::string list(const protocol::ListShaderVariablesParams& params) {
    std::string all;
    for (const protocol::ShaderVariable& each : trace.call<ListShaderVariables>(params).variables)
      all += text("{} {} = {}; ", each.type, each.name, each.value);
    return all;
  }
  std::string scope(ShaderScope which) { return list({.choice = choice, .step = stop.step, .scope = which}); }
  std::string value(const std::string& expression, uint64_t frame = 0) {
    return trace
        .call<ListShaderVariables>({.choice = choice, .step = stop.step, .frame = frame, .expression = expression})
        .whole.value()
        .value;
  }
  std::string refusal(const std::string& expression) {
    return trace.refusal<ListShaderVariables>({.choice = choice, .step = stop.step, .expression = expression});
  }

  Trace trace;
  protocol::ShaderChoice choice;
  protocol::ShaderStop stop;
};

TEST_CASE("stepping: motions follow calls, and breakpoints their conditions, both ways") {
  for (const char* options : {"-g", "-gVS"}) {
    CAPTURE(options);
    Scene scene;
    Stepper run(scene, withLines(kSource, options));
    CHECK(run.move(Motion::Forward, 18, "i == 2") == "main:18");
    CHECK(run.value("sum") == text("{}", sumAfter(2)));
    const uint64_t call = run.stop.step;
    CHECK(run.move(Motion::Over) == "main:19");
    CHECK(run.value("sum") == text("{}", sumAfter(3)));
    CHECK(run.move(Motion::Back) == "main:18");
    CHECK(run.stop.step == call);

    // The first line overwrites the argument.
    CHECK(run.move(Motion::In) == "twice:6 main:18");
    CHECK(run.scope(ShaderScope::Locals) == text("uint n = {}; ", sumAfter(2)));
    CHECK(run.move(Motion::Over) == "twice:7 main:18");
    CHECK(run.value("n") == text("{}", 2 * sumAfter(2)));
    CHECK(run.value("sum", 1) == text("{}", sumAfter(2)));
    checkSays(run.refusal("sum"), "has not read or written \"sum\"");
    CHECK(run.move(Motion::Out) == "main:18");
    CHECK(run.value("calls") == "3");

    // Neither the return to its line nor the visit that it starts from is a stop.
    CHECK(run.move(Motion::Forward, 18) == "main:18");
    CHECK(run.value("i") == "3");
    CHECK(run.move(Motion::Over, 8) == "twice:8 main:18");
    CHECK(run.stop.reason == StopReason::Breakpoint);
    CHECK(run.move(Motion::Reverse, 6, text("n < {}", sumAfter(2))) == "twice:6 main:18");
    CHECK(run.value("i", 1) == "1");

    run.move(Motion::Reverse, 18, "i > 9");
    CHECK(run.stop.reason == StopReason::Start);
    CHECK(run.stop.step == 0);
    // At the loop's first visit `i` has no value.
    CHECK(run.move(Motion::Forward, 17, "i == 1") == "main:17");
    CHECK(run.value("i") == "1");
    CHECK(run.stop.warnings.empty());
    CHECK(run.move(Motion::Forward, 19, "summ > 1") == "main:19");
    checkSays(run.stop.warnings.at(0), "\"summ\"");
    run.move(Motion::Out);
    CHECK(run.stop.reason == StopReason::End);
    CHECK(run.value("data[1]") == text("{}", sumAfter(4)));
  }
}

TEST_CASE("stepping: writes to parts are merged, as of the step") {
  Scene scene;
  Stepper run(scene, withLines(kSource));
  run.move(Motion::Forward, 12);
  CHECK(run.scope(ShaderScope::Locals).empty());
  CHECK(run.scope(ShaderScope::Globals) == "uint calls = 0; ");
  CHECK(run.scope(ShaderScope::Reads) == "uvec3 gl_GlobalInvocationID = [1, ?, ?]; uint[] data = {[1]: 7}; ");
  run.move(Motion::Forward, 19, "i == 1");
  CHECK(run.value("light") == text("{{colour: [?, 0.1, ?], weights: [{}, ?], turn: [[1, 2], [3, -8]]}}", sumAfter(1)));
  CHECK(run.list({.choice = run.choice, .step = run.stop.step, .expression = "light.turn", .offset = 1}) ==
        "vec2 [1] = [3, -8]; ");

  run.move(Motion::Forward, 23);
  CHECK(run.value("sum") == "-5");
  CHECK(run.value("sum@12") == text("{}", sumAfter(4)));
  run.move(Motion::Forward, 26);
  CHECK(run.value("sum") == text("{}", sumAfter(4)));
  CHECK(run.value("data") == "{[1]: 7, [2]: 0}");
  run.move(Motion::Forward);
  CHECK(run.scope(ShaderScope::Globals) == text("uint calls = 4; uint[] data = {{[1]: {}, [2]: 0}}; ", sumAfter(4)));

  for (const auto& [expression, value] :
       std::vector<std::pair<std::string, std::string>>{{"light.colour.gr", "[0.1, -5]"},
                                                        {"light.colour[1] == 0.1", "true"},
                                                        {"light.weights[i - 3]", text("{}", sumAfter(4))},
                                                        {"1 + 2 * 3 - (8 >> 2)", "5"},
                                                        {"7 / 2 + 7 % 4 + 1 / 2.0", "6.5"},
                                                        {"data[2] - 1", "4294967295"},
                                                        {"-1 < 1 && !(0x10 != 16u)", "true"},
                                                        {"calls == 4 || nothing", "true"},
                                                        {"isinf(light.colour) && !isnan(light.colour.z)", "true"},
                                                        {"abs(light.turn[1].y)", "8"},
                                                        {"data[9]", "?"}})
    CHECK_MESSAGE(run.value(expression) == value, expression);
  checkSays(run.refusal("data[9] + 1"), "has not read or written data[9]");
  checkSays(run.refusal("light.color"), "light has no part \"color\"");
  checkSays(run.refusal("light.colour.w"), "no part \"w\"");
  checkSays(run.refusal("light.colour > 1"), "light.colour.x");
  checkSays(run.refusal("calls / data[2]"), "divided by zero");
  checkSays(run.refusal("calls = 4"), "expected an operator at \"= 4\"");
  checkSays(run.refusal("(calls"), "expected \")\" at the end");
  checkSays(run.refusal(std::string(5000, '(')), "at most");
  checkSays(run.trace.refusal<ListShaderVariables>({.choice = run.choice, .step = run.stop.total + 1}), "is its end");
  checkSays(run.trace.refusal<ListShaderVariables>({.choice = run.choice, .frame = 1}), "no frame 1");
}

TEST_CASE("stepping: a breakpoint in a user's file finds its shaders, or says why not") {
  using protocol::CheckShaderBreakpoint;
  Scene scene;
  Stepper run(scene, withLines(kSource));
  const std::string file = "/elsewhere/shader.comp";
  const auto found = run.trace.call<CheckShaderBreakpoint>({.file = file, .text = "Another text", .line = 7});
  CHECK(found.differs);
  REQUIRE(found.places.size() == 1);
  CHECK(found.places[0].shader == run.stop.shader);
  CHECK(found.places[0].file == run.stop.frames[0].file);
  checkSays(run.trace.call<CheckShaderBreakpoint>({.file = file, .line = 13}).problem.value(), "line 14 has");
  checkSays(run.trace.call<CheckShaderBreakpoint>({.file = file, .line = 7, .condition = "n >"}).problem.value(),
            "at the end");
  CHECK_FALSE(run.trace.call<CheckShaderBreakpoint>({.file = "other_shader.comp", .line = 7}).isShader);
}

TEST_CASE("stepping: with no source, results are variables, and a callee's write through a pointer is the caller's") {
  Scene scene;
  Stepper run(scene, withLines(kSource, "-g0"));
  while (run.stop.frames.size() == 1 && run.stop.reason == StopReason::Step) run.move(Motion::In);
  const auto parameter = run.trace.call<ListShaderVariables>({.choice = run.choice, .step = run.stop.step});
  REQUIRE(parameter.total >= 1);
  CHECK(run.value(parameter.variables[0].name + " % 4") == text("{}", kData[1] % 4));
  const auto doubled = [&] {
    const auto all = run.trace.call<ListShaderVariables>(
        {.choice = run.choice, .step = run.stop.step, .frame = run.stop.frames.size() - 1});
    return std::ranges::count(all.variables, text("{}", 2 * kData[1]), &protocol::ShaderVariable::value);
  };
  CHECK(doubled() == 0);
  run.move(Motion::Out);
  CHECK(doubled() == 1);
}

}  // namespace
}  // namespace vkscope::scenes
