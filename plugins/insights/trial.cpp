#include "plugins/insights/trial.h"

#include <cmath>

#include "plugins/insights/device.h"

namespace vkscope::plugins::insights {

Trial tryFix(const Insight& insight, Device& device, bool measure) {
  engine::Fix fix{.timed = measure};
  for (const Finding& place : insight.places) fix.edits.insert(fix.edits.end(), place.fix.begin(), place.fix.end());
  const engine::Proof proof = device.run({.prove = engine::ProofRequest{.fixes = {std::move(fix)}}}).proofs.at(0);

  Trial trial{.askedForTime = measure};
  const bool identical = proof.verdict == engine::Proof::Verdict::Identical;
  if (!identical && proof.verdict != engine::Proof::Verdict::Differs) {
    trial.whyUnproved = proof.reason;
    return trial;
  }

  const engine::DeviceInfo used = device.worker->chosenDevice(device.monitor);
  protocol::InsightProof described{.identical = identical,
                                   .message = identical ? "proved: outputs identical" : "withdrawn: " + proof.reason,
                                   .device = used.name};
  if (identical && insight.fixedPlaces < insight.places.size())
    described.message += text(", with the fix at {} of its {} places", insight.fixedPlaces, insight.places.size());
  if (const std::optional<engine::TimeSaved>& time = proof.time)
    described.time = {.savedNs = std::llround(time->ns),
                      .lowNs = std::llround(time->lowNs),
                      .highNs = std::llround(time->highNs),
                      .withinNoise = time->verdict == engine::TimeSaved::Verdict::WithinNoise,
                      .software = used.type == "cpu"};
  trial.proof = std::move(described);
  return trial;
}

}  // namespace vkscope::plugins::insights
