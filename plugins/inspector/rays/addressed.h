// Reads what lay behind the program's device addresses when a command or a build took them.
#pragma once

#include "plugins/sdk/session.h"
#include "replay/state/ranges.h"

namespace vkscope::plugins::inspector::rays {

// What one request reads with.
struct Reading {
  Session& session;
  const Monitor& monitor;
  std::vector<std::string> warnings;

  void warn(const std::string& warning);
};

class Addressed {
 public:
  // From a replay, at a command of the batch; or from the trace, for a step that restores a structure.
  Addressed(Reading& reading, const model::Step& step, model::NodeIndex node);

  const state::Addresses& addresses() const { return *addresses_; }
  // One after another. Fails with Unsupported for a range that is not inside one buffer.
  Bytes read(const std::vector<state::Range>& ranges) const;

 private:
  ByteSpan restored(state::Range wanted) const;

  Reading& reading_;
  const model::Step& step_;
  model::NodeIndex node_;
  model::AddressCursor cursor_;
  const state::Addresses* addresses_;
  Bytes content_;
};

}  // namespace vkscope::plugins::inspector::rays
