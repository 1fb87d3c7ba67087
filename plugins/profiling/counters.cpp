#include "plugins/profiling/counters.h"

#include <algorithm>
#include <numeric>
#include <set>

#include "plugins/profiling/counter_columns.h"
#include "plugins/profiling/profiler.h"
#include "plugins/profiling/shares.h"
#include "plugins/profiling/vendor_counters.h"
#include "plugins/sdk/csv.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/terms.h"
#include "protocol/spelling.h"

namespace vkscope::plugins {
namespace {

using engine::Measurement;
using model::NodeIndex;

struct Table {
  std::shared_ptr<const Profile> profile;
  std::vector<const Measurement*> rows;  // In execution order.
  std::vector<CounterValues> columns;
  std::vector<std::string> notes;
};

// The rows are the profile's.
Table tableOf(Context& context, Session& session, const std::shared_ptr<const Profile>& profile,
              protocol::CounterSet set, const std::vector<const Measurement*>& rows) {
  Table table{profile, rows, standardCounters(session.model(), *profile, set, rows), describeProfile(*profile).missing};
  if (set == protocol::CounterSet::Vendor) addVendorColumns(context, session, rows, table.columns, table.notes);
  return table;
}

// The passes, or the commands, that a request's `node` keeps.
std::vector<NodeIndex> nodesAt(Session& session, const std::string& path, bool commands) {
  const model::Tree& tree = session.model().tree();
  const Place place = findPlace(session, path);
  std::vector<NodeIndex> passes;
  if (place.pipeline) {
    if (commands) return place.pipeline->actions;
    for (const NodeIndex action : place.pipeline->actions) passes.push_back(passAround(tree, action));
  } else if (const NodeIndex around = passAround(tree, place.node); around != model::kRoot) {
    if (!commands) return {around};
    return commandsOf(tree, tree[place.node].kind == model::NodeKind::Group ? place.node : around);
  } else {
    NodeIndex part = place.node;
    do {
      for (NodeIndex index = part; index < tree[part].end; ++index)
        if (tree[index].kind == model::NodeKind::Pass) passes.push_back(passAround(tree, index));
      part = tree[part].continuation;
    } while (part != model::kRoot);
  }
  std::ranges::sort(passes);
  passes.erase(std::unique(passes.begin(), passes.end()), passes.end());
  if (!commands) return passes;
  std::vector<NodeIndex> all;
  for (const NodeIndex pass : passes) std::ranges::copy(commandsOf(tree, pass), std::back_inserter(all));
  return all;
}

Table measureTable(Context& context, Session& session, protocol::CounterSet set, const std::vector<NodeIndex>& nodes) {
  const model::Tree& tree = session.model().tree();
  std::set<NodeIndex> holding;
  for (const NodeIndex node : nodes)
    if (tree[node].isLeaf()) holding.insert(passAround(tree, node));
  const auto profile =
      Profiler::of(context, session).measure(context.beginLongWork(), {holding.begin(), holding.end()});

  std::unordered_map<NodeIndex, const Measurement*> commands;
  for (const NodeIndex pass : holding)
    if (const std::vector<Measurement>* rows = profile->findCommands(pass))
      for (const Measurement& row : *rows) commands[row.node] = &row;
  std::vector<const Measurement*> rows;
  for (const NodeIndex node : nodes)
    if (const Measurement* row = tree[node].isLeaf() ? commands[node] : profile->findPass(node)) rows.push_back(row);
  return tableOf(context, session, profile, set, rows);
}

// "Fragment invocations", "fragment-invocations" and "fragmentInvocations" are one name.
std::string plain(std::string_view name) {
  std::string letters = fold(name);
  std::erase_if(letters, [](char letter) { return letter == ' ' || letter == '-' || letter == '_'; });
  return letters;
}

std::vector<size_t> orderOf(const model::Tree& tree, const Table& table, const std::optional<std::string>& sortBy,
                            std::optional<bool> descending) {
  std::vector<size_t> order(table.rows.size());
  std::iota(order.begin(), order.end(), 0);
  if (!sortBy) {
    if (descending.value_or(false)) std::ranges::reverse(order);
    return order;
  }
  if (plain(*sortBy) == "label") {
    std::vector<std::string> labels;
    labels.reserve(order.size());
    for (const Measurement* row : table.rows) labels.push_back(fold(tree.label(row->node)));
    std::ranges::stable_sort(order, [&](size_t a, size_t b) {
      return descending.value_or(false) ? labels[b] < labels[a] : labels[a] < labels[b];
    });
    return order;
  }
  std::vector<std::string_view> ids{"label"};
  for (const CounterValues& column : table.columns) {
    if (plain(ids.emplace_back(column.described.id)) != plain(*sortBy)) continue;
    std::ranges::stable_sort(order, [&](size_t a, size_t b) {
      const std::optional<double>& first = column.values[a];
      const std::optional<double>& second = column.values[b];
      if (!first || !second) return first.has_value();
      return descending.value_or(true) ? *second < *first : *first < *second;
    });
    return order;
  }
  fail(ErrorCode::InvalidParams, "this set has no counter \"{}\" to sort by{}", *sortBy,
       protocol::suggestion(*sortBy, ids));
}

protocol::CounterRow describeRow(Session& session, NodeIndex node) {
  const model::Tree& tree = session.model().tree();
  protocol::CounterRow row{tree.path(node), tree.label(node), kindOfPass(tree, passAround(tree, node))};
  if (const Pipeline* pipeline = onlyPipelineOf(session, node)) {
    row.pipeline = pipeline->node.path;
    row.pipelineLabel = pipeline->node.label;
  }
  return row;
}

protocol::CounterTable listCounters(Context& context, const protocol::ListCountersParams& params) {
  Session& session = context.session(params.trace);
  std::vector<NodeIndex> nodes =
      nodesAt(session, params.node.value_or(""), params.rows == protocol::CounterRows::Commands);
  if (const Terms terms(params.filter.value_or(""), protocol::FilterMatch::All); !terms.empty())
    std::erase_if(nodes, [&](NodeIndex node) {
      const protocol::CounterRow row = describeRow(session, node);
      return !terms.matches(fold(text("{}\n{}\n{}", row.label, row.path, row.pipelineLabel.value_or(""))));
    });
  const Table table = measureTable(context, session, params.set, nodes);

  protocol::CounterTable described{.notes = table.notes};
  for (const CounterValues& column : table.columns) described.columns.push_back(describeColumn(column));
  for (const size_t index : orderOf(session.model().tree(), table, params.sortBy, params.descending)) {
    if (!onPage(params, described.total++)) continue;
    protocol::CounterRow& row = described.rows.emplace_back(describeRow(session, table.rows[index]->node));
    if (const std::optional<NodeTime> time = table.profile->timeOf(*table.rows[index])) {
      row.lowNs = time->lowNs;
      row.highNs = time->highNs;
    }
    for (const CounterValues& column : table.columns) row.cells.push_back({column.values[index]});
  }
  return described;
}

protocol::CsvText exportCounters(Context& context, const protocol::ExportCountersParams& params) {
  const protocol::CounterTable table = listCounters(context, {.trace = params.trace,
                                                              .rows = params.rows,
                                                              .node = params.node,
                                                              .set = params.set,
                                                              .filter = params.filter,
                                                              .sortBy = params.sortBy,
                                                              .descending = params.descending});
  CsvWriter csv;
  csv.text("path").text("label").text("kind").text("pipeline").text("timeNs").text("lowNs").text("highNs");
  for (size_t index = 1; index < table.columns.size(); ++index) csv.text(table.columns[index].id);
  csv.text("timeBasis").endRow();
  for (const protocol::CounterRow& row : table.rows) {
    csv.text(row.path).text(row.label).text(nameOf(row.kind)).text(row.pipelineLabel.value_or(""));
    csv.decimal(row.cells.front().value).number(row.lowNs).number(row.highNs);
    for (size_t index = 1; index < row.cells.size(); ++index) csv.decimal(row.cells[index].value);
    csv.text(nameOf(table.columns.front().basis)).endRow();
  }
  return {csv.contents()};
}

std::optional<double> valueAt(const Table& table, const CounterValues& column, NodeIndex node) {
  const auto row = std::ranges::find(table.rows, node, &Measurement::node);
  return row == table.rows.end() ? std::nullopt : column.values[row - table.rows.begin()];
}

std::optional<double> medianOf(const CounterValues& column) {
  std::vector<double> values;
  for (const std::optional<double>& value : column.values)
    if (value) values.push_back(*value);
  return values.empty() ? std::nullopt : std::optional(engine::spreadOf(values).median);
}

protocol::CounterDetail getDetail(Context& context, const protocol::GetCounterDetailParams& params) {
  Session& session = context.session(params.trace);
  const model::Tree& tree = session.model().tree();
  const NodeIndex pass = findPassAround(tree, params.node);
  const NodeIndex named = tree.find(params.node);
  const bool isCommand = tree[named].isLeaf() && tree[named].kind != model::NodeKind::Call;
  const NodeIndex node = isCommand ? named : pass;
  const Table passes = measureTable(context, session, params.set, allPasses(tree));
  const Table like = isCommand ? measureTable(context, session, params.set, commandsOf(tree, pass)) : passes;

  protocol::CounterDetail detail{tree.path(node), tree.label(node), tree.path(pass), tree.label(pass)};
  for (const CounterValues& column : like.columns) {
    protocol::CounterComparison& compared = detail.counters.emplace_back(protocol::CounterComparison{
        .counter = describeColumn(column), .value = valueAt(like, column, node), .median = medianOf(column)});
    compared.maximum = compared.counter.maximum;
    for (const CounterValues& ofPasses : passes.columns) {
      if (ofPasses.described.id != column.described.id) continue;
      if (isCommand) compared.pass = valueAt(passes, ofPasses, pass);
      compared.total = describeColumn(ofPasses).sum;
    }
  }
  return detail;
}

}  // namespace

void addCounterMethods(Methods& methods) {
  methods.add<protocol::ListCounters>(listCounters);
  methods.add<protocol::ExportCounters>(exportCounters);
  methods.add<protocol::GetCounterDetail>(getDetail);
}

}  // namespace vkscope::plugins
