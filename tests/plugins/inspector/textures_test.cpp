// The parts of an image, how they are shown and searched, and the files that other programs read them from.
#include "protocol/parts/textures.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "protocol/parts/bindings.h"
#include "protocol/parts/pixel_history.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/special_images.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::FindTexel;
using protocol::GetTexel;
using protocol::GetTextureStatistics;
using protocol::GetTextureTile;
using protocol::NodeKind;
using protocol::SaveResource;
using Numbers = std::vector<double>;

constexpr Color kMagenta = kRed | kBlue;
constexpr Color kCyan = kGreen | kBlue;
constexpr std::array<VkSampleMask, 4> kSampleMasks{1, 2, 4, 8};
// BC1: in each row red, then blue three times.
constexpr std::array<uint32_t, 2> kRedAndBlue{0x001ff800, 0x54545454};

Words tileOf(Trace& trace, const GetTextureTile::Params& params) {
  return test::pixelsOfPng(trace.call<GetTextureTile>(params).picture.data.bytes);
}

Strings textsOf(const std::vector<protocol::Json>& values) {
  Strings texts;
  for (const protocol::Json& value : values) texts.push_back(value.text);
  return texts;
}

Strings valuesOf(Trace& trace, const GetTexel::Params& params) { return textsOf(trace.call<GetTexel>(params).values); }

Color grey(uint32_t shade) { return kBlack | shade * 0x010101; }

void withBc(Features& features) { features.core.textureCompressionBC = VK_TRUE; }

// Sample N of the right half is N + 1 in red, N / 4 in depth, and 10 + N in stencil.
void drawSamples(Scene& scene) {
  const Image color = scene.colorImage("samples", {.samples = VK_SAMPLE_COUNT_4_BIT});
  const Image depth = scene.depthImage("z", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT, .samples = VK_SAMPLE_COUNT_4_BIT});
  Pass& pass = scene.pass().clear(color).store(color).clear(depth).store(depth);
  for (uint32_t sample = 0; sample < kSampleMasks.size(); ++sample)
    pass.draw(
        {.rect = kRight, .color = kBlack + sample + 1, .depth = float(sample) / 4, .adjust = [=](GraphicsState& state) {
           state.multisample.pSampleMask = &kSampleMasks.at(sample);
           state.depthStencil.stencilTestEnable = VK_TRUE;
           state.depthStencil.front = state.depthStencil.back = {.passOp = VK_STENCIL_OP_REPLACE,
                                                                 .compareOp = VK_COMPARE_OP_ALWAYS,
                                                                 .writeMask = 0xff,
                                                                 .reference = 10 + sample};
         }});
}

TEST_CASE("each mip, layer, slice and sample has its own texels, and one that is not there is refused") {
  Scene scene;
  const Image array = scene.image("array", {.format = VK_FORMAT_R32_UINT, .mips = 3, .layers = 6});
  scene.upload(array, sequence(64, 1000), {.mip = 1, .layer = 4}).upload(array, sequence(256));
  scene.upload(scene.image("volume", {.format = VK_FORMAT_R32_UINT, .extent = {4, 2, 3}}), sequence(24));
  drawSamples(scene);
  scene.fill(scene.buffer("buffer"), 1);
  Trace trace = scene.captureAndOpen();

  const auto described = trace.call<protocol::DescribeTexture>({.resource = "array"});
  CHECK(Words{described.mips, described.layers, described.samples, described.dimensions} == Words{3, 6, 1, 2});
  CHECK(described.aspects.at(0).numbers == "uint");
  const auto stencil = trace.call<protocol::DescribeTexture>({.resource = "stencil"});
  CHECK(stencil.aspect == "stencil");
  CHECK(stencil.aspects.at(0).image.format == "VK_FORMAT_D32_SFLOAT");
  CHECK(stencil.aspects.at(1).channels == Strings{"S"});

  CHECK(valuesOf(trace, {.resource = "array", .mip = 1, .layer = 4, .pixel = {3, 2}}) == Strings{"1019"});
  CHECK(valuesOf(trace, {.resource = described.resourceId, .pixel = {3, 2}}) == Strings{"35"});
  CHECK(valuesOf(trace, {.resource = "volume", .slice = 2, .pixel = {1, 1}}) == Strings{"21"});
  CHECK(tileOf(trace, {.resource = "volume", .slice = 1, .pixel = Words{2, 1}}) == Words{grey(14), grey(15)});
  CHECK(tileOf(trace, {.resource = "color0", .sample = 2, .pixel = Words{7, 3}, .width = 2, .height = 1}) ==
        Words{kBlack, kBlack + 3});
  const auto depth = trace.call<GetTexel>({.resource = "depth", .sample = 3, .pixel = {9, 5}});
  CHECK(textsOf(depth.values) == Strings{"0.75"});
  CHECK(depth.hex == "0000403f");
  CHECK(textsOf(depth.samples.value().at(1)) == Strings{"0.25"});
  CHECK(valuesOf(trace, {.resource = "z", .aspect = "stencil", .sample = 1, .pixel = {9, 5}}) == Strings{"11"});

  const auto refusal = [&](const GetTexel::Params& params) { return trace.refusal<GetTexel>(params); };
  CHECK(refusal({.resource = "array", .mip = 3, .pixel = {0, 0}}) == "array has no mip 3: its mips are 0 to 2");
  CHECK(refusal({.resource = "array", .layer = 6, .pixel = {0, 0}}) == "array has no layer 6: its layers are 0 to 5");
  CHECK(refusal({.resource = "volume", .slice = 3, .pixel = {0, 0}}) ==
        "volume has no slice 3: the slices of mip 0 are 0 to 2");
  CHECK(refusal({.resource = "z", .sample = 4, .pixel = {0, 0}}) == "z has no sample 4: its samples are 0 to 3");
  CHECK(refusal({.resource = "array", .mip = 1, .pixel = {8, 0}}) ==
        "pixel [8, 0] is outside mip 1 of array, which is 8×8");
  CHECK(refusal({.resource = "buffer", .pixel = {0, 0}}) == "\"buffer\" is a buffer, which has no pixels");
  CHECK(trace.refusal<GetTextureTile>({.resource = "array", .channels = "G"}) ==
        "cannot show the channels \"G\": choose among R, which VK_FORMAT_R32_UINT has");
  trace.checkSeeking({"array", "samples"});
}

TEST_CASE("contents are as of the node, are replayed once, and say when they are undefined") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass("drawn").clear(target, kBlue).drawRect(kLeft, kRed).drawRect(kAll, kGreen).store(target);
  scene.pass("dropped").discard(target).drawRect(kLeft, kWhite);
  scene.upload(scene.image("half written", {.mips = 2}), painted(kRed));
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);

  const auto first = trace.call<GetTextureTile>({.at = draws[0], .resource = "color0"});
  CHECK(test::pixelsOfPng(first.picture.data.bytes) == painted(kBlue, {{kLeft, kRed}}));
  CHECK(first.source.passesRun == 1);
  CHECK(first.source.warnings.empty());
  CHECK(trace.call<GetTexel>({.at = draws[0], .resource = "target", .pixel = {1, 1}}).source.passesRun == 0);
  CHECK(trace.call<GetTextureStatistics>({.at = draws[0], .resource = "target"}).source.passesRun == 0);
  CHECK(tileOf(trace, {.at = draws[1], .resource = "target"}) == painted(kGreen));

  const auto sourceOf = [&](const GetTextureTile::Params& params) { return trace.call<GetTextureTile>(params).source; };
  CHECK(sourceOf({.at = draws[2], .resource = "target"}).warnings ==
        Strings{"This pass does not load target, so what it has not drawn yet is undefined."});
  CHECK(sourceOf({.at = trace.paths(NodeKind::Submit).at(0), .resource = "target"}).undefined);
  CHECK(sourceOf({.resource = "half written", .mip = 1}).undefined);
  CHECK_FALSE(sourceOf({.resource = "half written"}).undefined);
}

TEST_CASE("a tile shows the channels, range, exposure and side that are asked for") {
  Scene scene;
  scene.upload(scene.image("colours", {.extent = {1, 2, 1}}), {0x80402010, 0xff000060});
  scene.upload(scene.image("light", {.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 1, 1}}),
               wordsOfFloats({0.25F, NAN, INFINITY, -INFINITY}));
  Trace trace = scene.captureAndOpen();

  CHECK(tileOf(trace, {.resource = "colours"}) == Words{0xff402010, 0xff000060});
  CHECK(tileOf(trace, {.resource = "colours", .channels = "rgba", .flip = true}) == Words{0xff000060, 0x80402010});
  CHECK(tileOf(trace, {.resource = "colours", .channels = "RB"}) == Words{0xff400010, 0xff000060});
  CHECK(tileOf(trace, {.resource = "colours", .channels = "A"}) == Words{grey(0x80), kWhite});
  CHECK(tileOf(trace, {.resource = "colours", .channels = "R", .exposure = 1}) == Words{grey(0x20), grey(0xc0)});
  CHECK(tileOf(trace, {.resource = "colours", .channels = "R", .range = Numbers{1, 0}}) ==
        Words{grey(0xef), grey(0x9f)});
  // In sRGB, a quarter of the light is 137, and half of it 188.
  CHECK(tileOf(trace, {.resource = "light"}) == Words{grey(137), kMagenta, kYellow, kCyan});
  CHECK(tileOf(trace, {.resource = "light", .exposure = 1, .marks = false}) ==
        Words{grey(188), kBlack, kWhite, kBlack});
  CHECK(valuesOf(trace, {.resource = "light", .pixel = {3, 0}}) == Strings{"\"-Infinity\""});
}

TEST_CASE("in a large image, one NaN is seen in an overview, counted and found") {
  constexpr uint32_t kWidth = 1100;
  constexpr uint32_t kHeight = 1000;
  std::vector<float> values(size_t{kWidth} * kHeight, 0.25F);
  values[0] = 3.25F;
  values[1] = -2.75F;
  values[5 * kWidth + 700] = -INFINITY;
  values[990 * kWidth + 1090] = NAN;
  Scene scene;
  scene.upload(scene.image("large", {.format = VK_FORMAT_R32_SFLOAT, .extent = {kWidth, kHeight, 1}}),
               wordsOfFloats(values));
  Trace trace = scene.captureAndOpen();

  // The device takes the means of small squares, and the host those of large ones.
  for (const uint32_t side : {11U, 2U}) {
    const auto overview =
        trace.call<GetTextureTile>({.resource = "large", .width = side, .height = side, .whole = true});
    const uint32_t step = kWidth / side;
    REQUIRE(overview.step == step);
    Words expected(size_t{side} * ((kHeight + step - 1) / step), grey(137));
    expected[700 / step] = kCyan;
    expected.back() = kMagenta;
    CHECK(test::pixelsOfPng(overview.picture.data.bytes) == expected);
  }

  const auto statistics = trace.call<GetTextureStatistics>({.resource = "large", .bins = 3});
  const auto& red = statistics.channels.at(0);
  CHECK(statistics.range == Numbers{-2.75, 3.25});
  CHECK(red.histogram == std::vector<uint64_t>{1, values.size() - 4, 1});
  CHECK(red.mean.value_or(0) == doctest::Approx(0.25));
  CHECK(red.nans == 1);
  CHECK(red.infinities == 1);

  const auto find = [&](FindTexel::Params params) {
    params.resource = "large";
    const auto found = trace.call<FindTexel>(params);
    return joined({found.pixel.value_or(Words{}), {found.wrapped ? 1U : 0U}});
  };
  CHECK(find({}) == Words{700, 5, 0});
  CHECK(find({.after = Words{700, 5}}) == Words{1090, 990, 0});
  CHECK(find({.after = Words{1090, 990}}) == Words{700, 5, 1});
  CHECK(find({.after = Words{1090, 990}, .infinity = false}) == Words{1090, 990, 1});
  CHECK(find({.after = Words{700, 5}, .backwards = true}) == Words{1090, 990, 1});
}

TEST_CASE("the range that fits depth leaves out what was cleared, and a histogram keeps to its range") {
  Scene scene;
  const Image depth = scene.depthImage("z");
  scene.pass()
      .clear(scene.colorImage(""))
      .clear(depth)
      .store(depth)
      .drawRect(kLeft, kRed, 0.75F)
      .drawRect(kTop, kRed, 0.5F);
  Trace trace = scene.captureAndOpen();
  const auto statistics = trace.call<GetTextureStatistics>({.resource = "z", .bins = 2, .range = Numbers{0.4, 0.8}});
  CHECK(statistics.fit == Numbers{0.5, 0.75});
  CHECK(statistics.channels.at(0).maximum == 1);
  CHECK(statistics.channels.at(0).histogram == std::vector<uint64_t>{128, 64});
  CHECK_FALSE(trace.call<FindTexel>({.resource = "z"}).pixel);
}

TEST_CASE("a slot in a 3D image is the slice that is drawn to") {
  Scene scene;
  constexpr VkFormat kRgba = VK_FORMAT_R8G8B8A8_UNORM;
  const VkImageUsageFlags usage = ImageSpec().usage | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
  const Image volume = flaggedImage(scene, "volume", {.format = kRgba, .extent = {kSide, kSide, 3}, .usage = usage},
                                    VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT);
  const Image middle = viewed(scene, volume, VK_IMAGE_VIEW_TYPE_2D, kRgba, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 1, 1});
  scene.clear(volume, kGreen);
  scene.pass().clear(middle, kBlue).drawRect(kLeft, kRed).store(middle);
  Trace trace = scene.captureAndOpen();

  const auto described = trace.call<protocol::DescribeTexture>({.resource = "color0"});
  CHECK(Words{described.layer, described.slice, described.slotLayers.value_or(0)} == Words{0, 1, 1});
  const std::string draw = trace.paths(NodeKind::Draw).at(0);
  const auto bound = trace.call<protocol::DescribeResource>({.resource = "color0", .at = draw});
  CHECK(bound.slice == 1U);
  CHECK_FALSE(bound.layer);
  CHECK(tileOf(trace, {.resource = "color0"}) == painted(kBlue, {{kLeft, kRed}}));
  CHECK(tileOf(trace, {.resource = "volume"}) == painted(kGreen));
  const auto history = trace.call<protocol::GetPixelHistory>({.resource = "color0", .pixel = {1, 1}});
  CHECK(std::ranges::count(history.events, draw, &protocol::PixelEvent::node) == 1);
}

TEST_CASE("a planar image is also shown and saved as RGB, by the conversion of its view or else an assumed one") {
  SKIP_WITHOUT(VK_KHR_SAMPLER_YCBCR_CONVERSION_EXTENSION_NAME);
  Scene scene({.features = [](Features& features) { features.vulkan11.samplerYcbcrConversion = VK_TRUE; }});
  constexpr VkFormat kNv12 = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
  const auto make = [&](const std::string& name, const std::vector<Words>& planes) {
    const Image image = flaggedImage(scene, name, {.format = kNv12, .extent = {4, 2, 1}}, 0);
    scene.barrier({{image, VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL}});
    for (uint32_t plane = 0; plane < planes.size(); ++plane) {
      const VkBufferImageCopy region{.imageSubresource = {uint32_t{VK_IMAGE_ASPECT_PLANE_0_BIT} << plane, 0, 0, 1},
                                     .imageExtent = {4U >> plane, 2U >> plane, 1}};
      vkCmdCopyBufferToImage(scene.commandBuffer(), scene.bufferOf("", planes[plane]).handle, image.handle,
                             VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL, 1, &region);
    }
    return image;
  };
  // On the left black and white, in the narrow range. On the right BT.601's red, which is 81, 90, 240.
  make("video", {{0x5151eb10, 0x515110eb}, {0xf05a8080}});
  make("only luma", {{0, 0}});
  // In the full range BT.709's red is 54, 99, 255, and here Cr comes first.
  const Image photo = make("photo", {{0x3636ff00, 0x363600ff}, {0x63ff8080}});
  const VkSamplerYcbcrConversionInfo conversion{
      VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO, nullptr,
      scene.create(vkCreateSamplerYcbcrConversion, vkDestroySamplerYcbcrConversion,
                   {.sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO,
                    .format = kNv12,
                    .ycbcrModel = VK_SAMPLER_YCBCR_MODEL_CONVERSION_YCBCR_709,
                    .ycbcrRange = VK_SAMPLER_YCBCR_RANGE_ITU_FULL,
                    .components = {.r = VK_COMPONENT_SWIZZLE_B, .b = VK_COMPONENT_SWIZZLE_R}})};
  viewed(scene, photo, VK_IMAGE_VIEW_TYPE_2D, kNv12, {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}, &conversion);
  Trace trace = scene.captureAndOpen();

  const auto described = trace.call<protocol::DescribeTexture>({.resource = "video"});
  CHECK(described.aspect == "rgb");
  CHECK(described.aspects.size() == 3);
  // Eight bits cannot hold either red exactly.
  constexpr Color kNearlyRed = kRed - 1;
  const Words video{kBlack, kWhite, kNearlyRed, kNearlyRed, kWhite, kBlack, kNearlyRed, kNearlyRed};
  CHECK(tileOf(trace, {.resource = "video"}) == video);
  CHECK(tileOf(trace, {.resource = "video", .pixel = Words{1, 1}, .width = 2}) == Words{kBlack, kNearlyRed});
  CHECK(tileOf(trace, {.resource = "photo", .height = 1}) == Words{kBlack, kWhite, kNearlyRed, kNearlyRed});
  const auto sourceOf = [&](const char* name) { return trace.call<GetTextureTile>({.resource = name}).source; };
  const Strings assumed{"The trace does not say how video becomes RGB, so BT.601 in the narrow range is assumed."};
  CHECK(sourceOf("video").warnings == assumed);
  CHECK(sourceOf("photo").warnings.empty());
  CHECK_FALSE(sourceOf("video").undefined);
  CHECK(sourceOf("only luma").undefined);

  const test::TemporaryFolder folder;
  const auto saved = trace.call<SaveResource>({.resource = "video", .file = folder / "a.png", .aspect = "rgb"});
  CHECK(test::pixelsOfPng(readFile(saved.file)) == video);
  CHECK(saved.subresource == "rgb");
  CHECK(saved.warnings == assumed);
  CHECK(trace.words("video") == Words{0x5151eb10, 0x515110eb});
}

// Images of several kinds, to be saved with the command line.
class Exports {
 public:
  // Gives the file's path.
  std::string save(const std::string& resource, const std::string& name, const Strings& flags = {}) const {
    Strings arguments{"save", trace_.path(), resource, "-o", folder_ / name};
    arguments.insert(arguments.end(), flags.begin(), flags.end());
    const Outcome outcome = runVkscope(arguments);
    REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
    return folder_ / name;
  }
  Trace& trace() { return trace_; }

 private:
  static Trace capture() {
    Scene scene({.features = withBc});
    scene.upload(scene.image("floats", {.format = VK_FORMAT_R32G32_SFLOAT, .extent = {1, 2, 1}}),
                 wordsOfFloats({1.5F, -2, INFINITY, 0.125F}));
    scene.upload(scene.image("halves", {.format = VK_FORMAT_R16G16_SFLOAT, .extent = {1, 1, 1}}), {0xc1003555});
    scene.upload(scene.image("bgra", {.format = VK_FORMAT_B8G8R8A8_SRGB, .extent = {2, 1, 1}}),
                 {0xffff3300, 0x330000ff});
    scene.upload(scene.image("volume", {.format = VK_FORMAT_R16_SINT, .extent = {2, 1, 2}}), {0xffff0001, 0x80000003});
    scene.upload(scene.image("hidden", {.format = VK_FORMAT_R8G8B8A8_UNORM, .extent = {1, 1, 1}}), {0x00808080});
    scene.upload(scene.image("ids", {.format = VK_FORMAT_R32_UINT, .extent = {1, 1, 1}}), {0xfffffffe});
    scene.upload(scene.image("bc1", {.format = VK_FORMAT_BC1_RGB_UNORM_BLOCK, .extent = {5, 1, 1}}),
                 {kRedAndBlue[0], kRedAndBlue[1], kRedAndBlue[0], kRedAndBlue[1]});
    drawSamples(scene);
    return scene.captureAndOpen();
  }

  test::TemporaryFolder folder_;
  Trace trace_ = capture();
};

std::string outputOf(const Strings& command) {
  const Outcome outcome = run(command);
  REQUIRE_MESSAGE(outcome.status == 0, outcome.errors);
  return outcome.output;
}

TEST_CASE("a CSV has a row for each texel, and raw bytes can be of one slice or sample") {
  Exports exports;
  const auto textOf = [](const std::string& file) {
    const Bytes bytes = readFile(file);
    return std::string(bytes.begin(), bytes.end());
  };
  CHECK(textOf(exports.save("floats", "a.csv")) == "x,y,R,G\r\n0,0,1.5,-2\r\n0,1,Infinity,0.125\r\n");
  CHECK(textOf(exports.save("volume", "a.CSV", {"--slice", "1"})) == "x,y,z,R\r\n0,0,1,3\r\n1,0,1,-32768\r\n");
  CHECK(wordsOf(readFile(exports.save("volume", "a.bin", {"--slice", "1"}))) == Words{0x80000003});
  CHECK(wordsOf(readFile(exports.save("samples", "a.bin", {"--sample", "2"}))) ==
        painted(kBlack, {{kRight, kBlack + 3}}));
  CHECK(exports.trace().refusal<SaveResource>({.resource = "z", .file = "unused.npy", .sample = 4}) ==
        "z has no sample 4: its samples are 0 to 3");
  CHECK(
      exports.trace().refusal<SaveResource>({.resource = "z", .file = "unused.npy", .flip = true}).find("for a .png") !=
      std::string::npos);
}

TEST_CASE("NumPy opens a saved image, with its shape, type and values") {
  if (run({"sh", "-c", "python3 -c 'import numpy'"}).status != 0) SKIP_TEST("NumPy is not installed");
  constexpr const char* kPrint = R"(
import numpy, sys
for a in map(numpy.load, sys.argv[1:]):
    print(a.dtype, a.shape, a.astype(float).round(6).ravel()[-8:].tolist()))";
  const Exports exports;
  CHECK(outputOf({"python3", "-c", kPrint, exports.save("floats", "floats.npy"), exports.save("bgra", "bgra.npy"),
                  exports.save("volume", "volume.npy"), exports.save("ids", "ids.npy"), exports.save("bc1", "bc1.npy"),
                  exports.save("z", "stencil.npy", {"--aspect", "stencil", "--sample", "3"})}) ==
        "float32 (2, 1, 2) [1.5, -2.0, inf, 0.125]\n"
        "float32 (1, 2, 4) [1.0, 0.2, 0.0, 1.0, 0.0, 0.0, 1.0, 0.2]\n"
        "int16 (2, 1, 2, 1) [1.0, -1.0, 3.0, -32768.0]\n"
        "uint32 (1, 1, 1) [4294967294.0]\n"
        "float32 (1, 5, 3) [0.0, 1.0, 0.0, 0.0, 1.0, 1.0, 0.0, 0.0]\n"
        "uint8 (16, 16, 1) [13.0, 13.0, 13.0, 13.0, 13.0, 13.0, 13.0, 13.0]\n");
}

TEST_CASE("a PNG that its alpha hides comes with a warning, and geometry is sent to OBJ") {
  Exports exports;
  Trace& trace = exports.trace();
  const std::string file = trace.path() + ".png";
  CHECK(trace.call<SaveResource>({.resource = "hidden", .file = file}).warnings.at(0).starts_with("Alpha hides"));
  CHECK(trace.call<SaveResource>({.resource = "hidden", .file = file, .channels = "RGB"}).warnings.empty());
  CHECK(trace.call<SaveResource>({.resource = "bgra", .file = file}).warnings.empty());
  CHECK(trace.refusal<SaveResource>({.resource = "outputs", .file = file}).ends_with("save them as .obj"));
}

TEST_CASE("ImageMagick opens a saved PNG, even of a compressed image") {
  if (!isOnPath("magick")) SKIP_TEST("ImageMagick is not installed");
  const Exports exports;
  const auto pixelsOf = [](const std::string& file) {
    const std::string bytes = outputOf({"magick", file, "-depth", "8", "rgba:-"});
    return wordsOf(bytesOf(bytes.data(), bytes.size()));
  };
  CHECK(pixelsOf(exports.save("bc1", "a.png")) == Words{kRed, kBlue, kBlue, kBlue, kRed});
  CHECK(pixelsOf(exports.save("bgra", "a.png")) == Words{0xff0033ff, 0x33ff0000});
  CHECK(pixelsOf(exports.save("volume", "a.png", {"--range", "-2", "3", "--flip"})) ==
        Words{kWhite, kBlack, grey(153), grey(51)});
}

TEST_CASE("OpenEXR's tools open a saved image, with its channels and values") {
  if (!isOnPath("exrmaketiled")) SKIP_TEST("OpenEXR's tools are not installed");
  const Exports exports;
  // Written again with no compression, a file ends with its rows, each with its channels in alphabetical order.
  const auto lastWords = [&](const std::string& resource, const std::string& channel, size_t count) {
    const std::string file = exports.save(resource, "a.exr");
    CHECK(outputOf({"exrheader", file}).find(channel) != std::string::npos);
    outputOf({"exrmaketiled", "-z", "none", file, file + ".exr"});
    const Bytes bytes = readFile(file + ".exr");
    return wordsOf(ByteSpan(bytes).last(count * 4));
  };
  CHECK(lastWords("floats", "G, 32-bit floating-point", 4) == wordsOfFloats({-2, 1.5F, 0.125F, INFINITY}));
  CHECK(lastWords("halves", "R, 16-bit floating-point", 1) == Words{0x3555c100});
  CHECK(lastWords("ids", "R, 32-bit unsigned integer", 1) == Words{0xfffffffe});
  CHECK(lastWords("bc1", "B, 32-bit floating-point", 5) == wordsOfFloats({1, 0, 0, 0, 1}));
  CHECK(lastWords("z", "Z, 32-bit floating-point", 9) == wordsOfFloats({1, 0, 0, 0, 0, 0, 0, 0, 0}));
  const Words light = lastWords("bgra", "A, 32-bit floating-point", 8);
  CHECK(std::bit_cast<float>(light[1]) == doctest::Approx(0.2));
  CHECK(std::bit_cast<float>(light[4]) == doctest::Approx(0.0331048));
}

}  // namespace
}  // namespace vkscope::scenes
