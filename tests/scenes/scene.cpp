#include "tests/scenes/scene.h"

#include "replay/api/formats.h"
#include "replay/capture/settings.h"

namespace vkscope::scenes {

Scene::Scene(const Options& options) : Scene(std::make_shared<Instance>(options), options) {}

Scene::Scene(std::shared_ptr<Instance> instance, const Options& options)
    : Device(std::move(instance), options), Commands(static_cast<Device&>(*this)) {}

void Scene::submit(const Submit& submit) {
  std::vector<VkCommandBuffer> buffers = empty() ? std::vector<VkCommandBuffer>() : take();
  buffers.insert(buffers.end(), submit.recorded.begin(), submit.recorded.end());
  const uint32_t waits = submit.wait.semaphore ? 1 : 0;
  const uint32_t signals = submit.signal.semaphore ? 1 : 0;
  const VkTimelineSemaphoreSubmitInfo values{.sType = VK_STRUCTURE_TYPE_TIMELINE_SEMAPHORE_SUBMIT_INFO,
                                             .waitSemaphoreValueCount = waits,
                                             .pWaitSemaphoreValues = &submit.wait.value,
                                             .signalSemaphoreValueCount = signals,
                                             .pSignalSemaphoreValues = &submit.signal.value};
  const VkPipelineStageFlags stage = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  const VkSubmitInfo info{.sType = VK_STRUCTURE_TYPE_SUBMIT_INFO,
                          .pNext = submit.wait.value || submit.signal.value ? &values : nullptr,
                          .waitSemaphoreCount = waits,
                          .pWaitSemaphores = &submit.wait.semaphore,
                          .pWaitDstStageMask = &stage,
                          .commandBufferCount = countOf(buffers),
                          .pCommandBuffers = buffers.data(),
                          .signalSemaphoreCount = signals,
                          .pSignalSemaphores = &submit.signal.semaphore};
  require(vkQueueSubmit(queue(), 1, &info, submit.fence), "vkQueueSubmit");
  if (submit.waitIdle) waitIdle();
}

void Scene::endFrame(const Submit& submit) {
  insertLabel(std::string(capture::kFrameEndLabel));
  this->submit(submit);
}

void Scene::waitIdle() const { require(vkQueueWaitIdle(queue()), "vkQueueWaitIdle"); }

void Scene::beginQueueLabel(const std::string& name) const {
  const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT, .pLabelName = name.c_str()};
  EXTENSION_FUNCTION(instance(), vkQueueBeginDebugUtilsLabelEXT)(queue(), &label);
}

void Scene::endQueueLabel() const { EXTENSION_FUNCTION(instance(), vkQueueEndDebugUtilsLabelEXT)(queue()); }

VkSemaphore Scene::semaphore() {
  return create(vkCreateSemaphore, vkDestroySemaphore, {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO});
}

VkSemaphore Scene::timeline(uint64_t value) {
  const VkSemaphoreTypeCreateInfo type{.sType = VK_STRUCTURE_TYPE_SEMAPHORE_TYPE_CREATE_INFO,
                                       .semaphoreType = VK_SEMAPHORE_TYPE_TIMELINE,
                                       .initialValue = value};
  return create(vkCreateSemaphore, vkDestroySemaphore,
                {.sType = VK_STRUCTURE_TYPE_SEMAPHORE_CREATE_INFO, .pNext = &type});
}

void Scene::signalFromHost(VkSemaphore timeline, uint64_t value) const {
  const VkSemaphoreSignalInfo info{VK_STRUCTURE_TYPE_SEMAPHORE_SIGNAL_INFO, nullptr, timeline, value};
  REQUIRE(vkSignalSemaphore(device(), &info) == VK_SUCCESS);
}

VkFence Scene::fence() { return create(vkCreateFence, vkDestroyFence, {.sType = VK_STRUCTURE_TYPE_FENCE_CREATE_INFO}); }

VkQueryPool Scene::queryPool(VkQueryType type, uint32_t count, VkQueryPipelineStatisticFlags statistics) {
  return create(vkCreateQueryPool, vkDestroyQueryPool,
                {VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, nullptr, 0, type, count, statistics});
}

Words Scene::read(const Buffer& buffer) {
  if (!empty()) submit();
  return wordsOf(peek(buffer));
}

Words Scene::read(const Image& image, Part part) {
  const VkBufferImageCopy region = regionOf(image, part);
  const api::Format& format = api::formatOfAspect(image.format, region.imageSubresource.aspectMask);
  const Buffer texels = buffer("", {.size = api::packedSize(format, region.imageExtent)});
  copy(image, texels, part);
  return read(texels);
}

std::string Scene::capture() {
  if (!empty()) submit();
  close();
  return sharedInstance()->finish();
}

}  // namespace vkscope::scenes
