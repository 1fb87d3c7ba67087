// The probe that logs every output of a vertex, tessellation evaluation, geometry or mesh shader.
#pragma once

#include <compare>

#include "replay/spirv/output_layout.h"

namespace vkscope::spirv {

struct VertexKey {
  uint32_t drawIndex = 0;
  uint32_t instance = 0;
  uint32_t vertex = 0;

  auto operator<=>(const VertexKey&) const = default;
};

// It is followed by the words of the shader's most vertices, and then by those of its most primitives.
struct MeshHeader {
  uint32_t vertices = 0;
  uint32_t primitives = 0;
  uint32_t workgroup[3]{};
  uint32_t drawIndex = 0;
};

// A vertex shader fills the record whose key is its own, and sets its first word to 1. The other stages take the next
// record: a mesh shader one for each workgroup, and the rest one for each vertex, with PrimitiveId as its first word.
struct OutputLog {
  uint64_t count = 0;  // The address of how many records were asked for, which may be more than there are.
  uint64_t keys = 0;   // That of a VertexKey for each record, rising.
  uint64_t records = 0;
  uint32_t capacity = 0;
  uint32_t recordWords = 0;
  bool readsDrawIndex = false;   // Otherwise it is taken as 0.
  std::optional<uint32_t> view;  // Only this one is logged.
  // Each vertex also gives its record's number, from 1, to transform feedback buffer 0, in place of the program's own.
  bool feedback = false;
  uint32_t meshVertices = 0;
  uint32_t meshPrimitives = 0;
};

void probeOutputs(Module& module, size_t entryFunction, const OutputLayout& layout, const OutputLog& log);

}  // namespace vkscope::spirv
