#include "replay/model/last_writers.h"

#include <tuple>

#include "replay/model/overlaps.h"

namespace vkscope::model {
namespace {

// Images for which this is equal are alike.
auto imageLikenessOf(const Resource& image) {
  const VkImageCreateInfo& info = *image.image;
  return std::tuple(image.memory, image.offset, info.imageType, info.format, info.extent.width, info.extent.height,
                    info.extent.depth, info.mipLevels, info.arrayLayers, info.samples, info.tiling);
}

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
  std::map<Id, std::vector<const Resource*>> aliased;  // By memory.
  std::map<decltype(imageLikenessOf({})), Id> firstAlike;
  for (const auto& [id, usage] : table.resources()) {
    const Resource* resource = model.findResource(id);
    if (!resource || !usage.aliased) continue;
    aliased[resource->memory].push_back(resource);
    if (resource->buffer) {
      places_[id] = {&writers_[resource->memory], resource->offset};
    } else {
      places_[id] = {&writers_[firstAlike.try_emplace(imageLikenessOf(*resource), id).first->second]};
    }
  }
  for (auto& [memory, resources] : aliased) {
    std::ranges::stable_sort(resources, {}, &Resource::offset);
    std::vector<Tenancy> tenancies;
    tenancies.reserve(resources.size());
    for (const Resource* resource : resources) tenancies.push_back(tenancyOf(*resource));
    for (const auto& [earlier, later] : findOverlaps(tenancies)) relate(*resources[earlier], *resources[later]);
  }
}

void WriterPlaces::relate(const Resource& earlier, const Resource& later) {
  of(earlier.id).shared = of(later.id).shared = true;
  if (of(earlier.id).writers == of(later.id).writers) return;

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
