#include "replay/launch/verdict.h"

#include <algorithm>

#include "replay/base/error.h"
#include "replay/base/file.h"
#include "replay/model/model.h"

namespace vkscope::launch {
namespace {

std::string neverPresented(const Run& run) {
  return text(
      "{} presented no frames. It made {}: choose among those with --submits, or give no range to capture them all",
      run.program, counted(run.progress.submits, "submit"));
}

std::string labelNeverCame(const Run& run) {
  const std::string missing = text("{} never began the queue label \"{}\"", run.program, *run.scope.label);
  if (run.progress.sawLabelInCommandBuffer)
    return missing + ". It has that label in a command buffer, but --label needs vkQueueBeginDebugUtilsLabelEXT";
  if (run.progress.queueLabels.empty()) return missing + ", nor any other. Use --frames or --submits";
  std::string labels;
  for (const std::string& label : run.progress.queueLabels)
    labels += text("{}\"{}\"", labels.empty() ? "" : ", ", label);
  return text("{}. Its queue labels are {}", missing, labels);
}

std::string causeOfFailure(const Run& run, const std::string& damage) {
  const Progress& progress = run.progress;
  const capture::Scope& scope = run.scope;
  if (!progress.error.empty()) return text("the capture of {} was abandoned: {}", run.program, progress.error);
  if (progress.instances == 0)
    return text(
        "{} never used Vulkan, or it ran without the capture layer, as in a sandbox or with a cleared environment; "
        "`vkscope doctor PROGRAM` looks for the cause",
        run.program);
  if (progress.devices == 0)
    return text("{} started Vulkan but made no device. If it needs an extension that vkscope hides, give --no-hide",
                run.program);
  if (progress.submits == 0) return text("{} made a Vulkan device but submitted no work to it", run.program);
  if (scope.frames && progress.frames == 0) return neverPresented(run);
  if (scope.frames && progress.frames < scope.frames->first)
    return text("frame {} never came: {} ended after {}", scope.frames->first, run.program,
                counted(progress.frames, "frame"));
  if (scope.submits && progress.submits < scope.submits->first)
    return text("submit {} never came: {} ended after {}", scope.submits->first, run.program,
                counted(progress.submits, "submit"));
  if (progress.capturesBegun == 0 && scope.wait)
    return text("nothing was captured: {} ended {}", run.program,
                progress.triggersLeft ? "before the triggered capture could begin" : "before any trigger came");
  if (progress.capturesBegun == 0 && scope.label) return labelNeverCame(run);
  if (progress.capturesBegun == 0) return text("the capture of {} never began", scope.describe());
  if (!damage.empty()) return text("the trace cannot be read: {}", damage);
  if (scope.wait) return text("{} submitted no work while it was being captured", run.program);
  if (run.exit.signal) return text("{} died before any work in {} was recorded", run.program, scope.describe());
  return text("{} submitted no work in {}", run.program, scope.describe());
}

std::vector<std::string> warningsAbout(const model::Model& model, const Run& run) {
  const Progress& progress = run.progress;
  std::vector<std::string> warnings;
  const auto givesError = [&](const std::string& note) {
    return !progress.error.empty() && note.find(progress.error) != std::string::npos;
  };
  const bool abandoned = std::ranges::any_of(model.notes(), givesError);
  if (abandoned) {
    warnings.push_back("the trace is cut short: " + progress.error);
  } else if (model.cutShort() && run.exit.code != 0) {
    warnings.push_back(text("the trace is cut short: {} {} during the capture", run.program, run.exit.describe()));
  } else if (model.cutShort()) {
    warnings.emplace_back(
        "the trace is cut short: its process was killed, or left by _exit or exec, during the capture");
  }
  const auto cameInPart = [&](const std::optional<capture::Span>& span, uint64_t reached, const char* noun) {
    if (span && reached < span->last && !abandoned)
      warnings.push_back(text("the trace has only part of {}: {} ended after {}", run.scope.describe(), run.program,
                              counted(reached, noun)));
  };
  cameInPart(run.scope.frames, progress.frames, "frame");
  cameInPart(run.scope.submits, progress.submits, "submit");
  std::ranges::remove_copy_if(model.notes(), std::back_inserter(warnings), givesError);
  return warnings;
}

}  // namespace

Verdict judgeTrace(const std::string& path, const Run& run) {
  try {
    const model::Model model(File::openToRead(path));
    if (model.counts().submits == 0) return {};
    // The frame that a program died in is worth having. A shell around the program turns its signal into a status.
    const bool died = run.exit.signal != 0 || (model.cutShort() && (run.exit.code != 0 || !run.progress.error.empty()));
    if (run.scope.frames && model.counts().frames == 0 && !died) return {};
    return {.keep = true, .cutShort = model.cutShort(), .warnings = warningsAbout(model, run)};
  } catch (const Error& error) {
    return {.damage = error.what()};
  }
}

std::vector<std::string> warningsAbout(const Run& run, const std::string& damage, bool explained) {
  std::vector<std::string> warnings;
  if (!run.progress.error.empty() && !explained)
    warnings.push_back("another capture was abandoned: " + run.progress.error);
  if (!damage.empty()) warnings.push_back("another trace cannot be read: " + damage);
  if (run.progress.programAskedInVain)
    warnings.push_back(text("{} called vkscopeBeginCapture, which works only with --wait", run.program));
  return warnings;
}

std::string explainFailure(const Run& run, const std::string& damage) {
  const std::string cause = causeOfFailure(run, damage);
  return run.exit.code == 0 ? cause : text("{}. The program {}", cause, run.exit.describe());
}

}  // namespace vkscope::launch
