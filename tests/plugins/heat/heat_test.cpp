// Heat maps of scenes whose counts are known, through the real backend and worker. Every replay runs under the
// validation layer, which gives each probed module to spirv-val.

#include "plugins/sdk/pipelines.h"
#include "protocol/parts/heat_map.h"
#include "replay/engine/worker.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/old_driver.h"
#include "tests/scenes/own_worker.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::FigureBasis;
using protocol::GetHeatCauses;
using protocol::GetHeatMap;
using protocol::GetHeatValue;
using protocol::HeatMetric;
using protocol::HeatUnit;
using protocol::NodeKind;

// A pixel in column x goes round x times.
constexpr const char* kLoopShader = R"(
  layout(location = 0) out vec4 color;
  void main() {
    float sum = 0;
    for (int i = 0; i < int(gl_FragCoord.x); ++i)
      sum += sin(sum + 1);
    color = vec4(sum / 4);
  })";

// Discards in the top half, from inside a function.
constexpr const char* kDiscardShader = R"(
  layout(location = 0) out vec4 color;
  void cut() { if (gl_FragCoord.y < 8) discard; }
  void main() { cut(); color = vec4(0, 1, 1, 1); })";

constexpr const char* kDemoteShader = R"(#version 450
  #extension GL_EXT_demote_to_helper_invocation : require
  layout(location = 0) out vec4 color;
  void main() { if (gl_FragCoord.y < 8) demote; color = vec4(0, dFdx(gl_FragCoord.x), 1, 1); })";

// Odd invocations go round as often as their x.
constexpr const char* kOddShader = R"(
  layout(local_size_x = 32) in;
  layout(binding = 0) buffer Result { uint result[]; };
  void main() {
    uint x = gl_GlobalInvocationID.x, sum = 0;
    if (x % 2 == 1)
      for (uint i = 0; i < x % 64; ++i)
        sum += i * i;
    if (x >= 16 || gl_GlobalInvocationID.y + gl_GlobalInvocationID.z > 0) return;
    result[x] = sum;
  })";

std::optional<double> valueAt(Trace& trace, const std::string& node, HeatMetric metric, uint32_t x, uint32_t y) {
  return trace.call<GetHeatValue>({.node = node, .metric = metric, .pixel = Words{x, y}}).value;
}

// Of an image of the usual size. Zero where there is no value.
Words valuesOf(Trace& trace, const std::string& node, HeatMetric metric) {
  Words values;
  for (uint32_t i = 0; i < kSide * kSide; ++i)
    values.push_back(static_cast<uint32_t>(valueAt(trace, node, metric, i % kSide, i / kSide).value_or(0)));
  return values;
}

bool mentions(const Strings& notes, const std::string& words) {
  return std::ranges::any_of(notes, [&](const std::string& each) { return each.find(words) != std::string::npos; });
}

// Each kind of probe, over every draw or dispatch, leaves the resources as the program's own shaders do.
void checkUnchanged(Trace& trace, const std::map<std::string, VkImageAspectFlags>& resources) {
  using Metric = spirv::HeatMetric;
  const model::Model model(File::openToRead(trace.path()));
  engine::Plan plan{.heat = engine::HeatRequest{.grid = spirv::HeatGrid{.cells = {kSide, kSide, 1}}}};
  const plugins::Pipelines pipelines(model);
  for (const plugins::Pipeline& each : pipelines.all()) plan.heat->tallies.push_back({each.objects, each.actions});
  std::vector<Bytes> expected;
  for (const model::Resource& each : model.resources()) {
    const auto wanted = resources.find(model.nameOf(each.id));
    if (wanted == resources.end()) continue;
    plan.readBacks.push_back({each.id, {wanted->second}});
    expected.push_back(trace.bytes(wanted->first));
  }
  REQUIRE(expected.size() == resources.size());

  engine::Worker worker(&model, {.validate = true});
  for (const Metric metric :
       {Metric::Clock, Metric::Weight, Metric::Divergence, Metric::LastAction, Metric::Instructions}) {
    plan.heat->metric = metric;
    if (metric == Metric::Instructions) plan.heat->cell = 1;
    const engine::PlanResult result = worker.run(plan, {});
    for (size_t i = 0; i < expected.size(); ++i) CHECK(result.contents.at(i) == expected[i]);
    CHECK((plan.heat->cell ? !result.heat.actions.empty() : std::ranges::max(result.contents.back()) > 0));
  }
  checkNoValidationError(worker.verify({}));
}

TEST_CASE("overdraw counts the layers of each pixel and no helper, and the draw id names the last") {
  for (const PassStyle style : {PassStyle::Dynamic, PassStyle::RenderPass}) {
    Scene scene;
    const Image target = scene.colorImage("target");
    // Odd corners cut through quads, whose other pixels run as helpers.
    constexpr Rect kOdd{3, 3, 7, 9};
    constexpr Rect kBoth{3, 3, 5, 9};
    scene.pass("main", style)
        .clear(target)
        .drawRect(kLeft, kRed)
        .drawRect(kLeft, kBlue)
        .drawRect(kOdd, kGreen)
        .store(target);
    Trace trace = scene.captureAndOpen();
    const std::string pass = trace.pathOf(NodeKind::Pass, "main");
    const Strings draws = trace.paths(NodeKind::Draw);

    CHECK(valuesOf(trace, pass, HeatMetric::Overdraw) == painted(0, {{kLeft, 2}, {kOdd, 1}, {kBoth, 3}}));
    CHECK(valuesOf(trace, pass, HeatMetric::DrawId) == painted(0, {{kLeft, 2}, {kOdd, 3}}));
    CHECK(valuesOf(trace, draws[2], HeatMetric::Overdraw) == painted(0, {{kOdd, 1}}));
    CHECK(trace.call<GetHeatValue>({.node = pass, .metric = HeatMetric::DrawId, .pixel = Words{0, 0}}).command->path ==
          draws[1]);
    CHECK(trace.call<GetHeatMap>({.node = pass, .metric = HeatMetric::Divergence}).greatest == 0);

    const auto map = trace.call<GetHeatMap>({.node = pass, .metric = HeatMetric::Overdraw});
    CHECK(map.histogram.low == 1);
    CHECK(map.histogram.counts == std::vector<uint64_t>{2 * 9, (8 * 16) - (5 * 9), 5 * 9});
    CHECK(map.basis == FigureBasis::Counted);
    CHECK(map.notes == Strings());

    const auto causes = trace.call<GetHeatCauses>({.node = pass, .pixel = Words{0, 0}});
    REQUIRE(causes.commands.size() == 2);
    CHECK(causes.commands[1].path == draws[1]);
    CHECK(causes.commands[1].id == 2);
    CHECK(causes.commands[1].invocations == 1);
    CHECK(causes.commands[1].share == 0.5);
    CHECK(trace.call<GetHeatCauses>({.node = pass, .pixel = Words{15, 15}}).commands.empty());
    CHECK(trace.words("target") == painted(kBlack, {{kLeft, kBlue}, {kOdd, kGreen}}));
  }
}

TEST_CASE("early depth tests still reject hidden fragments, and where they cannot be kept the map says so") {
  SKIP_ON_MESA_22("rejects hidden fragments early even when their shader stores");
  for (const char* cutting : {kDiscardShader, kDemoteShader}) {
    Scene scene({.features = [](Features& features) { features.vulkan13.shaderDemoteToHelperInvocation = VK_TRUE; }});
    const Image target = scene.colorImage("target");
    const Image depth = scene.depthImage("depth");
    scene.pass("main")
        .clear(target)
        .clear(depth)
        .drawRect(kLeft, kRed, 0.25F)
        .draw({.depth = 0.75F, .fragment = kLoopShader})
        .draw({.depth = 0.5F, .fragment = cutting})
        .store(target)
        .store(depth);
    Trace trace = scene.captureAndOpen();
    const std::string pass = trace.pathOf(NodeKind::Pass, "main");
    const Strings draws = trace.paths(NodeKind::Draw);

    CHECK(valuesOf(trace, draws[1], HeatMetric::Overdraw) == painted(0, {{kRight, 1}}));
    CHECK(trace.call<GetHeatMap>({.node = draws[1], .metric = HeatMetric::Overdraw}).testedLate == 0);
    // The last draw counts where it discards, and where it is hidden.
    CHECK(valuesOf(trace, pass, HeatMetric::Overdraw) == painted(2));
    CHECK(valuesOf(trace, pass, HeatMetric::DrawId) == painted(3, {{kTop, 2}, {{0, 0, 8, 8}, 1}}));
    const auto map = trace.call<GetHeatMap>({.node = pass, .metric = HeatMetric::Overdraw});
    CHECK(map.testedLate == 1);
    CHECK(mentions(map.notes, "Hidden fragments count for 1 draw"));
    CHECK(valueAt(trace, draws[2], HeatMetric::Instructions, 9, 0) > 0);
    CHECK(valueAt(trace, draws[2], HeatMetric::Instructions, 9, 0) <
          valueAt(trace, draws[2], HeatMetric::Instructions, 9, 9));
    checkUnchanged(trace, {{"target", VK_IMAGE_ASPECT_COLOR_BIT}, {"depth", VK_IMAGE_ASPECT_DEPTH_BIT}});
  }
}

TEST_CASE("a multisampled pixel counts once for a draw, or once a sample when each is shaded") {
  Scene scene({.features = [](Features& features) { features.core.sampleRateShading = VK_TRUE; }});
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image target = scene.colorImage("target");
  const char* bySample = "layout(location = 0) out vec4 color; void main() { color = vec4(gl_SampleID / 3.0); }";
  scene.pass("main").clear(samples).drawRect(kAll, kRed).draw({.fragment = bySample}).resolve(samples, target);
  Trace trace = scene.captureAndOpen();
  const std::string pass = trace.pathOf(NodeKind::Pass, "main");
  const Strings draws = trace.paths(NodeKind::Draw);
  // The two triangles of a rectangle share the pixels of its diagonal, but no sample.
  const auto perPixel = trace.call<GetHeatMap>({.node = draws[0], .metric = HeatMetric::Overdraw});
  CHECK(perPixel.histogram.counts == std::vector<uint64_t>{(kSide * kSide) - kSide, kSide});
  CHECK(valuesOf(trace, draws[1], HeatMetric::Overdraw) == painted(4));
  CHECK(valueAt(trace, pass, HeatMetric::Overdraw, 3, 9) == 5);
  checkUnchanged(trace, {{"target", VK_IMAGE_ASPECT_COLOR_BIT}});
}

TEST_CASE("draws are told apart in a pass that cannot be split") {
  Scene scene;
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image target = scene.colorImage("target");
  // The second subpass draws to what the first resolves.
  scene.pass("main", PassStyle::RenderPass)
      .clear(samples)
      .drawRect(kAll, kRed)
      .drawRect(kLeft, kGreen)
      .resolve(samples, target)
      .nextSubpass()
      .load(target)
      .drawRect(kTop, kBlue);
  Trace trace = scene.captureAndOpen();
  CHECK(valuesOf(trace, trace.pathOf(NodeKind::Pass, "main"), HeatMetric::DrawId) ==
        painted(1, {{kLeft, 2}, {kTop, 3}}));
  CHECK(trace.words("target") == painted(kRed, {{kLeft, kGreen}, {kTop, kBlue}}));
}

TEST_CASE("instructions, cost and lines follow a loop's trips, and the picture follows its range") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass("main")
      .clear(target)
      .draw({.rect = kTop, .fragment = kLoopShader})
      .drawRect({0, 8, 16, 4}, kRed)
      .store(target);
  Trace trace = scene.captureAndOpen();
  const std::string draw = trace.paths(NodeKind::Draw)[0];

  const Words counts = valuesOf(trace, draw, HeatMetric::Instructions);
  REQUIRE(counts[1] > counts[0]);
  const uint32_t trip = counts[1] - counts[0];
  for (uint32_t i = 0; i < counts.size(); ++i) CHECK(counts[i] == (i / kSide < 8 ? counts[0] + (i % kSide * trip) : 0));
  CHECK(valueAt(trace, draw, HeatMetric::Divergence, 15, 0) > 0);

  const std::string pipeline = trace.paths(NodeKind::Pipeline)[0];
  CHECK(valuesOf(trace, pipeline, HeatMetric::Instructions) == counts);
  CHECK(trace.call<GetHeatMap>({.node = "", .pipeline = pipeline, .metric = HeatMetric::Instructions}).covered ==
        8 * kSide);

  const auto causes = trace.call<GetHeatCauses>({.node = draw, .pixel = Words{11, 2}});
  REQUIRE(causes.commands.size() == 1);
  CHECK(causes.commands[0].instructions == counts[11]);
  REQUIRE(!causes.lines.empty());
  CHECK(causes.lines[0].text.value_or("").find(" Sin ") != std::string::npos);  // The shader has no source.
  CHECK(causes.lines[0].executions == 11);
  double shares = 0;
  for (const protocol::HeatLine& line : causes.lines) shares += line.share;
  CHECK(shares == doctest::Approx(1));

  const auto cost = trace.call<GetHeatMap>({.node = draw});
  CHECK(cost.basis == (driverLacks({"VK_KHR_shader_clock"}).empty() ? FigureBasis::Measured : FigureBasis::Estimated));
  CHECK(cost.covered == 8 * kSide);
  CHECK(cost.greatest > 0);

  const std::vector<double> range{double(counts[4]), double(counts[12])};
  const auto map = trace.call<GetHeatMap>({.node = draw, .metric = HeatMetric::Instructions, .range = range});
  const Words pixels = test::pixelsOfPng(map.picture.data.bytes);
  const auto nameOf = [](Color c) { return text("#{:02x}{:02x}{:02x}", c & 255U, c >> 8U & 255U, c >> 16U & 255U); };
  const auto lightness = [](Color c) { return (2 * (c & 255U)) + (7 * (c >> 8U & 255U)) + (c >> 16U & 255U); };
  CHECK(nameOf(pixels[0]) == map.colors.front());
  CHECK(nameOf(pixels[15]) == map.colors.back());
  for (size_t x = 1; x < kSide; ++x) CHECK((lightness(pixels[x]) > lightness(pixels[x - 1])) == (x > 4 && x <= 12));
  CHECK(pixels.back() == 0);

  const auto small =
      trace.call<GetHeatMap>({.node = draw, .metric = HeatMetric::Instructions, .range = range, .maxWidth = 2});
  CHECK(test::pixelsOfPng(small.picture.data.bytes) == Words{pixels[7], pixels[15], 0, 0});

  const test::TemporaryFolder folder;
  trace.call<protocol::SaveHeatMap>(
      {.node = draw, .metric = HeatMetric::Instructions, .range = range, .file = folder / "heat.PNG"});
  CHECK(test::pixelsOfPng(readFile(folder / "heat.PNG")) == pixels);
  trace.words("target");
}

TEST_CASE("a dispatch is laid out by invocation or by workgroup, and its divergence is exact") {
  SKIP_ON_MESA_22("gives a divergence that is 1% off");
  Scene scene;
  const Buffer result = scene.bufferOf("result", Words(16));
  scene.dispatch({.shader = kOddShader, .bindings = {storage(result)}, .groups = {2, 3, 2}});
  Trace trace = scene.captureAndOpen();
  const std::string dispatch = trace.paths(NodeKind::Dispatch)[0];
  const auto of = [&](HeatMetric metric, uint32_t x) {
    return trace.call<GetHeatValue>({.node = dispatch, .metric = metric, .invocation = Words{x, 2, 1}}).value.value();
  };

  const auto map = trace.call<GetHeatMap>({.node = dispatch, .metric = HeatMetric::Overdraw});
  CHECK(map.per == HeatUnit::Invocation);
  CHECK(Words{map.width, map.height} == Words{64, 6});
  CHECK(map.covered == 64 * 6);
  CHECK(map.greatest == 1);
  const auto groups =
      trace.call<GetHeatMap>({.node = dispatch, .per = HeatUnit::Workgroup, .metric = HeatMetric::Overdraw});
  CHECK(Words{groups.width, groups.height} == Words{2, 6});
  CHECK(groups.least == 32);

  const double trip = (of(HeatMetric::Instructions, 19) - of(HeatMetric::Instructions, 17)) / 2;
  CHECK(trip > 0);
  CHECK(of(HeatMetric::Instructions, 63) == of(HeatMetric::Instructions, 17) + (46 * trip));
  // The first odd invocation of a subgroup leaves the loop first, so only the even half ever waits for it.
  const double own = of(HeatMetric::Instructions, 33);
  CHECK(of(HeatMetric::Divergence, 32) == 0);
  CHECK(of(HeatMetric::Divergence, 33) == doctest::Approx((own - of(HeatMetric::Instructions, 32)) / 2 / own));

  const auto causes = trace.call<GetHeatCauses>({.node = dispatch, .pixel = Words{33, 5}});
  CHECK(causes.place.id == Words{33, 2, 1});
  CHECK(double(causes.commands.at(0).instructions) == own);
  CHECK(trace.refusal<GetHeatValue>({.node = dispatch, .invocation = Words{64, 0, 0}}) ==
        "invocation [64, 0, 0] is outside the dispatch, which is 64×3×2");
  checkUnchanged(trace, {{"result", 0}});
}

TEST_CASE("a long row of invocations is folded, and a pass's dispatches lie over one another") {
  Scene scene;
  const Buffer totals = scene.bufferOf("totals", Words(16));
  const Pipeline pipeline =
      computePipeline(scene, "layout(local_size_x = 10) in; void main() {}", setLayoutFor(scene, {}));
  scene.dispatch({.shader = kAccumulateShader, .bindings = {storage(totals)}, .constants = {1}});
  pipeline.bind(scene.commandBuffer());
  vkCmdDispatch(scene.commandBuffer(), 100, 1, 1);
  vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);
  Trace trace = scene.captureAndOpen();

  const auto map = trace.call<GetHeatMap>({.node = "", .metric = HeatMetric::Overdraw});
  CHECK(Words{map.width, map.height} == Words{32, 32});
  CHECK(map.histogram.counts == std::vector<uint64_t>{984, 6, 10});
  CHECK(valueAt(trace, "", HeatMetric::DrawId, 9, 0) == 3);
  CHECK(valueAt(trace, "", HeatMetric::DrawId, 10, 0) == 2);
  CHECK(trace.call<GetHeatValue>({.node = "", .invocation = Words{999, 0, 0}}).place.pixel == Words{7, 31});
  CHECK(!trace.call<GetHeatValue>({.node = "", .pixel = Words{8, 31}}).place.id);
  CHECK(trace.words("totals") == Words(16, 1));
}

TEST_CASE("a grid is as fine as its bounds allow") {
  using spirv::HeatGrid;
  CHECK(!HeatGrid::over(HeatGrid::Unit::Pixel, {3840, 2160, 1}).isCoarse());
  CHECK(HeatGrid::over(HeatGrid::Unit::Pixel, {8191, 100, 1}).cells == HeatGrid::Size{4096, 50, 1});
  const HeatGrid huge = HeatGrid::over(HeatGrid::Unit::Workgroup, {65535, 65535, 65535});
  CHECK(huge.count() == HeatGrid::kMostOfDispatch);
  for (size_t axis = 0; axis < 3; ++axis) CHECK(huge.cells[axis] * huge.step[axis] == 65536);
}

TEST_CASE("a heat map refuses what it cannot show, and says why") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass("empty").clear(target).store(target);
  scene.pass("main").load(target).drawRect(kAll, kRed).store(target);
  Trace trace = scene.captureAndOpen();
  const std::string empty = trace.pathOf(NodeKind::Pass, "empty");
  const std::string pass = trace.pathOf(NodeKind::Pass, "main");

  CHECK(trace.refusal<GetHeatMap>({.node = empty}) == empty + " has no draw or dispatch, so there is nothing to map");
  CHECK(!trace.call<protocol::GetHeatSubject>({.node = empty}).pass);
  CHECK(trace.call<protocol::GetHeatSubject>({.node = ""}).pass->path == pass);
  CHECK(trace.refusal<GetHeatCauses>({.node = pass, .pixel = Words{16, 0}}) ==
        "pixel [16, 0] is outside the map, which is 16×16");
  checkSays(trace.refusal<GetHeatValue>({.node = pass}), "either");
  checkSays(trace.refusal<GetHeatValue>({.node = pass, .invocation = Words{0, 0, 0}}), "not per invocation");
  checkSays(trace.refusal<GetHeatMap>({.node = pass, .per = HeatUnit::Workgroup}), "per pixel");
  checkSays(trace.refusal<GetHeatMap>({.node = pass, .pipeline = pass}), "not a pipeline");
  checkSays(trace.refusal<GetHeatMap>({.node = pass, .range = std::vector{1.0, 1.0}}), "two different");
  checkSays(trace.refusal<protocol::SaveHeatMap>({.node = pass, .file = "heat.jpg"}), ".png");
}

}  // namespace
}  // namespace vkscope::scenes
