// Asks for the first NaN that a trace's shaders make and store, or for their accesses that are out of bounds.
#pragma once

#include "replay/engine/packing.h"
#include "replay/model/tree.h"
#include "replay/spirv/fault_log.h"

namespace vkscope::engine {

struct Faults {
  struct Fault {
    model::NodeIndex action = model::kRoot;
    api::Id owner = 0;        // The pipeline or the shader object.
    uint32_t stage = 0;       // Its place among the owner's.
    bool primitives = false;  // Fragments know theirs.
    uint32_t channel = 0;     // By which a NaN left its invocation.
    spirv::FaultLog::Record record;
    spirv::FaultLog::Origin origin;
  };

  std::vector<Fault> faults;                  // In the order of their commands.
  bool more = false;                          // The search ended at the limit.
  uint64_t commands = 0;                      // Those that ran with probes.
  model::NodeIndex firstCopy = model::kRoot;  // The first pass or dispatch that stores a NaN that it did not make.
  std::vector<std::string> unchecked;

  VKSCOPE_FIELDS(faults, more, commands, firstCopy, unchecked)
};

struct FaultTask {
  static constexpr const char* kName = "faults";
  using Result = Faults;
  enum class Kind : uint8_t { Nans, NonFinite, Bounds };

  Kind kind = Kind::Nans;
  uint32_t mostCommands = 1;

  auto operator<=>(const FaultTask&) const = default;
};

}  // namespace vkscope::engine
