// What the layer and the program that launches it agree on: environment variables in, a shared status page out.
#pragma once

#include <atomic>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>

namespace vkscope::capture {

inline constexpr const char* kLayerName = "VK_LAYER_VKSCOPE_capture";

// The trace's path. The layer never replaces a file: a process that finds the path taken adds ".<its id>" to it.
inline constexpr const char* kOutputVariable = "VKSCOPE_OUTPUT";
// At most one of these three is set. With none, the whole run is captured.
inline constexpr const char* kFramesVariable = "VKSCOPE_FRAMES";
inline constexpr const char* kSubmitsVariable = "VKSCOPE_SUBMITS";
inline constexpr const char* kLabelVariable = "VKSCOPE_LABEL";
// When set, each call and command gets the program's call stack.
inline constexpr const char* kStacksVariable = "VKSCOPE_STACKS";
// When set, the program is also shown the extensions and features that a replay cannot do.
inline constexpr const char* kNoHideVariable = "VKSCOPE_NO_HIDE";
// Optional: a zero-filled file of sizeof(Status) bytes, which every process under capture maps and updates.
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

struct Scope {
  std::optional<Span> frames;
  std::optional<Span> submits;
  std::optional<std::string> label;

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
  char queueLabels[1024];                     // The distinct queue labels seen, each ended by a newline.
  char error[1024];                           // Why the layer abandoned the capture; empty if it did not.
};

}  // namespace vkscope::capture
