// On another driver a replay may round differently, and may not be wrong.

#include <bit>

#include "tests/scenes/elsewhere.h"
#include "tests/scenes/rewrite.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::Verdict;

Words floats(float first) {
  Words words;
  for (int i = 0; i < 16; ++i) words.push_back(std::bit_cast<uint32_t>(first + (0.0625F * float(i))));
  return words;
}

// No two drivers have the same sine.
constexpr const char* kSineShader = R"(
  layout(local_size_x = 16) in;
  layout(binding = 0) readonly buffer Source { float source[]; };
  layout(binding = 1) writeonly buffer Result { float result[]; };
  void main() { result[gl_GlobalInvocationID.x] = sin(source[gl_GlobalInvocationID.x]); })";

constexpr const char* kRippleShader = R"(
  layout(location = 0) out vec4 color;
  void main() { color = vec4(0.2 + 0.1 * sin(gl_FragCoord.xyx * vec3(0.05, 0.07, 0.11)), 1); })";

TEST_CASE("a picture from another driver is within tolerance, until one small draw is dropped") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  Scene scene;
  const Image target = scene.colorImage("target", {.format = VK_FORMAT_R32G32B32A32_SFLOAT, .extent = {200, 120, 1}});
  scene.pass().clear(target).draw({.fragment = kRippleShader}).drawRect({150, 40, 2, 2}, kWhite).store(target);
  Trace trace = scene.captureAndOpen();

  Elsewhere whole(trace.path());
  const protocol::Verification found = whole.verify();
  CHECK(found.verdict == Verdict::WithinTolerance);
  CHECK(namesOf(found.tolerated) == Strings{"target"});
  CHECK(found.tolerance.has_value());
  const Outcome passed = whole.replay();
  CHECK(passed.status == 0);
  CHECK(passed.output.starts_with("Within tolerance"));
  CHECK_FALSE(trace.checkReplay().tolerance.has_value());

  const Outcome failed = Elsewhere(withoutDraw(trace, 1).path()).replay();
  INFO(failed.output);
  CHECK(failed.status == 1);
  CHECK(failed.output.find("(over 40) at [150, 40]") != std::string::npos);
}

TEST_CASE("a picture that the program copied to a buffer is judged as a picture there too") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  Scene scene;
  const Image texture = scene.image("texture");
  const Buffer staged = scene.buffer("staged", {.size = 1024});
  const Buffer seen = scene.buffer("seen", {.size = 1024});
  const Words grey(256, 0xff808080);
  scene.upload(texture, grey).copy(texture, staged).copy(staged, seen);
  REQUIRE(scene.read(seen) == grey);
  Trace trace = scene.captureAndOpen();

  const auto rounded = Elsewhere(withChangedInput(trace, grey, Words(256, 0xff81807f)).path()).verify();
  CHECK(rounded.verdict == Verdict::WithinTolerance);
  CHECK(std::ranges::count(namesOf(rounded.tolerated), "seen") == 1);
  const auto tinted = Elsewhere(withChangedInput(trace, grey, Words(256, 0xff808088)).path()).verify();
  CHECK(std::ranges::count(namesOf(tinted.mismatches), "seen") == 1);
}

TEST_CASE("another driver's floats may round differently, and a changed input is still a mismatch") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  Scene scene;
  const Buffer sines = scene.buffer("sines");
  const Buffer sums = scene.buffer("sums");
  scene.dispatch({kSineShader, {storage(scene.bufferOf("angles", floats(0.5F))), storage(sines)}});
  scene.dispatch({kAddShader, {storage(scene.bufferOf("counts", sequence(16, 1'000'000))), storage(sums)}, {1}});
  scene.read(sines);
  REQUIRE(scene.read(sums) == sequence(16, 1'000'001));
  Trace trace = scene.captureAndOpen();

  const protocol::Verification found = Elsewhere(trace.path()).verify();
  CHECK(found.verdict == Verdict::WithinTolerance);
  CHECK(namesOf(found.tolerated) == Strings{"sines"});
  CHECK(namesOf(Elsewhere(withChangedInput(trace, floats(0.5F), floats(0.502F)).path()).verify().mismatches) ==
        Strings{"sines"});
  CHECK(namesOf(Elsewhere(withChangedInput(trace, {1'000'007}, {1'000'008}).path()).verify().mismatches) ==
        Strings{"sums"});
}

TEST_CASE("half floats are judged one by one") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  Scene scene;
  const Words halves = sequence(16, 0x3c003c00, 0x00100010);
  const Buffer copied = scene.buffer("copied");
  scene.copy(scene.bufferOf("halves", halves), copied);
  REQUIRE(scene.read(copied) == halves);
  Trace trace = scene.captureAndOpen();
  const auto verdictWith = [&](uint32_t first) {
    return Elsewhere(withChangedInput(trace, {halves[0], halves[1]}, {first, halves[1]}).path()).verify().verdict;
  };
  CHECK(verdictWith(0x3c013c01) == Verdict::WithinTolerance);
  // The low half is 2 in place of 1, which as part of a float is nothing.
  CHECK(verdictWith(0x3c004000) == Verdict::Mismatch);
}

TEST_CASE("a stored result vouches only for the hashed ones that went into it") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  bool related = false;
  SUBCASE("a bystander") {}
  SUBCASE("a copy") { related = true; }
  Scene scene;
  const Buffer sines = scene.buffer("sines");
  const Buffer seen = scene.buffer("seen");
  scene.dispatch({kSineShader, {storage(scene.bufferOf("angles", floats(0.5F))), storage(sines)}});
  related ? scene.copy(sines, seen) : scene.fill(seen, 4);
  scene.read(seen);

  const protocol::Verification found = Elsewhere(scene.capture()).verify();
  CHECK(found.inconclusive == Strings{"sines"});
  CHECK(found.verdict == (related ? Verdict::WithinTolerance : Verdict::Unverified));
}

TEST_CASE("hashes that differ on another driver are neither a mismatch nor a pass") {
  if (!hasSwiftShader()) SKIP_TEST(kNoSwiftShader);
  Scene scene;
  scene.dispatch({kSineShader, {storage(scene.bufferOf("angles", floats(0.5F))), storage(scene.buffer("sines"))}});
  scene.fill(scene.buffer("bystander"), 4);

  Elsewhere elsewhere(scene.capture());
  const protocol::Verification found = elsewhere.verify();
  CHECK(found.verdict == Verdict::Unverified);
  CHECK(found.inconclusive == Strings{"sines"});
  CHECK(found.resourcesVerified == 1);
  CHECK(elsewhere.replay().status == 2);
}

}  // namespace
}  // namespace vkscope::scenes
