// What the layer and the program that launches it agree on: environment variables in, a shared status page out.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

#include "replay/capture/trigger.h"

namespace vkscope::capture {

inline constexpr const char* kLayerName = "VK_LAYER_VKSCOPE_capture";

// The trace's path. The layer never replaces a file: see `traceName`. It holds a write lock (fcntl) on
// a trace from before its first byte until after its last.
inline constexpr const char* kOutputVariable = "VKSCOPE_OUTPUT";
// At most one of these four is set. With none, the whole run is captured.
inline constexpr const char* kFramesVariable = "VKSCOPE_FRAMES";
inline constexpr const char* kSubmitsVariable = "VKSCOPE_SUBMITS";
inline constexpr const char* kLabelVariable = "VKSCOPE_LABEL";
inline constexpr const char* kWaitVariable = "VKSCOPE_WAIT";
// When set, each call and command gets the program's call stack.
inline constexpr const char* kStacksVariable = "VKSCOPE_STACKS";
// When set, the program is also shown the extensions and features that a replay cannot do.
inline constexpr const char* kNoHideVariable = "VKSCOPE_NO_HIDE";
// Optional: a zero-filled file of sizeof(Status) bytes, which every process under capture maps, updates, and holds a
// read lock on.
inline constexpr const char* kStatusVariable = "VKSCOPE_STATUS";

// A submit that inserts this label, in a command buffer, ends a frame as a present does. Other tools honour it too.
inline constexpr std::string_view kFrameEndLabel = "vr-marker,frame_end,type,application";

// Counted from 1; both ends are included.
struct Span {
  uint64_t first = 1;
  uint64_t last = 1;
};

// Reads "A" or "A-B". Fails with InvalidParams, naming `what` ("--frames") and the fault.
Span parseSpan(std::string_view value, std::string_view what);

// For "out.vkscope": "out-2.vkscope" is its second, and "out.123.vkscope" the first of another process.
std::string traceName(const std::string& output, std::optional<int> process, uint64_t number);

struct Scope {
  std::optional<Span> frames;
  std::optional<Span> submits;
  std::optional<std::string> label;
  bool wait = false;  // For triggers, and for the program's own requests.

  bool isWholeRun() const { return !frames && !submits && !label && !wait; }
  // "frames 20-22", "submit 3", "the queue label \"bake\"", "the whole run".
  std::string describe() const;
};

struct Status {
  std::atomic<uint64_t> instances;  // Created so far.
  std::atomic<uint64_t> devices;
  std::atomic<uint64_t> frames;  // Ended so far, by the process that has ended most.
  std::atomic<uint64_t> submits;
  std::atomic<uint64_t> capturesBegun;
  std::atomic<uint64_t> capturesEnded;
  std::atomic<bool> sawLabelInCommandBuffer;  // The wanted label came, but not on a queue.
  std::atomic<bool> programAskedInVain;       // It called vkscopeBeginCapture, and the layer was not waiting.
  Triggers triggers;                          // For every process of the run.
  char queueLabels[1024];                     // The distinct queue labels seen, each ended by a newline.
  char error[1024];                           // Why the layer abandoned the capture; empty if it did not.
};

}  // namespace vkscope::capture
