// The navigator's filter: which nodes a user's terms keep.
#pragma once

#include "plugins/sdk/session.h"
#include "plugins/sdk/terms.h"

namespace vkscope::plugins {

// A bind, a barrier or another call that is neither work nor a marker.
bool isPlainCall(const model::Node& node);

class Filter {
 public:
  // With `only`, by node, every node that is false there is excluded, and no other call is.
  Filter(Session& session, std::string_view terms, protocol::FilterMatch match, bool onlyCommands,
         const std::vector<bool>& only);

  // Of a label alone. What is excluded does not match; with no terms to include, all else does.
  bool excludes(std::string_view label) const;
  bool matches(std::string_view label) const;

  // Of a node of the outline, which is also excluded when a scope around it is.
  bool excludes(model::NodeIndex node) const { return !marks_.empty() && marks_[node].excluded; }
  bool matches(model::NodeIndex node) const { return marks_.empty() || marks_[node].matches; }
  // Whether a tree shows it: it matches, holds a match, or is inside one.
  bool keeps(model::NodeIndex node) const { return marks_.empty() || marks_[node].inMatch || marks_[node].holdsMatch; }

 private:
  struct Marks {
    bool excluded = false;
    bool matches = false;
    bool inMatch = false;
    bool holdsMatch = false;
  };

  Terms terms_;
  std::vector<Marks> marks_;  // Empty when every node is kept.
};

}  // namespace vkscope::plugins
