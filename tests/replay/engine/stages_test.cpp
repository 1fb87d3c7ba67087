// The newer ways to build a pipeline and set its state, and the stages beyond vertex and fragment.
#include <algorithm>
#include <bit>

#include "replay/capture/settings.h"
#include "tests/scenes/invocations.h"
#include "tests/scenes/raw_draws.h"
#include "tests/scenes/stages.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

constexpr VkImageLayout kAttached = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
constexpr VkShaderStageFlagBits kVertex = VK_SHADER_STAGE_VERTEX_BIT;
constexpr VkShaderStageFlagBits kFragment = VK_SHADER_STAGE_FRAGMENT_BIT;

constexpr const char* kPlaceShader =
    "layout(location = 0) in vec2 place; void main() { gl_Position = vec4(place, 0, 1); }";
constexpr const char* kShadeShader = R"(
  layout(binding = 0) readonly buffer Shades { uint shades[]; };
  layout(push_constant) uniform Constants { uint chosen; };
  layout(location = 0) out vec4 color;
  void main() { color = unpackUnorm4x8(shades[chosen]); })";

// Two passes whose state is all dynamic. The second starts with what the first left.
struct DynamicPasses {
  Scene& scene;
  Image first = scene.colorImage("first");
  Image second = scene.colorImage("second");
  Buffer shades = scene.buffer("shades");
  Buffer corners = scene.buffer("corners");
  VkDescriptorSetLayout setLayout = setLayoutFor(scene, {storage(shades)});
  VkPipelineLayout layout = pipelineLayout(scene, setLayout);
  VkDescriptorSet set = descriptorSet(scene, setLayout, {storage(shades)});

  void setState(VkCommandBuffer commands) const {
    const VkVertexInputBindingDescription2EXT binding{
        VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, nullptr, 0, 12, VK_VERTEX_INPUT_RATE_VERTEX, 1};
    const VkVertexInputAttributeDescription2EXT attribute{
        VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT, nullptr, 0, 0, VK_FORMAT_R32G32_SFLOAT, 4};
    const VkDeviceSize offset = 0;
    const VkSampleMask everySample = 1;
    const VkColorBlendEquationEXT sum{VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD,
                                      VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ONE, VK_BLEND_OP_ADD};
    const VkBool32 on = VK_TRUE;
    SCENE_FUNCTION(vkCmdSetVertexInputEXT)(commands, 1, &binding, 1, &attribute);
    vkCmdBindVertexBuffers2(commands, 0, 1, &corners.handle, &offset, &corners.size, nullptr);
    vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_STRIP);
    vkCmdSetViewportWithCount(commands, 1, &kViewport);
    vkCmdSetCullMode(commands, VK_CULL_MODE_NONE);
    vkCmdSetFrontFace(commands, VK_FRONT_FACE_CLOCKWISE);
    for (const auto turn : {vkCmdSetPrimitiveRestartEnable, vkCmdSetRasterizerDiscardEnable, vkCmdSetDepthTestEnable,
                            vkCmdSetDepthWriteEnable, vkCmdSetDepthBiasEnable, vkCmdSetDepthBoundsTestEnable,
                            vkCmdSetStencilTestEnable, SCENE_FUNCTION(vkCmdSetAlphaToCoverageEnableEXT)})
      turn(commands, VK_FALSE);
    SCENE_FUNCTION(vkCmdSetPolygonModeEXT)(commands, VK_POLYGON_MODE_FILL);
    SCENE_FUNCTION(vkCmdSetRasterizationSamplesEXT)(commands, VK_SAMPLE_COUNT_1_BIT);
    SCENE_FUNCTION(vkCmdSetSampleMaskEXT)(commands, VK_SAMPLE_COUNT_1_BIT, &everySample);
    SCENE_FUNCTION(vkCmdSetColorBlendEnableEXT)(commands, 0, 1, &on);
    SCENE_FUNCTION(vkCmdSetColorBlendEquationEXT)(commands, 0, 1, &sum);
    writeOnly(commands, 0xf);
    vkCmdBindDescriptorSets(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, layout, 0, 1, &set, 0, nullptr);
  }

  void writeOnly(VkCommandBuffer commands, VkColorComponentFlags channels) const {
    SCENE_FUNCTION(vkCmdSetColorWriteMaskEXT)(commands, 0, 1, &channels);
  }

  void draw(VkCommandBuffer commands, Rect rect, uint32_t shade) const {
    const VkRect2D scissor = scissorOf(rect);
    vkCmdSetScissorWithCount(commands, 1, &scissor);
    vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, sizeof shade, &shade);
    vkCmdDraw(commands, 4, 1, 0, 0);
  }

  void check(const std::function<void(VkCommandBuffer)>& bindShaders, size_t notes = 0) const {
    const auto low = std::bit_cast<uint32_t>(-1.0F);
    const auto high = std::bit_cast<uint32_t>(1.0F);
    scene.update(corners, {0, low, low, 0, high, low, 0, low, high, 0, high, high});
    Trace trace = twoFrames(scene, [&](uint32_t frame) {
      scene.update(shades, {kRed, frame == 1 ? kBlack : kGreen, kWhite});
      VkCommandBuffer commands = scene.barrier({{first, kAttached}, {second, kAttached}}).commandBuffer();
      setState(commands);
      bindShaders(commands);
      beginRendering(commands, {cleared(first, kBlack, kAttached)});
      draw(commands, kLeft, 0);
      draw(commands, kTop, 1);
      vkCmdEndRendering(commands);
      beginRendering(commands, {cleared(second, kBlue, kAttached)});
      vkCmdDraw(commands, 4, 1, 0, 0);
      writeOnly(commands, VK_COLOR_COMPONENT_R_BIT);
      draw(commands, kRight, 2);
      vkCmdSetCullMode(commands, VK_CULL_MODE_FRONT_AND_BACK);
      draw(commands, kAll, 2);
      vkCmdEndRendering(commands);
    });
    CHECK(trace.words("second", afterDraw(trace, 2)) == painted(kBlue, {{kTop, kBlue | kGreen}}));
    CHECK(trace.words("second") ==
          painted(kBlue, {{kTop, kBlue | kGreen}, {kRight, kBlue | kRed}, {{8, 0, 8, 8}, kWhite}}));
    CHECK(trace.words("first") == painted(kBlack, {{kLeft, kRed}, {kTop, kGreen}, {{0, 0, 8, 8}, kYellow}}));
    // The note is about binaries, which cannot be probed.
    CHECK(invocationsAt(trace, afterDraw(trace, 0).at) ==
          (notes ? Strings{"vertex 0", "fragment 0"} : Strings{"vertex 4", "fragment 128"}));
    trace.checkSeeking({"first", "second"});
    CHECK(trace.summary().notes.size() == notes);
    CHECK((notes ? trace.call<protocol::VerifyReplay>() : trace.checkReplay()).verdict == protocol::Verdict::Identical);
  }
};

TEST_CASE("a pass inherits extended dynamic state and vertex input from an earlier one") {
  const std::vector<const char*> extensions{VK_EXT_EXTENDED_DYNAMIC_STATE_3_EXTENSION_NAME,
                                            VK_EXT_VERTEX_INPUT_DYNAMIC_STATE_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  Scene scene(
      startOrMiddle({.extensions = extensions},
                    VkPhysicalDeviceVertexInputDynamicStateFeaturesEXT{
                        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_INPUT_DYNAMIC_STATE_FEATURES_EXT, nullptr, VK_TRUE},
                    VkPhysicalDeviceExtendedDynamicState3FeaturesEXT{
                        .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_EXTENDED_DYNAMIC_STATE_3_FEATURES_EXT,
                        .extendedDynamicState3PolygonMode = VK_TRUE,
                        .extendedDynamicState3RasterizationSamples = VK_TRUE,
                        .extendedDynamicState3SampleMask = VK_TRUE,
                        .extendedDynamicState3AlphaToCoverageEnable = VK_TRUE,
                        .extendedDynamicState3ColorBlendEnable = VK_TRUE,
                        .extendedDynamicState3ColorBlendEquation = VK_TRUE,
                        .extendedDynamicState3ColorWriteMask = VK_TRUE}));
  const DynamicPasses passes{scene};
  const VkPipelineViewportStateCreateInfo noViewports{VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO};
  const Pipeline pipeline = graphicsPipeline(scene, kPlaceShader, kShadeShader, passes.setLayout,
                                             {.colors = {passes.first.format}}, [&](GraphicsState& state) {
                                               state.info.pViewportState = &noViewports;
                                               state.info.pVertexInputState = nullptr;
                                               state.rasterization.rasterizerDiscardEnable = VK_TRUE;
                                               state.dynamic = {VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT,
                                                                VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT,
                                                                VK_DYNAMIC_STATE_CULL_MODE,
                                                                VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY,
                                                                VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE,
                                                                VK_DYNAMIC_STATE_PRIMITIVE_RESTART_ENABLE,
                                                                VK_DYNAMIC_STATE_VERTEX_INPUT_EXT,
                                                                VK_DYNAMIC_STATE_POLYGON_MODE_EXT,
                                                                VK_DYNAMIC_STATE_SAMPLE_MASK_EXT,
                                                                VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT,
                                                                VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT,
                                                                VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT};
                                             });
  passes.check([&](VkCommandBuffer commands) { pipeline.bind(commands); });
}

#ifdef VK_EXT_shader_object
enum class Making : uint8_t { Linked, Apart, FromBinaries };

void checkShaderObjects(Making making) {
  SKIP_WITHOUT(VK_EXT_SHADER_OBJECT_EXTENSION_NAME);
  Scene scene(startOrMiddle({.environment = {{capture::kNoHideVariable, making == Making::FromBinaries ? "1" : ""}},
                             .extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME}},
                            VkPhysicalDeviceShaderObjectFeaturesEXT{
                                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, nullptr, VK_TRUE}));
  const DynamicPasses passes{scene};
  const VkPushConstantRange constants{VK_SHADER_STAGE_ALL, 0, 128};
  const auto describe = [&](VkShaderStageFlagBits stage, VkShaderStageFlags next, const Words& code) {
    return VkShaderCreateInfoEXT{VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                 nullptr,
                                 0,
                                 stage,
                                 next,
                                 VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                 code.size() * sizeof(uint32_t),
                                 code.data(),
                                 "main",
                                 1,
                                 &passes.setLayout,
                                 1,
                                 &constants};
  };
  std::array infos{describe(kVertex, kFragment, compileGlsl(kVertex, kPlaceShader)),
                   describe(kFragment, 0, compileGlsl(kFragment, kShadeShader))};
  std::array<VkShaderEXT, 2> shaders{};
  const auto create = [&](size_t first, uint32_t count) {
    REQUIRE(SCENE_FUNCTION(vkCreateShadersEXT)(scene.device(), count, &infos[first], nullptr, &shaders[first]) ==
            VK_SUCCESS);
    for (size_t i = first; i < first + count; ++i) scene.own(shaders[i], SCENE_FUNCTION(vkDestroyShaderEXT));
  };
  std::array<Bytes, 2> binaries;
  if (making == Making::Linked) {
    infos[0].flags = infos[1].flags = VK_SHADER_CREATE_LINK_STAGE_BIT_EXT;
    create(0, 2);
  }
  for (size_t i = 0; i < 2 && making != Making::Linked; ++i) {
    create(i, 1);
    if (making != Making::FromBinaries) continue;
    const auto getBinary = SCENE_FUNCTION(vkGetShaderBinaryDataEXT);
    getBinary(scene.device(), shaders[i], &infos[i].codeSize, nullptr);
    binaries[i].resize(infos[i].codeSize);
    getBinary(scene.device(), shaders[i], &infos[i].codeSize, binaries[i].data());
    infos[i].codeType = VK_SHADER_CODE_TYPE_BINARY_EXT;
    infos[i].pCode = binaries[i].data();
    create(i, 1);
  }
  passes.check(
      [&](VkCommandBuffer commands) {
        const std::array stages{kVertex, kFragment};
        SCENE_FUNCTION(vkCmdBindShadersEXT)(commands, 2, stages.data(), shaders.data());
      },
      making == Making::FromBinaries ? 1 : 0);
}

TEST_CASE("shader objects that are linked draw") { checkShaderObjects(Making::Linked); }
TEST_CASE("shader objects that are made apart draw") { checkShaderObjects(Making::Apart); }
TEST_CASE("shader objects that are made from the driver's binaries draw") { checkShaderObjects(Making::FromBinaries); }
#else
TEST_CASE("VK_EXT_shader_object") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_shader_object"); }
#endif

VkShaderModuleCreateInfo inlineCode(VkShaderStageFlagBits stage, const std::string& source) {
  const Words& code = compileGlsl(stage, source);
  return {VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size() * sizeof(uint32_t), code.data()};
}

// Makes each part as a library, and links them. What a part ignores is junk. The libraries stay, since lavapipe goes on
// reading their state.
VkPipeline linkParts(Scene& scene, const VkGraphicsPipelineCreateInfo& whole) {
  const auto make = [&](const VkGraphicsPipelineCreateInfo& info) {
    VkPipeline made = VK_NULL_HANDLE;
    require(vkCreateGraphicsPipelines(scene.device(), VK_NULL_HANDLE, 1, &info, nullptr, &made),
            "vkCreateGraphicsPipelines");
    return scene.own(made, vkDestroyPipeline);
  };
  const VkShaderModuleCreateInfo code = inlineCode(kFragment, kShadeShader);
  const VkPipelineShaderStageCreateInfo fragment{
      VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &code, 0, kFragment, VK_NULL_HANDLE, "main"};
  std::vector<VkPipeline> libraries;
  for (const VkGraphicsPipelineLibraryFlagBitsEXT part :
       {VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT,
        VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT,
        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT,
        VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT}) {
    auto formats = *static_cast<const VkPipelineRenderingCreateInfo*>(whole.pNext);
    const VkGraphicsPipelineLibraryCreateInfoEXT library{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                                                         &formats, part};
    VkGraphicsPipelineCreateInfo info = whole;
    info.pNext = &library;
    info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
    info.stageCount = part == VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT ? 1 : 0;
    if (part == VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT) {
      info.stageCount = 1;
      info.pStages = &fragment;
    }
    if (part != VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT) {
      formats.colorAttachmentCount = 3;
      formats.pColorAttachmentFormats = reinterpret_cast<VkFormat*>(uintptr_t{0xdead0008});
    }
    libraries.push_back(make(info));
  }
  const VkPipelineLibraryCreateInfoKHR parts{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr,
                                             countOf(libraries), libraries.data()};
  return make({.sType = whole.sType, .pNext = &parts, .layout = whole.layout});
}

TEST_CASE("a pipeline is linked from libraries that had junk formats and inline code") {
  const std::vector<const char*> extensions{VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                                            VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  // The validation layer reads the junk.
  Scene scene(
      startOrMiddle({.validation = Validation::Off, .extensions = extensions},
                    VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT{
                        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE}));
  const Image target = scene.colorImage("target");
  const Buffer shades = scene.buffer("shades");
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(shades)});
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(shades)});
  VkPipeline linked = VK_NULL_HANDLE;
  Pipeline pipeline = graphicsPipeline(
      scene, kColumnShader, kShadeShader, layout, {.colors = {target.format}}, [&](GraphicsState& state) {
        const VkPipelineColorBlendStateCreateInfo blend{
            .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
            .attachmentCount = 1,
            .pAttachments = state.blend.data()};
        const VkPipelineDynamicStateCreateInfo dynamic{VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0,
                                                       countOf(state.dynamic), state.dynamic.data()};
        VkGraphicsPipelineCreateInfo whole = state.info;
        whole.pColorBlendState = &blend;
        whole.pDynamicState = &dynamic;
        linked = linkParts(scene, whole);
      });
  pipeline.handle = linked;

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    scene.fill(shades, frame == 1 ? kRed : kGreen).pass().clear(target).store(target).then([&](Commands& commands) {
      pipeline.bind(commands.commandBuffer(), set, Words(8, 0));
      vkCmdDraw(commands.commandBuffer(), 6, 2, 0, 0);
      vkCmdDraw(commands.commandBuffer(), 6, 1, 0, 5);
    });
  });
  CHECK(trace.words("target", afterDraw(trace, 0)) == painted(kBlack, {{columns(0, 2), kGreen}}));
  CHECK(invocationsAt(trace, afterDraw(trace, 0).at) == Strings{"vertex 12", "fragment 64"});
  trace.checkSeeking({"target"});
  trace.checkReplay();
}

#ifdef VK_KHR_maintenance5
TEST_CASE("a compute pipeline holds its shader's code, with no module") {
  SKIP_WITHOUT(VK_KHR_MAINTENANCE_5_EXTENSION_NAME);
  Scene scene(startOrMiddle({.extensions = {VK_KHR_MAINTENANCE_5_EXTENSION_NAME}},
                            VkPhysicalDeviceMaintenance5FeaturesKHR{
                                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_5_FEATURES_KHR, nullptr, VK_TRUE}));
  const Buffer totals = scene.bufferOf("totals", sequence(16));
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(totals)});
  const VkShaderModuleCreateInfo code = inlineCode(VK_SHADER_STAGE_COMPUTE_BIT, kAccumulateShader);
  const Pipeline pipeline =
      computePipeline(scene,
                      VkPipelineShaderStageCreateInfo{VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO, &code, 0,
                                                      VK_SHADER_STAGE_COMPUTE_BIT, VK_NULL_HANDLE, "main"},
                      layout);
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(totals)});

  Trace trace = twoFrames(scene, [&](uint32_t frame) { scene.dispatch(pipeline, set, {100 * frame}); });
  CHECK(trace.words("totals") == sequence(16, 300));
  trace.checkSeeking({"totals"});
  trace.checkReplay();
}
#else
TEST_CASE("VK_KHR_maintenance5") { SKIP_TEST("this build's Vulkan headers lack VK_KHR_maintenance5"); }
#endif

TEST_CASE("tessellation and geometry shaders read what earlier work wrote") {
  Scene scene(startOrMiddle({.features = [](Features& features) {
    features.core.tessellationShader = features.core.geometryShader = VK_TRUE;
  }}));
  const Image target = scene.colorImage("target");
  const Buffer width = scene.buffer("width");
  const Buffer shade = scene.buffer("shade");
  const auto addStages = withStages({shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT, R"(
        layout(vertices = 1) out;
        void main() {
          gl_out[gl_InvocationID].gl_Position = gl_in[0].gl_Position;
          gl_TessLevelOuter = float[](2, 2, 2, 2);
          gl_TessLevelInner = float[](2, 2);
        })"),
                                     shaderStage(scene, VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT, R"(
        layout(quads) in;
        layout(binding = 0) readonly buffer Width { uint width; };
        void main() { gl_Position = gl_in[0].gl_Position + vec4(gl_TessCoord.xy * vec2(width / 8.0, 1), 0, 0); })"),
                                     shaderStage(scene, VK_SHADER_STAGE_GEOMETRY_BIT, R"(
        layout(triangles, invocations = 2) in;
        layout(triangle_strip, max_vertices = 3) out;
        layout(binding = 1) readonly buffer Shade { uint color; };
        layout(location = 0) flat out vec4 shade;
        void main() {
          for (int i = 0; i < 3; ++i) {
            gl_Position = gl_in[i].gl_Position * vec4(gl_InvocationID == 0 ? 1 : -1, 1, 1, 1);
            shade = unpackUnorm4x8(color);
            EmitVertex();
          }
        })")});
  const VkPipelineTessellationStateCreateInfo patches{VK_STRUCTURE_TYPE_PIPELINE_TESSELLATION_STATE_CREATE_INFO,
                                                      nullptr, 0, 1};
  // Vertex 0 makes a bar at each side of the top half, and vertex 1 of the bottom half.
  const Draw bars{.vertex = "void main() { gl_Position = vec4(-1, gl_VertexIndex - 1, 0, 1); }",
                  .bindings = {storage(width), storage(shade)},
                  .adjust =
                      [&](GraphicsState& state) {
                        addStages(state);
                        state.info.pTessellationState = &patches;
                      },
                  .issue =
                      [](VkCommandBuffer commands) {
                        vkCmdDraw(commands, 1, 1, 0, 0);
                        vkCmdDraw(commands, 1, 1, 1, 0);
                      }};

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    scene.fill(width, 2 * frame).fill(shade, frame == 1 ? kRed : kGreen).pass().clear(target).draw(bars).store(target);
  });
  CHECK(trace.words("target", afterDraw(trace, 0)) ==
        painted(kBlack, {{{0, 0, 4, 8}, kGreen}, {{12, 0, 4, 8}, kGreen}}));
  CHECK(trace.words("target") == painted(kBlack, {{columns(0, 2), kGreen}, {columns(6, 2), kGreen}}));
  CHECK(invocationsAt(trace, afterDraw(trace, 0).at) ==
        Strings{"vertex 1", "tessellationControl 1", "tessellationEvaluation 9", "geometry 16", "fragment 64"});
  trace.checkSeeking({"target"});
  trace.checkReplay();
}

TEST_CASE("task and mesh shaders draw, directly and from arguments that the GPU wrote") {
  SKIP_WITHOUT(VK_EXT_MESH_SHADER_EXTENSION_NAME);
  Scene scene(startOrMiddle(
      {.extensions = {VK_EXT_MESH_SHADER_EXTENSION_NAME},
       .features =
           [](Features& features) { features.vulkan12.drawIndirectCount = features.vulkan13.maintenance4 = VK_TRUE; }},
      VkPhysicalDeviceMeshShaderFeaturesEXT{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_EXT, nullptr,
                                            VK_TRUE, VK_TRUE}));
  const Image target = scene.colorImage("target");
  const Buffer shade = scene.buffer("shade");
  const Buffer filled = scene.buffer("filled", {.size = 32});
  const Buffer arguments = scene.buffer("arguments");
  // Each task has its mesh fill the column of its number, and count that it did.
  const Draw meshes{.bindings = {storage(shade), storage(filled)},
                    .adjust = withStages({shaderStage(scene, VK_SHADER_STAGE_TASK_BIT_EXT, R"(
        #extension GL_EXT_mesh_shader : require
        layout(binding = 0) readonly buffer Shade { uint color; };
        taskPayloadSharedEXT uvec2 task;
        void main() {
          task = uvec2(gl_WorkGroupID.x, color);
          EmitMeshTasksEXT(1, 1, 1);
        })"),
                                          shaderStage(scene, VK_SHADER_STAGE_MESH_BIT_EXT, R"(
        #extension GL_EXT_mesh_shader : require
        layout(triangles, max_vertices = 4, max_primitives = 2) out;
        layout(binding = 1) buffer Filled { uint filled[]; };
        layout(location = 0) flat out vec4 shade[];
        taskPayloadSharedEXT uvec2 task;
        void main() {
          SetMeshOutputsEXT(4, 2);
          for (uint i = 0; i < 4; ++i) {
            gl_MeshVerticesEXT[i].gl_Position = vec4((task.x + i % 2) / 4.0 - 1, i / 2 * 2.0 - 1, 0, 1);
            shade[i] = unpackUnorm4x8(task.y);
          }
          gl_PrimitiveTriangleIndicesEXT[0] = uvec3(0, 1, 2);
          gl_PrimitiveTriangleIndicesEXT[1] = uvec3(2, 1, 3);
          atomicAdd(filled[task.x], 1);
        })")}),
                    .issue = [&](VkCommandBuffer commands) {
                      SCENE_FUNCTION(vkCmdDrawMeshTasksEXT)(commands, 1, 1, 1);
                      SCENE_FUNCTION(vkCmdDrawMeshTasksIndirectEXT)(commands, arguments.handle, 0, 1, 12);
                      SCENE_FUNCTION(vkCmdDrawMeshTasksIndirectCountEXT)(commands, arguments.handle, 12,
                                                                         arguments.handle, 4, 1, 12);
                    }};
  scene.fill(filled, 0);

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    scene.fill(shade, frame == 1 ? kRed : kGreen).update(arguments, {1 + frame, 1, 1, 3 * frame, 1, 1});
    scene.pass().clear(target).draw(meshes).store(target);
  });
  CHECK(trace.words("target", afterDraw(trace, 1)) == painted(kBlack, {{columns(0, 3), kGreen}}));
  CHECK(trace.words("filled", afterDraw(trace, 0)) == Words{4, 2, 1, 0, 0, 0, 0, 0});
  CHECK(trace.words("filled") == Words{6, 4, 3, 1, 1, 1, 0, 0});
  CHECK(invocationsAt(trace, afterDraw(trace, 1).at) == Strings{"task 3", "mesh 3", "fragment 96"});
  trace.checkSeeking({"target", "filled"});
  trace.checkReplay();
}

#ifdef VK_KHR_cooperative_matrix
TEST_CASE("cooperative matrices are loaded, multiplied and stored") {
  SKIP_WITHOUT(VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME);
  Scene scene(startOrMiddle({.extensions = {VK_KHR_COOPERATIVE_MATRIX_EXTENSION_NAME},
                             .features =
                                 [](Features& features) {
                                   features.vulkan11.storageBuffer16BitAccess = features.vulkan12.shaderFloat16 =
                                       VK_TRUE;
                                   features.vulkan12.vulkanMemoryModel = features.vulkan13.computeFullSubgroups =
                                       VK_TRUE;
                                 }},
                            VkPhysicalDeviceCooperativeMatrixFeaturesKHR{
                                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_COOPERATIVE_MATRIX_FEATURES_KHR, nullptr, VK_TRUE}));
  uint32_t count = 64;
  std::vector<VkCooperativeMatrixPropertiesKHR> shapes(count, {VK_STRUCTURE_TYPE_COOPERATIVE_MATRIX_PROPERTIES_KHR});
  SCENE_FUNCTION(vkGetPhysicalDeviceCooperativeMatrixPropertiesKHR)(scene.physicalDevice(), &count, shapes.data());
  const auto shape = std::ranges::find_if(shapes, [](const auto& each) {
    return each.AType == VK_COMPONENT_TYPE_FLOAT16_KHR && each.CType == VK_COMPONENT_TYPE_FLOAT32_KHR &&
           each.MSize == each.NSize && each.NSize == each.KSize;
  });
  if (shape == shapes.end()) SKIP_TEST("the driver has no square matrices of halves that sum to floats");
  const uint32_t side = shape->MSize;
  VkPhysicalDeviceSubgroupProperties subgroup{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SUBGROUP_PROPERTIES};
  VkPhysicalDeviceProperties2 properties{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PROPERTIES_2, &subgroup};
  vkGetPhysicalDeviceProperties2(scene.physicalDevice(), &properties);

  // Each row is 1, 2, 1, 2 and so on, so that each row of its square is that times one and a half sides.
  const Buffer factor = scene.bufferOf("factor", Words(side * side / 2, 0x40003c00));
  const Buffer sum = scene.bufferOf("sum", Words(side * side, 0));
  VkPipelineShaderStageCreateInfo stage = shaderStage(scene, VK_SHADER_STAGE_COMPUTE_BIT,
                                                      text(R"(
    #extension GL_KHR_cooperative_matrix : require
    #extension GL_KHR_memory_scope_semantics : require
    #extension GL_EXT_shader_explicit_arithmetic_types_float16 : require
    layout(local_size_x = {}) in;
    const int kSide = {};
    layout(binding = 0) readonly buffer Factor {{ float16_t factor[]; }};
    layout(binding = 1) buffer Sum {{ float sum[]; }};
    void main() {{
      coopmat<float16_t, gl_ScopeSubgroup, kSide, kSide, gl_MatrixUseA> a;
      coopmat<float16_t, gl_ScopeSubgroup, kSide, kSide, gl_MatrixUseB> b;
      coopmat<float, gl_ScopeSubgroup, kSide, kSide, gl_MatrixUseAccumulator> c;
      coopMatLoad(a, factor, 0, kSide, gl_CooperativeMatrixLayoutRowMajor);
      coopMatLoad(b, factor, 0, kSide, gl_CooperativeMatrixLayoutRowMajor);
      coopMatLoad(c, sum, 0, kSide, gl_CooperativeMatrixLayoutRowMajor);
      coopMatStore(coopMatMulAdd(a, b, c), sum, 0, kSide, gl_CooperativeMatrixLayoutRowMajor);
    }})",
                                                           subgroup.subgroupSize, side));
  stage.flags = VK_PIPELINE_SHADER_STAGE_CREATE_REQUIRE_FULL_SUBGROUPS_BIT;
  const std::vector<Binding> bindings{storage(factor), storage(sum)};
  const Pipeline pipeline = computePipeline(scene, stage, setLayoutFor(scene, bindings));
  VkDescriptorSet set = descriptorSet(scene, setLayoutFor(scene, bindings), bindings);

  Trace trace = twoFrames(scene, [&](uint32_t) { scene.dispatch(pipeline, set); });
  Words expected(side * side);
  for (size_t i = 0; i < expected.size(); ++i) expected[i] = std::bit_cast<uint32_t>(float(3 * side * (1 + (i % 2))));
  CHECK(trace.words("sum") == expected);
  trace.checkSeeking({"sum"});
  trace.checkReplay();
}
#else
TEST_CASE("VK_KHR_cooperative_matrix") { SKIP_TEST("this build's Vulkan headers lack VK_KHR_cooperative_matrix"); }
#endif

}  // namespace
}  // namespace vkscope::scenes
