// The pipeline barriers of a trace, grouped by their place in the program, with how far the trace can judge each.
#pragma once

#include "plugins/insights/rule.h"
#include "replay/model/synchronisation.h"
#include "replay/model/synchronisation/barriers.h"

namespace vkscope::plugins::insights {

// Those inside render passes are left out.
struct Barriers {
  struct Call {
    NodeIndex node = kRoot;
    Id queue = 0;
    std::vector<model::sync::Barrier> parts;
    // The calls straight after it that do nothing that it has not done. They are not listed themselves.
    std::vector<NodeIndex> echoes;
    // The passes of its batch on either side; kRoot where there is none.
    NodeIndex passBefore = kRoot;
    NodeIndex passAfter = kRoot;
    // It may be there for the host, for a query or an acceleration structure, or as a failed cure for a hazard.
    bool doubtful = false;
    // Whatever it does for work from before or after the trace, a wait on the host or another barrier does too.
    bool sealed = false;
  };
  // What is likely one line of the program: the same place in each frame, or with none, the same recorded command.
  using Site = std::vector<const Call*>;

  explicit Barriers(const Analysis& analysis);
  Barriers(const Barriers&) = delete;
  Barriers& operator=(const Barriers&) = delete;

  std::vector<Call> calls;  // In order.
  std::vector<Site> sites;
};

// All that the site's calls and their echoes protect.
std::vector<std::pair<NodeIndex, const model::Conflict*>> protectedBy(const Barriers::Site& site,
                                                                      const std::map<NodeIndex, model::Guard>& guards);

// For a fingerprint: the labels of the passes around it, less their numbers.
std::string placeOf(const model::Tree& tree, const Barriers::Call& call);

}  // namespace vkscope::plugins::insights
