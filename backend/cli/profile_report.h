// Prints the parts of a profile for people.
#pragma once

#include "backend/cli/terminal.h"
#include "protocol/parts/profiling.h"
#include "protocol/parts/shader_cost.h"

namespace vkscope::cli {

void printProfileInfo(const Terminal& out, const protocol::ProfileInfo& info);

// Each begins with an empty line and a heading, and says how many rows the page leaves out.
// With `hints` it names options of `vkscope profile`.
void printPasses(const Terminal& out, const protocol::PassTimes& passes, bool hints = true);
void printCommands(const Terminal& out, const protocol::CommandTimes& commands);
void printPipelines(const Terminal& out, const protocol::PipelineTimes& pipelines);
void printLines(const Terminal& out, const std::optional<protocol::LineCosts>& costs,
                const std::vector<std::string>& notes);
void printCounters(const Terminal& out, const protocol::CounterTable& table);

}  // namespace vkscope::cli
