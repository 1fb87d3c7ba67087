#include "replay/engine/comparison.h"

#include <algorithm>
#include <cstring>

#include "replay/model/lookup.h"
#include "replay/state/images.h"

namespace vkscope::engine {

Comparison::Comparison(const model::Model& model, const api::TraceCheck& check, ByteSpan replayed)
    : resource_(*model.findResource(check.resource)),
      check_(check),
      unit_(check.pContent ? 1 : trace::kCheckBlockBytes) {
  const auto compare = [&](const auto& expected, const auto& found) {
    differs_.resize(found.size());
    for (size_t i = 0; i < found.size(); ++i) differs_[i] = expected[i] != found[i];
    differing_ = std::count(differs_.begin(), differs_.end(), true);
  };
  if (!check.pContent) {
    compare(check.pBlockHashes, trace::blockHashesOf(replayed));
  } else if (trace::hashOf(replayed) != *check.pContent) {
    compare(model.reader().content(*check.pContent), replayed);
  }
}

uint64_t Comparison::leaveOut(ByteSpan replayed, ByteSpan otherReplay) {
  uint64_t left = 0;
  for (size_t i = 0; i < differs_.size(); ++i) {
    const uint64_t size = std::min(unit_, replayed.size() - (i * unit_));
    if (std::memcmp(&replayed[i * unit_], &otherReplay[i * unit_], size) == 0) continue;
    left += size;
    differing_ -= differs_[i] ? 1 : 0;
    differs_[i] = false;
  }
  return left;
}

std::string Comparison::describe() const {
  const uint64_t first = (std::find(differs_.begin(), differs_.end(), true) - differs_.begin()) * unit_;
  const char* verb = differing_ == 1 ? "differs" : "differ";
  if (!check_.pContent) {
    if (differs_.size() == 1) return text("the hash of its {} differs", counted(check_.range.size, "byte"));
    return text("the hashes of {} of {} blocks of 64 KiB differ, the first at offset {}", differing_, differs_.size(),
                check_.range.offset + first);
  }
  const api::Format* format =
      resource_.image ? &state::Subresources(*resource_.image).formatOf(check_.subresource) : nullptr;
  if (!format || format->blockExtent.width != 1)
    return text("{} of {} bytes {}, the first at offset {}", differing_, differs_.size(), verb,
                check_.range.offset + first);

  uint64_t pixels = 0;
  for (auto pixel = differs_.begin(); pixel != differs_.end(); pixel += format->blockBytes)
    pixels += std::find(pixel, pixel + format->blockBytes, true) != pixel + format->blockBytes ? 1 : 0;
  const VkExtent3D extent = model::texelLayout(resource_, check_.subresource).extent;
  const uint64_t place = first / format->blockBytes;
  return text("{} of {} pixels {}, the first at [{}, {}]", pixels, differs_.size() / format->blockBytes,
              pixels == 1 ? "differs" : "differ", place % extent.width, place / extent.width);
}

}  // namespace vkscope::engine
