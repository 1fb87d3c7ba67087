// Decides whether a trace is worth keeping, and puts into words why a capture got less than was asked for.
#pragma once

#include "replay/launch/launch.h"
#include "replay/launch/progress.h"

namespace vkscope::launch {

// A program's run, once it is over.
struct Run {
  std::string program;
  capture::Scope scope;
  ExitStatus exit;
  Progress progress;
};

struct Verdict {
  bool keep = false;
  std::vector<std::string> warnings;  // Of a trace to keep.
  std::string damage;                 // Why the file could not be opened; empty if it could.
};

Verdict judgeTrace(const std::string& path, const Run& run);

// The cause of there being no trace to keep, and what to do about it. `damage` is that of any verdict.
std::string explainFailure(const Run& run, const std::string& damage);

}  // namespace vkscope::launch
