// What unedited replays gave for each output, and which of its bytes differ from one of them to the next.
#pragma once

#include <map>
#include <optional>
#include <unordered_map>
#include <vector>

#include "replay/trace/hash.h"

namespace vkscope::engine {

class Baseline {
 public:
  using Key = std::pair<size_t, size_t>;  // A look and a lap.

  // Of one more replay. True when more of the output is now known to be unstable.
  bool add(Key key, Bytes bytes);

  // Nothing when the stable bytes are the same. Else a flag for each byte, or none where only a hash tells.
  std::optional<std::vector<bool>> differences(Key key, ByteSpan bytes) const;
  uint64_t stableBytes(Key key) const;
  bool isUnstable(Key key) const { return outputs_.at(key).unstableCount != 0; }

 private:
  struct Output {
    trace::Hash hash{};
    uint64_t size = 0;
    const Bytes* bytes = nullptr;  // Null once too many are kept.
    std::vector<bool> unstable;    // By byte. Empty when none is, or when the bytes are not kept.
    uint64_t unstableCount = 0;
  };

  std::map<Key, Output> outputs_;
  std::unordered_map<trace::Hash, Bytes, trace::HashKey> contents_;
  uint64_t keptBytes_ = 0;
};

}  // namespace vkscope::engine
