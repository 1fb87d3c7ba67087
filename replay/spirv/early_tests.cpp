#include "replay/spirv/early_tests.h"

#include <algorithm>

#include "replay/spirv/control_flow.h"
#include "replay/spirv/pointers.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {
namespace {

// Newer than some headers.
constexpr uint32_t kTileImageDepthReadAccess = 4167, kTileImageStencilReadAccess = 4168;

struct Behaviour {
  bool stores = false;
  bool discards = false;
};

Behaviour behaviourOf(const Module& module, const ControlFlow& flow, size_t entry) {
  const Types types(module);
  Behaviour behaviour;
  for (const size_t index : flow.instructionsFrom(entry)) {
    const Instruction& each = module.functions[index];
    behaviour.discards |= mayEndInvocation(each.op);
    behaviour.stores |= each.op == SpvOpImageWrite;
    for (const Dereference& followed : pointersFollowedBy(each.op)) {
      const Instruction& type = types.typeOf(each[followed.operand]);
      // Few extended instructions take a pointer there.
      if (each.op == SpvOpExtInst && type.op != SpvOpTypePointer) continue;
      const uint32_t storage = type[1];
      behaviour.stores |= followed.writes && storage != SpvStorageClassFunction && storage != SpvStorageClassPrivate &&
                          storage != SpvStorageClassOutput;
    }
  }
  return behaviour;
}

// It could see, or change, what early tests have done.
bool meddlesWithTests(const Module& module, EarlyTestsState state) {
  return std::ranges::any_of(module.declarations, [&](const Instruction& each) {
    switch (each.op) {
      case SpvOpCapability: return each[0] == kTileImageDepthReadAccess || each[0] == kTileImageStencilReadAccess;
      case SpvOpDecorate: return each[1] == SpvDecorationBuiltIn && each[2] == SpvBuiltInSampleMask;
      case SpvOpTypeImage: return state.writes && each[2] == SpvDimSubpassData;
      default: return false;
    }
  });
}

}  // namespace

bool keepEarlyTests(Module& module, std::string_view entryPoint, EarlyTestsState state) {
  const ControlFlow flow(module);
  const std::optional<size_t> entry = flow.entryOf(SpvExecutionModelFragment, entryPoint);
  if (!state.tests || !entry) return true;
  const uint32_t id = flow.functions[*entry].id;
  const auto has = [&](uint32_t mode) {
    return std::ranges::any_of(module.declarations, [&](const Instruction& each) {
      return each.op == SpvOpExecutionMode && each[0] == id && each[1] == mode;
    });
  };
  if (has(SpvExecutionModeEarlyFragmentTests)) return true;
  // With either of the next two the program's own tests are late, unless it promises which way depth goes.
  const Behaviour behaviour = behaviourOf(module, flow, *entry);
  if (behaviour.stores) return true;
  if (has(SpvExecutionModeDepthReplacing) || has(SpvExecutionModeStencilRefReplacingEXT))
    return !has(SpvExecutionModeDepthGreater) && !has(SpvExecutionModeDepthLess) &&
           !has(SpvExecutionModeDepthUnchanged);
  if (behaviour.discards || !state.allowed || meddlesWithTests(module, state)) return false;
  module.annotate({SpvOpExecutionMode, {id, SpvExecutionModeEarlyFragmentTests}});
  return true;
}

}  // namespace vkscope::spirv
