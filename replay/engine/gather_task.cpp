#include "replay/engine/gather_task.h"

#include "replay/engine/task_list.h"

namespace vkscope::engine {
namespace {

Bytes run(const TaskContext& context, const GatherTask& task) {
  Bytes all;
  const model::Resource* brought = nullptr;
  for (const auto& [buffer, range] : task.parts) {
    if (!brought || brought->id != buffer) brought = &context.bring({buffer}, task.at);
    const Bytes bytes = context.replayer.read(*brought, range);
    all.insert(all.end(), bytes.begin(), bytes.end());
  }
  return all;
}

}  // namespace

void addGatherTask(Tasks& tasks) { tasks.add<GatherTask>(run); }

}  // namespace vkscope::engine
