// What the backend asks of a worker, and what it gets back.
#pragma once

#include <vulkan/vulkan_core.h>

#include <optional>
#include <string>
#include <vector>

#include "replay/base/bytes.h"
#include "replay/engine/block_counts.h"
#include "replay/engine/driver_reports.h"
#include "replay/engine/heat.h"
#include "replay/engine/measurements.h"
#include "replay/engine/minification.h"
#include "replay/engine/positions.h"
#include "replay/engine/proof.h"
#include "replay/model/observed.h"
#include "replay/model/tree.h"

namespace vkscope::engine {

struct ReadBack {
  api::Id resource = 0;
  VkImageSubresource subresource{};  // Unused for a buffer, which is read whole.
  std::optional<uint32_t> sample{};  // Without it, a multisampled image gives sample 0 and a warning.
};

struct Plan {
  // The replay stops just after this node. With none, it stops after the last write to what is read back.
  std::optional<model::NodeIndex> stop;
  std::vector<ReadBack> readBacks;
  // Runs every command from the start, not only what the read-backs depend on. The result is the same.
  bool everything = false;
  // With either of these everything runs, and nothing that the run leaves is used by a later plan.
  std::vector<Edit> edits;
  bool observe = false;  // Runs the access probe: with no read-backs, over the whole trace.
  // Times and counts, with no stop and no edits. Read-backs are of what its last run leaves at the end of the trace.
  std::optional<MeasureRequest> measure;
  // Runs the block probe, with no edits: with no read-backs, only as much of the trace as these need.
  std::vector<Tally> tallies;
  std::optional<DriverQuestion> driver;  // With it, the rest is unused.
  // Runs the heat probe, with no stop and no edits. Read-backs are of what it leaves at the end of the trace.
  std::optional<HeatRequest> heat;
  std::optional<ProofRequest> prove;  // With it, the rest is unused.
  bool positions = false;             // Runs the position probe, with no stop, edits or read-backs.
  // Runs the minification probe on these images, with no stop and no edits. Read-backs are as for `heat`.
  std::vector<api::Id> minification;
  // The name of a task (task.h), with which the rest is unused. Its packed result is the only contents.
  std::string task;
  Bytes arguments;
};

struct PlanResult {
  std::vector<Bytes> contents;        // One for each read-back, tightly packed.
  std::vector<std::string> warnings;  // Why the contents may not be what the program had.
  uint64_t passesRun = 0;
  model::Observed observed;
  Measurements measurements;
  std::vector<TallyCounts> counts;  // One for each tally.
  DriverAnswer driver;
  HeatResult heat;
  std::vector<Proof> proofs;  // One for each fix.
  PositionsResult positions;
  std::vector<Minification> minification;
};

enum class Fit : uint8_t { Exact, Compatible, Incompatible };

struct DeviceInfo {
  std::string id;  // Its place in the loader's list, from "0".
  std::string name;
  std::string driver;
  std::string type;        // "discrete", "integrated", "virtual", "cpu" or "other".
  std::string apiVersion;  // "1.4.354"
  // With a trace: how it fits, and what it lacks or how it differs from the capture's device.
  std::optional<Fit> fit;
  std::vector<std::string> reasons;
};

// One resource whose replayed contents are not what the program produced. Each resource is listed once.
struct Difference {
  api::Id resource = 0;
  VkImageSubresource subresource{};
  model::NodeIndex node = model::kRoot;  // The last submit before the comparison.
  std::string detail;                    // "12 of 4096 bytes differ, the first at offset 16"
};

struct ValidationMessage {
  bool error = false;  // Otherwise a warning.
  std::string id;      // "VUID-vkCmdDraw-None-08600"
  std::string message;
  model::NodeIndex node = model::kRoot;  // Where it first came; kRoot outside any command.
  uint64_t count = 1;
};

// The result of a replay that compares itself with what the program produced.
struct Verification {
  DeviceInfo device;
  uint64_t replays = 1;  // More when a difference had to be told from instability.
  uint64_t resourcesWritten = 0;
  uint64_t resourcesVerified = 0;  // Compared at least once, and identical or within the tolerance each time.
  uint64_t presentedImagesVerified = 0;
  uint64_t bytesVerified = 0;
  uint64_t bytesUndefined = 0;  // Left out, because they depend on memory that the program never wrote.
  std::vector<Difference> mismatches;
  std::vector<Difference> unstable;  // Differs between replays too, so it does not count against the replay.
  std::vector<api::Id> unchecked;    // Written, but the trace holds nothing to compare it with.
  std::vector<std::string> warnings;
  std::vector<ValidationMessage> validation;

  // These are only for a device that is not exact.
  std::optional<std::string> tolerance;
  std::vector<Difference> tolerated;
  std::vector<api::Id> inconclusive;  // Only hashes are stored, and they differ.
  bool resultsInconclusive = false;   // No stored contents vouch for what the program took from those.
};

}  // namespace vkscope::engine
