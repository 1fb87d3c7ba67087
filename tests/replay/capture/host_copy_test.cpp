// Host image copy: what it writes is in the trace as contents, and what it reads is checked.
#include <algorithm>

#include "tests/scenes/special_images.h"
#include "tests/scenes/two_frames.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

#ifdef VK_EXT_host_image_copy
constexpr const char* kExtension = VK_EXT_HOST_IMAGE_COPY_EXTENSION_NAME;
constexpr size_t kTexels = size_t{kSide} * kSide;

class HostScene : public Scene {
 public:
  explicit HostScene(const Options& options) : Scene(withHostCopy(options)) {}

  Image hostImage(const std::string& name, ImageSpec spec = {}) {
    spec.usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_HOST_TRANSFER_BIT_EXT;
    return colorImage(name, spec);
  }

  void change(const Image& image, VkImageLayout from, VkImageLayout to) {
    const VkHostImageLayoutTransitionInfoEXT info{
        VK_STRUCTURE_TYPE_HOST_IMAGE_LAYOUT_TRANSITION_INFO_EXT, nullptr, image.handle, from, to, image.whole()};
    REQUIRE(EXTENSION_FUNCTION(instance(), vkTransitionImageLayoutEXT)(device(), 1, &info) == VK_SUCCESS);
  }
  void change(const Image& image, VkImageLayout to) { change(image, std::exchange(layoutOf(image), to), to); }

  // The texels are wiped afterwards, so a trace that kept the pointer would have nothing.
  void put(const Image& image, Words texels, Rect rect = kAll, VkImageLayout layout = VK_IMAGE_LAYOUT_UNDEFINED) {
    const VkMemoryToImageCopyEXT region{.sType = VK_STRUCTURE_TYPE_MEMORY_TO_IMAGE_COPY_EXT,
                                        .pHostPointer = texels.data(),
                                        .imageSubresource = kFirstColor,
                                        .imageOffset = {int32_t(rect.x), int32_t(rect.y), 0},
                                        .imageExtent = {rect.width, rect.height, 1}};
    const VkCopyMemoryToImageInfoEXT copy{VK_STRUCTURE_TYPE_COPY_MEMORY_TO_IMAGE_INFO_EXT,
                                          nullptr,
                                          0,
                                          image.handle,
                                          layout ? layout : layoutOf(image),
                                          1,
                                          &region};
    REQUIRE(EXTENSION_FUNCTION(instance(), vkCopyMemoryToImageEXT)(device(), &copy) == VK_SUCCESS);
    std::ranges::fill(texels, 0);
  }

  Words get(const Image& image) {
    Words texels(kTexels);
    const VkImageToMemoryCopyEXT region{.sType = VK_STRUCTURE_TYPE_IMAGE_TO_MEMORY_COPY_EXT,
                                        .pHostPointer = texels.data(),
                                        .imageSubresource = kFirstColor,
                                        .imageExtent = image.extent};
    const VkCopyImageToMemoryInfoEXT copy{
        VK_STRUCTURE_TYPE_COPY_IMAGE_TO_MEMORY_INFO_EXT, nullptr, 0, image.handle, layoutOf(image), 1, &region};
    REQUIRE(EXTENSION_FUNCTION(instance(), vkCopyImageToMemoryEXT)(device(), &copy) == VK_SUCCESS);
    return texels;
  }

  void move(const Image& from, const Image& to) {
    const VkImageCopy2 region{VK_STRUCTURE_TYPE_IMAGE_COPY_2, nullptr, kFirstColor, {}, kFirstColor, {}, from.extent};
    const VkCopyImageToImageInfoEXT copy{.sType = VK_STRUCTURE_TYPE_COPY_IMAGE_TO_IMAGE_INFO_EXT,
                                         .srcImage = from.handle,
                                         .srcImageLayout = layoutOf(from),
                                         .dstImage = to.handle,
                                         .dstImageLayout = layoutOf(to),
                                         .regionCount = 1,
                                         .pRegions = &region};
    REQUIRE(EXTENSION_FUNCTION(instance(), vkCopyImageToImageEXT)(device(), &copy) == VK_SUCCESS);
  }

  void show(const Image& texture, const Image& target, const std::string& name) {
    pass(name).discard(target).draw(fetching(texture)).store(target);
  }

 private:
  static Options withHostCopy(Options options) {
    static VkPhysicalDeviceHostImageCopyFeaturesEXT feature{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_HOST_IMAGE_COPY_FEATURES_EXT, nullptr, VK_TRUE};
    options.extensions = {kExtension};
    options.features = [](Features& features) { features.vulkan13.pNext = &feature; };
    return options;
  }
};

TEST_CASE("each draw sees what host image copy had uploaded by then") {
  SKIP_WITHOUT(kExtension);
  HostScene scene(startOrMiddle({}));
  const Image texture = scene.hostImage("texture");
  const Image target = scene.colorImage("target");
  scene.change(texture, VK_IMAGE_LAYOUT_GENERAL);
  scene.put(texture, sequence(kTexels, kBlack));
  scene.change(texture, VK_IMAGE_LAYOUT_SHADER_READ_ONLY_OPTIMAL);
  scene.endFrame();
  scene.show(texture, target, "first");
  scene.submit();
  scene.change(texture, VK_IMAGE_LAYOUT_GENERAL);
  scene.put(texture, painted(kBlue));
  scene.put(texture, Words(kTexels / 4, kRed), kMiddle);
  scene.show(texture, target, "second");

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target", {.at = trace.paths(protocol::NodeKind::Draw).at(0)}) == sequence(kTexels, kBlack));
  CHECK(trace.words("target") == painted(kBlue, {{kMiddle, kRed}}));
  trace.checkReplay();
  trace.checkSeeking({"target", "texture"});
}

TEST_CASE("what the host reads, copies onward and overwrites of the GPU's result is checked and kept") {
  SKIP_WITHOUT(kExtension);
  HostScene scene(startOrMiddle({}));
  const Image drawn = scene.hostImage("drawn");
  const Image copied = scene.hostImage("copied");
  const Image target = scene.colorImage("target");
  scene.change(copied, VK_IMAGE_LAYOUT_GENERAL);
  scene.put(copied, painted(kWhite));
  scene.endFrame();
  scene.show(copied, target, "before");
  scene.pass().clear(drawn, kGreen).drawRect(kLeft, kRed).store(drawn);
  scene.barrier({{drawn, VK_IMAGE_LAYOUT_GENERAL}, {copied, VK_IMAGE_LAYOUT_GENERAL}});
  scene.submit();
  CHECK(scene.get(drawn) == painted(kGreen, {{kLeft, kRed}}));
  scene.move(drawn, copied);
  scene.put(drawn, Words(kTexels / 2, kBlue), kTop);
  scene.show(copied, target, "after");

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == painted(kGreen, {{kLeft, kRed}}));
  CHECK(trace.words("drawn") == painted(kGreen, {{kLeft, kRed}, {kTop, kBlue}}));
  CHECK(trace.checkReplay().resourcesVerified == 2);
  trace.checkSeeking({"target", "drawn", "copied"});
}

TEST_CASE("work that waits for the host sees a host copy made after it was submitted") {
  SKIP_WITHOUT(kExtension);
  // The validation layer takes a submit's layouts as changed when it is made, not when it runs.
  HostScene scene({.validation = Validation::Off});
  const Image texture = scene.hostImage("texture");
  const Image target = scene.colorImage("target");
  VkSemaphore ready = scene.timeline();
  scene.layoutOf(texture) = VK_IMAGE_LAYOUT_GENERAL;
  scene.show(texture, target, "waiting");
  scene.submit({.wait = {ready, 1}, .waitIdle = false});
  scene.change(texture, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
  scene.put(texture, sequence(kTexels, kBlue), kAll, VK_IMAGE_LAYOUT_GENERAL);
  scene.signalFromHost(ready, 1);
  scene.waitIdle();

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == sequence(kTexels, kBlue));
  trace.checkReplay();
  trace.checkSeeking({"target"});
}

TEST_CASE("the host changes an image that work has used, while other work waits") {
  SKIP_WITHOUT(kExtension);
  HostScene scene(startOrMiddle({}));
  const Image texture = scene.hostImage("texture");
  const Image target = scene.colorImage("target");
  VkSemaphore ready = scene.timeline();
  scene.endFrame();
  scene.pass().clear(texture, kBlue).store(texture);
  scene.submit();
  scene.submit({.wait = {ready, 1}, .waitIdle = false});
  scene.change(texture, VK_IMAGE_LAYOUT_GENERAL);
  scene.put(texture, Words(kTexels / 2, kRed), kLeft);
  scene.signalFromHost(ready, 1);
  scene.show(texture, target, "after");

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == painted(kBlue, {{kLeft, kRed}}));
  trace.checkReplay();
  trace.checkSeeking({"target", "texture"});
}
#else
TEST_CASE("host image copy") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_host_image_copy"); }
#endif

}  // namespace
}  // namespace vkscope::scenes
