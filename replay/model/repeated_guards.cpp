#include "replay/model/repeated_guards.h"

#include "replay/model/synchronisation/queues.h"

namespace vkscope::model {

std::map<NodeIndex, Guard> findRepeatedGuards(const Model& model, const AccessTable& table) {
  Synchronisation result;
  sync::Timeline timeline;
  sync::Conflicts conflicts(table, timeline, result);
  for (int run = 0; run < 2; ++run) {
    sync::Orders orders(timeline);
    sync::Commands commands(model, table, timeline, conflicts, orders, result);
    sync::Queues(model, timeline, conflicts, commands).run();
  }
  return std::move(result.guards);
}

}  // namespace vkscope::model
