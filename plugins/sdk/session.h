// Open traces. They belong to the backend, not to a client, and are safe to use from several threads.
#pragma once

#include <map>
#include <memory>
#include <mutex>
#include <optional>
#include <typeindex>

#include "replay/base/error.h"
#include "replay/base/monitor.h"
#include "replay/model/model.h"

// Few plugins run plans, and the others need not be rebuilt when plans change.
namespace vkscope::engine {
class Worker;
}

namespace vkscope::plugins {

// One open trace: its model, and a worker whose process starts with the first request that needs a device.
class Session {
 public:
  // An empty `device` is the best fit.
  Session(std::string id, File file, const std::string& device);

  const std::string& id() const { return id_; }
  const std::string& path() const { return path_; }
  const model::Model& model() const { return model_; }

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
  model::Model model_;
  mutable std::mutex deviceMutex_;
  std::string device_;
  std::shared_ptr<engine::Worker> worker_;
  std::mutex statesMutex_;
  std::map<std::type_index, std::pair<std::mutex, std::shared_ptr<void>>> states_;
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
    std::shared_ptr<Session> session;
    File::Identity file;
    size_t openings = 1;
  };

  std::mutex opening_;
  mutable std::mutex mutex_;
  std::vector<Entry> open_;
  uint64_t lastNumber_ = 0;
};

}  // namespace vkscope::plugins
