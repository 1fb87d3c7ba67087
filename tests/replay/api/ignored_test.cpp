// Members that the specification ignores hold a pointer that would crash if it were followed.

#include <doctest/doctest.h>

#include "replay/api/record.h"

namespace vkscope::api {
namespace {

template <class T>
const T* junk() {
  return handleOf<const T*>(0x10);
}

struct Pipeline {
  Pipeline() {
    info.stageCount = 1;
    info.pStages = &stage;
    info.pRasterizationState = &rasterization;
    info.pViewportState = &viewports;
    info.pDynamicState = &dynamic;
  }

  void makeDynamic(VkDynamicState state) {
    states.push_back(state);
    dynamic.dynamicStateCount = states.size();
    dynamic.pDynamicStates = states.data();
  }

  const VkGraphicsPipelineCreateInfo& copied(Translator&& translator = {}) {
    VkPipeline made = VK_NULL_HANDLE;
    copy.assign(Record::of(CreateGraphicsPipelines{.createInfoCount = 1, .pCreateInfos = &info, .pPipelines = &made}),
                translator);
    return *copy.as<CreateGraphicsPipelines>().pCreateInfos;
  }

  VkPipelineShaderStageCreateInfo stage{.stage = VK_SHADER_STAGE_VERTEX_BIT, .pName = "main"};
  VkPipelineRasterizationStateCreateInfo rasterization{};
  VkPipelineViewportStateCreateInfo viewports{};
  VkPipelineMultisampleStateCreateInfo multisample{};
  VkPipelineColorBlendStateCreateInfo blend{};
  VkPipelineDynamicStateCreateInfo dynamic{};
  std::vector<VkDynamicState> states;
  VkGraphicsPipelineCreateInfo info{.renderPass = handleOf<VkRenderPass>(1)};
  RecordCopy copy;
};

TEST_CASE("states that a pipeline ignores are never read") {
  Pipeline pipeline;
  pipeline.info.pTessellationState = junk<VkPipelineTessellationStateCreateInfo>();

  SUBCASE("with rasterizer discard") {
    pipeline.rasterization.rasterizerDiscardEnable = VK_TRUE;
    pipeline.info.pViewportState = junk<VkPipelineViewportStateCreateInfo>();
    pipeline.info.pMultisampleState = junk<VkPipelineMultisampleStateCreateInfo>();
    pipeline.info.pColorBlendState = junk<VkPipelineColorBlendStateCreateInfo>();
    CHECK(pipeline.copied().pColorBlendState == nullptr);
  }
  SUBCASE("with dynamic viewports") {
    pipeline.viewports = {.viewportCount = 1, .pViewports = junk<VkViewport>()};
    pipeline.makeDynamic(VK_DYNAMIC_STATE_VIEWPORT);
    CHECK(pipeline.copied().pViewportState->viewportCount == 1);
    CHECK(pipeline.copied().pViewportState->pViewports == nullptr);
  }
  SUBCASE("with a subpass that has no depth") {
    struct ColorOnly : Translator {
      SubpassUse subpassUse(VkRenderPass, uint32_t) override { return {true, false}; }
    };
    pipeline.info.pDepthStencilState = junk<VkPipelineDepthStencilStateCreateInfo>();
    pipeline.info.pColorBlendState = &pipeline.blend;
    CHECK(pipeline.copied(ColorOnly()).pDepthStencilState == nullptr);
    CHECK(pipeline.copied(ColorOnly()).pColorBlendState != nullptr);
  }
  SUBCASE("in a library with no fragment output") {
    VkPipelineRenderingCreateInfo formats{VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO, nullptr, 0, 7,
                                          junk<VkFormat>()};
    const VkGraphicsPipelineLibraryCreateInfoEXT library{
        VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, &formats,
        VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT};
    pipeline.info.pNext = &library;
    pipeline.info.renderPass = VK_NULL_HANDLE;
    pipeline.info.pVertexInputState = junk<VkPipelineVertexInputStateCreateInfo>();
    CHECK(pipeline.copied().pVertexInputState == nullptr);
    CHECK(pipeline.copied().pRasterizationState != nullptr);
  }
}

TEST_CASE("rasterizer discard that is also dynamic keeps the blend and multisample states") {
  Pipeline pipeline;
  pipeline.rasterization.rasterizerDiscardEnable = VK_TRUE;
  pipeline.makeDynamic(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE);
  pipeline.info.pMultisampleState = &pipeline.multisample;
  pipeline.info.pColorBlendState = &pipeline.blend;
  CHECK(pipeline.copied().pMultisampleState != nullptr);
  CHECK(pipeline.copied().pColorBlendState != nullptr);
}

TEST_CASE("an unknown structure is left out of a chain, and reported") {
  struct Listener : Translator {
    void unknownStructure(VkStructureType type) override { unknown = type; }
    VkStructureType unknown{};
  } listener;
  const VkExternalMemoryBufferCreateInfo known{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr, 5};
  const VkBaseInStructure foreign{VkStructureType(1999999000), reinterpret_cast<const VkBaseInStructure*>(&known)};
  const VkBufferCreateInfo info{.pNext = &foreign, .queueFamilyIndexCount = 9, .pQueueFamilyIndices = junk<uint32_t>()};
  RecordCopy copy(Record::of(CreateBuffer{.pCreateInfo = &info}), listener);
  CHECK(static_cast<const VkExternalMemoryBufferCreateInfo*>(copy.as<CreateBuffer>().pCreateInfo->pNext)->handleTypes ==
        5);
  CHECK(listener.unknown == foreign.sType);
}

TEST_CASE("an array with a stride is packed") {
  const std::array<uint32_t, 6> spaced{1, 2, 99, 3, 4, 99};
  Translator keep;
  RecordCopy copy(
      Record::of(CmdDrawMultiEXT{
          .drawCount = 2, .pVertexInfo = reinterpret_cast<const VkMultiDrawInfoEXT*>(spaced.data()), .stride = 12}),
      keep);
  CHECK(copy.as<CmdDrawMultiEXT>().stride == 8);
  CHECK(copy.as<CmdDrawMultiEXT>().pVertexInfo[1].firstVertex == 3);
  CHECK(copy.as<CmdDrawMultiEXT>().pVertexInfo[1].vertexCount == 4);
}

}  // namespace
}  // namespace vkscope::api
