#include "replay/engine/whole_pipeline.h"

#include <algorithm>
#include <utility>

#include "replay/api/structures.h"
#include "replay/base/error.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::engine {
namespace {

using Subsets = VkGraphicsPipelineLibraryFlagsEXT;
constexpr Subsets kInput = VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT;
constexpr Subsets kPreRasterization = VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT;
constexpr Subsets kFragment = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT;
constexpr Subsets kOutput = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
constexpr Subsets kAll = kInput | kPreRasterization | kFragment | kOutput;

constexpr VkFlags kLibraryFlags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR |
                                  VK_PIPELINE_CREATE_LINK_TIME_OPTIMIZATION_BIT_EXT |
                                  VK_PIPELINE_CREATE_RETAIN_LINK_TIME_OPTIMIZATION_INFO_BIT_EXT;

const VkGraphicsPipelineCreateInfo& infoIn(const api::RecordCopy& part) {
  return *part.record().as<api::CreateGraphicsPipelines>().pCreateInfos;
}

// A library's dynamic state counts only for the subsets that it has.
Subsets subsetsWith(VkDynamicState state) {
  switch (state) {
    case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT:
    case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
    case VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY:
    case VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE: return kInput;
    case VK_DYNAMIC_STATE_VIEWPORT:
    case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT:
    case VK_DYNAMIC_STATE_SCISSOR:
    case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT:
    case VK_DYNAMIC_STATE_LINE_WIDTH:
    case VK_DYNAMIC_STATE_DEPTH_BIAS:
    case VK_DYNAMIC_STATE_DEPTH_BIAS_ENABLE:
    case VK_DYNAMIC_STATE_CULL_MODE:
    case VK_DYNAMIC_STATE_FRONT_FACE:
    case VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE:
    case VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT:
    case VK_DYNAMIC_STATE_POLYGON_MODE_EXT:
    case VK_DYNAMIC_STATE_DEPTH_CLAMP_ENABLE_EXT:
    case VK_DYNAMIC_STATE_DEPTH_CLIP_ENABLE_EXT: return kPreRasterization;
    case VK_DYNAMIC_STATE_DEPTH_TEST_ENABLE:
    case VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE:
    case VK_DYNAMIC_STATE_DEPTH_COMPARE_OP:
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS_TEST_ENABLE:
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS:
    case VK_DYNAMIC_STATE_STENCIL_TEST_ENABLE:
    case VK_DYNAMIC_STATE_STENCIL_OP:
    case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK:
    case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK:
    case VK_DYNAMIC_STATE_STENCIL_REFERENCE: return kFragment;
    case VK_DYNAMIC_STATE_BLEND_CONSTANTS:
    case VK_DYNAMIC_STATE_LOGIC_OP_EXT:
    case VK_DYNAMIC_STATE_LOGIC_OP_ENABLE_EXT:
    case VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT:
    case VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT:
    case VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT:
    case VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT: return kOutput;
    default: return kAll;
  }
}

Subsets subsetsOf(const VkGraphicsPipelineCreateInfo& part) {
  const auto* library = api::findChained<VkGraphicsPipelineLibraryCreateInfoEXT>(
      part.pNext, VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT);
  return library ? library->flags : 0;
}

}  // namespace

WholePipeline::WholePipeline(const state::Objects& objects, api::Id pipeline) {
  gather(objects, pipeline);
  if (parts_.empty()) fail(ErrorCode::BadTrace, "a draw's pipeline is not a graphics pipeline");
  const VkGraphicsPipelineCreateInfo& own = infoIn(parts_.front());
  info_ = {.sType = own.sType, .flags = own.flags & ~kLibraryFlags, .layout = own.layout, .basePipelineIndex = -1};

  std::vector<const VkGraphicsPipelineCreateInfo*> parts;
  for (const api::RecordCopy& part : parts_) parts.push_back(&infoIn(part));
  // Only the part with the output interface is sure to give the formats.
  std::ranges::stable_partition(parts, [](const auto* part) { return subsetsOf(*part) & kOutput; });
  for (const VkGraphicsPipelineCreateInfo* part : parts) {
    take(*part, parts.size() == 1 ? kAll : subsetsOf(*part));
    takeChain(*part);
  }
  info_.stageCount = static_cast<uint32_t>(stages_.size());
  info_.pStages = stages_.data();
  dynamic_.dynamicStateCount = static_cast<uint32_t>(dynamicStates_.size());
  dynamic_.pDynamicStates = dynamicStates_.data();
  info_.pDynamicState = &dynamic_;
#ifdef VK_KHR_maintenance5
  if (const auto* wide = api::findChained<VkPipelineCreateFlags2CreateInfoKHR>(
          info_.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
    api::edit(wide->flags) = (wide->flags & ~uint64_t{kLibraryFlags}) | info_.flags;
#endif
}

bool WholePipeline::isDynamic(VkDynamicState state) const { return std::ranges::count(dynamicStates_, state) != 0; }

bool WholePipeline::discardsPrimitives() const {
  return info_.pRasterizationState && info_.pRasterizationState->rasterizerDiscardEnable &&
         !isDynamic(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
}

// A library is older than its pipeline, and has one of four subsets, which bounds the search in a damaged trace.
void WholePipeline::gather(const state::Objects& objects, api::Id pipeline) {
  constexpr size_t kMostParts = 32;
  const auto* creation = objects.creationOf<api::CreateGraphicsPipelines>(pipeline);
  if (!creation || parts_.size() == kMostParts) return;
  api::CreateGraphicsPipelines one = *creation;
  one.createInfoCount = 1;
  one.pCreateInfos += objects.find(pipeline)->index;
  api::Translator same;
  parts_.emplace_back(api::Record::of(one), same);
  for (VkPipeline library : state::librariesOf(*objects.find(pipeline)))
    if (api::idOf(library) < pipeline) gather(objects, api::idOf(library));
}

// A record holds none of the state that its subsets ignore.
void WholePipeline::take(const VkGraphicsPipelineCreateInfo& part, Subsets subsets) {
  const auto fill = [&](auto member) {
    if (!(info_.*member)) info_.*member = part.*member;
  };
  using Info = VkGraphicsPipelineCreateInfo;
  fill(&Info::pVertexInputState);
  fill(&Info::pInputAssemblyState);
  fill(&Info::pTessellationState);
  fill(&Info::pViewportState);
  fill(&Info::pRasterizationState);
  fill(&Info::pMultisampleState);
  fill(&Info::pDepthStencilState);
  fill(&Info::pColorBlendState);
  if (subsets & (kPreRasterization | kFragment)) fill(&Info::layout);
  if (subsets & ~kInput) {
    fill(&Info::renderPass);
    fill(&Info::subpass);
  }
  info_.flags |= part.flags & ~kLibraryFlags;
  for (const VkPipelineShaderStageCreateInfo& stage : api::items(part.pStages, part.stageCount))
    if (subsets & (stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? kFragment : kPreRasterization))
      stages_.push_back(stage);
  if (!part.pDynamicState) return;
  for (const VkDynamicState state :
       api::items(part.pDynamicState->pDynamicStates, part.pDynamicState->dynamicStateCount))
    if ((subsets & subsetsWith(state)) && !isDynamic(state)) dynamicStates_.push_back(state);
}

void WholePipeline::takeChain(const VkGraphicsPipelineCreateInfo& part) {
  for (const auto* link = static_cast<const VkBaseInStructure*>(part.pNext); link;) {
    VkBaseInStructure& taken = api::edit(*std::exchange(link, link->pNext));
    if (taken.sType == VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR ||
        taken.sType == VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT ||
        api::findChained<VkBaseInStructure>(info_.pNext, taken.sType))
      continue;
    taken.pNext = static_cast<const VkBaseInStructure*>(std::exchange(info_.pNext, &taken));
  }
}

}  // namespace vkscope::engine
