// Makes a fragment or compute shader add what each invocation cost to the cell of its pixel or its place in a dispatch.
#pragma once

#include "replay/spirv/heat_grid.h"
#include "replay/spirv/module.h"

namespace vkscope::spirv {

// The shader reads these from memory, so one compilation serves to find the work's extent and then to map it.
struct HeatParameters {
  uint64_t records = 0;           // The address of what it adds to, which starts as zeros.
  HeatGrid::Size cells{0, 0, 0};  // With none, it logs only the extents.
  HeatGrid::Size step{1, 1, 1};
  uint32_t byWorkgroup = 0;
  uint32_t cell = 0;
  uint32_t action = 0;                  // The place of the one that is running among those probed, from 0.
  HeatGrid::Size unitExtent{0, 0, 0};   // Past the last pixel or invocation.
  HeatGrid::Size groupExtent{0, 0, 0};  // Past the last workgroup.
};

// What one action did in one cell.
struct HeatCause {
  uint64_t instructions;
  uint64_t invocations;
  uint64_t weight;
};

struct HeatLog {
  uint64_t parameters = 0;  // Their address.
  HeatMetric metric = HeatMetric::Invocations;
  uint32_t actionsLater = 0;  // Added to `action`, for draws between which that cannot be changed.
  // The records are a `HeatCell` for each cell. With this they are for one cell, whatever the metric: a `HeatCause` for
  // each action, and from this offset in bytes a word for the executions of each block of `ControlFlow`.
  std::optional<uint32_t> blocksAt;
};

// An invocation sums in variables of its own and logs once, as it ends, so every output stays as it was. Helper
// invocations log nothing, since their atomics have no effect. The clock's probe counts nothing, which would slow it.
void probeHeat(Module& module, SpvExecutionModel model, std::string_view entryPoint, const HeatLog& log);

}  // namespace vkscope::spirv
