// Images that a Scene's own functions cannot make.
#pragma once

#include "tests/scenes/image_info.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {

inline constexpr VkImageSubresourceLayers kFirstColor{VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1};

// It has no memory yet.
inline VkImage unboundImage(Scene& scene, const ImageSpec& spec, VkImageCreateFlags flags,
                            const void* chain = nullptr) {
  VkImageCreateInfo info = imageInfo(spec);
  info.pNext = chain;
  info.flags = flags;
  return scene.create(vkCreateImage, vkDestroyImage, info);
}

inline VkMemoryRequirements needsOf(const Scene& scene, VkImage image) {
  VkMemoryRequirements needs{};
  vkGetImageMemoryRequirements(scene.device(), image, &needs);
  return needs;
}

// It has no view.
inline Image flaggedImage(Scene& scene, const std::string& name, const ImageSpec& spec, VkImageCreateFlags flags) {
  Image image{spec, unboundImage(scene, spec, flags)};
  image.place.memory = scene.allocate(needsOf(scene, image.handle).size);
  require(vkBindImageMemory(scene.device(), image.handle, image.place.memory, 0), "vkBindImageMemory");
  scene.setName(VK_OBJECT_TYPE_IMAGE, image.handle, name);
  return image;
}

// The same image, with another view.
inline Image viewed(Scene& scene, Image image, VkImageViewType type, VkFormat format, VkImageSubresourceRange range,
                    const void* chain = nullptr) {
  image.view =
      scene.create(vkCreateImageView, vkDestroyImageView,
                   {VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO, chain, 0, image.handle, type, format, {}, range});
  return image;
}

}  // namespace vkscope::scenes
