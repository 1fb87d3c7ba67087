// One step across the neighbours of an invocation. Masks and values are worked out on the host.
#include <functional>

#include "protocol/parts/shader_threads.h"
#include "tests/plugins/shaders/runs.h"

namespace vkscope::scenes {
namespace {

using protocol::FindSameStep;
using protocol::ListShaderThreads;
using protocol::ShaderChoice;

// "-" did not run the step, and "+" did; or else its numbers.
std::string spelt(const protocol::ShaderThread& thread) {
  if (!thread.numbers) return thread.ran ? "+" : "-";
  std::string all;
  for (const protocol::Json& each : *thread.numbers) all += (all.empty() ? "" : ",") + plain(each);
  return all;
}

void checkCells(const protocol::ShaderThreads& found, size_t count,
                const std::function<std::string(uint32_t x, uint32_t y)>& expected) {
  Strings seen;
  Strings wanted;
  for (const protocol::ShaderThread& each : found.threads) {
    seen.push_back(spelt(each));
    wanted.push_back(expected(each.x, each.y));
  }
  CHECK(seen.size() == count);
  CHECK(seen == wanted);
  CHECK(found.warnings == Strings{});
}

// The index of that one among the steps that write a variable, or with no name among those on a line.
uint64_t stepOf(Trace& trace, const ShaderChoice& choice, uint32_t line, const std::string& name, size_t nth = 0) {
  auto params = protocol::decode<protocol::DebugShaderParams>(protocol::encode(choice)).value();
  params.line = line;
  std::vector<protocol::ShaderStep> steps = trace.call<DebugShader>(params).steps;
  std::erase_if(steps, [&](const auto& each) { return plain(each.values).find(name) == std::string::npos; });
  return steps.at(nth).index;
}

TEST_CASE("a workgroup's threads ran a step only in the same iteration and by the same call") {
  Scene scene;
  scene.dispatch({withLines(R"(
layout(local_size_x = 4, local_size_y = 2, local_size_z = 2) in;
layout(binding = 0) buffer Data { uint data[]; };
struct Pair { uint low; vec2 high[2]; };
shared uint seeds[16];
uint firstPast(uint seed, uint least) {
  for (uint i = 1; i < 99; ++i) {
    uint product = i * seed;
    if (product > least)
      return product;
  }
  return 0;
}
void main() {
  uint own = gl_LocalInvocationIndex;
  seeds[own] = own + 1 + gl_WorkGroupID.x;
  barrier();
  uint seed = seeds[15 - own], sum = 0;
  for (uint round = 0; round < own % 4; ++round)
    sum += firstPast(seed, 20) + firstPast(seed + round, 9);
  Pair pairs[2] = {Pair(sum, vec2[](vec2(0), vec2(1))), Pair(1, vec2[](vec2(own), vec2(seed, 0.5)))};
  data[16 * gl_WorkGroupID.x + own] = pairs[own % 2].low;
})"),
                  {storage(scene.bufferOf("data", Words(32)))},
                  {},
                  {2, 1, 1}});
  const auto seedOf = [](uint32_t x, uint32_t y) { return 17 - x - (4 * y); };
  Trace trace = scene.captureAndOpen();
  const std::string node = trace.paths(NodeKind::Dispatch).at(0);
  const Words before = trace.words("data");
  // Its seed is 2, so in round 0 it has 11 products and then 5; in round 1, 11 and then 4.
  const ShaderChoice last{.node = node, .invocation = Words{7, 1, 1}};
  const auto across = [&](uint64_t step, std::optional<std::string> variable, bool read = false) {
    return trace.call<ListShaderThreads>({.choice = last, .step = step, .variable = std::move(variable), .read = read});
  };

  const auto shared = across(stepOf(trace, last, 17, "seed"), "seeds[0]", true);
  checkCells(shared, 16, [&](uint32_t x, uint32_t y) { return text("{}", seedOf(x, y)); });
  CHECK(text("{} {}x{} {}", shared.title, shared.width, shared.height, shared.type.value()) ==
        "Workgroup 1, 0, 0 4x4 uint");
  CHECK(shared.current == 15U);
  CHECK(shared.threads[9].choice.value().invocation == Words{5, 0, 1});

  const uint64_t secondProduct = stepOf(trace, last, 7, "product", 11 + 5 + 11 + 1);
  const auto ranIt = [&](uint32_t x, uint32_t y) { return x > 1 && seedOf(x, y) + 1 <= 9; };
  checkCells(across(secondProduct, "product"), 16,
             [&](uint32_t x, uint32_t y) { return ranIt(x, y) ? text("{}", 2 * (seedOf(x, y) + 1)) : "-"; });
  checkCells(across(secondProduct, {}), 16, [&](uint32_t x, uint32_t y) { return ranIt(x, y) ? "+" : "-"; });
  const auto calls = trace.call<DebugShader>({.node = node, .invocation = last.invocation}).steps;
  const auto passesThree = [](const auto& step) {
    return plain(step.values).find("least:9,seed:3") != std::string::npos;
  };
  REQUIRE(std::ranges::count_if(calls, passesThree) == 1);
  checkCells(across(std::ranges::find_if(calls, passesThree)->index, "seed"), 16,
             [&](uint32_t x, uint32_t y) { return x > 1 ? text("{}", seedOf(x, y) + 1) : "-"; });
  checkCells(across(stepOf(trace, last, 20, "pairs"), "pairs[1].high"), 16,
             [&](uint32_t x, uint32_t y) { return text("{0},{0},{1},0.5", x + (4 * y), seedOf(x, y)); });

  // A seed of 7 has 3 products and then 2, in both rounds.
  const ShaderChoice other{.node = node, .invocation = Words{6, 0, 1}};
  const auto same = trace.call<FindSameStep>({.choice = last, .step = secondProduct, .other = other});
  CHECK(same.ran);
  CHECK(same.step == stepOf(trace, other, 7, "product", 3 + 2 + 3 + 1));
  const ShaderChoice idle{.node = node, .invocation = Words{4}};
  const auto parted = trace.call<FindSameStep>({.choice = last, .step = secondProduct, .other = idle});
  CHECK(!parted.ran);
  CHECK(trace.call<DebugShader>({.node = node, .invocation = idle.invocation}).steps.at(parted.step).line == 18);

  checkSays(trace.refusal<ListShaderThreads>({.choice = last, .step = secondProduct, .variable = "prodcut"}),
            "product");
  checkSays(trace.refusal<ListShaderThreads>({.choice = last, .step = 9999}), "no step 9999");
  CHECK(trace.words("data") == before);
}

TEST_CASE("the pixels around a fragment show a branch, a discard and a NaN, and vertices their values") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depth");
  // A triangle over the 12 left columns, then a nearer one over the left 6.
  const Draw draw{.vertex = withLines(R"(
layout(location = 0) flat out int layer;
void main() {
  layer = gl_VertexIndex / 3;
  float edge = layer == 0 ? 0.5 : -0.25;
  vec2 corners[] = {vec2(edge, -1), vec2(-4, -1), vec2(edge, 7)};
  gl_Position = vec4(corners[gl_VertexIndex % 3], layer == 1 ? 0.25 : 0.5, 1);
})"),
                  .fragment = withLines(R"(
layout(location = 0) flat in int layer;
layout(location = 0) out vec4 color;
void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  if (pixel.y == 6 && pixel.x != 4)
    discard;
  color = vec4(layer);
  if ((pixel.x + pixel.y) % 3 != 0)
    color.xy = vec2(pixel);
  vec2 root = vec2(sqrt(pixel.x == 9 ? -gl_FragCoord.x : 4.0), layer);
  color.zw = root;
})"),
                  .vertices = 6};
  scene.pass().clear(target).clear(depth).draw(draw).store(target);
  const Words drawn = scene.read(target);
  Trace trace = scene.captureAndOpen();
  keepFor("VKSCOPE_TEST_THREADS", trace);
  const std::string node = trace.paths(NodeKind::Draw).at(0);
  const auto discards = [](uint32_t x, uint32_t y) { return y == 6 && x != 4; };

  // From pixel 5, 1, with no fragments in its last column.
  const ShaderChoice far{.node = node, .pixel = Words{9, 5}};
  const auto branch = trace.call<ListShaderThreads>({.choice = far, .step = stepOf(trace, far, 9, "color"), .side = 8});
  checkCells(branch, size_t{7} * 8,
             [&](uint32_t x, uint32_t y) { return discards(x + 5, y + 1) || (x + y) % 3 == 0 ? "-" : "+"; });
  CHECK(branch.title == "Pixels from 5, 1");
  CHECK(branch.threads.at(branch.current).choice.value().pixel == far.pixel);

  const ShaderChoice near{.node = node, .pixel = Words{4, 6}};
  const auto roots =
      trace.call<ListShaderThreads>({.choice = near, .step = stepOf(trace, near, 10, "root"), .variable = "root"});
  checkCells(roots, size_t{12} * kSide, [&](uint32_t x, uint32_t y) {
    return discards(x, y) ? "-" : text("{},{}", x == 9 ? "NaN" : "2", x < 6 ? 1 : 0);
  });

  const ShaderChoice vertex{.node = node, .vertex = 4};
  checkCells(trace.call<ListShaderThreads>(
                 {.choice = vertex, .step = stepOf(trace, vertex, 4, "edge"), .variable = "edge", .side = 8}),
             6, [](uint32_t x, uint32_t y) { return x + (4 * y) < 3 ? "0.5" : "-0.25"; });
  checkSays(trace.refusal<FindSameStep>({.choice = near, .step = 0, .other = vertex}), "different shaders");

  // A hidden fragment's neighbours are those of its own primitive, and choosing one gives that again.
  const ShaderChoice hidden{.node = node, .pixel = Words{1, 1}, .run = 0};
  const uint64_t step = stepOf(trace, hidden, 10, "root");
  const auto under = trace.call<ListShaderThreads>({.choice = hidden, .step = step, .variable = "root", .side = 4});
  checkCells(under, 16, [](uint32_t, uint32_t) { return "2,0"; });
  CHECK(under.threads.at(0).choice.value().run == 0U);
  CHECK(trace.words("target") == drawn);
}

}  // namespace
}  // namespace vkscope::scenes
