// The stages from input assembly to the depth test, as the device counts them, and the state behind each.

#include "plugins/inspector/invisible/inquiry.h"
#include "replay/engine/funnel.h"
#include "replay/engine/task.h"
#include "replay/model/shader_stages.h"

namespace vkscope::plugins::inspector {
namespace {

using api::valueName;

std::string describe(const VkRect2D& rect) {
  return text("{}×{} at {}, {}", rect.extent.width, rect.extent.height, rect.offset.x, rect.offset.y);
}

// "its 64 samples"
std::string its(uint64_t samples) { return samples == 1 ? "its only sample" : text("all {} of its samples", samples); }

bool missesArea(const VkViewport& viewport, const VkRect2D& area) {
  const auto misses = [](float start, float length, double from, double size) {
    return !(std::max<double>(std::min(start, start + length), from) <
             std::min<double>(std::max(start, start + length), from + size));
  };
  return misses(viewport.x, viewport.width, area.offset.x, area.extent.width) ||
         misses(viewport.y, viewport.height, area.offset.y, area.extent.height);
}

void blameRasterizer(Inquiry& inquiry) {
  const model::FixedState& fixed = inquiry.state.fixed;
  if (!std::ranges::all_of(fixed.viewports, [&](const auto& each) { return missesArea(each, inquiry.renderArea); }))
    return explainNoSamples(inquiry);
  inquiry.blame(Cause::Viewport, "The viewport is empty, or lies outside the render area.",
                "Set a viewport that overlaps the render area. With a negative height, y is the bottom edge.");
  const VkViewport first = fixed.viewports.empty() ? VkViewport{} : fixed.viewports[0];
  inquiry.addState("viewport", text("{}×{} at {}, {}", first.width, first.height, first.x, first.y),
                   {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT});
  inquiry.addFact("renderArea", describe(inquiry.renderArea));
  inquiry.addStage("rasterizer", "Rasteriser", 0, "samples");
}

void blameCulling(Inquiry& inquiry, uint64_t before) {
  const model::FixedState& fixed = inquiry.state.fixed;
  const bool flipped = !fixed.viewports.empty() && fixed.viewports[0].height < 0;
  inquiry.blame(
      Cause::Culled, text("Face culling removes every triangle in view, and so {}.", its(before)),
      text("Check the winding against frontFace. A mirroring transform reverses it, and so does a flipped y{}.",
           flipped ? ", as this viewport's negative height gives" : ""));
  inquiry.addState("cullMode", valueName("VkCullModeFlags", fixed.cullMode), {VK_DYNAMIC_STATE_CULL_MODE});
  inquiry.addState("frontFace", valueName("VkFrontFace", fixed.frontFace), {VK_DYNAMIC_STATE_FRONT_FACE});
  inquiry.linkGeometry();
}

void blameScissor(Inquiry& inquiry, uint64_t before) {
  inquiry.blame(Cause::Scissor, text("The scissor test rejects {}.", its(before)),
                "Check the rectangle, which counts from the top left, and whether an earlier draw left it set.");
  for (const VkRect2D& each : inquiry.state.fixed.scissors)
    inquiry.addState("scissor", describe(each), {VK_DYNAMIC_STATE_SCISSOR, VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT});
  inquiry.addFact("renderArea", describe(inquiry.renderArea));
}

void blameSampleMask(Inquiry& inquiry, uint64_t before) {
  const model::FixedState& fixed = inquiry.state.fixed;
  inquiry.blame(Cause::SampleMask, text("The sample mask removes {}.", its(before)),
                "Give the mask a bit for each sample, or leave pSampleMask null.");
  inquiry.addState("sampleMask", text("{:#x}", static_cast<uint32_t>(fixed.sampleMask)),
                   {VK_DYNAMIC_STATE_SAMPLE_MASK_EXT});
  inquiry.addState("rasterizationSamples", std::to_string(fixed.samples), {VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT});
}

void blameShader(Inquiry& inquiry, uint64_t before) {
  const bool byAlpha = inquiry.state.fixed.alphaToCoverage;
  inquiry.blame(Cause::Discard,
                text("The fragment shader {} {}.",
                     byAlpha ? "discards, or gives too low an alpha to cover," : "discards", its(before)),
                "Look at what its discard, alpha or gl_SampleMask depends on, such as a texture's alpha.");
  if (byAlpha) inquiry.addState("alphaToCoverageEnable", "true", {VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT});
  for (const api::Id shader : inquiry.state.shaders)
    for (const auto& each : model::stagesOf(inquiry.model, {shader}))
      if (each.stage == VK_SHADER_STAGE_FRAGMENT_BIT) inquiry.linkObject("Fragment shader", shader).stage = "fragment";
}

void blameDepthBounds(Inquiry& inquiry, uint64_t before) {
  const model::FixedState& fixed = inquiry.state.fixed;
  inquiry.blame(Cause::DepthBounds, text("The depth bounds test rejects {}.", its(before)),
                "The bounds apply to the depth that is already in the attachment, not to the draw's own.");
  inquiry.addState("depthBounds", text("{} to {}", fixed.minDepthBounds, fixed.maxDepthBounds),
                   {VK_DYNAMIC_STATE_DEPTH_BOUNDS});
  inquiry.linkAttachment("Depth", inquiry.subpass.depth);
}

void blameStencil(Inquiry& inquiry, uint64_t before) {
  const model::FixedState& fixed = inquiry.state.fixed;
  inquiry.blame(Cause::Stencil, text("The stencil test rejects {}.", its(before)),
                "Compare the reference with the stencil attachment's values under the draw.");
  const auto add = [&](const char* name, VkDynamicState which, const auto& words) {
    const std::string front = words(fixed.front);
    const std::string back = words(fixed.back);
    inquiry.addState(name, front == back ? front : text("{} (front), {} (back)", front, back), {which});
  };
  using Face = const VkStencilOpState&;
  add("compareOp", VK_DYNAMIC_STATE_STENCIL_OP, [](Face face) { return valueName("VkCompareOp", face.compareOp); });
  add("reference", VK_DYNAMIC_STATE_STENCIL_REFERENCE, [](Face face) { return std::to_string(face.reference); });
  add("compareMask", VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK, [](Face face) { return text("{:#x}", face.compareMask); });
  inquiry.linkAttachment("Stencil", inquiry.subpass.stencil);
}

void blameDepth(Inquiry& inquiry, uint64_t before) {
  const model::FixedState& fixed = inquiry.state.fixed;
  inquiry.blame(Cause::Depth, text("The depth test rejects {}.", its(before)),
                "Something drawn earlier is in front, or the comparison does not suit the clear value. The history of "
                "a pixel under the draw tells which.");
  inquiry.addState("depthCompareOp", valueName("VkCompareOp", fixed.depthCompare), {VK_DYNAMIC_STATE_DEPTH_COMPARE_OP});
  if (fixed.depthBias)
    inquiry.addState("depthBias", text("{}, slope {}", fixed.depthBiasConstant, fixed.depthBiasSlope),
                     {VK_DYNAMIC_STATE_DEPTH_BIAS});
  if (!fixed.viewports.empty() && (fixed.viewports[0].minDepth != 0 || fixed.viewports[0].maxDepth != 1))
    inquiry.addState("viewport depth", text("{} to {}", fixed.viewports[0].minDepth, fixed.viewports[0].maxDepth),
                     {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT});
  inquiry.linkAttachment("Depth", inquiry.subpass.depth);
}

bool checkPrimitives(Inquiry& inquiry, const engine::Funnel& funnel) {
  const model::FixedState& fixed = inquiry.state.fixed;
  if (funnel.vertices && !inquiry.addStage("vertices", "Vertices", *funnel.vertices, "vertices")) {
    inquiry.blame(Cause::ZeroCount, "The draw has no vertices.",
                  "Look at its arguments, and at whether every index is the one that restarts a primitive.");
    return false;
  }
  // With the rasteriser off, a device need not count primitives.
  if (fixed.rasterizerDiscard) {
    inquiry.blame(Cause::RasterizerDiscard, "The rasteriser is off, so every primitive is discarded.",
                  "Set rasterizerDiscardEnable to false, unless the draw is only for what its vertex stages write.");
    inquiry.addState("rasterizerDiscardEnable", "true", {VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE});
    return inquiry.addStage("rasterizer", "Rasteriser", 0, "samples");
  }
  // Nor is it sure to count primitives that it rejects early, so explainNoSamples has the last word on none.
  if (funnel.primitives.value_or(0)) inquiry.addStage("primitives", "Primitives", *funnel.primitives, "primitives");
  if (!funnel.rasterised) blameRasterizer(inquiry);
  return funnel.rasterised != 0;
}

}  // namespace

bool checkPipeline(Inquiry& inquiry) {
  const engine::Funnel funnel = engine::runTask(inquiry.worker, engine::FunnelTask{inquiry.draw, inquiry.renderArea},
                                                inquiry.monitor, &inquiry.answer.warnings);
  if (!funnel.precise)
    inquiry.answer.warnings.emplace_back(
        "The device lacks occlusionQueryPrecise, so a count of samples only tells none from some.");
  if (!checkPrimitives(inquiry, funnel)) return false;

  const model::FixedState& fixed = inquiry.state.fixed;
  const bool testsDepth = fixed.depthTest && inquiry.subpass.depth;
  const uint64_t everySample = (uint64_t{1} << std::min<uint32_t>(fixed.samples, 32)) - 1;
  // With early tests forced, the draw's own count includes what its shader then discards.
  const uint64_t passed = std::min(funnel.passed, funnel.afterDepthBounds);
  // A draw can change the outcome of its own stencil tests, which only its own count shows.
  const uint64_t afterStencil = testsDepth ? std::max(funnel.afterStencil, passed) : passed;

  struct Stage {
    const char* id;
    const char* title;
    uint64_t left;
    bool on;
    void (*blame)(Inquiry&, uint64_t before);
  };
  uint64_t before = funnel.rasterised;
  inquiry.addStage("rasterizer", "Rasteriser", before, "samples");
  for (const Stage& stage : std::initializer_list<Stage>{
           {"culling", "Face culling", funnel.afterCulling, fixed.cullMode != VK_CULL_MODE_NONE, blameCulling},
           {"scissor", "Scissor", funnel.afterScissor, true, blameScissor},
           {"sampleMask", "Sample mask", funnel.afterSampleMask, (~fixed.sampleMask & everySample) != 0,
            blameSampleMask},
           {"shader", "Fragment shader", funnel.afterShader, true, blameShader},
           {"depthBounds", "Depth bounds", funnel.afterDepthBounds, fixed.depthBoundsTest && inquiry.subpass.depth,
            blameDepthBounds},
           {"stencil", "Stencil test", afterStencil, fixed.stencilTest && inquiry.subpass.stencil, blameStencil},
           {"depth", "Depth test", passed, testsDepth, blameDepth}}) {
    if (!inquiry.addStage(stage.id, stage.title, stage.on ? stage.left : before, "samples", !stage.on)) {
      stage.blame(inquiry, before);
      return false;
    }
    before = inquiry.answer.stages.back().count;
  }
  return true;
}

}  // namespace vkscope::plugins::inspector
