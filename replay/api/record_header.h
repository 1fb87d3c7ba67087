// What comes before each encoded record, and the bounds that every encoder keeps to.
#pragma once

#include <cstdint>

namespace vkscope::api {

struct RecordHeader {
  uint16_t call;
  uint16_t origin;
  uint32_t size;  // Of the whole record.
};

inline constexpr uint64_t kBlockAlignment = 8;
inline constexpr uint64_t kMaxRecordBytes = UINT32_MAX - kBlockAlignment;

}  // namespace vkscope::api
