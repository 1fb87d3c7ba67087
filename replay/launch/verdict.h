// Decides whether a trace is worth keeping, and puts into words why a capture got less than was asked for.
#pragma once

#include "replay/launch/launch.h"
#include "replay/launch/progress.h"

namespace vkscope::launch {

// A program's run so far.
struct Run {
  std::string program;
  capture::Scope scope;
  ExitStatus exit;  // Zeros until it is over.
  Progress progress;
};

struct Verdict {
  bool keep = false;
  bool cutShort = false;
  std::vector<std::string> warnings;  // Of a trace to keep.
  std::string damage;                 // Why the file could not be opened; empty if it could.
};

Verdict judgeTrace(const std::string& path, const Run& run);

// What the user should know of a run that did leave a trace. `explained` is whether one gave the layer's error.
std::vector<std::string> warningsAbout(const Run& run, const std::string& damage, bool explained);

// The cause of there being no trace to keep, and what to do about it. `damage` is that of any verdict.
std::string explainFailure(const Run& run, const std::string& damage);

}  // namespace vkscope::launch
