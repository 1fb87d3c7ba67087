#include "replay/capture/capture.h"

#include "replay/api/structures.h"
#include "replay/capture/earlier_use.h"
#include "replay/capture/query_results.h"
#include "replay/device/build_sizes.h"
#include "replay/state/effects.h"

namespace vkscope::capture {
namespace {

using api::idOf;
using Kind = state::Access::Kind;

// Stands for them all among the objects that a submit has reached. No object has this id.
constexpr Id kEveryStructure = 0;

bool isResource(const Object& object) {
  return object.type == VK_OBJECT_TYPE_BUFFER || object.type == VK_OBJECT_TYPE_IMAGE;
}

bool hasLostMemory(const Resource& resource) {
  return (resource.memory && !resource.memory->alive) ||
         std::ranges::any_of(resource.planes, [](const auto& plane) { return !plane.second.memory->alive; });
}

bool isDevice(const Object& object) { return object.type == VK_OBJECT_TYPE_DEVICE; }
bool isDescriptorSet(const Object& object) { return object.type == VK_OBJECT_TYPE_DESCRIPTOR_SET; }

void writeEarlierUse(const Object& object, Stream& stream) {
  // Any shader may have reached a buffer through its address, so its last use is not known.
  if (isResource(object) && !object.address)
    stream.event(api::TraceEarlierUse{object.type, object.id, object.lastFrame});
  if (object.type != VK_OBJECT_TYPE_DEVICE_MEMORY) return;
  const auto& memory = static_cast<const Memory&>(object);
  stream.event(
      api::TraceMapping{api::handleOf<VkDeviceMemory>(memory.id), memory.pointer ? memory.window : state::Range{}});
}

// The specification now forbids setting an event after the submit that waits for it, but older programs do.
bool waitsForUnsetEvent(const api::Record& command, const PinnedObjects& objects, std::set<Id>& setByWork) {
  const bool sets = command.call == api::CallId::CmdSetEvent || command.call == api::CallId::CmdSetEvent2;
  if (!sets && command.call != api::CallId::CmdWaitEvents && command.call != api::CallId::CmdWaitEvents2) return false;
  bool unset = false;
  api::visitHandles(command, [&](VkObjectType type, Id id, const api::Member&) {
    const ObjectRef& event = objects.get(id);
    if (sets) setByWork.insert(id);
    if (type != VK_OBJECT_TYPE_EVENT || !event || setByWork.contains(id)) return;
    const bool deviceOnly = objects.infoOf<api::CreateEvent>(id)->flags & VK_EVENT_CREATE_DEVICE_ONLY_BIT;
    unset |= !deviceOnly && event->device->next.call<api::GetEventStatus>(event->device->as<VkDevice>(),
                                                                          event->as<VkEvent>()) == VK_EVENT_RESET;
  });
  return unset;
}

void findHandovers(const api::Record& command, std::unordered_map<Id, ImageUse>& uses) {
  const auto isOutside = [](uint32_t family) {
    return family == VK_QUEUE_FAMILY_EXTERNAL || family == VK_QUEUE_FAMILY_FOREIGN_EXT;
  };
  state::forEachImageBarrier(command, [&](const auto& barrier) {
    const bool takes = isOutside(barrier.srcQueueFamilyIndex);
    if (takes == isOutside(barrier.dstQueueFamilyIndex)) return;
    uses[idOf(barrier.image)].handovers.push_back({barrier.subresourceRange, barrier.oldLayout,
                                                   takes ? barrier.srcQueueFamilyIndex : barrier.dstQueueFamilyIndex,
                                                   takes});
  });
}

}  // namespace

Capture::Capture(File file, const api::TraceBegin& begin, const state::DescriptorSets& sets, const uint64_t& clock)
    : sets_(sets), clock_(clock), stream_(std::move(file), sets) {
  stream_.event(begin);
  for (const ObjectRef& set : registry().alive(isDescriptorSet)) passOnMarks(*set, sets);
  // Every resource is listed, for the account of memory, though only those that the work reaches get contents.
  for (const ObjectRef& object : registry().alive([](const Object& each) {
         return isResource(each) || each.type == VK_OBJECT_TYPE_DEVICE_MEMORY || each.type == VK_OBJECT_TYPE_QUEUE;
       })) {
    stream_.include(*object);
    writeEarlierUse(*object, stream_);
    if (object->type != VK_OBJECT_TYPE_QUEUE) continue;
    const auto& queue = static_cast<const Queue&>(*object);
    for (const std::string& label : queue.queueLabels)
      stream_.event(api::TraceOpenLabel{api::handleOf<VkQueue>(queue.id), VK_FALSE, label.c_str()});
    for (const std::string& label : queue.commandLabels)
      stream_.event(api::TraceOpenLabel{api::handleOf<VkQueue>(queue.id), VK_TRUE, label.c_str()});
  }
  stream_.writer().flush();
}

std::shared_ptr<Work> Capture::prepare(const Retained& submit, const std::shared_ptr<Queue>& queue,
                                       const PinnedObjects& objects) {
  beforeSignal();
  auto work = std::make_shared<Work>();
  work->queue = queue;
  work->batches = state::batchesOf(objects, submit.copy.record());
  stream_.include(submit.references);

  std::set<Id> seen;
  std::vector<VkSemaphore> binaryWaits;
  for (const state::Batch& batch : work->batches) {
    for (const Id commandBuffer : batch.commandBuffers) findReach(objects.get(commandBuffer), objects, seen, *work);
    // A later batch may wait for what an earlier one signals, so only the first one's waits can be borrowed.
    for (const state::Batch::Point& wait : batch.waits)
      if (&batch == work->batches.data() && !wait.timeline && objects.get(wait.semaphore))
        binaryWaits.push_back(objects.get(wait.semaphore)->as<VkSemaphore>());
  }
  std::unordered_map<Id, ImageUse> uses = findAccesses(*work, objects, seen);
  awaitOutsideWrites(stream_, *work, binaryWaits);
  for (const auto& resource : work->reach) {
    noteReached(resource);
    if (resource->type == VK_OBJECT_TYPE_BUFFER) {
      reachBuffer(resource, queue);
    } else if (!resource->swapchain || uses.contains(resource->id)) {
      images_.reach(resource, queue, std::move(uses[resource->id]), binaryWaits, clock_);
    }
  }
  stream_.call(submit);
  // If this submit kills the program, the trace still has it.
  stream_.writer().flush();
  return work;
}

void Capture::reachBuffer(const std::shared_ptr<Resource>& buffer, const std::shared_ptr<Queue>& queue) {
  isExposed(*buffer) ? exposedBuffers_.reach(buffer, queue) : buffers_.reach(buffer, queue, clock_);
}

void Capture::storeRecording(CommandBuffer& commandBuffer) {
  if (std::exchange(storedVersions_[commandBuffer.id], commandBuffer.version) == commandBuffer.version) return;
  stream_.include(commandBuffer.references);
  stream_.event(api::TraceRecording{api::handleOf<VkCommandBuffer>(commandBuffer.id),
                                    stream_.writer().store(commandBuffer.commands.bytes())});
}

// Everything in a bound set counts, used by a shader or not, so that all that is bound can be inspected.
void Capture::findReach(const ObjectRef& object, const PinnedObjects& objects, std::set<Id>& seen, Work& work) {
  if (!object || !object->alive || !seen.insert(object->id).second) return;
  const auto follow = [&](const References& references) {
    for (const ObjectRef& named : references.objects) findReach(named, objects, seen, work);
  };
  if (isResource(*object)) {
    const auto resource = std::static_pointer_cast<Resource>(object);
    if (!hasLostMemory(*resource)) work.reach.push_back(resource);
  } else if (object->type == VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR) {
    if (seen.insert(kEveryStructure).second) storeStructures(*object->device);
  } else if (object->type == VK_OBJECT_TYPE_COMMAND_BUFFER) {
    storeRecording(static_cast<CommandBuffer&>(*object));
    follow(static_cast<CommandBuffer&>(*object).references);
  } else if (const state::DescriptorSet* set = sets_.find(object->id)) {
    for (const state::DescriptorSet::Binding& binding : set->bindings())
      for (const state::Descriptor& slot : binding.slots)
        if (slot.target) findReach(objects.get(slot.target), objects, seen, work);
  } else {
    follow(object->made->references);
  }
}

// Instances may name any structure, so work that reaches one reaches all. Those that hold instances come last.
void Capture::storeStructures(const Device& device) {
  std::vector<ObjectRef> all = registry().alive([&](const Object& each) {
    return each.type == VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR && each.device == &device;
  });
  std::ranges::stable_partition(all, [](const ObjectRef& each) {
    const auto& inputs = static_cast<Structure&>(*each).inputs;
    return !inputs || !inputs->whole ||
           inputs->event.record().as<api::TraceStructureContents>().pInfo->type !=
               VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR;
  });
  for (const ObjectRef& structure : all) stream_.store(static_cast<Structure&>(*structure));
}

// A replay builds its structures elsewhere, with scratch memory of its own.
void Capture::findOpaqueWrites(const Device& device, const api::Record& command, const PinnedObjects& objects) {
  const auto mark = [&](Id buffer, state::Range bytes) {
    if (objects.buffer(buffer)) buffers_.makeOpaque(static_cast<Resource&>(*objects.get(buffer)), bytes);
  };
  const auto markStructure = [&](VkAccelerationStructureKHR structure) {
    if (const auto* info = objects.infoOf<api::CreateAccelerationStructureKHR>(structure))
      mark(idOf(info->buffer), {info->offset, info->size});
  };
  if (const auto* copy = command.get<api::CmdCopyAccelerationStructureKHR>()) markStructure(copy->pInfo->dst);
  for (const state::Build& build : state::buildsOf(command)) {
    markStructure(build.info.dstAccelerationStructure);
    const uint64_t size = device::sizesOf(device.next, device.as<VkDevice>(), build).buildScratchSize;
    if (const auto scratch = device.addresses.find(build.info.scratchData.deviceAddress))
      mark(scratch->buffer, {scratch->bytes.offset, std::min(size, scratch->bytes.size)});
  }
}

// Fills the work's changes, adds what it reaches by address, and gives its uses of images.
std::unordered_map<Id, ImageUse> Capture::findAccesses(Work& work, const PinnedObjects& objects, std::set<Id>& seen) {
  const Device& device = *work.queue->device;
  std::unordered_map<Id, ImageUse> uses;
  std::unordered_map<Id, state::Access> lastChanges;  // Of each buffer: thousands of draws may repeat one.
  const auto note = [&](const state::Access& access) {
    const ObjectRef& object = objects.get(access.resource);
    const auto* resource = object && isResource(*object) ? static_cast<const Resource*>(object.get()) : nullptr;
    if (resource && resource->swapchain && !resource->acquired) return;
    if (!seen.contains(access.resource)) findReach(object, objects, seen, work);
    bool changes = access.kind == Kind::Write || access.kind == Kind::Discard;
    if (changes && resource && resource->type == VK_OBJECT_TYPE_BUFFER) {
      const auto [last, isFirst] = lastChanges.try_emplace(access.resource, access);
      changes = isFirst || std::exchange(last->second, access) != access;
    }
    if (changes && (work.changes.empty() || work.changes.back() != access)) work.changes.push_back(access);
    const VkImageCreateInfo* image = images_.isReached(access.resource) ? nullptr : objects.image(access.resource);
    if (!image) return;
    const state::Subresources parts(*image);
    FirstAccesses& kinds = uses[access.resource].first;
    kinds.resize(parts.count());
    // A change of layout keeps the contents and does not need them, so what follows it decides.
    for (const size_t index : parts.indicesOf(access.range))
      if (!kinds[index] || kinds[index] == Kind::Transition) kinds[index] = access.kind;
  };

  std::set<Id> setEvents;
  std::vector<Bytes> decoded;
  const auto recordsOf = [&](CommandBuffer& commandBuffer) {
    const ByteSpan log = commandBuffer.commands.bytes();
    return api::decode(decoded.emplace_back(log.begin(), log.end()), names_);
  };
  for (const state::Batch& batch : work.batches) {
    state::Bindings bindings(objects, sets_, shaders_, device.addresses);
    state::Effects effects(objects, &bindings, note);
    for (const Id commandBuffer : batch.commandBuffers) {
      forEachCommand(objects, commandBuffer, recordsOf, [&](const api::Record& command) {
        // Such a copy's own change must be the last, and may be followed by a discard that `note` does not see.
        if (command.call == api::CallId::CmdCopyQueryPoolResults) lastChanges.clear();
        effects.apply(command);
        if (command.call == api::CallId::CmdCopyQueryPoolResults) lastChanges.clear();
        findHandovers(command, uses);
        findOpaqueWrites(device, command, objects);
        work.waitsForHostEvent |= waitsForUnsetEvent(command, objects, setEvents);
        queries_.apply(command, effects.views());
        if (storeOlderResults(command, objects, inFlight_.blocked().empty(), queries_, stream_) || work.changes.empty())
          return;
        stream_.note("Results of queries from before the capture are copied to a buffer. A replay does not have them.");
        work.changes.push_back(work.changes.back());
        work.changes.back().kind = Kind::Discard;
      });
    }
  }
  if (work.waitsForHostEvent)
    stream_.note("Work waits for an event that the host sets later. A replay runs it without that wait.");
  return uses;
}

void Capture::beforeSignal() {
  for (const auto& work : inFlight_.blocked()) {
    for (const auto& resource : work->reach) {
      if (!resource->alive) continue;
      if (resource->type == VK_OBJECT_TYPE_BUFFER) reachBuffer(resource, work->queue);
      if (images_.isReached(resource->id)) images_.reach(resource, work->queue, {}, {}, clock_);
    }
  }
}

void Capture::settle(Lock& lock) {
  const std::vector<std::shared_ptr<Work>> complete = inFlight_.drain(lock);
  if (closed_ || complete.empty()) return;
  for (const auto& work : complete) {
    for (const state::Access& change : work->changes) {
      buffers_.apply(change);
      exposedBuffers_.apply(change);
      images_.apply(change);
    }
  }
  buffers_.settle();
  exposedBuffers_.settle();
  images_.settle();
  stream_.writer().flush();
}

void Capture::present(const Retained& call, const std::shared_ptr<Queue>& queue, const PinnedObjects& objects) {
  const VkPresentInfoKHR& info = *call.copy.record().as<api::QueuePresentKHR>().pPresentInfo;
  stream_.include(call.references);
  std::vector<VkSemaphore> waits;
  for (VkSemaphore wait : api::items(info.pWaitSemaphores, info.waitSemaphoreCount))
    if (const ObjectRef& semaphore = objects.get(idOf(wait))) waits.push_back(semaphore->as<VkSemaphore>());

  for (uint32_t i = 0; i < info.swapchainCount; ++i) {
    const ObjectRef& swapchain = objects.get(idOf(info.pSwapchains[i]));
    if (!swapchain) continue;
    for (const Object* child : swapchain->children) {
      const auto image = std::static_pointer_cast<Resource>(objects.get(child->id));
      if (image->swapchainIndex != info.pImageIndices[i]) continue;
      noteReached(image);
      images_.reach(image, queue, {FirstAccesses(image->layouts.size(), Kind::Read)}, waits, clock_);
      images_.presented(image->id);
    }
  }
  stream_.call(call);
}

void Capture::endFrame(uint32_t frame) {
  if (inFlight_.blocked().empty()) images_.storeLastWritten();
  stream_.event(api::TraceFrameEnd{frame});
  stream_.writer().flush();
}

void Capture::mapped(const Memory& memory) {
  buffers_.mapped(memory);
  images_.mapped(memory);
}

void Capture::noteReached(const std::shared_ptr<Resource>& resource) {
  if (reached_.try_emplace(resource->id, resource).second && resource->memory)
    reachedIn_.emplace(resource->memory->id, resource->id);
}

void Capture::retireContents(const Resource& resource) {
  if (resource.memory) reachedIn_.erase({resource.memory->id, resource.id});
  buffers_.retire(resource.id);
  exposedBuffers_.retire(resource.id);
  images_.retire(resource.id);
}

void Capture::retireWhere(const std::function<bool(const Resource&)>& goes) {
  std::erase_if(reached_, [&](const auto& entry) {
    if (!goes(*entry.second)) return false;
    retireContents(*entry.second);
    return true;
  });
}

void Capture::retire(Object& object) {
  if (isResource(object)) {
    reached_.erase(object.id);
    retireContents(static_cast<Resource&>(object));
  } else if (object.type == VK_OBJECT_TYPE_DEVICE_MEMORY) {
    for (auto next = reachedIn_.lower_bound({object.id, 0}); next != reachedIn_.end() && next->first == object.id;)
      if (const auto reached = reached_.extract((next++)->second)) retireContents(*reached.mapped());
    buffers_.forget(object.id);
    tenants_.erase(object.id);
  } else if (isDevice(object)) {
    retireWhere([&](const Resource& resource) { return resource.device == &object; });
    inFlight_.forget(*object.device);
    readBack_.release(*object.device);
  }
  storedVersions_.erase(object.id);
}

void Capture::finish() {
  retireWhere([](const Resource&) { return true; });
  stream_.writer().finish();
}

void Capture::close() {
  closed_ = true;
  for (const ObjectRef& device : registry().alive(isDevice)) {
    inFlight_.forget(*device->device);
    readBack_.release(*device->device);
  }
}

}  // namespace vkscope::capture
