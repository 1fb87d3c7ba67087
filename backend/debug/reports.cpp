// The commands about the trace as a whole: times, dependencies, memory, insights, another trace, and the device.
#include <algorithm>
#include <charconv>
#include <cmath>
#include <filesystem>

#include "backend/cli/diff.h"
#include "backend/cli/memory_report.h"
#include "backend/cli/profile_report.h"
#include "backend/cli/typed_words.h"
#include "backend/cli/wording.h"
#include "backend/cli/written_text.h"
#include "backend/debug/debugger.h"
#include "protocol/members.h"
#include "protocol/parts/dependencies.h"
#include "protocol/parts/insights.h"
#include "replay/base/error.h"
#include "replay/base/joined.h"

namespace vkscope::debug {
namespace {

constexpr uint64_t kFewRows = 10;

void printLinesUnder(Debugger& debugger, const std::optional<std::string>& node, std::optional<uint64_t> limit) {
  std::fflush(stdout);
  try {
    const protocol::LineCosts costs = debugger.link.call<protocol::GetLineCosts>({.node = node, .limit = limit});
    cli::printLines(debugger.out, costs, costs.notes);
  } catch (const Error& error) {
    if (error.code() == ErrorCode::Cancelled) throw;
    cli::printLines(debugger.out, std::nullopt, {text("There are no line costs: {}", error.what())});
  }
}

void profile(Debugger& debugger, const Words& words) {
  Link& link = debugger.link;
  if (words.has("--background")) {
    const auto status = link.call<protocol::StartProfile>({.afresh = words.has("--afresh")});
    return debugger.answer(protocol::encode(status),
                           [&] { debugger.hint("Profiling. `status` says how far it is, and `wait` waits."); });
  }
  const BrowseItem item = debugger.itemOf(words);
  if (words.has("--afresh") && !debugger.isGoingOn) link.call<protocol::ListPassTimes>({.afresh = true, .limit = 0});
  const std::optional<uint64_t> limit = words.limit(kFewRows);
  const bool isAction = item.node && debugger.itemAt("/api_calls/" + *item.node).actions.size() == 1;
  if (words.has("--lines")) {
    if (!debugger.json) return printLinesUnder(debugger, item.node, limit);
    return debugger.answer(protocol::encode(link.call<protocol::GetLineCosts>({.node = item.node, .limit = limit})),
                           {});
  }
  if (words.has("--pipelines")) {
    const auto pipelines = link.call<protocol::ListPipelineTimes>({.limit = limit});
    return debugger.answer(protocol::encode(pipelines), [&] { cli::printPipelines(debugger.out, pipelines); });
  }
  const std::string path = "/performance/" + item.node.value_or("");
  if (isAction) {
    debugger.perform({"info", path});
    if (!debugger.json && item.kind != "transfer") printLinesUnder(debugger, item.node, limit);
    return;
  }

  const auto page = link.call<protocol::BrowseList>({.path = path, .offset = words.offset(), .limit = limit});
  const bool isInPass = page.rows.empty() || page.rows[0].actions.front() != protocol::BrowseAction::Go;
  if (words.has("--counters")) {
    const auto table = link.call<protocol::ListCounters>(
        {.rows = isInPass ? protocol::CounterRows::Commands : protocol::CounterRows::Passes,
         .node = item.node,
         .sortBy = "time",
         .limit = limit});
    std::vector<std::string> listed;
    listed.reserve(table.rows.size());
    for (const protocol::CounterRow& row : table.rows) listed.push_back("/performance/" + row.path);
    debugger.number(listed, 0);
    return debugger.answer(protocol::encode(table), [&] { cli::printCounters(debugger.out, table); });
  }
  std::vector<std::string> paths;
  paths.reserve(page.rows.size());
  for (const BrowseItem& row : page.rows) paths.push_back(row.path);
  debugger.number(paths, words.offset());
  const bool isFirst = !debugger.isGoingOn;
  debugger.answer(protocol::encode(page), [&] {
    if (isFirst) debugger.printHeading(page.item);
    debugger.printRows(page.rows, words.offset(), false);
    if (!isFirst) return;
    for (const std::string& note : page.notes) debugger.hint(note);
  });
  debugger.cutOff(words, {path}, words.offset() + page.rows.size(), page.total);
  if (debugger.json || !isFirst) return;
  if (isInPass && !page.rows.empty()) return printLinesUnder(debugger, item.node, limit);
  debugger.hint(
      "`profile N` gives a pass's commands and shader lines. `diff FILE` says what is slower than in another trace.");
}

void dependencies(Debugger& debugger, const Words& words) {
  const BrowseItem item = debugger.itemOf(words);
  const protocol::DependencyGraph graph =
      debugger.link.call<protocol::GetDependencyGraph>({.probe = words.has("--probe")});
  const bool isResource = item.kind == "image" || item.kind == "buffer" || item.kind == "structure";
  const auto isHere = [&](const std::string& pass) {
    return !isResource && item.node &&
           ((pass + "/").starts_with(*item.node + "/") || item.node->starts_with(pass + "/"));
  };
  std::vector<protocol::DependencyEdge> edges;
  for (const protocol::DependencyEdge& edge : graph.edges)
    if ((edge.kind != protocol::DependencyKind::Order || words.has("--order")) &&
        (isResource ? edge.resourceId == item.resource : !item.node || isHere(edge.from) || isHere(edge.to)))
      edges.push_back(edge);
  const uint64_t begin = std::min<uint64_t>(words.offset(), edges.size());
  const uint64_t end = begin + std::min<uint64_t>(words.limit(kPageRows).value_or(edges.size()), edges.size() - begin);

  const auto labelOf = [&](const std::string& pass) {
    return cli::shortName(debugger.itemAt("/performance/" + pass).label);
  };
  std::vector<std::string> idle;
  for (const protocol::DependencyNode& node : graph.nodes) {
    if (!node.reachesOutput && !isResource && (!item.node || isHere(node.path)) &&
        !std::ranges::count(idle, node.label))
      idle.push_back(node.label);
  }
  std::vector<std::string> paths;
  std::vector<std::string> encoded;
  std::vector<Row> rows{cli::faint({"", "From", "To", "Kind", "Through"})};
  for (uint64_t at = begin; at < end; ++at) {
    const protocol::DependencyEdge& edge = edges[at];
    const bool isHazard = edge.kind == protocol::DependencyKind::Hazard;
    paths.push_back("/commands/" + (isHere(edge.from) ? edge.to : edge.from));
    encoded.push_back(protocol::encode(edge).text);
    rows.push_back(
        {{std::to_string(at + 1), Style::Faint},
         {labelOf(edge.from), isHere(edge.from) ? Style::Faint : Style::Plain},
         {labelOf(edge.to), isHere(edge.to) ? Style::Faint : Style::Plain},
         {text("{}{}", edge.may ? "possible " : "", nameOf(edge.kind)), isHazard ? Style::Bad : Style::Plain},
         joined({edge.resource.value_or(""), edge.history == true ? "from an earlier frame" : "",
                 edge.wraps == true ? "if the frame repeats" : "", isHazard ? edge.explanation : ""},
                "; ")});
  }
  debugger.number(paths, begin);
  debugger.answer(
      protocol::objectOf({{"edges", {"[" + joined(encoded, ",") + "]"}}, {"total", {std::to_string(edges.size())}}}),
      [&] {
        if (!debugger.isGoingOn) debugger.printHeading(item);
        edges.empty() ? debugger.out.line({"No data passes between it and another pass."})
                      : debugger.out.table("rllll", rows);
        if (debugger.isGoingOn) return;
        if (!idle.empty()) debugger.out.line({{"Reaches no output: " + joined(idle), Style::Warning}});
        if (!paths.empty()) debugger.hint("`go N` goes to a row's other pass, or else to its first.");
      });
  debugger.cutOff(words, {item.path}, end, edges.size());
}

void memory(Debugger& debugger, const Words& words) {
  Link& link = debugger.link;
  const std::optional<uint64_t> limit = words.has("--all") ? std::nullopt : std::optional(kFewRows);
  const std::string filter = joined(words.operands, " ");
  const std::optional<bool> used = words.has("--unused") ? std::optional(false) : std::nullopt;
  auto list = link.call<protocol::ListMemoryResources>({.filter = filter, .used = used, .limit = limit});
  auto allocations = link.call<protocol::ListMemoryAllocations>({.filter = filter, .used = used, .limit = limit});
  const protocol::MemoryReport report{
      .resources = std::move(list.resources),
      .total = list.total,
      .totals = link.call<protocol::GetMemoryTotals>({}),
      .allocations = std::move(allocations.allocations),
      .timeline = link.call<protocol::GetMemoryTimeline>({}),
      .lifetimes =
          link.call<protocol::ListMemoryLifetimes>({.filter = filter, .used = used, .limit = limit}).lifetimes};
  debugger.answer(protocol::encode(report), [&] {
    cli::printMemoryReport(debugger.out, report, {list.kept, allocations.total, limit.value_or(UINT64_MAX)}, {});
  });
}

void prove(Debugger& debugger, const Words& words) {
  const BrowseItem item = debugger.itemOf(words);
  const bool measure = words.has("--time");
  if (item.insight) {
    const protocol::Insight insight =
        debugger.link.call<protocol::ProveInsight>({.id = *item.insight, .measure = measure});
    if (insight.status == protocol::InsightStatus::Withdrawn && debugger.mark.path == item.path)
      debugger.mark.path = "/insights";
    return debugger.answer(protocol::encode(insight), [&] {
      debugger.out.line({insight.message});
      debugger.out.line({{insight.proof ? insight.proof->message : insight.whyUnproved.value_or(""), Style::Strong}});
      if (const auto time = insight.proof ? insight.proof->time : std::nullopt)
        debugger.out.line({time->withinNoise ? "The change in time is within the noise."
                                             : text("It {} {}.", time->savedNs < 0 ? "costs" : "saves",
                                                    humanTime(std::abs(static_cast<double>(time->savedNs))))});
    });
  }
  debugger.link.call<protocol::ListInsights>(
      {.prove = true, .measure = measure, .rule = words.text("--rule"), .limit = 0});
  if (debugger.mark.path.starts_with("/insights")) debugger.mark.path = "/insights";
  debugger.perform({"list", "/insights"});
}

void diff(Debugger& debugger, const Words& words) {
  if (words.operands.empty())
    fail(ErrorCode::InvalidParams, "diff needs another trace's file, as in \"diff before.vkscope\"");
  cli::DiffOptions wanted{.difference = words.text("--difference"),
                          .noReplay = words.has("--no-replay"),
                          .noTime = words.has("--no-time"),
                          .all = words.has("--all")};
  if (const auto typed = words.text("--tolerance")) {
    const char* const end = typed->data() + typed->size();
    const auto [stop, error] = std::from_chars(typed->data(), end, wanted.tolerance);
    if (error != std::errc{} || stop != end || !std::isfinite(wanted.tolerance) || wanted.tolerance < 0)
      fail(ErrorCode::InvalidParams, "--tolerance must be a number from 0 up, not \"{}\"", *typed);
  }
  Link& link = debugger.link;
  const std::string file = joined(words.operands, " ");
  if (wanted.difference)
    for (const std::string& trace : {link.trace.path, file}) cli::checkDifferenceTarget(*wanted.difference, trace);
  // As it is shared, it is closed when this client leaves, and until then another comparison finds it open.
  const std::string other =
      link.call<protocol::OpenTrace>(
              {.path = std::filesystem::absolute(file), .device = link.trace.device, .shared = true})
          .trace;
  const protocol::ComparisonReport report =
      cli::compareTraces(cli::CompareCalls(link), other, link.trace.trace, wanted);
  debugger.hasFound |= report.verdict != "same";
  debugger.answer(protocol::encode(report), [&] {
    debugger.hint(text("A is {}, and B is this trace. `go` takes B's paths.", file));
    cli::printComparison(report, wanted);
  });
  debugger.warn(report.notes);
}

std::string verdictOf(const protocol::Verification& found) {
  switch (found.verdict) {
    case protocol::Verdict::Identical: return "identical to what the program produced";
    case protocol::Verdict::WithinTolerance: return "within the tolerance of what the program produced";
    case protocol::Verdict::Mismatch: return "NOT what the program produced; `vkscope replay FILE` says where";
    case protocol::Verdict::Unverified: return "nothing could be compared with what the program produced";
    default: return "the validation layer reported errors";
  }
}

void status(Debugger& debugger, const Words&) {
  Link& link = debugger.link;
  const std::optional<std::string> loading = link.loading();
  const protocol::LastReplay last = link.call<protocol::GetLastReplay>({});
  const protocol::ProfileStatus profile = link.call<protocol::GetProfileStatus>({});
  const auto& verified = last.verification;
  const std::string state = loading ? "loading" : verified ? "ready" : link.loadingFailure() ? "failed" : "unchecked";
  debugger.answer(
      protocol::objectOf({{"trace", protocol::quote(link.trace.path)},
                          {"session", debugger.session ? protocol::quote(*debugger.session) : protocol::Json{}},
                          {"path", protocol::quote(debugger.mark.path)},
                          {"device", protocol::quote(state)},
                          {"replay", protocol::encode(last)},
                          {"profile", protocol::encode(profile)}}),
      [&] {
        std::vector<Row> rows;
        const auto add = [&](const char* name, const std::string& value, Style style = Style::Plain) {
          rows.push_back({{name, Style::Faint}, {value, style}});
        };
        add("Trace", link.trace.path);
        if (debugger.session) add("Session", *debugger.session);
        add("Place", debugger.mark.path);
        if (verified) {
          add("Device", verified->device.name + ", ready");
          add("Replay", verdictOf(*verified),
              verified->verdict == protocol::Verdict::Mismatch ? Style::Bad : Style::Plain);
        } else if (loading) {
          add("Device", text("loading, {}; browsing works meanwhile, and `wait` waits", *loading));
        } else if (link.loadingFailure()) {
          add("Device", *link.loadingFailure(), Style::Bad);
        } else {
          add("Replay", "not checked yet; `wait` replays the trace and compares it with what the program produced");
        }
        add("Profile",
            profile.state == protocol::ProfileState::None
                ? "none; `profile` measures one"
                : joined({std::string(nameOf(profile.state)),
                          profile.percentage ? text("{}%", *profile.percentage) : "", profile.message.value_or("")},
                         ", "));
        if (const auto& invocation = debugger.mark.invocation) add("Debugging", invocation->node);
        debugger.out.table("ll", rows);
      });
}

void wait(Debugger& debugger, const Words& words) {
  Link& link = debugger.link;
  link.beginLoading();
  link.awaitLoading();
  if (link.loadingFailure()) fail(ErrorCode::Device, "{}", *link.loadingFailure());
  while (link.call<protocol::GetProfileStatus>({}).state == protocol::ProfileState::Running) link.pause();
  const auto verified = link.call<protocol::GetLastReplay>({}).verification;
  debugger.hasFound |= verified && verified->verdict == protocol::Verdict::Mismatch;
  status(debugger, words);
}

}  // namespace

CommandGroup reportCommands() {
  return {
      "The whole trace",
      {{"profile [PLACE]",
        "List passes by their time; of a pass, its commands and shader lines",
        "It measures first if need be. Each time is a median, with its interval and its share of the list.",
        profile,
        {{"--lines", "", "Only the costliest shader lines"},
         {"--pipelines", "", "Times by pipeline, over the whole trace"},
         {"--counters", "", "Vertices, invocations, overdraw and traffic"},
         {"--afresh", "", "Measure again"},
         {"--background", "", "Only start measuring"}},
        true},
       {"deps [PLACE]",
        "List what feeds a pass and what it feeds, or a resource's flow",
        "",
        dependencies,
        {{"--order", "", "Also waits that carry no data"},
         {"--probe", "", "Replay to see which array elements and addresses are used"}},
        true,
        {"dependencies"}},
       {"memory [WORDS]",
        "Show resources, allocations and lifetimes, or those with these words",
        "",
        memory,
        {{"--unused", "", "Only what the captured work never reaches"}, {"--all", "", "Show every row"}}},
       {"prove [PLACE]",
        "Try an insight's fix; elsewhere, run every rule on the device",
        "",
        prove,
        {{"--rule", "ID", "Only this rule, such as invisible-draw"}, {"--time", "", "Also measure what a fix saves"}}},
       {"diff FILE",
        "Say what has changed since another trace, and what has become slower",
        "",
        diff,
        {{"--tolerance", "CHANGE", "Overlook changes of a channel or a float up to this"},
         {"--difference", "OUT.png", "Save a picture of the first output that differs"},
         {"--no-replay", "", "Compare only commands and resources"},
         {"--no-time", "", "Do not compare times"},
         {"--all", "", "Cut no list short"}}},
       {"status", "Say where you are, and how far the device and the profile are", "", status},
       {"wait", "Wait until the device has replayed and checked the trace, and any profile is done", "", wait}}};
}

}  // namespace vkscope::debug
