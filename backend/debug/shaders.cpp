// The commands about shaders: their source, one invocation's steps and values, their vertices, and their faults.
#include <algorithm>
#include <sstream>

#include "backend/cli/faults.h"
#include "backend/cli/typed_words.h"
#include "backend/cli/wording.h"
#include "backend/debug/contents.h"
#include "protocol/members.h"
#include "protocol/parts/geometry.h"
#include "protocol/parts/pipeline_objects.h"
#include "replay/base/error.h"
#include "replay/base/joined.h"

namespace vkscope::debug {
namespace {

using protocol::ShaderChoice;

constexpr uint64_t kPageLines = 60;
constexpr uint64_t kPageSteps = 40;
constexpr uint32_t kMostCopies = 16;
constexpr size_t kMostValues = 8;

std::vector<std::string> linesIn(const std::string& words) {
  std::vector<std::string> lines;
  std::istringstream stream(words);
  for (std::string line; std::getline(stream, line);) {
    if (line.ends_with('\r')) line.pop_back();
    for (size_t tab = 0; (tab = line.find('\t', tab)) != std::string::npos;) line.replace(tab, 1, "    ");
    lines.push_back(line);
  }
  return lines;
}

// The text of one shader's files, each asked for once.
class Source {
 public:
  Source(Debugger& debugger, std::string shader) : debugger_(debugger), shader_(std::move(shader)) {}

  // Its place, and its text if the trace has that.
  Row line(const std::string& file, uint32_t number) {
    auto [lines, isNew] = files_.try_emplace(file);
    if (isNew) {
      protocol::GetShaderCodeParams params{.shader = shader_, .form = protocol::CodeForm::Disassembly};
      if (!file.empty()) params = {.shader = shader_, .form = protocol::CodeForm::Source, .file = file};
      lines->second = linesIn(debugger_.link.call<protocol::GetShaderCode>(params).text);
    }
    std::string words = number - 1 < lines->second.size() ? lines->second[number - 1] : "";
    words.erase(0, words.find_first_not_of(' '));
    return {{text("{}:{}  ", file.empty() ? "disassembly" : file.substr(file.rfind('/') + 1), number), Style::Faint},
            {words, Style::Command}};
  }

 private:
  Debugger& debugger_;
  std::string shader_;
  std::map<std::string, std::vector<std::string>> files_;
};

void source(Debugger& debugger, const Words& words) {
  BrowseItem item = debugger.itemOf(words);
  if (item.kind == "draw" || item.kind == "dispatch")
    for (const BrowseItem& child : debugger.link.call<protocol::BrowseList>({.path = item.path}).rows)
      if (child.kind == "stage") item = child;
  if (item.kind != "stage" && item.kind != "shader" && item.kind != "pipeline")
    Debugger::refuse(words, item, "a draw, a dispatch, a stage, a pipeline or a shader");
  protocol::GetShaderCodeParams params{.shader = item.resource.value_or(""),
                                       .file = words.text("--file"),
                                       .offset = words.offset(),
                                       .limit = words.limit(kPageLines)};
  if (const auto stage = words.text("--stage"))
    params.shader = params.shader.substr(0, params.shader.find('/')) + "/" + *stage;
  if (const auto form = words.text("--form"))
    params.form = cli::choose("--form", *form, protocol::CodeForm::Decompiled);
  const protocol::ShaderCode code = debugger.link.call<protocol::GetShaderCode>(params);
  if (code.unavailable) fail(ErrorCode::Unsupported, "{}", *code.unavailable);
  const std::vector<std::string> lines = linesIn(code.text);
  debugger.answer(protocol::encode(code), [&] {
    debugger.out.line({{code.shader.label, Style::Strong}, "  " + code.file.value_or(std::string(nameOf(code.form)))});
    for (size_t at = 0; at < lines.size(); ++at)
      debugger.out.line({{text("{:>5}  ", params.offset + at + 1), Style::Faint}, lines[at]});
    if (code.files.size() > 1) debugger.hint("--file chooses among: " + joined(code.files));
    if (code.shaders.size() > 1 && !debugger.isGoingOn)
      debugger.hint("--stage chooses another stage, as in --stage vertex");
  });
  debugger.cutOff(words, {item.path}, params.limit ? params.offset + *params.limit : code.total, code.total);
}

// The invocation that wrote a value, behind any copies of it.
ShaderChoice writerOf(Debugger& debugger, protocol::ValuePlace place) {
  for (uint32_t copies = 0; copies < kMostCopies; ++copies) {
    const protocol::ValueOrigin origin = debugger.link.call<protocol::GetValueOrigin>({.place = place}).origins.at(0);
    if (const auto& who = origin.invocation; who && origin.node) {
      debugger.warn(origin.doubts);
      return {.node = *origin.node,
              .stage = origin.shader,
              .pixel = who->pixel,
              .primitive = who->primitive,
              .vertex = who->vertex,
              .instance = who->instance,
              .invocation = who->invocation};
    }
    if (origin.inputs.size() != 1 || !origin.inputs[0].place) break;
    place = *origin.inputs[0].place;
  }
  fail(ErrorCode::InvalidParams, "no one shader wrote that value; \"why\" says what did");
}

ShaderChoice choiceOf(Debugger& debugger, const Words& words) {
  if ((debugger.isGoingOn || words.has("--again")) && debugger.mark.invocation) return *debugger.mark.invocation;
  if (words.has("--again")) fail(ErrorCode::InvalidParams, "no invocation is being debugged yet");
  Words place = words;
  std::optional<std::string> ids = words.text("--invocation");
  if (const std::string last = words.operands.empty() ? "" : words.operands.back();
      std::ranges::count(last, ',') == 2 && last.find_first_not_of("0123456789,") == std::string::npos) {
    words.forbid({"--invocation"}, "a position that is an invocation already");
    ids = last;
    place.operands.pop_back();
  }
  const Subject subject = debugger.subjectOf(place);
  const BrowseItem& item = subject.item;
  const bool runsShaders = item.kind == "draw" || item.kind == "dispatch" || item.kind == "stage";
  if (subject.element || (subject.pixel && item.kind != "draw" && item.kind != "stage")) {
    words.forbid({"--invocation", "--vertex", "--instance", "--primitive", "--stage", "--run"},
                 "a position in an image or a buffer, whose writer is taken");
    return writerOf(debugger, placeOf(debugger, words, subject));
  }
  if (!runsShaders) Debugger::refuse(words, item, "a draw, a dispatch, a stage, or a position in an image or a buffer");
  forbidViewOptions(words, "a command's own invocation");
  ShaderChoice choice{.node = item.node.value_or(""),
                      .stage = words.text("--stage"),
                      .pixel = subject.pixel,
                      .sample = words.index("--sample"),
                      .primitive = words.index("--primitive"),
                      .vertex = words.index("--vertex"),
                      .instance = words.index("--instance"),
                      .run = words.index("--run")};
  if (item.kind == "stage" && !choice.stage) choice.stage = item.resource;
  if (ids) choice.invocation = numbersIn(*ids, "each of an invocation's X,Y,Z");
  const bool isChosen =
      choice.pixel || choice.primitive || choice.vertex || choice.instance || choice.invocation || words.has("--stage");
  if (!isChosen && (item.kind == "draw" || item.stage == "fragment")) choice.pixel = pixelOfDraw(debugger, choice.node);
  if (isChosen || item.kind != "draw" || choice.pixel) return choice;
  // No fragment shows, but one that is discarded or fails a test is still worth seeing.
  try {
    debugger.link.call<protocol::DebugShader>({.node = choice.node, .limit = 0});
  } catch (const Error& error) {
    const std::vector<BrowseItem> rows = debugger.link.call<protocol::BrowseList>({.path = item.path}).rows;
    const auto first = std::ranges::find(rows, "stage", &BrowseItem::kind);
    if (error.code() != ErrorCode::InvalidParams || first == rows.end()) throw;
    choice.stage = first->resource;
    debugger.hint(text("This is the {} shader, since {}. `why {}` says where.", first->name, error.what(), item.path));
  }
  return choice;
}

// Rounded to the digits that a float has.
std::string rounded(const std::string& value) {
  std::string shown;
  for (size_t start = 0, end = 0; start < value.size(); start = end + 1) {
    end = std::min(value.find_first_of("[], ", start), value.size());
    const std::string word = value.substr(start, end - start);
    const bool isFraction =
        word.find('.') != std::string::npos && word.find_first_not_of("0123456789.e+-") == std::string::npos;
    shown += (isFraction ? spell({{word}}) : word) + value.substr(end, 1);
  }
  return shown;
}

std::string valuesIn(const protocol::Json& values) {
  std::vector<std::string> parts;
  const auto leaves = protocol::leavesOf(values);
  for (const auto& [name, value] : leaves)
    if (parts.size() < kMostValues) parts.push_back(name + " = " + rounded(value));
  if (leaves.size() > kMostValues) parts.push_back(text("{} more, which `values` shows", leaves.size() - kMostValues));
  return joined(parts, "; ");
}

void debug(Debugger& debugger, const Words& words) {
  ShaderChoice choice = choiceOf(debugger, words);
  if (words.has("--logs")) choice.logs = words.index("--logs");
  const protocol::ShaderRun run = debugger.link.call<protocol::DebugShader>({.node = choice.node,
                                                                             .stage = choice.stage,
                                                                             .pixel = choice.pixel,
                                                                             .sample = choice.sample,
                                                                             .primitive = choice.primitive,
                                                                             .vertex = choice.vertex,
                                                                             .instance = choice.instance,
                                                                             .invocation = choice.invocation,
                                                                             .run = choice.run,
                                                                             .logs = choice.logs,
                                                                             .line = words.index("--line"),
                                                                             .file = words.text("--file"),
                                                                             .offset = words.offset(),
                                                                             .limit = words.limit(kPageSteps)});
  if (!debugger.isGoingOn && !words.has("--again")) debugger.mark.step.reset();
  debugger.mark.invocation = choice;
  debugger.warn(run.warnings);
  debugger.answer(protocol::encode(run), [&] {
    const cli::Terminal& out = debugger.out;
    if (!debugger.isGoingOn && run.run < run.runs.size())
      out.line({{text("{} of the {} shader", run.runs[run.run].title, run.stage), Style::Strong},
                {"  " + choice.node, Style::Faint}});
    Source code(debugger, run.shader);
    for (const protocol::ShaderStep& step : run.steps) {
      const std::string indent(2 * std::min<size_t>(step.depth, 8), ' ');
      Row line = code.line(step.file, step.line);
      line.insert(line.begin(), {text("{:>5}  {}", step.index, indent), Style::Faint});
      out.line(line);
      if (const std::string read = valuesIn(step.reads); !read.empty())
        out.line({{text("         {}reads {}", indent, read), Style::Faint}});
      if (const std::string written = valuesIn(step.values); !written.empty())
        out.line({text("         {}{}", indent, written)});
      if (step.discards == true) out.line({"         " + indent, {"It discards.", Style::Warning}});
    }
    if (run.moreLogs)
      debugger.hint(text("The run goes on past the log: `debug --again --logs {}` records more.", *run.moreLogs));
    if (debugger.isGoingOn) return;
    if (run.runs.size() > 1)
      debugger.hint(text("{} invocations fit: --run 0 to {} chooses one.", run.runs.size(), run.runs.size() - 1));
    debugger.hint(
        "`values` shows the variables at the end, `step` walks through, and `debug --again --line N` lists one line's "
        "steps.");
  });
  debugger.cutOff(words, {}, words.offset() + run.steps.size(), run.total);
}

const ShaderChoice& debugged(const Debugger& debugger) {
  if (!debugger.mark.invocation)
    fail(ErrorCode::InvalidParams, "no invocation is being debugged; \"debug\" chooses one");
  return *debugger.mark.invocation;
}

void printVariables(const Debugger& debugger, const std::vector<protocol::ShaderVariable>& variables) {
  std::vector<Row> rows;
  rows.reserve(variables.size());
  for (const protocol::ShaderVariable& each : variables)
    rows.push_back({{each.type, Style::Faint}, each.name, each.value});
  debugger.out.table("lll", rows);
}

void step(Debugger& debugger, const Words& words) {
  protocol::RunShaderParams params{
      .choice = debugged(debugger), .from = debugger.mark.step, .motion = protocol::Motion::Over};
  if (!words.operands.empty())
    params.motion = cli::choose("the way", joined(words.operands, " "), protocol::Motion::Reverse);
  if (words.has("--if") && !words.has("--to")) fail(ErrorCode::InvalidParams, "--if needs --to LINE");
  if (const auto line = words.index("--to")) {
    if (words.operands.empty()) params.motion = protocol::Motion::Forward;
    std::optional<std::string> file = words.text("--file");
    // By default, that of the entry point.
    if (!file)
      file = debugger.link.call<protocol::RunShader>({.choice = params.choice, .motion = protocol::Motion::In})
                 .frames.at(0)
                 .file;
    params.breakpoints = {{*file, *line, words.text("--if")}};
  }
  const protocol::ShaderStop stop = debugger.link.call<protocol::RunShader>(params);
  debugger.mark.step = stop.step;
  debugger.warn(stop.warnings);
  debugger.answer(protocol::encode(stop), [&] {
    debugger.out.line({{stop.step == stop.total ? text("At the end, after {}", counted(stop.total, "step"))
                                                : text("Before step {} of {}", stop.step, stop.total),
                        Style::Strong},
                       {"  " + stop.title, Style::Faint}});
    Source code(debugger, stop.shader);
    for (const protocol::ShaderFrame& frame : stop.frames) {
      Row line = code.line(frame.file, frame.line);
      line.insert(line.begin(), text("  {}  ", frame.function));
      debugger.out.line(line);
    }
    const auto locals = debugger.link.call<protocol::ListShaderVariables>(
        {.choice = params.choice, .step = stop.step, .limit = kPageRows});
    printVariables(debugger, locals.variables);
    if (locals.total > kPageRows) debugger.hint(text("and {} more: `values` shows them", locals.total - kPageRows));
  });
}

void values(Debugger& debugger, const Words& words) {
  protocol::ListShaderVariablesParams params{.choice = debugged(debugger),
                                             .frame = words.number("--frame").value_or(0),
                                             .offset = words.offset(),
                                             .limit = words.limit(kPageSteps)};
  const std::optional<uint64_t> step = words.has("--step") ? words.number("--step") : debugger.mark.step;
  params.step =
      step ? *step
           : debugger.link.call<protocol::RunShader>({.choice = params.choice, .motion = protocol::Motion::Forward})
                 .step;
  if (!words.operands.empty()) params.expression = joined(words.operands, " ");
  if (const auto scope = words.text("--scope"))
    params.scope = cli::choose("--scope", *scope, protocol::ShaderScope::Reads);
  const protocol::ShaderVariables found = debugger.link.call<protocol::ListShaderVariables>(params);
  debugger.answer(protocol::encode(found), [&] {
    if (found.whole)
      debugger.out.line(
          {{found.whole->type + " ", Style::Faint}, {*params.expression, Style::Strong}, " = " + found.whole->value});
    printVariables(debugger, found.variables);
    if (!found.whole && found.total == 0) debugger.out.line({"None has a value here."});
    if (!found.whole && !params.scope)
      debugger.hint("Those are the locals. --scope globals shows outputs, and --scope reads inputs and buffers.");
  });
  debugger.cutOff(words, words.operands, words.offset() + found.variables.size(), found.total);
}

void geometry(Debugger& debugger, const Words& words) {
  const BrowseItem item = debugger.itemOf(words);
  if (!item.node) Debugger::refuse(words, item, "a draw");
  const auto side = words.has("--inputs") ? protocol::GeometrySide::Inputs : protocol::GeometrySide::Outputs;
  const auto about = debugger.link.call<protocol::DescribeGeometry>({.node = *item.node, .side = side});
  if (about.unavailable) fail(ErrorCode::Unsupported, "{}", *about.unavailable);
  protocol::ListVerticesParams params{.node = *item.node, .side = side};
  if (const auto only = words.text("--only"))
    params.only = cli::choose("--only", *only, protocol::GeometryFault::Degenerate);
  const uint64_t wanted = words.limit(kPageRows / 2).value_or(UINT64_MAX);
  protocol::VertexList list;
  do {
    params.offset = words.offset() + list.vertices.size();
    params.limit = static_cast<uint32_t>(std::min<uint64_t>(wanted - list.vertices.size(), 256));
    const protocol::VertexList page = debugger.link.call<protocol::ListVertices>(params);
    list.vertices.insert(list.vertices.end(), page.vertices.begin(), page.vertices.end());
    list.total = page.total;
    list.cutShort = page.cutShort;
  } while (list.vertices.size() < wanted && words.offset() + list.vertices.size() < list.total);
  debugger.warn(about.warnings);
  debugger.answer(
      protocol::objectOf({{"geometry", protocol::encode(about)}, {"vertices", protocol::encode(list)}}), [&] {
        debugger.out.line(
            {{about.stage ? text("Outputs of the {} shader", *about.stage) : "Vertex inputs", Style::Strong},
             text("  {}{}, {} {}; ", about.cutShort ? "the first " : "", counted(about.vertices, "vertex", "vertices"),
                  grouped(about.primitives), nameOf(about.assembly)),
             {text("{} not finite, {} degenerate", about.nonFinite, about.degenerate),
              about.nonFinite ? Style::Bad : Style::Plain}});
        std::vector<Row> rows{cli::faint({"Row", "Vertex"})};
        for (const protocol::VertexColumn& column : about.columns) rows[0].emplace_back(column.name, Style::Faint);
        for (const protocol::Vertex& vertex : list.vertices) {
          rows.push_back(cli::faint({std::to_string(vertex.row), vertex.vertex ? std::to_string(*vertex.vertex) : ""}));
          for (const std::vector<protocol::Json>& value : vertex.values) rows.back().emplace_back(spell(value));
        }
        debugger.out.table("rr" + std::string(about.columns.size(), 'l'), rows);
        for (const std::string& note : about.notes) debugger.hint(note);
        if (debugger.isGoingOn) return;
        const std::string draw =
            item.kind == "draw" && !words.operands.empty() ? quoted(joined(words.operands, " ")) : "/" + *item.node;
        if (const protocol::Vertex first = list.vertices.empty() ? protocol::Vertex{} : list.vertices[0];
            first.vertex && about.stage.value_or("vertex") == "vertex")
          debugger.hint(text(
              "`debug {0} --vertex {1}{2}` runs a vertex's shader, and `why {0} --vertex {1}{2}` traces its position.",
              draw, *first.vertex,
              first.instance.value_or(0) ? text(" --instance {}", first.instance.value_or(0)) : ""));
        if (about.stage && about.stage != "mesh")
          debugger.hint(text("`geometry {} --inputs` shows the attributes.", draw));
      });
  debugger.cutOff(words, {item.path}, words.offset() + list.vertices.size(), list.total);
}

void nan(Debugger& debugger, const Words& words) {
  const bool infinities = words.has("--infinities");
  const protocol::FirstNan first = debugger.link.call<protocol::FindFirstNan>({.infinities = infinities});
  debugger.hasFound |= first.found || first.copiedBy;
  debugger.warn(first.warnings);
  debugger.answer(protocol::encode(first), [&] { cli::printFirstNan(debugger.out, first, infinities); });
  if (!first.debug) return;
  debugger.mark.invocation = first.debug;
  debugger.mark.step = first.step;
  debugger.hint("`values` shows that invocation's variables there, and `debug --again` all its steps.");
}

void bounds(Debugger& debugger, const Words& words) {
  protocol::FindOutOfBoundsParams params;
  params.commands = words.index("--commands").value_or(params.commands);
  const protocol::BoundsFaults faults = debugger.link.call<protocol::FindOutOfBounds>(params);
  debugger.warn(faults.warnings);
  debugger.answer(protocol::encode(faults), [&] { cli::printBoundsFaults(debugger.out, faults); });
  if (faults.accesses.empty()) return;
  debugger.hasFound = true;
  debugger.mark.invocation = faults.accesses[0].debug;
  debugger.mark.step.reset();
  debugger.hint("`debug --again` shows the steps of the first one's invocation.");
}

}  // namespace

CommandGroup shaderCommands() {
  return {
      "Shaders",
      {{"debug [PLACE] [POSITION]", "List one invocation's lines, with what each read and wrote",
        "On a draw it takes the fragment at X,Y, or else one that shows, or with none its first stage. On a dispatch,\n"
        "X,Y,Z is a thread's global id. On an image or a buffer it takes the invocation\n"
        "that wrote that position. Numbers are rounded to six digits; `values` and --json are exact.",
        debug,
        withViewOptions({{"--invocation", "X,Y,Z", "A compute, task or mesh thread, or a ray, by its global id"},
                         {"--vertex", "N", "The vertex shader, for this VertexIndex"},
                         {"--instance", "N", "With this InstanceIndex"},
                         {"--primitive", "N", "The fragment or the patch of this primitive"},
                         {"--stage", "NAME", "Another stage, such as geometry"},
                         {"--run", "N", "Which of several invocations that fit"},
                         {"--again", "", "The invocation that is being debugged"},
                         {"--line", "N", "Only the steps on this line"},
                         {"--file", "NAME", "Of that line, if it is in an included file"},
                         {"--logs", "N", "Let the log fill so often, for a long run"}}),
        true},
       {"step [in|over|out|back]",
        "Move through that invocation, and show its locals",
        "`step forward` and `step reverse` run to its end and to its start.",
        step,
        {{"--to", "LINE", "Run until this line"},
         {"--if", "TEST", "And this holds, such as 'i == 3'"},
         {"--file", "NAME", "Of that line, if it is in an included file"}},
        false,
        {"s"}},
       {"values [EXPRESSION]",
        "Show its variables, or one such as lights[2].colour",
        "They are as they were where `step` has stopped, or else at the end.",
        values,
        {{"--scope", "NAME", "locals, globals or reads"},
         {"--step", "N", "Just before this step"},
         {"--frame", "N", "Of the call stack, from 0 for the innermost"}},
        true},
       {"source [PLACE]",
        "Show a shader's source, or its disassembly",
        "A draw stands for its last stage.",
        source,
        {{"--stage", "NAME", "Such as vertex"},
         {"--form", "NAME", "source, disassembly or decompiled"},
         {"--file", "NAME", "An included file"}},
        true},
       {"geometry [PLACE]",
        "List a draw's vertices as its shaders leave them",
        "",
        geometry,
        {{"--inputs", "", "List its attributes instead"}, {"--only", "FAULT", "nonFinite or degenerate"}},
        true},
       {"nan", "Find the line that makes the first NaN", "", nan, {{"--infinities", "", "Count infinities too"}}},
       {"bounds",
        "Find shaders' accesses that are out of bounds",
        "",
        bounds,
        {{"--commands", "N", "Stop after so many commands that have one"}}}}};
}

}  // namespace vkscope::debug
