#include "tests/support/temporary_folder.h"

#include <algorithm>
#include <cerrno>
#include <cstdlib>
#include <filesystem>
#include <system_error>

namespace vkscope::test {

// The space in the name catches paths that are passed on unquoted.
TemporaryFolder::TemporaryFolder() : path_(std::filesystem::temp_directory_path() / "vkscope test-XXXXXX") {
  if (!mkdtemp(path_.data())) throw std::system_error(errno, std::generic_category(), path_);
}

TemporaryFolder::~TemporaryFolder() {
  std::error_code ignored;
  // `./dev fuzz` takes its seeds from the tests' scenes.
  if (const char* kept = std::getenv("VKSCOPE_KEEP_TRACES"))
    for (const auto& entry : std::filesystem::directory_iterator(path_, ignored))
      if (const std::filesystem::path& file = entry.path(); file.extension() == ".vkscope")
        std::filesystem::copy_file(file, kept / file.parent_path().filename() += file.filename(), ignored);
  std::filesystem::remove_all(path_, ignored);
}

std::vector<std::string> TemporaryFolder::names() const {
  std::vector<std::string> found;
  for (const auto& entry : std::filesystem::directory_iterator(path_)) found.push_back(entry.path().filename());
  std::ranges::sort(found);
  return found;
}

}  // namespace vkscope::test
