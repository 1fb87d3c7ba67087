#include "replay/engine/creation.h"

#include "replay/api/structures.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::engine {
namespace {

using api::edit;
using api::editItems;
using state::Transient;

// Structures that tie an object to memory, a swapchain or a cache of the program's.
bool isTiedToProgram(VkStructureType structureType) {
  const char* name = api::findStructure(structureType)->name;
  return std::ranges::any_of(std::array{"External", "Swapchain", "DrmFormat", "OpaqueCapture", "DeviceAddressCreate",
                                        "PipelineBinary", "ValidationCache", "CreationFeedback"},
                             [&](const char* word) { return std::strstr(name, word); });
}

template <class Info>
void makeExclusive(Info& info) {
  info.sharingMode = VK_SHARING_MODE_EXCLUSIVE;
  info.queueFamilyIndexCount = 0;
  info.pQueueFamilyIndices = nullptr;
}

void adapt(VkBufferCreateInfo& info) {
  makeExclusive(info);
  state::addTransferUsage(info);
  info.flags &= ~VkFlags{VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT |
                         VK_BUFFER_CREATE_SPARSE_ALIASED_BIT | VK_BUFFER_CREATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT};
}

void adapt(VkImageCreateInfo& info) {
  makeExclusive(info);
  state::addTransferUsage(info, Transient::Drop);
  info.flags &= ~VkFlags{VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT |
                         VK_IMAGE_CREATE_SPARSE_ALIASED_BIT | VK_IMAGE_CREATE_DISJOINT_BIT};
  info.initialLayout = VK_IMAGE_LAYOUT_UNDEFINED;
  if (info.tiling == VK_IMAGE_TILING_DRM_FORMAT_MODIFIER_EXT) info.tiling = VK_IMAGE_TILING_OPTIMAL;
}

void adapt(VkImageViewCreateInfo& info) { state::addTransferUsage(info, Transient::Drop); }
void adapt(VkFramebufferCreateInfo& info) { state::addTransferUsage(info, Transient::Drop); }

template <class Info>
  requires requires(Info info) { info.pSubpasses; }
void adapt(Info& info) {
  for (auto& attachment : editItems(info.pAttachments, info.attachmentCount)) {
    attachment.initialLayout = offscreenLayout(attachment.initialLayout);
    attachment.finalLayout = offscreenLayout(attachment.finalLayout);
  }
}

// With no cache and no base pipeline, each must simply be compiled.
template <class Info>
  requires requires(Info info) { info.basePipelineIndex; }
void adapt(Info& info) {
  constexpr VkFlags kDropped = VK_PIPELINE_CREATE_DERIVATIVE_BIT | VK_PIPELINE_CREATE_EARLY_RETURN_ON_FAILURE_BIT |
                               VK_PIPELINE_CREATE_FAIL_ON_PIPELINE_COMPILE_REQUIRED_BIT;
  info.flags &= ~kDropped;
  info.basePipelineIndex = -1;
  // A stack's size is the driver's own affair, and the default is always enough.
  if constexpr (std::is_same_v<Info, VkRayTracingPipelineCreateInfoKHR>) info.pDynamicState = nullptr;
#ifdef VK_KHR_maintenance5
  if (const auto* wide = api::findChained<VkPipelineCreateFlags2CreateInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
    edit(wide->flags) &= ~uint64_t{kDropped};
#endif
}

template <class Call>
void adaptIf(api::RecordCopy& copy) {
  if (copy.record().call != Call::kId) return;
  const auto adaptEach = [](auto infos) {
    for (auto& info : infos) {
      api::unlinkIf(&info, isTiedToProgram);
      adapt(info);
    }
  };
  if constexpr (const Call& call = copy.as<Call>(); requires { call.pCreateInfos; }) {
    adaptEach(editItems(call.pCreateInfos, call.createInfoCount));
  } else {
    adaptEach(editItems(call.pCreateInfo, 1));
  }
}

}  // namespace

VkImageLayout offscreenLayout(VkImageLayout layout) {
#ifdef VK_EXT_zero_initialize_device_memory
  if (layout == VK_IMAGE_LAYOUT_ZERO_INITIALIZED_EXT) return VK_IMAGE_LAYOUT_UNDEFINED;
#endif
  const bool replaced = layout == VK_IMAGE_LAYOUT_PRESENT_SRC_KHR || layout == VK_IMAGE_LAYOUT_SHARED_PRESENT_KHR ||
                        layout == VK_IMAGE_LAYOUT_PREINITIALIZED;
  return replaced ? VK_IMAGE_LAYOUT_GENERAL : layout;
}

// Every other object is created just as the program created it.
void adaptCreation(api::RecordCopy& copy, const ReplayDevice&) {
  adaptIf<api::CreateBuffer>(copy);
  adaptIf<api::CreateImage>(copy);
  adaptIf<api::CreateImageView>(copy);
  adaptIf<api::CreateFramebuffer>(copy);
  adaptIf<api::CreateRenderPass>(copy);
  adaptIf<api::CreateRenderPass2>(copy);
  adaptIf<api::CreateGraphicsPipelines>(copy);
  adaptIf<api::CreateComputePipelines>(copy);
  adaptIf<api::CreateRayTracingPipelinesKHR>(copy);
}

}  // namespace vkscope::engine
