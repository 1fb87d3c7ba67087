#include "replay/model/stage_interface.h"

#include <cstring>

#include "replay/api/structures.h"

namespace vkscope::model {

spirv::Specialisation specialisationOf(const ShaderStage& stage) {
  spirv::Specialisation values;
  if (const VkSpecializationInfo* given = stage.specialisation; given && given->pData) {
    for (const VkSpecializationMapEntry& each : api::items(given->pMapEntries, given->mapEntryCount))
      if (each.size <= sizeof(uint64_t) && each.offset + each.size <= given->dataSize)
        std::memcpy(&values[each.constantID], static_cast<const uint8_t*>(given->pData) + each.offset, each.size);
  }
  return values;
}

std::optional<spirv::Interface> interfaceOf(const ShaderStage& stage) {
  const std::optional<spirv::Module> module = spirv::Module::parse(stage.code);
  const std::optional<SpvExecutionModel> model = executionModelOf(stage.stage);
  if (!module || !model) return std::nullopt;
  return spirv::reflectInterface(*module, *model, stage.entryPoint, specialisationOf(stage));
}

}  // namespace vkscope::model
