#include "replay/spirv/redraw.h"

#include <bit>
#include <set>

#include "replay/spirv/numbers.h"
#include "replay/spirv/pointers.h"

namespace vkscope::spirv {

std::set<uint32_t> pointersToMemory(const Module& module) {
  const std::set<uint32_t> memory{SpvStorageClassUniform, SpvStorageClassStorageBuffer,
                                  SpvStorageClassPhysicalStorageBuffer, SpvStorageClassImage};
  std::set<uint32_t> types;
  std::set<uint32_t> pointers;
  for (const auto* section : {&module.declarations, &module.functions}) {
    for (const Instruction& each : *section) {
      if ((each.op == SpvOpTypePointer || uint32_t(each.op) == kOpTypeUntypedPointer) && memory.contains(each[1]))
        types.insert(each[0]);
      if (types.contains(each.resultType())) pointers.insert(each.result());
    }
  }
  return pointers;
}

void removeStores(Module& module) {
  const std::set<uint32_t> pointers = pointersToMemory(module);
  std::vector<Instruction> kept;
  for (Instruction& each : module.functions) {
    if (each.op == SpvOpImageWrite) continue;
    const std::vector<Dereference> followed = pointersFollowedBy(each.op);
    // Modf and Frexp also give a value, so they stay.
    const bool stores = each.op != SpvOpExtInst && !followed.empty() && followed[0].writes &&
                        pointers.contains(each[followed[0].operand]);
    if (!stores) {
      kept.push_back(std::move(each));
    } else if (each.result()) {
      kept.push_back({SpvOpAtomicLoad, {each[0], each[1], each[2], each[3], module.constant(0)}});
    }
  }
  module.functions = std::move(kept);
}

void removeEarlyTests(Module& module) {
  const auto erase = [&](SpvOp op, size_t operand, uint32_t value) {
    std::erase_if(module.declarations,
                  [&](const Instruction& each) { return each.op == op && each[operand] == value; });
  };
  erase(SpvOpExecutionMode, 1, SpvExecutionModeEarlyFragmentTests);
  // It is allowed only beside the other.
  erase(SpvOpExecutionMode, 1, SpvExecutionModePostDepthCoverage);
}

Module plainFragmentShader(const std::array<float, 4>& color) {
  constexpr uint32_t kVersion10 = 0x10000;
  constexpr uint32_t kMain = 0x6e69616d;  // "main"
  Module module = Module::parse(Words{SpvMagicNumber, kVersion10, 0, 1, 0}).value_or(Module{});
  const uint32_t entry = module.newId();
  const uint32_t output = module.newId();
  module.declarations = {{SpvOpCapability, {SpvCapabilityShader}},
                         {SpvOpMemoryModel, {SpvAddressingModelLogical, SpvMemoryModelGLSL450}},
                         {SpvOpEntryPoint, {SpvExecutionModelFragment, entry, kMain, 0, output}},
                         {SpvOpExecutionMode, {entry, SpvExecutionModeOriginUpperLeft}},
                         {SpvOpDecorate, {output, SpvDecorationLocation, 0}}};
  const uint32_t nothing = module.type(SpvOpTypeVoid);
  const uint32_t function = module.type(SpvOpTypeFunction, {nothing});
  const uint32_t real = module.type(SpvOpTypeFloat, {32});
  const uint32_t vector = module.type(SpvOpTypeVector, {real, 4});
  const uint32_t pointer = module.type(SpvOpTypePointer, {SpvStorageClassOutput, vector});
  Instruction value{SpvOpConstantComposite, {vector, module.newId()}};
  for (const float channel : color) {
    value.operands.push_back(module.newId());
    module.declarations.push_back({SpvOpConstant, {real, value.operands.back(), std::bit_cast<uint32_t>(channel)}});
  }
  module.declarations.push_back(value);
  module.declarations.push_back({SpvOpVariable, {pointer, output, SpvStorageClassOutput}});
  module.functions = {{SpvOpFunction, {nothing, entry, SpvFunctionControlMaskNone, function}},
                      {SpvOpLabel, {module.newId()}},
                      {SpvOpStore, {output, value[1]}},
                      {SpvOpReturn, {}},
                      {SpvOpFunctionEnd, {}}};
  return module;
}

}  // namespace vkscope::spirv
