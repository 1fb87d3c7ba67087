// Rules of the Vulkan specification and of the loader that lavapipe forgives. The validation layer judges most of them.

#include <array>

#include "protocol/parts/pixel_history.h"
#include "replay/capture/settings.h"
#include "tests/layer/gpu_like.h"
#include "tests/scenes/rays.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

const test::Environment kFindingHazards{{"VK_KHRONOS_VALIDATION_VALIDATE_SYNC", "true"}};

Options withQuirk(const char* name, const std::string& submits = "", Validation validation = Validation::Full) {
  return {
      .submits = submits, .environment = {{"VKSCOPE_TEST_QUIRKS", name}}, .validation = validation, .gpuLike = true};
}

#ifdef VK_EXT_frame_boundary
TEST_CASE("the layer lists its own extensions when it is asked by name") {
  const Scene scene;
  std::array<VkExtensionProperties, 2> own{};
  uint32_t count = 0;
  CHECK(vkEnumerateDeviceExtensionProperties(scene.physicalDevice(), capture::kLayerName, &count, own.data()) ==
        VK_INCOMPLETE);
  count = own.size();
  CHECK(vkEnumerateDeviceExtensionProperties(scene.physicalDevice(), capture::kLayerName, &count, own.data()) ==
        VK_SUCCESS);
  CHECK(count == 1);
  CHECK(std::string(own[0].extensionName) == VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME);
}
#else
TEST_CASE("VK_EXT_frame_boundary") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_frame_boundary"); }
#endif

TEST_CASE("a handle that two equal samplers share is good until both are destroyed") {
  // Without handles of its own, the validation layer forgets a sampler at its first destruction.
  Scene scene(withQuirk("samplers", "2", Validation::Off));
  const Image image = scene.image("image");
  const Buffer result = scene.buffer("result");
  scene.clear(image, kRed).barrier({{image, sampled(image).layout}});
  const VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = VK_LOD_CLAMP_NONE};
  VkSampler first = VK_NULL_HANDLE;
  require(vkCreateSampler(scene.device(), &info, nullptr, &first), "vkCreateSampler");
  const std::vector bindings{sampled(image), storage(result)};
  VkDescriptorSet set = descriptorSet(scene, setLayoutFor(scene, bindings), bindings);
  REQUIRE(nearestSampler(scene) == first);
  vkDestroySampler(scene.device(), first, nullptr);
  scene.submit();

  scene.dispatch(computePipeline(scene, R"(layout(local_size_x = 16) in;
    layout(binding = 0) uniform sampler2D image;
    layout(binding = 1) writeonly buffer Result { uint result[]; };
    void main() { result[gl_LocalInvocationIndex] = packUnorm4x8(textureLod(image, vec2(0.5), 0)); })",
                                 setLayoutFor(scene, bindings)),
                 set);
  Trace trace = scene.captureAndOpen();
  trace.checkReplay();
  CHECK(trace.words("result") == Words(16, kRed));
}

TEST_CASE("a pipeline from a call that failed for another one is captured") {
  Scene scene(withQuirk("pipelines"));
  const std::vector bindings{storage(scene.bufferOf("totals", Words(16, 3)))};
  VkDescriptorSetLayout set = setLayoutFor(scene, bindings);
  const VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                         .stage = shaderStage(scene, VK_SHADER_STAGE_COMPUTE_BIT, kAccumulateShader),
                                         .layout = pipelineLayout(scene, set)};
  const std::array infos{info, info};
  std::array<VkPipeline, 2> made{};
  REQUIRE(vkCreateComputePipelines(scene.device(), nullptr, 2, infos.data(), nullptr, made.data()) < 0);
  scene.dispatch({scene.own(made[0], vkDestroyPipeline), VK_PIPELINE_BIND_POINT_COMPUTE, info.layout},
                 descriptorSet(scene, set, bindings), {4});
  CHECK(scene.captureAndOpen().words("totals") == Words(16, 7));
}

TEST_CASE("an image gets no transfer usage that would take it past the device's limits") {
  Scene scene(withQuirk("usage"));
  // The validation layer is the judge: it sees the image with the usage that the capture layer adds.
  CHECK(scene.image("with mips", {.mips = 2, .usage = VK_IMAGE_USAGE_SAMPLED_BIT}).handle);
}

TEST_CASE("coherent memory is not read before a barrier has made the device's writes visible") {
  constexpr uint32_t kCachedType = 1U << 2;
  for (const std::string submits : {"1000", "", "2"}) {
    CAPTURE(submits);
    Scene scene(withQuirk("writeback", submits));
    const Buffer written =
        scene.buffer("written", {.place = {scene.allocate(4096, MemoryKind::Coherent, kCachedType)}});
    const Buffer copy = scene.buffer("copy");
    scene.map(written.place);
    scene.write(written, Words(16, 1));

    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, scene.commandPool(),
                                          VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    VkCommandBuffer withoutBarrier = VK_NULL_HANDLE;
    require(vkAllocateCommandBuffers(scene.device(), &one, &withoutBarrier), "vkAllocateCommandBuffers");
    vkBeginCommandBuffer(withoutBarrier, &begin);
    vkCmdFillBuffer(withoutBarrier, written.handle, 0, VK_WHOLE_SIZE, 7);
    vkEndCommandBuffer(withoutBarrier);
    scene.submit({.recorded = {withoutBarrier}});
    // With no capture, the test layer must really hold the writes back.
    if (submits == "1000") {
      CHECK(scene.read(written) == Words(16, 1));
      continue;
    }
    scene.copy(written, copy);
    Trace trace = scene.captureAndOpen();
    trace.checkReplay();
    CHECK(trace.words("copy") == Words(16, 7));
  }
}

TEST_CASE("depth is not copied on a queue without graphics, and the trace says that it is missing") {
  Scene scene({.submits = "2", .gpuLike = true, .queueFamily = kComputeFamily});
  const Image depth = scene.image("depth", {.format = VK_FORMAT_D32_SFLOAT});
  scene.barrier({{depth, sampled(depth).layout}});
  scene.submit();
  scene.dispatch({R"(layout(binding = 0) uniform sampler2D depth;
    layout(binding = 1) writeonly buffer Result { float result; };
    void main() { result = texelFetch(depth, ivec2(0), 0).r; })",
                  {sampled(depth), storage(scene.buffer("result"))}});
  CHECK(scene.captureAndOpen().summary().notes == Strings{"The contents of \"depth\" could not be read, because it "
                                                          "holds depth or stencil, and no graphics queue is free."});
}

TEST_CASE("a swapchain's image is not read once it has been released") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  const std::vector extensions{VK_EXT_SWAPCHAIN_MAINTENANCE_1_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceSwapchainMaintenance1FeaturesEXT releasing{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SWAPCHAIN_MAINTENANCE_1_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene({.extensions = extensions, .features = [&](Features& all) { all.vulkan13.pNext = &releasing; }});
  const VkHeadlessSurfaceCreateInfoEXT headless{VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
  VkSurfaceKHR surface = VK_NULL_HANDLE;
  require(SCENE_FUNCTION(vkCreateHeadlessSurfaceEXT)(scene.instance(), &headless, nullptr, &surface),
          "vkCreateHeadlessSurfaceEXT");
  scene.own(surface, [instance = scene.instance()](VkDevice, VkSurfaceKHR own, const VkAllocationCallbacks*) {
    vkDestroySurfaceKHR(instance, own, nullptr);
  });
  const ImageSpec spec{.format = VK_FORMAT_B8G8R8A8_UNORM, .usage = VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkSwapchainKHR swapchain = scene.create(vkCreateSwapchainKHR, vkDestroySwapchainKHR,
                                          {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                                           .surface = surface,
                                           .minImageCount = 4,
                                           .imageFormat = spec.format,
                                           .imageExtent = {kSide, kSide},
                                           .imageArrayLayers = 1,
                                           .imageUsage = spec.usage,
                                           .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                                           .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                                           .presentMode = VK_PRESENT_MODE_FIFO_KHR});
  std::array<VkImage, 16> images{};
  uint32_t count = images.size();
  require(vkGetSwapchainImagesKHR(scene.device(), swapchain, &count, images.data()), "vkGetSwapchainImagesKHR");
  VkSemaphore available = scene.semaphore();
  uint32_t index = 0;
  require(vkAcquireNextImageKHR(scene.device(), swapchain, UINT64_MAX, available, nullptr, &index), "acquiring");
  scene.clear(scene.adopt("unshown", images[index], spec), kRed);
  scene.submit({.wait = {available}});
  const VkReleaseSwapchainImagesInfoEXT release{VK_STRUCTURE_TYPE_RELEASE_SWAPCHAIN_IMAGES_INFO_EXT, nullptr, swapchain,
                                                1, &index};
  require(SCENE_FUNCTION(vkReleaseSwapchainImagesEXT)(scene.device(), &release), "releasing");
  CHECK(scene.captureAndOpen().call<protocol::VerifyReplay>().bytesVerified == 0);
}

#ifdef VK_KHR_maintenance9
TEST_CASE("every slice of a 3D image changes layout where a barrier's layers are slices") {
  const std::vector extensions{VK_KHR_MAINTENANCE_9_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceMaintenance9FeaturesKHR slices{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_9_FEATURES_KHR, nullptr,
                                                 VK_TRUE};
  Scene scene(
      {.submits = "2", .extensions = extensions, .features = [&](Features& all) { all.vulkan13.pNext = &slices; }});
  const ImageSpec spec{.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {2, 2, 4}, .layers = VK_REMAINING_ARRAY_LAYERS};
  VkDeviceMemory memory = scene.allocate(65536);
  VkImage handle = scene.create(vkCreateImage, vkDestroyImage,
                                {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                                 .flags = VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT,
                                 .imageType = VK_IMAGE_TYPE_3D,
                                 .format = spec.format,
                                 .extent = spec.extent,
                                 .mipLevels = 1,
                                 .arrayLayers = 1,
                                 .samples = VK_SAMPLE_COUNT_1_BIT,
                                 .usage = spec.usage});
  require(vkBindImageMemory(scene.device(), handle, memory, 0), "vkBindImageMemory");
  const Image volume = scene.adopt("volume", handle, spec);
  scene.upload(volume, sequence(16));
  scene.submit();
  scene.copy(volume, scene.buffer("texels"));
  Trace trace = scene.captureAndOpen();
  trace.checkReplay();
  CHECK(trace.words("texels") == sequence(16));
}
#else
TEST_CASE("VK_KHR_maintenance9") { SKIP_TEST("this build's Vulkan headers lack VK_KHR_maintenance9"); }
#endif

TEST_CASE("the accesses that a transfer of ownership ignores need not suit its stages") {
  Scene scene({.gpuLike = true});
  const Buffer moved = scene.buffer("moved");
  VkSemaphore filled = scene.semaphore();
  const auto handOver = [&](VkPipelineStageFlags from, VkPipelineStageFlags to) {
    const VkBufferMemoryBarrier barrier{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                        nullptr,
                                        VK_ACCESS_TRANSFER_WRITE_BIT,
                                        VK_ACCESS_TRANSFER_READ_BIT,
                                        kTransferFamily,
                                        kGraphicsFamily,
                                        moved.handle,
                                        0,
                                        VK_WHOLE_SIZE};
    vkCmdPipelineBarrier(scene.commandBuffer(), from, to, 0, 0, nullptr, 1, &barrier, 0, nullptr);
  };
  scene.useQueue(kTransferFamily);
  scene.fill(moved, 5);
  handOver(VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT);
  scene.submit({.signal = {filled}});
  scene.useQueue(kGraphicsFamily);
  handOver(VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT);
  scene.copy(moved, scene.buffer("copy"));
  scene.submit({.wait = {filled}});
  scene.captureAndOpen().checkReplay();
}

TEST_CASE("a replay writes no timestamp on a queue that has none") {
  Scene scene;
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_TIMESTAMP, 1);
  vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
  vkCmdWriteTimestamp(scene.commandBuffer(), VK_PIPELINE_STAGE_TOP_OF_PIPE_BIT, pool, 0);
  vkCmdCopyQueryPoolResults(scene.commandBuffer(), pool, 0, 1, scene.buffer("time").handle, 0, 4,
                            VK_QUERY_RESULT_WAIT_BIT);
  scene.fill(scene.buffer("result"), 1);
  Trace(scene.capture(), {}, test::Environment{{"VKSCOPE_TEST_LACKS", "timestamps"}}).checkReplay();
}

TEST_CASE("a replay does not enable an extension that needs one of the program's instance") {
  const char* name = VK_EXT_DEVICE_ADDRESS_BINDING_REPORT_EXTENSION_NAME;
  Scene scene({.environment = {{"VKSCOPE_TEST_EXTENSIONS", name}}, .extensions = {name}, .gpuLike = true});
  scene.fill(scene.buffer("result"), 1);
  CHECK(Trace(scene.capture(), {}, test::Environment{{"VKSCOPE_TEST_EXTENSIONS", name}}).words("result") ==
        Words(16, 1));
}

TEST_CASE("a split pass loads after its change of layout, though the program's dependency is only for writes") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const VkAttachmentDescription attachment{.format = target.format,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .loadOp = VK_ATTACHMENT_LOAD_OP_CLEAR,
                                           .finalLayout = VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
  const VkAttachmentReference color{0, VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &color};
  constexpr VkPipelineStageFlags kOutput = VK_PIPELINE_STAGE_COLOR_ATTACHMENT_OUTPUT_BIT;
  const VkSubpassDependency entering{VK_SUBPASS_EXTERNAL, 0, kOutput, kOutput, 0, VK_ACCESS_COLOR_ATTACHMENT_WRITE_BIT};
  VkRenderPass pass =
      scene.create(vkCreateRenderPass, vkDestroyRenderPass,
                   {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass, 1, &entering});
  VkFramebuffer framebuffer =
      scene.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                   {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, pass, 1, &target.view, kSide, kSide, 1});
  const VkClearValue blue = clearValueOf(kBlue);
  const VkRenderPassBeginInfo begin{
      VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, pass, framebuffer, {{}, {kSide, kSide}}, 1, &blue};
  const VkClearAttachment red{VK_IMAGE_ASPECT_COLOR_BIT, 0, clearValueOf(kRed)};
  const VkClearRect left{{{}, {kSide / 2, kSide}}, 0, 1};
  vkCmdBeginRenderPass(scene.commandBuffer(), &begin, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdClearAttachments(scene.commandBuffer(), 1, &red, 1, &left);
  vkCmdEndRenderPass(scene.commandBuffer());

  Trace trace(scene.capture(), {}, kFindingHazards);
  CHECK(trace.call<protocol::GetPixelHistory>({.resource = "target", .pixel = {0, 0}}).events.size() == 2);
  CHECK(trace.words("target") == painted(kBlue, {{kLeft, kRed}}));
}

TEST_CASE("a scene may have more acceleration structures than the device allows allocations") {
  SKIP_WITHOUT(kRayExtensions);
  RayScene scene;
  VkAccelerationStructureKHR wall = scene.structure(kBottom);
  scene.buildWall(wall, 3);
  for (int copies = 0; copies < 20; ++copies) {
    VkAccelerationStructureKHR copy = scene.structure(kBottom);
    scene.compact(std::exchange(wall, copy), copy);
  }
  VkAccelerationStructureKHR world = scene.structure(kTopLevel);
  scene.buildWorld(world, {{0, wall}});
  scene.query(scene.setOf(scene.buffer("hits", {.size = 16}), world));
  CHECK(Trace(scene.capture(), {}, test::Environment{{"VKSCOPE_TEST_ALLOCATIONS", "16"}}).words("hits") ==
        Words{103, 0, 0, 0});
}

TEST_CASE("a barrier on the program's buffer still orders the structure that a replay keeps elsewhere") {
  SKIP_WITHOUT(kRayExtensions);
  RayScene scene;
  const Buffer room =
      scene.buffer("room", {.size = 65536, .usage = VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR});
  const auto structureAt = [&](VkDeviceSize offset) {
    return scene.create(
        SCENE_FUNCTION(vkCreateAccelerationStructureKHR), SCENE_FUNCTION(vkDestroyAccelerationStructureKHR),
        {VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR, nullptr, 0, room.handle, offset, 16384, kBottom});
  };
  VkAccelerationStructureKHR wall = structureAt(0);
  scene.buildWall(wall, 3);
  for (const VkDeviceSize offset : {16384, 32768}) {
    constexpr VkPipelineStageFlags kBuilding = VK_PIPELINE_STAGE_ACCELERATION_STRUCTURE_BUILD_BIT_KHR;
    const VkBufferMemoryBarrier barrier{VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                        nullptr,
                                        VK_ACCESS_ACCELERATION_STRUCTURE_WRITE_BIT_KHR,
                                        VK_ACCESS_ACCELERATION_STRUCTURE_READ_BIT_KHR,
                                        VK_QUEUE_FAMILY_IGNORED,
                                        VK_QUEUE_FAMILY_IGNORED,
                                        room.handle,
                                        0,
                                        VK_WHOLE_SIZE};
    vkCmdPipelineBarrier(scene.commandBuffer(), kBuilding, kBuilding, 0, 0, nullptr, 1, &barrier, 0, nullptr);
    const VkCopyAccelerationStructureInfoKHR clone{VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_INFO_KHR, nullptr,
                                                   wall, structureAt(offset)};
    SCENE_FUNCTION(vkCmdCopyAccelerationStructureKHR)(scene.commandBuffer(), &clone);
    wall = clone.dst;
  }
  scene.fill(scene.buffer("result"), 1);
  Trace(scene.capture(), {}, kFindingHazards).checkReplay();
}

}  // namespace
}  // namespace vkscope::scenes
