#include "backend/cli/wording.h"

#include <algorithm>
#include <array>
#include <cctype>

#include "backend/cli/terminal.h"
#include "replay/base/text.h"

namespace vkscope::cli {
namespace {

bool beginsLetter(char byte) { return (byte & 0xc0) != 0x80; }

}  // namespace

size_t lettersIn(const std::string& words) { return std::ranges::count_if(words, beginsLetter); }

std::string shortName(const std::string& name, size_t most) {
  std::string shown = printable(name);
  std::vector<size_t> starts;
  for (size_t at = 0; at < shown.size(); ++at)
    if (beginsLetter(shown[at])) starts.push_back(at);
  if (starts.size() <= most) return shown;
  return shown.substr(0, starts[most / 2]) + "…" + shown.substr(starts[starts.size() - ((most - 1) / 2)]);
}

std::string grouped(uint64_t number) {
  std::string digits = std::to_string(number);
  for (size_t end = digits.size(); end > 3; end -= 3) digits.insert(end - 3, 1, ',');
  return digits;
}

std::string humanBytes(uint64_t bytes) {
  if (bytes < 1024) return text("{} B", bytes);
  double amount = static_cast<double>(bytes) / 1024;
  size_t unit = 0;
  for (; amount >= 1023.95; ++unit) amount /= 1024;  // From there it would round to 1024.0.
  return text("{:.1f} {}iB", amount, "KMGTPE"[unit]);
}

std::string humanTime(double ns) {
  size_t unit = 0;
  for (; ns >= 999.5 && unit < 3; ++unit) ns /= 1000;
  const int decimals = unit == 0 || ns >= 99.95 ? 0 : ns >= 9.995 ? 1 : 2;
  return text("{:.{}f} {}", ns, decimals, std::array{"ns", "µs", "ms", "s"}[unit]);
}

std::string firstFew(const std::vector<std::string>& names, size_t most) {
  std::string list;
  for (size_t i = 0; i < std::min(most, names.size()); ++i) list += (i ? ", " : "") + names[i];
  return names.size() > most ? text("{} and {} more (--json lists all)", list, names.size() - most) : list;
}

std::string describeImage(const protocol::ImageLayout& image) {
  constexpr std::string_view kPrefix = "VK_FORMAT_";
  return text("{}×{}{} {}", image.width, image.height, image.depth > 1 ? text("×{}", image.depth) : "",
              image.format.substr(image.format.starts_with(kPrefix) ? kPrefix.size() : 0));
}

std::string describeResource(const std::string& name, const std::string& id,
                             const std::optional<std::string>& subresource) {
  if (name == id) return subresource ? text("{} ({})", id, *subresource) : id;
  return text("\"{}\" ({}{})", name, id, subresource ? ", " + *subresource : "");
}

std::string describeSaved(const protocol::SavedFile& saved) {
  return text("Saved {} to {}: {}{}", describeResource(saved.resource, saved.resourceId, saved.subresource), saved.file,
              saved.image ? describeImage(*saved.image) + ", " : "", humanBytes(saved.bytes));
}

std::string shellPath(const std::string& path) {
  std::string word = path.starts_with('-') ? "./" + path : path;
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("./_-+").find(letter) != std::string::npos;
  };
  if (std::ranges::all_of(word, plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

}  // namespace vkscope::cli
