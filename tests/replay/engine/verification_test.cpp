// A replay tells a wrong result from one that is only unstable or undefined.
#include <algorithm>
#include <cstdlib>

#include "tests/scenes/rewrite.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

bool mentions(const Outcome& outcome, const std::string& part) {
  return outcome.output.find(part) != std::string::npos;
}

TEST_CASE("a changed input makes replay exit 1 and name the resource that differs") {
  Scene scene;
  const Buffer source = scene.bufferOf("source", sequence(16, 100));
  scene.dispatch({kAddShader, {storage(source), storage(scene.buffer("sums"))}, {1}});
  scene.fill(scene.buffer("bystander"), 4);
  Trace trace = scene.captureAndOpen();
  CHECK(runVkscope({"replay", trace.path()}).status == 0);

  Trace changed = withChangedInput(trace, sequence(16, 100), joined({sequence(15, 100), {0}}));
  const Outcome outcome = runVkscope({"replay", changed.path()});
  INFO(outcome.output, outcome.errors);
  CHECK(outcome.status == 1);
  CHECK(mentions(outcome, "sums"));
  CHECK_FALSE(mentions(outcome, "bystander"));

  const auto result = changed.call<protocol::VerifyReplay>();
  CHECK(namesOf(result.mismatches) == Strings{"sums"});
  CHECK(result.unstable.empty());
}

TEST_CASE("a changed input is found in an image that was destroyed before the capture ended") {
  Scene scene;
  const Image texture = scene.image("texture", {.mips = 2});
  scene.clear(texture, kBlack).upload(texture, sequence(64, kBlue), {.mip = 1});
  scene.submit();
  scene.destroy(texture);
  scene.clear(scene.image("later"), kRed);
  Trace trace = scene.captureAndOpen();

  const auto result = withChangedInput(trace, sequence(64, kBlue), sequence(64, kGreen)).call<protocol::VerifyReplay>();
  REQUIRE(namesOf(result.mismatches) == Strings{"texture"});
  CHECK(result.mismatches[0].subresource.value_or("") == "mip 1");
}

TEST_CASE("memory that the program never wrote does not count against the replay") {
  Scene scene;
  // What an earlier resource left behind shows through in the program, and need not on replay.
  const Placement place{scene.allocate(1 << 20)};
  const Buffer earlier = scene.buffer("earlier", {.size = 1 << 20, .place = place});
  scene.write(earlier, sequence(1 << 18, 1, 77));
  scene.destroy(earlier);
  const Image target = scene.colorImage("target", {.place = place});
  scene.pass().discard(target).drawRect(kTop, kRed).store(target);
  scene.fill(scene.buffer("other"), 1);

  Trace trace = scene.captureAndOpen();
  Words top = trace.words("target");
  top.resize(kTop.width * kTop.height);
  CHECK(top == Words(top.size(), kRed));
  trace.checkReplay();
}

// lavapipe gives each of its threads a share of the groups. There are so many that each thread is interrupted several
// times even when all share one core, so no two runs append in the same order.
constexpr uint32_t kAppends = 1 << 20;
constexpr const char* kAppendShader = R"(
  layout(local_size_x = 64) in;
  layout(binding = 0) buffer Count { uint count; };
  layout(binding = 1) writeonly buffer List { uint list[]; };
  void main() {
    uint value = gl_GlobalInvocationID.x;
    for (int round = 0; round < 64; ++round) value = (value ^ value >> 15) * 0x2c1b3c6d;
    list[atomicAdd(count, 1)] = value;
  })";

TEST_CASE("an order that depends on atomics is unstable, not wrong, and hides no real mismatch") {
  // For the workers too. It stays set, since it changes no result.
  setenv("LP_NUM_THREADS", "4", 1);
  Scene scene;
  const Buffer count = scene.bufferOf("count", {0});
  const Buffer list = scene.buffer("appended", {.size = kAppends * sizeof(uint32_t)});
  const Buffer source = scene.bufferOf("source", sequence(16, 100));
  scene.dispatch(
      {.shader = kAppendShader, .bindings = {storage(count), storage(list)}, .groups = {kAppends / 64, 1, 1}});
  scene.dispatch({kAddShader, {storage(source), storage(scene.buffer("sums"))}, {1}});
  REQUIRE(scene.read(count) == Words{kAppends});
  Trace trace = scene.captureAndOpen();

  const Outcome outcome = runVkscope({"replay", trace.path()});
  INFO(outcome.output, outcome.errors);
  CHECK(outcome.status == 0);
  CHECK(mentions(outcome, "appended"));
  CHECK(mentions(outcome, "nstable"));

  const auto result = withChangedInput(trace, sequence(16, 100), sequence(16, 200)).call<protocol::VerifyReplay>();
  CHECK(namesOf(result.unstable) == Strings{"appended"});
  CHECK(namesOf(result.mismatches) == Strings{"sums"});
}

TEST_CASE("a few unstable pixels do not excuse a picture that is wrong everywhere else") {
  setenv("LP_NUM_THREADS", "4", 1);
  Scene scene;
  const Buffer count = scene.bufferOf("count", {0});
  const Buffer list = scene.buffer("appended", {.size = kAppends * sizeof(uint32_t)});
  const Buffer texels = scene.bufferOf("texels", Words(size_t{kSide} * kSide, kGreen));
  const Image picture = scene.image("picture");
  scene.dispatch(
      {.shader = kAppendShader, .bindings = {storage(count), storage(list)}, .groups = {kAppends / 64, 1, 1}});
  scene.dispatch({text(R"(
    layout(binding = 0) readonly buffer List {{ uint list[]; }};
    layout(binding = 1) buffer Texels {{ uint texels[]; }};
    void main() {{ for (uint i = 0; i < 256; ++i) texels[0] = texels[0] * 31 + list[i * {}]; }})",
                       kAppends / 256),
                  {storage(list), storage(texels)}});
  scene.copy(texels, picture);
  Trace trace = scene.captureAndOpen();

  const auto right = trace.call<protocol::VerifyReplay>();
  CHECK(namesOf(right.mismatches) == Strings());
  CHECK(std::ranges::count(namesOf(right.unstable), "picture") == 1);
  const auto wrong = withChangedInput(trace, Words(size_t{kSide} * kSide, kGreen), Words(size_t{kSide} * kSide, kRed))
                         .call<protocol::VerifyReplay>();
  CHECK(namesOf(wrong.mismatches) == Strings{"picture"});
}

}  // namespace
}  // namespace vkscope::scenes
