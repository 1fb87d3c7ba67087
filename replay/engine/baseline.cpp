#include "replay/engine/baseline.h"

#include <algorithm>
#include <utility>

namespace vkscope::engine {
namespace {

// Past this, an output is stable or unstable as a whole.
constexpr uint64_t kMostBaselineBytes = uint64_t{256} << 20;

}  // namespace

bool Baseline::add(Key key, Bytes bytes) {
  const trace::Hash hash = trace::hashOf(bytes);
  const auto [place, isFirst] = outputs_.try_emplace(key, Output{hash, bytes.size()});
  Output& output = place->second;
  if (isFirst) {
    if (!contents_.contains(hash) && keptBytes_ + bytes.size() <= kMostBaselineBytes) {
      keptBytes_ += bytes.size();
      contents_[hash] = std::move(bytes);
    }
    if (const auto kept = contents_.find(hash); kept != contents_.end()) output.bytes = &kept->second;
    return false;
  }
  if (hash == output.hash) return false;
  if (!output.bytes || bytes.size() != output.size)
    return std::exchange(output.unstableCount, output.size) != output.size;
  output.unstable.resize(output.size);
  const uint64_t before = output.unstableCount;
  for (size_t i = 0; i < bytes.size() && output.unstableCount < output.size; ++i) {
    if (bytes[i] == (*output.bytes)[i] || output.unstable[i]) continue;
    output.unstable[i] = true;
    ++output.unstableCount;
  }
  return output.unstableCount != before;
}

std::optional<std::vector<bool>> Baseline::differences(Key key, ByteSpan bytes) const {
  const Output& output = outputs_.at(key);
  if (!stableBytes(key) || trace::hashOf(bytes) == output.hash) return std::nullopt;
  if (!output.bytes || bytes.size() != output.size) return std::vector<bool>();
  std::vector<bool> differs(output.size);
  bool any = false;
  for (size_t i = 0; i < bytes.size(); ++i)
    if (bytes[i] != (*output.bytes)[i] && (output.unstable.empty() || !output.unstable[i])) differs[i] = any = true;
  return any ? std::optional(std::move(differs)) : std::nullopt;
}

uint64_t Baseline::stableBytes(Key key) const { return outputs_.at(key).size - outputs_.at(key).unstableCount; }

}  // namespace vkscope::engine
