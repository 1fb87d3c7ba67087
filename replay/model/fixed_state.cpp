#include "replay/model/fixed_state.h"

#include <algorithm>
#include <set>

#include "replay/api/structures.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::model {
namespace {

using api::findChained;
using api::items;

// Past any device's limits, so only a damaged trace reaches it.
constexpr uint32_t kMostElements = 256;

constexpr VkFlags kVertexInput = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
constexpr VkFlags kPreRasterization = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
constexpr VkFlags kFragmentShader = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
constexpr VkFlags kFragmentOutput = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;

// A library's word on a state counts only if the library holds that state.
VkFlags subsetsOf(VkDynamicState state) {
  const std::string name = api::valueName("VkDynamicState", state);
  const auto mentions = [&](std::initializer_list<const char*> words) {
    return std::ranges::any_of(words, [&](const char* word) { return name.find(word) != std::string::npos; });
  };
  if (mentions({"VERTEX_INPUT", "PRIMITIVE_"})) return kVertexInput;
  if (mentions({"STENCIL", "DEPTH_TEST", "DEPTH_WRITE", "DEPTH_COMPARE", "DEPTH_BOUNDS"})) return kFragmentShader;
  if (mentions({"SAMPLE", "ALPHA_TO"})) return kFragmentShader | kFragmentOutput;
  if (mentions({"COLOR_", "BLEND", "LOGIC_OP", "FEEDBACK_LOOP"})) return kFragmentOutput;
  return mentions({"SHADING_RATE"}) ? kPreRasterization | kFragmentShader : kPreRasterization;
}

uint64_t maskOf(const VkSampleMask* words, VkSampleCountFlagBits samples) {
  if (!words) return UINT64_MAX;
  return words[0] | (samples > VK_SAMPLE_COUNT_32_BIT ? uint64_t{words[1]} << 32 : 0);
}

VertexBinding& bindingOf(FixedState& state, uint32_t number) {
  const auto found = std::ranges::find(state.vertexBindings, number, &VertexBinding::binding);
  return found != state.vertexBindings.end() ? *found : state.vertexBindings.emplace_back(VertexBinding{number});
}

void takeInputs(const VkGraphicsPipelineCreateInfo& info, FixedState& state) {
  if (const auto* input = info.pVertexInputState) {
    for (const auto& each : items(input->pVertexBindingDescriptions, input->vertexBindingDescriptionCount))
      bindingOf(state, each.binding) = {each.binding, each.stride, each.inputRate};
    const auto attributes = items(input->pVertexAttributeDescriptions, input->vertexAttributeDescriptionCount);
    state.attributes.assign(attributes.begin(), attributes.end());
    if (const auto* divisors = findChained<VkPipelineVertexInputDivisorStateCreateInfoEXT>(
            input->pNext, VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_DIVISOR_STATE_CREATE_INFO_EXT))
      for (const auto& each : items(divisors->pVertexBindingDivisors, divisors->vertexBindingDivisorCount))
        bindingOf(state, each.binding).divisor = each.divisor;
  }
  if (const auto* assembly = info.pInputAssemblyState) {
    state.topology = assembly->topology;
    state.primitiveRestart = assembly->primitiveRestartEnable;
  }
  if (info.pTessellationState) state.patchControlPoints = info.pTessellationState->patchControlPoints;
}

template <class T>
void take(const T* given, uint32_t count, std::vector<T>& all) {
  all.resize(std::min(count, kMostElements));
  if (given) std::copy_n(given, all.size(), all.begin());
}

void takeRasterization(const VkGraphicsPipelineCreateInfo& info, FixedState& state) {
  if (const auto* view = info.pViewportState) {
    take(view->pViewports, view->viewportCount, state.viewports);
    take(view->pScissors, view->scissorCount, state.scissors);
    if (const auto* control = findChained<VkPipelineViewportDepthClipControlCreateInfoEXT>(
            view->pNext, VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_DEPTH_CLIP_CONTROL_CREATE_INFO_EXT))
      state.negativeOneToOne = control->negativeOneToOne;
  }
  if (const auto* raster = info.pRasterizationState) {
    state.depthClamp = raster->depthClampEnable;
    state.rasterizerDiscard = raster->rasterizerDiscardEnable;
    state.polygonMode = raster->polygonMode;
    state.cullMode = raster->cullMode;
    state.frontFace = raster->frontFace;
    state.depthBias = raster->depthBiasEnable;
    state.depthBiasConstant = raster->depthBiasConstantFactor;
    state.depthBiasClamp = raster->depthBiasClamp;
    state.depthBiasSlope = raster->depthBiasSlopeFactor;
    state.lineWidth = raster->lineWidth;
    if (const auto* clip = findChained<VkPipelineRasterizationDepthClipStateCreateInfoEXT>(
            raster->pNext, VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT))
      state.depthClip = clip->depthClipEnable != VK_FALSE;
  }
}

void takeFragments(const VkGraphicsPipelineCreateInfo& info, FixedState& state) {
  if (const auto* samples = info.pMultisampleState) {
    state.samples = samples->rasterizationSamples;
    state.sampleMask = maskOf(samples->pSampleMask, samples->rasterizationSamples);
    state.sampleShading = samples->sampleShadingEnable;
    state.alphaToCoverage = samples->alphaToCoverageEnable;
    state.alphaToOne = samples->alphaToOneEnable;
  }
  if (const auto* tests = info.pDepthStencilState) {
    state.depthTest = tests->depthTestEnable;
    state.depthWrite = tests->depthWriteEnable;
    state.depthCompare = tests->depthCompareOp;
    state.depthBoundsTest = tests->depthBoundsTestEnable;
    state.minDepthBounds = tests->minDepthBounds;
    state.maxDepthBounds = tests->maxDepthBounds;
    state.stencilTest = tests->stencilTestEnable;
    state.front = tests->front;
    state.back = tests->back;
  }
  if (const auto* blend = info.pColorBlendState) {
    state.logicOpEnable = blend->logicOpEnable;
    state.logicOp = blend->logicOp;
    take(blend->pAttachments, blend->pAttachments ? blend->attachmentCount : 0, state.blend);
    std::ranges::copy(blend->blendConstants, state.blendConstants);
    if (const auto* writes = findChained<VkPipelineColorWriteCreateInfoEXT>(
            blend->pNext, VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT))
      take(writes->pColorWriteEnables, writes->attachmentCount, state.colorWrites);
  }
}

// Gives `set` each element that a command names, with its value.
template <class T, class Value, class Set>
void setEach(std::vector<T>& all, uint32_t first, std::span<const Value> values, Set set) {
  if (first + values.size() > kMostElements) return;
  if (all.size() < first + values.size()) all.resize(first + values.size());
  for (size_t i = 0; i < values.size(); ++i) set(all[first + i], values[i]);
}

constexpr auto kAssign = [](auto& to, const auto& from) { to = from; };

template <class Equation>
void setEquation(VkPipelineColorBlendAttachmentState& to, const Equation& from) {
  to.srcColorBlendFactor = from.srcColorBlendFactor;
  to.dstColorBlendFactor = from.dstColorBlendFactor;
  to.colorBlendOp = from.colorBlendOp;
  to.srcAlphaBlendFactor = from.srcAlphaBlendFactor;
  to.dstAlphaBlendFactor = from.dstAlphaBlendFactor;
  to.alphaBlendOp = from.alphaBlendOp;
}

template <class Ops>
void setStencilOps(VkStencilOpState& to, const Ops& from) {
  to.failOp = from.failOp;
  to.passOp = from.passOp;
  to.depthFailOp = from.depthFailOp;
  to.compareOp = from.compareOp;
}

void applyArrays(const api::Record& command, FixedState& state) {
  if (const auto* set = command.get<api::CmdSetViewport>())
    setEach(state.viewports, set->firstViewport, items(set->pViewports, set->viewportCount), kAssign);
  if (const auto* set = command.get<api::CmdSetScissor>())
    setEach(state.scissors, set->firstScissor, items(set->pScissors, set->scissorCount), kAssign);
  if (const auto* set = command.get<api::CmdSetViewportWithCount>())
    take(set->pViewports, set->viewportCount, state.viewports);
  if (const auto* set = command.get<api::CmdSetScissorWithCount>())
    take(set->pScissors, set->scissorCount, state.scissors);
  if (const auto* set = command.get<api::CmdSetColorWriteEnableEXT>())
    take(set->pColorWriteEnables, set->attachmentCount, state.colorWrites);
  if (const auto* set = command.get<api::CmdSetColorBlendEnableEXT>())
    setEach(state.blend, set->firstAttachment, items(set->pColorBlendEnables, set->attachmentCount),
            [](auto& to, VkBool32 on) { to.blendEnable = on; });
  if (const auto* set = command.get<api::CmdSetColorBlendEquationEXT>())
    setEach(state.blend, set->firstAttachment, items(set->pColorBlendEquations, set->attachmentCount),
            setEquation<VkColorBlendEquationEXT>);
  if (const auto* set = command.get<api::CmdSetColorWriteMaskEXT>())
    setEach(state.blend, set->firstAttachment, items(set->pColorWriteMasks, set->attachmentCount),
            [](auto& to, VkFlags mask) { to.colorWriteMask = mask; });
  if (const auto* bind = command.get<api::CmdBindVertexBuffers2>())
    for (uint32_t i = 0; bind->pStrides && i < std::min(bind->bindingCount, kMostElements); ++i)
      bindingOf(state, bind->firstBinding + i).stride = static_cast<uint32_t>(bind->pStrides[i]);
  if (const auto* set = command.get<api::CmdSetVertexInputEXT>()) {
    state.vertexBindings.clear();
    state.attributes.clear();
    for (const auto& each : items(set->pVertexBindingDescriptions, set->vertexBindingDescriptionCount))
      state.vertexBindings.push_back({each.binding, each.stride, each.inputRate, each.divisor});
    for (const auto& each : items(set->pVertexAttributeDescriptions, set->vertexAttributeDescriptionCount))
      state.attributes.push_back({each.location, each.binding, each.format, each.offset});
  }
}

void applyStencil(const api::Record& command, VkStencilFaceFlags face, VkStencilOpState& state) {
  if (const auto* set = command.get<api::CmdSetStencilOp>(); set && (set->faceMask & face)) setStencilOps(state, *set);
  if (const auto* set = command.get<api::CmdSetStencilCompareMask>(); set && (set->faceMask & face))
    state.compareMask = set->compareMask;
  if (const auto* set = command.get<api::CmdSetStencilWriteMask>(); set && (set->faceMask & face))
    state.writeMask = set->writeMask;
  if (const auto* set = command.get<api::CmdSetStencilReference>(); set && (set->faceMask & face))
    state.reference = set->reference;
}

// Visits each state that is one member, set by one argument of one command.
template <class Visit>
void forEachSimpleState(Visit visit) {
  using S = FixedState;
  using namespace api;
  visit(VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY, &S::topology, &CmdSetPrimitiveTopology::primitiveTopology);
  visit(VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE, &S::primitiveRestart,
        &CmdSetPrimitiveRestartEnable::primitiveRestartEnable);
  visit(VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT, &S::patchControlPoints,
        &CmdSetPatchControlPointsEXT::patchControlPoints);
  visit(VK_DYNAMIC_STATE_DEPTH_CLIP_NEGATIVE_ONE_TO_ONE_EXT, &S::negativeOneToOne,
        &CmdSetDepthClipNegativeOneToOneEXT::negativeOneToOne);
  visit(VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT, &S::depthClamp, &CmdSetDepthClampEnableEXT::depthClampEnable);
  visit(VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT, &S::depthClip, &CmdSetDepthClipEnableEXT::depthClipEnable);
  visit(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE, &S::rasterizerDiscard,
        &CmdSetRasterizerDiscardEnable::rasterizerDiscardEnable);
  visit(VK_DYNAMIC_STATE_POLYGON_MODE_EXT, &S::polygonMode, &CmdSetPolygonModeEXT::polygonMode);
  visit(VK_DYNAMIC_STATE_CULL_MODE, &S::cullMode, &CmdSetCullMode::cullMode);
  visit(VK_DYNAMIC_STATE_FRONT_FACE, &S::frontFace, &CmdSetFrontFace::frontFace);
  visit(VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE, &S::depthBias, &CmdSetDepthBiasEnable::depthBiasEnable);
  visit(VK_DYNAMIC_STATE_DEPTH_BIAS, &S::depthBiasConstant, &CmdSetDepthBias::depthBiasConstantFactor);
  visit(VK_DYNAMIC_STATE_DEPTH_BIAS, &S::depthBiasClamp, &CmdSetDepthBias::depthBiasClamp);
  visit(VK_DYNAMIC_STATE_DEPTH_BIAS, &S::depthBiasSlope, &CmdSetDepthBias::depthBiasSlopeFactor);
  visit(VK_DYNAMIC_STATE_LINE_WIDTH, &S::lineWidth, &CmdSetLineWidth::lineWidth);
  visit(VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT, &S::samples, &CmdSetRasterizationSamplesEXT::rasterizationSamples);
  visit(VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT, &S::alphaToCoverage,
        &CmdSetAlphaToCoverageEnableEXT::alphaToCoverageEnable);
  visit(VK_DYNAMIC_STATE_ALPHA_TO_ONE_ENABLE_EXT, &S::alphaToOne, &CmdSetAlphaToOneEnableEXT::alphaToOneEnable);
  visit(VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, &S::depthTest, &CmdSetDepthTestEnable::depthTestEnable);
  visit(VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, &S::depthWrite, &CmdSetDepthWriteEnable::depthWriteEnable);
  visit(VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, &S::depthCompare, &CmdSetDepthCompareOp::depthCompareOp);
  visit(VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE, &S::depthBoundsTest,
        &CmdSetDepthBoundsTestEnable::depthBoundsTestEnable);
  visit(VK_DYNAMIC_STATE_DEPTH_BOUNDS, &S::minDepthBounds, &CmdSetDepthBounds::minDepthBounds);
  visit(VK_DYNAMIC_STATE_DEPTH_BOUNDS, &S::maxDepthBounds, &CmdSetDepthBounds::maxDepthBounds);
  visit(VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, &S::stencilTest, &CmdSetStencilTestEnable::stencilTestEnable);
  visit(VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT, &S::logicOpEnable, &CmdSetLogicOpEnableEXT::logicOpEnable);
  visit(VK_DYNAMIC_STATE_LOGIC_OP_EXT, &S::logicOp, &CmdSetLogicOpEXT::logicOp);
}

}  // namespace

PipelineState stateOfPipeline(const state::Objects& objects, api::Id pipeline) {
  PipelineState state;
  std::set<VkDynamicState> dynamic;
  for (const state::Object* part : state::withLibraries(objects, {pipeline})) {
    if (!state::graphicsInfoOf(*part)) continue;
    // A trace has none of the state that the pipeline ignores.
    const VkGraphicsPipelineCreateInfo& info = *state::graphicsInfoOf(*part);
    takeInputs(info, state.fixed);
    takeRasterization(info, state.fixed);
    takeFragments(info, state.fixed);

    const auto* library = findChained<VkGraphicsPipelineLibraryCreateInfoEXT>(
        info.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
    VkFlags holds = state::librariesOf(*part).empty() ? ~0U : 0;
    if (library) holds = library->flags;
    if (const auto* list = info.pDynamicState)
      for (const VkDynamicState each : items(list->pDynamicStates, list->dynamicStateCount))
        if (subsetsOf(each) & holds) dynamic.insert(each);
  }
  state.dynamic.assign(dynamic.begin(), dynamic.end());
  return state;
}

void applyDynamic(const api::Record& command, FixedState& state) {
  forEachSimpleState(
      [&]<class Member, class Value, class Call>(VkDynamicState, Member FixedState::* member, Value Call::* argument) {
        if (const auto* set = command.get<Call>()) state.*member = static_cast<Member>(set->*argument);
      });
  applyArrays(command, state);
  applyStencil(command, VK_STENCIL_FACE_FRONT_BIT, state.front);
  applyStencil(command, VK_STENCIL_FACE_BACK_BIT, state.back);
  if (const auto* set = command.get<api::CmdSetSampleMaskEXT>())
    state.sampleMask = maskOf(set->pSampleMask, set->samples);
  if (const auto* set = command.get<api::CmdSetBlendConstants>())
    for (size_t i = 0; i < std::size(state.blendConstants); ++i) state.blendConstants[i] = set->blendConstants[i];
#ifdef VK_EXT_depth_bias_control
  if (const auto* set = command.get<api::CmdSetDepthBias2EXT>()) {
    state.depthBiasConstant = set->pDepthBiasInfo->depthBiasConstantFactor;
    state.depthBiasClamp = set->pDepthBiasInfo->depthBiasClamp;
    state.depthBiasSlope = set->pDepthBiasInfo->depthBiasSlopeFactor;
  }
#endif
}

void copyDynamic(VkDynamicState which, const FixedState& from, FixedState& to) {
  forEachSimpleState([&](VkDynamicState state, auto member, auto) {
    if (state == which) to.*member = from.*member;
  });
  // The pipeline says how many there are, unless it leaves all of them to commands.
  const auto elements = [](const auto& source, auto& target, auto set) {
    if (target.empty()) target.resize(source.size());
    for (size_t i = 0; i < std::min(source.size(), target.size()); ++i) set(target[i], source[i]);
  };
  const auto faces = [&](uint32_t VkStencilOpState::* member) {
    to.front.*member = from.front.*member;
    to.back.*member = from.back.*member;
  };
  switch (which) {
    case VK_DYNAMIC_STATE_VIEWPORT: elements(from.viewports, to.viewports, kAssign); break;
    case VK_DYNAMIC_STATE_SCISSOR: elements(from.scissors, to.scissors, kAssign); break;
    case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT: to.viewports = from.viewports; break;
    case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT: to.scissors = from.scissors; break;
    case VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT: to.colorWrites = from.colorWrites; break;
    case VK_DYNAMIC_STATE_SAMPLE_MASK_EXT: to.sampleMask = from.sampleMask; break;
    case VK_DYNAMIC_STATE_BLEND_CONSTANTS: std::ranges::copy(from.blendConstants, to.blendConstants); break;
    case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK: faces(&VkStencilOpState::compareMask); break;
    case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK: faces(&VkStencilOpState::writeMask); break;
    case VK_DYNAMIC_STATE_STENCIL_REFERENCE: faces(&VkStencilOpState::reference); break;
    case VK_DYNAMIC_STATE_STENCIL_OP:
      setStencilOps(to.front, from.front);
      setStencilOps(to.back, from.back);
      break;
    case VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT:
      elements(from.blend, to.blend, [](auto& target, const auto& source) { target.blendEnable = source.blendEnable; });
      break;
    case VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT:
      elements(from.blend, to.blend, setEquation<VkPipelineColorBlendAttachmentState>);
      break;
    case VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT:
      elements(from.blend, to.blend,
               [](auto& target, const auto& source) { target.colorWriteMask = source.colorWriteMask; });
      break;
    case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT:
      to.vertexBindings = from.vertexBindings;
      to.attributes = from.attributes;
      break;
    case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
      for (VertexBinding& each : to.vertexBindings)
        if (const auto set = std::ranges::find(from.vertexBindings, each.binding, &VertexBinding::binding);
            set != from.vertexBindings.end())
          each.stride = set->stride;
      break;
    default: break;
  }
}

}  // namespace vkscope::model
