// A line that was typed, as a command's operands and options.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vkscope::debug {

struct Split {
  std::vector<std::string> words;
  size_t lastStart = 0;  // Where the last word begins in the line.
  bool endsInWord = false;
  bool endsInQuotes = false;
};

// At blanks. Quotes and backslashes work as in a shell, and a `#` that begins the line makes it a comment.
Split split(std::string_view line);
// So that `split` gives it back.
std::string quoted(const std::string& word);

// These fail with InvalidParams, naming `what`.
uint64_t numberIn(std::string_view word, std::string_view what, uint64_t most = UINT64_MAX);
// With commas between.
std::vector<uint32_t> numbersIn(std::string_view word, std::string_view what);
bool isNumber(std::string_view word);

struct Option {
  std::string_view name;
  std::string_view value;  // Empty for a flag.
  std::string_view help;
};

class Words {
 public:
  // The first word is the command. Fails on an option that is not among `known`.
  Words(const std::vector<std::string>& words, const std::vector<Option>& known);

  bool has(const std::string& option) const { return options_.contains(option); }
  std::optional<std::string> text(const std::string& option) const;
  std::optional<uint64_t> number(const std::string& option) const;
  std::optional<uint32_t> index(const std::string& option) const;

  // Fails on the first of these options that was given, saying that it does not apply to `what`.
  void forbid(const std::vector<std::string>& options, std::string_view what) const;

  // The page of a list that --offset, --limit and --all ask for.
  uint64_t offset() const { return number("--offset").value_or(0); }
  std::optional<uint64_t> limit(uint64_t usual) const;
  // The same command with other operands, going on at `offset`.
  std::string again(const std::vector<std::string>& with, uint64_t offset) const;

  std::string command;
  std::vector<std::string> operands;

 private:
  std::map<std::string, std::optional<std::string>> options_;
};

}  // namespace vkscope::debug
