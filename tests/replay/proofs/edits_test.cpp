// Each kind of edit, where it is right and where it is wrong.

#include "tests/replay/proofs/proving.h"

namespace vkscope::scenes {
namespace {

using api::CallId;
using doctest::Contains;
using engine::DropCall;
using engine::DropImageUsage;
using engine::MergePasses;
using engine::Poison;
using engine::ResolveInPass;
using engine::SetLoadOp;
using engine::SetStoreOp;
using engine::Skip;
using engine::Substitute;

constexpr std::array kStyles{PassStyle::Dynamic, PassStyle::RenderPass, PassStyle::RenderPass2, PassStyle::Imageless};
constexpr ImageSpec kMultisampled{.samples = VK_SAMPLE_COUNT_4_BIT};

void adding(GraphicsState& state) {
  state.blend[0].blendEnable = VK_TRUE;
  state.blend[0].srcColorBlendFactor = state.blend[0].srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE;
  state.blend[0].dstColorBlendFactor = VK_BLEND_FACTOR_ONE;
}

TEST_CASE("a store can go only if nothing loads it, whichever way the depth test would hide that") {
  for (const PassStyle style : kStyles) {
    CAPTURE(static_cast<int>(style));
    Scene scene;
    const Image target = scene.colorImage("target");
    const Image depth = scene.depthImage("depth");
    scene.pass("unread", style).clear(target).clear(depth).drawRect(kAll, kGreen).store(target).store(depth);
    scene.pass("near", style).clearDepth(depth, 0).store(depth);
    scene.pass("hidden", style).clear(target, kBlue).load(depth).drawRect(kLeft, kRed).store(target);
    scene.pass("far", style).clearDepth(depth, 1).store(depth);
    scene.pass("shown", style).load(target).load(depth).drawRect(kRight, kRed).store(target).store(depth);
    Proving prove(scene);

    CHECK(prove({SetStoreOp{prove.pass("unread"), 0}, SetStoreOp{prove.pass("unread"), 1}}) == "identical");
    CHECK(prove({SetStoreOp{prove.pass("shown"), 1}}) == "identical");
    CHECK(prove({SetStoreOp{prove.pass("near"), 0}}) ==
          "differs: target differs after the last pass: 128 of 256 pixels, the first at [0, 0]");
    CHECK(prove({SetStoreOp{prove.pass("far"), 0}}) ==
          "differs: target differs after the last pass: 128 of 256 pixels, the first at [8, 0]");
    CHECK(said(prove({SetStoreOp{prove.pass("shown"), 0}})) == Contains("differs: target"));
  }
}

TEST_CASE("a load can go only if every pixel is replaced, even where no later pass looks") {
  for (const PassStyle style : kStyles) {
    CAPTURE(static_cast<int>(style));
    Scene scene;
    const Image atlas = scene.colorImage("atlas");
    const Image target = scene.colorImage("target");
    scene.pass("first", style).clear(atlas, kBlue).store(atlas);
    // Mesa 22 crashes after a label that spans command buffers.
    Pass& opaque = scene.pass({}, style).load(atlas).drawRect(kLeft, kBlack);
    if (style == PassStyle::Dynamic) opaque.suspendAndResume();
    opaque.drawRect(kRight, kBlack).store(atlas);
    scene.pass("blended", style).load(atlas).draw({.color = kRed, .adjust = adding}).store(atlas);
    scene.pass("partial", style).load(atlas).drawRect(kLeft, kGreen).store(atlas);
    scene.pass("last", style).clear(target).draw(fetching(atlas, kLeft)).store(target);
    Proving prove(scene);

    CHECK(prove({SetLoadOp{prove.pass("Render pass 2"), 0}}) == "identical");
    CHECK(prove({SetLoadOp{prove.pass("blended"), 0}}) ==
          "differs: atlas differs after the pass that stores it: 256 of 256 pixels, the first at [0, 0]");
    CHECK(prove({SetLoadOp{prove.pass("partial"), 0}}) ==
          "differs: atlas differs after the pass that stores it: 128 of 256 pixels, the first at [8, 0]");
  }
}

TEST_CASE("poison takes one aspect, every sample, and only the render area") {
  Scene scene;
  const Image samples = scene.colorImage("samples", kMultisampled);
  const Image depth =
      scene.depthImage("depth", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT, .samples = VK_SAMPLE_COUNT_4_BIT});
  const Image target = scene.colorImage("target");
  // A pass is as large as its smallest attachment.
  const Image corner = scene.colorImage("corner", {.extent = {8, 8, 1}, .samples = VK_SAMPLE_COUNT_4_BIT});
  const PassStyle style = PassStyle::RenderPass;
  scene.pass("whole", style).clear(samples, kBlue).clearDepth(depth, 0.4F, 7).store(samples).store(depth);
  scene.pass("corner", style).clear(corner).load(samples).load(depth).store(samples).store(depth);
  Pass& last = scene.pass("last", style).load(samples).load(depth).drawRect(kAll, kGreen);
  last.drawRect({0, 0, 8, 8}, kRed, 0.1F).resolve(samples, target).store(samples);
  scene.pass("shown", style).load(target).store(target);
  Proving prove(scene);

  // The stencil test is off. The red corner hides what was under it, unless poisoned depth rejects it.
  CHECK(prove({SetStoreOp{prove.pass("whole"), 2}}) == "identical");
  CHECK(prove({SetStoreOp{prove.pass("corner"), 1}, SetStoreOp{prove.pass("corner"), 3}}) == "identical");
  CHECK(prove({SetStoreOp{prove.pass("last"), 0}}) == "identical");
  CHECK(said(prove({SetStoreOp{prove.pass("corner"), 2}})) == Contains("64 of 256 pixels, the first at [0, 0]"));
  CHECK(said(prove({SetStoreOp{prove.pass("whole"), 0}})) == Contains("192 of 256 pixels, the first at [8, 0]"));
  CHECK(said(prove({SetLoadOp{prove.pass("last"), 0}})) ==
        Contains("samples differs after the pass that stores it: 768 of 1024 samples"));
}

TEST_CASE("a part of an attachment whose view has several mip levels is poisoned") {
  Scene scene;
  const Image mipped = scene.colorImage("mipped", {.mips = 2});
  const Image corner = scene.colorImage("corner", {.extent = {8, 8, 1}});
  const Image target = scene.colorImage("target");
  scene.pass("whole").clear(mipped, kBlue).store(mipped);
  scene.pass("corner").clear(corner).load(mipped).store(mipped);
  scene.pass("last").clear(target).draw(fetching(mipped)).store(target);
  Proving prove(scene);
  CHECK(said(prove({SetStoreOp{prove.pass("corner"), 1}})) == Contains("64 of 256 pixels, the first at [0, 0]"));
}

TEST_CASE("passes merge across a barrier that also names the rest of their image") {
  Scene scene;
  const Image mipped = scene.colorImage("mipped", {.mips = 2});
  scene.pass("first").clear(mipped, kBlue).store(mipped);
  constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL;
  constexpr VkPipelineStageFlags kStages = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkImageMemoryBarrier whole{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                   .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                   .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT,
                                   .oldLayout = kLayout,
                                   .newLayout = kLayout,
                                   .image = mipped.handle,
                                   .subresourceRange = mipped.whole()};
  vkCmdPipelineBarrier(scene.commandBuffer(), kStages, kStages, 0, 0, nullptr, 0, nullptr, 1, &whole);
  scene.pass("second").load(mipped).drawRect(kLeft, kRed).store(mipped);
  Proving prove(scene);
  CHECK(prove({MergePasses{prove.pass("first"), prove.pass("second")}}) == "identical");
}

TEST_CASE("a product with zero does not hide a read of undefined floats") {
  Scene scene;
  const Image light = scene.colorImage("light", {.format = VK_FORMAT_R32_SFLOAT});
  const Image target = scene.colorImage("target", {.format = VK_FORMAT_R32_SFLOAT});
  const char* const scaled = R"(
    layout(binding = 0) uniform sampler2D source;
    layout(location = 0) in vec4 scale;
    layout(location = 0) out vec4 color;
    void main() { precise vec4 product = texelFetch(source, ivec2(gl_FragCoord.xy), 0) * scale.r; color = product; })";
  scene.pass("light").clear(light, kWhite).store(light);
  scene.pass("last")
      .clear(target)
      .draw({.color = kBlack, .fragment = scaled, .bindings = {sampled(light)}})
      .store(target);
  Proving prove(scene);
  CHECK(said(prove({SetStoreOp{prove.pass("light"), 0}})) == Contains("differs: target"));
}

TEST_CASE("a clear command becomes a load op of the same colour, and cannot just go though memory holds its zeros") {
  for (const PassStyle style : kStyles) {
    Scene scene;
    const Image target = scene.colorImage("target");
    scene.clear(target, 0);
    scene.pass("main", style).load(target).drawRect(kLeft, kRed).store(target);
    Proving prove(scene);
    const Skip skip{prove.calls(CallId::CmdClearColorImage).at(0)};
    const auto clearing = [&](Color color) {
      return SetLoadOp{prove.pass("main"), 0, VK_ATTACHMENT_LOAD_OP_CLEAR, clearValueOf(color)};
    };
    CHECK(prove({skip, clearing(0)}) == "identical");
    CHECK(said(prove({skip, clearing(kGreen)})) == Contains("128 of 256 pixels, the first at [8, 0]"));
    CHECK(said(prove({skip})) == Contains("128 of 256 pixels, the first at [8, 0]"));
  }
}

TEST_CASE("a draw or a bind can go only if it makes no difference") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const auto scissor = [](uint32_t width) {
    return [width](Commands& commands) {
      const VkRect2D rect{{}, {width, kSide}};
      vkCmdSetScissor(commands.commandBuffer(), 0, 1, &rect);
    };
  };
  Pass& pass = scene.pass("main").clear(target).drawRect(kLeft, kRed).then(scissor(kSide)).drawRect(kLeft, kGreen);
  pass.then(scissor(4)).drawRect(kAll, kBlue).store(target);
  scene.nextCommandBuffer().pass("next").load(target).drawRect(kRight, kWhite).store(target);
  Proving prove(scene);
  const auto draws = prove.calls(CallId::CmdDraw);
  const auto scissors = prove.calls(CallId::CmdSetScissor);

  CHECK(prove({Skip{draws.at(0)}}) == "identical");
  CHECK(said(prove({Skip{draws.at(1)}})) == Contains("64 of 256 pixels, the first at [4, 0]"));
  CHECK(prove({DropCall{scissors.at(1)}}) == "identical");
  CHECK(said(prove({DropCall{scissors.at(2)}})) == Contains("64 of 256 pixels, the first at [4, 0]"));
  CHECK(prove({DropCall{scissors.at(3)}}) ==
        text("cannot apply: without {}, a replay would keep the state of an earlier command buffer",
             prove.model.tree().path(scissors.at(3))));
  CHECK(said(prove({DropCall{draws.at(0)}})) == Contains("is no bind, push or dynamic state"));
}

TEST_CASE("passes merge, in a chain too, unless one needs what the other wrote") {
  for (const PassStyle style : kStyles) {
    CAPTURE(static_cast<int>(style));
    Scene scene;
    const Image target = scene.colorImage("target");
    const Image depth = scene.depthImage("depth");
    const Image texture = scene.colorImage("texture");
    scene.clear(texture, kYellow);
    scene.pass("a", style).clear(target, kBlue).clear(depth).drawRect(kLeft, kRed, 0.2F).store(target).store(depth);
    scene.pass("b", style).load(target).load(depth).draw(fetching(texture, kTop)).store(target).store(depth);
    scene.pass("c", style).load(target).load(depth).drawRect(kMiddle, kGreen, 0.3F).store(target).store(depth);
    scene.pass("cleared", style).load(target).clear(depth).store(target);
    scene.pass("alone", style).load(target).store(target);
    Proving prove(scene);
    const auto merging = [&](const char* first, const char* second) {
      return MergePasses{prove.pass(first), prove.pass(second)};
    };

    CHECK(prove({merging("a", "b")}) == "identical");
    CHECK(prove({merging("b", "c"), merging("a", "b")}) == "identical");
    CHECK(said(prove({merging("a", "b"), SetLoadOp{prove.pass("a"), 1}})) == Contains("differs: target"));
    CHECK(said(prove({merging("a", "c")})) == Contains("comes between the passes"));
    CHECK(prove({merging("c", "cleared")}) == "cannot apply: the second pass clears depth");
    CHECK(prove({merging("cleared", "alone")}) ==
          "cannot apply: the passes differ in their attachments or render areas");
  }

  Scene scene({.features = [](Features& features) { features.core.fragmentStoresAndAtomics = VK_TRUE; }});
  const Image target = scene.colorImage("target");
  const Buffer count = scene.bufferOf("count", Words(16));
  const Draw counting{.fragment = R"(
    layout(binding = 0) buffer Count { uint count; };
    layout(location = 0) out vec4 color;
    void main() { atomicAdd(count, 1); color = vec4(1); })",
                      .bindings = {storage(count)}};
  scene.pass("a").clear(target).draw(counting).store(target);
  scene.pass("b").load(target).draw(counting).store(target);
  Proving prove(scene);
  CHECK(prove({MergePasses{prove.pass("a"), prove.pass("b")}}) ==
        "cannot apply: the passes need a barrier between them for count");
}

TEST_CASE("a resolve command becomes an attachment of the pass that last drew its source") {
  for (const PassStyle style : kStyles) {
    CAPTURE(static_cast<int>(style));
    Scene scene;
    const Image samples = scene.colorImage("samples", kMultisampled);
    const Image resolved = scene.image("resolved");
    const Image target = scene.colorImage("target");
    scene.pass("early", style).clear(samples, kBlue).store(samples);
    scene.pass("late", style).load(samples).drawRect(kLeft, kRed).store(samples);
    scene.barrier({{samples, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL}, {resolved, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}});
    const VkImageSubresourceLayers layers{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
    const VkImageResolve region{layers, {}, layers, {}, samples.extent};
    vkCmdResolveImage(scene.commandBuffer(), samples.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, resolved.handle,
                      VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
    scene.pass("last").clear(target).draw(fetching(resolved)).store(target);
    Proving prove(scene);
    const model::NodeIndex command = prove.calls(CallId::CmdResolveImage).at(0);
    const Edits right{ResolveInPass{prove.pass("late"), 0, command}, SetStoreOp{prove.pass("late"), 0}};

    if (style == PassStyle::Imageless) {
      CHECK(said(prove(right)) == Contains("has an imageless framebuffer"));
      continue;
    }
    CHECK(prove(right) == "identical");
    CHECK(said(prove({ResolveInPass{prove.pass("early"), 0, command}})) == Contains("128 of 256 pixels"));
  }
}

TEST_CASE("a resource stands in for another only if it holds the same when that is read") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Buffer result = scene.buffer("result");
  const Image one = scene.image("one");
  const Image same = scene.image("same");
  const Image other = scene.image("other");
  scene.clear(one, kRed).clear(same, kRed).clear(other, kGreen);
  // Each of these is first used by a submit of its own, which is when the trace gives it its contents.
  for (const auto& [name, first] : {std::pair("words", 1), {"same words", 1}, {"other words", 2}}) {
    scene.dispatch({kAddShader, {storage(scene.bufferOf(name, sequence(16, first))), storage(result)}, {0}});
    scene.read(result);
  }
  Pass& pass = scene.pass("main").clear(target).draw(fetching(other)).draw(fetching(one, kLeft));
  pass.draw(fetching(same, kTop)).store(target);
  Proving prove(scene);
  const auto replacing = [&](const char* resource, const char* by) {
    return said(prove({Substitute{prove.id(resource), prove.id(by)}}));
  };

  CHECK(replacing("same", "one") == "identical");
  CHECK(replacing("same", "other") == Contains("128 of 256 pixels"));
  CHECK(replacing("same words", "words") == "identical");
  CHECK(replacing("other words", "words") == Contains("result differs when the program can read it: 16 of 64 bytes"));
  CHECK(replacing("words", "same words") == Contains("cannot apply: same words does not exist when"));
  CHECK(replacing("result", "words") == Contains("may write to result"));
  CHECK(replacing("one", "words") == "cannot apply: one and words are not created alike");
}

TEST_CASE("an image loses a usage only if nothing needs it") {
  Scene scene;
  const ImageSpec spec{.usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_SAMPLED_BIT};
  const Image drawn = scene.colorImage("drawn", spec);
  const Image computed = scene.image("computed", spec);
  const Image target = scene.colorImage("target");
  scene.pass("drawn").clear(drawn, kRed).store(drawn);
  scene.dispatch({R"(
    layout(local_size_x = 8, local_size_y = 8) in;
    layout(binding = 0, rgba8) writeonly uniform image2D result;
    void main() { imageStore(result, ivec2(gl_GlobalInvocationID.xy), vec4(1)); })",
                  {storage(computed)},
                  {},
                  {2, 2, 1}});
  scene.pass("last").clear(target).draw(fetching(drawn)).draw(fetching(computed, kLeft)).store(target);
  Proving prove(scene);

  CHECK(prove({DropImageUsage{prove.id("drawn"), VK_IMAGE_USAGE_STORAGE_BIT}}) == "identical");
  CHECK(prove({DropImageUsage{prove.id("computed"), VK_IMAGE_USAGE_STORAGE_BIT}}) ==
        text("differs: {} needs that usage of computed",
             prove.model.tree().path(prove.calls(CallId::CmdDispatch).at(0))));
}

TEST_CASE("an image keeps the usage that one of its layouts needs, though nothing samples it") {
  Scene scene;
  const ImageSpec spec{.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
  const Image ready = scene.image("ready", spec);
  const Image plain = scene.image("plain", spec);
  scene.pass().clear(ready, kRed).clear(plain, kRed).store(ready).store(plain);
  scene.barrier({{ready, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}});
  Proving prove(scene);
  CHECK(prove({DropImageUsage{prove.id("plain"), VK_IMAGE_USAGE_SAMPLED_BIT}}) == "identical");
  CHECK(prove({DropImageUsage{prove.id("ready"), VK_IMAGE_USAGE_SAMPLED_BIT}}) ==
        "differs: VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL needs that usage of ready");
}

TEST_CASE("poison does no harm before the first write, after the last read, or beside what is read") {
  Scene scene;
  const Buffer between = scene.buffer("between", {.size = 128});
  const Buffer result = scene.buffer("result");
  scene.fill(between, 0).dispatch({kAddShader, {storage(between), storage(result)}, {1}}).fill(result, 5, 0, 4);
  scene.fill(between, 0).dispatch({kAccumulateShader, {storage(result)}, {1}});
  scene.read(result);
  Proving prove(scene);
  const model::NodeIndex fill = prove.calls(CallId::CmdFillBuffer).at(0);
  const model::NodeIndex reader = prove.calls(CallId::CmdDispatch).at(0);
  const api::Id id = prove.id("between");

  CHECK(prove({Poison{id, fill, Poison::When::Before}, Poison{id, reader, Poison::When::After}}) == "identical");
  CHECK(prove({Poison{.resource = id, .node = fill, .offset = 64}}) == "identical");
  CHECK(prove({Poison{.resource = id, .node = reader, .when = Poison::When::Before, .offset = 8, .size = 4}}) ==
        "differs: result differs when the program can read it: 2 of 64 bytes, the first at offset 10");
}

}  // namespace
}  // namespace vkscope::scenes
