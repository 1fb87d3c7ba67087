// Decodes the inputs of an acceleration structure's build: its triangles, boxes and instances.
#pragma once

#include "plugins/inspector/rays/addressed.h"
#include "plugins/inspector/rays/bounds.h"
#include "replay/model/structure_history.h"

namespace vkscope::plugins::inspector::rays {

// The most that is read and decoded at once.
inline constexpr uint32_t kMostPrimitives = 1 << 17;

// Three points for each triangle, with the geometry's transform applied, or two for each box.
std::vector<Point> readPrimitives(const Addressed& inputs, const VkAccelerationStructureGeometryKHR& geometry,
                                  const state::BuildRange& range, uint32_t first, uint32_t count);

// All of a build but its primitives.
struct Contents {
  struct Geometry {
    const VkAccelerationStructureGeometryKHR* info = nullptr;
    uint32_t index = 0;
    uint32_t primitives = 0;
    uint32_t inactive = 0;
    Bounds bounds;
  };
  struct Instance {
    VkAccelerationStructureInstanceKHR given{};
    api::Id structure = 0;  // Zero when its reference is to none.
  };

  std::vector<Geometry> geometries;
  std::vector<Instance> instances;
  Bounds bounds;  // Of the geometries.
  uint64_t primitives = 0;
  uint64_t inactive = 0;
  std::vector<std::string> warnings;
};

// Of a build or an update. The session keeps the most recent ones.
std::shared_ptr<const Contents> contentsOf(Reading& reading, const model::StructureChange& change,
                                           const state::Build& build);

}  // namespace vkscope::plugins::inspector::rays
