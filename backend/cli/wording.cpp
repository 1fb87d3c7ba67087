#include "backend/cli/wording.h"

#include <algorithm>
#include <cctype>
#include <cmath>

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

std::string describeChange(double ns) { return (ns < 0 ? "-" : "+") + humanTime(std::abs(ns)); }

std::string inQuotes(std::string_view word) {
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? "'\\''" : std::string(1, letter);
  return quoted + "'";
}

std::string shellPath(const std::string& path) {
  std::string word = path.starts_with('-') ? "./" + path : path;
  const auto plain = [](char letter) {
    return std::isalnum(static_cast<unsigned char>(letter)) ||
           std::string_view("./_-+").find(letter) != std::string::npos;
  };
  return std::ranges::all_of(word, plain) ? word : inQuotes(word);
}

}  // namespace vkscope::cli
