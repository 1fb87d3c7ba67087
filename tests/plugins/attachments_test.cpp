#include <bit>
#include <cmath>

#include "protocol/parts/attachments.h"
#include "protocol/parts/stepping.h"
#include "replay/image/picture.h"
#include "tests/plugins/read_png.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::GetPixel;
using protocol::GetThumbnail;
using protocol::GetTile;
using protocol::ListAttachments;
using protocol::NodeKind;

Words pixelsOf(const protocol::AttachmentPicture& shown) { return test::pixelsOfPng(shown.picture.data.bytes); }

// "R=1", "G=0" and so on.
Strings valuesOf(const protocol::PixelValue& pixel) {
  Strings values;
  for (size_t i = 0; i < pixel.channels.size(); ++i)
    values.push_back(pixel.channels[i] + "=" + pixel.values.at(i).text);
  return values;
}

TEST_CASE("attachments are listed, and shown as they are after each draw") {
  PassStyle style = PassStyle::Dynamic;
  SUBCASE("dynamic rendering") {}
  SUBCASE("render pass") { style = PassStyle::RenderPass; }
  Scene scene;
  // Here a slot's name comes before a debug name.
  const Image target = scene.colorImage("depth", {.format = VK_FORMAT_B8G8R8A8_UNORM});
  const Image depth = scene.depthImage("z");
  constexpr Color kClearBlue = kBlue & 0xffffff;
  scene.pass("main", style)
      .clear(target, kClearBlue)
      .clear(depth)
      .drawRect(kLeft, kRed, 0.5F)
      .drawRect(kTop, kGreen, 0.25F)
      .store(target);
  Trace trace = scene.captureAndOpen();
  const Strings draws = trace.paths(NodeKind::Draw);

  const auto attachments = trace.call<ListAttachments>({.at = draws[0]}).attachments;
  REQUIRE(attachments.size() == 2);
  CHECK(Strings{attachments[0].slot, attachments[0].resource, attachments[0].image.format} ==
        Strings{"color0", "depth", "VK_FORMAT_B8G8R8A8_UNORM"});
  CHECK(attachments[0].image.width == kSide);
  CHECK(attachments[0].samples == 1);
  CHECK(attachments[0].loadOp == protocol::LoadOp::Clear);
  CHECK(attachments[0].storeOp == protocol::StoreOp::Store);
  CHECK(Strings{attachments[1].slot, attachments[1].resource} == Strings{"depth", "z"});
  CHECK(attachments[1].storeOp == protocol::StoreOp::DontCare);

  CHECK(pixelsOf(trace.call<GetThumbnail>({.at = draws[1]})) == painted(kBlue, {{kLeft, kRed}, {kTop, kGreen}}));
  CHECK(pixelsOf(trace.call<GetThumbnail>({.at = draws[0]})) == painted(kBlue, {{kLeft, kRed}}));
  CHECK(pixelsOf(trace.call<GetThumbnail>({.at = draws[0], .alpha = true})) == painted(kClearBlue, {{kLeft, kRed}}));
  CHECK(pixelsOf(trace.call<GetThumbnail>({.at = draws[1], .maxHeight = 2})) == Words{kGreen, kGreen, kRed, kBlue});

  CHECK(pixelsOf(trace.call<GetTile>({.at = draws[1], .pixel = {7, 7}, .width = 3, .height = 2})) ==
        Words{kGreen, kGreen, kGreen, kRed, kBlue, kBlue});
  const auto corner = trace.call<GetTile>({.at = draws[1], .pixel = {14, 15}});
  CHECK(corner.picture.width == 2);
  CHECK(pixelsOf(corner) == Words{kBlue, kBlue});

  // Depth spans the two rectangles' 0.25 and 0.5 by itself, and the far plane is beyond white.
  const auto grey = [](uint32_t level) { return Color{0xff000000 | level * 0x010101}; };
  const auto fitted = trace.call<GetThumbnail>({.at = draws[1], .resource = "depth"});
  CHECK(fitted.range == std::vector{0.25, 0.5});
  CHECK(pixelsOf(fitted) == painted(grey(255), {{kTop, grey(0)}}));
  CHECK(pixelsOf(trace.call<GetTile>({.at = draws[1], .resource = "depth", .pixel = {0, 0}, .range = {{1.25, 0}}})) ==
        painted(grey(51), {{kLeft, grey(153)}, {kTop, grey(204)}}));
  CHECK(pixelsOf(trace.call<GetThumbnail>({.at = draws[0], .range = {{0, 5}}})) ==
        painted(0xff330000, {{kLeft, 0xff000033}}));
  CHECK_THROWS(trace.call<GetThumbnail>({.at = draws[0], .range = {{2, 2}}}));

  // A breakpoint on a write to an attachment stops at each draw.
  CHECK(trace
            .call<protocol::RunFrom>(
                {.from = draws[0], .motion = protocol::Motion::Forward, .breakpoints = {{{.write = "depth"}}}})
            .node.path == draws[1]);

  const auto red = trace.call<GetPixel>({.at = draws[1], .pixel = {7, 8}});
  CHECK(valuesOf(red) == Strings{"R=1", "G=0", "B=0", "A=1"});
  CHECK(red.hex == "0000ffff");
  CHECK(red.warnings.empty());
  CHECK(valuesOf(trace.call<GetPixel>({.at = draws[0], .resource = "depth", .pixel = {8, 7}})) == Strings{"D=1"});
  CHECK(valuesOf(trace.call<GetPixel>({.at = draws[1], .resource = "depth", .pixel = {8, 7}})) == Strings{"D=0.25"});
  CHECK(trace.call<GetPixel>({.at = draws[1], .resource = "z", .pixel = {0, 0}}).source.slot == "depth");
}

TEST_CASE("a multisampled attachment is shown through its resolve target, or else by its sample 0") {
  Scene scene;
  const ImageSpec multisampled{.samples = VK_SAMPLE_COUNT_4_BIT, .usage = 0};
  const Image samples = scene.colorImage("samples", multisampled);
  scene.pass()
      .clear(samples, kBlue)
      .clear(scene.depthImage("z", multisampled))
      .drawRect(kLeft, kRed)
      .drawRect(kRight, kGreen)
      .resolve(samples, scene.colorImage("resolved"));
  Trace trace = scene.captureAndOpen();
  const std::string draw = trace.paths(NodeKind::Draw).at(0);

  const auto attachments = trace.call<ListAttachments>({.at = draw}).attachments;
  REQUIRE(attachments.size() == 3);
  CHECK(attachments[0].samples == 4);
  CHECK(attachments[0].resolvedTo == "resolve0");
  for (const auto& name : std::vector<std::optional<std::string>>{std::nullopt, "color0", "samples"}) {
    const auto shown = trace.call<GetThumbnail>({.at = draw, .resource = name});
    CHECK(shown.source.resource == "resolved");
    CHECK(pixelsOf(shown) == painted(kBlue, {{kLeft, kRed}}));
  }
  const auto depth = trace.call<GetPixel>({.at = draw, .resource = "depth", .pixel = {0, 0}});
  CHECK(valuesOf(depth) == Strings{"D=0.5"});
  CHECK(depth.warnings == Strings{"z has 4 samples a pixel. This is sample 0."});
  CHECK(valuesOf(trace.call<GetPixel>({.at = draw, .resource = "depth", .pixel = {kSide - 1, 0}})) == Strings{"D=1"});
}

TEST_CASE("any image can be named, its values are exact, and what is wrong with a request is said") {
  Scene scene;
  const Image floats = scene.image("floats", {.format = VK_FORMAT_R32_SFLOAT, .extent = {4, 1, 1}});
  const auto bits = [](float value) { return std::bit_cast<uint32_t>(value); };
  scene.fill(scene.buffer("buffer"), 0).upload(floats, {bits(-1234.5F), bits(NAN), bits(-INFINITY), bits(0.1F)});
  Trace trace = scene.captureAndOpen();
  const Strings transfers = trace.paths(NodeKind::Transfer);
  const std::string& at = transfers.back();

  Strings values;
  for (uint32_t x = 0; x < 4; ++x)
    values.push_back(valuesOf(trace.call<GetPixel>({.at = at, .resource = "floats", .pixel = {x, 0}})).at(0));
  CHECK(values == Strings{"R=-1234.5", "R=\"NaN\"", "R=\"-Infinity\"", "R=0.10000000149011612"});
  for (int time = 0; time < 2; ++time)
    checkSays(trace.call<GetThumbnail>({.at = transfers[0], .resource = "floats"}).warnings.at(0), "undefined");

  CHECK(trace.call<ListAttachments>({.at = at}).total == 0);
  checkSays(trace.refusal<GetThumbnail>({.at = at}), "there are no attachments");
  checkSays(trace.refusal<GetThumbnail>({.at = ""}), "is empty");
  checkSays(trace.refusal<GetThumbnail>({.at = at, .resource = "buffer"}), "is a buffer");
  checkSays(trace.refusal<GetThumbnail>({.at = at, .resource = "color0"}), "no render pass");
  checkSays(trace.refusal<GetPixel>({.at = at, .resource = "floats", .pixel = {4, 0}}), "outside floats, which is 4×1");
  checkSays(trace.refusal<GetTile>({.at = at, .resource = "floats", .pixel = {0, 1}}), "outside");
  checkSays(trace.refusal<GetPixel>({.at = at, .resource = "floats", .pixel = {1}}), "must be [x, y]");
}

TEST_CASE("tiles and pixels at one node cost one replay on each device") {
  Scene scene;
  const Image target = scene.colorImage("target");
  scene.pass().clear(target, kBlue).drawRect(kLeft, kRed).drawRect(kAll, kGreen).store(target);
  test::Served served;
  served.call<protocol::OpenTrace>({.path = scene.capture()});
  const auto draws = served.call<protocol::ListActions>({}).nodes;
  served.call<GetThumbnail>({.at = draws[0].path});

  CHECK(served.call<protocol::UseDevice>({.device = "no such device"}).device == "no such device");
  checkSays(served.attempt<GetThumbnail>({.at = draws[0].path}).fault().message, "no such device");
  served.call<protocol::UseDevice>({});
  CHECK(pixelsOf(served.call<GetTile>({.at = draws[0].path, .pixel = {7, 15}, .width = 2})) == Words{kRed, kBlue});
  CHECK(served.call<GetPixel>({.at = draws[0].path, .pixel = {0, 0}}).hex == "ff0000ff");
  CHECK(served.workers().empty());
  CHECK(served.call<GetPixel>({.at = draws[1].path, .pixel = {0, 0}}).hex == "00ff00ff");
  CHECK(served.workers().size() == 1);
}

TEST_CASE("a texel's numbers follow its format") {
  // Of the right-hand pixel of two.
  const auto second = [](VkFormat format, const Words& words) {
    Strings values;
    for (const auto& channel : image::texelAt(format, {2, 1, 1}, bytesOf(words.data(), words.size()), 1, 0).channels)
      values.push_back(std::visit([&](auto value) { return text("{}={}", channel.name, value); }, channel.value));
    return values;
  };
  CHECK(second(VK_FORMAT_R8G8_SNORM, {0x7f800000}) == Strings{"R=-1", "G=1"});
  CHECK(second(VK_FORMAT_R16_SINT, {0xfffe0000}) == Strings{"R=-2"});
  CHECK(second(VK_FORMAT_R16_SFLOAT, {0xc1000000}) == Strings{"R=-2.5"});
  CHECK(second(VK_FORMAT_R64_UINT, {0, 0, ~0U, ~0U}) == Strings{"R=18446744073709551615"});
  CHECK(second(VK_FORMAT_A2B10G10R10_UINT_PACK32, {0, 2U << 30 | 700 << 20 | 6 << 10 | 5}) ==
        Strings{"R=5", "G=6", "B=700", "A=2"});
  CHECK(second(VK_FORMAT_E5B9G9R9_UFLOAT_PACK32, {0, 25U << 27 | 3 << 18 | 2 << 9 | 1}) ==
        Strings{"R=2", "G=4", "B=6"});
  CHECK(second(VK_FORMAT_X8_D24_UNORM_PACK32, {0, 0x12ffffff}) == Strings{"D=1"});
  CHECK(second(VK_FORMAT_G8B8G8R8_422_UNORM, {0x33ff0000}) == Strings{"R=0.2", "G=1", "B=0"});
}

}  // namespace
}  // namespace vkscope::scenes
