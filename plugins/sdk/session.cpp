#include "plugins/sdk/session.h"

#include <fcntl.h>

#include <algorithm>
#include <array>

#include "plugins/sdk/cache_budgets.h"
#include "replay/base/error.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {

Session::Session(std::string id, File file, const std::string& device)
    : id_(std::move(id)), path_(file.name()), model_(std::move(file)) {
  useDevice(device);
  cacheBudgetsOf(*this);  // A bad one is refused now, not at the first replay.
}

// It reads the very file that the other opened, whatever has happened to its path.
Session::Session(Session& unedited, model::CodeEdits edits)
    : id_(unedited.id_),
      path_(unedited.path_),
      edits_(std::move(edits)),
      model_(File(fcntl(unedited.model_.reader().file().descriptor(), F_DUPFD_CLOEXEC, 0), path_)),
      unedited_(&unedited) {
  model::replaceCode(model_, edits_);
}

std::shared_ptr<Session> Session::current() const {
  const std::scoped_lock lock(unedited_->mutex_);
  if (!unedited_->edited_) return unedited_->shared_from_this();
  const auto both = std::make_shared<std::array<std::shared_ptr<Session>, 2>>(
      std::array{unedited_->shared_from_this(), unedited_->edited_});
  return {both, unedited_->edited_.get()};
}

void Session::makeCurrent(std::shared_ptr<Session> edited) const {
  // The old one ends outside the lock, which its background work may want.
  const std::scoped_lock lock(unedited_->mutex_);
  unedited_->current_ = edited ? edited.get() : unedited_;
  unedited_->edited_.swap(edited);
  ++unedited_->editRevision_;
}

std::string Session::device() const {
  const std::scoped_lock lock(unedited_->mutex_);
  return unedited_->device_;
}

void Session::useDevice(const std::string& device) {
  const std::scoped_lock lock(unedited_->mutex_);
  if (device == unedited_->device_) return;
  unedited_->device_ = device;
  unedited_->worker_ = nullptr;
}

std::shared_ptr<engine::Worker> Session::worker() const {
  const CacheBudgets& budgets = cacheBudgetsOf(*this);
  const std::scoped_lock lock(unedited_->mutex_);
  if (!worker_ || device_ != unedited_->device_) {
    device_ = unedited_->device_;
    worker_ = std::make_shared<engine::Worker>(
        &model_, engine::WorkerOptions{.device = device_, .edits = &edits_, .checkpointBudget = &budgets.checkpoints});
  }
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
    return same->session->current();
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
    if (id ? session->id() == *id : open_.size() == 1) return session->current();
    choices += text("{}\"{}\" ({})", choices.empty() ? "" : ", ", session->id(), session->path());
  }
  if (id) fail(ErrorCode::InvalidParams, "no open trace has the id \"{}\"; open now: {}", *id, choices);
  fail(ErrorCode::InvalidParams, "several traces are open, so \"trace\" must say which: {}", choices);
}

void Sessions::close(const Session& session) {
  const std::scoped_lock lock(mutex_);
  for (Entry& entry : open_)
    if (entry.session.get() == &session.unedited()) --entry.openings;
  std::erase_if(open_, [](const Entry& entry) { return entry.openings == 0; });
}

std::vector<std::shared_ptr<Session>> Sessions::all() const {
  const std::scoped_lock lock(mutex_);
  std::vector<std::shared_ptr<Session>> sessions;
  sessions.reserve(open_.size());
  for (const Entry& entry : open_) sessions.push_back(entry.session->current());
  return sessions;
}

bool Sessions::empty() const {
  const std::scoped_lock lock(mutex_);
  return open_.empty();
}

}  // namespace vkscope::plugins
