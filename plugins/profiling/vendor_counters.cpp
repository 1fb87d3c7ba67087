#include "plugins/profiling/vendor_counters.h"

#include <array>
#include <numeric>
#include <set>

#include "plugins/profiling/profile.h"
#include "plugins/profiling/shares.h"
#include "protocol/parts/pipeline_statistics.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

using engine::DriverQuestion;
using model::NodeIndex;
using protocol::CounterScope;
using protocol::CounterUnit;

// A measurement takes as many replays for one command as for many, but each query takes memory on the device.
constexpr size_t kCommandsTogether = 4096;

// These are in the order of Vulkan's enumerants.
constexpr std::array kUnits{CounterUnit::Count, CounterUnit::Percentage,     CounterUnit::Nanoseconds,
                            CounterUnit::Bytes, CounterUnit::BytesPerSecond, CounterUnit::Kelvin,
                            CounterUnit::Watts, CounterUnit::Volts,          CounterUnit::Amps,
                            CounterUnit::Hertz, CounterUnit::Cycles};
constexpr std::array kStorages{"int32", "int64", "uint32", "uint64", "float32", "float64"};
constexpr std::array kScopes{CounterScope::CommandBuffer, CounterScope::RenderPass, CounterScope::Command};

template <class Table>
auto entryOf(const Table& table, size_t enumerant) {
  return table[enumerant < table.size() ? enumerant : 0];
}

protocol::VendorCounterList listOn(engine::Worker& worker, const Monitor& monitor) {
  const engine::DriverAnswer answer = worker.run({.driver = DriverQuestion{}}, monitor).driver;
  protocol::VendorCounterList list;
  if (!answer.unavailable.empty()) list.unavailable = answer.unavailable;
  std::map<std::string, size_t> namesakes;
  for (const engine::DriverCounter& counter : answer.counters) {
    const size_t number = ++namesakes[counter.name];
    list.counters.push_back({
        .id = number == 1 ? text("vendor:{}", counter.name) : text("vendor:{}#{}", counter.name, number),
        .name = counter.name,
        .category = counter.category,
        .description = counter.description,
        .uuid = counter.uuid,
        .unit = entryOf(kUnits, counter.unit),
        .storage = entryOf(kStorages, counter.storage),
        .scope = entryOf(kScopes, counter.scope),
        .slowsWork = (counter.flags & VK_PERFORMANCE_COUNTER_DESCRIPTION_PERFORMANCE_IMPACTING_BIT_KHR) != 0,
        .affectedByOtherWork = (counter.flags & VK_PERFORMANCE_COUNTER_DESCRIPTION_CONCURRENTLY_IMPACTED_BIT_KHR) != 0,
    });
  }
  return list;
}

CounterValues columnOf(const protocol::VendorCounterInfo& counter) {
  std::string description = counter.description;
  if (!description.empty() && !description.ends_with('.')) description += '.';
  if (counter.scope != CounterScope::Command) description += " The driver cannot measure it inside a render pass.";
  if (counter.slowsWork) description += " Recording it may slow the work.";
  if (counter.affectedByOtherWork) description += " Other work on the device may change it.";
  const CounterUnit unit = counter.unit;
  return {.described = {.id = counter.id,
                        .label = counter.name,
                        .description = description,
                        .unit = unit,
                        .basis = protocol::FigureBasis::Measured},
          // A fraction with no unit is a mean or a ratio.
          .addsUp = unit == CounterUnit::Nanoseconds || unit == CounterUnit::Bytes || unit == CounterUnit::Cycles ||
                    (unit == CounterUnit::Count && !counter.storage.starts_with("float"))};
}

// What one device has given. The lock is not held while it works, so a request that waits its turn can be cancelled.
struct Readings {
  std::mutex mutex;
  std::set<NodeIndex> asked;
  std::map<std::pair<NodeIndex, size_t>, double> values;  // By node and counter.

  bool has(NodeIndex node) {
    const std::scoped_lock lock(mutex);
    return asked.contains(node);
  }
};

struct VendorState {
  std::mutex mutex;
  std::weak_ptr<engine::Worker> worker;
  std::shared_ptr<Readings> readings;

  std::shared_ptr<Readings> of(const std::shared_ptr<engine::Worker>& current) {
    const std::scoped_lock lock(mutex);
    if (std::exchange(worker, current).lock() != current) readings = std::make_shared<Readings>();
    return readings;
  }
};

// Those of the pass, and of as many of the next ones as fit.
std::vector<NodeIndex> commandsFrom(const model::Tree& tree, NodeIndex first) {
  std::vector<NodeIndex> commands;
  for (const NodeIndex pass : allPasses(tree)) {
    if (pass < first) continue;
    const std::vector<NodeIndex> more = commandsOf(tree, pass);
    if (pass != first && commands.size() + more.size() > kCommandsTogether) break;
    commands.insert(commands.end(), more.begin(), more.end());
  }
  return commands;
}

// Every counter. It gives the reason when it cannot.
std::string measure(engine::Worker& worker, const Monitor& monitor, size_t counters, std::vector<NodeIndex> nodes,
                    Readings& readings) {
  DriverQuestion question{DriverQuestion::Kind::MeasureCounters, std::vector<uint32_t>(counters), std::move(nodes)};
  std::iota(question.counters.begin(), question.counters.end(), 0);
  const engine::DriverAnswer answer = worker.run({.driver = question}, monitor).driver;
  if (!answer.unavailable.empty()) return answer.unavailable;
  const std::scoped_lock lock(readings.mutex);
  readings.asked.insert(question.nodes.begin(), question.nodes.end());
  for (size_t counter = 0; counter < answer.values.size(); ++counter)
    for (size_t row = 0; row < answer.values[counter].nodes.size(); ++row)
      readings.values.try_emplace({answer.values[counter].nodes[row], counter}, answer.values[counter].values[row]);
  return {};
}

protocol::VendorCounterList listVendorCounters(Context& context, const protocol::ListVendorCountersParams& params) {
  const Session& session = context.session(params.trace);
  return listOn(*session.worker(), context.beginLongWork());
}

}  // namespace

void addVendorColumns(Context& context, Session& session, const std::vector<const engine::Measurement*>& rows,
                      std::vector<CounterValues>& columns, std::vector<std::string>& notes) {
  const Monitor& monitor = context.beginLongWork();
  const model::Tree& tree = session.model().tree();
  const std::shared_ptr<engine::Worker> worker = session.worker();
  const protocol::VendorCounterList list = listOn(*worker, monitor);
  const std::shared_ptr<Readings> readings = session.state<VendorState>().of(worker);
  std::string unavailable = list.unavailable.value_or("");
  for (const engine::Measurement* row : rows) {
    if (!unavailable.empty() || readings->has(row->node)) continue;
    unavailable = measure(*worker, monitor, list.counters.size(),
                          tree[row->node].isLeaf() ? commandsFrom(tree, passAround(tree, row->node)) : allPasses(tree),
                          *readings);
  }
  if (!unavailable.empty()) return notes.push_back("Vendor counters are unavailable. " + unavailable);

  const std::scoped_lock lock(readings->mutex);
  for (size_t counter = 0; counter < list.counters.size(); ++counter) {
    CounterValues& column = columns.emplace_back(columnOf(list.counters[counter]));
    for (const engine::Measurement* row : rows) {
      const auto found = readings->values.find({row->node, counter});
      column.values.push_back(found == readings->values.end() ? std::nullopt : std::optional(found->second));
    }
  }
}

void addVendorCounterMethods(Methods& methods) { methods.add<protocol::ListVendorCounters>(listVendorCounters); }

}  // namespace vkscope::plugins
