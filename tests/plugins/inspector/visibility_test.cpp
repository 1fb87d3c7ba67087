// Why a draw is invisible: each cause is planted, and every count follows from the rectangles' areas.
#include "protocol/parts/visibility.h"

#include <algorithm>

#include "tests/scenes/old_driver.h"
#include "tests/scenes/raw_draws.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

using Cause = protocol::InvisibleCause;
using Answer = protocol::DrawVisibility;

// Reading the target also checks that the replays so far were valid.
Answer ask(Trace& trace, size_t draw) {
  Answer answer = trace.call<protocol::GetDrawVisibility>({.node = trace.paths(protocol::NodeKind::Draw).at(draw)});
  trace.bytes("target", {.at = answer.node});
  return answer;
}

// "vertices 6, primitives 2, rasterizer 64", less the stages that are off.
std::string funnelOf(const Answer& answer) {
  std::string words;
  for (const protocol::FunnelStage& each : answer.stages)
    if (!each.off) words += text("{}{} {}", words.empty() ? "" : ", ", each.stage, each.count);
  return words;
}

std::string factOf(const Answer& answer, const std::string& name) {
  const auto found = std::ranges::find(answer.facts, name, &protocol::VisibilityFact::name);
  return found == answer.facts.end() ? "" : found->value;
}

protocol::VisibilityLink linkOf(const Answer& answer, const std::string& role) {
  const auto found = std::ranges::find(answer.links, role, &protocol::VisibilityLink::role);
  REQUIRE_MESSAGE(found != answer.links.end(), role);
  return *found;
}

Answer expect(Trace& trace, size_t draw, std::optional<Cause> cause, const std::string& funnel) {
  Answer answer = ask(trace, draw);
  INFO("draw ", draw, ": ", answer.summary);
  CHECK((answer.cause == cause));
  CHECK(answer.visible == !cause);
  CHECK(funnelOf(answer) == funnel);
  return answer;
}

// The start of the funnel of a rectangle that has that many samples.
std::string rect(uint32_t samples, const std::string& rest) {
  return text("vertices 6, primitives 2, rasterizer {}, {}", samples, rest);
}
std::string shaded(uint32_t samples, const std::string& rest) {
  return rect(samples, text("scissor {0}, shader {0}, {1}", samples, rest));
}

std::function<void(VkCommandBuffer)> scissored(Rect area) {
  return [area](VkCommandBuffer commands) {
    const VkRect2D own = scissorOf(area);
    const VkRect2D all = scissorOf(kAll);
    vkCmdSetScissor(commands, 0, 1, &own);
    vkCmdDraw(commands, 6, 1, 0, 0);
    vkCmdSetScissor(commands, 0, 1, &all);
  };
}

constexpr const char* kDiscardLeft = R"(
  layout(early_fragment_tests) in;
  layout(location = 0) out vec4 color;
  void main() { if (gl_FragCoord.x < 8) discard; color = vec4(1); })";

TEST_CASE("a draw that asks for nothing is told by its arguments, its buffers or its condition") {
  SKIP_WITHOUT(VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME);
  VkPhysicalDeviceConditionalRenderingFeaturesEXT conditional{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene({.extensions = {VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME}, .features = [&](Features& features) {
                 features.vulkan12.drawIndirectCount = VK_TRUE;
                 features.vulkan13.pNext = &conditional;
               }});
  const Image target = scene.colorImage("target");
  const Buffer arguments =
      scene.buffer("arguments", {.usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT | VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT |
                                          VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT});
  scene.update(arguments, {6, 1, 0, 0, 6, 0, 0, 0});
  VkBuffer buffer = arguments.handle;
  const auto under = [&](VkConditionalRenderingFlagsEXT flags) {
    return Draw{.rect = kMiddle, .issue = [&scene, buffer, flags](VkCommandBuffer commands) {
                  const VkConditionalRenderingBeginInfoEXT info{VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
                                                                nullptr, buffer, 8, flags};
                  SCENE_FUNCTION(vkCmdBeginConditionalRenderingEXT)(commands, &info);
                  vkCmdDraw(commands, 6, 1, 0, 0);
                  SCENE_FUNCTION(vkCmdEndConditionalRenderingEXT)(commands);
                }};
  };
  scene.pass()
      .clear(target)
      .store(target)
      .draw({.vertices = 0})
      .draw({.issue = [&](VkCommandBuffer commands) { vkCmdDrawIndirect(commands, buffer, 16, 1, 16); }})
      .draw({.issue = [&](VkCommandBuffer commands) { vkCmdDrawIndirectCount(commands, buffer, 0, buffer, 8, 1, 16); }})
      .draw(under(0))
      .draw(under(VK_CONDITIONAL_RENDERING_INVERTED_BIT_EXT));
  Trace trace = scene.captureAndOpen();

  CHECK(factOf(expect(trace, 0, Cause::ZeroCount, "vertices 0"), "vertexCount") == "0");
  const Answer indirect = expect(trace, 1, Cause::ZeroCount, "vertices 0");
  CHECK(indirect.summary == "The draw asks for nothing: instanceCount is 0.");
  CHECK(linkOf(indirect, "Arguments").offset == 16);
  CHECK(linkOf(expect(trace, 2, Cause::ZeroCount, "vertices 0"), "Count").offset == 8);
  CHECK(linkOf(expect(trace, 3, Cause::Condition, "vertices 0"), "Predicate").label == "arguments");
  expect(trace, 4, std::nullopt, shaded(64, "written 64, kept 64"));
  CHECK(trace.refusal<protocol::GetDrawVisibility>({.node = trace.paths(protocol::NodeKind::Pass).at(0)})
            .find("is a pass, not a draw") != std::string::npos);
}

TEST_CASE("a draw that covers no sample is explained by its positions") {
  struct Case {
    const char* position;  // Of `c`, a corner from 0 to 1.
    Cause cause;
    const char* fact;
  };
  const std::vector<Case> cases{
      {"c, 0.5, -1", Cause::Clipped, "behind the eye (w < 0)"},
      {"c.x - 3, c.y, 0.5, 1", Cause::Clipped, "outside the left plane (x < -w)"},
      {"c.x, c.y + 2, 0.5, 1", Cause::Clipped, "outside the bottom plane (y > w)"},
      {"c, -0.5, 1", Cause::Clipped, "outside the near plane (z < 0)"},
      {"c, 2, 1", Cause::Clipped, "outside the far plane (z > w)"},
      {"c, 0.5, uintBitsToFloat(0x7fc00000)", Cause::Clipped, "at a NaN or infinite position"},
      {"c.x, 0.25, 0.5, 1", Cause::Degenerate, "degenerate, with no area or length"},
      {"c / 32, 0.5, 1", Cause::BetweenSamples, "in view but between samples"}};
  std::string choices;
  for (size_t i = 0; i < cases.size(); ++i)
    choices += text("case {}: gl_Position = vec4({}); break;\n", i, cases[i].position);
  const std::string vertex = text(R"(
    layout(location = 0) flat out vec4 shade;
    const vec2 kCorners[] = {{{{0, 0}}, {{1, 0}}, {{0, 1}}, {{0, 1}}, {{1, 0}}, {{1, 1}}}};
    void main() {{ vec2 c = kCorners[gl_VertexIndex]; shade = vec4(1); switch (gl_InstanceIndex) {{ {} }} }})",
                                  choices);
  Scene scene;
  const Image target = scene.colorImage("target");
  Pass& pass = scene.pass().clear(target).store(target);
  for (uint32_t i = 0; i < cases.size(); ++i)
    pass.draw({.vertex = vertex, .issue = [i](VkCommandBuffer commands) { vkCmdDraw(commands, 6, 1, 0, i); }});
  pass.draw({.vertices = 2});
  Trace trace = scene.captureAndOpen();

  for (size_t i = 0; i < cases.size(); ++i) {
    const char* rest = cases[i].cause == Cause::Clipped ? "0" : "2, rasterizer 0";
    const Answer answer = expect(trace, i, cases[i].cause, text("vertices 6, primitives 2, clipping {}", rest));
    CHECK(factOf(answer, cases[i].fact) == "2 primitives");
  }
  const Answer tooFew = ask(trace, cases.size());
  // A device need not count the vertices of an incomplete primitive.
  CHECK((tooFew.cause == Cause::NoPrimitives || funnelOf(tooFew) == "vertices 0"));
}

TEST_CASE("fixed state that loses a draw is named, with the command that set it") {
  PassStyle style = PassStyle::Dynamic;
  SUBCASE("dynamic rendering") {}
  SUBCASE("a render pass with secondaries") { style = PassStyle::RenderPass; }
  Scene scene;
  const Image target = scene.colorImage("target");
  const VkSampleMask noSample = 0;
  Pass& pass = scene.pass("main", style).clear(target, kBlue).store(target);
  if (style == PassStyle::RenderPass) pass.inSecondaries();
  pass.draw(
          {.adjust = [](GraphicsState& state) { state.dynamic.push_back(VK_DYNAMIC_STATE_RASTERIZER_DISCARD_ENABLE); },
           .issue =
               [](VkCommandBuffer commands) {
                 vkCmdSetRasterizerDiscardEnable(commands, VK_TRUE);
                 vkCmdDraw(commands, 6, 1, 0, 0);
               }})
      .draw({.rect = kMiddle,
             .adjust =
                 [](GraphicsState& state) {
                   // The rectangle's triangles are clockwise.
                   state.rasterization.cullMode = VK_CULL_MODE_BACK_BIT;
                 }})
      .draw({.rect = kLeft, .issue = scissored(kRight)})
      .draw({.rect = kMiddle, .adjust = [&](GraphicsState& state) { state.multisample.pSampleMask = &noSample; }})
      .draw({.rect = kLeft, .fragment = kDiscardLeft})
      .draw({.rect = kMiddle, .adjust = [](GraphicsState& state) { state.blend[0].colorWriteMask = 0; }})
      .draw({.rect = kMiddle,
             .color = kRed & 0xffffff,
             .adjust =
                 [](GraphicsState& state) {
                   state.blend[0] = {VK_TRUE,
                                     VK_BLEND_FACTOR_SRC_ALPHA,
                                     VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                                     VK_BLEND_OP_ADD,
                                     VK_BLEND_FACTOR_ZERO,
                                     VK_BLEND_FACTOR_ONE,
                                     VK_BLEND_OP_ADD,
                                     0xf};
                 }})
      .drawRect(kMiddle, kBlue)
      .draw({.issue = [](VkCommandBuffer commands) {
        const VkViewport beside{kSide, 0, kSide, kSide, 0, 1};
        vkCmdSetViewport(commands, 0, 1, &beside);
        vkCmdDraw(commands, 6, 1, 0, 0);
      }});
  Trace trace = scene.captureAndOpen();

  expect(trace, 0, Cause::RasterizerDiscard, "vertices 6, rasterizer 0");
  CHECK(factOf(expect(trace, 1, Cause::Culled, rect(64, "culling 0")), "cullMode") == "VK_CULL_MODE_BACK_BIT");
  const Answer scissor = expect(trace, 2, Cause::Scissor, rect(128, "scissor 0"));
  CHECK(factOf(scissor, "scissor") == "8×16 at 8, 0");
  const Strings calls = trace.paths(protocol::NodeKind::Call);
  const auto setter = std::ranges::find(calls, scissor.facts.at(0).node.value()) - calls.begin();
  CHECK(trace.labels(protocol::NodeKind::Call).at(setter).starts_with("vkCmdSetScissor"));
  expect(trace, 3, Cause::SampleMask, rect(64, "scissor 64, sampleMask 0"));
  CHECK(linkOf(expect(trace, 4, Cause::Discard, rect(128, "scissor 128, shader 0")), "Fragment shader").stage ==
        "fragment");
  expect(trace, 5, Cause::WriteMask, shaded(64, "written 0"));
  expect(trace, 6, Cause::Blend, shaded(64, "written 0"));
  expect(trace, 7, Cause::SameValues, shaded(64, "written 0"));
  expect(trace, 8, Cause::Viewport, "vertices 6, primitives 2, rasterizer 0");
  CHECK(trace.words("target") == painted(kBlue));
}

TEST_CASE("depth and stencil lose a draw, and each stage of a visible one takes its share") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depth", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
  const auto stencil = [](VkCompareOp compare, VkStencilOp pass, uint32_t reference) {
    return [=](GraphicsState& state) {
      state.depthStencil.stencilTestEnable = VK_TRUE;
      state.depthStencil.depthWriteEnable = VK_FALSE;
      state.depthStencil.front =
          state.depthStencil.back = {VK_STENCIL_OP_KEEP, pass, VK_STENCIL_OP_KEEP, compare, 0xff, 0xff, reference};
    };
  };
  scene.pass()
      .clear(target)
      .clearDepth(depth, 1, 3)
      .store(target)
      .draw({.rect = {0, 0, 16, 2}, .color = kRed, .adjust = stencil(VK_COMPARE_OP_ALWAYS, VK_STENCIL_OP_ZERO, 0)})
      .drawRect({0, 2, 16, 2}, kGreen, 0.25F)
      .drawRect({0, 2, 4, 2}, kBlue, 0.75F)
      .draw({.rect = kMiddle, .adjust = stencil(VK_COMPARE_OP_EQUAL, VK_STENCIL_OP_KEEP, 7)})
      // Were a trial to write stencil, the draw itself would fail.
      .draw({.fragment = kDiscardLeft,
             .adjust = stencil(VK_COMPARE_OP_EQUAL, VK_STENCIL_OP_INVERT, 3),
             .issue = scissored({8, 0, 8, 8})})
      .drawRect({0, 4, 16, 1}, kBlue, 0.1F);
  Trace trace = scene.captureAndOpen();

  const Answer behind = expect(trace, 2, Cause::Depth, shaded(8, "depth 0"));
  CHECK(factOf(behind, "depthCompareOp") == "VK_COMPARE_OP_LESS");
  CHECK(linkOf(behind, "Depth").label == "depth");
  CHECK(factOf(expect(trace, 3, Cause::Stencil, shaded(64, "stencil 0")), "reference") == "7");
  // Of its eight rows, stencil takes two, depth two more, and the last draw one.
  expect(trace, 4, std::nullopt, rect(256, "scissor 64, shader 64, stencil 48, depth 32, written 32, kept 24"));
}

TEST_CASE("the depth bounds test loses a draw") {
  {
    const Instance instance({});
    VkPhysicalDeviceFeatures features{};
    vkGetPhysicalDeviceFeatures(instance.physicalDevice(), &features);
    if (!features.depthBounds) SKIP_TEST("the driver lacks depthBounds");
  }
  Scene scene({.features = [](Features& features) { features.core.depthBounds = VK_TRUE; }});
  const Image target = scene.colorImage("target");
  scene.pass()
      .clear(target)
      .clear(scene.depthImage("depth"))
      .store(target)
      .draw({.rect = kMiddle, .adjust = [](GraphicsState& state) {
               state.depthStencil.depthBoundsTestEnable = VK_TRUE;
               state.depthStencil.maxDepthBounds = 0.75F;
             }});
  Trace trace = scene.captureAndOpen();
  CHECK(factOf(expect(trace, 0, Cause::DepthBounds, shaded(64, "depthBounds 0")), "depthBounds") == "0 to 0.75");
}

TEST_CASE("trials of a draw store nothing, so a shader that counts its own runs sees only the draw") {
  Scene scene({.features = [](Features& features) { features.core.fragmentStoresAndAtomics = VK_TRUE; }});
  const Image target = scene.colorImage("target");
  const Buffer runs = scene.bufferOf("runs", Words(kSide * kSide, 0));
  scene.pass().clear(target).store(target).draw({.rect = kMiddle,
                                                 .fragment = R"(
    layout(binding = 0) buffer Runs { uint runs[]; };
    layout(location = 0) out vec4 color;
    void main() { if (atomicAdd(runs[int(gl_FragCoord.y) * 16 + int(gl_FragCoord.x)], 1) > 0) discard; color = vec4(1); })",
                                                 .bindings = {storage(runs)}});
  Trace trace = scene.captureAndOpen();
  expect(trace, 0, std::nullopt, shaded(64, "written 64, kept 64"));
  CHECK(trace.words("runs") == painted(0, {{kMiddle, 1}}));
}

TEST_CASE("a draw that is covered names the command that took its last pixel, unless it was read first") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image copy = scene.colorImage("copy");
  scene.pass("first")
      .clear(target)
      .store(target)
      .drawRect(kMiddle, kRed)
      .drawRect(kLeft, kGreen)
      .drawRect(kRight, kBlue)
      .drawRect(kTop, kWhite);
  scene.pass("second").clear(target).store(target).drawRect(kMiddle, kRed);
  scene.pass("reader").clear(copy).draw(fetching(target));
  scene.pass("third").clear(target).store(target).drawRect(kMiddle, kGreen);
  scene.pass("fourth").discard(target).store(target).drawRect(kLeft, kWhite);
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(protocol::NodeKind::Draw);
  const auto isIn = [&](const protocol::VisibilityLink& link, const char* pass) {
    return link.node.value().starts_with(trace.pathOf(protocol::NodeKind::Pass, pass) + "/");
  };

  CHECK(linkOf(expect(trace, 0, Cause::Covered, shaded(64, "written 64, kept 0")), "Covered by").node == draws[2]);
  CHECK(isIn(linkOf(expect(trace, 3, Cause::Covered, shaded(128, "written 128, kept 0")), "Covered by"), "second"));
  CHECK(linkOf(expect(trace, 4, std::nullopt, shaded(64, "written 64, kept 64")), "Read by").node == draws[5]);
  CHECK(isIn(linkOf(expect(trace, 5, Cause::NotStored, shaded(256, "written 64, kept 0")), "Not stored by"), "reader"));
  CHECK(isIn(linkOf(expect(trace, 6, Cause::NotStored, shaded(64, "written 64, kept 0")), "Discarded by"), "fourth"));
}

TEST_CASE("a draw that opens a debug group is compared with what came before the group") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const auto inGroup = [&](VkCommandBuffer commands) {
    const VkDebugUtilsLabelEXT label{VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, nullptr, "group"};
    SCENE_FUNCTION(vkCmdBeginDebugUtilsLabelEXT)(commands, &label);
    vkCmdDraw(commands, 6, 1, 0, 0);
    SCENE_FUNCTION(vkCmdEndDebugUtilsLabelEXT)(commands);
  };
  scene.pass().clear(target).store(target).draw({.rect = kMiddle, .issue = inGroup});
  Trace trace = scene.captureAndOpen();
  expect(trace, 0, std::nullopt, shaded(64, "written 64, kept 64"));
}

TEST_CASE("a draw over undefined contents is visible, though the last frame left the same picture there") {
  for (const PassStyle style : {PassStyle::Dynamic, PassStyle::RenderPass}) {
    Scene scene;
    const Image target = scene.colorImage("target");
    Trace trace = twoFrames(scene, [&](uint32_t) {
      scene.pass("main", style).discard(target).store(target).drawRect(kAll, 0).drawRect(kLeft, kWhite);
    });
    for (const size_t draw : {0, 2}) {
      expect(trace, draw, std::nullopt, shaded(256, "written 256, kept 128"));
      expect(trace, draw + 1, std::nullopt, shaded(128, "written 128, kept 128"));
    }
    trace.checkSeeking({"target"});
  }
}

TEST_CASE("a draw that shows nowhere tells what its shaders store to") {
  Scene scene({.features = [](Features& features) { features.core.fragmentStoresAndAtomics = VK_TRUE; }});
  const Image target = scene.colorImage("target");
  const Buffer marks = scene.bufferOf("marks", {0});
  scene.pass().clear(target).store(target).draw(
      {.fragment = "layout(binding = 0) buffer Marks { uint mark; }; void main() { mark = 1; discard; }",
       .bindings = {storage(marks)}});
  Trace trace = scene.captureAndOpen();
  CHECK(linkOf(expect(trace, 0, Cause::Discard, rect(256, "scissor 256, shader 0")), "May store to").label == "marks");
}

TEST_CASE("an attachment that is not stored is still seen through a resolve or an input attachment") {
  Scene scene;
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image target = scene.colorImage("target");
  const Image first = scene.colorImage("first", {.usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT});
  const VkSampleMask lastTwo = 0xc;
  scene.pass().clear(samples).resolve(samples, target).draw({.rect = kMiddle, .adjust = [&](GraphicsState& state) {
                                                               state.multisample.pSampleMask = &lastTwo;
                                                             }});
  scene.pass("subpasses", PassStyle::RenderPass)
      .clear(first)
      .drawRect(kLeft, kRed)
      .nextSubpass()
      .clear(target)
      .store(target)
      .draw({.fragment = kSwapInputShader, .bindings = {input(first)}});
  Trace trace = scene.captureAndOpen();

  linkOf(expect(trace, 0, std::nullopt, rect(256, "scissor 256, sampleMask 128, shader 128, written 64, kept 64")),
         "Resolved by");
  linkOf(expect(trace, 1, std::nullopt, shaded(128, "written 128, kept 128")), "Read by");
  expect(trace, 2, std::nullopt, shaded(256, "written 128, kept 128"));
}

TEST_CASE("a draw with no colour attachment is judged by its depth") {
  Scene scene;
  const Image depth = scene.depthImage("target");
  scene.pass()
      .clear(depth)
      .store(depth)
      .drawRect(kMiddle, kRed)
      .draw({.rect = kLeft, .depth = 0.1F, .adjust = [](GraphicsState& state) {
               state.depthStencil.depthWriteEnable = VK_FALSE;
             }});
  Trace trace = scene.captureAndOpen();
  expect(trace, 0, std::nullopt, shaded(64, "depth 64, written 64, kept 64"));
  CHECK(factOf(expect(trace, 1, Cause::WriteMask, shaded(128, "depth 128, written 0")), "depthWriteEnable") == "false");
}

constexpr const char* kWholeShader = R"(
  const vec2 kCorners[] = {{0, 0}, {1, 0}, {0, 1}, {0, 1}, {1, 0}, {1, 1}};
  void main() { gl_Position = vec4(kCorners[gl_VertexIndex] * 2 - 1, 0.5, 1); })";

// With kWholeShader and kDiscardLeft bound, and the cull mode dynamic. The last draw inherits its state from the
// others.
void checkThreeDraws(Scene& scene, const std::function<void(VkCommandBuffer)>& bind,
                     const std::function<void(VkCommandBuffer, const VkRect2D&)>& setScissor) {
  const Image target = scene.colorImage("target");
  scene.pass().clear(target).store(target).then([&](Commands& recording) {
    VkCommandBuffer commands = recording.commandBuffer();
    bind(commands);
    setScissor(commands, scissorOf(kLeft));
    vkCmdSetCullMode(commands, VK_CULL_MODE_BACK_BIT);
    vkCmdDraw(commands, 6, 1, 0, 0);
    vkCmdSetCullMode(commands, VK_CULL_MODE_FRONT_BIT);
    vkCmdDraw(commands, 6, 1, 0, 0);
    setScissor(commands, scissorOf(kTop));
    vkCmdDraw(commands, 6, 1, 0, 0);
  });
  Trace trace = scene.captureAndOpen();
  expect(trace, 0, Cause::Culled, rect(256, "culling 0"));
  expect(trace, 1, Cause::Discard, rect(256, "culling 256, scissor 128, shader 0"));
  expect(trace, 2, std::nullopt, rect(256, "culling 256, scissor 128, shader 64, written 64, kept 64"));
}

TEST_CASE("a draw's state is changed in a pipeline that is linked from libraries") {
  SKIP_ON_MESA_22("comes with a validation layer that refuses the program's own libraries");
  const std::vector<const char*> extensions{VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME,
                                            VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene({.extensions = extensions, .features = [&](Features& features) { features.vulkan13.pNext = &feature; }});
  const auto make = [&](const VkGraphicsPipelineCreateInfo& info) {
    VkPipeline made = VK_NULL_HANDLE;
    require(vkCreateGraphicsPipelines(scene.device(), VK_NULL_HANDLE, 1, &info, nullptr, &made), "making a pipeline");
    return scene.own(made, vkDestroyPipeline);
  };
  VkPipeline linked = VK_NULL_HANDLE;
  graphicsPipeline(scene, kWholeShader, kDiscardLeft, setLayoutFor(scene, {}), {.colors = {VK_FORMAT_R8G8B8A8_UNORM}},
                   [&](GraphicsState& state) {
                     state.dynamic.push_back(VK_DYNAMIC_STATE_CULL_MODE);
                     const VkPipelineColorBlendStateCreateInfo blend{
                         .sType = VK_STRUCTURE_TYPE_PIPELINE_COLOR_BLEND_STATE_CREATE_INFO,
                         .attachmentCount = 1,
                         .pAttachments = state.blend.data()};
                     const VkPipelineDynamicStateCreateInfo dynamic{
                         VK_STRUCTURE_TYPE_PIPELINE_DYNAMIC_STATE_CREATE_INFO, nullptr, 0, countOf(state.dynamic),
                         state.dynamic.data()};
                     // The subsets are the four lowest bits, and the middle two have a shader each.
                     std::vector<VkPipeline> libraries;
                     for (uint32_t bit = 0; bit < 4; ++bit) {
                       const VkGraphicsPipelineLibraryCreateInfoEXT library{
                           VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT,
                           const_cast<void*>(state.info.pNext), 1U << bit};
                       VkGraphicsPipelineCreateInfo info = state.info;
                       info.pNext = &library;
                       info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
                       info.stageCount = bit == 1 || bit == 2 ? 1 : 0;
                       info.pStages += bit / 2;
                       info.pColorBlendState = &blend;
                       info.pDynamicState = &dynamic;
                       libraries.push_back(make(info));
                     }
                     const VkPipelineLibraryCreateInfoKHR parts{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR,
                                                                nullptr, countOf(libraries), libraries.data()};
                     linked = make({.sType = state.info.sType, .pNext = &parts, .layout = state.info.layout});
                   });
  checkThreeDraws(
      scene, [&](VkCommandBuffer commands) { vkCmdBindPipeline(commands, VK_PIPELINE_BIND_POINT_GRAPHICS, linked); },
      [](VkCommandBuffer commands, const VkRect2D& scissor) { vkCmdSetScissor(commands, 0, 1, &scissor); });
}

#ifdef VK_EXT_shader_object
TEST_CASE("a draw's state is changed with shader objects that are linked") {
  SKIP_WITHOUT(VK_EXT_SHADER_OBJECT_EXTENSION_NAME);
  VkPhysicalDeviceShaderObjectFeaturesEXT feature{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, nullptr,
                                                  VK_TRUE};
  Scene scene({.extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME},
               .features = [&](Features& features) { features.vulkan13.pNext = &feature; }});
  const std::array stages{VK_SHADER_STAGE_VERTEX_BIT, VK_SHADER_STAGE_FRAGMENT_BIT};
  const auto describe = [](VkShaderStageFlagBits stage, VkShaderStageFlags next, const std::string& source) {
    const Words& code = compileGlsl(stage, source);
    return VkShaderCreateInfoEXT{.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                 .flags = VK_SHADER_CREATE_LINK_STAGE_BIT_EXT,
                                 .stage = stage,
                                 .nextStage = next,
                                 .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                 .codeSize = code.size() * sizeof(uint32_t),
                                 .pCode = code.data(),
                                 .pName = "main"};
  };
  const std::array infos{describe(stages[0], stages[1], kWholeShader), describe(stages[1], 0, kDiscardLeft)};
  std::array<VkShaderEXT, 2> shaders{};
  require(SCENE_FUNCTION(vkCreateShadersEXT)(scene.device(), 2, infos.data(), nullptr, shaders.data()),
          "making shaders");
  for (VkShaderEXT shader : shaders) scene.own(shader, SCENE_FUNCTION(vkDestroyShaderEXT));

  const auto bind = [&](VkCommandBuffer commands) {
    const uint32_t all = 0xf;
    const VkBool32 off = VK_FALSE;
    SCENE_FUNCTION(vkCmdBindShadersEXT)(commands, 2, stages.data(), shaders.data());
    SCENE_FUNCTION(vkCmdSetVertexInputEXT)(commands, 0, nullptr, 0, nullptr);
    vkCmdSetPrimitiveTopology(commands, VK_PRIMITIVE_TOPOLOGY_TRIANGLE_LIST);
    vkCmdSetViewportWithCount(commands, 1, &kViewport);
    vkCmdSetFrontFace(commands, VK_FRONT_FACE_COUNTER_CLOCKWISE);
    for (const auto turn : {vkCmdSetPrimitiveRestartEnable, vkCmdSetRasterizerDiscardEnable, vkCmdSetDepthTestEnable,
                            vkCmdSetDepthWriteEnable, vkCmdSetDepthBiasEnable, vkCmdSetStencilTestEnable,
                            SCENE_FUNCTION(vkCmdSetAlphaToCoverageEnableEXT)})
      turn(commands, VK_FALSE);
    SCENE_FUNCTION(vkCmdSetPolygonModeEXT)(commands, VK_POLYGON_MODE_FILL);
    SCENE_FUNCTION(vkCmdSetRasterizationSamplesEXT)(commands, VK_SAMPLE_COUNT_1_BIT);
    SCENE_FUNCTION(vkCmdSetSampleMaskEXT)(commands, VK_SAMPLE_COUNT_1_BIT, &all);
    SCENE_FUNCTION(vkCmdSetColorBlendEnableEXT)(commands, 0, 1, &off);
    SCENE_FUNCTION(vkCmdSetColorWriteMaskEXT)(commands, 0, 1, &all);
  };
  checkThreeDraws(scene, bind, [](VkCommandBuffer commands, const VkRect2D& scissor) {
    vkCmdSetScissorWithCount(commands, 1, &scissor);
  });
}
#else
TEST_CASE("VK_EXT_shader_object") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_shader_object"); }
#endif

}  // namespace
}  // namespace vkscope::scenes
