// The worker's side of a task: what it is given, and how its file makes it known.
#pragma once

#include "replay/engine/packing.h"
#include "replay/engine/seeker.h"

namespace vkscope::engine {

// A task that runs the replayer itself, or changes a resource or a layout behind the seeker, calls `seeker.forget()`.
struct TaskContext {
  const model::Model& model;
  const model::AccessTable& table;
  Replayer& replayer;
  Seeker& seeker;
  PlanResult& result;  // For its warnings and its count of passes.

  // Leaves the resource on the device as it is just after the node, until the next seek. With no node, as it last was.
  // It checks and warns as a plan's read-back does.
  const model::Resource& bring(const ReadBack& wanted, std::optional<model::NodeIndex> at,
                               bool* isUndefined = nullptr) const;
};

using PackedRunner = std::function<Bytes(const TaskContext&, ByteSpan arguments)>;
std::map<std::string, PackedRunner>& taskRunners();

// For a constant at file scope: `const bool kTileKnown = registerTask<TileTask>(run);`
template <class Task>
bool registerTask(typename Task::Result (*run)(const TaskContext&, const Task&)) {
  const auto packed = [run](const TaskContext& context, ByteSpan arguments) {
    Task task{};
    unpack(arguments, task);
    Bytes result;
    pack(run(context, task), result);
    return result;
  };
  return taskRunners().emplace(Task::kName, packed).second;
}

}  // namespace vkscope::engine
