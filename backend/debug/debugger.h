// The terminal debugger's state, and what its commands share. A command calls methods and prints; it analyses nothing.
#pragma once

#include <functional>

#include "backend/cli/terminal.h"
#include "backend/debug/link.h"
#include "backend/debug/words.h"
#include "protocol/parts/browse.h"

namespace vkscope::debug {

using cli::Row;
using cli::Style;
using protocol::BrowseItem;

inline constexpr uint64_t kPageRows = 20;

class Debugger;

struct Command {
  std::string_view usage;  // It begins with the name.
  std::string_view job;
  std::string_view details;
  void (*run)(Debugger&, const Words&);
  std::vector<Option> options;
  bool isPaged = false;
  std::vector<std::string_view> aliases;

  std::string_view name() const { return usage.substr(0, usage.find(' ')); }
  // With those that many commands take.
  std::vector<Option> allOptions() const;
};

struct CommandGroup {
  std::string_view title;
  std::vector<Command> commands;
};

// Each from the file of that name.
CommandGroup browsingCommands();
CommandGroup contentsCommands();
CommandGroup causeCommands();
CommandGroup shaderCommands();
CommandGroup reportCommands();

// What a command's operands name: an item, and perhaps a pixel of it or an element.
struct Subject {
  BrowseItem item;
  std::optional<std::vector<uint32_t>> pixel;
  std::optional<std::string> element;  // As in `[3]`, `[3,1]` and `[3].colour`.
};

class Debugger {
 public:
  Debugger(Link& link, bool json) : link(link), alwaysJson(json) {}

  // Reports a failure itself, and then returns false.
  bool run(const std::string& line);
  // Throws a failure.
  void perform(const std::vector<std::string>& words);
  std::vector<std::string> choices(const std::vector<std::string>& before, const std::string& typed);

  // The place that operands name, or else the current one. It may be a row's number, or `-`.
  std::string pathOf(const std::vector<std::string>& operands) const;
  BrowseItem itemAt(const std::string& path);
  BrowseItem itemOf(const Words& words) { return itemAt(pathOf(words.operands)); }
  Subject subjectOf(const Words& words);
  [[noreturn]] static void refuse(const Words& words, const BrowseItem& item, std::string_view needed);

  // Gives a command's result, as JSON or by `print`. Every command does so once, unless it fails.
  void answer(const protocol::Json& result, const std::function<void()>& print);
  // Notes where a list that was cut off goes on, and says so. `with` are the operands that name it from anywhere.
  void cutOff(const Words& words, const std::vector<std::string>& with, uint64_t end, uint64_t total);
  // Lets later commands name these by their numbers.
  void number(const std::vector<std::string>& paths, uint64_t offset);
  void printRows(const std::vector<BrowseItem>& rows, uint64_t offset, bool withPlaces) const;
  void printHeading(const BrowseItem& item) const;
  // Words in backquotes are commands.
  void hint(std::string_view sentence) const;
  void warn(const std::vector<std::string>& warnings) const;
  size_t width() const;

  Link& link;
  const bool alwaysJson;
  const cli::Terminal out{stdout};
  protocol::Bookmark mark{.path = "/", .previous = "/"};
  std::optional<std::string> session;
  bool json = false;
  bool isGoingOn = false;  // With the last list.
  bool hasFound = false;   // A fault or a difference.
  bool isOver = false;

 private:
  std::string line_;
};

std::string spell(const std::vector<protocol::Json>& values);
std::string spellPixel(const std::vector<uint32_t>& pixel);

}  // namespace vkscope::debug
