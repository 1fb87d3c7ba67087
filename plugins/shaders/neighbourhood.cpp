#include "plugins/shaders/neighbourhood.h"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>

#include "replay/base/error.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/workgroup_size.h"

namespace vkscope::plugins::shaders {
namespace {

using Thread = engine::Threads::Thread;

// As in spirv::Identity.
constexpr size_t kPrimitive = 2, kSamples = 3;
// A longer row is wrapped.
constexpr uint32_t kLongestRow = 16;
// Of a patch's control points and a geometry shader's invocations, on any device.
constexpr uint32_t kMostInvocations = 256;

uint32_t rowFor(uint64_t count) {
  return static_cast<uint32_t>(
      count <= kLongestRow ? count : std::bit_ceil(static_cast<uint64_t>(std::ceil(std::sqrt(double(count))))));
}

}  // namespace

Neighbourhood::Neighbourhood(const Choice& choice, std::vector<spirv::Identity> runs, size_t run, bool knowsPrimitives,
                             uint32_t side)
    : choice_(choice),
      runs_(std::move(runs)),
      own_(runs_.at(run)),
      ordinal_(std::count(runs_.begin(), runs_.begin() + ptrdiff_t(run), own_)),
      knowsPrimitives_(knowsPrimitives) {
  std::copy_n(own_.begin(), first.size(), first.begin());
  const uint32_t half = side / 2;
  switch (choice.stage.stage) {
    case VK_SHADER_STAGE_VERTEX_BIT:
      // Whole rows, so that a column keeps its vertices from one choice to the next.
      first[0] = (own_[0] / half - std::min(own_[0] / half, half / 2)) * half;
      extent[0] = half * half;
      width = half;
      title = text("Vertices from {}, instance {}", first[0], own_[1]);
      break;
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT:
    case VK_SHADER_STAGE_GEOMETRY_BIT:
      surround(0, half);
      first[1] = 0;
      extent[1] = kMostInvocations;
      width = half;
      title = text("Primitives from {}, a row for each invocation", first[0]);
      break;
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT:
      first[1] = first[2] = 0;
      extent[1] = extent[2] = UINT32_MAX;
      title = text("The vertices of patch {}", own_[0]);
      break;
    case VK_SHADER_STAGE_COMPUTE_BIT:
    case VK_SHADER_STAGE_TASK_BIT_EXT:
    case VK_SHADER_STAGE_MESH_BIT_EXT: fillWorkgroup(); break;
    default:
      surround(0, side);
      surround(1, side);
      width = side;
      title = text("Launches from {}, {}", first[0], first[1]);
      if (choice.stage.stage != VK_SHADER_STAGE_FRAGMENT_BIT) break;
      first[kPrimitive] = 0;
      extent[kPrimitive] = UINT32_MAX;
      height = side;
      title = text("Pixels from {}, {}", first[0], first[1]);
  }
}

void Neighbourhood::surround(size_t part, uint32_t count) {
  first[part] = own_[part] - std::min(own_[part], count / 2);
  extent[part] = count;
}

// Its layers lie one below another.
void Neighbourhood::fillWorkgroup() {
  const model::ShaderStage& stage = choice_.stage;
  extent = spirv::workgroupSizeOf(stage.code, model::executionModelOf(stage.stage).value_or(SpvExecutionModelGLCompute),
                                  stage.entryPoint, model::specialisationOf(stage));
  if (std::ranges::count(extent, 0U))
    fail(ErrorCode::Unsupported, "the size of the workgroups of {} cannot be worked out", choice_.id);
  for (size_t axis = 0; axis < first.size(); ++axis) first[axis] -= own_[axis] % extent[axis];
  width = extent[1] > 1 || extent[2] > 1 ? extent[0] : rowFor(extent[0]);
  title = text("Workgroup {}, {}, {}", first[0] / extent[0], first[1] / extent[1], first[2] / extent[2]);
}

Neighbourhood::Cell Neighbourhood::cellOf(const Thread& thread) const {
  const protocol::ShaderInvocation about = choice_.describe(thread.record.identity, knowsPrimitives_);
  protocol::ShaderChoice again{.stage = choice_.id};
  again.pixel = about.pixel;
  again.vertex = about.vertex;
  again.instance = about.instance;
  again.invocation = about.invocation;
  if (!about.pixel) again.primitive = about.primitive;
  return {
      {.title = about.title, .choice = again, .ran = thread.record.ran != 0}, &thread, thread.record.identity == own_};
}

// The chosen fragment's own primitive and samples where they cover the pixel, and otherwise what is on top.
Neighbourhood::Cell Neighbourhood::chooseFragment(Rivals rivals) const {
  const auto favourite = [&] {
    std::vector<protocol::ShaderInvocation> all;
    for (const Thread* each : rivals)
      all.emplace_back(choice_.describe(each->record.identity, knowsPrimitives_)).discards = each->record.discards != 0;
    return rivals[choice_.favourite(all)];
  };
  const auto prefer = [&](const auto& fits) {
    if (std::ranges::any_of(rivals, fits)) std::erase_if(rivals, [&](const Thread* each) { return !fits(each); });
  };
  std::ranges::stable_sort(rivals, {}, [](const Thread* each) { return each->record.identity[kPrimitive]; });
  const Rivals all = rivals;
  const Thread* onTop = favourite();
  prefer([&](const Thread* each) { return each->record.identity[kPrimitive] == own_[kPrimitive]; });
  prefer([&](const Thread* each) { return (each->record.identity[kSamples] & own_[kSamples]) != 0; });
  prefer([&](const Thread* each) { return each->record.identity == own_; });
  const Thread* chosen = favourite();
  Cell cell = cellOf(*chosen);
  if (chosen != onTop && cell.described.choice)
    cell.described.choice->run = static_cast<uint32_t>(std::ranges::find(all, chosen) - all.begin());
  return cell;
}

Neighbourhood::Cell Neighbourhood::chooseInOrder(const Rivals& rivals) const {
  const size_t ordinal = std::min(ordinal_, rivals.size() - 1);
  Cell cell = cellOf(*rivals[ordinal]);
  std::optional<protocol::ShaderChoice>& again = cell.described.choice;
  if (again && ordinal) again->run = static_cast<uint32_t>(ordinal);
  if (!again || choice_.stage.stage != VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT) return cell;
  const auto run = std::ranges::find(runs_, cell.thread->record.identity);
  again->run = static_cast<uint32_t>(run - runs_.begin());
  if (run == runs_.end()) again.reset();
  return cell;
}

std::vector<Neighbourhood::Cell> Neighbourhood::arrange(const engine::Threads& found, const std::string& node,
                                                        std::vector<std::string>& warnings) {
  const VkShaderStageFlagBits stage = choice_.stage.stage;
  const bool isFragment = stage == VK_SHADER_STAGE_FRAGMENT_BIT;
  const bool isTessellated = stage == VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT;
  // Row after row. A patch's vertices have only an order.
  std::map<spirv::Identity, Rivals> places;
  for (const Thread& each : found.threads) {
    const spirv::Identity& id = each.record.identity;
    places[isTessellated ? id : spirv::Identity{isFragment ? 0 : id[2] - first[2], id[1] - first[1], id[0] - first[0]}]
        .push_back(&each);
  }
  if (isTessellated) width = std::max(rowFor(places.size()), 1U);

  std::vector<Cell> cells;
  bool differ = false;
  for (const auto& [place, rivals] : places) {
    const uint64_t index =
        isTessellated ? cells.size() : (((uint64_t{place[0]} * extent[1]) + place[1]) * extent[0]) + place[2];
    protocol::ShaderThread& thread =
        cells.emplace_back(isFragment ? chooseFragment(rivals) : chooseInOrder(rivals)).described;
    thread.x = static_cast<uint32_t>(index % width);
    thread.y = static_cast<uint32_t>(index / width);
    if (thread.choice) thread.choice->node = node;
    height = std::max(height, thread.y + 1);
    for (const Thread* each : rivals)
      differ |= each->words != rivals[0]->words || each->record.ran != rivals[0]->record.ran;
  }
  if (differ && !isFragment)
    warnings.emplace_back(
        "Several invocations have one id, and differ. Each cell shows one, by the order in which they began.");
  if (found.leftOut)
    warnings.push_back(text("{} more invocations lie in this window, and are left out.", found.leftOut));
  return cells;
}

}  // namespace vkscope::plugins::shaders
