#include "demo/lighting_passes.h"

#include "shaders.h"

namespace demo {

LightingPasses::LightingPasses(const Setup& setup) : targets_(setup.targets) {
  const auto exact = [&](const gpu::Image& image) { return gpu::sampledImage(image, targets_.nearest); };
  const auto smooth = [&](const gpu::Image& image) { return gpu::sampledImage(image, targets_.linear); };
  const gpu::Binding shadowMap = gpu::sampledImage(targets_.shadowMap, targets_.shadow);

  occlusionInputs_ = setup.pool.createSet("Ambient occlusion", {exact(targets_.depth), exact(targets_.normals)});
  occlusion_ = gpu::createGraphicsPipeline(setup.device, "Ambient occlusion",
                                           {.vertex = shaders::fullscreen_vert,
                                            .fragment = shaders::occlusion_frag,
                                            .sets = {setup.frameLayout, occlusionInputs_.layout},
                                            .colours = {targets_.occlusion.format}});

  shaftInputs_ =
      setup.pool.createSet("Light shafts", {exact(targets_.depth), shadowMap, gpu::storageImage(targets_.lightShafts)});
  shafts_ = gpu::createComputePipeline(setup.device, "Light shafts", shaders::light_shafts_comp,
                                       {setup.frameLayout, shaftInputs_.layout});

  lightingInputs_ = setup.pool.createSet(
      "Deferred lighting", {exact(targets_.albedo), exact(targets_.normals), exact(targets_.glow),
                            exact(targets_.depth), shadowMap, smooth(targets_.occlusion), smooth(targets_.lightShafts),
                            smooth(targets_.reflection), gpu::sampledImage(targets_.noise, targets_.tiling)});
  lighting_ = gpu::createGraphicsPipeline(setup.device, "Deferred lighting",
                                          {.vertex = shaders::fullscreen_vert,
                                           .fragment = shaders::lighting_frag,
                                           .sets = {setup.frameLayout, lightingInputs_.layout},
                                           .colours = {targets_.hdr.format}});
}

void LightingPasses::record(gpu::Commands& commands, const gpu::DescriptorSet& frame) {
  const gpu::Label group(commands, "Lighting");
  {
    const gpu::RenderPass pass(commands, "Ambient occlusion",
                               {.colours = {{&targets_.occlusion}}, .sampled = {&targets_.depth, &targets_.normals}});
    commands.bind(occlusion_, {frame, occlusionInputs_});
    vkCmdDraw(commands.handle(), 3, 1, 0, 0);
  }
  {
    const gpu::Label label(commands, "Light shafts");
    commands.prepare(targets_.depth, gpu::kComputeSample);
    commands.prepare(targets_.shadowMap, gpu::kComputeSample);
    commands.prepare(targets_.lightShafts, gpu::kComputeStorage);
    commands.bind(shafts_, {frame, shaftInputs_});
    const VkExtent2D size = targets_.lightShafts.extent;
    vkCmdDispatch(commands.handle(), gpu::groupsFor(size.width, 8), gpu::groupsFor(size.height, 8), 1);
  }
  // Inefficiency: it loads what it then wholly overwrites.
  const gpu::RenderPass pass(
      commands, "Deferred lighting",
      {.colours = {{&targets_.hdr, VK_ATTACHMENT_LOAD_OP_LOAD}},
       .sampled = {&targets_.albedo, &targets_.normals, &targets_.glow, &targets_.depth, &targets_.shadowMap,
                   &targets_.occlusion, &targets_.lightShafts, &targets_.reflection}});
  commands.bind(lighting_, {frame, lightingInputs_});
  vkCmdDraw(commands.handle(), 3, 1, 0, 0);
}

}  // namespace demo
