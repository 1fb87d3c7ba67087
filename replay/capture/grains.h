// The sizes by which the contents of buffers are compared and kept.
#pragma once

#include <cstdint>

namespace vkscope::capture {

// More than this of mapped GPU writes is kept as hashes alone.
inline constexpr uint64_t kLargestStoredCheck = uint64_t{16} << 20;
// Where the GPU has written, changes are kept word by word, so that a replay with an edited shader is not overwritten
// with the old results. Elsewhere a coarser grain loses nothing and makes fewer ranges.
inline constexpr uint64_t kWord = 4;
inline constexpr uint64_t kLine = 64;
inline constexpr uint64_t kPage = 4096;

}  // namespace vkscope::capture
