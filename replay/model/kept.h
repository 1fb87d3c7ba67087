// What a run of accesses leaves behind in a resource.
#pragma once

#include "replay/model/last_writers.h"

namespace vkscope::model {

// What the device may write of a buffer's bytes or an image's subresources, less what is then discarded.
inline state::RangeSet keptBy(const Model& model, const Resource& resource, std::span<const PlacedAccess> accesses) {
  state::RangeSet kept;
  for (const PlacedAccess& access : accesses) {
    if (access.kind == state::Access::Kind::Read || !model.steps()[access.position.step].isBatch()) continue;
    for (const state::Range part : partsOf(&resource, access)) {
      if (access.writes()) kept.add(part);
      if (!access.writes() && access.how.whole) kept.erase(part);
    }
  }
  return kept;
}

}  // namespace vkscope::model
