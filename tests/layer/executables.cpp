// VK_KHR_pipeline_executable_properties, with one executable for each stage, whose figures follow from the size of its
// SPIR-V.

#include "tests/layer/layer.h"

namespace vkscope::gpu_like {
namespace {

constexpr uint64_t kWordsForRegister = 16;
constexpr uint64_t kRegisters = 16;
constexpr uint64_t kCapturesStatistics = VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR;
constexpr uint64_t kCapturesCode = VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR;

using Words = std::vector<uint32_t>;

struct Stage {
  VkShaderStageFlagBits stage;
  Words code;
};

struct Pipeline {
  uint64_t flags = 0;
  std::vector<Stage> stages;  // Those of its libraries come last.
};

// A handle that comes again replaces the one that was destroyed.
struct Compiled {
  std::map<VkShaderModule, Words> modules;
  std::map<VkPipeline, Pipeline> pipelines;
};

Compiled& compiled() {
  static auto* compiled = new Compiled;
  return *compiled;
}

Words wordsOf(const VkShaderModuleCreateInfo* info) {
  return info ? Words(info->pCode, info->pCode + (info->codeSize / sizeof(uint32_t))) : Words();
}

VkResult createModule(VkDevice device, const VkShaderModuleCreateInfo* info, const VkAllocationCallbacks* allocator,
                      VkShaderModule* handle) {
  const VkResult result = nextOf(device).call<api::CreateShaderModule>(device, info, allocator, handle);
  const std::lock_guard lock(layer().mutex);
  if (result == VK_SUCCESS && layer().settings.executables) compiled().modules[*handle] = wordsOf(info);
  return result;
}

// Nothing when it and a library disagree on whether to keep the compiled code.
template <class Info>
std::optional<Pipeline> describe(const Info& info) {
  Pipeline pipeline{info.flags};
#ifdef VK_KHR_maintenance5
  if (const auto* wide = api::findChained<VkPipelineCreateFlags2CreateInfoKHR>(
          info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
    pipeline.flags = wide->flags;
#endif
  const auto add = [&](const VkPipelineShaderStageCreateInfo& stage) {
    pipeline.stages.push_back({stage.stage, stage.module
                                                ? compiled().modules[stage.module]
                                                : wordsOf(api::findChained<VkShaderModuleCreateInfo>(
                                                      stage.pNext, VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO))});
  };
  if constexpr (requires { info.stage; }) {
    add(info.stage);
  } else {
    std::ranges::for_each(api::items(info.pStages, info.stageCount), add);
  }
  const auto* linked =
      api::findChained<VkPipelineLibraryCreateInfoKHR>(info.pNext, VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR);
  if constexpr (requires { info.pLibraryInfo; }) linked = info.pLibraryInfo;
  if (!linked) return pipeline;
  for (VkPipeline handle : api::items(linked->pLibraries, linked->libraryCount)) {
    const Pipeline& library = compiled().pipelines[handle];
    if (pipeline.flags & ~library.flags & kCapturesCode) return std::nullopt;
    std::ranges::copy(library.stages, std::back_inserter(pipeline.stages));
  }
  return pipeline;
}

template <class Info>
VkResult remember(std::span<const Info> infos, const VkPipeline* handles, VkResult result) {
  if (!layer().settings.executables || result < 0) return result;
  const std::lock_guard lock(layer().mutex);
  for (const Info& info : infos) {
    const std::optional<Pipeline> pipeline = describe(info);
    if (!pipeline) return refuse("a library lacks the flag that captures internal representations");
    compiled().pipelines[*handles++] = *pipeline;
  }
  return result;
}

template <class Call, class Info>
VkResult create(VkDevice device, VkPipelineCache cache, uint32_t count, const Info* infos,
                const VkAllocationCallbacks* allocator, VkPipeline* handles) {
  return remember(std::span(infos, count), handles,
                  nextOf(device).call<Call>(device, cache, count, infos, allocator, handles));
}

VkResult createForRays(VkDevice device, VkDeferredOperationKHR later, VkPipelineCache cache, uint32_t count,
                       const VkRayTracingPipelineCreateInfoKHR* infos, const VkAllocationCallbacks* allocator,
                       VkPipeline* handles) {
  return remember(
      std::span(infos, count), handles,
      nextOf(device).call<api::CreateRayTracingPipelinesKHR>(device, later, cache, count, infos, allocator, handles));
}

template <class Item>
Item named(VkStructureType type, const std::string& name, const std::string& description) {
  Item item{type};
  name.copy(item.name, VK_MAX_DESCRIPTION_SIZE - 1);
  description.copy(item.description, VK_MAX_DESCRIPTION_SIZE - 1);
  return item;
}

VkResult listExecutables(VkDevice device, const VkPipelineInfoKHR* info, uint32_t* count,
                         VkPipelineExecutablePropertiesKHR* items) {
  const std::lock_guard lock(layer().mutex);
  if (!ownFeaturesOf(device).executableInfo) return refuse("pipelineExecutableInfo is not enabled");
  std::vector<VkPipelineExecutablePropertiesKHR> all;
  for (const Stage& stage : compiled().pipelines[info->pipeline].stages) {
    auto& each = all.emplace_back(
        named<VkPipelineExecutablePropertiesKHR>(VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR,
                                                 text("Executable {}", all.size() + 1), "Made up by the test layer."));
    each.stages = stage.stage;
    each.subgroupSize = stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? 64 : 32;
  }
  return enumerate(all, count, items);
}

// Null, once it has said why.
const Stage* findStage(VkDevice device, const VkPipelineExecutableInfoKHR& info, uint64_t flag) {
  const Pipeline& pipeline = compiled().pipelines[info.pipeline];
  const char* fault = !ownFeaturesOf(device).executableInfo ? "pipelineExecutableInfo is not enabled"
                      : !(pipeline.flags & flag)            ? "the pipeline lacks the flag that captures this"
                      : info.executableIndex >= pipeline.stages.size() ? "the pipeline has no such executable"
                                                                       : nullptr;
  if (fault) refuse(fault);
  return fault ? nullptr : &pipeline.stages[info.executableIndex];
}

VkResult listStatistics(VkDevice device, const VkPipelineExecutableInfoKHR* info, uint32_t* count,
                        VkPipelineExecutableStatisticKHR* items) {
  const std::lock_guard lock(layer().mutex);
  const Stage* stage = findStage(device, *info, kCapturesStatistics);
  if (!stage) return VK_ERROR_VALIDATION_FAILED_EXT;
  std::vector<VkPipelineExecutableStatisticKHR> all;
  const auto add = [&](const char* name, const char* description, VkPipelineExecutableStatisticFormatKHR format,
                       VkPipelineExecutableStatisticValueKHR value) {
    auto& each = all.emplace_back(named<VkPipelineExecutableStatisticKHR>(
        VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR, name, description));
    each.format = format;
    each.value = value;
  };
  const uint64_t wanted = stage->code.size() / kWordsForRegister;
  add("Registers", "One for 16 words of SPIR-V.", VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_UINT64_KHR, {.u64 = wanted});
  add("Spare registers", "Of 16.", VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR,
      {.i64 = static_cast<int64_t>(kRegisters - wanted)});
  add("Spills", "It needs over 16 registers.", VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR,
      {.b32 = wanted > kRegisters});
  add("Pressure", "Its registers over 16.", VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR,
      {.f64 = static_cast<double>(wanted) / kRegisters});
  return enumerate(all, count, items);
}

VkResult listRepresentations(VkDevice device, const VkPipelineExecutableInfoKHR* info, uint32_t* count,
                             VkPipelineExecutableInternalRepresentationKHR* items) {
  const std::lock_guard lock(layer().mutex);
  const Stage* stage = findStage(device, *info, kCapturesCode);
  if (!stage) return VK_ERROR_VALIDATION_FAILED_EXT;
  std::string assembly;
  for (const uint32_t word : stage->code) assembly += text(".word 0x{:08x}\n", word);
  const std::array<ByteSpan, 2> all{bytesOf(assembly.c_str(), assembly.size() + 1),
                                    bytesOf(stage->code.data(), stage->code.size())};

  *count = items ? std::min<size_t>(*count, all.size()) : all.size();
  bool whole = *count == all.size();
  for (uint32_t i = 0; items && i < *count; ++i) {
    auto each = named<VkPipelineExecutableInternalRepresentationKHR>(items[i].sType, i ? "Binary" : "Assembly",
                                                                     i ? "The SPIR-V." : "A line for each word.");
    each.isText = i == 0;
    each.pData = items[i].pData;
    each.dataSize = each.pData ? std::min(items[i].dataSize, all[i].size()) : all[i].size();
    if (each.pData) std::memcpy(each.pData, all[i].data(), each.dataSize);
    // Text that is cut short still ends.
    if (each.pData && each.isText && each.dataSize) static_cast<char*>(each.pData)[each.dataSize - 1] = 0;
    whole &= each.dataSize == all[i].size();
    items[i] = each;
  }
  return whole ? VK_SUCCESS : VK_INCOMPLETE;
}

}  // namespace

void addExecutableHooks(Hooks& hooks) {
  hook<api::CreateShaderModule>(hooks, createModule);
  hook<api::CreateComputePipelines>(hooks, create<api::CreateComputePipelines>);
  hook<api::CreateGraphicsPipelines>(hooks, create<api::CreateGraphicsPipelines>);
  hook<api::CreateRayTracingPipelinesKHR>(hooks, createForRays);
  hook<api::GetPipelineExecutablePropertiesKHR>(hooks, listExecutables);
  hook<api::GetPipelineExecutableStatisticsKHR>(hooks, listStatistics);
  hook<api::GetPipelineExecutableInternalRepresentationsKHR>(hooks, listRepresentations);
}

}  // namespace vkscope::gpu_like
