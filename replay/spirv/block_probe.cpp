#include "replay/spirv/block_probe.h"

#include <algorithm>
#include <map>

#include "replay/spirv/built_ins.h"
#include "replay/spirv/emitter.h"

namespace vkscope::spirv {
namespace {

// A counter is a pair: how often the invocation ran the block, and how often as the first of those that did.
class BlockProbe {
 public:
  BlockProbe(Module& module, const ControlFlow& flow, const BlockCounters& counters, const BlockLog& log)
      : module_(module), flow_(flow), counted_(counters.counted()), log_(log) {}

  void apply() {
    if (log_.subgroups) {
      module_.requireSubgroups(SpvCapabilityGroupNonUniformBallot);
      module_.requireSubgroups(SpvCapabilityGroupNonUniformArithmetic);
    }
    std::map<size_t, uint32_t> counterAt;
    for (const size_t block : counted_) {
      counterAt[flow_.blocks[block].body] = counters_.emplace_back(variable(out_.pair));
      module_.declarations.back().operands.push_back(noCounts_);
    }
    const uint32_t step = out_.define(out_.pair, {}, [&](const Words&) {
      const uint32_t live = get(out_.truth, live_);
      return out_.pack({oneIf(live), log_.subgroups ? oneIf(isFirstOf(live)) : number(0)});
    });
    const uint32_t flush = defineFlush();

    for (size_t index = 0; index < module_.functions.size(); ++index) {
      if (const auto counter = counterAt.find(index); counter != counterAt.end())
        set(counter->second,
            out_.value(SpvOpIAdd, out_.pair, {get(out_.pair, counter->second), call(out_.pair, step)}));
      const Instruction& each = module_.functions[index];
      if (mayEndInvocation(each.op)) {
        call(nothing_, flush);
        if (each.op != SpvOpReportIntersectionKHR) set(live_, declare(SpvOpConstantFalse, out_.truth));
      }
      out_.code.push_back(each);
    }
    module_.functions = std::move(out_.code);
    for (const BlockLog::Entry& entry : log_.entries) wrap(entry, flush);
  }

 private:
  uint32_t number(uint32_t value) { return module_.constant(value); }
  uint32_t variable(uint32_t type) { return module_.addVariable(type, SpvStorageClassPrivate); }
  uint32_t get(uint32_t type, uint32_t from) { return out_.value(SpvOpLoad, type, {from}); }
  void set(uint32_t to, uint32_t value) { out_.statement(SpvOpStore, {to, value}); }
  uint32_t call(uint32_t type, uint32_t function) { return out_.value(SpvOpFunctionCall, type, {function}); }
  uint32_t oneIf(uint32_t condition) { return out_.value(SpvOpSelect, out_.word, {condition, number(1), number(0)}); }
  uint32_t words(SpvOp op, uint32_t a, uint32_t b) { return out_.value(op, out_.word, {a, b}); }
  uint32_t isNotZero(uint32_t value) { return out_.value(SpvOpINotEqual, out_.truth, {value, number(0)}); }
  uint32_t declare(SpvOp op, uint32_t type) {
    return module_.declarations.emplace_back(Instruction{op, {type, module_.newId()}})[1];
  }
  // One of its own, since the module's may have a layout that a local variable must not.
  uint32_t newType(SpvOp op, uint32_t first, uint32_t second) {
    return module_.declarations.emplace_back(Instruction{op, {module_.newId(), first, second}})[0];
  }

  uint32_t countLanes(uint32_t condition, SpvGroupOperation which) {
    const uint32_t scope = number(SpvScopeSubgroup);
    const uint32_t ballot =
        out_.value(SpvOpGroupNonUniformBallot, module_.type(SpvOpTypeVector, {out_.word, 4}), {scope, condition});
    return out_.value(SpvOpGroupNonUniformBallotBitCount, out_.word, {scope, uint32_t(which), ballot});
  }

  // An election could choose a helper.
  uint32_t isFirstOf(uint32_t live) {
    const uint32_t earlier = countLanes(live, SpvGroupOperationExclusiveScan);
    return out_.value(SpvOpLogicalAnd, out_.truth, {live, out_.value(SpvOpIEqual, out_.truth, {earlier, number(0)})});
  }

  uint32_t sumOfLanes(uint32_t value) {
    return out_.value(SpvOpGroupNonUniformIAdd, out_.word, {number(SpvScopeSubgroup), SpvGroupOperationReduce, value});
  }

  // Not every device has 64-bit atomics, so whoever makes the low word overflow carries.
  void addToLog(Emitter::Address at, Emitter::Address amount) {
    const uint32_t before = out_.atomic(SpvOpAtomicIAdd, at, amount.low);
    const uint32_t high = out_.add({before, number(0)}, amount).high;
    out_.when(isNotZero(high), [&] { out_.atomic(SpvOpAtomicIAdd, out_.add(at, out_.constant(4)), high); });
  }

  // The writer is chosen in the same block as the sums, since a subgroup need not come together again after a branch.
  void writeCounter(uint32_t counter, Emitter::Address at) {
    const uint32_t live = get(out_.truth, live_);
    const uint32_t isWriter = log_.subgroups ? isFirstOf(live) : live;
    const Emitter::Address counts = out_.unpack(counter);
    Emitter::Address executions{counts.low, number(0)};
    uint32_t runs = 0;
    if (log_.subgroups) {
      // In halves, since the sum of a subgroup's counts may not fit a word.
      const uint32_t low = sumOfLanes(words(SpvOpBitwiseAnd, counts.low, number(UINT16_MAX)));
      const uint32_t high = sumOfLanes(words(SpvOpShiftRightLogical, counts.low, number(16)));
      executions = out_.add({low, number(0)}, {words(SpvOpShiftLeftLogical, high, number(16)),
                                               words(SpvOpShiftRightLogical, high, number(16))});
      runs = sumOfLanes(counts.high);
    }
    const uint32_t ran = isNotZero(words(SpvOpBitwiseOr, executions.low, executions.high));
    out_.when(out_.value(SpvOpLogicalAnd, out_.truth, {isWriter, ran}), [&] {
      addToLog(at, executions);
      if (!runs) return;
      const uint32_t product =
          out_.value(SpvOpUMulExtended, newType(SpvOpTypeStruct, out_.word, out_.word), {runs, get(out_.word, lanes_)});
      addToLog(out_.add(at, out_.constant(offsetof(BlockLog::Counter, lanes))), out_.unpack(product));
    });
  }

  // The counters are copied to an array and written in a loop, so that the code for that is compiled only once. They
  // themselves are never indexed, and so can stay in registers.
  uint32_t defineFlush() {
    return out_.define(nothing_, {}, [&](const Words&) {
      const uint32_t count = number(uint32_t(counters_.size()));
      const uint32_t arrayType = newType(SpvOpTypeArray, out_.pair, count);
      const uint32_t array = out_.value(SpvOpVariable, localPointerTo(arrayType), {SpvStorageClassFunction});
      const uint32_t next = out_.value(SpvOpVariable, localPointerTo(out_.word), {SpvStorageClassFunction, number(0)});
      Words values;
      for (const uint32_t counter : counters_) {
        values.push_back(get(out_.pair, counter));
        set(counter, noCounts_);
      }
      set(array, out_.value(SpvOpCompositeConstruct, arrayType, values));

      const uint32_t header = module_.newId(), body = module_.newId(), again = module_.newId(), after = module_.newId();
      out_.statement(SpvOpBranch, {header});
      out_.statement(SpvOpLabel, {header});
      const uint32_t index = get(out_.word, next);
      const uint32_t goesOn = out_.value(SpvOpULessThan, out_.truth, {index, count});
      out_.statement(SpvOpLoopMerge, {after, again, SpvLoopControlMaskNone});
      out_.statement(SpvOpBranchConditional, {goesOn, body, after});
      out_.statement(SpvOpLabel, {body});
      const uint32_t counter = get(out_.pair, out_.value(SpvOpAccessChain, localPointerTo(out_.pair), {array, index}));
      const uint32_t offset = words(SpvOpIMul, index, number(sizeof(BlockLog::Counter)));
      writeCounter(counter, out_.add(out_.unpack(get(out_.pair, start_)), {offset, number(0)}));
      out_.statement(SpvOpBranch, {again});
      out_.statement(SpvOpLabel, {again});
      set(next, words(SpvOpIAdd, index, number(1)));
      out_.statement(SpvOpBranch, {header});
      out_.statement(SpvOpLabel, {after});
      return 0U;
    });
  }

  uint32_t localPointerTo(uint32_t type) { return module_.type(SpvOpTypePointer, {SpvStorageClassFunction, type}); }

  // An interface must not have a built-in twice.
  uint32_t helperInvocationOf(uint32_t function) {
    Words declared;
    for (const Instruction& each : module_.declarations)
      if (each.op == SpvOpDecorate && each[1] == SpvDecorationBuiltIn && each[2] == SpvBuiltInHelperInvocation)
        declared.push_back(each[0]);
    for (const uint32_t listed : interfaceOf(module_, function))
      if (std::ranges::count(declared, listed)) return listed;
    const uint32_t added = module_.addVariable(out_.truth, SpvStorageClassInput, function);
    module_.annotate({SpvOpDecorate, {added, SpvDecorationBuiltIn, SpvBuiltInHelperInvocation}});
    return added;
  }

  // A new entry point calls the old one, so that all its returns share one flush.
  void wrap(const BlockLog::Entry& entry, uint32_t flush) {
    const uint32_t inner = flow_.functions[entry.function].id;
    const bool hasHelpers = std::ranges::any_of(flow_.entryPoints, [&](const ControlFlow::EntryPoint& each) {
      return each.function == entry.function && each.model == SpvExecutionModelFragment;
    });
    const uint32_t outer = out_.define(nothing_, {}, [&](const Words&) {
      const uint32_t live = hasHelpers
                                ? out_.value(SpvOpLogicalNot, out_.truth, {get(out_.truth, helperInvocationOf(inner))})
                                : declare(SpvOpConstantTrue, out_.truth);
      set(live_, live);
      set(start_, out_.pack(out_.constant(entry.counters)));
      if (log_.subgroups) set(lanes_, countLanes(live, SpvGroupOperationReduce));
      call(nothing_, inner);
      call(nothing_, flush);
      return 0U;
    });
    for (Instruction& each : module_.declarations) {
      if (each.op == SpvOpEntryPoint && each[1] == inner) each.operands[1] = outer;
      if ((each.op == SpvOpExecutionMode || each.op == SpvOpExecutionModeId) && each[0] == inner)
        each.operands[0] = outer;
    }
  }

  Module& module_;
  const ControlFlow& flow_;
  const std::vector<size_t>& counted_;
  const BlockLog& log_;
  Emitter out_{module_};
  const uint32_t nothing_ = module_.type(SpvOpTypeVoid);
  const uint32_t noCounts_ = declare(SpvOpConstantNull, out_.pair);
  const uint32_t live_ = variable(out_.truth);  // It is no helper, and has not been discarded.
  const uint32_t lanes_ = variable(out_.word);  // How many of its subgroup began live.
  const uint32_t start_ = variable(out_.pair);  // The address of its entry point's counters.
  Words counters_;
};

}  // namespace

void probeBlocks(Module& module, const ControlFlow& flow, const BlockCounters& counters, const BlockLog& log) {
  BlockProbe(module, flow, counters, log).apply();
}

}  // namespace vkscope::spirv
