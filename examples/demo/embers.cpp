#include "demo/embers.h"

#include "demo/scene.h"
#include "shaders.h"

namespace demo {
namespace {

constexpr uint32_t kGroupSize = 64;
constexpr uint32_t kCount = 48 * kGroupSize;
constexpr VkDeviceSize kEmberBytes = 32;  // The struct in ember.glsl.

}  // namespace

Embers::Embers(const Setup& setup)
    : targets_(setup.targets),
      state_(gpu::createBuffer(setup.device, "Embers", kCount * kEmberBytes,
                               VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT)),
      stateSet_(setup.pool.createSet("Embers", {gpu::storageBuffer(state_)})),
      simulation_(gpu::createComputePipeline(setup.device, "Move embers", shaders::embers_comp, {stateSet_.layout},
                                             sizeof kFrameSeconds)),
      sprites_(gpu::createGraphicsPipeline(setup.device, "Embers",
                                           {.vertex = shaders::embers_vert,
                                            .fragment = shaders::embers_frag,
                                            .sets = {setup.frameLayout, stateSet_.layout},
                                            .colours = {targets_.hdr.format},
                                            .depth = targets_.depth.format,
                                            .additive = true})) {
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
}

}  // namespace demo
