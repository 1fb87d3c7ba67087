// Transfers replay, and every kind of subresource is carried in from before the capture.
#include <bit>

#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

constexpr VkImageLayout kSource = VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
constexpr VkImageLayout kDestination = VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL;

// Copies one subresource to the same one of a like image.
void copyImage(Scene& scene, const Image& from, const Image& to, Part part = {}) {
  scene.barrier({{from, kSource}, {to, kDestination}});
  const VkBufferImageCopy whole = regionOf(from, part);
  const VkImageCopy region{
      .srcSubresource = whole.imageSubresource, .dstSubresource = whole.imageSubresource, .extent = whole.imageExtent};
  vkCmdCopyImage(scene.commandBuffer(), from.handle, kSource, to.handle, kDestination, 1, &region);
}

TEST_CASE("fill, update and copy each change only their own range of a buffer") {
  Scene scene({.submits = "2"});
  const Buffer source = scene.bufferOf("source", sequence(16, 100));
  const Buffer result = scene.bufferOf("result", Words(16, 1));
  scene.submit();
  scene.fill(result, 2, 4, 8).update(result, {3, 4}, 16).barrier();
  const std::array<VkBufferCopy, 2> regions{{{0, 32, 8}, {60, 60, 4}}};
  vkCmdCopyBuffer(scene.commandBuffer(), source.handle, result.handle, countOf(regions), regions.data());

  Trace trace = scene.captureAndOpen();
  const Strings transfers = trace.paths(NodeKind::Transfer);
  REQUIRE(transfers.size() == 3);
  CHECK(trace.words("result", {.at = transfers[0]}) == joined({{1, 2, 2}, Words(13, 1)}));
  CHECK(trace.words("result") == Words{1, 2, 2, 1, 3, 4, 1, 1, 100, 101, 1, 1, 1, 1, 1, 115});
  trace.checkReplay();
}

TEST_CASE("a buffer's last contents are those that an alias gave it") {
  Scene scene;
  const Buffer first = scene.buffer("first");
  scene.fill(first, 1).fill(scene.buffer("second", {.place = first.place}), 2, 32);
  CHECK(scene.captureAndOpen().words("first") == joined({Words(8, 1), Words(8, 2)}));
}

TEST_CASE("a buffer whose size is no multiple of four is carried in and saved whole") {
  Scene scene({.submits = "2"});
  const Buffer source = scene.buffer("source", {.size = 7});
  const Buffer result = scene.buffer("result", {.size = 7});
  std::ranges::copy(Bytes{1, 2, 3, 4, 5, 6, 7}, reinterpret_cast<uint8_t*>(scene.map(source.place)));
  scene.unmap(source.place);
  scene.submit();
  scene.copy(source, result);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.bytes("result") == Bytes{1, 2, 3, 4, 5, 6, 7});
  trace.checkReplay();
}

TEST_CASE("a blit scales and mirrors what a clear and a copy made") {
  Scene scene;
  const Image small = scene.image("small", {.extent = {2, 1, 1}});
  const Image large = scene.image("large");
  scene.upload(small, {kRed, kGreen}).clear(large, kBlue).barrier({{small, kSource}});
  const VkImageSubresourceLayers color{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};
  const VkImageBlit region{color, {{0, 0, 0}, {2, 1, 1}}, color, {{kSide, kSide / 2, 0}, {0, kSide, 1}}};
  vkCmdBlitImage(scene.commandBuffer(), small.handle, kSource, large.handle, kDestination, 1, &region,
                 VK_FILTER_NEAREST);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("large", {.at = trace.paths(NodeKind::Transfer).at(1)}) == painted(kBlue));
  CHECK(trace.words("large") == painted(kRed, {{kLeft, kGreen}, {kTop, kBlue}}));
  trace.checkReplay();
}

TEST_CASE("every mip and layer is carried in, each in the layout that it had") {
  Scene scene({.submits = "2"});
  const Image image = scene.image("array", {.extent = {5, 4, 1}, .mips = 3, .layers = 2});
  const std::array<size_t, 3> texels{5 * 4, 2 * 2, 1};
  const auto contentsOf = [&](uint32_t mip, uint32_t layer) {
    return sequence(texels.at(mip), mip * 1000 + layer * 100);
  };
  for (uint32_t mip = 0; mip < 3; ++mip)
    for (uint32_t layer = 0; layer < 2; ++layer) scene.upload(image, contentsOf(mip, layer), {mip, layer});
  const VkImageMemoryBarrier change{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                    .srcAccessMask = VK_ACCESS_TRANSFER_WRITE_BIT,
                                    .dstAccessMask = VK_ACCESS_TRANSFER_READ_BIT,
                                    .oldLayout = kDestination,
                                    .newLayout = kSource,
                                    .image = image.handle,
                                    .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 1, VK_REMAINING_MIP_LEVELS, 1, 1}};
  vkCmdPipelineBarrier(scene.commandBuffer(), VK_PIPELINE_STAGE_TRANSFER_BIT, VK_PIPELINE_STAGE_TRANSFER_BIT, 0, 0,
                       nullptr, 0, nullptr, 1, &change);
  scene.submit();
  const VkImageCopy region{.srcSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 1, 1, 1},
                           .dstSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 1, 0, 1},
                           .extent = {2, 2, 1}};
  vkCmdCopyImage(scene.commandBuffer(), image.handle, kSource, image.handle, kDestination, 1, &region);

  Trace trace = scene.captureAndOpen();
  for (uint32_t mip = 0; mip < 3; ++mip)
    for (uint32_t layer = 0; layer < 2; ++layer)
      CHECK(trace.words("array", {.mip = mip, .layer = layer}) == contentsOf(mip, mip == 1 ? 1 : layer));
  trace.checkReplay();
}

TEST_CASE("a 3D image is carried in, with its mips") {
  Scene scene({.submits = "2"});
  const ImageSpec spec{.extent = {4, 2, 6}, .mips = 2};
  const Image source = scene.image("source", spec);
  const Image result = scene.image("result", spec);
  scene.upload(source, sequence(4 * 2 * 6)).upload(source, sequence(2 * 1 * 3, 500), {.mip = 1});
  scene.submit();
  copyImage(scene, source, result);
  copyImage(scene, source, result, {.mip = 1});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("result") == sequence(4 * 2 * 6));
  CHECK(trace.words("result", {.mip = 1}) == sequence(2 * 1 * 3, 500));
  trace.checkReplay();
}

TEST_CASE("depth and stencil are carried in, and tested against") {
  Scene scene({.submits = "2"});
  const Image both = scene.depthImage("both", {.format = VK_FORMAT_D32_SFLOAT_S8_UINT});
  const Image target = scene.colorImage("target");
  const auto stencil = [](VkStencilOpState operations) {
    return [operations](GraphicsState& state) {
      state.depthStencil.stencilTestEnable = VK_TRUE;
      state.depthStencil.front = state.depthStencil.back = operations;
    };
  };
  scene.clearDepth(both, 1, 3);
  scene.pass()
      .load(both)
      .store(both)
      .drawRect(kLeft, kWhite, 0.25F)
      .draw({.rect = kTop,
             .depth = 0.75F,
             .adjust = stencil({.passOp = VK_STENCIL_OP_REPLACE,
                                .compareOp = VK_COMPARE_OP_ALWAYS,
                                .writeMask = 0xff,
                                .reference = 9})});
  scene.submit();
  scene.pass().clear(target).load(both).store(target).store(both).draw(
      {.color = kRed, .adjust = stencil({.compareOp = VK_COMPARE_OP_EQUAL, .compareMask = 0xff, .reference = 3})});

  Trace trace = scene.captureAndOpen();
  const auto bits = [](float depth) { return std::bit_cast<uint32_t>(depth); };
  CHECK(trace.words("target") == painted(kRed, {{kTop, kBlack}, {kLeft, kBlack}}));
  CHECK(trace.words("both") == painted(bits(0.5F), {{kTop, bits(0.75F)}, {kLeft, bits(0.25F)}}));
  const Words marks = painted(3, {{kTop, 9}, {kLeft, 3}});
  CHECK(trace.bytes("both", {.aspect = "stencil"}) == Bytes(marks.begin(), marks.end()));
  CHECK(trace.bytes("stencil") == Bytes(marks.begin(), marks.end()));
  trace.checkReplay();
}

TEST_CASE("a compressed texture is carried in, down to mips smaller than a block") {
  Scene scene({.submits = "2", .features = [](Features& features) { features.core.textureCompressionBC = VK_TRUE; }});
  const Image texture =
      scene.image("texture", {.format = VK_FORMAT_BC1_RGB_UNORM_BLOCK, .extent = {8, 4, 1}, .mips = 3});
  const Image target = scene.colorImage("target", {.extent = {8, 1, 1}});
  // A block is two RGB565 colours, then indices that here all choose the first.
  const Words redThenBlue{0xf800, 0, 0x001f, 0};
  const Words green{0x07e0, 0};
  scene.upload(texture, redThenBlue).upload(texture, green, {.mip = 1}).upload(texture, green, {.mip = 2});
  scene.submit();
  scene.pass().discard(target).draw(fetching(texture)).store(target);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == joined({Words(4, kRed), Words(4, kBlue)}));
  CHECK(trace.words("texture") == redThenBlue);
  CHECK(trace.words("texture", {.mip = 2}) == green);
  trace.checkReplay();
}

}  // namespace
}  // namespace vkscope::scenes
