// A real `vkscope serve` in a child process, and a client connected to it.
#pragma once

#include <memory>

#include "protocol/client.h"
#include "replay/base/file.h"
#include "replay/base/process.h"

namespace vkscope::test {

using Environment = decltype(Command::environment);

// The path of a program in the build's bin folder.
std::string builtProgram(std::string_view name);

// The bare process, for tests that write their own bytes.
class ServeProcess {
 public:
  explicit ServeProcess(const Environment& environment = {});
  ServeProcess(const ServeProcess&) = delete;
  ServeProcess& operator=(const ServeProcess&) = delete;
  // Ends the input, and waits.
  ~ServeProcess();

  int processId() const { return process_->id(); }
  int input() const { return input_.descriptor(); }
  int output() const { return output_.descriptor(); }
  void closeInput() { input_ = File(); }
  void closeOutput() { output_ = File(); }
  ExitStatus wait() { return process_->wait(); }
  // The ids of its child processes.
  std::vector<int> workers() const;

 private:
  File input_;
  File output_;
  std::unique_ptr<Process> process_;
};

// `Served served; served.call<protocol::OpenTrace>({.path = file});`
class Served : public ServeProcess, public protocol::Client {
 public:
  explicit Served(const Environment& environment = {}) : ServeProcess(environment), Client(output(), input()) {}
};

}  // namespace vkscope::test
