#include "plugins/replay/verification.h"

#include <algorithm>

#include "plugins/sdk/contents.h"

namespace vkscope::plugins {
namespace {

protocol::Fit describeFit(engine::Fit fit) {
  switch (fit) {
    case engine::Fit::Exact: return protocol::Fit::Exact;
    case engine::Fit::Compatible: return protocol::Fit::Compatible;
    case engine::Fit::Incompatible: break;
  }
  return protocol::Fit::Incompatible;
}

std::optional<std::string> pathOf(const model::Model& model, model::NodeIndex node) {
  if (node == model::kRoot) return std::nullopt;
  return model.tree().path(node);
}

std::vector<protocol::Difference> describeDifferences(const model::Model& model,
                                                      const std::vector<engine::Difference>& differences) {
  std::vector<protocol::Difference> described;
  for (const engine::Difference& difference : differences) {
    const model::Resource* resource = model.findResource(difference.resource);
    described.push_back({.resource = model.nameOf(difference.resource),
                         .resourceId = model.idText(difference.resource),
                         .subresource = resource ? describePart(*resource, difference.subresource) : std::nullopt,
                         .node = pathOf(model, difference.node),
                         .detail = difference.detail});
  }
  return described;
}

}  // namespace

protocol::Device describeDevice(const engine::DeviceInfo& device) {
  return {.id = device.id,
          .name = device.name,
          .driver = device.driver,
          .type = device.type,
          .apiVersion = device.apiVersion,
          .fit = device.fit ? std::optional(describeFit(*device.fit)) : std::nullopt,
          .reasons = device.reasons};
}

protocol::Verdict verdictOn(const engine::Verification& found, bool cutShort) {
  if (!found.mismatches.empty()) return protocol::Verdict::Mismatch;
  const bool compared = found.bytesVerified > 0 || !found.unstable.empty();
  if ((found.resourcesWritten > 0 || cutShort) && !compared) return protocol::Verdict::Unverified;
  if (found.resultsInconclusive) return protocol::Verdict::Unverified;
  if (std::ranges::any_of(found.validation, &engine::ValidationMessage::error)) return protocol::Verdict::Invalid;
  if (!found.tolerated.empty() || !found.inconclusive.empty()) return protocol::Verdict::WithinTolerance;
  return protocol::Verdict::Identical;
}

protocol::Verification describeVerification(const model::Model& model, const engine::Verification& found,
                                            bool validated) {
  protocol::Verification result{.verdict = verdictOn(found, model.cutShort()),
                                .device = describeDevice(found.device),
                                .replays = found.replays,
                                .resourcesWritten = found.resourcesWritten,
                                .resourcesVerified = found.resourcesVerified,
                                .presentedImagesVerified = found.presentedImagesVerified,
                                .bytesVerified = found.bytesVerified,
                                .bytesUndefined = found.bytesUndefined,
                                .mismatches = describeDifferences(model, found.mismatches),
                                .unstable = describeDifferences(model, found.unstable),
                                .tolerance = found.tolerance,
                                .tolerated = describeDifferences(model, found.tolerated),
                                .warnings = allWarnings(model, found.warnings)};
  for (const api::Id id : found.inconclusive) result.inconclusive.push_back(model.nameOf(id));
  for (const api::Id id : found.unchecked) result.unchecked.push_back(model.nameOf(id));
  if (validated) {
    auto& messages = result.validation.emplace();
    for (const engine::ValidationMessage& message : found.validation)
      messages.push_back({.severity = message.error ? protocol::Severity::Error : protocol::Severity::Warning,
                          .id = message.id,
                          .message = message.message,
                          .node = pathOf(model, message.node),
                          .count = message.count});
  }
  return result;
}

}  // namespace vkscope::plugins
