// The backend's side of a task: a question for the worker that has a header of its own, and is run by a file of its
// own.
#pragma once

#include "replay/engine/packing.h"
#include "replay/engine/worker.h"

namespace vkscope::engine {

// A task is a struct with a `kName` and a `Result`, both of which `pack` can carry.
template <class Task>
Plan planOf(const Task& task) {
  Plan plan;
  plan.task = Task::kName;
  pack(task, plan.arguments);
  return plan;
}

template <class Task>
typename Task::Result resultOf(const PlanResult& ran) {
  typename Task::Result result{};
  ByteSpan bytes = ran.contents.at(0);
  unpack(bytes, result);
  return result;
}

template <class Task>
typename Task::Result runTask(Worker& worker, const Task& task, const Monitor& monitor,
                              std::vector<std::string>* warnings = nullptr) {
  const PlanResult ran = worker.run(planOf(task), monitor);
  if (warnings) warnings->insert(warnings->end(), ran.warnings.begin(), ran.warnings.end());
  return resultOf<Task>(ran);
}

}  // namespace vkscope::engine
