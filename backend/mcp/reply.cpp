#include "backend/mcp/reply.h"

#include <algorithm>
#include <array>
#include <cmath>
#include <span>

#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::mcp {
namespace {

constexpr size_t kMarkBytes = 80;  // Room for the mark of a cut, and the punctuation around it.
constexpr size_t kMostKeptBytes = size_t{32} << 20U;

struct CodePoints {
  uint32_t first;
  uint32_t last;
};

// Controls, marks of direction, characters with no width, and the tags that can spell a hidden text.
constexpr std::array<CodePoints, 7> kHidden{{{0x7F, 0x9F},
                                             {0x61C, 0x61C},
                                             {0x200B, 0x200F},
                                             {0x2028, 0x202E},
                                             {0x2060, 0x206F},
                                             {0xFEFF, 0xFEFF},
                                             {0xE0000, 0xE0FFF}}};

// False goes without saying for these.
constexpr std::array<std::string_view, 12> kRareFlags{"aliased",   "assumesRepeat", "cutShort", "degenerate",
                                                      "destroyed", "discards",      "failed",   "mayAccess",
                                                      "nonFinite", "possible",      "tried",    "undefined"};
// Texels' values, of which no format has more digits than a float.
constexpr std::array<std::string_view, 10> kTexelValues{"after",   "before", "depth",   "depthAfter", "depthBefore",
                                                        "maximum", "mean",   "minimum", "output",     "range"};

bool isAmong(std::span<const std::string_view> names, std::string_view name) {
  return std::ranges::find(names, name) != names.end();
}

size_t sizeOf(const Json& value) { return toText(value).size(); }

void tidyUnder(Json& value, const std::string& place, const std::vector<std::string>& unwanted) {
  if (value.is_array())
    for (Json& item : value) tidyUnder(item, place, unwanted);
  if (!value.is_object()) return;
  Json kept = Json::object();
  for (const auto& entry : value.items()) {
    const std::string& name = entry.key();
    Json& member = entry.value();
    if (std::ranges::find(unwanted, place + name) != unwanted.end()) continue;
    // These hold a shader's variables, under the program's own names.
    if (name != "values" && name != "reads") tidyUnder(member, place + name + "/", unwanted);
    // A result's first member is its subject, and that none was found is an answer.
    const bool isBlank = member.is_string() ? member.get_ref<const std::string&>().empty() : member.empty();
    if (isBlank && !(place.empty() && kept.empty())) continue;
    if (member == false && isAmong(kRareFlags, name)) continue;
    if (isAmong(kTexelValues, name)) shortenFloats(member);
    if (member.is_number_float() && name.ends_with("Ns")) member = std::llround(member.get<double>());
    if (member.is_number_float() && (name == "share" || name.ends_with("Share") || name == "divergence"))
      member = std::round(member.get<double>() * 1000) / 1000;
    kept[name] = std::move(member);
  }
  value = std::move(kept);
}

}  // namespace

std::string toText(const Json& value) {
  const std::string plain = value.dump(-1, ' ', false, Json::error_handler_t::replace);
  std::string escaped;
  for (size_t at = 0; at < plain.size();) {
    const auto first = static_cast<unsigned char>(plain[at]);
    if (first < 0x7F) {
      escaped += plain[at++];
      continue;
    }
    const size_t length = 1 + (first >= 0xC0) + (first >= 0xE0) + (first >= 0xF0);
    uint32_t code = length == 1 ? first : first & (0x7FU >> length);
    for (size_t next = 1; next < length; ++next) code = code << 6U | (plain[at + next] & 0x3FU);
    if (std::ranges::none_of(kHidden, [&](const CodePoints& span) { return code >= span.first && code <= span.last; }))
      escaped.append(plain, at, length);
    else if (code <= 0xFFFF)
      escaped += text("\\u{:04x}", code);
    else
      escaped += text("\\u{:04x}\\u{:04x}", 0xD7C0 + (code >> 10U), 0xDC00 + (code & 0x3FFU));
    at += length;
  }
  return escaped;
}

std::vector<std::string> wordsOf(std::string_view words) {
  std::vector<std::string> found;
  for (size_t begin = 0, end = 0; begin < words.size(); begin = end + 1) {
    end = std::min(words.find(' ', begin), words.size());
    found.emplace_back(words.substr(begin, end - begin));
  }
  return found;
}

void shortenFloats(Json& value) {
  if (value.is_array())
    for (Json& item : value) shortenFloats(item);
  if (!value.is_number_float()) return;
  const double number = value;
  // A whole number may be an integer's value.
  if (number != std::trunc(number) && std::abs(number) < 1e7 && std::abs(number) > 1e-37)
    value = Json::parse(text("{}", static_cast<float>(number)));
}

void tidy(Json& result, const std::vector<std::string>& unwanted) { tidyUnder(result, "", unwanted); }

size_t itemsWithin(const Json& items, size_t bytes) {
  size_t count = 0;
  for (size_t taken = 1; count < items.size(); ++count) {
    taken += sizeOf(items[count]) + 1;
    if (taken > bytes) break;
  }
  return count;
}

bool Cuts::fit(Json& value, size_t bytes) {
  if (sizeOf(value) <= bytes) return false;
  if (bytes < 2 * kMarkBytes)
    value = keep(value, 1);
  else if (value.is_string())
    fitText(value, bytes);
  else if (value.is_array())
    fitItems(value, bytes);
  else
    fitMembers(value, bytes);
  return true;
}

void Cuts::fitText(Json& value, size_t bytes) {
  const std::string whole = value;
  std::string start;
  for (size_t length = std::min(bytes, whole.size() - 1);; length -= length / 8 + 1) {
    start = protocol::shortened(whole, length);
    start.resize(start.size() - 3);  // The mark stands for its dots.
    if (sizeOf(start) + kMarkBytes <= bytes) break;
  }
  value = keep(whole.substr(start.size()), whole.size() - start.size());
  value["start"] = start;
}

void Cuts::fitItems(Json& items, size_t bytes) {
  const auto count = static_cast<std::ptrdiff_t>(std::max<size_t>(1, itemsWithin(items, bytes - kMarkBytes)));
  const Json rest(items.begin() + count, items.end());
  items.erase(items.begin() + count, items.end());
  if (count == 1) fit(items[0], bytes - kMarkBytes);
  if (!rest.empty()) items.push_back(keep(rest, rest.size()));
}

// Small members stay whole, and the large ones share what is left.
void Cuts::fitMembers(Json& object, size_t bytes) {
  std::vector<size_t> sizes;
  size_t names = 1;
  for (const auto& member : object.items()) {
    sizes.push_back(sizeOf(member.value()));
    names += sizeOf(member.key()) + 2;
  }
  std::ranges::sort(sizes);
  size_t left = bytes - std::min(bytes, names);
  size_t share = 0;
  for (size_t index = 0; index < sizes.size(); left -= sizes[index++]) {
    share = left / (sizes.size() - index);
    if (sizes[index] > share) break;
  }
  if (share >= 2 * kMarkBytes) {
    for (Json& member : object) fit(member, share);
    return;
  }
  Json pairs = Json::array();
  for (const auto& member : object.items()) pairs.push_back(Json::array({member.key(), member.value()}));
  object = std::move(pairs);
  fitItems(object, bytes);
}

Json Cuts::keep(const Json& rest, size_t count) {
  const std::scoped_lock lock(mutex_);
  for (; keptBytes_ > kMostKeptBytes; kept_.erase(kept_.begin())) keptBytes_ -= kept_.begin()->second.size();
  keptBytes_ += (kept_[++lastCursor_] = toText(rest)).size();
  return {{"cut", count}, {"cursor", lastCursor_}};
}

Json Cuts::rest(uint64_t cursor) const {
  const std::scoped_lock lock(mutex_);
  const auto found = kept_.find(cursor);
  if (found == kept_.end())
    fail(ErrorCode::InvalidParams, "there is no cursor {}, or it is too old; repeat the call that was cut", cursor);
  return Json::parse(found->second);
}

}  // namespace vkscope::mcp
