#include "replay/model/outputs.h"

#include "replay/api/structures.h"

namespace vkscope::model {
namespace {

bool isExternal(const Resource& resource) {
  if (resource.buffer)
    return api::findChained<VkExternalMemoryBufferCreateInfo>(
               resource.buffer->pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO) != nullptr;
  return api::findChained<VkExternalMemoryImageCreateInfo>(
             resource.image->pNext, VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO) != nullptr;
}

}  // namespace

Outputs findOutputs(const Model& model) {
  Outputs outputs{.openEnded = model.cutShort() || (model.counts().frames == 0 && model.scope() != "the whole run")};
  std::set<Id> presented;
  for (size_t step = 0; step < model.steps().size(); ++step) {
    const auto* check = model.steps()[step].record.get<api::TraceCheck>();
    if (!check || check->evidence == api::TRACE_EVIDENCE_LAST_CONTENTS) continue;
    const Resource& resource = *model.findResource(check->resource);
    Outputs::Look look{{{state::Access::Kind::Read, resource.id, check->range}, {step, model.steps()[step].node}},
                       check->evidence == api::TRACE_EVIDENCE_PRESENTED};
    if (resource.image && !look.presented) look.range = state::rangeOf(check->subresource);
    (look.presented ? presented : outputs.exposed).insert(resource.id);
    // The layer also gives this name to a mapped image that makes the best preview.
    const bool mapped = resource.image && resource.image->tiling == VK_IMAGE_TILING_LINEAR;
    if (check->evidence != api::TRACE_EVIDENCE_LAST_IMAGE || mapped) outputs.looks.push_back(look);
  }
  for (const Resource& resource : model.resources())
    if (isExternal(resource) || (resource.swapchain && !presented.contains(resource.id)))
      outputs.exposed.insert(resource.id);
  return outputs;
}

}  // namespace vkscope::model
