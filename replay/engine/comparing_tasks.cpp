#include "replay/engine/comparing_tasks.h"

#include "replay/engine/contents_at.h"
#include "replay/engine/task_list.h"

namespace vkscope::engine {
namespace {

model::Position stopFor(const TaskContext& context, const Part& part) {
  return std::max(positionAfter(context.model, part.after), context.table.resources().at(part.resource).reached);
}

std::optional<Bytes> readNow(const TaskContext& context, const Part& part) {
  const model::Resource& resource = *context.model.findResource(part.resource);
  if (resource.buffer) return context.replayer.read(resource, part.bytes);
  if (!context.replayer.contextOf(resource.device).device.transfer->obstacleToReading(*resource.image).empty())
    return std::nullopt;
  return context.replayer.read(resource, part.subresource);
}

std::optional<Bytes> readPart(const TaskContext& context, const PartTask& task) {
  const model::Position stop = stopFor(context, task.part);
  if (task.afresh) {
    context.seeker.forget();
    context.replayer.run({.stop = stop, .undefinedPattern = task.undefinedPattern});
  } else {
    context.seeker.seek(*context.model.findResource(task.part.resource), stop);
  }
  return readNow(context, task.part);
}

DigestsTask::Result digest(const TaskContext& context, const DigestsTask& task) {
  DigestsTask::Result hashes(task.parts.size());
  const auto keep = [&](size_t place, const std::optional<Bytes>& bytes) {
    if (bytes) hashes[place] = trace::checksumOf(*bytes);
  };
  if (!task.atBatchEnds) {
    for (size_t i = 0; i < task.parts.size(); ++i) keep(i, readPart(context, {task.parts[i]}));
    return hashes;
  }
  std::vector<std::vector<size_t>> byStep(context.model.steps().size());
  for (size_t i = 0; i < task.parts.size(); ++i) byStep[stopFor(context, task.parts[i]).step].push_back(i);
  context.seeker.forget();
  context.replayer.run({.afterStep = [&](size_t step) {
    for (const size_t i : byStep[step]) keep(i, readNow(context, task.parts[i]));
  }});
  return hashes;
}

}  // namespace

void addComparingTasks(Tasks& tasks) {
  tasks.add<PartTask>(readPart);
  tasks.add<DigestsTask>(digest);
}

}  // namespace vkscope::engine
