#include "replay/model/overview.h"

#include "replay/state/ranges.h"

namespace vkscope::model {
namespace {

template <class Predicate>
MemoryTotal totalOf(const Model& model, Predicate counts) {
  MemoryTotal total;
  std::unordered_map<Id, state::RangeSet> byMemory;
  for (const Resource& resource : model.resources()) {
    if (!counts(resource)) continue;
    ++total.count;
    byMemory[resource.memory ? resource.memory : resource.id].add({resource.offset, resource.bytes});
  }
  for (const auto& [memory, ranges] : byMemory) total.bytes += ranges.bytes();
  return total;
}

}  // namespace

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

MemoryTotals memoryTotals(const Model& model) {
  const auto ofType = [&](Resource::Type type) {
    return totalOf(model, [&](const Resource& resource) { return resource.type == type; });
  };
  return {ofType(Resource::Type::Buffer), ofType(Resource::Type::Texture), ofType(Resource::Type::Attachment),
          totalOf(model, [](const Resource&) { return true; }),
          totalOf(model, [](const Resource& resource) { return !resource.used; })};
}

}  // namespace vkscope::model
