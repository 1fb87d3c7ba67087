#include "demo/embers.h"

#include "demo/scene.h"
#include "shaders.h"

namespace demo {
namespace {

constexpr uint32_t kGroupSize = 64;
constexpr uint32_t kCount = 48 * kGroupSize;
constexpr VkDeviceSize kEmberBytes = 32;  // The struct in ember.glsl.
constexpr uint32_t kEmbersPerHalo = 4;    // As in halos.vert.

gpu::Pipeline createSprites(const Setup& setup, const char* name, const gpu::Shader& vertex,
                            const gpu::DescriptorSet& state) {
  return gpu::createGraphicsPipeline(setup.device, name,
                                     {.vertex = vertex,
                                      .fragment = shaders::embers_frag,
                                      .sets = {setup.frameLayout, state.layout},
                                      .colours = {setup.targets.hdr.format},
                                      .depth = setup.targets.depth.format,
                                      .additive = true});
}

}  // namespace

Embers::Embers(const Setup& setup, bool halos)
    : targets_(setup.targets),
      state_(gpu::createBuffer(setup.device, "Embers", kCount * kEmberBytes,
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)),
      stateSet_(setup.pool.createSet("Embers", {gpu::storageBuffer(state_)})),
      simulation_(gpu::createComputePipeline(setup.device, "Move embers", shaders::embers_comp, {stateSet_.layout},
                                             sizeof kFrameSeconds)),
      sprites_(createSprites(setup, "Embers", shaders::embers_vert, stateSet_)) {
  if (halos) halos_ = createSprites(setup, "Halos", shaders::halos_vert, stateSet_);
  vkCmdFillBuffer(setup.upload.handle(), state_.handle, 0, VK_WHOLE_SIZE, 0);
}

void Embers::simulate(gpu::Commands& commands) const {
  const gpu::Label label(commands, "Move embers");
  // After the previous frame has both moved and drawn them.
  commands.barrier(
      state_,
      {VK_PIPELINE_STAGE_2_COMPUTE_SHADER_BIT | VK_PIPELINE_STAGE_2_VERTEX_SHADER_BIT, VK_ACCESS_2_SHADER_WRITE_BIT},
      gpu::kComputeStorage);
  commands.bind(simulation_, {stateSet_});
  commands.push(kFrameSeconds);
  vkCmdDispatch(commands.handle(), kCount / kGroupSize, 1, 1);
  // Inefficiency: only one vertex shader needs to wait, and only for one buffer.
  commands.barrier(gpu::kAnyUse, gpu::kAnyUse);
}

void Embers::draw(gpu::Commands& commands, const gpu::DescriptorSet& frame) {
  const gpu::RenderPass pass(commands, "Embers",
                             {.colours = {{&targets_.hdr, VK_ATTACHMENT_LOAD_OP_LOAD}},
                              .depth = {&targets_.depth, VK_ATTACHMENT_LOAD_OP_LOAD}});
  commands.bind(sprites_, {frame, stateSet_});
  vkCmdDraw(commands.handle(), 6 * kCount, 1, 0, 0);
  if (!halos_) return;
  commands.bind(*halos_, {frame, stateSet_});
  vkCmdDraw(commands.handle(), 6, kCount / kEmbersPerHalo, 0, 0);
}

}  // namespace demo
