// The demo's command line.
#pragma once

#include <optional>
#include <string>

#include "demo/renderer.h"

namespace demo {

struct Options {
  uint32_t frames = 10;
  VkExtent2D size{960, 540};
  Debris debris;
  std::string png;
  std::string raw;
  bool halos = false;
  bool timing = false;
};

// Prints the usage and returns nothing for --help. Throws std::runtime_error for a bad argument.
std::optional<Options> parseOptions(int argc, char** argv);

}  // namespace demo
