#include "replay/engine/counter_probe.h"

#include <bit>

#include "replay/engine/program_queries.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;

constexpr uint32_t bitOf(Counter counter) { return 1U << static_cast<uint32_t>(counter); }

constexpr uint32_t kSamples = bitOf(Counter::SamplesPassed);
constexpr uint32_t kStatistics = kSamples - 1;
constexpr uint32_t kMesh = bitOf(Counter::TaskInvocations) | bitOf(Counter::MeshInvocations);
constexpr uint32_t kClipping = bitOf(Counter::ClippingIn) | bitOf(Counter::ClippingOut);
static_assert(bitOf(Counter::ComputeInvocations) == VK_QUERY_PIPELINE_STATISTIC_COMPUTE_SHADER_INVOCATIONS_BIT);
static_assert(bitOf(Counter::MeshInvocations) == VK_QUERY_PIPELINE_STATISTIC_MESH_SHADER_INVOCATIONS_BIT_EXT);

bool hasType(const model::Model& model, api::Id pool, VkQueryType type) {
  const state::Object* object = model.find(pool);
  const auto* creation = object ? object->creation.get<api::CreateQueryPool>() : nullptr;
  return creation && creation->pCreateInfo->queryType == type;
}

}  // namespace

bool countsStatistics(const ReplayDevice& device) { return device.features.pipelineStatisticsQuery; }
bool countsSamples(const ReplayDevice& device) { return device.features.occlusionQueryPrecise; }

CounterProbe::CounterProbe(const model::Model& model, std::span<Measurement> rows)
    : model_(model), copiedPools_(copiedQueryPools(model.tree())) {
  const model::Tree& tree = model.tree();
  std::vector<Taken> taken(tree.size());
  Taken now;
  for (NodeIndex index = 0; index < tree.size() && !copiedPools_.empty(); ++index) {
    if (const auto edge = queryEdgeOf(tree[index].call); edge && copiedPools_.contains(edge->pool)) {
      if (hasType(model, edge->pool, VK_QUERY_TYPE_PIPELINE_STATISTICS)) now.statistics = edge->begins;
      if (hasType(model, edge->pool, VK_QUERY_TYPE_OCCLUSION)) now.occlusion = edge->begins;
    }
    taken[index] = now;
  }
  for (Measurement& row : rows) plan(row, taken);
}

CounterProbe::Work CounterProbe::workOf(const model::Node& node) {
  if (node.kind != model::NodeKind::Draw && node.kind != model::NodeKind::Dispatch) return Work::None;
  const std::string_view name = api::callOf(node.call.call).name;
  if (name.starts_with("vkCmdDrawMeshTasks")) return Work::MeshDraw;
  if (node.kind == model::NodeKind::Draw) return Work::Draw;
  return name.starts_with("vkCmdDispatch") ? Work::Dispatch : Work::None;
}

// A render pass has its queries around it where one kind serves all its draws. Else its commands are added up.
void CounterProbe::plan(Measurement& row, const std::vector<Taken>& taken) {
  const model::Tree& tree = model_.tree();
  Taken any;
  std::set<Work> kinds;
  for (NodeIndex index = row.node; index < tree[row.node].end; ++index) {
    any = {any.statistics || taken[index].statistics, any.occlusion || taken[index].occlusion};
    if (const Work work = workOf(tree[index]); work != Work::None) kinds.insert(work);
  }
  if (tree[row.node].pass == model::PassKind::Render && kinds.size() <= 1) {
    wraps_[row.node] = {&row, kinds.empty() ? Work::Draw : *kinds.begin(), any};
    return;
  }
  for (NodeIndex index = row.node; index < tree[row.node].end; ++index)
    if (const Work work = workOf(tree[index]); work != Work::None) wraps_[index] = {&row, work, taken[index]};
}

ShaderVariant* CounterProbe::beforeAction(Recording& recording, NodeIndex action) {
  open(recording, action);
  return nullptr;
}

bool CounterProbe::takeCall(Recording& /*recording*/, NodeIndex call) {
  const std::optional<QueryEdge> edge = queryEdgeOf(model_.tree()[call].call);
  return edge && !copiedPools_.contains(edge->pool);
}

void CounterProbe::open(Recording& recording, NodeIndex node) {
  const auto found = wraps_.find(node);
  if (found == wraps_.end()) return;
  const Wrap& wrap = found->second;
  ReplayDevice& device = recording.context().device;
  const auto begin = [&](VkQueryPipelineStatisticFlags statistics) {
    const VkQueryType type = statistics ? VK_QUERY_TYPE_PIPELINE_STATISTICS : VK_QUERY_TYPE_OCCLUSION;
    QuerySlots& slots = slots_.try_emplace({&device, statistics}, device, type, statistics).first->second;
    const QuerySlots::Slot slot = slots.take(recording.views());
    queries_.push_back({wrap.row, &slots, slot, recording.views()});
    device.vk.call<api::CmdBeginQuery>(recording.commands(), slot.pool, slot.query,
                                       statistics ? 0U : VkFlags{VK_QUERY_CONTROL_PRECISE_BIT});
  };
  uint32_t& known = known_.try_emplace(wrap.row, kStatistics | kSamples).first->second;
  const auto lack = [&](uint32_t counters, const char* reason) {
    known &= ~counters;
    if (reason) wrap.row->whyNoCounters = reason;
  };
  constexpr const char* kTaken = "The program has a query of its own open here, whose result it copies to a buffer.";

  if (!countsStatistics(device) || wrap.taken.statistics) {
    lack(kStatistics, countsStatistics(device) ? kTaken : nullptr);
  } else if (wrap.work == Work::MeshDraw) {
    const bool countsMeshes = device.offer.enables("meshShaderQueries");
    lack(kClipping, "Vulkan does not count the clipping of mesh draws.");
    if (!countsMeshes) lack(kMesh, "The device lacks meshShaderQueries, and Vulkan does not count mesh clipping.");
    begin(bitOf(Counter::FragmentInvocations) | (countsMeshes ? kMesh : 0));
  } else {
    const uint32_t compute = bitOf(Counter::ComputeInvocations);
    begin(wrap.work == Work::Dispatch ? compute : compute - 1);
  }

  if (!countsSamples(device)) {
    lack(kSamples, nullptr);
  } else if (wrap.work != Work::Dispatch) {
    wrap.taken.occlusion ? lack(kSamples, kTaken) : begin(0);
  }
}

void CounterProbe::close(Recording& recording, NodeIndex node) {
  if (!wraps_.contains(node)) return;
  for (const Query& query : std::span(queries_).subspan(std::exchange(closed_, queries_.size())))
    recording.context().device.vk.call<api::CmdEndQuery>(recording.commands(), query.slot.pool, query.slot.query);
}

void CounterProbe::deliver() {
  for (const auto& [row, known] : known_)
    for (size_t counter = 0; counter < kCounterCount; ++counter)
      if (known & (1U << counter)) row->counters[counter] = 0;
  // With multiview, a driver shares the count among the views' queries as it likes.
  for (const Query& query : queries_) {
    const uint32_t counters = query.slots->statistics() ? query.slots->statistics() : kSamples;
    uint32_t left = 0;
    for (const uint64_t value : query.slots->read(query.slot, query.views)) {
      if (!left) left = counters;
      if (std::optional<uint64_t>& total = query.row->counters[std::countr_zero(left)]) *total += value;
      left &= left - 1;
    }
  }
}

}  // namespace vkscope::engine
