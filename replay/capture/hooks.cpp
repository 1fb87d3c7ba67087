#include "replay/capture/hooks.h"

#include "replay/capture/earlier_use.h"
#include "replay/state/labels.h"

namespace vkscope::capture {
namespace {

using api::CallId;

ObjectRef makeObject(VkObjectType type) {
  switch (type) {
    case VK_OBJECT_TYPE_BUFFER:
    case VK_OBJECT_TYPE_IMAGE: return std::make_shared<Resource>();
    case VK_OBJECT_TYPE_COMMAND_BUFFER: return std::make_shared<CommandBuffer>();
    case VK_OBJECT_TYPE_DEVICE_MEMORY: return std::make_shared<Memory>();
    case VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR: return std::make_shared<Structure>();
    case VK_OBJECT_TYPE_PIPELINE: return std::make_shared<Pipeline>();
    case VK_OBJECT_TYPE_QUEUE: return std::make_shared<Queue>();
    default: return std::make_shared<Object>();
  }
}

Object* poolAmong(const References& references) {
  for (const ObjectRef& object : references.objects)
    if (object->type == VK_OBJECT_TYPE_COMMAND_POOL || object->type == VK_OBJECT_TYPE_DESCRIPTOR_POOL)
      return object.get();
  return nullptr;
}

// A buffer that outlives its memory has an address that another may be given.
void endAddresses(Object& object) {
  state::Addresses& addresses = object.device->addresses;
  if (object.address) {
    addresses.erase(object.id);
    if (object.type == VK_OBJECT_TYPE_BUFFER && static_cast<Resource&>(object).memory)
      --static_cast<Resource&>(object).memory->addressedBuffers;
  } else if (object.type == VK_OBJECT_TYPE_DEVICE_MEMORY && static_cast<Memory&>(object).addressedBuffers) {
    for (const ObjectRef& buffer : registry().alive([&](const Object& each) {
           return each.type == VK_OBJECT_TYPE_BUFFER && static_cast<const Resource&>(each).memory.get() == &object;
         }))
      addresses.erase(buffer->id);
  }
}

// A call that makes several pipelines or shaders gives those that it could, even when it fails for the others.
bool succeedsInPart(VkObjectType type) {
#ifdef VK_EXT_shader_object
  if (type == VK_OBJECT_TYPE_SHADER_EXT) return true;
#endif
  return type == VK_OBJECT_TYPE_PIPELINE;
}

uint64_t onCreate(const api::Record& call) { return createPatched(call, call, {}); }

// What a call destroys is its last argument of a handle's type.
uint64_t onDestroy(const api::Record& call) {
  Device& device = deviceOf(call);
  director().locked([&](Lock& lock) {
    const api::Member* target = nullptr;
    for (const api::Member& member : api::argumentsOf(call.call).members)
      if (api::typeOf(member).category == api::Category::Handle) target = &member;
    std::optional<Retained> logged;
    director().guard([&] {
      if (director().settled(lock)) logged.emplace(device, call);
    });
    api::visitHandles(call, [&](VkObjectType type, uint64_t handle, const api::Member& member) {
      if (const ObjectRef object =
              &member == target ? registry().find(device, type, handle, Registry::Among::Newest) : nullptr)
        release(*object);
    });
    // After the last checks of what it destroys, since a replay frees memory here too.
    if (logged && director().capture()) director().capture()->stream().call(*logged);
  });
  return device.next.invoke(call);
}

uint64_t onHostCall(const api::Record& call) {
  Device& device = deviceOf(call);
  const uint64_t result = device.next.invoke(call);
  if (director().isCapturing() && succeeded(call, result)) director().locked([&](Lock&) { logCall(device, call); });
  return result;
}

uint64_t onName(const api::Record& call) {
  Device& device = deviceOf(call);
  director().locked([&](Lock&) {
    const Retained retained(device, call);
    const std::optional<state::ObjectName> named = state::objectNameOf(retained.copy.record());
    const ObjectRef object = named ? registry().find(named->object) : nullptr;
    if (!named || !object) return;
    if (Capture* capture = director().capture()) capture->stream().call(retained);
    object->name = named->name;
  });
  return device.next.invoke(call);
}

std::array<Hook, api::kCallCount> chooseHooks() {
  std::array<Hook, api::kCallCount> hooks{};
  for (size_t id = 0; id < hooks.size(); ++id) {
    const api::Call& call = api::kAllCalls[id];
    if (!call.onDevice) continue;
    if (call.isCommand()) hooks[id] = onCommand;
    if (call.role == api::Role::Create) hooks[id] = onCreate;
    if (call.role == api::Role::Destroy) hooks[id] = onDestroy;
    if (call.role == api::Role::Host) hooks[id] = onHostCall;
  }
  const std::vector<NamedHook> names{{CallId::SetDebugUtilsObjectNameEXT, onName},
                                     {CallId::DebugMarkerSetObjectNameEXT, onName}};
  for (const auto& list : {names, addressHooks(), commandHooks(), descriptorHooks(), queueHooks(), resourceHooks()})
    for (const NamedHook& each : list) hooks[static_cast<size_t>(each.call)] = each.hook;
  return hooks;
}

const std::array<Hook, api::kCallCount>& hooks() {
  static const std::array<Hook, api::kCallCount> kHooks = chooseHooks();
  return kHooks;
}

[[gnu::noinline]] uint64_t enter(CallId call, const void* arguments) {
  return hooks()[static_cast<size_t>(call)]({call, call, arguments});
}

// Packs a call's arguments into its structure, so that one hook can serve many calls.
template <class Call, class Function>
struct EntryPoint;

template <class Call, class Result, class... Arguments>
struct EntryPoint<Call, Result(VKAPI_PTR*)(Arguments...)> {
  static VKAPI_ATTR Result VKAPI_CALL function(Arguments... arguments) {
    const Call call{arguments...};
    return (Result)enter(Call::kId, &call);  // NOLINT: one cast must serve void, numbers and function pointers.
  }

  // What onCommand does, with no look-up of the hook and no unpacking of the arguments.
  static VKAPI_ATTR Result VKAPI_CALL command(Arguments... arguments) {
    const device::Functions& next = logCommand(api::Record::of(Call{arguments...}));
    return next.call<Call>(arguments...);
  }

  static PFN_vkVoidFunction address(Hook hook) {
    if constexpr (requires { &Call::commandBuffer; })
      if (hook == onCommand) return reinterpret_cast<PFN_vkVoidFunction>(command);
    return reinterpret_cast<PFN_vkVoidFunction>(function);
  }
};

}  // namespace

PFN_vkVoidFunction entryPointOf(CallId call) {
  const Hook hook = hooks()[static_cast<size_t>(call)];
  if (!hook) return nullptr;
  switch (call) {
#define VKSCOPE_ENTRY_POINT(Call) \
  case CallId::Call: return EntryPoint<api::Call, api::Call::Function>::address(hook);
    VKSCOPE_EACH_VULKAN_CALL(VKSCOPE_ENTRY_POINT)
#undef VKSCOPE_ENTRY_POINT
    default: return nullptr;
  }
}

void adoptCreated(Device& device, const api::Record& call, const std::function<void(Object&)>& prepare,
                  const ObjectRef& object) {
  const api::Outputs outputs = api::outputsOf(call);
  // A queue is handed out again each time that the program asks for it.
  if (outputs.type == VK_OBJECT_TYPE_QUEUE && registry().find(device, outputs.type, outputs.handles[0])) return;

  const auto made = std::make_shared<Retained>(device, call);
  const std::span<const uint64_t> ids = api::outputsOf(made->copy.record()).handles;
  std::vector<ObjectRef> objects;
  for (uint32_t index = 0; index < outputs.handles.size(); ++index) {
    if (!outputs.handles[index]) continue;
    const ObjectRef& created = objects.emplace_back(object ? object : makeObject(outputs.type));
    api::edit(ids[index]) = ++director().lastId;
    static_cast<state::Object&>(*created) = {ids[index], outputs.type, index, made->copy.record()};
    created->handle = outputs.handles[index];
    created->device = &device;
    created->made = made;
    created->owner = poolAmong(made->references);
    if (prepare) prepare(*created);
    if (created->owner) created->owner->children.insert(created.get());
    registry().insert(created);
  }
  if (Capture* capture = director().capture()) capture->stream().created(*made, objects);
}

uint64_t createPatched(const api::Record& call, const api::Record& patched,
                       const std::function<void(Object&)>& prepare) {
  Device& device = deviceOf(call);
  const api::Outputs outputs = api::outputsOf(call);
  const auto partial =
      api::editItems(outputs.handles.data(), succeedsInPart(outputs.type) ? outputs.handles.size() : 0);
  // A layer that refuses the call may leave them as they were.
  std::ranges::fill(partial, 0);
  const uint64_t result = device.next.invoke(patched);
  if (succeeded(call, result) || std::ranges::any_of(partial, std::identity()))
    director().locked([&](Lock&) { adoptCreated(device, call, prepare); });
  return result;
}

void release(Object& object) {
  while (!object.children.empty()) release(**object.children.begin());
  // The object must be forgotten even if the capture fails here.
  director().guard([&] {
    if (Capture* capture = director().capture()) capture->retire(object);
  });
  if (object.owner) std::exchange(object.owner, nullptr)->children.erase(&object);
  if (object.type == VK_OBJECT_TYPE_COMMAND_BUFFER) static_cast<CommandBuffer&>(object).clear();
  if (object.type == VK_OBJECT_TYPE_SEMAPHORE && object.alive)
    for (Queue* queue : object.device->queues) queue->highestWaits.erase(object.id);
  if (object.type == VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR) static_cast<Structure&>(object).inputs.reset();
  endAddresses(object);
  if (object.type == VK_OBJECT_TYPE_DESCRIPTOR_SET) passOnMarks(object, director().sets);
  director().sets.erase(object.id);
  registry().erase(object);
}

void logCall(Device& device, const api::Record& call) {
  if (Capture* capture = director().capture()) capture->stream().call(Retained(device, call));
}

}  // namespace vkscope::capture
