#include "plugins/insights/bandwidth/image_history.h"

#include <algorithm>

#include "replay/api/structures.h"

namespace vkscope::plugins::insights {
namespace {

using model::PlacedAccess;
using Kind = state::Access::Kind;

constexpr int kFarthest = 64;

template <class Iterator>
const PlacedAccess* nearest(const Model& model, const ImagePart& part, Iterator next, const Iterator& end, bool reads) {
  const state::Subresources subresources(*model.image(part.image));
  const std::vector<size_t> wanted = subresources.indicesOf(part.range);
  for (int seen = 0; next != end && seen < kFarthest; ++next, ++seen) {
    if (next->kind == Kind::Read && !reads) continue;
    for (const size_t index : subresources.indicesOf(next->range))
      if (std::ranges::binary_search(wanted, index)) return &*next;
  }
  return nullptr;
}

const PlacedAccess* before(const Analysis& analysis, const ImagePart& part, model::Position position, bool reads) {
  const auto all = accessesOf(analysis, part.image);
  const auto first = std::ranges::lower_bound(all, position, {}, &PlacedAccess::position);
  return nearest(analysis.model(), part, std::make_reverse_iterator(first), all.rend(), reads);
}

}  // namespace

const PlacedAccess* accessBefore(const Analysis& analysis, const ImagePart& part, model::Position position) {
  return before(analysis, part, position, true);
}

const PlacedAccess* changeBefore(const Analysis& analysis, const ImagePart& part, model::Position position) {
  return before(analysis, part, position, false);
}

const PlacedAccess* accessAfter(const Analysis& analysis, const ImagePart& part, model::Position position) {
  const auto all = accessesOf(analysis, part.image);
  const auto next = std::ranges::upper_bound(all, position, {}, &PlacedAccess::position);
  return nearest(analysis.model(), part, next, all.end(), true);
}

std::span<const PlacedAccess> accessesOf(const Analysis& analysis, Id image) {
  const auto found = analysis.accesses().resources().find(image);
  if (found == analysis.accesses().resources().end()) return {};
  return found->second.accesses;
}

bool coversPart(const Model& model, const PlacedAccess& access, const ImagePart& part) {
  const state::Subresources subresources(*model.image(part.image));
  return std::ranges::includes(subresources.indicesOf(access.range), subresources.indicesOf(part.range));
}

bool isPrivateImage(const Analysis& analysis, Id image) {
  const VkImageCreateInfo* info = analysis.model().image(image);
  const auto usage = analysis.accesses().resources().find(image);
  return info && info->tiling == VK_IMAGE_TILING_OPTIMAL && usage != analysis.accesses().resources().end() &&
         !usage->second.aliased &&
         !api::findChained<VkExternalMemoryImageCreateInfo>(info->pNext,
                                                            VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO);
}

bool isFirstUse(const Analysis& analysis, Id image, NodeIndex node) {
  const model::Resource& resource = *analysis.model().findResource(image);
  if (resource.created == kRoot || resource.destroyed != kRoot) return false;
  const auto all = accessesOf(analysis, image);
  const auto first = std::ranges::find_if(
      all, [](const PlacedAccess& each) { return each.writes() && each.how.use != state::Use::Restore; });
  return first == all.end() || first->position.node >= node;
}

}  // namespace vkscope::plugins::insights
