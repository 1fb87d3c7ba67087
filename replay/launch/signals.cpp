#include "replay/launch/signals.h"

#include <atomic>

namespace vkscope::launch {
namespace {

std::atomic<unsigned> pending;  // A bit for each signal.
std::atomic<bool> keyPressed;

void note(int signal, siginfo_t* origin, void*) {
  // A terminal sends its keys to the program too, and many programs take a second Ctrl-C as "quit without tidying up".
  const bool fromKeyboard = origin->si_code == SI_KERNEL && signal != SIGHUP;
  if (fromKeyboard) keyPressed = true;
  // SIGPIPE says that nobody reads our announcements, which is no concern of the program's.
  if (!fromKeyboard && signal != SIGPIPE) pending |= 1U << signal;
}

}  // namespace

SignalRelay::SignalRelay() {
  pending = 0;
  keyPressed = false;
  struct sigaction handler{};
  handler.sa_sigaction = note;
  handler.sa_flags = SA_SIGINFO | SA_RESTART;
  for (const int signal : {SIGINT, SIGQUIT, SIGTERM, SIGHUP, SIGPIPE}) {
    sigaction(signal, nullptr, &previous_[signal]);
    // Under nohup, the program must go on ignoring a hang-up.
    if (signal != SIGHUP || previous_[signal].sa_handler != SIG_IGN) sigaction(signal, &handler, nullptr);
  }
}

SignalRelay::~SignalRelay() {
  for (const auto& [signal, handler] : previous_) sigaction(signal, &handler, nullptr);
}

SignalRelay::Heard SignalRelay::forwardTo(const Process& program) const {
  const unsigned signals = pending.exchange(0);
  for (const auto& [signal, handler] : previous_)
    if (signals >> signal & 1) program.sendSignal(signal);
  const bool key = keyPressed.exchange(false);
  if (signals) return Heard::Signal;
  return key ? Heard::Key : Heard::Nothing;
}

}  // namespace vkscope::launch
