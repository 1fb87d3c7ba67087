// Values are traced back through scenes whose data flow is known from how they are written.
#include <sstream>

#include "protocol/parts/shader_origin.h"
#include "tests/plugins/shaders/runs.h"

namespace vkscope::scenes {
namespace {

using protocol::GetValueOrigin;
using protocol::OriginInputKind;
using protocol::OriginKind;
using protocol::ValueOrigin;
using Origins = std::vector<ValueOrigin>;

const char* influenceOf(const protocol::OriginInput& input) {
  return std::array{"value", "address", "branch", "skipped"}.at(static_cast<size_t>(input.influence));
}

// "NAME=VALUE influence, PLACE", but for built-ins.
Strings inputsOf(const ValueOrigin& origin) {
  Strings all;
  for (const protocol::OriginInput& each : origin.inputs)
    if (each.kind != OriginInputKind::BuiltIn)
      all.push_back(text("{}={} {}, {}", each.name, each.value, influenceOf(each), each.title.value_or("-")));
  return all;
}

ValueOrigin behind(const Origins& origins, const ValueOrigin& origin, const std::string& name) {
  const auto found = std::ranges::find_if(origin.inputs, [&](const auto& each) { return each.name.starts_with(name); });
  REQUIRE_MESSAGE(found != origin.inputs.end(), name);
  REQUIRE(found->origin.has_value());
  return origins.at(found->origin.value_or(0));
}

// Without built-ins.
Strings namesOf(const ValueOrigin& origin) {
  Strings all;
  for (const protocol::OriginInput& each : origin.inputs)
    if (each.kind != OriginInputKind::BuiltIn)
      all.push_back(each.kind == OriginInputKind::Texel ? each.title.value_or("-") : each.name);
  return all;
}

ValueOrigin ofChannels(Trace& trace, const std::string& image, Words pixel, const std::string& channels) {
  return trace.call<GetValueOrigin>({.place = {.resource = image, .pixel = pixel, .channels = channels}}).origins.at(0);
}

Origins ofWord(Trace& trace, const std::string& buffer, uint64_t word, uint32_t depth = 0) {
  return trace.call<GetValueOrigin>({.place = {.resource = buffer, .offset = 4 * word}, .depth = depth}).origins;
}

Origins ofPixel(Trace& trace, const std::string& image, Words pixel, uint32_t depth = 0) {
  return trace.call<GetValueOrigin>({.place = {.resource = image, .pixel = pixel}, .depth = depth}).origins;
}

constexpr const char* kLight = R"(
layout(binding = 0) uniform sampler2D albedo;
layout(binding = 1) uniform sampler2D glow;
layout(location = 0) out vec4 lit;
layout(location = 1) out vec4 bloom;
void main() {
  vec2 uv = gl_FragCoord.xy / 16.0;
  vec4 base = texture(albedo, vec2(1.0 - uv.x, uv.y));
  bloom = texture(glow, uv);
  lit = vec4(base.rgb * 0.6, 1.0);
})";

constexpr const char* kTranspose = R"(
layout(binding = 0) uniform sampler2D scene;
layout(binding = 1) uniform sampler2D bloom;
layout(location = 0) out vec4 color;
void main() {
  vec4 unused = texelFetch(bloom, ivec2(0), 0);
  color = unused;
  color = texelFetch(scene, ivec2(gl_FragCoord.yx), 0);
})";

TEST_CASE("a black pixel is traced back through two passes to the texel that caused it") {
  for (const char* options : {"-g", "-gVS"}) {
    CAPTURE(options);
    Scene scene;
    const Image albedo = scene.image("albedo");
    const Image glow = scene.image("glow");
    const Image lit = scene.colorImage("lit");
    const Image bloom = scene.colorImage("bloom");
    const Image screen = scene.colorImage("screen");
    const Buffer file = scene.bufferOf("file", painted(kWhite, {{{3, 5, 1, 1}, kBlack}}));
    scene.copy(file, albedo).clear(glow, kRed);
    scene.pass("light").clear(lit).clear(bloom).store(lit).store(bloom).draw(
        {.fragment = withLines(kLight, options), .bindings = {sampled(albedo), sampled(glow)}});
    scene.pass("post")
        .clear(screen, kBlue)
        .store(screen)
        .draw({.rect = kLeft, .fragment = withLines(kTranspose, options), .bindings = {sampled(lit), sampled(bloom)}});
    scene.clear(albedo, kGreen);
    Trace trace = scene.captureAndOpen();
    keepFor("VKSCOPE_TEST_ORIGIN", trace);
    REQUIRE(trace.words("screen").at((12 * kSide) + 5) == kBlack);

    const Origins all = ofPixel(trace, "screen", {5, 12}, 8);
    REQUIRE(all.size() == 4);
    CHECK(all[0].value == "0, 0, 0, 1");
    CHECK(all[0].pass == "post");
    CHECK(all[0].invocation.value_or(protocol::ShaderInvocation{}).pixel == Words{5, 12});
    REQUIRE(all[0].writes.size() == 1);
    CHECK(all[0].writes[0].source.line == 7);
    CHECK(all[0].writes[0].source.text == "color = texelFetch(scene, ivec2(gl_FragCoord.yx), 0);");
    CHECK(inputsOf(all[0]) == Strings{"scene[12, 5]=0, 0, 0, 1 value, lit [12, 5]"});
    const ValueOrigin light = behind(all, all[0], "scene");
    CHECK(light.pass == "light");
    CHECK(light.writes.at(0).source.line == 9);
    CHECK(inputsOf(light) == Strings{"albedo[0.21875, 0.34375]=0, 0, 0, 1 value, albedo [3, 5] RGB"});
    const ValueOrigin upload = behind(all, light, "albedo");
    CHECK(upload.kind == OriginKind::Copy);
    CHECK(upload.value == "0, 0, 0");
    const ValueOrigin source = behind(all, upload, "file");
    CHECK(source.place.offset == 4 * ((5 * kSide) + 3));
    CHECK(source.value == "0xff000000");
    for (const ValueOrigin& each : all) CHECK(each.doubts.empty());

    // Beside the draw, in the other attachment, and in a channel that is a constant.
    CHECK(ofPixel(trace, "screen", {12, 5}).at(0).kind == OriginKind::Clear);
    const Origins other = ofPixel(trace, "bloom", {1, 2}, 1);
    CHECK(behind(other, other[0], "glow").kind == OriginKind::Clear);
    CHECK(trace.call<GetValueOrigin>({.place = {.resource = "lit", .pixel = Words{12, 5}, .channels = "A"}})
              .origins.at(0)
              .inputs.empty());
    trace.words("screen");

    const Outcome said = runVkscope({"why", trace.path(), "screen", "5,12"});
    CHECK(said.status == 0);
    checkSays(said.output, "From albedo [3, 5] RGB = 0, 0, 0");
    checkSays(said.output, "file bytes 332 to 335");
  }
}

TEST_CASE("why prints the path, folds the host's inputs, and gives commands that go on") {
  Scene scene;
  const Image albedo = scene.image("albedo", {.format = VK_FORMAT_R8G8B8A8_SRGB});
  const Image screen = scene.colorImage("screen");
  scene.copy(scene.bufferOf("file", painted(0xff808080, {})), albedo);
  const Buffer gains = scene.bufferOf("gains", Words(80, 0x3c000000));
  const std::string shader = withLines(R"(
layout(binding = 0) readonly buffer In { float gains[80]; };
layout(binding = 1) uniform sampler2D albedo;
layout(location = 0) out vec4 color;
void main() {
  float sum = 0;
  for (int i = 0; i < 80; ++i) sum += gains[i];
  color = sum * texelFetch(albedo, ivec2(3, 5), 0);
})");
  scene.pass().clear(screen).store(screen).draw({.fragment = shader, .bindings = {storage(gains), sampled(albedo)}});
  Trace trace = scene.captureAndOpen();

  const std::string path = runVkscope({"why", trace.path(), "screen", "1,1"}).output;
  CHECK(std::ranges::count(path, '\n') < 20);
  checkSays(path, "and 76 more  in gains, from the host");
  checkSays(path, "(sRGB-encoded)");
  checkSays(path, "file bytes 332 to 335");
  const std::string all = runVkscope({"why", trace.path(), "screen", "1,1", "--all"}).output;
  checkSays(all, "gains[79] = 0.0078125");
  checkSays(all, "file bytes 332 to 335");
  CHECK(all.find("0x3c000000") == std::string::npos);

  const std::string cut = runVkscope({"why", trace.path(), "screen", "1,1", "--depth", "1"}).output;
  const std::string_view lead = "Follow it: vkscope why ";
  REQUIRE(cut.find(lead) != std::string::npos);
  // The trace's path is quoted for a shell.
  const size_t start = cut.find(" buffer", cut.find(lead));
  REQUIRE(start != std::string::npos);
  std::istringstream command(cut.substr(start, cut.find('\n', start) - start));
  Strings words{"why", trace.path()};
  for (std::string word; command >> word;) words.push_back(word);
  checkSays(runVkscope(words).output, "file bytes 332 to 335 = 0xff808080");
}

TEST_CASE("a buffer element is traced back through a dispatch and a copy to a host write") {
  Scene scene;
  const Buffer staging = scene.bufferOf("staging", sequence(32));
  const Buffer source = scene.buffer("source");
  const Buffer result = scene.buffer("result", {.size = 512});
  scene.fill(result, 9).copy(source, scene.buffer("spare"));
  const VkBufferCopy region{16, 0, 64};
  const auto upload = [&] {
    scene.barrier();
    vkCmdCopyBuffer(scene.commandBuffer(), staging.handle, source.handle, 1, &region);
  };
  upload();
  scene.submit();
  scene.write(staging, sequence(32, 100));
  upload();
  scene.dispatch({withLines(kAddShader), {storage(source), storage(result, 256)}, {1000}});
  Trace trace = scene.captureAndOpen();
  keepFor("VKSCOPE_TEST_ORIGIN", trace);

  const Origins all = ofWord(trace, "result", 64 + 5, 8);
  REQUIRE(all.size() == 3);
  CHECK(all[0].kind == OriginKind::Dispatch);
  CHECK(all[0].value == text("{:#010x}", 1109));
  CHECK(all[0].invocation.value_or(protocol::ShaderInvocation{}).invocation == Words{5, 0, 0});
  CHECK(all[0].writes.at(0).name == "result[5]");
  CHECK(all[0].writes.at(0).value == "1109");
  CHECK(inputsOf(all[0]) == Strings{"source[5]=109 value, source bytes 20 to 23", "amount=1000 value, -"});
  CHECK(all[1].kind == OriginKind::Copy);
  CHECK(all[2].title == "staging bytes 36 to 39");
  CHECK(all[2].kind == OriginKind::HostWrite);
  CHECK(all[2].doubts.empty());
  CHECK(all[2].value == text("{:#010x}", 109));

  // The dispatch could have written the first of these, and did not.
  CHECK(ofWord(trace, "result", 64 + 20).at(0).kind == OriginKind::Clear);
  const protocol::ValuePlace astride{.resource = "result", .offset = 4 * (64 + 15), .size = 8};
  const Origins parts = trace.call<GetValueOrigin>({.place = astride, .depth = 1}).origins;
  CHECK(behind(parts, parts[0], "The bytes").title == "result bytes 320 to 323");
  const std::string first = trace.paths(NodeKind::Submit).at(0);
  const protocol::ValuePlace earlier{.resource = "source", .at = first, .offset = 20};
  CHECK(trace.call<GetValueOrigin>({.place = earlier, .depth = 1}).origins.at(1).value == "0x00000009");
  trace.words("result");

  const auto refusal = [&](const protocol::ValuePlace& place) {
    return trace.refusal<GetValueOrigin>({.place = place});
  };
  checkSays(refusal({.resource = "result", .offset = 510}), "would pass the end of result");
  checkSays(refusal({.resource = "result", .pixel = Words{1, 1}}), "result is a buffer");
  checkSays(refusal({.resource = "result", .before = true, .offset = 0}), "needs an \"at\"");
  CHECK(runVkscope({"why", trace.path(), "result", "-"}).status == 2);
}

TEST_CASE("a host write beside a value is not said to have made it") {
  Scene scene;
  const Buffer words = scene.buffer("words");
  scene.fill(words, 7);
  scene.submit();
  scene.write(words, {1, 7, 2});
  scene.copy(words, scene.buffer("copy"));
  Trace trace = scene.captureAndOpen();
  CHECK(ofWord(trace, "words", 0).at(0).kind == OriginKind::HostWrite);
  const Origins between = ofWord(trace, "words", 1, 1);
  CHECK(between.back().kind == OriginKind::Clear);
  CHECK((between[0].kind == OriginKind::Clear || !between[0].doubts.empty()));
}

constexpr const char* kChoices = R"(
layout(local_size_x = 1) in;
layout(binding = 0) readonly buffer In { uint v[]; };
layout(binding = 1) buffer Out { uint o[]; };
shared uint box;
uint second(uint a, uint b, out uint spare) { spare = a; return b; }
void main() {
  uint x = v[1];
  if (v[2] == 2) x = v[3];
  o[0] = x;
  uint y = v[4];
  if (v[5] == 0) y = v[6];
  o[1] = y;
  uint sum = 0;
  for (uint i = 0; i < v[2]; ++i) sum += v[7 + i];
  o[2] = sum;
  uint spare;
  o[3] = second(v[9], v[10], spare);
  o[4] = spare;
  uvec4 four = uvec4(v[11], v[12], v[13], v[14]) * 2;
  o[5] = four.wzyx.y;
  uint table[3] = uint[](v[11], v[12], v[13]);
  o[6] = table[v[1]];
  o[7] = o[3] + 1;
  vec2 product = mat2(v[1], v[2], v[3], v[4]) * vec2(v[5], 1);
  o[8] = uint(product.y);
  box = v[3];
  barrier();
  o[9] = box;
  if (v[15] == 0) return;
  o[10] = 1;
})";

TEST_CASE("the inputs are those that the value depends on, and not all that was read") {
  const std::vector<Strings> expected{{"3 value", "2 branch"},
                                      {"4 value", "5 skipped"},
                                      {"7 value", "8 value", "2 branch"},
                                      {"10 value"},
                                      {"9 value"},
                                      {"13 value"},
                                      {"12 value", "1 address"},
                                      {"10 value"},
                                      {"2 value", "4 value", "5 value"},
                                      {"3 value"},
                                      {"15 branch"}};
  for (const std::string& source : {withLines(kChoices), withLines(kChoices, "-gVS"), std::string(kChoices)}) {
    Scene scene;
    scene.dispatch({source, {storage(scene.bufferOf("in", sequence(16))), storage(scene.buffer("out"))}});
    Trace trace = scene.captureAndOpen();
    for (uint32_t word = 0; word < expected.size(); ++word) {
      CAPTURE(word);
      const ValueOrigin origin = ofWord(trace, "out", word).at(0);
      Strings found;
      for (const protocol::OriginInput& each : origin.inputs) {
        found.push_back(text("{} {}", each.value, influenceOf(each)));
        CHECK(each.place.has_value() == (word != 9));
        CHECK(each.doubt.has_value() == (word == 9));
        if (each.place) CHECK(each.place->offset == 4 * std::stoul(each.value));
      }
      CHECK(found == expected[word]);
    }
    trace.words("out");
  }
}

TEST_CASE("stores through addresses, to images and by atomics are traced to their invocations") {
  Scene scene({.features = [](Features& features) { features.vulkan12.bufferDeviceAddress = VK_TRUE; }});
  const Buffer from = scene.bufferOf("from", sequence(16, 50));
  const Buffer to = scene.buffer("to");
  const Buffer count = scene.bufferOf("count", {0});
  const Image image = scene.image("image", {.usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
  const auto halves = [&](const Buffer& buffer) { return wordsOfAddress(scene.addressOf(buffer)); };
  scene.dispatch({withLines(R"(
#extension GL_EXT_buffer_reference : require
layout(local_size_x = 8) in;
struct Pair { uint a; uint b; };
layout(buffer_reference, buffer_reference_align = 4) buffer Pairs { Pair at[]; };
layout(push_constant) uniform Constants { Pairs from; Pairs to; };
layout(binding = 0, rgba8) writeonly uniform image2D image;
layout(binding = 1) buffer Count { uint count; };
void main() {
  uint i = gl_GlobalInvocationID.x;
  Pair pair = from.at[i];
  to.at[7 - i].a = pair.b;
  imageStore(image, ivec2(i, 2 * i), vec4(pair.a / 255.0));
  atomicAdd(count, i);
})"),
                  {storage(image), storage(count)},
                  joined({halves(from), halves(to)})});
  Trace trace = scene.captureAndOpen();
  const ValueOrigin word = ofWord(trace, "to", 2).at(0);
  CHECK(word.invocation.value_or(protocol::ShaderInvocation{}).invocation == Words{6, 0, 0});
  CHECK(inputsOf(word).at(0) == "from.at[6].b=63 value, from bytes 52 to 55");
  const ValueOrigin texel = ofPixel(trace, "image", {3, 6}).at(0);
  CHECK(texel.kind == OriginKind::Dispatch);
  CHECK(inputsOf(texel).at(0) == "from.at[3].a=56 value, from bytes 24 to 27");
  CHECK(ofPixel(trace, "image", {3, 7}).at(0).kind == OriginKind::Undefined);
  checkSays(ofWord(trace, "count", 0).at(0).doubts.at(0), "8 invocations write here");
  trace.words("to");
}

TEST_CASE("an interpolated input is traced to the vertices of its primitive, and to their attributes") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Buffer shades = scene.bufferOf("shades", sequence(16, 10, 10));
  const Buffer indices = scene.bufferOf("indices", {0, 1, 2, 2, 1, 3});
  const VkVertexInputBindingDescription binding{0, 8, VK_VERTEX_INPUT_RATE_VERTEX};
  const VkVertexInputAttributeDescription attribute{0, 0, VK_FORMAT_R32_UINT, 4};
  const Draw draw{.vertex = withLines(R"(
layout(location = 0) in uint shade;
layout(location = 0) out vec2 other;
layout(location = 1) out vec2 pair;
layout(push_constant) uniform Constants { vec4 corners, color; };
void main() {
  other = color.xy;
  pair = vec2(color.z, shade);
  gl_Position = vec4(gl_VertexIndex % 2 * 2 - 1, gl_VertexIndex / 2 * 2 - 1, 0, 1);
})"),
                  .fragment = withLines(R"(
layout(location = 0) in vec2 other;
layout(location = 1) in vec2 pair;
layout(location = 0) out vec4 color;
void main() { color = vec4(pair.y / 255, other, 1); })"),
                  .adjust =
                      [&](GraphicsState& state) {
                        state.vertexInput.vertexBindingDescriptionCount =
                            state.vertexInput.vertexAttributeDescriptionCount = 1;
                        state.vertexInput.pVertexBindingDescriptions = &binding;
                        state.vertexInput.pVertexAttributeDescriptions = &attribute;
                      },
                  .issue =
                      [&](VkCommandBuffer commands) {
                        const VkDeviceSize offset = 16;
                        vkCmdBindVertexBuffers(commands, 0, 1, &shades.handle, &offset);
                        vkCmdBindIndexBuffer(commands, indices.handle, 0, VK_INDEX_TYPE_UINT32);
                        vkCmdDrawIndexed(commands, 6, 1, 0, 0, 0);
                      }};
  scene.pass("main").clear(target).draw(draw).store(target);
  Trace trace = scene.captureAndOpen();
  const protocol::ValuePlace red{.resource = "target", .pixel = Words{14, 13}, .channels = "R"};
  const Origins all = trace.call<GetValueOrigin>({.place = red, .depth = 2}).origins;
  REQUIRE(all.size() == 5);
  CHECK(all[1].title == "location 1.y of primitive 1");
  for (uint32_t i = 0; const uint32_t vertex : {2, 1, 3}) {
    const uint32_t word = 4 + (2 * vertex) + 1;
    CHECK(all[2 + i].writes.at(0).source.line == 7);
    CHECK(inputsOf(all[2 + i++]) ==
          Strings{text("shade={} value, shades bytes {} to {}", 10 + (10 * word), 4 * word, (4 * word) + 3)});
  }
  trace.words("target");
}

TEST_CASE("a pixel is traced through a blit, a resolve and blending, and an estimate says so") {
  Scene scene;
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image resolved = scene.colorImage("resolved");
  const Image small = scene.image("small", {.extent = {8, 8, 1}});
  const auto add = [](GraphicsState& state) {
    state.blend.at(0) = {VK_TRUE,
                         VK_BLEND_FACTOR_ONE,
                         VK_BLEND_FACTOR_ONE,
                         VK_BLEND_OP_ADD,
                         VK_BLEND_FACTOR_ONE,
                         VK_BLEND_FACTOR_ONE,
                         VK_BLEND_OP_ADD,
                         0xf};
  };
  scene.pass("main").clear(samples, kBlue).draw({.color = kRed, .adjust = add}).resolve(samples, resolved);
  scene.barrier({{resolved, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL}, {small, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}});
  const VkImageSubresourceLayers layers{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  const VkImageBlit flipped{layers, {{0, 16, 0}, {16, 0, 1}}, layers, {{0, 0, 0}, {8, 8, 1}}};
  vkCmdBlitImage(scene.commandBuffer(), resolved.handle, VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL, small.handle,
                 VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &flipped, VK_FILTER_LINEAR);
  Trace trace = scene.captureAndOpen();

  const Origins all = ofPixel(trace, "small", {1, 2}, 3);
  CHECK(all[0].kind == OriginKind::Blit);
  checkSays(all[0].inputs.at(0).doubt.value_or(""), "An estimate");
  const ValueOrigin resolve = behind(all, all[0], "resolved [3, 11]");
  CHECK(resolve.kind == OriginKind::Resolve);
  CHECK(resolve.inputs.size() == 4);
  const ValueOrigin draw = behind(all, resolve, "samples [3, 11], sample 2");
  CHECK(draw.kind == OriginKind::Draw);
  CHECK(draw.value == "1, 0, 1, 1");
  CHECK(draw.inputs.at(1).kind == OriginInputKind::StageInput);
  CHECK(behind(all, draw, "What the pixel held").value == "0, 0, 1, 1");
  checkSays(trace.refusal<GetValueOrigin>({.place = {.resource = "small", .pixel = Words{8, 0}}}), "is outside small");
}

TEST_CASE("each transfer leads to the very texel or bytes that it read") {
  Scene scene;
  const Buffer file = scene.bufferOf("file", sequence(1024));
  const Image layers = scene.image("layers", {.layers = 2});
  const Image copied = scene.image("copied");
  const Image red = scene.image("red", {.format = VK_FORMAT_R8_UNORM});
  const Image wide = scene.image("wide");
  const Image samples = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Buffer rows = scene.buffer("rows", {.size = 256});
  constexpr VkImageLayout kFrom = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
  constexpr VkImageLayout kTo = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
  const auto part = [](uint32_t layer = 0, uint32_t count = 1) {
    return VkImageSubresourceLayers{VK_IMAGE_ASPECT_COLOR_BIT, 0, layer, count};
  };
  const auto between = [&](const Image& from, const Image& to) {
    return scene.barrier({{from, kFrom}, {to, kTo}}).commandBuffer();
  };
  scene.clear(copied, kBlue).clear(samples, kGreen).fill(rows, 9);
  const VkBufferImageCopy upload{16, 20, 18, part(0, 2), {}, {kSide, kSide, 1}};
  vkCmdCopyBufferToImage(scene.barrier({{layers, kTo}}).commandBuffer(), file.handle, layers.handle, kTo, 1, &upload);
  const std::array<VkImageCopy, 2> copies{
      {{part(0), {}, part(), {}, {4, 4, 1}}, {part(1), {2, 3, 0}, part(), {8, 1, 0}, {4, 4, 1}}}};
  vkCmdCopyImage(between(layers, copied), layers.handle, kFrom, copied.handle, kTo, 2, copies.data());
  const VkImageResolve resolve{part(), {1, 2, 0}, part(), {12, 12, 0}, {2, 2, 1}};
  vkCmdResolveImage(between(samples, copied), samples.handle, kFrom, copied.handle, kTo, 1, &resolve);
  const VkImageBlit twice{part(), {{8, 0, 0}, {16, 8, 1}}, part(), {{0, 0, 0}, {16, 16, 1}}};
  vkCmdBlitImage(between(copied, red), copied.handle, kFrom, red.handle, kTo, 1, &twice, VK_FILTER_NEAREST);
  vkCmdBlitImage(between(red, wide), red.handle, kFrom, wide.handle, kTo, 1, &twice, VK_FILTER_NEAREST);
  const VkBufferImageCopy download{0, 6, 0, part(), {8, 1, 0}, {4, 4, 1}};
  vkCmdCopyImageToBuffer(scene.commandBuffer(), copied.handle, kFrom, rows.handle, 1, &download);
  const std::array<VkBufferCopy, 2> swapped{{{40, 128, 4}, {8, 132, 4}}};
  vkCmdCopyBuffer(scene.barrier().commandBuffer(), file.handle, rows.handle, 2, swapped.data());
  VkQueryPool pool = scene.queryPool(VK_QUERY_TYPE_TIMESTAMP, 1);
  vkCmdResetQueryPool(scene.commandBuffer(), pool, 0, 1);
  vkCmdWriteTimestamp(scene.commandBuffer(), VK_PIPELINE_STAGE_BOTTOM_OF_PIPE_BIT, pool, 0);
  vkCmdCopyQueryPoolResults(scene.barrier().commandBuffer(), pool, 0, 1, rows.handle, 192, 4, VK_QUERY_RESULT_WAIT_BIT);
  const Words written = scene.read(rows);
  Trace trace = scene.captureAndOpen();

  // Each word of the file holds its own number.
  for (const uint32_t word : {0, 13, 21, 32, 33}) {
    CAPTURE(word);
    const ValueOrigin last = ofWord(trace, "rows", word, 8).back();
    CHECK(last.title == text("file bytes {} to {}", 4 * written.at(word), (4 * written.at(word)) + 3));
  }
  CHECK(namesOf(ofPixel(trace, "copied", {9, 3}).at(0)) == Strings{"layers [3, 5], layer 1"});
  CHECK(ofPixel(trace, "copied", {7, 3}).at(0).kind == OriginKind::Clear);
  CHECK(ofWord(trace, "rows", 5).at(0).kind == OriginKind::Clear);
  CHECK(ofWord(trace, "rows", 48).at(0).kind == OriginKind::Other);
  const ValueOrigin resolved = ofPixel(trace, "copied", {13, 12}).at(0);
  CHECK(resolved.kind == OriginKind::Resolve);
  CHECK(namesOf(resolved).at(3) == "samples [2, 2], sample 3");
  CHECK(namesOf(ofPixel(trace, "red", {3, 7}).at(0)) == Strings{"copied [9, 3] R"});
  CHECK(namesOf(ofChannels(trace, "wide", {3, 7}, "R")) == Strings{"red [9, 3]"});
  CHECK_FALSE(ofChannels(trace, "wide", {3, 7}, "G").inputs.at(0).place);
}

TEST_CASE("an element is traced through texel buffers, even when it is given the value that it had") {
  Scene scene;
  const BufferSpec spec{.size = 1024,
                        .usage = VK_BUFFER_USAGE_UNIFORM_TEXEL_BUFFER_BIT | VK_BUFFER_USAGE_STORAGE_TEXEL_BUFFER_BIT |
                                 VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT};
  const Buffer from = scene.buffer("from", spec);
  const Buffer to = scene.buffer("to", spec);
  scene.update(from, sequence(256)).fill(to, 69);
  const auto viewOf = [&](const Buffer& buffer, VkFormat format) {
    return scene.create(
        vkCreateBufferView, vkDestroyBufferView,
        {VK_STRUCTURE_TYPE_BUFFER_VIEW_CREATE_INFO, nullptr, 0, buffer.handle, format, 256, VK_WHOLE_SIZE});
  };
  const std::array views{viewOf(from, VK_FORMAT_R32_UINT), viewOf(to, VK_FORMAT_R32G32B32A32_UINT)};
  const std::array types{VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER};
  VkDescriptorSetLayout layout = setLayout(scene, {{0, types[0], 1}, {1, types[1], 1}});
  VkDescriptorSet set = descriptorSet(scene, layout);
  for (uint32_t i = 0; i < views.size(); ++i) {
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, i, 0, 1, types.at(i), nullptr, nullptr, &views.at(i)};
    vkUpdateDescriptorSets(scene.device(), 1, &write, 0, nullptr);
  }
  scene.dispatch(computePipeline(scene, withLines(R"(
layout(local_size_x = 4) in;
layout(binding = 0) uniform usamplerBuffer from;
layout(binding = 1, rgba32ui) writeonly uniform uimageBuffer to;
void main() {
  int i = int(gl_GlobalInvocationID.x);
  imageStore(to, i, uvec4(texelFetch(from, 2 * i).x, texelFetch(from, 2 * i + 1).x, 0, 0));
})"),
                                 layout),
                 set);
  Trace trace = scene.captureAndOpen();
  const uint32_t word = 64 + (4 * 2) + 1;
  REQUIRE(trace.words("to").at(word) == 69);

  const ValueOrigin origin = ofWord(trace, "to", word).at(0);
  CHECK(origin.invocation.value_or(protocol::ShaderInvocation{}).invocation == Words{2, 0, 0});
  CHECK(inputsOf(origin) == Strings{"from[5]=69, 0, 0, 1 value, from bytes 276 to 279"});
  CHECK(ofWord(trace, "to", 64 + 16).at(0).kind == OriginKind::Clear);
  trace.words("to");
}

TEST_CASE("a channel depends on what the write mask, the blend factors and the format let through") {
  Scene scene;
  const Image target = scene.colorImage("target");
  const Image narrow = scene.colorImage("narrow", {.format = VK_FORMAT_R8_UNORM});
  const Buffer values = scene.bufferOf("values", {1, 2, 3, 4});
  const std::string shader = withLines(R"(
layout(binding = 0) readonly buffer In { uint r, g, b, a; };
layout(location = 0) out vec4 color;
void main() { color = vec4(r, g, b, a) / 8; })");
  const auto column = [&](uint32_t x, VkBlendFactor source, VkBlendFactor held, VkColorComponentFlags mask = 0xf) {
    return Draw{
        .rect = {x, 0, 1, 1}, .fragment = shader, .bindings = {storage(values)}, .adjust = [=](GraphicsState& state) {
          state.blend.at(0) = {
              source != VK_BLEND_FACTOR_ONE, source,          held, VK_BLEND_OP_ADD, VK_BLEND_FACTOR_ONE,
              VK_BLEND_FACTOR_ZERO,          VK_BLEND_OP_ADD, mask};
        }};
  };
  scene.pass()
      .clear(target, kBlue)
      .draw(column(0, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ZERO, VK_COLOR_COMPONENT_G_BIT))
      .draw(column(1, VK_BLEND_FACTOR_DST_ALPHA, VK_BLEND_FACTOR_ZERO))
      .draw(column(2, VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA))
      .store(target);
  scene.pass().clear(narrow).draw(column(0, VK_BLEND_FACTOR_ONE, VK_BLEND_FACTOR_ZERO)).store(narrow);
  Trace trace = scene.captureAndOpen();

  CHECK(namesOf(ofPixel(trace, "target", {0, 0}).at(0)) == Strings{"target [0, 0] RBA", "g"});
  CHECK(ofChannels(trace, "target", {0, 0}, "RB").kind == OriginKind::Clear);
  CHECK(namesOf(ofChannels(trace, "target", {1, 0}, "R")) == Strings{"target [1, 0] A", "r"});
  CHECK(namesOf(ofChannels(trace, "target", {2, 0}, "B")) == Strings{"target [2, 0] B", "b", "a"});
  CHECK(namesOf(ofChannels(trace, "target", {2, 0}, "A")) == Strings{"a"});
  const ValueOrigin one = ofPixel(trace, "narrow", {0, 0}).at(0);
  CHECK(namesOf(one) == Strings{"r"});
  CHECK(one.value == text("{}", 32 / 255.0F));
  trace.words("target");
}

TEST_CASE("what a vertex or a fragment stores is traced to it, and an input that it interpolates anew is listed") {
  Scene scene({.features = [](Features& features) {
    features.core.vertexPipelineStoresAndAtomics = features.core.fragmentStoresAndAtomics =
        features.core.sampleRateShading = VK_TRUE;
  }});
  const Image target = scene.colorImage("target");
  const Image marks = scene.image("marks", {.usage = VK_IMAGE_USAGE_STORAGE_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT});
  const std::string head =
      "\nlayout(binding = 0) readonly buffer In { uint v[]; }; layout(binding = 1) writeonly buffer Out { uint o[]; };";
  const Draw draw{.vertex = withLines(head + R"(
layout(location = 0) out float shade;
void main() {
  o[gl_VertexIndex] = v[8 + gl_VertexIndex];
  shade = 0.5;
  gl_Position = vec4(gl_VertexIndex / 2 * 4 - 1, gl_VertexIndex % 2 * 4 - 1, 0.5, 1);
})"),
                  .fragment = withLines(head + R"(
layout(binding = 2, rgba8) writeonly uniform image2D marks;
layout(location = 0) in float shade;
layout(location = 0) out vec4 color;
void main() {
  ivec2 pixel = ivec2(gl_FragCoord.xy);
  if (pixel.y == 3) o[16 + pixel.x] = v[pixel.x];
  imageStore(marks, pixel.yx, vec4(v[pixel.y]) / 255);
  color = vec4(interpolateAtCentroid(shade));
})"),
                  .bindings = {storage(scene.bufferOf("in", sequence(16))), storage(scene.buffer("out", {.size = 128})),
                               storage(marks)},
                  .vertices = 3};
  scene.pass().clear(target).draw(draw).store(target);
  Trace trace = scene.captureAndOpen();
  const auto writer = [](const ValueOrigin& origin) {
    CHECK(origin.kind == OriginKind::Draw);
    return origin.invocation.value_or(protocol::ShaderInvocation{});
  };

  const ValueOrigin vertex = ofWord(trace, "out", 2).at(0);
  CHECK(writer(vertex).vertex == 2U);
  CHECK(namesOf(vertex) == Strings{"v[10]"});
  const ValueOrigin fragment = ofWord(trace, "out", 16 + 5).at(0);
  CHECK(writer(fragment).pixel == Words{5, 3});
  CHECK(namesOf(fragment) == Strings{"v[5]"});
  const ValueOrigin texel = ofPixel(trace, "marks", {7, 2}).at(0);
  CHECK(writer(texel).pixel == Words{2, 7});
  CHECK(namesOf(texel) == Strings{"v[7]"});
  CHECK(namesOf(ofPixel(trace, "target", {1, 1}).at(0)) == Strings{"shade"});
  trace.words("out");
}

TEST_CASE("what an invocation reads back after a barrier is not taken for its own") {
  Scene scene;
  scene.dispatch({withLines(R"(
layout(local_size_x = 2) in;
layout(binding = 0) coherent buffer Words { uint words[]; };
void main() {
  if (gl_LocalInvocationIndex == 0) words[0] = 1;
  groupMemoryBarrier(); barrier();
  if (gl_LocalInvocationIndex == 1) words[0] = 2;
  groupMemoryBarrier(); barrier();
  if (gl_LocalInvocationIndex == 0) words[1] = words[0];
})"),
                  {storage(scene.bufferOf("words", Words(2)))}});
  Trace trace = scene.captureAndOpen();
  const protocol::OriginInput read = ofWord(trace, "words", 1).at(0).inputs.at(0);
  CHECK(read.name + "=" + read.value == "words[0]=2");
  checkSays(read.doubt.value_or(""), "another invocation");
}

}  // namespace
}  // namespace vkscope::scenes
