// Finds a vertex, tessellation evaluation, geometry or mesh shader's position, its stores, and where vertices are done.
#pragma once

#include "replay/spirv/control_flow.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {

// Places are indices into the module's `functions`.
struct VertexOutputs {
  struct BuiltIn {
    uint32_t variable = 0;           // In a mesh shader it is an array, by vertex.
    std::optional<uint32_t> member;  // Where it is in a block.
    uint32_t type = 0;               // Of one vertex's value.
  };
  struct Store {
    size_t place = 0;
    Words indices;  // The ids that lead from the variable to what is stored: less than the position, it, or more.
  };

  // The entry point is one of the flow's.
  VertexOutputs(const Module& module, const Types& types, const ControlFlow& flow,
                const ControlFlow::EntryPoint& entry);

  std::optional<BuiltIn> position;
  // The OpStores that reach it by access chains. One through a function's parameter is not found.
  std::vector<Store> positionStores;
  // Just before each, the outputs are those of a vertex of stream 0. A mesh shader has none: it may not read its
  // outputs, so they show only in its stores.
  std::vector<size_t> exits;
};

}  // namespace vkscope::spirv
