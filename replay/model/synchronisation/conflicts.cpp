#include "replay/model/synchronisation/conflicts.h"

namespace vkscope::model::sync {
namespace {

using Missing = Hazard::Missing;
using Role = Operation::Role;
using state::Range;

// Bounds the cost of an atlas that is filled region by region.
constexpr size_t kMostRemembered = 32;

template <class Space, class Visit>
void forEachPiece(Space& space, Range span, Visit visit) {
  auto piece = space.upper_bound(span.offset);
  if (piece != space.begin() && std::prev(piece)->second.end > span.offset) --piece;
  for (; piece != space.end() && piece->first < state::endOf(span); ++piece) visit(piece->second);
}

// The first piece that starts at or after the offset, which none then straddles.
template <class Space>
auto splitAt(Space& space, uint64_t offset) {
  const auto next = space.lower_bound(offset);
  if (next == space.begin() || std::prev(next)->second.end <= offset) return next;
  auto& before = std::prev(next)->second;
  const auto rest = space.emplace_hint(next, offset, before);
  before.end = offset;
  return rest;
}

// Within a subpass, attachment operations follow rasterization order. A store follows all of its render pass.
bool isOrderedByRendering(const Touch& first, const Touch& second) {
  const Subpass& subpass = first.point.subpass;
  if (!subpass.instance || subpass.instance != second.point.subpass.instance) return false;
  if (first.role == Role::Transition || second.role == Role::Transition) return false;
  if (second.role == Role::StoreOp) return true;
  if (subpass != second.point.subpass) return false;
  if (first.role == Role::Command) return second.role == Role::Resolve;
  return second.role != Role::Command || (first.role == Role::LoadOp && second.input);
}

bool canConflict(const Touch& first, const Touch& second) {
  const Resource& resource = *first.footprint.resource;
  // A program may destroy a resource only when the work on it is done.
  if (resource.destroyed != kRoot && resource.destroyed < second.command) return false;
  return !shareLayout(resource, *second.footprint.resource) || first.footprint.box.overlaps(second.footprint.box);
}

bool hides(const Touch& write, const Touch& other) {
  return !shareLayout(*write.footprint.resource, *other.footprint.resource) ||
         write.footprint.box.contains(other.footprint.box);
}

// Whatever orders the later of two such reads orders the earlier.
bool isSameRead(const Touch& earlier, const Touch& later) {
  const Point& a = earlier.point;
  const Point& b = later.point;
  const bool otherSubpass = a.subpass.instance == b.subpass.instance && a.subpass != b.subpass;
  return a.queue == b.queue && a.stages == b.stages && !otherSubpass && earlier.unproven == later.unproven &&
         hides(later, earlier);
}

void append(std::vector<SharedTouch>& touches, const SharedTouch& touch) {
  if (touches.size() == kMostRemembered) touches.erase(touches.begin());
  touches.push_back(touch);
}

Operation operationOf(const Touch& touch, bool writing) {
  const Accesses mask = touch.mask & (writing ? kWrites : ~kWrites);
  return {touch.role, touch.command, touch.footprint.resource->id, mask ? touch.point.stages : 0, mask};
}

Conflict conflictOf(ConflictKind kind, const Touch& first, const Touch& second) {
  return {kind, operationOf(first, kind != ConflictKind::WriteAfterRead),
          operationOf(second, kind != ConflictKind::ReadAfterWrite)};
}

}  // namespace

Conflicts::Conflicts(const AccessTable& table, const Timeline& timeline, Synchronisation& result)
    : timeline_(timeline), result_(result) {
  for (const auto& [id, usage] : table.resources())
    if (usage.aliased) aliased_.insert(id);
}

void Conflicts::run(std::vector<Touch> touches) {
  for (const Touch& touch : touches) check(touch);
  std::stable_partition(touches.begin(), touches.end(), [](const Touch& touch) { return touch.writes(); });
  for (Touch& touch : touches) remember(std::move(touch));
}

void Conflicts::check(const Touch& touch) {
  const Footprint& footprint = touch.footprint;
  const Space& space = spaces_[footprint.space()];
  for (const Range span : footprint.spans())
    forEachPiece(space, span, [&](const Piece& piece) { checkPiece(piece, touch, false); });
  // To a resource that is laid out otherwise, a subresource may be anywhere in its image's bytes.
  if (footprint.resource->image && aliased_.contains(footprint.resource->id))
    forEachPiece(space, footprint.placement(), [&](const Piece& piece) { checkPiece(piece, touch, true); });
}

void Conflicts::checkPiece(const Piece& piece, const Touch& touch, bool onlyAliases) {
  const auto matters = [&](const Touch& other) {
    return canConflict(other, touch) &&
           !(onlyAliases && shareLayout(*other.footprint.resource, *touch.footprint.resource));
  };
  Time lastRead = 0;
  for (const SharedTouch& read : piece.reads) {
    if (!touch.writes() || !matters(*read)) continue;
    lastRead = read->point.time;
    if (isOrderedByRendering(*read, touch)) continue;
    Chain chain = touch.performers;
    if (timeline_.precedes(read->point, touch.clock, chain)) {
      credit(ConflictKind::WriteAfterRead, *read, touch, chain);
    } else {
      const bool sameQueue = read->point.queue == touch.point.queue;
      report(ConflictKind::WriteAfterRead, *read, touch, sameQueue ? Missing::Execution : Missing::Semaphore);
    }
  }
  for (size_t i = piece.writes.size(); i-- > 0;) {
    const Touch& write = *piece.writes[i];
    if (!matters(write)) continue;
    if (!isOrderedByRendering(write, touch)) checkWrite(piece, write, touch, lastRead > write.point.time);
    if (hides(write, touch)) break;
  }
}

// A write that has been read since was judged then, and a later write need only follow the reads.
void Conflicts::checkWrite(const Piece& piece, const Touch& write, const Touch& touch, bool readSince) {
  Chain chain;
  Chain ofWriting;
  const bool overwrites = touch.writes() && !readSince;
  const auto toRead = touch.reads() ? missingFor(piece, write, touch, ~kWrites, chain) : std::nullopt;
  const auto toWrite = overwrites ? missingFor(piece, write, touch, kWrites, ofWriting) : std::nullopt;
  if (touch.reads() && touch.pass != kNoPass) fed_.emplace(piece.producer, touch.pass);
  if (toRead) return report(ConflictKind::ReadAfterWrite, write, touch, *toRead);
  credit(ConflictKind::ReadAfterWrite, write, touch, chain);
  if (toWrite) return report(ConflictKind::WriteAfterWrite, write, touch, *toWrite);
  credit(ConflictKind::WriteAfterWrite, write, touch, ofWriting);

  chain.insert(chain.end(), ofWriting.begin(), ofWriting.end());
  if (chain.empty() || piece.producer == kNoPass || touch.pass == kNoPass) return;
  std::vector<NodeIndex>& calls = result_.synchronisedBy[{piece.producer, touch.pass, touch.footprint.resource->id}];
  for (const DependencyId id : chain) {
    const NodeIndex call = timeline_.dependencies()[id].call;
    const auto place = std::ranges::lower_bound(calls, call);
    if (place == calls.end() || *place != call) calls.insert(place, call);
  }
}

std::optional<Missing> Conflicts::missingFor(const Piece& piece, const Touch& write, const Touch& touch, Accesses mask,
                                             Chain& chain) const {
  if (touch.role == Role::Presentation)
    return timeline_.precedes(write, touch.clock, chain) ? std::nullopt : std::optional(Missing::Semaphore);
  const Timed later{touch.point, touch.mask & mask, touch.performers};
  if (const auto missing = timeline_.missingBetween(write, later, touch.clock, piece.ranged, chain)) return missing;

  const bool changesFamily = mask != kWrites && write.footprint.resource == touch.footprint.resource &&
                             write.family != touch.family && touch.family != VK_QUEUE_FAMILY_IGNORED;
  const auto acquires = [&](DependencyId id) { return timeline_.dependencies()[id].acquires; };
  if (changesFamily && std::ranges::none_of(piece.ranged, acquires)) return Missing::Ownership;
  return std::nullopt;
}

void Conflicts::remember(Touch touch) {
  touch.clock.reset();
  const SharedTouch shared = std::make_shared<Touch>(std::move(touch));
  const Touch& kept = *shared;
  const auto update = [&](Piece& piece) {
    if (!kept.writes()) {
      std::erase_if(piece.reads, [&](const SharedTouch& read) { return isSameRead(*read, kept); });
      return append(piece.reads, shared);
    }
    const auto isHidden = [&](const SharedTouch& other) { return hides(kept, *other); };
    std::erase_if(piece.writes, isHidden);
    if (!kept.unproven) std::erase_if(piece.reads, isHidden);
    if (piece.writes.empty()) piece.ranged.clear();
    append(piece.writes, shared);
    if (kept.role != Role::Transition) piece.producer = kept.pass;
  };

  Space& space = spaces_[kept.footprint.space()];
  for (const Range span : kept.footprint.spans()) {
    const uint64_t end = state::endOf(span);
    splitAt(space, end);
    auto piece = splitAt(space, span.offset);
    for (uint64_t start = span.offset; start < end; start = (piece++)->second.end) {
      if (piece == space.end() || piece->first > start)
        piece = space.emplace_hint(piece, start, Piece{piece == space.end() ? end : std::min(end, piece->first)});
      update(piece->second);
      // Pieces that a write leaves alike become one again.
      if (start == span.offset) continue;
      Piece& before = std::prev(piece)->second;
      const Piece& now = piece->second;
      if (std::tie(before.writes, before.reads, before.ranged, before.producer) !=
          std::tie(now.writes, now.reads, now.ranged, now.producer))
        continue;
      before.end = now.end;
      piece = std::prev(space.erase(piece));
    }
  }
}

void Conflicts::cover(const Footprint& footprint, DependencyId dependency) {
  const std::vector<Dependency>& all = timeline_.dependencies();
  Space& space = spaces_[footprint.space()];
  for (const Range span : footprint.spans()) {
    splitAt(space, span.offset);
    splitAt(space, state::endOf(span));
    forEachPiece(space, span, [&](Piece& piece) {
      if (piece.writes.empty()) return;
      // Of those alike, the first and the last are enough.
      const auto isAlike = [&](DependencyId id) { return all[id].shape() == all[dependency].shape(); };
      const auto first = std::ranges::find_if(piece.ranged, isAlike);
      if (first != piece.ranged.end())
        piece.ranged.erase(std::remove_if(first + 1, piece.ranged.end(), isAlike), piece.ranged.end());
      piece.ranged.push_back(dependency);
    });
  }
}

Conflicts::Key Conflicts::keyOf(ConflictKind kind, const Touch& first, const Touch& second) {
  const auto sideOf = [](const Touch& touch) {
    return Side(touch.pass, touch.pass == kNoPass ? touch.command : kRoot);
  };
  return {sideOf(first), sideOf(second), second.footprint.resource->id, kind};
}

void Conflicts::report(ConflictKind kind, const Touch& first, const Touch& second, Missing missing) {
  Hazard hazard{conflictOf(kind, first, second), first.pass, second.pass};
  hazard.missing = missing;
  if (first.unproven || second.unproven) {
    hazard.doubt = Hazard::Doubt::Unproven;
  } else if (!surelyOverlap(first.footprint, second.footprint)) {
    hazard.doubt = Hazard::Doubt::Extent;
  }
  const auto [place, isNew] = reported_.try_emplace(keyOf(kind, first, second), result_.hazards.size());
  if (isNew) {
    result_.hazards.emplace_back();
    times_.emplace_back();
  } else if (hazard.possible() || !result_.hazards[place->second].possible()) {
    return;
  }
  locate(hazard, first.footprint, second.footprint);
  result_.hazards[place->second] = hazard;
  times_[place->second] = {first.point.time, second.point.time};
}

void Conflicts::credit(ConflictKind kind, const Touch& first, const Touch& second, const Chain& chain) {
  for (const DependencyId id : chain) {
    const NodeIndex call = timeline_.dependencies()[id].call;
    if (credited_.emplace(call, keyOf(kind, first, second), first.point.stages, second.point.stages).second)
      result_.guards[call].protects.push_back(conflictOf(kind, first, second));
  }
}

}  // namespace vkscope::model::sync
