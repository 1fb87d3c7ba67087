// Where what the passes write can leave them: for the screen, for the host, or for work after the trace.
#pragma once

#include "replay/model/access_table.h"

namespace vkscope::model {

struct Outputs {
  // The program presents a range, or can read it, from this position on.
  struct Look : PlacedAccess {
    bool presented = false;
  };

  std::vector<Look> looks;  // In order.
  // The trace cannot tell when these are looked at, so all that is written to them counts.
  std::set<Id> exposed;
  // The program's later work is no repeat of the trace's, so it may read whatever outlives the trace.
  bool openEnded = false;
};

Outputs findOutputs(const Model& model);

}  // namespace vkscope::model
