// Descriptor sets hold on replay what they held in the program, however and whenever they were written.
#include <cstddef>

#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

// A handle or a pointer that crashes whoever follows it.
template <class Pointer>
Pointer junk() {
  return reinterpret_cast<Pointer>(uintptr_t{0xdead0008});
}

// Runs the test twice: with what comes before its first submit inside the capture, and with that outside it.
Options duringOrBefore() {
  Options options;
  SUBCASE("written during the capture") {}
  SUBCASE("written before the capture") { options.submits = "2-99"; }
  return options;
}

// kAddShader and its buffers.
struct Adding {
  Scene& scene;
  Buffer source = scene.bufferOf("source", sequence(16, 100));
  Buffer other = scene.bufferOf("other", sequence(16, 200));
  Buffer result = scene.bufferOf("result", Words(16, 0));
  VkDescriptorSetLayout layout = setLayout(scene, {{0, kStorage, 1}, {1, kStorage, 1}});
  Pipeline pipeline = computePipeline(scene, kAddShader, layout);
};

// Its two entries lie in the data out of order, and apart.
struct TemplateData {
  uint64_t unrelated = ~0ULL;
  VkDescriptorBufferInfo result;
  uint64_t padding = ~0ULL;
  VkDescriptorBufferInfo source;
};

VkDescriptorUpdateTemplate makeTemplate(Scene& scene, VkDescriptorUpdateTemplateCreateInfo info) {
  const std::array<VkDescriptorUpdateTemplateEntry, 2> entries{
      {{0, 0, 1, kStorage, offsetof(TemplateData, source), 0}, {1, 0, 1, kStorage, offsetof(TemplateData, result), 0}}};
  info.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO;
  info.descriptorUpdateEntryCount = countOf(entries);
  info.pDescriptorUpdateEntries = entries.data();
  return scene.create(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate, info);
}

TEST_CASE("a set that is rewritten between submits gives each submit its own descriptors") {
  Scene scene(duringOrBefore());
  const Adding adding{scene};
  VkDescriptorSet set = descriptorSet(scene, adding.layout, {storage(adding.source), storage(adding.result)});
  scene.submit();
  scene.dispatch(adding.pipeline, set, {1});
  scene.submit();
  writeDescriptor(scene, set, 0, storage(adding.other));
  scene.dispatch(adding.pipeline, set, {2});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result", {.at = "submit2"}) == sequence(16, 101));
  CHECK(trace.words("result", {.at = "submit3"}) == sequence(16, 202));
  trace.checkReplay();
}

TEST_CASE("a copied descriptor keeps what its source held at the time") {
  Scene scene(duringOrBefore());
  const Adding adding{scene};
  VkDescriptorSet original = descriptorSet(scene, adding.layout, {storage(adding.result), storage(adding.source)});
  VkDescriptorSet set = descriptorSet(scene, adding.layout);
  const auto copy = [&](uint32_t from, uint32_t to) {
    const VkCopyDescriptorSet info{.sType = VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET,
                                   .srcSet = original,
                                   .srcBinding = from,
                                   .dstSet = set,
                                   .dstBinding = to,
                                   .descriptorCount = 1};
    vkUpdateDescriptorSets(scene.device(), 0, nullptr, 1, &info);
  };
  copy(1, 0);
  writeDescriptor(scene, original, 1, storage(adding.other));
  scene.submit();
  scene.submit();
  // The source of this copy is never bound.
  copy(0, 1);
  scene.dispatch(adding.pipeline, set, {1});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, 101));
  trace.checkReplay();
}

TEST_CASE("a set that was written by a template is restored, though the template and its layout are gone") {
  Scene scene(duringOrBefore());
  const Adding adding{scene};
  VkDescriptorSet set = descriptorSet(scene, adding.layout);
  const std::array<VkDescriptorSetLayoutBinding, 2> bindings{
      {{0, kStorage, 1, VK_SHADER_STAGE_ALL}, {1, kStorage, 1, VK_SHADER_STAGE_ALL}}};
  VkDescriptorSetLayout twin = scene.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                                            {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                             .bindingCount = countOf(bindings),
                                             .pBindings = bindings.data()});
  VkDescriptorUpdateTemplate update = makeTemplate(scene, {.descriptorSetLayout = twin});
  const TemplateData data{.result = storage(adding.result).buffer, .source = storage(adding.other).buffer};
  vkUpdateDescriptorSetWithTemplate(scene.device(), set, update, &data);
  scene.destroy(update);
  scene.destroy(twin);
  scene.submit();
  scene.dispatch(adding.pipeline, set, {1});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, 201));
  trace.checkReplay();
}

TEST_CASE("dynamic offsets choose the part of a buffer that is read and the part that is written") {
  Scene scene({.submits = "2"});
  const Buffer source = scene.bufferOf("source", sequence(192));
  const Buffer result = scene.bufferOf("result", Words(128, 0));
  std::vector<Binding> bindings{storage(source, 256, 64), storage(result, 0, 64)};
  for (Binding& binding : bindings) binding.type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
  VkDescriptorSetLayout layout = setLayoutFor(scene, bindings);
  VkDescriptorSet set = descriptorSet(scene, layout, bindings);
  const Pipeline pipeline = computePipeline(scene, kAddShader, layout);
  scene.submit();
  scene.dispatch(pipeline, set, {1000}, {256, 0}).dispatch(pipeline, set, {2000}, {0, 256});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == joined({sequence(16, 1128), Words(48, 0), sequence(16, 2064), Words(48, 0)}));
  trace.checkReplay();
}

TEST_CASE("one write runs on across bindings, and skips a gap in their numbers") {
  Scene scene(duringOrBefore());
  const Adding adding{scene};
  VkDescriptorSetLayout layout = setLayout(scene, {{5, kStorage, 1}, {1, kStorage, 2}, {2, kStorage, 1}});
  const Pipeline pipeline = computePipeline(scene, R"(
    layout(local_size_x = 16) in;
    layout(binding = 1) readonly buffer Pair { uint words[]; } pair[2];
    layout(binding = 2) readonly buffer Other { uint other[]; };
    layout(binding = 5) writeonly buffer Result { uint result[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      result[i] = pair[1].words[i] * 1000 + other[i];
    })",
                                            layout);
  VkDescriptorSet set = descriptorSet(scene, layout);
  writeDescriptor(scene, set, 1, storage(adding.other));
  const std::array buffers{storage(adding.source).buffer, storage(adding.other).buffer, storage(adding.result).buffer};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .dstBinding = 1,
                                   .dstArrayElement = 1,
                                   .descriptorCount = countOf(buffers),
                                   .descriptorType = kStorage,
                                   .pBufferInfo = buffers.data()};
  vkUpdateDescriptorSets(scene.device(), 1, &write, 0, nullptr);
  scene.submit();
  scene.dispatch(pipeline, set);
  REQUIRE(scene.read(adding.result) == sequence(16, 100200, 1001));

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, 100200, 1001));
  trace.checkReplay();
}

TEST_CASE("pushed descriptors are replayed, also from a template, and each bind point keeps its own") {
  Scene scene({.submits = "2", .extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}});
  const Adding adding{scene};
  const Buffer shade = scene.bufferOf("shade", {kGreen});
  const Image target = scene.colorImage("target");
  VkDescriptorSetLayout layout =
      setLayout(scene, {{0, kStorage, 1}, {1, kStorage, 1}}, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
  const Pipeline compute = computePipeline(scene, kAddShader, layout);
  const Pipeline graphics = graphicsPipeline(
      scene, "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }",
      R"(
      layout(binding = 0) readonly buffer Shade { uint shade; };
      layout(location = 0) out vec4 color;
      void main() { color = unpackUnorm4x8(shade); })",
      layout, {.colors = {target.format}});
  VkDescriptorUpdateTemplate update =
      makeTemplate(scene, {.templateType = VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR,
                           .descriptorSetLayout = layout,
                           .pipelineBindPoint = VK_PIPELINE_BIND_POINT_COMPUTE,
                           .pipelineLayout = compute.layout});
  scene.submit();

  const TemplateData data{.result = storage(adding.result).buffer, .source = storage(adding.source).buffer};
  SCENE_FUNCTION(vkCmdPushDescriptorSetWithTemplateKHR)(scene.commandBuffer(), update, compute.layout, 0, &data);
  const VkDescriptorBufferInfo shadeInfo = storage(shade).buffer;
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = junk<VkDescriptorSet>(),
                                   .descriptorCount = 1,
                                   .descriptorType = kStorage,
                                   .pBufferInfo = &shadeInfo};
  SCENE_FUNCTION(vkCmdPushDescriptorSetKHR)(scene.commandBuffer(), graphics.bindPoint, graphics.layout, 0, 1, &write);
  scene.dispatch(compute, VK_NULL_HANDLE, {1});
  scene.pass().clear(target).store(target).then([&](Commands& commands) {
    graphics.bind(commands.commandBuffer());
    vkCmdDraw(commands.commandBuffer(), 3, 1, 0, 0);
  });

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, 101));
  CHECK(trace.words("target") == painted(kGreen));
  CHECK(trace.call<protocol::FindNodes>({.filter = "PushDescriptorSetWithTemplate"}).total == 1);
  trace.checkReplay();
}

TEST_CASE("junk in members that Vulkan ignores is never read") {
  Options options = duringOrBefore();
  // It reads some of them itself.
  options.validation = Validation::Off;
  Scene scene(options);
  const Image texture = scene.image("texture", {.extent = {4, 4, 1}});
  const Buffer result = scene.buffer("result");
  scene.destroy(scene.create(vkCreateBuffer, vkDestroyBuffer,
                             {.sType = VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO,
                              .size = 4,
                              .usage = VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                              .queueFamilyIndexCount = 3,
                              .pQueueFamilyIndices = junk<uint32_t*>()}));
  VkSampler immutable = nearestSampler(scene);
  VkDescriptorSetLayout layout = setLayout(scene, {{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, 0, &immutable},
                                                   {1, kStorage, 1, 0, junk<VkSampler*>()}});
  const Pipeline pipeline = computePipeline(scene, R"(
    layout(local_size_x = 4, local_size_y = 4) in;
    layout(binding = 0) uniform sampler2D source;
    layout(binding = 1) writeonly buffer Result { uint result[]; };
    void main() {
      result[gl_LocalInvocationIndex] = packUnorm4x8(textureLod(source, (gl_LocalInvocationID.xy + 0.5) / 4, 0));
    })",
                                            layout);
  VkDescriptorSet set = descriptorSet(scene, layout);
  const VkDescriptorImageInfo image{junk<VkSampler>(), texture.view, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL};
  const VkDescriptorBufferInfo buffer = storage(result).buffer;
  const std::array<VkWriteDescriptorSet, 2> writes{
      {{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 0, 0, 1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER,
        &image, junk<VkDescriptorBufferInfo*>(), junk<VkBufferView*>()},
       {VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, 1, 0, 1, kStorage, junk<VkDescriptorImageInfo*>(),
        &buffer, junk<VkBufferView*>()}}};
  vkUpdateDescriptorSets(scene.device(), countOf(writes), writes.data(), 0, junk<VkCopyDescriptorSet*>());
  scene.upload(texture, sequence(16, kBlue)).barrier({{texture, image.imageLayout}});
  scene.submit();

  VkCommandBuffer primary = scene.record([](Commands&) {});
  const VkCommandBufferBeginInfo begin{.sType = VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO,
                                       .pInheritanceInfo = junk<VkCommandBufferInheritanceInfo*>()};
  REQUIRE(vkBeginCommandBuffer(primary, &begin) == VK_SUCCESS);
  pipeline.bind(primary, set);
  vkCmdDispatch(primary, 1, 1, 1);
  REQUIRE(vkEndCommandBuffer(primary) == VK_SUCCESS);
  scene.submit({.recorded = {primary}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(16, kBlue));
  trace.checkReplay();
}

}  // namespace
}  // namespace vkscope::scenes
