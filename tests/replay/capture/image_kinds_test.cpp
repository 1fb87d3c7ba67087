// Planar, cube and 3D images, and images that are viewed in another format, are carried in and replay.
#include <algorithm>

#include "tests/scenes/special_images.h"
#include "tests/scenes/two_frames.h"

namespace vkscope::scenes {
namespace {

constexpr VkFormat kRgba = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkImageAspectFlags kColor = VK_IMAGE_ASPECT_COLOR_BIT;
constexpr VkImageUsageFlags kDrawnAndSampled = ImageSpec().usage | VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT;
constexpr size_t kTexels = size_t{kSide} * kSide;

TEST_CASE("each face of a cube is carried in, and one is drawn again") {
  Scene scene(startOrMiddle({}));
  const Image faces = flaggedImage(scene, "cube", {.format = kRgba, .layers = 6, .usage = kDrawnAndSampled},
                                   VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT);
  const Image cube = viewed(scene, faces, VK_IMAGE_VIEW_TYPE_CUBE, kRgba, faces.whole());
  const Image fourth = viewed(scene, faces, VK_IMAGE_VIEW_TYPE_2D, kRgba, {kColor, 0, 1, 3, 1});
  const Buffer seen = scene.buffer("seen", {.size = 24});
  for (uint32_t face = 0; face < 6; ++face) scene.upload(faces, painted(kBlack + face), {.layer = face});
  scene.endFrame();
  scene.pass().clear(fourth, kRed).store(fourth);
  scene.dispatch({R"(
    layout(local_size_x = 6) in;
    layout(binding = 0) uniform samplerCube cube;
    layout(binding = 1) writeonly buffer Seen { uint seen[]; };
    void main() {
      const uint face = gl_LocalInvocationID.x;
      vec3 direction = vec3(0);
      direction[face / 2] = face % 2 == 0 ? 1 : -1;
      seen[face] = packUnorm4x8(textureLod(cube, direction, 0));
    })",
                  {sampled(cube), storage(seen)}});

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("seen") == Words{kBlack, kBlack + 1, kBlack + 2, kRed, kBlack + 4, kBlack + 5});
  trace.checkReplay();
  trace.checkSeeking({"seen", "cube"});
}

TEST_CASE("a pass that clears one slice of a 3D image keeps the others") {
  Scene scene(startOrMiddle({}));
  const Image volume =
      flaggedImage(scene, "volume", {.format = kRgba, .extent = {kSide, kSide, 3}, .usage = kDrawnAndSampled},
                   VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT);
  const Image middle = viewed(scene, volume, VK_IMAGE_VIEW_TYPE_2D, kRgba, {kColor, 0, 1, 1, 1});
  scene.upload(volume, sequence(3 * kTexels));
  scene.endFrame();
  scene.pass().clear(middle, kBlue).drawRect(kLeft, kRed).drawRect(kTop, kGreen).store(middle);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("volume") ==
        joined({sequence(kTexels), painted(kBlue, {{kLeft, kRed}, {kTop, kGreen}}), sequence(kTexels, 2 * kTexels)}));
  trace.checkReplay();
  trace.checkSeeking({"volume"});
}

TEST_CASE("a shader rewrites a compressed block, and an sRGB texel, through views of other formats") {
  Scene scene(startOrMiddle({.features = [](Features& features) { features.core.textureCompressionBC = VK_TRUE; }}));
  constexpr VkImageCreateFlags kMutable = VK_IMAGE_CREATE_MUTABLE_FORMAT_BIT | VK_IMAGE_CREATE_EXTENDED_USAGE_BIT;
  constexpr VkImageUsageFlags kUsage = ImageSpec().usage | VK_IMAGE_USAGE_STORAGE_BIT;
  const Image compressed =
      flaggedImage(scene, "compressed", {.format = VK_FORMAT_BC1_RGB_UNORM_BLOCK, .extent = {8, 4, 1}, .usage = kUsage},
                   kMutable | VK_IMAGE_CREATE_BLOCK_TEXEL_VIEW_COMPATIBLE_BIT);
  const Image srgb =
      flaggedImage(scene, "srgb", {.format = VK_FORMAT_R8G8B8A8_SRGB, .extent = {2, 1, 1}, .usage = kUsage}, kMutable);
  const VkImageViewUsageCreateInfo onlySampled{VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO, nullptr,
                                               VK_IMAGE_USAGE_SAMPLED_BIT};
  const auto as = [&](const Image& image, VkFormat format, const void* chain = nullptr) {
    return viewed(scene, image, VK_IMAGE_VIEW_TYPE_2D, format, image.whole(), chain);
  };
  const Image target = scene.colorImage("target", {.extent = {8, 1, 1}});
  // A block is two RGB565 colours, then indices that here all choose the first.
  scene.upload(compressed, {0xf800, 0, 0x001f, 0}).upload(srgb, {0x11223344, 0});
  scene.endFrame();
  scene.dispatch({R"(
    layout(binding = 0, rgba16ui) uniform uimage2D blocks;
    layout(binding = 1, r32ui) uniform uimage2D texels;
    void main() {
      imageStore(blocks, ivec2(1, 0), uvec4(0x07e0, 0, 0, 0));
      imageStore(texels, ivec2(1, 0), imageLoad(texels, ivec2(0)) + 1);
    })",
                  {storage(as(compressed, VK_FORMAT_R16G16B16A16_UINT)), storage(as(srgb, VK_FORMAT_R32_UINT))}});
  const Image decoded = as(compressed, compressed.format, &onlySampled);
  scene.pass().discard(target).draw(fetching(decoded)).store(target);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == joined({Words(4, kRed), Words(4, kGreen)}));
  CHECK(trace.words("compressed") == Words{0xf800, 0, 0x07e0, 0});
  CHECK(trace.words("srgb") == Words{0x11223344, 0x11223345});
  trace.checkReplay();
  trace.checkSeeking({"target", "compressed"});
}

constexpr VkFormat kPlanar = VK_FORMAT_G8_B8R8_2PLANE_420_UNORM;
constexpr std::array kPlanes{VK_IMAGE_ASPECT_PLANE_0_BIT, VK_IMAGE_ASPECT_PLANE_1_BIT};

// An 8×4 picture, with a conversion that changes no value, whose planes the program fills and a shader samples.
class PlanarScene : public Scene {
 public:
  enum class Kind : uint8_t { Whole, Disjoint, DisjointOnHost };

  PlanarScene(Options options, Kind kind) : Scene(withConversion(std::move(options))), kind_(kind) {
    const ImageSpec spec{.format = kPlanar, .extent = {8, 4, 1}, .preinitialized = kind == Kind::DisjointOnHost};
    if (kind == Kind::Whole) {
      picture_ = flaggedImage(*this, "picture", spec, 0);
    } else {
      picture_ = {spec, unboundImage(*this, spec, VK_IMAGE_CREATE_DISJOINT_BIT)};
      setName(VK_OBJECT_TYPE_IMAGE, picture_.handle, "picture");
      bindPlanes();
    }
    const VkSamplerYcbcrConversionInfo conversion{
        VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_INFO, nullptr,
        create(vkCreateSamplerYcbcrConversion, vkDestroySamplerYcbcrConversion,
               {.sType = VK_STRUCTURE_TYPE_SAMPLER_YCBCR_CONVERSION_CREATE_INFO, .format = kPlanar})};
    picture_ = viewed(*this, picture_, VK_IMAGE_VIEW_TYPE_2D, kPlanar, {kColor, 0, 1, 0, 1}, &conversion);
    constexpr auto kEdge = VK_SAMPLER_ADDRESS_MODE_CLAMP_TO_EDGE;
    sampler_ = create(vkCreateSampler, vkDestroySampler,
                      {.sType = VK_STRUCTURE_TYPE_SAMPLER_CREATE_INFO,
                       .pNext = &conversion,
                       .addressModeU = kEdge,
                       .addressModeV = kEdge,
                       .addressModeW = kEdge});
    change(spec.preinitialized ? VK_IMAGE_LAYOUT_PREINITIALIZED : VK_IMAGE_LAYOUT_UNDEFINED);
  }

  // Bytes that count up from `first`. Both planes have rows of eight.
  void fillPlane(uint32_t plane, uint8_t first) {
    const uint32_t rows = plane ? 2 : 4;
    const Words texels = sequence(size_t{rows} * 2, first * 0x01010101U + 0x03020100, 0x04040404);
    if (kind_ == Kind::DisjointOnHost) {
      const VkImageSubresource part{kPlanes.at(plane)};
      VkSubresourceLayout layout{};
      vkGetImageSubresourceLayout(device(), picture_.handle, &part, &layout);
      for (size_t row = 0; row < rows; ++row)
        std::copy_n(&texels[row * 2], 2, map({memories_.at(plane), layout.offset + row * layout.rowPitch}));
      return;
    }
    change(VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL);
    const VkBufferImageCopy region{.imageSubresource = {kPlanes.at(plane), 0, 0, 1},
                                   .imageExtent = {rows * 2, rows, 1}};
    vkCmdCopyBufferToImage(commandBuffer(), bufferOf("", texels).handle, picture_.handle, layout_, 1, &region);
  }

  void sample(const Buffer& seen) {
    change(VK_IMAGE_LAYOUT_GENERAL);
    VkDescriptorSetLayout layout =
        setLayout(*this, {{0, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT, &sampler_},
                          {1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}});
    Binding picture = sampled(picture_);
    picture.layout = layout_;
    dispatch(computePipeline(*this, R"(
      layout(local_size_x = 8, local_size_y = 4) in;
      layout(binding = 0) uniform sampler2D picture;
      layout(binding = 1) writeonly buffer Seen { uint seen[]; };
      void main() {
        seen[gl_LocalInvocationIndex] = packUnorm4x8(textureLod(picture, (gl_LocalInvocationID.xy + 0.25) / vec2(8, 4), 0));
      })",
                             layout),
             descriptorSet(*this, layout, {picture, storage(seen)}));
  }

  static Words expected(uint32_t firstLuma, uint32_t firstChroma) {
    Words texels;
    for (uint32_t i = 0; i < 32; ++i) {
      const uint32_t blue = firstChroma + i / 16 * 8 + i % 8 / 2 * 2;
      texels.push_back(kBlack | blue << 16 | (firstLuma + i) << 8 | (blue + 1));
    }
    return texels;
  }

 private:
  static Options withConversion(Options options) {
    options.features = [](Features& features) { features.vulkan11.samplerYcbcrConversion = VK_TRUE; };
    return options;
  }

  void bindPlanes() {
    std::array<VkBindImagePlaneMemoryInfo, 2> planes{};
    std::array<VkBindImageMemoryInfo, 2> binds{};
    for (size_t i = 0; i < kPlanes.size(); ++i) {
      memories_.at(i) = allocate(65536);
      planes.at(i) = {VK_STRUCTURE_TYPE_BIND_IMAGE_PLANE_MEMORY_INFO, nullptr, kPlanes.at(i)};
      binds.at(i) = {VK_STRUCTURE_TYPE_BIND_IMAGE_MEMORY_INFO, &planes.at(i), picture_.handle, memories_.at(i)};
    }
    require(vkBindImageMemory2(device(), countOf(binds), binds.data()), "vkBindImageMemory2");
  }

  // The planes of a disjoint image change one by one.
  void change(VkImageLayout to) {
    const VkImageLayout from = std::exchange(layout_, to);
    if (to == VK_IMAGE_LAYOUT_UNDEFINED || to == VK_IMAGE_LAYOUT_PREINITIALIZED) return;
    for (const VkImageAspectFlags aspect : kind_ == Kind::Whole ? Words{kColor} : Words{kPlanes[0], kPlanes[1]}) {
      const VkImageMemoryBarrier barrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                         .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                         .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                         .oldLayout = from,
                                         .newLayout = to,
                                         .image = picture_.handle,
                                         .subresourceRange = {aspect, 0, 1, 0, 1}};
      vkCmdPipelineBarrier(commandBuffer(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, 0,
                           0, nullptr, 0, nullptr, 1, &barrier);
    }
  }

  Kind kind_;
  Image picture_;
  std::array<VkDeviceMemory, 2> memories_{};
  VkSampler sampler_ = VK_NULL_HANDLE;
  VkImageLayout layout_ = VK_IMAGE_LAYOUT_UNDEFINED;
};

void checkPlanar(PlanarScene::Kind kind) {
  SKIP_WITHOUT(VK_KHR_SAMPLER_YCBCR_CONVERSION_EXTENSION_NAME);
  PlanarScene scene(startOrMiddle({}), kind);
  const Buffer seen = scene.buffer("seen", {.size = 128});
  scene.fillPlane(0, 10);
  scene.fillPlane(1, 100);
  scene.endFrame();
  scene.sample(seen);
  scene.submit();
  scene.fillPlane(1, 200);
  scene.sample(seen);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("seen", {.at = trace.paths(protocol::NodeKind::Dispatch).at(0)}) == PlanarScene::expected(10, 100));
  CHECK(trace.words("seen") == PlanarScene::expected(10, 200));
  CHECK(trace.words("picture", {.aspect = "plane1"}) == sequence(4, 0xcbcac9c8, 0x04040404));
  trace.checkReplay();
  trace.checkSeeking({"seen", "picture"});
}

TEST_CASE("a planar image is sampled through its conversion") { checkPlanar(PlanarScene::Kind::Whole); }
TEST_CASE("a planar image has memory, and a layout, for each plane") { checkPlanar(PlanarScene::Kind::Disjoint); }
TEST_CASE("the host writes each plane of a linear image") { checkPlanar(PlanarScene::Kind::DisjointOnHost); }

}  // namespace
}  // namespace vkscope::scenes
