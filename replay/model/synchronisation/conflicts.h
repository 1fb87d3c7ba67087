// Keeps the last write and the reads since for all memory, and judges each new operation against them.
#pragma once

#include <memory>

#include "replay/model/synchronisation/footprint.h"

namespace vkscope::model::sync {

// An operation with all that it takes to judge it.
struct Touch : Timed {
  Operation::Role role = Operation::Role::Command;
  NodeIndex command = kRoot;
  uint32_t pass = kNoPass;
  uint32_t family = VK_QUEUE_FAMILY_IGNORED;  // Of its queue; given only where ownership matters.
  Footprint footprint;
  bool unproven = false;  // It may not happen at all.
  bool input = false;     // Of an input attachment.
  SharedClock clock;      // What it waits for.

  bool writes() const { return role == Operation::Role::Transition || (mask & kWrites); }
  bool reads() const { return role == Operation::Role::Presentation || (mask & ~kWrites); }
};

// It lasts only while it is the latest of its sort somewhere, so a long trace takes no more room than one frame.
using SharedTouch = std::shared_ptr<const Touch>;

class Conflicts {
 public:
  // The times of a hazard's two operations.
  using Times = std::pair<Time, Time>;

  Conflicts(const AccessTable& table, const Timeline& timeline, Synchronisation& result);

  // The operations of one command, which do not conflict with each other.
  void run(std::vector<Touch> touches);
  void check(const Touch& touch);
  void remember(Touch touch);
  // For a buffer or an image barrier.
  void cover(const Footprint& footprint, DependencyId dependency);

  // In the order of the hazards.
  const std::vector<Times>& times() const { return times_; }
  bool feeds(uint32_t writer, uint32_t reader) const { return fed_.contains({writer, reader}); }

 private:
  struct Piece {
    uint64_t end = 0;
    std::vector<SharedTouch> writes;  // In order. There are several when they are to different texels.
    std::vector<SharedTouch> reads;   // The last of each sort.
    Chain ranged;                     // Since the first of the writes.
    uint32_t producer = kNoPass;      // The last pass to write, layout transitions aside.
  };
  using Space = std::map<uint64_t, Piece>;
  // A side is its pass, or outside one, its command.
  using Side = std::pair<uint32_t, NodeIndex>;
  using Key = std::tuple<Side, Side, Id, ConflictKind>;

  void checkPiece(const Piece& piece, const Touch& touch, bool onlyAliases);
  void checkWrite(const Piece& piece, const Touch& write, const Touch& touch, bool readSince);
  std::optional<Hazard::Missing> missingFor(const Piece& piece, const Touch& write, const Touch& touch, Accesses mask,
                                            Chain& chain) const;
  void report(ConflictKind kind, const Touch& first, const Touch& second, Hazard::Missing missing);
  void credit(ConflictKind kind, const Touch& first, const Touch& second, const Chain& chain);
  static Key keyOf(ConflictKind kind, const Touch& first, const Touch& second);

  const Timeline& timeline_;
  Synchronisation& result_;
  std::set<Id> aliased_;
  std::unordered_map<Id, Space> spaces_;
  std::map<Key, size_t> reported_;
  std::vector<Times> times_;
  std::set<std::tuple<NodeIndex, Key, Stages, Stages>> credited_;
  std::set<std::pair<uint32_t, uint32_t>> fed_;
};

}  // namespace vkscope::model::sync
