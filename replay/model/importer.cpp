#include "replay/model/importer.h"

#include <algorithm>
#include <utility>

#include "replay/base/utf8.h"
#include "replay/model/limits.h"
#include "replay/state/images.h"
#include "replay/state/labels.h"
#include "replay/state/ranges.h"

namespace vkscope::model {
namespace {

using api::CallId;
using api::idOf;

bool tellsOfMemory(CallId call) {
  return call == CallId::TraceBegin || call == CallId::TraceDevice || call == CallId::TracePlanePlacement ||
         call == CallId::TraceMapping || call == CallId::TraceEarlierUse || call == CallId::TraceGone;
}

}  // namespace

Importer::Importer(Model& model)
    : model_(model), builder_(model.tree_, model.counts_, [&model](Id id) { return model.nameOf(id); }) {}

void Importer::run() {
  const std::vector<api::Record> events = model_.reader_.events(model_.storage_);
  if (events.empty() || events[0].call != CallId::TraceBegin) model_.reader_.damaged("it ends before its first event");
  model_.cutShort_ = !model_.reader_.isWhole();
  checkLimits(model_, events, [&](const trace::Hash& content) -> auto& { return recordingOf(content); });
  for (const api::Record& event : events) define(event);
  attachCallSites(events);

  Schedule schedule(model_, events, [&](Submit& submit, const auto& batches) { runBatches(submit, batches); });
  for (const api::Record& event : events) follow(event, schedule);
  builder_.finish();
  if (builder_.droppedLabels())
    addNote(text("The tree has a limit of {} levels, so debug labels that nest deeper have no group.", kMaxDepth));
  if (schedule.waiting())
    addNote(text("{} still waited for a semaphore when the capture ended, and will not be replayed.",
                 counted(schedule.waiting(), "submit")));
}

// The first pass: what does not depend on order.
void Importer::define(const api::Record& record) {
  if (tellsOfMemory(record.call)) model_.memoryEvents_.push_back(record);
  if (api::callOf(record.call).role == api::Role::Create) {
    const api::Outputs outputs = api::outputsOf(record);
    for (uint32_t index = 0; index < outputs.handles.size(); ++index) {
      const state::Object object{outputs.handles[index], outputs.type, index, record};
      if (object.id && model_.objects_.emplace(object.id, object).second) defineResource(object);
    }
  } else if (const auto named = state::objectNameOf(record)) {
    model_.names_[named->object] = validUtf8(named->name);
  } else if (const auto* device = record.get<api::TraceDevice>()) {
    descriptions_[idOf(device->device)] = device;
  } else if (const auto* placement = record.get<api::TracePlacement>()) {
    Resource& placed = resource(placement->resource);
    placed.memory = idOf(placement->memory);
    placed.offset = placement->range.offset;
    placed.bytes = placement->range.size;
    placed.swapchain = placement->swapchain;
    if (placed.memory) boundTo_[placed.memory].push_back(placed.id);
  } else if (const auto* missing = record.get<api::TraceMissingContents>()) {
    resource(missing->resource).lacksContents = true;
  } else if (const auto* frame = record.get<api::TraceSourceFrame>()) {
    model_.frames_[frame->address].push_back(
        {std::string(api::textOf(frame->pFunction)), std::string(api::textOf(frame->pFile)),
         std::string(api::textOf(frame->pModule)), frame->line, frame->inProject != 0});
  } else if (const auto* groups = record.get<api::TraceGroupHandles>()) {
    model_.groupHandles_[idOf(groups->pipeline)] = api::items(groups->pBytes, groups->byteCount);
  } else if (const auto* hidden = record.get<api::TraceHidden>()) {
    if (hidden_.insert(api::textOf(hidden->pName)).second) model_.hidden_.emplace_back(api::textOf(hidden->pName));
  } else if (record.call == CallId::TraceFrameEnd) {
    ++frameEndsLeft_;
  }
}

void Importer::attachCallSites(std::span<const api::Record> records) {
  for (size_t i = 0; i + 1 < records.size(); ++i)
    if (const auto* site = records[i].get<api::TraceCallSite>()) model_.callSites_[records[i + 1].arguments] = site;
}

const std::vector<api::Record>& Importer::recordingOf(const trace::Hash& content) {
  const auto [place, isNew] = recordings_.try_emplace(content);
  if (isNew) {
    place->second = model_.reader_.recording(content, model_.storage_);
    attachCallSites(place->second);
    std::erase_if(place->second, [](const api::Record& each) { return each.call == CallId::TraceCallSite; });
  }
  return place->second;
}

void Importer::defineResource(const state::Object& object) {
  constexpr VkImageUsageFlags kAttachment =
      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  Resource added{.id = object.id,
                 .device = api::firstHandleOf(object.creation),
                 .buffer = model_.buffer(object.id),
                 .image = model_.image(object.id)};
  if (!added.buffer && !added.image) return;
  if (added.image) added.type = added.image->usage & kAttachment ? Resource::Type::Attachment : Resource::Type::Texture;
  model_.resourceIndex_[added.id] = model_.resources_.size();
  model_.resources_.push_back(added);
}

Resource& Importer::resource(Id id) {
  const auto found = model_.resourceIndex_.find(id);
  if (found == model_.resourceIndex_.end()) model_.reader_.damaged("it uses a resource that it never creates");
  return model_.resources_[found->second];
}

void Importer::follow(const api::Record& record, Schedule& schedule) {
  const api::Call& call = api::callOf(record.call);
  if (call.role == api::Role::Event) return followEvent(record);
  if (call.isCommand()) model_.reader_.damaged("it has a command outside any command buffer");

  if (record.call == CallId::UpdateDescriptorSets || record.call == CallId::ResetQueryPool ||
      record.call == CallId::GetQueryPoolResults || record.call == CallId::FreeMemory)
    addStep(api::firstHandleOf(record), record);
  if (record.origin != CallId::TraceSetup) {
    if (frameEndsLeft_ && !std::exchange(inFrame_, true)) builder_.beginFrame(nextFrame_);
    if (state::isSubmit(record.call)) return schedule.submit(record, nextSubmit_++);
    if (api::typeOf(api::argumentsOf(record.call).members[0]).objectType == VK_OBJECT_TYPE_QUEUE)
      builder_.useQueue(api::firstHandleOf(record));
    builder_.add(record);
    followLifetimes(record);
  }
  if (const auto* signal = record.get<api::SignalSemaphore>())
    schedule.signal(idOf(signal->pSignalInfo->semaphore), signal->pSignalInfo->value);
}

void Importer::followLifetimes(const api::Record& record) {
  const NodeIndex node = model_.tree_.size() - 1;
  const auto mark = [&](auto handle, NodeIndex Resource::* when) {
    if (model_.findResource(idOf(handle)) && resource(idOf(handle)).*when == kRoot) resource(idOf(handle)).*when = node;
    if (when == &Resource::destroyed) endAddress(idOf(handle));
  };
  if (record.call == CallId::CreateBuffer || record.call == CallId::CreateImage)
    mark(api::outputsOf(record).handles[0], &Resource::created);
  if (const auto* call = record.get<api::DestroyBuffer>()) mark(call->buffer, &Resource::destroyed);
  if (const auto* call = record.get<api::DestroyImage>()) mark(call->image, &Resource::destroyed);
  if (const auto* call = record.get<api::DestroyAccelerationStructureKHR>())
    endAddress(idOf(call->accelerationStructure));
  if (const auto* call = record.get<api::FreeMemory>())
    for (const Id bound : std::exchange(boundTo_[idOf(call->memory)], {})) mark(bound, &Resource::destroyed);
}

void Importer::followEvent(const api::Record& event) {
  if (const auto* begin = event.get<api::TraceBegin>()) {
    model_.program_ = api::textOf(begin->pProgram);
    model_.scope_ = api::textOf(begin->pScope);
    nextFrame_ = begin->firstFrame;
    nextSubmit_ = begin->firstSubmit;
  } else if (const auto* label = event.get<api::TraceOpenLabel>()) {
    builder_.useQueue(idOf(label->queue));
    builder_.reopenLabel(!label->inCommandBuffer, api::textOf(label->pName));
  } else if (const auto* recording = event.get<api::TraceRecording>()) {
    held_[idOf(recording->commandBuffer)] = &recordingOf(recording->content);
  } else if (const auto* end = event.get<api::TraceFrameEnd>()) {
    if (std::exchange(inFrame_, false)) builder_.endFrame();
    nextFrame_ = end->frame + 1;
    --frameEndsLeft_;
  } else if (const auto* note = event.get<api::TraceNote>()) {
    addNote(std::string(api::textOf(note->pText)));
  } else if (const auto* address = event.get<api::TraceAddress>()) {
    followAddress(*address);
  } else if (event.call == CallId::TraceStructureContents) {
    restoreStructure(event);
  } else if (const Id subject = subjectOf(event)) {
    checkContents(event);
    resource(subject).used = true;
    addStep(resource(subject).device, event);
  }
}

void Importer::followAddress(const api::TraceAddress& given) {
  const VkBufferCreateInfo* buffer = model_.buffer(given.object);
  if (!buffer && !model_.infoOf<api::CreateAccelerationStructureKHR>(given.object))
    model_.reader_.damaged("it gives an address to an object that it never creates");
  const Id device = addressed_[given.object] = api::firstHandleOf(model_.find(given.object)->creation);
  model_.addressChanges_.push_back({model_.tree_.size(),
                                    device,
                                    given.object,
                                    buffer ? AddressChange::Kind::Buffer : AddressChange::Kind::Structure,
                                    {given.address, buffer ? buffer->size : 0}});
}

void Importer::endAddress(Id object) {
  if (const auto ended = addressed_.extract(object))
    model_.addressChanges_.push_back({model_.tree_.size(), ended.mapped(), object, AddressChange::Kind::Gone});
}

void Importer::restoreStructure(const api::Record& event) {
  const auto& restored = event.as<api::TraceStructureContents>();
  const auto* creation = model_.creationOf<api::CreateAccelerationStructureKHR>(restored.structure);
  uint64_t size = 0;
  for (const state::Range range : api::items(restored.pRanges, restored.rangeCount))
    size = state::endOf({size, range.size});
  if (!creation || restored.buildRangeCount != restored.pInfo->geometryCount ||
      model_.reader_.contentSize(restored.content) != size)
    model_.reader_.damaged("the inputs of an acceleration structure do not fit it");
  addStep(idOf(creation->device), event);
}

// After this, whoever reads the step can trust its sizes and subresources.
void Importer::checkContents(const api::Record& event) {
  const Resource& subject = resource(subjectOf(event));
  const auto holds = [&](const trace::Hash& content, uint64_t size) {
    return model_.reader_.contentSize(content) == size;
  };
  const auto inBuffer = [&](state::Range range) {
    return subject.buffer && state::endOf(range) <= subject.buffer->size;
  };
  const auto sizeOf = [&](const VkImageSubresource& subresource) -> std::optional<uint64_t> {
    if (!subject.image || !state::Subresources(*subject.image).contains(subresource)) return std::nullopt;
    return state::Subresources(*subject.image).sizeOf(subresource);
  };

  bool sound = false;
  if (const auto* bytes = event.get<api::TraceBufferContents>()) {
    const auto ranges = api::items(bytes->pRanges, bytes->rangeCount);
    uint64_t size = 0;
    for (const state::Range range : ranges) size = state::endOf({size, range.size});
    sound = subject.buffer && std::ranges::all_of(ranges, inBuffer) && holds(bytes->content, size);
  } else if (const auto* layouts = event.get<api::TraceImageLayouts>()) {
    sound = subject.image && layouts->layoutCount == state::Subresources(*subject.image).count();
  } else if (const auto* texels = event.get<api::TraceImageContents>()) {
    sound = sizeOf(texels->subresource) == model_.reader_.contentSize(texels->content);
  } else if (const auto* check = event.get<api::TraceCheck>()) {
    const uint64_t size = check->range.size;
    const uint64_t blocks = (size / trace::kCheckBlockBytes) + (size % trace::kCheckBlockBytes != 0);
    sound = (inBuffer(check->range) || sizeOf(check->subresource) == size) &&
            (check->pContent ? holds(*check->pContent, size) : check->blockCount == blocks);
  }
  if (!sound) model_.reader_.damaged(text("the contents of {} do not fit it", model_.nameOf(subject.id)));
}

void Importer::runBatches(Submit& submit, const std::vector<state::Batch>& batches) {
  const Id queue = api::firstHandleOf(submit.call);
  const state::Object* object = model_.find(queue);
  if (!object) model_.reader_.damaged("it submits to a queue that it never names");
  const Id device = api::firstHandleOf(object->creation);
  useDevice(device);

  builder_.useQueue(queue);
  submit.node = builder_.beginSubmit(submit.call, submit.number, submit.node);
  for (const state::Batch& batch : batches) {
    const NodeIndex first = model_.tree_.size();
    for (const Id commandBuffer : batch.commandBuffers) runCommandBuffer(commandBuffer, 0);
    builder_.endBatch();
    if (model_.tree_.size() > first)
      model_.steps_.push_back({device, first, model_.tree_.size(), model_.familyOfQueue(queue)});
  }
  builder_.endSubmit();
}

// A recording begins with vkBeginCommandBuffer, and holds only commands after that.
void Importer::runCommandBuffer(Id id, unsigned depth) {
  const auto held = held_.find(id);
  if (held == held_.end() || held->second->empty() || depth > kMaxNesting)
    model_.reader_.damaged("it runs a command buffer that it does not hold");
  builder_.beginCommandBuffer(held->second->front(), model_.nameOf(id), depth > 0);
  for (const api::Record& command : std::span(*held->second).subspan(1)) {
    if (!api::callOf(command.call).isCommand()) model_.reader_.damaged("a command buffer holds what is no command");
    builder_.add(command);
    if (const auto* execute = command.get<api::CmdExecuteCommands>())
      for (VkCommandBuffer secondary : api::items(execute->pCommandBuffers, execute->commandBufferCount))
        runCommandBuffer(idOf(secondary), depth + 1);
  }
  builder_.endCommandBuffer();
}

void Importer::addStep(Id device, const api::Record& record) {
  model_.steps_.push_back({.device = device, .node = model_.tree_.size(), .record = record});
}

void Importer::addNote(std::string note) {
  if (noted_.insert(note).second) model_.notes_.push_back(std::move(note));
}

void Importer::useDevice(Id device) {
  if (std::ranges::find(model_.devices_, device, &CapturedDevice::id) != model_.devices_.end()) return;
  const api::TraceDevice* description = descriptions_[device];
  const VkDeviceCreateInfo* info = model_.infoOf<api::CreateDevice>(device);
  if (!description || !info) model_.reader_.damaged("it uses a device that it does not describe");
  model_.devices_.push_back({device, std::string(api::fixedText(description->pProperties->deviceName)),
                             std::string(api::textOf(description->pDriver)), description, info});
}

}  // namespace vkscope::model
