// Runs a program to its end and collects what it wrote.
#pragma once

#include <string>
#include <vector>

#include "replay/base/bytes.h"
#include "tests/support/read_file.h"

namespace vkscope::scenes {

struct Outcome {
  int status = 0;
  std::string output;
  std::string errors;
};

// The first argument is looked up on PATH.
Outcome run(const std::vector<std::string>& arguments);
bool isOnPath(const std::string& program);

using test::readFile;

}  // namespace vkscope::scenes
