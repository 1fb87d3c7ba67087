#include "replay/spirv/writer_probe.h"

#include <cstddef>

#include "replay/spirv/identity.h"
#include "replay/spirv/numbers.h"

namespace vkscope::spirv {

void probeWriters(Module& module, uint32_t entry, const Specialisation& specialisation, const WatchedPlace& place,
                  const StepProbe& probe) {
  const Module original = module;
  const Types types(original);
  Emitter out(module);
  const uint32_t nothing = module.type(SpvOpTypeVoid);
  const uint32_t zero = module.constant(0);
  const uint32_t one = module.constant(1);
  const uint32_t listed = module.addVariable(out.word, SpvStorageClassPrivate);
  module.declarations.back().operands.push_back(zero);

  const uint32_t notice = out.define(nothing, {out.truth}, [&](const Words& writes) {
    const uint32_t isNew = out.value(SpvOpIEqual, out.truth, {out.value(SpvOpLoad, out.word, {listed}), zero});
    out.when(out.value(SpvOpLogicalAnd, out.truth, {writes[0], isNew}), [&] {
      out.statement(SpvOpStore, {listed, one});
      const Words parts =
          loadIdentity(out, original, types, {entry, probe.model, probe.primitives, probe.multisampled});
      const uint32_t run = out.atomic(SpvOpAtomicIAdd, out.constant(probe.log + offsetof(StepLog, count)), one);
      out.when(out.value(SpvOpULessThan, out.truth, {run, module.constant(StepLog::kMostRuns)}), [&] {
        const uint64_t first = probe.log + offsetof(StepLog, runs) + offsetof(StepLog::Run, identity);
        for (size_t i = 0; i < parts.size(); ++i)
          out.store(out.word, out.element(first + (i * kWordBytes), run, sizeof(StepLog::Run)), parts[i], kWordBytes);
      });
    });
    return 0U;
  });

  const ControlFlow flow(original);
  std::vector<bool> isReached(original.functions.size());
  for (const size_t i : flow.instructionsFrom(flow.functionWithId(entry).value_or(0))) isReached[i] = true;
  StoreWatch watch(original, specialisation, place, probe.log + offsetof(StepLog, wanted));
  for (size_t i = 0; i < original.functions.size(); ++i) {
    if (const uint32_t writes = isReached[i] ? watch.test(out, original.functions[i]) : 0)
      out.value(SpvOpFunctionCall, nothing, {notice, writes});
    out.code.push_back(notUnrolled(original.functions[i]));
  }
  module.functions = std::move(out.code);
}

}  // namespace vkscope::spirv
