// The commands that say how a pixel or an element came to be, and what became of a draw.
#include <algorithm>
#include <cstdio>
#include <set>

#include "backend/cli/why_report.h"
#include "backend/cli/wording.h"
#include "backend/debug/contents.h"
#include "protocol/members.h"
#include "protocol/parts/buffers.h"
#include "protocol/parts/geometry.h"
#include "protocol/parts/pixel_history.h"
#include "protocol/parts/textures.h"
#include "protocol/parts/visibility.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"
#include "replay/base/joined.h"

namespace vkscope::debug {
namespace {

constexpr uint64_t kPageDraws = 10;
constexpr size_t kKernelsShown = 2;
constexpr size_t kFragmentsShown = 4;
constexpr size_t kNestedValues = 4;

void history(Debugger& debugger, const Words& words) {
  const Subject subject = debugger.subjectOf(words);
  const BrowseItem item = contentsOf(debugger, words, subject.item);
  if (item.kind != "image")
    fail(ErrorCode::InvalidParams,
         "history needs an image, and {} is a buffer: `why {}` finds what wrote an element, and `list @{}` has every "
         "command that uses it",
         nameOf(item), sameView(words, subject, subject.element.value_or("[N]")), item.resource.value_or(""));
  const auto pixel =
      subject.pixel || subject.item.kind != "draw" ? subject.pixel : pixelOfDraw(debugger, *subject.item.node);
  if (!pixel)
    fail(ErrorCode::InvalidParams, "history needs a pixel, as in \"history 12,34\"; \"print\" shows the picture");
  auto params = imageParams<protocol::GetPixelHistoryParams>(words, item);
  params.pixel = *pixel;
  params.latest = words.has("--all") ? UINT32_MAX : kPageRows;
  const protocol::PixelHistory found = debugger.link.call<protocol::GetPixelHistory>(params);
  std::vector<std::string> paths;
  paths.reserve(found.events.size());
  for (const protocol::PixelEvent& event : found.events) paths.push_back("/" + event.node);
  debugger.number(paths, 0);
  debugger.warn(found.warnings);
  debugger.answer(protocol::encode(found), [&] {
    debugger.out.line({{text("{} at {}", nameOf(item), spellPixel(*pixel)), Style::Strong},
                       {item.node ? "  up to " + *item.node : "", Style::Faint}});
    if (found.total > found.events.size())
      debugger.hint(text("{} came before these: --all shows them", grouped(found.total - found.events.size())));
    std::vector<Row> rows{cli::faint({"", "Command", "Pass", joined(found.channels, "") + " after"})};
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

std::vector<cli::BoundRange> rangesOf(Debugger& debugger, const std::string& node,
                                      const std::vector<protocol::OriginInput>& inputs) {
  const std::string buffer = inputs.at(0).place.value_or(protocol::ValuePlace{}).resource;
  std::vector<protocol::BoundItem> bound = debugger.link.call<protocol::ListBindings>({.at = node}).items;
  std::erase_if(bound, [&](const protocol::BoundItem& each) {
    return each.kind != protocol::BoundKind::Descriptor || each.resourceId != buffer || !each.stage;
  });
  // Contents are read after the command, so they tell nothing of a buffer that it may write.
  const bool isKept =
      std::ranges::all_of(bound, [](const auto& each) { return each.access == protocol::AccessMode::Read; });
  std::set<std::string> slots;
  std::vector<cli::BoundRange> ranges;
  for (const protocol::BoundItem& each : bound) {
    std::string values;
    for (const protocol::OriginInput& input : inputs)
      if (const auto at = input.place ? input.place->offset : std::nullopt;
          at && each.offset && *at >= *each.offset && *at - *each.offset < each.size.value_or(0))
        values += input.value + " ";
    if (values.empty() || !slots.insert(each.slot).second) continue;
    const protocol::BufferView bytes{.dtype = "uint8", .byteOffset = each.offset, .byteSize = each.size};
    const bool isZero =
        isKept && values.find_first_of("123456789") == std::string::npos &&
        debugger.link.call<protocol::FindInBuffer>({.resource = buffer, .at = node, .view = bytes, .test = "!= 0"})
            .matches.empty();
    const BrowseItem binding = debugger.itemAt(text("/commands/{}/{}", node, each.slot));
    ranges.push_back({text("{}: {}", binding.name, binding.summary), isZero});
  }
  return ranges;
}

std::string labelOf(Debugger& debugger, const std::string& node, const std::string& label) {
  const std::optional<std::string> within = debugger.itemAt("/api_calls/" + node).within;
  return within ? text("{} in {}", label, *within) : label;
}

// The search for a buffer's last write has ruled out each shader that could store to it later.
std::string passedOver(Debugger& debugger, const protocol::ValueOrigin& origin) {
  const protocol::ValuePlace& place = origin.place;
  if (!place.offset || origin.kind == protocol::OriginKind::Other) return "";
  const auto found =
      debugger.link.call<protocol::ListUses>({.resource = place.resource, .at = place.at, .writes = true});
  const protocol::CommandUse* last = nullptr;
  std::set<std::string> nodes;
  bool isReached = !origin.node;
  for (size_t at = std::min<size_t>(found.before, found.uses.size()); at-- > 0;) {
    const protocol::CommandUse& use = found.uses[at];
    if (use.node == origin.node) {
      isReached = true;
      break;
    }
    if (use.use != "storage" || (place.before == true && use.node == place.at)) continue;
    if (!last) last = &use;
    nodes.insert(use.node);
  }
  if (!last || !isReached) return "";
  return text("Later, {} had this buffer bound for writing and did not write these bytes{}: `info /{}`",
              labelOf(debugger, last->node, last->label),
              nodes.size() > 1 ? text(", nor did {} before it", counted(nodes.size() - 1, "command")) : "", last->node);
}

std::string debugCommandFor(const protocol::ValueOrigin& origin) {
  const protocol::ShaderInvocation who = origin.invocation.value_or(protocol::ShaderInvocation{});
  std::string command = joined({"debug /" + origin.node.value_or(""), who.pixel ? spellPixel(*who.pixel) : ""}, " ");
  if (const auto& ids = who.invocation) command += text(" --invocation {},{},{}", ids->at(0), ids->at(1), ids->at(2));
  const auto add = [&](const char* name, const auto& value) {
    if (value) command += text(" --{} {}", name, *value);
  };
  add("primitive", who.primitive);
  add("vertex", who.vertex);
  add("instance", who.instance);
  add("stage", origin.shader);
  return command;
}

std::optional<protocol::ValueOrigin> printOrigins(Debugger& debugger, const Words& words,
                                                  const protocol::ValuePlace& place) {
  std::fflush(stdout);
  return cli::printOrigins(
      debugger.out, place,
      {.ask = [&](const auto& each) { return debugger.link.call<protocol::GetValueOrigin>({.place = each}); },
       .commandFor = [](const auto& each) { return "why --of " + cli::argumentsFor(each); },
       .depth = words.index("--depth"),
       .all = words.has("--all"),
       // A pixel's way through the passes is of interest, but a kernel may read hundreds of numbers.
       .invocations = place.offset ? kKernelsShown : kFragmentsShown,
       .hostValues = place.offset ? SIZE_MAX : kNestedValues,
       .rangesOf = [&](const auto& node, const auto& inputs) { return rangesOf(debugger, node, inputs); },
       .passedOver = [&](const auto& origin) { return passedOver(debugger, origin); }});
}

// What the stages that place a draw's vertices are given, which is where its transforms are.
void printPlacing(Debugger& debugger, const BrowseItem& draw, const std::string& typed) {
  for (const BrowseItem& stage : debugger.link.call<protocol::BrowseList>({.path = draw.path}).rows) {
    if (stage.kind != "stage" || stage.stage == "fragment") continue;
    const auto given = debugger.link.call<protocol::BrowseList>({.path = stage.path, .limit = kPageRows});
    std::vector<Row> rows;
    rows.reserve(given.rows.size());
    for (const BrowseItem& each : given.rows) rows.push_back({each.name, joined({each.label, each.summary})});
    if (given.total > rows.size()) rows.push_back(cli::faint({text("and {} more", given.total - rows.size())}));
    if (!rows.empty()) debugger.out.line({text("Its {} shader is given:", stage.name)});
    debugger.out.table("ll", rows);
    debugger.hint(text("`debug {}/{}` shows each line of that shader, with the values that it reads.",
                       typed.empty() ? "." : typed, stage.name));
  }
}

// `typed` names the draw in the commands that are suggested.
void printVisibility(Debugger& debugger, const protocol::DrawVisibility& found, const std::string& typed) {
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
    if (link.node || link.stage || link.id)
      rows.push_back({link.role,
                      link.node ? labelOf(debugger, *link.node, link.label) : link.label,
                      {link.node    ? "go /" + *link.node
                       : link.stage ? joined({"source", typed, "--stage", *link.stage}, " ")
                                    : "info @" + link.id.value_or(""),
                       Style::Command}});
  if (!found.visible) out.table("lll", rows);
}

void whyDraw(Debugger& debugger, const Words& words, const BrowseItem& draw) {
  const auto found = debugger.link.call<protocol::GetDrawVisibility>({.node = *draw.node});
  const auto pixel = found.visible ? pixelOfDraw(debugger, *draw.node) : std::nullopt;
  auto place = pixel ? std::optional(placeOf(debugger, words, {draw, pixel})) : std::nullopt;
  if (place) place->channels = words.text("--channels");
  debugger.warn(found.warnings);
  std::vector<std::pair<std::string, protocol::Json>> result{{"visibility", protocol::encode(found)}};
  if (debugger.json && place) result.emplace_back("value", protocol::encode(originsOf(debugger, words, *place)));
  debugger.answer(protocol::objectOf(result), [&] {
    debugger.printHeading(draw);
    const std::string typed = debugger.itemOf(words).path == draw.path ? joined(words.operands, " ") : draw.path;
    const std::string word = typed.empty() ? "" : quoted(typed);
    printVisibility(debugger, found, word);
    using enum protocol::InvisibleCause;
    if (found.cause == Clipped || found.cause == Degenerate || found.cause == BetweenSamples ||
        found.cause == Covered || found.cause == Depth)
      printPlacing(debugger, draw, word);
    if (!place)
      return debugger.hint(text("`{}` shows all that the draw is given, and `{}` where its vertices go.",
                                joined({"info", word}, " "), joined({"geometry", word}, " ")));
    const BrowseItem first = contentsOf(debugger, words, draw);
    debugger.out.line({text("This is one of its pixels, in its first attachment, {}:", first.label)});
    printOrigins(debugger, words, *place);
    const auto shown = std::ranges::find(found.links, "Attachment", &protocol::VisibilityLink::role);
    if (shown != found.links.end() && shown->id && shown->id != first.resource)
      debugger.hint(text("In {} the draw changes nothing, or nothing that lasts. `why @{} {} --at {}` traces {}.",
                         first.label, *shown->id, spellPixel(*pixel), word.empty() ? "." : word, shown->label));
    debugger.hint(text("`{}` shows every line and value of that pixel's shader.", joined({"debug", word}, " ")));
  });
}

// Each row is printed as it is known, since a draw takes several replays.
void whyDraws(Debugger& debugger, const Words& words, const BrowseItem& scope) {
  words.forbid({"--before", "--at"}, "a draw's fate; give a pixel as X,Y too");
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
  paths.reserve(draws.rows.size());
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
    bool isBlack = false;
    if (const auto cover = std::ranges::find(found.links, "Covered by", &protocol::VisibilityLink::role);
        cover != found.links.end())
      value = text(" The last is {}.", labelOf(debugger, cover->node.value_or(""), cover->label));
    if (const auto pixel = found.visible ? pixelOfDraw(debugger, *draw.node) : std::nullopt) {
      const BrowseItem first = contentsOf(debugger, words, draw);
      auto params = imageParams<protocol::GetTexelParams>(words, first);
      params.pixel = *pixel;
      const protocol::TexelValue texel = debugger.link.call<protocol::GetTexel>(params);
      isBlack = joined(texel.channels, "").starts_with("RGB") && (spell(texel.values) + ",").starts_with("0, 0, 0,");
      value = text(" At {} it leaves {} in {}{}.", spellPixel(*pixel), spell(texel.values), first.label,
                   isBlack ? ", which is black" : "");
    }
    debugger.out.line(
        {{text("{:>4}  ", words.offset() + results.size()), Style::Faint},
         draw.label,
         {draw.within != joined({scope.within.value_or(""), scope.label}, " › ") ? "  in " + draw.within.value_or("")
                                                                                 : "",
          Style::Faint}});
    debugger.out.line({"      ",
                       {found.summary, found.visible ? Style::Plain : Style::Bad},
                       {value, isBlack ? Style::Warning : Style::Plain}});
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

// The output of a draw's vertex shader that --of names, or else its position.
protocol::ValuePlace vertexPlace(Debugger& debugger, const Words& words) {
  forbidViewOptions(words, "a vertex of a draw");
  words.forbid({"--size", "--primitive", "--before", "--sample"}, "a vertex of a draw");
  const BrowseItem item = debugger.itemOf(words);
  const BrowseItem draw = item.node ? debugger.itemAt("/" + *item.node) : item;
  if (draw.kind != "draw") Debugger::refuse(words, item, "a draw before --vertex");
  const std::vector<BrowseItem> rows = debugger.link.call<protocol::BrowseList>({.path = draw.path}).rows;
  const auto stage =
      std::ranges::find_if(rows, [](const auto& row) { return row.kind == "stage" && row.stage == "vertex"; });
  if (stage == rows.end()) fail(ErrorCode::InvalidParams, "{} has no vertex shader", draw.path);
  protocol::ValuePlace place{.resource = stage->resource.value_or(""),
                             .at = draw.node,
                             .vertex = words.index("--vertex"),
                             .instance = words.index("--instance")};
  const std::optional<std::string> output = words.text("--of");
  if (!output) return place;
  if (isNumber(*output)) {
    place.location = words.index("--of");
    return place;
  }
  const auto about = debugger.link.call<protocol::DescribeGeometry>(
      {.node = draw.node.value_or(""), .side = protocol::GeometrySide::Outputs});
  if (about.stage != "vertex")
    fail(ErrorCode::InvalidParams,
         "the outputs of this draw's vertex shader are not known by name; give --of a location");
  std::vector<std::string> names;
  for (const protocol::VertexColumn& column : about.columns) {
    if (!column.location && column.name != about.position) continue;
    names.push_back(column.name);
    if (column.name != *output) continue;
    place.location = column.location;
    place.channels = std::string("RGBA").substr(0, column.components);
    return place;
  }
  fail(ErrorCode::InvalidParams, "the vertex shader has no output \"{}\"; it has {}", protocol::shortened(*output),
       joined(names));
}

void why(Debugger& debugger, const Words& words) {
  protocol::ValuePlace place;
  if (!words.has("--of")) words.forbid({"--size", "--primitive"}, "why without --of");
  if (!words.has("--vertex")) words.forbid({"--instance"}, "why without --vertex");
  if (words.has("--vertex") && !(words.has("--of") && words.has("--at"))) {
    place = vertexPlace(debugger, words);
  } else if (words.has("--of")) {
    words.forbid({"--dtype", "--shape", "--layout", "--packing", "--member"}, "--of, which takes a byte's offset");
    place = typedPlace(words);
  } else if (const Subject subject = debugger.subjectOf(words); subject.pixel || subject.element || subject.item.part) {
    place = placeOf(debugger, words, subject);
  } else if (subject.item.node || subject.item.path == "/" || subject.item.path == "/commands") {
    return whyDraws(debugger, words, subject.item.node ? debugger.itemAt("/" + *subject.item.node) : subject.item);
  } else {
    Debugger::refuse(words, subject.item, "a draw, what holds draws, an image or a buffer");
  }
  if (words.has("--channels")) place.channels = words.text("--channels");
  if (words.has("--before")) place.before = true;
  debugger.answer(debugger.json ? protocol::encode(originsOf(debugger, words, place)) : protocol::Json{}, [&] {
    if (const auto writer = printOrigins(debugger, words, place))
      debugger.hint(text("`{}` shows every line of the shader that wrote it.", debugCommandFor(*writer)));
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
        "group it judges each draw. With a position it gives the command, the line and the inputs that made the "
        "value.\n"
        "Inputs that are zero, NaN or infinite come first.\n"
        "  why DRAW --vertex 7               The position that the vertex shader gives that vertex\n"
        "  why DRAW --vertex 7 --of normal   Another of its outputs, by the name that geometry lists or by its "
        "location\n"
        "  why --of buffer9 96 --size 8      Bytes at an offset, or with X,Y a pixel, as a \"Follow it\" line names "
        "them",
        why,
        withViewOptions(
            {{"--depth", "N", "Follow inputs so many times over"},
             {"--channels", "RGBA", "Only these of a pixel"},
             {"--before", "", "The value that the command found"},
             {"--of", "NAME", "With --vertex, an output. Else a resource, with an offset or X,Y for the PLACE"},
             {"--size", "N", "With --of: how many bytes"},
             {"--primitive", "N", "With --of SHADER LOCATION --at DRAW: that output over this primitive"},
             {"--vertex", "N", "Trace an output of the draw's vertex shader, for this VertexIndex"},
             {"--instance", "N", "With --vertex: its InstanceIndex"}}),
        true}}};
}

}  // namespace vkscope::debug
