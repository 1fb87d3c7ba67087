// Picks, from all that each pass waits for, the few edges that say something new.
#pragma once

#include "replay/model/synchronisation/timeline.h"

namespace vkscope::model::sync {

class Orders {
 public:
  explicit Orders(const Timeline& timeline) : timeline_(timeline) {}

  // The pass runs these stages at the timeline's present place. Passes come in order.
  void note(uint32_t pass, Stages stages);
  std::vector<Order> take();

 private:
  struct Pass {
    uint32_t index = kNoPass;
    Point point;  // From its first operation, with all its stages.
    SharedClock clock;
  };
  // Places in `passes_`.
  struct Queue {
    std::array<std::vector<size_t>, kStageCount> byStage;
    std::optional<size_t> last;
    std::optional<size_t> lastRendering;
  };

  void close();
  std::set<size_t> latestBefore(const Pass& pass);

  const Timeline& timeline_;
  Pass open_;
  std::set<SharedClock> joined_;
  std::vector<Pass> passes_;
  std::map<uint32_t, Queue> queues_;
  std::vector<Order> orders_;
};

}  // namespace vkscope::model::sync
