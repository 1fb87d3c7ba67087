// The rules of API usage that need no device.
#include <algorithm>

#include "tests/plugins/insights/found.h"
#include "tests/scenes/raw_draws.h"
#include "tests/scenes/swapchain.h"

namespace vkscope::scenes {
namespace {

using protocol::InsightSeverity;
using protocol::NodeKind;

constexpr VkPipelineBindPoint kCompute = VK_PIPELINE_BIND_POINT_COMPUTE;
constexpr VkPipelineBindPoint kGraphics = VK_PIPELINE_BIND_POINT_GRAPHICS;

void setScissor(VkCommandBuffer commands, Rect rect) {
  const VkRect2D scissor = scissorOf(rect);
  vkCmdSetScissor(commands, 0, 1, &scissor);
}

// Raw commands that fill a scissor with the colour in a dynamic uniform buffer.
struct Painter {
  static constexpr uint32_t kSecondShade = 256;
  static constexpr const char* kVertex = R"(
    layout(location = 0) in vec2 place;
    void main() { gl_Position = vec4(place, 0, 1); })";
  static constexpr const char* kFragment = R"(
    layout(binding = 0) uniform Shade { uint shade; };
    layout(location = 0) out vec4 color;
    void main() { color = unpackUnorm4x8(shade); })";

  Scene& scene;
  Image target = scene.colorImage("target");
  Buffer shades = scene.buffer("shades", {.size = 2 * kSecondShade});
  Buffer corners = scene.bufferOf("corners", {0xBF800000, 0xBF800000, 0x40400000, 0xBF800000, 0xBF800000, 0x40400000});
  Buffer indices = scene.bufferOf("indices", {0, 1, 2});
  VkDescriptorSetLayoutBinding binding{0, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, 1, VK_SHADER_STAGE_ALL};
  VkDescriptorSetLayout shadeLayout = setLayout(scene, {binding});
  VkDescriptorSet set =
      descriptorSet(scene, shadeLayout, {{.type = binding.descriptorType, .buffer = {shades.handle, 0, 16}}});
  Pipeline shaded = pipeline(kFragment);
  VkCommandBuffer commands = VK_NULL_HANDLE;

  Pipeline pipeline(const char* fragment, bool fixedScissor = false) const {
    const VkVertexInputBindingDescription buffer{0, 8, VK_VERTEX_INPUT_RATE_VERTEX};
    const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32G32_SFLOAT, 0};
    const VkRect2D scissor = scissorOf(kTop);
    const VkPipelineViewportStateCreateInfo fixed{
        VK_STRUCTURE_TYPE_PIPELINE_VIEWPORT_STATE_CREATE_INFO, nullptr, 0, 1, nullptr, 1, &scissor};
    return graphicsPipeline(scene, kVertex, fragment, shadeLayout, {.colors = {target.format}},
                            [&](GraphicsState& state) {
                              state.vertexInput = {state.vertexInput.sType, nullptr, 0, 1, &buffer, 1, &attribute};
                              if (!fixedScissor) return;
                              state.info.pViewportState = &fixed;
                              state.dynamic = {VK_DYNAMIC_STATE_VIEWPORT};
                            });
  }

  // Defined as that of the pipelines, but for the size of its push constants.
  VkPipelineLayout anotherLayout(uint32_t constants) const {
    VkDescriptorSetLayout alike =
        scene.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                     {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0, 1, &binding});
    const VkPushConstantRange range{VK_SHADER_STAGE_ALL, 0, constants};
    return scene.create(vkCreatePipelineLayout, vkDestroyPipelineLayout,
                        {VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &alike, 1, &range});
  }

  void bindShade(uint32_t offset, VkPipelineLayout layout = VK_NULL_HANDLE) const {
    vkCmdBindDescriptorSets(commands, kGraphics, layout ? layout : shaded.layout, 0, 1, &set, 1, &offset);
  }
  void bindCorners(uint32_t slot = 0) const {
    const VkDeviceSize offset = 0;
    vkCmdBindVertexBuffers(commands, slot, 1, &corners.handle, &offset);
  }
  void bindIndices() const { vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32); }
  void draw() const { vkCmdDraw(commands, 3, 1, 0, 0); }

  // The steps come after a first draw, which sets just what it needs.
  void pass(const std::string& name, const std::function<void()>& steps) {
    scene.fill(shades, kRed, 0, kSecondShade).fill(shades, kGreen, kSecondShade);
    scene.pass(name).clear(target).store(target).then([this, steps](Commands& into) {
      commands = into.commandBuffer();
      shaded.bind(commands);
      bindShade(0);
      bindCorners();
      draw();
      steps();
    });
    scene.commandBuffer();
  }
};

TEST_CASE("redundant binds of each kind are counted for their pass, and dropping them is proved") {
  Scene scene;
  Painter painter{scene};
  VkPipelineLayout compatible = painter.anotherLayout(128);
  painter.pass("wasteful", [&] {
    painter.shaded.bind(painter.commands);
    painter.bindShade(0);
    painter.bindShade(0, compatible);
    painter.bindCorners();
    setScissor(painter.commands, kAll);
    for (int repeat = 0; repeat < 2; ++repeat) {
      painter.bindIndices();
      vkCmdPushConstants(painter.commands, compatible, VK_SHADER_STAGE_ALL, 0, 4, &kBlue);
      vkCmdDrawIndexed(painter.commands, 3, 1, 0, 0, 0);
    }
  });
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = proved(trace, "redundant-bind");
  CHECK(insight.node == callsNamed(trace, "vkCmdBindPipeline").at(1));
  CHECK(insight.passLabel == "wasteful");
  CHECK(insight.count == 7);
  CHECK(insight.severity == InsightSeverity::Note);
  CHECK_MESSAGE(insight.message.find("2 of vkCmdBindDescriptorSets") != std::string::npos, insight.message);
  CHECK(found(trace, "unused-bind").empty());
}

TEST_CASE("redundant binds in passes of different labels stay apart, though in groups of one label") {
  Scene scene;
  Painter painter{scene};
  for (const char* name : {"reflection", "main"})
    painter.pass(name, [&] {
      scene.beginLabel("temple");
      painter.bindCorners();
      painter.draw();
      scene.endLabel();
    });
  Trace trace = scene.captureAndOpen();

  Strings labels;
  for (const protocol::Insight& each : found(trace, "redundant-bind")) labels.push_back(each.passLabel.value_or(""));
  std::ranges::sort(labels);
  CHECK(labels == Strings{"main", "reflection"});
}

TEST_CASE("a hundred redundant binds in a pass are a warning, which names what they bind") {
  Scene scene;
  Painter painter{scene};
  painter.pass("wasteful", [&] {
    for (int repeat = 0; repeat < 100; ++repeat) painter.bindCorners();
  });
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "redundant-bind"));
  CHECK(insight.severity == InsightSeverity::Warning);
  CHECK(insight.resource == "corners");
  CHECK(insight.count == 100);
}

TEST_CASE("a bind is not redundant after whatever disturbs its state") {
  Scene scene;
  Painter painter{scene};
  const Pipeline fixed = painter.pipeline(Painter::kFragment, true);
  VkPipelineLayout incompatible = painter.anotherLayout(64);
  painter.pass("another dynamic offset", [&] {
    painter.bindShade(Painter::kSecondShade);
    painter.draw();
  });
  painter.pass("static state in between", [&] {
    fixed.bind(painter.commands);
    painter.draw();
    painter.shaded.bind(painter.commands);
    setScissor(painter.commands, kAll);
    painter.draw();
  });
  painter.pass("an incompatible layout", [&] {
    painter.bindShade(0, incompatible);
    painter.bindShade(0);
    painter.draw();
  });
  scene.pass("secondaries").load(painter.target).inSecondaries().drawTriangle().drawTriangle().store(painter.target);

  const Buffer totals = scene.bufferOf("totals", Words(16));
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(totals)});
  const Pipeline add = computePipeline(scene, kAccumulateShader, layout);
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(totals)});
  scene.secondary([&](Commands& inner) { inner.dispatch(add, set, {1}); });
  add.bind(scene.commandBuffer(), set, {1});
  scene.barrier();
  vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);
  scene.nextCommandBuffer().dispatch(add, set, {1});

  Trace trace = scene.captureAndOpen();
  CHECK(found(trace, "redundant-bind").empty());
}

TEST_CASE("to bind a pipeline again is not redundant when that brings its static state back") {
  // The validation layer objects, for the sake of old drivers that take it for redundant.
  Scene scene({.validation = Validation::Off});
  Painter painter{scene};
  const Pipeline fixed = painter.pipeline(Painter::kFragment, true);
  painter.pass("main", [&] {
    fixed.bind(painter.commands);
    painter.draw();
    setScissor(painter.commands, kLeft);
    fixed.bind(painter.commands);
    painter.draw();
  });
  Trace trace = scene.captureAndOpen();
  CHECK(found(trace, "redundant-bind").empty());
}

TEST_CASE("binds that are replaced, that no pipeline needs or that come last are unused, and dropping them is proved") {
  Scene scene;
  Painter painter{scene};
  const Pipeline plain = painter.pipeline(kWhiteShader);
  painter.pass("wasteful", [&] {
    plain.bind(painter.commands);            // Replaced.
    vkCmdSetLineWidth(painter.commands, 1);  // Static in both pipelines.
    painter.shaded.bind(painter.commands);
    painter.bindCorners(1);                // No attribute reads that slot.
    painter.bindIndices();                 // No draw is indexed.
    setScissor(painter.commands, kRight);  // Replaced.
    setScissor(painter.commands, kLeft);
    painter.draw();
    plain.bind(painter.commands);
    painter.bindShade(Painter::kSecondShade);  // Its shaders name no descriptor.
    setScissor(painter.commands, kTop);
    painter.draw();
    painter.shaded.bind(painter.commands);  // Nothing follows.
  });
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = proved(trace, "unused-bind");
  CHECK(insight.node == callsNamed(trace, "vkCmdBindPipeline").at(1));
  CHECK(insight.count == 7);
  CHECK(found(trace, "redundant-bind").empty());
}

TEST_CASE("a bind is used by a later pipeline or pass, and a compute bind does not replace a graphics one") {
  Scene scene;
  Painter painter{scene};
  const Pipeline plain = painter.pipeline(kWhiteShader);
  const Buffer totals = scene.bufferOf("totals", Words(16));
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(totals)});
  const Pipeline add = computePipeline(scene, kAccumulateShader, layout);
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(totals)});
  painter.pass("first", [&] {
    painter.bindShade(Painter::kSecondShade);
    painter.bindIndices();
    plain.bind(painter.commands);
    painter.draw();
    painter.shaded.bind(painter.commands);
    vkCmdBindDescriptorSets(painter.commands, kCompute, add.layout, 0, 1, &set, 0, nullptr);
  });
  scene.dispatch(add, VK_NULL_HANDLE, {1});
  scene.pass("second").load(painter.target).store(painter.target).then([](Commands& commands) {
    vkCmdDrawIndexed(commands.commandBuffer(), 3, 1, 0, 0, 0);
  });
  Trace trace = scene.captureAndOpen();

  REQUIRE(trace.words("target") == painted(kGreen, {}));
  CHECK(found(trace, "unused-bind").empty());
}

TEST_CASE("a pass that does nothing is empty, and one that only clears, resolves or changes a layout is not") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  scene.pass("clears").clear(samples, kRed).store(samples);
  scene.pass("resolves").load(samples).resolve(samples, target);
  scene.pass("clears by command").load(target).store(target).then([](Commands& commands) {
    const VkClearAttachment clear{VK_IMAGE_ASPECT_COLOR_BIT, 0, clearValueOf(kBlue)};
    const VkClearRect rect{scissorOf(kLeft), 0, 1};
    vkCmdClearAttachments(commands.commandBuffer(), 1, &clear, 1, &rect);
  });
  scene.pass("idle").load(target).store(target);
  scene.pass("draws later").load(target).suspendAndResume().drawTriangle().store(target);

  scene.barrier();
  const VkAttachmentDescription attachment{.format = target.format,
                                           .samples = VK_SAMPLE_COUNT_1_BIT,
                                           .initialLayout = scene.layoutOf(target),
                                           .finalLayout = VK_IMAGE_LAYOUT_GENERAL};
  const VkAttachmentReference reference{0, attachment.initialLayout};
  const VkSubpassDescription subpass{.colorAttachmentCount = 1, .pColorAttachments = &reference};
  VkRenderPass changing =
      scene.create(vkCreateRenderPass, vkDestroyRenderPass,
                   {VK_STRUCTURE_TYPE_RENDER_PASS_CREATE_INFO, nullptr, 0, 1, &attachment, 1, &subpass});
  VkFramebuffer framebuffer =
      scene.create(vkCreateFramebuffer, vkDestroyFramebuffer,
                   {VK_STRUCTURE_TYPE_FRAMEBUFFER_CREATE_INFO, nullptr, 0, changing, 1, &target.view, kSide, kSide, 1});
  const VkRenderPassBeginInfo begin{VK_STRUCTURE_TYPE_RENDER_PASS_BEGIN_INFO, nullptr, changing, framebuffer,
                                    scissorOf(kAll)};
  vkCmdBeginRenderPass(scene.commandBuffer(), &begin, VK_SUBPASS_CONTENTS_INLINE);
  vkCmdEndRenderPass(scene.commandBuffer());
  scene.layoutOf(target) = attachment.finalLayout;
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = proved(trace, "empty-pass");
  CHECK(insight.node == trace.pathOf(NodeKind::Pass, "idle"));
  CHECK(insight.resource == "target");
}

TEST_CASE("an empty pass with subpass dependencies is only advice") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.clear(target, kRed).pass("idle", PassStyle::RenderPass).load(target).store(target);
  Trace trace = scene.captureAndOpen();
  CHECK_FALSE(only(found(trace, "empty-pass")).provable);
}

TEST_CASE("a command buffer with nothing in it is empty, and one with only a barrier or a label is not") {
  Scene scene;
  scene.barrier().nextCommandBuffer();
  scene.beginLabel("spans").nextCommandBuffer();
  scene.nextCommandBuffer();
  scene.endLabel().nextCommandBuffer();
  scene.secondary([&](Commands& inner) { inner.fill(scene.buffer("buffer"), 1); }).nextCommandBuffer();
  Trace trace = scene.captureAndOpen();

  CHECK(only(found(trace, "empty-command-buffer")).node == trace.paths(NodeKind::CommandBuffer).at(2));
}

TEST_CASE("a copy of what was just filled lacks a barrier, unless it has one or keeps to other bytes") {
  Scene scene({.validation = Validation::AllowHazards});
  const Buffer raced = scene.buffer("raced");
  const Buffer guarded = scene.buffer("guarded");
  const Buffer halves = scene.bufferOf("halves", Words(16));
  const VkBufferCopy firstHalf{.size = 32};
  scene.fill(guarded, 1).copy(guarded, scene.buffer("first"));
  vkCmdCopyBuffer(scene.fill(raced, 1).commandBuffer(), raced.handle, scene.buffer("second").handle, 1, &firstHalf);
  vkCmdCopyBuffer(scene.fill(halves, 1, 32).commandBuffer(), halves.handle, scene.buffer("third").handle, 1,
                  &firstHalf);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "missing-barrier"));
  const Strings transfers = trace.paths(NodeKind::Transfer);
  CHECK(insight.node == transfers.at(3));
  CHECK(insight.relatedNodes.at(0).path == transfers.at(2));
  CHECK(insight.resource == "raced");
  CHECK(insight.message.starts_with("vkCmdCopyBuffer reads \"raced\", but is not synchronised with an earlier write"));
  CHECK(insight.severity == InsightSeverity::Error);
  CHECK_FALSE(insight.provable);
}

TEST_CASE("a race with the presentation engine is mended by a semaphore, and not by a barrier") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Scene scene({.validation = Validation::AllowHazards});
  Swapchain swapchain(scene);
  const Image image = swapchain.acquire();
  scene.pass().clear(image).store(image);
  scene.submit();
  swapchain.present();
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "missing-barrier"));
  CHECK(insight.advice.find("semaphore of vkAcquireNextImageKHR") != std::string::npos);
  CHECK(insight.advice.find("barrier") == std::string::npos);
}

TEST_CASE("a message names the pass, and gives the size and format of an image with no name") {
  Scene scene;
  const Image image = scene.colorImage("", {.extent = {16, 8, 1}});
  scene.pass("first").clear(image).store(image);
  scene.pass("second").clear(image).store(image);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "unread-store"));
  CHECK(insight.message.starts_with(
      text("The pass \"first\" stores {} (16x8 R8G8B8A8_UNORM), which", insight.resourceId.value_or(""))));
}

TEST_CASE("dispatches that may keep to different parts of a buffer are only a note") {
  Scene scene({.validation = Validation::AllowHazards});
  scene.dispatch({kAccumulateShader, {storage(scene.bufferOf("totals", Words(16)))}, {1}});
  vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);
  Trace trace = scene.captureAndOpen();

  const Insights insights = found(trace, "missing-barrier");
  REQUIRE_FALSE(insights.empty());
  for (const protocol::Insight& each : insights) CHECK(each.severity == InsightSeverity::Note);
}

TEST_CASE("no barrier is missed for the rest of a buffer whose barrier names a part, or that is bound as vertices") {
  Scene scene({.validation = Validation::AllowHazards});
  const Buffer divided = scene.bufferOf("divided", Words(32));
  scene.dispatch({kAccumulateShader, {storage(divided)}, {1}});
  const VkBufferMemoryBarrier firstHalf{.sType = VK_STRUCTURE_TYPE_BUFFER_MEMORY_BARRIER,
                                        .srcAccessMask = VK_ACCESS_SHADER_WRITE_BIT,
                                        .dstAccessMask = VK_ACCESS_SHADER_READ_BIT | VK_ACCESS_SHADER_WRITE_BIT,
                                        .buffer = divided.handle,
                                        .size = 64};
  vkCmdPipelineBarrier(scene.commandBuffer(), VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT,
                       VK_PIPELINE_STAGE_COMPUTE_SHADER_BIT, 0, 0, nullptr, 1, &firstHalf, 0, nullptr);
  vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);
  Painter painter{scene};
  painter.corners = scene.bufferOf("shared", Words(16));
  painter.pass("main", [] {});
  vkCmdFillBuffer(scene.commandBuffer(), painter.corners.handle, 32, 32, 0);
  Trace trace = scene.captureAndOpen();

  CHECK(found(trace, "missing-barrier").empty());
}

TEST_CASE("to sample what a pass did not store reads undefined contents; what a shader may skip does not") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image lost = scene.colorImage("lost");
  const Image kept = scene.colorImage("kept");
  const Image between = scene.colorImage("between", {.usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT});
  const Image oneMip = scene.image("one mip", {.mips = 2});
  scene.upload(oneMip, painted(kRed, {}));
  scene.pass("keeps").clear(kept).store(kept);
  scene.pass("loses").clear(lost);
  scene.pass("reads")
      .clear(target)
      .draw(fetching(kept))
      .draw(fetching(lost))
      .draw(fetching(oneMip))
      .draw({.fragment = R"(
          layout(binding = 0) uniform sampler2D underBranch;
          layout(binding = 1) uniform sampler2D measured;
          layout(binding = 2) uniform sampler2D afterReturn;
          layout(location = 0) flat in vec4 shade;
          layout(location = 0) out vec4 color;
          void main() {
            color = vec4(textureSize(measured, 0).x);
            if (shade.a < 0) color = texelFetch(underBranch, ivec2(0), 0);
            if (shade.a > 0) return;
            color = texelFetch(afterReturn, ivec2(0), 0);
          })",
             .bindings = {sampled(scene.image("skipped")), sampled(scene.image("measured")),
                          sampled(scene.image("late"))}})
      .store(target);
  scene.pass("subpasses", PassStyle::RenderPass)
      .discard(between)
      .drawRect(kAll, kRed)
      .nextSubpass()
      .load(target)
      .draw({.fragment = kSwapInputShader, .bindings = {input(between)}})
      .store(target);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "undefined-read"));
  CHECK(insight.node == trace.paths(NodeKind::Draw).at(1));
  CHECK(insight.resource == "lost");
  CHECK(insight.severity == InsightSeverity::Error);
  CHECK(insight.relatedNodes.at(0).path.starts_with(trace.pathOf(NodeKind::Pass, "loses")));
}

TEST_CASE(
    "a new buffer that nothing wrote is undefined, but not one that the host wrote or that is older than the trace") {
  const auto run = [](const Options& options) {
    Scene scene(options);
    const Buffer unwritten = scene.buffer("unwritten");
    const Buffer zeros = scene.bufferOf("zeros", Words(16));
    const Buffer result = scene.buffer("result");
    const Image unfilled = scene.image("unfilled");
    scene.barrier({{unfilled, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL}});
    scene.endFrame();
    scene.dispatch({kAddShader, {storage(zeros), storage(result)}, {1}});
    scene.dispatch({kAddShader, {storage(unwritten), storage(result)}, {1}});
    scene.copy(unfilled, scene.buffer("texels", {.size = sizeof(Color) * kSide * kSide}));
    scene.endFrame();
    Trace trace = scene.captureAndOpen();
    Strings names;
    for (const protocol::Insight& each : found(trace, "undefined-read"))
      names.push_back(
          text("{} {}", each.resource.value_or(""), each.severity == InsightSeverity::Error ? "error" : "note"));
    std::ranges::sort(names);
    return names;
  };
  CHECK(run({}) == Strings{"unfilled note", "unwritten error"});
  CHECK(run({.frames = "2"}).empty());
}

}  // namespace
}  // namespace vkscope::scenes
