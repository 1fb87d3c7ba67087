// Open traces. They belong to the backend, not to a client, and are safe to use from several threads.
#pragma once

#include <atomic>
#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <typeindex>

#include "replay/base/error.h"
#include "replay/base/monitor.h"
#include "replay/model/code_edits.h"
#include "replay/model/model.h"

// Few plugins run plans, and the others need not be rebuilt when plans change.
namespace vkscope::engine {
class Worker;
}

namespace vkscope::plugins {

// One open trace: its model, and a worker whose process starts with the first request that needs a device.
//
// With edited shaders the trace is another session under the same id, which has its own model, worker and states. A
// request keeps the one that was current when it began.
class Session : public std::enable_shared_from_this<Session> {
 public:
  // An empty `device` is the best fit.
  Session(std::string id, File file, const std::string& device);
  // `unedited` must outlive it. The two always have the same device.
  Session(Session& unedited, model::CodeEdits edits);

  const std::string& id() const { return id_; }
  const std::string& path() const { return path_; }
  const model::Model& model() const { return model_; }

  const model::CodeEdits& edits() const { return edits_; }
  // It keeps what edits must not disturb, such as the position. With no edits it is this one.
  Session& unedited() const { return *unedited_; }
  // The one that new requests get.
  std::shared_ptr<Session> current() const;
  bool isCurrent() const { return unedited_->current_ == this; }
  // Null goes back to the unedited one.
  void makeCurrent(std::shared_ptr<Session> edited) const;
  // How often that has been called for this trace.
  uint64_t editRevision() const { return unedited_->editRevision_; }
  // A state's own count of its changes, raised above all that clients have heard from the sessions before this one.
  uint64_t revision(uint64_t own) const { return (editRevision() << 32) + own; }

  std::string device() const;
  // Whoever holds the old device's worker finishes on it.
  void useDevice(const std::string& device);
  std::shared_ptr<engine::Worker> worker() const;

  // What a plugin keeps for this trace: one of each type, made at the first call, from the model if it takes one.
  // Requests on several threads share it. While one is being made, only those that want the same type wait.
  template <class State>
  State& state() {
    std::unique_lock all(statesMutex_);
    auto& [making, kept] = states_[typeid(State)];
    all.unlock();
    const std::scoped_lock lock(making);
    if (!kept) {
      if constexpr (std::is_constructible_v<State, const model::Model&>) {
        kept = std::make_shared<State>(model_);
      } else {
        kept = std::make_shared<State>();
      }
    }
    return *static_cast<State*>(kept.get());
  }

 private:
  std::string id_;
  std::string path_;
  model::CodeEdits edits_;
  model::Model model_;
  Session* unedited_ = this;
  std::atomic<const Session*> current_ = this;
  std::atomic<uint64_t> editRevision_ = 0;
  mutable std::mutex mutex_;
  mutable std::string device_;  // That of the worker, which in an edited session follows the unedited one's.
  mutable std::shared_ptr<engine::Worker> worker_;
  std::mutex statesMutex_;
  std::map<std::type_index, std::pair<std::mutex, std::shared_ptr<void>>> states_;
  std::shared_ptr<Session> edited_;  // Last, since its background work uses this one until it ends.
};

// A session outlives its closing for as long as a request uses it.
class Sessions {
 public:
  // With `shared`, a file that is open already, and has not changed, gives that session.
  std::shared_ptr<Session> open(const std::string& path, const std::string& device, bool shared);
  // With no id, the only one. Fails with InvalidParams, saying which are open.
  std::shared_ptr<Session> find(const std::optional<std::string>& id) const;
  // Undoes one `open`.
  void close(const Session& session);
  bool empty() const;
  std::vector<std::shared_ptr<Session>> all() const;

 private:
  struct Entry {
    std::shared_ptr<Session> session;  // The unedited one.
    File::Identity file;
    size_t openings = 1;
  };

  std::mutex opening_;
  mutable std::mutex mutex_;
  std::vector<Entry> open_;
  uint64_t lastNumber_ = 0;
};

}  // namespace vkscope::plugins
