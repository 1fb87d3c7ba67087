#include "replay/trace/hash.h"

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <algorithm>

namespace vkscope::trace {

Hash hashOf(ByteSpan bytes) {
  const XXH128_hash_t hash = XXH3_128bits(bytes.data(), bytes.size());
  return {hash.low64, hash.high64};
}

uint64_t checksumOf(ByteSpan bytes) { return XXH3_64bits(bytes.data(), bytes.size()); }

std::vector<uint64_t> blockHashesOf(ByteSpan bytes) {
  std::vector<uint64_t> hashes;
  for (uint64_t start = 0; start < bytes.size(); start += kCheckBlockBytes)
    hashes.push_back(checksumOf(bytes.subspan(start, std::min(kCheckBlockBytes, bytes.size() - start))));
  return hashes;
}

}  // namespace vkscope::trace
