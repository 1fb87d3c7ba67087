// The commands that say how a pixel or an element came to be, and what became of a draw.
#include <cstdio>

#include "backend/cli/why_report.h"
#include "backend/cli/wording.h"
#include "backend/debug/contents.h"
#include "protocol/members.h"
#include "protocol/parts/pixel_history.h"
#include "protocol/parts/textures.h"
#include "protocol/parts/visibility.h"
#include "replay/base/error.h"

namespace vkscope::debug {
namespace {

constexpr uint64_t kPageDraws = 10;
constexpr size_t kKernelsShown = 2;

void history(Debugger& debugger, const Words& words) {
  const Subject subject = debugger.subjectOf(words);
  const BrowseItem item = contentsOf(debugger, words, subject.item);
  if (item.kind != "image") Debugger::refuse(words, item, "an image");
  const auto pixel =
      subject.pixel || subject.item.kind != "draw" ? subject.pixel : pixelOfDraw(debugger, *subject.item.node);
  if (!pixel)
    fail(ErrorCode::InvalidParams, "history needs a pixel, as in \"history 12,34\"; \"print\" shows the picture");
  auto params = imageParams<protocol::GetPixelHistoryParams>(words, item);
  params.pixel = *pixel;
  params.latest = words.has("--all") ? UINT32_MAX : kPageRows;
  const protocol::PixelHistory found = debugger.link.call<protocol::GetPixelHistory>(params);
  std::vector<std::string> paths;
  for (const protocol::PixelEvent& event : found.events) paths.push_back("/" + event.node);
  debugger.number(paths, 0);
  debugger.warn(found.warnings);
  debugger.answer(protocol::encode(found), [&] {
    debugger.out.line({{text("{} at {}", nameOf(item), spellPixel(*pixel)), Style::Strong},
                       {item.node ? "  up to " + *item.node : "", Style::Faint}});
    if (found.total > found.events.size())
      debugger.hint(text("{} came before these: --all shows them", grouped(found.total - found.events.size())));
    std::vector<Row> rows{faint({"", "Command", "Pass", joined(found.channels, "") + " after"})};
    for (const protocol::PixelEvent& event : found.events) {
      const std::string rejection =
          event.rejectedBy ? text("rejected: {}", protocol::nameOf(*event.rejectedBy)) : "rejected";
      rows.push_back(
          {{std::to_string(rows.size()), Style::Faint},
           cli::shortName(event.label, 44),
           cli::shortName(event.pass.value_or("")),
           event.passed ? cli::Piece(spell(event.after)) : cli::Piece(rejection, Style::Warning),
           {joined({event.source ? "from " + *event.source : "",
                    event.writeMask ? text("writes only \"{}\"", *event.writeMask) : "", event.note.value_or("")},
                   "; "),
            Style::Faint}});
    }
    if (found.events.empty()) return debugger.out.line({"Nothing touched it."});
    debugger.out.table("rllll", rows);
    debugger.hint(
        text("`go N` goes to a row's command. On a draw, `why N {0}` explains its value, and `debug N {0}` runs "
             "its shader.",
             spellPixel(*pixel)));
  });
}

protocol::ValueOrigins originsOf(Debugger& debugger, const Words& words, const protocol::ValuePlace& place) {
  return debugger.link.call<protocol::GetValueOrigin>({.place = place, .depth = words.index("--depth").value_or(3)});
}

void printOrigins(Debugger& debugger, const Words& words, const protocol::ValuePlace& place) {
  std::fflush(stdout);
  cli::printOrigins(
      debugger.out, place,
      {.ask = [&](const auto& each) { return debugger.link.call<protocol::GetValueOrigin>({.place = each}); },
       .commandFor = [](const auto& each) { return "why --of " + cli::argumentsFor(each); },
       .depth = words.index("--depth"),
       .all = words.has("--all"),
       // A pixel's way through the passes is of interest, but a kernel may read hundreds of numbers.
       .invocations = place.offset ? std::optional(kKernelsShown) : std::nullopt,
       .hostValues = true});
}

void printVisibility(const Debugger& debugger, const protocol::DrawVisibility& found) {
  const cli::Terminal& out = debugger.out;
  out.line({{found.summary, found.visible ? Style::Good : Style::Bad}});
  if (found.advice) out.line({*found.advice});
  std::vector<Row> rows;
  for (const protocol::FunnelStage& stage : found.stages)
    if (stage.off != true && !found.visible)
      rows.push_back(
          {stage.title, {grouped(stage.count), stage.count ? Style::Plain : Style::Bad}, {stage.unit, Style::Faint}});
  out.table("lrl", std::exchange(rows, {}));
  for (const protocol::VisibilityFact& fact : found.facts)
    rows.push_back({fact.name, fact.value, {fact.node ? "set by " + *fact.node : "", Style::Faint}});
  for (const protocol::VisibilityLink& link : found.links)
    rows.push_back({link.role,
                    link.label,
                    {link.node    ? "go /" + *link.node
                     : link.stage ? "source " + *link.stage
                     : link.id    ? "info @" + *link.id
                                  : "geometry",
                     Style::Command}});
  if (!found.visible) out.table("lll", rows);
}

void whyDraw(Debugger& debugger, const Words& words, const BrowseItem& draw) {
  const auto found = debugger.link.call<protocol::GetDrawVisibility>({.node = *draw.node});
  const auto pixel = found.visible ? pixelOfDraw(debugger, *draw.node) : std::nullopt;
  const auto place = pixel ? std::optional(placeOf(debugger, words, {draw, pixel})) : std::nullopt;
  debugger.warn(found.warnings);
  std::vector<std::pair<std::string, protocol::Json>> result{{"visibility", protocol::encode(found)}};
  if (debugger.json && place) result.emplace_back("value", protocol::encode(originsOf(debugger, words, *place)));
  debugger.answer(protocol::objectOf(result), [&] {
    debugger.printHeading(draw);
    printVisibility(debugger, found);
    if (!place) return debugger.hint("`info` shows all that the draw is given, and `geometry` where its vertices go.");
    debugger.out.line({"This is one of its pixels:"});
    printOrigins(debugger, words, *place);
    debugger.hint("`debug` on the draw shows every line and value of that pixel's shader.");
  });
}

// Each row is printed as it is known, since a draw takes several replays.
void whyDraws(Debugger& debugger, const Words& words, const BrowseItem& scope) {
  if (scope.kind == "draw") return whyDraw(debugger, words, scope);
  const auto draws = debugger.link.call<protocol::BrowseFind>({.kind = "draw",
                                                               .path = "/commands/" + scope.node.value_or(""),
                                                               .offset = words.offset(),
                                                               .limit = words.limit(kPageDraws)});
  if (draws.total == 0)
    fail(ErrorCode::InvalidParams, "{} holds no draw; why also takes an image with X,Y, or a buffer with [N]",
         scope.path);
  if (draws.total == 1 && !draws.rows.empty()) return whyDraw(debugger, words, debugger.itemAt(draws.rows[0].path));
  std::vector<std::string> paths;
  for (const BrowseItem& draw : draws.rows) paths.push_back(draw.path);
  debugger.number(paths, words.offset());
  if (!debugger.json && !debugger.isGoingOn) debugger.printHeading(scope);
  std::vector<std::string> results;
  for (const BrowseItem& draw : draws.rows) {
    const auto found = debugger.link.call<protocol::GetDrawVisibility>({.node = *draw.node});
    results.push_back(protocol::encode(found).text);
    debugger.warn(found.warnings);
    if (debugger.json) continue;
    std::string value;
    if (const auto pixel = found.visible ? pixelOfDraw(debugger, *draw.node) : std::nullopt) {
      auto params = imageParams<protocol::GetTexelParams>(words, contentsOf(debugger, words, draw));
      params.pixel = *pixel;
      value = text(" At {} it leaves {}.", spellPixel(*pixel),
                   spell(debugger.link.call<protocol::GetTexel>(params).values));
    }
    debugger.out.line(
        {{text("{:>4}  ", words.offset() + results.size()), Style::Faint},
         draw.label,
         {draw.within != joined({scope.within.value_or(""), scope.label}, " › ") ? "  in " + draw.within.value_or("")
                                                                                 : "",
          Style::Faint}});
    debugger.out.line({"      ", {found.summary, found.visible ? Style::Plain : Style::Bad}, value});
    std::fflush(stdout);
  }
  debugger.answer(
      protocol::objectOf({{"draws", {"[" + joined(results, ",") + "]"}}, {"total", {std::to_string(draws.total)}}}),
      [&] { debugger.hint("`why N` explains one of them."); });
  debugger.cutOff(words, {scope.path}, words.offset() + draws.rows.size(), draws.total);
}

// As `vkscope why` takes it, which is how an input that was not followed is named.
protocol::ValuePlace typedPlace(const Words& words) {
  if (words.operands.size() != 1) fail(ErrorCode::InvalidParams, "why --of needs one pixel or byte offset after it");
  auto place = imageParams<protocol::ValuePlace>(words, {.node = words.text("--at"), .resource = words.text("--of")});
  place.primitive = words.index("--primitive");
  place.vertex = words.index("--vertex");
  place.instance = words.index("--instance");
  place.size = words.index("--size");
  cli::setPosition(words.operands[0], place);
  return place;
}

void why(Debugger& debugger, const Words& words) {
  protocol::ValuePlace place;
  if (words.has("--of")) {
    place = typedPlace(words);
  } else if (const Subject subject = debugger.subjectOf(words); subject.pixel || subject.element || subject.item.part) {
    place = placeOf(debugger, words, subject);
  } else if (subject.item.node || subject.item.path == "/" || subject.item.path == "/commands") {
    return whyDraws(debugger, words, subject.item.node ? debugger.itemAt("/" + *subject.item.node) : subject.item);
  } else {
    Debugger::refuse(words, subject.item, "a draw, what holds draws, an image or a buffer");
  }
  place.channels = words.text("--channels");
  if (words.has("--before")) place.before = true;
  debugger.answer(debugger.json ? protocol::encode(originsOf(debugger, words, place)) : protocol::Json{}, [&] {
    printOrigins(debugger, words, place);
    if (!words.has("--of"))
      debugger.hint("`debug`, with the same place and position, shows every line of the shader that wrote it.");
  });
}

}  // namespace

CommandGroup causeCommands() {
  return {
      "Causes",
      {{"history [PLACE] X,Y", "List every command that touched a pixel, and what rejected it", "", history,
        withViewOptions({{"--all", "", "Show the earliest events too"}})},
       {"why [PLACE] [POSITION]", "Explain a draw that does not show, or trace a value to its sources",
        "On a draw it names the stage at which the draw is lost; if it shows, one of its pixels is traced. On a pass "
        "or a\n"
        "group it judges each draw. With a position it gives the command, the line and the inputs that made the value.",
        why,
        withViewOptions({{"--depth", "N", "Follow inputs so many times over"},
                         {"--channels", "RGBA", "Only these of a pixel"},
                         {"--before", "", "The value that the command found"},
                         {"--of", "ID", "Take the resource, the position and --at as `vkscope why` does"},
                         {"--size", "N", "With --of: how many bytes"},
                         {"--primitive", "N", "With --of: an output of a vertex shader, over this primitive"},
                         {"--vertex", "N", "With --of: that of this vertex"},
                         {"--instance", "N", "With --vertex"}}),
        true}}};
}

}  // namespace vkscope::debug
