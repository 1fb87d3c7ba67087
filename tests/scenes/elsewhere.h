// Opens a trace on a second driver: the SwiftShader that comes with Debian's chromium.
#pragma once

#include <algorithm>
#include <filesystem>

#include "tests/scenes/trace.h"

namespace vkscope::scenes {

inline constexpr const char* kSwiftShader = "/usr/lib/chromium/vk_swiftshader_icd.json";
inline constexpr const char* kNoSwiftShader = "SwiftShader is not installed; it comes with Debian's chromium";

inline bool hasSwiftShader() { return std::filesystem::exists(kSwiftShader); }

class Elsewhere {
 public:
  explicit Elsewhere(std::string path) : path_(std::move(path)) { backend_.call<protocol::OpenTrace>({.path = path_}); }

  // What it lacks, one to a line; empty when it is compatible.
  std::string lacks() {
    const protocol::Device device = backend_.call<protocol::ListDevices>({}).devices.at(0);
    CHECK(device.fit != protocol::Fit::Exact);
    std::string lines;
    for (const std::string& reason : device.reasons) lines += reason + "\n";
    return device.fit == protocol::Fit::Incompatible ? lines : "";
  }

  // Under the validation layer, whose errors fail the test.
  protocol::Verification verify() {
    protocol::Verification found = backend_.call<protocol::VerifyReplay>({.validate = true});
    for (const protocol::ValidationMessage& each : found.validation.value())
      CHECK_MESSAGE(each.severity != protocol::Severity::Error, each.message);
    return found;
  }

  // Of the command.
  Outcome replay() const {
    return run({"env", text("VK_DRIVER_FILES={}", kSwiftShader), test::builtProgram("vkscope"), "replay", path_});
  }

 private:
  std::string path_;
  test::Served backend_{test::Environment{{"VK_DRIVER_FILES", kSwiftShader}}};
};

}  // namespace vkscope::scenes
