// The most that the reader takes from a file. docs/limits.md has them all.
#pragma once

#include "replay/base/error.h"
#include "replay/base/file.h"

namespace vkscope::trace {

inline constexpr uint64_t kMaxChunkBytes = uint64_t{256} << 30;
inline constexpr uint64_t kMaxNamesBytes = uint64_t{16} << 20;
// Records stay in memory while their trace is open.
inline constexpr uint64_t kMaxRecordChunkBytes = uint64_t{1} << 30;
inline constexpr uint64_t kMaxEventBytes = uint64_t{4} << 30;
inline constexpr uint64_t kMaxRecordingBytes = uint64_t{8} << 30;

[[noreturn]] inline void refuseOverLimit(const File& file, std::string_view what, std::string_view limit) {
  fail(ErrorCode::Unsupported, "cannot read {}: {}, and the limit is {}", file.name(), what, limit);
}

}  // namespace vkscope::trace
