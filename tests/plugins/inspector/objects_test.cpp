// Pipelines, samplers and shaders.

#include <cmath>
#include <filesystem>

#include "protocol/parts/pipeline_objects.h"
#include "replay/base/file.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/scene.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::CodeForm;

constexpr const char* kIncluded = "uint twice(uint x) {\n  return 2 * x;\n}\n";

// The second of two pipelines that one call makes is "tuned", with a count of 7.
Words dispatchTuned(Scene& scene, const test::TemporaryFolder& folder) {
  writeWholeFile(folder / "twice.glsl", bytesOf(kIncluded, std::string_view(kIncluded).size()));
  // The shader is compiled in a folder beside this one.
  const std::string source = R"(// glslang -g
    #version 450
    #extension GL_GOOGLE_include_directive : require
    #include "../)" + std::filesystem::path(folder.path()).filename().string() +
                             R"(/twice.glsl"
    layout(constant_id = 3) const int count = 4;
    layout(constant_id = 5) const float gain = 0.1;
    layout(binding = 0) buffer Result { uint result[]; };
    void main() { result[0] = twice(count) + uint(gain); })";
  const std::vector bindings{storage(scene.buffer("result"))};
  VkDescriptorSetLayout set = setLayoutFor(scene, bindings);
  const int32_t count = 7;
  const VkSpecializationMapEntry entry{3, 0, sizeof count};
  const VkSpecializationInfo values{1, &entry, sizeof count, &count};
  std::array<VkComputePipelineCreateInfo, 2> infos{};
  infos.fill({.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
              .stage = shaderStage(scene, VK_SHADER_STAGE_COMPUTE_BIT, source),
              .layout = pipelineLayout(scene, set)});
  infos[1].flags = VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT;
  infos[1].stage.pSpecializationInfo = &values;
  std::array<VkPipeline, 2> made{};
  require(vkCreateComputePipelines(scene.device(), nullptr, 2, infos.data(), nullptr, made.data()), "pipelines");
  for (VkPipeline each : made) scene.own(each, vkDestroyPipeline);
  scene.setName(VK_OBJECT_TYPE_PIPELINE, made[1], "tuned");
  scene.dispatch({made[1], VK_PIPELINE_BIND_POINT_COMPUTE, infos[1].layout}, descriptorSet(scene, set, bindings));
  return compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, source);
}

TEST_CASE("objects: a pipeline's properties fold, filter and page, with its constants by name") {
  const test::TemporaryFolder folder;
  Scene scene;
  dispatchTuned(scene, folder);
  Trace trace = scene.captureAndOpen();
  const auto rows = [&](protocol::GetPropertiesParams params) {
    params.object = "tuned";
    Strings lines;
    for (const auto& row : trace.call<protocol::GetProperties>(params).rows)
      lines.push_back(text("{} {}{}", row.depth, row.name, row.object || row.shader ? "" : " " + row.value));
    return lines;
  };
  CHECK(rows({.limit = 6}) == Strings{"0 Compute shader", "1 count 7", "1 gain 0.1",
                                      "0 flags VK_PIPELINE_CREATE_DISABLE_OPTIMIZATION_BIT", "0 stage ", "0 layout"});
  CHECK(rows({.toggled = Words{0}, .offset = 2, .limit = 1}) == Strings{"0 stage "});
  CHECK(rows({.filter = "layout STORAGE_buffer"}) == Strings{"0 layout", "1 pSetLayouts 1 element", "2 [0]",
                                                             "3 pBindings 1 element", "4 [0] ",
                                                             "5 descriptorType VK_DESCRIPTOR_TYPE_STORAGE_BUFFER"});
  CHECK(trace.call<protocol::GetProperties>({.object = "tuned"}).rows.at(1).note ==
        "specialisation constant 3, int32, default 4");
  checkSays(trace.refusal<protocol::GetProperties>({.object = "tunes"}), "\"tuned\"");
}

TEST_CASE("objects: a line of a shader's earlier text is found in its present one") {
  const test::TemporaryFolder folder;
  Scene scene;
  dispatchTuned(scene, folder);
  Trace trace = scene.captureAndOpen();
  const std::string file = trace.call<protocol::GetShaderCode>({.shader = "tuned"}).files.at(1);
  const auto moved = [&](const char* before, uint32_t line) {
    const protocol::EarlierLine earlier{.text = before, .line = line};
    return trace.call<protocol::GetShaderCode>({.shader = "tuned", .file = file, .earlier = earlier}).line;
  };
  CHECK(moved(kIncluded, 2) == 2U);
  CHECK(moved("// Doubles.\n\nuint twice(uint x) {\n  return 2 * x;\n}\n", 4) == 2U);
  CHECK(moved("uint twice(uint x) {\n  return 2 * x;\n}\n// The end.\n", 3) == 3U);
  CHECK(moved("uint twice(uint x) {\n  return x + x;\n}\n", 2) == 2U);
  // Lines on both sides changed, and it was indented and ended otherwise.
  CHECK(moved("uint twice(uint x)\r\n{\r\n\treturn 2 * x;\r\n} // twice\r\n", 3) == 2U);
  CHECK(moved("", 0) == 0U);
  CHECK(moved("one line", 9) == 9U);
  CHECK_FALSE(trace.call<protocol::GetShaderCode>({.shader = "tuned"}).line);
}

TEST_CASE("objects: a shader gives its source, its includes, its disassembly and its very words") {
  const test::TemporaryFolder folder;
  Scene scene;
  const Words compiled = dispatchTuned(scene, folder);
  Trace trace = scene.captureAndOpen();
  const auto main = trace.call<protocol::GetShaderCode>({.shader = "tuned"});
  CHECK(main.form == CodeForm::Source);
  checkSays(main.text, "twice(count)");
  REQUIRE(main.files.size() == 2);
  CHECK(trace.call<protocol::GetShaderCode>({.shader = "tuned/compute", .file = main.files[1]}).text == kIncluded);
  const auto line =
      trace.call<protocol::GetShaderCode>({.shader = main.shader.id, .file = main.files[1], .offset = 1, .limit = 1});
  CHECK(line.text == "  return 2 * x;\n");
  CHECK(line.total == 3);
  checkSays(trace.call<protocol::GetShaderCode>({.shader = "tuned", .form = CodeForm::Disassembly}).text,
            "OpDecorate %count SpecId 3");
  checkSays(trace.refusal<protocol::GetShaderCode>({.shader = "tuned/vertex"}), "/shader1 (compute)");
  checkSays(trace.refusal<protocol::GetShaderCode>({.shader = "tuned", .file = "x"}), "twice.glsl");

  const std::string file = folder / "saved.spv";
  trace.call<protocol::SaveResource>({.resource = "tuned", .file = file});
  CHECK(wordsOf(readFile(file)) == compiled);
  std::filesystem::remove(file);
  trace.call<protocol::SaveResource>(
      {.resource = "compute", .at = trace.paths(protocol::NodeKind::Dispatch).at(0), .file = file});
  CHECK(wordsOf(readFile(file)) == compiled);
  if (!isOnPath("spirv-val")) SKIP_TEST("there is no spirv-val");
  CHECK(run({"spirv-val", "--target-env", "vulkan1.2", file}).status == 0);
}

TEST_CASE("objects: spirv-cross decompiles a shader to GLSL that compiles, and its absence is explained") {
  const test::TemporaryFolder folder;
  Scene scene;
  dispatchTuned(scene, folder);
  Trace trace = scene.captureAndOpen();
  const Outcome without = run({"env", "PATH=" + (folder / ""), test::builtProgram("vkscope"), "call", trace.path(),
                               "shader/code", R"({"shader": "tuned", "form": "decompiled"})"});
  checkSays(without.output, "needs spirv-cross on PATH");

  if (!isOnPath("spirv-cross")) SKIP_TEST("there is no spirv-cross on PATH");
  const auto code = trace.call<protocol::GetShaderCode>({.shader = "tuned", .form = CodeForm::Decompiled});
  CHECK(code.unavailable.value_or("") == "");
  checkSays(code.text, "layout(constant_id = 3) const int count = 4;");
  CHECK_FALSE(compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, code.text).empty());
}

TEST_CASE("objects: the test pattern shows each thing that a sampler does") {
  Scene scene({.features = [](Features& features) { features.core.samplerAnisotropy = VK_TRUE; }});
  const auto make = [&](const std::string& name, const std::function<void(VkSamplerCreateInfo&)>& change) {
    VkSamplerCreateInfo info{.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO, .maxLod = VK_LOD_CLAMP_NONE};
    change(info);
    scene.setName(VK_OBJECT_TYPE_SAMPLER, scene.create(vkCreateSampler, vkDestroySampler, info), name);
  };
  const auto smooth = [](auto& info) { info.magFilter = info.minFilter = VK_FILTER_LINEAR; };
  make("plain", [](auto&) {});
  make("smooth", smooth);
  make("edges", [](auto& info) {
    info.addressModeU = VK_SAMPLER_ADDRESS_MODE_MIRRORED_REPEAT;
    info.addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_BORDER;
    info.borderColor = VK_BORDER_COLOR_FLOAT_OPAQUE_WHITE;
    info.maxLod = 3;
  });
  make("sharp", [&](auto& info) {
    smooth(info);
    info.anisotropyEnable = VK_TRUE;
    info.maxAnisotropy = 16;
  });
  make("shadow", [](auto& info) {
    info.compareEnable = VK_TRUE;
    info.compareOp = VK_COMPARE_OP_LESS;
  });
  make("texels", [](auto& info) {
    info.unnormalizedCoordinates = VK_TRUE;
    info.addressModeU = info.addressModeV = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    info.maxLod = 0;
  });
  scene.fill(scene.buffer("work"), 1);
  Trace trace = scene.captureAndOpen();
  const auto panel = [&](const std::string& sampler, size_t index) {
    return test::pixelsOfPng(
        trace.call<protocol::GetSamplerPattern>({.sampler = sampler}).panels.at(index).picture.data.bytes);
  };
  const auto at = [&](const std::string& sampler, size_t index, size_t x, size_t y) {
    return panel(sampler, index).at((y * 192) + x);
  };
  constexpr uint32_t kPale = 0xfff0f0f0, kDarkRed = 0xff1e1e3c, kMip3 = 0xff3c3cdc, kMip6 = 0xffb4b428;

  // Texel (1, 1) is a light check of the first quarter, and (62, 1) a dark one of the second.
  CHECK(at("plain", 0, 65, 65) == kPale);
  CHECK(at("plain", 0, 129, 1) == kPale);
  CHECK(at("edges", 0, 129, 65) == kDarkRed);
  CHECK(at("edges", 0, 65, 1) == 0xffffffff);
  CHECK(at("texels", 0, 190, 1) == kDarkRed);
  CHECK(at("shadow", 0, 65, 65) == 0xffffffff);
  CHECK(at("shadow", 0, 69, 65) == 0xff000000);
  // A check ends at x = 48, between 240 and 60.
  CHECK(at("plain", 1, 47, 20) == kPale);
  CHECK(std::abs(int(at("smooth", 1, 47, 20) & 0xff) - 157) < 4);
  // Each level of detail is 24 pixels, from -1.
  CHECK(at("plain", 2, 96, 9) == kMip3);
  CHECK(at("plain", 2, 180, 9) == kMip6);
  CHECK(at("edges", 2, 180, 9) == kMip3);
  CHECK(panel("sharp", 3) != panel("smooth", 3));
}

}  // namespace
}  // namespace vkscope::scenes
