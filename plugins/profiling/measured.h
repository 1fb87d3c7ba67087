// What has been measured of one trace on one device, and the times that follow from it.
#pragma once

#include <map>

#include "plugins/profiling/profile.h"
#include "protocol/parts/profiling.h"
#include "replay/engine/measurements.h"

namespace vkscope::plugins {

// The part that the cache keeps.
struct Measured {
  std::string device;
  std::string driver;
  bool software = false;
  std::vector<std::string> choices;  // The values of a session's `device` that were seen to mean this one.
  bool askedForOverlap = false;
  engine::Measurements passes;
  std::map<model::NodeIndex, std::vector<engine::Measurement>> commands;  // By pass; absent until measured.
  std::vector<std::string> warnings;
};

// Immutable once it is shared.
struct Profile : Measured {
  bool cached = false;
  protocol::TimingMode wantedMode = protocol::TimingMode::Isolated;

  // Whether the passes' times are those with the program's own overlap.
  bool overlapped() const;
  // Nothing for what could not be timed.
  std::optional<NodeTime> timeOf(const engine::Measurement& row) const;
  // Null when it is not measured.
  const engine::Measurement* findPass(model::NodeIndex pass) const;
  const std::vector<engine::Measurement>* findCommands(model::NodeIndex pass) const;
};

struct PlacedPass {
  const engine::Measurement* row = nullptr;
  uint64_t startNs = 0;
  uint64_t timeNs = 0;
};
// The passes that have a time, in execution order.
std::vector<PlacedPass> placePasses(const Profile& profile);

protocol::ProfileInfo describeProfile(const Profile& profile);

// `shorter` and `longer` say what it means when the parts fall short of the whole, or pass it.
protocol::PartsCheck checkParts(uint64_t partsNs, uint64_t wholeNs, std::string_view parts, std::string_view whole,
                                std::string_view shorter, std::string_view longer);

// Why rows lack figures that the device has, each reason once, with how many rows it holds for.
std::vector<std::string> gapsIn(const std::vector<engine::Measurement>& rows, std::string_view noun,
                                std::string_view plural);

}  // namespace vkscope::plugins
