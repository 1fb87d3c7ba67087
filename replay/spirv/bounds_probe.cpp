#include "replay/spirv/bounds_probe.h"

#include <algorithm>
#include <cstddef>
#include <iterator>
#include <set>

#include "replay/spirv/numbers.h"
#include "replay/spirv/pointers.h"

namespace vkscope::spirv {
namespace {

using Record = FaultLog::Record;
// From its start, which is a variable or an address, to the pointer that is followed.
using Chain = std::vector<const Instruction*>;

class Checker {
 public:
  Checker(Module& module, const FaultProbe& probe, const BoundsProbe& bounds) : w_(module, probe), bounds_(bounds) {
    for (const Instruction& each : w_.original.declarations) global_.insert(each.result());
  }

  uint32_t apply() {
    for (at_ = 0; at_ < w_.original.functions.size(); ++at_) {
      w_.beginEntryAt(at_);
      Instruction each = w_.original.functions[at_];
      for (const Dereference& followed : pointersFollowedBy(each.op)) check(each, followed.operand);
      out_.code.push_back(std::move(each));
    }
    std::ranges::move(guards_, std::back_inserter(out_.code));
    out_.module.functions = std::move(out_.code);
    return records_;
  }

 private:
  uint32_t typeIdOf(uint32_t id) const { return types_.definitionOf(id).resultType(); }
  bool isAddress(uint32_t pointer) const { return types_.typeOf(pointer)[1] == SpvStorageClassPhysicalStorageBuffer; }
  bool isNonUniform(const Chain& chain) const {
    return std::ranges::any_of(chain, [&](const Instruction* link) {
      return types_.decoration((*link)[1], SpvDecorationNonUniform).has_value();
    });
  }

  void check(Instruction& each, size_t operand) {
    const uint32_t pointer = each[operand];
    const Instruction& type = types_.typeOf(pointer);
    const bool isBuffer = type[1] == SpvStorageClassUniform || type[1] == SpvStorageClassStorageBuffer ||
                          type[1] == SpvStorageClassPushConstant || isAddress(pointer);
    if (type.op != SpvOpTypePointer || !isBuffer) return;
    Chain chain{&types_.definitionOf(pointer)};
    while (derivesPointer(chain.front()->op) && chain.size() < kDeepest)
      chain.insert(chain.begin(), &types_.definitionOf((*chain.front())[2]));

    const uint32_t never = w_.zeroOf(out_.truth);
    uint32_t outside = never;
    Words values(3, w_.number(0));
    const auto add = [&](uint32_t fails, const Words& its) {
      for (size_t i = 0; i < values.size(); ++i)
        values[i] = outside == never ? its[i] : w_.choose(outside, values[i], its[i]);
      outside = outside == never ? fails : w_.test(SpvOpLogicalOr, outside, fails);
    };
    forEachIndex(chain, [&](uint32_t index, uint32_t length) {
      add(w_.test(SpvOpUGreaterThanEqual, index, length), {index, length, w_.number(0)});
    });
    if (isAddress(pointer)) {
      const uint32_t size = w_.number(std::clamp<uint64_t>(types_.spanOf(pointer).value_or(1), 1, INT32_MAX));
      const uint32_t address = out_.value(SpvOpBitcast, out_.pair, {pointer});
      const uint32_t base = out_.value(SpvOpBitcast, out_.pair, {chain.front()->result()});
      if (!strays_) strays_ = defineStrays();
      const auto [low, high] = out_.unpack(address);
      add(out_.value(SpvOpFunctionCall, out_.truth, {strays_, base, address, size}), {low, high, size});
    }
    if (outside == never || bounds_.firstRecord + records_ >= FaultLog::kMostRecords) return;
    if (!report_) report_ = defineReport();
    out_.value(SpvOpFunctionCall, w_.nothing,
               {report_, outside, w_.number(bounds_.firstRecord + records_++), w_.number(at_), values[0], values[1],
                values[2], w_.countVisit()});
    guard(each, operand, chain, outside);
  }

  // One that no word holds is outside any array.
  uint32_t asWord(uint32_t index) {
    if (typeIdOf(index) == out_.word) return index;
    const uint32_t width = types_.typeOf(index)[1];
    if (width <= 32) return out_.value(width == 32 ? SpvOpBitcast : SpvOpSConvert, out_.word, {index});
    const auto [low, high] = out_.unpack(out_.value(SpvOpBitcast, out_.pair, {index}));
    return w_.choose(w_.test(SpvOpIEqual, high, w_.number(0)), low, w_.number(UINT32_MAX));
  }

  // Of each array, matrix or vector on the way whose length can be known.
  void forEachIndex(const Chain& chain, const std::function<void(uint32_t, uint32_t)>& visit) {
    const Instruction& start = *chain.front();
    Words path{start.result()};
    const Instruction* outer = nullptr;
    for (const Instruction* link : std::span(chain).subspan(1)) {
      const Instruction* type = &types_.definitionOf(types_.typeOf((*link)[2])[2]);
      for (size_t i = stepsPointer(link->op) ? 4 : 3; i < link->operands.size(); ++i) {
        const uint32_t index = (*link)[i];
        const Instruction& constant = types_.definitionOf(index);
        const bool isFixed = constant.op == SpvOpConstant;
        if (type->op == SpvOpTypeArray) {
          const Instruction& length = types_.definitionOf((*type)[2]);
          if (!isFixed || length.op != SpvOpConstant || constant[2] >= length[2])
            visit(asWord(index), asWord(length[1]));
        } else if (type->op == SpvOpTypeVector || type->op == SpvOpTypeMatrix) {
          if (!isFixed) visit(asWord(index), w_.number((*type)[2]));
        } else if (type->op == SpvOpTypeRuntimeArray && outer && outer->op == SpvOpTypeStruct &&
                   start.op == SpvOpVariable) {
          visit(asWord(index), lengthAt(path, *outer, isNonUniform(chain)));
        }
        path.push_back(index);
        outer = type;
        type = &types_.definitionOf((*type)[type->op == SpvOpTypeStruct ? size_t{constant[2]} + 1 : 1]);
      }
    }
  }

  // The path leads from a variable to the array that ends the block.
  uint32_t lengthAt(Words path, const Instruction& block, bool nonUniform) {
    path.pop_back();
    uint32_t pointer = path[0];
    if (path.size() > 1) {
      pointer =
          out_.value(SpvOpAccessChain, out_.module.type(SpvOpTypePointer, {types_.typeOf(path[0])[1], block[0]}), path);
      if (nonUniform) out_.module.annotate({SpvOpDecorate, {pointer, SpvDecorationNonUniform}});
    }
    return out_.value(SpvOpArrayLength, out_.word, {pointer, static_cast<uint32_t>(block.operands.size() - 2)});
  }

  // `bool strays(uvec2 base, uvec2 address, uint size)`: whether those bytes leave the buffer that the base is in; or,
  // if it is in none, the one that they begin in. The search is unrolled, as translation's is.
  uint32_t defineStrays() {
    using Address = Emitter::Address;
    constexpr uint32_t kBytes = sizeof(BoundsProbe::Stretch);
    const uint32_t four = out_.module.type(SpvOpTypeVector, {out_.word, 4});
    return out_.define(out_.truth, {out_.pair, out_.pair, out_.word}, [&](const Words& given) {
      const auto around = [&](Address address) {
        Address at = out_.constant(bounds_.stretches);
        for (uint64_t step = bounds_.capacity / 2; step > 0; step /= 2) {
          const Address later = out_.add(at, out_.constant(step * kBytes));
          at = out_.select(out_.isBelow(address, out_.unpack(out_.load(four, later, kBytes))), at, later);
        }
        const uint32_t stretch = out_.load(four, at, kBytes);
        return std::pair(out_.unpack(stretch), out_.unpack(stretch, 2));
      };
      const Address base = out_.unpack(given[0]);
      const Address address = out_.unpack(given[1]);
      const auto [start, end] = around(out_.select(out_.isBelow(base, around(base).second), base, address));
      const uint32_t leaves = w_.test(SpvOpLogicalOr, out_.isBelow(end, address),
                                      out_.isBelow(out_.subtract(end, address), {given[2], w_.number(0)}));
      return w_.test(SpvOpLogicalOr, out_.isBelow(address, start), leaves);
    });
  }

  // `void report(bool outside, uint record, uint site, uint values[3], uint visit)`
  uint32_t defineReport() {
    const uint32_t word = out_.word;
    return out_.define(w_.nothing, {out_.truth, word, word, word, word, word, word}, [&](const Words& given) {
      out_.when(given[0], [&] {
        w_.report(given[1], [&] {
          for (size_t i = 2; i < given.size(); ++i)
            w_.put(w_.field(given[1], offsetof(Record, site) + ((i - 2) * sizeof(uint32_t))), given[i]);
        });
      });
      return 0U;
    });
  }

  // Whether any module may pass it to a function, and return it.
  bool isPlain(uint32_t id, size_t depth = 0) const {
    const Instruction& type = types_.definitionOf(id);
    if (type.op == SpvOpTypeInt || type.op == SpvOpTypeFloat) return type[1] >= 32;
    if (depth > kDeepest) return false;
    if (type.op == SpvOpTypeVector || type.op == SpvOpTypeMatrix || type.op == SpvOpTypeArray)
      return isPlain(type[1], depth + 1);
    for (size_t i = 1; type.op == SpvOpTypeStruct && i < type.operands.size(); ++i)
      if (!isPlain(type[i], depth + 1)) return false;
    return type.op == SpvOpTypeStruct;
  }

  // The program's blocks cannot be split, so the access moves to a function of its own, which follows the chain again
  // and does nothing, or gives zero, when it is outside.
  void guard(Instruction& access, size_t operand, const Chain& chain, uint32_t outside) {
    const bool isMemory = access.op == SpvOpLoad || access.op == SpvOpStore;
    const bool isAtomic =
        (access.op >= SpvOpAtomicLoad && access.op <= SpvOpAtomicXor) || access.op == SpvOpAtomicFAddEXT;
    const uint32_t start = chain.front()->result();
    const uint32_t result = access.result();
    if ((!isMemory && !isAtomic) || !isPlain(types_.typeOf(access[operand])[2]) ||
        !isPlain(typeIdOf(result ? result : access[access.op == SpvOpStore ? 1 : 3])) || isNonUniform(chain) ||
        (!isAddress(start) && !global_.contains(start)))
      return;

    // Those after a load's or a store's own are literals.
    const size_t end = isAtomic ? access.operands.size() : result ? 3 : 2;
    Words passed;
    const auto pass = [&](uint32_t id) {
      if (!global_.contains(id) && std::ranges::find(passed, id) == passed.end()) passed.push_back(id);
    };
    for (const Instruction* link : std::span(chain).subspan(1))
      for (size_t i = 3; i < link->operands.size(); ++i) pass((*link)[i]);
    for (size_t i = operand + 1; i < end; ++i) pass(access[i]);
    if (!std::ranges::all_of(passed, [&](uint32_t id) { return isPlain(typeIdOf(id)); })) return;
    Words signature{out_.truth, out_.pair};
    for (const uint32_t id : passed) signature.push_back(typeIdOf(id));

    const uint32_t type = result ? access[0] : w_.nothing;
    const size_t first = out_.module.probes.size();
    const uint32_t function = out_.define(type, signature, [&](const Words& given) {
      const auto within = [&](uint32_t id) {
        const auto found = std::ranges::find(passed, id);
        return found == passed.end() ? id : given[2 + (found - passed.begin())];
      };
      const uint32_t inside = out_.module.newId();
      const uint32_t after = out_.module.newId();
      out_.statement(SpvOpSelectionMerge, {after, SpvSelectionControlMaskNone});
      out_.statement(SpvOpBranchConditional, {given[0], after, inside});
      out_.statement(SpvOpLabel, {inside});
      uint32_t pointer = isAddress(start) ? out_.value(SpvOpBitcast, typeIdOf(start), {given[1]}) : start;
      for (const Instruction* link : std::span(chain).subspan(1)) {
        Words operands{pointer};
        for (size_t i = 3; i < link->operands.size(); ++i) operands.push_back(within((*link)[i]));
        pointer = out_.value(link->op, (*link)[0], operands);
      }
      Instruction& moved = out_.code.emplace_back(access);
      moved.operands[operand] = pointer;
      for (size_t i = operand + 1; i < end; ++i) moved.operands[i] = within(access[i]);
      if (result) moved.operands[1] = out_.module.newId();
      result ? out_.statement(SpvOpReturnValue, {moved[1]}) : out_.statement(SpvOpReturn);
      out_.statement(SpvOpLabel, {after});
      return result ? w_.zeroOf(type) : 0U;
    });
    // It follows the program's addresses, so it must be among the functions that are translated.
    std::ranges::move(std::span(out_.module.probes).subspan(first), std::back_inserter(guards_));
    out_.module.probes.resize(first);

    const uint32_t base = isAddress(start) ? out_.value(SpvOpBitcast, out_.pair, {start}) : w_.zeroOf(out_.pair);
    access = {SpvOpFunctionCall, {type, result ? result : out_.module.newId(), function, outside, base}};
    access.operands.insert(access.operands.end(), passed.begin(), passed.end());
  }

  FaultWriter w_;
  const BoundsProbe& bounds_;
  Emitter& out_ = w_.out;
  const Types& types_ = w_.types;
  std::set<uint32_t> global_;
  std::vector<Instruction> guards_;
  uint32_t strays_ = 0;
  uint32_t report_ = 0;
  uint32_t records_ = 0;
  size_t at_ = 0;
};

}  // namespace

uint32_t probeBounds(Module& module, const FaultProbe& probe, const BoundsProbe& bounds) {
  return Checker(module, probe, bounds).apply();
}

}  // namespace vkscope::spirv
