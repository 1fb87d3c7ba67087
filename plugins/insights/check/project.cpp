#include "plugins/insights/check/project.h"

namespace vkscope::plugins::check {
namespace {

namespace fs = std::filesystem;

// Empty when the system cannot tell.
fs::path resolved(const fs::path& path) {
  std::error_code unknown;
  return fs::weakly_canonical(fs::absolute(path, unknown), unknown);
}

fs::path defaultRoot(const std::optional<std::string>& config) {
  std::error_code absent;
  for (fs::path folder = fs::current_path(absent); folder.has_relative_path(); folder = folder.parent_path())
    if (fs::exists(folder / ".git", absent)) return folder;
  return config ? fs::absolute(*config, absent).parent_path() : fs::current_path(absent);
}

}  // namespace

Project::Project(const std::optional<std::string>& root, const std::optional<std::string>& config)
    : root_(resolved(root ? fs::path(*root) : defaultRoot(config))) {}

std::optional<fs::path> Project::inside(const fs::path& file) const {
  fs::path relative = resolved(file).lexically_relative(root_);
  if (relative.empty() || *relative.begin() == "..") return std::nullopt;
  return relative;
}

std::optional<fs::path> Project::findSource(const fs::path& file) const {
  std::error_code absent;
  const fs::path normal = file.lexically_normal();
  if (normal.is_absolute() && inside(normal)) return inside(normal);
  for (auto first = normal.begin(); first != normal.end(); ++first) {
    if (*first == "/" || *first == "..") continue;
    fs::path end;
    for (auto part = first; part != normal.end(); ++part) end /= *part;
    // A name alone is too little to take a file that is elsewhere on this machine for one of the project.
    if (first != normal.begin() && !end.has_parent_path() && fs::exists(normal, absent)) break;
    if (fs::is_regular_file(root_ / end, absent)) return end;
  }
  return std::nullopt;
}

}  // namespace vkscope::plugins::check
