// The layer is loaded into other people's programs, so it brings nothing with it and shows nothing of itself.
#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <sstream>

#include "replay/base/installation.h"
#include "tests/scenes/trace.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

// The last word of each line that the tool prints about the layer and that holds `marker`, sorted.
Strings lastWords(Strings command, const std::string& marker) {
  for (const auto& entry : std::filesystem::directory_iterator(installation::captureLayerFolder()))
    if (entry.path().extension() == ".so") command.push_back(entry.path());
  REQUIRE(command.back().ends_with(".so"));
  const Outcome outcome = run(command);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);

  Strings words;
  std::istringstream lines(outcome.output);
  for (std::string line; std::getline(lines, line);)
    if (line.find(marker) != std::string::npos) words.push_back(line.substr(line.rfind(' ') + 1));
  std::ranges::sort(words);
  return words;
}

TEST_CASE("the layer exports only the loader's entry points") {
  Strings symbols = lastWords({VKSCOPE_NM, "--dynamic", "--defined-only"}, " ");
  // A loader that negotiates needs neither.
  std::erase(symbols, "vkGetInstanceProcAddr");
  std::erase(symbols, "vkGetDeviceProcAddr");
  CHECK(symbols == Strings{"vkNegotiateLoaderLayerInterfaceVersion"});
}

TEST_CASE("the layer needs only glibc's libraries") {
  if (std::getenv("VKSCOPE_SANITIZED")) SKIP_TEST("this layer needs the runtime of the sanitizers");
  Strings needed = lastWords({VKSCOPE_READELF, "--dynamic"}, "(NEEDED)");
  CHECK(std::erase(needed, "[libc.so.6]") == 1);
  for (const char* part : {"[libm.so.", "[libdl.so.", "[libpthread.so.", "[librt.so.", "[ld-linux"})
    std::erase_if(needed, [&](const std::string& library) { return library.starts_with(part); });
  CHECK(needed == Strings());
}

}  // namespace
}  // namespace vkscope::scenes
