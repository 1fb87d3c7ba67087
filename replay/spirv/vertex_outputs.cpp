#include "replay/spirv/vertex_outputs.h"

#include "replay/spirv/built_ins.h"

namespace vkscope::spirv {
namespace {

std::optional<VertexOutputs::BuiltIn> findOutput(const Module& module, const Types& types, uint32_t entry,
                                                 SpvBuiltIn which) {
  for (const uint32_t variable : interfaceOf(module, entry)) {
    const Instruction& pointer = types.typeOf(variable);
    if (pointer[1] != SpvStorageClassOutput) continue;
    const Instruction& whole = types.definitionOf(pointer[2]);
    const Instruction& one = whole.op == SpvOpTypeArray ? types.definitionOf(whole[1]) : whole;
    if (types.decoration(variable, SpvDecorationBuiltIn) == uint32_t(which)) return {{variable, std::nullopt, one[0]}};
    for (uint32_t member = 0; one.op == SpvOpTypeStruct && member + 1 < one.operands.size(); ++member)
      if (types.decoration(one[0], SpvDecorationBuiltIn, member) == uint32_t(which))
        return {{variable, member, one[member + 1]}};
  }
  return std::nullopt;
}

bool isConstant(const Types& types, uint32_t id, uint32_t value) {
  const Instruction& constant = types.definitionOf(id);
  return constant.op == SpvOpConstant && constant[2] == value;
}

}  // namespace

VertexOutputs::VertexOutputs(const Module& module, const Types& types, const ControlFlow& flow,
                             const ControlFlow::EntryPoint& entry)
    : position(findOutput(module, types, flow.functions[entry.function].id, SpvBuiltInPosition)) {
  const bool isMesh = entry.model == SpvExecutionModelMeshEXT;
  const bool emits = entry.model == SpvExecutionModelGeometry;
  const size_t memberAt = isMesh ? 1 : 0;
  std::map<uint32_t, Words> pointers;  // Into the position's variable, with their indices.
  if (position) pointers[position->variable];

  const auto follow = [&](size_t place) {
    const Instruction& each = module.functions[place];
    if ((each.op == SpvOpAccessChain || each.op == SpvOpInBoundsAccessChain) && pointers.contains(each[2])) {
      Words indices = pointers.at(each[2]);
      for (size_t i = 3; i < each.operands.size(); ++i) indices.push_back(each[i]);
      if (!position->member || indices.size() <= memberAt || isConstant(types, indices[memberAt], *position->member))
        pointers[each[1]] = std::move(indices);
    } else if (each.op == SpvOpStore && pointers.contains(each[0])) {
      positionStores.push_back({place, pointers.at(each[0])});
    }
  };
  for (const size_t function : flow.reachedFrom(entry.function)) {
    for (size_t block = flow.functions[function].firstBlock; block < flow.functions[function].endBlock; ++block) {
      for (size_t place = flow.blocks[block].first; place < flow.blocks[block].end; ++place) {
        follow(place);
        const Instruction& each = module.functions[place];
        const bool ends = each.op == SpvOpReturn && function == entry.function && !emits && !isMesh;
        if (ends || each.op == SpvOpEmitVertex || (each.op == SpvOpEmitStreamVertex && isConstant(types, each[0], 0)))
          exits.push_back(place);
      }
    }
  }
}

}  // namespace vkscope::spirv
