// The passes that draw the scene's meshes: the shadow map, the lake's reflection and the G-buffer.
#pragma once

#include "demo/scene.h"
#include "demo/targets.h"

namespace demo {

class GeometryPasses {
 public:
  explicit GeometryPasses(const Setup& setup);

  // The debris is shared among `debrisPasses` more G-buffer passes; with none, the main one draws it.
  void record(gpu::Commands& commands, const gpu::DescriptorSet& frame, const Scene& scene, uint32_t debrisPasses);

 private:
  void recordShadows(gpu::Commands& commands, const gpu::DescriptorSet& frame, const Scene& scene);
  void recordReflection(gpu::Commands& commands, const gpu::DescriptorSet& frame, const Scene& scene);
  void recordGBuffer(gpu::Commands& commands, const gpu::DescriptorSet& frame, const Scene& scene,
                     uint32_t debrisPasses);
  void draw(const gpu::Commands& commands, const Object& object, View view, uint32_t id = 0) const;

  Targets& targets_;
  std::array<Mesh, kShapeCount> meshes_;
  gpu::Buffer vertices_, indices_;
  std::vector<gpu::DescriptorSet> materials_;
  gpu::DescriptorSet reflectionInputs_;
  gpu::Pipeline shadow_, reflection_, gbuffer_;
};

}  // namespace demo
