// Draws one draw again into a mask, on the depth, stencil and inputs that it found.
#include "replay/engine/draw_variant.h"
#include "replay/engine/mask_pass.h"
#include "replay/engine/overlay.h"
#include "replay/engine/task_list.h"
#include "replay/model/command_state.h"
#include "replay/model/setters.h"
#include "replay/model/shader_stages.h"
#include "replay/spirv/fragment_mark.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using api::CallId;

// The draw, and what decides how it can be drawn again.
struct OverlaySubject {
  OverlaySubject(const model::Model& model, model::NodeIndex draw, OverlayKind kind)
      : bound(model::commandStateAt(model, draw)),
        begin(model.tree()[model.tree().renderPassAround(draw) + 1].call),
        pass(state::describeRenderPass(model, begin)),
        subpass(pass.subpasses.at(state::beginInfoOf(begin) ? model.tree().subpassAt(draw) : 0)) {
    for (const model::ShaderStage& stage : model::stagesOf(model, bound.shaders)) {
      lacksCode |= stage.code.empty();
      if (stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT && kind != OverlayKind::Wireframe && !stage.code.empty())
        fragment = spirv::Module::parse(stage.code);
    }
  }

  model::CommandState bound;
  api::Record begin;
  state::RenderPass pass;
  state::Subpass subpass;
  bool lacksCode = false;
  std::optional<spirv::Module> fragment;  // The program's, if the overlay runs it.
};

bool readsAttachments(const spirv::Module& module) {
  return std::ranges::any_of(module.declarations, [](const spirv::Instruction& each) {
    return each.op == SpvOpTypeImage && each[2] == SpvDimSubpassData;
  });
}

std::string whyUnavailable(const BatchContext& context, const OverlaySubject& subject, OverlayKind kind, bool hasRoom) {
  const VkPhysicalDeviceLimits& limits = context.device.properties.limits;
  const VkSampleCountFlagBits samples = subject.bound.fixed.samples;
  if (kind == OverlayKind::Wireframe && !context.device.features.fillModeNonSolid)
    return "The device lacks fillModeNonSolid, so it cannot draw a wireframe.";
  if (subject.lacksCode) return "The trace has no SPIR-V for this draw's shaders, so they cannot be changed.";
  if (!hasRoom)
    return text(
        "The fragment shader writes all {} colour attachments that the device has, which leaves none for the "
        "overlay.",
        limits.maxColorAttachments);
  if (!(limits.framebufferColorSampleCounts & samples))
    return text("The device has no colour attachments of {} samples.", uint32_t{samples});
  if (!state::beginInfoOf(subject.begin) && subject.fragment && readsAttachments(*subject.fragment))
    return "The fragment shader reads the attachments of dynamic rendering, which the overlay replaces.";
  for (const state::Subpass::Slot slot : {subject.subpass.depth, subject.subpass.stencil})
    if (slot && context.model.image(subject.pass.attachments[*slot].image)->samples != samples)
      return "The depth or stencil attachment does not keep each sample that the draw has.";
  return "";
}

std::vector<std::string> notesOn(const OverlaySubject& subject, OverlayKind kind) {
  const model::FixedState& fixed = subject.bound.fixed;
  if (fixed.rasterizerDiscard) return {"This draw discards its primitives before rasterisation."};
  if (kind == OverlayKind::DepthTest && !(subject.subpass.depth && (fixed.depthTest || fixed.depthBoundsTest)))
    return {"This draw has no depth test, so every fragment passes."};
  if (kind == OverlayKind::StencilTest && !(subject.subpass.stencil && fixed.stencilTest))
    return {"This draw has no stencil test, so every fragment passes."};
  return {};
}

// The mask's red says covered, and its green passed. Neither draw writes depth or stencil.
std::vector<DrawState> statesOf(const OverlaySubject& subject, OverlayKind kind, const MaskPass& pass) {
  DrawState passing;
  passing.withoutWrites();
  passing.target = pass.target();
  passing.blend = DrawState::Blend::Off;
  passing.writeMask = VK_COLOR_COMPONENT_R_BIT | VK_COLOR_COMPONENT_G_BIT;
  if (subject.fragment) {
    passing.mark = static_cast<uint32_t>(pass.target().colors.size() - 1);
  } else {
    passing.fragment = DrawState::Fragment::Plain;
  }
  if (kind == OverlayKind::Wireframe) {
    passing.polygonMode = VK_POLYGON_MODE_LINE;
    passing.sampleMask = UINT32_MAX;
    return {passing.withoutTests()};
  }
  DrawState covering = passing;
  covering.withoutTests().writeMask = VK_COLOR_COMPONENT_R_BIT;
  if (kind == OverlayKind::DepthTest) passing.stencilTest = false;
  if (kind == OverlayKind::StencilTest) passing.depthTest = passing.depthBoundsTest = false;
  return {covering, passing};
}

void drawInto(const BatchContext& context, const model::Step& batch, model::NodeIndex draw, const MaskPass& pass,
              const std::vector<DrawState>& states) {
  const device::Functions& vk = context.device.vk;
  const model::Tree& tree = context.model.tree();
  DrawVariants variants(context);
  context.device.transfer->run([&](VkCommandBuffer commands) {
    pass.record(commands, [&] {
      bool conditional = false;
      for (const model::NodeIndex setter : model::settersBefore(tree, batch, draw)) {
        const api::Record& call = tree[setter].call;
        if (call.call == CallId::CmdSetRayTracingPipelineStackSizeKHR) continue;
        conditional |= call.call == CallId::CmdBeginConditionalRenderingEXT;
        const api::RecordCopy copy(call, context.objects);
        *static_cast<VkCommandBuffer*>(const_cast<void*>(copy.record().arguments)) = commands;
        vk.invoke(copy.record());
      }
      for (const DrawState& state : states) variants.draw(commands, draw, {state});
      if (conditional) vk.call<api::CmdEndConditionalRenderingEXT>(commands);
    });
    context.objects.updateAddressTable(batch.node);
  });
}

Bytes mergeSamples(ByteSpan texels, size_t pixels, std::optional<uint32_t> sample) {
  if (sample) texels = texels.subspan(*sample * pixels * 2, pixels * 2);
  Bytes mask(pixels);
  for (; !texels.empty(); texels = texels.subspan(pixels * 2))
    for (size_t i = 0; i < pixels; ++i)
      mask[i] |= (texels[2 * i] ? OverlayMask::kCovered : 0) | (texels[(2 * i) + 1] ? OverlayMask::kPassed : 0);
  return mask;
}

OverlayMask run(const TaskContext& task, const OverlayTask& overlay) {
  const model::Step* batch = model::batchAround(task.model, overlay.draw);
  if (!batch || task.model.tree().renderPassAround(overlay.draw) == model::kRoot)
    fail(ErrorCode::InvalidParams, "{} is in no render pass", task.model.tree().path(overlay.draw));
  const OverlaySubject subject(task.model, overlay.draw, overlay.kind);
  const VkSampleCountFlagBits samples = subject.bound.fixed.samples;
  if (overlay.sample >= uint32_t{samples})
    fail(ErrorCode::InvalidParams, "there is no sample {}: the draw has {}", *overlay.sample,
         counted(samples, "sample"));

  task.result.passesRun += task.seeker.rerun(overlay.draw, overlay.draw - 1);
  const BatchContext context = task.replayer.contextOf(batch->device);
  const uint32_t attachments = context.device.properties.limits.maxColorAttachments;
  const std::optional<uint32_t> location =
      subject.fragment ? spirv::findMarkLocation(*subject.fragment, attachments) : 0U;
  if (std::string why = whyUnavailable(context, subject, overlay.kind, location.has_value()); !why.empty())
    return {.unavailable = std::move(why)};
  const MaskPass pass(context, overlay.draw, samples, location.value_or(0));
  const VkImageCreateInfo& mask = pass.mask();
  if (overlay.layer >= mask.arrayLayers)
    fail(ErrorCode::InvalidParams, "there is no layer {}: the draw renders to {}", overlay.layer,
         counted(mask.arrayLayers, "layer"));
  drawInto(context, *batch, overlay.draw, pass, statesOf(subject, overlay.kind, pass));
  return {
      .width = mask.extent.width,
      .height = mask.extent.height,
      .pixels = mergeSamples(pass.read(overlay.layer), size_t{mask.extent.width} * mask.extent.height, overlay.sample),
      .notes = notesOn(subject, overlay.kind)};
}

}  // namespace

void addOverlayTask(Tasks& tasks) { tasks.add<OverlayTask>(run); }

}  // namespace vkscope::engine
