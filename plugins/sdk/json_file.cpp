#include "plugins/sdk/json_file.h"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <sstream>

#include "plugins/sdk/quantity.h"
#include "plugins/sdk/terms.h"
#include "protocol/spelling.h"
#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::plugins {
namespace {

using Kind = JsonValue::Kind;
using nlohmann::json;

constexpr uint64_t kMaxBytes = 64 << 20;
constexpr size_t kMaxDepth = 16;
constexpr size_t kMaxKeys = 1000;

std::string contentsOf(const std::string& path) {
  const File file = File::openToRead(path);
  if (file.size() > kMaxBytes) fail(ErrorCode::InvalidParams, "{} is over 64 MiB, too large to be JSON of ours", path);
  std::string contents(file.size(), '\0');
  file.readAt(0, contents.data(), contents.size());
  // The library would take a NUL for the end.
  if (contents.find('\0') != std::string::npos)
    fail(ErrorCode::InvalidParams, "{} is not UTF-8 text: it must be JSON, saved as UTF-8", path);
  if (contents.empty()) fail(ErrorCode::InvalidParams, "{} is empty, and must hold a JSON object", path);
  return contents;
}

// The library's message opens with its own code and position, and may quote a token that ends in part of a letter.
std::string essenceOf(std::string_view message) {
  const size_t dash = message.find(" - ");
  message.remove_prefix(dash != std::string_view::npos ? dash + 3 : message.find("] ") + 2);
  const size_t token = message.find("; last read: '");
  if (token == std::string_view::npos) return protocol::shortened(message, 160);
  return std::string(message.substr(0, token));
}

// For the slips that are common in a file written by hand. `at` is the byte that the library refused.
std::string_view adviceFor(std::string_view problem, std::string_view contents, size_t at) {
  const auto says = [&](std::string_view words) { return problem.find(words) != std::string_view::npos; };
  if (contents[at] == '#') return ". For a comment, use // and not #";
  // A string that is closed by a curly quote runs on, so the library stops later in its line.
  const size_t start = at == 0 ? 0 : contents.rfind('\n', at - 1) + 1;
  const std::string_view line = contents.substr(start, contents.find('\n', at) - start);
  for (const std::string_view quote : {"“", "”", "„", "‘", "’"})
    if (says("invalid") && line.find(quote) != std::string_view::npos)
      return R"(. The line has curly quotes: use straight ones, ")";
  if (says("unexpected '}'; expected string") || says("unexpected ']'; expected '['"))
    return ". Remove the comma after the last item";
  if (says("unexpected number literal; expected string") || says("invalid literal"))
    return R"(. Keys, words, and values with a unit or a comma go in double quotes: "16.6 ms", "10,000")";
  return "";
}

// The library's own tree keeps neither lines nor the first of two equal keys.
class Builder final : public nlohmann::json_sax<json> {
 public:
  explicit Builder(const std::string& path) : path_(path), contents_(contentsOf(path)), stream_(contents_) {}

  JsonValue build() {
    json::sax_parse(stream_, this, json::input_format_t::json, /*strict=*/true, /*ignore_comments=*/true);
    return std::move(top_);
  }

  bool null() override { return add(Kind::Word, "null"); }
  bool boolean(bool value) override { return add(Kind::Word, value ? "true" : "false"); }
  bool number_integer(int64_t value) override { return add(Kind::Number, std::to_string(value)); }
  bool number_unsigned(uint64_t value) override { return add(Kind::Number, std::to_string(value)); }
  bool number_float(double, const std::string& typed) override { return add(Kind::Number, typed); }
  bool string(std::string& value) override { return add(Kind::String, value); }
  bool binary(json::binary_t&) override { return false; }
  bool start_object(size_t) override { return add(Kind::Object, ""); }
  bool start_array(size_t) override { return add(Kind::List, ""); }
  bool end_object() override { return close(); }
  bool end_array() override { return close(); }

  bool key(std::string& name) override {
    JsonValue& object = *open_.back();
    const std::string place = object.place + (object.place.empty() ? "" : ".") + protocol::shortened(name);
    if (const JsonValue* first = object.member(name))
      refuse(text("\"{}\" is given twice, first on line {}; keep one", place, first->line));
    if (object.items.size() == kMaxKeys) refuse(text("an object has more than {} keys", kMaxKeys));
    object.items.push_back({.key = name, .place = place, .line = line()});
    return true;
  }

  bool parse_error(size_t taken, const std::string&, const json::exception& problem) override {
    const std::string message = essenceOf(problem.what());
    const size_t at = std::clamp<size_t>(taken, 1, contents_.size()) - 1;
    refuse(text("not valid JSON: {}{}", message, adviceFor(message, contents_, at)));
  }

 private:
  [[noreturn]] void refuse(const std::string& problem) {
    fail(ErrorCode::InvalidParams, "{}:{}: {}", path_, line(), problem);
  }

  // Of the last byte that the library has taken.
  uint32_t line() {
    const auto taken = static_cast<size_t>(stream_.rdbuf()->pubseekoff(0, std::ios::cur, std::ios::in));
    for (; counted_ + 1 < std::min(taken, contents_.size()); ++counted_) line_ += contents_[counted_] == '\n' ? 1 : 0;
    return line_;
  }

  bool add(Kind kind, const std::string& typed) {
    JsonValue* holder = open_.empty() ? nullptr : open_.back();
    if (!holder) top_.line = line();
    if (holder && holder->kind == Kind::List)
      holder->items.push_back({.place = text("{}[{}]", holder->place, holder->items.size()), .line = line()});
    JsonValue& value = holder ? holder->items.back() : top_;
    value.kind = kind;
    value.text = typed;
    if (kind == Kind::List || kind == Kind::Object) open_.push_back(&value);
    if (open_.size() > kMaxDepth) refuse(text("the JSON is nested more than {} deep", kMaxDepth));
    return true;
  }

  bool close() {
    open_.pop_back();
    return true;
  }

  std::string path_;
  std::string contents_;
  std::istringstream stream_;
  size_t counted_ = 0;
  uint32_t line_ = 1;
  JsonValue top_;
  std::vector<JsonValue*> open_;
};

}  // namespace

const JsonValue* JsonValue::member(std::string_view name) const {
  const auto found = std::ranges::find(items, name, &JsonValue::key);
  return found == items.end() ? nullptr : &*found;
}

JsonFile::JsonFile(std::string path) : path_(std::move(path)), top_(Builder(path_).build()) {}

void JsonFile::refuse(const JsonValue& value, std::string_view rest) const {
  fail(ErrorCode::InvalidParams, "{}:{}: {} {}", path_, value.line,
       value.place.empty() ? "the file" : text("\"{}\"", value.place), rest);
}

void JsonFile::refuseKind(const JsonValue& value, std::string_view expected) const {
  std::string found = protocol::shortened(value.text);
  if (value.kind == Kind::String) found = text("\"{}\"", found);
  if (value.kind == Kind::List) found = "a list";
  if (value.kind == Kind::Object) found = "an object";
  refuse(value, text("must be {}, not {}", expected, found));
}

void JsonFile::expectObject(const JsonValue& value, std::span<const std::string_view> keys,
                            std::string_view noun) const {
  if (value.kind != Kind::Object) refuseKind(value, "an object");
  for (const JsonValue& item : value.items)
    if (std::ranges::find(keys, item.key) == keys.end())
      fail(ErrorCode::InvalidParams, "{}:{}: there is no {} \"{}\"{}{}", path_, item.line, noun,
           protocol::shortened(item.key), value.place.empty() ? "" : text(" in \"{}\"", value.place),
           protocol::suggestion(item.key, keys));
}

const std::vector<JsonValue>& JsonFile::list(const JsonValue& value) const {
  if (value.kind != Kind::List) refuseKind(value, "a list");
  return value.items;
}

const std::string& JsonFile::string(const JsonValue& value) const {
  if (value.kind != Kind::String) refuseKind(value, "a string");
  if (trimmed(value.text).empty()) refuse(value, "is empty");
  if (value.text.find('\0') != std::string::npos) refuse(value, "has a NUL character");
  return value.text;
}

size_t JsonFile::choice(const JsonValue& value, std::span<const std::string_view> words, std::string_view noun) const {
  if (value.kind != Kind::String) refuseKind(value, "one of " + protocol::listed(words));
  const std::string word = fold(trimmed(value.text));
  const auto found = std::ranges::find(words, word);
  if (found == words.end())
    refuse(value, text("is \"{}\", but there is no such {}{}", protocol::shortened(value.text), noun,
                       protocol::suggestion(word, words)));
  return found - words.begin();
}

}  // namespace vkscope::plugins
