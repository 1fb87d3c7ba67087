// What `browse/info` says of each place.
#include <algorithm>

#include "plugins/browse/browser.h"
#include "protocol/members.h"
#include "protocol/parts/insights.h"
#include "protocol/parts/pipeline_objects.h"
#include "replay/base/joined.h"
#include "replay/base/units.h"

namespace vkscope::plugins::browse {
namespace {

// Leaves out what has no value.
struct Facts {
  std::vector<protocol::BrowseFact> all;
  std::string group;

  void add(std::string name, const std::optional<std::string>& value) {
    if (value && !value->empty()) all.push_back({group, std::move(name), *value});
  }
};

void addSummary(Facts& facts, const protocol::Summary& summary) {
  facts.add("Program", summary.program);
  facts.add("Captured", summary.scope + (summary.cutShort ? ", cut short" : ""));
  for (const protocol::CapturedDevice& device : summary.devices)
    facts.add("Device", joined({device.name, device.driver}));
  if (const auto& preview = summary.preview)
    facts.add(preview->presented ? "Last presented" : "Last written",
              text("@{} {}", preview->resourceId, preview->resource == preview->resourceId ? "" : preview->resource));
  facts.add("Memory",
            text("{} in {}", humanBytes(summary.memory.total.bytes), counted(summary.memory.total.count, "resource")));
  for (const std::string& note : summary.notes) facts.add("Note", note);
}

void addCall(Facts& facts, const protocol::NodeDetails& details) {
  if (!details.call) return;
  facts.group = details.call->name;
  for (const auto& [name, value] : protocol::leavesOf(details.call->arguments)) facts.add(name, value);
}

void addStack(Facts& facts, const protocol::NodeDetails& details) {
  facts.group = "Called from";
  for (const protocol::StackFrame& frame : details.stack.value_or(std::vector<protocol::StackFrame>()))
    facts.add(frame.function, frame.file.empty() ? frame.module : text("{}:{}", frame.file, frame.line));
}

void addBound(Facts& facts, const std::vector<Bound>& all) {
  for (const Bound& each : all) {
    facts.group = each.title;
    if (const auto& item = each.item) {
      const bool isShader = item->kind == protocol::BoundKind::Shader;
      facts.add(isShader ? "shader" : each.name,
                joined({item->resource.value_or(""), isShader ? item->name : summaryOf(*item, each.set)}));
    }
    addBound(facts, each.children);
  }
}

void addBinding(Facts& facts, const protocol::BoundItem& item) {
  facts.add("Slot", item.slot);
  facts.add("Name", item.name);
  facts.add("Type", item.type);
  facts.add("Value", item.value);
  facts.add("Problem", item.problem);
  facts.add("Resource", item.resource);
  if (item.offset) facts.add("Offset", std::to_string(*item.offset));
  if (item.size) facts.add("Size", humanBytes(*item.size));
  facts.add("Subresource", item.subresource);
  facts.add("Layout", item.layout);
  facts.add("Sampler", item.sampler);
  if (item.access) facts.add("Access", std::string(nameOf(*item.access)));
}

void addProperties(Facts& facts, Context& context, const std::string& object) {
  facts.group = "Created with";
  std::vector<std::string> names;
  std::vector<uint32_t> toggled;
  protocol::PropertyList list;
  for (size_t opened = SIZE_MAX; opened != toggled.size();) {
    opened = toggled.size();
    list = context.call<protocol::GetProperties>({.object = object, .toggled = toggled});
    for (const protocol::PropertyRow& row : list.rows)
      if (row.open == false && !std::ranges::count(toggled, row.id)) toggled.push_back(row.id);
  }
  for (const protocol::PropertyRow& row : list.rows) {
    names.resize(row.depth);
    names.push_back(row.name);
    facts.add(joined(names, "."), joined({row.value, row.note.value_or("")}));
  }
}

void addInsights(Facts& facts, Context& context, protocol::ListInsightsParams params) {
  constexpr uint64_t kMost = 5;
  params.limit = kMost;
  const protocol::InsightList list = context.call<protocol::ListInsights>(params);
  facts.group = list.total > kMost ? text("Insights: {} of {}; /insights has all", kMost, list.total) : "Insights";
  for (const protocol::Insight& each : list.insights) facts.add("/insights/" + nameOfInsight(each), each.message);
}

void addInsight(Facts& facts, const protocol::Insight& insight) {
  facts.add("Rule", text("{} ({})", insight.rule, nameOf(insight.category)));
  facts.add("Advice", insight.advice);
  if (insight.gpus != protocol::InsightGpus::All) facts.add("Applies to", text("{} GPUs", nameOf(insight.gpus)));
  if (insight.assumesRepeat) facts.add("Assumes", "that later frames are like these");
  if (const auto& saved = insight.saved)
    facts.add("Saves", text("{} of {}, {}", humanBytes(saved->bytes), nameOf(saved->kind), nameOf(saved->basis)));
  facts.add("Status",
            insight.proof ? insight.proof->message : joined({"advice", insight.whyUnproved.value_or("")}, ": "));
  facts.add("Cases", grouped(insight.count));
  facts.add("Pass", insight.passLabel);
  facts.add("Resource", insight.resource);
  if (insight.file) facts.add("Shader", text("{}:{}", *insight.file, insight.line.value_or(0)));
  if (insight.source) facts.add("Called from", text("{}:{}", insight.source->file, insight.source->line));
}

void addCounters(Facts& facts, const protocol::CounterDetail& detail) {
  for (const protocol::CounterComparison& each : detail.counters) {
    const auto spell = [&](double value) {
      if (each.counter.unit == protocol::CounterUnit::Nanoseconds) return humanTime(value);
      if (each.counter.unit == protocol::CounterUnit::Bytes) return humanBytes(static_cast<uint64_t>(value));
      return value == static_cast<double>(static_cast<uint64_t>(value)) ? grouped(static_cast<uint64_t>(value))
                                                                        : text("{:.2f}", value);
    };
    if (each.value && (each.value != 0.0 || each.median.value_or(0) != 0))
      facts.add(
          each.counter.label,
          joined({spell(*each.value), std::string(nameOf(each.counter.basis)),
                  each.median && each.median != each.value ? "the median of its like is " + spell(*each.median) : ""}));
  }
}

}  // namespace

std::vector<protocol::BrowseFact> Browser::facts(const Spot& spot) {
  Facts facts;
  const std::string node = tree_.path(spot.node);
  if (spot.section == Section::Performance) {
    const std::vector<protocol::TimeRow>& passes = passTimes(true).rows;
    if (const auto& profile = passTimes(true).profile) {
      facts.add("Device", profile->device + (profile->software ? ", whose times do not predict a GPU's" : ""));
      facts.add("Measured", text("{}, median of {}", nameOf(profile->mode), counted(profile->repeats, "run")));
      for (const std::string& missing : profile->missing) facts.add("Missing", missing);
    }
    const model::NodeKind kind = tree_[spot.node].kind;
    if (kind == model::NodeKind::Pass || tree_[spot.node].isLeaf()) {
      addCounters(facts, context_.call<protocol::GetCounterDetail>({.node = node}));
    } else {
      double sum = 0;
      for (const protocol::TimeRow& row : passes)
        if (node.empty() || row.path.starts_with(node + "/")) sum += static_cast<double>(row.timeNs);
      if (sum > 0) facts.add("Sum of its passes", humanTime(sum));
    }
  } else if (spot.node != model::kRoot && spot.below.empty()) {
    const protocol::NodeDetails details = context_.call<protocol::GetNode>({.node = node, .onlyProject = true});
    addCall(facts, details);
    if (spot.section == Section::Commands) addBound(facts, boundAt(spot.node));
    addStack(facts, details);
    addInsights(facts, context_, {.under = node});
  } else if (const Bound* bound = spot.node != model::kRoot ? boundOf(spot) : nullptr) {
    if (bound->item && bound->item->kind == protocol::BoundKind::Pipeline && bound->item->resourceId) {
      addProperties(facts, context_, *bound->item->resourceId);
    } else if (bound->item && bound->item->kind != protocol::BoundKind::Shader) {
      addBinding(facts, *bound->item);
      facts.add("Descriptor set", bound->set);
    } else {
      addBound(facts, {*bound});
    }
  } else if (spot.section == Section::Resources && spot.below.size() == 2) {
    facts.add("Uses", grouped(context_.call<protocol::ListUses>({.resource = spot.below[1], .limit = 0}).total));
    addProperties(facts, context_, spot.below[1]);
    if (spot.below[0] == "images" || spot.below[0] == "buffers")
      addInsights(facts, context_, {.resource = spot.below[1]});
  } else if (spot.section == Section::Insights && !spot.below.empty()) {
    addInsight(facts, insightOf(spot));
  } else if (spot.section == Section::Root) {
    addSummary(facts, context_.call<protocol::GetSummary>({.insights = false}));
  } else {
    facts.add("Rows", grouped(children(spot).size()));
  }
  return std::move(facts.all);
}

}  // namespace vkscope::plugins::browse
