#include "replay/spirv/instruction_cost.h"

#include <spirv/unified1/GLSL.std.450.h>

#include <algorithm>
#include <array>

#include "replay/spirv/control_flow.h"
#include "replay/spirv/numbers.h"

namespace vkscope::spirv {
namespace {

using Cost = InstructionKind;

// The operations from `first` to `last` weigh `fixed`, and `each` for every component.
struct Weight {
  uint32_t first;
  uint32_t last;
  Cost kind;
  uint32_t fixed;
  uint32_t each;
  uint32_t shapedBy = 1;  // The operand whose type has those components. That is the result, unless it says otherwise.
};

// The first row that fits counts. What none fits is arithmetic, at one for each component.
constexpr auto kCore = std::to_array<Weight>({
    {SpvOpFunctionCall, SpvOpFunctionCall, Cost::Control, 0, 0},
    {SpvOpImageTexelPointer, SpvOpImageTexelPointer, Cost::Move, 0, 0},
    {SpvOpAccessChain, SpvOpInBoundsPtrAccessChain, Cost::Move, 0, 0},
    {SpvOpVectorExtractDynamic, SpvOpSampledImage, Cost::Move, 0, 0},
    {SpvOpImageFetch, SpvOpImageFetch, Cost::Image, 8, 0},
    {SpvOpImageSampleImplicitLod, SpvOpImageDrefGather, Cost::Sample, 16, 0},
    {SpvOpImageRead, SpvOpImageRead, Cost::Image, 8, 0},
    {SpvOpImageWrite, SpvOpImageWrite, Cost::Image, 8, 0, 2},
    {SpvOpImage, SpvOpImage, Cost::Move, 0, 0},
    {SpvOpImageQueryFormat, SpvOpImageQuerySamples, Cost::Image, 2, 0},
    {SpvOpConvertFToU, SpvOpQuantizeToF16, Cost::Conversion, 0, 1},
    {SpvOpConvertPtrToU, SpvOpBitcast, Cost::Move, 0, 0},
    {SpvOpUDiv, SpvOpFMod, Cost::Special, 0, 4},
    {SpvOpVectorTimesMatrix, SpvOpVectorTimesMatrix, Cost::Arithmetic, 0, 1, 3},
    {SpvOpMatrixTimesVector, SpvOpMatrixTimesVector, Cost::Arithmetic, 0, 1, 2},
    {SpvOpMatrixTimesMatrix, SpvOpMatrixTimesMatrix, Cost::Arithmetic, 0, 4},
    {SpvOpDot, SpvOpDot, Cost::Arithmetic, 0, 1, 2},
    {SpvOpSelect, SpvOpSelect, Cost::Logic, 0, 1},
    {SpvOpAny, SpvOpBitCount, Cost::Logic, 0, 1, 2},
    {SpvOpDPdx, SpvOpFwidthCoarse, Cost::Derivative, 0, 2},
    {SpvOpEmitVertex, SpvOpEndStreamPrimitive, Cost::Control, 4, 0},
    {SpvOpControlBarrier, SpvOpMemoryBarrier, Cost::Barrier, 8, 0},
    {SpvOpAtomicStore, SpvOpAtomicStore, Cost::Atomic, 16, 0, 3},
    {SpvOpAtomicLoad, SpvOpAtomicXor, Cost::Atomic, 16, 0},
    {SpvOpPhi, SpvOpPhi, Cost::Move, 0, 0},
    {SpvOpBranchConditional, SpvOpSwitch, Cost::Control, 1, 0},
    {SpvOpBranch, SpvOpBranch, Cost::Control, 0, 0},
    {SpvOpReturn, SpvOpUnreachable, Cost::Control, 0, 0},
    {SpvOpImageSparseFetch, SpvOpImageSparseFetch, Cost::Image, 8, 0},
    {SpvOpImageSparseSampleImplicitLod, SpvOpImageSparseDrefGather, Cost::Sample, 16, 0},
    {SpvOpImageSparseRead, SpvOpImageSparseRead, Cost::Image, 8, 0},
    {SpvOpGroupNonUniformElect, SpvOpGroupNonUniformQuadSwap, Cost::Subgroup, 0, 4},
    {SpvOpCopyLogical, SpvOpCopyLogical, Cost::Move, 0, 0},
    {SpvOpSubgroupBallotKHR, SpvOpSubgroupReadInvocationKHR, Cost::Subgroup, 0, 4},
    {SpvOpTraceRayKHR, SpvOpTraceRayKHR, Cost::Ray, 256, 0},
    {SpvOpExecuteCallableKHR, SpvOpExecuteCallableKHR, Cost::Ray, 16, 0},
    {kOpCooperativeMatrixLoad, kOpCooperativeMatrixStore, Cost::Memory, 32, 0},
    {kOpCooperativeMatrixMulAdd, kOpCooperativeMatrixMulAdd, Cost::Arithmetic, 64, 0},
    {SpvOpRayQueryProceedKHR, SpvOpRayQueryProceedKHR, Cost::Ray, 128, 0},
    {SpvOpRayQueryInitializeKHR, SpvOpRayQueryGetIntersectionTypeKHR, Cost::Ray, 1, 0},
    {SpvOpRayQueryGetRayTMinKHR, SpvOpRayQueryGetIntersectionWorldToObjectKHR, Cost::Ray, 1, 0},
    {SpvOpBeginInvocationInterlockEXT, SpvOpEndInvocationInterlockEXT, Cost::Barrier, 8, 0},
    {SpvOpAtomicFMinEXT, SpvOpAtomicFMaxEXT, Cost::Atomic, 16, 0},
    {SpvOpAtomicFAddEXT, SpvOpAtomicFAddEXT, Cost::Atomic, 16, 0},
});

constexpr auto kStandard = std::to_array<Weight>({
    {GLSLstd450Sin, GLSLstd450Cos, Cost::Special, 0, 4},
    {GLSLstd450Tan, GLSLstd450Atan2, Cost::Special, 0, 12},
    {GLSLstd450Pow, GLSLstd450Pow, Cost::Special, 0, 8},
    {GLSLstd450Exp, GLSLstd450InverseSqrt, Cost::Special, 0, 4},
    {GLSLstd450Determinant, GLSLstd450MatrixInverse, Cost::Arithmetic, 0, 6, 4},
    {GLSLstd450FClamp, GLSLstd450IMix, Cost::Arithmetic, 0, 2},
    {GLSLstd450SmoothStep, GLSLstd450SmoothStep, Cost::Special, 0, 8},
    {GLSLstd450PackSnorm4x8, GLSLstd450UnpackDouble2x32, Cost::Conversion, 4, 0},
    {GLSLstd450Cross, GLSLstd450Cross, Cost::Arithmetic, 0, 2},
    {GLSLstd450Length, GLSLstd450Normalize, Cost::Special, 4, 2, 4},
    {GLSLstd450FaceForward, GLSLstd450Reflect, Cost::Arithmetic, 0, 2},
    {GLSLstd450Refract, GLSLstd450Refract, Cost::Special, 4, 4},
});

Weight rowFor(std::span<const Weight> table, uint32_t op) {
  const auto row = std::ranges::find_if(table, [&](const Weight& each) { return each.first <= op && op <= each.last; });
  return row == table.end() ? Weight{op, op, Cost::Arithmetic, 0, 1} : *row;
}

// Before SPIR-V 1.3 a storage buffer is told from a uniform one by its structure.
bool isInStorageBuffer(const Types& types, uint32_t pointer) {
  for (int depth = 0; depth < 64 && types.definitionOf(pointer).op == SpvOpAccessChain; ++depth)
    pointer = types.definitionOf(pointer)[2];
  const Instruction& block = types.definitionOf(types.typeOf(pointer)[2]);
  return types.decoration(block[block.op == SpvOpTypeStruct ? 0 : 1], SpvDecorationBufferBlock).has_value();
}

// For each component that is loaded or stored.
uint32_t weightOfAccess(const Types& types, uint32_t pointer) {
  switch (types.typeOf(pointer)[1]) {
    case SpvStorageClassFunction:
    case SpvStorageClassPrivate:
    case SpvStorageClassUniformConstant: return 0;
    case SpvStorageClassUniform: return isInStorageBuffer(types, pointer) ? 4 : 1;
    case SpvStorageClassWorkgroup: return 2;
    case SpvStorageClassStorageBuffer:
    case SpvStorageClassPhysicalStorageBuffer: return 4;
    default: return 1;
  }
}

DataType integerOf(uint32_t bits) {
  if (bits == 8) return DataType::Int8;
  if (bits == 16) return DataType::Int16;
  return bits == 64 ? DataType::Int64 : DataType::Int32;
}

struct DataShape {
  DataType type = DataType::None;  // A structure's is that of its first member.
  uint32_t components = 1;
};

// The budget ends the walk over a type that is huge, or that holds itself.
DataShape shapeOf(const Types& types, const Instruction& type, int& budget) {
  constexpr uint64_t kMost = 1024;
  if (--budget < 0) return {};
  const auto repeated = [&](uint64_t count) {
    const DataShape inner = shapeOf(types, types.definitionOf(type[1]), budget);
    return DataShape{inner.type, uint32_t(std::clamp<uint64_t>(inner.components * count, 1, kMost))};
  };
  switch (type.op) {
    case SpvOpTypeBool: return {DataType::Bool};
    case SpvOpTypeInt: return {integerOf(type[1])};
    case SpvOpTypeFloat:
      if (type[1] <= 16) return {DataType::Float16};
      return {type[1] == 64 ? DataType::Float64 : DataType::Float32};
    case SpvOpTypeVector:
    case SpvOpTypeMatrix: return repeated(type[2]);
    case SpvOpTypeArray: return repeated(types.definitionOf(type[2])[2]);
    case SpvOpTypeStruct: {
      DataShape shape = repeated(1);
      for (size_t i = 2; i < type.operands.size() && budget > 0; ++i)
        shape.components += shapeOf(types, types.definitionOf(type[i]), budget).components;
      return shape;
    }
    default: return {};
  }
}

bool runs(SpvOp op) {
  switch (op) {
    case SpvOpNop:
    case SpvOpUndef:
    case SpvOpLine:
    case SpvOpNoLine:
    case SpvOpFunction:
    case SpvOpFunctionParameter:
    case SpvOpFunctionEnd:
    case SpvOpVariable:
    case SpvOpLabel:
    case SpvOpLoopMerge:
    case SpvOpSelectionMerge:
    case SpvOpUnreachable: return false;
    default: return uint32_t(op) != kOpExtInstWithForwardRefs;
  }
}

}  // namespace

std::string_view nameOf(InstructionKind kind) {
  constexpr std::array<const char*, kInstructionKinds> kNames{
      "arithmetic", "special", "logic",      "conversion", "move",    "memory",  "atomic",
      "sample",     "image",   "derivative", "subgroup",   "control", "barrier", "ray"};
  return kNames.at(size_t(kind));
}

std::string_view nameOf(DataType type) {
  constexpr std::array<const char*, kDataTypes> kNames{"none",  "bool",    "int8",    "int16",  "int32",
                                                       "int64", "float16", "float32", "float64"};
  return kNames.at(size_t(type));
}

InstructionCosts::InstructionCosts(const Module& module) : types_(module) {
  for (const Instruction& each : module.declarations) {
    if (each.op != SpvOpExtInstImport) continue;
    const std::string_view name = stringAt(each, 1);
    if (name == "GLSL.std.450") standardSet_ = each[0];
    if (name.starts_with("NonSemantic.") || name.find("DebugInfo") != std::string_view::npos)
      debugSets_.push_back(each[0]);
  }
}

std::optional<InstructionCost> InstructionCosts::of(const Instruction& instruction) const {
  const SpvOp op = instruction.op;
  if (!runs(op) || (op == SpvOpExtInst && std::ranges::count(debugSets_, instruction[2]))) return std::nullopt;
  if (mayEndInvocation(op)) return InstructionCost{Cost::Control, DataType::None, 1};

  const bool isStandard = op == SpvOpExtInst && instruction[2] == standardSet_;
  Weight weight = isStandard ? rowFor(kStandard, instruction[3]) : rowFor(kCore, op);
  const Instruction* type = &types_.typeOf(instruction[weight.shapedBy]);
  if (op >= SpvOpLoad && op <= SpvOpCopyMemory) {
    const uint32_t pointer = instruction[op == SpvOpLoad ? 2 : 0];
    weight.each = weightOfAccess(types_, pointer);
    if (op == SpvOpCopyMemory) weight.each += weightOfAccess(types_, instruction[1]);
    weight.kind = weight.each ? Cost::Memory : Cost::Move;
    type = &types_.definitionOf(types_.typeOf(pointer)[2]);
  }
  int budget = 256;
  const bool hasData = weight.kind != Cost::Control && weight.kind != Cost::Barrier && weight.kind != Cost::Ray;
  const DataShape shape = hasData ? shapeOf(types_, *type, budget) : DataShape{};
  InstructionCost cost{weight.kind, shape.type, weight.fixed + (weight.each * shape.components)};
  if (shape.type == DataType::Int64 || shape.type == DataType::Float64) cost.weight *= 2;
  return cost;
}

}  // namespace vkscope::spirv
