// Hazards and order edges in words.
#include "replay/base/text.h"
#include "replay/model/synchronisation.h"

namespace vkscope::model {
namespace {

using Missing = Hazard::Missing;
using Role = Operation::Role;

std::string shortNames(std::string_view type, std::string_view prefix, uint64_t flags) {
  std::string names;
  for (; flags; flags &= flags - 1) {
    std::string name = api::valueName(type, static_cast<int64_t>(flags & -flags));
    if (name.starts_with(prefix)) name.erase(0, prefix.size());
    if (const size_t bit = name.rfind("_BIT"); bit != std::string::npos) name.erase(bit);
    names += (names.empty() ? "" : " | ") + name;
  }
  return names.empty() ? "NONE" : names;
}

std::string subjectOf(const Model& model, const Operation& operation) {
  const char* call = api::nameOf(model.tree()[operation.command].call);
  switch (operation.role) {
    case Role::LoadOp: return "the load op";
    case Role::Resolve: return "the resolve";
    case Role::StoreOp: return "the store op";
    case Role::Transition: return text("the layout transition of {}", call);
    case Role::Presentation: return "the presentation engine";
    default: return call;
  }
}

std::string needOf(const Operation& operation, std::string_view side) {
  return text("{} stage {} with access {}", side, stageNames(operation.stages), accessNames(operation.mask));
}

std::string remedyFor(const Hazard& hazard) {
  const Operation& first = hazard.first;
  const Operation& second = hazard.second;
  const bool afterRead = hazard.kind == ConflictKind::WriteAfterRead;
  if (first.role == Role::Presentation)
    return "It must follow a wait for the acquire's semaphore: give that wait a stage that the transition or the "
           "write comes after.";
  if (second.role == Role::Presentation) return "The present must wait for a semaphore that is signalled after it.";
  switch (hazard.missing) {
    case Missing::Semaphore: return "They are on different queues, and no semaphore or wait on the host orders them.";
    case Missing::Ownership:
      return "They are in different queue families, and no pair of barriers transfers its ownership.";
    case Missing::Availability:
      return text("They run in order, but the write is not made available: a barrier on this range needs {}.",
                  needOf(first, "source"));
    case Missing::Visibility:
      if (second.role == Role::Transition)
        return "They run in order, but the barrier that makes the write available does not lead to the transition's "
               "source stages.";
      return text("They run in order, but the write is not made visible: a barrier on this range needs {}.",
                  needOf(second, "destination"));
    case Missing::Execution: break;
  }
  const std::string source = afterRead ? text("source stage {}", stageNames(first.stages)) : needOf(first, "source");
  const std::string destination =
      afterRead ? text("destination stage {}", stageNames(second.stages)) : needOf(second, "destination");
  if (second.role == Role::Transition) return text("Nothing orders them: the transition needs {}.", source);
  if (first.role == Role::Transition) return text("Nothing orders them: the transition needs {}.", destination);
  return text("Nothing orders them: a barrier needs {}, and {}.", source, destination);
}

std::string_view doubtOf(const Hazard& hazard) {
  switch (hazard.doubt) {
    case Hazard::Doubt::Unproven: return " It is no hazard if an access that is only allowed never happens.";
    case Hazard::Doubt::Extent: return " It is no hazard if the two keep to different parts of the range.";
    case Hazard::Doubt::Polled:
      return " It is no hazard if the program polled a fence or a timeline semaphore in between.";
    default: return "";
  }
}

}  // namespace

std::string stageNames(VkPipelineStageFlags2 stages) {
  return shortNames("VkPipelineStageFlags2", "VK_PIPELINE_STAGE_2_", stages);
}

std::string accessNames(VkAccessFlags2 mask) { return shortNames("VkAccessFlags2", "VK_ACCESS_2_", mask); }

std::string explain(const Model& model, const Hazard& hazard) {
  std::string subject = subjectOf(model, hazard.second);
  if (subject.starts_with("the ")) subject[0] = 'T';
  const std::string same = hazard.first.resource == hazard.second.resource
                               ? "it"
                               : text("{}, which shares its memory,", model.nameOf(hazard.first.resource));
  return text("{} {} {}, but is not synchronised with an earlier {} of {} by {}. {}{}", subject,
              hazard.kind == ConflictKind::ReadAfterWrite ? "reads" : "writes", model.nameOf(hazard.second.resource),
              hazard.kind == ConflictKind::WriteAfterRead ? "read" : "write", same, subjectOf(model, hazard.first),
              remedyFor(hazard), doubtOf(hazard));
}

std::string explain(const Model& model, const Order& order) {
  const std::string call = api::nameOf(model.tree()[order.call].call);
  if (order.means == SyncMeans::HostWait) return text("The host waits in between, by {}.", call);
  std::string subject = call;
  if (order.means == SyncMeans::SubpassDependency) subject = "A subpass dependency";
  if (order.means == SyncMeans::Semaphore) subject = text("A semaphore of {}", call);
  return text("{} makes {} wait for {}.", subject, stageNames(order.destinationStages), stageNames(order.sourceStages));
}

}  // namespace vkscope::model
