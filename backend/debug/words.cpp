#include "backend/debug/words.h"

#include <algorithm>
#include <charconv>

#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::debug {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

}  // namespace

Split split(std::string_view line) {
  Split result;
  char quote = 0;
  for (size_t at = 0; at < line.size(); ++at) {
    const char letter = line[at];
    if (!quote && kBlanks.find(letter) != std::string::npos) {
      result.endsInWord = false;
      continue;
    }
    if (letter == '#' && result.words.empty()) break;
    if (!std::exchange(result.endsInWord, true)) {
      result.words.emplace_back();
      result.lastStart = at;
    }
    if (letter == '\\' && quote != '\'' && at + 1 < line.size()) {
      result.words.back() += line[++at];
    } else if (quote ? letter == quote : letter == '"' || letter == '\'') {
      quote = quote ? '\0' : letter;
    } else {
      result.words.back() += letter;
    }
  }
  result.endsInQuotes = quote != 0;
  return result;
}

std::string quoted(const std::string& word) {
  if (!word.empty() && word.find_first_of(" \t\r\n\"'\\") == std::string::npos) return word;
  std::string inside;
  for (const char letter : word) inside.append(letter == '"' || letter == '\\' ? "\\" : "").push_back(letter);
  return '"' + inside + '"';
}

bool isNumber(std::string_view word) {
  return !word.empty() && word.find_first_not_of("0123456789") == std::string::npos;
}

uint64_t numberIn(std::string_view word, std::string_view what, uint64_t most) {
  const bool isHex = word.starts_with("0x");
  const char* const end = word.data() + word.size();
  uint64_t value = 0;
  const auto [stop, error] = std::from_chars(word.data() + (isHex ? 2 : 0), end, value, isHex ? 16 : 10);
  if (error == std::errc::invalid_argument || stop != end)
    fail(ErrorCode::InvalidParams, "{} must be a whole number, not \"{}\"", what, protocol::shortened(word));
  if (error != std::errc{} || value > most) fail(ErrorCode::InvalidParams, "{} must be at most {}", what, most);
  return value;
}

std::vector<uint32_t> numbersIn(std::string_view word, std::string_view what) {
  std::vector<uint32_t> numbers;
  for (size_t start = 0, end = 0; end != std::string::npos; start = end + 1) {
    end = word.find(',', start);
    numbers.push_back(static_cast<uint32_t>(numberIn(word.substr(start, end - start), what, UINT32_MAX)));
  }
  return numbers;
}

Words::Words(const std::vector<std::string>& words, const std::vector<Option>& known) : command(words.at(0)) {
  for (size_t at = 1; at < words.size(); ++at) {
    const std::string word = words[at] == "-o" ? "--output" : words[at];
    if (!word.starts_with("--")) {
      operands.push_back(word);
      continue;
    }
    const std::string name = word.substr(0, word.find('='));
    const auto option = std::ranges::find(known, name, &Option::name);
    if (option == known.end()) {
      std::vector<std::string_view> names;
      names.reserve(known.size());
      for (const Option& each : known) names.push_back(each.name);
      fail(ErrorCode::InvalidParams, "{} has no option \"{}\"{}", command, protocol::shortened(name),
           protocol::suggestion(name, names));
    }
    std::optional<std::string>& value = options_[name];
    if (name != word) value = word.substr(name.size() + 1);
    if (option->value.empty() && value) fail(ErrorCode::InvalidParams, "{} takes no value", name);
    if (option->value.empty() || name != word) continue;
    if (++at == words.size()) fail(ErrorCode::InvalidParams, "{} needs a value: {} {}", name, name, option->value);
    value = words[at];
  }
}

std::optional<std::string> Words::text(const std::string& option) const {
  const auto found = options_.find(option);
  return found == options_.end() ? std::nullopt : found->second;
}

std::optional<uint64_t> Words::number(const std::string& option) const {
  const std::optional<std::string> word = text(option);
  return word ? std::optional(numberIn(*word, option, INT64_MAX / 4)) : std::nullopt;
}

std::optional<uint32_t> Words::index(const std::string& option) const {
  const std::optional<std::string> word = text(option);
  return word ? std::optional(static_cast<uint32_t>(numberIn(*word, option, UINT32_MAX))) : std::nullopt;
}

void Words::forbid(const std::vector<std::string>& options, std::string_view what) const {
  for (const std::string& option : options)
    if (has(option)) fail(ErrorCode::InvalidParams, "{} does not apply to {}", option, what);
}

std::optional<uint64_t> Words::limit(uint64_t usual) const {
  if (number("--limit") == 0U) fail(ErrorCode::InvalidParams, "--limit must be at least 1");
  return has("--all") ? std::nullopt : std::optional(number("--limit").value_or(usual));
}

std::string Words::again(const std::vector<std::string>& with, uint64_t offset) const {
  std::string line = command;
  for (const std::string& each : with) line += " " + quoted(each);
  for (const auto& [name, value] : options_)
    if (name != "--offset" && !std::ranges::count(with, name)) line += " " + name + (value ? " " + quoted(*value) : "");
  return vkscope::text("{} --offset {}", line, offset);
}

}  // namespace vkscope::debug
