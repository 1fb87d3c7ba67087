// Multisampled images are carried in from earlier frames, and checked, sample for sample.
#include <bit>

#include "tests/scenes/special_images.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

constexpr VkSampleCountFlagBits kSamples = VK_SAMPLE_COUNT_4_BIT;
constexpr uint32_t kTexels = kSide * kSide;
constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkImageLayout kDestination = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;
constexpr std::array<VkSampleMask, kSamples> kMasks{1, 2, 4, 8};

// Scattered bits, among them NaNs and denormals of every width, for each word of each sample.
uint32_t bitsAt(uint32_t sample, uint32_t texel, uint32_t word) {
  return ((sample * kTexels + texel) * 4 + word) * 2654435761U;
}

// The same in GLSL, for the sample that `onlySample` chose.
constexpr const char* kBits = R"(
  layout(location = 0) flat in vec4 shade;
  uvec4 bits() {
    const uint texel = uint(gl_FragCoord.y) * 16 + uint(gl_FragCoord.x);
    return ((uint(round(shade.r * 255)) * 256 + texel) * 4 + uvec4(0, 1, 2, 3)) * 2654435761u;
  })";

Draw onlySample(uint32_t sample, const std::string& main) {
  return {.color = sample, .fragment = kBits + main, .adjust = [sample](GraphicsState& state) {
            state.multisample.pSampleMask = &kMasks.at(sample);
            state.depthStencil.depthCompareOp = VK_COMPARE_OP_ALWAYS;
            state.depthStencil.stencilTestEnable = VK_TRUE;
            state.depthStencil.front = state.depthStencil.back = {.passOp = VK_STENCIL_OP_REPLACE,
                                                                  .compareOp = VK_COMPARE_OP_ALWAYS,
                                                                  .writeMask = 0xff,
                                                                  .reference = 0x55 * sample};
          }};
}

// The program's own read-back: four words for each texel of sample 0, then of sample 1, and so on.
Buffer fetchSamples(Scene& scene, const std::string& name, const Image& image, const char* sampler,
                    const char* toBits) {
  const Buffer samples = scene.buffer(name, {.size = VkDeviceSize{kSamples} * kTexels * 16});
  const std::string shader = text(R"(
    layout(local_size_x = 16) in;
    layout(binding = 0) uniform {} source;
    layout(binding = 1) writeonly buffer Samples {{ uvec4 samples[]; }};
    void main() {{
      const ivec3 at = ivec3(gl_GlobalInvocationID);
      samples[(at.z * 16 + at.y) * 16 + at.x] = {}(texelFetch(source, at.xy, at.z));
    }})",
                                  sampler, toBits);
  scene.dispatch({shader, {sampled(image), storage(samples)}, {}, {1, kSide, kSamples}});
  return samples;
}

Words firstOfEachFour(const Words& words) {
  Words firsts;
  for (size_t i = 0; i < words.size(); i += 4) firsts.push_back(words[i]);
  return firsts;
}

void copyLayer(Scene& scene, const Image& from, const Image& to) {
  scene.barrier({{from, kSource}, {to, kDestination}});
  const auto lastOf = [](const Image& image) { return regionOf(image, {.layer = image.layers - 1}).imageSubresource; };
  const VkImageCopy region{lastOf(from), {}, lastOf(to), {}, from.extent};
  vkCmdCopyImage(scene.commandBuffer(), from.handle, kSource, to.handle, kDestination, 1, &region);
}

TEST_CASE("every bit of every sample of a colour array is carried in, whatever its format") {
  struct Case {
    VkFormat format;
    VkFormat integers;  // Of the same size, through which the program puts any bits in, and takes them out.
    uint32_t bytes;
  };
  const std::array<Case, 7> cases{{{VK_FORMAT_R8_SINT, VK_FORMAT_R8_UINT, 1},
                                   {VK_FORMAT_R16_SFLOAT, VK_FORMAT_R16_UINT, 2},
                                   {VK_FORMAT_R8G8B8A8_SRGB, VK_FORMAT_R32_UINT, 4},
                                   {VK_FORMAT_B10G11R11_UFLOAT_PACK32, VK_FORMAT_R32_UINT, 4},
                                   {VK_FORMAT_R32_SFLOAT, VK_FORMAT_R32_UINT, 4},
                                   {VK_FORMAT_R16G16B16A16_SFLOAT, VK_FORMAT_R32G32_UINT, 8},
                                   {VK_FORMAT_R32G32B32A32_SFLOAT, VK_FORMAT_R32G32B32A32_UINT, 16}}};
  const auto maskOf = [](const Case& each) { return each.bytes < 4 ? (1U << 8 * each.bytes) - 1 : ~0U; };
  Scene scene({.frames = "2"});
  std::vector<Image> subjects;
  for (const Case& each : cases) {
    const Image bits = scene.colorImage("", {.format = each.integers, .samples = kSamples});
    Pass& pass = scene.pass().discard(bits).store(bits);
    for (uint32_t sample = 0; sample < kSamples; ++sample)
      pass.draw(onlySample(
          sample, text("layout(location = 0) out uvec4 color; void main() {{ color = bits() & {}u; }}", maskOf(each))));
    subjects.push_back(scene.colorImage(text("subject {}", subjects.size()),
                                        {.format = each.format, .layers = 2, .samples = kSamples}));
    copyLayer(scene, bits, subjects.back());
  }
  scene.endFrame();
  for (size_t i = 0; i < cases.size(); ++i) {
    const Image bits = scene.colorImage("", {.format = cases.at(i).integers, .samples = kSamples});
    copyLayer(scene, subjects[i], bits);
    fetchSamples(scene, text("samples {}", i), bits, "usampler2DMS", "");
  }

  Trace trace = scene.captureAndOpen();
  for (size_t i = 0; i < cases.size(); ++i) {
    CAPTURE(i);
    Words expected;
    for (uint32_t at = 0; at < kSamples * kTexels; ++at)
      for (uint32_t word = 0; word < 4; ++word)
        expected.push_back(word * 4 < cases.at(i).bytes ? bitsAt(at / kTexels, at % kTexels, word) & maskOf(cases.at(i))
                                                        : word / 3);
    CHECK(trace.words(text("samples {}", i)) == expected);
  }
  CHECK(trace.words("subject 4", {.layer = 1}) == sequence(kTexels, 0, bitsAt(0, 1, 0)));
  CHECK(trace.checkReplay().resourcesVerified == 2 * cases.size());
  trace.checkSeeking({"subject 0"});
}

TEST_CASE("every sample of depth and stencil is carried in") {
  const std::array formats{VK_FORMAT_D16_UNORM, VK_FORMAT_D24_UNORM_S8_UINT, VK_FORMAT_D32_SFLOAT_S8_UINT};
  Scene scene({.frames = "2"});
  std::vector<Image> images;
  for (const VkFormat format : formats) {
    const Image& image =
        images.emplace_back(scene.depthImage(text("image {}", images.size()), {.format = format, .samples = kSamples}));
    Pass& pass = scene.pass().clear(image).store(image);
    for (uint32_t sample = 0; sample < kSamples; ++sample)
      pass.draw(onlySample(sample, "void main() { gl_FragDepth = float(bits().x >> 8) / 16777216; }"));
  }
  scene.endFrame();
  std::vector<Words> depths;
  for (size_t i = 0; i < images.size(); ++i) {
    const auto aspect = [&](VkImageAspectFlags one) {
      return viewed(scene, images[i], VK_IMAGE_VIEW_TYPE_2D, images[i].format, {one, 0, 1, 0, 1});
    };
    // A pass that stores them has the self-check compare them.
    scene.pass().load(images[i]).store(images[i]);
    if (i > 0) fetchSamples(scene, text("stencil {}", i), aspect(VK_IMAGE_ASPECT_STENCIL_BIT), "usampler2DMS", "");
    depths.push_back(scene.read(
        fetchSamples(scene, text("depth {}", i), aspect(VK_IMAGE_ASPECT_DEPTH_BIT), "sampler2DMS", "floatBitsToUint")));
  }

  Trace trace = scene.captureAndOpen();
  const Words stencil = joined({Words(kTexels, 0), Words(kTexels, 0x55), Words(kTexels, 0xaa), Words(kTexels, 0xff)});
  for (size_t i = 0; i < images.size(); ++i) {
    CAPTURE(i);
    CHECK(trace.words(text("depth {}", i)) == depths[i]);
    if (i > 0) CHECK(firstOfEachFour(trace.words(text("stencil {}", i))) == stencil);
  }
  Words exact;
  for (uint32_t texel = 0; texel < kTexels; ++texel)
    exact.push_back(std::bit_cast<uint32_t>(static_cast<float>(bitsAt(0, texel, 0) >> 8) / 0x1p24F));
  CHECK(trace.words("image 2") == exact);
  CHECK(trace.checkReplay().resourcesVerified == 8);
  trace.checkSeeking({"image 1"});
}

TEST_CASE("a frame draws on the samples that the last one left, and sample 0 can be saved") {
  Scene scene(startOrMiddle({}));
  const Image color = scene.colorImage("color", {.samples = kSamples, .usage = 0});
  const Image depth = scene.depthImage("z", {.samples = kSamples, .usage = 0});
  const Image target = scene.colorImage("target");
  const VkSampleMask firstAndLast = 0b1001;
  scene.pass("", PassStyle::Imageless)
      .clear(color, kBlack)
      .clear(depth)
      .store(color)
      .store(depth)
      .draw({.rect = kLeft, .color = kBlack | 200, .depth = 0.25F, .adjust = [&](GraphicsState& state) {
               state.multisample.pSampleMask = &firstAndLast;
             }});
  scene.endFrame();
  scene.pass().load(color).load(depth).drawRect(kAll, kBlack | 100).store(color).store(depth).resolve(color, target);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == painted(kBlack | 100, {{kLeft, kBlack | 150}}));
  CHECK(trace.words("color") == painted(kBlack | 100, {{kLeft, kBlack | 200}}));
  const test::TemporaryFolder folder;
  CHECK(trace.call<protocol::SaveResource>({.resource = "z", .file = folder / "z.png"}).warnings ==
        Strings{"z has 4 samples a pixel. This is sample 0."});
  CHECK(trace.checkReplay().resourcesVerified == 3);
  CHECK(trace.summary().preview.value().resource == "target");
  trace.checkSeeking({"color", "z", "target"});
}

}  // namespace
}  // namespace vkscope::scenes
