// What tells the invocations of a shader apart, and the code by which a probe learns it.
#pragma once

#include <array>

#include "replay/spirv/emitter.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {

// The parts that a stage lacks are zero.
//   Vertex                           VertexIndex, InstanceIndex
//   Tessellation control, geometry   PrimitiveId, InvocationId
//   Tessellation evaluation          PrimitiveId, and the bits of TessCoord
//   Fragment                         x, y, PrimitiveId, SampleMask, and the bits of its depth
//   Compute, task, mesh              GlobalInvocationId
//   Ray tracing                      LaunchId
using Identity = std::array<uint32_t, 5>;

struct IdentitySource {
  uint32_t entry = 0;  // The id of its function.
  SpvExecutionModel model{};
  bool primitives = false;  // Of a fragment. It needs the feature geometryShader.
  bool multisampled = false;
};

// Whether the stage's invocations have a place of two or three dimensions.
bool isPlaced(SpvExecutionModel model);

// Gives the ids of all the parts. Ask once for each entry point. `original` is the module as it was before the probe.
Words loadIdentity(Emitter& out, const Module& original, const Types& types, const IdentitySource& source);

}  // namespace vkscope::spirv
