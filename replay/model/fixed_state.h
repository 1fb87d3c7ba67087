// The fixed-function state of a draw, whether a pipeline, one of its libraries or a command set it.
#pragma once

#include <optional>
#include <vector>

#include "replay/state/objects.h"

namespace vkscope::model {

struct VertexBinding {
  uint32_t binding = 0;
  uint32_t stride = 0;
  VkVertexInputRate rate = VK_VERTEX_INPUT_RATE_VERTEX;
  uint32_t divisor = 1;
};

// What nothing has set, or what the pipeline ignores, has the value that does nothing.
struct FixedState {
  std::vector<VertexBinding> vertexBindings;
  std::vector<VkVertexInputAttributeDescription> attributes;
  VkPrimitiveTopology topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST;
  bool primitiveRestart = false;
  uint32_t patchControlPoints = 0;

  std::vector<VkViewport> viewports;
  std::vector<VkRect2D> scissors;
  bool negativeOneToOne = false;  // Clip-space depth runs from -w, not from 0.
  bool depthClamp = false;
  std::optional<bool> depthClip;  // Without it, the opposite of `depthClamp`.
  bool rasterizerDiscard = false;
  VkPolygonMode polygonMode = VK_POLYGON_MODE_FILL;
  VkCullModeFlags cullMode = VK_CULL_MODE_NONE;
  VkFrontFace frontFace = VK_FRONT_FACE_COUNTER_CLOCKWISE;
  bool depthBias = false;
  float depthBiasConstant = 0;
  float depthBiasClamp = 0;
  float depthBiasSlope = 0;
  float lineWidth = 1;

  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  uint64_t sampleMask = UINT64_MAX;
  bool sampleShading = false;
  bool alphaToCoverage = false;
  bool alphaToOne = false;

  // A test is also off when the subpass has no attachment for it, which these do not tell.
  bool depthTest = false;
  bool depthWrite = false;
  VkCompareOp depthCompare = VK_COMPARE_OP_ALWAYS;
  bool depthBoundsTest = false;
  float minDepthBounds = 0;
  float maxDepthBounds = 1;
  bool stencilTest = false;
  VkStencilOpState front{};
  VkStencilOpState back{};

  bool logicOpEnable = false;
  VkLogicOp logicOp = VK_LOGIC_OP_COPY;
  std::vector<VkPipelineColorBlendAttachmentState> blend;  // By colour attachment.
  std::vector<VkBool32> colorWrites;                       // The same; those past its end are on.
  float blendConstants[4]{};

  bool clipsDepth() const { return depthClip.value_or(!depthClamp); }
  // The channels that reach a colour attachment.
  VkColorComponentFlags writeMask(size_t attachment) const {
    const bool off = attachment >= blend.size() || (attachment < colorWrites.size() && !colorWrites[attachment]);
    return off ? 0 : blend[attachment].colorWriteMask;
  }
};

// What a graphics pipeline decides, with its libraries.
struct PipelineState {
  FixedState fixed;
  std::vector<VkDynamicState> dynamic;  // What it leaves to commands, rising.
};
PipelineState stateOfPipeline(const state::Objects& objects, api::Id pipeline);

// Ignores a command that sets none of it.
void applyDynamic(const api::Record& command, FixedState& state);
// Copies the members that one dynamic state stands for.
void copyDynamic(VkDynamicState which, const FixedState& from, FixedState& to);

}  // namespace vkscope::model
