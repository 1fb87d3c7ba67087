#include "replay/engine/executables.h"

#include "replay/api/structures.h"

namespace vkscope::engine {
namespace {

template <class Call, class Item, class Info>
std::vector<Item> list(const ReplayDevice& device, const Info& info, VkStructureType type) {
  uint32_t count = 0;
  device::require(device.vk.call<Call>(device.handle, &info, &count, nullptr), api::callOf(Call::kId).name);
  std::vector<Item> items(count, Item{type});
  if (count)
    device::require(device.vk.call<Call>(device.handle, &info, &count, items.data()), api::callOf(Call::kId).name);
  items.resize(count);
  return items;
}

Executable::Statistic describe(const VkPipelineExecutableStatisticKHR& given) {
  Executable::Statistic statistic{std::string(api::fixedText(given.name)),
                                  std::string(api::fixedText(given.description))};
  const auto set = [&](auto value) {
    statistic.value = static_cast<double>(value);
    statistic.text = text("{}", value);
  };
  switch (given.format) {
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_BOOL32_KHR: set(given.value.b32 != VK_FALSE); break;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_INT64_KHR: set(given.value.i64); break;
    case VK_PIPELINE_EXECUTABLE_STATISTIC_FORMAT_FLOAT64_KHR: set(given.value.f64); break;
    default: set(given.value.u64);
  }
  return statistic;
}

// The count comes first, then each one's size, and then the data.
std::vector<Executable::Representation> representationsOf(const ReplayDevice& device,
                                                          const VkPipelineExecutableInfoKHR& info) {
  using Call = api::GetPipelineExecutableInternalRepresentationsKHR;
  auto given = list<Call, VkPipelineExecutableInternalRepresentationKHR>(
      device, info, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INTERNAL_REPRESENTATION_KHR);
  std::vector<Executable::Representation> all(given.size());
  if (all.empty()) return all;
  for (size_t i = 0; i < all.size(); ++i) {
    all[i].data.resize(given[i].dataSize);
    given[i].pData = all[i].data.data();
  }
  uint32_t count = given.size();
  device::require(device.vk.call<Call>(device.handle, &info, &count, given.data()), api::callOf(Call::kId).name);
  for (size_t i = 0; i < all.size(); ++i) {
    Executable::Representation& each = all[i];
    each.name = api::fixedText(given[i].name);
    each.description = api::fixedText(given[i].description);
    each.isText = given[i].isText;
    each.data.resize(std::min(given[i].dataSize, each.isText ? std::strlen(each.data.c_str()) : each.data.size()));
  }
  return all;
}

}  // namespace

DriverAnswer describeExecutables(const model::Model& model, Replayer& replayer, api::Id pipeline) {
  const state::Object* object = model.find(pipeline);
  if (!object || object->type != VK_OBJECT_TYPE_PIPELINE)
    fail(ErrorCode::InvalidParams, "{} is not a pipeline", model.nameOf(pipeline));
  const BatchContext context = replayer.contextOf(api::firstHandleOf(object->creation));
  const ReplayDevice& device = context.device;
  if (!device.offer.enables("VK_KHR_pipeline_executable_properties") || !device.offer.enables("pipelineExecutableInfo"))
    return {text("{} lacks VK_KHR_pipeline_executable_properties.", api::fixedText(device.properties.deviceName))};

  ShaderVariant variant(
      context.objects, [](spirv::Module&, api::Id) {},
      VK_PIPELINE_CREATE_CAPTURE_STATISTICS_BIT_KHR | VK_PIPELINE_CREATE_CAPTURE_INTERNAL_REPRESENTATIONS_BIT_KHR);
  const LiveObjects::Using scope(context.objects, &variant);
  const VkPipelineInfoKHR whole{VK_STRUCTURE_TYPE_PIPELINE_INFO_KHR, nullptr,
                                context.objects.get<VkPipeline>(VK_OBJECT_TYPE_PIPELINE, pipeline)};

  DriverAnswer answer;
  for (const auto& given : list<api::GetPipelineExecutablePropertiesKHR, VkPipelineExecutablePropertiesKHR>(
           device, whole, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_PROPERTIES_KHR)) {
    const VkPipelineExecutableInfoKHR one{VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_INFO_KHR, nullptr, whole.pipeline,
                                          static_cast<uint32_t>(answer.executables.size())};
    Executable executable{std::string(api::fixedText(given.name)), std::string(api::fixedText(given.description)),
                          given.stages, given.subgroupSize};
    for (const auto& statistic : list<api::GetPipelineExecutableStatisticsKHR, VkPipelineExecutableStatisticKHR>(
             device, one, VK_STRUCTURE_TYPE_PIPELINE_EXECUTABLE_STATISTIC_KHR))
      executable.statistics.push_back(describe(statistic));
    executable.representations = representationsOf(device, one);
    answer.executables.push_back(std::move(executable));
  }
  if (answer.executables.empty()) answer.unavailable = "The driver lists no executables for this pipeline.";
  return answer;
}

}  // namespace vkscope::engine
