// A scene's device: it makes buffers, images and any other object, and destroys what is left when it closes.
#pragma once

#include <map>
#include <memory>
#include <optional>
#include <type_traits>
#include <utility>

#include "replay/base/bytes.h"
#include "tests/scenes/contents.h"
#include "tests/scenes/instance.h"

namespace vkscope::scenes {

// Only the test layer has the last two.
enum class MemoryKind : uint8_t { Coherent, NonCoherent, DeviceOnly };

// With no `memory`, a resource gets an allocation of its own: of this kind, if it can have that.
struct Placement {
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceSize offset = 0;
  MemoryKind kind = MemoryKind::Coherent;
};

struct BufferSpec {
  VkDeviceSize size = 64;
  VkBufferUsageFlags usage = VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT |
                             VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT |
                             VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_INDEX_BUFFER_BIT |
                             VK_BUFFER_USAGE_INDIRECT_BUFFER_BIT;
  Placement place;
};

struct Buffer : BufferSpec {
  VkBuffer handle = VK_NULL_HANDLE;
  VkDeviceSize footprint = 0;  // The bytes that the driver asked for.
};

struct ImageSpec {
  VkFormat format = VK_FORMAT_UNDEFINED;  // R8G8B8A8_UNORM, or D32_SFLOAT for a depth image.
  VkExtent3D extent{kSide, kSide, 1};     // More than one slice makes it 3D.
  uint32_t mips = 1;
  uint32_t layers = 1;
  VkSampleCountFlagBits samples = VK_SAMPLE_COUNT_1_BIT;
  VkImageUsageFlags usage =
      VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
  bool preinitialized = false;  // And linear, for the host to write.
  Placement place;
};

struct Image : ImageSpec {
  VkImage handle = VK_NULL_HANDLE;
  VkImageView view = VK_NULL_HANDLE;  // Of the whole image; null when its usage allows none.
  VkDeviceSize footprint = 0;

  VkImageSubresourceRange whole() const;
};

// One subresource. With no aspect: colour, else depth.
struct Part {
  uint32_t mip = 0;
  uint32_t layer = 0;
  VkImageAspectFlags aspect = 0;
};

// A copy between a whole subresource and tightly packed texels at the start of a buffer.
VkBufferImageCopy regionOf(const Image& image, Part part);

template <class Items>
uint32_t countOf(const Items& items) {
  return static_cast<uint32_t>(std::size(items));
}

class Device {
 public:
  Device(std::shared_ptr<Instance> instance, const Options& options);
  Device(const Device&) = delete;
  Device& operator=(const Device&) = delete;
  ~Device();

  VkInstance instance() const { return instance_->handle(); }
  VkPhysicalDevice physicalDevice() const { return instance_->physicalDevice(); }
  VkDevice device() const { return device_; }
  VkQueue queue() const { return queue_; }
  VkCommandPool commandPool() const { return commandPool_; }
  // For the command buffers that are begun, and the submits that are made, from now on.
  void useQueue(uint32_t family, uint32_t index = 0);

  // An empty name gives the resource none.
  Buffer buffer(const std::string& name, const BufferSpec& spec = {});
  Buffer bufferOf(const std::string& name, const Words& words);
  Image image(const std::string& name, ImageSpec spec = {});
  // These add the usage of an attachment.
  Image colorImage(const std::string& name, ImageSpec spec = {});
  Image depthImage(const std::string& name, ImageSpec spec = {});
  // Gives a name and a view to an image that was made elsewhere.
  Image adopt(const std::string& name, VkImage handle, const ImageSpec& spec);
  VkDeviceMemory allocate(VkDeviceSize size, MemoryKind kind = MemoryKind::Coherent, uint32_t allowedTypes = ~0U);
  // With the feature bufferDeviceAddress, every buffer has one.
  VkDeviceAddress addressOf(const Buffer& buffer) const;
  void setName(VkObjectType type, const void* handle, const std::string& name) const;

  // Maps the whole allocation until `unmap`.
  uint32_t* map(const Placement& place);
  void unmap(const Placement& place);
  // Through the mapping if there is one, else through a brief one. They neither flush nor invalidate.
  void write(const Buffer& buffer, const Words& words);
  Bytes peek(const Buffer& buffer);

  // Any other object: `create(vkCreateEvent, vkDestroyEvent, {.sType = VK_STRUCTURE_TYPE_EVENT_CREATE_INFO})`.
  template <class Info, class Handle>
  Handle create(VkResult (*make)(VkDevice, const Info*, const VkAllocationCallbacks*, Handle*),
                void (*unmake)(VkDevice, Handle, const VkAllocationCallbacks*),
                const std::type_identity_t<Info>& info) {
    Handle handle = VK_NULL_HANDLE;
    require(make(device_, &info, nullptr, &handle), "creating an object");
    return own(handle, unmake);
  }
  template <class Handle, class Unmake>
  Handle own(Handle handle, Unmake unmake) {
    owned_.push_back({.handle = handle, .destroy = [this, handle, unmake] { unmake(device_, handle, nullptr); }});
    return handle;
  }
  // The living object that was made for this key, else a new one from `make`, which must come from `create` or `own`.
  template <class Make>
  auto shared(const std::string& key, const Make& make) {
    using Handle = decltype(make());
    if (void* found = findShared(key)) return static_cast<Handle>(found);
    const Handle handle = make();
    owned_.back().key = key;
    return handle;
  }

  // Early, that is. A resource takes its view with it, and its memory if that is its own.
  void destroy(const void* handle);
  void destroy(const Buffer& buffer) { destroy(buffer.handle); }
  void destroy(const Image& image) { destroy(image.handle); }

  // Where the commands recorded so far leave the whole image. Raw commands that change it should assign to this.
  VkImageLayout& layoutOf(const Image& image) { return layouts_[image.handle]; }

 protected:
  // Waits for the queue, and destroys every object and the device.
  void close();
  const std::shared_ptr<Instance>& sharedInstance() const { return instance_; }

 private:
  struct Owned {
    void* handle = nullptr;
    std::function<void()> destroy;
    const void* goesWith = nullptr;
    std::string key;
  };

  void* findShared(const std::string& key) const;
  void placeIfNeeded(Placement& place, const VkMemoryRequirements& needs, const void* resource);

  std::shared_ptr<Instance> instance_;
  VkDevice device_ = VK_NULL_HANDLE;
  VkQueue queue_ = VK_NULL_HANDLE;
  VkCommandPool commandPool_ = VK_NULL_HANDLE;
  bool addressed_ = false;
  std::vector<Owned> owned_;
  std::map<const void*, uint8_t*> mappings_;
  std::map<VkImage, VkImageLayout> layouts_;
};

}  // namespace vkscope::scenes
