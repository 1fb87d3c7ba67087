// What the dependency view and the account of memory make of accesses that touch less than they name.
#include "protocol/parts/dependency_view.h"
#include "protocol/parts/memory.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

// The draw has two vertex buffers bound, and an attribute from the second alone.
void checkStaleVertices(Scene& scene, const std::function<void(GraphicsState&)>& adjust,
                        const std::function<void(VkCommandBuffer)>& setInput) {
  const Buffer stale = scene.buffer("stale");
  const Buffer mesh = scene.buffer("mesh");
  const Image target = scene.colorImage("target");
  scene.beginLabel("old").fill(stale, 0).endLabel();
  scene.beginLabel("new").fill(mesh, 0).endLabel();
  const auto issue = [&](VkCommandBuffer commands) {
    const std::array buffers{stale.handle, mesh.handle};
    const std::array<VkDeviceSize, 2> offsets{};
    vkCmdBindVertexBuffers(commands, 0, 2, buffers.data(), offsets.data());
    setInput(commands);
    vkCmdDraw(commands, 3, 1, 0, 0);
  };
  const char* vertex = R"(
    layout(location = 0) in float x;
    layout(location = 0) out vec4 color;
    void main() { gl_Position = color = vec4(x); })";
  scene.pass("draw").clear(target).draw({.vertex = vertex, .adjust = adjust, .issue = issue}).store(target);
  Trace trace = scene.captureAndOpen();

  const auto view =
      trace.call<protocol::GetDependencyOutline>({.view = protocol::ViewOptions{.mode = protocol::ViewMode::DataFlow}});
  REQUIRE(view.edges.size() == 1);
  CHECK(view.edges[0].label == "mesh");
  CHECK(trace.call<protocol::ListMemoryLifetimes>({.resource = "stale"}).lifetimes.at(0).reads.empty());
  CHECK(trace.call<protocol::ListMemoryLifetimes>({.resource = "mesh"}).lifetimes.at(0).reads.size() == 1);
}

TEST_CASE("a vertex buffer that dynamic vertex input leaves out is not read") {
  const std::vector<const char*> extensions{VK_EXT_VERTEX_INPUT_DYNAMIC_STATE_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceVertexInputDynamicStateFeaturesEXT feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_VERTEX_INPUT_DYNAMIC_STATE_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene({.extensions = extensions, .features = [&](Features& all) { all.vulkan13.pNext = &feature; }});
  const VkVertexInputBindingDescription2EXT binding{
      .sType = VK_STRUCTURE_TYPE_VERTEX_INPUT_BINDING_DESCRIPTION_2_EXT, .binding = 1, .stride = 4, .divisor = 1};
  const VkVertexInputAttributeDescription2EXT attribute{
      .sType = VK_STRUCTURE_TYPE_VERTEX_INPUT_ATTRIBUTE_DESCRIPTION_2_EXT,
      .binding = 1,
      .format = VK_FORMAT_R32_SFLOAT};
  checkStaleVertices(
      scene, [](GraphicsState& state) { state.dynamic.push_back(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT); },
      [&](VkCommandBuffer commands) { SCENE_FUNCTION(vkCmdSetVertexInputEXT)(commands, 1, &binding, 1, &attribute); });
}

TEST_CASE("a vertex buffer that a library's vertex input leaves out is not read") {
  const std::vector<const char*> extensions{VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                                            VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene({.extensions = extensions, .features = [&](Features& all) { all.vulkan13.pNext = &feature; }});
  const VkVertexInputBindingDescription binding{.binding = 1, .stride = 4};
  const VkVertexInputAttributeDescription attribute{.binding = 1, .format = VK_FORMAT_R32_SFLOAT};
  VkPipeline library = VK_NULL_HANDLE;
  VkPipelineLibraryCreateInfoKHR linked{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, 1, &library};
  VkGraphicsPipelineLibraryCreateInfoEXT parts{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr,
                                               VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT};
  const auto link = [&](GraphicsState& state) {
    state.vertexInput = {state.vertexInput.sType, nullptr, 0, 1, &binding, 1, &attribute};
    const VkGraphicsPipelineCreateInfo info{.sType = state.info.sType,
                                            .pNext = &parts,
                                            .flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR,
                                            .pVertexInputState = &state.vertexInput,
                                            .pInputAssemblyState = &state.inputAssembly};
    require(vkCreateGraphicsPipelines(scene.device(), VK_NULL_HANDLE, 1, &info, nullptr, &library), "making a library");
    scene.own(library, vkDestroyPipeline);
    linked.pNext = std::exchange(state.info.pNext, &parts);
    parts = {parts.sType, &linked,
             VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                 VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT};
  };
  checkStaleVertices(scene, link, [](VkCommandBuffer) {});
}

TEST_CASE("a read-only depth attachment is not shown as written") {
  constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_DEPTH_STENCIL_READ_ONLY_OPTIMAL;
  Scene scene;
  const Image depth = scene.depthImage("depth");
  scene.pass("prepass").clearDepth(depth, 1).store(depth);
  const VkRenderingAttachmentInfo attachment{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                             .imageView = depth.view,
                                             .imageLayout = kLayout,
                                             .loadOp = VK_ATTACHMENT_LOAD_OP_LOAD,
                                             .storeOp = VK_ATTACHMENT_STORE_OP_NONE};
  const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                             .renderArea = {{}, {kSide, kSide}},
                             .layerCount = 1,
                             .pDepthAttachment = &attachment};
  vkCmdBeginRendering(scene.barrier({{depth, kLayout}}).commandBuffer(), &info);
  vkCmdEndRendering(scene.commandBuffer());
  Trace trace = scene.captureAndOpen();

  const auto view = trace.call<protocol::GetDependencyOutline>();
  CHECK(view.cards.at(0).resources.size() == 1);
  CHECK(view.cards.at(1).resources.empty());
  const std::string listed = runVkscope({"graph", trace.path(), "--no-probe", "--pin", "depth"}).output;
  CHECK_MESSAGE(listed.find("reads     depth  D32") != std::string::npos, listed);
}

TEST_CASE("a copy that leaves gaps between rows needs what an earlier frame left, and one that leaves none does not") {
  constexpr MemoryKind kKind = MemoryKind::DeviceOnly;
  Scene scene({.frames = "2-3", .gpuLike = true});
  const Image picture = scene.image("picture");
  const BufferSpec spec{.size = uint64_t{8} * kSide * kSide, .place = {.kind = kKind}};
  const std::array buffers{scene.buffer("packed", spec), scene.buffer("padded", spec)};
  for (int frame = 0; frame < 3; ++frame) {
    scene.clear(picture, kRed).barrier({{picture, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL}});
    VkBufferImageCopy region = regionOf(picture, {});
    for (const Buffer& buffer : buffers) {
      region.bufferRowLength += kSide;
      vkCmdCopyImageToBuffer(scene.commandBuffer(), picture.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, buffer.handle,
                             1, &region);
    }
    scene.endFrame();
  }
  Trace trace = scene.captureAndOpen();

  const auto retentionOf = [&](const char* name) {
    return trace.call<protocol::ListMemoryLifetimes>({.resource = name}).lifetimes.at(0).retention;
  };
  CHECK(retentionOf("packed") == protocol::Retention::WithinFrame);
  CHECK(retentionOf("padded") == protocol::Retention::AcrossFrames);
}

TEST_CASE("an image stays live to the end while one of the layers that were written is unread") {
  Scene scene;
  const std::array images{scene.image("half read", {.layers = 2}), scene.image("all read")};
  const Buffer copy = scene.buffer("copy", {.size = uint64_t{4} * kSide * kSide});
  for (const Image& image : images) {
    scene.clear(image, kRed).barrier({{image, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL}});
    const VkBufferImageCopy region = regionOf(image, {});
    vkCmdCopyImageToBuffer(scene.commandBuffer(), image.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, copy.handle, 1,
                           &region);
  }
  scene.barrier().fill(copy, 2);
  scene.submit();
  Trace trace = scene.captureAndOpen();

  const auto lastPassOf = [&](const char* name) {
    return trace.call<protocol::ListMemoryLifetimes>({.resource = name}).lifetimes.at(0).live.at(0).last;
  };
  const uint64_t last = trace.paths(protocol::NodeKind::Pass).size() - 1;
  CHECK(lastPassOf("all read") == last - 1);
  CHECK(lastPassOf("half read") == last);
}

TEST_CASE("an exported graph shows a hazard") {
  Scene scene({.validation = Validation::AllowHazards});
  const Buffer source = scene.buffer("source");
  const Buffer result = scene.buffer("result");
  scene.beginLabel("write").fill(source, 1).endLabel();
  const VkBufferCopy region{.size = source.size};
  vkCmdCopyBuffer(scene.beginLabel("read").commandBuffer(), source.handle, result.handle, 1, &region);
  scene.endLabel();

  const auto exported =
      scene.captureAndOpen().call<protocol::ExportDependencies>({.format = protocol::ViewFormat::Svg});
  const Bytes bytes = exported.data.value_or(protocol::Binary()).bytes;
  const std::string svg(bytes.begin(), bytes.end());
  for (const char* words : {"hazard: source", "1 hazard", "Red: hazard"})
    CHECK_MESSAGE(svg.find(words) != std::string::npos, words);
}

}  // namespace
}  // namespace vkscope::scenes
