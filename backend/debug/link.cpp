#include "backend/debug/link.h"

#include <atomic>
#include <csignal>

#include "backend/cli/interrupt.h"
#include "backend/cli/progress_bar.h"
#include "replay/base/error.h"

namespace vkscope::debug {
namespace {

// Another thread may get the signal, and then nothing wakes this one.
constexpr int kPatienceMs = 50;

std::atomic<bool> pressed = false;

bool isStopped() { return takeCtrlC() || cli::interrupted(); }

}  // namespace

void catchCtrlC() {
  struct sigaction action{};
  action.sa_handler = [](int) { pressed = true; };
  action.sa_flags = SA_RESTART;
  sigaction(SIGINT, &action, nullptr);
}

bool takeCtrlC() { return pressed.exchange(false); }

Link::Link(File socket) : socket_(std::move(socket)), client_(socket_.descriptor(), socket_.descriptor()) {
  client_.onProgress = [this](const protocol::ProgressParams& progress) {
    progress_[progress.token.text] = progress.value;
    if (progress.value.kind == protocol::WorkDoneKind::End) progress_.erase(progress.token.text);
  };
}

void Link::raise(const protocol::Fault& fault) {
  using enum protocol::FaultCode;
  for (const auto& [sent, own] :
       {std::pair{InvalidParams, ErrorCode::InvalidParams}, std::pair{Unsupported, ErrorCode::Unsupported},
        std::pair{Device, ErrorCode::Device}, std::pair{WorkerLost, ErrorCode::WorkerLost},
        std::pair{Cancelled, ErrorCode::Cancelled}})
    if (fault.code == sent) throw Error(own, fault.message);
  throw Error(ErrorCode::Io, fault.message);
}

void Link::listen() {
  while (!lost_ && client_.reader().hasInput()) lost_ = client_.hear();
}

void Link::pause() {
  if (isStopped()) fail(ErrorCode::Cancelled, "cancelled");
  if (lost_) raise(*lost_);
  protocol::FrameReader::awaitInput({&client_.reader()}, kPatienceMs);
  listen();
}

void Link::await(const protocol::Json& id, bool cancels) {
  cli::ProgressBar bar;
  try {
    while (!client_.hasAnswered(id)) {
      pause();
      // A request that has not begun is waiting for the device to load.
      auto work = progress_.find(id.text);
      if (work != progress_.end() && !work->second.message && loading_) work = progress_.find(loading_->id.text);
      if (work != progress_.end() && work->second.message)
        bar.show(*work->second.message, work->second.percentage.value_or(0) / 100.0);
    }
  } catch (const Error&) {
    if (cancels) client_.cancel(id);
    throw;
  }
}

void Link::beginLoading() {
  if (loading() || call<protocol::GetLastReplay>({}).verification) return;
  loadingFailure_.reset();
  loading_ = client_.send<protocol::VerifyReplay>({.trace = trace.trace});
}

void Link::awaitLoading() {
  if (loading_) await(loading_->id, false);
  loading();
}

std::optional<std::string> Link::loading() {
  listen();
  if (!loading_) return std::nullopt;
  if (!client_.hasAnswered(loading_->id)) {
    const protocol::WorkDone work = progress_[loading_->id.text];
    return text("{}%", work.percentage.value_or(0));
  }
  if (const auto outcome = client_.receive(*loading_); !outcome) loadingFailure_ = outcome.fault().message;
  loading_.reset();
  return std::nullopt;
}

}  // namespace vkscope::debug
