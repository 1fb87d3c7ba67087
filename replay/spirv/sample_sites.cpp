#include "replay/spirv/sample_sites.h"

namespace vkscope::spirv {
namespace {

bool samples(SpvOp op) {
  return (op >= SpvOpImageSampleImplicitLod && op <= SpvOpImageSampleProjDrefExplicitLod) ||
         (op >= SpvOpImageSparseSampleImplicitLod && op <= SpvOpImageSparseSampleDrefExplicitLod);
}

bool hasPlainFootprint(const Instruction& sample, const Types& types) {
  const Instruction& image = types.definitionOf(types.typeOf(sample[2])[1]);
  const Instruction& coordinate = types.definitionOf(types.typeOf(sample[3])[1]);
  return (sample.op == SpvOpImageSampleImplicitLod || sample.op == SpvOpImageSampleProjImplicitLod ||
          sample.op == SpvOpImageSparseSampleImplicitLod) &&
         image.op == SpvOpTypeImage && image[2] == SpvDim2D && coordinate.op == SpvOpTypeFloat && coordinate[1] == 32;
}

// By parameter: all that calls give for it.
std::multimap<uint32_t, uint32_t> argumentsOf(const Module& module) {
  std::map<uint32_t, Words> parameters;
  uint32_t function = 0;
  for (const Instruction& each : module.functions) {
    if (each.op == SpvOpFunction) function = each[1];
    if (each.op == SpvOpFunctionParameter) parameters[function].push_back(each[1]);
  }
  std::multimap<uint32_t, uint32_t> arguments;
  for (const Instruction& each : module.functions) {
    if (each.op != SpvOpFunctionCall) continue;
    size_t argument = 3;
    for (const uint32_t parameter : parameters[each[2]]) arguments.emplace(parameter, each[argument++]);
  }
  return arguments;
}

struct Origin {
  std::set<SetAndBinding> bindings;
  bool exact = true;  // It can be nothing but the only descriptor of one of those.
};

Origin originOf(uint32_t image, const Types& types, const std::multimap<uint32_t, uint32_t>& arguments) {
  Origin origin;
  std::set<uint32_t> seen;
  for (Words open{image}; !open.empty();) {
    const uint32_t id = open.back();
    open.pop_back();
    if (!seen.insert(id).second) continue;
    const Instruction& made = types.definitionOf(id);
    if (const auto binding = types.decoration(id, SpvDecorationBinding)) {
      origin.bindings.emplace(types.decoration(id, SpvDecorationDescriptorSet).value_or(0), *binding);
      continue;
    }
    switch (made.op) {
      case SpvOpAccessChain:
      case SpvOpInBoundsAccessChain: origin.exact = false; [[fallthrough]];
      case SpvOpLoad:
      case SpvOpCopyObject:
      case SpvOpImage:
      case SpvOpSampledImage: open.push_back(made[2]); break;
      case SpvOpFunctionParameter:
        for (auto [each, end] = arguments.equal_range(id); each != end; ++each) open.push_back(each->second);
        break;
      default: origin.exact = false;
    }
  }
  return origin;
}

}  // namespace

SampleSites::SampleSites(const Module& module, const ControlFlow& flow, size_t entryFunction) {
  const Types types(module);
  const std::multimap<uint32_t, uint32_t> arguments = argumentsOf(module);
  for (const size_t place : flow.instructionsFrom(entryFunction)) {
    const Instruction& each = module.functions[place];
    if (!samples(each.op)) continue;
    const Origin origin = originOf(each[2], types, arguments);
    if (origin.exact && origin.bindings.size() == 1 && hasPlainFootprint(each, types)) {
      implicit[*origin.bindings.begin()].push_back(place);
    } else {
      otherwise.insert(origin.bindings.begin(), origin.bindings.end());
    }
  }
}

}  // namespace vkscope::spirv
