#include "replay/engine/creation.h"

#include "replay/api/structures.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::engine {
namespace {

using api::edit;
using api::editItems;
using state::Transient;

template <class Info>
void makeExclusive(Info& info) {
  info.sharingMode = VK_SHARING_MODE_EXCLUSIVE;
  info.queueFamilyIndexCount = 0;
  info.pQueueFamilyIndices = nullptr;
}

void adapt(VkBufferCreateInfo& info) {
  makeExclusive(info);
  // Older devices take the usage only here. The wider bits are all for what a replay does without.
  info.usage = static_cast<VkBufferUsageFlags>(state::usageOf(info));
  state::addTransferUsage(info);
  info.flags &= ~VkFlags{VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT |
                         VK_BUFFER_CREATE_SPARSE_ALIASED_BIT | VK_BUFFER_CREATE_DEVICE_ADDRESS_CAPTURE_REPLAY_BIT};
}

void adapt(VkImageCreateInfo& info) {
  makeExclusive(info);
  state::addTransferUsage(info, Transient::Drop);
  info.flags &= ~VkFlags{VK_IMAGE_CREATE_SPARSE_BINDING_BIT | VK_IMAGE_CREATE_SPARSE_RESIDENCY_BIT |
                         VK_IMAGE_CREATE_SPARSE_ALIASED_BIT};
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
  // A trace has no blend attachments when all their state is dynamic, but older drivers read them all the same.
  if constexpr (requires { info.pColorBlendState; }) {
    static constexpr std::array<VkPipelineColorBlendAttachmentState, 32> kUnused{};
    const auto* blend = info.pColorBlendState;
    if (blend && !blend->pAttachments && blend->attachmentCount <= kUnused.size())
      edit(*blend).pAttachments = kUnused.data();
  }
#ifdef VK_KHR_maintenance5
  if (const auto* wide = api::findChained<VkPipelineCreateFlags2CreateInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
    edit(wide->flags) &= ~uint64_t{kDropped};
#endif
}

VkImageUsageFlags supportedUsage(VkImageUsageFlags usage, VkFormatFeatureFlags features) {
  constexpr VkFormatFeatureFlags kColor = VK_FORMAT_FEATURE_COLOR_ATTACHMENT_BIT;
  constexpr VkFormatFeatureFlags kDepth = VK_FORMAT_FEATURE_DEPTH_STENCIL_ATTACHMENT_BIT;
  constexpr std::array<std::pair<VkImageUsageFlags, VkFormatFeatureFlags>, 5> kNeeds{
      {{VK_IMAGE_USAGE_SAMPLED_BIT, VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT},
       {VK_IMAGE_USAGE_STORAGE_BIT, VK_FORMAT_FEATURE_STORAGE_IMAGE_BIT},
       {VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT, kColor},
       {VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT, kDepth},
       {VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT, kColor | kDepth}}};
  for (const auto& [bit, feature] : kNeeds)
    if (!(features & feature)) usage &= ~bit;
  return usage;
}

VkImageUsageFlags supportedUsage(VkImageUsageFlags usage, VkFormat format, const Offer& offer) {
  const VkFormatProperties has = offer.formatProperties(format);
  return supportedUsage(usage & offer.imageUsage, has.optimalTilingFeatures | has.linearTilingFeatures);
}

void trim(VkBufferCreateInfo& info, const Offer& offer) { info.usage &= offer.bufferUsage; }

// The contents arrive by copy, so linear tiling is never needed.
void trim(VkImageCreateInfo& info, const Offer& offer) {
  info.usage &= offer.imageUsage;
  info.flags &= offer.imageFlags;
  const std::optional<VkImageFormatProperties> most = offer.imageProperties(info);
  if (most && info.mipLevels <= most->maxMipLevels && info.arrayLayers <= most->maxArrayLayers) return;
  info.tiling = VK_IMAGE_TILING_OPTIMAL;
  if (!(info.flags & VK_IMAGE_CREATE_EXTENDED_USAGE_BIT))
    info.usage = supportedUsage(info.usage, offer.formatProperties(info.format).optimalTilingFeatures);
}

void trim(VkImageViewCreateInfo& info, const Offer& offer) {
  if (const auto* own =
          api::findChained<VkImageViewUsageCreateInfo>(info.pNext, VK_STRUCTURE_TYPE_IMAGE_VIEW_USAGE_CREATE_INFO))
    edit(own->usage) = supportedUsage(own->usage, info.format, offer);
}

void trim(VkFramebufferCreateInfo& info, const Offer& offer) {
  const auto* expected = api::findChained<VkFramebufferAttachmentsCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_FRAMEBUFFER_ATTACHMENTS_CREATE_INFO);
  if (!expected) return;
  for (auto& image : editItems(expected->pAttachmentImageInfos, expected->attachmentImageInfoCount)) {
    image.flags &= offer.imageFlags;
    if (image.viewFormatCount) image.usage = supportedUsage(image.usage, image.pViewFormats[0], offer);
  }
}

template <class Call>
void adaptIf(api::RecordCopy& copy, const Offer& offer) {
  if (copy.record().call != Call::kId) return;
  const auto adaptEach = [&](auto infos) {
    for (auto& info : infos) {
      adapt(info);
      api::unlinkIf(&info, isLeftOut);
      if constexpr (requires { trim(info, offer); })
        if (!offer.unchanged) trim(info, offer);
    }
  };
  if constexpr (const Call& call = copy.as<Call>(); requires { call.pCreateInfos; }) {
    adaptEach(editItems(call.pCreateInfos, call.createInfoCount));
  } else {
    adaptEach(editItems(call.pCreateInfo, 1));
  }
}

}  // namespace

// Most tie an object to memory, a swapchain or a cache of the program's.
bool isLeftOut(VkStructureType structureType) {
  const char* name = api::findStructure(structureType)->name;
  return std::ranges::any_of(std::array{"External", "Swapchain", "DrmFormat", "OpaqueCapture", "DeviceAddressCreate",
                                        "PipelineBinary", "ValidationCache", "CreationFeedback", "BufferUsageFlags2"},
                             [&](const char* word) { return std::strstr(name, word); });
}

VkImageLayout offscreenLayout(VkImageLayout layout) {
#ifdef VK_EXT_zero_initialize_device_memory
  if (layout == VK_IMAGE_LAYOUT_ZERO_INITIALIZED_EXT) return VK_IMAGE_LAYOUT_UNDEFINED;
#endif
  const bool replaced = layout == VK_IMAGE_LAYOUT_PRESENT_SRC_KHR || layout == VK_IMAGE_LAYOUT_SHARED_PRESENT_KHR ||
                        layout == VK_IMAGE_LAYOUT_PREINITIALIZED;
  return replaced ? VK_IMAGE_LAYOUT_GENERAL : layout;
}

// Every other object is created just as the program created it.
void adaptCreation(api::RecordCopy& copy, const Offer& offer) {
  adaptIf<api::CreateBuffer>(copy, offer);
  adaptIf<api::CreateImage>(copy, offer);
  adaptIf<api::CreateImageView>(copy, offer);
  adaptIf<api::CreateFramebuffer>(copy, offer);
  adaptIf<api::CreateRenderPass>(copy, offer);
  adaptIf<api::CreateRenderPass2>(copy, offer);
  adaptIf<api::CreateGraphicsPipelines>(copy, offer);
  adaptIf<api::CreateComputePipelines>(copy, offer);
  adaptIf<api::CreateRayTracingPipelinesKHR>(copy, offer);
}

}  // namespace vkscope::engine
