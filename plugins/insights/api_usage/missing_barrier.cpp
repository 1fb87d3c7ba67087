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

// Empty where the rule's own fits: a barrier is missing.
std::string_view adviceFor(const model::Hazard& hazard) {
  using Missing = model::Hazard::Missing;
  using Role = model::Operation::Role;
  if (hazard.first.role == Role::Presentation)
    return "Make the submit wait for the semaphore of vkAcquireNextImageKHR, at the stage that first uses the image. "
           "Give a layout transition that same stage as its source.";
  if (hazard.second.role == Role::Presentation)
    return "Signal a semaphore after the last use of the image, and make vkQueuePresentKHR wait for it.";
  if (hazard.missing == Missing::Semaphore)
    return "Signal a semaphore after the first command, and wait for it on the other queue before the second.";
  if (hazard.missing == Missing::Ownership)
    return "Release the resource with a barrier on the first queue and acquire it with one on the second, or create it "
           "with VK_SHARING_MODE_CONCURRENT.";
  if (hazard.second.role == Role::Transition)
    return "Widen the source of the barrier or the subpass dependency that changes the layout, so that it covers the "
           "earlier use.";
  if (hazard.first.role == Role::Transition)
    return "Widen the destination of the barrier or the subpass dependency that changes the layout, so that it covers "
           "the later use.";
  if (hazard.missing != Missing::Execution)
    return "Add the stage and the access that the finding names to a barrier between the two, on this range.";
  return "";
}

// The explanation, with the resource named as other findings name it.
std::string messageOf(const Model& model, const model::Hazard& hazard) {
  std::string message = model::explain(model, hazard);
  const std::string name = model.nameOf(hazard.second.resource);
  if (const size_t at = message.find(text(" {},", name)); at != std::string::npos)
    message.replace(at + 1, name.size(), mention(model, hazard.second.resource));
  return message;
}

void checkMissingBarrier(const Analysis& analysis, Findings& findings) {
  for (const model::Hazard& hazard : analysis.synchronisation().hazards) {
    if (isLikelyFalse(analysis, hazard)) continue;
    Finding finding{.node = hazard.second.command,
                    .resource = hazard.second.resource,
                    .message = messageOf(analysis.model(), hazard),
                    .relatedNodes = {hazard.first.command},
                    .key = text("{} {} {}", int(hazard.kind), int(hazard.missing), int(hazard.doubt)),
                    .advice = adviceFor(hazard)};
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
        "Supply what the finding says is missing. On one queue, that is a barrier between the two commands with the "
        "stages and accesses that it names. Between queues, and around a present, it is a semaphore.",
    .check = checkMissingBarrier,
};

}  // namespace vkscope::plugins::insights
