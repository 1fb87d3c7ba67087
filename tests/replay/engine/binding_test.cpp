// The newer ways to give a shader its resources: bindless arrays, mutable, null, inline and pushed descriptors.
#include "tests/scenes/raw_draws.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;
constexpr VkDescriptorType kSampled = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
constexpr VkDescriptorType kInline = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
constexpr VkShaderStageFlags kCompute = VK_SHADER_STAGE_COMPUTE_BIT;

struct SetSpec {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  bool updateAfterBind = false;
  const void* forLayout = nullptr;  // What is chained to each of the three calls.
  const void* forPool = nullptr;
  const void* forSet = nullptr;
};

struct Set {
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
  VkDescriptorSet handle = VK_NULL_HANDLE;
};

Set makeSet(Scene& scene, const SetSpec& spec) {
  Set set{scene.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                       {VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, spec.forLayout,
                        spec.updateAfterBind ? VkFlags{VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT} : 0U,
                        countOf(spec.bindings), spec.bindings.data()})};
  std::vector<VkDescriptorPoolSize> sizes;
  sizes.reserve(spec.bindings.size());
  for (const auto& binding : spec.bindings) sizes.push_back({binding.descriptorType, binding.descriptorCount});
  VkDescriptorPool pool =
      scene.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                   {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, spec.forPool,
                    spec.updateAfterBind ? VkFlags{VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT} : 0U, 1,
                    countOf(sizes), sizes.data()});
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, spec.forSet, pool, 1,
                                         &set.layout};
  require(vkAllocateDescriptorSets(scene.device(), &info, &set.handle), "vkAllocateDescriptorSets");
  return set;
}

VkWriteDescriptorSet writeOf(uint32_t number, const Binding& buffer) {
  return {.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
          .dstBinding = number,
          .descriptorCount = 1,
          .descriptorType = buffer.type,
          .pBufferInfo = &buffer.buffer};
}

void writeSlot(Scene& scene, const Set& set, uint32_t number, uint32_t slot, const Binding& binding) {
  const VkDescriptorImageInfo image{nearestSampler(scene), binding.image.value_or(Image{}).view, binding.layout};
  VkWriteDescriptorSet write = writeOf(number, binding);
  write.dstSet = set.handle;
  write.dstArrayElement = slot;
  write.pImageInfo = &image;
  vkUpdateDescriptorSets(scene.device(), 1, &write, 0, nullptr);
}

void bindless(Features& features) {
  features.core.shaderSampledImageArrayDynamicIndexing = features.core.shaderStorageBufferArrayDynamicIndexing =
      VK_TRUE;
  VkPhysicalDeviceVulkan12Features& each = features.vulkan12;
  each.runtimeDescriptorArray = each.descriptorBindingPartiallyBound = each.descriptorBindingVariableDescriptorCount =
      VK_TRUE;
  each.descriptorBindingSampledImageUpdateAfterBind = each.descriptorBindingStorageBufferUpdateAfterBind = VK_TRUE;
}

// Buffer 20 += buffer 3 + the red of image 2, by a command buffer that is recorded before any of them is written.
struct Bindless {
  static constexpr VkFlags kLate =
      VK_DESCRIPTOR_BINDING_UPDATE_AFTER_BIND_BIT | VK_DESCRIPTOR_BINDING_PARTIALLY_BOUND_BIT;

  Scene& scene;
  std::array<VkFlags, 2> flags{kLate, kLate | VK_DESCRIPTOR_BINDING_VARIABLE_DESCRIPTOR_COUNT_BIT};
  uint32_t count = 24;
  VkDescriptorSetLayoutBindingFlagsCreateInfo flagsInfo{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_BINDING_FLAGS_CREATE_INFO, nullptr, 2, flags.data()};
  VkDescriptorSetVariableDescriptorCountAllocateInfo countInfo{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1, &count};
  Set set = makeSet(
      scene, {{{0, kSampled, 32, kCompute}, {1, kStorage, 1000, kCompute}}, true, &flagsInfo, nullptr, &countInfo});
  Pipeline pipeline = computePipeline(scene, R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(local_size_x = 16) in;
    layout(binding = 0) uniform sampler2D images[];
    layout(binding = 1) buffer Slot { uint words[]; } buffers[];
    layout(push_constant) uniform Constants { uint to, from, picture; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      buffers[to].words[i] += buffers[from].words[i] + (packUnorm4x8(texelFetch(images[picture], ivec2(0), 0)) & 255);
    })",
                                      set.layout);
  VkCommandBuffer adding =
      scene.record([this](Commands& commands) { commands.dispatch(pipeline, set.handle, {20, 3, 2}); });
  Buffer totals = scene.bufferOf("totals", Words(16, 0));
  Image picture = scene.image("picture");

  void add(const Buffer& source, uint8_t red) const {
    scene.clear(picture, red).barrier({{picture, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL}});
    writeSlot(scene, set, 0, 2, sampled(picture));
    writeSlot(scene, set, 1, 3, storage(source));
    writeSlot(scene, set, 1, 20, storage(totals));
    scene.submit({.recorded = {adding}});
  }
};

TEST_CASE("a bindless array is updated after recording and between submits") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(startOrMiddle({.features = bindless}));
  const Bindless work{scene};
  const Buffer first = scene.bufferOf("first", sequence(16, 1000));
  const Buffer second = scene.buffer("second");
  writeSlot(scene, work.set, 0, 30, sampled(scene.image("never written")));

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    work.add(first, 1);
    scene.fill(second, 100 * frame);
    work.add(second, 10);
  });
  CHECK(trace.words("totals") == sequence(16, 2322, 2));
  CHECK(trace.words("totals", after(trace, NodeKind::Dispatch, 0)) == sequence(16, 2112, 2));
  trace.checkSeeking({"totals", "second"});
  trace.checkReplay();
}

TEST_CASE("slots of a bindless array may go on naming what is destroyed") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(startOrMiddle({.features = bindless}));
  const Bindless work{scene};
  const Buffer lasting = scene.bufferOf("lasting", Words(16, 1000));

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    const Buffer brief = scene.buffer(text("brief {}", frame));
    const Image glimpse = scene.image("");
    writeSlot(scene, work.set, 1, 10 + frame, storage(brief));
    writeSlot(scene, work.set, 0, 20 + frame, sampled(glimpse));
    scene.fill(brief, frame).clear(glimpse, kRed);
    work.add(brief, 10);
    scene.destroy(brief);
    scene.destroy(glimpse);
    work.add(lasting, 100);
  });
  CHECK(trace.words("totals") == Words(16, 2223));
  CHECK(trace.words("brief 2") == Words(16, 2));
  const test::TemporaryFolder folder;
  protocol::SaveResourceParams whole{.resource = "brief 2", .file = folder / "brief.bin"};
  whole.everything = true;
  CHECK(wordsOf(readFile(trace.call<protocol::SaveResource>(whole).file)) == Words(16, 2));
  trace.checkSeeking({"totals", "brief 2"});
  trace.checkReplay();
}

TEST_CASE("a slot may name a buffer whose memory is freed before the capture first meets the set") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene({.submits = "2-9", .features = bindless});
  const Bindless work{scene};
  VkDeviceMemory memory = scene.allocate(4096);
  const Buffer orphan = scene.buffer("orphan", {.place = {memory}});
  writeSlot(scene, work.set, 1, 9, storage(orphan));
  scene.submit();
  scene.fill(orphan, 1);
  scene.submit();
  scene.destroy(memory);
  work.add(scene.bufferOf("source", sequence(16)), 5);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("totals") == sequence(16, 5));
  trace.checkReplay();
}

TEST_CASE("a mutable descriptor changes its type, and a null one reads as zero") {
  SKIP_WITHOUT(VK_EXT_MUTABLE_DESCRIPTOR_TYPE_EXTENSION_NAME, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME);
  Scene scene(startOrMiddle(
      {.extensions = {VK_EXT_MUTABLE_DESCRIPTOR_TYPE_EXTENSION_NAME, VK_EXT_ROBUSTNESS_2_EXTENSION_NAME}},
      VkPhysicalDeviceMutableDescriptorTypeFeaturesEXT{
          VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MUTABLE_DESCRIPTOR_TYPE_FEATURES_EXT, nullptr, VK_TRUE},
      VkPhysicalDeviceRobustness2FeaturesEXT{.sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ROBUSTNESS_2_FEATURES_EXT,
                                             .nullDescriptor = VK_TRUE}));
  const std::array types{kStorage, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER};
  const std::array<VkMutableDescriptorTypeListEXT, 3> lists{{{2, types.data()}, {2, types.data()}, {}}};
  const VkMutableDescriptorTypeCreateInfoEXT allowed{VK_STRUCTURE_TYPE_MUTABLE_DESCRIPTOR_TYPE_CREATE_INFO_EXT, nullptr,
                                                     3, lists.data()};
  const Set set = makeSet(scene, {{{0, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 1, kCompute},
                                   {1, VK_DESCRIPTOR_TYPE_MUTABLE_EXT, 1, kCompute},
                                   {2, kStorage, 1, kCompute}},
                                  false,
                                  &allowed,
                                  &allowed});
  const auto adding = [&](const std::string& kind) {
    return computePipeline(scene, "layout(binding = 0) " + kind + R"( Amount { uint amount; };
      layout(local_size_x = 16) in;
      layout(binding = 1) buffer Totals { uint totals[]; };
      layout(binding = 2) buffer Nothing { uint nothing[]; };
      void main() { totals[gl_LocalInvocationIndex] += amount + nothing[gl_LocalInvocationIndex]; })",
                           set.layout);
  };
  const Buffer totals = scene.bufferOf("totals", sequence(16));
  const Buffer small = scene.bufferOf("small", Words(4, 1));
  const Buffer large = scene.buffer("large");
  writeSlot(scene, set, 0, 0, uniform(small));
  writeSlot(scene, set, 1, 0, storage(totals));
  writeSlot(scene, set, 2, 0, storage(Buffer{}));

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    scene.dispatch(adding("uniform"), set.handle);
    scene.submit();
    writeSlot(scene, set, 0, 0, storage(large));
    scene.fill(large, 100 * frame).dispatch(adding("readonly buffer"), set.handle);
    scene.submit();
    writeSlot(scene, set, 0, 0, uniform(small));
  });
  CHECK(trace.words("totals") == sequence(16, 302));
  CHECK(trace.words("totals", after(trace, NodeKind::Dispatch, 0)) == sequence(16, 102));
  trace.checkSeeking({"totals"});
  trace.checkReplay();
}

TEST_CASE("an inline uniform block is written, copied, and filled by a template that also strides over an array") {
  Scene scene(startOrMiddle({.features = [](Features& features) { features.vulkan13.inlineUniformBlock = VK_TRUE; }}));
  const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr, 1};
  const SetSpec spec{.bindings = {{0, kInline, 16, kCompute}, {1, kStorage, 2, kCompute}}, .forPool = &blocks};
  const Set set = makeSet(scene, spec);
  const Set spare = makeSet(scene, spec);
  const Pipeline pipeline = computePipeline(scene, R"(
    layout(local_size_x = 4) in;
    layout(binding = 0) uniform Block { uvec4 amounts; };
    layout(binding = 1) buffer Slot { uint words[]; } pair[2];
    void main() {
      uint i = gl_LocalInvocationIndex;
      pair[1].words[i] += pair[0].words[i] * amounts[i];
    })",
                                            set.layout);
  const Buffer factors = scene.bufferOf("factors", Words(4, 2));
  const Buffer totals = scene.bufferOf("totals", Words(4, 0));

  const auto writeBlock = [&](const Set& to, const Words& words) {
    const VkWriteDescriptorSetInlineUniformBlock block{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                       nullptr, 4 * countOf(words), words.data()};
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &block, to.handle, 0, 0, block.dataSize, kInline};
    vkUpdateDescriptorSets(scene.device(), 1, &write, 0, nullptr);
  };
  struct Data {
    VkDescriptorBufferInfo first;
    uint64_t amount;
    VkDescriptorBufferInfo second;
  };
  const std::array<VkDescriptorUpdateTemplateEntry, 2> entries{
      {{0, 4, 4, kInline, offsetof(Data, amount), 0}, {1, 0, 2, kStorage, 0, offsetof(Data, second)}}};
  VkDescriptorUpdateTemplate update = scene.create(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                                                   {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                                    .descriptorUpdateEntryCount = 2,
                                                    .pDescriptorUpdateEntries = entries.data(),
                                                    .descriptorSetLayout = set.layout});
  const auto fill = [&](uint32_t amount) {
    const Data data{storage(factors).buffer, amount, storage(totals).buffer};
    vkUpdateDescriptorSetWithTemplate(scene.device(), set.handle, update, &data);
  };
  writeBlock(set, {1, 2, 3, 4});
  writeBlock(spare, {100, 200});
  fill(10);

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    scene.dispatch(pipeline, set.handle);
    scene.submit();
    fill(10 + (10 * frame));
    const VkCopyDescriptorSet copy{
        VK_STRUCTURE_TYPE_COPY_DESCRIPTOR_SET, nullptr, spare.handle, 0, 4 * (frame - 1), set.handle, 0, 12, 4};
    vkUpdateDescriptorSets(scene.device(), 0, nullptr, 1, &copy);
    scene.dispatch(pipeline, set.handle);
  });
  CHECK(trace.words("totals") == Words{2 * 4, 2 * (10 + 20 + 20 + 30), 2 * 12, 2 * (4 + 100 + 100 + 200)});
  trace.checkSeeking({"totals"});
  trace.checkReplay();
}

// kAddShader, with pushed descriptors.
struct Pushing {
  Scene& scene;
  Buffer source = scene.buffer("source");
  Buffer first = scene.buffer("first");
  Buffer second = scene.buffer("second");
  VkDescriptorSetLayout layout =
      setLayout(scene, {{0, kStorage, 1}, {1, kStorage, 1}}, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
  Pipeline pipeline = computePipeline(scene, kAddShader, layout);

  void dispatch() const { vkCmdDispatch(scene.barrier().commandBuffer(), 1, 1, 1); }
};

TEST_CASE("a pass inherits the descriptors and constants that were pushed for an earlier one") {
  SKIP_WITHOUT(VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME);
  Scene scene(startOrMiddle({.extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME}}));
  const Pushing work{scene};
  const auto push = [&](uint32_t number, const Binding& binding) {
    const VkWriteDescriptorSet write = writeOf(number, binding);
    SCENE_FUNCTION(vkCmdPushDescriptorSetKHR)(scene.commandBuffer(), work.pipeline.bindPoint, work.pipeline.layout, 0,
                                              1, &write);
  };

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    work.pipeline.bind(scene.fill(work.source, frame).commandBuffer(), VK_NULL_HANDLE, {10});
    push(0, storage(work.source));
    push(1, storage(work.first));
    work.dispatch();
    scene.fill(work.source, 100 * frame);
    push(1, storage(work.second));
    work.dispatch();
  });
  CHECK(trace.words("second") == Words(16, 210));
  CHECK(trace.words("first") == Words(16, 12));
  trace.checkSeeking({"first", "second"});
  trace.checkReplay();
}

#ifdef VK_KHR_maintenance6
TEST_CASE("the second versions of the commands that bind and push serve every stage that they name") {
  SKIP_WITHOUT(VK_KHR_MAINTENANCE_6_EXTENSION_NAME);
  Scene scene(
      startOrMiddle({.extensions = {VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME, VK_KHR_MAINTENANCE_6_EXTENSION_NAME}},
                    VkPhysicalDeviceMaintenance6FeaturesKHR{
                        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MAINTENANCE_6_FEATURES_KHR, nullptr, VK_TRUE}));
  const Pushing work{scene};
  const VkDescriptorUpdateTemplateEntry entry{1, 0, 1, kStorage};
  VkDescriptorUpdateTemplate update =
      scene.create(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                   {VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0, 1, &entry,
                    VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR, work.layout, work.pipeline.bindPoint,
                    work.pipeline.layout});

  const Image target = scene.colorImage("target");
  const Binding shade = storage(scene.bufferOf("shades", Words(16, kRed)));
  VkDescriptorSetLayout layout = setLayoutFor(scene, {shade});
  VkDescriptorSet set = descriptorSet(scene, layout, {shade});
  const Pipeline brighten = computePipeline(scene, kAccumulateShader, layout);
  const Pipeline paint = graphicsPipeline(scene, kColumnShader, R"(
      layout(binding = 0) readonly buffer Shade { uint shade; };
      layout(location = 0) out vec4 color;
      void main() { color = unpackUnorm4x8(shade); })",
                                          layout, {.colors = {target.format}});

  Trace trace = twoFrames(scene, [&](uint32_t frame) {
    VkCommandBuffer commands = scene.fill(work.source, frame).commandBuffer();
    const uint32_t amount = 0x1000;
    const VkPushConstantsInfoKHR constants{
        VK_STRUCTURE_TYPE_PUSH_CONSTANTS_INFO_KHR, nullptr, work.pipeline.layout, VK_SHADER_STAGE_ALL, 0, 4, &amount};
    SCENE_FUNCTION(vkCmdPushConstants2KHR)(commands, &constants);
    const std::array bindings{storage(work.source), storage(work.first), storage(work.second)};
    const std::array writes{writeOf(0, bindings[0]), writeOf(1, bindings[1])};
    const VkPushDescriptorSetInfoKHR pushed{
        VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_INFO_KHR, nullptr, kCompute, work.pipeline.layout, 0, 2, writes.data()};
    SCENE_FUNCTION(vkCmdPushDescriptorSet2KHR)(commands, &pushed);
    work.pipeline.bind(commands);
    work.dispatch();
    const VkPushDescriptorSetWithTemplateInfoKHR filled{VK_STRUCTURE_TYPE_PUSH_DESCRIPTOR_SET_WITH_TEMPLATE_INFO_KHR,
                                                        nullptr,
                                                        update,
                                                        work.pipeline.layout,
                                                        0,
                                                        &bindings[2].buffer};
    SCENE_FUNCTION(vkCmdPushDescriptorSetWithTemplate2KHR)(commands, &filled);
    work.dispatch();

    const VkBindDescriptorSetsInfoKHR bound{VK_STRUCTURE_TYPE_BIND_DESCRIPTOR_SETS_INFO_KHR,
                                            nullptr,
                                            kCompute | VK_SHADER_STAGE_FRAGMENT_BIT,
                                            paint.layout,
                                            0,
                                            1,
                                            &set};
    SCENE_FUNCTION(vkCmdBindDescriptorSets2KHR)(commands, &bound);
    scene.dispatch(brighten, VK_NULL_HANDLE);
    scene.pass().clear(target).store(target).then([&, commands](Commands&) {
      paint.bind(commands);
      vkCmdDraw(commands, 6, 1, 0, 0);
      vkCmdDraw(commands, 6, 1, 0, 4);
    });
  });
  CHECK(trace.words("target", afterDraw(trace, 0)) == painted(kBlack, {{columns(0), kRed + 0x2000}}));
  CHECK(trace.words("second") == Words(16, 0x1002));
  trace.checkSeeking({"first", "second", "target"});
  trace.checkReplay();
}
#else
TEST_CASE("VK_KHR_maintenance6") { SKIP_TEST("this build's Vulkan headers lack VK_KHR_maintenance6"); }
#endif

}  // namespace
}  // namespace vkscope::scenes
