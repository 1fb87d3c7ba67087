// The hashes that name contents, guard chunks, and stand in for what the program produced.
#pragma once

#include <vector>

#include "replay/api/calls.h"
#include "replay/base/bytes.h"

namespace vkscope::trace {

using Hash = api::TraceHash;

struct HashKey {
  size_t operator()(const Hash& hash) const { return hash.low; }
};

Hash hashOf(ByteSpan bytes);
uint64_t checksumOf(ByteSpan bytes);

// A resource is hashed in blocks of this size, so that a difference has a place.
inline constexpr uint64_t kCheckBlockBytes = uint64_t{64} * 1024;
std::vector<uint64_t> blockHashesOf(ByteSpan bytes);

}  // namespace vkscope::trace
