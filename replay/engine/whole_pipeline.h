// A graphics pipeline and its libraries, described as one pipeline that has none.
#pragma once

#include <list>

#include "replay/state/objects.h"

namespace vkscope::engine {

// Its handles are the trace's ids.
class WholePipeline {
 public:
  WholePipeline(const state::Objects& objects, api::Id pipeline);
  WholePipeline(const WholePipeline&) = delete;
  WholePipeline& operator=(const WholePipeline&) = delete;

  const VkGraphicsPipelineCreateInfo& info() const { return info_; }
  bool isDynamic(VkDynamicState state) const;
  bool discardsPrimitives() const;

 private:
  void gather(const state::Objects& objects, api::Id pipeline);
  void take(const VkGraphicsPipelineCreateInfo& part, VkGraphicsPipelineLibraryFlagsEXT subsets);
  void takeChain(const VkGraphicsPipelineCreateInfo& part);

  std::list<api::RecordCopy> parts_;  // The pipeline itself comes first.
  VkGraphicsPipelineCreateInfo info_{};
  std::vector<VkPipelineShaderStageCreateInfo> stages_;
  std::vector<VkDynamicState> dynamicStates_;
  VkPipelineDynamicStateCreateInfo dynamic_{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO};
};

}  // namespace vkscope::engine
