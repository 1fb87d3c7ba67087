#include "plugins/insights/check/budgets.h"

#include <algorithm>

#include "protocol/parts/memory.h"
#include "replay/base/units.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins::check {
namespace {

using model::kRoot;
using model::NodeIndex;
using model::NodeKind;
using protocol::BudgetKind;

struct Figure {
  uint64_t value = 0;
  uint64_t low = 0;
  uint64_t high = 0;
};
// What is in no frame is under kRoot.
using ByFrame = std::map<NodeIndex, Figure>;

ByFrame countNodes(const model::Tree& tree, NodeKind kind) {
  ByFrame counts;
  for (NodeIndex node = 0; node < tree.size(); ++node)
    if (tree[node].kind == kind && !tree[node].continued) ++counts[frameAround(tree, node)].value;
  return counts;
}

ByFrame timeFrames(Context& context, Session& session, std::vector<std::string>& notes) {
  const protocol::PassTimes times = context.call<protocol::ListPassTimes>({.trace = session.id()});
  const protocol::ProfileInfo& profile = times.profile.value();
  if (!profile.gpuTimeNs) {
    std::string reasons;
    for (const std::string& missing : profile.missing) reasons += " " + missing;
    fail(ErrorCode::Unsupported, "{} gave no times.{}", profile.device, reasons);
  }
  notes.push_back(text("GPU time was measured on {}{}{}", profile.device,
                       profile.cached ? ", and read from the cache" : "",
                       profile.software ? ". It is a software device: its times do not predict a GPU's." : "."));
  const model::Tree& tree = session.model().tree();
  ByFrame sums;
  for (const protocol::TimeRow& row : times.rows) {
    Figure& sum = sums[frameAround(tree, tree.find(row.path))];
    sum = {sum.value + row.timeNs, sum.low + row.lowNs, sum.high + row.highNs};
  }
  return sums;
}

ByFrame figuresOf(Context& context, Session& session, BudgetKind kind, std::vector<std::string>& notes) {
  const model::Tree& tree = session.model().tree();
  switch (kind) {
    case BudgetKind::Draws: return countNodes(tree, NodeKind::Draw);
    case BudgetKind::Dispatches: return countNodes(tree, NodeKind::Dispatch);
    case BudgetKind::Passes: return countNodes(tree, NodeKind::Pass);
    case BudgetKind::GpuTime: return timeFrames(context, session, notes);
    case BudgetKind::Memory: break;
  }
  return {{kRoot, {context.call<protocol::GetMemoryTotals>({.trace = session.id()}).peakAllocatedBytes}}};
}

std::string amountOf(BudgetKind kind, uint64_t value) {
  if (kind == BudgetKind::Memory) return humanBytes(value);
  return kind == BudgetKind::GpuTime ? humanTime(static_cast<double>(value)) : grouped(value);
}

std::string describe(const protocol::CheckedBudget& budget, bool hasFrames) {
  const auto amount = [&](uint64_t value) { return amountOf(budget.kind, value); };
  const uint64_t value = budget.value.value();
  const std::string where = budget.node               ? "in " + *budget.node
                            : hasFrames && value == 0 ? "in any frame"
                                                      : "in the trace";
  std::string figure;
  switch (budget.kind) {
    case BudgetKind::Draws: figure = text("{} draw{} {}", amount(value), value == 1 ? "" : "s", where); break;
    case BudgetKind::Dispatches: figure = text("{} dispatch{} {}", amount(value), value == 1 ? "" : "es", where); break;
    case BudgetKind::Passes: figure = text("{} pass{} {}", amount(value), value == 1 ? "" : "es", where); break;
    case BudgetKind::Memory: figure = text("{} allocated at once", amount(value)); break;
    case BudgetKind::GpuTime:
      figure = text("{} of GPU time ({} to {}) {}", amount(value), amount(*budget.low), amount(*budget.high), where);
  }
  const std::string limit = amount(budget.limit) + (hasFrames && budget.kind != BudgetKind::Memory ? " a frame" : "");
  if (value <= budget.limit) return text("{}, within the budget of {}.", figure, limit);
  return text("{}, which is {} over the budget of {}.", figure, amount(value - budget.limit), limit);
}

}  // namespace

void checkBudgets(Context& context, Session& session, const std::vector<Budget>& budgets,
                  protocol::CheckReport& report) {
  for (const Budget& budget : budgets) {
    const bool timed = budget.kind == BudgetKind::GpuTime;
    protocol::CheckedBudget& checked = report.budgets.emplace_back();
    checked = {.kind = budget.kind,
               .limit = budget.limit,
               .line = budget.line,
               .basis = timed ? protocol::FigureBasis::Measured : protocol::FigureBasis::Counted};
    ByFrame figures;
    try {
      figures = figuresOf(context, session, budget.kind, report.notes);
    } catch (const Error& error) {
      if (!timed || error.code() == ErrorCode::Cancelled) throw;
      checked.state = protocol::BudgetState::Unmeasured;
      checked.message = text("The budget of {} of GPU time could not be checked.", amountOf(budget.kind, budget.limit));
      report.errors.push_back(text("GPU time could not be measured: {}", error.what()));
      continue;
    }
    if (figures.empty()) figures[kRoot] = {};
    const auto [frame, worst] =
        *std::ranges::max_element(figures, {}, [](const auto& each) { return each.second.value; });
    checked.state = worst.value > budget.limit ? protocol::BudgetState::Broken : protocol::BudgetState::Kept;
    checked.value = worst.value;
    if (timed) {
      checked.low = worst.low;
      checked.high = worst.high;
    }
    if (frame != kRoot) checked.node = session.model().tree().path(frame);
    checked.message = describe(checked, session.model().counts().frames > 0);
  }
}

}  // namespace vkscope::plugins::check
