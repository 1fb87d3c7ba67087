#include "demo/options.h"

#include <getopt.h>

#include <iostream>

#include "gpu/arguments.h"

namespace demo {
namespace {

constexpr const char* kUsage = R"(Usage: vkscope-demo [options]
Renders an animated scene with Vulkan, without a window.

  --frames N          How many frames to render (default 10)
  --size WxH          The picture's size in pixels (default 960x540)
  --output FILE.png   Write the last frame as a PNG
  --raw FILE          Write the last frame as tightly packed RGBA8
  --stress            Add debris, up to 40 render passes and 10,000 draws a frame
  --passes N          Set the render passes in a frame, with or without --stress
  --draws N           Set the draws in a frame, with or without --stress
  --halos             Add halos to the embers, which have the tutorial's bug
  --timing            Print the time spent recording commands
  --help              Show this text

Example: vkscope-demo --frames 30 --output temple.png
)";

VkExtent2D parseSize(std::string_view value) {
  constexpr uint32_t kLargest = 4096;  // Every device can render this.
  const size_t by = value.find_first_of("xX");
  if (by == std::string_view::npos)
    throw std::runtime_error("--size takes WIDTHxHEIGHT, such as 1280x720, not \"" + std::string(value) + "\"");
  return {gpu::parseCount("the width in --size", value.substr(0, by), 1, kLargest),
          gpu::parseCount("the height in --size", value.substr(by + 1), 1, kLargest)};
}

}  // namespace

std::optional<Options> parseOptions(int argc, char** argv) {
  const std::array<option, 11> flags{{{"frames", required_argument, nullptr, 'f'},
                                      {"size", required_argument, nullptr, 's'},
                                      {"output", required_argument, nullptr, 'o'},
                                      {"raw", required_argument, nullptr, 'r'},
                                      {"stress", no_argument, nullptr, 'S'},
                                      {"passes", required_argument, nullptr, 'p'},
                                      {"draws", required_argument, nullptr, 'd'},
                                      {"halos", no_argument, nullptr, 'H'},
                                      {"timing", no_argument, nullptr, 't'},
                                      {"help", no_argument, nullptr, 'h'}}};
  constexpr uint32_t kMost = 1'000'000;
  Options options;
  bool stress = false;
  const char* passes = nullptr;
  const char* draws = nullptr;
  for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags.data(), nullptr)) != -1;) {
    switch (flag) {
      case 'f': options.frames = gpu::parseCount("--frames", optarg, 1, kMost); break;
      case 's': options.size = parseSize(optarg); break;
      case 'o': options.png = optarg; break;
      case 'r': options.raw = optarg; break;
      case 'S': stress = true; break;
      case 'p': passes = optarg; break;
      case 'd': draws = optarg; break;
      case 'H': options.halos = true; break;
      case 't': options.timing = true; break;
      case 'h': std::cout << kUsage; return std::nullopt;
      default: throw std::runtime_error("see --help for the options");
    }
  }
  if (optind < argc) throw std::runtime_error(std::string("unexpected argument \"") + argv[optind] + "\"; see --help");

  if (stress && passes == nullptr) passes = "40";
  if (stress && draws == nullptr) draws = "10000";
  Debris& debris = options.debris;
  if (passes != nullptr) debris.passes = gpu::parseCount("--passes", passes, kPlainPasses, 5000) - kPlainPasses;
  // No pass is left empty.
  debris.draws = debris.passes;
  if (draws != nullptr)
    debris.draws = gpu::parseCount("--draws", draws, plainDraws() + debris.passes, kMost) - plainDraws();
  return options;
}

}  // namespace demo
