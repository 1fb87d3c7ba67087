#include "demo/geometry_passes.h"

#include <cstddef>
#include <cstring>

#include "shaders.h"

namespace demo {
namespace {

// The block `Object` in object.glsl.
struct ObjectConstants {
  Mat4 transform;
  uint32_t view = 0;
  uint32_t id = 0;
};

// No device needs uniform blocks further apart than this.
constexpr size_t kMaterialStride = 256;

gpu::GraphicsDescription meshPipeline(gpu::GraphicsDescription description) {
  description.pushBytes = sizeof(ObjectConstants);
  description.vertexStride = sizeof(Vertex);
  description.attributes = {{0, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, position)}};
  if (!description.colours.empty()) {
    description.attributes.push_back({1, 0, VK_FORMAT_R32G32B32_SFLOAT, offsetof(Vertex, normal)});
    description.attributes.push_back({2, 0, VK_FORMAT_R32_SFLOAT, offsetof(Vertex, shade)});
  }
  return description;
}

}  // namespace

GeometryPasses::GeometryPasses(const Setup& setup) : targets_(setup.targets) {
  const Geometry geometry = buildGeometry();
  meshes_ = geometry.meshes;
  vertices_ = setup.upload.upload("Scene vertices", std::as_bytes(std::span(geometry.vertices)),
                                  VK_BUFFER_USAGE_VERTEX_BUFFER_BIT);
  indices_ = setup.upload.upload("Scene indices", std::as_bytes(std::span(geometry.indices)),
                                 VK_BUFFER_USAGE_INDEX_BUFFER_BIT);

  std::vector<std::byte> table(materials().size() * kMaterialStride);
  for (size_t i = 0; i < materials().size(); ++i)
    std::memcpy(&table[i * kMaterialStride], &materials()[i].uniforms, sizeof(MaterialUniforms));
  const gpu::Buffer uniforms = setup.upload.upload("Materials", table, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT);
  for (const NamedMaterial& material : materials())
    materials_.push_back(setup.pool.createSet(
        std::string(material.name) + " material",
        {gpu::uniformBuffer(uniforms, materials_.size() * kMaterialStride, sizeof(MaterialUniforms)),
         gpu::sampledImage(targets_.noise, targets_.tiling)}));
  reflectionInputs_ = setup.pool.createSet("Reflection", {gpu::sampledImage(targets_.shadowMap, targets_.shadow)});

  VkDescriptorSetLayout material = materials_[0].layout;
  shadow_ = gpu::createGraphicsPipeline(setup.device, "Shadow",
                                        meshPipeline({.vertex = shaders::shadow_vert,
                                                      .sets = {setup.frameLayout},
                                                      .cull = VK_CULL_MODE_BACK_BIT,
                                                      .depth = targets_.shadowMap.format}));
  reflection_ =
      gpu::createGraphicsPipeline(setup.device, "Reflection",
                                  meshPipeline({.vertex = shaders::mesh_vert,
                                                .fragment = shaders::reflection_frag,
                                                .sets = {setup.frameLayout, material, reflectionInputs_.layout},
                                                .cull = VK_CULL_MODE_FRONT_BIT,
                                                .colours = {targets_.reflection.format},
                                                .depth = targets_.reflectionDepth.format}));
  gbuffer_ = gpu::createGraphicsPipeline(setup.device, "G-buffer",
                                         meshPipeline({.vertex = shaders::mesh_vert,
                                                       .fragment = shaders::gbuffer_frag,
                                                       .sets = {setup.frameLayout, material},
                                                       .cull = VK_CULL_MODE_BACK_BIT,
                                                       .colours = {targets_.albedo.format, targets_.normals.format,
                                                                   targets_.glow.format, targets_.objectIds.format},
                                                       .depth = targets_.depth.format}));
}

void GeometryPasses::record(gpu::Commands& commands, const gpu::DescriptorSet& frame, const Scene& scene,
                            uint32_t debrisPasses) {
  const gpu::Label label(commands, "Geometry");
  vkCmdBindIndexBuffer(commands.handle(), indices_.handle, 0, VK_INDEX_TYPE_UINT32);
  recordShadows(commands, frame, scene);
  recordReflection(commands, frame, scene);
  recordGBuffer(commands, frame, scene, debrisPasses);
}

void GeometryPasses::recordShadows(gpu::Commands& commands, const gpu::DescriptorSet& frame, const Scene& scene) {
  const gpu::RenderPass pass(commands, "Shadows", {.depth = {&targets_.shadowMap, VK_ATTACHMENT_LOAD_OP_CLEAR}});
  commands.bind(shadow_, {frame});
  for (const Group& group : scene.groups) {
    const gpu::Label label(commands, group.name);
    for (const Object& object : group.objects) draw(commands, object, View::Sun);
  }
}

void GeometryPasses::recordReflection(gpu::Commands& commands, const gpu::DescriptorSet& frame, const Scene& scene) {
  {
    // Inefficiency: a load op could do this.
    const gpu::Label label(commands, "Clear reflection");
    commands.prepare(targets_.reflection, gpu::kTransferWrite);
    const VkClearColorValue nothing{};
    const VkImageSubresourceRange whole{VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1};
    vkCmdClearColorImage(commands.handle(), targets_.reflection.handle, gpu::kTransferWrite.layout, &nothing, 1,
                         &whole);
  }
  // Inefficiency: the depth is stored, though only this pass needs it.
  const gpu::RenderPass pass(commands, "Reflection",
                             {.colours = {{&targets_.reflection, VK_ATTACHMENT_LOAD_OP_LOAD}},
                              .depth = {&targets_.reflectionDepth, VK_ATTACHMENT_LOAD_OP_CLEAR},
                              .sampled = {&targets_.shadowMap}});
  commands.bind(reflection_, {frame});
  commands.bindSet(2, reflectionInputs_);
  for (const Group& group : scene.groups) {
    const gpu::Label label(commands, group.name);
    for (const Object& object : group.objects) draw(commands, object, View::Mirror);
  }
}

void GeometryPasses::recordGBuffer(gpu::Commands& commands, const gpu::DescriptorSet& frame, const Scene& scene,
                                   uint32_t debrisPasses) {
  // Inefficiency: nothing reads the object ids.
  const auto attachments = [&](VkAttachmentLoadOp load) {
    return gpu::PassDescription{.colours = {{&targets_.albedo, load},
                                            {&targets_.normals, load},
                                            {&targets_.glow, load},
                                            {&targets_.objectIds, load}},
                                .depth = {&targets_.depth, load}};
  };
  uint32_t id = 0;
  const auto drawGroup = [&](const Group& group) {
    const gpu::Label label(commands, group.name);
    // Inefficiency: every group binds the same pipeline again.
    commands.bind(gbuffer_, {frame});
    for (const Object& object : group.objects) draw(commands, object, View::Camera, ++id);
  };
  const auto drawDebris = [&](size_t first, size_t end) {
    commands.bind(gbuffer_, {frame});
    for (size_t i = first; i < end; ++i) draw(commands, scene.debris[i], View::Camera, ++id);
  };

  const size_t debris = scene.debris.size();
  {
    const gpu::RenderPass pass(commands, "G-buffer", attachments(VK_ATTACHMENT_LOAD_OP_CLEAR));
    for (const Group& group : scene.groups) drawGroup(group);
    drawGroup(scene.lake);
    if (debrisPasses == 0 && debris > 0) {
      const gpu::Label label(commands, "Debris");
      drawDebris(0, debris);
    }
  }
  for (uint32_t part = 0; part < debrisPasses; ++part) {
    const gpu::RenderPass pass(commands, "Debris " + std::to_string(part + 1), attachments(VK_ATTACHMENT_LOAD_OP_LOAD));
    drawDebris(debris * part / debrisPasses, debris * (part + 1) / debrisPasses);
  }
}

// Inefficiency: the material and the vertices are bound for every draw, whether or not they changed.
void GeometryPasses::draw(const gpu::Commands& commands, const Object& object, View view, uint32_t id) const {
  const Mesh& mesh = meshes_.at(static_cast<size_t>(object.shape));
  if (view != View::Sun) commands.bindSet(1, materials_.at(static_cast<size_t>(object.material)));
  const VkDeviceSize offset = mesh.firstVertex * sizeof(Vertex);
  vkCmdBindVertexBuffers(commands.handle(), 0, 1, &vertices_.handle, &offset);
  commands.push(ObjectConstants{object.transform, static_cast<uint32_t>(view), id});
  vkCmdDrawIndexed(commands.handle(), mesh.indexCount, 1, mesh.firstIndex, 0, 0);
}

}  // namespace demo
