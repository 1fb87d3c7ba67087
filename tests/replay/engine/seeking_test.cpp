// Seeking runs only some passes, from checkpoints. Its bytes must be those of a replay of everything.

#include <random>

#include "protocol/parts/cache.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

// A backend of its own, with a checkpoint budget of its own.
class Seeking {
 public:
  explicit Seeking(const std::string& trace, const char* budgetMiB = "512")
      : backend_(test::Environment{{"VKSCOPE_CHECKPOINT_MIB", budgetMiB}}) {
    backend_.call<protocol::OpenTrace>({.path = trace});
  }

  Bytes bytes(const std::string& resource, const std::string& at, bool everything = false) {
    const std::string path = folder_ / "contents.bin";
    protocol::SaveResourceParams params{.resource = resource, .at = at, .file = path};
    params.everything = everything;
    passesRun = backend_.call<protocol::SaveResource>(params).passesRun.value();
    return readFile(path);
  }

  uint64_t passesRun = 0;

 private:
  test::TemporaryFolder folder_;
  test::Served backend_;
};

void clearInOnePass(Scene& scene, const std::array<Image, 2>& images, Color color) {
  scene.barrier({{images[0], VK_IMAGE_LAYOUT_GENERAL}, {images[1], VK_IMAGE_LAYOUT_GENERAL}});
  const VkClearValue value = clearValueOf(color);
  for (const Image& image : images) {
    const VkImageSubresourceRange whole = image.whole();
    vkCmdClearColorImage(scene.commandBuffer(), image.handle, VK_IMAGE_LAYOUT_GENERAL, &value.color, 1, &whole);
  }
}

// Passes of every kind that feed one another at random, over several frames. Gives the resources' names.
Strings buildRandomScene(Scene& scene, std::mt19937& random, bool withAliases) {
  const auto pick = [&](const auto& items) -> const auto& { return items[random() % items.size()]; };
  const auto anyColor = [&] { return Color(random()) | kBlack; };
  const auto anyRect = [&] { return pick(std::array{kLeft, kRight, kTop, kMiddle}); };
  Strings names;
  const auto named = [&](const std::string& name) { return names.emplace_back(name); };
  const std::array images{scene.colorImage(named("a")), scene.colorImage(named("b")), scene.colorImage(named("c"))};
  const Image depth = scene.depthImage(named("depth"));
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const BufferSpec spec{.size = VkDeviceSize{kSide} * kSide * 4};
  std::vector buffers{scene.buffer(named("x"), spec), scene.buffer(named("y"), spec), scene.buffer(named("z"), spec)};
  if (withAliases) buffers.push_back(scene.buffer(named("alias of x"), {.size = spec.size, .place = buffers[0].place}));
  for (const Image& image : images) scene.clear(image, anyColor());
  for (const Buffer& buffer : buffers) scene.fill(buffer, random());
  scene.pass().clear(samples, anyColor()).store(samples);
  scene.pass().clearDepth(depth, 1).store(depth);

  for (int step = 0; step < 30; ++step) {
    const size_t first = random() % images.size();
    const Image& target = images[first];
    const Image& source = images[(first + 1 + (random() % 2)) % images.size()];
    const Buffer& buffer = pick(buffers);
    const PassStyle style = pick(std::array{PassStyle::Dynamic, PassStyle::RenderPass, PassStyle::RenderPass2});
    switch (random() % 12) {
      case 0:
        scene.pass("", style)
            .clear(target, anyColor())
            .drawRect(anyRect(), anyColor())
            .drawRect(anyRect(), anyColor())
            .store(target);
        break;
      case 1:
        scene.pass("", style)
            .load(target)
            .load(depth)
            .drawRect(anyRect(), anyColor(), float(random() % 9) / 10)
            .drawRect(anyRect(), anyColor(), float(random() % 9) / 10)
            .store(target)
            .store(depth);
        break;
      case 2:
        scene.pass("", style)
            .load(target)
            .draw({.rect = anyRect(), .fragment = kFetchShader, .bindings = {sampled(source)}})
            .store(target);
        break;
      case 3:
        scene.pass()
            .load(target)
            .drawRect(anyRect(), anyColor())
            .suspendAndResume()
            .drawRect(anyRect(), anyColor())
            .store(target);
        break;
      case 4:
        scene.pass("", style)
            .load(samples)
            .drawTriangle()
            .drawRect(anyRect(), anyColor())
            .store(samples)
            .resolve(samples, target);
        break;
      case 5: scene.dispatch({kAccumulateShader, {storage(buffer)}, {uint32_t(random())}}); break;
      case 6:
        scene.dispatch({kAddShader, {storage(buffer), storage(buffers[1 + (random() % 2)])}, {uint32_t(random())}});
        break;
      case 7: scene.copy(buffer, target); break;
      case 8: scene.copy(source, buffer); break;
      case 9: scene.nextCommandBuffer(); break;
      case 10: clearInOnePass(scene, {target, source}, anyColor()); break;
      default: scene.endFrame(); scene.write(buffer, sequence(8, random()));
    }
  }
  return names;
}

TEST_CASE("seeking to random commands in random order gives the bytes of a full replay") {
  for (uint32_t seed = 1; seed <= 4; ++seed) {
    std::mt19937 random(seed);
    Scene scene;
    const Strings resources = buildRandomScene(scene, random, seed == 4);
    Trace validated = scene.captureAndOpen();
    Strings places;
    for (const NodeKind kind :
         {NodeKind::Draw, NodeKind::Dispatch, NodeKind::Transfer, NodeKind::Pass, NodeKind::Submit})
      std::ranges::copy(validated.paths(kind), std::back_inserter(places));

    Seeking full(validated.path());
    Seeking withNoRoom(validated.path(), "0");
    for (int round = 0; round < 90; ++round) {
      // From here on, checkpoints take one another's places and memory.
      if (round == 45) {
        const uint64_t quarter = validated.call<protocol::GetCacheUse>({}).checkpoints.bytes / 4;
        validated.call<protocol::SetCacheBudgets>({.checkpoints = std::to_string(quarter) + " B"});
      }
      const std::string& resource = resources[random() % resources.size()];
      const std::string& at = places[random() % places.size()];
      INFO("seed ", seed, ", round ", round, ": ", resource, " at ", at);
      const Bytes expected = full.bytes(resource, at, true);
      REQUIRE(validated.bytes(resource, {.at = at}) == expected);
      REQUIRE(withNoRoom.bytes(resource, at) == expected);
    }
    const protocol::CacheAccount use = validated.call<protocol::GetCacheUse>({}).checkpoints;
    CHECK(use.peakBytes <= use.budget);
    CHECK(use.count > 0);
  }
}

TEST_CASE("a stop before a clear in the same pass shows what the image held until then") {
  Scene scene;
  const std::array images{scene.colorImage("first"), scene.colorImage("second")};
  clearInOnePass(scene, images, kRed);
  clearInOnePass(scene, images, kGreen);
  Trace trace = scene.captureAndOpen();
  const Strings clears = trace.paths(NodeKind::Transfer);
  CHECK(trace.words("second", {.at = clears.at(2)}) == painted(kRed));
  CHECK(trace.words("second", {.at = clears.at(3)}) == painted(kGreen));
  CHECK(trace.words("second", {.at = clears.at(2)}) == painted(kRed));
}

TEST_CASE("a seek runs only the passes that it depends on, and only since the last checkpoint") {
  constexpr uint32_t kRounds = 6;
  Scene scene;
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  const Image unrelated = scene.colorImage("unrelated");
  for (uint32_t round = 0; round < kRounds; ++round) {
    scene.dispatch({kAccumulateShader, {storage(totals)}, {1}});
    scene.pass().clear(unrelated, kBlue + round).drawTriangle().store(unrelated);
  }
  Trace trace = scene.captureAndOpen();
  const Strings dispatches = trace.paths(NodeKind::Dispatch);
  const Strings draws = trace.paths(NodeKind::Draw);

  Seeking seeking(trace.path());
  CHECK(wordsOf(seeking.bytes("totals", dispatches[4])) == Words(16, 5));
  CHECK(seeking.passesRun == 5);
  CHECK(wordsOf(seeking.bytes("totals", dispatches[1])) == Words(16, 2));
  CHECK(seeking.passesRun == 0);
  CHECK(wordsOf(seeking.bytes("totals", dispatches[5])) == Words(16, 6));
  CHECK(seeking.passesRun == 1);
  // A pass that clears its target depends on nothing.
  CHECK(wordsOf(seeking.bytes("unrelated", draws[3])).back() == kBlue + 3);
  CHECK(seeking.passesRun == 1);

  Seeking withNoRoom(trace.path(), "0");
  withNoRoom.bytes("totals", dispatches[4]);
  CHECK(wordsOf(withNoRoom.bytes("totals", dispatches[1])) == Words(16, 2));
  CHECK(withNoRoom.passesRun == 2);
}

}  // namespace
}  // namespace vkscope::scenes
