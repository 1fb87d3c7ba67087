// What a heat map asks of a worker, and what it gets back.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "replay/engine/block_counts.h"
#include "replay/spirv/heat_grid.h"

namespace vkscope::engine {

struct HeatRequest {
  // Of one pass: all draws, or all dispatches. Their ids count from 1, in execution order.
  std::vector<Tally> tallies;
  spirv::HeatMetric metric = spirv::HeatMetric::Invocations;
  // With none, an earlier replay finds how far the work reaches, in `unit` or else in the finest that fits.
  std::optional<spirv::HeatGrid> grid;
  std::optional<spirv::HeatGrid::Unit> unit;
  // In place of a map, what this cell of the given grid paid for.
  std::optional<uint32_t> cell;
};

// A map itself comes after the plan's read-backs in its contents, as a `HeatCell` for each cell.
struct HeatResult {
  struct Action {
    model::NodeIndex node = model::kRoot;
    uint64_t invocations = 0;
    uint64_t instructions = 0;
    uint64_t weight = 0;
  };
  struct Shader {
    model::NodeIndex action = model::kRoot;  // The first that ran it in the cell.
    std::vector<uint64_t> executions;        // By block.
  };

  spirv::HeatMetric metric = spirv::HeatMetric::Invocations;  // `Weight` in place of a clock that the device lacks.
  spirv::HeatGrid grid;
  std::vector<Action> actions;  // Those that ran in the cell.
  std::vector<Shader> shaders;
  uint64_t testedLate = 0;  // Draws whose hidden fragments are counted.
  std::vector<std::string> notes;
};

}  // namespace vkscope::engine
