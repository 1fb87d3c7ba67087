#include "plugins/navigator/read_backs.h"

#include <algorithm>
#include <chrono>

#include "plugins/sdk/contents.h"
#include "replay/base/error.h"
#include "replay/engine/worker.h"

namespace vkscope::plugins {
namespace {

constexpr size_t kMaxEntries = 32;
// The newest image is kept whatever its size.
constexpr size_t kMaxBytes = size_t{256} << 20U;
constexpr std::chrono::milliseconds kCancelTick{10};

}  // namespace

std::shared_ptr<const ReadImage> ReadBacks::read(Session& session, model::NodeIndex at,
                                                 const model::NamedResource& image, const Monitor& monitor) {
  const VkImageSubresource& part = image.subresource;
  const auto key = [&] {
    return Key{session.device(), session.model().tree().lastOf(at), image.resource->id, part.aspectMask, part.mipLevel,
               part.arrayLayer};
  };
  std::unique_lock turn(turn_, std::defer_lock);
  while (true) {
    if (auto known = recall(key())) return known;
    if (turn) break;
    if (monitor.cancelled()) fail(ErrorCode::Cancelled, "cancelled");
    std::ignore = turn.try_lock_for(kCancelTick);
  }

  Key wanted = key();
  const std::shared_ptr<engine::Worker> worker = session.worker();
  engine::PlanResult result = worker->run({.stop = at, .readBacks = {{image.resource->id, part}}}, monitor);
  auto fresh = std::make_shared<const ReadImage>(
      ReadImage{std::move(result.contents.at(0)), allWarnings(session.model(), result.warnings)});
  // If the device was changed meanwhile, it is not known which one this came from.
  if (wanted == key()) remember({std::move(wanted), fresh});
  return fresh;
}

std::shared_ptr<const ReadImage> ReadBacks::recall(const Key& key) {
  const std::scoped_lock lock(mutex_);
  const auto found = std::ranges::find(entries_, key, &Entry::key);
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->image;
}

void ReadBacks::remember(Entry entry) {
  const std::scoped_lock lock(mutex_);
  entries_.push_front(std::move(entry));
  size_t bytes = 0;
  for (const Entry& each : entries_) bytes += each.image->texels.size();
  for (; entries_.size() > kMaxEntries || (entries_.size() > 1 && bytes > kMaxBytes); entries_.pop_back())
    bytes -= entries_.back().image->texels.size();
}

}  // namespace vkscope::plugins
