#include "plugins/insights/rule.h"
#include "replay/api/structures.h"
#include "replay/model/synchronisation.h"

namespace vkscope::plugins::insights {
namespace {

using Doubt = model::Hazard::Doubt;

// The buffers of which some barrier names only a part: the program knows which parts its shaders keep to.
struct DividedBuffers {
  explicit DividedBuffers(const Analysis& analysis) {
    const Model& model = analysis.model();
    const auto note = [&](const auto* barriers) {
      if (!barriers) return;
      for (const auto& each : api::items(barriers->pBufferMemoryBarriers, barriers->bufferMemoryBarrierCount)) {
        const VkBufferCreateInfo* buffer = model.buffer(api::idOf(each.buffer));
        if (buffer && (each.offset || each.size < buffer->size)) ids.insert(api::idOf(each.buffer));
      }
    };
    for (NodeIndex index = kRoot; index < model.tree().size(); ++index) {
      const api::Record& call = model.tree()[index].call;
      note(call.get<api::CmdPipelineBarrier>());
      if (const auto* second = call.get<api::CmdPipelineBarrier2>()) note(second->pDependencyInfo);
    }
  }

  std::set<Id> ids;
};

bool isLikelyFalse(const Analysis& analysis, const model::Hazard& hazard) {
  // Shaders that choose among many descriptors, or follow addresses, would conflict with nearly everything.
  if (hazard.doubt == Doubt::Unproven) return true;
  if (hazard.doubt != Doubt::Extent) return false;
  // Vertices and indices are bound up to the end of a buffer, which as a rule holds much else.
  constexpr VkAccessFlags2 kOpenEnded = VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT | VK_ACCESS_2_INDEX_READ_BIT;
  if ((hazard.first.mask | hazard.second.mask) & kOpenEnded) return true;
  return hazard.missing != model::Hazard::Missing::Execution &&
         analysis.derived<DividedBuffers>().ids.contains(hazard.second.resource);
}

void check(const Analysis& analysis, Findings& findings) {
  for (const model::Hazard& hazard : analysis.synchronisation().hazards) {
    if (isLikelyFalse(analysis, hazard)) continue;
    Finding finding{.node = hazard.second.command,
                    .resource = hazard.second.resource,
                    .message = model::explain(analysis.model(), hazard),
                    .relatedNodes = {hazard.first.command},
                    .key = text("{} {} {}", int(hazard.kind), int(hazard.missing), int(hazard.doubt))};
    if (hazard.first.resource != hazard.second.resource) finding.relatedResources = {hazard.first.resource};
    if (hazard.possible()) finding.severity = Severity::Note;
    findings.add(std::move(finding));
  }
}

}  // namespace

extern const Rule kMissingBarrier{
    .id = "missing-barrier",
    .category = Category::ApiUsage,
    .severity = Severity::Error,
    .problem =
        "Two commands use the same memory, one of them writes it, and nothing orders them or makes the write visible. "
        "It is a note where the two may keep to different parts of a range, or the program may have polled in between.",
    .advice =
        "Between the two, add a barrier whose source has the first one's stage and access, and whose destination has "
        "the second one's. Across queues, use a semaphore.",
    .check = check,
};

}  // namespace vkscope::plugins::insights
