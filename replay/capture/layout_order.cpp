#include "replay/capture/layout_order.h"

#include <set>

#include "replay/capture/in_flight.h"
#include "replay/state/effects.h"
#include "replay/state/twins.h"

namespace vkscope::capture {
namespace {

std::shared_ptr<Resource> imageOf(Id id) {
  const ObjectRef object = registry().find(id);
  return object && object->type == VK_OBJECT_TYPE_IMAGE ? std::static_pointer_cast<Resource>(object) : nullptr;
}

bool areTwins(const Resource& one, const Resource& other) {
  return one.placement == other.placement && state::areTwins(one.imageInfo(), other.imageInfo());
}

// Two images in one place that were made to alias each other have one layout between them.
void setLayout(Resource& image, const VkImageSubresourceRange& range, VkImageLayout layout) {
  const std::vector<size_t> indices = state::Subresources(image.imageInfo()).indicesOf(range);
  for (const size_t index : indices) image.layouts[index] = layout;
  if (!image.memory || !(image.imageInfo().flags & VK_IMAGE_CREATE_ALIAS_BIT)) return;
  for (const std::weak_ptr<Object>& each : image.memory->aliasImages)
    if (const auto other = std::static_pointer_cast<Resource>(each.lock()); other && areTwins(*other, image))
      for (const size_t index : indices) other->layouts[index] = layout;
}

// Images that had this one's memory hold nothing now. Their old layouts must not be believed: changing one may
// decompress in place, which would spoil this image.
void displaceAliases(const Resource& image) {
  if (!image.memory || !image.placement || image.imageInfo().tiling != VK_IMAGE_TILING_OPTIMAL) return;
  state::RangeMap<Id>& holders = image.memory->holders;
  if (holders.without(*image.placement, image.id).empty()) return;
  holders.forEachIn(*image.placement, [&](state::Range, Id holder) {
    const auto other = holder != image.id ? imageOf(holder) : nullptr;
    if (other && !areTwins(*other, image)) std::ranges::fill(other->layouts, VK_IMAGE_LAYOUT_UNDEFINED);
  });
  holders.set(*image.placement, image.id);
}

bool overlap(const Resource& image, const VkImageSubresourceRange& a, const VkImageSubresourceRange& b) {
  const state::Subresources parts(image.imageInfo());
  const std::vector<size_t> first = parts.indicesOf(a);
  return std::ranges::find_first_of(first, parts.indicesOf(b)) != first.end();
}

}  // namespace

void ImageChanges::add(const state::Access& access) {
  if (access.kind == state::Access::Kind::Transition)
    changes_.push_back({access.resource, access.range, access.layout});
  if (access.kind == state::Access::Kind::Discard)
    changes_.push_back({.image = access.resource, .range = access.range, .discards = true});
}

void ImageChanges::addHandovers(const api::Record& command) {
  state::forEachImageBarrier(command, [&](const auto& barrier) {
    const uint32_t from = barrier.srcQueueFamilyIndex;
    const uint32_t to = barrier.dstQueueFamilyIndex;
    if (from == to || std::max(from, to) >= VK_QUEUE_FAMILY_FOREIGN_EXT) return;
    Change& change = changes_.emplace_back(Change{api::idOf(barrier.image), barrier.subresourceRange});
    // No barrier leads back to these layouts.
    if (from != family_ || barrier.oldLayout == VK_IMAGE_LAYOUT_UNDEFINED ||
        barrier.oldLayout == VK_IMAGE_LAYOUT_PREINITIALIZED)
      return;
    change.release = VkImageMemoryBarrier{.sType = VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                          .srcAccessMask = VK_ACCESS_MEMORY_WRITE_BIT,
                                          .dstAccessMask = VK_ACCESS_MEMORY_READ_BIT | VK_ACCESS_MEMORY_WRITE_BIT,
                                          .oldLayout = barrier.oldLayout,
                                          .newLayout = barrier.newLayout,
                                          .srcQueueFamilyIndex = from,
                                          .dstQueueFamilyIndex = to,
                                          .subresourceRange = barrier.subresourceRange};
  });
}

LayoutOrder& layoutOrder() {
  // Never destroyed, because the program may call Vulkan from its own static destructors.
  static auto* order = new LayoutOrder;
  return *order;
}

void LayoutOrder::submit(Id queue, const state::Batch& batch, ImageChanges changes) {
  runWhatCan();
  if (std::ranges::find(waiting_, queue, &Waiting::queue) == waiting_.end() && canRun(batch)) {
    run(batch, changes);
    runWhatCan();
  } else {
    waiting_.push_back({queue, batch, std::move(changes)});
  }
  applyWaiting();
}

void LayoutOrder::changeOnHost(Resource& image, const VkImageSubresourceRange& range, VkImageLayout layout) {
  runWhatCan();
  setLayout(image, range, layout);
  applyWaiting();
}

std::vector<VkImageMemoryBarrier> LayoutOrder::releasesOf(const Resource& image) {
  runWhatCan();
  applyWaiting();
  std::vector<VkImageMemoryBarrier> releases;
  if (image.imageInfo().sharingMode != VK_SHARING_MODE_EXCLUSIVE) return releases;
  for (auto [each, end] = released_.equal_range(image.id); each != end; ++each)
    releases.emplace_back(each->second).image = image.as<VkImage>();
  return releases;
}

bool LayoutOrder::canRun(const state::Batch& batch) const {
  return std::ranges::all_of(batch.waits, [&](const state::Batch::Point& wait) {
    const auto promise = promised_.find(wait.semaphore);
    return (promise != promised_.end() && promise->second >= wait.value) || isReached(wait);
  });
}

void LayoutOrder::run(const state::Batch& batch, const ImageChanges& changes) {
  for (const ImageChanges::Change& change : changes.changes_) {
    const std::shared_ptr<Resource> image = imageOf(change.image);
    if (!image) continue;
    image->lastFamily = changes.family_;
    if (change.discards) displaceAliases(*image);
    if (change.layout) setLayout(*image, change.range, *change.layout);
    for (auto [each, end] = released_.equal_range(change.image); each != end;)
      each = overlap(*image, each->second.subresourceRange, change.range) ? released_.erase(each) : std::next(each);
    if (change.release) released_.emplace(change.image, *change.release);
  }
  for (const state::Batch::Point& signal : batch.signals)
    if (signal.timeline) promised_[signal.semaphore] = std::max(promised_[signal.semaphore], signal.value);

  if (promised_.size() + released_.size() <= pruneAt_) return;
  const auto isGone = [](const auto& entry) { return !registry().find(entry.first); };
  std::erase_if(promised_, isGone);
  std::erase_if(released_, isGone);
  pruneAt_ = 2 * (promised_.size() + released_.size());
}

void LayoutOrder::runWhatCan() {
  std::set<Id> stalled;
  for (auto each = waiting_.begin(); each != waiting_.end();) {
    if (stalled.contains(each->queue) || !canRun(each->batch)) {
      stalled.insert((each++)->queue);
      continue;
    }
    run(each->batch, each->changes);
    waiting_.erase(each);
    stalled.clear();
    each = waiting_.begin();
  }
}

void LayoutOrder::applyWaiting() const {
  for (const Waiting& each : waiting_)
    for (const ImageChanges::Change& change : each.changes.changes_)
      if (const std::shared_ptr<Resource> image = imageOf(change.image); image && change.layout)
        setLayout(*image, change.range, *change.layout);
}

}  // namespace vkscope::capture
