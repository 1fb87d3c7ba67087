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

// What runs each task, by its name. task_list.h names the functions that fill it.
class Tasks {
 public:
  template <class Task>
  void add(typename Task::Result (*runner)(const TaskContext&, const Task&)) {
    runners_.emplace(Task::kName, [runner](const TaskContext& context, ByteSpan arguments) {
      Task task{};
      unpack(arguments, task);
      Bytes result;
      pack(runner(context, task), result);
      return result;
    });
  }

  Bytes run(const std::string& name, const TaskContext& context, ByteSpan arguments) const {
    return runners_.at(name)(context, arguments);
  }

 private:
  std::map<std::string, std::function<Bytes(const TaskContext&, ByteSpan)>> runners_;
};

}  // namespace vkscope::engine
