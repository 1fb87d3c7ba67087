#include "plugins/shaders/edit/source.h"

#include <algorithm>

#include "protocol/source_files.h"

namespace vkscope::plugins::shaders {
namespace {

namespace fs = std::filesystem;

constexpr uint64_t kLargestFile = 64 << 20;
constexpr size_t kMostFiles = 2000;
constexpr uint32_t kDeepestInclude = 64;
// Room for includes that begin with "..".
constexpr const char* kDepths = "_/_/_/_/_/_/_/_/_/_/_/_";

// What follows "# word", or nothing for another line.
std::optional<std::string_view> directive(std::string_view line, std::string_view word) {
  for (const std::string_view part : {std::string_view("#"), word, std::string_view()}) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (!line.starts_with(part)) return std::nullopt;
    line.remove_prefix(part.size());
  }
  return line;
}

bool hasDirective(std::string_view text, std::string_view word) {
  return std::ranges::any_of(linesIn(text), [&](std::string_view line) { return directive(line, word).has_value(); });
}

// All that comes before the line that a directive calls the first of this file.
std::string_view preambleOf(std::string_view text, const std::string& name) {
  const std::vector<std::string_view> lines = linesIn(text);
  size_t first = 0;
  for (size_t i = 0; i < lines.size(); ++i) {
    const std::string_view rest = directive(lines[i], "line").value_or("");
    const std::string_view number = rest.substr(0, rest.find_first_of(" \t"));
    if (rest.find('"') != std::string_view::npos && rest.find('"' + name + '"') == std::string_view::npos) continue;
    if (number == "0" || number == "1") first = i + (number == "0" ? 2 : 1);
  }
  return first < lines.size() ? text.substr(0, lines[first].data() - text.data()) : std::string_view();
}

fs::path beside(const std::string& includer, const std::string& spelled) {
  return (normalPath(includer).parent_path() / normalPath(spelled)).lexically_normal();
}

}  // namespace

std::vector<std::string_view> linesIn(std::string_view text) {
  std::vector<std::string_view> lines;
  while (!text.empty()) {
    std::string_view& line = lines.emplace_back(text.substr(0, text.find('\n')));
    text.remove_prefix(std::min(line.size() + 1, text.size()));
    if (line.ends_with('\r')) line.remove_suffix(1);
  }
  return lines;
}

fs::path normalPath(std::string name) {
  std::ranges::replace(name, '\\', '/');
  return fs::path(name).lexically_normal();
}

std::string readSourceFile(const std::string& path) {
  const File file = File::openToRead(path);
  if (file.size() > kLargestFile) fail(ErrorCode::Io, "{} is too large for a shader", path);
  std::string contents(file.size(), '\0');
  file.readAt(0, contents.data(), contents.size());
  return contents;
}

Source::Source(std::span<const uint32_t> code) {
  if (const std::optional<spirv::Module> module = spirv::Module::parse(code)) embedded = spirv::embeddedSource(*module);
  main = embedded.main;
}

const std::string* Source::originalText(const std::string& name) const {
  const auto found = std::ranges::find(embedded.files, name, &spirv::SourceFile::name);
  if (found == embedded.files.end()) return nullptr;
  const std::optional<std::string>& held = found->text;
  return held ? &*held : nullptr;
}

const std::string* Source::text(const std::string& name) const {
  const auto found = edited.find(name);
  return found == edited.end() ? originalText(name) : &found->second;
}

std::vector<std::string> Source::names() const {
  std::set<std::string> all;
  for (const spirv::SourceFile& file : embedded.files) all.insert(file.name);
  for (const auto& [name, text] : edited) all.insert(name);
  return {all.begin(), all.end()};
}

void Source::replace(const std::string& name, std::string text) {
  const std::string* original = originalText(name);
  if (original && !hasDirective(text, "version") && preambleOf(text, name).empty())
    text.insert(0, preambleOf(*original, name));
  if (original && protocol::sameText(*original, text)) {
    edited.erase(name);
  } else {
    edited[name] = std::move(text);
  }
}

SourceFolder::SourceFolder(const Source& source) : source_(source) {
  searchPath_ = fs::path(path()) / "search" / kDepths;
  const std::string extension = normalPath(source.main).extension();
  const bool isPlain = extension.size() < 16 && extension.find_first_of(":( {") == std::string::npos;
  main_ = fs::path(path()) / "source" / kDepths / ("vkscope-main" + (isPlain ? extension : ""));
  place(source.main, main_, 0, false);
}

std::optional<std::string> SourceFolder::nameAt(std::string_view path) const {
  const auto found = names_.find(normalPath(std::string(path)));
  return found == names_.end() ? std::nullopt : std::optional(found->second);
}

bool SourceFolder::holds(const std::string& name) const {
  return std::ranges::any_of(names_, [&](const auto& each) { return each.second == name; });
}

// The file beside the includer, else the one whose name ends as the directive spells it.
std::string SourceFolder::resolve(const std::string& includer, const std::string& spelled) const {
  const fs::path nearest = beside(includer, spelled);
  const size_t parts = protocol::partsOfPath(spelled).size();
  std::string found = nearest;
  for (const std::string& name : source_.names()) {
    if (normalPath(name) == nearest) return name;
    if (name != includer && protocol::sharedEnding(name, spelled) >= parts) found = name;
  }
  return found;
}

// A name that the trace chose stays within the folders that the user's path shares with the trace's.
std::optional<fs::path> SourceFolder::copyOnDisk(const std::string& name, bool isUsersChoice) const {
  const auto& onDisk = source_.onDisk;
  if (!onDisk) return std::nullopt;
  const auto& [known, where] = *onDisk;
  const fs::path way = normalPath(name).lexically_relative(normalPath(known).parent_path());
  const size_t climbs = std::count(way.begin(), way.end(), fs::path(".."));
  if (way.empty() || (!isUsersChoice && climbs > 0 && climbs >= protocol::sharedEnding(known, where.string())))
    return std::nullopt;
  const fs::path copy = where.parent_path() / way;
  std::error_code absent;
  return fs::is_regular_file(copy, absent) ? std::optional(copy) : std::nullopt;
}

// What cannot be placed is left for the compiler to miss, which it does only if the directive is not switched off.
void SourceFolder::place(const std::string& name, const fs::path& at, uint32_t depth, bool isUsersChoice) {
  const fs::path normal = at.lexically_normal();
  if (names_.contains(normal) || names_.size() >= kMostFiles || depth > kDeepestInclude) return;
  const std::string* known = source_.text(name);
  const std::optional<fs::path> copy = known ? std::nullopt : copyOnDisk(name, isUsersChoice);
  if (!known && !copy) return;
  const std::string contents = copy ? readSourceFile(*copy) : *known;
  std::error_code problem;
  fs::create_directories(normal.parent_path(), problem);
  if (problem || fs::exists(normal, problem) || problem) return;
  File::createNew(normal).write(bytesOf(contents.data(), contents.size()));
  names_[normal] = name;

  for (const std::string_view line : linesIn(contents)) {
    const std::string_view rest = directive(line, "include").value_or("");
    if (!rest.starts_with('"') && !rest.starts_with('<')) continue;
    const std::string spelled(rest.substr(1, rest.find_first_of("\">", 1) - 1));
    const fs::path from = rest.starts_with('<') ? fs::path(searchPath_) : normal.parent_path();
    const fs::path target = (from / normalPath(spelled)).lexically_normal();
    if (!target.string().starts_with(path() + "/")) {
      strayInclude_ = spelled;
      continue;
    }
    const std::string found = resolve(name, spelled);
    const bool isUsersText = copy || source_.edited.contains(name);
    place(found, target, depth + 1, isUsersText && normalPath(found) == beside(name, spelled));
  }
}

}  // namespace vkscope::plugins::shaders
