// The backend's end of a worker: the child process that alone loads a driver.
#pragma once

#include <memory>
#include <mutex>

#include "replay/base/monitor.h"
#include "replay/engine/wire.h"
#include "replay/model/code_edits.h"
#include "replay/model/model.h"

namespace vkscope::engine {

// With a trace, the worker reads the edits of its shaders here: each one's two codes, packed.
inline constexpr int kEditsDescriptor = kTraceDescriptor + 1;

struct WorkerOptions {
  std::string device;  // An id, or a part of a name. Empty chooses the best fit.
  bool validate = false;
  const model::CodeEdits* edits = nullptr;  // Those that the model has.
  // In bytes; each request takes it anew. With none, no checkpoint is kept.
  const std::atomic<uint64_t>* checkpointBudget = nullptr;
};

// The process starts with the first request. When it crashes, hangs or is cancelled, that request fails (with an
// error that names the last command begun) and the next one starts a new process. Requests from several threads run
// one at a time, and can be cancelled while they wait.
class Worker {
 public:
  // The model must outlive the worker. With none, only `devices` works.
  Worker(const model::Model* model, WorkerOptions options);
  Worker(const Worker&) = delete;
  Worker& operator=(const Worker&) = delete;
  ~Worker();

  // Best first. Empty when there is no driver.
  std::vector<DeviceInfo> devices(const Monitor& monitor);
  // The one that plans run on. It restores nothing.
  DeviceInfo chosenDevice(const Monitor& monitor);
  PlanResult run(const Plan& plan, const Monitor& monitor);
  Verification verify(const Monitor& monitor);

  // As the last request left them. It never waits.
  CheckpointUse checkpointUse() const;
  // After a change of the budget, so that the memory is free before the next request.
  void trimCheckpoints(const Monitor& monitor);

  // A request is waiting for its turn, so work that can wait should give way.
  bool wanted() const { return waiting_ > 0; }

 private:
  struct Child;

  Reply ask(Request request, const Monitor& monitor);
  void await(Request::Kind kind, const Monitor& monitor);
  void noteCheckpoints(const CheckpointUse& use);
  [[noreturn]] void lose(const std::string& how);

  const model::Model* model_;
  WorkerOptions options_;
  std::timed_mutex turn_;
  std::atomic<uint32_t> waiting_ = 0;
  std::unique_ptr<Child> child_;
  mutable std::mutex useMutex_;
  CheckpointUse checkpoints_;
};

}  // namespace vkscope::engine
