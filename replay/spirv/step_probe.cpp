#include "replay/spirv/step_probe.h"

#include <cstddef>
#include <map>
#include <optional>

#include "replay/spirv/identity.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/rewriter.h"
#include "replay/spirv/step_staging.h"
#include "replay/spirv/value_words.h"

namespace vkscope::spirv {
namespace {

constexpr uint32_t kMixer = 0x9E3779B1;  // Odd, so a checksum that differs goes on differing.

class StepLogger : Rewriter {
 public:
  StepLogger(Module& module, const StepSites& sites, const StepProbe& probe)
      : Rewriter(module), sites_(sites), probe_(probe) {
    if (probe.staged) addStaging();
  }

  void apply() {
    const uint32_t begin = out_.define(nothing_, {}, [&](const Words&) { return claimRun(); });
    const size_t start = sites_.flow.blocks[sites_.flow.functions[sites_.entry].firstBlock].body;
    size_t next = 0;
    for (size_t i = 0; i < original_.functions.size(); ++i) {
      if (i == start) call({begin});
      if (staging_) stageAhead(i);
      for (; next < sites_.sites.size() && sites_.sites[next].before == i; ++next) log(next);
      if (staging_) stageAfter(i);
      out_.code.push_back(notUnrolled(original_.functions[i]));
    }
    out_.module.functions = std::move(out_.code);
  }

 private:
  Emitter::Address header(size_t offset) { return out_.constant(probe_.log + offset); }
  uint32_t parameter(size_t offset) { return out_.load(out_.word, header(offset), kWordBytes); }
  // `offset` is a value.
  Emitter::Address ofRun(uint32_t run, uint32_t offset) {
    return out_.element(probe_.log + offsetof(StepLog, runs),
                        compute(SpvOpIAdd, compute(SpvOpIMul, run, number(sizeof(StepLog::Run))), offset), 1);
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
          out_.store(out_.word, ofRun(run, number(offsetof(StepLog::Run, identity) + (i * kWordBytes))), parts[i],
                     kWordBytes);
        set(run_, run);
        set(room_, parameter(offsetof(StepLog, room)));
        set(used_, compute(SpvOpISub, number(0), parameter(offsetof(StepLog, skipped))));
        // The gaps in a copy are then the same in every replay. An initialiser would be slow to compile.
        if (staging_)
          repeat(number(staging_->places), [&](uint32_t index, uint32_t) {
            set(staged(index), out_.value(SpvOpCompositeConstruct, quad_, Words(StepRecord::kAlignment, number(0))));
          });
      });
    });
    return 0;
  }

  // Moves on by so many words. If they are to be logged, `write` is given the first one's index and the run's new size.
  void advance(uint32_t words, const std::function<void(uint32_t, uint32_t)>& write) {
    const uint32_t room = get(room_);
    const uint32_t used = get(used_);
    const uint32_t end = compute(SpvOpIAdd, used, words);
    const uint32_t hasRoom = test(SpvOpSLessThan, used, compute(SpvOpISub, room, number(StepRecord::kMostWords)));
    set(used_, choose(hasRoom, end, used));
    // Neither skipped nor empty.
    const uint32_t isWanted =
        test(SpvOpLogicalAnd, test(SpvOpSGreaterThanEqual, used, number(0)), test(SpvOpINotEqual, words, number(0)));
    out_.when(test(SpvOpLogicalAnd, hasRoom, isWanted),
              [&] { write(compute(SpvOpIAdd, compute(SpvOpIMul, get(run_), room), used), end); });
  }

  void storeQuad(uint32_t first, uint32_t index, uint32_t quad) {
    const uint32_t word = compute(SpvOpIAdd, first, compute(SpvOpIMul, index, number(StepRecord::kAlignment)));
    out_.store(quad_, out_.element(probe_.log + sizeof(StepLog), word, kWordBytes), quad, kWordBytes);
  }

  uint32_t addToChecksum(std::span<const uint32_t> quads) {
    uint32_t all = quads[0];
    for (const uint32_t quad : quads.subspan(1)) all = out_.value(SpvOpIAdd, quad_, {all, quad});
    uint32_t sum = get(checksum_);
    for (uint32_t i = 0; i < StepRecord::kAlignment; ++i)
      sum = compute(SpvOpIAdd, sum, out_.value(SpvOpCompositeExtract, out_.word, {all, i}));
    sum = compute(SpvOpIMul, sum, number(kMixer));
    set(checksum_, sum);
    return sum;
  }

  uint32_t withTag(uint32_t quad, uint32_t tag) {
    const uint32_t first = compute(SpvOpBitwiseOr, out_.value(SpvOpCompositeExtract, out_.word, {quad, 0}),
                                   compute(SpvOpShiftLeftLogical, tag, number(StepRecord::kNumberBits)));
    return out_.value(SpvOpCompositeInsert, quad_, {first, quad, 0});
  }

  // The function that takes a record of so many vectors of words, and then its place if it is staged.
  uint32_t appender(size_t count) {
    if (const auto known = appenders_.find(count); known != appenders_.end()) return known->second;
    Words types(count, quad_);
    if (staging_) types.push_back(out_.word);
    return appenders_[count] = out_.define(nothing_, types, [&](Words quads) {
      const uint32_t sum = addToChecksum(std::span(quads).first(count));
      quads[0] = withTag(quads[0],
                         staging_ ? get(last_) : compute(SpvOpShiftRightLogical, sum, number(StepRecord::kNumberBits)));
      if (staging_) {
        const uint32_t place = quads.back();
        for (size_t i = 0; i < count; ++i) set(staged(compute(SpvOpIAdd, place, number(i))), quads[i]);
        const uint32_t end = compute(SpvOpIAdd, place, number(count));
        set(last_,
            compute(SpvOpBitwiseOr, place, compute(SpvOpShiftLeftLogical, end, number(StepStaging::kPlaceBits))));
        return 0U;
      }
      advance(number(count * StepRecord::kAlignment), [&](uint32_t first, uint32_t end) {
        out_.store(out_.word, ofRun(get(run_), number(offsetof(StepLog::Run, words))), end, kWordBytes);
        for (size_t i = 0; i < count; ++i) storeQuad(first, number(i), quads[i]);
      });
      return 0U;
    });
  }

  // Another entry point may call a function without setting its shift, so the place is kept inside the array.
  uint32_t staged(uint32_t place) {
    return out_.value(SpvOpAccessChain, out_.module.type(SpvOpTypePointer, {SpvStorageClassPrivate, quad_}),
                      {array_, compute(SpvOpBitwiseAnd, place, number(staging_->places - 1))});
  }

  void addStaging() {
    staging_.emplace(original_, sites_, records_);
    // Not one of the module's own types, which may have a stride.
    const uint32_t length = number(staging_->places);
    const uint32_t type = out_.module.newId();
    out_.module.declarations.push_back({SpvOpTypeArray, {type, quad_, length}});
    array_ = out_.module.addVariable(type, SpvStorageClassPrivate);
    last_ = addWord();
    passedShift_ = addWord();
    copier_ = out_.define(nothing_, {}, [&](const Words&) { return copyStaged(); });
    for (const size_t function : staging_->shiftedFunctions)
      shiftedStarts_.insert(sites_.flow.blocks[sites_.flow.functions[function].firstBlock].body);
  }

  // Every copy takes two rounds or more, and only the last counts it. So one that is counted shows that the driver had
  // ended no loop early until then.
  uint32_t copyStaged() {
    const uint32_t last = get(last_);
    set(last_, number(0));
    const uint32_t count = compute(SpvOpShiftRightLogical, last, number(StepStaging::kPlaceBits));
    advance(compute(SpvOpIMul, count, number(StepRecord::kAlignment)), [&](uint32_t first, uint32_t end) {
      const uint32_t head = out_.value(SpvOpCompositeConstruct, quad_, {last, get(checksum_), number(0), number(0)});
      set(staged(number(0)), head);
      repeat(count, [&](uint32_t index, uint32_t goesOn) {
        storeQuad(first, index, out_.value(SpvOpLoad, quad_, {staged(index)}));
        const uint32_t field =
            choose(goesOn, number(offsetof(StepLog::Run, begun)), number(offsetof(StepLog::Run, words)));
        out_.store(out_.word, ofRun(get(run_), field), end, kWordBytes);
      });
    });
    return 0;
  }

  // At least once. The body has no branch, and is given the index and whether another round follows.
  void repeat(uint32_t count, const std::function<void(uint32_t, uint32_t)>& body) {
    const uint32_t before = out_.module.newId(), round = out_.module.newId(), after = out_.module.newId();
    out_.statement(SpvOpBranch, {before});
    out_.statement(SpvOpLabel, {before});
    out_.statement(SpvOpBranch, {round});
    out_.statement(SpvOpLabel, {round});
    const uint32_t next = out_.module.newId();
    const uint32_t index = out_.value(SpvOpPhi, out_.word, {number(0), before, next, round});
    out_.statement(SpvOpIAdd, {out_.word, next, index, number(1)});
    const uint32_t goesOn = test(SpvOpULessThan, next, count);
    body(index, goesOn);
    out_.statement(SpvOpLoopMerge, {after, round, SpvLoopControlDontUnrollMask});
    out_.statement(SpvOpBranchConditional, {goesOn, round, after});
    out_.statement(SpvOpLabel, {after});
  }

  void copy() { call({copier_}); }
  uint32_t shifted(uint32_t place) { return shift_ ? compute(SpvOpIAdd, shift_, number(place)) : number(place); }

  void stageAhead(size_t instruction) {
    if (original_.functions[instruction].op == SpvOpFunction) shift_ = 0;
    if (shiftedStarts_.contains(instruction)) shift_ = get(passedShift_);
    if (staging_->copiesAhead.contains(instruction)) copy();
  }

  void stageAfter(size_t instruction) {
    if (staging_->copiesAfter.contains(instruction)) copy();
    if (const auto call = staging_->shifts.find(instruction); call != staging_->shifts.end())
      set(passedShift_, shifted(call->second));
  }

  // Sites come in order.
  void log(size_t site) {
    const StepRecord& record = records_.at(record_);
    if (site == record.firstSite) {
      waiting_ = {number(record_)};
      value_ = 0;
    }
    for (const LoggedValue& each : sites_.sites[site].logged()) {
      if (record.offsets[value_++] < waiting_.size()) continue;
      const uint32_t value = each.isPointed ? out_.value(SpvOpLoad, each.typeId, {each.id}) : each.id;
      const size_t end = waiting_.size() + each.words;
      ValueWords(out_, types_, sites_.types)
          .flatten(value, types_.definitionOf(each.typeId), sites_.types[each.type], waiting_);
      waiting_.resize(end, number(0));
    }
    if (site + 1 < record.endSite) return;
    waiting_.resize(record.words, number(0));
    Words operands{appender(record.words / StepRecord::kAlignment)};
    for (auto next = waiting_.begin(); next != waiting_.end(); next += StepRecord::kAlignment)
      operands.push_back(out_.value(SpvOpCompositeConstruct, quad_, {next, next + StepRecord::kAlignment}));
    if (staging_ && staging_->records[record_].copiesFirst) copy();
    if (staging_) operands.push_back(shifted(staging_->records[record_].place));
    call(operands);
    ++record_;
  }

  const StepSites& sites_;
  const StepProbe& probe_;
  const std::vector<StepRecord> records_ = findRecords(original_, sites_);
  size_t record_ = 0;  // The one that is being gathered.
  size_t value_ = 0;   // Its next.
  Words waiting_;      // Its words so far.
  const uint32_t quad_ = out_.module.type(SpvOpTypeVector, {out_.word, StepRecord::kAlignment});
  std::map<size_t, uint32_t> appenders_;
  const uint32_t run_ = addWord();
  const uint32_t room_ = addWord();  // Zero in an invocation that is not logged.
  const uint32_t used_ = addWord();  // Negative while words are skipped.
  const uint32_t checksum_ = addWord();
  std::optional<StepStaging> staging_;
  std::set<size_t> shiftedStarts_;
  uint32_t array_ = 0;
  uint32_t last_ = 0;  // The first word of the next copy.
  uint32_t passedShift_ = 0;
  uint32_t shift_ = 0;  // That of the function that is being written, if it has one.
  uint32_t copier_ = 0;
};

}  // namespace

Instruction notUnrolled(Instruction instruction) {
  if (instruction.op == SpvOpLoopMerge)
    instruction.operands = {instruction[0], instruction[1], SpvLoopControlDontUnrollMask};
  return instruction;
}

void probeSteps(Module& module, const StepSites& sites, const StepProbe& probe) {
  StepLogger(module, sites, probe).apply();
}

}  // namespace vkscope::spirv
