// The file of findings that a project accepts, so that only new ones fail.
#pragma once

#include "protocol/parts/check.h"

namespace vkscope::plugins::check {

using Baseline = std::vector<protocol::BaselineEntry>;

// Fails for a file that is not there, or is not a baseline.
Baseline readBaseline(const std::string& path);

// What a file that is about to be written holds. Fails for one that is not a baseline, so that no other file is lost.
Baseline readBaselineToReplace(const std::string& path);

// In an order that keeps the differences between two versions small.
void writeBaseline(const std::string& path, Baseline entries);

}  // namespace vkscope::plugins::check
