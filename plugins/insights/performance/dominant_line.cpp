#include <algorithm>

#include "plugins/insights/device.h"
#include "plugins/insights/rule.h"
#include "protocol/parts/pipeline_statistics.h"
#include "protocol/parts/profiling.h"
#include "protocol/parts/shader_cost.h"

namespace vkscope::plugins::insights {
namespace {

constexpr double kLeastShare = 0.3;
// Shaders are given all of their commands' time, that of rasterising and blending too. So a line of a short shader can
// have a large share and still cost next to nothing.
constexpr uint64_t kFewestInstructions = 64;

// For each invocation of the shaders that have the line.
uint64_t instructionsEach(const protocol::LineCosts& costs, const protocol::LineCost& line) {
  uint64_t invocations = 0;
  for (const protocol::ShaderCost& shader : costs.shaders)
    if (std::ranges::count(line.shaders, shader.path)) invocations += shader.invocations.value_or(0);
  return invocations ? line.instructions / invocations : 0;
}

void checkPipeline(const Model& model, Device& device, const protocol::PipelineTime& pipeline, Findings& findings) {
  const auto costs = device.call<protocol::GetLineCosts>({.node = pipeline.path, .limit = 1});
  if (costs.lines.empty()) return;
  const protocol::LineCost& line = costs.lines.front();
  const double share = line.share * pipeline.share;
  const uint64_t instructions = instructionsEach(costs, line);
  if (share < kLeastShare || instructions < kFewestInstructions) return;

  const auto commands = device.call<protocol::ListPipelineCommands>(
      {.node = pipeline.path, .sortBy = protocol::TimeOrder::Time, .limit = 1});
  findings.add({.node = model.tree().find(commands.rows.at(0).path),
                .message = text("Line {} of {} takes about {:.0f}% of the GPU time (estimated). It runs {} "
                                "instructions for each invocation (counted).",
                                line.line, line.file, share * 100, grouped(instructions)),
                .file = line.file,
                .line = static_cast<uint32_t>(line.line),
                .key = line.text.value_or(""),
                .fold = Fold::SameKey});
}

void checkDominantLine(const Analysis& analysis, Device& device, Findings& findings) {
  const Model& model = analysis.model();
  if (model.counts().draws + model.counts().dispatches == 0) return;
  const auto passes = device.call<protocol::ListPassTimes>({.limit = 1});
  if (!passes.profile || !passes.profile->gpuTimeNs)
    fail(ErrorCode::Unsupported, "the device has no timestamps, so it cannot tell where the time goes");
  // Counting lines compiles a pipeline again, so it is done only for the few that could hold such a line.
  for (const protocol::PipelineTime& pipeline : device.call<protocol::ListPipelineTimes>().rows)
    if (pipeline.share >= kLeastShare) checkPipeline(model, device, pipeline, findings);
}

}  // namespace

extern const Rule kDominantLine{
    .id = "dominant-line",
    .category = Category::Performance,
    .severity = Severity::Note,
    .problem =
        "One line of one pipeline's shaders takes an estimated 30% or more of the trace's GPU time, and runs "
        "at least 64 instructions for each invocation.",
    .advice =
        "Start optimising here: run the line less often, move what does not change out of its loop, or compute "
        "it ahead of time. A software device's times do not predict a GPU's.",
    .checkOnDevice = checkDominantLine,
};

}  // namespace vkscope::plugins::insights
