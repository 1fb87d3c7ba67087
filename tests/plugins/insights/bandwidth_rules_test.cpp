#include <algorithm>

#include "tests/plugins/insights/found.h"
#include "tests/scenes/special_images.h"
#include "tests/scenes/swapchain.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::InsightSeverity;
using protocol::NodeKind;

constexpr uint64_t kTargetBytes = uint64_t{kSide} * kSide * 4;
constexpr ImageSpec kFourSamples{.samples = VK_SAMPLE_COUNT_4_BIT};
constexpr VkRect2D kWholeArea{{0, 0}, {kSide, kSide}};
constexpr VkRect2D kLeftArea{{0, 0}, {kSide / 2, kSide}};

// Each finding's pass and resource, sorted.
Strings placesOf(const Insights& insights) {
  Strings places;
  for (const protocol::Insight& each : insights)
    places.push_back(text("{}: {}", each.passLabel.value_or("no pass"), each.resource.value_or("nothing")));
  std::ranges::sort(places);
  return places;
}

protocol::Insight about(const Insights& insights, const std::string& resource) {
  Insights some;
  std::ranges::copy_if(insights, std::back_inserter(some), [&](const auto& each) { return each.resource == resource; });
  return only(some);
}

void checkProved(const Insights& insights) {
  for (const protocol::Insight& each : insights) {
    const std::string outcome = each.proof ? each.proof->message : each.whyUnproved.value_or("it has no fix");
    CHECK_MESSAGE(each.status == protocol::InsightStatus::Proved, text("{} {}", each.message, outcome));
  }
}

// The rule finds just these with no device, and proves each.
Insights checkFinds(Trace& trace, const std::string& rule, const Strings& places) {
  CHECK(placesOf(found(trace, rule)) == places);
  Insights insights = foundOnDevice(trace, rule);
  CHECK(placesOf(insights) == places);
  checkProved(insights);
  return insights;
}

struct Ops {
  VkAttachmentLoadOp load = VK_ATTACHMENT_LOAD_OP_CLEAR;
  VkAttachmentStoreOp store = VK_ATTACHMENT_STORE_OP_STORE;
};

// What Pass cannot describe: a smaller area, or other ops for stencil than for depth. It clears one pixel.
void rawPass(Scene& scene, const std::string& label, const Image& image, VkRect2D area, Ops ops, Ops stencilOps = {}) {
  const VkImageAspectFlags aspects = image.whole().aspectMask;
  const bool isColor = aspects == VK_IMAGE_ASPECT_COLOR_BIT;
  const VkImageLayout layout =
      isColor ? VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL : VK_IMAGE_LAYOUT_DEPTH_STENCIL_ATTACHMENT_OPTIMAL;
  const auto describe = [&](Ops each) {
    return VkRenderingAttachmentInfo{.sType = VK_STRUCTURE_TYPE_RENDERING_ATTACHMENT_INFO,
                                     .imageView = image.view,
                                     .imageLayout = layout,
                                     .loadOp = each.load,
                                     .storeOp = each.store};
  };
  const VkRenderingAttachmentInfo first = describe(ops);
  const VkRenderingAttachmentInfo stencil = describe(stencilOps);
  const VkRenderingInfo info{.sType = VK_STRUCTURE_TYPE_RENDERING_INFO,
                             .renderArea = area,
                             .layerCount = 1,
                             .colorAttachmentCount = isColor ? 1U : 0U,
                             .pColorAttachments = &first,
                             .pDepthAttachment = isColor ? nullptr : &first,
                             .pStencilAttachment = isColor ? nullptr : &stencil};
  VkCommandBuffer commands = scene.barrier({{image, layout}}).beginLabel(label).commandBuffer();
  vkCmdBeginRendering(commands, &info);
  const VkClearAttachment clear{aspects, 0, clearValueOf(kRed)};
  const VkClearRect pixel{{{0, 0}, {1, 1}}, 0, 1};
  vkCmdClearAttachments(commands, 1, &clear, 1, &pixel);
  vkCmdEndRendering(commands);
  scene.endLabel();
}

std::function<void(Commands&)> clearColor(VkRect2D area) {
  return [area](Commands& commands) {
    const VkClearAttachment clear{VK_IMAGE_ASPECT_COLOR_BIT, 0, clearValueOf(kGreen)};
    const VkClearRect rect{area, 0, 1};
    vkCmdClearAttachments(commands.commandBuffer(), 1, &clear, 1, &rect);
  };
}

// Its source alpha is 1, so in this frame the result does not show that it needs what is under it.
Draw blendedDraw() {
  return {.color = kRed, .adjust = [](GraphicsState& state) {
            state.blend[0] = {.blendEnable = VK_TRUE,
                              .srcColorBlendFactor = VK_BLEND_FACTOR_SRC_ALPHA,
                              .dstColorBlendFactor = VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA,
                              .srcAlphaBlendFactor = VK_BLEND_FACTOR_ONE,
                              .colorWriteMask = 0xf};
          }};
}

TEST_CASE("unread-store: a depth buffer that is stored and then cleared unread is reported once") {
  Scene scene;
  const Image depth = scene.depthImage("shadow map");
  scene.pass("first").clear(depth).drawTriangle().store(depth);
  scene.pass("second").clear(depth).drawTriangle().store(depth);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(checkFinds(trace, "unread-store", {"first: shadow map"}));
  CHECK(insight.node == trace.pathOf(NodeKind::Pass, "first"));
  CHECK(savedBy(insight) == kTargetBytes);
  CHECK_FALSE(insight.assumesRepeat);
}

TEST_CASE("unread-store: in each style of pass, by aspect and by area") {
  Scene scene;
  const Image color = scene.colorImage("color");
  const auto withDepth = [&](const std::string& name, PassStyle style) -> Pass& {
    const Image depth = scene.depthImage(name + " depth");
    return scene.pass(name, style).clear(color).clear(depth).drawTriangle().store(color).store(depth);
  };
  withDepth("object", PassStyle::RenderPass);
  scene.read(color);
  withDepth("suspended", PassStyle::Dynamic).suspendAndResume().drawRect(kRight, kRed);
  scene.read(color);

  const Image packed = scene.depthImage("packed", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
  rawPass(scene, "stencil", packed, kWholeArea, {});
  scene.read(packed);
  const Image part = scene.colorImage("part");
  rawPass(scene, "half", part, kLeftArea, {});

  const Image kept = scene.colorImage("kept");
  scene.pass("under a smaller clear").clear(kept, kBlue).store(kept);
  rawPass(scene, "smaller clear", kept, kLeftArea, {});
  scene.read(kept);
  Trace trace = scene.captureAndOpen();

  const Insights insights = checkFinds(
      trace, "unread-store", {"half: part", "object: object depth", "stencil: packed", "suspended: suspended depth"});
  CHECK(savedBy(about(insights, "part")) == kTargetBytes / 2);
  const protocol::Insight stencil = about(insights, "packed");
  CHECK(stencil.message.find("the stencil of \"packed\"") != std::string::npos);
  CHECK(savedBy(stencil) == kTargetBytes / 4);
  CHECK(stencil.severity == InsightSeverity::Note);
  CHECK(about(insights, "object depth").severity == InsightSeverity::Warning);
}

TEST_CASE("unread-store: all that the last pass stores counts as read") {
  Scene scene;
  const Image color = scene.colorImage("color");
  const Image depth = scene.depthImage("depth");
  scene.pass("only").clear(color).clear(depth).drawTriangle().store(color).store(depth);
  Trace trace = scene.captureAndOpen();

  CHECK(found(trace, "unread-store").empty());
}

TEST_CASE("unread-store: depth is no result of a last pass that renders to the screen") {
  if (!canPresent()) SKIP_TEST(kCannotPresent);
  Scene scene({.frames = "2"});
  Swapchain swapchain(scene);
  const Image depth = scene.depthImage("depth");
  for (int frame = 0; frame < 2; ++frame) {
    const Image screen = swapchain.acquire();
    scene.pass("only").clear(screen).clear(depth).drawTriangle().store(screen).store(depth);
    swapchain.present();
  }
  Trace trace = scene.captureAndOpen();

  CHECK(only(checkFinds(trace, "unread-store", {"only: depth"})).assumesRepeat);
}

TEST_CASE("what the next frame reads is stored and loaded for a reason") {
  for (const char* frames : {"", "2"}) {
    CAPTURE(std::string(frames));
    Scene scene({.frames = frames});
    const Image history = scene.colorImage("history");
    const Image trail = scene.colorImage("trail");
    const Image picked = scene.colorImage("picked");
    const Image depth = scene.depthImage("depth");
    const Image screen = scene.colorImage("screen", {.format = VK_FORMAT_B8G8R8A8_UNORM});
    scene.clear(history, kBlue).clear(trail, kBlack);
    for (uint32_t frame = 1; frame <= 3; ++frame) {
      scene.pass("trail").load(trail).drawRect({frame, 0, 1, kSide}, kRed).store(trail);
      scene.pass("pick").clear(picked).drawTriangle().store(picked);
      if (frame == 2) scene.read(picked);
      scene.pass("scene").clear(screen).clear(depth).draw(fetching(history)).store(screen).store(depth);
      scene.pass("remember").clear(history).drawRect(kLeft, kGreen).store(history);
      scene.pass("overlay").load(screen).draw(fetching(trail, kTop)).store(screen);
      scene.endFrame();
    }
    Trace trace = scene.captureAndOpen();

    const protocol::Insight insight = only(checkFinds(trace, "unread-store", {"scene: depth"}));
    const bool whole = *frames == 0;
    CHECK(insight.count == (whole ? 3 : 1));
    CHECK(savedBy(insight) == insight.count * kTargetBytes);
    CHECK(insight.assumesRepeat == !whole);
    CHECK(found(trace, "needless-load").empty());
    CHECK(found(trace, "clear-could-be-load-op").empty());
  }
}

TEST_CASE("needless-load: undefined contents are reported at once, and what is drawn over once it is proved") {
  Scene scene;
  const auto filled = [&](const std::string& name) {
    const Image image = scene.colorImage(name);
    scene.upload(image, painted(kBlue));
    return image;
  };
  const auto drawOver = [&](const std::string& name, const Image& image, const Draw& draw,
                            PassStyle style = PassStyle::Dynamic) {
    scene.pass(name, style).load(image).draw(draw).store(image);
    scene.read(image);
  };
  drawOver("fresh", scene.colorImage("fresh"), {.color = kRed});
  const Image dropped = scene.colorImage("dropped");
  scene.pass("drop").clear(dropped);
  drawOver("after a discard", dropped, {.color = kRed}, PassStyle::RenderPass2);
  drawOver("opaque", filled("covered"), {.color = kRed}, PassStyle::RenderPass);

  const Image resolved = filled("resolved");
  const Image samples = scene.colorImage("samples", kFourSamples);
  scene.pass("resolve", PassStyle::RenderPass).clear(samples).drawTriangle().store(resolved).resolve(samples, resolved);
  scene.read(resolved);

  drawOver("blended", filled("under glass"), blendedDraw());
  drawOver("half", filled("half drawn"), {.rect = kLeft});
  drawOver("cut out", filled("behind leaves"), {.fragment = R"(
    layout(location = 0) flat in vec4 shade;
    layout(location = 0) out vec4 color;
    void main() { if (shade.a < 0.5) discard; color = shade; })"});
  const Image tested = filled("tested");
  const Image depth = scene.depthImage("depth");
  scene.pass("depth test").load(tested).clear(depth).drawRect(kAll, kRed).store(tested);
  scene.read(tested);
  Trace trace = scene.captureAndOpen();

  CHECK(placesOf(found(trace, "needless-load")) ==
        Strings{"after a discard: dropped", "fresh: fresh", "resolve: resolved"});
  const Insights insights = insightsOf(trace, {.prove = true, .measure = false, .rule = "needless-load"});
  CHECK(placesOf(insights) ==
        Strings{"after a discard: dropped", "fresh: fresh", "opaque: covered", "resolve: resolved"});
  checkProved(insights);
  CHECK(about(insights, "covered").node == trace.pathOf(NodeKind::Pass, "opaque"));
  CHECK(savedBy(about(insights, "covered")) == kTargetBytes);
}

TEST_CASE("mergeable-passes: a run of passes on the same attachments is one finding") {
  Scene scene;
  const Image color = scene.colorImage("color");
  const Image depth = scene.depthImage("depth");
  scene.pass("opaque").clear(color).clear(depth).drawRect(kLeft, kRed).store(color).store(depth);
  scene.pass("decals").load(color).load(depth).drawRect(kTop, kGreen, 0.7F).store(color).store(depth);
  scene.pass("sky").load(color).load(depth).drawRect(kAll, kBlue, 0.9F).store(color);
  scene.pass("with no depth").load(color).drawRect({0, 0, 2, 2}, kWhite).store(color);
  rawPass(scene, "smaller area", color, kLeftArea, {.load = VK_ATTACHMENT_LOAD_OP_LOAD});
  scene.read(color);

  const Image other = scene.colorImage("other");
  scene.pass("one", PassStyle::RenderPass).clear(other).drawRect(kLeft, kRed).store(other);
  scene.pass("two", PassStyle::RenderPass).load(other).drawRect(kTop, kGreen).store(other);
  scene.read(other);
  scene.pass("after a read").load(other).drawTriangle().store(other);
  scene.pass("cleared again").clear(other).drawTriangle().suspendAndResume().drawRect(kRight, kRed).store(other);
  scene.read(other);
  Trace trace = scene.captureAndOpen();

  const Insights insights = checkFinds(trace, "mergeable-passes", {"decals: color", "two: other"});
  const protocol::Insight run = about(insights, "color");
  CHECK(run.relatedNodes.size() == 2);
  // Two joins, two attachments, and a store and a load of each.
  CHECK(savedBy(run) == 8 * kTargetBytes);
}

TEST_CASE("mergeable-passes: a pass that reads a buffer that the one before it wrote stays apart") {
  Scene scene({.features = [](Features& features) { features.core.fragmentStoresAndAtomics = VK_TRUE; }});
  const Image color = scene.colorImage("color");
  const Buffer words = scene.bufferOf("words", {0});
  const auto shader = [](const char* body) {
    return text(
        "layout(binding = 0) buffer B {{ uint word; }}; layout(location = 0) out vec4 color; void main() {{ {} }}",
        body);
  };
  scene.pass("write")
      .clear(color)
      .draw({.fragment = shader("word = 1; color = vec4(0);"), .bindings = {storage(words)}})
      .store(color);
  scene.pass("read")
      .load(color)
      .draw({.rect = kLeft, .fragment = shader("color = vec4(word);"), .bindings = {storage(words)}})
      .store(color);
  Trace trace = scene.captureAndOpen();

  CHECK(found(trace, "mergeable-passes").empty());
}

TEST_CASE("clear-could-be-load-op: a clear before a pass, and one that opens it") {
  Scene scene;
  const auto cleared = [&](const std::string& name, ImageSpec spec = {}) {
    const Image image = scene.colorImage(name, spec);
    scene.beginLabel("clear " + name).clear(image, kBlue).endLabel();
    return image;
  };
  const Image color = cleared("color");
  const Image depth = scene.depthImage("depth", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
  scene.beginLabel("clear depth").clearDepth(depth, 0.75F, 3).endLabel();
  scene.pass("main", PassStyle::RenderPass).load(color).load(depth).drawTriangle().store(color).store(depth);
  scene.read(depth);
  scene.read(color);
  scene.pass("opens with a clear").load(color).then(clearColor(kWholeArea)).drawRect(kLeft, kRed).store(color);
  scene.read(color);

  scene.pass("clears half").load(color).then(clearColor(kLeftArea)).store(color);
  scene.read(color);
  scene.pass("clears late").load(color).drawTriangle().then(clearColor(kWholeArea)).store(color);
  scene.read(color);
  const Image read = cleared("read first");
  scene.read(read);
  scene.pass("after a read").load(read).drawTriangle().store(read);
  rawPass(scene, "smaller area", cleared("larger"), kLeftArea, {.load = VK_ATTACHMENT_LOAD_OP_LOAD});
  const Image layered = cleared("two layers", {.layers = 2});
  scene.pass("first layer").load(layered).drawTriangle().store(layered);
  Trace trace = scene.captureAndOpen();

  const Insights insights = checkFinds(trace, "clear-could-be-load-op",
                                       {"clear color: color", "clear depth: depth", "opens with a clear: color"});
  for (const protocol::Insight& each : insights) CHECK(each.nodeLabel.value_or("").starts_with("vkCmdClear"));
  // Four bytes of depth and one of stencil, written and then loaded.
  CHECK(savedBy(about(insights, "depth")) == 2 * kTargetBytes * 5 / 4);
  CHECK(found(trace, "needless-load").empty());
}

TEST_CASE("clear-could-be-load-op: no load op obeys a predicate") {
  const std::vector<const char*> extensions{VK_EXT_CONDITIONAL_RENDERING_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceConditionalRenderingFeaturesEXT feature{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_CONDITIONAL_RENDERING_FEATURES_EXT, .conditionalRendering = VK_TRUE};
  Scene scene({.extensions = extensions, .features = [&](Features& features) { features.vulkan13.pNext = &feature; }});
  const Buffer predicate = scene.buffer("predicate", {.usage = VK_BUFFER_USAGE_CONDITIONAL_RENDERING_BIT_EXT});
  scene.write(predicate, {1});
  const Image color = scene.colorImage("color");
  scene.upload(color, painted(kBlue));
  scene.pass("main").load(color).store(color).then([&](Commands& commands) {
    const VkConditionalRenderingBeginInfoEXT info{.sType = VK_STRUCTURE_TYPE_CONDITIONAL_RENDERING_BEGIN_INFO_EXT,
                                                  .buffer = predicate.handle};
    SCENE_FUNCTION(vkCmdBeginConditionalRenderingEXT)(commands.commandBuffer(), &info);
    clearColor(kWholeArea)(commands);
    SCENE_FUNCTION(vkCmdEndConditionalRenderingEXT)(commands.commandBuffer());
  });
  Trace trace = scene.captureAndOpen();

  CHECK(found(trace, "clear-could-be-load-op").empty());
}

void resolveByCommand(Scene& scene, const Image& from, const Image& to, VkRect2D area = kWholeArea) {
  constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  constexpr VkImageLayout kTarget = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  constexpr VkImageSubresourceLayers kLayer{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  const VkImageResolve region{kLayer, {}, kLayer, {}, {area.extent.width, area.extent.height, 1}};
  scene.barrier({{from, kSource}, {to, kTarget}}).beginLabel("resolve");
  vkCmdResolveImage(scene.commandBuffer(), from.handle, kSource, to.handle, kTarget, 1, &region);
  scene.endLabel();
}

TEST_CASE("multisampled-store: samples that only the resolve uses, and no other rule reports them") {
  Scene scene;
  const Image result = scene.colorImage("result");
  const auto resolving = [&](const std::string& name, const Image& samples,
                             PassStyle style = PassStyle::Dynamic) -> Pass& {
    return scene.pass(name, style).clear(samples).drawTriangle().resolve(samples, result);
  };
  resolving("lean", scene.colorImage("lean samples", kFourSamples));
  scene.read(result);
  const Image reused = scene.colorImage("reused samples", kFourSamples);
  resolving("goes on", reused).store(reused);
  scene.read(result);
  scene.pass("adds to it").load(reused).drawRect(kRight, kRed).resolve(reused, result);
  scene.read(result);

  const Image first = scene.colorImage("first samples", kFourSamples);
  resolving("object", first, PassStyle::RenderPass).store(first);
  scene.read(result);
  const Image last = scene.colorImage("last samples", kFourSamples);
  resolving("last", last).store(last);
  Trace trace = scene.captureAndOpen();

  const Insights insights = checkFinds(trace, "multisampled-store", {"last: last samples", "object: first samples"});
  CHECK(savedBy(about(insights, "last samples")) == 4 * kTargetBytes);
  CHECK(found(trace, "unread-store").empty());
  CHECK(found(trace, "resolve-could-be-attachment").empty());
}

TEST_CASE("resolve-could-be-attachment: a command that resolves just what a pass rendered") {
  Scene scene;
  const auto rendered = [&](const std::string& name, const Draw& draw = {.vertices = 3}) {
    const Image samples = scene.colorImage(name, kFourSamples);
    scene.pass(name).clear(samples).draw(draw).store(samples);
    return samples;
  };
  const Image result = scene.colorImage("result");
  resolveByCommand(scene, rendered("samples"), result);
  scene.read(result);

  resolveByCommand(scene, rendered("half resolved", {.color = kRed}), result, kLeftArea);
  resolveByCommand(scene, rendered("reads its target", fetching(result)), result);
  scene.read(result);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(checkFinds(trace, "resolve-could-be-attachment", {"resolve: samples"}));
  CHECK(insight.node == trace.paths(NodeKind::Transfer).at(0));
  // Four samples, stored and read back.
  CHECK(savedBy(insight) == 8 * kTargetBytes);
  CHECK(found(trace, "multisampled-store").empty());
  CHECK(found(trace, "unread-store").empty());
}

Image mutableImage(Scene& scene, const std::string& name, const void* chain = nullptr) {
  const ImageSpec spec{
      .format = VK_FORMAT_R8G8B8A8_UNORM,
      .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkImage handle = unboundImage(scene, spec, VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT, chain);
  const VkMemoryRequirements needs = needsOf(scene, handle);
  VkDeviceMemory memory = scene.allocate(needs.size, MemoryKind::Coherent, needs.memoryTypeBits);
  require(vkBindImageMemory(scene.device(), handle, memory, 0), "vkBindImageMemory");
  return scene.adopt(name, handle, spec);
}

TEST_CASE("a pass that sees an image in another format neither merges nor takes over its clear") {
  for (const PassStyle style : {PassStyle::Dynamic, PassStyle::RenderPass}) {
    Scene scene;
    const Image linear = mutableImage(scene, "target");
    Image encoded = linear;
    encoded.format = VK_FORMAT_R8G8B8A8_SRGB;
    encoded.view = scene.create(vkCreateImageView, vkDestroyImageView,
                                {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                 .image = linear.handle,
                                 .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                 .format = encoded.format,
                                 .subresourceRange = linear.whole()});
    scene.clear(linear, kBlue);
    scene.pass("scene", style).load(encoded).drawRect(kLeft, kRed).store(encoded);
    scene.pass("overlay", style).load(linear).drawRect(kTop, kGreen).store(linear);
    scene.pass("cursor", style).load(linear).drawRect({0, 0, 2, 2}, kWhite).store(linear);
    scene.read(linear);
    Trace trace = scene.captureAndOpen();

    checkFinds(trace, "mergeable-passes", {"cursor: target"});
    CHECK(found(trace, "clear-could-be-load-op").empty());
  }
}

TEST_CASE("with descriptor buffers, the rules that rest on what nothing uses say that they cannot tell") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME);
  VkPhysicalDeviceDescriptorBufferFeaturesEXT wanted{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT,
                                                     nullptr, VK_TRUE};
  Scene scene({.environment = {{"VKSCOPE_NO_HIDE", "1"}},
               .validation = Validation::Off,
               .extensions = {VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME},
               .features = [&](Features& features) {
                 features.vulkan12.bufferDeviceAddress = VK_TRUE;
                 features.vulkan13.pNext = &wanted;
               }});
  constexpr VkBufferUsageFlags kUsage = VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT;
  const VkDescriptorBufferBindingInfoEXT binding{VK_STRUCTURE_TYPE_DESCRIPTOR_BUFFER_BINDING_INFO_EXT, nullptr,
                                                 scene.addressOf(scene.buffer("descriptors", {.usage = kUsage})),
                                                 kUsage};
  reinterpret_cast<PFN_vkCmdBindDescriptorBuffersEXT>(
      vkGetDeviceProcAddr(scene.device(), "vkCmdBindDescriptorBuffersEXT"))(scene.commandBuffer(), 1, &binding);
  scene.fill(scene.buffer("result"), 1);
  Trace trace = scene.captureAndOpen();

  const auto notRun = trace.call<protocol::ListInsights>({}).notRun;
  for (const std::string rule :
       {"unused-resource", "could-be-transient", "unread-store", "dead-pass", "undefined-read"}) {
    const auto entry = std::ranges::find(notRun, rule, &protocol::RuleNotRun::rule);
    REQUIRE_MESSAGE(entry != notRun.end(), rule);
    CHECK(entry->reason.find("vkCmdBindDescriptorBuffersEXT") != std::string::npos);
  }
}

TEST_CASE("unused-usage: storage usage and a mutable format that a render target never needs") {
  Scene scene;
  constexpr ImageSpec kStorage{.usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT};
  const auto render = [&](const Image& image) {
    scene.pass("main").clear(image).drawTriangle().store(image);
    scene.read(image);
    return image;
  };
  render(scene.colorImage("storage", kStorage));
  render(mutableImage(scene, "mutable"));

  scene.dispatch({.shader = R"(layout(binding = 0, rgba8) uniform writeonly image2D target;
                               void main() { imageStore(target, ivec2(0), vec4(1)); })",
                  .bindings = {storage(render(scene.colorImage("computed", kStorage)))}});
  const std::vector<Binding> forLater{storage(render(scene.colorImage("described", kStorage)))};
  descriptorSet(scene, setLayoutFor(scene, forLater), forLater);
  const Image viewed = render(mutableImage(scene, "viewed as sRGB"));
  scene.create(vkCreateImageView, vkDestroyImageView,
               {.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                .image = viewed.handle,
                .viewType = VK_IMAGE_VIEW_TYPE_2D,
                .format = VK_FORMAT_R8G8B8A8_SRGB,
                .subresourceRange = viewed.whole()});
  const std::array formats{VK_FORMAT_R8G8B8A8_UNORM, VK_FORMAT_R8G8B8A8_SRGB};
  const VkImageFormatListCreateInfo list{VK_STRUCTURE_TYPE_IMAGE_FORMAT_LIST_CREATE_INFO, nullptr, countOf(formats),
                                         formats.data()};
  render(mutableImage(scene, "listed", &list));
  Trace trace = scene.captureAndOpen();

  const Insights insights = checkFinds(trace, "unused-usage", {"main: mutable", "main: storage"});
  CHECK(about(insights, "storage").message.find("storage usage") != std::string::npos);
  CHECK(about(insights, "mutable").message.find("mutable format") != std::string::npos);
  CHECK(about(insights, "storage").severity == InsightSeverity::Warning);
}

TEST_CASE("missing-mips: a large picture that is filtered into a small pass") {
  constexpr uint32_t kLarge = 256;
  constexpr const char* kFilter = R"(
    layout(binding = 0) uniform sampler2D picture;
    layout(location = 0) out vec4 color;
    void main() { color = texture(picture, gl_FragCoord.xy / 16); })";
  Scene scene;
  const Image target = scene.colorImage("target");
  const Buffer texels = scene.bufferOf("", sequence(size_t{kLarge} * kLarge));
  const auto picture = [&](const std::string& name, ImageSpec spec = {}) {
    spec.extent = {kLarge, kLarge, 1};
    const Image image = scene.image(name, spec);
    scene.copy(texels, image);
    return image;
  };
  const auto show = [&](const Image& image, const Image& into, Draw draw = {}) {
    if (draw.fragment.empty()) draw.fragment = kFilter;
    draw.bindings = {sampled(image)};
    scene.pass("show").clear(into).draw(draw).store(into);
  };
  show(picture("pixel art"), target);
  scene.submit();
  scene.destroy(nearestSampler(scene));
  // From here on, scenes' descriptors get this in place of the nearest one.
  scene.shared("sampler", [&] {
    return scene.create(vkCreateSampler, vkDestroySampler,
                        {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .minFilter = VK_FILTER_LINEAR});
  });
  show(picture("photo"), target);

  show(picture("with mips", {.mips = 2}), target);
  show(picture("table"), target, {.fragment = kFetchShader});
  show(picture("sprites"), target, blendedDraw());
  show(picture("glyphs", {.format = VK_FORMAT_R8_UNORM}), target);
  const Image video = picture("video");
  scene.copy(texels, video);
  show(video, target);
  const Image large = scene.colorImage("large target", {.extent = {kLarge, kLarge, 1}});
  const Image close = picture("also seen close up");
  show(close, target);
  show(close, large);
  show(large, target);
  Trace trace = scene.captureAndOpen();

  const protocol::Insight insight = only(found(trace, "missing-mips"));
  CHECK(insight.resource == "photo");
  CHECK(insight.node == trace.paths(NodeKind::Draw).at(1));
  CHECK(insight.message.find("256x256") != std::string::npos);
  CHECK_FALSE(insight.provable);
}

}  // namespace
}  // namespace vkscope::scenes
