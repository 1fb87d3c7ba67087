#include "replay/spirv/step_sites.h"

#include <algorithm>

#include "replay/spirv/flow_operands.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/value_names.h"

namespace vkscope::spirv {
namespace {

using SiteKind = StepSite::Kind;

// A malformed module may have a loop.
constexpr uint32_t kDeepestSite = 32;

bool isMerge(SpvOp op) { return op == SpvOpLoopMerge || op == SpvOpSelectionMerge; }
bool isDiscard(SpvOp op) {
  return mayEndInvocation(op) && op != SpvOpReportIntersectionKHR && op != SpvOpEmitMeshTasksEXT;
}

class Finder {
 public:
  Finder(const Module& module, const Specialisation& specialisation, StepSites& found)
      : code_(module.functions),
        found_(found),
        types_(module),
        reader_(module, types_, specialisation, found.types),
        names_(module, types_, reader_) {
    for (const Instruction& each : code_) {
      if (each.op == SpvOpStore || each.op == SpvOpCopyMemory) stored_.insert(each[0]);
      if (each.op == SpvOpFunction) function_ = each.result();
      if (each.op == SpvOpFunctionParameter) parameters_[function_].push_back(each.result());
    }
    for (const ControlFlow::Block& block : found.flow.blocks)
      if (block.isLoopHeader && block.merge) loopEnds_.insert(*block.merge);
  }

  void addBlock(size_t number) {
    const ControlFlow::Block& block = found_.flow.blocks[number];
    const auto mark = [&](SiteKind kind, size_t loop) {
      found_.sites.push_back({.kind = kind, .instruction = block.first, .before = block.body, .subject = loop});
    };
    if (loopEnds_.contains(number)) mark(SiteKind::LoopEnd, number);
    if (block.isLoopHeader && block.merge) mark(SiteKind::Loop, *block.merge);
    SourceLine last;
    uint32_t lastCall = 0;
    bool hasOwnLine = false;
    const auto setsLine = [&](const Instruction& each) { return names_.setsLine(each); };
    const bool hasLines = std::ranges::any_of(std::span(code_).subspan(block.first, block.end - block.first), setsLine);
    for (at_ = block.first; at_ < block.end; ++at_) {
      const Instruction& each = code_[at_];
      // Nothing may stand among a block's phis and variables, or between a merge and its branch.
      before_ = std::max(at_ > block.first && isMerge(code_[at_ - 1].op) ? at_ - 1 : at_, block.body);
      after_ = std::max(at_ + 1, block.body);
      hasOwnLine |= names_.setsLine(each);
      // After optimisation, a DebugValue may be all that is left of a line.
      const bool givesValue = found_.source && hasLines && names_.ofDebugValue(each) && valueOf(each[5]).id;
      const uint32_t call = found_.inlined.of[at_];
      if ((givesValue || isStep(each, hasOwnLine)) &&
          (!found_.source || last != found_.source->lines[at_] || lastCall != call)) {
        add(SiteKind::Line, before_);
        lastCall = call;
        if (found_.source) last = found_.source->lines[at_];
      }
      addEffects(each);
      if (each.op == SpvOpFunctionCall) last = {};
    }
  }

  void addFlow(size_t number) {
    const ControlFlow::Block& block = found_.flow.blocks[number];
    at_ = block.first;
    add(SiteKind::Line, block.body).subject = number;
    for (at_ = block.body; at_ < block.end; ++at_) {
      const Instruction& each = code_[at_];
      for (const uint32_t id : flowOperandsOf(each, types_)) addValue(SiteKind::Read, at_, {}, valueOf(id));
      if (readsOutside(each, types_)) addValue(SiteKind::Read, at_ + 1, {}, valueOf(each.result()));
      if (isDiscard(each.op)) add(SiteKind::Discard, at_);
    }
  }

 private:
  bool isStep(const Instruction& each, bool hasOwnLine) const {
    if (each.op == SpvOpLabel || each.op == SpvOpLine || each.op == SpvOpNoLine || isMerge(each.op) ||
        names_.isNonSemantic(each) || (each.op == SpvOpVariable && !each[3]))
      return false;
    if (!found_.source) return true;
    // Compilers add these on their own. The line that they inherit may be of code that did not run.
    const bool isPlumbing = each.op == SpvOpBranch || each.op == SpvOpReturn || each.op == SpvOpUnreachable;
    return each.op != SpvOpPhi && found_.source->lines[at_].line && (!isPlumbing || hasOwnLine);
  }

  std::optional<uint32_t> wordsOf(const Instruction& type, uint32_t depth = 0) {
    if (const auto known = words_.find(type.result()); known != words_.end()) return known->second;
    const auto inner = [&](uint32_t id) {
      return depth < kDeepestSite ? wordsOf(types_.definitionOf(id), depth + 1) : 0;
    };
    uint64_t words = 0;
    switch (type.op) {
      case SpvOpTypeBool: words = 1; break;
      case SpvOpTypeInt:
      case SpvOpTypeFloat:
        if (reader_.scalarOf(type[0]) && (type.op == SpvOpTypeInt || type[1] > 8)) words = type[1] == 64 ? 2 : 1;
        break;
      case SpvOpTypePointer: words = type[1] == SpvStorageClassPhysicalStorageBuffer ? 2 : 0; break;
      case SpvOpTypeVector:
      case SpvOpTypeMatrix: words = uint64_t{inner(type[1]).value_or(0)} * type[2]; break;
      case SpvOpTypeArray:
        words = inner(type[1]).value_or(0) * std::min<uint64_t>(reader_.bitsOf(type[2]).value_or(0), UINT32_MAX);
        break;
      case SpvOpTypeStruct:
        for (size_t i = 1; i < type.operands.size(); ++i) words += inner(type[i]).value_or(StepSites::kMostWords + 1);
        break;
      default: break;
    }
    return words_[type.result()] =
               words > 0 && words <= StepSites::kMostWords ? std::optional(uint32_t(words)) : std::nullopt;
  }

  // With no id when it cannot be logged.
  LoggedValue valueOf(uint32_t id, bool isPointed = false) {
    const Instruction& type = isPointed ? types_.definitionOf(types_.typeOf(id)[2]) : types_.typeOf(id);
    const std::optional<uint32_t> words = wordsOf(type);
    if (!words || types_.definitionOf(id).op == SpvOpUndef) return {};
    return {id, type.result(), reader_.read(type.result()), *words, isPointed};
  }

  StepSite& add(SiteKind kind, size_t before) {
    return found_.sites.emplace_back(StepSite{.kind = kind, .instruction = at_, .before = before});
  }

  void addValue(SiteKind kind, size_t before, const ValueNames::Name& name, const LoggedValue& value) {
    if (!value.id || (name.isTemporary && found_.source)) return;
    StepSite& site = add(kind, before);
    site.value = value;
    for (const ValueNames::Part& part : name.parts) site.name.push_back({part.text, valueOf(part.index)});
  }

  // "albedo[0.25, 0.5]"
  ValueNames::Name texelName(uint32_t image, uint32_t coordinates) const {
    ValueNames::Name name = names_.ofPlace(image);
    name.parts.push_back({"", coordinates});
    return name;
  }

  uint32_t storageOf(uint32_t pointer) const { return types_.typeOf(pointer)[1]; }
  bool isOwn(uint32_t pointer) const {
    return storageOf(pointer) == SpvStorageClassFunction || storageOf(pointer) == SpvStorageClassPrivate;
  }

  void addCall(const Instruction& call) {
    const std::optional<size_t> callee = found_.flow.functionWithId(call[2]);
    if (!callee) return;
    const Words& parameters = parameters_[call[2]];
    for (size_t i = 0; i < parameters.size(); ++i) {
      const uint32_t argument = call[3 + i];
      const bool isPointed = types_.typeOf(argument).op == SpvOpTypePointer && isOwn(argument);
      // A temporary that nothing has stored to is for a parameter that is only `out`.
      if (isPointed && names_.ofPlace(argument).isTemporary && !stored_.contains(argument)) continue;
      addValue(SiteKind::Argument, before_, {{{names_.ofId(parameters[i])}}}, valueOf(argument, isPointed));
    }
    add(SiteKind::Call, before_).subject = *callee;
  }

  void addEffects(const Instruction& each) {
    const uint32_t result = each.result();
    if (each.op == SpvOpStore) addValue(SiteKind::Write, before_, names_.ofPlace(each[0]), valueOf(each[1]));
    if (each.op == SpvOpVariable && each[3])
      addValue(SiteKind::Write, after_, names_.ofPlace(result), valueOf(each[3]));
    if (each.op == SpvOpCopyMemory && storageOf(each[1]) != SpvStorageClassPhysicalStorageBuffer)
      addValue(SiteKind::Write, before_, names_.ofPlace(each[0]), valueOf(each[1], true));
    if (each.op == SpvOpImageWrite) addValue(SiteKind::Write, before_, texelName(each[0], each[1]), valueOf(each[2]));
    if (each.op == SpvOpFunctionCall) addCall(each);
    if (each.op == SpvOpReturnValue) addValue(SiteKind::Write, before_, {{{"return"}}}, valueOf(each[0]));
    if (each.op == SpvOpReturn || each.op == SpvOpReturnValue) add(SiteKind::Return, before_);
    if (isDiscard(each.op)) add(SiteKind::Discard, before_);
    if (const auto name = names_.ofDebugValue(each); name && found_.source)
      addValue(SiteKind::Write, after_, *name, valueOf(each[5]));
    if (!result || each.op == SpvOpLabel || names_.isNonSemantic(each)) return;

    if (each.op == SpvOpExtInst && (each[3] == kModf || each[3] == kFrexp) && isOwn(each[5]))
      addValue(SiteKind::Write, after_, names_.ofPlace(each[5]), valueOf(each[5], true));
    const bool isAtomic = each.op == SpvOpAtomicLoad || (each.op >= SpvOpAtomicExchange && each.op <= SpvOpAtomicXor);
    if (readsTexel(each.op)) addValue(SiteKind::Read, after_, texelName(each[2], each[3]), valueOf(result));
    if (isAtomic || (each.op == SpvOpLoad && !isOwn(each[2])))
      addValue(SiteKind::Read, after_, names_.ofPlace(each[2]), valueOf(result));
    if (!found_.source || names_.isNamed(result)) {
      if (!found_.source && each.op == SpvOpFunctionCall && valueOf(result).id) add(SiteKind::Line, after_);
      addValue(SiteKind::Write, after_, {{{names_.ofId(result)}}}, valueOf(result));
    }
  }

  const std::vector<Instruction>& code_;
  StepSites& found_;
  const Types types_;
  TypeReader reader_;
  const ValueNames names_;
  std::set<uint32_t> stored_;
  std::set<size_t> loopEnds_;
  std::unordered_map<uint32_t, Words> parameters_;  // By function.
  std::unordered_map<uint32_t, std::optional<uint32_t>> words_;
  uint32_t function_ = 0;
  size_t at_ = 0;
  size_t before_ = 0;
  size_t after_ = 0;
};

}  // namespace

std::vector<LoggedValue> StepSite::logged() const {
  std::vector<LoggedValue> all;
  for (const Part& part : name)
    if (part.index.id) all.push_back(part.index);
  if (value.id) all.push_back(value);
  return all;
}

StepSites::StepSites(const Module& module, size_t entry, const Specialisation& specialisation, Purpose purpose)
    : flow(module), entry(entry), source(mapSource(module)), inlined(module, source) {
  Finder finder(module, specialisation, *this);
  for (const size_t function : flow.reachedFrom(entry))
    for (size_t block = flow.functions[function].firstBlock; block < flow.functions[function].endBlock; ++block)
      purpose == Purpose::Flow ? finder.addFlow(block) : finder.addBlock(block);
  std::ranges::stable_sort(sites, {}, &StepSite::before);
}

}  // namespace vkscope::spirv
