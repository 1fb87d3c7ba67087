#include "replay/spirv/built_ins.h"

namespace vkscope::spirv {

Words interfaceOf(const Module& module, uint32_t entry) {
  Words variables;
  for (const Instruction& each : module.declarations) {
    if (each.op != SpvOpEntryPoint || each[1] != entry) continue;
    for (size_t i = 3 + (stringAt(each, 2).size() / sizeof(uint32_t)); i < each.operands.size(); ++i)
      variables.push_back(each[i]);
  }
  return variables;
}

std::pair<uint32_t, uint32_t> loadBuiltIn(Emitter& out, const Module& original, const Types& types, uint32_t entry,
                                          SpvBuiltIn which, uint32_t type) {
  for (const uint32_t variable : interfaceOf(original, entry)) {
    const Instruction& pointer = types.typeOf(variable);
    if (pointer[1] == SpvStorageClassInput && types.decoration(variable, SpvDecorationBuiltIn) == uint32_t(which))
      return {out.value(SpvOpLoad, pointer[2], {variable}), pointer[2]};
  }
  const uint32_t added = out.module.addVariable(type, SpvStorageClassInput, entry);
  out.module.annotate({SpvOpDecorate, {added, SpvDecorationBuiltIn, uint32_t(which)}});
  return {out.value(SpvOpLoad, type, {added}), type};
}

}  // namespace vkscope::spirv
