// Holds traces in a temporary folder beside the output until they are known to be worth keeping.
#pragma once

#include <cstdint>
#include <filesystem>
#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vkscope::launch {

class Destination {
 public:
  // Fails when the output cannot be written, or is a file that the command line names.
  Destination(const std::string& output, const std::vector<std::string>& commandLine);
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  ~Destination();

  // Absolute, since the program may change its folder.
  std::string tracePath() const;
  std::string statusPath() const;

  // What the layer has written or is writing; each process's traces in their order. Empty when the folder has gone.
  std::vector<std::string> staged() const;
  // Fails when it has.
  void checkFolder() const;

  // The first trace replaces the output. Later ones go beside it, named by `traceName`, and replace nothing. Returns
  // the new path, spelt as the user spelt the output.
  std::string publish(const std::string& trace);

 private:
  std::filesystem::path output_;  // As given.
  std::filesystem::path target_;  // What is behind it, when it is a link.
  std::filesystem::path folder_;
  std::optional<int> firstProcess_;  // The one whose trace is the output.
  std::map<int, uint64_t> lastNumbers_;
  bool stranded_ = false;  // A trace could not be moved, and the user was told where it is.
};

}  // namespace vkscope::launch
