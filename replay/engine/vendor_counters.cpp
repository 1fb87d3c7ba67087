#include "replay/engine/vendor_counters.h"

#include <bit>
#include <cmath>

#include "replay/api/structures.h"
#include "replay/engine/probe.h"
#include "replay/engine/reach.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using model::kRoot;
using model::NodeIndex;

constexpr uint64_t kLockTimeoutNs = 3'000'000'000;

std::string uuidText(std::span<const uint8_t> bytes) {
  std::string digits;
  for (const uint8_t byte : bytes) digits += text("{:02x}", byte);
  return digits;
}

double valueOf(const VkPerformanceCounterResultKHR& result, VkPerformanceCounterStorageKHR storage) {
  switch (storage) {
    case VK_PERFORMANCE_COUNTER_STORAGE_INT32_KHR: return result.int32;
    case VK_PERFORMANCE_COUNTER_STORAGE_INT64_KHR: return static_cast<double>(result.int64);
    case VK_PERFORMANCE_COUNTER_STORAGE_UINT32_KHR: return result.uint32;
    case VK_PERFORMANCE_COUNTER_STORAGE_UINT64_KHR: return static_cast<double>(result.uint64);
    case VK_PERFORMANCE_COUNTER_STORAGE_FLOAT32_KHR: return result.float32;
    case VK_PERFORMANCE_COUNTER_STORAGE_FLOAT64_KHR: return result.float64;
    default: return std::nan("");
  }
}

// It must be held before a command buffer with a query begins, and for as long as that is recording or pending.
class ProfilingLock {
 public:
  explicit ProfilingLock(ReplayDevice& device) : device_(device) {
    const VkAcquireProfilingLockInfoKHR info{VK_STRUCTURE_TYPE_ACQUIRE_PROFILING_LOCK_INFO_KHR, nullptr, 0,
                                             kLockTimeoutNs};
    const VkResult result = device.vk.call<api::AcquireProfilingLockKHR>(device.handle, &info);
    device::require(result, "taking the profiling lock");
    held_ = result == VK_SUCCESS;
  }
  ProfilingLock(const ProfilingLock&) = delete;
  ProfilingLock& operator=(const ProfilingLock&) = delete;
  ~ProfilingLock() {
    if (held_) device_.vk.call<api::ReleaseProfilingLockKHR>(device_.handle);
  }

  bool isHeld() const { return held_; }

 private:
  ReplayDevice& device_;
  bool held_ = false;
};

// A node, and the queries around it: one for each view of a multiview subpass.
struct Target {
  NodeIndex node = kRoot;
  bool inRenderPass = false;
  uint32_t firstQuery = 0;
  uint32_t queries = 1;
  uint32_t passesDone = 0;
};

// Only a counter whose scope is a command may begin inside a render pass.
std::vector<Target> targetsOf(const model::Model& model, api::Id device, std::span<const NodeIndex> nodes,
                              VkPerformanceCounterScopeKHR scope) {
  const model::Tree& tree = model.tree();
  std::vector<Target> targets;
  uint32_t queries = 0;
  NodeIndex described = kRoot;
  std::vector<state::Subpass> subpasses;
  for (const model::Step& step : model.steps()) {
    if (!step.isBatch() || step.device != device) continue;
    for (const NodeIndex node :
         std::span(std::ranges::lower_bound(nodes, step.node), std::ranges::lower_bound(nodes, step.end))) {
      const NodeIndex around = tree[node].isLeaf() ? tree.renderPassAround(node) : kRoot;
      Target target{node, around != kRoot, queries};
      if (target.inRenderPass) {
        if (scope != VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR) continue;
        if (std::exchange(described, around) != around)
          subpasses = state::describeRenderPass(model, tree[around + 1].call).subpasses;
        const uint32_t subpass = subpasses.size() > 1 ? tree.subpassAt(node) : 0;
        if (subpass < subpasses.size()) target.queries = std::max(1, std::popcount(subpasses[subpass].viewMask));
      }
      queries += target.queries;
      targets.push_back(target);
    }
  }
  return targets;
}

// Counters of one scope, in the one pool that a command buffer may use. The profiling lock must outlive it.
class VendorCounterProbe final : public Probe {
 public:
  VendorCounterProbe(ReplayDevice& device, const std::vector<uint32_t>& counters, VkPerformanceCounterScopeKHR scope,
                     std::vector<Target> targets)
      : device_(device),
        targets_(std::move(targets)),
        needsWholeBuffer_(scope == VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR),
        counters_(counters.size()),
        queries_(targets_.back().firstQuery + targets_.back().queries) {
    const VkQueryPoolPerformanceCreateInfoKHR wanted{VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR, nullptr,
                                                     device.offer.queueFamily, counters_, counters.data()};
    device.instanceVk.call<api::GetPhysicalDeviceQueueFamilyPerformanceQueryPassesKHR>(device.physical, &wanted,
                                                                                       &passes_);
    const VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, &wanted, 0,
                                     VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR, queries_};
    device::require(device.vk.call<api::CreateQueryPool>(device.handle, &info, nullptr, &pool_),
                    "creating a pool of performance queries");
    device.transfer->setEnvelope({&submit_, [this](VkCommandBuffer commands) { beginBuffer(commands); },
                                  [this](VkCommandBuffer commands) { endBuffer(commands); }});
  }
  VendorCounterProbe(const VendorCounterProbe&) = delete;
  VendorCounterProbe& operator=(const VendorCounterProbe&) = delete;
  // Destroying the pool also makes invalid a command buffer that a failure left half recorded.
  ~VendorCounterProbe() override {
    device_.transfer->setEnvelope({});
    device_.vk.call<api::DestroyQueryPool>(device_.handle, pool_, nullptr);
  }

  // Gives the number of replays.
  uint32_t run(Replayer& replayer, Replayer::Run run) {
    // A reset undoes every counter pass, so all come first, and in command buffers that begin no query. One would do,
    // but validation layers follow each pass by itself.
    for (submit_.counterPassIndex = 0; submit_.counterPassIndex < passes_; ++submit_.counterPassIndex)
      device_.transfer->run(
          [&](VkCommandBuffer commands) { device_.vk.call<api::CmdResetQueryPool>(commands, pool_, 0U, queries_); });

    run.changes.probe = this;
    for (submit_.counterPassIndex = 0; submit_.counterPassIndex < passes_; ++submit_.counterPassIndex)
      replayer.run(run);
    return passes_;
  }

  // Each result of each target that every counter pass reached. A query that missed one would never be available.
  void read(
      const std::function<void(NodeIndex, size_t counter, std::span<const VkPerformanceCounterResultKHR>)>& take) {
    for (const Target& target : targets_) {
      if (target.passesDone != passes_) continue;
      const size_t stride = counters_ * sizeof(VkPerformanceCounterResultKHR);
      std::vector<VkPerformanceCounterResultKHR> results(size_t{counters_} * target.queries);
      device::require(device_.vk.call<api::GetQueryPoolResults>(
                          device_.handle, pool_, target.firstQuery, target.queries, stride * target.queries,
                          results.data(), VkDeviceSize{stride}, VkQueryResultFlags{VK_QUERY_RESULT_WAIT_BIT}),
                      "reading performance counters");
      std::vector<VkPerformanceCounterResultKHR> byView(target.queries);
      for (size_t counter = 0; counter < counters_; ++counter) {
        for (size_t view = 0; view < byView.size(); ++view) byView[view] = results[(view * counters_) + counter];
        take(target.node, counter, byView);
      }
    }
  }

  // Any other pass begins with its first action, since one that traces rays starts a command buffer of its own.
  void beforePass(Recording& recording, NodeIndex node) override {
    if (recording.context().model.tree()[node].pass == model::PassKind::Render) begin(recording, node);
  }
  void afterPass(Recording& recording, NodeIndex node) override { end(recording, node); }
  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    const model::PassKind before = recording.context().model.tree()[node - 1].pass;
    if (before == model::PassKind::Compute || before == model::PassKind::Transfer) begin(recording, node - 1);
    begin(recording, node);
    return nullptr;
  }
  void afterAction(Recording& recording, NodeIndex node) override { end(recording, node); }

 private:
  void begin(Recording& recording, NodeIndex node) {
    const auto target = std::ranges::lower_bound(targets_, node, {}, &Target::node);
    if (target == targets_.end() || target->node != node) return;
    if (needsWholeBuffer_) {
      next_ = &*target;
      recording.runSoFar();
      next_ = nullptr;
      return;
    }
    if (!target->inRenderPass) device::fullBarrier(device_.vk, recording.commands());
    open(recording.commands(), *target);
  }

  void end(Recording& recording, NodeIndex node) {
    if (!open_ || open_->node != node) return;
    complete_ = true;
    if (needsWholeBuffer_) {
      recording.runSoFar();
    } else {
      if (!open_->inRenderPass) device::fullBarrier(device_.vk, recording.commands());
      close(recording.commands());
    }
    complete_ = false;
  }

  void beginBuffer(VkCommandBuffer commands) {
    if (next_) open(commands, *next_);
  }

  // A query cannot go on in another command buffer. One that is cut short here gives no value.
  void endBuffer(VkCommandBuffer commands) {
    if (open_) close(commands);
  }

  void open(VkCommandBuffer commands, Target& target) {
    device_.vk.call<api::CmdBeginQuery>(commands, pool_, target.firstQuery, 0U);
    open_ = &target;
  }

  void close(VkCommandBuffer commands) {
    device_.vk.call<api::CmdEndQuery>(commands, pool_, open_->firstQuery);
    if (complete_) ++open_->passesDone;
    open_ = nullptr;
  }

  ReplayDevice& device_;
  std::vector<Target> targets_;
  bool needsWholeBuffer_;  // Each target then runs in a command buffer of its own.
  uint32_t counters_;
  uint32_t queries_;
  uint32_t passes_ = 0;
  VkQueryPool pool_ = VK_NULL_HANDLE;
  VkPerformanceQuerySubmitInfoKHR submit_{VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR};
  Target* next_ = nullptr;
  Target* open_ = nullptr;
  bool complete_ = false;
};

// A pass that a replay stops in stores every attachment, which counters would show. So it stops between batches.
Replayer::Run runFor(const model::Model& model, const model::AccessTable& table, std::span<const NodeIndex> nodes) {
  Replayer::Run run = runReaching(model, table, nodes);
  const std::vector<model::Step>& steps = model.steps();
  size_t step = run.stop.value_or(model::Position{}).step;
  while (step < steps.size() && steps[step].isBatch()) ++step;
  run.stop = model::Position{step, kRoot};
  return run;
}

void measureScope(const model::Model& model, Replayer& replayer, const Replayer::Run& run, ReplayDevice& device,
                  const DriverQuestion& question, VkPerformanceCounterScopeKHR scope, DriverAnswer& answer) {
  std::vector<uint32_t> counters;
  std::vector<CounterValues*> columns;
  for (size_t place = 0; place < question.counters.size(); ++place) {
    if (answer.counters.at(question.counters[place]).scope != scope) continue;
    counters.push_back(question.counters[place]);
    columns.push_back(&answer.values[place]);
  }
  std::vector<Target> targets = targetsOf(model, device.captured.id, question.nodes, scope);
  if (counters.empty() || targets.empty()) return;

  VendorCounterProbe probe(device, counters, scope, std::move(targets));
  answer.replays += probe.run(replayer, run);
  probe.read([&](NodeIndex node, size_t counter, std::span<const VkPerformanceCounterResultKHR> views) {
    double sum = 0;
    for (const VkPerformanceCounterResultKHR& view : views)
      sum += valueOf(view, answer.counters[counters[counter]].storage);
    // A ratio of two counts that are both zero is no value.
    if (!std::isfinite(sum)) return;
    columns[counter]->nodes.push_back(node);
    columns[counter]->values.push_back(sum);
  });
}

}  // namespace

DriverAnswer listCounters(const model::Model& model, Replayer& replayer) {
  if (model.devices().empty()) return {"The trace gives a device no work."};
  const ReplayDevice& device = replayer.contextOf(model.devices()[0].id).device;
  const std::string_view name = api::fixedText(device.properties.deviceName);
  if (!device.offer.enables("VK_KHR_performance_query") || !device.offer.enables("performanceCounterQueryPools"))
    return {text("{} lacks VK_KHR_performance_query.", name)};

  uint32_t count = 0;
  const auto list = [&](VkPerformanceCounterKHR* counters, VkPerformanceCounterDescriptionKHR* descriptions) {
    device::require(device.instanceVk.call<api::EnumeratePhysicalDeviceQueueFamilyPerformanceQueryCountersKHR>(
                        device.physical, device.offer.queueFamily, &count, counters, descriptions),
                    "listing performance counters");
  };
  list(nullptr, nullptr);
  if (!count) return {text("{} has no performance counters on the queue that replays.", name)};
  std::vector<VkPerformanceCounterKHR> counters(count, {VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_KHR});
  std::vector<VkPerformanceCounterDescriptionKHR> words(count, {VK_STRUCTURE_TYPE_PERFORMANCE_COUNTER_DESCRIPTION_KHR});
  list(counters.data(), words.data());

  DriverAnswer answer;
  for (uint32_t i = 0; i < count; ++i)
    answer.counters.push_back({std::string(api::fixedText(words[i].name)),
                               std::string(api::fixedText(words[i].category)),
                               std::string(api::fixedText(words[i].description)), uuidText(counters[i].uuid),
                               counters[i].unit, counters[i].storage, counters[i].scope, words[i].flags});
  return answer;
}

DriverAnswer measureCounters(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                             const DriverQuestion& question) {
  DriverAnswer answer = listCounters(model, replayer);
  if (!answer.unavailable.empty()) return answer;
  answer.values.resize(question.counters.size());
  const Replayer::Run run = runFor(model, table, question.nodes);
  // One device at a time, since a driver may let only one hold the lock.
  for (const model::CapturedDevice& captured : model.devices()) {
    ReplayDevice& device = replayer.contextOf(captured.id).device;
    const ProfilingLock lock(device);
    if (!lock.isHeld())
      return {"Another program holds the driver's profiling lock. Close other profilers, and try again."};
    for (const VkPerformanceCounterScopeKHR scope :
         {VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_KHR, VK_PERFORMANCE_COUNTER_SCOPE_RENDER_PASS_KHR,
          VK_PERFORMANCE_COUNTER_SCOPE_COMMAND_BUFFER_KHR})
      measureScope(model, replayer, run, device, question, scope, answer);
  }
  return answer;
}

}  // namespace vkscope::engine
