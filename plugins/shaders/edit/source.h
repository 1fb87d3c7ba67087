// The files that a shader is compiled from, and a folder in which a compiler finds them.
#pragma once

#include <filesystem>
#include <map>
#include <set>

#include "replay/base/scratch_folder.h"
#include "replay/spirv/embedded_source.h"

namespace vkscope::plugins::shaders {

// What the trace embeds, with the user's texts in the place of some.
struct Source {
  explicit Source(std::span<const uint32_t> code);

  // Null when there is none.
  const std::string* originalText(const std::string& name) const;
  const std::string* text(const std::string& name) const;
  std::vector<std::string> names() const;
  // The text gets the preamble that the program put before the file, unless it has one.
  void replace(const std::string& name, std::string text);

  spirv::EmbeddedSource embedded;
  std::string main;
  std::map<std::string, std::string> edited;
  // A file, and where the user has it. Those that the trace does not embed are looked for from there.
  std::optional<std::pair<std::string, std::filesystem::path>> onDisk;
};

// Lays the files out so that each #include finds its own, whatever the program's search path was. The names come from
// a trace, so nothing is written outside the folder.
class SourceFolder {
 public:
  explicit SourceFolder(const Source& source);

  const std::string& path() const { return folder_.path(); }
  const std::string& main() const { return main_; }
  // For includes in angle brackets.
  const std::string& searchPath() const { return searchPath_; }
  // The name of the file that is at a path which the compiler gave.
  std::optional<std::string> nameAt(std::string_view path) const;
  bool holds(const std::string& name) const;
  bool hasIncludes() const { return names_.size() > 1; }
  // The path of an #include that would have the compiler read outside the folder.
  const std::optional<std::string>& strayInclude() const { return strayInclude_; }

 private:
  void place(const std::string& name, const std::filesystem::path& at, uint32_t depth, bool isUsersChoice);
  std::optional<std::filesystem::path> copyOnDisk(const std::string& name, bool isUsersChoice) const;
  std::string resolve(const std::string& includer, const std::string& spelled) const;

  const Source& source_;
  ScratchFolder folder_{"a shader's files"};
  std::string main_;
  std::string searchPath_;
  std::optional<std::string> strayInclude_;
  std::map<std::string, std::string> names_;  // By normal path.
};

// Fails with Io.
std::string readSourceFile(const std::string& path);

// With forward slashes, and no "." or needless "..".
std::filesystem::path normalPath(std::string name);

// Without their ends.
std::vector<std::string_view> linesIn(std::string_view text);

}  // namespace vkscope::plugins::shaders
