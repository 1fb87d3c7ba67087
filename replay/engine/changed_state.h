// Makes the changes of a DrawState, in a pipeline's static state and with commands for its dynamic state.
#pragma once

#include <set>

#include "replay/engine/draw_changes.h"
#include "replay/engine/replay_device.h"

namespace vkscope::engine {

// Edits a create info that points into a RecordCopy. Afterwards it also points into this, and into the DrawState.
class StaticChanges {
 public:
  // The fragment shader, if there is one, is added to the stages.
  StaticChanges(VkGraphicsPipelineCreateInfo& info, const DrawState& state, bool withScissor, VkShaderModule fragment);
  StaticChanges(const StaticChanges&) = delete;
  StaticChanges& operator=(const StaticChanges&) = delete;

 private:
  void retarget(const DrawState::Target& target);
  void changeRasterization();
  void changeSamples();
  void changeTests();
  void changeBlending();

  VkGraphicsPipelineCreateInfo& info_;
  const DrawState& state_;
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
  std::vector<VkDynamicState> dynamicStates_;
  VkPipelineDynamicStateCreateInfo dynamic_{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO};
  std::array<VkSampleMask, 2> sampleMask_{};
  VkPipelineDepthStencilStateCreateInfo tests_{VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO};
  std::vector<VkPipelineColorBlendAttachmentState> attachments_;
  VkPipelineColorBlendStateCreateInfo blend_{VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
  VkPipelineRenderingCreateInfo formats_{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO};
};

// Sets each change, but for the scissor, whose state is dynamic. Gives the calls that it made.
std::set<api::CallId> setDynamicChanges(const ReplayDevice& device, VkCommandBuffer commands,
                                        const DrawChanges& changes,
                                        const std::function<bool(VkDynamicState)>& isDynamic);

}  // namespace vkscope::engine
