// A new empty folder that is removed, with all in it, when the test is done.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace vkscope::test {

class TemporaryFolder {
 public:
  TemporaryFolder();
  TemporaryFolder(const TemporaryFolder&) = delete;
  TemporaryFolder& operator=(const TemporaryFolder&) = delete;
  ~TemporaryFolder();

  const std::string& path() const { return path_; }
  // The path of an entry, which need not exist.
  std::string operator/(std::string_view name) const { return path_ + "/" + std::string(name); }
  // What is directly in the folder, sorted.
  std::vector<std::string> names() const;

 private:
  std::string path_;
};

}  // namespace vkscope::test
