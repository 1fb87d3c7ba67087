// The counts of the shaders under a node, scaled to the measured time: what lines and the cost graph are made from.
#pragma once

#include "plugins/profiling/shader_code.h"
#include "plugins/sdk/context.h"
#include "plugins/sdk/pipelines.h"
#include "replay/engine/block_counts.h"

namespace vkscope::plugins {

// Costs are in nanoseconds when the sheet is timed, and else in weights.
struct CostSheet {
  // One stage of one pipeline, in one pass.
  struct Entry {
    model::NodeIndex pass = model::kRoot;
    const Pipeline* pipeline = nullptr;
    size_t stage = 0;
    const engine::StageCounts* counts = nullptr;  // The session keeps them.
    const ShaderCode* code = nullptr;             // Null when it was not counted.
    size_t function = 0;                          // Of its entry point.
    double rate = 0;                              // The cost of a weight of one, in one lane.
    double cost = 0;

    // Lanes that wait cost as much as those that work.
    const std::vector<uint64_t>& lanes() const { return counts->lanes.empty() ? counts->executions : counts->lanes; }
    uint64_t invocations() const { return counts->executions[code->flow.functions[function].firstBlock]; }
    // For each block, the cost of a weight of one.
    std::vector<double> rates() const;
  };

  Place place;
  std::vector<Entry> entries;  // In the order of their passes. Those of a pipeline in a pass are together.
  double total = 0;
  bool timed = false;
  bool measured = false;  // The total is the sum of whole passes' times, not a share of one or a guess.
  std::vector<std::string> notes;

  std::optional<double> timeOf(double cost) const { return timed ? std::optional(cost) : std::nullopt; }
};

bool holdsWholly(const model::Tree& tree, const Place& place, model::NodeIndex pass);

// Profiles and counts what the session has not yet, on its device. Fails with InvalidParams for an unknown node.
CostSheet makeCostSheet(Context& context, Session& session, const std::optional<std::string>& node, bool disassembly);

// Sentences that say what one entry lacks.
std::vector<std::string> notesOf(const CostSheet::Entry& entry);

// What a shader's steps cost, with what they call. A function's cost is shared among its calls by how often each ran.
class CallCosts {
 public:
  CallCosts(const ShaderCode& code, size_t entry, std::vector<double> rates);

  bool reaches(const ShaderCode::Step& step) const { return reached_[code_.flow.blocks[step.block].function]; }
  double ownCost(const ShaderCode::Step& step) const { return rates_[step.block] * step.cost.weight; }
  // Zero for a step that is no call.
  double calleeCost(const ShaderCode::Step& step) const;
  double costOf(size_t function) const { return functions_[function]; }
  std::span<const ShaderCode::Step> stepsOf(size_t function) const;

 private:
  const ShaderCode& code_;
  std::vector<double> rates_;
  std::vector<bool> reached_;
  std::vector<double> functions_;
};

}  // namespace vkscope::plugins
