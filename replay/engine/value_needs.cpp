#include "replay/engine/value_needs.h"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <functional>

namespace vkscope::engine {
namespace {

// vk.xml does not say which feature a value needs. These come from the specification's valid usage.

struct Above {
  const char* members;  // "Type.member", or several.
  double most;          // That needs no feature.
  const char* features;
};

constexpr const char* kIndirectCounts =
    "CmdDrawIndirect.drawCount CmdDrawIndexedIndirect.drawCount CmdDrawMeshTasksIndirectEXT.drawCount";

constexpr Above kMemberFeatures[] = {
    {"VkSamplerCreateInfo.anisotropyEnable", 0, "samplerAnisotropy"},
    {"VkPipelineRasterizationStateCreateInfo.depthClampEnable CmdSetDepthClampEnableEXT.depthClampEnable", 0,
     "depthClamp"},
    {"VkPipelineRasterizationStateCreateInfo.depthBiasClamp CmdSetDepthBias.depthBiasClamp "
     "VkDepthBiasInfoEXT.depthBiasClamp",
     0, "depthBiasClamp"},
    {"VkPipelineMultisampleStateCreateInfo.sampleShadingEnable", 0, "sampleRateShading"},
    {"VkPipelineMultisampleStateCreateInfo.alphaToOneEnable CmdSetAlphaToOneEnableEXT.alphaToOneEnable", 0,
     "alphaToOne"},
    {"VkPipelineDepthStencilStateCreateInfo.depthBoundsTestEnable CmdSetDepthBoundsTestEnable.depthBoundsTestEnable", 0,
     "depthBounds"},
    {"VkPipelineColorBlendStateCreateInfo.logicOpEnable CmdSetLogicOpEnableEXT.logicOpEnable", 0, "logicOp"},
    {"VkPipelineViewportStateCreateInfo.viewportCount CmdSetViewport.viewportCount "
     "CmdSetViewportWithCount.viewportCount",
     1, "multiViewport"},
    {"CmdSetViewport.firstViewport", 0, "multiViewport"},
    {kIndirectCounts, 1, "multiDrawIndirect"},
    {"CmdDrawIndirectCount.maxDrawCount CmdDrawIndexedIndirectCount.maxDrawCount", 0, "drawIndirectCount"},
    {"VkRenderingInfo.viewMask VkSubpassDescription2.viewMask", 0, "multiview"},
    {"VkPipelineRasterizationLineStateCreateInfo.stippledLineEnable CmdSetLineStippleEnableEXT.stippledLineEnable", 0,
     "stippledRectangularLines stippledBresenhamLines stippledSmoothLines"},
    {"VkPipelineShaderStageRequiredSubgroupSizeCreateInfo.requiredSubgroupSize", 0, "subgroupSizeControl"},
};

constexpr std::pair<const char*, const char*> kMemberLimits[] = {
    {"VkFramebufferCreateInfo.width", "maxFramebufferWidth"},
    {"VkFramebufferCreateInfo.height", "maxFramebufferHeight"},
    {"VkFramebufferCreateInfo.layers VkRenderingInfo.layerCount", "maxFramebufferLayers"},
    {"VkSubpassDescription.colorAttachmentCount VkSubpassDescription2.colorAttachmentCount "
     "VkRenderingInfo.colorAttachmentCount",
     "maxColorAttachments"},
    {"VkViewport.width", "maxViewportDimensions[0]"},
    {"VkViewport.height", "maxViewportDimensions[1]"},
    {"VkPipelineViewportStateCreateInfo.viewportCount CmdSetViewportWithCount.viewportCount", "maxViewports"},
    {"VkPipelineLayoutCreateInfo.setLayoutCount", "maxBoundDescriptorSets"},
    {"VkVertexInputAttributeDescription.offset VkVertexInputAttributeDescription2EXT.offset",
     "maxVertexInputAttributeOffset"},
    {"VkVertexInputBindingDescription.stride VkVertexInputBindingDescription2EXT.stride",
     "maxVertexInputBindingStride"},
    {"VkPipelineTessellationStateCreateInfo.patchControlPoints CmdSetPatchControlPointsEXT.patchControlPoints",
     "maxTessellationPatchSize"},
    {"VkSamplerCreateInfo.mipLodBias", "maxSamplerLodBias"},
    {"VkBufferCreateInfo.size", "maxBufferSize"},
    {"CmdDispatch.groupCountX CmdDispatchBase.groupCountX", "maxComputeWorkGroupCount[0]"},
    {"CmdDispatch.groupCountY CmdDispatchBase.groupCountY", "maxComputeWorkGroupCount[1]"},
    {"CmdDispatch.groupCountZ CmdDispatchBase.groupCountZ", "maxComputeWorkGroupCount[2]"},
    {kIndirectCounts, "maxDrawIndirectCount"},
    {"CmdDrawMultiEXT.drawCount CmdDrawMultiIndexedEXT.drawCount", "maxMultiDrawCount"},
    {"CmdBindTransformFeedbackBuffersEXT.bindingCount", "maxTransformFeedbackBuffers"},
    {"VkRayTracingPipelineCreateInfoKHR.maxPipelineRayRecursionDepth", "maxRayRecursionDepth"},
    {"VkPipelineShaderStageRequiredSubgroupSizeCreateInfo.requiredSubgroupSize", "minSubgroupSize"},
    {"VkPipelineShaderStageRequiredSubgroupSizeCreateInfo.requiredSubgroupSize", "maxSubgroupSize"},
};

// These must be less than their limits.
constexpr std::pair<const char*, const char*> kIndexLimits[] = {
    {"VkVertexInputAttributeDescription.location VkVertexInputAttributeDescription2EXT.location",
     "maxVertexInputAttributes"},
    {"VkVertexInputBindingDescription.binding VkVertexInputBindingDescription2EXT.binding", "maxVertexInputBindings"},
};

// By a part of the name of a command or an enumerant. The first that fits counts.
constexpr std::pair<const char*, const char*> kNamedFeatures[] = {
    {"vkCmdTraceRaysIndirectKHR", "rayTracingPipelineTraceRaysIndirect"},
    {"vkCmdTraceRaysIndirect2", "rayTracingPipelineTraceRaysIndirect2"},
    {"vkCreateSamplerYcbcrConversion", "samplerYcbcrConversion"},
    {"POLYGON_MODE_LINE", "fillModeNonSolid"},
    {"POLYGON_MODE_POINT", "fillModeNonSolid"},
    {"_WITH_ADJACENCY", "geometryShader"},
    {"TOPOLOGY_PATCH_LIST", "tessellationShader"},
    {"_SRC1_", "dualSrcBlend"},
    {"VIEW_TYPE_CUBE_ARRAY", "imageCubeArray"},
    {"ADDRESS_MODE_MIRROR_CLAMP_TO_EDGE", "samplerMirrorClampToEdge"},
    {"REDUCTION_MODE_M", "samplerFilterMinmax"},
    {"QUERY_TYPE_PIPELINE_STATISTICS", "pipelineStatisticsQuery"},
    {"QUERY_CONTROL_PRECISE", "occlusionQueryPrecise"},
    {"INDEX_TYPE_UINT8", "indexTypeUint8"},
    {"PROVOKING_VERTEX_MODE_LAST", "provokingVertexLast"},
    {"RASTERIZATION_MODE_RECTANGULAR_SMOOTH", "smoothLines"},
    {"RASTERIZATION_MODE_RECTANGULAR", "rectangularLines"},
    {"RASTERIZATION_MODE_BRESENHAM", "bresenhamLines"},
    {"DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK", "inlineUniformBlock"},
    {"DESCRIPTOR_BINDING_PARTIALLY_BOUND", "descriptorBindingPartiallyBound"},
    {"DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT", "descriptorBindingVariableDescriptorCount"},
    {"DESCRIPTOR_BINDING_UPDATE_UNUSED_WHILE_PENDING", "descriptorBindingUpdateUnusedWhilePending"},
    {"REQUIRE_FULL_SUBGROUPS", "computeFullSubgroups"},
};

// A stage, an access or a usage only allows something, and what does it has its own need. Formats have their own
// rules, and structures theirs. The rest are changed before a driver sees them.
constexpr std::array kHarmlessTypes{"StageFlag", "AccessFlag",      "UsageFlag",   "VkImageCreateFlag",
                                    "VkFormat",  "VkStructureType", "VkObjectType"};
constexpr std::array kHarmlessValues{"COMPILE_REQUIRED", "EARLY_RETURN", "ZERO_INITIALIZED", "CAPTURE_REPLAY"};

bool mentions(std::string_view name, const char* word) { return name.find(word) != std::string_view::npos; }

template <class Words>
bool mentionsAny(std::string_view name, const Words& words) {
  return std::ranges::any_of(words, [&](const char* word) { return mentions(name, word); });
}

void addNamed(Needs& needs, std::string_view name) {
  needs.anyOf(giversOf(name));
  for (const auto& [word, feature] : kNamedFeatures)
    if (mentions(name, word)) return needs.anyOf({feature});
}

std::vector<const api::Member*> membersIn(const char* list) {
  std::vector<const api::Member*> members;
  for (const std::string& path : namesIn(list)) {
    const size_t dot = path.find('.');
    const api::Type* type = api::findType(path.substr(0, dot));
    if (!type) continue;
    members.push_back(api::findMember(*type, path.substr(dot + 1)));
    if (!members.back()) throw std::logic_error(text("there is no {}", path));
  }
  return members;
}

}  // namespace

ValueNeeds::ValueNeeds(Needs& needs) : needs_(needs) {
  const auto addRule = [this](const char* members, const std::function<void(double)>& rule) {
    for (const api::Member* member : membersIn(members)) rules_.emplace(member, rule);
  };
  for (const Above& rule : kMemberFeatures)
    addRule(rule.members, [&needs, &rule](double value) {
      if (value > rule.most) needs.anyOf(namesIn(rule.features));
    });
  for (const auto& rule : kMemberLimits)
    addRule(rule.first, [&needs, limit = std::string(rule.second)](double value) { needs.limit(limit, value); });
  for (const auto& rule : kIndexLimits)
    addRule(rule.first, [&needs, limit = std::string(rule.second)](double value) { needs.limit(limit, value + 1); });
  // A pipeline whose width is dynamic often has zero.
  addRule("VkPipelineRasterizationStateCreateInfo.lineWidth CmdSetLineWidth.lineWidth", [&needs](double width) {
    if (width != 0 && width != 1) needs.anyOf({"wideLines"});
  });
  addRule("VkVertexInputBindingDivisorDescription.divisor VkVertexInputBindingDescription2EXT.divisor",
          [&needs](double divisor) {
            if (divisor != 1) needs.anyOf({"vertexAttributeInstanceRateDivisor"});
            if (divisor == 0) needs.anyOf({"vertexAttributeInstanceRateZeroDivisor"});
          });
}

void ValueNeeds::addCall(api::CallId call) {
  if (calls_.insert(call).second) addNamed(needs_, api::callOf(call).name);
}

void ValueNeeds::add(const api::Member& member, const api::Type& type, const void* first, uint64_t count) {
  if (type.category != api::Category::Enum && type.category != api::Category::Flags) {
    for (auto [rule, end] = rules_.equal_range(&member); rule != end; ++rule)
      rule->second(std::abs(numberAt(type, first)));
    return;
  }
  for (uint64_t i = 0; i < count; ++i) {
    uint64_t value = 0;
    std::memcpy(&value, static_cast<const uint8_t*>(first) + (i * type.size), type.size);
    if (seen_.emplace(&type, value).second && !mentionsAny(type.name, kHarmlessTypes)) addValue(type, value);
  }
}

void ValueNeeds::addValue(const api::Type& type, uint64_t value) {
  for (const api::Enumerant& each : type.enumerants) {
    const bool isSet =
        type.category == api::Category::Enum ? value == each.value : each.value && (value & each.value) == each.value;
    if (!isSet || mentionsAny(each.name, kHarmlessValues)) continue;
    addNamed(needs_, each.name);
    addDynamicState(each.name);
  }
}

// VK_DYNAMIC_STATE_POLYGON_MODE_EXT needs extendedDynamicState3PolygonMode, and so on.
void ValueNeeds::addDynamicState(std::string_view name) {
  constexpr std::string_view kPrefix = "VK_DYNAMIC_STATE_";
  constexpr std::string_view kSuffix = "_EXT";
  if (!name.starts_with(kPrefix) || !name.ends_with(kSuffix)) return;
  std::string state(name.substr(kPrefix.size(), name.size() - kPrefix.size() - kSuffix.size()));
  std::erase(state, '_');
  for (const int edition : {2, 3}) needs_.anyOf(needs_.hadLike(text("extendedDynamicState{}{}", edition, state)));
}

}  // namespace vkscope::engine
