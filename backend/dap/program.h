// The program that a launch configuration names, for as long as it runs under capture.
#pragma once

#include "backend/dap/link.h"
#include "replay/launch/descendants.h"
#include "replay/launch/supervisor.h"

namespace vkscope::dap {

class Program {
 public:
  // Starts it.
  Program(Link& link, const Json& attributes);
  Program(const Program&) = delete;
  Program& operator=(const Program&) = delete;
  // Ends it and what it has started, and keeps what it has captured.
  ~Program();

  // For triggers.
  bool waits() const { return scope_.wait; }
  // It has ended, and `poll` has nothing more to give.
  bool isOver() const { return !supervisor_ && traces_.empty(); }
  void trigger(capture::Trigger trigger) const;

  // Passes its output on, and gives the next trace that is ready. Never waits. Fails when it ends with no trace at all.
  std::optional<std::string> poll();
  // The same, waiting for it, with progress. Cancelling that ends the program.
  std::string awaitTrace();

 private:
  void step();
  void showOutput(bool ended);

  Link& link_;
  capture::Scope scope_;
  File output_;  // A file, unlike a pipe, never makes the program wait.
  uint64_t shown_ = 0;
  bool stopping_ = false;
  size_t warned_ = 0;
  std::deque<std::string> traces_;
  std::optional<launch::Descendants> descendants_;
  std::optional<launch::Supervisor> supervisor_;
};

}  // namespace vkscope::dap
