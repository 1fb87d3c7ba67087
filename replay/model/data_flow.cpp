#include "replay/model/data_flow.h"

#include <array>
#include <tuple>

#include "replay/api/structures.h"
#include "replay/model/access_order.h"
#include "replay/model/enclosing.h"
#include "replay/model/last_writers.h"

namespace vkscope::model {
namespace {

using Kind = state::Access::Kind;
using state::Range;
using state::Use;

// A range that more passes than this have written in part is handed on to the next, which keeps the edges linear in
// the passes where a program reuses the same bytes for ever.
constexpr ptrdiff_t kMostWriters = 8;

// Resources that take turns from frame to frame are made alike.
using Shape = std::array<uint64_t, 6>;

Shape shapeOf(const Resource& resource) {
  if (resource.buffer) return {resource.buffer->usage, resource.buffer->size};
  const VkImageCreateInfo& image = *resource.image;
  return {image.usage,     image.extent.width, image.extent.height, static_cast<uint64_t>(image.format),
          image.mipLevels, image.arrayLayers};
}

// A shader's write covers what is bound, and often all of it.
bool isSuperseded(const Writers& writers, size_t index) {
  return std::any_of(writers.begin() + static_cast<ptrdiff_t>(index) + 1, writers.end(), [&](const Writer& later) {
    return later.unit != writers[index].unit && !later.unproven &&
           (later.use == Use::Storage || later.use == Use::Address);
  });
}

using Terminals = std::map<std::pair<Terminal::Kind, Id>, std::vector<UnitIndex>>;

void addOnce(std::vector<UnitIndex>& passes, UnitIndex pass) {
  if (passes.empty() || passes.back() != pass) passes.push_back(pass);
}

std::vector<Terminal> listOf(Terminals& terminals) {
  std::vector<Terminal> list;
  for (auto& [key, passes] : terminals) {
    std::ranges::sort(passes);
    passes.erase(std::unique(passes.begin(), passes.end()), passes.end());
    list.push_back({key.first, key.second, std::move(passes)});
  }
  return list;
}

}  // namespace

std::optional<UnitIndex> passAt(const Model& model, const AccessTable& table, const Position& position) {
  const auto after = std::ranges::upper_bound(table.units(), position, {}, &Unit::start);
  if (after == table.units().begin()) return std::nullopt;
  const Unit& unit = *(after - 1);
  if (unit.step != position.step || unit.pass == kRoot || position.node >= model.tree()[unit.pass].end)
    return std::nullopt;
  return static_cast<UnitIndex>(after - 1 - table.units().begin());
}

class DataFlow::Builder {
 public:
  explicit Builder(DataFlow& flow) : flow_(flow), model_(flow.model_), table_(flow.table_), places_(model_, table_) {}

  void build() {
    flow_.reachesOutput_.resize(table_.units().size());
    writesSomething_.resize(table_.units().size());
    for (const Unit& unit : table_.units()) frames_.push_back(frameAround(model_.tree(), unit.pass));

    auto look = flow_.outputs_.looks.begin();
    const auto lookUpTo = [&](size_t step) {
      for (; look != flow_.outputs_.looks.end() && look->position.step < step; ++look) followLook(*look);
    };
    for (const PlacedAccess* access : inOrder()) {
      lookUpTo(access->position.step);
      follow(*access);
    }
    lookUpTo(SIZE_MAX);
    wrapAround();
    flushEdges();
    std::ranges::stable_sort(flow_.edges_, {}, [](const DataEdge& edge) { return std::pair(edge.to, edge.from); });
    flow_.sources_ = listOf(sources_);
    flow_.sinks_ = listOf(sinks_);
    keepSurvivors();
    markOutputs();
  }

 private:
  // A read of what no pass had written.
  struct EarlyRead {
    const PlacedAccess* access;
    UnitIndex pass;
    Range inMemory;
    bool superseded;
  };
  struct OpenEdge {
    DataEdge edge;
    state::RangeSet parts;
  };

  // A command reads before it writes, whatever the order of its bindings.
  std::vector<const PlacedAccess*> inOrder() const {
    std::vector<const PlacedAccess*> all;
    for (const auto& [id, usage] : table_.resources())
      for (const PlacedAccess& access : usage.accesses) all.push_back(&access);
    for (const auto& [id, accesses] : table_.objectAccesses())
      for (const PlacedAccess& access : accesses) all.push_back(&access);
    // Neither the step nor the node ever falls, so their sum rises from each position to the next.
    return inOrderOf(all, 2 * (model_.steps().size() + model_.tree().size()), [](const PlacedAccess& access) {
      return (2 * (access.position.step + access.position.node)) + (access.kind == Kind::Read ? 0 : 1);
    });
  }

  static Range inMemory(const WriterPlaces::Place& place, Range part) { return {place.base + part.offset, part.size}; }

  void follow(const PlacedAccess& access) {
    const Resource* resource = model_.findResource(access.resource);
    const WriterPlaces::Place& place = places_.of(access.resource);
    if (!model_.steps()[access.position.step].isBatch()) return followHost(access, *resource, place);

    const std::optional<UnitIndex> pass = passAt(model_, table_, access.position);
    if (pass && !open_.empty() && open_.begin()->second.edge.to != *pass) flushEdges();
    for (const Range part : partsOf(resource, access)) {
      const Range range = inMemory(place, part);
      if (access.reads() && pass) read(access, *pass, place, range);
      if (access.reads() && !pass) keepWriters(place, range);
      if (access.writes() && pass) {
        write(access, *pass, place, range);
      } else if (access.kind != Kind::Read && access.how.whole) {
        place.writers->replace(range, {});
      }
    }
    if (!access.writes() || !pass) return;
    writesSomething_[*pass] = true;
    // The host may ask for a query's result at any time.
    if (flow_.outputs_.exposed.contains(access.resource) || (!resource && access.how.use == Use::Query))
      flow_.reachesOutput_[*pass] = true;
    spread(access, *pass, place);
  }

  void followHost(const PlacedAccess& access, const Resource& resource, const WriterPlaces::Place& place) {
    const api::Record& record = model_.steps()[access.position.step].record;
    const auto* bytes = record.get<api::TraceBufferContents>();
    const api::TraceCause cause = bytes ? bytes->cause : record.as<api::TraceImageContents>().cause;
    if (cause == api::TRACE_CAUSE_INITIAL) return;
    if (cause == api::TRACE_CAUSE_FIRST_USE) mapped_.insert(resource.id);

    // The table has only the span of a buffer's ranges.
    const std::vector<Range> parts = partsOf(&resource, access);
    for (const Range part : bytes ? api::items(bytes->pRanges, bytes->rangeCount) : std::span<const Range>(parts)) {
      place.writers->change(inMemory(place, part), [&](Range, Writers& writers) {
        // First contents may be what a pass wrote through a living alias; a dead one's memory has been given out anew.
        const auto isGone = [&](const Writer& writer) {
          const Resource* through = model_.findResource(writer.resource);
          return through && through->destroyed != kRoot && through->destroyed < access.position.node;
        };
        if (cause == api::TRACE_CAUSE_HOST_WRITE || std::ranges::any_of(writers, isGone))
          writers = {Writer{Writer::kHost}};
      });
    }
  }

  void followLook(const Outputs::Look& look) {
    const WriterPlaces::Place& place = places_.of(look.resource);
    const Terminal::Kind kind = look.presented ? Terminal::Kind::Present : Terminal::Kind::Host;
    for (const Range part : partsOf(model_.findResource(look.resource), look)) {
      keepWriters(place, inMemory(place, part));
      place.writers->inspect(inMemory(place, part), [&](Range, const Writers& writers) {
        for (size_t i = 0; i < writers.size(); ++i)
          if (writers[i].isPass() && !isSuperseded(writers, i)) addOnce(sinks_[{kind, look.resource}], writers[i].unit);
      });
    }
  }

  void keepWriters(const WriterPlaces::Place& place, Range range) {
    place.writers->inspect(range, [&](Range, const Writers& writers) {
      for (const Writer& writer : writers)
        if (writer.isPass()) flow_.reachesOutput_[writer.unit] = true;
    });
  }

  void read(const PlacedAccess& access, UnitIndex pass, const WriterPlaces::Place& place, Range range) {
    const Resource* resource = model_.findResource(access.resource);
    const bool isOlder = !resource || resource->created == kRoot;
    bool fromPass = false;
    bool fromHost = false;
    bool fromEarlier = false;
    place.writers->inspect(range, [&](Range piece, const Writers& writers) {
      for (size_t i = 0; i < writers.size(); ++i) {
        if (writers[i].isPass()) {
          fromPass = true;
          link(writers, i, access, pass, {piece.offset - place.base, piece.size});
          continue;
        }
        const bool superseded = isSuperseded(writers, i);
        (writers[i].unit == Writer::kHost ? fromHost : fromEarlier) |= !superseded;
        if (writers[i].unit != Writer::kEarlier || !isOlder) continue;
        carry(access.resource);
        if (!resource || place.shared || isWrittenByPass(access.resource))
          earlyReads_.push_back({&access, pass, piece, superseded});
      }
    });
    // Beside a pass's data, a new resource's first contents are as a rule padding.
    if (fromEarlier && mapped_.contains(access.resource)) {
      fromHost |= isOlder || !fromPass;
    } else if (fromEarlier && isOlder && resource) {
      addOnce(sources_[{Terminal::Kind::Earlier, access.resource}], pass);
    }
    if (fromHost) addOnce(sources_[{Terminal::Kind::Host, access.resource}], pass);
  }

  bool isWrittenByPass(Id resource) const {
    const std::vector<Version>& versions = table_.resources().at(resource).versions;
    return std::any_of(versions.rbegin(), versions.rend(),
                       [&](Version each) { return table_.units()[each].pass != kRoot; });
  }

  void write(const PlacedAccess& access, UnitIndex pass, const WriterPlaces::Place& place, Range range) {
    const Writer added{static_cast<int32_t>(pass), access.resource, access.how.use, access.how.unproven};
    // One that reads what it writes already follows the earlier writers, and so stands for them.
    if (!added.unproven && (access.how.whole || access.reads())) return place.writers->replace(range, {added});

    place.writers->change(range, [&](Range piece, Writers& writers) {
      if (!writers.empty() && writers.back().unit == added.unit && writers.back().resource == added.resource) {
        if (!added.unproven) writers.back() = added;
        return;
      }
      if (access.reads()) std::erase_if(writers, [](const Writer& each) { return each.unproven; });
      const auto isPass = [](const Writer& each) { return each.isPass(); };
      if (std::ranges::count_if(writers, isPass) >= kMostWriters) {
        for (size_t i = 0; i < writers.size(); ++i)
          if (writers[i].isPass()) link(writers, i, access, pass, {piece.offset - place.base, piece.size});
        std::erase_if(writers, isPass);
      }
      writers.push_back(added);
    });
  }

  // What it leaves in an unlike resource is undefined, so only the latest such write is remembered.
  void spread(const PlacedAccess& access, UnitIndex pass, const WriterPlaces::Place& place) {
    for (const WriterPlaces::Overlap& overlap : place.overlaps) {
      const Resource& written = *model_.findResource(access.resource);
      const Resource& other = *model_.findResource(overlap.resource);
      if (written.buffer) {
        const Range bytes = partsOf(&written, access)[0];
        if (!state::intersection({written.offset + bytes.offset, bytes.size}, {other.offset, other.bytes}).size)
          continue;
      }
      const WriterPlaces::Place& target = places_.of(overlap.resource);
      target.writers->change(inMemory(target, overlap.parts), [&](Range, Writers& writers) {
        std::erase_if(writers, [&](const Writer& each) { return each.resource == access.resource; });
        writers.push_back({static_cast<int32_t>(pass), access.resource, access.how.use, true});
      });
    }
  }

  void link(const Writers& writers, size_t index, const PlacedAccess& access, UnitIndex to, Range part,
            bool wraps = false) {
    const Writer& writer = writers[index];
    const auto from = static_cast<UnitIndex>(writer.unit);
    if (from == to) return;
    const DataEdge edge{.from = from,
                        .to = to,
                        .resource = access.resource,
                        .written = writer.resource,
                        .writtenAs = writer.use,
                        .read = access.how,
                        .unproven = writer.unproven || access.how.unproven,
                        .superseded = isSuperseded(writers, index),
                        .kept = !access.reads(),
                        .history = wraps || frames_[from] != frames_[to],
                        .wraps = wraps};
    OpenEdge& open = open_.try_emplace({to, from, access.resource}, OpenEdge{edge}).first->second;
    if ((open.edge.kept && !edge.kept) || (open.edge.unproven && !edge.unproven)) open.edge.read = edge.read;
    open.edge.unproven &= edge.unproven;
    open.edge.superseded &= edge.superseded;
    open.edge.kept &= edge.kept;
    open.parts.add(part);
    if (edge.history) carry(access.resource);
  }

  void flushEdges() {
    for (auto& [key, open] : open_) {
      open.edge.parts = open.parts.inside();
      flow_.edges_.push_back(std::move(open.edge));
    }
    open_.clear();
  }

  void carry(Id id) {
    if (const Resource* resource = model_.findResource(id)) carried_.insert(shapeOf(*resource));
  }

  // In a repeat of the trace, those reads would get what it leaves behind.
  void wrapAround() {
    flushEdges();
    for (const EarlyRead& early : earlyReads_) {
      const WriterPlaces::Place& place = places_.of(early.access->resource);
      keepWriters(place, early.inMemory);
      if (model_.counts().frames != 1 || early.superseded) continue;
      place.writers->inspect(early.inMemory, [&](Range piece, const Writers& writers) {
        for (size_t i = 0; i < writers.size(); ++i)
          if (writers[i].isPass() && static_cast<UnitIndex>(writers[i].unit) > early.pass)
            link(writers, i, *early.access, early.pass, {piece.offset - place.base, piece.size}, true);
      });
    }
  }

  // What outlives the trace, and is not written frame after frame, may be there for a much later one.
  bool isWrittenOnce(const Resource& resource, const ResourceUsage& usage) const {
    if (resource.destroyed != kRoot || (model_.counts().frames == 1 && resource.created == kRoot)) return false;
    std::set<NodeIndex> frames;
    for (const Version version : usage.versions)
      if (table_.units()[version].pass != kRoot) frames.insert(frames_[version]);
    return frames.size() == 1;
  }

  void keepSurvivors() {
    for (const auto& [id, usage] : table_.resources()) {
      const Resource* resource = model_.findResource(id);
      if (!resource) continue;
      const WriterPlaces::Place& place = places_.of(id);
      if (place.shared) flow_.shared_.insert(id);
      const bool carried =
          model_.counts().frames > 0 && (carried_.contains(shapeOf(*resource)) || isWrittenOnce(*resource, usage));
      if (carried) flow_.history_.insert(id);
      if (carried || (flow_.outputs_.openEnded && resource->destroyed == kRoot))
        for (const Range part : partsOf(resource, {Kind::Read, id})) keepWriters(place, inMemory(place, part));
    }
    // An acceleration structure is built to be kept.
    for (const auto& [id, accesses] : table_.objectAccesses())
      keepWriters(places_.of(id), state::RangeSet::kEverything);
  }

  void markOutputs() {
    std::vector<bool>& reaches = flow_.reachesOutput_;
    std::set<NodeIndex> endedFrames;
    for (size_t unit = reaches.size(); unit-- > 0;) {
      const bool isLast = table_.units()[unit].pass != kRoot && endedFrames.insert(frames_[unit]).second;
      // One that writes nothing that we know of is there for a reason that we do not know.
      if (isLast || !writesSomething_[unit]) reaches[unit] = true;
    }
    for (size_t i = flow_.edges_.size(); i-- > 0;)
      if (reaches[flow_.edges_[i].to]) reaches[flow_.edges_[i].from] = true;
  }

  DataFlow& flow_;
  const Model& model_;
  const AccessTable& table_;
  WriterPlaces places_;
  std::vector<NodeIndex> frames_;  // Of each unit.
  std::vector<bool> writesSomething_;
  std::map<std::tuple<UnitIndex, UnitIndex, Id>, OpenEdge> open_;
  std::vector<EarlyRead> earlyReads_;
  std::set<Id> mapped_;
  std::set<Shape> carried_;  // Of resources that are read in a later frame than that of their writing.
  Terminals sources_;
  Terminals sinks_;
};

DataFlow::DataFlow(const Model& model, const AccessTable& table)
    : model_(model), table_(table), outputs_(findOutputs(model)) {
  Builder(*this).build();
}

}  // namespace vkscope::model
