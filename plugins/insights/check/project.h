// Finds in a project's folder the files that a trace names, which may have been built somewhere else.
#pragma once

#include <filesystem>
#include <optional>
#include <string>

namespace vkscope::plugins::check {

// It asks whether files exist, and opens none.
class Project {
 public:
  // With no root: the Git work tree around the working folder, else the configuration's folder, else the working
  // folder.
  Project(const std::optional<std::string>& root, const std::optional<std::string>& config);

  const std::filesystem::path& root() const { return root_; }
  // From the root, for a path from the working folder. Nothing when it is outside.
  std::optional<std::filesystem::path> inside(const std::filesystem::path& file) const;
  // From the root, for a path in a trace: itself, else the longest end of it that is a file of the project.
  std::optional<std::filesystem::path> findSource(const std::filesystem::path& file) const;

 private:
  std::filesystem::path root_;
};

}  // namespace vkscope::plugins::check
