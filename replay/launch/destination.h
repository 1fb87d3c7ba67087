// Holds traces in a temporary folder beside the output until they are known to be worth keeping.
#pragma once

#include <filesystem>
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

  // What the layer wrote; first the trace of the first process to begin one.
  std::vector<std::string> staged() const;

  // The first trace replaces the output. Later ones go beside it as NAME.PID.vkscope, and replace nothing. Returns the
  // new path, spelt as the user spelt the output.
  std::string publish(const std::string& trace);

 private:
  std::filesystem::path output_;  // As given.
  std::filesystem::path target_;  // What is behind it, when it is a link.
  std::filesystem::path folder_;
  bool published_ = false;
  bool stranded_ = false;  // A trace could not be moved, and the user was told where it is.
};

}  // namespace vkscope::launch
