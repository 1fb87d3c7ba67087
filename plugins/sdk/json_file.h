// A JSON file that people edit: it may have comments, and every complaint about it gives the file and the line.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace vkscope::plugins {

struct JsonValue {
  enum class Kind : uint8_t { Word, Number, String, List, Object };  // A word is true, false or null.

  Kind kind = Kind::Word;
  std::string text;   // A string's contents; a number or a word as it was typed.
  std::string key;    // In the object that holds it.
  std::string place;  // "suppressions[2].rule"; empty for the top.
  uint32_t line = 1;  // Of its key, when it has one.
  std::vector<JsonValue> items;

  // Null when there is none.
  const JsonValue* member(std::string_view name) const;
};

// Every failure but one to read the file is InvalidParams.
class JsonFile {
 public:
  // A key that an object has twice is refused.
  explicit JsonFile(std::string path);

  const JsonValue& top() const { return top_; }

  // `vkscope.json:3: "budgets.draws" `, then the rest of the sentence.
  [[noreturn]] void refuse(const JsonValue& value, std::string_view rest) const;
  [[noreturn]] void refuseKind(const JsonValue& value, std::string_view expected) const;

  // `noun` is what the message calls a key that is not among these.
  void expectObject(const JsonValue& value, std::span<const std::string_view> keys,
                    std::string_view noun = "key") const;
  const std::vector<JsonValue>& list(const JsonValue& value) const;
  // It is not empty.
  const std::string& string(const JsonValue& value) const;
  // Its place among the words, whatever its case and the spaces around it.
  size_t choice(const JsonValue& value, std::span<const std::string_view> words, std::string_view noun) const;

 private:
  std::string path_;
  JsonValue top_;
};

}  // namespace vkscope::plugins
