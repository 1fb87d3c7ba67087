#include "replay/model/memory_lifetimes.h"

#include <algorithm>
#include <span>

#include "replay/model/last_writers.h"

namespace vkscope::model {
namespace {

using Kind = state::Access::Kind;

// Numbers every node's frame. Work after the last frame's end belongs to the next, which the trace does not finish.
class Frames {
 public:
  Frames(const Tree& tree, uint32_t first) : last_(first) {
    starts_[kRoot] = first;
    for (const NodeIndex top : tree.children(kRoot)) {
      if (tree[top].kind != NodeKind::Frame) continue;
      starts_[top] = last_ = tree[top].number;
      starts_[tree[top].end] = last_ + 1;
    }
  }

  uint32_t at(NodeIndex node) const { return std::prev(starts_.upper_bound(node))->second; }
  uint32_t since(uint32_t frame) const { return last_ - std::min(frame, last_); }

 private:
  std::map<NodeIndex, uint32_t> starts_;
  uint32_t last_;
};

class Finder {
 public:
  Finder(const Model& model, const MemoryAccount& account, const AccessTable& table)
      : model_(model), account_(account), table_(table), frames_(model.tree(), account.firstFrame()) {}

  Lifetimes find() {
    for (const Unit& unit : table_.units())
      if (unit.pass != kRoot) found_.passes.push_back({unit.pass, frames_.at(unit.pass)});
    for (const Resident& resident : account_.residents()) found_.resources.push_back(lifetimeOf(resident));
    sumUp();
    return std::move(found_);
  }

 private:
  // How many passes begin at or before the node.
  uint32_t passesUpTo(NodeIndex node) const {
    return std::ranges::upper_bound(found_.passes, node, {}, &PassMemory::node) - found_.passes.begin();
  }

  std::optional<uint32_t> passAround(NodeIndex node) const {
    const uint32_t count = passesUpTo(node);
    if (count == 0 || node >= model_.tree()[found_.passes[count - 1].node].end) return std::nullopt;
    return count - 1;
  }

  uint32_t lastPassOf(uint32_t frame) const {
    return std::ranges::upper_bound(found_.passes, frame, {}, &PassMemory::frame) - found_.passes.begin() - 1;
  }

  Lifetime lifetimeOf(const Resident& resident) const {
    Lifetime lifetime{.resident = &resident};
    const uint32_t first = passesUpTo(resident.existence.from);
    const uint32_t end = passesUpTo(resident.existence.until);
    if (first < end) lifetime.exists = PassSpan{first, end - 1};

    if (const auto usage = table_.resources().find(resident.resource->id); usage != table_.resources().end()) {
      followAccesses(usage->second.accesses, lifetime);
      const NodeIndex reached = usage->second.reached.node;
      lifetime.framesSinceUse =
          frames_.since(lifetime.uses.empty() ? frames_.at(reached) : found_.passes[lifetime.uses.back().pass].frame);
    } else if (const uint32_t earlier = resident.earlierFrame.value_or(0)) {
      lifetime.framesSinceUse = frames_.since(earlier);
    }

    const bool mayBeMapped = resident.cpuAccess == CpuAccess::Unknown && lifetime.retention == Retention::WithinFrame;
    if (mayBeMapped || (!lifetime.uses.empty() && resident.cpuAccess >= CpuAccess::Mapped))
      lifetime.retention = Retention::Host;
    if (resident.external) lifetime.retention = Retention::External;
    if (!lifetime.exists) {
      lifetime.live.clear();
    } else if (lifetime.retention != Retention::WithinFrame) {
      lifetime.live = {*lifetime.exists};
    } else {
      for (PassSpan& span : lifetime.live)
        span = {std::max(span.first, lifetime.exists->first), std::min(span.last, lifetime.exists->last)};
      std::erase_if(lifetime.live, [](PassSpan span) { return span.first > span.last; });
    }
    return lifetime;
  }

  // Gives it a span for each frame that uses it.
  void followAccesses(std::span<const PlacedAccess> accesses, Lifetime& lifetime) const {
    const Resource& resource = *lifetime.resident->resource;
    std::optional<state::RangeSet> replaced;  // By this frame, so far.
    uint32_t frame = 0;
    bool begun = false;      // A pass of this frame has used it.
    state::RangeSet unread;  // What was written last may be an output, since nothing has read or discarded it.
    bool needsEarlier = false;
    for (const PlacedAccess& access : accesses) {
      const bool touches = access.kind != Kind::Read || access.reads();
      if (!touches || !model_.steps()[access.position.step].isBatch()) continue;
      if (const uint32_t now = frames_.at(access.position.node); !replaced || now != frame) {
        if (begun && !unread.empty()) lifetime.live.back().last = lastPassOf(frame);
        replaced.emplace();
        unread = {};
        frame = now;
        begun = false;
      }
      const bool isNew = resource.created != kRoot && lifetime.live.size() == (begun ? 1 : 0);
      for (const state::Range part : partsOf(&resource, access)) {
        if (access.how.whole) replaced->add(part);
        needsEarlier = needsEarlier || (!isNew && !replaced->missing(part).empty());
        // Buffers are often larger than what they hold, so any read of one stands for all of it.
        const state::Range piece = resource.image ? part : state::RangeSet::kEverything;
        if (access.kind == Kind::Write) {
          unread.add(piece);
        } else {
          unread.erase(piece);
        }
      }

      const std::optional<uint32_t> pass = passAround(access.position.node);
      if (!pass) continue;
      if (!std::exchange(begun, true)) lifetime.live.push_back({*pass, *pass});
      lifetime.live.back().last = *pass;
      if (lifetime.uses.empty() || lifetime.uses.back().pass != *pass) lifetime.uses.push_back({*pass});
      lifetime.uses.back().writes |= access.kind == Kind::Write;
    }
    if (lifetime.uses.empty()) return;
    if (!unread.empty()) lifetime.live.back().last = found_.passes.size() - 1;
    lifetime.retention = needsEarlier ? Retention::AcrossFrames : Retention::WithinFrame;
  }

  // The bytes, at each pass, of the resources whose spans take it in.
  template <class SpansOf>
  void sweep(uint64_t PassMemory::* sum, SpansOf spansOf) {
    std::vector<std::vector<const Resident*>> arrivals(found_.passes.size());
    std::vector<std::vector<const Resident*>> departures(found_.passes.size());
    for (const Lifetime& lifetime : found_.resources) {
      for (const PassSpan span : spansOf(lifetime)) {
        arrivals[span.first].push_back(lifetime.resident);
        departures[span.last].push_back(lifetime.resident);
      }
    }
    Footprint footprint;
    for (size_t pass = 0; pass < found_.passes.size(); ++pass) {
      for (const Resident* resident : arrivals[pass]) footprint.add(*resident);
      found_.passes[pass].*sum = footprint.bytes();
      for (const Resident* resident : departures[pass]) footprint.remove(*resident);
    }
  }

  void sumUp() {
    if (found_.passes.empty()) return;
    sweep(&PassMemory::liveBytes, [](const Lifetime& each) { return std::span(each.live); });
    sweep(&PassMemory::existingBytes,
          [](const Lifetime& each) { return each.exists ? std::span(&*each.exists, 1) : std::span<const PassSpan>(); });
    found_.peakPass = std::ranges::max_element(found_.passes, {}, &PassMemory::liveBytes) - found_.passes.begin();
    found_.peakExistingBytes = std::ranges::max(found_.passes, {}, &PassMemory::existingBytes).existingBytes;
  }

  const Model& model_;
  const MemoryAccount& account_;
  const AccessTable& table_;
  Frames frames_;
  Lifetimes found_;
};

}  // namespace

Lifetimes findLifetimes(const Model& model, const MemoryAccount& account, const AccessTable& table) {
  return Finder(model, account, table).find();
}

}  // namespace vkscope::model
