// Pixel history, on scenes in which every value can be worked out by hand.
#include <cmath>

#include "protocol/parts/pixel_history.h"

#include "tests/scenes/old_driver.h"
#include "tests/scenes/raw_draws.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::GetPixelHistory;
using protocol::NodeKind;
using Params = protocol::GetPixelHistoryParams;
using Events = std::vector<protocol::PixelEvent>;

// In the first triangle of a rectangle that fills the image, and well off its edge.
const std::vector<uint32_t> kPixel{2, 3};
constexpr std::array kKinds{"clear", "draw", "dispatch", "copy", "blit", "resolve", "hostWrite"};
constexpr std::array kTests{"culled",  "depthClip",   "scissor", "sampleMask",
                            "discard", "depthBounds", "stencil", "depth"};

// Times 255, for the eight-bit values that the scenes are written in.
std::string scaled(const std::vector<protocol::Json>& values) {
  std::string all;
  for (const protocol::Json& each : values)
    all += text("{}{}", all.empty() ? "" : ",", std::lround(std::stod(each.text) * 255));
  return all.empty() ? "?" : all;
}

// "draw 0,0,0,255>255,0,0,255", or "draw depth" for one that was rejected.
Strings told(const Events& events) {
  Strings lines;
  for (const protocol::PixelEvent& each : events) {
    const char* kind = kKinds.at(static_cast<size_t>(each.kind));
    if (!each.passed) CHECK(each.before == each.after);
    lines.push_back(each.passed ? text("{} {}>{}", kind, scaled(each.before), scaled(each.after))
                                : text("{} {}", kind, kTests.at(static_cast<size_t>(each.rejectedBy.value()))));
  }
  return lines;
}

// "0 passed", "2 depth": each one's primitive and fate.
Strings fragmentsOf(const protocol::PixelEvent& event) {
  Strings lines;
  for (const protocol::PixelFragment& each : event.fragments.value())
    lines.push_back(text("{} {}", each.primitive.value(),
                         each.passed ? "passed" : kTests.at(static_cast<size_t>(each.rejectedBy.value()))));
  return lines;
}

Events historyOf(Trace& trace, Params params) {
  if (params.pixel.empty()) params.pixel = kPixel;
  const protocol::PixelHistory history = trace.call<GetPixelHistory>(params);
  CHECK(history.warnings == Strings{});
  for (const protocol::PixelEvent& each : history.events)
    if (each.kind == protocol::PixelEventKind::Draw) CHECK(each.note.value_or("") == "");
  return history.events;
}

void addBlending(GraphicsState& state) {
  state.blend[0].blendEnable = true;
  state.blend[0].srcColorBlendFactor = state.blend[0].dstColorBlendFactor = VK_BLEND_FACTOR_ONE;
  state.blend[0].srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE;
  state.blend[0].dstAlphaBlendFactor = VK_BLEND_FACTOR_ZERO;
}

void useStencil(GraphicsState& state, VkCompareOp compare, VkStencilOp pass, uint32_t reference) {
  state.depthStencil.stencilTestEnable = true;
  state.depthStencil.front =
      state.depthStencil.back = {VK_STENCIL_OP_KEEP, pass, VK_STENCIL_OP_KEEP, compare, 0xff, 0xff, reference};
}

// A triangle that fills the image for each three vertices of each instance, at these depths in turn.
std::string stackAt(const std::string& depths) {
  return text(R"(
    layout(location = 0) flat out vec4 shade;
    const float kDepths[] = {{{}}};
    void main() {{
      const int corner = gl_VertexIndex % 3, layer = gl_VertexIndex / 3 + gl_InstanceIndex;
      gl_Position = vec4(corner == 1 ? 3 : -1, corner == 2 ? 3 : -1, kDepths[layer % kDepths.length()], 1);
      shade = vec4((layer + 1) / 255.0, 0, 0, 1);
    }})",
              depths);
}

TEST_CASE("pixel history names each test that rejects a fragment") {
  for (const PassStyle style : {PassStyle::Dynamic, PassStyle::RenderPass}) {
    Scene scene;
    const Image target = scene.colorImage("target");
    const Image depth = scene.depthImage("depths", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
    Pass& pass = scene.pass("main", style).clear(target, kBlue).clearDepth(depth, 1, 7);
    if (style == PassStyle::RenderPass) pass.inSecondaries();
    pass.drawRect(kAll, kRed, 0.5F)
        .drawRect(kRight, kWhite, 0.1F)
        .drawRect(kAll, kGreen, 0.75F)
        .draw({.depth = 0.25F, .adjust = [](GraphicsState& s) { s.rasterization.cullMode = VK_CULL_MODE_BACK_BIT; }})
        .drawRect(kAll, kWhite, -0.5F)
        .draw({.depth = 0.25F,
               .issue =
                   [](VkCommandBuffer commands) {
                     const VkRect2D right{{8, 0}, {8, 16}};
                     const VkRect2D all{{0, 0}, {16, 16}};
                     vkCmdSetScissor(commands, 0, 1, &right);
                     vkCmdDraw(commands, 6, 1, 0, 0);
                     vkCmdSetScissor(commands, 0, 1, &all);
                   }})
        .draw({.depth = 0.25F,
               .adjust =
                   [](GraphicsState& s) {
                     static constexpr VkSampleMask kNone = 0;
                     s.multisample.pSampleMask = &kNone;
                   }})
        .draw({.depth = 0.25F,
               .fragment =
                   "layout(location = 0) out vec4 c; void main() { if (gl_FragCoord.x < 4) discard; c = vec4(1); }"})
        .draw({.depth = 0.25F,
               .adjust = [](GraphicsState& s) { useStencil(s, VK_COMPARE_OP_EQUAL, VK_STENCIL_OP_KEEP, 3); }})
        .draw({.depth = 0.25F,
               .fragment = "layout(location = 0) out vec4 c; void main() { gl_FragDepth = 0.875; c = vec4(1); }"})
        .draw({.color = kGreen,
               .depth = 0.25F,
               .adjust =
                   [](GraphicsState& s) {
                     s.blend[0].colorWriteMask = VK_COLOR_COMPONENT_G_BIT;
                     useStencil(s, VK_COMPARE_OP_EQUAL, VK_STENCIL_OP_INCREMENT_AND_CLAMP, 7);
                   }})
        .store(target)
        .store(depth);
    Trace trace = scene.captureAndOpen();
    const Strings draws = trace.paths(NodeKind::Draw);
    const Words whole = trace.words("target");

    const Events events = historyOf(trace, {.resource = "target"});
    REQUIRE(told(events) == Strings{"clear ?>0,0,255,255", "draw 0,0,255,255>255,0,0,255", "draw depth", "draw culled",
                                    "draw depthClip", "draw scissor", "draw sampleMask", "draw discard", "draw stencil",
                                    "draw depth", "draw 255,0,0,255>255,255,0,255"});
    CHECK(events[1].node == draws[0]);
    CHECK(events[1].afterColor == "#ff0000");
    CHECK(events[1].depthBefore->text == "1");
    CHECK(events[1].depthAfter->text == "0.5");
    CHECK_FALSE(events[1].writeMask);
    CHECK(events[2].node == draws[2]);
    CHECK(scaled(events[2].fragments->at(0).output) == "0,255,0,255");
    CHECK(events[7].fragments->at(0).output.empty());
    CHECK(events[9].fragments->at(0).depth.text == "0.875");
    CHECK(events[10].writeMask == "G");
    CHECK(events[10].stencilBefore == 7);
    CHECK(events[10].stencilAfter == 8);
    CHECK(fragmentsOf(events[10]) == Strings{"0 passed"});
    CHECK(fragmentsOf(historyOf(trace, {.resource = "target", .pixel = {7, 14}}).at(1)) == Strings{"1 passed"});

    const Events depths = historyOf(trace, {.at = draws[2], .resource = "depth"});
    CHECK(told(depths) == Strings{"clear ?>255", "draw 255>128", "draw depth"});
    CHECK(historyOf(trace, {.resource = "depths", .aspect = "stencil"}).back().after.at(0).text == "8");
    // Most draws were left out of the runs that the history took.
    CHECK(trace.words("target") == whole);
    trace.checkSeeking({"target"});
  }
}

TEST_CASE("pixel history names the depth bounds test") {
  bool offered = false;
  {
    const Scene asking;
    VkPhysicalDeviceFeatures features{};
    vkGetPhysicalDeviceFeatures(asking.physicalDevice(), &features);
    offered = features.depthBounds;
  }
  if (!offered) SKIP_TEST("the driver lacks depthBounds");
  Scene scene({.features = [](Features& features) { features.core.depthBounds = true; }});
  const Image target = scene.colorImage("target");
  const auto within = [](float least) {
    return [least](GraphicsState& state) {
      state.depthStencil.depthBoundsTestEnable = true;
      state.depthStencil.minDepthBounds = least;
      state.depthStencil.maxDepthBounds = 1;
    };
  };
  scene.pass()
      .clear(target)
      .clearDepth(scene.depthImage("depths"), 0.75F)
      .draw({.adjust = within(0.8F)})
      .draw({.adjust = within(0.7F)})
      .store(target);
  Trace trace = scene.captureAndOpen();
  CHECK(told(historyOf(trace, {.resource = "target"})) ==
        Strings{"clear ?>0,0,0,255", "draw depthBounds", "draw 0,0,0,255>255,255,255,255"});
}

TEST_CASE("each fragment of a draw has its own fate, in instanced and indirect draws too") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depths", {.format = VK_FORMAT_D16_UNORM});
  const Buffer arguments = scene.bufferOf("arguments", {3, 3, 0, 0});
  const auto indirect = [&](VkCommandBuffer commands) { vkCmdDrawIndirect(commands, arguments.handle, 0, 1, 0); };
  scene.pass()
      .clear(target)
      .clear(depth)
      .draw({.vertex = stackAt("0.7, 0.8, 0.6, 0.6"), .vertices = 12, .adjust = addBlending})
      .draw({.vertex = stackAt("0.9, 0.3, 0.4"), .adjust = addBlending, .issue = indirect})
      .draw({.vertex = stackAt("0.9"), .vertices = 3 * 70})
      .store(target);
  Trace trace = scene.captureAndOpen();

  const Events events = historyOf(trace, {.resource = "target"});
  REQUIRE(told(events) ==
          Strings{"clear ?>0,0,0,255", "draw 0,0,0,255>4,0,0,255", "draw 4,0,0,255>6,0,0,255", "draw depth"});
  CHECK(fragmentsOf(events[1]) == Strings{"0 passed", "1 depth", "2 passed", "3 depth"});
  CHECK(scaled(events[1].fragments->at(2).output) == "3,0,0,255");
  CHECK(fragmentsOf(events[2]) == Strings{"0 depth", "0 passed", "0 depth"});
  CHECK(events[3].fragments->size() == 64);
  CHECK(events[3].fragmentsLeftOut == 6);

  const protocol::PixelHistory latest =
      trace.call<GetPixelHistory>({.resource = "target", .pixel = kPixel, .latest = 1});
  CHECK(latest.total == 4);
  CHECK(told(latest.events) == Strings{"draw depth"});
}

TEST_CASE("each sample has its own history, and a resolve gives their mean") {
  SKIP_ON_MESA_22("gives a fragment a SampleMask with samples that it does not cover");
  for (const PassStyle style : {PassStyle::Dynamic, PassStyle::RenderPass2}) {
    Scene scene;
    const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
    const Image depth = scene.depthImage("depths", {.samples = VK_SAMPLE_COUNT_4_BIT});
    const Image resolved = scene.colorImage("resolved");
    const auto onlySecond = [](GraphicsState& state) {
      static constexpr VkSampleMask kSecond = 2;
      state.multisample.pSampleMask = &kSecond;
    };
    scene.pass("main", style)
        .clear(samples)
        .clear(depth)
        .draw({.color = 0xff000040, .depth = 0.25F, .adjust = onlySecond})
        .draw({.color = 0xff004000, .vertices = 3})
        .resolve(samples, resolved);
    Trace trace = scene.captureAndOpen();

    CHECK(told(historyOf(trace, {.resource = "samples", .sample = 0})) ==
          Strings{"clear ?>0,0,0,255", "draw sampleMask", "draw 0,0,0,255>0,64,0,255"});
    const Events second = historyOf(trace, {.resource = "samples", .sample = 1});
    REQUIRE(told(second) == Strings{"clear ?>0,0,0,255", "draw 0,0,0,255>64,0,0,255", "draw depth"});
    CHECK(second[2].depthBefore->text == "0.25");
    // The triangle's edge runs through this pixel. Sample 0 lies inside it, and sample 3 outside.
    CHECK(historyOf(trace, {.resource = "samples", .sample = 0, .pixel = {7, 8}}).size() == 3);
    CHECK(historyOf(trace, {.resource = "samples", .sample = 3, .pixel = {7, 8}}).size() == 2);

    CHECK(trace.call<GetPixelHistory>({.resource = "samples", .pixel = kPixel}).warnings ==
          Strings{"samples has 4 samples a pixel. This is sample 0."});

    const Events mean = historyOf(trace, {.resource = "resolved"});
    REQUIRE(told(mean) == Strings{"resolve ?>16,48,0,255"});
    CHECK(mean[0].source == "samples");
    CHECK(told(historyOf(trace, {.at = trace.paths(NodeKind::Draw)[0], .resource = "resolved"})) ==
          Strings{"resolve ?>16,0,0,255"});
    CHECK(trace.refusal<GetPixelHistory>({.resource = "samples", .sample = 4, .pixel = kPixel}) ==
          "samples has no sample 4: it has 4 samples");
    trace.checkSeeking({"resolved"});
  }
}

// As stackAt gives them, with these alphas.
Draw coveringBy(const char* alphas) {
  return {.vertex = stackAt("0.25, 0.5"),
          .fragment = text(R"(
    layout(location = 0) out vec4 color;
    void main() {{ color = vec4(1, 0, 0, gl_FragCoord.z < 0.375 ? {}); }})",
                           alphas),
          .adjust = [](GraphicsState& state) { state.multisample.alphaToCoverageEnable = true; }};
}

TEST_CASE("alpha to coverage removes a fragment, and a fate that only the device knows is called an estimate") {
  Scene scene;
  const Image clear = scene.colorImage("clear", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image half = scene.colorImage("half", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image depth = scene.depthImage("depths", {.samples = VK_SAMPLE_COUNT_4_BIT});
  scene.pass().clear(clear).clear(depth).draw(coveringBy("0 : 1")).store(clear);
  scene.pass().clear(half).clear(depth).draw(coveringBy("0.5 : 1")).store(half);
  Trace trace = scene.captureAndOpen();

  CHECK(fragmentsOf(historyOf(trace, {.resource = "clear", .sample = 0}).at(1)) == Strings{"0 sampleMask", "1 passed"});
  int missed = 0;
  for (uint32_t sample = 0; sample < 4; ++sample) {
    const protocol::PixelEvent draw =
        trace.call<GetPixelHistory>({.resource = "half", .sample = sample, .pixel = kPixel}).events.at(1);
    CHECK(draw.note.has_value() == (draw.depthAfter->text == "0.5"));
    missed += draw.note ? 1 : 0;
  }
  CHECK(missed == 2);
}

TEST_CASE("in a pass that cannot be split, the draws that change the pixel are listed, and the rest are counted") {
  Scene scene;
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image resolved = scene.colorImage("resolved");
  scene.pass("main", PassStyle::RenderPass)
      .clear(samples)
      .drawRect(kAll, kRed)
      .drawRect(kLeft, kRed)
      .drawRect(kRight, kBlue)
      .resolve(samples, resolved)
      .nextSubpass()
      .load(samples)
      .drawRect(kAll, kGreen)
      .store(samples);
  Trace trace = scene.captureAndOpen();

  const protocol::PixelHistory history =
      trace.call<GetPixelHistory>({.resource = "samples", .sample = 0, .pixel = kPixel});
  REQUIRE(told(history.events) ==
          Strings{"clear ?>0,0,0,255", "draw 0,0,0,255>255,0,0,255", "draw 255,0,0,255>0,255,0,255"});
  CHECK(history.events[1].note.value().starts_with("Its fragments cannot be listed."));
  CHECK(history.warnings.at(0).starts_with("This leaves out 1 command "));
  CHECK(told(historyOf(trace, {.resource = "resolved"})) == Strings{"resolve ?>255,0,0,255"});
  trace.checkSeeking({"resolved"});
}

TEST_CASE("each layer of a multiview pass has its own history") {
  Scene scene({.features = [](Features& features) { features.vulkan11.multiview = true; }});
  constexpr uint32_t kViews = 0b101;
  constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  const Image target = scene.colorImage("target", {.layers = 3});
  // In view 0 the first triangle is out of sight.
  const Pipeline pipeline = graphicsPipeline(
      scene, R"(
    #extension GL_EXT_multiview : require
    layout(location = 0) flat out vec4 shade;
    void main() {
      const int corner = gl_VertexIndex % 3, away = gl_ViewIndex == 0 && gl_VertexIndex < 3 ? 8 : 0;
      gl_Position = vec4((corner == 1 ? 3 : -1) + away, corner == 2 ? 3 : -1, 0.5, 1);
      shade = vec4((gl_ViewIndex + 1) / 255.0, 0, 0, 1);
    })",
      "layout(location = 0) flat in vec4 shade; layout(location = 0) out vec4 c; void main() { c = shade; }",
      setLayoutFor(scene, {}), {.colors = {target.format}}, [&](GraphicsState& state) {
        static_cast<VkPipelineRenderingCreateInfo*>(const_cast<void*>(state.info.pNext))->viewMask = kViews;
        addBlending(state);
      });
  VkCommandBuffer commands = scene.clear(target, kBlue).barrier({{target, kLayout}}).commandBuffer();
  beginRendering(commands, {cleared(target, kBlack, kLayout)}, nullptr, kViews);
  setViewport(commands);
  pipeline.bind(commands);
  vkCmdDraw(commands, 6, 1, 0, 0);
  vkCmdEndRendering(commands);
  if (isMesa22() && scene.read(target, {.layer = 2}).at(0) == kBlack)
    SKIP_TEST("the driver draws every view to one layer");
  Trace trace = scene.captureAndOpen();

  const Events first = historyOf(trace, {.resource = "target", .layer = 0});
  CHECK(told(first).back() == "draw 0,0,0,255>1,0,0,255");
  CHECK(fragmentsOf(first.back()) == Strings{"1 passed"});
  CHECK(told(historyOf(trace, {.resource = "target", .layer = 1})) == Strings{"clear ?>0,0,255,255"});
  const Events third = historyOf(trace, {.resource = "target", .layer = 2});
  CHECK(told(third).back() == "draw 0,0,0,255>6,0,0,255");
  CHECK(fragmentsOf(third.back()) == Strings{"0 passed", "1 passed"});
  trace.checkSeeking({"target"});
}

#ifdef VK_VERSION_1_4
TEST_CASE("a fragment's output is the one that the pass maps to the attachment") {
  SKIP_WITHOUT(VK_KHR_DYNAMIC_RENDERING_LOCAL_READ_EXTENSION_NAME);
  VkPhysicalDeviceDynamicRenderingLocalReadFeatures feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DYNAMIC_RENDERING_LOCAL_READ_FEATURES, nullptr, VK_TRUE};
  Scene scene({.extensions = {VK_KHR_DYNAMIC_RENDERING_LOCAL_READ_EXTENSION_NAME},
               .features = [&](Features& features) { features.vulkan13.pNext = &feature; }});
  const Image first = scene.colorImage("first");
  const Image second = scene.colorImage("second");
  const std::array<uint32_t, 2> swapped{1, 0};
  const VkRenderingAttachmentLocationInfo mapping{VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_LOCATION_INFO, nullptr, 2,
                                                  swapped.data()};
  scene.pass()
      .clear(first)
      .clear(second)
      .draw({.fragment = R"(
    layout(location = 0) out vec4 red;
    layout(location = 1) out vec4 green;
    void main() { red = vec4(1, 0, 0, 1); green = vec4(0, 1, 0, 1); })",
             .adjust =
                 [&](GraphicsState& state) {
                   static_cast<VkPipelineRenderingCreateInfo*>(const_cast<void*>(state.info.pNext))->pNext = &mapping;
                 },
             .issue =
                 [&](VkCommandBuffer commands) {
                   SCENE_FUNCTION(vkCmdSetRenderingAttachmentLocationsKHR)(commands, &mapping);
                   vkCmdDraw(commands, 6, 1, 0, 0);
                 }})
      .store(first)
      .store(second);
  Trace trace = scene.captureAndOpen();

  const Events events = historyOf(trace, {.resource = "first"});
  REQUIRE(told(events) == Strings{"clear ?>0,0,0,255", "draw 0,0,0,255>0,255,0,255"});
  CHECK(scaled(events[1].fragments->at(0).output) == "0,255,0,255");
}
#else
TEST_CASE("Vulkan 1.4") { SKIP_TEST("this build's Vulkan headers lack Vulkan 1.4"); }
#endif

TEST_CASE("a later subpass sees what an earlier one drew, and a suspended pass goes on") {
  Scene scene;
  const Image first = scene.colorImage("first", {.usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT});
  const Image second = scene.colorImage("second");
  const Image depth = scene.depthImage("depths");
  const char* doubling = R"(
    layout(input_attachment_index = 0, binding = 0) uniform subpassInput earlier;
    layout(location = 0) out vec4 color;
    void main() { color = subpassLoad(earlier) * 2; })";
  scene.pass("deferred", PassStyle::RenderPass)
      .clear(first)
      .clear(depth)
      .drawRect(kAll, 0xff000010, 0.5F)
      .nextSubpass()
      .inSecondaries()
      .clear(second, kBlue)
      .load(depth)
      .drawRect(kAll, kWhite, 0.75F)
      .draw({.depth = 0.25F, .fragment = doubling, .bindings = {input(first)}, .adjust = addBlending})
      .store(second);
  scene.pass("parts")
      .load(second)
      .draw({.color = 0xff000100, .adjust = addBlending})
      .suspendAndResume()
      .draw({.color = 0xff000200, .adjust = addBlending})
      .store(second);
  Trace trace = scene.captureAndOpen();

  CHECK(told(historyOf(trace, {.resource = "first"})) == Strings{"clear ?>0,0,0,255", "draw 0,0,0,255>16,0,0,255"});
  const Events events = historyOf(trace, {.resource = "second"});
  REQUIRE(told(events) == Strings{"clear ?>0,0,255,255", "draw depth", "draw 0,0,255,255>32,0,255,255",
                                  "draw 32,0,255,255>32,1,255,255", "draw 32,1,255,255>32,3,255,255"});
  CHECK(scaled(events[2].fragments->at(0).output) == "32,0,0,510");
  CHECK(events[2].pass == "deferred");
  trace.checkSeeking({"second"});
}

TEST_CASE("clears, copies, blits and dispatches count where they reach, over every frame") {
  Scene scene;
  const Image target = scene.colorImage(
      "target",
      {.usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  const Image other = scene.image("other");
  const Dispatch paintLeft{.shader = R"(
    layout(local_size_x = 8, local_size_y = 16) in;
    layout(binding = 0, rgba8) uniform writeonly image2D target;
    void main() { imageStore(target, ivec2(gl_GlobalInvocationID), vec4(1, 1, 0, 1)); })",
                           .bindings = {storage(target)}};
  scene.clear(target, kRed).clear(other, kGreen).dispatch(paintLeft).dispatch(paintLeft);
  scene.endFrame();
  scene.barrier({{other, VK_IMAGE_LAYOUT_GENERAL}, {target, VK_IMAGE_LAYOUT_GENERAL}});
  const VkImageSubresourceLayers layer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  const VkImageBlit mirrored{layer, {{0, 0, 0}, {16, 16, 1}}, layer, {{8, 16, 0}, {0, 0, 1}}};
  vkCmdBlitImage(scene.commandBuffer(), other.handle, VK_IMAGE_LAYOUT_GENERAL, target.handle, VK_IMAGE_LAYOUT_GENERAL,
                 1, &mirrored, VK_FILTER_NEAREST);
  scene.upload(target, painted(kBlue));
  scene.pass()
      .load(target)
      .then([](Commands& commands) {
        const VkClearAttachment white{VK_IMAGE_ASPECT_COLOR_BIT, 0, clearValueOf(kWhite)};
        const VkClearRect right{{{8, 0}, {8, 16}}, 0, 1};
        vkCmdClearAttachments(commands.commandBuffer(), 1, &white, 1, &right);
      })
      .store(target);
  scene.pass().discard(target).draw({.color = kRed, .adjust = addBlending}).drawRect(kAll, kGreen).store(target);
  Trace trace = scene.captureAndOpen();

  // The second dispatch stores what is there already.
  CHECK(told(historyOf(trace, {.resource = "target"})) ==
        Strings{"clear ?>255,0,0,255", "dispatch 255,0,0,255>255,255,0,255", "dispatch 255,255,0,255>255,255,0,255",
                "blit 255,255,0,255>0,255,0,255", "copy 0,255,0,255>0,0,255,255", "draw ?>?", "draw ?>0,255,0,255"});
  CHECK(told(historyOf(trace, {.resource = "target", .pixel = {12, 1}})) ==
        Strings{"clear ?>255,0,0,255", "copy 255,0,0,255>0,0,255,255", "clear 0,0,255,255>255,255,255,255", "draw ?>?",
                "draw ?>0,255,0,255"});
  CHECK(historyOf(trace, {.at = trace.paths(NodeKind::Frame)[0], .resource = "target"}).size() == 3);
  trace.checkSeeking({"target"});
  CHECK(trace.refusal<GetPixelHistory>({.resource = "target", .pixel = {16, 0}}) ==
        "pixel [16, 0] is outside target, which is 16×16");
  CHECK(trace.refusal<GetPixelHistory>({.resource = "target", .slice = 1, .pixel = kPixel}) ==
        "target has no slice 1: it has 1 slice");
}

TEST_CASE("drawing again does not repeat a shader's stores") {
  Scene scene({.features = [](Features& features) { features.core.fragmentStoresAndAtomics = true; }});
  const Image target = scene.colorImage("target");
  const Buffer counts = scene.bufferOf("counts", Words(size_t{kSide} * kSide));
  const Draw counting{.fragment = R"(
    layout(binding = 0) buffer Counts { uint counts[]; };
    layout(location = 0) out vec4 color;
    void main() {
      color = vec4((atomicAdd(counts[int(gl_FragCoord.y) * 16 + int(gl_FragCoord.x)], 1) + 1) / 255.0, 0, 0, 1);
    })",
                      .bindings = {storage(counts)}};
  scene.pass().clear(target).draw(counting).store(target);
  scene.pass().load(target).draw(counting).store(target);
  Trace trace = scene.captureAndOpen();

  const Events events = historyOf(trace, {.resource = "target"});
  REQUIRE(told(events) == Strings{"clear ?>0,0,0,255", "draw 0,0,0,255>1,0,0,255", "draw 1,0,0,255>2,0,0,255"});
  CHECK(scaled(events[2].fragments->at(0).output) == "2,0,0,255");
  CHECK(trace.words("counts") == painted(2));
}

TEST_CASE("the few draws that cover a pixel are found among hundreds") {
  Scene scene;
  const Image target = scene.colorImage("target");
  Pass& pass = scene.pass().clear(target);
  // Each row is drawn over twice, a pixel at a time.
  for (uint32_t i = 0; i < 512; ++i) pass.drawRect({i % kSide, i / kSide % kSide, 1, 1}, 0xff000001 + (i / 256));
  pass.store(target);
  Trace trace = scene.captureAndOpen();

  const Strings draws = trace.paths(NodeKind::Draw);
  const Events events = historyOf(trace, {.resource = "target"});
  REQUIRE(told(events) == Strings{"clear ?>0,0,0,255", "draw 0,0,0,255>1,0,0,255", "draw 1,0,0,255>2,0,0,255"});
  CHECK(events[1].node == draws[50]);
  CHECK(events[2].node == draws[306]);
}

}  // namespace
}  // namespace vkscope::scenes
