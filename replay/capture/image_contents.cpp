#include "replay/capture/image_contents.h"

#include "replay/base/text.h"
#include "replay/capture/exposed_contents.h"

namespace vkscope::capture {
namespace {

using Kind = state::Access::Kind;

bool isMappable(const Resource& image) {
  return image.imageInfo().tiling == VK_IMAGE_TILING_LINEAR && image.memory &&
         (image.memory->flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
}

// Otherwise it holds nothing while it is preinitialized.
bool canBePreinitialized(const Resource& image) {
  return isMappable(image) || (isExposed(image) && image.imageInfo().tiling != VK_IMAGE_TILING_OPTIMAL);
}

bool canBeHostCopied([[maybe_unused]] const Resource& image) {
#ifdef VK_EXT_host_image_copy
  return image.usage & VK_IMAGE_USAGE_HOST_TRANSFER_BIT_EXT;
#else
  return false;
#endif
}

bool isMultisampled(const Resource& image) { return image.imageInfo().samples != VK_SAMPLE_COUNT_1_BIT; }

}  // namespace

void ImageContents::reach(const std::shared_ptr<Resource>& image, const std::shared_ptr<Queue>& queue, ImageUse use,
                          std::span<const VkSemaphore> acquired, uint64_t now) {
  const auto [place, isFirst] = images_.try_emplace(image->id, Tracked{image});
  Tracked& tracked = place->second;
  tracked.queue = queue;
  const bool taken = takeFromOutside(tracked, use);
  if (isFirst || taken) storeLayouts(*image, image->layouts);
  if (canBeHostCopied(*image)) beforeWork_.try_emplace(image->id, image->layouts);
  if (isFirst) {
    storeFirst(tracked, use.first, acquired);
  } else {
    storeHostCopies(tracked);
    if (taken || tracked.owner == VK_QUEUE_FAMILY_IGNORED) storeOutsideWrites(tracked);
  }
  if (!use.handovers.empty())
    tracked.owner = use.handovers.back().takes ? VK_QUEUE_FAMILY_IGNORED : use.handovers.back().outside;
  tracked.comparedAt = now;
}

// Only the barrier that takes an image tells which layout the outside left it in. Programs that import a picture often
// call that undefined, and count on the driver to keep it.
bool ImageContents::takeFromOutside(Tracked& tracked, ImageUse& use) {
  Resource& image = *tracked.image;
  bool taken = false;
  for (const Handover& handover : use.handovers) {
    if (!handover.takes) break;
    taken = true;
    tracked.owner = handover.outside;
    use.first.resize(image.layouts.size());
    for (const size_t index : state::Subresources(image.imageInfo()).indicesOf(handover.range)) {
      use.first[index] = Kind::Read;
      if (handover.oldLayout != VK_IMAGE_LAYOUT_UNDEFINED) image.layouts[index] = handover.oldLayout;
      if (image.layouts[index] == VK_IMAGE_LAYOUT_UNDEFINED) image.layouts[index] = VK_IMAGE_LAYOUT_GENERAL;
    }
  }
  return taken;
}

void ImageContents::storeLayouts(const Resource& image, const state::Layouts& layouts) {
  stream_.event(
      api::TraceImageLayouts{api::handleOf<VkImage>(image.id), static_cast<uint32_t>(layouts.size()), layouts.data()});
}

void ImageContents::storeFirst(Tracked& tracked, const FirstAccesses& first, std::span<const VkSemaphore> acquired) {
  const Resource& image = *tracked.image;
  if (isTooLargeToRead(image)) return stream_.missing(image);
  tracked.exposed = isExposed(image);
  if (tracked.exposed || isMappable(image)) {
    tracked.seen.resize(image.layouts.size());
    watched_.insert(image.id);
  }
  std::map<size_t, VkImageLayout> copied = std::move(hostCopied_[image.id]);
  hostCopied_.erase(image.id);
  const bool byHost = tracked.exposed || !copied.empty() || (isMappable(image) && image.memory->mappedSince(start_));
  for (size_t i = 0; i < image.layouts.size(); ++i) {
    const bool touched = i < first.size() && first[i];
    if (touched && first[i] == Kind::Discard) continue;
    if (image.layouts[i] == VK_IMAGE_LAYOUT_UNDEFINED) {
      if (!touched || !isShared(image)) continue;
      stream_.note(text("The contents of {} could not be read, because only another process or API knows their layout.",
                        nameForNote(image)));
      return stream_.missing(image);
    }
    // The program has not acquired a swapchain's image that it only names.
    if (!touched && (image.swapchain || !image.readable)) continue;
    if (image.layouts[i] == VK_IMAGE_LAYOUT_PREINITIALIZED && !canBePreinitialized(image)) continue;
    if (image.swapchain) ReadBack::borrow(*tracked.queue, std::exchange(acquired, {}));
    store(tracked, i, byHost ? api::TRACE_CAUSE_FIRST_USE : api::TRACE_CAUSE_INITIAL, copied[i]);
  }
}

void ImageContents::storeOutsideWrites(Tracked& tracked) {
  const Resource& image = *tracked.image;
  if (tracked.seen.empty() || (tracked.exposed ? !image.readable : !image.memory->mappedSince(tracked.comparedAt)))
    return;
  for (size_t i = 0; i < image.layouts.size(); ++i) {
    const VkImageLayout layout = image.layouts[i];
    const bool mappable = tracked.queue->blocked || layout == VK_IMAGE_LAYOUT_GENERAL ||
                          (layout == VK_IMAGE_LAYOUT_PREINITIALIZED && canBePreinitialized(image));
    const bool holdsTexels = layout != VK_IMAGE_LAYOUT_UNDEFINED && layout != VK_IMAGE_LAYOUT_PREINITIALIZED;
    if (mappable || (tracked.exposed && holdsTexels)) store(tracked, i, api::TRACE_CAUSE_HOST_WRITE);
  }
}

void ImageContents::storeHostCopies(Tracked& tracked) {
  if (const auto copied = hostCopied_.extract(tracked.image->id))
    for (const auto& [index, layout] : copied.mapped()) store(tracked, index, api::TRACE_CAUSE_HOST_WRITE, layout);
}

std::optional<Bytes> ImageContents::read(const Tracked& tracked, size_t index, VkImageLayout hostLayout) {
  const Resource& image = *tracked.image;
  return readBack_.image(image, state::Subresources(image.imageInfo()).at(index), *tracked.queue,
                         {.owner = tracked.owner, .hostLayout = hostLayout});
}

void ImageContents::store(Tracked& tracked, size_t index, api::TraceCause cause, VkImageLayout hostLayout) {
  const Resource& image = *tracked.image;
  const std::optional<Bytes> texels = read(tracked, index, hostLayout);
  if (!texels) return stream_.missing(image);
  const trace::Hash content = stream_.writer().store(*texels);
  if (!tracked.seen.empty() && std::exchange(tracked.seen[index], content) == content) return;
  stream_.event(api::TraceImageContents{api::handleOf<VkImage>(image.id), cause,
                                        state::Subresources(image.imageInfo()).at(index), content});
  if (image.placement) tenants_[image.memoryId()].set(*image.placement, image.id);
}

// What the GPU wrote is about to be the program's result, or to be overwritten.
void ImageContents::beforeHostAccess(const Resource& image, const VkImageSubresourceRange& range,
                                     VkImageLayout layout) {
  const auto found = images_.find(image.id);
  if (found == images_.end()) return;
  for (const size_t index : state::Subresources(image.imageInfo()).indicesOf(range))
    if (found->second.unchecked.contains(index)) check(found->second, index, api::TRACE_EVIDENCE_MAPPED, layout);
}

void ImageContents::hostWrote(const Resource& image, const VkImageSubresourceRange& range, VkImageLayout layout) {
  for (const size_t index : state::Subresources(image.imageInfo()).indicesOf(range))
    hostCopied_[image.id][index] = layout;
}

void ImageContents::hostChangedLayout(const Resource& image, const VkImageSubresourceRange& range,
                                      VkImageLayout layout) {
  const auto before = beforeWork_.find(image.id);
  const auto copied = hostCopied_.find(image.id);
  for (const size_t index : state::Subresources(image.imageInfo()).indicesOf(range)) {
    if (before != beforeWork_.end()) before->second[index] = layout;
    if (copied != hostCopied_.end() && copied->second.contains(index)) copied->second[index] = layout;
  }
  if (isReached(image.id)) storeLayouts(image, before == beforeWork_.end() ? image.layouts : before->second);
}

void ImageContents::apply(const state::Access& access) {
  const auto found = images_.find(access.resource);
  if (found == images_.end()) return;
  Tracked& tracked = found->second;
  const Resource& image = *tracked.image;
  if (image.placement) tenants_[image.memoryId()].set(*image.placement, image.id);
  if (!image.readable || isTooLargeToRead(image)) return;

  const state::Subresources parts(image.imageInfo());
  const std::vector<size_t> indices = parts.indicesOf(access.range);
  // Backwards, so that the first of them ranks highest.
  for (size_t i = indices.size(); i-- > 0;) {
    if (access.kind == Kind::Write) {
      const Rank rank{parts.at(indices[i]).aspectMask == VK_IMAGE_ASPECT_COLOR_BIT, ++writes_};
      tracked.unchecked[indices[i]] = isMultisampled(image) ? Rank{} : rank;
    } else {
      tracked.unchecked.erase(indices[i]);
    }
  }
}

void ImageContents::settle() {
  std::erase_if(beforeWork_, [&](const auto& entry) { return !images_.at(entry.first).queue->blocked; });
  for (const Id id : watched_) observe(images_.at(id));
}

void ImageContents::mapped(const Memory& memory) {
  for (const Id id : watched_)
    if (images_.at(id).image->memory.get() == &memory) observe(images_.at(id));
}

void ImageContents::observe(Tracked& tracked) {
  if (!tracked.exposed && !tracked.image->memory->pointer) return;
  const auto evidence = isMultisampled(*tracked.image) ? api::TRACE_EVIDENCE_LAST_CONTENTS : api::TRACE_EVIDENCE_MAPPED;
  while (!tracked.unchecked.empty()) check(tracked, tracked.unchecked.begin()->first, evidence);
}

void ImageContents::check(Tracked& tracked, size_t index, api::TraceEvidence evidence, VkImageLayout hostLayout) {
  const Resource& image = *tracked.image;
  const auto written = tracked.unchecked.extract(index);
  const Rank rank = written ? written.mapped() : Rank{};
  const bool overwritten = image.placement && !tenants_[image.memoryId()].without(*image.placement, image.id).empty();
  if ((image.swapchain ? !image.acquired : overwritten) || image.layouts[index] == VK_IMAGE_LAYOUT_UNDEFINED) return;

  const VkImageSubresource subresource = state::Subresources(image.imageInfo()).at(index);
  const std::optional<Bytes> texels = read(tracked, index, hostLayout);
  if (!texels) return;
  if (!tracked.seen.empty()) tracked.seen[index] = trace::hashOf(*texels);
  if (evidence == api::TRACE_EVIDENCE_MAPPED && rank > bestStored_) evidence = api::TRACE_EVIDENCE_LAST_IMAGE;
  if (evidence != api::TRACE_EVIDENCE_LAST_CONTENTS) bestStored_ = std::max(bestStored_, rank);
  stream_.check(image, evidence, subresource, 0, *texels, evidence != api::TRACE_EVIDENCE_LAST_CONTENTS);
}

void ImageContents::presented(Id image) { check(images_.at(image), 0, api::TRACE_EVIDENCE_PRESENTED); }

void ImageContents::storeLastWritten() {
  Tracked* best = nullptr;
  std::pair<size_t, Rank> part{0, bestStored_};
  for (auto& [id, tracked] : images_) {
    for (const auto& each : tracked.unchecked) {
      if (each.second <= part.second) continue;
      best = &tracked;
      part = each;
    }
  }
  if (best) check(*best, part.first, api::TRACE_EVIDENCE_LAST_IMAGE);
}

void ImageContents::retire(Id image) {
  const auto found = images_.find(image);
  if (found == images_.end()) return void(hostCopied_.erase(image));
  Tracked& tracked = found->second;
  if (!tracked.exposed) storeHostCopies(tracked);
  if (std::ranges::any_of(tracked.unchecked, [&](const auto& each) { return each.second > bestStored_; }))
    storeLastWritten();
  while (!tracked.unchecked.empty())
    check(tracked, tracked.unchecked.begin()->first, api::TRACE_EVIDENCE_LAST_CONTENTS);
  watched_.erase(image);
  beforeWork_.erase(image);
  images_.erase(found);
}

}  // namespace vkscope::capture
