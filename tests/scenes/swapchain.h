// Real presents, to a headless surface. Ask `canPresent` first.
#pragma once

#include "tests/scenes/scene.h"

namespace vkscope::scenes {

// Its images are B8G8R8A8_UNORM, are named "swapchain image 0" and so on, and can only be colour attachments.
class Swapchain {
 public:
  enum class Listing : bool { AtOnce, AfterAcquire };

  explicit Swapchain(Scene& scene, Listing listing = Listing::AtOnce);

  // Replaces the swapchain, as a program does when its window is resized.
  void recreate(VkExtent2D extent);
  Image acquire();
  // Submits the scene's commands, and presents the acquired image once they are done.
  void present();

 private:
  void listImages();

  Scene& scene_;
  Listing listing_;
  ImageSpec spec_;
  VkSurfaceKHR surface_ = VK_NULL_HANDLE;
  VkSwapchainKHR handle_ = VK_NULL_HANDLE;
  std::vector<Image> images_;
  uint32_t acquired_ = 0;
  VkSemaphore available_ = VK_NULL_HANDLE;
};

}  // namespace vkscope::scenes
