// A real Vulkan program in a few lines, run in the test's process under the capture layer.
//
//   Scene scene;
//   const Image target = scene.colorImage("target");
//   scene.pass("main").clear(target, kBlue).drawRect(kLeft, kRed).store(target);
//   Trace trace = scene.captureAndOpen();
//   CHECK(trace.words("target") == painted(kBlue, {{kLeft, kRed}}));
#pragma once

#include "tests/scenes/commands.h"
#include "tests/scenes/shaders.h"
#include "tests/scenes/trace.h"

namespace vkscope::scenes {

// The value is that of a timeline semaphore.
struct SemaphoreValue {
  VkSemaphore semaphore = VK_NULL_HANDLE;
  uint64_t value = 0;
};

struct Submit {
  std::vector<VkCommandBuffer> recorded;  // They run after the scene's own commands.
  SemaphoreValue wait;
  SemaphoreValue signal;
  VkFence fence = VK_NULL_HANDLE;
  bool waitIdle = true;
};

class Scene : public Device, public Commands {
 public:
  explicit Scene(const Options& options = {});
  // Another device of the same instance, and so of the same trace. It must be gone before the capture is finished.
  Scene secondDevice(const Options& options = {}) const { return {sharedInstance(), options}; }

  // One vkQueueSubmit of the commands so far.
  void submit(const Submit& submit = {});
  // Submits them with the label that ends a frame. For real presents, there is Swapchain.
  void endFrame(const Submit& submit = {});
  void waitIdle() const;
  void beginQueueLabel(const std::string& name) const;
  void endQueueLabel() const;

  VkSemaphore semaphore();
  VkSemaphore timeline(uint64_t value = 0);
  void signalFromHost(VkSemaphore timeline, uint64_t value) const;
  VkFence fence();
  VkQueryPool queryPool(VkQueryType type, uint32_t count, VkQueryPipelineStatisticFlags statistics = 0);

  // What the program itself sees. Commands that are waiting are submitted; an image also takes a copy.
  Words read(const Buffer& buffer);
  Words read(const Image& image, Part part = {});

  // The file lasts as long as the scene or the Trace that it gave.
  std::string tracePath() const { return sharedInstance()->tracePath(); }
  // Submits what is waiting, ends the program as a tidy one would, and gives the trace's path.
  std::string capture();
  Trace captureAndOpen() { return Trace(capture(), sharedInstance()); }

 private:
  Scene(std::shared_ptr<Instance> instance, const Options& options);
};

}  // namespace vkscope::scenes
