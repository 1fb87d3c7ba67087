// The commands that move through the tree and look at it. None needs a device.
#include <algorithm>
#include <set>

#include "backend/cli/wording.h"
#include "backend/debug/debugger.h"
#include "replay/base/error.h"
#include "replay/base/joined.h"

namespace vkscope::debug {
namespace {

constexpr uint64_t kPageFacts = 50;
constexpr size_t kNameWidth = 40;

void printActions(const Debugger& debugger, const BrowseItem& item) {
  using enum protocol::BrowseAction;
  std::string line = item.path == debugger.mark.path ? "Here:" : text("After `go {}`:", quoted(item.path));
  const std::string position = item.kind == "image" ? " X,Y" : item.kind == "buffer" ? " [N]" : "";
  for (const protocol::BrowseAction action : item.actions)
    if (action != Go) line += text(" `{}{}`", nameOf(action), action == Why || action == History ? position : "");
  debugger.hint(line);
}

// An object is drawn for its shadow and its reflection before it is drawn to be seen.
void hintAtPasses(const Debugger& debugger, const std::vector<BrowseItem>& rows, uint64_t offset) {
  std::set<std::string> places;
  size_t last = 0;
  for (size_t at = 0; at < rows.size(); ++at)
    if (const BrowseItem& row = rows[at]; row.kind == "group" && row.label == rows[0].label && row.within &&
                                          std::ranges::count(row.actions, protocol::BrowseAction::Why) &&
                                          places.insert(*row.within).second)
      last = at;
  if (places.size() > 1)
    debugger.hint(
        text("It is drawn in {} places, and early ones are often for shadows. `why {}` judges the last, in {}.",
             places.size(), offset + last + 1, rows[last].within.value_or("")));
}

void showRows(Debugger& debugger, const Words& words, const protocol::BrowseRows& page,
              const std::vector<std::string>& with, bool isSearch) {
  std::vector<std::string> paths;
  paths.reserve(page.rows.size());
  for (const BrowseItem& row : page.rows) paths.push_back(row.path);
  debugger.number(paths, words.offset());
  debugger.answer(protocol::encode(page), [&] {
    if (!isSearch && !debugger.isGoingOn) debugger.printHeading(page.item);
    debugger.printRows(page.rows, words.offset(), isSearch);
    for (const std::string& note : page.notes) debugger.hint(note);
    if (isSearch) hintAtPasses(debugger, page.rows, words.offset());
    if (page.total == 0 && page.notes.empty()) debugger.hint("It holds nothing.");
    if (!isSearch && !debugger.isGoingOn && page.item.actions.size() > 2 && page.item.path != "/")
      printActions(debugger, page.item);
  });
  debugger.cutOff(words, with, words.offset() + page.rows.size(), page.total);
}

void listAt(Debugger& debugger, const Words& words, const std::string& path) {
  const auto page = debugger.link.call<protocol::BrowseList>(
      {.path = path, .from = debugger.mark.path, .offset = words.offset(), .limit = words.limit(kPageRows)});
  showRows(debugger, words, page, {page.item.path}, false);
}

void list(Debugger& debugger, const Words& words) { listAt(debugger, words, debugger.pathOf(words.operands)); }

void info(Debugger& debugger, const Words& words) {
  const auto details = debugger.link.call<protocol::BrowseInfo>({.path = debugger.pathOf(words.operands),
                                                                 .from = debugger.mark.path,
                                                                 .offset = words.offset(),
                                                                 .limit = words.limit(kPageFacts)});
  debugger.answer(protocol::encode(details), [&] {
    if (!debugger.isGoingOn) debugger.printHeading(details.item);
    std::vector<Row> rows;
    for (size_t at = 0; at < details.facts.size(); ++at) {
      const protocol::BrowseFact& fact = details.facts[at];
      if (rows.empty() && !fact.group.empty()) debugger.out.line({{fact.group, Style::Strong}});
      rows.push_back({{cli::shortName(fact.name, 2 * kNameWidth), Style::Faint}, fact.value});
      if (at + 1 == details.facts.size() || details.facts[at + 1].group != fact.group)
        debugger.out.table("ll", std::exchange(rows, {}));
    }
    if (debugger.isGoingOn) return;
    for (const protocol::BrowseLink& link : details.links)
      rows.push_back(details.item.path == debugger.mark.path
                         ? Row{{"go " + link.name, Style::Command}, {link.path, Style::Faint}}
                         : Row{{link.name, Style::Faint}, {"go " + quoted(link.path), Style::Command}});
    if (!rows.empty()) debugger.out.line({{"Links", Style::Strong}});
    debugger.out.table("ll", rows);
    if (details.item.actions.size() > 1) printActions(debugger, details.item);
  });
  debugger.cutOff(words, {details.item.path}, words.offset() + details.facts.size(), details.total);
}

// Arriving shows what is there, which saves a command at every level.
void arrive(Debugger& debugger, const BrowseItem& item, bool shows) {
  if (item.path != debugger.mark.path) debugger.mark.previous = std::exchange(debugger.mark.path, item.path);
  if (debugger.json || !shows) return debugger.answer(protocol::encode(item), [&] { debugger.printHeading(item); });
  const bool isRow = item.kind == "insight" || !std::ranges::count(item.actions, protocol::BrowseAction::Go);
  debugger.perform({isRow ? "info" : "list"});
}

void go(Debugger& debugger, const Words& words) {
  if (words.operands.empty())
    fail(ErrorCode::InvalidParams, "go needs a place: a row's number or name, a label, a path, .., - or @resource");
  arrive(debugger, debugger.itemOf(words), !words.has("--quiet"));
}

void step(Debugger& debugger, const Words& words, int64_t direction) {
  const auto count =
      static_cast<int64_t>(words.operands.empty() ? 1 : numberIn(joined(words.operands, " "), "N", INT32_MAX));
  const BrowseItem item =
      debugger.link.call<protocol::BrowseStep>({.from = debugger.mark.path, .by = direction * count});
  arrive(debugger, item, false);
  printActions(debugger, item);
}

void find(Debugger& debugger, const Words& words) {
  if (words.operands.empty() && !words.has("--kind"))
    fail(ErrorCode::InvalidParams, "find needs words to look for, or a kind, as in \"find --kind draw\"");
  std::vector<std::string> terms;
  terms.reserve(words.operands.size());
  for (const std::string& word : words.operands)
    terms.push_back(word.find(' ') == std::string::npos ? word
                    : word.starts_with('-')             ? text("-\"{}\"", word.substr(1))
                                                        : text("\"{}\"", word));
  const auto page =
      debugger.link.call<protocol::BrowseFind>({.filter = joined(terms, " "),
                                                .kind = words.text("--kind"),
                                                .path = debugger.pathOf({words.text("--in").value_or("/")}),
                                                .from = debugger.mark.path,
                                                .offset = words.offset(),
                                                .limit = words.limit(kPageRows)});
  std::vector<std::string> with = words.operands;
  with.insert(with.end(), {"--in", page.item.path});
  showRows(debugger, words, page, with, true);
}

void more(Debugger& debugger, const Words& words) {
  if (!debugger.mark.more) fail(ErrorCode::InvalidParams, "the last list was not cut off");
  std::vector<std::string> again = split(*debugger.mark.more).words;
  if (words.has("--all")) again.emplace_back("--all");
  debugger.isGoingOn = true;
  debugger.perform(again);
}

}  // namespace

CommandGroup browsingCommands() {
  return {
      "Browsing",
      {{"list [PLACE]", "List its children, each with the commands that it takes", "", list, {}, true, {"ls"}},
       {"go PLACE", "Move there, and show what is there", "", go, {{"--quiet", "", "Only move"}}, false, {"cd"}},
       {"info [PLACE]", "Show arguments, bindings, properties and links", "", info, {}, true, {"i"}},
       {"find WORDS",
        "Find commands, resources and insights",
        "It looks in labels, and in the names of the pipeline, descriptor sets and resources that a command has; with\n"
        "--kind, also in the labels around a command.\n"
        "A quoted phrase is one word, and a leading minus excludes. Example: `find Lake --kind draw`",
        find,
        {{"--kind", "KIND", "draw, dispatch, transfer, pass, group, call, image, buffer, pipeline, shader, insight..."},
         {"--in", "PLACE", "Look only there"}},
        true,
        {"search"}},
       {"next [N]",
        "Go to the next draw, dispatch or transfer; elsewhere, the next row",
        "",
        [](Debugger& debugger, const Words& words) { step(debugger, words, 1); },
        {},
        false,
        {"n"}},
       {"prev [N]", "Go to the one before", "",
        [](Debugger& debugger, const Words& words) { step(debugger, words, -1); }},
       {"more", "Go on with a list that was cut off", "", more, {{"--all", "", "To its end"}}}}};
}

}  // namespace vkscope::debug
