#include "protocol/parts/compare.h"

#include <rapidcheck.h>

#include <bit>

#include "plugins/compare/sequence.h"
#include "replay/base/file.h"
#include "tests/backend/examples.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/elsewhere.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using Keys = std::vector<uint64_t>;
using Status = protocol::ComparedStatus;
using plugins::compare::pairEqual;
using plugins::compare::Pairs;

bool isAlignment(const Pairs& pairs, const Keys& a, const Keys& b) {
  for (size_t i = 0; i < pairs.size(); ++i) {
    const auto [x, y] = pairs[i];
    if (a.at(x) != b.at(y) || (i && (x <= pairs[i - 1].first || y <= pairs[i - 1].second))) return false;
  }
  return true;
}

TEST_CASE("an alignment keeps the order, and pairs as many as the textbook's table does") {
  CHECK(rc::check([] {
    const auto keys = rc::gen::container<Keys>(rc::gen::inRange<uint64_t>(0, 6));
    const Keys a = *keys;
    const Keys b = *keys;
    std::vector longest(a.size() + 1, std::vector<size_t>(b.size() + 1));
    for (size_t x = 0; x < a.size(); ++x)
      for (size_t y = 0; y < b.size(); ++y)
        longest[x + 1][y + 1] = a[x] == b[y] ? longest[x][y] + 1 : std::max(longest[x][y + 1], longest[x + 1][y]);
    const Pairs pairs = pairEqual(a, b);
    RC_ASSERT(isAlignment(pairs, a, b));
    RC_ASSERT(pairs.size() == longest.back().back());
  }));
}

TEST_CASE("an alignment of many commands survives more edits than one search takes") {
  Keys a;
  Keys b;
  for (uint64_t i = 0; i < 100'000; ++i) {
    if (i % 50 != 1) a.push_back(i % 997);
    if (i % 70 != 2) b.push_back(i % 997);
  }
  const Pairs pairs = pairEqual(a, b);
  CHECK(isAlignment(pairs, a, b));
  CHECK(pairs.size() >= 100'000 - 2000 - 1429);
}

// A trace that outlives its scene, since only one scene can be alive.
class Captured {
 public:
  explicit Captured(const std::function<void(Scene&)>& program, const Options& options = {}) {
    Scene scene(options);
    program(scene);
    writeWholeFile(path, readFile(scene.capture()));
  }

 private:
  test::TemporaryFolder folder_;

 public:
  const std::string path = folder_ / "trace.vkscope";
};

class Both {
 public:
  Both(const Captured& a, const Captured& b, const test::Environment& environment = {})
      : served(environment),
        a_(served.call<protocol::OpenTrace>({.path = a.path}).trace),
        b_(served.call<protocol::OpenTrace>({.path = b.path}).trace) {}

  template <class Method>
  typename Method::Result call(typename Method::Params params = {}) {
    params.trace = a_;
    params.other = b_;
    return served.call<Method>(params);
  }
  Strings changes() {
    const protocol::ComparedChanges list = call<protocol::CompareChanges>();
    REQUIRE(list.related);
    Strings all;
    for (const protocol::ComparedChange& each : list.changes) all.push_back(text("{} ×{}", each.text, each.commands));
    return all;
  }
  protocol::ComparedDifference first() {
    const protocol::ComparedOutput output = call<protocol::CompareOutput>();
    REQUIRE(output.first);
    return output.first.value_or(protocol::ComparedDifference{});
  }
  void checkSame() {
    CHECK(changes() == Strings());
    CHECK(call<protocol::CompareResources>().total == 0);
    const protocol::ComparedOutput output = call<protocol::CompareOutput>();
    CHECK_MESSAGE(!output.first, encode(output).text);
    CHECK(output.compared > 0);
  }

  test::Served served;

 private:
  std::string a_;
  std::string b_;
};

std::string pathOf(const std::optional<protocol::ComparedNode>& node) { return node ? node->path : "none"; }

constexpr const char* kTintShader = R"(// glslang -g
layout(binding = 0) uniform Material { vec4 tint; float gain; } material;
layout(location = 0) flat in vec4 shade;
layout(location = 0) out vec4 color;
void main() {
  color = shade * material.tint * material.gain;
}
)";

// Stripes in a texture with no name, which a second pass copies to the screen.
struct Stripes {
  uint32_t frames = 2;
  uint32_t spareObjects = 0;  // They give all that follows other ids.
  float gain = 1;
  float gainStep = 0;  // From frame to frame.
  Color third = kGreen;
  bool outline = false;
  std::optional<uint32_t> leftOut;
  VkCullModeFlags cull = VK_CULL_MODE_NONE;
  std::string shader = kTintShader;

  void operator()(Scene& scene) const {
    for (uint32_t i = 0; i < spareObjects; ++i) scene.buffer("");
    const Image texture = scene.colorImage("");
    const Image screen = scene.colorImage("screen");
    const auto one = std::bit_cast<uint32_t>(1.0F);
    const Buffer material = scene.buffer("");
    scene.update(material, {one, one, one, one, std::bit_cast<uint32_t>(gain)});
    const std::optional<Image> mask = outline ? std::optional(scene.colorImage("mask")) : std::nullopt;
    for (uint32_t frame = 0; frame < frames; ++frame) {
      if (gainStep != 0) scene.update(material, {std::bit_cast<uint32_t>(gain + (gainStep * float(frame)))}, 16);
      Pass& pass = scene.pass("stripes").clear(texture, kBlue);
      for (uint32_t x = 0; x < 12; ++x)
        if (x != leftOut)
          pass.draw({.rect = {.x = x, .width = 1},
                     .color = x == 2 ? third : kRed,
                     .fragment = shader,
                     .bindings = {uniform(material)}});
      pass.store(texture);
      if (mask) scene.pass("out\x1b[2Jline").clear(*mask).drawTriangle().store(*mask);
      scene.pass()
          .discard(screen)
          .draw({.fragment = kFetchShader,
                 .bindings = {sampled(texture)},
                 .adjust = [&](GraphicsState& state) { state.rasterization.cullMode = cull; }})
          .store(screen);
      scene.endFrame();
    }
  }
};

const Captured& original() {
  static const Captured kTrace(Stripes{});
  return kTrace;
}

TEST_CASE("a trace is the same as itself, and as another capture with other ids on another device") {
  Both itself(original(), original());
  itself.checkSame();
  const protocol::ComparedTimes times = itself.call<protocol::CompareTimes>();
  CHECK(times.total == 3);
  for (const protocol::ComparedTime& each : times.passes) CHECK(each.verdict == "withinNoise");
  Both(original(), Captured(Stripes{.spareObjects = 3}, {.gpuLike = true})).checkSame();
  const Outcome outcome = runVkscope({"diff", original().path, original().path, "--no-time"});
  CHECK(outcome.status == 0);
  CHECK(outcome.output.ends_with("No differences.\n"));
}

TEST_CASE("captures that begin at other frames align, and one more frame is one change") {
  const Captured early(Stripes{.frames = 4}, {.frames = "2-3"});
  Both later(early, Captured(Stripes{.frames = 7}, {.frames = "5-7"}));
  CHECK(later.changes() == Strings{"added Frame 7, with 2 passes ×1"});
  CHECK_FALSE(later.call<protocol::CompareOutput>().first);
}

TEST_CASE("one changed uniform is named once, with all the draws that share it") {
  Both both(original(), Captured(Stripes{.gain = 0.5F}));
  CHECK(both.changes() == Strings{"material.gain: 1 → 0.5 ×24"});
  const protocol::ComparedDifference first = both.first();
  CHECK(pathOf(first.nodeB).ends_with("/draw1"));
  CHECK(first.differing == kSide);
  CHECK_FALSE(both.call<protocol::CompareOutput>({.tolerance = 0.51}).first);
}

TEST_CASE("an animated uniform is one change over all frames") {
  Both both(Captured(Stripes{.gainStep = 1}), Captured(Stripes{.gain = 5, .gainStep = 1}), test::noDriver());
  REQUIRE(both.changes() == Strings{"material.gain: 1 → 5 ×24"});
  CHECK(both.call<protocol::CompareChanges>().changes[0].varies);
}

TEST_CASE("a uniform's value is compared though its name has changed") {
  std::string shader = kTintShader;
  while (shader.find("gain") != std::string::npos) shader.replace(shader.find("gain"), 4, "power");
  CHECK(Both(original(), Captured(Stripes{.gain = 2, .shader = shader}), test::noDriver()).changes() ==
        Strings{"material.gain: 1 → 2 ×24"});
}

TEST_CASE("changes that leave no mark in the output are found") {
  enum class Twist : uint8_t { None, Made, Calls };
  const auto program = [](Twist twist) {
    return [twist](Scene& scene) {
      const bool made = twist == Twist::Made;
      ImageSpec spec;
      if (made) spec.usage |= VK_IMAGE_USAGE_STORAGE_BIT;
      Image texture = scene.colorImage("texture", spec);
      scene.clear(texture, kWhite);
      VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                 .image = texture.handle,
                                 .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                 .format = texture.format,
                                 .subresourceRange = texture.whole()};
      view.components.r = made ? VK_COMPONENT_SWIZZLE_B : VK_COMPONENT_SWIZZLE_R;
      texture.view = scene.create(vkCreateImageView, vkDestroyImageView, view);
      const VkPipelineRasterizationProvokingVertexStateCreateInfoEXT provoking{
          .sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_PROVOKING_VERTEX_STATE_CREATE_INFO_EXT};
      const Image screen = scene.colorImage("screen");
      scene.pass()
          .clear(screen)
          .draw({.fragment = kFetchShader,
                 .bindings = {sampled(texture)},
                 .adjust = [&](GraphicsState& state) { state.rasterization.pNext = made ? &provoking : nullptr; }})
          .store(screen);

      const std::vector bindings{storage(scene.bufferOf("totals", Words(32)), 0, made ? 64 : 128)};
      VkDescriptorSetLayout layout = setLayoutFor(scene, bindings);
      const Pipeline pipeline = computePipeline(scene, kAccumulateShader, layout);
      VkDescriptorSet set = descriptorSet(scene, layout, bindings);
      const VkEvent event = scene.create(vkCreateEvent, vkDestroyEvent, {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO});
      scene.dispatch(pipeline, set, {1});
      if (twist == Twist::Calls) scene.barrier();
      scene.dispatch(pipeline, set, {1});
      if (twist == Twist::Calls) vkCmdSetEvent(scene.commandBuffer(), event, VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT);
    };
  };
  const Options options{.extensions = {VK_EXT_PROVOKING_VERTEX_EXTENSION_NAME}};
  const Captured plain(program(Twist::None), options);
  Both made(plain, Captured(program(Twist::Made), options), test::noDriver());
  Strings values;
  for (const protocol::ComparedChange& each : made.call<protocol::CompareChanges>().changes)
    values.push_back(each.b.value_or(""));
  std::ranges::sort(values);
  CHECK(values == Strings{"\"texture\", swizzle bgba", "\"totals\" (64 bytes)", "given"});
  const protocol::ComparedResources resources = made.call<protocol::CompareResources>();
  REQUIRE(resources.total == 1);
  CHECK(resources.resources[0].b.value_or("").find("STORAGE") != std::string::npos);

  Both calls(plain, Captured(program(Twist::Calls), options), test::noDriver());
  REQUIRE(calls.changes() ==
          Strings{"barriers before it: 1 → 2 ×1", "queries and events after it: nothing → vkCmdSetEvent ×1"});
  const auto passes = calls.call<protocol::CompareRows>().rows;
  CHECK(calls.call<protocol::CompareChanges>().changes[0].row == passes.back().id);
}

TEST_CASE("a push constant that is never pushed is a change, and so are a subpass's attachments") {
  const auto pushing = [](const Words& constants) {
    return [constants](Scene& scene) {
      scene.dispatch({kAccumulateShader, {storage(scene.bufferOf("totals", Words(16)))}, constants});
    };
  };
  const Options unchecked{.validation = Validation::Off};
  const Strings changes = Both(Captured(pushing({7})), Captured(pushing({}), unchecked), test::noDriver()).changes();
  REQUIRE(changes.size() == 1);
  CHECK(changes[0].ends_with(": 7 → not pushed ×1"));

  const auto subpasses = [](bool drawsToFirst) {
    return [drawsToFirst](Scene& scene) {
      const Image first = scene.colorImage("first");
      const Image second = scene.colorImage("second");
      scene.pass("both", PassStyle::RenderPass)
          .clear(first)
          .clear(second)
          .nextSubpass()
          .load(drawsToFirst ? first : second)
          .drawTriangle()
          .store(first)
          .store(second);
    };
  };
  CHECK(Both(Captured(subpasses(true)), Captured(subpasses(false)), test::noDriver()).changes() ==
        Strings{"subpass 1 colors: 0 → 1 ×1"});
}

TEST_CASE("a trace with no work is the same as itself") {
  const Captured empty([](Scene& scene) { scene.barrier(); });
  CHECK(runVkscope({"diff", empty.path, empty.path}).status == 0);
  CHECK(runVkscope({"diff", original().path, empty.path, "--no-time"}).status == 1);
}

TEST_CASE("one changed push constant is named, and its draw is the first whose output differs") {
  const Captured changed(Stripes{.third = kYellow});
  Both both(original(), changed);
  CHECK(both.changes() == Strings{"Constants.color: 0, 1, 0, 1 → 1, 1, 0, 1 ×2"});
  const protocol::ComparedDifference first = both.first();
  CHECK(pathOf(first.nodeA).starts_with("frame1/"));
  CHECK(pathOf(first.nodeA).ends_with("/draw3"));
  CHECK(first.valueB == "(1, 1, 0, 1)");
  const auto pixelsOf = [&](protocol::ComparedSide side) {
    return test::pixelsOfPng(
        both.call<protocol::ComparePicture>({.show = side, .a = first.a, .b = first.b}).picture.data.bytes);
  };
  constexpr Rect kThird{.x = 2, .width = 1};
  CHECK(pixelsOf(protocol::ComparedSide::A) == painted(kBlue, {{{.width = 2}, kRed}, {kThird, kGreen}}));
  CHECK(pixelsOf(protocol::ComparedSide::B) == painted(kBlue, {{{.width = 2}, kRed}, {kThird, kYellow}}));

  const auto rows =
      both.call<protocol::CompareLocate>({.node = pathOf(first.nodeB), .side = protocol::ComparedSide::B}).rows;
  REQUIRE(rows.size() == 3);
  CHECK(rows[1].changesInside);
  CHECK(rows[2].status == Status::Changed);
  CHECK(rows[2].index == 2);
  CHECK(both.call<protocol::CompareRows>({.row = rows[1].id}).total == 12);
  CHECK(both.call<protocol::CompareRows>({.row = rows[1].id, .onlyChanged = true}).total == 1);
  CHECK(both.call<protocol::CompareChanges>({.row = rows[2].id}).changes.at(0).commands == 1);

  const test::TemporaryFolder folder;
  CHECK(runVkscope({"diff", original().path, changed.path, "--no-time", "--difference", folder / "d.png"}).status == 1);
  CHECK(test::pixelsOfPng(readFile(folder / "d.png")) == painted(kBlack, {{kThird, kWhite}}));
}

TEST_CASE("with no device, one inserted pass is named, and its label stays text") {
  const Captured changed(Stripes{.outline = true});
  Both both(original(), changed, test::noDriver());
  CHECK(both.changes() == Strings{"added pass \"out\x1b[2Jline\", with 1 command ×2"});
  const protocol::ComparedResources resources = both.call<protocol::CompareResources>();
  REQUIRE(resources.total == 1);
  CHECK(resources.resources[0].name == "mask");
  CHECK(resources.bytesB - resources.bytesA >= kSide * kSide * 4);
  CHECK(both.served.workers().empty());
  const protocol::ComparedOutput output = Both(original(), changed).call<protocol::CompareOutput>();
  CHECK_FALSE(output.first);
  CHECK(output.notes == Strings{"Not compared, since only one side writes it: \"mask\"."});

  const auto withNoDriver = [](const std::string& other, const char* flag) {
    return run({"env", "VK_DRIVER_FILES=/nonexistent.json", test::builtProgram("vkscope"), "diff", original().path,
                other, flag});
  };
  const Outcome outcome = withNoDriver(changed.path, "--all");
  CHECK(outcome.status == 1);
  CHECK(outcome.output.find("out\\u001b[2Jline") != std::string::npos);
  CHECK(outcome.output.find('\x1b') == std::string::npos);
  CHECK(withNoDriver(original().path, "--no-replay").status == 0);
  CHECK(withNoDriver(original().path, "--json").status == 2);
}

TEST_CASE("a removed draw is told from its like, and changed state is named") {
  Both both(original(), Captured(Stripes{.leftOut = 9, .cull = VK_CULL_MODE_BACK_BIT}));
  CHECK(both.changes() ==
        Strings{"removed vkCmdDraw(6, 1, 0, 0) ×2", "cullMode: VK_CULL_MODE_NONE → VK_CULL_MODE_BACK_BIT ×2"});
  const protocol::ComparedDifference first = both.first();
  CHECK(pathOf(first.nodeA).ends_with("/draw10"));
  CHECK(pathOf(first.nodeB) == "none");
  CHECK(first.pixel == Words{9, 0});
}

TEST_CASE("a changed shader is one change, with the lines of its source") {
  std::string shader = kTintShader;
  shader.replace(shader.find("shade * "), 8, "shade.bgra * ");
  Both both(original(), Captured(Stripes{.shader = shader}));
  REQUIRE(both.changes() == Strings{"Fragment shader has other code ×24"});
  const protocol::ComparedChange change = both.call<protocol::CompareChanges>().changes[0];
  Strings lines;
  for (const protocol::ComparedLine& line :
       both.call<protocol::CompareShader>(
               {.a = change.shaderA.value_or(""), .b = change.shaderB.value_or(""), .context = 0})
           .lines)
    lines.push_back((line.status == Status::Added ? "+" : "-") + line.text);
  CHECK(lines == Strings{"-  color = shade * material.tint * material.gain;",
                         "+  color = shade.bgra * material.tint * material.gain;"});
}

TEST_CASE("a pass with a million times the work is slower, and a program with nothing in common is unrelated") {
  const auto spinning = [](uint32_t turns) {
    return [turns](Scene& scene) {
      scene.beginLabel("spin")
          .dispatch({R"(
        layout(local_size_x = 16) in;
        layout(binding = 0) buffer Totals { uint totals[]; };
        layout(push_constant) uniform Constants { uint turns; };
        void main() {
          uint x = gl_GlobalInvocationID.x;
          for (uint i = 0; i < turns; ++i) x = x * x + i;
          if (gl_WorkGroupID.x == 0 || x == 12345) totals[gl_LocalInvocationID.x] = x;
        })",
                     {storage(scene.buffer("totals"))},
                     {turns},
                     {turns > 1 ? 100U : 1U, 1, 1}})
          .endLabel();
    };
  };
  const Captured quick(spinning(1));
  const protocol::ComparedTime time =
      Both(quick, Captured(spinning(60'000))).call<protocol::CompareTimes>().passes.at(0);
  CHECK(time.label == "spin");
  CHECK(time.verdict == "slower");
  CHECK(time.lowNs > 0);

  Both unrelated(original(), quick);
  CHECK_FALSE(unrelated.call<protocol::CompareChanges>().related);
  CHECK(unrelated.call<protocol::CompareRows>().total == 0);
  const Outcome outcome = runVkscope({"diff", original().path, quick.path});
  CHECK(outcome.status == 1);
  CHECK(outcome.output.starts_with("The traces are unrelated"));
}

TEST_CASE("changed input data is the cause, and device addresses are not") {
  const auto adding = [](uint32_t fifth, uint32_t spare) {
    return [=](Scene& scene) {
      for (uint32_t i = 0; i < spare; ++i) scene.buffer("", {.size = 1 << 20});
      Words words = sequence(16);
      words[4] = fifth;
      const uint64_t address = scene.addressOf(scene.bufferOf("source", words));
      const Words halves = wordsOfAddress(address);
      scene.dispatch({R"(
        #extension GL_EXT_buffer_reference : require
        layout(local_size_x = 16) in;
        layout(buffer_reference) readonly buffer Source { uint words[]; };
        layout(binding = 0) readonly buffer Table { Source listed; };
        layout(binding = 1) writeonly buffer Result { uint result[16]; Source copy; };
        layout(push_constant) uniform Constants { Source pushed; };
        void main() {
          result[gl_LocalInvocationIndex] = listed.words[gl_LocalInvocationIndex] + pushed.words[1];
          if (gl_LocalInvocationIndex == 0) copy = pushed;
        })",
                      {storage(scene.bufferOf("table", halves)), storage(scene.bufferOf("result", Words(18)))},
                      halves});
    };
  };
  const Options addressed{.features = [](Features& features) { features.vulkan12.bufferDeviceAddress = VK_TRUE; }};
  const Captured plain(adding(4, 0), addressed);
  Both(plain, Captured(adding(4, 3), addressed)).checkSame();
  Both both(plain, Captured(adding(40, 3), addressed));
  CHECK(both.changes() == Strings{"\"source\" is given other data: 4 → 40 at byte 16 ×1"});
  CHECK(both.first().text == "\"result\": 1 of 18 words differ; at byte 16, 5 → 41");
}

TEST_CASE("what is undefined, or differs from replay to replay, is not blamed") {
  // The second pass draws a part of what it has discarded, which the driver leaves as it was.
  const auto reusing = [](Color color) {
    return [color](Scene& scene) {
      const Image target = scene.colorImage("target");
      scene.pass("first").clear(target, color);
      scene.pass("second").discard(target).drawRect(kLeft, kWhite).store(target);
      const VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_TIMESTAMP, 1);
      const Buffer clock = scene.bufferOf("clock", {0, 0});
      scene.barrier();
      vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
      vkCmdWriteTimestamp(scene.commandBuffer(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
      vkCmdCopyQueryPoolResults(scene.commandBuffer(), pool, 0, 1, clock.handle, 0, 8,
                                VK_QUERY_RESULT_WAIT_BIT | VK_QUERY_RESULT_64_BIT);
    };
  };
  const protocol::ComparedOutput output =
      Both(Captured(reusing(kRed)), Captured(reusing(kGreen))).call<protocol::CompareOutput>();
  CHECK_MESSAGE(!output.first, encode(output).text);
  CHECK(std::ranges::count(output.notes, "Not blamed, since it also differs between replays of one side: \"clock\".") ==
        1);
}

TEST_CASE("with buffers that share memory, the first command that differs is found in a later submit") {
  const auto sharing = [](uint32_t amount) {
    return [amount](Scene& scene) {
      const Placement place{scene.allocate(4096)};
      const Buffer totals = scene.buffer("totals", {.place = place});
      scene.fill(scene.buffer("alias", {.place = place}), 7);
      for (const uint32_t each : {1U, amount, 3U}) {
        scene.submit();
        scene.dispatch({kAccumulateShader, {storage(totals)}, {each}});
      }
    };
  };
  const Captured plain(sharing(2));
  Both(plain, plain).checkSame();
  const protocol::ComparedDifference first = Both(plain, Captured(sharing(5))).first();
  CHECK(pathOf(first.nodeB).starts_with("submit3/"));
  CHECK(first.text == "\"totals\": 16 of 16 words differ; at byte 0, 10 → 13");
}

TEST_CASE("one trace on two drivers parts at the first command whose result Vulkan leaves open") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  const Captured trace([](Scene& scene) {
    const Buffer sums = scene.buffer("sums");
    scene.dispatch({kAddShader, {storage(scene.bufferOf("numbers", sequence(16))), storage(sums)}, {1}});
    scene.beginLabel("sines")
        .dispatch({R"(
      layout(local_size_x = 16) in;
      layout(binding = 0) readonly buffer Sums { uint sums[]; };
      layout(binding = 1) writeonly buffer Sines { float sines[]; };
      void main() { sines[gl_LocalInvocationIndex] = sin(float(sums[gl_LocalInvocationIndex]) / 6); })",
                   {storage(sums), storage(scene.buffer("sines"))}})
        .endLabel();
  });
  const auto diff = [&](const char* tolerance) {
    return run({"sh", "-c", text("VK_DRIVER_FILES=$VK_DRIVER_FILES:{} exec \"$0\" \"$@\"", kSwiftShader),
                test::builtProgram("vkscope"), "diff", trace.path, "--device", "llvmpipe", "--other-device",
                "SwiftShader", "--no-time", "--tolerance", tolerance});
  };
  const Outcome exact = diff("0");
  CHECK(exact.status == 1);
  CHECK_MESSAGE(
      exact.output.find("the drivers first disagree at vkCmdDispatch(1, 1, 1) in \"sines\"") != std::string::npos,
      exact.output, exact.errors);
  // Vulkan allows a sine an error of 2^-11.
  CHECK(diff("0.001").status == 0);
}

}  // namespace
}  // namespace vkscope::scenes
