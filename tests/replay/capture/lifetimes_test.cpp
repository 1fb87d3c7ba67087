// Objects and command buffers that are made before the capture, or that end or change in the middle of it.
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

TEST_CASE("a command buffer recorded before the capture replays, though the layouts of its pipeline are gone") {
  Scene scene({.frames = "3-4", .features = [](Features& features) { features.vulkan13.maintenance4 = VK_TRUE; }});
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  VkDescriptorSetLayout layout = setLayoutFor(scene, {storage(totals)});
  Pipeline pipeline = computePipeline(scene, kAccumulateShader, layout);
  scene.destroy(pipeline.layout);
  scene.destroy(layout);
  layout = setLayoutFor(scene, {storage(totals)});
  pipeline.layout = pipelineLayout(scene, layout);
  VkDescriptorSet set = descriptorSet(scene, layout, {storage(totals)});
  VkCommandBuffer recorded = scene.record([&](Commands& commands) { commands.dispatch(pipeline, set, {3}); });
  scene.destroy(pipeline.layout);
  scene.destroy(layout);
  for (int frame = 1; frame <= 5; ++frame) scene.endFrame({.recorded = {recorded}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.summary().overview.dispatches == 2);
  CHECK(trace.words("totals") == Words(16, 4 * 3));
  trace.checkReplay();
}

TEST_CASE("a render pass with secondaries, recorded before the capture, draws over what the earlier frames left") {
  Scene scene({.frames = "2"});
  const Image texture = scene.image("texture", {.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT});
  // The program never copies from it, so the layer must add that usage to read it.
  const Image target = scene.colorImage("target", {.usage = 0});
  scene.upload(texture, painted(kRed, {{kTop, kGreen}}));
  scene.pass().clear(target, kBlue).store(target);
  VkCommandBuffer recorded = scene.record([&](Commands& commands) {
    commands.pass("later", PassStyle::RenderPass)
        .load(target)
        .store(target)
        .inSecondaries()
        .draw(fetching(texture, kLeft));
  });
  scene.endFrame();
  scene.endFrame({.recorded = {recorded}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == painted(kRed, {{kTop, kGreen}, {kRight, kBlue}}));
  trace.checkReplay();
}

TEST_CASE("a command buffer that is reset and recorded again within a frame gives each submit its own commands") {
  Scene scene({.frames = "2"});
  const Buffer totals = scene.bufferOf("totals", Words(16, 0));
  const auto adding = [&](uint32_t amount) {
    return [&, amount](Commands& commands) { commands.dispatch({kAccumulateShader, {storage(totals)}, {amount}}); };
  };
  VkCommandBuffer reused = scene.record(adding(1));
  scene.endFrame({.recorded = {reused}});
  scene.submit({.recorded = {reused}});
  scene.submit({.recorded = {scene.record([&](Commands& commands) { commands.fill(totals, 50); }, reused)}});
  REQUIRE(vkResetCommandPool(scene.device(), scene.commandPool(), 0) == VK_SUCCESS);
  scene.submit({.recorded = {scene.record(adding(7), reused)}});
  scene.endFrame({.recorded = {reused}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("totals", {.at = "frame2/submit2"}) == Words(16, 2));
  CHECK(trace.words("totals", {.at = "frame2/submit3"}) == Words(16, 50));
  CHECK(trace.words("totals", {.at = "frame2/submit4"}) == Words(16, 57));
  CHECK(trace.words("totals", {.at = "frame2/submit5"}) == Words(16, 64));
  trace.checkReplay();
}

TEST_CASE(
    "resources that are destroyed in mid-capture keep their last contents when their memory and handles are reused") {
  Scene scene({.frames = "2"});
  const Placement place{scene.allocate(1 << 20)};
  const Buffer first = scene.buffer("first", {.place = place});
  const Buffer result = scene.buffer("result");
  scene.write(first, sequence(16));
  scene.endFrame();

  scene.dispatch({kAccumulateShader, {storage(first)}, {10}}).copy(first, result);
  scene.submit();
  scene.destroy(first);
  const Buffer second = scene.buffer("second", {.place = place});
  scene.dispatch({kAddShader, {storage(result), storage(second)}, {100}});
  scene.submit();
  scene.destroy(second);
  const Image third = scene.colorImage("third", {.place = place});
  scene.pass().clear(third, kRed).drawRect(kTop, kBlue).store(third);
  scene.submit();
  scene.destroy(third);
  scene.endFrame();

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("first") == sequence(16, 10));
  CHECK(trace.words("second") == sequence(16, 110));
  CHECK(trace.words("third") == painted(kRed, {{kTop, kBlue}}));
  CHECK(trace.checkReplay().resourcesVerified == 4);
}

TEST_CASE("two buffers that overlap still share their bytes") {
  Scene scene({.submits = "2"});
  VkDeviceMemory memory = scene.allocate(4096);
  const Buffer whole = scene.buffer("whole", {.size = 512, .place = {memory, 0}});
  const Buffer part = scene.buffer("part", {.place = {memory, 256}});
  const Buffer result = scene.buffer("result", {.size = whole.size});
  scene.fill(whole, 1);
  scene.submit();
  scene.dispatch({kAccumulateShader, {storage(part)}, {8}}).copy(whole, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == joined({Words(64, 1), Words(16, 9), Words(48, 1)}));
  trace.checkReplay();
}

TEST_CASE("a set that names a destroyed buffer when the capture begins is restored without it") {
  Scene scene({.submits = "2-3"});
  const Buffer source = scene.bufferOf("source", Words(16, 1));
  const Buffer gone = scene.buffer("gone");
  const std::vector bindings{storage(source), storage(gone)};
  VkDescriptorSetLayout layout = setLayoutFor(scene, bindings);
  VkDescriptorSet set = descriptorSet(scene, layout, bindings);
  scene.destroy(gone);
  scene.submit();
  scene.submit();
  writeDescriptor(scene, set, 1, storage(scene.buffer("result")));
  scene.dispatch(computePipeline(scene, kAddShader, layout), set, {2});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == Words(16, 3));
  trace.checkReplay();
}

TEST_CASE("a chained structure that vkscope does not know is left out, and the trace says so") {
  Scene scene({.validation = Validation::Off});
  const VkBaseInStructure unknown{.sType = static_cast<VkStructureType>(1999999000)};
  Buffer buffer{{.place = {scene.allocate(4096)}}};
  buffer.handle = scene.create(
      vkCreateBuffer, vkDestroyBuffer,
      {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, .pNext = &unknown, .size = buffer.size, .usage = buffer.usage});
  scene.setName(VK_OBJECT_TYPE_BUFFER, buffer.handle, "extended");
  REQUIRE(vkBindBufferMemory(scene.device(), buffer.handle, buffer.place.memory, 0) == VK_SUCCESS);
  scene.fill(buffer, 8);

  Trace trace = scene.captureAndOpen();
  const Strings notes = trace.summary().notes;
  REQUIRE(notes.size() == 1);
  CHECK_MESSAGE(notes[0].find("1999999000") != std::string::npos, notes[0]);
  CHECK(trace.words("extended") == Words(16, 8));
}

TEST_CASE("two live devices go in one trace, and one may be destroyed before the capture ends") {
  Options options;
  SUBCASE("made during the capture") {}
  SUBCASE("made before it") { options.submits = "3-5"; }
  Scene scene(options);
  const Buffer first = scene.bufferOf("on the first", Words(16, 10));
  {
    Scene other = scene.secondDevice();
    const Buffer second = other.bufferOf("on the second", Words(16, 20));
    for (int round = 0; round < 2; ++round) {
      scene.dispatch({kAccumulateShader, {storage(first)}, {1}});
      scene.submit();
      other.dispatch({kAccumulateShader, {storage(second)}, {2}});
      other.submit();
    }
  }
  scene.dispatch({kAccumulateShader, {storage(first)}, {1}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.summary().devices.size() == 2);
  CHECK(trace.words("on the first") == Words(16, 13));
  CHECK(trace.words("on the second") == Words(16, 24));
  CHECK(trace.checkReplay().resourcesVerified == 2);
}

}  // namespace
}  // namespace vkscope::scenes
