#include "demo/post_passes.h"

#include "shaders.h"

namespace demo {
namespace {

constexpr uint32_t kMeterSide = 32;  // The exposure meter reads this many cells each way.

}  // namespace

PostPasses::PostPasses(const Setup& setup)
    : targets_(setup.targets),
      luminance_(gpu::createBuffer(setup.device, "Luminance grid", sizeof(float) * kMeterSide * kMeterSide,
                                   VK_BUFFER_USAGE_STORAGE_BUFFER_BIT)),
      meterInputs_(setup.pool.createSet(
          "Meter exposure", {gpu::sampledImage(targets_.hdr, targets_.linear), gpu::storageBuffer(luminance_)})),
      meter_(
          gpu::createComputePipeline(setup.device, "Meter exposure", shaders::exposure_comp, {meterInputs_.layout})) {
  const auto filter = [&](const std::string& name, const std::vector<gpu::Image*>& sources, gpu::Attachment target) {
    std::vector<gpu::Binding> bindings;
    bindings.reserve(sources.size());
    for (const gpu::Image* source : sources) bindings.push_back(gpu::sampledImage(*source, targets_.linear));
    return Filter{.name = name,
                  .inputs = setup.pool.createSet(name, bindings),
                  .pass = {.colours = {target}, .sampled = sources}};
  };
  // A filter that loads its target adds to it.
  const auto pipeline = [&](const std::string& name, const gpu::Shader& shader, const Filter& user) {
    const gpu::Attachment& target = user.pass.colours[0];
    return gpu::createGraphicsPipeline(setup.device, name,
                                       {.vertex = shaders::fullscreen_vert,
                                        .fragment = shader,
                                        .sets = {user.inputs.layout},
                                        .colours = {target.image->format},
                                        .additive = target.load == VK_ATTACHMENT_LOAD_OP_LOAD});
  };

  auto& levels = targets_.bloom;
  const auto ratio = [](uint32_t level) { return "1:" + std::to_string(2U << level); };
  for (uint32_t level = 0; level < kBloomLevels; ++level)
    bloom_.push_back(
        filter("Downsample to " + ratio(level), {level == 0 ? &targets_.hdr : &levels[level - 1]}, {&levels[level]}));
  for (uint32_t level = kBloomLevels - 1; level-- > 0;)
    bloom_.push_back(
        filter("Upsample to " + ratio(level), {&levels[level + 1]}, {&levels[level], VK_ATTACHMENT_LOAD_OP_LOAD}));
  const gpu::Pipeline down = pipeline("Downsample", shaders::bloom_down_frag, bloom_.front());
  const gpu::Pipeline up = pipeline("Upsample", shaders::bloom_up_frag, bloom_.back());
  for (size_t i = 0; i < bloom_.size(); ++i) bloom_[i].pipeline = i < kBloomLevels ? down : up;

  toneMapping_ = filter("Tone mapping", {&targets_.hdr, levels.data()}, {&targets_.toneMapped});
  toneMapping_.pipeline = pipeline(toneMapping_.name, shaders::tone_mapping_frag, toneMapping_);
  antiAliasing_ = filter("Anti-aliasing", {&targets_.toneMapped}, {&targets_.finalImage});
  antiAliasing_.pipeline = pipeline(antiAliasing_.name, shaders::anti_aliasing_frag, antiAliasing_);
}

void PostPasses::run(gpu::Commands& commands, const Filter& filter) {
  const gpu::RenderPass pass(commands, filter.name, filter.pass);
  commands.bind(filter.pipeline, {filter.inputs});
  vkCmdDraw(commands.handle(), 3, 1, 0, 0);
}

void PostPasses::record(gpu::Commands& commands) {
  const gpu::Label group(commands, "Post-processing");
  {
    // Inefficiency: tone mapping has a fixed exposure, so nothing reads the result.
    const gpu::Label label(commands, "Meter exposure");
    commands.prepare(targets_.hdr, gpu::kComputeSample);
    commands.barrier(luminance_, gpu::kComputeStorage, gpu::kComputeStorage);
    commands.bind(meter_, {meterInputs_});
    vkCmdDispatch(commands.handle(), kMeterSide / 8, kMeterSide / 8, 1);
  }
  {
    const gpu::Label label(commands, "Bloom");
    for (const Filter& filter : bloom_) run(commands, filter);
  }
  run(commands, toneMapping_);
  run(commands, antiAliasing_);
}

}  // namespace demo
