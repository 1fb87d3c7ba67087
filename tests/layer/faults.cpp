// Crashes, hangs or loses the device at a chosen submit. Only submits that bind a pipeline count, so that the number is
// the same whatever copies vkscope adds.

#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <set>

#include "tests/layer/layer.h"

namespace vkscope::gpu_like {
namespace {

struct Faults {
  std::set<VkCommandBuffer> withPipelines;
  std::map<VkDevice, uint64_t> submits;
  std::set<VkDevice> lost;
};

Faults& faults() {
  static auto* faults = new Faults;
  return *faults;
}

VkResult beginCommandBuffer(VkCommandBuffer commands, const VkCommandBufferBeginInfo* info) {
  const std::lock_guard lock(layer().mutex);
  faults().withPipelines.erase(commands);
  beginCounting(commands);
  return nextOf(commands).call<api::BeginCommandBuffer>(commands, info);
}

void bindPipeline(VkCommandBuffer commands, VkPipelineBindPoint point, VkPipeline pipeline) {
  const std::lock_guard lock(layer().mutex);
  faults().withPipelines.insert(commands);
  nextOf(commands).call<api::CmdBindPipeline>(commands, point, pipeline);
}

bool bindsPipeline(std::span<const VkCommandBuffer> all) {
  return std::ranges::any_of(all, [](VkCommandBuffer each) { return faults().withPipelines.contains(each); });
}

void executeCommands(VkCommandBuffer commands, uint32_t count, const VkCommandBuffer* secondaries) {
  const std::lock_guard lock(layer().mutex);
  if (bindsPipeline({secondaries, count})) faults().withPipelines.insert(commands);
  nextOf(commands).call<api::CmdExecuteCommands>(commands, count, secondaries);
}

template <class Call, class... Arguments>
VkResult unlessLost(VkDevice device, Arguments... arguments) {
  if (const std::lock_guard lock(layer().mutex); isLost(device)) return VK_ERROR_DEVICE_LOST;
  return nextOf(device).call<Call>(device, arguments...);
}

}  // namespace

Fate fateOf(VkDevice device, std::span<const VkCommandBuffer> commandBuffers) {
  const Settings& settings = layer().settings;
  if (settings.countsAll ? commandBuffers.empty() : !bindsPipeline(commandBuffers)) return Fate::Runs;
  const uint64_t number = ++faults().submits[device];
  if (number == settings.crashAt) {
    const rlimit noCore{};
    setrlimit(RLIMIT_CORE, &noCore);
    std::signal(SIGSEGV, SIG_DFL);  // A sanitizer would report it as a fault of ours.
    std::raise(SIGSEGV);
  }
  if (number != settings.loseAt) return number == settings.hangAt ? Fate::Hangs : Fate::Runs;
  faults().lost.insert(device);
  return Fate::Lost;
}

bool isLost(VkDevice device) { return faults().lost.contains(device); }

void forgetFaults(VkDevice device) {
  faults().submits.erase(device);
  faults().lost.erase(device);
}

void addFaultHooks(Hooks& hooks) {
  hook<api::BeginCommandBuffer>(hooks, beginCommandBuffer);
  hook<api::CmdBindPipeline>(hooks, bindPipeline);
  hook<api::CmdExecuteCommands>(hooks, executeCommands);
  hook<api::GetFenceStatus>(hooks, unlessLost<api::GetFenceStatus>);
  hook<api::GetSemaphoreCounterValue>(hooks, unlessLost<api::GetSemaphoreCounterValue>);
  hook<api::WaitForFences>(hooks, unlessLost<api::WaitForFences>);
  hook<api::WaitSemaphores>(hooks, unlessLost<api::WaitSemaphores>);
}

}  // namespace vkscope::gpu_like
