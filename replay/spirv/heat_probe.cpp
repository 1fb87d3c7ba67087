#include "replay/spirv/heat_probe.h"

#include <algorithm>
#include <cstddef>

#include "replay/spirv/built_ins.h"
#include "replay/spirv/control_flow.h"
#include "replay/spirv/instruction_cost.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/rewriter.h"

namespace vkscope::spirv {
namespace {

constexpr uint32_t kNowhere = UINT32_MAX;

class HeatProbe : Rewriter {
 public:
  HeatProbe(Module& module, SpvExecutionModel model, std::string_view entryPoint, const HeatLog& log)
      : Rewriter(module), model_(model), entryPoint_(entryPoint), log_(log) {}

  void apply() {
    const std::optional<size_t> entry = flow_.entryOf(model_, entryPoint_);
    if (!entry) return;
    const ControlFlow::Function& main = flow_.functions[*entry];
    if (main.firstBlock == main.endBlock) return;
    main_ = main.id;
    const uint32_t begin = out_.define(nothing_, {}, [&](const Words&) { return this->begin(); });
    const uint32_t keep = out_.define(nothing_, {}, [&](const Words&) { return end(true); });
    const uint32_t discard = out_.define(nothing_, {}, [&](const Words&) { return end(false); });
    const bool counts = log_.blocksAt || is(HeatMetric::Weight) || is(HeatMetric::Instructions) || isDivergence();
    const uint32_t count =
        counts ? out_.define(nothing_, Words(3, out_.word), [&](const Words& given) { return this->count(given); }) : 0;

    callAt(flow_.blocks[main.firstBlock].body, {begin});
    for (const size_t function : flow_.reachedFrom(*entry)) {
      for (size_t index = flow_.functions[function].firstBlock; index < flow_.functions[function].endBlock; ++index) {
        const ControlFlow::Block& block = flow_.blocks[index];
        if (count) {
          const auto [instructions, weight] = sizeOf(block);
          callAt(block.body, {count, number(instructions), number(weight), number(index)});
        }
        for (size_t i = block.body; i < block.end; ++i) {
          const SpvOp op = original_.functions[i].op;
          if (mayEndInvocation(op)) callAt(i, {discard});
          if (op == SpvOpReturn && function == *entry) callAt(i, {keep});
        }
      }
    }
    finish();
  }

 private:
  using Triple = std::array<uint32_t, 3>;

  bool is(HeatMetric metric) const { return !log_.blocksAt && log_.metric == metric; }
  bool isDivergence() const { return is(HeatMetric::Divergence); }

  std::pair<uint32_t, uint32_t> sizeOf(const ControlFlow::Block& block) const {
    std::pair<uint32_t, uint32_t> size;
    for (size_t i = block.first; i < block.end; ++i)
      if (const auto cost = costs_.of(original_.functions[i])) size = {size.first + 1, size.second + cost->weight};
    return size;
  }

  void increase(uint32_t variable, uint32_t by) { set(variable, compute(SpvOpIAdd, get(variable), by)); }
  uint32_t isLogging() { return test(SpvOpINotEqual, get(cell_), number(kNowhere)); }

  Emitter::Address parameterAt(size_t offset, size_t index = 0) {
    return out_.constant(log_.parameters + offset + (index * kWordBytes));
  }
  uint32_t parameter(size_t offset, size_t index = 0) {
    return out_.load(out_.word, parameterAt(offset, index), kWordBytes);
  }
  uint32_t action() {
    return compute(SpvOpIAdd, parameter(offsetof(HeatParameters, action)), number(log_.actionsLater));
  }
  Emitter::Address after(Emitter::Address start, uint32_t bytes) { return out_.add(start, {bytes, number(0)}); }
  Emitter::Address record(uint32_t index, size_t bytes) {
    const uint32_t start = out_.load(out_.pair, parameterAt(offsetof(HeatParameters, records)), sizeof(uint64_t));
    return after(out_.unpack(start), compute(SpvOpIMul, index, number(bytes)));
  }

  void addTo(Emitter::Address record, size_t offset, uint32_t amount) {
    out_.addToLong(after(record, number(offset)), amount);
  }

  std::pair<uint32_t, uint32_t> builtIn(SpvBuiltIn which, uint32_t type) {
    return loadBuiltIn(out_, original_, types_, main_, which, type);
  }

  Triple identity(SpvBuiltIn which) {
    const uint32_t triple = out_.module.type(SpvOpTypeVector, {out_.word, 3});
    auto [vector, type] = builtIn(which, triple);
    if (type != triple) vector = out_.value(SpvOpBitcast, triple, {vector});
    const auto [x, y] = out_.unpack(vector);
    return {x, y, out_.value(SpvOpCompositeExtract, out_.word, {vector, 2})};
  }

  Triple pixel() {
    const uint32_t real = out_.module.type(SpvOpTypeFloat, {32});
    const uint32_t place = builtIn(SpvBuiltInFragCoord, out_.module.type(SpvOpTypeVector, {real, 4})).first;
    const auto along = [&](uint32_t axis) {
      return out_.value(SpvOpConvertFToU, out_.word, {out_.value(SpvOpCompositeExtract, real, {place, axis})});
    };
    return {along(0), along(1), number(0)};
  }

  // Where a shader can demote, the built-in would have to be volatile.
  uint32_t isHelper() {
    const bool demotes = std::ranges::any_of(original_.declarations, [](const Instruction& each) {
      return each.op == SpvOpCapability && each[0] == SpvCapabilityDemoteToHelperInvocationEXT;
    });
    return demotes ? out_.value(SpvOpIsHelperInvocationEXT, out_.truth, {})
                   : builtIn(SpvBuiltInHelperInvocation, out_.truth).first;
  }

  uint32_t lanesLogging() {
    out_.module.requireSubgroups(SpvCapabilityGroupNonUniformBallot);
    const uint32_t subgroup = number(SpvScopeSubgroup);
    const uint32_t ballot = out_.value(SpvOpGroupNonUniformBallot, out_.module.type(SpvOpTypeVector, {out_.word, 4}),
                                       {subgroup, isLogging()});
    return out_.value(SpvOpGroupNonUniformBallotBitCount, out_.word, {subgroup, SpvGroupOperationReduce, ballot});
  }

  uint32_t clock() {
    out_.module.requireCapability(SpvCapabilityShaderClockKHR);
    out_.module.requireExtension("SPV_KHR_shader_clock");
    return out_.unpack(out_.value(SpvOpReadClockKHR, out_.pair, {number(SpvScopeSubgroup)})).low;
  }

  uint32_t begin() {
    const bool draws = model_ == SpvExecutionModelFragment;
    const Triple unit = draws ? pixel() : identity(SpvBuiltInGlobalInvocationId);
    const Triple group = draws ? unit : identity(SpvBuiltInWorkgroupId);
    out_.when(test(SpvOpIEqual, parameter(offsetof(HeatParameters, cells)), number(0)), [&] {
      for (size_t axis = 0; axis < unit.size(); ++axis)
        for (const auto& [offset, place] : {std::pair(offsetof(HeatParameters, unitExtent), unit[axis]),
                                            std::pair(offsetof(HeatParameters, groupExtent), group[axis])})
          out_.atomic(SpvOpAtomicUMax, parameterAt(offset, axis), compute(SpvOpIAdd, place, number(1)));
    });

    const uint32_t byWorkgroup = test(SpvOpINotEqual, parameter(offsetof(HeatParameters, byWorkgroup)), number(0));
    uint32_t cell = number(0);
    uint32_t inside = draws && isDivergence() ? out_.value(SpvOpLogicalNot, out_.truth, {isHelper()}) : 0;
    for (size_t axis = unit.size(); axis-- > 0;) {
      const uint32_t cells = parameter(offsetof(HeatParameters, cells), axis);
      const uint32_t step = parameter(offsetof(HeatParameters, step), axis);
      const uint32_t place = compute(SpvOpUDiv, choose(byWorkgroup, group[axis], unit[axis]), step);
      const uint32_t fits = test(SpvOpULessThan, place, cells);
      inside = inside ? test(SpvOpLogicalAnd, inside, fits) : fits;
      cell = compute(SpvOpIAdd, compute(SpvOpIMul, cell, cells), place);
    }
    if (log_.blocksAt)
      inside = test(SpvOpLogicalAnd, inside, test(SpvOpIEqual, cell, parameter(offsetof(HeatParameters, cell))));
    set(cell_, choose(inside, cell, number(kNowhere)));
    if (isDivergence()) set(atStart_, lanesLogging());
    if (is(HeatMetric::Clock)) set(atStart_, clock());
    return 0;
  }

  // Given a block's instructions, its weight and its index.
  uint32_t count(const Words& given) {
    if (isDivergence()) {
      const uint32_t idle = compute(SpvOpISub, get(atStart_), lanesLogging());
      increase(first_, compute(SpvOpIMul, given[0], idle));
      increase(second_, compute(SpvOpIMul, given[0], get(atStart_)));
      return 0;
    }
    increase(first_, given[is(HeatMetric::Weight) ? 1 : 0]);
    if (!log_.blocksAt) return 0;
    increase(second_, given[1]);
    out_.when(isLogging(), [&] {
      out_.atomic(SpvOpAtomicIAdd, after(record(given[2], kWordBytes), number(*log_.blocksAt)), number(1));
    });
    return 0;
  }

  uint32_t end(bool kept) {
    if (is(HeatMetric::Clock)) {
      // Some clocks are narrower than a word. One that has wrapped gives no time, rather than a huge one.
      const uint32_t ticks = compute(SpvOpISub, clock(), get(atStart_));
      set(first_, choose(test(SpvOpSLessThan, ticks, number(0)), number(0), ticks));
    }
    out_.when(isLogging(), [&] {
      if (log_.blocksAt) {
        const Emitter::Address cause = record(action(), sizeof(HeatCause));
        addTo(cause, offsetof(HeatCause, instructions), get(first_));
        addTo(cause, offsetof(HeatCause, invocations), number(1));
        addTo(cause, offsetof(HeatCause, weight), get(second_));
        return;
      }
      const Emitter::Address cell = record(get(cell_), sizeof(HeatCell));
      addTo(cell, offsetof(HeatCell, base), isDivergence() ? get(second_) : number(1));
      if (is(HeatMetric::LastAction)) {
        if (kept) out_.atomic(SpvOpAtomicUMax, cell, compute(SpvOpIAdd, action(), number(1)));
      } else if (!is(HeatMetric::Invocations)) {
        addTo(cell, offsetof(HeatCell, amount), get(first_));
      }
    });
    set(cell_, number(kNowhere));
    return 0;
  }

  const ControlFlow flow_{original_};
  const InstructionCosts costs_{original_};
  const SpvExecutionModel model_;
  const std::string_view entryPoint_;
  const HeatLog& log_;
  uint32_t main_ = 0;
  // The invocation's variables.
  const uint32_t cell_ = addWord(kNowhere);
  const uint32_t atStart_ = addWord();  // The clock, or the lanes of its subgroup.
  const uint32_t first_ = addWord();
  const uint32_t second_ = addWord();
};

}  // namespace

void probeHeat(Module& module, SpvExecutionModel model, std::string_view entryPoint, const HeatLog& log) {
  HeatProbe(module, model, entryPoint, log).apply();
}

}  // namespace vkscope::spirv
