// How another process asks a waiting layer for a capture: by counting up in memory that they share.
#pragma once

#include <atomic>
#include <cstdint>

namespace vkscope::capture {

struct Trigger {
  // Either is frames in a program that has ended one or has a swapchain, and else submits.
  enum class Unit : uint32_t { Either, Frames, Submits };

  Unit unit = Unit::Either;
  uint32_t count = 1;
};

// Each asking is one capture. Those that have not begun all follow the latest, so a mistaken one can be corrected.
struct Triggers {
  std::atomic<Trigger> latest;
  std::atomic<uint64_t> asked;
  std::atomic<uint64_t> taken;  // By the process that has taken most.

  void ask(Trigger trigger) {
    latest = trigger;
    ++asked;
  }
};

// Each waiting process has one in a memfd of this name, which only its user can open, through /proc, and which cannot
// outlive it. It holds a lock (fcntl) on that, which tells it from others who have it open. The name changes whenever
// the layout does.
inline constexpr const char* kTriggerPageName = "vkscope-triggers-1";

struct TriggerPage {
  Triggers triggers;
  char output[4096];  // What its traces are named after; empty when a launcher names them.
};

}  // namespace vkscope::capture
