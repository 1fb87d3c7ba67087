#include "backend/mcp/settings.h"

#include <algorithm>
#include <cstdlib>

#include "protocol/spelling.h"
#include "replay/base/error.h"

namespace vkscope::mcp {
namespace {

namespace fs = std::filesystem;

fs::path defaultOutput() {
  if (const auto cache = environmentVariable("XDG_CACHE_HOME")) return fs::path(*cache) / "vkscope/agent";
  if (const auto home = environmentVariable("HOME")) return fs::path(*home) / ".cache/vkscope/agent";
  fail(ErrorCode::InvalidParams, "HOME is not set, so there is no default output folder; give one with --output");
}

[[noreturn]] void refuseOutputFolder(const fs::path& folder, const std::error_code& problem) {
  fail(ErrorCode::Io, "cannot use {} as the output folder: {}; give another with --output", folder.string(),
       problem.message());
}

// A link counts, even one that leads nowhere.
bool isTaken(const fs::path& path) {
  std::error_code absent;
  return fs::exists(fs::symlink_status(path, absent));
}

}  // namespace

Settings::Settings(const std::optional<std::string>& output, bool mayLaunch) : mayLaunch_(mayLaunch) {
  const fs::path wanted = output ? fs::path(*output) : defaultOutput();
  std::error_code problem;
  fs::create_directories(wanted, problem);
  if (!problem) output_ = fs::canonical(wanted, problem);
  const fs::path cache = (problem ? wanted : output_) / ".cache";
  if (!problem) fs::create_directory(cache, problem);
  if (problem && output) refuseOutputFolder(wanted, problem);
  // With a home that is read-only, an agent can still do all that writes no file.
  if (problem) output_ = wanted;
  if (fs::is_symlink(cache))
    fail(ErrorCode::Io, "{} is a link, and could lead out of the output folder; remove it", cache.string());

  for (const char* name : {"TMPDIR", "XDG_CACHE_HOME", "VKSCOPE_PROFILE_CACHE"}) {
    usersEnvironment_[name] = environmentVariable(name);
    if (!problem || std::string_view(name) != "TMPDIR") setenv(name, cache.c_str(), 1);
  }
}

std::string Settings::newFile(const std::string& name) const {
  const fs::path path = output_ / name;
  const std::string file = path.filename();
  if (path.parent_path() != output_ || file.empty() || file.starts_with('.') ||
      std::ranges::any_of(name, [](unsigned char letter) { return letter < ' '; }))
    fail(ErrorCode::InvalidParams,
         "\"{}\" is no plain name in the output folder, {}; give one with no slash, and no dot at its start",
         protocol::shortened(name), output_.string());
  if (std::error_code problem; !fs::create_directories(output_, problem) && problem)
    refuseOutputFolder(output_, problem);
  if (isTaken(path))
    fail(ErrorCode::InvalidParams, "{} exists, and nothing is replaced; give another name, such as \"{}\"",
         path.string(), freeName(path.stem(), path.extension()));
  return path;
}

std::string Settings::freeName(const std::string& stem, const std::string& extension) const {
  std::string name = stem + extension;
  for (int number = 2; isTaken(output_ / name); ++number) name = text("{}-{}{}", stem, number, extension);
  return name;
}

}  // namespace vkscope::mcp
