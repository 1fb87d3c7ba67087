#include "plugins/profiling/heat_subject.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "plugins/profiling/profile.h"
#include "plugins/sdk/pipelines.h"
#include "replay/model/lookup.h"
#include "replay/state/bindings.h"

namespace vkscope::plugins {
namespace {

using model::NodeIndex;
using spirv::HeatGrid;

}  // namespace

HeatSubject findHeatSubject(Session& session, const std::string& node, const std::optional<std::string>& pipeline) {
  const model::Tree& tree = session.model().tree();
  const std::string name = node.empty() ? "the trace" : node;
  std::vector<NodeIndex> actions = actionsAt(session, findPlace(session, node));
  const Pipeline* only = pipeline ? findPlace(session, *pipeline).pipeline : nullptr;
  if (pipeline && !only)
    fail(ErrorCode::InvalidParams, "\"{}\" is not a pipeline; group by \"pipeline\" to list them", *pipeline);
  if (actions.empty()) return {.reason = text("{} has no draw or dispatch, so there is nothing to map", name)};

  std::erase_if(actions, [&](NodeIndex each) { return only && session.state<Pipelines>().usedBy(each) != only; });
  if (actions.empty()) return {.reason = text("nothing in {} uses {}", name, *pipeline)};

  std::erase_if(actions, [&](NodeIndex each) {
    return state::bindPointOf(tree[each].call.call) == VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR;
  });
  if (actions.empty())
    return {.reason = text("{} only traces rays, and a heat map is of fragment or compute shaders", name)};

  const NodeIndex pass = passAround(tree, actions.back());
  const model::NodeKind kind = tree[actions.back()].kind;
  std::erase_if(actions, [&](NodeIndex each) {
    return each < pass || tree[each].kind != kind || passAround(tree, each) != pass;
  });
  return {pass, std::move(actions), kind == model::NodeKind::Draw};
}

std::optional<HeatGrid> gridOfAttachments(const model::Model& model, const HeatSubject& subject) {
  if (!subject.draws) return std::nullopt;
  const std::vector<model::Slot> slots = model::slotsAt(model, subject.actions.back());
  if (slots.empty()) return std::nullopt;
  // The render area lies inside every attachment.
  HeatGrid::Size extent{UINT32_MAX, UINT32_MAX, 1};
  for (const model::Slot& slot : slots) {
    const VkExtent3D size = model::texelLayout(*slot.image.resource, slot.image.subresource).extent;
    extent = {std::min(extent[0], size.width), std::min(extent[1], size.height), 1};
  }
  return HeatGrid::over(HeatGrid::Unit::Pixel, extent);
}

uint32_t pictureWidthOf(const HeatGrid& grid) {
  constexpr uint32_t kThinnest = 8;
  constexpr uint32_t kAlwaysReadable = 64;
  const uint32_t width = grid.cells[0];
  const uint32_t height = grid.cells[1] * grid.cells[2];
  const auto [shorter, longer] = std::minmax(width, height);
  if (grid.unit == HeatGrid::Unit::Pixel || longer <= kAlwaysReadable ||
      (longer <= HeatGrid::kLongestSide && longer <= shorter * kThinnest))
    return width;
  // Whole rows side by side, or a power of two, keep workgroups in columns.
  const auto wanted = static_cast<uint32_t>(std::sqrt(2.0 * grid.count()));
  return width <= wanted ? wanted / width * width : std::bit_ceil(static_cast<uint32_t>(std::sqrt(grid.count())));
}

}  // namespace vkscope::plugins
