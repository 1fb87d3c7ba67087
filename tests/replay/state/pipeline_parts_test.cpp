#include "replay/state/pipeline_parts.h"

#include <doctest/doctest.h>

#include <map>

namespace vkscope::state {
namespace {

class LinkedPipelines final : public Objects {
 public:
  void add(Id id, const std::vector<Id>& libraries) {
    Pipeline& made = all_[id];
    for (const Id each : libraries) made.libraries.push_back(api::handleOf<VkPipeline>(each));
    made.linked = {VK_STRUCTURE_TYPE_PIPELINE_LIBRARY_CREATE_INFO_KHR, nullptr, static_cast<uint32_t>(libraries.size()),
                   made.libraries.data()};
    made.info.pNext = &made.linked;
    made.call.createInfoCount = 1;
    made.call.pCreateInfos = &made.info;
    made.object = {id, VK_OBJECT_TYPE_PIPELINE, 0, api::Record::of(made.call)};
  }

  const Object* find(Id id) const override { return all_.contains(id) ? &all_.at(id).object : nullptr; }

  std::vector<Id> partsOf(Id pipeline) const {
    std::vector<Id> ids;
    for (const Object* part : withLibraries(*this, {pipeline})) ids.push_back(part->id);
    return ids;
  }

 private:
  struct Pipeline {
    std::vector<VkPipeline> libraries;
    VkPipelineLibraryCreateInfoKHR linked{};
    VkGraphicsPipelineCreateInfo info{};
    api::CreateGraphicsPipelines call{};
    Object object;
  };
  std::map<Id, Pipeline> all_;
};

TEST_CASE("a pipeline's parts come once each, however a damaged trace links them") {
  LinkedPipelines pipelines;
  pipelines.add(1, {});
  pipelines.add(2, {1, 4, 99});
  pipelines.add(3, {1, 3});
  pipelines.add(4, {2, 3});
  CHECK(pipelines.partsOf(4) == std::vector<Id>{4, 2, 3, 1});
  CHECK(pipelines.partsOf(99).empty());

  // There are 2^60 ways from the last to the first.
  for (Id id = 5; id <= 64; ++id) pipelines.add(id, {id - 1, id - 1});
  CHECK(graphicsPartsOf(pipelines, {64}).size() == 64);
}

}  // namespace
}  // namespace vkscope::state
