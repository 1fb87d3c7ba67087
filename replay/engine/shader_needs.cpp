#include "replay/engine/shader_needs.h"

#include <algorithm>

#include "replay/api/structures.h"
#include "replay/engine/comparing_tasks.h"
#include "replay/engine/task_list.h"
#include "replay/spirv/module.h"
#include "replay/spirv/pointers.h"
#include "replay/spirv/redraw.h"

namespace vkscope::engine {
namespace {

using spirv::Instruction;

void addDeclared(auto& needs, const spirv::Module& module, uint32_t version) {
  // By SPIR-V's minor version.
  constexpr std::array kVersions{"",
                                 "VK_VERSION_1_1",
                                 "VK_VERSION_1_1",
                                 "VK_VERSION_1_1",
                                 "VK_VERSION_1_2 VK_KHR_spirv_1_4",
                                 "VK_VERSION_1_2",
                                 "VK_VERSION_1_3"};
  needs.anyOf(namesIn(kVersions[std::min<size_t>(version >> 8 & 0xff, kVersions.size() - 1)]));
  for (const Instruction& each : module.declarations) {
    if (each.op == SpvOpExtension) needs.anyOf(giversOf(stringAt(each, 0)));
    if (each.op != SpvOpCapability) continue;
    const auto origin = std::ranges::find(kCapabilityOrigins, each[0], &CapabilityOrigin::capability);
    if (origin != kCapabilityOrigins.end()) needs.anyOf(namesIn(origin->givers));
  }
}

bool writesMemory(const spirv::Module& module) {
  const std::set<uint32_t> pointers = spirv::pointersToMemory(module);
  return std::ranges::any_of(module.functions, [&](const Instruction& each) {
    return each.op == SpvOpImageWrite ||
           std::ranges::any_of(spirv::pointersFollowedBy(each.op), [&](const spirv::Dereference& followed) {
             return followed.writes && pointers.contains(each[followed.operand]);
           });
  });
}

// Sizes once specialised. What takes arithmetic on constants counts as zero, so none is ever too large.
class WorkGroup {
 public:
  WorkGroup(const spirv::Module& module, const ShaderStage& shader) : shader_(shader) {
    for (const Instruction& each : module.declarations) {
      followSize(each);
      followMemory(each);
    }
  }

  double size(size_t axis) { return sizeIds_[axis] ? values_[sizeIds_[axis]] : literalSize_[axis]; }
  // It cannot be told whose a variable is in a module of several shaders.
  double sharedBytes() const { return entryPoints_ == 1 ? sharedBytes_ : 0; }

 private:
  void followSize(const Instruction& each) {
    const bool ownMode = (each.op == SpvOpExecutionMode || each.op == SpvOpExecutionModeId) && each[0] == entry_;
    if (ownMode && each[1] == SpvExecutionModeLocalSize) literalSize_ = {each[2], each[3], each[4]};
    if (ownMode && each[1] == SpvExecutionModeLocalSizeId) sizeIds_ = {each[2], each[3], each[4]};
    switch (each.op) {
      case SpvOpEntryPoint:
        ++entryPoints_;
        if (stringAt(each, 2) == shader_.entryPoint) entry_ = each[1];
        break;
      case SpvOpDecorate:
        if (each[1] == SpvDecorationSpecId) specialise(each[0], each[2]);
        if (each[1] == SpvDecorationBuiltIn && each[2] == SpvBuiltInWorkgroupSize) builtIn_ = each[0];
        break;
      case SpvOpConstant:
      case SpvOpSpecConstant: values_.try_emplace(each[1], each[2]); break;
      case SpvOpConstantComposite:
      case SpvOpSpecConstantComposite:
        if (each[1] == builtIn_) sizeIds_ = {each[2], each[3], each[4]};
        break;
      default: break;
    }
  }

  void followMemory(const Instruction& each) {
    switch (each.op) {
      case SpvOpTypeInt:
      case SpvOpTypeFloat: bytes_[each[0]] = each[1] / 8.0; break;
      case SpvOpTypeVector:
      case SpvOpTypeMatrix: bytes_[each[0]] = bytes_[each[1]] * each[2]; break;
      case SpvOpTypeArray: bytes_[each[0]] = bytes_[each[1]] * values_[each[2]]; break;
      case SpvOpTypePointer: bytes_[each[0]] = bytes_[each[2]]; break;
      case SpvOpTypeStruct:
        for (size_t i = 1; i < each.operands.size(); ++i) bytes_[each[0]] += bytes_[each[i]];
        break;
      case SpvOpVariable: sharedBytes_ += each[2] == SpvStorageClassWorkgroup ? bytes_[each[0]] : 0; break;
      default: break;
    }
  }

  void specialise(uint32_t id, uint32_t constant) {
    const VkSpecializationInfo* info = shader_.specialization;
    if (!info) return;
    const auto data = api::items(static_cast<const uint8_t*>(info->pData), info->dataSize);
    for (const VkSpecializationMapEntry& entry : api::items(info->pMapEntries, info->mapEntryCount))
      if (entry.constantID == constant && entry.size == sizeof(uint32_t) && entry.offset + entry.size <= data.size())
        std::memcpy(&values_[id], &data[entry.offset], entry.size);
  }

  const ShaderStage& shader_;
  uint32_t entryPoints_ = 0;
  uint32_t entry_ = 0;
  uint32_t builtIn_ = 0;
  std::array<uint32_t, 3> literalSize_{};
  std::array<uint32_t, 3> sizeIds_{};
  std::map<uint32_t, uint32_t> values_;
  std::map<uint32_t, double> bytes_;  // Of a type, or of what a pointer type points to.
  double sharedBytes_ = 0;
};

void addAll(auto& needs, const ShaderStage& shader) {
  std::optional<spirv::Module> module = spirv::Module::parse(shader.code);
  if (!module) return;
  module->stripNonSemantic();
  addDeclared(needs, *module, shader.code[1]);
  if (shader.stage <= VK_SHADER_STAGE_FRAGMENT_BIT && writesMemory(*module))
    needs.anyOf(
        {shader.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? "fragmentStoresAndAtomics" : "vertexPipelineStoresAndAtomics"});
  if (shader.stage == VK_SHADER_STAGE_TASK_BIT_EXT) needs.anyOf({"taskShader"});

  const char* stage = shader.stage == VK_SHADER_STAGE_COMPUTE_BIT    ? "Compute"
                      : shader.stage == VK_SHADER_STAGE_MESH_BIT_EXT ? "Mesh"
                      : shader.stage == VK_SHADER_STAGE_TASK_BIT_EXT ? "Task"
                                                                     : nullptr;
  if (!stage) return;
  WorkGroup group(*module, shader);
  for (size_t axis = 0; axis < 3; ++axis) needs.limit(text("max{}WorkGroupSize[{}]", stage, axis), group.size(axis));
  needs.limit(text("max{}WorkGroupInvocations", stage), group.size(0) * group.size(1) * group.size(2));
  needs.limit(text("max{}SharedMemorySize", stage), group.sharedBytes());
}

// Unlike Needs, it does not take for granted that the program could run the shader.
struct Unmet {
  void anyOf(const std::vector<std::string>& abilities) {
    const auto isEnabled = [&](const std::string& each) { return offer.enables(each); };
    if (!abilities.empty() && std::ranges::none_of(abilities, isEnabled)) found.push_back(abilities[0]);
  }
  void limit(const std::string& name, double bound) {
    if (const auto most = offer.limits.find(name); most != offer.limits.end() && bound > most->second)
      found.push_back(text("a {} above {}", name, most->second));
  }

  const Offer& offer;
  std::vector<std::string>& found;
};

ShaderLacksTask::Result findLacks(const TaskContext& context, const ShaderLacksTask& task) {
  std::vector<std::string> found;
  for (const model::CapturedDevice& each : context.model.devices()) {
    Unmet unmet{context.replayer.contextOf(each.id).device.offer, found};
    addAll(unmet, {task.code, task.stage, task.entryPoint, nullptr});
  }
  return found;
}

}  // namespace

void addShaderNeeds(Needs& needs, const ShaderStage& shader) { addAll(needs, shader); }

void addShaderLacksTask(Tasks& tasks) { tasks.add<ShaderLacksTask>(findLacks); }

}  // namespace vkscope::engine
