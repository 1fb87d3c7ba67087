#include <algorithm>

#include "plugins/insights/device.h"
#include "plugins/insights/performance/spill_statistics.h"
#include "plugins/insights/rule.h"
#include "plugins/sdk/pipelines.h"
#include "protocol/parts/pipeline_statistics.h"
#include "protocol/parts/shader_cost.h"

namespace vkscope::plugins::insights {
namespace {

using FigureKind = SpillFigure::Kind;

// The source file that the executable's shaders spend most on; empty when the device cannot count.
std::string fileOf(Device& device, const protocol::Executable& executable) {
  if (executable.shaders.empty()) return {};
  try {
    const auto costs = device.call<protocol::GetLineCosts>({.node = executable.shaders.back(), .limit = 1});
    return costs.files.empty() ? std::string() : costs.files.front().name;
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Unsupported) throw;
    return {};
  }
}

// False when the driver says nothing of spills.
bool checkExecutable(const Model& model, Device& device, const Pipeline& pipeline,
                     const protocol::Executable& executable, bool changed, Findings& findings) {
  const bool tracesRays = model.creationOf<api::CreateRayTracingPipelinesKHR>(pipeline.objects.front()) != nullptr;
  bool told = false;
  for (const protocol::ExecutableStatistic& statistic : executable.statistics) {
    const SpillFigure figure = readSpillStatistic(statistic.name, statistic.value.value_or(0));
    told |= figure.kind != FigureKind::None;
    // Ray tracing shaders keep their call stacks in private memory.
    if (figure.amount == 0 || (figure.kind == FigureKind::PrivateMemory && tracesRays)) continue;
    const std::string file = fileOf(device, executable);
    findings.add(
        {.node = pipeline.actions.front(),
         .resource = pipeline.objects.front(),
         .message =
             text("In the pipeline {}, \"{}\"{} {}: the driver reports \"{}\" as {}.{}",
                  mention(model, pipeline.objects.front()), executable.name, file.empty() ? "" : text(" ({})", file),
                  figure.kind == FigureKind::Spills ? "spills registers to memory"
                                                    : "keeps spilled registers or indexed arrays in memory",
                  statistic.name, statistic.text == "true" ? statistic.text : grouped(figure.amount),
                  changed ? " That may be due to the code that a replay adds for device addresses." : ""),
         .severity = figure.kind == FigureKind::Spills && !changed ? Severity::Warning : Severity::Note,
         .file = file,
         .key = executable.name});
    break;
  }
  return told;
}

void checkRegisterSpills(const Analysis& analysis, Device& device, Findings& findings) {
  const std::vector<Pipeline>& pipelines = analysis.session().state<Pipelines>().all();
  std::string reason = "the driver's statistics of compiled shaders say nothing of spills";
  bool told = pipelines.empty();
  for (const Pipeline& pipeline : pipelines) {
    const auto compiled = device.call<protocol::ListExecutables>({.node = pipeline.node.path});
    if (compiled.unavailable) reason = *compiled.unavailable;
    // Its notes say how the code differs from the program's.
    for (const protocol::Executable& executable : compiled.executables)
      told |= checkExecutable(analysis.model(), device, pipeline, executable, !compiled.notes.empty(), findings);
  }
  if (!told) fail(ErrorCode::Unsupported, "{}", reason);
}

}  // namespace

extern const Rule kRegisterSpills{
    .id = "register-spills",
    .category = Category::Performance,
    .problem =
        "The replay's driver reports, through VK_KHR_pipeline_executable_properties, that a shader spills "
        "registers. Where it reports only private memory, which also holds indexed arrays, this is a note.",
    .advice =
        "Keep fewer values alive at once: shrink local arrays, unroll less, use 16-bit types, or split the "
        "shader.",
    .checkOnDevice = checkRegisterSpills,
};

}  // namespace vkscope::plugins::insights
