// Runs vkscope-churn under the layer. It checks every frame's results itself, and a sanitizer's report fails it too.

#include <doctest/doctest.h>

#include <algorithm>
#include <filesystem>

#include "replay/base/installation.h"
#include "replay/capture/settings.h"
#include "replay/trace/reader.h"
#include "tests/scenes/program.h"
#include "tests/support/skip.h"
#include "tests/support/temporary_folder.h"

namespace vkscope {
namespace {

using Strings = std::vector<std::string>;

std::string besideThis(const char* name) {
  return std::filesystem::read_symlink("/proc/self/exe").parent_path() / name;
}

Strings layerSettings(const std::string& trace, const char* frames) {
  return {"VK_ADD_LAYER_PATH=" + installation::captureLayerFolder(), text("VK_INSTANCE_LAYERS={}", capture::kLayerName),
          text("{}={}", capture::kOutputVariable, trace), text("{}={}", capture::kFramesVariable, frames)};
}

std::string runChurn(Strings settings, int threads, int frames) {
  // A run that misses the driver's cache keeps half a megabyte of its compiler, so every run must.
  settings.insert(settings.begin(), {"env", "MESA_SHADER_CACHE_DISABLE=true"});
  settings.insert(settings.end(), {besideThis("vkscope-churn"), std::to_string(threads), std::to_string(frames)});
  const scenes::Outcome outcome = scenes::run(settings);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  return outcome.output;
}

int64_t numberAfter(const std::string& output, std::string_view words) {
  return std::stoll(output.substr(output.find(words) + words.size()));
}

TEST_CASE("the idle layer's heap does not grow with frames that create and destroy objects") {
#if defined(__SANITIZE_THREAD__) || defined(__SANITIZE_ADDRESS__)
  SKIP_TEST("a sanitizer replaces the heap that this counts");
#endif
  constexpr int kFrames = 2000;
  const test::TemporaryFolder folder;
  const std::string alone = runChurn({}, 1, kFrames);
  const std::string idle = runChurn(layerSettings(folder / "never.vkscope", "1000000000"), 1, kFrames);
  const auto layersShare = [&](const char* when) { return numberAfter(idle, when) - numberAfter(alone, when); };

  REQUIRE(layersShare("early: ") > 100'000);  // Its tables alone take more, so it was loaded.
  // The least that malloc gives is 32 bytes, so one block a frame is four times this.
  CHECK(layersShare("late: ") - layersShare("early: ") < 8 * kFrames);
}

TEST_CASE("four threads record, create, destroy and submit while a capture begins and ends") {
  const test::TemporaryFolder folder;
  const std::string path = folder / "threads.vkscope";
  runChurn(layerSettings(path, "101-200"), 4, 75);

  const trace::Reader reader(File::openToRead(path));
  CHECK(reader.isWhole());
  std::vector<Bytes> storage;
  const std::vector<api::Record> events = reader.events(storage);
  // Each frame is one submit. As a frame ends, each other thread may be in the middle of its own.
  const auto submits = std::ranges::count(events, api::CallId::QueueSubmit, &api::Record::call);
  CHECK(std::abs(submits - 100) <= 3);

#ifndef __SANITIZE_THREAD__  // That build has no replayer.
  const scenes::Outcome replay = scenes::run({besideThis("vkscope"), "replay", path, "--validate"});
  CHECK_MESSAGE(replay.status == 0, replay.output, replay.errors);
#endif
}

}  // namespace
}  // namespace vkscope
