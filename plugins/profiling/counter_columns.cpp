#include "plugins/profiling/counter_columns.h"

#include <algorithm>
#include <array>

#include "plugins/profiling/attachment_traffic.h"

namespace vkscope::plugins {
namespace {

using engine::Counter;
using engine::Measurement;
using protocol::CounterSet;
using protocol::CounterUnit;
using protocol::FigureBasis;

struct Counted {
  Counter counter;
  CounterSet set;
  const char* id;
  const char* label;
  const char* description;
};

constexpr std::array<Counted, engine::kCounterCount> kCounted{{
    {Counter::Vertices, CounterSet::Geometry, "vertices", "Vertices", "Vertices assembled, over all instances."},
    {Counter::Primitives, CounterSet::Geometry, "primitives", "Primitives", "Points, lines and triangles assembled."},
    {Counter::GeometryPrimitives, CounterSet::Geometry, "geometryPrimitives", "Geometry primitives",
     "Primitives that geometry shaders emitted."},
    {Counter::ClippingIn, CounterSet::Geometry, "clippingIn", "Clipping in", "Primitives that reached clipping."},
    {Counter::ClippingOut, CounterSet::Geometry, "clippingOut", "Clipping out", "Primitives that left clipping."},
    {Counter::TaskInvocations, CounterSet::Shaders, "taskInvocations", "Task invocations", "Runs of task shaders."},
    {Counter::MeshInvocations, CounterSet::Shaders, "meshInvocations", "Mesh invocations", "Runs of mesh shaders."},
    {Counter::VertexInvocations, CounterSet::Shaders, "vertexInvocations", "Vertex invocations",
     "Runs of vertex shaders. A vertex cache makes them fewer than the vertices."},
    {Counter::TessellationControlPatches, CounterSet::Shaders, "tessellationControlPatches", "Tessellation patches",
     "Patches that tessellation control shaders processed."},
    {Counter::TessellationEvaluationInvocations, CounterSet::Shaders, "tessellationEvaluationInvocations",
     "Tessellation invocations", "Runs of tessellation evaluation shaders."},
    {Counter::GeometryInvocations, CounterSet::Shaders, "geometryInvocations", "Geometry invocations",
     "Runs of geometry shaders."},
    {Counter::FragmentInvocations, CounterSet::Shaders, "fragmentInvocations", "Fragment invocations",
     "Runs of fragment shaders. A device may count helper invocations too."},
    {Counter::ComputeInvocations, CounterSet::Shaders, "computeInvocations", "Compute invocations",
     "Runs of compute shaders."},
    {Counter::SamplesPassed, CounterSet::Pixels, "samplesPassed", "Samples passed",
     "Samples that passed the depth and stencil tests."},
}};

// Most traces use none of these stages, and a column of zeros for each would bury the rest.
bool isRare(Counter counter) {
  return counter == Counter::GeometryPrimitives || counter == Counter::GeometryInvocations ||
         counter == Counter::TaskInvocations || counter == Counter::MeshInvocations ||
         counter == Counter::TessellationControlPatches || counter == Counter::TessellationEvaluationInvocations;
}

std::optional<double> real(std::optional<uint64_t> count) {
  return count ? std::optional(static_cast<double>(*count)) : std::nullopt;
}

}  // namespace

std::vector<CounterValues> standardCounters(const model::Model& model, const Profile& profile, CounterSet set,
                                            const std::vector<const Measurement*>& rows) {
  const model::Tree& tree = model.tree();
  const engine::Measurements& passes = profile.passes;
  std::vector<CounterValues> columns;
  const auto has = [&](CounterSet wanted) { return set == CounterSet::All || set == wanted; };
  const auto add = [&](protocol::CounterColumn described, const std::string& unavailable,
                       const std::function<std::optional<double>(const Measurement&)>& valueOf) {
    if (!unavailable.empty()) described.unavailable = unavailable;
    const bool addsUp = described.unit != CounterUnit::Ratio;
    CounterValues& column = columns.emplace_back(CounterValues{std::move(described), addsUp});
    for (const Measurement* row : rows) column.values.push_back(valueOf(*row));
  };
  std::map<model::NodeIndex, AttachmentTraffic> traffics;
  const auto trafficAround = [&](model::NodeIndex node) -> const AttachmentTraffic& {
    const auto [place, isNew] = traffics.try_emplace(passAround(tree, node));
    if (isNew) place->second = trafficOf(model, place->first);
    return place->second;
  };

  const bool shared = std::ranges::any_of(rows, [](const Measurement* row) { return row->timedAmong > 1; });
  add({"time", "Time",
       shared ? "The median of the repeats. Cheap neighbours in a long pass are timed together, and share that time."
              : "The median of the repeats.",
       CounterUnit::Nanoseconds, shared ? FigureBasis::Estimated : FigureBasis::Measured},
      passes.whyNoTimes, [&](const Measurement& row) {
        const std::optional<NodeTime> time = profile.timeOf(row);
        return time ? real(time->timeNs) : std::nullopt;
      });
  for (const Counted& each : kCounted) {
    const auto inUse = [&](const Measurement& pass) { return pass[each.counter].value_or(0) > 0; };
    const bool wanted = has(each.set) || (set == CounterSet::Pixels && each.counter == Counter::FragmentInvocations);
    if (!wanted || (isRare(each.counter) && std::ranges::none_of(passes.rows, inUse))) continue;
    add({each.id, each.label, each.description, CounterUnit::Count, FigureBasis::Counted},
        each.counter == Counter::SamplesPassed ? passes.whyNoSamplesPassed : passes.whyNoStatistics,
        [&](const Measurement& row) { return real(row[each.counter]); });
  }
  if (has(CounterSet::Pixels))
    add({"overdraw", "Overdraw", "Samples passed, for each sample of the render area.", CounterUnit::Ratio,
         FigureBasis::Counted},
        passes.whyNoSamplesPassed, [&](const Measurement& row) -> std::optional<double> {
          const std::optional<double> passed = real(row[Counter::SamplesPassed]);
          if (!passed || trafficAround(row.node).samples == 0) return std::nullopt;
          return *passed / static_cast<double>(trafficAround(row.node).samples);
        });
  const auto addBytes = [&](const char* id, const char* label, const char* verb, uint64_t AttachmentTraffic::* bytes) {
    add({id, label, text("Attachment bytes that a render pass {}, with no compression.", verb), CounterUnit::Bytes,
         FigureBasis::Estimated},
        "", [&](const Measurement& row) {
          return tree[row.node].pass == model::PassKind::Render ? real(trafficAround(row.node).*bytes) : std::nullopt;
        });
  };
  if (has(CounterSet::Memory)) {
    addBytes("bytesLoaded", "Bytes loaded", "loads", &AttachmentTraffic::loadedBytes);
    addBytes("bytesStored", "Bytes stored", "stores", &AttachmentTraffic::storedBytes);
  }
  return columns;
}

protocol::CounterColumn describeColumn(const CounterValues& column) {
  protocol::CounterColumn described = column.described;
  for (const std::optional<double>& value : column.values) {
    if (!value) continue;
    described.maximum = std::max(described.maximum.value_or(*value), *value);
    if (column.addsUp) described.sum = described.sum.value_or(0) + *value;
  }
  return described;
}

}  // namespace vkscope::plugins
