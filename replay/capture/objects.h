// The program's Vulkan objects, as the layer knows them whether or not it is capturing.
#pragma once

#include <atomic>

#include <map>
#include <memory>
#include <mutex>
#include <shared_mutex>
#include <unordered_map>
#include <unordered_set>

#include "replay/api/structures.h"
#include "replay/base/error.h"
#include "replay/device/functions.h"
#include "replay/state/addresses.h"
#include "replay/state/images.h"
#include "replay/state/ranges.h"
#include "replay/state/submit.h"

namespace vkscope::capture {

using api::Id;
struct Device;
struct InputBlock;
struct Object;
struct Queue;
using ObjectRef = std::shared_ptr<Object>;

// What a record needs beside itself.
struct References {
  std::vector<ObjectRef> objects;
  std::vector<VkStructureType> unknownStructures;
};

// A call's record keeps alive the record of every object that it names. That one rule covers shader modules, layouts
// and render passes that the program has destroyed.
struct Retained {
  Retained(Device& device, const api::Record& live);

  References references;
  api::RecordCopy copy;
  uint32_t emittedIn = 0;  // The capture that has it.
};

// Unless said otherwise, members are guarded by the layer's lock.
struct Object : state::Object {
  virtual ~Object();

  uint64_t handle = 0;
  Device* device = nullptr;  // Kept alive by `made`.
  std::shared_ptr<Retained> made;
  std::atomic<bool> alive = true;  // It may be read without the lock.
  std::string name;
  std::atomic<uint64_t> address = 0;  // Once the program has asked for it. It may be read without the lock.
  uint32_t emittedIn = 0;
  uint32_t lastFrame = 0;  // See earlier_use.h.
  // A pool frees its children, and a swapchain its images.
  Object* owner = nullptr;
  std::unordered_set<Object*> children;

  template <class Handle>
  Handle as() const {
    return api::handleOf<Handle>(handle);
  }
};

struct Instance {
  VkInstance handle = VK_NULL_HANDLE;
  PFN_vkGetInstanceProcAddr lookUp = nullptr;
  device::Functions next;
  uint32_t version = VK_API_VERSION_1_0;
  bool hasProperties2 = false;
};

struct Device : Object {
  std::shared_ptr<const Instance> instance;
  VkPhysicalDevice physical = VK_NULL_HANDLE;
  PFN_vkGetDeviceProcAddr lookUp = nullptr;
  VkResult (*adopt)(VkDevice, void*) = nullptr;
  device::Functions next;
  VkPhysicalDeviceProperties properties{};
  VkPhysicalDeviceMemoryProperties memory{};
  std::vector<VkQueueFamilyProperties> families;
  std::string driver;
  std::vector<Queue*> queues;
  state::Addresses addresses;
  // Those being filled. Instances are built anew each frame, so they are kept apart from geometry, which stays.
  std::array<std::weak_ptr<InputBlock>, 2> inputBlocks;
  std::vector<VkFence> strayFences;  // Ours, and still pending when we stopped waiting for them.
  // By queue family: a command buffer of ours that lets the host see what earlier work wrote.
  std::map<uint32_t, VkCommandBuffer> hostBarriers;
  std::vector<VkCommandPool> ownPools;
};

struct Queue : Object {
  // Held around every use of the queue, so that the layer can use it from any thread. Whoever holds it does not wait
  // for the layer's lock.
  std::timed_mutex use;
  bool blocked = false;                           // Work on it waits for something that only the program can do.
  std::unordered_map<Id, uint64_t> highestWaits;  // For each timeline semaphore.
  std::vector<std::string> queueLabels;
  std::vector<std::string> commandLabels;
};

struct Pipeline : Object {
  Bytes groupHandles;
};

struct Memory : Object {
  VkMemoryPropertyFlags flags = 0;
  uint64_t size = 0;
  // While it is mapped, or for good when it is the program's own, imported.
  uint8_t* pointer = nullptr;
  state::Range window{};
  bool imported = false;
  uint64_t unmappedAt = 0;                         // On Director::clock.
  state::RangeMap<Id> holders;                     // The optimal image that last began afresh in each range.
  std::vector<std::weak_ptr<Object>> aliasImages;  // Those bound to it that were made with the alias flag.
  size_t addressedBuffers = 0;

  bool mappedSince(uint64_t time) const { return pointer || unmappedAt > time; }
};

// A buffer or an image.
struct Resource : Object {
  struct Plane {
    std::shared_ptr<Memory> memory;
    uint64_t offset = 0;
    uint64_t size = 0;
  };

  std::shared_ptr<Memory> memory;
  std::optional<state::Range> placement;
  std::map<VkImageAspectFlags, Plane> planes;  // Of a disjoint image, which has no `memory`.
  bool swapchain = false;
  uint32_t swapchainIndex = 0;
  bool acquired = false;
  std::optional<uint32_t> lastFamily;  // The queue family of the last barrier or render pass that changed its layout.
  bool readable = false;               // It can be the source of a copy to a buffer.
  VkImageUsageFlags usage = 0;         // Of an image, with what the layer added.
  state::Layouts layouts;              // As all the submits so far leave them.

  const VkImageCreateInfo& imageInfo() const { return *creation.as<api::CreateImage>().pCreateInfo; }
  // Resources with no memory of their own each count as one.
  Id memoryId() const { return memory ? memory->id : id; }
};

// Finds objects by handle and by id. It has its own lock, so that recording commands needs no other.
class Registry {
 public:
  // Insert after the driver creates, and erase before it destroys, since it may hand the handle out again at once.
  void insert(const ObjectRef& object);
  void erase(Object& object);

  // A driver may give equal objects one handle, which is good until it has been destroyed as often as it was created.
  // So it names the oldest of them, and destroying it takes the newest.
  enum class Among : bool { Oldest, Newest };
  ObjectRef find(const Device& device, VkObjectType type, uint64_t handle, Among which = Among::Oldest) const;
  template <class T, class Handle>
  std::shared_ptr<T> get(const Device& device, VkObjectType type, Handle handle) const {
    return std::static_pointer_cast<T>(find(device, type, api::idOf(handle)));
  }
  // Also one that is destroyed, while a record keeps it.
  ObjectRef find(Id id) const;
  // In the order of their creation.
  std::vector<ObjectRef> alive(const std::function<bool(const Object&)>& wanted) const;

  // By the handle of a device, or of one of its queues or command buffers.
  Device& deviceOf(uint64_t dispatchable) const;

 private:
  friend struct Object;

  struct Key {
    const Device* device;
    VkObjectType type;
    uint64_t handle;

    bool operator==(const Key&) const = default;
    size_t operator()(const Key& key) const { return key.handle ^ key.type; }
  };

  mutable std::shared_mutex mutex_;
  std::unordered_multimap<Key, ObjectRef, Key> byHandle_;
  std::unordered_map<Id, std::weak_ptr<Object>> byId_;
  std::unordered_map<void*, Device*> devices_;
};

Registry& registry();

// The loader's table, which a dispatchable object shares with its instance or device.
inline void* dispatchKeyOf(uint64_t dispatchable) { return *api::handleOf<void**>(dispatchable); }

// Turns the program's handles into ids, and collects what they name. A handle that we do not know becomes null.
class HandleTranslator : public api::Translator {
 public:
  HandleTranslator(Device& device, References& references) : device_(device), references_(references) {}

  uint64_t translate(VkObjectType type, uint64_t value, const api::Member& member) override;
  SubpassUse subpassUse(VkRenderPass renderPass, uint32_t subpass) override;
  void unknownStructure(VkStructureType type) override;

 private:
  Device& device_;
  References& references_;
};

// A view of the registry that keeps what it has given out.
class PinnedObjects final : public state::Objects {
 public:
  const ObjectRef& get(Id id) const;
  const state::Object* find(Id id) const override { return get(id).get(); }

 private:
  mutable std::unordered_map<Id, ObjectRef> pinned_;
};

}  // namespace vkscope::capture
