#include "replay/engine/comparing_tasks.h"

#include "replay/engine/contents_at.h"
#include "replay/engine/task_runner.h"

namespace vkscope::engine {
namespace {

std::optional<Bytes> readPart(const TaskContext& context, const PartTask& task) {
  const Part& part = task.part;
  const model::Resource& resource = *context.model.findResource(part.resource);
  const model::Position stop =
      std::max(positionAfter(context.model, part.after), context.table.resources().at(part.resource).reached);
  if (task.afresh) {
    context.seeker.forget();
    context.replayer.run({.stop = stop, .undefinedPattern = task.undefinedPattern});
  } else {
    context.seeker.seek(resource, stop);
  }
  if (resource.buffer) return context.replayer.read(resource, part.bytes);
  if (!context.replayer.contextOf(resource.device).device.transfer->obstacleToReading(*resource.image).empty())
    return std::nullopt;
  return context.replayer.read(resource, part.subresource);
}

DigestsTask::Result digest(const TaskContext& context, const DigestsTask& task) {
  DigestsTask::Result hashes;
  for (const Part& part : task.parts) {
    const std::optional<Bytes> bytes = readPart(context, {part});
    hashes.push_back(bytes ? std::optional(trace::checksumOf(*bytes)) : std::nullopt);
  }
  return hashes;
}

const bool kKnown = registerTask<PartTask>(readPart) && registerTask<DigestsTask>(digest);

}  // namespace
}  // namespace vkscope::engine
