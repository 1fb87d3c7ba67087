// What a probe run saw a trace's actions reach, where the trace alone only tells what they may.
#pragma once

#include <map>

#include "replay/model/tree.h"
#include "replay/state/sighting.h"

namespace vkscope::model {

// A dispatch has a sighting of its own. A draw's also holds what the other draws of its render pass reached in the
// same arrays, and by address.
struct Observed {
  std::vector<state::Sighting> sightings;
  std::map<NodeIndex, uint32_t> actions;  // Each one's place in `sightings`.

  // Null for an action with no arrays and no addresses, and for one that did not run.
  const state::Sighting* of(NodeIndex action) const {
    const auto found = actions.find(action);
    return found == actions.end() ? nullptr : &sightings.at(found->second);
  }
};

}  // namespace vkscope::model
