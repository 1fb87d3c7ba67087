#include "plugins/compare/state_facts.h"

#include <algorithm>
#include <set>

#include "replay/api/structures.h"
#include "replay/state/render_pass.h"

namespace vkscope::plugins::compare {
namespace {

using api::idOf;

bool mentions(std::string_view name, std::initializer_list<const char*> words) {
  return std::ranges::any_of(words, [&](const char* word) { return name.find(word) != std::string_view::npos; });
}

void addFixedState(Writer& out, const model::FixedState& state) {
  for (const model::VertexBinding& each : state.vertexBindings)
    out.add(text("vertex binding {}", each.binding),
            text("stride {}{}", each.stride,
                 each.rate == VK_VERTEX_INPUT_RATE_VERTEX ? "" : text(" by instance, divisor {}", each.divisor)));
  out.number("attribute count", state.attributes.size());
  for (const VkVertexInputAttributeDescription& each : state.attributes)
    out.structure(text("attribute {}", each.location), "VkVertexInputAttributeDescription", &each);
  out.named("topology", "VkPrimitiveTopology", state.topology);
  out.number("primitiveRestartEnable", state.primitiveRestart);
  out.number("patchControlPoints", state.patchControlPoints);
  out.structures("viewport", "VkViewport", state.viewports);
  out.structures("scissor", "VkRect2D", state.scissors);
  out.number("negativeOneToOne", state.negativeOneToOne);
  out.number("depthClampEnable", state.depthClamp);
  if (state.depthClip) out.number("depthClipEnable", *state.depthClip);
  out.number("rasterizerDiscardEnable", state.rasterizerDiscard);
  out.named("polygonMode", "VkPolygonMode", state.polygonMode);
  out.named("cullMode", "VkCullModeFlags", state.cullMode);
  out.named("frontFace", "VkFrontFace", state.frontFace);
  out.add("depthBias", state.depthBias ? text("constant {}, slope {}, clamp {}", state.depthBiasConstant,
                                              state.depthBiasSlope, state.depthBiasClamp)
                                       : "off");
  out.number("lineWidth", state.lineWidth);
  out.number("rasterizationSamples", uint32_t{state.samples});
  out.add("sampleMask", text("{:#x}", state.sampleMask));
  out.number("sampleShadingEnable", state.sampleShading);
  out.number("alphaToCoverageEnable", state.alphaToCoverage);
  out.number("alphaToOneEnable", state.alphaToOne);
  out.number("depthTestEnable", state.depthTest);
  if (state.depthTest) {
    out.number("depthWriteEnable", state.depthWrite);
    out.named("depthCompareOp", "VkCompareOp", state.depthCompare);
  }
  out.add("depthBounds", state.depthBoundsTest ? text("{} to {}", state.minDepthBounds, state.maxDepthBounds) : "off");
  out.number("stencilTestEnable", state.stencilTest);
  if (state.stencilTest) {
    out.structure("front", "VkStencilOpState", &state.front);
    out.structure("back", "VkStencilOpState", &state.back);
  }
  out.add("logicOp", state.logicOpEnable ? api::valueName("VkLogicOp", state.logicOp) : "off");
  for (size_t i = 0; i < state.blend.size(); ++i) {
    VkPipelineColorBlendAttachmentState blend = state.blend[i];
    blend.colorWriteMask = state.writeMask(i);
    if (blend.blendEnable) {
      out.structure(text("color{}", i), "VkPipelineColorBlendAttachmentState", &blend);
    } else {
      out.number(text("color{}.blendEnable", i), false);
      out.named(text("color{}.colorWriteMask", i), "VkColorComponentFlags", blend.colorWriteMask);
    }
  }
  out.add("blendConstants", spellWords(bytesOf(&state.blendConstants)));
}

// Walks the call that made an object, and those that made its libraries.
class OtherStateFinder : public api::Visitor {
 public:
  OtherStateFinder(Writer& out, const model::Model& model) : out_(out), model_(model) {}

  void visit(api::Id id) {
    const state::Object* object = model_.find(id);
    if (!object || !object->creation || !seen_.insert(id).second) return;
    const uint64_t outer = std::exchange(index_, object->index);
    api::walk(*this, api::argumentsOf(object->creation.call), object->creation.arguments);
    index_ = outer;
  }

  void enter(const api::Frame& frame, const api::Shape&) {
    if (!isOwn(frame)) return;
    const std::string_view name = frame.type->name;
    if (name == "VkPipelineMultisampleStateCreateInfo") {
      const auto& samples = frame.as<VkPipelineMultisampleStateCreateInfo>();
      if (samples.sampleShadingEnable) out_.number("minSampleShading", samples.minSampleShading);
    } else if (name == "VkPipelineLibraryCreateInfoKHR") {
      const auto& linked = frame.as<VkPipelineLibraryCreateInfoKHR>();
      for (uint32_t i = 0; linked.pLibraries && i < linked.libraryCount; ++i) visit(idOf(linked.pLibraries[i]));
    } else if (frame.object == chained_ && mentions(name, {"StateCreateInfo", "Robustness", "RequiredSubgroupSize"}) &&
               !mentions(name, {"Divisor", "DepthClip"})) {
      out_.link(*frame.type, frame.object);
    }
  }
  const api::Type* followChain(void*& pointer) {
    chained_ = pointer;
    return Visitor::followChain(pointer);
  }

 private:
  // One call may make many.
  bool isOwn(const api::Frame& frame) const {
    const api::Frame* info = &frame;
    while (info->parent && info->parent->parent) info = info->parent;
    return info->index == index_;
  }

  Writer& out_;
  const model::Model& model_;
  std::set<api::Id> seen_;
  uint64_t index_ = 0;
  const void* chained_ = nullptr;
};

void addAttachment(Writer& out, const std::string& name, VkAttachmentLoadOp load, VkAttachmentStoreOp store,
                   VkImageAspectFlags aspect, const VkClearValue* clear) {
  out.named(name + " loadOp", "VkAttachmentLoadOp", load);
  out.named(name + " storeOp", "VkAttachmentStoreOp", store);
  if (load != VK_ATTACHMENT_LOAD_OP_CLEAR || !clear) return;
  const ByteSpan all = bytesOf(clear);
  out.add(name + " clear value", spellWords(aspect == VK_IMAGE_ASPECT_DEPTH_BIT     ? all.first(4)
                                            : aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? all.subspan(4, 4)
                                                                                    : all));
}

void addRendering(Writer& out, const VkRenderingInfo& info) {
  out.structure("renderArea", "VkRect2D", &info.renderArea);
  out.number("layerCount", info.layerCount);
  out.number("viewMask", info.viewMask);
  const auto add = [&](const std::string& name, const VkRenderingAttachmentInfo* each, VkImageAspectFlags aspect) {
    if (!each || !each->imageView) return;
    out.object(name, idOf(each->imageView));
    if (each->resolveMode) {
      out.object(name + " resolve", idOf(each->resolveImageView));
      out.named(name + " resolveMode", "VkResolveModeFlagBits", each->resolveMode);
    }
    addAttachment(out, name, each->loadOp, each->storeOp, aspect, &each->clearValue);
  };
  for (uint32_t i = 0; i < info.colorAttachmentCount; ++i)
    add(text("color{}", i), &info.pColorAttachments[i], VK_IMAGE_ASPECT_COLOR_BIT);
  add("depth", info.pDepthAttachment, VK_IMAGE_ASPECT_DEPTH_BIT);
  add("stencil", info.pStencilAttachment, VK_IMAGE_ASPECT_STENCIL_BIT);
}

template <class Info>
void addDependencies(Writer& out, const char* type, const Info& info) {
  const auto all = api::items(info.pDependencies, info.dependencyCount);
  out.structures("dependency", type, std::vector(all.begin(), all.end()));
}

void addSubpasses(Writer& out, const VkRenderPassBeginInfo& info, const state::RenderPass& pass) {
  out.structure("renderArea", "VkRect2D", &info.renderArea);
  out.number("subpassCount", pass.subpasses.size());
  const auto slotsOf = [&](const std::vector<state::Subpass::Slot>& slots) {
    std::string list;
    for (const state::Subpass::Slot& slot : slots)
      list += (list.empty() ? "" : " ") + (slot ? std::to_string(pass.attachments[*slot].slot) : "unused");
    return list.empty() ? "none" : list;
  };
  for (size_t i = 0; i < pass.subpasses.size(); ++i) {
    const state::Subpass& each = pass.subpasses[i];
    out.add(text("subpass {} colors", i), slotsOf(each.colors));
    out.add(text("subpass {} resolves", i), slotsOf(each.resolves));
    out.add(text("subpass {} depth and stencil", i), slotsOf({each.depth, each.stencil}));
    out.number(text("subpass {} viewMask", i), each.viewMask);
  }
  for (const state::Attachment& each : pass.attachments) {
    const VkImageAspectFlags aspect = each.range.aspectMask;
    const std::string name =
        text("attachment {}{}", each.slot, aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? " stencil" : "");
    out.object(name, each.image,
               each.range.baseMipLevel || each.range.baseArrayLayer
                   ? text(", mip {}, layer {}", each.range.baseMipLevel, each.range.baseArrayLayer)
                   : "");
    addAttachment(out, name, each.loadOp, each.storeOp, aspect,
                  info.pClearValues && each.slot < info.clearValueCount ? &info.pClearValues[each.slot] : nullptr);
  }
}

}  // namespace

void addDrawState(Writer& out, const model::Model& model, const model::CommandState& state) {
  addFixedState(out, state.fixed);
  for (const auto& [which, setter] : state.dynamic) {
    if (setter == model::kRoot ||
        !mentions(api::valueName("VkDynamicState", which),
                  {"CONSERVATIVE", "OVERESTIMATION", "LINE_STIPPLE", "LINE_RASTERIZATION", "PROVOKING",
                   "SAMPLE_LOCATIONS", "SHADING_RATE", "DISCARD_RECTANGLE", "DOMAIN_ORIGIN", "STREAM", "BLEND_ADVANCED",
                   "FEEDBACK_LOOP", "CLAMP_RANGE", "_NV"}))
      continue;
    const api::Record& call = model.tree()[setter].call;
    const std::string name(api::nameOf(call));
    out.addOptional(name, "called");
    out.structure(name, api::argumentsOf(call.call), call.arguments);
  }
}

void addOtherState(Writer& out, const model::Model& model, api::Id object) {
  OtherStateFinder(out, model).visit(object);
}

void addRenderPass(Writer& out, const model::Model& model, const api::Record& begin) {
  if (const VkRenderPassBeginInfo* info = state::beginInfoOf(begin)) {
    addSubpasses(out, *info, state::describeRenderPass(model, begin));
    // They stand for barriers.
    const Weight own = std::exchange(out.weight, Weight::Effect);
    if (const auto* first = model.infoOf<api::CreateRenderPass>(info->renderPass))
      addDependencies(out, "VkSubpassDependency", *first);
    if (const auto* second = model.infoOf<api::CreateRenderPass2>(info->renderPass))
      addDependencies(out, "VkSubpassDependency2", *second);
    out.weight = own;
  } else if (const auto* dynamic = begin.get<api::CmdBeginRendering>()) {
    addRendering(out, *dynamic->pRenderingInfo);
  }
}

}  // namespace vkscope::plugins::compare
