// Which pass reads what another wrote, where data enters and leaves the trace, and what becomes of any contents.
#pragma once

#include "replay/model/access_table.h"
#include "replay/model/outputs.h"

namespace vkscope::model {

// A place in AccessTable::units.
using UnitIndex = uint32_t;

// The pass that holds the position; nothing for a command between passes, and for the host's steps.
std::optional<UnitIndex> passAt(const Model& model, const AccessTable& table, const Position& position);

// All that one pass takes from another through one resource. A flag is set when it holds for all of that.
struct DataEdge {
  UnitIndex from = 0;
  UnitIndex to = 0;
  Id resource = 0;  // As `to` names it. It may be an acceleration structure or a query pool.
  Id written = 0;   // As `from` names it: another, where they share memory.
  // In order: a buffer's bytes, an image's subresources as state::Subresources numbers them, or a pool's queries.
  std::vector<state::Range> parts;
  state::Use writtenAs = state::Use::Other;
  state::How read;  // The first of the reads.
  bool unproven = false;
  bool superseded = false;  // A shader that ran in between may have replaced it.
  bool kept = false;        // `to` only writes over part of it, and stands for `from` from then on.
  bool history = false;     // From an earlier frame.
  bool wraps = false;       // From the trace's only frame to a repeat of it.
};

struct Terminal {
  enum class Kind : uint8_t { Earlier, Host, Present };

  Kind kind = Kind::Earlier;
  Id resource = 0;
  std::vector<UnitIndex> passes;  // Rising.
};

// What next happens to some contents.
struct Fate {
  enum class Kind : uint8_t {
    Read,         // Some of them may be read.
    Output,       // They are presented, or the program may look at them.
    Overwritten,  // None is read before a clear or a write has replaced the last of them.
    Discarded,    // The same, where a discard or the resource's end took the last.
    Unread,       // Nothing reads them, nor would a repeat of the trace's frames.
    Unknown,      // Other resources share the memory, or the program goes on in a way that the trace does not tell.
  };

  Kind kind = Kind::Unknown;
  Position position;   // Of the access that decides it, where one does.
  bool wraps = false;  // That access is in a repeat of the trace.
};

// Immutable once built, and safe to read from several threads. Its arguments must outlive it.
class DataFlow {
 public:
  DataFlow(const Model& model, const AccessTable& table);

  // By `to`, then `from`.
  const std::vector<DataEdge>& edges() const { return edges_; }
  const std::vector<Terminal>& sources() const { return sources_; }
  const std::vector<Terminal>& sinks() const { return sinks_; }
  // True when in doubt.
  bool reachesOutput(UnitIndex pass) const { return reachesOutput_.at(pass); }

  // Of what a buffer or an image holds in the access's range, once the command at its position has run.
  Fate fateOf(const PlacedAccess& contents) const;

 private:
  class Builder;

  const Model& model_;
  const AccessTable& table_;
  Outputs outputs_;
  std::vector<DataEdge> edges_;
  std::vector<Terminal> sources_;
  std::vector<Terminal> sinks_;
  std::vector<bool> reachesOutput_;
  std::set<Id> shared_;   // With a resource that is alive at the same time.
  std::set<Id> history_;  // A later frame may read them in place of one that the trace's frames read.
};

}  // namespace vkscope::model
