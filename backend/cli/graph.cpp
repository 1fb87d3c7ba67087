#include <algorithm>
#include <map>

#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "protocol/parts/dependency_view.h"

namespace vkscope::cli {
namespace {

struct GraphOptions {
  std::optional<std::string> output;
  std::optional<std::string> mode;
  std::optional<std::string> filter;
  std::optional<std::string> leadingTo;
  std::optional<std::string> followingFrom;
  std::vector<std::string> open;
  std::vector<std::string> pinned;
  bool unfold = false;
  bool fold = false;
  bool noProbe = false;
};

using protocol::ViewEdgeKind;

constexpr size_t kMostExplained = 3;  // Of the hazards between two cards, or within one.

protocol::ViewMode modeOf(std::string typed) {
  const std::string asTyped = typed;
  std::erase_if(typed, [](char letter) { return letter == '-' || letter == '_' || letter == ' '; });
  for (char& letter : typed) letter = static_cast<char>(std::tolower(static_cast<unsigned char>(letter)));
  if (typed == "all") return protocol::ViewMode::All;
  if (typed == "data" || typed == "dataflow") return protocol::ViewMode::DataFlow;
  if (typed == "sync" || typed == "synchronisation" || typed == "synchronization")
    return protocol::ViewMode::Synchronisation;
  fail(ErrorCode::InvalidParams, "there is no mode \"{}\"; choose all, data or sync", asTyped);
}

protocol::ViewOptions viewOf(const GraphOptions& wanted) {
  protocol::ViewOptions view{.mode = modeOf(wanted.mode.value_or("all")),
                             .filter = wanted.filter,
                             .leadingTo = wanted.leadingTo,
                             .followingFrom = wanted.followingFrom,
                             .open = wanted.open,
                             .pinned = wanted.pinned,
                             .probe = !wanted.noProbe};
  if (wanted.unfold) view.folding = protocol::ViewFolding::Open;
  if (wanted.fold) view.folding = protocol::ViewFolding::Closed;
  return view;
}

// The cards in order, under their clusters, each with what comes into it and what it writes.
class Listing {
 public:
  Listing(LocalBackend& backend, const Terminal& out, const protocol::DependencyView& view)
      : backend_(backend), out_(out), view_(view) {
    for (const protocol::ViewCluster& cluster : view.clusters) clusters_[cluster.id] = &cluster;
    for (const protocol::ViewCard& card : view.cards) numbers_.emplace(card.id, numbers_.size() + 1);
    for (const protocol::ViewEdge& edge : view.edges) incoming_[edge.to].push_back(&edge);
  }

  void print() {
    for (const protocol::ViewCard& card : view_.cards) printCard(card, enter(card.parent));
  }

 private:
  // Prints the heading of each cluster that is new, and gives the indent of what is in it.
  std::string enter(const std::optional<std::string>& id) {
    if (!id) return "";
    if (!indents_.contains(*id)) {
      const std::string indent = enter(clusters_.at(*id)->parent);
      out_.line({indent, {clusters_.at(*id)->label, Style::Faint}});
      indents_[*id] = indent + "  ";
    }
    return indents_[*id];
  }

  protocol::ViewExplanation explain(const std::string& item) {
    return backend_.call<protocol::ExplainDependency>({.view = view_.view, .item = item});
  }

  void printHazards(const std::string& indent, const std::string& heading, const std::vector<std::string>& reasons,
                    uint64_t count) {
    out_.line({indent, {"    hazard    " + heading, Style::Bad}});
    const size_t shown = std::min(reasons.size(), kMostExplained);
    for (size_t index = 0; index < shown; ++index) out_.line({indent, "              ", reasons[index]});
    if (count > shown) out_.line({indent, {text("              and {} more", count - shown), Style::Faint}});
  }

  void printCard(const protocol::ViewCard& card, const std::string& indent) {
    Row heading{text("{}[{}] ", indent, numbers_.at(card.id)),
                {card.label, Style::Strong},
                {text("  {}  {}", card.detail, card.id), Style::Faint}};
    if (card.dead) heading.emplace_back("  reaches no output", Style::Warning);
    if (card.hazards > 0) heading.emplace_back("  " + counted(card.hazards, "hazard"), Style::Bad);
    if (card.critical) heading.emplace_back("  critical path", Style::Warning);
    out_.line(heading);

    uint64_t within = card.hazards;
    for (const protocol::ViewEdge* edge : incoming_[card.id]) {
      const size_t number = numbers_.at(edge->from);
      const std::string source = text("[{}] {}", number, view_.cards[number - 1].label);
      if (edge->kind == ViewEdgeKind::Order) {
        out_.line({indent, {"    after     " + source, Style::Faint}});
      } else if (edge->kind == ViewEdgeKind::Hazard) {
        const protocol::ViewExplanation explained = explain(edge->id);
        std::vector<std::string> reasons;
        reasons.reserve(explained.producers.size());
        for (const protocol::ViewLink& link : explained.producers) reasons.push_back(link.explanation);
        printHazards(indent, text("{}on {} with {}", edge->mayAccess ? "possible, " : "", edge->label, source), reasons,
                     edge->count);
        within -= edge->count;
      } else {
        out_.line({indent,
                   {edge->mayAccess ? "    may read  " : "    reads     ", Style::Faint},
                   edge->label,
                   {text(" from {}{}", source, edge->history ? ", a frame earlier" : ""), Style::Faint}});
      }
    }
    if (within > 0) {
      // The hazards within a card are the last of its sentences.
      std::vector<std::string> reasons = explain(card.id).sentences;
      if (reasons.size() > within) reasons.erase(reasons.begin(), reasons.end() - static_cast<ptrdiff_t>(within));
      printHazards(indent, "within it", reasons, within);
    }
    for (const protocol::ViewResource& resource : card.resources) {
      const bool onlyReads = std::ranges::all_of(resource.actions, [](protocol::ViewAction action) {
        return action == protocol::ViewAction::Read || action == protocol::ViewAction::Load;
      });
      const char* verb = resource.mayAccess ? "may write" : "writes";
      if (onlyReads) verb = resource.mayAccess ? "may read" : "reads";
      out_.line({indent,
                 {text("    {:<10}", verb), Style::Faint},
                 resource.resource,
                 {"  " + resource.detail, Style::Faint}});
    }
  }

  LocalBackend& backend_;
  const Terminal& out_;
  const protocol::DependencyView& view_;
  std::map<std::string, const protocol::ViewCluster*> clusters_;
  std::map<std::string, size_t> numbers_;
  std::map<std::string, std::vector<const protocol::ViewEdge*>> incoming_;
  std::map<std::string, std::string> indents_;
};

// The backend passes over an id that names no fold, since a viewer keeps its choices while the filter changes.
void checkOpened(const protocol::DependencyView& view, const std::vector<std::string>& ids) {
  for (const std::string& id : ids)
    if (std::ranges::count(view.clusters, id, &protocol::ViewCluster::id) == 0)
      fail(ErrorCode::InvalidParams,
           "this view has no fold \"{}\"; the list gives each fold's id, and one inside a closed fold needs --open for "
           "both",
           id);
}

void printView(LocalBackend& backend, const Terminal& out, const protocol::DependencyView& view) {
  if (view.empty) {
    out.line({*view.empty});
    return;
  }
  Listing(backend, out, view).print();
  out.line();
  const std::string all = counted(view.totalPasses, "pass", "passes");
  out.line({view.passes == view.totalPasses ? all : text("{} of {}", view.passes, all), ", ",
            view.hazards > 0 ? Piece(counted(view.hazards, "hazard"), Style::Bad) : Piece("no hazards"), "."});
  const auto closed = std::ranges::find_if(view.cards, [](const auto& card) { return !card.passKind; });
  if (closed != view.cards.end())
    out.line({{text("`--open {}` opens that fold, and `--unfold` all.", closed->id), Style::Faint}});
}

int graph(const Options& options, const GraphOptions& wanted) {
  const protocol::ViewOptions view = viewOf(wanted);
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const Terminal out(stdout);
  if (view.open && !view.open->empty())
    checkOpened(backend.call<protocol::GetDependencyOutline>({.view = view}), *view.open);
  if (wanted.output) {
    const auto exported = backend.call<protocol::ExportDependencies>({.view = view, .file = wanted.output});
    warn(exported.notes);
    if (options.json) {
      out.json(protocol::encode(exported));
    } else {
      out.line(
          {text("Wrote {}: {} in {}, {}, {}", *wanted.output, counted(exported.passes, "pass", "passes"),
                counted(exported.cards, "box", "boxes"), counted(exported.edges, "edge"), humanBytes(exported.bytes))});
    }
    return kFine;
  }
  const protocol::DependencyView outline = backend.call<protocol::GetDependencyOutline>({.view = view});
  warn(outline.notes);
  if (options.json) {
    out.json(protocol::encode(outline));
  } else {
    printView(backend, out, outline);
  }
  return kFine;
}

}  // namespace

Syntax graphCommand() {
  Syntax command("graph FILE [OPTIONS]", "Show how a trace's passes feed one another",
                 R"(With no -o it prints a list. Repeated and numerous passes are folded.

Examples:
  vkscope graph game.vkscope
  vkscope graph game.vkscope -o frame.svg --mode data
  vkscope graph game.vkscope --leading-to "HDR colour" --filter=-debug)");
  auto& wanted = command.keep<GraphOptions>();
  command.addTrace();
  command.option("-o,--output", "OUT", wanted.output, "Write a .svg, .png, .dot or .json file").takes(Value::File);
  command.option("--mode", "MODE", wanted.mode, "The edges to show: all (default), data or sync")
      .oneOf({"all", "data", "sync"});
  command.option("--filter", "TERMS", wanted.filter, "Keep the passes that match, by name or by resource");
  command.option("--leading-to", "ID", wanted.leadingTo, "Keep what leads to this node or resource");
  command.option("--following", "ID", wanted.followingFrom, "Keep what follows from this node or resource");
  command.option("--open", "ID", wanted.open, "Open this fold; may be repeated");
  command.option("--pin", "ID", wanted.pinned, "Show this resource wherever it is used; may be repeated");
  command.flag("--unfold", wanted.unfold, "Open every fold");
  command.flag("--fold", wanted.fold, "Close every fold").excludes("--unfold");
  command.flag("--no-probe", wanted.noProbe, "Use no device; bindless accesses stay \"may access\"");
  command.addDevice();
  command.addJson();
  command.run = [&options = command.options(), &wanted] { return graph(options, wanted); };
  return command;
}

}  // namespace vkscope::cli
