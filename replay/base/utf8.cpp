#include "replay/base/utf8.h"

#include <algorithm>
#include <cstdint>
#include <filesystem>
#include <system_error>
#include <vector>

#include "replay/base/error.h"

namespace vkscope {
namespace {

constexpr char32_t kReplacement = 0xfffd;
constexpr std::string_view kReplacementText = "\uFFFD";

std::filesystem::path entryReadAs(const std::filesystem::path& folder, const std::string& name) {
  std::error_code absent;
  if (name.find(kReplacementText) == std::string::npos || std::filesystem::exists(folder / name, absent)) return name;
  std::vector<std::filesystem::path> alike;
  for (const auto& entry : std::filesystem::directory_iterator(folder / ".", absent))
    if (validUtf8(entry.path().filename().native()) == name) alike.push_back(entry.path().filename());
  if (alike.size() > 1)
    fail(ErrorCode::Io, "several names that are not UTF-8 read as {}; rename the one that you mean",
         (folder / name).native());
  return alike.empty() ? std::filesystem::path(name) : alike[0];
}

}  // namespace

// Unicode's table 3-7, and its practice of one replacement for each longest start of a letter.
Utf8Letter firstLetter(std::string_view text) {
  const auto lead = static_cast<uint8_t>(text[0]);
  if (lead < 0x80) return {lead, 1};
  if (lead < 0xc2 || lead > 0xf4) return {kReplacement, 1};
  const size_t length = 2 + size_t{lead >= 0xe0} + size_t{lead >= 0xf0};
  uint8_t least = 0x80;
  uint8_t most = 0xbf;
  if (lead == 0xe0) least = 0xa0;
  if (lead == 0xed) most = 0x9f;
  if (lead == 0xf0) least = 0x90;
  if (lead == 0xf4) most = 0x8f;
  char32_t code = lead & (0x7fU >> length);
  for (size_t at = 1; at < length; ++at, least = 0x80, most = 0xbf) {
    const uint8_t next = at < text.size() ? text[at] : 0;
    if (next < least || next > most) return {kReplacement, at};
    code = (code << 6) | (next & 0x3fU);
  }
  return {code, length};
}

std::string validUtf8(std::string_view text) {
  if (std::ranges::all_of(text, [](uint8_t byte) { return byte < 0x80; })) return std::string(text);
  std::string valid;
  while (!text.empty()) {
    const auto [code, bytes] = firstLetter(text);
    valid += code == kReplacement ? kReplacementText : text.substr(0, bytes);
    text.remove_prefix(bytes);
  }
  return valid;
}

bool commandsTerminal(char32_t letter) {
  return letter < 0x20 || (letter >= 0x7f && letter < 0xa0) || (letter >= 0x2028 && letter <= 0x202e) ||
         (letter >= 0x2066 && letter <= 0x2069);
}

std::string spellOutControls(std::string_view text) {
  std::string spelt;
  while (!text.empty()) {
    const auto [code, bytes] = firstLetter(text);
    spelt += commandsTerminal(code) ? vkscope::text("\\u{:04x}", uint32_t{code}) : validUtf8(text.substr(0, bytes));
    text.remove_prefix(bytes);
  }
  return spelt;
}

std::string pathOnDisk(const std::string& path) {
  if (path.find(kReplacementText) == std::string::npos) return path;
  std::filesystem::path found;
  for (const std::filesystem::path& name : std::filesystem::path(path)) found /= entryReadAs(found, name);
  return found;
}

}  // namespace vkscope
