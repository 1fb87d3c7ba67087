// The one exception type. It is caught at method dispatch, in the worker's loop and at the layer's entry points.
#pragma once

#include <stdexcept>
#include <utility>

#include "replay/base/text.h"

namespace vkscope {

enum class ErrorCode : uint8_t {
  InvalidParams,  // The request names something that is not there, or is out of range.
  Io,             // A file or a process could not be opened, read, written or started.
  BadTrace,       // The file is empty, foreign, corrupt or too new.
  Unsupported,    // The trace is sound, but this build cannot do that with it.
  Device,         // There is no fitting device, or the driver refused a call.
  WorkerLost,     // The driver crashed, hung or lost the device. The next request starts afresh.
  Cancelled,
  Internal,
};

class Error : public std::runtime_error {
 public:
  Error(ErrorCode code, const std::string& message) : std::runtime_error(message), code_(code) {}
  ErrorCode code() const { return code_; }

 private:
  ErrorCode code_;
};

template <class... Arguments>
[[noreturn]] void fail(ErrorCode code, fmt::format_string<Arguments...> format, Arguments&&... arguments) {
  throw Error(code, text(format, std::forward<Arguments>(arguments)...));
}

}  // namespace vkscope
