#include "replay/spirv/nan_probe.h"

#include <algorithm>
#include <cstddef>

#include "replay/spirv/built_ins.h"
#include "replay/spirv/nan_tags.h"
#include "replay/spirv/numbers.h"

namespace vkscope::spirv {
namespace {

using Record = FaultLog::Record;

// Of GLSL.std.450.
constexpr uint32_t kDeterminant = 33, kInverse = 34, kPackHalf = 58, kLength = 66, kRefract = 72;

bool isChain(SpvOp op) { return op == SpvOpAccessChain || op == SpvOpInBoundsAccessChain; }
bool isFloatAtomic(SpvOp op) {
  return op == SpvOpAtomicExchange || op == SpvOpAtomicFAddEXT || op == SpvOpAtomicFMinEXT || op == SpvOpAtomicFMaxEXT;
}
// Its result comes from its operand in other invocations too.
bool isShared(SpvOp op) {
  return (op >= SpvOpDPdx && op <= SpvOpFwidthCoarse) ||
         (op >= SpvOpGroupNonUniformElect && op <= SpvOpGroupNonUniformQuadSwap);
}
bool computes(SpvOp op) {
  return op == SpvOpExtInst || op == SpvOpTranspose || (op >= SpvOpConvertFToU && op <= SpvOpDot);
}
// Whether each number of the result depends only on the same one of each operand of that shape.
bool isByComponent(const Instruction& each) {
  if (each.op == SpvOpExtInst)
    return each[3] != kDeterminant && each[3] != kInverse && (each[3] < kLength || each[3] > kRefract);
  return each.op != SpvOpTranspose && (each.op < SpvOpVectorTimesMatrix || each.op > SpvOpDot);
}
// The operands from which the result is worked out. All are ids.
std::span<const uint32_t> inputsOf(const Instruction& each) {
  const auto range = [&](size_t first, size_t count) {
    const auto rest = std::span(each.operands).subspan(std::min(first, each.operands.size()));
    return rest.first(std::min(count, rest.size()));
  };
  if (computes(each.op)) return range(each.op == SpvOpExtInst ? 4 : 2, SIZE_MAX);
  if (!isShared(each.op)) return {};
  const bool reduces = each.op >= SpvOpGroupNonUniformIAdd && each.op <= SpvOpGroupNonUniformLogicalXor;
  return range(each.op <= SpvOpFwidthCoarse ? 2 : reduces ? 4 : 3, 1);
}

// Tags take the same way as their numbers: through variables, phis, selections, composites and calls.
class Tracker {
 public:
  Tracker(Module& module, const FaultProbe& probe, const NanProbe& nans) : w_(module, probe), nans_(nans) {}

  void apply() {
    declareTags();
    for (at_ = 0; at_ < w_.original.functions.size(); ++at_) {
      w_.beginEntryAt(at_);
      Instruction each = w_.original.functions[at_];
      if (each.op == SpvOpFunction) function_ = each[1];
      before(each);
      out_.code.push_back(each);
      if (tags_.contains(each.result())) after(w_.original.functions[at_]);
    }
    out_.module.functions = std::move(out_.code);
  }

 private:
  uint32_t typeIdOf(uint32_t id) const { return types_.definitionOf(id).resultType(); }
  // Whether it is a value, not a pointer, with floating-point numbers.
  bool holdsFloats(uint32_t id) { return shapes_.typeFor(typeIdOf(id)) != 0; }
  uint32_t greater(uint32_t a, uint32_t b) { return w_.choose(w_.test(SpvOpULessThan, a, b), b, a); }
  uint32_t either(uint32_t a, uint32_t b) { return w_.test(SpvOpLogicalOr, a, b); }
  uint32_t negate(uint32_t a) { return out_.value(SpvOpLogicalNot, out_.truth, {a}); }

  // Of an id that has tags. Those of an output are in a private variable.
  uint32_t tagTypeOf(uint32_t id) {
    const Instruction& type = types_.typeOf(id);
    if (type.op != SpvOpTypePointer) return shapes_.typeFor(type[0]);
    const uint32_t storage = type[1] == SpvStorageClassFunction ? type[1] : uint32_t{SpvStorageClassPrivate};
    return out_.module.type(SpvOpTypePointer, {storage, shapes_.typeFor(type[2])});
  }

  void declareTags() {
    for (const ControlFlow::EntryPoint& entry : w_.flow.entryPoints)
      for (const uint32_t variable : interfaceOf(w_.original, w_.flow.functions[entry.function].id))
        models_[variable] = entry.model;
    for (const Instruction& each : w_.original.declarations) {
      if (each.op != SpvOpVariable) continue;
      // Only these stages keep their outputs to themselves until they return.
      const bool isOwnOutput = each[2] == SpvStorageClassOutput && locationOf(each[1]) &&
                               (isOf(each[1], SpvExecutionModelVertex) || isOf(each[1], SpvExecutionModelFragment) ||
                                isOf(each[1], SpvExecutionModelTessellationEvaluation));
      if (each[2] != SpvStorageClassPrivate && !isOwnOutput) continue;
      if (const uint32_t type = shapes_.typeFor(types_.typeOf(each[1])[2])) tags_[each[1]] = w_.addState(type);
    }
    uint32_t function = 0;
    for (const Instruction& each : w_.original.functions) {
      if (each.op == SpvOpFunction) function = each[1];
      if (each.op == SpvOpFunctionParameter) parameters_[function].push_back(each[1]);
      if (each.op == SpvOpFunction || each.op == SpvOpUndef || !each.resultType()) continue;
      const Instruction& type = types_.definitionOf(each[0]);
      const bool isLocal = (each.op == SpvOpVariable || each.op == SpvOpFunctionParameter) &&
                           (type[1] == SpvStorageClassFunction || type[1] == SpvStorageClassPrivate);
      const bool isDerived = (isChain(each.op) || each.op == SpvOpCopyObject) && tags_.contains(each[2]);
      if (type.op == SpvOpTypePointer ? (isLocal || isDerived) && shapes_.typeFor(type[2]) : shapes_.typeFor(type[0]))
        tags_[each[1]] = out_.module.newId();
    }
  }

  bool isOf(uint32_t variable, SpvExecutionModel model) const {
    const auto found = models_.find(variable);
    return found != models_.end() && found->second == model;
  }

  // Nothing for a built-in.
  std::optional<uint32_t> locationOf(uint32_t variable) const {
    if (const auto own = types_.decoration(variable, SpvDecorationLocation)) return own;
    const Instruction& type = types_.definitionOf(types_.typeOf(variable)[2]);
    return types_.decoration(type[type.op == SpvOpTypeArray ? 1 : 0], SpvDecorationLocation, 0);
  }

  // Of a pointer with no tags. Nothing where a NaN neither comes from another shader nor goes anywhere.
  std::optional<uint32_t> channelOf(uint32_t pointer) const {
    switch (types_.typeOf(pointer)[1]) {
      case SpvStorageClassUniform:
      case SpvStorageClassStorageBuffer:
      case SpvStorageClassPhysicalStorageBuffer:
      case SpvStorageClassImage: return FaultLog::kToResource;
      case SpvStorageClassInput:
      case SpvStorageClassOutput: break;
      case SpvStorageClassFunction:
      case SpvStorageClassPrivate:
      case SpvStorageClassPushConstant:
      case SpvStorageClassShaderRecordBufferKHR: return std::nullopt;
      default: return FaultLog::kToOthers;
    }
    for (uint32_t depth = 0; depth < kDeepest && isChain(types_.definitionOf(pointer).op); ++depth)
      pointer = types_.definitionOf(pointer)[2];
    const bool isAttribute =
        types_.typeOf(pointer)[1] == SpvStorageClassInput && isOf(pointer, SpvExecutionModelVertex);
    const std::optional<uint32_t> location = locationOf(pointer);
    if (!location || isAttribute) return std::nullopt;
    const uint32_t joints = 1 + (nans_.tessellates ? 2 : 0) + (nans_.hasGeometry ? 1 : 0);
    const uint32_t stage = isOf(pointer, SpvExecutionModelTessellationControl)      ? 1
                           : isOf(pointer, SpvExecutionModelTessellationEvaluation) ? 2
                           : isOf(pointer, SpvExecutionModelGeometry)               ? joints - 1
                           : isOf(pointer, SpvExecutionModelFragment)               ? joints
                                                                                    : 0;
    const uint32_t joint = (stage - (types_.typeOf(pointer)[1] == SpvStorageClassInput ? 1 : 0)) % joints;
    const uint32_t locations = (FaultLog::kToOthers - 1) / joints;
    return 1 + (joint * locations) + (*location % locations);
  }

  // A constant NaN is made by the instruction that uses it.
  uint32_t tagsOf(uint32_t id) {
    if (const auto found = tags_.find(id); found != tags_.end()) return found->second;
    if (!holdsFloats(id)) return w_.number(0);
    const bool isPhi = w_.original.functions[at_].op == SpvOpPhi;
    return !isPhi && shapes_.isNanConstant(id) ? derive(id, {}, false) : w_.zeroOf(shapes_.typeFor(typeIdOf(id)));
  }

  uint32_t assemble(uint32_t type, const Words& leaves) {
    std::span<const uint32_t> rest = leaves;
    return shapes_.assemble(type, rest);
  }

  // A NaN in the result takes the tag of the earliest in the inputs. With none there, this instruction made it.
  uint32_t derive(uint32_t result, std::span<const uint32_t> inputs, bool byComponent) {
    const Words nans = shapes_.nansIn(result, typeIdOf(result));
    Words given(nans.size(), never_);
    Words tags(nans.size(), w_.number(0));
    for (const uint32_t input : inputs) {
      if (!holdsFloats(input)) continue;
      Words its = shapes_.nansIn(input, typeIdOf(input));
      Words itsTags = shapes_.leavesOf(tagsOf(input), typeIdOf(input));
      const bool matches = byComponent && its.size() == nans.size();
      for (size_t i = 1; !matches && i < its.size(); ++i) {
        its[0] = either(its[0], its[i]);
        itsTags[0] = greater(itsTags[0], itsTags[i]);
      }
      for (size_t i = 0; i < nans.size() && !its.empty(); ++i) {
        const size_t from = matches ? i : 0;
        tags[i] = given[i] == never_ ? itsTags[from] : greater(tags[i], itsTags[from]);
        given[i] = given[i] == never_ ? its[from] : either(given[i], its[from]);
      }
    }
    const uint32_t made = w_.get(made_);
    const uint32_t age = w_.compute(SpvOpISub, w_.number(NanTag::kMostMade + 1), made);
    const uint32_t fresh = w_.compute(
        SpvOpBitwiseOr, w_.compute(SpvOpShiftLeftLogical, age, w_.number(NanTag::kSiteBits)), w_.number(at_));
    uint32_t makes = never_;
    for (size_t i = 0; i < nans.size(); ++i) {
      makes = either(makes, w_.test(SpvOpLogicalAnd, nans[i], negate(given[i])));
      tags[i] = w_.choose(nans[i], w_.choose(given[i], tags[i], fresh), w_.number(0));
    }
    const uint32_t counts =
        w_.test(SpvOpLogicalAnd, makes, w_.test(SpvOpULessThan, made, w_.number(NanTag::kMostMade)));
    out_.statement(SpvOpStore, {made_, w_.choose(counts, w_.compute(SpvOpIAdd, made, w_.number(1)), made)});
    if (nans_.origin && NanTag::siteOf(nans_.origin->site) == at_) watch(w_.choose(makes, fresh, w_.number(0)), inputs);
    return assemble(typeIdOf(result), tags);
  }

  void watch(uint32_t tag, std::span<const uint32_t> inputs) {
    const uint32_t visits = w_.countVisit();
    Words call{0, tag, visits, 0};
    for (const uint32_t operand : inputs.empty() ? Words{} : loggedOperandsOf(w_.original.functions[at_], types_))
      for (const uint32_t word : shapes_.wordsOf(operand, typeIdOf(operand))) call.push_back(word);
    call.resize(std::min<size_t>(call.size(), 4 + FaultLog::kOperandWords));
    call[3] = w_.number(call.size() - 4);
    call[0] = out_.define(w_.nothing, Words(call.size() - 1, out_.word), [&](const Words& given) {
      const auto place = [&](size_t offset) { return w_.header(offsetof(FaultLog, origin) + offset); };
      const uint32_t isMeant = w_.test(SpvOpIEqual, given[0], w_.number(nans_.origin->site));
      out_.when(w_.test(SpvOpLogicalAnd, isMeant, w_.isInvocationOf(*nans_.origin)), [&] {
        const uint32_t earlier = out_.atomic(SpvOpAtomicOr, place(offsetof(FaultLog::Origin, claims)), w_.number(1));
        out_.when(w_.test(SpvOpIEqual, earlier, w_.number(0)), [&] {
          for (size_t i = 1; i < given.size(); ++i)
            w_.put(place(offsetof(FaultLog::Origin, visit) + ((i - 1) * sizeof(uint32_t))), given[i]);
        });
      });
      return 0U;
    });
    out_.value(SpvOpFunctionCall, w_.nothing, call);
  }

  uint32_t receive(uint32_t value, uint32_t type, std::optional<uint32_t> channel) {
    if (channel.value_or(FaultLog::kToResource) == FaultLog::kToResource) return w_.zeroOf(shapes_.typeFor(type));
    Words tags = shapes_.nansIn(value, type);
    for (uint32_t& each : tags)
      each = w_.choose(each, w_.number(NanTag::kReceived | channel.value_or(0)), w_.number(0));
    return assemble(type, tags);
  }

  // `void send(uint channel, uint earliestMade, uint channelsReceived, uint untagged)`
  uint32_t defineSend() {
    const uint32_t claimed = w_.addState(out_.word);  // A bit for each channel.
    return out_.define(w_.nothing, Words(4, out_.word), [&](const Words& given) {
      const auto isSet = [&](uint32_t word) { return w_.test(SpvOpINotEqual, word, w_.number(0)); };
      const uint32_t channel = given[0];
      out_.when(isSet(given[1]), [&] {
        const uint32_t bit = w_.compute(SpvOpShiftLeftLogical, w_.number(1), channel);
        w_.report(channel,
                  [&] { out_.statement(SpvOpStore, {claimed, w_.compute(SpvOpBitwiseOr, w_.get(claimed), bit)}); });
        out_.when(isSet(w_.compute(SpvOpBitwiseAnd, w_.get(claimed), bit)),
                  [&] { out_.atomic(SpvOpAtomicUMax, w_.field(channel, offsetof(Record, site)), given[1]); });
      });
      out_.when(isSet(given[2]), [&] {
        const Emitter::Address offset{w_.compute(SpvOpIMul, channel, w_.number(sizeof(uint32_t))), w_.number(0)};
        out_.atomic(SpvOpAtomicOr, out_.add(w_.header(offsetof(FaultLog::Summary, sources)), offset), given[2]);
      });
      out_.when(isSet(given[3]),
                [&] { out_.atomic(SpvOpAtomicOr, w_.header(offsetof(FaultLog::Summary, copies)), given[3]); });
      return 0U;
    });
  }

  void send(uint32_t value, uint32_t type, uint32_t tags, std::optional<uint32_t> channel,
            const std::function<bool(size_t)>& arrives = {}) {
    if (!channel) return;
    const uint32_t zero = w_.number(0);
    const Words nans = shapes_.nansIn(value, type);
    const Words leaves = shapes_.leavesOf(tags, type);
    uint32_t earliest = zero, received = zero, untagged = zero;
    for (size_t i = 0; i < nans.size(); ++i) {
      if (arrives && !arrives(i)) continue;
      const uint32_t tag = w_.choose(nans[i], leaves[i], zero);
      const uint32_t isReceived = w_.test(SpvOpUGreaterThanEqual, tag, w_.number(NanTag::kReceived));
      const uint32_t bit =
          w_.compute(SpvOpShiftLeftLogical, w_.number(1), w_.compute(SpvOpBitwiseAnd, tag, w_.number(31)));
      earliest = greater(earliest, w_.choose(isReceived, zero, tag));
      received = w_.compute(SpvOpBitwiseOr, received, w_.choose(isReceived, bit, zero));
      if (channel == FaultLog::kToResource)
        untagged =
            w_.choose(w_.test(SpvOpLogicalAnd, nans[i], w_.test(SpvOpIEqual, tag, zero)), w_.number(1), untagged);
    }
    if (!send_) send_ = defineSend();
    out_.value(SpvOpFunctionCall, w_.nothing, {send_, w_.number(*channel), earliest, received, untagged});
  }

  // A fragment that discards never gets here, and a helper's reports have no effect.
  void sendOutputs() {
    for (const uint32_t variable : interfaceOf(w_.original, function_)) {
      const Instruction& pointer = types_.typeOf(variable);
      if (pointer[1] != SpvStorageClassOutput || !tags_.contains(variable)) continue;
      const uint32_t value = out_.value(SpvOpLoad, pointer[2], {variable});
      const uint32_t tags = out_.value(SpvOpLoad, shapes_.typeFor(pointer[2]), {tags_.at(variable)});
      if (!isOf(variable, SpvExecutionModelFragment)) {
        send(value, pointer[2], tags, channelOf(variable));
        continue;
      }
      const Instruction& whole = types_.definitionOf(pointer[2]);
      const Instruction& each = whole.op == SpvOpTypeArray ? types_.definitionOf(whole[1]) : whole;
      const size_t width = each.op == SpvOpTypeVector ? each[2] : 1;
      const size_t first = (size_t{locationOf(variable).value_or(0)} * 4) +
                           types_.decoration(variable, SpvDecorationComponent).value_or(0);
      send(value, pointer[2], tags, FaultLog::kToResource, [&](size_t leaf) {
        const size_t bit = first + (leaf / width * 4) + (leaf % width);
        return bit >= 32 || (nans_.written >> bit & 1);
      });
    }
  }

  uint32_t load(uint32_t pointer, uint32_t value, uint32_t type) {
    return tags_.contains(pointer) ? out_.value(SpvOpLoad, shapes_.typeFor(type), {tags_.at(pointer)})
                                   : receive(value, type, channelOf(pointer));
  }
  void store(uint32_t pointer, uint32_t value, uint32_t type, uint32_t tags) {
    if (tags_.contains(pointer)) return out_.statement(SpvOpStore, {tags_.at(pointer), tags});
    send(value, type, tags, channelOf(pointer));
  }

  // Tags are returned in a variable, since no function is recursive.
  uint32_t returned(uint32_t type) {
    if (!returned_.contains(type)) returned_[type] = w_.addState(shapes_.typeFor(type));
    return returned_.at(type);
  }

  // The parameter for a parameter's tags comes just after it.
  void passTags(Instruction& each) {
    const bool isCall = each.op == SpvOpFunctionCall;
    const Words& parameters = parameters_[each[isCall ? 2 : 1]];
    if (std::ranges::none_of(parameters, [&](uint32_t id) { return tags_.contains(id); })) return;
    Words list = isCall ? Words{each[0], each[1], each[2]} : Words{each[0]};
    for (size_t i = 0; i < parameters.size(); ++i) {
      list.push_back(isCall ? each[3 + i] : typeIdOf(parameters[i]));
      if (tags_.contains(parameters[i])) list.push_back(isCall ? tagsOf(each[3 + i]) : tagTypeOf(parameters[i]));
    }
    each.operands = isCall ? list : Words{each[0], each[1], each[2], out_.module.type(SpvOpTypeFunction, list)};
  }

  void before(Instruction& each) {
    const auto stores = [&](uint32_t pointer, uint32_t value) {
      if (holdsFloats(value)) return store(pointer, value, typeIdOf(value), tagsOf(value));
      // The bits of a float, as in a buffer of words.
      const Instruction& made = types_.definitionOf(value);
      const uint32_t real = made.op == SpvOpBitcast                           ? made[2]
                            : made.op == SpvOpExtInst && made[3] == kPackHalf ? made[4]
                                                                              : 0;
      if (holdsFloats(real)) send(real, typeIdOf(real), tagsOf(real), channelOf(pointer));
    };
    if (each.op == SpvOpFunction || each.op == SpvOpFunctionCall) passTags(each);
    if (each.op == SpvOpStore) stores(each[0], each[1]);
    if (each.op == SpvOpAtomicStore) stores(each[0], each[3]);
    if (isFloatAtomic(each.op)) stores(each[2], each[5]);
    if (each.op == SpvOpImageWrite && holdsFloats(each[2]))
      send(each[2], typeIdOf(each[2]), tagsOf(each[2]), FaultLog::kToResource);
    if (each.op == SpvOpCopyMemory && types_.typeOf(each[1])[1] != SpvStorageClassPhysicalStorageBuffer) {
      if (const uint32_t type = types_.typeOf(each[1])[2]; shapes_.typeFor(type)) {
        const uint32_t value = out_.value(SpvOpLoad, type, {each[1]});
        store(each[0], value, type, load(each[1], value, type));
      }
    }
    if (each.op == SpvOpReturnValue && holdsFloats(each[0]))
      out_.statement(SpvOpStore, {returned(typeIdOf(each[0])), tagsOf(each[0])});
    if (each.op == SpvOpReturn) sendOutputs();
  }

  // The operand is sent to the other invocations, and the result is received from them.
  uint32_t share(const Instruction& each) {
    const std::span<const uint32_t> inputs = inputsOf(each);
    if (inputs.empty() || typeIdOf(inputs[0]) != each[0]) return w_.zeroOf(shapes_.typeFor(each[0]));
    const uint32_t own = tagsOf(inputs[0]);
    send(inputs[0], each[0], own, FaultLog::kToOthers);
    return receive(each[1], each[0], FaultLog::kToOthers);
  }

  void after(const Instruction& each) {
    const uint32_t type = tagTypeOf(each[1]);
    Instruction tags{each.op, each.operands};
    tags.operands[0] = type;
    tags.operands[1] = tags_.at(each[1]);
    const auto follow = [&](size_t first, size_t end, size_t step = 1) {
      for (size_t i = first; i < std::min(end, each.operands.size()); i += step) tags.operands[i] = tagsOf(each[i]);
    };
    const auto copy = [&](uint32_t id) { tags = {SpvOpCopyObject, {type, tags[1], id}}; };
    switch (each.op) {
      case SpvOpFunctionParameter: break;
      case SpvOpVariable:
        tags.operands = {type, tags[1], each[2], w_.zeroOf(shapes_.typeFor(types_.typeOf(each[1])[2]))};
        break;

      case SpvOpPhi: follow(2, SIZE_MAX, 2); break;
      case SpvOpSelect: follow(3, 5); break;
      case SpvOpCompositeConstruct: follow(2, SIZE_MAX); break;
      case SpvOpCompositeInsert: holdsFloats(each[2]) ? follow(2, 4) : copy(tagsOf(each[3])); break;
      case SpvOpVectorShuffle:
      case SpvOpVectorInsertDynamic: follow(2, 4); break;
      case SpvOpCopyLogical: shapes_.typeFor(typeIdOf(each[2])) == type ? copy(tagsOf(each[2])) : follow(2, 3); break;
      // A cooperative matrix has no tags.
      case SpvOpCompositeExtract: holdsFloats(each[2]) ? follow(2, 3) : copy(w_.zeroOf(type)); break;
      case SpvOpAccessChain:
      case SpvOpInBoundsAccessChain:
      case SpvOpVectorExtractDynamic:
      case SpvOpCopyObject: follow(2, 3); break;
      case SpvOpLoad: copy(load(each[2], each[1], each[0])); break;
      case SpvOpFunctionCall: copy(out_.value(SpvOpLoad, type, {returned(each[0])})); break;
      default:
        copy(isShared(each.op) ? share(each)
             : makesNans(each) ? derive(each[1], inputsOf(each), isByComponent(each))
                               : w_.zeroOf(type));
    }
    out_.code.push_back(std::move(tags));
  }

  // The extended instructions that begin with a pointer interpolate an input.
  bool makesNans(const Instruction& each) const {
    return computes(each.op) && (each.op != SpvOpExtInst || types_.typeOf(each[4]).op != SpvOpTypePointer);
  }

  FaultWriter w_;
  const NanProbe& nans_;
  Emitter& out_ = w_.out;
  const Types& types_ = w_.types;
  NanTags shapes_{w_, nans_.infinities};
  const uint32_t never_ = w_.zeroOf(out_.truth);
  const uint32_t made_ = w_.addState(out_.word);  // How many NaNs the invocation has made.
  std::unordered_map<uint32_t, uint32_t> tags_;
  std::unordered_map<uint32_t, SpvExecutionModel> models_;  // Of each input and output.
  std::unordered_map<uint32_t, Words> parameters_;          // By function.
  std::unordered_map<uint32_t, uint32_t> returned_;         // By type.
  uint32_t send_ = 0;
  uint32_t function_ = 0;
  size_t at_ = 0;
};

}  // namespace

Words loggedOperandsOf(const Instruction& instruction, const Types& types) {
  Words operands;
  for (const uint32_t id : inputsOf(instruction)) {
    const Instruction* type = &types.typeOf(id);
    if (type->op == SpvOpTypeMatrix) type = &types.definitionOf((*type)[1]);
    if (type->op == SpvOpTypeVector) type = &types.definitionOf((*type)[1]);
    if ((type->op == SpvOpTypeFloat && type->operands.size() == 2) || (type->op == SpvOpTypeInt && (*type)[1] >= 32))
      operands.push_back(id);
  }
  return operands;
}

void probeNans(Module& module, const FaultProbe& probe, const NanProbe& nans) { Tracker(module, probe, nans).apply(); }

}  // namespace vkscope::spirv
