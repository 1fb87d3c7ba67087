// Open traces. They belong to the backend, not to a client, and are safe to use from several threads.
#pragma once

#include <memory>
#include <mutex>
#include <optional>

#include "replay/engine/worker.h"
#include "replay/model/model.h"

namespace vkscope::plugins {

// One open trace: its model, and a worker whose process starts with the first request that needs a device.
class Session {
 public:
  // An empty `device` is the best fit.
  Session(std::string id, const std::string& path, std::string device);

  const std::string& id() const { return id_; }
  const std::string& path() const { return path_; }
  const std::string& device() const { return device_; }
  const model::Model& model() const { return model_; }
  engine::Worker& worker() { return worker_; }

 private:
  std::string id_;
  std::string path_;
  std::string device_;
  model::Model model_;
  engine::Worker worker_;
};

// A session outlives its closing for as long as a request uses it.
class Sessions {
 public:
  std::shared_ptr<Session> open(const std::string& path, const std::string& device);
  // With no id, the only one. Fails with InvalidParams, saying which are open.
  std::shared_ptr<Session> find(const std::optional<std::string>& id) const;
  void close(const Session& session);
  bool empty() const;

 private:
  mutable std::mutex mutex_;
  std::vector<std::shared_ptr<Session>> open_;
  uint64_t lastNumber_ = 0;
};

}  // namespace vkscope::plugins
