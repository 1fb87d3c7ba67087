#include "replay/capture/objects.h"

#include <algorithm>

#include "replay/state/render_pass.h"

namespace vkscope::capture {

Retained::Retained(Device& device, const api::Record& live) {
  HandleTranslator translator(device, references);
  copy.assign(live, translator);
}

Object::~Object() {
  const std::unique_lock lock(registry().mutex_);
  registry().byId_.erase(id);
}

Registry& registry() {
  // Never destroyed, because the program may call Vulkan from its own static destructors.
  static auto* registry = new Registry;
  return *registry;
}

void Registry::insert(const ObjectRef& object) {
  const std::unique_lock lock(mutex_);
  byHandle_.emplace(Key{object->device, object->type, object->handle}, object);
  byId_.emplace(object->id, object);
  if (object->type == VK_OBJECT_TYPE_DEVICE) devices_[dispatchKeyOf(object->handle)] = object->device;
}

void Registry::erase(Object& object) {
  ObjectRef last;  // Let go after the lock, which its destructor takes.
  const std::unique_lock lock(mutex_);
  const auto [first, end] = byHandle_.equal_range(Key{object.device, object.type, object.handle});
  const auto found = std::find_if(first, end, [&](const auto& entry) { return entry.second.get() == &object; });
  if (found == end) return;
  last = std::move(found->second);
  byHandle_.erase(found);
  if (object.type == VK_OBJECT_TYPE_DEVICE) devices_.erase(dispatchKeyOf(object.handle));
  object.alive = false;
}

ObjectRef Registry::find(const Device& device, VkObjectType type, uint64_t handle, Among which) const {
  const std::shared_lock lock(mutex_);
  const auto [first, end] = byHandle_.equal_range(Key{&device, type, handle});
  if (first == end) return nullptr;
  const auto [oldest, newest] =
      std::ranges::minmax_element(first, end, {}, [](const auto& entry) { return entry.second->id; });
  // An image's handle comes twice only when a swapchain has taken it over from the one that it replaces.
  return (which == Among::Newest || type == VK_OBJECT_TYPE_IMAGE ? newest : oldest)->second;
}

ObjectRef Registry::find(Id id) const {
  const std::shared_lock lock(mutex_);
  const auto found = byId_.find(id);
  return found == byId_.end() ? nullptr : found->second.lock();
}

std::vector<ObjectRef> Registry::alive(const std::function<bool(const Object&)>& wanted) const {
  std::vector<ObjectRef> objects;
  const std::shared_lock lock(mutex_);
  for (const auto& [key, object] : byHandle_)
    if (wanted(*object)) objects.push_back(object);
  std::ranges::sort(objects, {}, [](const ObjectRef& object) { return object->id; });
  return objects;
}

Device& Registry::deviceOf(uint64_t dispatchable) const {
  const std::shared_lock lock(mutex_);
  return *devices_.at(dispatchKeyOf(dispatchable));
}

uint64_t HandleTranslator::translate(VkObjectType type, uint64_t value, const api::Member& member) {
  ObjectRef object = member.flags & api::Member::kOutput ? nullptr : registry().find(device_, type, value);
  if (!object) return 0;
  const Id id = object->id;
  if (!(member.flags & api::Member::kWeak)) references_.objects.push_back(std::move(object));
  return id;
}

api::Translator::SubpassUse HandleTranslator::subpassUse(VkRenderPass renderPass, uint32_t subpass) {
  const ObjectRef object = registry().find(device_, VK_OBJECT_TYPE_RENDER_PASS, api::idOf(renderPass));
  const state::RenderPass pass = object ? state::describeRenderPassObject(object->creation) : state::RenderPass{};
  if (subpass >= pass.subpasses.size()) return {false, false};
  const state::Subpass& used = pass.subpasses[subpass];
  return {std::ranges::any_of(used.colors, [](const auto& slot) { return slot.has_value(); }),
          used.depth || used.stencil};
}

void HandleTranslator::unknownStructure(VkStructureType type) {
  std::vector<VkStructureType>& unknown = references_.unknownStructures;
  if (type != VK_STRUCTURE_TYPE_LOADER_DEVICE_CREATE_INFO && std::ranges::find(unknown, type) == unknown.end())
    unknown.push_back(type);
}

const ObjectRef& PinnedObjects::get(Id id) const {
  const auto [place, isNew] = pinned_.try_emplace(id);
  if (isNew) place->second = registry().find(id);
  return place->second;
}

}  // namespace vkscope::capture
