// Shows a shader's embedded file as the user's own copy where that has the same text, and else as the trace's.
#pragma once

#include <filesystem>
#include <set>

#include "backend/dap/link.h"
#include "protocol/parts/pipeline_objects.h"

namespace vkscope::dap {

// Nothing for what is no regular file, or is too large to be a shader's source.
std::optional<std::string> readSource(const std::filesystem::path& file);

// A trace's paths are only compared with those of the workspace: the folder that the adapter began in, the launch's
// `cwd`, and the files in which the user has set breakpoints.
class ShaderSources {
 public:
  struct Embedded {
    std::string shader;
    std::string file;  // Empty for the disassembly.
    protocol::ShaderCode code;
    std::vector<std::filesystem::path> namesakes;
  };

  explicit ShaderSources(Link& link);

  void addFile(const std::filesystem::path& file) { files_.insert(file); }
  // The references that were given out stop working.
  void forgetTrace() { current_.clear(); }

  // A Source. It warns, once for each file, of a copy that differs.
  Json show(const std::string& shader, const std::string& file);
  // Where an edit has moved a line of a file that was shown. To be asked before that file is forgotten.
  uint32_t lineAfterEdit(const std::string& shader, const std::string& file, uint32_t line) const;
  // Null for a reference that is not this trace's.
  const Embedded* find(size_t reference) const;

 private:
  std::vector<std::filesystem::path> search(const std::string& file) const;

  Link& link_;
  std::filesystem::path firstFolder_;
  std::set<std::filesystem::path> files_;
  std::set<std::filesystem::path> warned_;
  std::map<size_t, Embedded> current_;  // By reference.
  size_t lastReference_ = 0;
};

}  // namespace vkscope::dap
