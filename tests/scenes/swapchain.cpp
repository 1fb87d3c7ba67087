#include "tests/scenes/swapchain.h"

#include "replay/base/text.h"

namespace vkscope::scenes {

Swapchain::Swapchain(Scene& scene, Listing listing) : scene_(scene), listing_(listing) {
  const VkHeadlessSurfaceCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_HEADLESS_SURFACE_CREATE_INFO_EXT};
  require(SCENE_FUNCTION(vkCreateHeadlessSurfaceEXT)(scene.instance(), &info, nullptr, &surface_),
          "vkCreateHeadlessSurfaceEXT");
  scene.own(surface_, [instance = scene.instance()](VkDevice, VkSurfaceKHR surface, const VkAllocationCallbacks*) {
    vkDestroySurfaceKHR(instance, surface, nullptr);
  });
  recreate({kSide, kSide});
}

void Swapchain::recreate(VkExtent2D extent) {
  VkSurfaceCapabilitiesKHR capabilities;
  require(vkGetPhysicalDeviceSurfaceCapabilitiesKHR(scene_.physicalDevice(), surface_, &capabilities),
          "vkGetPhysicalDeviceSurfaceCapabilitiesKHR");
  spec_ = {.format = VK_FORMAT_B8G8R8A8_UNORM,
           .extent = {extent.width, extent.height, 1},
           .usage = VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT};
  VkSwapchainKHR old = handle_;
  handle_ = scene_.create(vkCreateSwapchainKHR, vkDestroySwapchainKHR,
                          {.sType = VK_STRUCTURE_TYPE_SWAPCHAIN_CREATE_INFO_KHR,
                           .surface = surface_,
                           .minImageCount = capabilities.minImageCount,
                           .imageFormat = spec_.format,
                           .imageExtent = extent,
                           .imageArrayLayers = 1,
                           .imageUsage = spec_.usage,
                           .preTransform = VK_SURFACE_TRANSFORM_IDENTITY_BIT_KHR,
                           .compositeAlpha = VK_COMPOSITE_ALPHA_OPAQUE_BIT_KHR,
                           .presentMode = VK_PRESENT_MODE_FIFO_KHR,
                           .oldSwapchain = old});
  for (const Image& image : std::exchange(images_, {})) scene_.destroy(image);
  if (old) scene_.destroy(old);
  if (listing_ == Listing::AtOnce) listImages();
}

void Swapchain::listImages() {
  uint32_t count = 0;
  require(vkGetSwapchainImagesKHR(scene_.device(), handle_, &count, nullptr), "vkGetSwapchainImagesKHR");
  std::vector<VkImage> handles(count);
  require(vkGetSwapchainImagesKHR(scene_.device(), handle_, &count, handles.data()), "vkGetSwapchainImagesKHR");
  for (VkImage image : handles)
    images_.push_back(scene_.adopt(text("swapchain image {}", images_.size()), image, spec_));
}

Image Swapchain::acquire() {
  available_ = scene_.semaphore();
  require(vkAcquireNextImageKHR(scene_.device(), handle_, UINT64_MAX, available_, VK_NULL_HANDLE, &acquired_),
          "vkAcquireNextImageKHR");
  if (images_.empty()) listImages();
  return images_.at(acquired_);
}

void Swapchain::present() {
  VkSemaphore drawn = scene_.semaphore();
  scene_.barrier({{images_.at(acquired_), VK_IMAGE_LAYOUT_PRESENT_SRC_KHR}});
  scene_.submit({.wait = {available_}, .signal = {drawn}});
  const VkPresentInfoKHR info{.sType = VK_STRUCTURE_TYPE_PRESENT_INFO_KHR,
                              .waitSemaphoreCount = 1,
                              .pWaitSemaphores = &drawn,
                              .swapchainCount = 1,
                              .pSwapchains = &handle_,
                              .pImageIndices = &acquired_};
  require(vkQueuePresentKHR(scene_.queue(), &info), "vkQueuePresentKHR");
  scene_.waitIdle();
}

}  // namespace vkscope::scenes
