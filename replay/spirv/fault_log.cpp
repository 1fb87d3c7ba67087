#include "replay/spirv/fault_log.h"

#include <algorithm>
#include <cstddef>

namespace vkscope::spirv {

using Record = FaultLog::Record;

bool canReportFaults(const Module& module) {
  return std::ranges::all_of(module.declarations, [](const Instruction& each) {
    const uint32_t model = each[0];
    return each.op != SpvOpEntryPoint || model <= SpvExecutionModelGLCompute ||
           (model >= SpvExecutionModelRayGenerationKHR && model <= SpvExecutionModelMeshEXT);
  });
}

FaultWriter::FaultWriter(Module& module, const FaultProbe& probe) : Rewriter(module), probe_(probe) {
  for (size_t i = 0; i < std::tuple_size_v<Identity>; ++i) identity_.push_back(addWord());
  model_ = addWord();
  notKey_ = addWord();
}

void FaultWriter::beginEntryAt(size_t instruction) {
  const auto entry = std::ranges::find_if(flow.entryPoints, [&](const ControlFlow::EntryPoint& each) {
    return flow.blocks[flow.functions[each.function].firstBlock].body == instruction;
  });
  if (entry == flow.entryPoints.end()) return;
  const SpvExecutionModel model = entry->model;
  const Words parts = loadIdentity(out, original, types,
                                   {flow.functions[entry->function].id, model, probe_.primitives, probe_.multisampled});
  for (size_t i = 0; i < parts.size(); ++i) out.statement(SpvOpStore, {identity_[i], parts[i]});
  out.statement(SpvOpStore, {model_, number(model)});

  // It only orders the invocations, so two may share one.
  uint32_t key = parts[0];
  const auto add = [&](size_t part, uint32_t shift) {
    key = compute(SpvOpIAdd, key, compute(SpvOpShiftLeftLogical, parts[part], number(shift)));
  };
  if (model != SpvExecutionModelTessellationEvaluation) add(1, isPlaced(model) ? 16 : 24);
  if (model > SpvExecutionModelFragment) add(2, 28);
  out.statement(SpvOpStore, {notKey_, out.value(SpvOpNot, out.word, {key})});
}

uint32_t FaultWriter::zeroOf(uint32_t type) {
  if (type == out.word) return number(0);
  const auto [place, isNew] = zeros_.try_emplace(type);
  if (isNew) {
    place->second = out.module.newId();
    out.module.declarations.push_back({SpvOpConstantNull, {type, place->second}});
  }
  return place->second;
}

uint32_t FaultWriter::addState(uint32_t type) {
  const uint32_t zero = zeroOf(type);
  const uint32_t variable = out.module.addVariable(type, SpvStorageClassPrivate);
  out.module.declarations.back().operands.push_back(zero);
  return variable;
}

uint32_t FaultWriter::countVisit() {
  const uint32_t state = addWord();
  const uint32_t visits = compute(SpvOpIAdd, get(state), number(1));
  out.statement(SpvOpStore, {state, visits});
  return visits;
}

Emitter::Address FaultWriter::field(uint32_t record, size_t offset) {
  return out.element(probe_.log + sizeof(FaultLog) + offset, record, sizeof(Record));
}

void FaultWriter::report(uint32_t record, const std::function<void()>& claimed) {
  const uint32_t bit = compute(SpvOpShiftLeftLogical, number(1), compute(SpvOpBitwiseAnd, record, number(31)));
  out.atomic(SpvOpAtomicOr, header(offsetof(FaultLog::Summary, reported)), bit);
  out.atomic(SpvOpAtomicIAdd, field(record, offsetof(Record, count)), number(1));
  const uint32_t notKey = get(notKey_);
  const uint32_t isFirst = test(SpvOpUGreaterThanEqual, notKey,
                                out.atomic(SpvOpAtomicUMax, field(record, offsetof(Record, notFirst)), notKey));
  const uint32_t claims = out.load(out.word, header(offsetof(FaultLog, claims)), sizeof(uint32_t));
  out.when(test(SpvOpLogicalAnd, isFirst, test(SpvOpINotEqual, claims, number(0))), [&] {
    const uint32_t earlier = out.atomic(SpvOpAtomicOr, field(record, offsetof(Record, claims)), number(1));
    out.when(test(SpvOpIEqual, earlier, number(0)), [&] {
      put(field(record, offsetof(Record, module)), number(probe_.module));
      put(field(record, offsetof(Record, model)), get(model_));
      for (size_t i = 0; i < identity_.size(); ++i)
        put(field(record, offsetof(Record, identity) + (i * sizeof(uint32_t))), get(identity_[i]));
      claimed();
    });
  });
}

uint32_t FaultWriter::isInvocationOf(const Record& record) {
  uint32_t same = test(SpvOpIEqual, get(model_), number(record.model));
  for (size_t i = 0; i < identity_.size(); ++i)
    same = test(SpvOpLogicalAnd, same, test(SpvOpIEqual, get(identity_[i]), number(record.identity[i])));
  return same;
}

}  // namespace vkscope::spirv
