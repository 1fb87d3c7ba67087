#include "replay/model/new_memory.h"

#include "replay/api/structures.h"

namespace vkscope::model {

bool isInNewMemory(const Model& model, const MemoryAccount& account, const Resource& buffer) {
  constexpr VkMemoryAllocateFlags kZeroed = 0x8;  // Newer than some headers.
  const model::Allocation* allocation = account.findAllocation(buffer.memory);
  const auto* call = model.creationOf<api::AllocateMemory>(buffer.memory);
  if (!allocation || !call || allocation->existence.from == kRoot || !allocation->mapped.empty()) return false;
  const auto* flags = api::findChained<VkMemoryAllocateFlagsInfo>(call->pAllocateInfo->pNext,
                                                                  VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_FLAGS_INFO);
  return !allocation->imported && !allocation->exported && !(flags && (flags->flags & kZeroed));
}

}  // namespace vkscope::model
