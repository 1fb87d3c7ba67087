#include "replay/model/last_writers.h"

#include <tuple>

namespace vkscope::model {
namespace {

bool areAlike(const Resource& a, const Resource& b) {
  const auto layoutOf = [](const Resource& each) {
    const VkImageCreateInfo& info = *each.image;
    return std::tuple(each.offset, info.imageType, info.format, info.extent.width, info.extent.height,
                      info.extent.depth, info.mipLevels, info.arrayLayers, info.samples, info.tiling);
  };
  return a.image && b.image && layoutOf(a) == layoutOf(b);
}

bool endsBefore(const Resource& a, const Resource& b) { return a.destroyed != kRoot && a.destroyed < b.created; }

}  // namespace

state::Range LastWriters::rangeOf(Pieces::const_iterator piece) const {
  const auto next = std::next(piece);
  return {piece->first, (next == pieces_.end() ? UINT64_MAX : next->first) - piece->first};
}

LastWriters::Pieces::iterator LastWriters::splitAt(uint64_t offset) {
  const auto around = std::prev(pieces_.upper_bound(offset));
  return around->first == offset ? around : pieces_.emplace_hint(std::next(around), offset, around->second);
}

void LastWriters::join(Pieces::iterator first, Pieces::iterator last) {
  const auto end = std::next(last);
  for (auto piece = first; piece != end;) {
    const bool same = piece != pieces_.begin() && std::prev(piece)->second == piece->second;
    piece = same ? pieces_.erase(piece) : std::next(piece);
  }
}

void LastWriters::replace(state::Range range, const Writers& writers) {
  change(range, [&](state::Range, Writers& old) { old = writers; });
}

std::vector<state::Range> partsOf(const Resource* resource, const state::Access& access) {
  if (!resource) return {access.bytes};
  if (resource->buffer) return {state::intersection(access.bytes, {0, resource->buffer->size})};
  std::vector<state::Range> runs;
  for (const size_t index : state::Subresources(*resource->image).indicesOf(access.range)) {
    if (runs.empty() || state::endOf(runs.back()) != index) runs.push_back({index, 0});
    ++runs.back().size;
  }
  return runs;
}

WriterPlaces::WriterPlaces(const Model& model, const AccessTable& table) {
  std::vector<const Resource*> aliased;
  for (const auto& [id, usage] : table.resources()) {
    const Resource* resource = model.findResource(id);
    if (!resource || !usage.aliased) continue;
    aliased.push_back(resource);
    if (resource->buffer) places_[id] = {&writers_[resource->memory], resource->offset};
  }
  std::ranges::sort(aliased, {}, [](const Resource* each) { return std::tuple(each->memory, each->offset, each->id); });
  for (size_t i = 0; i < aliased.size(); ++i) {
    const Resource& first = *aliased[i];
    const uint64_t end = state::endOf({first.offset, first.bytes});
    for (size_t j = i + 1; j < aliased.size() && aliased[j]->memory == first.memory && aliased[j]->offset < end; ++j)
      relate(first, *aliased[j]);
  }
}

void WriterPlaces::relate(const Resource& earlier, const Resource& later) {
  const bool alike = areAlike(earlier, later);
  if (alike) of(later.id).writers = of(earlier.id).writers;
  if (endsBefore(earlier, later) || endsBefore(later, earlier)) return;
  of(earlier.id).shared = of(later.id).shared = true;
  if (alike || (earlier.buffer && later.buffer)) return;

  const state::Range common = state::intersection({earlier.offset, earlier.bytes}, {later.offset, later.bytes});
  const auto overlapOf = [&](const Resource& other) {
    if (other.buffer) return Overlap{other.id, {common.offset - other.offset, common.size}};
    return Overlap{other.id, {0, state::Subresources(*other.image).count()}};
  };
  of(earlier.id).overlaps.push_back(overlapOf(later));
  of(later.id).overlaps.push_back(overlapOf(earlier));
}

WriterPlaces::Place& WriterPlaces::of(Id resource) {
  Place& place = places_[resource];
  if (!place.writers) place.writers = &writers_[resource];
  return place;
}

}  // namespace vkscope::model
