// What a plan can ask of a vendor's driver: its performance counters, and what it compiled a pipeline to.
#pragma once

#include <vulkan/vulkan_core.h>

#include <string>
#include <vector>

#include "replay/model/tree.h"

namespace vkscope::engine {

struct DriverQuestion {
  enum class Kind : uint8_t { ListCounters, MeasureCounters, Executables };

  Kind kind = Kind::ListCounters;
  std::vector<uint32_t> counters;  // Places in the list, each once.
  // To measure: either passes, or draws, dispatches and transfers. In execution order.
  std::vector<model::NodeIndex> nodes;
  api::Id pipeline = 0;
};

struct DriverCounter {
  std::string name;
  std::string category;
  std::string description;
  std::string uuid;
  VkPerformanceCounterUnitKHR unit{};
  VkPerformanceCounterStorageKHR storage{};
  VkPerformanceCounterScopeKHR scope{};
  VkPerformanceCounterDescriptionFlagsKHR flags = 0;
};

// One counter's values, for those of the question's nodes that its scope allows.
struct CounterValues {
  std::vector<model::NodeIndex> nodes;
  std::vector<double> values;
};

struct Executable {
  struct Statistic {
    std::string name;
    std::string description;
    double value = 0;
    std::string text;  // Exact, which a double is not for a 64-bit hash.
  };
  struct Representation {
    std::string name;
    std::string description;
    bool isText = false;
    std::string data;
  };

  std::string name;
  std::string description;
  VkShaderStageFlags stages = 0;  // A driver may merge stages, or add code that belongs to none.
  uint32_t subgroupSize = 0;
  std::vector<Statistic> statistics;
  std::vector<Representation> representations;
};

struct DriverAnswer {
  std::string unavailable;  // Why there is nothing else.
  std::vector<DriverCounter> counters;
  std::vector<CounterValues> values;  // One for each counter of the question.
  uint32_t replays = 0;
  std::vector<Executable> executables;
};

}  // namespace vkscope::engine
