#include "replay/capture/image_contents.h"

#include "replay/base/text.h"

namespace vkscope::capture {
namespace {

using Kind = state::Access::Kind;

bool isMappable(const Resource& image) {
  return image.imageInfo().tiling == VK_IMAGE_TILING_LINEAR && image.memory &&
         (image.memory->flags & VK_MEMORY_PROPERTY_HOST_VISIBLE_BIT);
}

}  // namespace

void ImageContents::reach(const std::shared_ptr<Resource>& image, const std::shared_ptr<Queue>& queue,
                          const FirstAccesses& first, std::span<const VkSemaphore> acquired, uint64_t now) {
  const auto [place, isFirst] = images_.try_emplace(image->id, Tracked{image});
  Tracked& tracked = place->second;
  tracked.queue = queue;
  if (isFirst) {
    storeFirst(tracked, first, acquired);
  } else if (!tracked.seen.empty() && image->memory->mappedSince(tracked.comparedAt)) {
    // With work blocked, the layouts are those that it will leave, not those that the image is in.
    for (size_t i = 0; i < image->layouts.size(); ++i)
      if (queue->blocked || image->layouts[i] == VK_IMAGE_LAYOUT_GENERAL ||
          image->layouts[i] == VK_IMAGE_LAYOUT_PREINITIALIZED)
        store(tracked, i, api::TRACE_CAUSE_HOST_WRITE);
  }
  tracked.comparedAt = now;
}

void ImageContents::storeFirst(Tracked& tracked, const FirstAccesses& first, std::span<const VkSemaphore> acquired) {
  const Resource& image = *tracked.image;
  stream_.event(api::TraceImageLayouts{api::handleOf<VkImage>(image.id), static_cast<uint32_t>(image.layouts.size()),
                                       image.layouts.data()});
  if (isMappable(image)) {
    tracked.seen.resize(image.layouts.size());
    mappable_.insert(image.id);
  }
  const bool byHost = isMappable(image) && image.memory->mappedSince(start_);
  for (size_t i = 0; i < image.layouts.size(); ++i) {
    const bool touched = i < first.size() && first[i];
    if (image.layouts[i] == VK_IMAGE_LAYOUT_UNDEFINED || (touched && first[i] == Kind::Discard)) continue;
    // The program has not acquired a swapchain's image that it only names.
    if (!touched && (image.swapchain || !image.readable)) continue;
    // The host cannot have written an optimal image.
    if (image.layouts[i] == VK_IMAGE_LAYOUT_PREINITIALIZED && !isMappable(image)) continue;
    if (image.imageInfo().samples != VK_SAMPLE_COUNT_1_BIT) {
      stream_.note(text("{} is multisampled, and what it held before its first use here is not in the trace.",
                        nameForNote(image)));
      return stream_.missing(image);
    }
    if (image.swapchain) ReadBack::borrow(*tracked.queue, std::exchange(acquired, {}));
    store(tracked, i, byHost ? api::TRACE_CAUSE_FIRST_USE : api::TRACE_CAUSE_INITIAL);
    if (image.placement) tenants_[image.memoryId()].set(*image.placement, image.id);
  }
}

void ImageContents::store(Tracked& tracked, size_t index, api::TraceCause cause) {
  const Resource& image = *tracked.image;
  const VkImageSubresource subresource = state::Subresources(image.imageInfo()).at(index);
  const std::optional<Bytes> texels = readBack_.image(image, subresource, *tracked.queue);
  if (!texels) return stream_.missing(image);
  const trace::Hash content = stream_.writer().store(*texels);
  if (!tracked.seen.empty() && std::exchange(tracked.seen[index], content) == content) return;
  stream_.event(api::TraceImageContents{api::handleOf<VkImage>(image.id), cause, subresource, content});
}

void ImageContents::apply(const state::Access& access) {
  const auto found = images_.find(access.resource);
  if (found == images_.end()) return;
  Tracked& tracked = found->second;
  const Resource& image = *tracked.image;
  if (image.placement) tenants_[image.memoryId()].set(*image.placement, image.id);
  if (!image.readable) return;

  const state::Subresources parts(image.imageInfo());
  const std::vector<size_t> indices = parts.indicesOf(access.range);
  // Backwards, so that the first of them ranks highest.
  for (size_t i = indices.size(); i-- > 0;) {
    if (access.kind == Kind::Write) {
      tracked.unchecked[indices[i]] = {parts.at(indices[i]).aspectMask == VK_IMAGE_ASPECT_COLOR_BIT, ++writes_};
    } else {
      tracked.unchecked.erase(indices[i]);
    }
  }
}

void ImageContents::settle() {
  for (const Id id : mappable_) observe(images_.at(id));
}

void ImageContents::mapped(const Memory& memory) {
  for (const Id id : mappable_)
    if (images_.at(id).image->memory.get() == &memory) observe(images_.at(id));
}

void ImageContents::observe(Tracked& tracked) {
  if (!tracked.image->memory->pointer) return;
  while (!tracked.unchecked.empty()) check(tracked, tracked.unchecked.begin()->first, api::TRACE_EVIDENCE_MAPPED);
}

void ImageContents::check(Tracked& tracked, size_t index, api::TraceEvidence evidence) {
  const Resource& image = *tracked.image;
  const auto written = tracked.unchecked.extract(index);
  const Rank rank = written ? written.mapped() : Rank{};
  const bool overwritten = image.placement && !tenants_[image.memoryId()].without(*image.placement, image.id).empty();
  if ((overwritten && !image.swapchain) || image.layouts[index] == VK_IMAGE_LAYOUT_UNDEFINED) return;

  const VkImageSubresource subresource = state::Subresources(image.imageInfo()).at(index);
  const std::optional<Bytes> texels = readBack_.image(image, subresource, *tracked.queue);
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
  if (found == images_.end()) return;
  Tracked& tracked = found->second;
  if (std::ranges::any_of(tracked.unchecked, [&](const auto& each) { return each.second > bestStored_; }))
    storeLastWritten();
  while (!tracked.unchecked.empty())
    check(tracked, tracked.unchecked.begin()->first, api::TRACE_EVIDENCE_LAST_CONTENTS);
  mappable_.erase(image);
  images_.erase(found);
}

}  // namespace vkscope::capture
