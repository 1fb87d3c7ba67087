#include "replay/model/overview.h"

namespace vkscope::model {

std::optional<Preview> findPreview(const Model& model) {
  std::optional<Preview> found;
  for (const Step& step : model.steps()) {
    const auto* check = step.isBatch() ? nullptr : step.record.get<api::TraceCheck>();
    const Resource* resource = check ? model.findResource(check->resource) : nullptr;
    if (!resource || !resource->image || !check->pContent) continue;
    const bool presented = check->evidence == api::TRACE_EVIDENCE_PRESENTED;
    if (presented || (check->evidence == api::TRACE_EVIDENCE_LAST_IMAGE && !(found && found->presented)))
      found = Preview{resource, texelLayout(*resource, check->subresource), presented, *check->pContent};
  }
  return found;
}

}  // namespace vkscope::model
