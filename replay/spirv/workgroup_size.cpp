#include "replay/spirv/workgroup_size.h"

#include "replay/spirv/type_reader.h"

namespace vkscope::spirv {

std::array<uint32_t, 3> workgroupSizeOf(std::span<const uint32_t> code, SpvExecutionModel model,
                                        std::string_view entryPoint, const Specialisation& specialisation) {
  const Module module = Module::parse(code).value_or(Module());
  const Types types(module);
  ValueTypes table;
  const TypeReader reader(module, types, specialisation, table);
  const auto constantsOf = [&](const Instruction& each) {
    const auto axis = [&](size_t operand) { return static_cast<uint32_t>(reader.bitsOf(each[operand]).value_or(0)); };
    return std::array{axis(2), axis(3), axis(4)};
  };
  std::array<uint32_t, 3> size{};
  uint32_t entry = 0;
  for (const Instruction& each : module.declarations) {
    if (each.op == SpvOpEntryPoint && each[0] == uint32_t(model) && stringAt(each, 2) == entryPoint) entry = each[1];
    // The built-in overrides the modes.
    if (each.op == SpvOpDecorate && each[1] == SpvDecorationBuiltIn && each[2] == SpvBuiltInWorkgroupSize)
      return constantsOf(types.definitionOf(each[0]));
    if ((each.op != SpvOpExecutionMode && each.op != SpvOpExecutionModeId) || each[0] != entry) continue;
    if (each[1] == SpvExecutionModeLocalSize) size = {each[2], each[3], each[4]};
    if (each[1] == SpvExecutionModeLocalSizeId) size = constantsOf(each);
  }
  return size;
}

}  // namespace vkscope::spirv
