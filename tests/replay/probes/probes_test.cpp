// The access probe, through the real worker.

#include <filesystem>

#include "plugins/sdk/accesses.h"
#include "replay/engine/worker.h"
#include "replay/spirv/access_probe.h"
#include "replay/spirv/address_probe.h"
#include "tests/scenes/own_worker.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

constexpr VkDescriptorType kTextures = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
constexpr VkShaderStageFlagBits kCompute = VK_SHADER_STAGE_COMPUTE_BIT;
constexpr const char* kNoTools = "SPIRV-Tools is not installed";

bool hasTools() { return std::filesystem::exists(SPIRV_VAL) && std::filesystem::exists(SPIRV_AS); }

// Neither addresses nor stores from graphics stages, unless a test asks.
Options withArrays(const std::function<void(Features&)>& more = {}, std::vector<const char*> extensions = {}) {
  return {.extensions = std::move(extensions), .features = [more](Features& features) {
            features.core.shaderSampledImageArrayDynamicIndexing = VK_TRUE;
            features.core.shaderStorageBufferArrayDynamicIndexing = VK_TRUE;
            features.core.shaderStorageImageArrayDynamicIndexing = VK_TRUE;
            if (more) more(features);
          }};
}

void addAddresses(Features& features) { features.vulkan12.bufferDeviceAddress = VK_TRUE; }

struct Arrays {
  VkDescriptorSetLayout layout;
  VkDescriptorSet set = VK_NULL_HANDLE;
};

// Each list is one binding.
Arrays arraysOf(Scene& scene, const std::vector<std::vector<Binding>>& lists) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  std::vector<VkDescriptorPoolSize> sizes;
  for (const std::vector<Binding>& list : lists) {
    bindings.push_back({countOf(bindings), list[0].type, countOf(list)});
    sizes.push_back({list[0].type, countOf(list)});
  }
  Arrays arrays{setLayout(scene, bindings)};
  const VkDescriptorSetAllocateInfo info{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
      scene.create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
                   {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, countOf(sizes), sizes.data()}),
      1, &arrays.layout};
  require(vkAllocateDescriptorSets(scene.device(), &info, &arrays.set), "vkAllocateDescriptorSets");
  for (uint32_t number = 0; number < lists.size(); ++number) {
    for (uint32_t element = 0; element < lists[number].size(); ++element) {
      const Binding& each = lists[number][element];
      const VkDescriptorImageInfo image{each.type == kTextures ? nearestSampler(scene) : VK_NULL_HANDLE,
                                        each.image ? each.image->view : VK_NULL_HANDLE, each.layout};
      const VkWriteDescriptorSet write{VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                       nullptr,
                                       arrays.set,
                                       number,
                                       element,
                                       1,
                                       each.type,
                                       &image,
                                       &each.buffer};
      vkUpdateDescriptorSets(scene.device(), 1, &write, 0, nullptr);
    }
  }
  return arrays;
}

// "b0", "b1" and so on. Each holds `first` plus its number.
std::vector<Binding> numberedBuffers(Scene& scene, uint32_t count, const std::string& stem = "b", uint32_t first = 0) {
  std::vector<Binding> buffers;
  buffers.reserve(count);
  for (uint32_t i = 0; i < count; ++i) buffers.push_back(storage(scene.bufferOf(text("{}{}", stem, i), {first + i})));
  return buffers;
}

// Runs a tool that turns the source into SPIR-V.
Words translated(Strings command, const std::string& name, const std::string& source) {
  const test::TemporaryFolder folder;
  writeWholeFile(folder / name, bytesOf(source.data(), source.size()));
  command.insert(command.end(), {"-o", folder / "out.spv", folder / name});
  const Outcome outcome = run(command);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.output, outcome.errors);
  return wordsOf(readFile(folder / "out.spv"));
}

class Probed {
 public:
  explicit Probed(Scene& scene) : session("trace", File::openToRead(scene.capture()), "") {}

  // "b3 read", "b4 written 8+4", "b5 read?": what actions did through arrays, or by address, sorted.
  Strings seen(std::optional<size_t> action = {}) { return listed(*observeAccesses(session, {}).table, action); }
  Strings possible() { return listed(possibleAccesses(session), {}); }

  // Under the validation layer, which also gives every rewritten module to spirv-val.
  void checkOutput(const std::string& name, const Words& expected) {
    const model::Model& model = session.model();
    const api::Id resource = idOfResource(model, name);
    engine::Worker worker(&model, {.validate = true});
    for (const bool observe : {true, false}) {
      const engine::PlanResult result =
          worker.run({.readBacks = {{resource, {VK_IMAGE_ASPECT_COLOR_BIT}}}, .observe = observe}, {});
      CHECK(wordsOf(result.contents.at(0)) == expected);
      CHECK(result.warnings == Strings());
      CHECK(result.observed.actions.empty() != observe);
    }
    const engine::Verification verification = worker.verify({});
    CHECK(verification.mismatches.empty());
    checkNoValidationError(verification);
  }

  plugins::Session session;

 private:
  Strings listed(const model::AccessTable& table, std::optional<size_t> action) const {
    const model::Tree& tree = session.model().tree();
    std::vector<model::NodeIndex> actions;
    for (model::NodeIndex node = 0; node < tree.size(); ++node)
      if (tree[node].kind == model::NodeKind::Draw || tree[node].kind == model::NodeKind::Dispatch)
        actions.push_back(node);
    std::set<std::string> all;
    for (const auto& [id, usage] : table.resources()) {
      for (const model::PlacedAccess& access : usage.accesses) {
        const bool addressed = access.how.use == state::Use::Address;
        if ((!addressed && (access.how.set != 0 || access.how.binding != 0)) ||
            (action && access.position.node != actions.at(*action)))
          continue;
        const std::string bytes = addressed ? text(" {}+{}", access.bytes.offset, access.bytes.size) : "";
        const char* verb = access.reads() ? "read" : "";
        if (access.writes()) verb = access.reads() ? "changed" : "written";
        all.insert(text("{} {}{}", session.model().nameOf(id), verb, access.how.unproven ? "?" : bytes));
      }
    }
    return {all.begin(), all.end()};
  }
};

const std::string kCover = R"(
  void main() { gl_Position = vec4(gl_VertexIndex % 2 * 4 - 1, gl_VertexIndex / 2 * 4 - 1, 0.5, 1); })";

TEST_CASE("3 of 1,000 bound textures are seen, with indices that the device computes") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(withArrays([](Features& features) {
    features.vulkan12.runtimeDescriptorArray = features.vulkan12.shaderSampledImageArrayNonUniformIndexing = VK_TRUE;
  }));
  std::vector<Binding> textures;
  std::vector<ImageUse> uses;
  for (uint32_t i = 0; i < 1000; ++i) {
    const Image image = scene.image(text("t{}", i), {.extent = {1, 1, 1}});
    if (i % 333 == 0 || i % 333 == 7) scene.clear(image, kBlack + i);
    textures.push_back(sampled(image));
    uses.push_back({image, textures.back().layout});
  }
  const Buffer numbers = scene.buffer("numbers", {.size = 16});
  const Arrays arrays = arraysOf(scene, {textures, {storage(numbers)}});
  scene.fill(numbers, 333).barrier(uses);
  const std::string head = R"(
    #extension GL_EXT_nonuniform_qualifier : require
    layout(binding = 0) uniform sampler2D textures[];
    )";
  scene.dispatch(computePipeline(scene, head + R"(
    layout(local_size_x = 3) in;
    layout(binding = 1) buffer Numbers { uint step; uint found[]; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      found[i] = packUnorm4x8(textureLod(textures[nonuniformEXT(step * i + 7)], vec2(0.5), 0));
    })",
                                 arrays.layout),
                 arrays.set);
  const Image target = scene.colorImage("target");
  const Image depth = scene.depthImage("depth");
  const Pipeline pipeline = graphicsPipeline(scene, kCover, head + R"(
    layout(binding = 1) readonly buffer Numbers { uint step; };
    layout(location = 0) out vec4 color;
    void main() {
      uint band = uint(gl_FragCoord.x) / 4;
      if (band == 0) discard;
      color = texelFetch(textures[nonuniformEXT(step * band)], ivec2(0), 0);
    })",
                                             arrays.layout, {.colors = {target.format}, .depth = depth.format});
  // This one shows only where the first has left the depth alone.
  scene.pass()
      .clear(target)
      .clear(depth)
      .store(target)
      .then([&](Commands& commands) {
        pipeline.bind(commands.commandBuffer(), arrays.set);
        vkCmdDraw(commands.commandBuffer(), 3, 1, 0, 0);
      })
      .drawRect(kAll, kGreen, 0.75F);

  Probed probed(scene);
  CHECK(probed.possible().size() == 1000);
  CHECK(knownAccesses(probed.session).observed == nullptr);
  CHECK(probed.seen(0) == Strings{"t340 read", "t673 read", "t7 read"});
  CHECK(probed.seen(1) == Strings{"t333 read", "t666 read", "t999 read"});
  CHECK(knownAccesses(probed.session).table == observeAccesses(probed.session, {}).table);
  CHECK(probed.possible().size() == 1000);
  probed.checkOutput(
      "target", painted(kGreen, {{{4, 0, 4}, kBlack + 333}, {{8, 0, 4}, kBlack + 666}, {{12, 0, 4}, kBlack + 999}}));
}

TEST_CASE("each dispatch has its own reads and writes of an array of buffers") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(withArrays());
  const Arrays arrays = arraysOf(scene, {numberedBuffers(scene, 20)});
  const Pipeline pipeline = computePipeline(scene, R"(
    layout(binding = 0) buffer Cell { uint value; } cells[20];
    layout(push_constant) uniform Constants { uint from; };
    void main() {
      uint next = cells[from].value + 1;
      cells[next].value = 50;
      atomicAdd(cells[19].value, next);
      if (next > 100) cells[0].value = 1;
    })",
                                            arrays.layout);
  scene.dispatch(pipeline, arrays.set, {2}).dispatch(pipeline, arrays.set, {15});

  Probed probed(scene);
  CHECK(probed.seen(0) == Strings{"b19 changed", "b2 read", "b3 written"});
  CHECK(probed.seen(1) == Strings{"b15 read", "b16 written", "b19 changed"});
  probed.checkOutput("b19", {19 + 3 + 16});
}

TEST_CASE("a probe's atomics are allowed in a program that enables the memory model without its device scope") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(withArrays([](Features& features) { features.vulkan12.vulkanMemoryModel = VK_TRUE; }));
  const Arrays arrays = arraysOf(scene, {numberedBuffers(scene, 4)});
  const Pipeline pipeline = computePipeline(scene, R"(
    layout(binding = 0) buffer Cell { uint value; } cells[4];
    layout(push_constant) uniform Constants { uint to; };
    void main() { cells[to].value = 50; })",
                                            arrays.layout);
  scene.dispatch(pipeline, arrays.set, {2});
  Probed(scene).checkOutput("b2", {50});
}

TEST_CASE("an image is seen through parameters, samplers and texel pointers, and only where it is used") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(withArrays());
  bool separate = false;
  SUBCASE("sampled images") { separate = true; }
  SUBCASE("storage images") {}
  std::vector<Binding> images;
  std::vector<ImageUse> uses;
  for (uint32_t i = 0; i < 6; ++i) {
    const Image image = scene.image(
        text("i{}", i),
        {.format = VK_FORMAT_R32_UINT, .extent = {1, 1, 1}, .usage = ImageSpec().usage | VK_IMAGE_USAGE_STORAGE_BIT});
    scene.upload(image, {10 + i});
    images.push_back(storage(image));
    if (separate) images.back().type = VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE;
    uses.push_back({image, VK_IMAGE_LAYOUT_GENERAL});
  }
  const Image spare = scene.image("beside the sampler");
  const Arrays arrays = arraysOf(scene, {images, {storage(scene.bufferOf("sum", {0}))}, {sampled(spare)}});
  uses.push_back({spare, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL});
  scene.barrier(uses).dispatch(computePipeline(scene,
                                               separate ? R"(
    layout(binding = 0) uniform utexture2D images[6];
    layout(binding = 1) buffer Sum { uint sum; };
    layout(binding = 2) uniform sampler nearest;
    uint fetch(utexture2D image) { return textureLod(usampler2D(image, nearest), vec2(0), 0).x; }
    uint either(bool first, utexture2D a, utexture2D b) { if (first) return fetch(a); return fetch(b); }
    void main() { sum = either(sum == 0, images[sum + 1], images[2]) + either(sum != 0, images[3], images[4]); })"
                                                        : R"(
    layout(binding = 0, r32ui) uniform uimage2D images[6];
    layout(binding = 1) buffer Sum { uint sum; };
    void main() {
      imageStore(images[sum + 2], ivec2(0), uvec4(1));
      sum = imageAtomicAdd(images[sum + 4], ivec2(0), 1) + imageLoad(images[1], ivec2(0)).x;
    })",
                                               arrays.layout),
                               arrays.set);

  Probed probed(scene);
  CHECK(probed.seen() == (separate ? Strings{"i1 read", "i4 read"} : Strings{"i1 read", "i2 written", "i4 changed"}));
  probed.checkOutput("sum", {11 + 14});
}

// b0 = b[b1 == 1 ? 2 : 3] + b[b1 == 1 ? 5 : 4], by a select and by a phi of pointers.
std::string pointerChoices(bool throughVariable) {
  return text(
      R"(
    OpCapability Shader
    OpCapability VariablePointers
    OpMemoryModel Logical GLSL450
    OpEntryPoint GLCompute %main "main"
    OpExecutionMode %main LocalSize 1 1 1
    OpDecorate %Cell Block
    OpMemberDecorate %Cell 0 Offset 0
    OpDecorate %cells DescriptorSet 0
    OpDecorate %cells Binding 0
    %void = OpTypeVoid  %fn = OpTypeFunction %void  %bool = OpTypeBool  %u = OpTypeInt 32 0
    %k0 = OpConstant %u 0  %k1 = OpConstant %u 1  %k2 = OpConstant %u 2  %k3 = OpConstant %u 3
    %k4 = OpConstant %u 4  %k5 = OpConstant %u 5  %k6 = OpConstant %u 6
    %Cell = OpTypeStruct %u  %Cells = OpTypeArray %Cell %k6
    %pCells = OpTypePointer StorageBuffer %Cells  %p = OpTypePointer StorageBuffer %u  %pp = OpTypePointer Function %p
    %cells = OpVariable %pCells StorageBuffer
    %main = OpFunction %void None %fn
    %entry = OpLabel
    {}
    %copy = OpCopyObject %pCells %cells
    %p0 = OpAccessChain %p %copy %k0 %k0  %p1 = OpAccessChain %p %copy %k1 %k0  %p2 = OpAccessChain %p %copy %k2 %k0
    %p3 = OpAccessChain %p %copy %k3 %k0  %p4 = OpAccessChain %p %copy %k4 %k0  %p5 = OpAccessChain %p %copy %k5 %k0
    %one = OpLoad %u %p1  %yes = OpIEqual %bool %one %k1
    %selected = OpSelect %p %yes %p2 %p3
    OpSelectionMerge %after None
    OpBranchConditional %yes %then %after
    %then = OpLabel  OpBranch %after
    %after = OpLabel
    %merged = OpPhi %p %p4 %entry %p5 %then
    {}
    %a = OpLoad %u %chosen  %b = OpLoad %u %merged  %sum = OpIAdd %u %a %b
    OpStore %p0 %sum
    OpReturn
    OpFunctionEnd)",
      throughVariable ? "%kept = OpVariable %pp Function" : "",
      throughVariable ? "OpStore %kept %selected  %chosen = OpLoad %p %kept" : "%chosen = OpCopyObject %p %selected");
}

TEST_CASE("pointers are followed through copies, selects and phis, and one in a variable leaves a reason") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  if (!hasTools()) SKIP_TEST(kNoTools);
  Scene scene(withArrays([](Features& features) {
    features.vulkan11.variablePointers = features.vulkan11.variablePointersStorageBuffer = VK_TRUE;
  }));
  const Arrays arrays = arraysOf(scene, {numberedBuffers(scene, 6)});
  for (const bool throughVariable : {false, true}) {
    const Words code =
        translated({SPIRV_AS, "--target-env", "vulkan1.1"}, "in.spvasm", pointerChoices(throughVariable));
    scene.dispatch(computePipeline(scene, code, arrays.layout), arrays.set);
  }

  Probed probed(scene);
  CHECK(probed.seen(0) == Strings{"b0 written", "b1 read", "b2 read", "b5 read"});
  CHECK(probed.seen(1) ==
        Strings{"b0 changed?", "b1 changed?", "b2 changed?", "b3 changed?", "b4 changed?", "b5 changed?"});
  const std::vector<state::Sighting>& sightings = knownAccesses(probed.session).observed->sightings;
  CHECK(sightings.at(0).doubt.empty());
  CHECK(sightings.at(1).doubt.ends_with("it keeps an element of a descriptor array in a variable."));
  probed.checkOutput("b0", {2 + 5});
}

const std::string kPickColor = R"(
  layout(binding = 0) readonly buffer Cell { uint value; } cells[10];
  layout(push_constant) uniform Constants { uint chosen; };
  layout(location = 0) out vec4 color;
  void main() { color = unpackUnorm4x8(cells[chosen].value); })";

TEST_CASE("draws of one pass that bind different sets are told apart, and stay unproven when they are too many") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(withArrays());
  const Image target = scene.colorImage("target");
  std::vector<Arrays> sets;
  for (const char* stem : {"a", "b", "c", "d", "e", "f", "g", "h", "i"})
    sets.push_back(arraysOf(scene, {numberedBuffers(scene, 10, stem, kBlack)}));
  const Pipeline pipeline = graphicsPipeline(scene, kCover, kPickColor, sets[0].layout, {.colors = {target.format}});
  scene.pass().clear(target).store(target).then([&](Commands& commands) {
    pipeline.bind(commands.commandBuffer());
    for (uint32_t i = 0; i < 10; ++i) {
      vkCmdBindDescriptorSets(commands.commandBuffer(), pipeline.bindPoint, pipeline.layout, 0, 1, &sets[i % 9].set, 0,
                              nullptr);
      vkCmdPushConstants(commands.commandBuffer(), pipeline.layout, VK_SHADER_STAGE_ALL, 0, sizeof i, &i);
      vkCmdDraw(commands.commandBuffer(), 3, 1, 0, 0);
    }
  });

  Probed probed(scene);
  CHECK(probed.seen() == Strings{"a0 read", "a9 read", "b1 read", "c2 read", "d3 read", "e4 read", "f5 read", "g6 read",
                                 "h7 read?", "h8 read?", "i7 read?", "i8 read?"});
  probed.checkOutput("target", painted(kBlack + 9));
}

const std::string kNumbers = R"(
  #extension GL_EXT_buffer_reference2 : require
  #extension GL_EXT_buffer_reference_uvec2 : require
  layout(buffer_reference, buffer_reference_align = 4) buffer Numbers { uint at[]; };
  layout(buffer_reference, buffer_reference_align = 8) buffer Link { Numbers next; };
  layout(buffer_reference, row_major) buffer Matrix { mat4 m; };
  )";

TEST_CASE("the bytes behind an address are seen when it is pushed, held as uvec2, or lies behind another") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(withArrays(addAddresses));
  const Buffer far = scene.bufferOf("far", sequence(16, 100));
  const Buffer link = scene.bufferOf("link", joined({{0, 0}, wordsOfAddress(scene.addressOf(far) + 16)}));
  const Buffer matrix = scene.bufferOf("matrix", Words(16));
  const Buffer result = scene.bufferOf("result", Words(8));
  scene.addressOf(scene.bufferOf("idle", {1}));
  scene.dispatch({kNumbers + R"(
    layout(local_size_x = 3) in;
    layout(push_constant) uniform Constants { uvec2 link; Numbers result; Matrix matrix; };
    void main() {
      uint i = gl_GlobalInvocationID.x;
      result.at[2 + i] = Link(link).next.at[i] + uint(length(matrix.m[1]));
    })",
                  {},
                  joined({wordsOfAddress(scene.addressOf(link) + 8), wordsOfAddress(scene.addressOf(result)),
                          wordsOfAddress(scene.addressOf(matrix))})});

  Probed probed(scene);
  CHECK(probed.possible().size() == 5);
  CHECK(probed.seen() == Strings{"far read 16+12", "link read 8+8", "matrix read 4+52", "result written 8+12"});
  probed.checkOutput("result", {0, 0, 104, 105, 106, 0, 0, 0});
}

TEST_CASE("a pipeline that is linked from a library with inline code is probed") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  const std::vector extensions{VK_KHR_PIPELINE_LIBRARY_EXTENSION_NAME, VK_EXT_GRAPHICS_PIPELINE_LIBRARY_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceGraphicsPipelineLibraryFeaturesEXT feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_GRAPHICS_PIPELINE_LIBRARY_FEATURES_EXT, nullptr, VK_TRUE};
  Scene scene(withArrays([&](Features& features) { features.vulkan13.pNext = &feature; }, extensions));
  const Image target = scene.colorImage("target");
  const Arrays arrays = arraysOf(scene, {numberedBuffers(scene, 10, "b", kBlack)});
  const Words& words = compileGlsl(VK_SHADER_STAGE_FRAGMENT_BIT, kPickColor);
  const VkShaderModuleCreateInfo code{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, words.size() * 4,
                                      words.data()};
  VkGraphicsPipelineLibraryCreateInfoEXT shading{VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_LIBRARY_CREATE_INFO_EXT, nullptr,
                                                 VK_GRAPHICS_PIPELINE_LIBRARY_PRE_RASTERIZATION_SHADERS_BIT_EXT |
                                                     VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_SHADER_BIT_EXT |
                                                     VK_GRAPHICS_PIPELINE_LIBRARY_FRAGMENT_OUTPUT_INTERFACE_BIT_EXT};
  GraphicsState kept;
  std::array<VkPipelineShaderStageCreateInfo, 2> stages{};
  const Pipeline library = graphicsPipeline(
      scene, kCover, kPickColor, arrays.layout, {.colors = {target.format}}, [&](GraphicsState& state) {
        kept = state;
        stages = {state.info.pStages[0], state.info.pStages[1]};
        stages[1].module = VK_NULL_HANDLE;
        stages[1].pNext = &code;
        state.info.pStages = stages.data();
        shading.pNext = const_cast<void*>(std::exchange(state.info.pNext, &shading));
        state.info.flags = VK_PIPELINE_CREATE_LIBRARY_BIT_KHR;
      });
  const VkGraphicsPipelineLibraryCreateInfoEXT rest{shading.sType, nullptr,
                                                    VK_GRAPHICS_PIPELINE_LIBRARY_VERTEX_INPUT_INTERFACE_BIT_EXT};
  const VkPipelineLibraryCreateInfoKHR parts{VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, &rest, 1,
                                             &library.handle};
  const VkGraphicsPipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_GRAPHICS_PIPELINE_CREATE_INFO,
                                          .pNext = &parts,
                                          .pVertexInputState = &kept.vertexInput,
                                          .pInputAssemblyState = &kept.inputAssembly,
                                          .layout = library.layout};
  Pipeline linked = library;
  require(vkCreateGraphicsPipelines(scene.device(), VK_NULL_HANDLE, 1, &info, nullptr, &linked.handle), "linking");
  scene.own(linked.handle, vkDestroyPipeline);
  scene.pass().clear(target).store(target).then([&](Commands& commands) {
    linked.bind(commands.commandBuffer(), arrays.set, {4});
    vkCmdDraw(commands.commandBuffer(), 3, 1, 0, 0);
  });

  Probed probed(scene);
  CHECK(probed.seen() == Strings{"b4 read"});
  probed.checkOutput("target", painted(kBlack + 4));
}

const std::string kDoubleCell = R"(
  layout(binding = 0) buffer Cell { uint value; } cells[4];
  void main() { cells[0].value = 2 * cells[cells[2].value + 1].value; })";

#ifdef VK_EXT_shader_object
TEST_CASE("a shader object is probed") {
  SKIP_WITHOUT(VK_EXT_SHADER_OBJECT_EXTENSION_NAME);
  VkPhysicalDeviceShaderObjectFeaturesEXT feature{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT, nullptr,
                                                  VK_TRUE};
  Scene scene(withArrays([&](Features& features) { features.vulkan13.pNext = &feature; },
                         {VK_EXT_SHADER_OBJECT_EXTENSION_NAME}));
  const Arrays arrays = arraysOf(scene, {numberedBuffers(scene, 4)});
  const Words& code = compileGlsl(kCompute, kDoubleCell);
  const VkPushConstantRange constants{VK_SHADER_STAGE_ALL, 0, 128};
  const VkShaderCreateInfoEXT info{VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                   nullptr,
                                   0,
                                   kCompute,
                                   0,
                                   VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                   code.size() * 4,
                                   code.data(),
                                   "main",
                                   1,
                                   &arrays.layout,
                                   1,
                                   &constants};
  VkShaderEXT shader = VK_NULL_HANDLE;
  require(SCENE_FUNCTION(vkCreateShadersEXT)(scene.device(), 1, &info, nullptr, &shader), "a shader");
  scene.own(shader, SCENE_FUNCTION(vkDestroyShaderEXT));
  SCENE_FUNCTION(vkCmdBindShadersEXT)(scene.commandBuffer(), 1, &kCompute, &shader);
  vkCmdBindDescriptorSets(scene.commandBuffer(), VK_PIPELINE_BIND_POINT_COMPUTE, pipelineLayout(scene, arrays.layout),
                          0, 1, &arrays.set, 0, nullptr);
  vkCmdDispatch(scene.commandBuffer(), 1, 1, 1);

  Probed probed(scene);
  CHECK(probed.seen() == Strings{"b0 written", "b2 read", "b3 read"});
  probed.checkOutput("b0", {6});
}
#else
TEST_CASE("VK_EXT_shader_object") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_shader_object"); }
#endif

TEST_CASE("a ray tracing pipeline is probed") {
  const std::vector extensions{VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                               VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME,
                               VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME};
  SKIP_WITHOUT(extensions);
  VkPhysicalDeviceRayTracingPipelineFeaturesKHR feature{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR, nullptr, VK_TRUE};
  Scene scene(withArrays(
      [&](Features& features) {
        addAddresses(features);
        features.vulkan13.pNext = &feature;
      },
      extensions));
  const Arrays arrays = arraysOf(scene, {numberedBuffers(scene, 4)});
  const VkPipelineShaderStageCreateInfo stage = shaderStage(
      scene, VK_SHADER_STAGE_RAYGEN_BIT_KHR, "#version 460\n#extension GL_EXT_ray_tracing : require" + kDoubleCell);
  const VkRayTracingShaderGroupCreateInfoKHR group{VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR,
                                                   nullptr,
                                                   VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
                                                   0,
                                                   VK_SHADER_UNUSED_KHR,
                                                   VK_SHADER_UNUSED_KHR,
                                                   VK_SHADER_UNUSED_KHR};
  Pipeline pipeline{.bindPoint = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR,
                    .layout = pipelineLayout(scene, arrays.layout)};
  const VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                               .stageCount = 1,
                                               .pStages = &stage,
                                               .groupCount = 1,
                                               .pGroups = &group,
                                               .maxPipelineRayRecursionDepth = 1,
                                               .layout = pipeline.layout};
  require(SCENE_FUNCTION(vkCreateRayTracingPipelinesKHR)(scene.device(), VK_NULL_HANDLE, VK_NULL_HANDLE, 1, &info,
                                                         nullptr, &pipeline.handle),
          "a pipeline");
  scene.own(pipeline.handle, vkDestroyPipeline);
  Words handle(8);
  SCENE_FUNCTION(vkGetRayTracingShaderGroupHandlesKHR)(scene.device(), pipeline.handle, 0, 1, 32, handle.data());
  const Buffer table = scene.buffer("table", {.size = 512, .usage = VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR});
  const VkStridedDeviceAddressRegionKHR raygen{alignUp(scene.addressOf(table), 256), 32, 32};
  const VkStridedDeviceAddressRegionKHR none{};
  scene.write(table, joined({Words((raygen.deviceAddress - scene.addressOf(table)) / 4), handle}));
  pipeline.bind(scene.commandBuffer(), arrays.set);
  SCENE_FUNCTION(vkCmdTraceRaysKHR)(scene.commandBuffer(), &raygen, &none, &none, &none, 1, 1, 1);

  Probed probed(scene);
  CHECK(probed.seen() == Strings{"b0 written", "b2 read", "b3 read"});
  probed.checkOutput("b0", {6});
}

TEST_CASE("a trace with no arrays and no addresses needs no device") {
  Scene scene;
  scene.dispatch({kAccumulateShader, {storage(scene.bufferOf("totals", sequence(16)))}, {1}});
  plugins::Session session("trace", File::openToRead(scene.capture()), "no such device");
  const plugins::Accesses accesses = observeAccesses(session, {});
  CHECK(accesses.table.get() == &possibleAccesses(session));
  CHECK(accesses.observed->actions.empty());
}

TEST_CASE("a cancelled probe run leaves nothing behind, and the next one succeeds") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_INDEXING_EXTENSION_NAME);
  Scene scene(withArrays());
  const Arrays arrays = arraysOf(scene, {numberedBuffers(scene, 4)});
  scene.dispatch(computePipeline(scene, kDoubleCell, arrays.layout), arrays.set);
  Probed probed(scene);
  CHECK_THROWS_WITH(observeAccesses(probed.session, {.cancelled = [] { return true; }}), "cancelled");
  CHECK(knownAccesses(probed.session).observed == nullptr);
  CHECK(probed.seen().size() == 3);
}

TEST_CASE("probed modules pass spirv-val in each version and memory model, with debug information, and from HLSL") {
  if (!hasTools()) SKIP_TEST(kNoTools);
  const std::string arrays = R"(
    #extension GL_EXT_shader_explicit_arithmetic_types_int16 : require
    layout(binding = 0) uniform sampler2D textures[4];
    layout(binding = 1) buffer Cell { uint value; uint rest[]; } cells[4];
    layout(binding = 2, r32ui) uniform uimage2D images[4];
    layout(location = 0) flat in int i;
    layout(location = 0) out vec4 color;
    vec4 one(sampler2D image) { return texture(image, gl_FragCoord.xy) / textureSize(image, 0).x; }
    vec4 among(sampler2D all[4], int which) { return one(all[which]); }
    void main() {
      for (int k = 0; k < cells[i].rest.length(); ++k) color += among(textures, k) + one(textures[int16_t(i)]);
      if (atomicAdd(cells[i].value, imageAtomicMax(images[i], ivec2(0), 1)) > 3) discard;
    })";
  const std::string addresses = kNumbers + R"(
    layout(push_constant) uniform Constants { Link link; Matrix matrix; };
    void main() { atomicAdd(link.next.at[1], uint(determinant(matrix.m))); })";
  const std::string hlsl = R"(
    [[vk::binding(0)]] Texture2D textures[4];
    [[vk::binding(1)]] SamplerState nearest;
    [[vk::binding(2)]] RWTexture2D<uint> cells[4];
    float4 one(Texture2D image) { return image.Sample(nearest, 0.5); }
    float4 main(nointerpolation uint i : INDEX) : SV_Target { cells[i][uint2(0, 0)] = 1; return one(textures[i]); })";
  const auto check = [](const std::string& environment, const Words& code) {
    std::optional<spirv::Module> module = spirv::Module::parse(code);
    REQUIRE(module);
    CHECK(spirv::surveyAccesses(*module).obstacle == "");
    const auto slotsOf = [](spirv::SetAndBinding) { return spirv::AccessLog::Slots{16, 31}; };
    spirv::probeAccesses(*module, {0x1000, slotsOf, 0x2000, 0x3000, 8});
    CHECK_FALSE(module->probes.empty());
    spirv::translateAddresses(*module, [] { return spirv::AddressTable{0x4000, 8, 0x5000, 0x6000}; });
    const test::TemporaryFolder folder;
    const Words words = module->words();
    writeWholeFile(folder / "probed.spv", bytesOf(words.data(), words.size()));
    const Outcome outcome = run({SPIRV_VAL, "--target-env", environment, folder / "probed.spv"});
    CHECK_MESSAGE(outcome.status == 0, environment, outcome.output, outcome.errors);
  };
  for (const char* environment : {"vulkan1.0", "vulkan1.1", "vulkan1.2", "vulkan1.3"})
    for (const std::string& source : {arrays, addresses})
      check(environment, translated({GLSLANG, "--target-env", environment}, "in.frag", "#version 450\n" + source));
  const std::string newModel =
      "#version 450\n#pragma use_vulkan_memory_model\n#extension GL_KHR_memory_scope_semantics : require\n";
  for (const std::string& source : {arrays, addresses})
    check("vulkan1.2", translated({GLSLANG, "--target-env", "vulkan1.2", "-g"}, "in.frag", newModel + source));
  check("vulkan1.2",
        translated({GLSLANG, "--target-env", "vulkan1.2", "-gVS"}, "in.comp", "#version 450" + kDoubleCell));
  check("vulkan1.0", translated({GLSLANG, "-V", "-D", "-e", "main"}, "in.frag", hlsl));
}

}  // namespace
}  // namespace vkscope::scenes
