#include "plugins/sdk/session.h"

#include "replay/base/error.h"

namespace vkscope::plugins {

Session::Session(std::string id, const std::string& path, const std::string& device)
    : id_(std::move(id)), path_(path), model_(File::openToRead(path)) {
  useDevice(device);
}

std::string Session::device() const {
  const std::scoped_lock lock(deviceMutex_);
  return device_;
}

void Session::useDevice(const std::string& device) {
  const std::scoped_lock lock(deviceMutex_);
  if (worker_ && device == device_) return;
  device_ = device;
  worker_ = std::make_shared<engine::Worker>(&model_, engine::WorkerOptions{.device = device});
}

std::shared_ptr<engine::Worker> Session::worker() const {
  const std::scoped_lock lock(deviceMutex_);
  return worker_;
}

std::shared_ptr<Session> Sessions::open(const std::string& path, const std::string& device) {
  std::unique_lock lock(mutex_);
  const std::string id = text("trace{}", ++lastNumber_);
  lock.unlock();
  auto session = std::make_shared<Session>(id, path, device);
  lock.lock();
  open_.push_back(session);
  return session;
}

std::shared_ptr<Session> Sessions::find(const std::optional<std::string>& id) const {
  const std::scoped_lock lock(mutex_);
  if (open_.empty()) fail(ErrorCode::InvalidParams, "no trace is open; call trace/open first");
  std::string choices;
  for (const std::shared_ptr<Session>& session : open_) {
    if (id ? session->id() == *id : open_.size() == 1) return session;
    choices += text("{}\"{}\" ({})", choices.empty() ? "" : ", ", session->id(), session->path());
  }
  if (id) fail(ErrorCode::InvalidParams, "no open trace has the id \"{}\"; open now: {}", *id, choices);
  fail(ErrorCode::InvalidParams, "several traces are open, so \"trace\" must say which: {}", choices);
}

void Sessions::close(const Session& session) {
  const std::scoped_lock lock(mutex_);
  std::erase_if(open_, [&](const std::shared_ptr<Session>& other) { return other.get() == &session; });
}

std::vector<std::shared_ptr<Session>> Sessions::all() const {
  const std::scoped_lock lock(mutex_);
  return open_;
}

bool Sessions::empty() const {
  const std::scoped_lock lock(mutex_);
  return open_.empty();
}

}  // namespace vkscope::plugins
