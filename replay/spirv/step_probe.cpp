#include "replay/spirv/step_probe.h"

#include <cstddef>
#include <map>

#include "replay/spirv/identity.h"
#include "replay/spirv/step_records.h"

namespace vkscope::spirv {
namespace {

constexpr uint32_t kWordBytes = sizeof(uint32_t);

class Logger {
 public:
  Logger(Module& module, const StepSites& sites, const StepProbe& probe)
      : original_(module), out_(module), sites_(sites), probe_(probe) {}

  void apply() {
    const uint32_t begin = out_.define(nothing_, {}, [&](const Words&) { return claimRun(); });
    const size_t start = sites_.flow.blocks[sites_.flow.functions[sites_.entry].firstBlock].body;
    size_t next = 0;
    for (size_t i = 0; i < original_.functions.size(); ++i) {
      if (i == start) out_.value(SpvOpFunctionCall, nothing_, {begin});
      for (; next < sites_.sites.size() && sites_.sites[next].before == i; ++next) log(next);
      out_.code.push_back(original_.functions[i]);
    }
    out_.module.functions = std::move(out_.code);
  }

 private:
  // Module::constant searches every declaration, and each site needs one of its own.
  uint32_t number(size_t value) {
    const auto [place, isNew] = numbers_.try_emplace(static_cast<uint32_t>(value));
    if (isNew) place->second = out_.module.constant(place->first);
    return place->second;
  }
  uint32_t compute(SpvOp op, uint32_t a, uint32_t b) { return out_.value(op, out_.word, {a, b}); }
  uint32_t test(SpvOp op, uint32_t a, uint32_t b) { return out_.value(op, out_.truth, {a, b}); }
  uint32_t asWord(uint32_t value, uint32_t type) {
    return type == out_.word ? value : out_.value(SpvOpBitcast, out_.word, {value});
  }
  Emitter::Address header(size_t offset) { return out_.constant(probe_.log + offset); }
  uint32_t parameter(size_t offset) { return out_.load(out_.word, header(offset), kWordBytes); }
  Emitter::Address ofRun(uint32_t run, size_t offset) {
    return out_.element(probe_.log + offsetof(StepLog, runs) + offset, run, sizeof(StepLog::Run));
  }

  // It starts as zero also under another entry point that shares a function.
  uint32_t addState() {
    const uint32_t zero = number(0);
    const uint32_t variable = out_.module.addVariable(out_.word, SpvStorageClassPrivate);
    out_.module.declarations.back().operands.push_back(zero);
    return variable;
  }

  void survey(const Words& parts) {
    const uint32_t upper = isPlaced(probe_.model) ? compute(SpvOpShiftLeftLogical, parts[1], number(16)) : number(0);
    out_.atomic(SpvOpAtomicUMax, header(offsetof(StepLog, first)),
                out_.value(SpvOpNot, out_.word, {compute(SpvOpBitwiseOr, parts[0], upper)}));
    for (size_t i = 0; i < std::tuple_size_v<decltype(StepLog::ends)>; ++i)
      out_.atomic(SpvOpAtomicUMax, header(offsetof(StepLog, ends) + (i * kWordBytes)),
                  compute(SpvOpIAdd, parts[i], number(1)));
  }

  // A helper invocation claims nothing, since its atomics and stores have no effect.
  uint32_t claimRun() {
    const Words parts =
        loadIdentity(out_, original_, types_,
                     {sites_.flow.functions[sites_.entry].id, probe_.model, probe_.primitives, probe_.multisampled});
    out_.when(test(SpvOpINotEqual, parameter(offsetof(StepLog, surveys)), number(0)), [&] { survey(parts); });
    uint32_t differs = number(0);
    for (size_t i = 0; i < parts.size(); ++i) {
      const uint32_t bits = compute(SpvOpBitwiseXor, parts[i], parameter(offsetof(StepLog, wanted) + (i * kWordBytes)));
      const uint32_t cared = compute(SpvOpBitwiseAnd, bits, parameter(offsetof(StepLog, cared) + (i * kWordBytes)));
      differs = compute(SpvOpBitwiseOr, differs, cared);
    }
    out_.when(test(SpvOpIEqual, differs, number(0)), [&] {
      const uint32_t run = out_.atomic(SpvOpAtomicIAdd, header(offsetof(StepLog, count)), number(1));
      out_.when(test(SpvOpULessThan, run, parameter(offsetof(StepLog, mostRuns))), [&] {
        for (size_t i = 0; i < parts.size(); ++i)
          out_.store(out_.word, ofRun(run, offsetof(StepLog::Run, identity) + (i * kWordBytes)), parts[i], kWordBytes);
        out_.statement(SpvOpStore, {run_, run});
        out_.statement(SpvOpStore, {room_, parameter(offsetof(StepLog, room))});
      });
    });
    return 0;
  }

  // The function that appends so many vectors of words.
  uint32_t appender(size_t count) {
    if (const auto known = appenders_.find(count); known != appenders_.end()) return known->second;
    return appenders_[count] = out_.define(nothing_, Words(count, quad_), [&](const Words& quads) {
      const uint32_t room = out_.value(SpvOpLoad, out_.word, {room_});
      const uint32_t used = out_.value(SpvOpLoad, out_.word, {used_});
      out_.when(test(SpvOpULessThan, compute(SpvOpIAdd, used, number(StepRecord::kMostWords)), room), [&] {
        const uint32_t run = out_.value(SpvOpLoad, out_.word, {run_});
        const uint32_t end = compute(SpvOpIAdd, used, number(count * StepRecord::kAlignment));
        out_.statement(SpvOpStore, {used_, end});
        out_.store(out_.word, ofRun(run, offsetof(StepLog::Run, words)), end, kWordBytes);
        const Emitter::Address first = out_.element(
            probe_.log + sizeof(StepLog), compute(SpvOpIAdd, compute(SpvOpIMul, run, room), used), kWordBytes);
        for (size_t i = 0; i < count; ++i)
          out_.store(quad_, i ? out_.add(first, out_.constant(i * StepRecord::kAlignment * kWordBytes)) : first,
                     quads[i], kWordBytes);
      });
      return 0U;
    });
  }

  // A shader that may only load and store narrow numbers cannot take a vector of them apart, so it is widened whole.
  void flattenNarrow(uint32_t value, const Instruction& scalar, uint32_t count, Words& words) {
    const bool isFloat = scalar.op == SpvOpTypeFloat;
    const uint32_t wide = isFloat ? out_.module.type(SpvOpTypeFloat, {32}) : out_.word;
    const SpvOp convert = isFloat ? SpvOpFConvert : scalar[2] ? SpvOpSConvert : SpvOpUConvert;
    const uint32_t widened =
        out_.value(convert, count > 1 ? out_.module.type(SpvOpTypeVector, {wide, count}) : wide, {value});
    for (uint32_t i = 0; i < count; ++i)
      words.push_back(asWord(count > 1 ? out_.value(SpvOpCompositeExtract, wide, {widened, i}) : widened, wide));
  }

  // `shape` tells the lengths of arrays as they were specialised.
  void flatten(uint32_t value, const Instruction& type, const ValueType& shape, Words& words) {
    const bool isVector = type.op == SpvOpTypeVector;
    const Instruction& scalar = isVector ? types_.definitionOf(type[1]) : type;
    const bool isNumber = scalar.op == SpvOpTypeInt || scalar.op == SpvOpTypeFloat;
    if (isNumber && scalar[1] < 32) return flattenNarrow(value, scalar, isVector ? type[2] : 1, words);
    if (type.op == SpvOpTypeBool)
      return words.push_back(out_.value(SpvOpSelect, out_.word, {value, number(1), number(0)}));
    if (isNumber && !isVector && type[1] == 32) return words.push_back(asWord(value, type[0]));
    if ((isNumber && !isVector) || type.op == SpvOpTypePointer) {
      out_.module.requireAddresses();
      const Emitter::Address halves = out_.unpack(out_.value(SpvOpBitcast, out_.pair, {value}));
      words.push_back(halves.low);
      return words.push_back(halves.high);
    }
    const bool isStructure = type.op == SpvOpTypeStruct;
    const bool isArray = type.op == SpvOpTypeArray;
    const uint64_t count = isStructure ? shape.members.size() : isArray ? shape.length.value_or(0) : type[2];
    for (uint32_t i = 0; i < count; ++i) {
      const Instruction& part = types_.definitionOf(type[isStructure ? size_t{i} + 1 : 1]);
      const ValueType& inner = isStructure ? sites_.types[shape.members[i].type]
                               : isArray   ? sites_.types[shape.element]
                                           : shape;
      flatten(out_.value(SpvOpCompositeExtract, part[0], {value, i}), part, inner, words);
    }
  }

  // Sites come in order.
  void log(size_t site) {
    const StepRecord& record = records_.at(record_);
    if (site == record.firstSite) waiting_ = {number(record_)};
    for (const LoggedValue& each : sites_.sites[site].logged()) {
      const uint32_t value = each.isPointed ? out_.value(SpvOpLoad, each.typeId, {each.id}) : each.id;
      const size_t end = waiting_.size() + each.words;
      flatten(value, types_.definitionOf(each.typeId), sites_.types[each.type], waiting_);
      waiting_.resize(end, number(0));
    }
    if (site + 1 < record.endSite) return;
    ++record_;
    waiting_.resize(record.words, number(0));
    Words call{appender(record.words / StepRecord::kAlignment)};
    for (auto next = waiting_.begin(); next != waiting_.end(); next += StepRecord::kAlignment)
      call.push_back(out_.value(SpvOpCompositeConstruct, quad_, {next, next + StepRecord::kAlignment}));
    out_.value(SpvOpFunctionCall, nothing_, call);
  }

  const Module original_;
  const Types types_{original_};
  Emitter out_;
  const StepSites& sites_;
  const StepProbe& probe_;
  const std::vector<StepRecord> records_ = findRecords(original_, sites_);
  size_t record_ = 0;  // The one that is being gathered.
  Words waiting_;      // Its words so far.
  const uint32_t quad_ = out_.module.type(SpvOpTypeVector, {out_.word, StepRecord::kAlignment});
  std::map<uint32_t, uint32_t> numbers_;
  std::map<size_t, uint32_t> appenders_;
  const uint32_t nothing_ = out_.module.type(SpvOpTypeVoid);
  const uint32_t run_ = addState();
  const uint32_t room_ = addState();  // Zero in an invocation that is not logged.
  const uint32_t used_ = addState();
};

}  // namespace

void probeSteps(Module& module, const StepSites& sites, const StepProbe& probe) {
  Logger(module, sites, probe).apply();
}

}  // namespace vkscope::spirv
