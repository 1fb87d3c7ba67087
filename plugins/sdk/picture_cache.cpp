#include "plugins/sdk/picture_cache.h"

#include <algorithm>

#include "plugins/sdk/cache_budgets.h"
#include "plugins/sdk/turn.h"

namespace vkscope::plugins {
namespace {

// So that scrolling past many thumbnails fills neither the budget nor the place of a heat map, which costs far more.
constexpr size_t kMostPicturesOfAKind = 32;

}  // namespace

std::shared_ptr<const void> PictureCache::recall(const Session& session, const Matcher& matches) {
  const std::string device = session.device();
  const std::scoped_lock lock(mutex_);
  const auto found =
      std::ranges::find_if(entries_, [&](const Entry& each) { return each.device == device && matches(each.key); });
  if (found == entries_.end()) return nullptr;
  entries_.splice(entries_.begin(), entries_, found);
  return found->value;
}

std::shared_ptr<const void> PictureCache::recallOrMake(const Session& session, const Matcher& matches,
                                                       const Monitor& monitor, const std::function<Entry()>& make) {
  std::shared_ptr<const void> known;
  const auto turn = awaitTurn(turn_, monitor, [&] { return (known = recall(session, matches)) != nullptr; });
  if (known) return known;

  const std::string device = session.device();
  Entry entry = make();
  entry.device = device;
  std::shared_ptr<const void> value = entry.value;
  // If the device was changed meanwhile, it is not known which one this came from.
  if (device == session.device()) remember(session, std::move(entry));
  return value;
}

void PictureCache::remember(const Session& session, Entry entry) {
  const CacheBudgets& budgets = cacheBudgetsOf(session);
  const std::scoped_lock lock(mutex_);
  const uint64_t budget = budgets.thumbnails;
  if (entry.bytes > budget || budget == 0) return;
  size_t ofItsKind = 1;
  entries_.remove_if([&](const Entry& each) {
    const bool goes = each.key.type() == entry.key.type() && ++ofItsKind > kMostPicturesOfAKind;
    if (goes) bytes_ -= each.bytes;
    return goes;
  });
  shrinkTo(budget - entry.bytes);
  bytes_ += entry.bytes;
  peak_ = std::max(peak_, bytes_);
  entries_.push_front(std::move(entry));
}

void PictureCache::shrinkTo(uint64_t bytes) {
  for (; bytes_ > bytes; entries_.pop_back()) bytes_ -= entries_.back().bytes;
}

void PictureCache::trim(const Session& session) {
  const CacheBudgets& budgets = cacheBudgetsOf(session);
  const std::scoped_lock lock(mutex_);
  shrinkTo(budgets.thumbnails);
  peak_ = bytes_;
}

PictureCache::Use PictureCache::use() {
  const std::scoped_lock lock(mutex_);
  return {entries_.size(), bytes_, peak_};
}

}  // namespace vkscope::plugins
