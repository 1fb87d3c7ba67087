// What the program sees of the launcher.
#include <unistd.h>

#include <set>

#include "replay/base/installation.h"
#include "tests/replay/launch/attempt.h"
#include "tests/support/skip.h"

namespace vkscope::launch {
namespace {

using Variables = std::map<std::string, std::optional<std::string>>;

void setVariables(const Variables& variables) {
  for (const auto& [name, value] : variables) value ? setenv(name.c_str(), value->c_str(), 1) : unsetenv(name.c_str());
}

// The environment of a program that is captured by a user who has set these variables.
Variables seenWith(const Variables& user, const capture::Scope& scope = {}) {
  Variables before;
  for (const auto& [name, value] : user) before[name] = environmentVariable(name.c_str());
  setVariables(user);
  const test::TemporaryFolder elsewhere;
  CHECK_SAYS(Attempt().failure({"cp", "/proc/self/environ", elsewhere / "seen"}, scope), "never used Vulkan");
  setVariables(before);

  Variables seen;
  std::ifstream entries(elsewhere / "seen");
  for (std::string entry; std::getline(entries, entry, '\0');)
    seen[entry.substr(0, entry.find('='))] = entry.substr(entry.find('=') + 1);
  return seen;
}

TEST_CASE("the program gets the layer's variables and no others") {
  std::set<std::string> changed;
  for (const auto& [name, value] : seenWith({}, {.frames = capture::Span{3, 4}}))
    if (environmentVariable(name.c_str()).value_or("") != value) changed.insert(name);
  CHECK(changed == std::set<std::string>{"VKSCOPE_FRAMES", "VKSCOPE_OUTPUT", "VKSCOPE_STATUS", "VK_ADD_LAYER_PATH",
                                         "VK_INSTANCE_LAYERS"});
}

TEST_CASE("a scope left in the user's environment is cleared") {
  Variables seen =
      seenWith({{"VKSCOPE_FRAMES", "9"}, {"VKSCOPE_SUBMITS", "9"}, {"VKSCOPE_LABEL", "old"}}, {.label = "new"});
  CHECK_FALSE(seen.contains("VKSCOPE_FRAMES"));
  CHECK_FALSE(seen.contains("VKSCOPE_SUBMITS"));
  CHECK(seen["VKSCOPE_LABEL"] == "new");
}

TEST_CASE("the user's layers stay, after ours") {
  Variables seen =
      seenWith({{"VK_ADD_LAYER_PATH", "/a:/b"}, {"VK_INSTANCE_LAYERS", "theirs:VK_LAYER_VKSCOPE_capture"}});
  CHECK(seen["VK_ADD_LAYER_PATH"] == installation::captureLayerFolder() + ":/a:/b");
  CHECK(seen["VK_INSTANCE_LAYERS"] == "VK_LAYER_VKSCOPE_capture:theirs");
  CHECK(seenWith({{"VK_LAYER_PATH", "/c"}})["VK_LAYER_PATH"] == installation::captureLayerFolder() + ":/c");
}

TEST_CASE_FIXTURE(Attempt, "the loader finds the layer when the user has set VK_LAYER_PATH") {
  for (const char* value : {"/no/layers/here", ""}) {
    setenv("VK_LAYER_PATH", value, 1);
    CHECK_NOTHROW(capture(subject({"device", "submit"})));
    unsetenv("VK_LAYER_PATH");
  }
}

TEST_CASE("the embedded driver is offered only to a machine with none") {
  if (!installation::embeddedDriver()) SKIP_TEST("a build from the system's packages embeds no driver");
  for (const char* fixed : {"/etc/vulkan/icd.d", "/usr/local/etc/vulkan/icd.d"})
    if (std::filesystem::exists(fixed) && !std::filesystem::is_empty(fixed))
      SKIP_TEST(text("no variable hides the drivers in {}", fixed));

  const test::TemporaryFolder machine;
  Variables bare{{"VK_DRIVER_FILES", {}}, {"VK_ICD_FILENAMES", {}}, {"VK_ADD_DRIVER_FILES", {}}};
  for (const char* name : {"XDG_CONFIG_HOME", "XDG_CONFIG_DIRS", "XDG_DATA_HOME", "XDG_DATA_DIRS"})
    bare[name] = machine / name;
  CHECK(seenWith(bare)["VK_ADD_DRIVER_FILES"] == installation::embeddedDriver());

  for (const char* name : {"VK_DRIVER_FILES", "VK_ICD_FILENAMES", "VK_ADD_DRIVER_FILES"}) {
    Variables named = bare;
    named[name] = "/theirs.json";
    CHECK(seenWith(named)["VK_ADD_DRIVER_FILES"] == named["VK_ADD_DRIVER_FILES"]);
  }

  std::filesystem::create_directories(machine / "XDG_DATA_DIRS/vulkan/icd.d");
  std::ofstream(machine / "XDG_DATA_DIRS/vulkan/icd.d/theirs.json") << "{}";
  CHECK_FALSE(seenWith(bare).contains("VK_ADD_DRIVER_FILES"));
}

TEST_CASE("the program's output is diverted only on request") {
  const test::TemporaryFolder folder;
  const File errors = File::createNew(folder / "errors");
  CHECK_THROWS(captureProgram({.program = {"echo", "left alone"}, .output = folder / "a.vkscope"}));
  CHECK_THROWS(captureProgram({.program = {"echo", "diverted"},
                               .output = folder / "a.vkscope",
                               .descriptors = {{STDOUT_FILENO, errors.descriptor()}}}));
  CHECK(contentsOf(folder / "errors") == "diverted\n");
}

}  // namespace
}  // namespace vkscope::launch
