#include <algorithm>

#include "protocol/parts/overlays.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::GetOverlayTile;
using protocol::NodeKind;
using protocol::Overlay;

constexpr Color kPass = 0xff70e030, kFail = 0xff3020e0, kTouched = 0xff2090ff, kHidden = 0xffe06030, kEdge = 0xff20ffe0;
constexpr Rect kTopLeft{0, 0, kSide / 2, kSide / 2};
constexpr Rect kLeftOfMiddle{kSide / 4, kSide / 4, kSide / 4, kSide / 2};

Words pixelsOf(const protocol::OverlayTile& tile) {
  return test::pixelsOfPng(tile.picture.value_or(protocol::Picture{}).data.bytes);
}

Words overlayOf(Trace& trace, const std::string& draw, Overlay overlay, std::optional<uint32_t> sample = {}) {
  return pixelsOf(trace.call<GetOverlayTile>({.node = draw, .overlay = overlay, .sample = sample}));
}

Words paintedBy(const std::function<Color(uint32_t x, uint32_t y)>& colorAt) {
  Words pixels;
  for (uint32_t i = 0; i < kSide * kSide; ++i) pixels.push_back(colorAt(i % kSide, i / kSide));
  return pixels;
}

std::function<void(GraphicsState&)> stencil(VkCompareOp compare, VkStencilOp pass) {
  return [=](GraphicsState& state) {
    state.depthStencil.stencilTestEnable = VK_TRUE;
    state.depthStencil.front = state.depthStencil.back = {
        .passOp = pass, .compareOp = compare, .compareMask = 0xff, .writeMask = 0xff, .reference = 5};
  };
}

TEST_CASE("overlays tell where a draw came and which test stopped it, and change no resource") {
  PassStyle style = PassStyle::Dynamic;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  bool secondaries = false;
  bool suspended = false;
  SUBCASE("dynamic rendering, suspended") { suspended = true; }
  SUBCASE("secondaries") { style = PassStyle::RenderPass2, secondaries = true; }
  SUBCASE("multisampled and imageless") { style = PassStyle::Imageless, samples = VK_SAMPLE_COUNT_4_BIT; }
  Scene scene;
  const Image color = scene.colorImage("color", {.samples = samples});
  const Image depth = scene.depthImage("z", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT, .samples = samples});
  Pass& pass = scene.pass("main", style).clear(color, kBlue).clear(depth);
  if (secondaries) pass.inSecondaries();
  // The left half gets near, and the top half gets the stencil value.
  pass.draw({.rect = kTop, .depth = 0.9F, .adjust = stencil(VK_COMPARE_OP_ALWAYS, VK_STENCIL_OP_REPLACE)})
      .drawRect(kLeft, kRed, 0.25F);
  if (suspended) pass.suspendAndResume().load(color).load(depth);
  pass.draw({.rect = kMiddle, .color = kGreen, .adjust = stencil(VK_COMPARE_OP_EQUAL, VK_STENCIL_OP_ZERO)})
      .drawRect(kAll, kYellow, 0.1F)
      .store(color)
      .store(depth);
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);
  const auto contents = [&] {
    return joined({trace.words("color", {draws[2]}), trace.words("z", {draws[2]}),
                   trace.words("z", {.at = draws[2], .aspect = "stencil"}), trace.words("color")});
  };
  const Words before = contents();

  CHECK(overlayOf(trace, draws[2], Overlay::DepthTest) == painted(0, {{kMiddle, kPass}, {kLeftOfMiddle, kFail}}));
  CHECK(overlayOf(trace, draws[2], Overlay::StencilTest) == painted(0, {{kMiddle, kFail}, {{4, 4, 8, 4}, kPass}}));
  const auto touched = trace.call<GetOverlayTile>({.node = draws[2], .overlay = Overlay::Touched});
  CHECK(pixelsOf(touched) == painted(0, {{kMiddle, kHidden}, {{8, 4, 4, 4}, kTouched}}));
  CHECK(touched.passed == 16);
  CHECK(touched.failed == 48);
  CHECK(touched.notes.empty());
  // The first draw finds what the pass cleared.
  CHECK(overlayOf(trace, draws[0], Overlay::DepthTest) == painted(0, {{kTop, kPass}}));
  const auto untested = trace.call<GetOverlayTile>({.node = draws[1], .overlay = Overlay::StencilTest});
  CHECK(pixelsOf(untested) == painted(0, {{kLeft, kPass}}));
  CHECK(untested.notes == Strings{"This draw has no stencil test, so every fragment passes."});
  CHECK(contents() == before);
}

TEST_CASE("an overlay runs the draw's own shader, with its discards, its depth and its inputs, but not its stores") {
  Scene scene({.features = [](Features& features) { features.core.fragmentStoresAndAtomics = VK_TRUE; }});
  const Image first = scene.colorImage("first", {.usage = VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT});
  const Image second = scene.colorImage("second", {.format = VK_FORMAT_R32_UINT});
  const Image depth = scene.depthImage("z");
  const Buffer count = scene.bufferOf("count", {0});
  scene.pass("main", PassStyle::RenderPass)
      .clear(first, kBlue)
      .clearDepth(depth, 0.5F)
      .drawRect(kTop, kRed, 0.5F)
      .draw(
          {.rect = kTop, .color = kRed, .adjust = [](GraphicsState& state) { state.depthStencil.depthTestEnable = 0; }})
      .nextSubpass()
      .clear(second)
      .load(depth)
      .draw({.fragment = R"(
        layout(binding = 0, input_attachment_index = 0) uniform subpassInput first;
        layout(binding = 1) buffer Count { uint count; };
        layout(location = 0) out uint id;
        void main() {
          if (subpassLoad(first).r == 0) discard;
          gl_FragDepth = gl_FragCoord.x / 16;
          id = 7;
          atomicAdd(count, 1);
        })",
             .bindings = {input(first), storage(count)}})
      .store(second);
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);

  CHECK(overlayOf(trace, draws[0], Overlay::DepthTest) == painted(0, {{kTop, kFail}}));
  CHECK(overlayOf(trace, draws[2], Overlay::DepthTest) == painted(0, {{kTop, kFail}, {kTopLeft, kPass}}));
  CHECK(trace.words("count") == Words{kSide * kSide / 2});
  CHECK(trace.words("second") == painted(0, {{kTopLeft, 7}}));
}

TEST_CASE("an overlay of a multisampled draw is of any sample, or of one") {
  Scene scene;
  const Image color = scene.colorImage("color", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const VkSampleMask third = 4;
  scene.pass()
      .clear(color)
      .draw({.rect = kLeft, .adjust = [&](GraphicsState& state) { state.multisample.pSampleMask = &third; }})
      .draw({.fragment = "layout(location = 0) out vec4 color; void main() { color = vec4(gl_FragCoord.y < 8); }",
             .adjust = [](GraphicsState& state) { state.multisample.alphaToCoverageEnable = VK_TRUE; }})
      .resolve(color, scene.colorImage("resolved"));
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);

  CHECK(overlayOf(trace, draws[0], Overlay::Touched) == painted(0, {{kLeft, kTouched}}));
  CHECK(overlayOf(trace, draws[0], Overlay::Touched, 2) == painted(0, {{kLeft, kTouched}}));
  CHECK(overlayOf(trace, draws[0], Overlay::Touched, 1) == painted(0));
  CHECK(overlayOf(trace, draws[1], Overlay::Touched) == painted(0, {{kTop, kTouched}}));
  CHECK(trace.refusal<GetOverlayTile>({.node = draws[0], .overlay = Overlay::Touched, .sample = 4}) ==
        "there is no sample 4: the draw has 4 samples");
  CHECK(trace.words("resolved").front() == kWhite);
}

TEST_CASE("an overlay's mask is not mistaken for the second source of blending") {
  Scene scene({.features = [](Features& features) { features.core.dualSrcBlend = VK_TRUE; }});
  const Image color = scene.colorImage("color");
  const auto blend = [](GraphicsState& state) {
    state.blend[0].blendEnable = VK_TRUE;
    state.blend[0].srcColorBlendFactor = VK_BLEND_FACTOR_SRC1_COLOR;
  };
  scene.pass().clear(color).store(color).draw({.rect = kLeft,
                                               .fragment = R"(
    layout(location = 0, index = 0) out vec4 color;
    layout(location = 0, index = 1) out vec4 factor;
    void main() { color = vec4(1); factor = vec4(0); })",
                                               .adjust = blend});
  Trace trace = scene.captureAndOpen();
  CHECK(overlayOf(trace, trace.paths(NodeKind::Draw).at(0), Overlay::Touched) == painted(0, {{kLeft, kTouched}}));
  CHECK(trace.words("color").size() == kSide * kSide);
}

TEST_CASE("a wireframe has a triangle's edges, and overlays come as tiles") {
  Scene scene;
  const Image depth = scene.depthImage("z");
  // Its corners are the centres of the pixels 2, 2 and 12, 2 and 2, 12. It is hidden, and discards everything.
  scene.pass()
      .clearDepth(depth, 0.25F)
      .draw({.vertex = R"(
        const vec2 kCorners[] = {{2.5, 2.5}, {12.5, 2.5}, {2.5, 12.5}};
        void main() { gl_Position = vec4(kCorners[gl_VertexIndex] / 8 - 1, 0.5, 1); })",
             .fragment = "void main() { discard; }",
             .vertices = 3})
      .drawRect({3, 5, 2, 1}, kRed, 0.125F)
      .draw({.rect = kTop, .adjust = [](GraphicsState& state) { state.info.stageCount = 1; }})
      .store(depth);
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);

  Words wireframe = overlayOf(trace, draws[0], Overlay::Wireframe);
  // Vulkan leaves a line's ends to the device.
  for (const uint32_t corner : {(2 * kSide) + 2, (2 * kSide) + 12, (12 * kSide) + 2}) wireframe.at(corner) = kEdge;
  CHECK(wireframe == paintedBy([](uint32_t x, uint32_t y) {
          return x >= 2 && y >= 2 && x + y <= 14 && (x == 2 || y == 2 || x + y == 14) ? kEdge : 0;
        }));
  CHECK(overlayOf(trace, draws[0], Overlay::Touched) == painted(0));
  // With no fragment shader.
  CHECK(overlayOf(trace, draws[2], Overlay::DepthTest) == painted(0, {{kTop, kFail}}));

  protocol::GetOverlayTileParams tile{.node = draws[1], .overlay = Overlay::DepthTest};
  tile.pixel = {4, 4};
  tile.width = tile.height = 2;
  CHECK(pixelsOf(trace.call<GetOverlayTile>(tile)) == Words{0, 0, kPass, 0});
  tile.pixel = {0, 0};
  tile.step = 4;
  CHECK(pixelsOf(trace.call<GetOverlayTile>(tile)) == Words{0, 0, kPass, kPass});
  tile.pixel = {15, 9};
  CHECK(pixelsOf(trace.call<GetOverlayTile>(tile)) == Words{0, 0});

  tile.pixel = {16, 0};
  CHECK(trace.refusal<GetOverlayTile>(tile) == "pixel [16, 0] is outside the draw's framebuffer, which is 16×16");
  tile.layer = 1;
  CHECK(trace.refusal<GetOverlayTile>(tile) == "there is no layer 1: the draw renders to 1 layer");
  tile.node = trace.paths(NodeKind::Pass).at(0);
  CHECK(trace.refusal<GetOverlayTile>(tile).ends_with("is not a draw, and only a draw has overlays"));
  CHECK(trace.words("z").size() == kSide * kSide);
}

TEST_CASE("a shader that writes every attachment has an overlay, unless the last cannot hold one") {
  Scene scene;
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(scene.physicalDevice(), &properties);
  const uint32_t most = properties.limits.maxColorAttachments;
  Pass& pass = scene.pass();
  for (uint32_t i = 0; i < most; ++i) pass.clear(scene.colorImage(""));
  pass.draw({.rect = kMiddle,
             .fragment = text(R"(
    layout(location = 0) out vec4 first;
    layout(location = {}) out vec4 last;
    void main() {{ first = last = vec4(0); }})",
                              most - 1)});
  const auto everyOutput = [&](const char* type) {
    return text(R"(
      layout(location = 0) out {0} colors[{1}];
      void main() {{ for (int i = 0; i < {1}; ++i) colors[i] = {0}(0); }})",
                type, most);
  };
  pass.draw({.rect = kTop, .fragment = everyOutput("vec4")});
  Pass& integers = scene.pass();
  for (uint32_t i = 0; i < most; ++i) integers.clear(scene.colorImage("", {.format = VK_FORMAT_R8G8B8A8_UINT}));
  integers.draw({.rect = kMiddle, .fragment = everyOutput("uvec4")});
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);
  CHECK(overlayOf(trace, draws.at(0), Overlay::Touched) == painted(0, {{kMiddle, kTouched}}));
  CHECK(overlayOf(trace, draws.at(1), Overlay::Touched) == painted(0, {{kTop, kTouched}}));

  const std::string& draw = draws.at(2);
  const auto tile = trace.call<GetOverlayTile>({.node = draw, .overlay = Overlay::Touched});
  CHECK_FALSE(tile.picture);
  CHECK(tile.unavailable.value_or("").starts_with(text("The fragment shader writes all {} colour attachments", most)));
  CHECK(std::ranges::count(overlayOf(trace, draw, Overlay::Wireframe), kEdge) > 0);
  CHECK(trace.words("color0").size() == kSide * kSide);
}

}  // namespace
}  // namespace vkscope::scenes
