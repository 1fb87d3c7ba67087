// How a command declares its usage, help and arguments. The parser, the man page and the completions all read this.
#pragma once

#include <cstdint>
#include <deque>
#include <functional>
#include <memory>
#include <optional>
#include <string>
#include <variant>
#include <vector>

#include "backend/cli/commands.h"

namespace vkscope::cli {

// What a shell offers for a value. It is no check: the command judges the value.
enum class Value : uint8_t { Text, Trace, File, Folder, Program, Device, Session, Word };

// A flag, an option with a value, or a positional argument.
struct Argument {
  template <class T>
  using Take = std::function<void(const T&)>;
  // A list takes every remaining word if it is positional, and may be repeated if it is an option.
  using Target = std::variant<Take<bool>, Take<std::string>, Take<uint16_t>, Take<uint32_t>, Take<uint64_t>,
                              Take<double>, Take<std::vector<std::string>>, Take<std::vector<double>>>;

  std::string name;       // "--output", or "FILE" for a positional one.
  std::string letter;     // "-o", or empty.
  std::string valueName;  // As the help shows it; empty for a flag and for a positional one.
  std::string help;
  Target take;
  Value value = Value::Text;
  std::vector<std::string> words;
  bool isRequired = false;
  int valueCount = 1;
  std::vector<std::string> excluded;
  std::vector<std::string> needed;

  bool isPositional() const { return !name.starts_with('-'); }
  bool isFlag() const { return std::holds_alternative<Take<bool>>(take); }
  bool repeats() const { return std::holds_alternative<Take<std::vector<std::string>>>(take); }

  Argument& required();
  Argument& takes(Value kind);
  Argument& oneOf(std::vector<std::string> choices);
  Argument& values(int count);
  // These name another option of the command by its long name.
  Argument& excludes(std::string other);
  Argument& needs(std::string other);
};

// One command. A function beside the command's code makes it, and command_list.cpp names that function.
class Syntax {
 public:
  // The usage begins with the command's name. In the footer, indented lines are examples and the rest is prose.
  Syntax(std::string usage, std::string job, std::string footer);

  // Makes a place for values, which lasts as long as the command does.
  template <class T>
  T& keep() {
    return *static_cast<T*>(kept_.emplace_back(std::make_shared<T>()).get());
  }
  Options& options() const { return *options_; }

  // `into` is one of Argument::Target's types, or an optional of one. A name may be as in "-o,--output".
  template <class T>
  Argument& option(const std::string& name, std::string valueName, T& into, std::string help) {
    return add(name, std::move(valueName), targetOf(into), std::move(help));
  }
  template <class T>
  Argument& positional(const std::string& name, T& into, std::string help) {
    return add(name, "", targetOf(into), std::move(help));
  }
  Argument& flag(const std::string& name, bool& into, std::string help);
  Argument& add(const std::string& name, std::string valueName, Argument::Target take, std::string help);

  // What many commands take. They fill options().
  Argument& addTrace();  // A required FILE.
  Argument& addDevice();
  Argument& addJson();

  std::string name() const { return usage.substr(0, usage.find(' ')); }

  std::string usage;
  std::string job;
  std::string footer;
  std::deque<Argument> arguments;
  // Where the words after -- go unread, for a command that runs a program.
  std::vector<std::string>* program = nullptr;
  // Such a command also gets the options that every backend takes.
  bool startsBackend = true;
  // Returns the exit status. It must not capture this object, which is moved.
  std::function<int()> run;

 private:
  template <class T>
  static Argument::Target targetOf(T& into) {
    return Argument::Take<T>([&into](const T& value) { into = value; });
  }
  template <class T>
  static Argument::Target targetOf(std::optional<T>& into) {
    return Argument::Take<T>([&into](const T& value) { into = value; });
  }

  std::shared_ptr<Options> options_ = std::make_shared<Options>();
  std::vector<std::shared_ptr<void>> kept_;
};

// "0.1.0"
std::string programVersion();
// The program's own usage, job and footer.
Syntax programSyntax();
// In the order of the help.
std::vector<Syntax> allCommands();

}  // namespace vkscope::cli
