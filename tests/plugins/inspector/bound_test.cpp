#include <algorithm>
#include <bit>

#include "protocol/parts/bindings.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::AccessMode;
using protocol::BoundItem;
using protocol::BoundList;
using protocol::ListBindings;
using protocol::NodeKind;

constexpr VkDescriptorType kStorage = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER;

BoundItem itemOf(const BoundList& list, const std::string& slotOrName) {
  const auto found = std::ranges::find_if(
      list.items, [&](const BoundItem& item) { return item.slot == slotOrName || item.name == slotOrName; });
  REQUIRE_MESSAGE(found != list.items.end(), slotOrName);
  return *found;
}

// "0.1 result"
Strings descriptorsOf(const BoundList& list) {
  Strings all;
  for (const BoundItem& item : list.items)
    if (item.kind == protocol::BoundKind::Descriptor) all.push_back(item.slot + " " + item.resource.value_or("-"));
  return all;
}

Strings usesOf(Trace& trace, const std::string& resource, bool writes = false) {
  Strings all;
  for (const auto& use : trace.call<protocol::ListUses>({.resource = resource, .writes = writes}).uses)
    if (use.use != "layout" && use.use != "host") all.push_back(use.use + " " + use.node);
  return all;
}

VkDescriptorSet allocate(Scene& scene, VkDescriptorSetLayout layout, VkDescriptorPoolSize size, const void* next = {}) {
  const VkDescriptorSetAllocateInfo info{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = scene.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                                     {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, next, 0, 1, 1, &size}),
      .descriptorSetCount = 1,
      .pSetLayouts = &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  require(vkAllocateDescriptorSets(scene.device(), &info, &set), "vkAllocateDescriptorSets");
  return set;
}

void writeArray(Scene& scene, VkDescriptorSet set, const std::vector<VkDescriptorBufferInfo>& buffers) {
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .descriptorCount = countOf(buffers),
                                   .descriptorType = kStorage,
                                   .pBufferInfo = buffers.data()};
  vkUpdateDescriptorSets(scene.device(), 1, &write, 0, nullptr);
}

TEST_CASE("a dispatch lists its descriptors with their dynamic offsets, its constants, and what changed") {
  Scene scene;
  const Buffer source = scene.bufferOf("source", sequence(192));
  const Buffer result = scene.bufferOf("result", Words(128, 0));
  std::vector<Binding> bindings{storage(source, 256, 64), storage(result, 0, 64), uniform(scene.buffer("spare"))};
  bindings[0].type = bindings[1].type = VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC;
  VkDescriptorSetLayout layout = setLayoutFor(scene, bindings);
  VkDescriptorSet set = descriptorSet(scene, layout, bindings);
  const Pipeline pipeline = computePipeline(scene, kAddShader, layout);
  scene.dispatch(pipeline, set, {1000}, {256, 0}).dispatch(pipeline, set, {2000}, {256, 256});
  Trace trace = scene.captureAndOpen();
  const Strings at = trace.paths(NodeKind::Dispatch);

  const BoundList first = trace.call<ListBindings>({.at = at.at(0)});
  CHECK(descriptorsOf(first) == Strings{"0.0 source", "0.1 result", "0.2 spare"});
  const BoundItem read = itemOf(first, "0.0");
  CHECK(read.name == "Source");
  CHECK(read.stage == "compute");
  CHECK(read.type == "storage buffer dynamic");
  CHECK(read.offset == 512);
  CHECK(read.size == 64);
  CHECK(read.access == AccessMode::Read);
  CHECK(itemOf(first, "0.1").access == AccessMode::Write);
  CHECK(itemOf(first, "0.2").access == AccessMode::None);
  CHECK(itemOf(first, "+0").name.ends_with("amount"));
  CHECK(itemOf(first, "+0").value == "1000");
  CHECK(trace.call<protocol::GetNode>({.node = read.setBy.value()}).node.label.starts_with("vkCmdBindDescriptorSets"));
  CHECK_FALSE(first.previous.has_value());
  const BoundList bind = trace.call<ListBindings>({.at = read.setBy.value()});
  CHECK(descriptorsOf(bind) == descriptorsOf(first));
  CHECK(bind.total == 3);
  const BoundList push = trace.call<ListBindings>({.at = itemOf(first, "+0").setBy.value()});
  CHECK(push.total == 1);
  CHECK(itemOf(push, "+0").value == "1000");

  const BoundList changed = trace.call<ListBindings>({.at = at.at(1), .changed = true});
  CHECK(changed.previous == at[0]);
  CHECK(changed.total == 2);
  CHECK(itemOf(changed, "0.1").offset == 256);
  CHECK(itemOf(changed, "+0").value == "2000");
  CHECK(descriptorsOf(trace.call<ListBindings>({.at = at[1], .filter = " Storage -RESULT"})) == Strings{"0.0 source"});
  CHECK(trace.refusal<ListBindings>({.at = "submit9"}).starts_with("there is no node"));
}

TEST_CASE("a draw lists its buffers, images, attachments and dynamic state, also from a secondary") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("z");
  const Image texture = scene.image("texture", {.mips = 2});
  const Buffer points = scene.bufferOf("points", Words(32, 0));
  const Buffer indices = scene.bufferOf("indices", {9, 0, 1, 2});
  const Buffer arguments = scene.bufferOf("arguments", {9, 3, 1, 0, 0, 0});
  const VkVertexInputBindingDescription binding{1, 16, VK_VERTEX_INPUT_RATE_VERTEX};
  const VkVertexInputAttributeDescription attribute{0, 1, VK_FORMAT_R32G32_SFLOAT, 0};
  const Draw draw{.vertex = "layout(location = 0) in vec2 corner; void main() { gl_Position = vec4(corner, 0, 1); }",
                  .fragment = kFetchShader,
                  .bindings = {sampled(texture)},
                  .adjust =
                      [&](GraphicsState& state) {
                        state.vertexInput.vertexBindingDescriptionCount = 1;
                        state.vertexInput.pVertexBindingDescriptions = &binding;
                        state.vertexInput.vertexAttributeDescriptionCount = 1;
                        state.vertexInput.pVertexAttributeDescriptions = &attribute;
                        state.dynamic.push_back(VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE);
                        state.dynamic.push_back(VK_DYNAMIC_STATE_STENCIL_REFERENCE);
                      },
                  .issue =
                      [&](VkCommandBuffer commands) {
                        const VkDeviceSize offset = 32;
                        vkCmdBindVertexBuffers(commands, 1, 1, &points.handle, &offset);
                        vkCmdBindIndexBuffer(commands, indices.handle, 4, VK_INDEX_TYPE_UINT32);
                        vkCmdSetDepthWriteEnable(commands, VK_FALSE);
                        vkCmdSetStencilReference(commands, VK_STENCIL_FACE_FRONT_AND_BACK, 3);
                        vkCmdSetStencilReference(commands, VK_STENCIL_FACE_BACK_BIT, 7);
                        vkCmdDrawIndexedIndirect(commands, arguments.handle, 4, 1, 0);
                      }};
  scene.clear(texture, kGreen);
  scene.pass("a").clear(target).clear(depth).draw(draw).draw(draw).store(target);
  scene.pass("b", PassStyle::RenderPass)
      .clear(target)
      .clear(depth)
      .inSecondaries()
      .drawTriangle()
      .draw(draw)
      .store(target);
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);

  for (const std::string& at : {draws.at(0), draws.at(3)}) {
    CAPTURE(at);
    const BoundList list = trace.call<ListBindings>({.at = at});
    const BoundItem vertices = itemOf(list, "vertex1");
    CHECK(vertices.name == "corner");
    CHECK(vertices.offset == 32);
    CHECK(vertices.size == 96);
    CHECK(vertices.value == "stride 16, per vertex");
    CHECK(itemOf(list, "index").value == "uint32");
    CHECK(itemOf(list, "index").size == 12);
    CHECK(itemOf(list, "indirect").resource == "arguments");
    CHECK(itemOf(list, "indirect").size == sizeof(VkDrawIndexedIndirectCommand));
    const BoundItem image = itemOf(list, "source");
    CHECK(image.resource == "texture");
    CHECK(image.subresource == "mips 0-1");
    CHECK(image.size == 4 * ((16 * 16) + (8 * 8)));
    CHECK(image.layout == "VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL");
    CHECK(trace.call<protocol::DescribeResource>({.resource = image.view.value()}).name == "texture");
    CHECK(usesOf(trace, image.samplerId.value()).size() == 3);
    CHECK(itemOf(list, "color0").access == AccessMode::Write);
    CHECK(itemOf(list, "color0").layout == "VK_IMAGE_LAYOUT_COLOR_ATTACHMENT_OPTIMAL");
    CHECK(itemOf(list, "depth").access == AccessMode::Read);
    CHECK(itemOf(list, "viewport").value == "16×16 at 0, 0, depth 0 to 1");
    CHECK(itemOf(list, "depth write enable").value == "false");
    CHECK(itemOf(list, "stencil reference").value == "front 3; back 7");
  }
  const BoundList plain = trace.call<ListBindings>({.at = draws[2]});
  CHECK(itemOf(plain, "+16").value == "1, 1, 1, 1");
  CHECK(itemOf(plain, "depth").access == AccessMode::ReadWrite);
  CHECK(descriptorsOf(plain).empty());

  const std::string clear = trace.paths(NodeKind::Transfer).at(0);
  CHECK(itemOf(trace.call<ListBindings>({.at = clear}), "destination").resource == "texture");
  const auto ofTexture = trace.call<protocol::ListUses>({.resource = "texture"}).uses;
  const auto change =
      std::ranges::find(ofTexture, "to shader read only optimal, mips 0-1", &protocol::CommandUse::detail);
  REQUIRE(change != ofTexture.end());
  const auto barriers = trace.call<ListBindings>({.at = change->node, .filter = "texture"}).items;
  REQUIRE(barriers.size() == 1);
  CHECK(barriers[0].value == "from transfer dst optimal");
  CHECK(barriers[0].layout == "VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL");
  CHECK(usesOf(trace, "texture") ==
        Strings{"clear " + clear, "sampled " + draws[0], "sampled " + draws[1], "sampled " + draws[3]});
  CHECK(usesOf(trace, "texture", true) == Strings{"clear " + clear});
  CHECK(std::ranges::count(usesOf(trace, "z", true), "attachment " + draws[2]) == 1);
  CHECK(std::ranges::count(usesOf(trace, "z", true), "attachment " + draws[3]) == 0);
  CHECK(usesOf(trace, itemOf(plain, "pipeline").resourceId.value()) == Strings{"run " + draws[2]});
  const auto uses = trace.call<protocol::ListUses>({.resource = "indices", .at = draws[1]});
  CHECK(uses.uses.at(uses.before - 1).node == draws[1]);
  CHECK(trace.call<protocol::DescribeResource>({.resource = " depth ", .at = draws[0]}).name == "z");
}

TEST_CASE("Accessed keeps what one draw touched: its element of an array, and no descriptor in a branch not taken") {
  Scene scene({.features = [](Features& all) { all.core.shaderStorageBufferArrayDynamicIndexing = VK_TRUE; }});
  const Image target = scene.colorImage("target");
  VkDescriptorSetLayout layout = setLayout(scene, {{0, kStorage, 3}, {1, kStorage, 1}});
  VkDescriptorSet set = descriptorSet(scene, layout);
  writeArray(scene, set,
             {storage(scene.bufferOf("red", {kRed})).buffer, storage(scene.bufferOf("green", {kGreen})).buffer,
              storage(scene.bufferOf("blue", {kBlue})).buffer, storage(scene.bufferOf("rare", {kWhite})).buffer});
  const Pipeline pipeline = graphicsPipeline(
      scene, "void main() { gl_Position = vec4(gl_VertexIndex == 1 ? 3 : -1, gl_VertexIndex == 2 ? 3 : -1, 0, 1); }",
      R"(layout(binding = 0) readonly buffer Shade { uint value; } shades[3];
         layout(binding = 1) readonly buffer Rare { uint value; } rare;
         layout(push_constant) uniform Constants { uint chosen; };
         layout(location = 0) out vec4 color;
         void main() {
           color = unpackUnorm4x8(shades[chosen].value);
           if (chosen == 2) color *= unpackUnorm4x8(rare.value);
         })",
      layout, {.colors = {target.format}});
  scene.pass().clear(target).store(target).then([&](Commands& commands) {
    for (const uint32_t chosen : {1, 2}) {
      pipeline.bind(commands.commandBuffer(), set, {chosen});
      vkCmdDraw(commands.commandBuffer(), 3, 1, 0, 0);
    }
  });
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);

  CHECK(descriptorsOf(trace.call<ListBindings>({.at = draws.at(0)})) ==
        Strings{"0.0[0] red", "0.0[1] green", "0.0[2] blue", "0.1 rare"});
  const BoundList first = trace.call<ListBindings>({.at = draws[0], .probe = true});
  CHECK(descriptorsOf(first) == Strings{"0.0[1] green"});
  CHECK(itemOf(first, "shades[1]").observed == true);
  CHECK(descriptorsOf(trace.call<ListBindings>({.at = draws.at(1), .probe = true})) ==
        Strings{"0.0[2] blue", "0.1 rare"});
  CHECK(trace.words("target", {.at = draws[0]}) == painted(kGreen));
}

TEST_CASE("an array of 100,000 descriptors comes in pages") {
  constexpr uint32_t kCount = 100'000;
  Scene scene({.validation = Validation::Off});
  VkPhysicalDeviceProperties properties{};
  vkGetPhysicalDeviceProperties(scene.physicalDevice(), &properties);
  if (properties.limits.maxPerStageDescriptorStorageBuffers < kCount) SKIP_TEST("the driver allows no such array");
  VkDescriptorSetLayout layout = setLayout(scene, {{0, kStorage, kCount, VK_SHADER_STAGE_COMPUTE_BIT}});
  VkDescriptorSet set = allocate(scene, layout, {kStorage, kCount});
  std::vector<VkDescriptorBufferInfo> buffers(kCount, storage(scene.bufferOf("filler", {0})).buffer);
  buffers[99'998] = storage(scene.bufferOf("needle", {0})).buffer;
  writeArray(scene, set, buffers);
  scene.dispatch(computePipeline(scene, R"(
    layout(binding = 0) buffer Cell { uint value; } cells[100000];
    void main() { cells[99998].value = 1; })",
                                 layout),
                 set);
  Trace trace = scene.captureAndOpen();
  const std::string at = trace.paths(NodeKind::Dispatch).at(0);

  const BoundList page = trace.call<ListBindings>({.at = at, .offset = 100'000, .limit = 5});
  CHECK(page.total == kCount + 2);
  CHECK(page.groups.back().title == "Compute: cells");
  CHECK(descriptorsOf(page) == Strings{"0.0[99998] needle", "0.0[99999] filler"});
  CHECK(descriptorsOf(trace.call<ListBindings>({.at = at, .probe = true})) == Strings{"0.0[99998] needle"});
}

TEST_CASE("an inline uniform block is decoded, and a constant that was never pushed is undefined") {
  Scene scene({.validation = Validation::Off, .features = [](Features& all) { all.vulkan13.inlineUniformBlock = 1; }});
  constexpr VkDescriptorType kInline = VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK;
  const VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO, nullptr, 1};
  VkDescriptorSetLayout layout = setLayout(scene, {{0, kInline, 16}});
  VkDescriptorSet set = allocate(scene, layout, {kInline, 16}, &blocks);
  const Words words{std::bit_cast<uint32_t>(0.5F), std::bit_cast<uint32_t>(-2.0F), UINT32_MAX, 0};
  const VkWriteDescriptorSetInlineUniformBlock data{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET_INLINE_UNIFORM_BLOCK,
                                                    nullptr, 16, words.data()};
  const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, &data, set, 0, 0, 16, kInline};
  vkUpdateDescriptorSets(scene.device(), 1, &write, 0, nullptr);
  scene.dispatch(computePipeline(scene, R"(
    layout(binding = 0) uniform Block { vec2 scale; int sign; } block;
    layout(push_constant) uniform Constants { uint given, forgotten; } constants;
    shared float sink;
    void main() { sink = block.scale.x + block.sign + constants.given + constants.forgotten; })",
                                 layout),
                 set, {5});
  Trace trace = scene.captureAndOpen();

  const BoundList list = trace.call<ListBindings>({.at = trace.paths(NodeKind::Dispatch).at(0)});
  CHECK(itemOf(list, "0.0+0").value == "0.5, -2");
  CHECK(itemOf(list, "0.0+8").value == "-1");
  CHECK(itemOf(list, "+0").value == "5");
  CHECK(itemOf(list, "+4").value == "undefined");
  CHECK(itemOf(list, "+4").problem == "never pushed");
}

#ifdef VK_EXT_shader_object
TEST_CASE("a shader object lists pushed descriptors, of which a template replaces one") {
  const std::vector extensions{VK_EXT_SHADER_OBJECT_EXTENSION_NAME, VK_KHR_PUSH_DESCRIPTOR_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceShaderObjectFeaturesEXT feature{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, {}, 1};
  Scene scene({.extensions = extensions, .features = [&](Features& all) { all.vulkan13.pNext = &feature; }});
  VkDescriptorSetLayout set =
      setLayout(scene, {{0, kStorage, 1}, {1, kStorage, 1}}, VK_DESCRIPTOR_SET_LAYOUT_CREATE_PUSH_DESCRIPTOR_BIT_KHR);
  VkPipelineLayout layout = pipelineLayout(scene, set);
  const Words code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, kAddShader);
  const VkPushConstantRange range{VK_SHADER_STAGE_ALL, 0, 128};
  const VkShaderCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                   .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                   .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                   .codeSize = code.size() * sizeof(uint32_t),
                                   .pCode = code.data(),
                                   .pName = "main",
                                   .setLayoutCount = 1,
                                   .pSetLayouts = &set,
                                   .pushConstantRangeCount = 1,
                                   .pPushConstantRanges = &range};
  VkShaderEXT shader = VK_NULL_HANDLE;
  require(SCENE_FUNCTION(vkCreateShadersEXT)(scene.device(), 1, &info, nullptr, &shader), "shader");
  scene.own(shader, SCENE_FUNCTION(vkDestroyShaderEXT));
  scene.setName(VK_OBJECT_TYPE_SHADER_EXT, shader, "add");
  const VkDescriptorUpdateTemplateEntry entry{1, 0, 1, kStorage, 0, 0};
  VkDescriptorUpdateTemplate update = scene.create(
      vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
      {VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO, nullptr, 0, 1, &entry,
       VK_DESCRIPTOR_UPDATE_TEMPLATE_TYPE_PUSH_DESCRIPTORS_KHR, set, VK_PIPELINE_BIND_POINT_COMPUTE, layout});
  const std::vector buffers{storage(scene.bufferOf("a", sequence(16))).buffer, storage(scene.buffer("b")).buffer,
                            storage(scene.buffer("c")).buffer};
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .descriptorCount = 2,
                                   .descriptorType = kStorage,
                                   .pBufferInfo = buffers.data()};
  VkCommandBuffer commands = scene.commandBuffer();
  const uint32_t amount = 1;
  SCENE_FUNCTION(vkCmdBindShadersEXT)(commands, 1, &info.stage, &shader);
  vkCmdPushConstants(commands, layout, VK_SHADER_STAGE_ALL, 0, sizeof amount, &amount);
  SCENE_FUNCTION(vkCmdPushDescriptorSetKHR)
  (commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0, 1, &write);
  vkCmdDispatch(commands, 1, 1, 1);
  SCENE_FUNCTION(vkCmdPushDescriptorSetWithTemplateKHR)(commands, update, layout, 0, &buffers[2]);
  vkCmdDispatch(commands, 1, 1, 1);
  Trace trace = scene.captureAndOpen();
  const Strings at = trace.paths(NodeKind::Dispatch);

  CHECK(descriptorsOf(trace.call<ListBindings>({.at = at.at(0)})) == Strings{"0.0 a", "0.1 b"});
  const BoundList second = trace.call<ListBindings>({.at = at.at(1)});
  CHECK(descriptorsOf(second) == Strings{"0.0 a", "0.1 c"});
  CHECK(itemOf(second, "main").resource == "add");
  CHECK_FALSE(itemOf(second, "0.0").changed);
  CHECK(itemOf(second, "0.1").changed);
  CHECK(usesOf(trace, "add") == Strings{"run " + at[0], "run " + at[1]});
}
#else
TEST_CASE("VK_EXT_shader_object") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_shader_object"); }
#endif

TEST_CASE("a ray dispatch lists its stages' descriptors, its table, and what it reached by address") {
  const std::vector extensions{VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME, VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                               VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, nullptr, VK_TRUE};
  Scene scene({.extensions = extensions, .features = [&](Features& all) {
                 all.vulkan12.bufferDeviceAddress = VK_TRUE;
                 all.vulkan13.pNext = &feature;
               }});
  const std::vector bindings{storage(scene.buffer("hits"))};
  VkDescriptorSetLayout set = setLayoutFor(scene, bindings);
  Pipeline pipeline{{}, VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR, pipelineLayout(scene, set)};
  const VkPipelineShaderStageCreateInfo stage{
      .sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
      .stage = VK_SHADER_STAGE_RAYGEN_BIT_KHR,
      .module = shaderModule(scene, VK_SHADER_STAGE_RAYGEN_BIT_KHR, R"(#version 460
    #extension GL_EXT_ray_tracing : require
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) readonly buffer Far { uint words[]; };
    layout(binding = 0) writeonly buffer Hits { uint count; } hits;
    layout(push_constant) uniform Constants { Far far; };
    void main() { hits.count = far.words[2]; })"),
      .pName = "main"};
  const VkRayTracingShaderGroupCreateInfoKHR group{VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                   nullptr,
                                                   VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
                                                   0,
                                                   VK_SHADER_UNUSED_KHR,
                                                   VK_SHADER_UNUSED_KHR,
                                                   VK_SHADER_UNUSED_KHR};
  const VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                               .stageCount = 1,
                                               .pStages = &stage,
                                               .groupCount = 1,
                                               .pGroups = &group,
                                               .layout = pipeline.layout};
  require(SCENE_FUNCTION(vkCreateRayTracingPipelinesKHR)(scene.device(), {}, {}, 1, &info, nullptr, &pipeline.handle),
          "pipeline");
  scene.own(pipeline.handle, vkDestroyPipeline);
  Words handle(8);
  require(
      SCENE_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(scene.device(), pipeline.handle, 0, 1, 32, handle.data()),
      "handles");
  const Buffer table = scene.buffer("table", {.size = 32, .usage = VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR});
  scene.write(table, handle);
  const VkDeviceAddress far = scene.addressOf(scene.bufferOf("far", sequence(8)));
  pipeline.bind(scene.commandBuffer(), descriptorSet(scene, set, bindings), {uint32_t(far), uint32_t(far >> 32)});
  const VkStridedDeviceAddressRegionKHR region{scene.addressOf(table), 32, 32};
  const VkStridedDeviceAddressRegionKHR none{};
  SCENE_FUNCTION(vkCmdTraceRaysKHR)(scene.commandBuffer(), &region, &none, &none, &none, 1, 1, 1);
  Trace trace = scene.captureAndOpen();

  const BoundList list = trace.call<ListBindings>({.at = trace.paths(NodeKind::Dispatch).at(0), .probe = true});
  CHECK(itemOf(list, "hits").stage == "rayGeneration");
  CHECK(itemOf(list, "hits").access == AccessMode::Write);
  CHECK(itemOf(list, "raygen").resource == "table");
  const auto reached = std::ranges::find(list.items, protocol::BoundKind::Address, &BoundItem::kind);
  REQUIRE(reached != list.items.end());
  CHECK(reached->resource == "far");
  CHECK(reached->offset == 8);
  CHECK(reached->size == 4);
  CHECK(itemOf(list, "+0").resource == "far");
  CHECK(itemOf(list, "+0").offset == 0);
}

TEST_CASE("a buffer that one command has at two bindings has a use for each, after the host's write") {
  Scene scene;
  const Buffer pool = scene.bufferOf("pool", sequence(192));
  scene.dispatch({R"(layout(binding = 0) readonly buffer A { uint a; };
                     layout(binding = 1) readonly buffer B { uint b; };
                     shared uint sink;
                     void main() { sink = a + b; })",
                  {storage(pool, 0, 64), storage(pool, 256, 64)}});
  Trace trace = scene.captureAndOpen();

  Strings uses;
  for (const auto& use : trace.call<protocol::ListUses>({.resource = "pool"}).uses)
    uses.push_back(use.use + " " + use.detail);
  CHECK(uses == Strings{"host before its first use", "storage 0.0, 64 B at 0", "storage 0.1, 64 B at 256"});
}

TEST_CASE("a linked pipeline has its libraries' stages, and only the dynamic state that each library holds") {
  const std::vector extensions{VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME, VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene({.validation = Validation::Off, .extensions = extensions, .features = [&](Features& all) {
                 all.vulkan13.pNext = &feature;
               }});
  const Image target = scene.colorImage("target");
  VkDescriptorSetLayout set = setLayout(scene, {});
  const auto library = [&](VkGraphicsPipelineLibraryFlagsEXT flags, VkDynamicState dynamic) {
    VkGraphicsPipelineLibraryCreateInfoEXT part{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, {}, flags};
    return graphicsPipeline(scene, "void main() { gl_Position = vec4(0); }", kWhiteShader, set,
                            {.colors = {target.format}},
                            [&](GraphicsState& state) {
                              part.pNext = const_cast<void*>(std::exchange(state.info.pNext, &part));
                              state.info.flags |= VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
                              state.dynamic.push_back(dynamic);
                            })
        .handle;
  };
  constexpr VkFlags kOutput = VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT;
  const std::vector parts{library(kOutput - 1, VK_DYNAMIC_STATE_CULL_MODE),
                          library(kOutput, VK_DYNAMIC_STATE_FRONT_FACE)};
  scene.setName(VK_OBJECT_TYPE_PIPELINE, parts[1], "output");
  const VkPipelineLibraryCreateInfoKHR linked{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, {}, 2, parts.data()};
  Pipeline pipeline{{}, VK_PIPELINE_BIND_POINT_GRAPHICS, pipelineLayout(scene, set)};
  const VkGraphicsPipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO, .pNext = &linked, .layout = pipeline.layout};
  require(vkCreateGraphicsPipelines(scene.device(), {}, 1, &info, nullptr, &pipeline.handle), "linking");
  scene.own(pipeline.handle, vkDestroyPipeline);
  scene.pass().clear(target).store(target).then([&](Commands& commands) {
    pipeline.bind(commands.commandBuffer());
    vkCmdSetCullMode(commands.commandBuffer(), VK_CULL_MODE_BACK_BIT);
    vkCmdDraw(commands.commandBuffer(), 3, 1, 0, 0);
  });
  Trace trace = scene.captureAndOpen();
  const std::string at = trace.paths(NodeKind::Draw).at(0);

  const BoundList list = trace.call<ListBindings>({.at = at});
  Strings titles;
  for (const protocol::BoundGroup& group : list.groups) titles.push_back(group.title);
  CHECK(titles == Strings{"Pipeline", "Vertex", "Fragment", "Attachments", "Dynamic state"});
  CHECK(itemOf(list, "cull mode").value == "back");
  CHECK(trace.call<ListBindings>({.at = at, .filter = "face"}).total == 0);
  CHECK(itemOf(list, "color0").access == AccessMode::Write);
  CHECK(usesOf(trace, "output") == Strings{"run " + at});
}

TEST_CASE("an ambiguous name lists its candidates, and a wrong one what there is") {
  Scene scene;
  scene.fill(scene.buffer("twin"), 1).clear(scene.image("twin"), kRed).fill(scene.buffer("only"), 2);
  Trace trace = scene.captureAndOpen();

  const auto twins = trace.call<protocol::ListInspected>({.filter = "twin"}).resources;
  REQUIRE(twins.size() == 2);
  const std::string refusal = trace.refusal<protocol::DescribeResource>({.resource = "twin"});
  for (const protocol::Inspected& each : twins) {
    CHECK(refusal.find(text("{} ({})", each.id, each.detail)) != std::string::npos);
    CHECK(trace.call<protocol::DescribeResource>({.resource = each.id}).kind == each.kind);
  }
  CHECK(twins[0].detail == "16×16 R8G8B8A8_UNORM");
  CHECK(trace.refusal<protocol::ListUses>({.resource = "onyl"}).find("\"only\"") != std::string::npos);
}

}  // namespace
}  // namespace vkscope::scenes
