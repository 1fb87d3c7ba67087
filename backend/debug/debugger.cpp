#include "backend/debug/debugger.h"

#include <algorithm>
#include <cstdio>

#include "backend/cli/interrupt.h"
#include "backend/cli/wording.h"
#include "protocol/members.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"
#include "replay/base/joined.h"

namespace vkscope::debug {
namespace {

constexpr size_t kPlainWidth = 160;
constexpr size_t kLabelWidth = 44;
constexpr size_t kShortPath = 22;
constexpr size_t kLongPath = 60;
constexpr size_t kMostNumbered = 20000;
constexpr uint64_t kMostCompleted = 2000;

constexpr std::string_view kPlaces = R"(A PLACE is one of these. Without one, a command is about where you are.
  3                 The row with that number in the last list
  color0  a/b  ..   A child, a path or the parent. `/` is the root, and `-` where you were before
  "Shadow pass"     A label at any depth, or several as in G-buffer/Lake
  @Albedo  @image7  A resource, by its name or its id
  api  profile  command  resource  writer  setter
                    The same command's call or time, and the other links that `info` shows
A POSITION is a pixel as X,Y from the top left, or a buffer's element as [N], [N].field or [ROW,COLUMN].)";

constexpr std::string_view kRecipes = R"(To find out why
  an object is missing   `find NAME`, then `why N` on its row in the main pass says where it is lost. With no name, `why /`
  an object is black     `find NAME`, `why N` on that row, then on a draw. Or `print` the picture, then `why X,Y`
  a pass is slow         `profile`, then `profile 1` for its draws and lines. `diff FILE` compares with an older trace
  a number is wrong      `find --kind buffer`, `print 1`, then `why 1 [N]` and `debug 1 [N]`)";

void help(Debugger& debugger, const Words& words);

void quit(Debugger& debugger, const Words&) { debugger.isOver = true; }

const std::vector<CommandGroup>& groups() {
  static const std::vector<CommandGroup> kGroups{
      browsingCommands(),
      contentsCommands(),
      causeCommands(),
      shaderCommands(),
      reportCommands(),
      {"",
       {{"help [COMMAND]", "List the commands, or explain one", "", help, {}, false, {"?"}},
        {"quit", "Leave, as Ctrl-D does. Ctrl-C ends only the command", "", quit, {}, false, {"exit", "q"}}}}};
  return kGroups;
}

std::vector<std::string_view> commandNames() {
  std::vector<std::string_view> names;
  for (const CommandGroup& group : groups())
    for (const Command& command : group.commands) names.push_back(command.name());
  return names;
}

const Command* findCommand(std::string_view name) {
  for (const CommandGroup& group : groups())
    for (const Command& command : group.commands)
      if (command.name() == name || std::ranges::count(command.aliases, name)) return &command;
  return nullptr;
}

const Command& commandNamed(const std::string& name) {
  if (const Command* command = findCommand(name)) return *command;
  const std::string_view nearest = protocol::nearestWord(name, commandNames());
  const bool isPlace = isNumber(name) || name.find_first_of("/@") != std::string::npos || name == "..";
  fail(ErrorCode::InvalidParams, "there is no command \"{}\"; {}", protocol::shortened(name),
       isPlace           ? text("did you mean \"go {}\"?", protocol::shortened(name))
       : nearest.empty() ? "\"help\" lists them"
                         : text("did you mean \"{}\"?", nearest));
}

Row withCommands(std::string_view sentence, Style style) {
  Row row;
  for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = sentence.find('`', start);
    row.emplace_back(std::string(sentence.substr(start, end - start)), row.size() % 2 ? Style::Command : style);
  }
  return row;
}

void printProse(const cli::Terminal& out, std::string_view prose, Style style) {
  for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = prose.find('\n', start);
    const std::string_view line = prose.substr(start, end - start);
    out.line(out.coloured() ? withCommands(line, style) : Row{std::string(line)});
  }
}

void help(Debugger& debugger, const Words& words) {
  const cli::Terminal& out = debugger.out;
  std::vector<std::pair<std::string, protocol::Json>> jobs;
  const Command* const one = words.operands.empty() ? nullptr : &commandNamed(words.operands[0]);
  for (const CommandGroup& group : groups())
    for (const Command& each : group.commands)
      if (!one || one == &each) jobs.emplace_back(each.usage, protocol::quote(each.job));
  debugger.answer(protocol::objectOf(jobs), [&] {
    if (one) {
      out.line({{std::string(one->usage), Style::Command}, "  ", std::string(one->job)});
      if (!one->details.empty()) printProse(out, one->details, Style::Plain);
      std::vector<Row> rows;
      for (const Option& each : one->allOptions())
        rows.push_back({{text("{} {}", each.name, each.value), Style::Command}, std::string(each.help)});
      out.table("ll", rows);
      if (one->usage.find("PLACE") != std::string::npos) printProse(out, kPlaces, Style::Faint);
      return;
    }
    for (const CommandGroup& group : groups()) {
      out.line({{std::string(group.title), Style::Strong}});
      for (const Command& each : group.commands)
        out.line({{text("  {:<28}", each.usage), Style::Command}, std::string(each.job)});
    }
    for (const std::string_view prose : {kPlaces, kRecipes}) {
      out.line();
      printProse(out, prose, Style::Plain);
    }
  });
}

std::string actionsOf(const BrowseItem& item) {
  std::vector<std::string> names;
  names.reserve(item.actions.size());
  for (const protocol::BrowseAction action : item.actions) names.emplace_back(nameOf(action));
  return joined(names, " ");
}

// Reports print a position as "12, 34", which is typed as several words.
void joinPosition(std::vector<std::string>& operands) {
  while (operands.size() > 1) {
    std::string& before = operands[operands.size() - 2];
    if (!before.ends_with(',') || before.find_first_not_of("0123456789,[") != std::string::npos) return;
    before += operands.back();
    operands.pop_back();
  }
}

// A method's refusal begins with its parameter's name, which the user knows as an option.
std::string inTermsOf(const Words& words, const std::string& message) {
  const size_t end = message.find('"', 1);
  if (!message.starts_with('"') || end == std::string::npos) return message;
  const size_t start = message.find_last_of("\".", end - 1) + 1;
  const std::string option = "--" + message.substr(start, end - start);
  return words.has(option) && message.substr(end + 1).starts_with(" must ") ? option + message.substr(end + 1)
                                                                            : message;
}

size_t widthOf(const std::string& words) { return cli::lettersIn(cli::printable(words)); }

}  // namespace

std::string spell(const std::vector<protocol::Json>& values) {
  std::vector<std::string> texts;
  for (const protocol::Json& value : values) {
    const bool isFraction = !value.text.starts_with('"') && value.text.find_first_of(".e") != std::string::npos;
    texts.push_back(isFraction ? text("{:.6g}", std::strtod(value.text.c_str(), nullptr)) : value.text);
    std::erase(texts.back(), '"');
  }
  return texts.empty() ? "undefined" : joined(texts);
}

std::string spellPixel(const std::vector<uint32_t>& pixel) { return text("{},{}", pixel.at(0), pixel.at(1)); }

std::vector<Option> Command::allOptions() const {
  std::vector<Option> all = options;
  if (isPaged)
    all.insert(all.end(), {{"--offset", "N", "Skip so many rows"},
                           {"--limit", "N", "Show at most so many"},
                           {"--all", "", "Show every row"}});
  all.push_back({"--json", "", "Print the result as one line of JSON"});
  return all;
}

void Debugger::perform(const std::vector<std::string>& words) {
  const Command& command = commandNamed(words.at(0));
  if (words.size() == 2 && (words[1] == "--help" || words[1] == "-h")) return perform({"help", words[0]});
  Words parsed(words, command.allOptions());
  if (command.usage.ends_with("[POSITION]") || command.usage.ends_with("X,Y")) joinPosition(parsed.operands);
  json = json || parsed.has("--json");
  const size_t blank = command.usage.find(' ');
  if (blank == std::string::npos && !parsed.operands.empty())
    fail(ErrorCode::InvalidParams, "{} takes nothing after it, and \"{}\" was given", command.name(),
         protocol::shortened(parsed.operands[0]));
  try {
    command.run(*this, parsed);
  } catch (const Error& error) {
    throw Error(error.code(), inTermsOf(parsed, error.what()));
  }
}

bool Debugger::run(const std::string& line) {
  line_ = line;
  json = alwaysJson;
  isGoingOn = false;
  try {
    const Split typed = split(line);
    if (typed.endsInQuotes) fail(ErrorCode::InvalidParams, "a quote is not closed");
    if (typed.words.empty()) return true;
    perform(typed.words);
    if (session) link.call<protocol::KeepBookmark>({.set = mark});
    std::fflush(stdout);
    return true;
  } catch (const Error& error) {
    if (json)
      out.line(
          {protocol::objectOf({{"command", protocol::quote(line)}, {"error", protocol::quote(error.what())}}).text});
    std::fflush(stdout);
    if (error.code() != ErrorCode::Cancelled) {
      cli::Terminal(stderr).line({{"error: ", Style::Bad}, error.what()});
    } else if (!cli::interrupted()) {
      cli::Terminal(stderr).line({"Cancelled."});
    }
    return false;
  }
}

std::vector<std::string> Debugger::choices(const std::vector<std::string>& before, const std::string& typed) {
  std::vector<std::string> all;
  if (before.empty() || before == std::vector<std::string>{"help"}) {
    for (const std::string_view name : commandNames()) all.emplace_back(name);
  } else if (typed.starts_with('-')) {
    for (const Option& option : commandNamed(before[0]).allOptions()) all.emplace_back(option.name);
  } else if (typed.starts_with('@')) {
    for (const protocol::Inspected& each : link.call<protocol::ListInspected>({}).resources) {
      all.push_back("@" + each.name);
      if (typed.size() > 1) all.push_back("@" + each.id);
    }
  } else if (commandNamed(before[0]).usage.find("PLACE") != std::string::npos) {
    const std::string folder = typed.substr(0, typed.rfind('/') + 1);
    const BrowseItem parent = itemAt(folder + ".");
    // A key must not begin a profile.
    const bool isTimes = parent.path.starts_with("/performance");
    const std::string path = isTimes ? "/commands/" + parent.node.value_or("") : parent.path;
    for (const BrowseItem& row : link.call<protocol::BrowseList>({.path = path, .limit = kMostCompleted}).rows) {
      const bool holds = std::ranges::count(row.actions, protocol::BrowseAction::Go) > 0;
      all.push_back(folder + row.name + (holds ? "/" : ""));
    }
    if (typed.size() > folder.size())
      for (const BrowseItem& row : link.call<protocol::BrowseFind>({.filter = quoted(typed.substr(folder.size())),
                                                                    .kind = "group",
                                                                    .path = folder.empty() ? "/commands" : path,
                                                                    .limit = kMostCompleted})
                                       .rows)
        all.push_back(folder + row.label);
  }
  return all;
}

std::string Debugger::pathOf(const std::vector<std::string>& operands) const {
  std::string path = joined(operands, " ");
  if (path.empty()) return ".";
  if (path == "-") return mark.previous;
  const std::string first = path.substr(0, path.find('/'));
  if (!isNumber(first)) return path;
  const uint64_t row = numberIn(first, "a row's number");
  if (mark.rows.empty())
    fail(ErrorCode::InvalidParams, "there is no row {}; \"list\" and \"find\" number their rows", row);
  if (row < mark.firstRow || row - mark.firstRow >= mark.rows.size())
    fail(ErrorCode::InvalidParams, "there is no row {}; the last list showed rows {} to {}", row, mark.firstRow,
         mark.firstRow + mark.rows.size() - 1);
  return mark.rows[row - mark.firstRow] + path.substr(first.size());
}

BrowseItem Debugger::itemAt(const std::string& path) {
  return link.call<protocol::BrowseTo>({.path = path, .from = mark.path});
}

Subject Debugger::subjectOf(const Words& words) {
  std::vector<std::string> operands = words.operands;
  Subject subject;
  const std::string last = operands.empty() ? "" : operands.back();
  const auto tries = [&] {
    try {
      subject.item = itemAt(pathOf(operands));
      return true;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::InvalidParams) throw;
      return false;
    }
  };
  if (const size_t comma = last.find(','); comma != std::string::npos && isNumber(last.substr(0, comma))) {
    subject.pixel = numbersIn(last, "each of a pixel's X,Y");
    if (subject.pixel->size() != 2) fail(ErrorCode::InvalidParams, "a pixel is X,Y, not \"{}\"", last);
    operands.pop_back();
  } else if (const size_t bracket = last.rfind('[');
             last.starts_with('[') || (bracket != std::string::npos && !tries())) {
    const size_t start = last.starts_with('[') ? 0 : bracket;
    subject.element = last.substr(start);
    operands.back().resize(start);
  } else if (isNumber(last) && (operands.size() > 1 ? !tries() : itemAt(".").kind == "buffer")) {
    subject.element = "[" + last + "]";
    operands.pop_back();
  }
  subject.item = itemAt(pathOf(operands));
  return subject;
}

void Debugger::refuse(const Words& words, const BrowseItem& item, std::string_view needed) {
  fail(ErrorCode::InvalidParams, "{} needs {}, and {} is not one; that takes: {}", words.command, needed, item.path,
       actionsOf(item));
}

void Debugger::answer(const protocol::Json& result, const std::function<void()>& print) {
  if (!json) return print();
  out.line({protocol::objectOf({{"command", protocol::quote(line_)}, {"result", result}}).text});
}

void Debugger::cutOff(const Words& words, const std::vector<std::string>& with, uint64_t end, uint64_t total) {
  mark.more.reset();
  if (total > 0 && words.offset() >= total) hint(text("There are only {} in all.", grouped(total)));
  if (end >= total) return;
  mark.more = words.again(with, end);
  hint(text("and {} more: `more` goes on, and --all shows them all", grouped(total - end)));
}

void Debugger::number(const std::vector<std::string>& paths, uint64_t offset) {
  if (!isGoingOn || mark.firstRow + mark.rows.size() != offset + 1) {
    mark.rows.clear();
    mark.firstRow = offset + 1;
  }
  mark.rows.insert(mark.rows.end(), paths.begin(), paths.end());
  mark.rows.resize(std::min(mark.rows.size(), kMostNumbered));
}

size_t Debugger::width() const { return out.interactive() ? out.columns() : kPlainWidth; }

// Actions are a column where there is room, and otherwise stand below each run of rows that take the same ones.
void Debugger::printRows(const std::vector<BrowseItem>& rows, uint64_t offset, bool withPlaces) const {
  std::vector<Row> cells;
  std::vector<size_t> widths(5);
  for (const BrowseItem& item : rows) {
    const std::string place = withPlaces && item.within ? "in " + *item.within : "";
    cells.push_back({{std::to_string(offset + cells.size() + 1), Style::Faint},
                     {item.name, Style::Strong},
                     cli::shortName(item.label, kLabelWidth),
                     joined({item.summary, place}),
                     {actionsOf(item), Style::Command}});
    for (size_t column = 0; column < widths.size(); ++column)
      widths[column] = std::max(widths[column], widthOf(cells.back()[column].text));
  }
  const auto widthTo = [&](size_t columns) {
    size_t sum = 0;
    for (size_t column = 0; column < columns; ++column) sum += widths[column] ? widths[column] + 2 : 0;
    return sum;
  };
  // A long path gives way first, since the row's number stands for it.
  if (const size_t room = out.interactive() ? kShortPath : kLongPath; widthTo(4) > width() && widths[1] > room) {
    widths[1] = room;
    for (Row& row : cells) row[1].text = cli::shortName(row[1].text, room);
  }
  const bool hasColumn = widthTo(5) <= width();
  for (size_t at = 0, first = 0; at < cells.size(); ++at) {
    const Row& row = cells[at];
    Row line{std::string(2 + widths[0] - row[0].text.size(), ' '), row[0], "  "};
    for (size_t column = 1; column < (hasColumn ? 5 : 4); ++column)
      if (widths[column])
        line.insert(line.end(), {row[column], std::string(2 + widths[column] - widthOf(row[column].text), ' ')});
    out.line(line);
    if (hasColumn || (at + 1 < cells.size() && cells[at + 1][4].text == row[4].text)) continue;
    const std::string run = first == at ? row[0].text : text("{}-{}", cells[first][0].text, row[0].text);
    out.line({{text("{:{}}↑ {}: ", "", 4 + widths[0], run), Style::Faint}, row[4]});
    first = at + 1;
  }
}

void Debugger::printHeading(const BrowseItem& item) const {
  out.line({{item.path, Style::Strong}});
  const std::string about = joined({item.label, item.summary, item.within ? "in " + *item.within : ""}, "  ");
  if (!about.empty()) out.line({about});
}

void Debugger::hint(std::string_view sentence) const {
  if (!json) printProse(out, sentence, Style::Faint);
}

void Debugger::warn(const std::vector<std::string>& warnings) const {
  std::fflush(stdout);
  cli::warn(warnings);
}

}  // namespace vkscope::debug
