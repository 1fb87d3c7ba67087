#include "plugins/sdk/session.h"

#include <algorithm>

#include "replay/base/error.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {

Session::Session(std::string id, File file, const std::string& device)
    : id_(std::move(id)), path_(file.name()), model_(std::move(file)) {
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

std::shared_ptr<Session> Sessions::open(const std::string& path, const std::string& device, bool shared) {
  // Two clients that open one file at once must not both find it closed. Queries go on meanwhile.
  const std::scoped_lock oneAtATime(opening_);
  File file = File::openToRead(path);
  const File::Identity identity = file.identity();
  std::unique_lock lock(mutex_);
  if (const auto same = std::ranges::find(open_, identity, &Entry::file); shared && same != open_.end()) {
    ++same->openings;
    return same->session;
  }
  lock.unlock();
  auto session = std::make_shared<Session>(text("trace{}", ++lastNumber_), std::move(file), device);
  lock.lock();
  open_.push_back({session, identity});
  return session;
}

std::shared_ptr<Session> Sessions::find(const std::optional<std::string>& id) const {
  const std::scoped_lock lock(mutex_);
  if (open_.empty()) fail(ErrorCode::InvalidParams, "no trace is open; call trace/open first");
  std::string choices;
  for (const auto& [session, file, openings] : open_) {
    if (id ? session->id() == *id : open_.size() == 1) return session;
    choices += text("{}\"{}\" ({})", choices.empty() ? "" : ", ", session->id(), session->path());
  }
  if (id) fail(ErrorCode::InvalidParams, "no open trace has the id \"{}\"; open now: {}", *id, choices);
  fail(ErrorCode::InvalidParams, "several traces are open, so \"trace\" must say which: {}", choices);
}

void Sessions::close(const Session& session) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : open_)
    if (entry.session.get() == &session) --entry.openings;
  std::erase_if(open_, [](const Entry& entry) { return entry.openings == 0; });
}

std::vector<std::shared_ptr<Session>> Sessions::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Session>> sessions;
  sessions.reserve(open_.size());
  for (const Entry& entry : open_) sessions.push_back(entry.session);
  return sessions;
}

bool Sessions::empty() const {
  const std::scoped_lock lock(mutex_);
  return open_.empty();
}

}  // namespace vkscope::plugins
