// Captures into a folder where the output already exists, so that every failure can be checked for harm.
#pragma once

#include <doctest/doctest.h>

#include <filesystem>
#include <fstream>
#include <sstream>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/launch/launch.h"
#include "replay/model/model.h"
#include "tests/support/temporary_folder.h"

#define CHECK_SAYS(message, part)                \
  do {                                           \
    const std::string& said = message;           \
    INFO(said);                                  \
    CHECK(said.find(part) != std::string::npos); \
  } while (false)

namespace vkscope::launch {

using Words = std::vector<std::string>;

inline std::string built(const char* program) {
  return std::filesystem::read_symlink("/proc/self/exe").replace_filename(program);
}

inline Words subject(Words script) {
  script.insert(script.begin(), built("launch_subject"));
  return script;
}

inline std::string contentsOf(const std::string& path) {
  std::ostringstream contents;
  contents << std::ifstream(path).rdbuf();
  return contents.str();
}

inline model::Counts countsIn(const std::string& trace) { return model::Model(File::openToRead(trace)).counts(); }

struct Attempt {
  test::TemporaryFolder folder;
  std::string earlier = folder / "out.vkscope";
  std::string output = earlier;
  Words announced;

  Attempt() { std::ofstream(earlier) << "an earlier trace"; }

  Result capture(const Words& program, const capture::Scope& scope = {}) {
    return captureProgram(
        {.program = program, .output = output, .scope = scope, .announce = [&](const std::string& message) {
           announced.push_back(message);
         }});
  }

  // The error's message. The folder must be as it was.
  std::string failure(const Words& program, const capture::Scope& scope = {}) {
    const Words before = folder.names();
    std::string message = "(the capture succeeded)";
    try {
      capture(program, scope);
    } catch (const Error& error) {
      message = error.what();
    }
    CHECK(folder.names() == before);
    CHECK(contentsOf(earlier) == "an earlier trace");
    return message;
  }
};

}  // namespace vkscope::launch
