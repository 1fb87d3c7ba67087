// Starts child processes and collects how they ended.
#pragma once

#include <map>
#include <optional>
#include <string>
#include <vector>

namespace vkscope {

struct Command {
  std::vector<std::string> arguments;                             // The first is looked up on PATH.
  std::map<std::string, std::optional<std::string>> environment;  // Changes to ours; nullopt removes a variable.
  std::map<int, int> descriptors;                                 // The child's number, and ours.
  std::optional<int> group;  // The process group to join in place of ours; zero for one that it leads.
  // Its working folder, if not ours. A shell then starts the program, so one that cannot start shows as an exit status.
  std::string folder;
};

struct ExitStatus {
  int code = 0;    // As a shell gives it: 128 plus the signal for a process that was killed.
  int signal = 0;  // Zero for a process that exited.

  // "exited with status 3", "was killed by signal 11 (Segmentation fault)".
  std::string describe() const;
};

// A running child. One that is still running when this is destroyed is killed.
class Process {
 public:
  // Fails with an Io error when the program cannot be started.
  explicit Process(const Command& command);
  Process(const Process&) = delete;
  Process& operator=(const Process&) = delete;
  ~Process();

  int id() const { return id_; }
  void sendSignal(int signal) const;
  ExitStatus wait();
  // Nothing while the child is running.
  std::optional<ExitStatus> poll();

 private:
  void collect(int options);

  int id_ = 0;
  std::optional<ExitStatus> status_;
};

// A variable of our own environment; nothing when it is unset or empty.
std::optional<std::string> environmentVariable(const char* name);

}  // namespace vkscope
