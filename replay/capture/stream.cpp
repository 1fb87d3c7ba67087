#include "replay/capture/stream.h"

#include <algorithm>

#include "replay/api/structures.h"
#include "replay/base/text.h"
#include "replay/capture/call_stacks.h"
#include "replay/capture/replayable.h"

namespace vkscope::capture {
namespace {

using api::handleOf;

uint32_t nextSerial() {
  static uint32_t serial = 0;
  return ++serial;
}

// It is alive, and so is all that holds its contents: a view's resource, and a resource's memory.
bool isWhole(const ObjectRef& object) {
  const auto isResource = [](const Object& each) {
    return each.type == VK_OBJECT_TYPE_BUFFER || each.type == VK_OBJECT_TYPE_IMAGE;
  };
  if (!object || !object->alive) return false;
  if (!isResource(*object))
    return std::ranges::all_of(object->made->references.objects,
                               [&](const ObjectRef& named) { return !isResource(*named) || isWhole(named); });
  const std::shared_ptr<Memory>& memory = static_cast<const Resource&>(*object).memory;
  return !memory || memory->alive;
}

}  // namespace

Stream::Stream(File file, const state::DescriptorSets& sets)
    : writer_(std::move(file)), sets_(sets), serial_(nextSerial()) {}

void Stream::include(const References& references) {
  for (const ObjectRef& object : references.objects) include(*object);
  for (const VkStructureType type : references.unknownStructures)
    note(text("The program chained a structure that vkscope does not know ({}). The driver got it; a replay will not.",
              api::valueName("VkStructureType", type)));
}

void Stream::include(Object& object) {
  if (std::exchange(object.emittedIn, serial_) == serial_) return;
  if (std::exchange(object.made->emittedIn, serial_) != serial_) {
    include(object.made->references);
    writer_.append({object.creation.call, api::CallId::TraceSetup, object.creation.arguments});
  }
  restoreState(object);
}

void Stream::call(const Retained& call) {
  include(call.references);
  if (isTakingStacks()) {
    for (const Module& module : modulesIfChanged(moduleLoads_))
      event(api::TraceModule{module.path.c_str(), module.bias});
    event(CallStack().event());
  }
  writer_.append(call.copy.record());
}

void Stream::created(Retained& call, std::span<const ObjectRef> objects) {
  call.emittedIn = serial_;
  this->call(call);
  for (const ObjectRef& object : objects) include(*object);
}

void Stream::placed(Resource& resource) {
  if (!resource.placement) return;
  if (resource.memory) include(*resource.memory);
  event(api::TracePlacement{resource.type, resource.id,
                            handleOf<VkDeviceMemory>(resource.memory ? resource.memory->id : 0), *resource.placement,
                            resource.swapchain});
  for (const auto& [aspect, plane] : resource.planes) {
    include(*plane.memory);
    event(api::TracePlanePlacement{
        handleOf<VkImage>(resource.id), handleOf<VkDeviceMemory>(plane.memory->id), {plane.offset, plane.size}});
  }
}

void Stream::addressed(Object& object) {
  include(object);
  // A buffer that has lost its memory still has its address, which another may have by now.
  const auto* buffer = object.type == VK_OBJECT_TYPE_BUFFER ? static_cast<Resource*>(&object) : nullptr;
  if (object.address && object.alive && !(buffer && buffer->memory && !buffer->memory->alive))
    event(api::TraceAddress{object.type, object.id, object.address});
}

void Stream::grouped(Pipeline& pipeline) {
  include(pipeline);
  if (const Bytes& handles = pipeline.groupHandles; !handles.empty())
    event(api::TraceGroupHandles{handleOf<VkPipeline>(pipeline.id), uint32_t(handles.size()), handles.data()});
}

void Stream::store(Structure& structure) {
  if (std::exchange(structure.storedIn, serial_) == serial_) return;
  include(structure);
  if (!structure.inputs) return;
  if (!structure.inputs->whole)
    return note(
        "An acceleration structure from before the capture was deserialized, or built from pointers to instances or "
        "from "
        "memory that vkscope could not copy, or came after 2 GiB of other inputs. A replay does not have it.");
  auto contents = structure.inputs->event.record().as<api::TraceStructureContents>();
  contents.structure = handleOf<VkAccelerationStructureKHR>(structure.id);
  contents.content = writer_.store(structure.inputs->bytes);
  event(contents);
}

void Stream::restoreState(Object& object) {
  auto* const device = handleOf<VkDevice>(object.device->id);
  if (!object.name.empty()) {
    const VkDebugUtilsObjectNameInfoEXT name{VK_STRUCTURE_TYPE_DEBUG_UTILS_OBJECT_NAME_INFO_EXT, nullptr, object.type,
                                             object.id, object.name.c_str()};
    setup(api::SetDebugUtilsObjectNameEXT{device, &name});
  }

  const bool takesMemory = object.type == VK_OBJECT_TYPE_BUFFER || object.type == VK_OBJECT_TYPE_IMAGE ||
                           object.type == VK_OBJECT_TYPE_DEVICE_MEMORY;
  if (takesMemory && !object.alive) event(api::TraceGone{object.type, object.id});
  if (takesShaderBinary(object.creation))
    note("The program gave shaders as binaries, which replay only on the same driver and have no known accesses.");
  if (object.type == VK_OBJECT_TYPE_DEVICE) {
    describe(*object.device);
  } else if (object.type == VK_OBJECT_TYPE_BUFFER || object.type == VK_OBJECT_TYPE_IMAGE) {
    placed(static_cast<Resource&>(object));
    addressed(object);
  } else if (object.type == VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR) {
    addressed(object);
  } else if (object.type == VK_OBJECT_TYPE_PIPELINE) {
    grouped(static_cast<Pipeline&>(object));
  } else if (const state::DescriptorSet* set = sets_.find(object.id)) {
    const auto exists = [](Id id) { return isWhole(registry().find(id)); };
    set->restore(object.id, exists, [&](const VkWriteDescriptorSet& write) {
      const api::UpdateDescriptorSets update{device, 1, &write};
      api::visitHandles(api::Record::of(update), [&](VkObjectType, Id id, const api::Member&) {
        if (const ObjectRef named = registry().find(id)) include(*named);
      });
      setup(update);
    });
  } else if (object.type == VK_OBJECT_TYPE_SEMAPHORE && object.alive &&
             state::initialValueOf(PinnedObjects(), object.id)) {
    VkSemaphoreSignalInfo signal{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, handleOf<VkSemaphore>(object.id)};
    object.device->next.call<api::GetSemaphoreCounterValue>(object.device->as<VkDevice>(), object.as<VkSemaphore>(),
                                                            &signal.value);
    setup(api::SignalSemaphore{device, &signal});
  }
}

void Stream::describe(const Device& device) {
  event(api::TraceDevice{handleOf<VkDevice>(device.id), device.instance->version, &device.properties, &device.memory,
                         device.driver.c_str(), static_cast<uint32_t>(device.families.size()), device.families.data()});
  if (isHiding())
    for (const std::string& name :
         unreplayableOn(device.instance->next, device.physical, device.instance->hasProperties2))
      event(api::TraceHidden{name.c_str()});
  std::string enabled;
  for (const std::string& name : unreplayableIn(*device.creation.as<api::CreateDevice>().pCreateInfo))
    enabled += (enabled.empty() ? "" : ", ") + name;
  if (!enabled.empty())
    note(text("The program enabled what vkscope cannot replay: {}. Work that uses it may be missing or wrong.",
              enabled));
}

void Stream::note(const std::string& text) {
  if (notes_.insert(text).second) event(api::TraceNote{text.c_str()});
}

void Stream::check(const Resource& resource, api::TraceEvidence evidence, const VkImageSubresource& subresource,
                   uint64_t offset, ByteSpan bytes, bool withContent) {
  const trace::Hash content = withContent ? writer_.store(bytes) : trace::Hash{};
  const std::vector<uint64_t> blocks = withContent ? std::vector<uint64_t>() : trace::blockHashesOf(bytes);
  event(api::TraceCheck{resource.type,
                        resource.id,
                        evidence,
                        subresource,
                        {offset, bytes.size()},
                        withContent ? &content : nullptr,
                        static_cast<uint32_t>(blocks.size()),
                        blocks.data()});
}

std::string nameForNote(const Resource& resource) {
  if (!resource.name.empty()) return text("\"{}\"", resource.name);
  return text("{}{}", resource.type == VK_OBJECT_TYPE_BUFFER ? "buffer" : "image", resource.id);
}

}  // namespace vkscope::capture
