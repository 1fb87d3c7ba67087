#include "replay/engine/replayer.h"

#include <cmath>

#include "replay/api/structures.h"
#include "replay/engine/probe.h"
#include "replay/engine/ray_commands.h"

namespace vkscope::engine {

using api::idOf;

Replayer::Replayer(const model::Model& model, const Instance& instance, VkPhysicalDevice physical, Activity& activity)
    : model_(model), activity_(activity) {
  for (const model::CapturedDevice& captured : model.devices())
    devices_.try_emplace(captured.id, model, instance, physical, captured, activity);
}

void Replayer::run(const Run& run) {
  const auto hasFreed = [](auto& each) { return each.second.objects.memory().hasFreed(); };
  const bool keeps = !run.unchanged.empty() && std::ranges::none_of(devices_, hasFreed);
  if (keeps) {
    restartBut(run.unchanged, run.undefinedPattern);
  } else {
    run.repeats ? resetAllQueries() : restart(run.undefinedPattern, run.changes.edited);
  }
  const size_t count = run.stop ? std::min(run.stop->step + 1, model_.steps().size()) : model_.steps().size();
  for (size_t index = 0; index < count; ++index) {
    if (activity_.cancel) fail(ErrorCode::Cancelled, "cancelled");
    const bool isDone = keeps && restoresNothingNew(model_.steps()[index], run.unchanged);
    if (!isDone && !(run.takeStep && run.takeStep(index))) runStep(run, index);
    if (run.afterStep) run.afterStep(index);
    activity_.fraction =
        std::lerp(run.progressFrom, run.progressTo, static_cast<double>(index + 1) / static_cast<double>(count));
    ++activity_.heartbeat;
  }
}

void Replayer::runStep(const Run& run, size_t index) {
  const model::Step& step = model_.steps()[index];
  const auto on = devices_.find(step.device);
  if (on == devices_.end()) return;  // No work was submitted to that device.

  if (step.isBatch()) {
    const BatchContext context = contextOf(step.device);
    const auto stop = run.stop && run.stop->step == index ? std::optional(run.stop->node) : std::nullopt;
    Probe* probe = run.changes.probe;
    if (probe) probe->beforeBatch(context, step);
    context.device.transfer->run(
        [&](VkCommandBuffer commands) { recordBatch(context, step, stop, run.changes, commands); });
    if (probe) probe->afterBatch(context, step);
  } else if (const auto* freed = step.record.get<api::FreeMemory>()) {
    if (freed->memory) on->second.objects.memory().free(idOf(freed->memory));
  } else if (step.record.call != api::CallId::TraceCheck) {
    apply(step);
  } else if (run.onCheck) {
    run.onCheck(index);
  }
}

// Nothing that an earlier run left behind may show in this one.
void Replayer::restart(uint32_t undefinedPattern, const std::shared_ptr<const EditedTrace>& edited) {
  state_ = {};

  for (auto& [id, on] : devices_) {
    on.objects.follow(edited);
    if (on.objects.memory().hasFreed()) on.objects.dropResources();
    on.objects.memory().fill(undefinedPattern);
    on.objects.addressTable().forgetMiss();
  }
  resetAllQueries();
}

void Replayer::restartBut(const std::unordered_set<api::Id>& kept, uint32_t undefinedPattern) {
  std::erase_if(state_.layouts, [&](const auto& each) { return !kept.contains(each.first); });
  for (auto& [id, on] : devices_) {
    on.objects.memory().fill(undefinedPattern, kept);
    on.objects.addressTable().forgetMiss();
  }
  resetAllQueries();
}

bool Replayer::restoresNothingNew(const model::Step& step, const std::unordered_set<api::Id>& kept) const {
  const api::Id subject = step.isBatch() ? 0 : model::subjectOf(step.record);
  if (!kept.contains(subject) || step.record.call == api::CallId::TraceCheck) return false;
  const auto* given = step.record.get<api::TraceImageLayouts>();
  if (!given) return true;
  const auto present = state_.layouts.find(subject);
  return present != state_.layouts.end() &&
         std::ranges::equal(present->second, api::items(given->pLayouts, given->layoutCount));
}

void Replayer::resetAllQueries() {
  state_.queries = {};
  for (const auto& [id, object] : model_.objects())
    if (const auto* pool = object.creation.get<api::CreateQueryPool>(); pool && devices_.contains(idOf(pool->device)))
      resetQueries(devices_.at(idOf(pool->device)), id, 0, pool->pCreateInfo->queryCount);
}

BatchContext Replayer::contextOf(api::Id device) {
  const auto on = devices_.find(device);
  if (on == devices_.end()) model_.reader().damaged("it gives contents to a device that does no work");
  return {model_, on->second.device, on->second.objects, state_, activity_};
}

void Replayer::erase(const model::Resource& resource) {
  contextOf(resource.device).objects.memory().refill(resource.id);
  state_.layouts.erase(resource.id);
}

void Replayer::resetQueries(OnDevice& on, api::Id pool, uint32_t first, uint32_t count) {
  auto* const handle = on.objects.get<VkQueryPool>(VK_OBJECT_TYPE_QUERY_POOL, pool);
  on.device.transfer->run(
      [&](VkCommandBuffer commands) { on.device.vk.call<api::CmdResetQueryPool>(commands, handle, first, count); });
}

void Replayer::apply(const model::Step& step) {
  if (!devices_.contains(step.device)) return;
  OnDevice& on = devices_.at(step.device);
  device::Transfer& transfer = *on.device.transfer;
  const model::Resource* subject = model_.findResource(model::subjectOf(step.record));

  if (const auto* bytes = step.record.get<api::TraceBufferContents>()) {
    transfer.write(on.objects.get<VkBuffer>(VK_OBJECT_TYPE_BUFFER, subject->id),
                   api::items(bytes->pRanges, bytes->rangeCount), model_.reader().content(bytes->content));
    on.objects.memory().shareContentsOf(subject->id);
  } else if (const auto* given = step.record.get<api::TraceImageLayouts>()) {
    transfer.run([&](VkCommandBuffer commands) {
      changeLayouts(contextOf(step.device), *subject, {given->pLayouts, given->pLayouts + given->layoutCount},
                    commands);
    });
  } else if (const auto* texels = step.record.get<api::TraceImageContents>()) {
    transfer.write(imageOf(*subject), texels->subresource, model_.reader().content(texels->content));
    on.objects.memory().shareContentsOf(subject->id);
  } else if (step.record.call == api::CallId::TraceStructureContents) {
    transfer.run([&](VkCommandBuffer commands) {
      RayCommands(model_, on.device, on.objects, step.node, commands).restore(step.record);
    });
    on.objects.dropTemporaries();
  } else if (const auto* reset = step.record.get<api::ResetQueryPool>()) {
    resetQueries(on, idOf(reset->queryPool), reset->firstQuery, reset->queryCount);
    state_.queries.apply(step.record);
  } else if (step.record.call == api::CallId::GetQueryPoolResults) {
    state_.queries.apply(step.record);
  } else if (step.record.call == api::CallId::UpdateDescriptorSets) {
    on.device.vk.invoke(api::RecordCopy(step.record, on.objects).record());
  }
}

device::Image Replayer::imageOf(const model::Resource& image) {
  state::Layouts& layouts = state_.layouts[image.id];
  layouts.resize(state::Subresources(*image.image).count());
  return {contextOf(image.device).objects.get<VkImage>(VK_OBJECT_TYPE_IMAGE, image.id), *image.image, layouts};
}

Bytes Replayer::read(const model::Resource& buffer, state::Range range) {
  OnDevice& on = devices_.at(buffer.device);
  return on.device.transfer->read(on.objects.get<VkBuffer>(VK_OBJECT_TYPE_BUFFER, buffer.id), range);
}

std::optional<Bytes> Replayer::read(const model::Resource& image, const VkImageSubresource& subresource) {
  const device::Image live = imageOf(image);
  if (live.layouts[state::Subresources(live.info).indexOf(subresource)] == VK_IMAGE_LAYOUT_UNDEFINED)
    return std::nullopt;
  return devices_.at(image.device).device.transfer->read(live, subresource);
}

std::vector<std::string> Replayer::warnings() const {
  std::vector<std::string> all;
  for (const auto& [id, on] : devices_) {
    std::ranges::copy(on.objects.memory().warnings(), std::back_inserter(all));
    if (const std::optional<uint64_t> address = on.objects.addressTable().miss())
      all.push_back(text("A shader followed the address {:#x}, which is in no buffer of the program's.", *address));
  }
  return all;
}

}  // namespace vkscope::engine
