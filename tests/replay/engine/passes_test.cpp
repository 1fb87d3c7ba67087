// Render passes replay in every style, whatever command buffers they are spread over.
#include <bit>

#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

PassStyle everyStyleWithSubpasses() {
  PassStyle style = PassStyle::Dynamic;
  SUBCASE("render pass") { style = PassStyle::RenderPass; }
  SUBCASE("render pass 2") { style = PassStyle::RenderPass2; }
  SUBCASE("imageless framebuffer") { style = PassStyle::Imageless; }
  return style;
}

TEST_CASE("a later subpass reads an earlier one through a transient input attachment") {
  const PassStyle style = everyStyleWithSubpasses();
  Scene scene({.frames = "2"});
  const Image albedo = scene.colorImage("albedo", {.usage = VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT});
  const Image depth = scene.depthImage("depth", {.usage = 0});
  const Image lit = scene.colorImage("lit", {.usage = 0});
  VkCommandBuffer recorded = scene.record([&](Commands& commands) {
    commands.pass("deferred", style)
        .clear(albedo, kGreen)
        .clear(depth)
        .drawRect(kLeft, kRed, 0.25F)
        .drawRect(kTop, kBlue, 0.5F)
        .nextSubpass()
        .discard(lit)
        .draw({.fragment = kSwapInputShader, .bindings = {input(albedo)}})
        .store(lit)
        .store(depth);
  });
  scene.endFrame({.recorded = {recorded}});
  scene.endFrame({.recorded = {recorded}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.summary().overview.renderPasses == 1);
  CHECK(trace.words("lit") == painted(kGreen, {{kTop, kRed}, {kLeft, kBlue}}));
  CHECK(trace.words("depth") == painted(std::bit_cast<uint32_t>(1.0F), {{kTop, std::bit_cast<uint32_t>(0.5F)},
                                                                        {kLeft, std::bit_cast<uint32_t>(0.25F)}}));
  trace.checkReplay();
}

TEST_CASE("a multisampled attachment is resolved") {
  PassStyle style = PassStyle::Dynamic;
  SUBCASE("dynamic rendering") {}
  SUBCASE("render pass") { style = PassStyle::RenderPass; }
  Scene scene;
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT, .usage = 0});
  const Image resolved = scene.colorImage("resolved");
  scene.pass("smooth", style).clear(samples, kBlack).drawTriangle().resolve(samples, resolved);
  const Words seen = scene.read(resolved);
  // The triangle's long edge runs through the last pixel of the first row.
  REQUIRE(seen[0] == kWhite);
  REQUIRE((seen[kSide - 1] != kWhite && seen[kSide - 1] != kBlack));

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("resolved") == seen);
  CHECK(trace.words("resolve0", {.at = trace.pathOf(NodeKind::Pass, "smooth")}) == seen);
  trace.checkReplay();
}

TEST_CASE("dynamic rendering draws to several attachments, and a later pass samples one") {
  Scene scene;
  const Image first = scene.colorImage("first");
  const Image second = scene.colorImage("second");
  const Image last = scene.colorImage("last");
  scene.pass().clear(first, kRed).clear(second, kBlue).drawRect(kMiddle, kGreen).store(first).store(second);
  scene.pass().clear(last).draw(fetching(second, kLeft)).store(last);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("first") == painted(kRed, {{kMiddle, kGreen}}));
  CHECK(trace.words("last") == painted(kBlue, {{kMiddle, kGreen}, {kRight, kBlack}}));
  CHECK(trace.checkReplay().resourcesVerified == 3);
}

TEST_CASE("dynamic state overrides the pipeline's, even a static rasterizer discard") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depth");
  const auto adjust = [](GraphicsState& state) {
    state.rasterization.rasterizerDiscardEnable = VK_TRUE;
    state.blend[0] = {.blendEnable = VK_TRUE,
                      .srcColorBlendFactor = VK_BLEND_FACTOR_CONSTANT_COLOR,
                      .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
                      .colorWriteMask = 0xf};
    state.dynamic.insert(state.dynamic.end(), {VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE,
                                               VK_DYNAMIC_STATE_BLEND_CONSTANTS, VK_DYNAMIC_STATE_DEPTH_COMPARE_OP});
  };
  scene.pass()
      .clear(target, kBlue)
      .clearDepth(depth, 0)
      .store(target)
      .draw({.adjust = adjust, .issue = [](VkCommandBuffer commands) {
               const VkRect2D top{.extent = {kSide, kSide / 2}};
               vkCmdSetScissor(commands, 0, 1, &top);
               vkCmdSetRasterizerDiscardEnable(commands, VK_FALSE);
               vkCmdSetBlendConstants(commands, channelsOf(kYellow).data());
               vkCmdSetDepthCompareOp(commands, VK_COMPARE_OP_GREATER);
               vkCmdDraw(commands, 6, 1, 0, 0);
             }});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == painted(kBlue, {{kTop, kYellow}}));
  trace.checkReplay();
}

TEST_CASE("an indirect, indexed draw finds the vertices, indices and arguments from before the capture") {
  Scene scene({.submits = "2"});
  const Image target = scene.colorImage("target");
  // Each vertex is x and y in pixels. Those at 1 to 4 are the corners of kMiddle.
  const Buffer vertices = scene.bufferOf("vertices", {0, 0, 4, 4, 12, 4, 4, 12, 12, 12});
  const Buffer indices = scene.bufferOf("indices", {0, 0, 1, 2, 2, 1, 3});
  const Buffer arguments = scene.bufferOf("arguments", {6, 1, 1, 1, 0});
  const VkVertexInputBindingDescription binding{.stride = 8};
  const VkVertexInputAttributeDescription attribute{.format = VK_FORMAT_R32G32_UINT};
  scene.submit();
  scene.pass().clear(target).store(target).draw(
      {.vertex = R"(
        layout(location = 0) in uvec2 pixel;
        layout(location = 0) flat out vec4 shade;
        void main() { gl_Position = vec4(vec2(pixel) / 8 - 1, 0, 1); shade = vec4(1); })",
       .adjust =
           [&](GraphicsState& state) {
             state.vertexInput = {state.vertexInput.sType, nullptr, 0, 1, &binding, 1, &attribute};
           },
       .issue =
           [&](VkCommandBuffer commands) {
             const VkDeviceSize start = 0;
             vkCmdBindVertexBuffers(commands, 0, 1, &vertices.handle, &start);
             vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
             vkCmdDrawIndexedIndirect(commands, arguments.handle, 0, 1, 0);
           }});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == painted(kBlack, {{kMiddle, kWhite}}));
  trace.checkReplay();
}

TEST_CASE("a pass that is suspended and resumed across command buffers is one pass with all its draws") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass("long")
      .clear(target, kBlue)
      .store(target)
      .drawRect(kLeft, kRed)
      .suspendAndResume()
      .drawRect(kTop, kGreen)
      .suspendAndResume()
      .drawRect(kMiddle, kWhite);
  const Words whole = painted(kBlue, {{kLeft, kRed}, {kTop, kGreen}, {kMiddle, kWhite}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.summary().overview.commandBuffers == 3);
  CHECK(trace.summary().overview.renderPasses == 1);
  REQUIRE(trace.labels(NodeKind::Pass) == Strings{"long"});
  const std::string pass = trace.pathOf(NodeKind::Pass, "long");
  const Strings draws = trace.paths(NodeKind::Draw, pass);
  REQUIRE(draws.size() == 3);
  CHECK(trace.words("color0", {.at = draws[0]}) == painted(kBlue, {{kLeft, kRed}}));
  CHECK(trace.words("color0", {.at = draws[1]}) == painted(kBlue, {{kLeft, kRed}, {kTop, kGreen}}));
  CHECK(trace.words("color0", {.at = pass}) == whole);
  CHECK(trace.words("target") == whole);
  trace.checkReplay();
}

TEST_CASE("replay can stop at any draw in a secondary command buffer") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const auto fill = [&](Pass& pass) {
    pass.clear(target, kBlue).drawRect(kLeft, kRed).drawRect(kTop, kGreen).store(target);
  };
  SUBCASE("inside a render pass") { fill(scene.pass("main", PassStyle::RenderPass).inSecondaries()); }
  SUBCASE("inside dynamic rendering") { fill(scene.pass("main").inSecondaries()); }
  SUBCASE("that holds the whole pass") {
    scene.secondary([&](Commands& commands) { fill(commands.pass("main")); });
  }

  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw, trace.pathOf(NodeKind::Pass, "main"));
  REQUIRE(draws.size() == 2);
  CHECK(trace.words("color0", {.at = draws[0]}) == painted(kBlue, {{kLeft, kRed}}));
  CHECK(trace.words("color0", {.at = draws[1]}) == painted(kBlue, {{kLeft, kRed}, {kTop, kGreen}}));
  trace.checkReplay();
}

}  // namespace
}  // namespace vkscope::scenes
