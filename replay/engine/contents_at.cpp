#include "replay/engine/contents_at.h"

#include <algorithm>

namespace vkscope::engine {

model::Position positionAfter(const model::Model& model, model::NodeIndex node) {
  const auto after = std::ranges::upper_bound(model.steps(), node, {}, &model::Step::node);
  return {static_cast<size_t>(std::max<ptrdiff_t>(after - model.steps().begin() - 1, 0)), node};
}

bool beginsDefined(const model::Model& model, const model::AccessTable& table, const state::Attachment& attachment,
                   const model::Position& begin) {
  if (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR) return true;
  const auto usage = table.resources().find(attachment.image);
  if (attachment.loadOp == VK_ATTACHMENT_LOAD_OP_DONT_CARE || usage == table.resources().end()) return false;
  if (usage->second.aliased) return true;

  const state::Subresources parts(*model.image(attachment.image));
  std::vector<size_t> left = parts.indicesOf(attachment.range);
  const std::vector<model::PlacedAccess>& all = usage->second.accesses;
  auto each = std::ranges::upper_bound(all, begin, {}, &model::PlacedAccess::position);
  while (each != all.begin() && !left.empty()) {
    if ((--each)->kind == state::Access::Kind::Read) continue;
    const std::vector<size_t> reached = parts.indicesOf(each->range);
    const auto isReached = [&](size_t part) { return std::ranges::count(reached, part) != 0; };
    if (each->writes() && std::ranges::any_of(left, isReached)) return true;
    if (each->how.whole) std::erase_if(left, isReached);
  }
  return false;
}

}  // namespace vkscope::engine
