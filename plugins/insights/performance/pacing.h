// How the program feeds its queues: its frames, its submits, and the waits that let a queue run dry.
#pragma once

#include "plugins/insights/rule.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins::insights {

struct Pacing {
  struct Submit {
    NodeIndex node = kRoot;
    NodeIndex frame = kRoot;
    Id queue = 0;
    uint64_t commands = 0;  // Draws, dispatches and transfers.
    bool works = false;     // It holds a pass.
    bool shades = false;    // It holds a draw or a dispatch.
    bool signals = false;   // A fence or a semaphore.
  };
  // A call on the host that returns only when all that the queue has been given is done.
  struct Drain {
    NodeIndex call = kRoot;
    Id queue = 0;
  };

  explicit Pacing(const Analysis& analysis);

  bool isSteady(NodeIndex frame) const { return steadyFrames.contains(frame); }

  // Not the program's first, which holds its start-up, nor one that makes a swapchain, nor the one after that.
  std::set<NodeIndex> steadyFrames;
  std::vector<Submit> submits;  // In order, as are the drains. One that runs in parts is listed for each.
  std::vector<Drain> drains;
};

}  // namespace vkscope::plugins::insights
