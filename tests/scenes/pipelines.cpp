#include "tests/scenes/pipelines.h"

#include <sstream>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "tests/scenes/program.h"

namespace vkscope::scenes {
namespace {

const char* extensionOf(VkShaderStageFlagBits stage) {
  switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return "vert";
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT: return "tesc";
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return "tese";
    case VK_SHADER_STAGE_GEOMETRY_BIT: return "geom";
    case VK_SHADER_STAGE_FRAGMENT_BIT: return "frag";
    case VK_SHADER_STAGE_COMPUTE_BIT: return "comp";
    case VK_SHADER_STAGE_TASK_BIT_EXT: return "task";
    case VK_SHADER_STAGE_MESH_BIT_EXT: return "mesh";
    case VK_SHADER_STAGE_RAYGEN_BIT_KHR: return "rgen";
    case VK_SHADER_STAGE_MISS_BIT_KHR: return "rmiss";
    case VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR: return "rchit";
    case VK_SHADER_STAGE_ANY_HIT_BIT_KHR: return "rahit";
    case VK_SHADER_STAGE_CALLABLE_BIT_KHR: return "rcall";
    case VK_SHADER_STAGE_INTERSECTION_BIT_KHR: return "rint";
    default: fail(ErrorCode::Unsupported, "scenes cannot compile shader stage {:#x}", static_cast<uint32_t>(stage));
  }
}

// A first line such as "// glslang -gVS" gives more options.
Words runGlslang(VkShaderStageFlagBits stage, const std::string& source) {
  const test::TemporaryFolder folder;
  const std::string path = folder / text("shader.{}", extensionOf(stage));
  const std::string whole = source.find("#version") == std::string::npos ? "#version 450\n" + source : source;
  writeWholeFile(path, bytesOf(whole.data(), whole.size()));
  std::vector<std::string> command{VKSCOPE_GLSLANG, "--target-env", "vulkan1.2", "-o", folder / "shader.spv", path};
  constexpr std::string_view kOptions = "// glslang ";
  if (source.starts_with(kOptions)) {
    std::istringstream options(source.substr(kOptions.size(), source.find('\n') - kOptions.size()));
    for (std::string option; options >> option;) command.push_back(option);
  }
  const Outcome outcome = run(command);
  if (outcome.status != 0) fail(ErrorCode::InvalidParams, "{}{}\n{}", outcome.output, outcome.errors, whole);
  return wordsOf(readFile(folder / "shader.spv"));
}

GraphicsState defaultState(const Target& target) {
  return {
      .vertexInput = {.sType = VK_STRUCTURE_TYPE_PIPELINE_VERTEX_INPUT_STATE_CREATE_INFO},
      .inputAssembly = {.sType = VK_STRUCTURE_TYPE_PIPELINE_INPUT_ASSEMBLY_STATE_CREATE_INFO,
                        .topology = VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST},
      .rasterization = {.sType = VK_STRUCTURE_TYPE_PIPELINE_RASTERIZATION_STATE_CREATE_INFO, .lineWidth = 1},
      .multisample = {.sType = VK_STRUCTURE_TYPE_PIPELINE_MULTISAMPLE_STATE_CREATE_INFO,
                      .rasterizationSamples = target.samples},
      .depthStencil = {.sType = VK_STRUCTURE_TYPE_PIPELINE_DEPTH_STENCIL_STATE_CREATE_INFO,
                       .depthTestEnable = target.depth != VK_FORMAT_UNDEFINED,
                       .depthWriteEnable = target.depth != VK_FORMAT_UNDEFINED,
                       .depthCompareOp = VK_COMPARE_OP_LESS},
      .blend = std::vector(target.colors.size(), VkPipelineColorBlendAttachmentState{.colorWriteMask = 0xf}),
      .dynamic = {VK_DYNAMIC_STATE_VIEWPORT, VK_DYNAMIC_STATE_SCISSOR},
  };
}

VkPipeline makeGraphicsPipeline(Device& device, const std::string& vertex, const std::string& fragment,
                                VkPipelineLayout layout, const Target& target,
                                const std::function<void(GraphicsState&)>& adjust) {
  const std::array stages{shaderStage(device, VK_SHADER_STAGE_VERTEX_BIT, vertex),
                          shaderStage(device, VK_SHADER_STAGE_FRAGMENT_BIT, fragment)};
  const VkPipelineRenderingCreateInfo rendering{.sType = VK_STRUCTURE_TYPE_PIPELINE_RENDERING_CREATE_INFO,
                                                .colorAttachmentCount = countOf(target.colors),
                                                .pColorAttachmentFormats = target.colors.data(),
                                                .depthAttachmentFormat = target.depth,
                                                .stencilAttachmentFormat = target.stencil};
  const VkPipelineViewportStateCreateInfo viewport{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, .viewportCount = 1, .scissorCount = 1};
  VkPipelineColorBlendStateCreateInfo blend{.sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO};
  VkPipelineDynamicStateCreateInfo dynamic{.sType = VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO};
  GraphicsState state = defaultState(target);
  state.info = {.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                .pNext = target.renderPass ? nullptr : &rendering,
                .stageCount = countOf(stages),
                .pStages = stages.data(),
                .pVertexInputState = &state.vertexInput,
                .pInputAssemblyState = &state.inputAssembly,
                .pViewportState = &viewport,
                .pRasterizationState = &state.rasterization,
                .pMultisampleState = &state.multisample,
                .pDepthStencilState = &state.depthStencil,
                .pColorBlendState = &blend,
                .pDynamicState = &dynamic,
                .layout = layout,
                .renderPass = target.renderPass,
                .subpass = target.subpass};
  if (adjust) adjust(state);
  blend.attachmentCount = countOf(state.blend);
  blend.pAttachments = state.blend.data();
  dynamic.dynamicStateCount = countOf(state.dynamic);
  dynamic.pDynamicStates = state.dynamic.data();

  VkPipeline pipeline = VK_NULL_HANDLE;
  require(vkCreateGraphicsPipelines(device.device(), VK_NULL_HANDLE, 1, &state.info, nullptr, &pipeline),
          "vkCreateGraphicsPipelines");
  for (const VkPipelineShaderStageCreateInfo& stage : stages) device.destroy(stage.module);
  return device.own(pipeline, vkDestroyPipeline);
}

}  // namespace

const Words& compileGlsl(VkShaderStageFlagBits stage, const std::string& source) {
  static std::map<std::pair<VkShaderStageFlagBits, std::string>, Words> compiled;
  Words& code = compiled[{stage, source}];
  if (code.empty()) code = runGlslang(stage, source);
  return code;
}

VkShaderModule shaderModule(Device& device, const Words& code) {
  return device.create(vkCreateShaderModule, vkDestroyShaderModule,
                       {.sType = VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO,
                        .codeSize = code.size() * sizeof(uint32_t),
                        .pCode = code.data()});
}

VkShaderModule shaderModule(Device& device, VkShaderStageFlagBits stage, const std::string& source) {
  return shaderModule(device, compileGlsl(stage, source));
}

VkPipelineShaderStageCreateInfo shaderStage(Device& device, VkShaderStageFlagBits stage, const std::string& source) {
  return {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
          .stage = stage,
          .module = shaderModule(device, stage, source),
          .pName = "main"};
}

void Pipeline::bind(VkCommandBuffer commands, VkDescriptorSet set, const Words& constants,
                    const Words& dynamicOffsets) const {
  vkCmdBindPipeline(commands, bindPoint, handle);
  if (set)
    vkCmdBindDescriptorSets(commands, bindPoint, layout, 0, 1, &set, countOf(dynamicOffsets), dynamicOffsets.data());
  if (!constants.empty())
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, countOf(constants) * sizeof(uint32_t),
                       constants.data());
}

Pipeline computePipeline(Device& device, const std::string& source, VkDescriptorSetLayout set) {
  VkPipelineLayout layout = pipelineLayout(device, set);
  VkPipeline handle = device.shared(text("compute {} {}", static_cast<void*>(layout), source), [&] {
    return computePipeline(device, compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, source), set).handle;
  });
  return {handle, VK_PIPELINE_BIND_POINT_COMPUTE, layout};
}

Pipeline computePipeline(Device& device, const Words& code, VkDescriptorSetLayout set) {
  const VkPipelineShaderStageCreateInfo stage{.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                              .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                              .module = shaderModule(device, code),
                                              .pName = "main"};
  const Pipeline pipeline = computePipeline(device, stage, set);
  device.destroy(stage.module);
  return pipeline;
}

Pipeline computePipeline(Device& device, const VkPipelineShaderStageCreateInfo& stage, VkDescriptorSetLayout set) {
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO, .stage = stage, .layout = pipelineLayout(device, set)};
  VkPipeline handle = VK_NULL_HANDLE;
  require(vkCreateComputePipelines(device.device(), VK_NULL_HANDLE, 1, &info, nullptr, &handle),
          "vkCreateComputePipelines");
  return {device.own(handle, vkDestroyPipeline), VK_PIPELINE_BIND_POINT_COMPUTE, info.layout};
}

Pipeline graphicsPipeline(Device& device, const std::string& vertex, const std::string& fragment,
                          VkDescriptorSetLayout set, const Target& target,
                          const std::function<void(GraphicsState&)>& adjust) {
  VkPipelineLayout layout = pipelineLayout(device, set);
  const auto make = [&] { return makeGraphicsPipeline(device, vertex, fragment, layout, target, adjust); };
  std::string key = text("graphics {} {} {} {} {} {} {} {}", static_cast<void*>(layout), vertex, fragment,
                         static_cast<void*>(target.renderPass), target.subpass, static_cast<int>(target.depth),
                         static_cast<int>(target.stencil), static_cast<int>(target.samples));
  for (const VkFormat format : target.colors) key += text(" {}", static_cast<int>(format));
  return {adjust ? make() : device.shared(key, make), VK_PIPELINE_BIND_POINT_GRAPHICS, layout};
}

}  // namespace vkscope::scenes
