// What `resource/save` gives at a node, above all inside a render pass.
#include <bit>

#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

PassStyle bothKindsOfPass() {
  PassStyle style = PassStyle::Dynamic;
  SUBCASE("dynamic rendering") {}
  SUBCASE("render pass") { style = PassStyle::RenderPass; }
  return style;
}

TEST_CASE("each draw of a pass shows what has been drawn so far, in any order of asking") {
  const PassStyle style = bothKindsOfPass();
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass("first", style).clear(target, kBlue).drawRect(kLeft, kRed).drawRect(kTop, kGreen).store(target);
  scene.pass("second", style).load(target).drawRect(kMiddle, kWhite).drawRect(kAll, kYellow).store(target);

  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);
  REQUIRE(draws.size() == 4);
  const std::vector<Patch> patches{{kLeft, kRed}, {kTop, kGreen}, {kMiddle, kWhite}, {kAll, kYellow}};
  for (const int index : {2, 0, 3, 1, 2}) {
    CAPTURE(index);
    CHECK(trace.words("target", {.at = draws[index]}) ==
          painted(kBlue, {patches.begin(), patches.begin() + index + 1}));
  }
  CHECK(trace.words("target", {.at = trace.pathOf(NodeKind::Pass, "first")}) ==
        painted(kBlue, {patches[0], patches[1]}));
  CHECK(trace.words("target") == painted(kYellow));
}

TEST_CASE("attachments that the pass does not store can be read at a draw") {
  const PassStyle style = bothKindsOfPass();
  Scene scene;
  const Image first = scene.colorImage("first", {.usage = VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT});
  const Image second = scene.colorImage("second", {.usage = 0});
  const Image depth = scene.depthImage("z", {.usage = 0});
  scene.pass("main", style)
      .clear(first, kBlue)
      .clear(second, kGreen)
      .clear(depth)
      .drawRect(kLeft, kRed, 0.5F)
      .drawRect(kAll, kWhite, 0.25F);

  Trace trace = scene.captureAndOpen();
  const Where draw{.at = trace.paths(NodeKind::Draw).at(0)};
  CHECK(trace.words("color0", draw) == painted(kBlue, {{kLeft, kRed}}));
  CHECK(trace.words("color1", draw) == painted(kGreen, {{kLeft, kRed}}));
  CHECK(trace.words("depth", draw) == painted(std::bit_cast<uint32_t>(1.0F), {{kLeft, std::bit_cast<uint32_t>(0.5F)}}));
}

TEST_CASE("a stop in the first of two subpasses is not overwritten by the second") {
  Scene scene;
  const Image albedo = scene.colorImage("albedo");
  const Image lit = scene.colorImage("lit");
  scene.clear(lit, kYellow);
  scene.pass("deferred", PassStyle::RenderPass)
      .clear(albedo, kBlue)
      .drawRect(kLeft, kRed)
      .drawRect(kTop, kGreen)
      .nextSubpass()
      .clear(lit, kBlack)
      .draw({.rect = kLeft, .fragment = kSwapInputShader, .bindings = {input(albedo)}})
      .drawRect(kAll, kWhite)
      .store(lit);

  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);
  REQUIRE(draws.size() == 4);
  CHECK(trace.words("color0", {.at = draws[0]}) == painted(kBlue, {{kLeft, kRed}}));
  // Its clear belongs to the second subpass.
  CHECK(trace.words("lit", {.at = draws[1]}) == painted(kYellow));
  CHECK(trace.words("color0", {.at = draws[2]}) == painted(kBlue, {{kTop, kGreen}, {kRight, kBlack}}));
  CHECK(trace.words("albedo", {.at = draws[2]}) == painted(kBlue, {{kLeft, kRed}, {kTop, kGreen}}));
}

TEST_CASE("a stop in the first subpass is not overwritten by the second one's resolve") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  scene.pass("main", PassStyle::RenderPass2)
      .clear(target, kBlue)
      .drawRect(kLeft, kRed)
      .nextSubpass()
      .clear(samples, kGreen)
      .drawRect(kTop, kWhite)
      .resolve(samples, target);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target", {.at = trace.paths(NodeKind::Draw).at(0)}) == painted(kBlue, {{kLeft, kRed}}));
  CHECK(trace.words("target") == painted(kGreen, {{kTop, kWhite}}));
}

TEST_CASE("a stop inside a pass leaves out later clears and the side effects of later draws") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Buffer fragments = scene.bufferOf("fragments", {0});
  const Draw counting{.rect = kLeft,
                      .fragment = R"(
    layout(binding = 0) buffer Count { uint count; };
    layout(location = 0) out vec4 color;
    void main() { atomicAdd(count, 1); color = vec4(1); })",
                      .bindings = {storage(fragments)}};
  scene.pass()
      .clear(target)
      .store(target)
      .then([](Commands& commands) { commands.beginLabel("open at the stop"); })
      .draw(counting)
      .draw(counting)
      .then([](Commands& commands) {
        const VkClearAttachment clear{VK_IMAGE_ASPECT_COLOR_BIT, 0, clearValueOf(kRed)};
        const VkClearRect all{.rect = {.extent = {kSide, kSide}}, .layerCount = 1};
        vkCmdClearAttachments(commands.endLabel().commandBuffer(), 1, &clear, 1, &all);
      });

  Trace trace = scene.captureAndOpen();
  const Where first{.at = trace.paths(NodeKind::Draw).at(0)};
  CHECK(trace.words("fragments", first) == Words{kLeft.width * kLeft.height});
  CHECK(trace.words("target", first) == painted(kBlack, {{kLeft, kWhite}}));
  CHECK(trace.words("fragments") == Words{2 * kLeft.width * kLeft.height});
  CHECK(trace.words("target") == painted(kRed));
}

TEST_CASE("a resource is given by slot, by id or by name, and a wrong one is refused with what there is") {
  Scene scene;
  const Image named = scene.colorImage("shadow map");
  const Image nameless = scene.colorImage("");
  scene.pass("main").clear(named, kRed).clear(nameless, kGreen).drawRect(kTop, kWhite).store(named).store(nameless);

  Trace trace = scene.captureAndOpen();
  const test::TemporaryFolder folder;
  const std::string file = folder / "saved.bin";
  const std::string draw = trace.paths(NodeKind::Draw).at(0);
  const auto first = trace.call<protocol::SaveResource>({.resource = "color0", .at = draw, .file = file});
  const auto second = trace.call<protocol::SaveResource>({.resource = "color1", .at = draw, .file = file});
  CHECK(first.resource == "shadow map");
  CHECK(second.resource == second.resourceId);
  CHECK(trace.words("shadow map") == painted(kRed, {{kTop, kWhite}}));
  CHECK(trace.words(first.resourceId) == painted(kRed, {{kTop, kWhite}}));
  CHECK(trace.words(second.resourceId) == painted(kGreen, {{kTop, kWhite}}));

  using Save = protocol::SaveResource;
  checkSays(trace.refusal<Save>({.resource = "shadow mop", .file = file}), "shadow map");
  checkSays(trace.refusal<Save>({.resource = "color2", .at = draw, .file = file}), "color1");
  checkSays(trace.refusal<Save>({.resource = "shadow map", .at = "submit7", .file = file}), "submit7");
  checkSays(trace.refusal<Save>({.resource = "shadow map", .file = file, .mip = 1}), "mip");
  CHECK(wordsOf(readFile(file)) == painted(kGreen, {{kTop, kWhite}}));
}

}  // namespace
}  // namespace vkscope::scenes
