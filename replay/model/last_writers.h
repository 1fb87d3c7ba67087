// For each byte or subresource, the writers whose data it may still hold.
#pragma once

#include "replay/model/access_table.h"

namespace vkscope::model {

struct Writer {
  static constexpr int32_t kEarlier = -1;  // Nothing in the trace.
  static constexpr int32_t kHost = -2;

  int32_t unit = kEarlier;
  Id resource = 0;  // Through which it wrote.
  state::Use use = state::Use::Other;
  bool unproven = false;

  bool isPass() const { return unit >= 0; }
  bool operator==(const Writer&) const = default;
};

using Writers = std::vector<Writer>;  // Oldest first.

// Of one allocation's buffers, of one image, or of one other object.
class LastWriters {
 public:
  void replace(state::Range range, const Writers& writers);

  // Calls `visit(range, writers)` for each part of a range that has writers of its own.
  template <class Visit>
  void inspect(state::Range range, Visit visit) const {
    for (auto piece = std::prev(pieces_.upper_bound(range.offset));
         range.size && piece != pieces_.end() && piece->first < state::endOf(range); ++piece)
      visit(state::intersection(range, rangeOf(piece)), piece->second);
  }

  // The same, and the visitor may change the writers.
  template <class Visit>
  void change(state::Range range, Visit visit) {
    if (range.size == 0) return;
    const auto first = splitAt(range.offset);
    const auto last = splitAt(state::endOf(range));
    for (auto piece = first; piece != last; ++piece) visit(rangeOf(piece), piece->second);
    join(first, last);
  }

 private:
  using Pieces = std::map<uint64_t, Writers>;  // Each reaches to the next.

  state::Range rangeOf(Pieces::const_iterator piece) const;
  Pieces::iterator splitAt(uint64_t offset);
  void join(Pieces::iterator first, Pieces::iterator last);

  Pieces pieces_{{0, Writers{Writer{}}}};
};

// What an access covers, clamped: a buffer's bytes, or runs of an image's subresources. Null is any other object.
std::vector<state::Range> partsOf(const Resource* resource, const state::Access& access);

// Where each resource's writers are kept. The buffers of one allocation share theirs, and so do like images at one
// offset.
class WriterPlaces {
 public:
  // Of a resource that shares memory with another while both are alive, but lays its data out otherwise.
  struct Overlap {
    Id resource = 0;
    state::Range parts{};
  };
  struct Place {
    LastWriters* writers = nullptr;
    uint64_t base = 0;  // Add it to the resource's parts.
    bool shared = false;
    std::vector<Overlap> overlaps;
  };

  WriterPlaces(const Model& model, const AccessTable& table);
  Place& of(Id resource);

 private:
  void relate(const Resource& earlier, const Resource& later);

  std::unordered_map<Id, LastWriters> writers_;  // By memory, image or object.
  std::unordered_map<Id, Place> places_;
};

}  // namespace vkscope::model
