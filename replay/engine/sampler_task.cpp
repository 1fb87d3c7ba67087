#include "replay/engine/sampler_task.h"

#include "replay/api/structures.h"
#include "replay/device/sampler_pattern.h"
#include "replay/engine/task_list.h"

namespace vkscope::engine {
namespace {

VkFormatFeatureFlags featuresFor(const VkSamplerCreateInfo& info) {
  const auto* reduction = api::findChained<VkSamplerReductionModeCreateInfo>(
      info.pNext, VK_STRUCTURE_TYPE_SAMPLER_REDUCTION_MODE_CREATE_INFO);
  VkFormatFeatureFlags features = 0;
  if (reduction && reduction->reductionMode != VK_SAMPLER_REDUCTION_MODE_WEIGHTED_AVERAGE)
    features |= VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_MINMAX_BIT;
  if (info.magFilter == VK_FILTER_CUBIC_EXT || info.minFilter == VK_FILTER_CUBIC_EXT)
    features |= VK_FORMAT_FEATURE_SAMPLED_IMAGE_FILTER_CUBIC_BIT_EXT;
  return features;
}

Bytes run(const TaskContext& context, const SamplerTask& task) {
  const auto& creation = *context.model.creationOf<api::CreateSampler>(task.sampler);
  const VkSamplerCreateInfo& info = *creation.pCreateInfo;
  const BatchContext on = context.replayer.contextOf(api::idOf(creation.device));
  VkFormatProperties format{};
  on.device.instanceVk.call<api::GetPhysicalDeviceFormatProperties>(on.device.physical, device::patternFormatFor(info),
                                                                    &format);
  if (const VkFormatFeatureFlags lacking = featuresFor(info) & ~format.optimalTilingFeatures)
    fail(ErrorCode::Unsupported, "the device cannot filter the test pattern as {} does: its format lacks {}",
         context.model.nameOf(task.sampler), api::valueName("VkFormatFeatureFlags", lacking));
  return device::drawSamplerPattern(on.device.on(), *on.device.transfer,
                                    on.objects.get<VkSampler>(VK_OBJECT_TYPE_SAMPLER, task.sampler), info,
                                    SamplerTask::kSide);
}

}  // namespace

void addSamplerTask(Tasks& tasks) { tasks.add<SamplerTask>(run); }

}  // namespace vkscope::engine
