// The test layer refuses what the specification forbids of its own extensions, so a replay that it accepts obeys that.

#include <doctest/doctest.h>

#include <array>
#include <cstdlib>

#include "tests/scenes/pipelines.h"

namespace vkscope::scenes {
namespace {

constexpr VkResult kRefused = VK_ERROR_VALIDATION_FAILED_EXT;
constexpr uint32_t kJobs = 5;  // The counter whose scope is a command buffer.

// A device with only the test layer, since the capture layer hides performance queries from a program.
struct Bare {
  Bare() {
    setenv("VK_ADD_LAYER_PATH", testLayerFolder().c_str(), 1);
    setenv("VKSCOPE_TEST_REPORTS", "counters,executables", 1);
    const VkApplicationInfo application{.sType = VK_STRUCTURE_TYPE_APPLICATION_INFO, .apiVersion = VK_API_VERSION_1_3};
    const VkInstanceCreateInfo info{
        VK_STRUCTURE_TYPE_INSTANCE_CREATE_INFO, nullptr, 0, &application, 1, &kTestLayerName};
    const VkResult made = vkCreateInstance(&info, nullptr, &instance);
    unsetenv("VK_ADD_LAYER_PATH");
    unsetenv("VKSCOPE_TEST_REPORTS");
    require(made, "vkCreateInstance");
    uint32_t one = 1;
    VkPhysicalDevice physical = VK_NULL_HANDLE;
    require(vkEnumeratePhysicalDevices(instance, &one, &physical), "vkEnumeratePhysicalDevices");

    VkPhysicalDevicePerformanceQueryFeaturesKHR counters{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PERFORMANCE_QUERY_FEATURES_KHR, nullptr, VK_TRUE};
    const VkPhysicalDevicePipelineExecutablePropertiesFeaturesKHR executables{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_PIPELINE_EXECUTABLE_PROPERTIES_FEATURES_KHR, &counters, VK_TRUE};
    const std::array names{VK_KHR_PERFORMANCE_QUERY_EXTENSION_NAME,
                           VK_KHR_PIPELINE_EXECUTABLE_PROPERTIES_EXTENSION_NAME};
    const float priority = 1;
    const VkDeviceQueueCreateInfo queues{VK_STRUCTURE_TYPE_DEVICE_QUEUE_CREATE_INFO, nullptr, 0, 0, 1, &priority};
    const VkDeviceCreateInfo wanted{
        VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO, &executables, 0, 1, &queues, 0, nullptr, 2, names.data()};
    require(vkCreateDevice(physical, &wanted, nullptr, &device), "vkCreateDevice");
    vkGetDeviceQueue(device, 0, 0, &queue);
    const VkCommandPoolCreateInfo pool{VK_STRUCTURE_TYPE_COMMAND_POOL_CREATE_INFO};
    require(vkCreateCommandPool(device, &pool, nullptr, &commandPool), "vkCreateCommandPool");
  }
  Bare(const Bare&) = delete;
  Bare& operator=(const Bare&) = delete;
  ~Bare() {
    for (VkQueryPool pool : pools) vkDestroyQueryPool(device, pool, nullptr);
    vkDestroyCommandPool(device, commandPool, nullptr);
    vkDestroyDevice(device, nullptr);
    vkDestroyInstance(instance, nullptr);
  }

  VkQueryPool poolOf(const Words& counters) {
    const VkQueryPoolPerformanceCreateInfoKHR which{VK_STRUCTURE_TYPE_QUERY_POOL_PERFORMANCE_CREATE_INFO_KHR, nullptr,
                                                    0, countOf(counters), counters.data()};
    const VkQueryPoolCreateInfo info{VK_STRUCTURE_TYPE_QUERY_POOL_CREATE_INFO, &which, 0,
                                     VK_QUERY_TYPE_PERFORMANCE_QUERY_KHR, 1};
    require(vkCreateQueryPool(device, &info, nullptr, &pools.emplace_back()), "vkCreateQueryPool");
    VkQueryPool pool = pools.back();
    require(run([&](VkCommandBuffer commands) { vkCmdResetQueryPool(commands, pool, 0, 1); }), "resetting");
    return pool;
  }

  // The first result that is not a success.
  VkResult run(const std::function<void(VkCommandBuffer)>& record, uint32_t counterPass = 0) const {
    const VkCommandBufferAllocateInfo one{VK_STRUCTURE_TYPE_COMMAND_BUFFER_ALLOCATE_INFO, nullptr, commandPool,
                                          VK_COMMAND_BUFFER_LEVEL_PRIMARY, 1};
    VkCommandBuffer commands = VK_NULL_HANDLE;
    require(vkAllocateCommandBuffers(device, &one, &commands), "vkAllocateCommandBuffers");
    const VkCommandBufferBeginInfo begin{VK_STRUCTURE_TYPE_COMMAND_BUFFER_BEGIN_INFO};
    vkBeginCommandBuffer(commands, &begin);
    record(commands);
    if (const VkResult result = vkEndCommandBuffer(commands)) return result;
    const VkPerformanceQuerySubmitInfoKHR pass{VK_STRUCTURE_TYPE_PERFORMANCE_QUERY_SUBMIT_INFO_KHR, nullptr,
                                               counterPass};
    const VkSubmitInfo submit{VK_STRUCTURE_TYPE_SUBMIT_INFO, &pass, 0, nullptr, nullptr, 1, &commands};
    if (const VkResult result = vkQueueSubmit(queue, 1, &submit, VK_NULL_HANDLE)) return result;
    return vkQueueWaitIdle(queue);
  }

  VkInstance instance = VK_NULL_HANDLE;
  VkDevice device = VK_NULL_HANDLE;
  VkQueue queue = VK_NULL_HANDLE;
  VkCommandPool commandPool = VK_NULL_HANDLE;
  std::vector<VkQueryPool> pools;
};

void query(VkCommandBuffer commands, VkQueryPool pool) {
  vkCmdBeginQuery(commands, pool, 0, 0);
  vkCmdEndQuery(commands, pool, 0);
}

void barrier(VkCommandBuffer commands) {
  const VkPipelineStageFlags all = VK_PIPELINE_STAGE_ALL_COMMANDS_BIT;
  vkCmdPipelineBarrier(commands, all, all, 0, 0, nullptr, 0, nullptr, 0, nullptr);
}

TEST_CASE("the test layer refuses performance queries that break the rules on the lock, passes, resets and scope") {
  Bare bare;
  VkQueryPool twoPasses = bare.poolOf({0, 1, 2});
  VkQueryPool wholeBuffer = bare.poolOf({kJobs});
  const auto plain = [&](VkCommandBuffer commands) { query(commands, twoPasses); };
  const auto results = [&] {
    std::array<VkPerformanceCounterResultKHR, 3> all{};
    return vkGetQueryPoolResults(bare.device, twoPasses, 0, 1, sizeof all, all.data(), sizeof all, 0);
  };
  const auto both = [&](const auto& first, const auto& second) {
    return bare.run([&](VkCommandBuffer commands) {
      first(commands);
      second(commands);
    });
  };
  const auto whole = [&](VkCommandBuffer commands) { query(commands, wholeBuffer); };
  const auto reset = [&](VkCommandBuffer commands) { vkCmdResetQueryPool(commands, twoPasses, 0, 1); };
  const auto release = [&](VkCommandBuffer) {
    EXTENSION_FUNCTION(bare.instance, vkReleaseProfilingLockKHR)(bare.device);
  };

  CHECK(bare.run(plain) == kRefused);
  const VkAcquireProfilingLockInfoKHR lock{VK_STRUCTURE_TYPE_ACQUIRE_PROFILING_LOCK_INFO_KHR};
  REQUIRE(EXTENSION_FUNCTION(bare.instance, vkAcquireProfilingLockKHR)(bare.device, &lock) == VK_SUCCESS);
  CHECK(both(reset, plain) == kRefused);
  CHECK(both(barrier, whole) == kRefused);
  CHECK(both(whole, barrier) == kRefused);
  VkQueryPool other = bare.poolOf({0});
  CHECK(both(plain, [&](VkCommandBuffer commands) { query(commands, other); }) == kRefused);
  CHECK(bare.run(whole) == VK_SUCCESS);

  CHECK(bare.run(plain, 2) == kRefused);
  CHECK(bare.run(plain, 0) == VK_SUCCESS);
  CHECK(bare.run(plain, 0) == kRefused);
  CHECK(results() == kRefused);
  CHECK(bare.run(plain, 1) == VK_SUCCESS);
  CHECK(results() == VK_SUCCESS);

  CHECK(bare.run(reset) == VK_SUCCESS);
  CHECK(results() == kRefused);
  CHECK(both(plain, release) == kRefused);
}

TEST_CASE("the test layer gives of a pipeline only what its flags capture") {
  const Bare bare;
  const Words code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, "void main() {}");
  const VkShaderModuleCreateInfo source{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code.size() * sizeof(uint32_t), code.data()};
  const VkPipelineLayoutCreateInfo empty{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO};
  VkComputePipelineCreateInfo info{.sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
                                   .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                                             .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                             .pName = "main"}};
  require(vkCreateShaderModule(bare.device, &source, nullptr, &info.stage.module), "vkCreateShaderModule");
  require(vkCreatePipelineLayout(bare.device, &empty, nullptr, &info.layout), "vkCreatePipelineLayout");
  for (const bool statistics : {false, true}) {
    info.flags = statistics ? VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR
                            : VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;
    VkPipelineExecutableInfoKHR first{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR};
    require(vkCreateComputePipelines(bare.device, VK_NULL_HANDLE, 1, &info, nullptr, &first.pipeline), "compiling");
    uint32_t count = 0;
    CHECK(EXTENSION_FUNCTION(bare.instance, vkGetPipelineExecutableStatisticsKHR)(
              bare.device, &first, &count, nullptr) == (statistics ? VK_SUCCESS : kRefused));
    CHECK(EXTENSION_FUNCTION(bare.instance, vkGetPipelineExecutableInternalRepresentationsKHR)(
              bare.device, &first, &count, nullptr) == (statistics ? kRefused : VK_SUCCESS));
    vkDestroyPipeline(bare.device, first.pipeline, nullptr);
  }
  vkDestroyPipelineLayout(bare.device, info.layout, nullptr);
  vkDestroyShaderModule(bare.device, info.stage.module, nullptr);
}

}  // namespace
}  // namespace vkscope::scenes
