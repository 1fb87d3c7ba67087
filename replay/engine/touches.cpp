#include "replay/engine/touches.h"

#include <algorithm>

#include "replay/engine/access_probe.h"
#include "replay/engine/reach.h"
#include "replay/engine/task_list.h"

namespace vkscope::engine {
namespace {

Touches findTouches(const TaskContext& context, const TouchTask& task) {
  context.seeker.forget();
  AccessProbe probe(task.action);
  Replayer::Run run = runReaching(context.model, context.table, {&task.action, 1});
  run.changes.probe = &probe;
  context.replayer.run(run);
  const model::Observed observed = probe.take();
  const state::Sighting* seen = observed.of(task.action);
  if (!seen) return {};

  Touches touches{.extents = seen->extents, .doubt = seen->doubt};
  for (const state::Sighting::Array& array : seen->arrays) {
    touches.probed.push_back({array.set, array.binding});
    std::vector<uint32_t> reached;
    std::ranges::set_union(array.read, array.written, std::back_inserter(reached));
    for (const uint32_t element : reached)
      touches.elements.push_back({array.set, array.binding, element, std::ranges::binary_search(array.read, element),
                                  std::ranges::binary_search(array.written, element)});
  }
  return touches;
}

}  // namespace

void addTouchTask(Tasks& tasks) { tasks.add<TouchTask>(findTouches); }

}  // namespace vkscope::engine
