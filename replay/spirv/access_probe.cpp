#include "replay/spirv/access_probe.h"

#include <algorithm>

#include "replay/spirv/pointers.h"
#include "replay/spirv/rewriter.h"

namespace vkscope::spirv {
namespace {

// Beside each id that carries a descriptor goes its shadow: a pair of its slot and its array's last. Shadows take the
// same way as their carriers, through phis and parameters, so an element is logged only where it is really used.
class AccessProbe : Rewriter {
 public:
  AccessProbe(Module& module, const AccessLog& log)
      : Rewriter(module), flow_(original_, types_, log.singles), log_(log) {}

  void apply() {
    const bool withArrays = flow_.obstacle().empty() && !flow_.variables().empty();
    if (withArrays) declareShadows();
    for (Instruction instruction : original_.functions) {
      for (const Dereference& each : pointers_.dereferencesOf(instruction)) noteAddress(instruction, each);
      if (withArrays) {
        for (const DescriptorFlow::Use& use : flow_.usesOf(instruction)) noteElement(use);
        passShadows(instruction);
      }
      out_.code.push_back(instruction);
      if (withArrays && flow_.carriers().contains(instruction.result())) defineShadow(instruction);
    }
    out_.module.functions = std::move(out_.code);
  }

 private:
  void declareShadows() {
    const auto declare = [&](AccessLog::Slots slots) {
      Instruction constant{SpvOpConstantComposite,
                           {out_.pair, out_.module.newId(), number(slots.first), number(slots.last)}};
      return out_.module.declarations.emplace_back(std::move(constant))[1];
    };
    noShadow_ = declare({});
    for (const auto& [id, place] : flow_.variables()) shadows_[id] = declare(log_.slotsOf(place));
    for (const auto& [id, whole] : flow_.carriers())
      if (!shadows_.contains(id)) shadows_[id] = out_.module.newId();
  }

  uint32_t shadowOf(uint32_t id) const {
    const auto found = shadows_.find(id);
    return found == shadows_.end() ? noShadow_ : found->second;
  }

  // A shadow's parameter comes just after its carrier's.
  void passShadows(Instruction& instruction) {
    const bool isCall = instruction.op == SpvOpFunctionCall;
    if (!isCall && instruction.op != SpvOpFunction) return;
    const Words& parameters = flow_.parametersOf(instruction[isCall ? 2 : 1]);
    if (std::ranges::none_of(parameters, [&](uint32_t each) { return shadows_.contains(each); })) return;
    Words list = isCall ? Words{instruction[0], instruction[1], instruction[2]} : Words{instruction[0]};
    for (size_t i = 0; i < parameters.size(); ++i) {
      list.push_back(isCall ? instruction[3 + i] : types_.definitionOf(parameters[i]).resultType());
      if (shadows_.contains(parameters[i])) list.push_back(isCall ? shadowOf(instruction[3 + i]) : out_.pair);
    }
    instruction.operands =
        isCall ? list
               : Words{instruction[0], instruction[1], instruction[2], out_.module.type(SpvOpTypeFunction, list)};
  }

  void defineShadow(const Instruction& carrier) {
    Instruction shadow{carrier.op, {out_.pair, shadowOf(carrier[1])}};
    const auto take = [&](std::initializer_list<uint32_t> operands) {
      for (const uint32_t each : operands) shadow.operands.push_back(each);
    };
    if (carrier.op == SpvOpPhi) {
      for (size_t i = 2; i < carrier.operands.size(); i += 2) take({shadowOf(carrier[i]), carrier[i + 1]});
    } else if (carrier.op == SpvOpSelect) {
      // Before SPIR-V 1.4, vectors are chosen by a vector.
      const uint32_t both = out_.module.type(SpvOpTypeVector, {out_.truth, 2});
      take({out_.value(SpvOpCompositeConstruct, both, {carrier[2], carrier[2]}), shadowOf(carrier[3]),
            shadowOf(carrier[4])});
    } else if (carrier.op != SpvOpFunctionParameter) {
      const auto base = flow_.carriers().find(carrier[2]);
      const bool indexes = base != flow_.carriers().end() && base->second && !flow_.carriers().at(carrier[1]);
      shadow.op = SpvOpCopyObject;
      take({indexes ? elementOf(shadowOf(carrier[2]), carrier[3]) : shadowOf(carrier[2])});
    }
    out_.code.push_back(std::move(shadow));
  }

  uint32_t elementOf(uint32_t array, uint32_t index) {
    if (types_.typeOf(index)[1] != 32) index = out_.value(SpvOpUConvert, out_.word, {index});
    const auto [first, last] = out_.unpack(array);
    const uint32_t fits =
        out_.value(SpvOpULessThan, out_.truth, {index, out_.value(SpvOpISub, out_.word, {last, first})});
    return out_.pack(
        {out_.value(SpvOpSelect, out_.word, {fits, out_.value(SpvOpIAdd, out_.word, {first, index}), last}), last});
  }

  void noteElement(const DescriptorFlow::Use& use) {
    if (!noteElement_) {
      noteElement_ = out_.define(nothing_, {out_.pair, out_.word}, [&](const Words& given) {
        const uint32_t slot = out_.value(SpvOpCompositeExtract, out_.word, {given[0], 0});
        const uint32_t index = out_.value(SpvOpUDiv, out_.word, {slot, number(AccessLog::kSlotsPerWord)});
        const uint32_t place = out_.value(SpvOpUMod, out_.word, {slot, number(AccessLog::kSlotsPerWord)});
        const uint32_t bits =
            out_.value(SpvOpShiftLeftLogical, out_.word, {given[1], out_.value(SpvOpIAdd, out_.word, {place, place})});
        out_.atomic(SpvOpAtomicOr, out_.element(log_.slots, index, sizeof(uint32_t)), bits);
        return 0U;
      });
    }
    const uint32_t bits = (use.reads ? AccessLog::kRead : 0) | (use.writes ? AccessLog::kWritten : 0);
    call({noteElement_, shadowOf(use.carrier), number(bits)});
  }

  void noteAddress(const Instruction& instruction, const Dereference& followed) {
    if (!noteAddress_) noteAddress_ = defineNoteAddress();
    const uint32_t pointer = instruction[followed.operand];
    // A cooperative matrix, or a sized copy, goes on past what its pointer points to.
    const bool goesOn = instruction.op == SpvOpCopyMemorySized ||
                        types_.typeOf(instruction.result()).op > SpvOpTypeForwardPointer ||
                        (followed.operand == 0 && types_.typeOf(instruction[1]).op > SpvOpTypeForwardPointer);
    const uint64_t span = goesOn ? 0 : types_.spanOf(pointer).value_or(0);
    const uint32_t size = number(span < AccessLog::kLongestStretch ? span : 0);
    const uint32_t address = out_.value(SpvOpBitcast, out_.pair, {pointer});
    if (followed.reads()) call({noteAddress_, address, size, number(0)});
    if (followed.writes) call({noteAddress_, address, size, number(2)});
  }

  // `void note(uvec2 address, uint sizeOrZero, uint wordOfExtent)`. The search is unrolled, as translation's is.
  uint32_t defineNoteAddress() {
    return out_.define(nothing_, {out_.pair, out_.word, out_.word}, [&](const Words& given) {
      const auto startOf = [&](uint32_t stretch) {
        return out_.unpack(
            out_.load(out_.pair, out_.element(log_.starts, stretch, sizeof(uint64_t)), sizeof(uint64_t)));
      };
      const auto sum = [&](uint32_t a, uint32_t b) { return out_.value(SpvOpIAdd, out_.word, {a, b}); };
      const Emitter::Address address = out_.unpack(given[0]);
      uint32_t stretch = number(0);
      for (uint32_t step = log_.stretches / 2; step > 0; step /= 2) {
        const uint32_t later = sum(stretch, number(step));
        stretch = out_.value(SpvOpSelect, out_.word, {out_.isBelow(address, startOf(later)), stretch, later});
      }
      const uint32_t offset = out_.value(SpvOpISub, out_.word, {address.low, startOf(stretch).low});
      const uint32_t end = out_.value(SpvOpSelect, out_.word,
                                      {out_.value(SpvOpIEqual, out_.truth, {given[1], number(0)}),
                                       number(AccessLog::Extent::kEndless), sum(offset, given[1])});
      uint32_t index = sum(out_.value(SpvOpIMul, out_.word, {stretch, number(4)}), given[2]);
      for (const uint32_t logged : {out_.value(SpvOpNot, out_.word, {offset}), end}) {
        out_.atomic(SpvOpAtomicUMax, out_.element(log_.extents, index, sizeof(uint32_t)), logged);
        index = sum(index, number(1));
      }
      return 0U;
    });
  }

  const DescriptorFlow flow_;
  const PhysicalPointers pointers_{original_};
  const AccessLog& log_;
  std::unordered_map<uint32_t, uint32_t> shadows_;
  uint32_t noShadow_ = 0;
  uint32_t noteElement_ = 0;
  uint32_t noteAddress_ = 0;
};

}  // namespace

AccessSurvey surveyAccesses(const Module& module, bool singles) {
  Module plain = module;
  plain.stripNonSemantic();
  const Types types(plain);
  const DescriptorFlow flow(plain, types, singles);
  const PhysicalPointers pointers(plain);
  AccessSurvey survey{.obstacle = flow.obstacle()};
  if (survey.obstacle.empty())
    for (const auto& [id, place] : flow.variables()) survey.arrays.insert(place);
  survey.followsAddresses = std::ranges::any_of(
      plain.functions, [&](const Instruction& each) { return !pointers.dereferencesOf(each).empty(); });
  return survey;
}

void probeAccesses(Module& module, const AccessLog& log) {
  module.stripNonSemantic();
  AccessProbe(module, log).apply();
}

}  // namespace vkscope::spirv
