// Waits, in a way that can be cancelled, for the turn to do work that requests share.
#pragma once

#include <chrono>
#include <functional>
#include <mutex>
#include <tuple>

#include "replay/base/error.h"
#include "replay/base/monitor.h"

namespace vkscope::plugins {

// Once `isKnown` holds it returns at once, perhaps without the lock, so what is remembered never waits for other work.
inline std::unique_lock<std::timed_mutex> awaitTurn(std::timed_mutex& mutex, const Monitor& monitor,
                                                    const std::function<bool()>& isKnown = {}) {
  std::unique_lock turn(mutex, std::defer_lock);
  while (!(isKnown && isKnown()) && !turn) {
    if (monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
    std::ignore = turn.try_lock_for(std::chrono::milliseconds(10));
  }
  return turn;
}

}  // namespace vkscope::plugins
