#include "replay/engine/changed_state.h"

#include <algorithm>

#include "replay/api/structures.h"

namespace vkscope::engine {
namespace {

using api::edit;
using Blend = DrawState::Blend;

constexpr VkColorComponentFlags kEveryChannel = 0xf;
constexpr uint32_t kEveryStencilBit = 0xff;

template <class Field, class Value>
void assign(Field& field, const std::optional<Value>& value) {
  if (value) field = *value;
}

std::optional<bool> alphaToCoverageOf(const DrawState& state) {
  return state.fragment == DrawState::Fragment::Plain ? false : state.alphaToCoverage;
}

std::optional<VkColorComponentFlags> writeMaskOf(const DrawState& state) {
  return state.target ? state.writeMask.value_or(kEveryChannel) : state.writeMask;
}

bool changesBlending(const DrawState& state) { return state.target || state.blend != Blend::Own; }

}  // namespace

StaticChanges::StaticChanges(VkGraphicsPipelineCreateInfo& info, const DrawState& state, bool withScissor,
                             VkShaderModule fragment)
    : info_(info), state_(state), stages_(info.pStages, info.pStages + info.stageCount) {
  if (fragment)
    stages_.push_back({VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, nullptr, 0, VK_SHADER_STAGE_FRAGMENT_BIT,
                       fragment, "main"});
  info.stageCount = static_cast<uint32_t>(stages_.size());
  info.pStages = stages_.data();

  if (info.pDynamicState)
    std::ranges::copy(api::items(info.pDynamicState->pDynamicStates, info.pDynamicState->dynamicStateCount),
                      std::back_inserter(dynamicStates_));
  const auto has = [&](VkDynamicState each) { return std::ranges::count(dynamicStates_, each) != 0; };
  if (withScissor && !has(VK_DYNAMIC_STATE_SCISSOR) && !has(VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT))
    dynamicStates_.push_back(VK_DYNAMIC_STATE_SCISSOR);
  if (state.stencil && !has(VK_DYNAMIC_STATE_STENCIL_REFERENCE))
    dynamicStates_.push_back(VK_DYNAMIC_STATE_STENCIL_REFERENCE);
  dynamic_.dynamicStateCount = static_cast<uint32_t>(dynamicStates_.size());
  dynamic_.pDynamicStates = dynamicStates_.data();
  info.pDynamicState = &dynamic_;

  if (state.target) retarget(*state.target);
  if (info.pRasterizationState) changeRasterization();
  if (info.pMultisampleState) changeSamples();
  if (info.pDepthStencilState) changeTests();
  if (info.pColorBlendState) changeBlending();
}

void StaticChanges::retarget(const DrawState::Target& target) {
  api::unlinkIf(&info_, [](VkStructureType type) {
    return std::string_view(api::findStructure(type)->name).find("Rendering") != std::string_view::npos;
  });
  info_.renderPass = target.renderPass;
  info_.subpass = target.subpass;
  if (!target.renderPass) {
    formats_.pNext = std::exchange(info_.pNext, &formats_);
    formats_.viewMask = target.viewMask;
    formats_.colorAttachmentCount = static_cast<uint32_t>(target.colors.size());
    formats_.pColorAttachmentFormats = target.colors.data();
    formats_.depthAttachmentFormat = target.depth;
    formats_.stencilAttachmentFormat = target.stencil;
  }
  if (!info_.pDepthStencilState) info_.pDepthStencilState = &tests_;
  attachments_.resize(target.colors.size());
  blend_.attachmentCount = static_cast<uint32_t>(attachments_.size());
  info_.pColorBlendState = &blend_;
}

void StaticChanges::changeRasterization() {
  VkPipelineRasterizationStateCreateInfo& rasterization = edit(*info_.pRasterizationState);
  assign(rasterization.cullMode, state_.cullMode);
  assign(rasterization.polygonMode, state_.polygonMode);
  if (state_.polygonMode) rasterization.lineWidth = 1;
  assign(rasterization.depthClampEnable, state_.depthClamp);
  if (state_.depthClamp)
    api::unlinkIf(&rasterization, [](VkStructureType type) {
      return type == VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_DEPTH_CLIP_STATE_CREATE_INFO_EXT;
    });
}

void StaticChanges::changeSamples() {
  VkPipelineMultisampleStateCreateInfo& samples = edit(*info_.pMultisampleState);
  if (state_.target) assign(samples.rasterizationSamples, state_.target->samples);
  assign(samples.alphaToCoverageEnable, alphaToCoverageOf(state_));
  sampleMask_ = {state_.sampleMask.value_or(samples.pSampleMask ? *samples.pSampleMask : ~0U), ~0U};
  samples.pSampleMask = sampleMask_.data();
}

void StaticChanges::changeTests() {
  VkPipelineDepthStencilStateCreateInfo& tests = edit(*info_.pDepthStencilState);
  assign(tests.depthBoundsTestEnable, state_.depthBoundsTest);
  assign(tests.depthTestEnable, state_.depthTest);
  assign(tests.depthWriteEnable, state_.depthWrite);
  assign(tests.depthCompareOp, state_.depthCompare);
  assign(tests.stencilTestEnable, state_.stencilTest);
  for (VkStencilOpState* face : {&tests.front, &tests.back}) {
    if (const auto& given = state_.stencil)
      *face = {given->fail, given->pass, given->depthFail, given->compare, kEveryStencilBit, kEveryStencilBit, 0};
    if (!state_.stencilWrite) face->writeMask = 0;
  }
}

void StaticChanges::changeBlending() {
  VkPipelineColorBlendStateCreateInfo& blend = edit(*info_.pColorBlendState);
  if (!state_.target) {
    std::ranges::copy(api::items(blend.pAttachments, blend.attachmentCount), std::back_inserter(attachments_));
    blend.attachmentCount = static_cast<uint32_t>(attachments_.size());
  }
  blend.pAttachments = attachments_.data();
  for (VkPipelineColorBlendAttachmentState& each : attachments_) {
    if (changesBlending(state_))
      each = {state_.blend == Blend::Add, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD,
              VK_BLEND_FACTOR_ONE,        VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD,     each.colorWriteMask};
    assign(each.colorWriteMask, writeMaskOf(state_));
  }
  if (changesBlending(state_)) blend.logicOpEnable = VK_FALSE;
  if (state_.writeMask)
    api::unlinkIf(&blend,
                  [](VkStructureType type) { return type == VK_STRUCTURE_TYPE_PIPELINE_COLOR_WRITE_CREATE_INFO_EXT; });
}

std::set<api::CallId> setDynamicChanges(const ReplayDevice& device, VkCommandBuffer commands,
                                        const DrawChanges& changes,
                                        const std::function<bool(VkDynamicState)>& isDynamic) {
  const DrawState& state = changes.state;
  std::set<api::CallId> made;
  // The first argument only names the call.
  const auto set = [&]<class Call>(Call, VkDynamicState which, auto... arguments) {
    if (!isDynamic(which)) return;
    device.vk.call<Call>(commands, arguments...);
    made.insert(Call::kId);
  };
  const auto setGiven = [&](auto call, VkDynamicState which, const auto& value) {
    if (value) set(call, which, *value);
  };

  setGiven(api::CmdSetCullMode{}, VK_DYNAMIC_STATE_CULL_MODE, state.cullMode);
  setGiven(api::CmdSetPolygonModeEXT{}, VK_DYNAMIC_STATE_POLYGON_MODE_EXT, state.polygonMode);
  if (state.polygonMode) set(api::CmdSetLineWidth{}, VK_DYNAMIC_STATE_LINE_WIDTH, 1.0F);
  setGiven(api::CmdSetDepthClampEnableEXT{}, VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT, state.depthClamp);
  if (state.depthClamp && device.offer.enables("depthClipEnable"))
    set(api::CmdSetDepthClipEnableEXT{}, VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT, !*state.depthClamp);
  if (state.target)
    setGiven(api::CmdSetRasterizationSamplesEXT{}, VK_DYNAMIC_STATE_RASTERIZATION_SAMPLES_EXT, state.target->samples);
  if (state.sampleMask)
    set(api::CmdSetSampleMaskEXT{}, VK_DYNAMIC_STATE_SAMPLE_MASK_EXT, VK_SAMPLE_COUNT_32_BIT, &*state.sampleMask);
  setGiven(api::CmdSetAlphaToCoverageEnableEXT{}, VK_DYNAMIC_STATE_ALPHA_TO_COVERAGE_ENABLE_EXT,
           alphaToCoverageOf(state));

  setGiven(api::CmdSetDepthBoundsTestEnable{}, VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE, state.depthBoundsTest);
  setGiven(api::CmdSetDepthTestEnable{}, VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE, state.depthTest);
  setGiven(api::CmdSetDepthWriteEnable{}, VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE, state.depthWrite);
  setGiven(api::CmdSetDepthCompareOp{}, VK_DYNAMIC_STATE_DEPTH_COMPARE_OP, state.depthCompare);
  setGiven(api::CmdSetStencilTestEnable{}, VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE, state.stencilTest);
  constexpr VkStencilFaceFlags kFaces = VK_STENCIL_FACE_FRONT_AND_BACK;
  if (const auto& given = state.stencil) {
    set(api::CmdSetStencilOp{}, VK_DYNAMIC_STATE_STENCIL_OP, kFaces, given->fail, given->pass, given->depthFail,
        given->compare);
    set(api::CmdSetStencilCompareMask{}, VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK, kFaces, kEveryStencilBit);
    device.vk.call<api::CmdSetStencilReference>(commands, kFaces, changes.stencilReference);
    made.insert(api::CallId::CmdSetStencilReference);
  }
  if (state.stencil || !state.stencilWrite)
    set(api::CmdSetStencilWriteMask{}, VK_DYNAMIC_STATE_STENCIL_WRITE_MASK, kFaces,
        state.stencilWrite ? kEveryStencilBit : 0U);

  // State may be set for attachments that the pass does not have.
  const uint32_t count = device.properties.limits.maxColorAttachments;
  if (const std::optional<VkColorComponentFlags> mask = writeMaskOf(state)) {
    set(api::CmdSetColorWriteMaskEXT{}, VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT, 0U, count,
        std::vector(count, *mask).data());
    if (device.offer.enables("colorWriteEnable"))
      set(api::CmdSetColorWriteEnableEXT{}, VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT, count,
          std::vector<VkBool32>(count, VK_TRUE).data());
  }
  if (changesBlending(state)) {
    constexpr VkColorBlendEquationEXT kSum{VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD,
                                           VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD};
    set(api::CmdSetColorBlendEnableEXT{}, VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT, 0U, count,
        std::vector<VkBool32>(count, state.blend == Blend::Add).data());
    set(api::CmdSetColorBlendEquationEXT{}, VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT, 0U, count,
        std::vector(count, kSum).data());
    set(api::CmdSetLogicOpEnableEXT{}, VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT, false);
  }
  return made;
}

}  // namespace vkscope::engine
