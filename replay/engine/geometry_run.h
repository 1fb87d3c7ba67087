// Runs the geometry task, for itself or as a part of another.
#pragma once

#include "replay/engine/geometry.h"
#include "replay/engine/task_runner.h"
#include "replay/model/command_state.h"

namespace vkscope::engine {

GeometryResult geometryOf(const TaskContext& context, const GeometryTask& task);

// One of the draws that a command makes.
struct SubDraw {
  uint32_t count = 0;
  uint32_t instances = 0;
  uint32_t first = 0;
  int32_t vertexOffset = 0;
  uint32_t firstInstance = 0;
};

// Gives the result its origins and primitives, as input assembly does, and gives the draws by DrawIndex.
std::vector<SubDraw> assembleVertices(const TaskContext& context, const GeometryTask& task,
                                      const model::CommandState& state, GeometryResult& result);

GeometryResult inputsOf(const TaskContext& context, const GeometryTask& task, const model::CommandState& state);
GeometryResult outputsOf(const TaskContext& context, const GeometryTask& task, const model::CommandState& state);

// Part of a bound buffer as the draw finds it, cut off where the binding or the buffer ends.
Bytes readBound(const TaskContext& context, model::NodeIndex draw, const model::BoundBuffer& bound, state::Range range);

// No result has more bytes of values.
inline constexpr uint32_t kMostGeometryBytes = 256U << 20U;

}  // namespace vkscope::engine
