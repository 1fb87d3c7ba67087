// Messages on a byte stream, each after a Content-Length header, as in LSP.
#pragma once

#include "protocol/json.h"

namespace vkscope::protocol {

inline constexpr size_t kMaxRequestBytes = size_t{16} << 20U;

// Reads from a descriptor that it does not own.
class FrameReader {
 public:
  FrameReader(int descriptor, size_t maxBodyBytes) : descriptor_(descriptor), maxBodyBytes_(maxBodyBytes) {}

  // Waits for the next body. Nothing when the stream ends between messages. After a fault there is no telling where
  // the next message begins, so stop reading.
  Outcome<std::optional<std::string>> next();

  // Whether a message has begun to arrive, or the stream has ended.
  bool hasInput() const { return awaitInput({this}, 0); }
  // Waits until that holds for one of them, or the time is up, or a signal comes.
  static bool awaitInput(std::initializer_list<const FrameReader*> readers, int milliseconds);

 private:
  Outcome<std::optional<size_t>> readHeaders();
  // False at the stream's end.
  bool fill();

  int descriptor_;
  size_t maxBodyBytes_;
  std::string buffer_;
};

// False when the peer has gone. Callers that share a descriptor must take turns.
bool writeFrame(int descriptor, std::string_view body);
// The same with no header.
bool writeText(int descriptor, std::string_view text);

}  // namespace vkscope::protocol
