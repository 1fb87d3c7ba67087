#include <algorithm>

#include "plugins/insights/known_accesses.h"
#include "plugins/insights/memory/transience.h"

namespace vkscope::plugins::insights {
namespace {

using model::Fate;
using model::Lifetime;
using model::PassSpan;
using model::PlacedAccess;
using model::Resident;

constexpr uint64_t kLeastAliasedBytes = 256 * kKiB;
// Keeps the search linear where thousands of resources are live at once.
constexpr size_t kMostSlotsTried = 64;

// Memory that resources take in turn. The first is the largest, and keeps its own.
struct Slot {
  const Lifetime* owner = nullptr;
  state::RangeSet busy;  // In passes.
};

state::Range rangeOf(PassSpan span) { return {span.first, uint64_t{span.last} - span.first + 1}; }

// Nothing when several families use it, since their passes may run at once.
std::optional<uint32_t> queueFamilyOf(const Model& model, std::span<const PlacedAccess> accesses) {
  std::optional<uint32_t> family;
  for (const PlacedAccess& access : accesses) {
    const model::Step& step = model.steps()[access.position.step];
    if (!step.isBatch()) continue;
    if (family.value_or(step.queueFamily) != step.queueFamily) return std::nullopt;
    family = step.queueFamily;
  }
  return family;
}

bool isScratch(const Analysis& analysis, const Holdings& holdings, const Lifetime& lifetime) {
  const Resident& resident = *lifetime.resident;
  if (lifetime.retention != model::Retention::WithinFrame || lifetime.live.empty() ||
      resident.bytes < kLeastAliasedBytes || resident.places.size() != 1 ||
      resident.kind == model::MemoryKind::Transient || holdings.isOutput(resident))
    return false;
  const VkImageCreateInfo* image = resident.resource->image;
  if (image && (image->usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT)) return false;
  // An upload is there to last, and what only transfers touch is staging or unused.
  const std::span<const PlacedAccess> accesses = holdings.accessesOf(resident);
  const auto computes = [](const PlacedAccess& access) {
    return access.how.use != state::Use::Transfer && access.how.use != state::Use::Layout &&
           access.how.use != state::Use::Restore;
  };
  if (holdings.isReadOnly(resident) || std::ranges::none_of(accesses, computes)) return false;

  const Fate::Kind fate =
      analysis.flow().fateOf({{state::Access::Kind::Write, resident.resource->id}, accesses.back().position}).kind;
  if (fate == Fate::Kind::Read || fate == Fate::Kind::Output || fate == Fate::Kind::Unknown) return false;
  return !holdings.sharesMemory(resident);
}

bool fits(const Slot& slot, const Lifetime& guest) {
  const PassSpan owned = slot.owner->exists.value_or(PassSpan{});
  if (guest.live.front().first < owned.first || guest.live.back().last > owned.last) return false;
  return std::ranges::all_of(guest.live, [&](PassSpan span) { return slot.busy.inside(rangeOf(span)).empty(); });
}

// Each is destroyed wherever the other begins to need the memory.
std::vector<engine::Edit> takeTurns(const model::Lifetimes& lifetimes, const Lifetime& a, const Lifetime& b) {
  std::vector<engine::Edit> edits;
  for (const auto& [taker, loser] : {std::pair(&a, &b), std::pair(&b, &a)}) {
    const model::Existence& existence = loser->resident->existence;
    for (const PassSpan span : taker->live)
      if (const NodeIndex node = lifetimes.passes[span.first].node; existence.from < node && node < existence.until)
        edits.emplace_back(engine::Poison{loser->resident->resource->id, node, engine::Poison::When::Before});
  }
  return edits;
}

Finding findingOf(const Analysis& analysis, const Holdings& holdings, const Lifetime& owner, const Lifetime& guest) {
  const Model& model = analysis.model();
  const Id ownerId = owner.resident->resource->id;
  Finding finding{.node = holdings.firstNodeOf(guest),
                  .message = text("{} is never needed at the same time as {}, and would fit in its memory.",
                                  mention(model, guest.resident->resource->id), mention(model, ownerId)),
                  .relatedNodes = {holdings.firstNodeOf(owner)},
                  .relatedResources = {ownerId},
                  .savedBytes = guest.resident->bytes,
                  .estimated = true,
                  .assumesRepeat = !holdings.seesWholeLife(guest.resident->existence) ||
                                   !holdings.seesWholeLife(owner.resident->existence),
                  .fix = takeTurns(holdings.lifetimes(), owner, guest)};
  if (livesInsidePasses(analysis, guest) || livesInsidePasses(analysis, owner))
    finding.message += " A transient attachment would save the same bytes, so the two savings do not add up.";
  return finding;
}

void checkCouldAlias(const Analysis& analysis, Findings& findings) {
  requireKnownAccesses(analysis);
  const Model& model = analysis.model();
  const Holdings& holdings = analysis.derived<Holdings>();
  // The device, the memory type, the queue family, whether they are images, and the frames that use them: copies for
  // the frames in flight never meet in the trace's order, but do on a device.
  using Kin = std::tuple<Id, uint32_t, uint32_t, bool, std::vector<NodeIndex>>;
  std::map<Kin, std::vector<const Lifetime*>> groups;
  for (const Lifetime& lifetime : holdings.lifetimes().resources) {
    if (!isScratch(analysis, holdings, lifetime)) continue;
    const Resident& resident = *lifetime.resident;
    const model::Allocation* allocation = analysis.memory().findAllocation(resident.places[0].space);
    const std::optional<uint32_t> family = queueFamilyOf(model, holdings.accessesOf(resident));
    if (!allocation || !family) continue;
    groups[{resident.resource->device, allocation->memoryType, *family, resident.resource->image != nullptr,
            holdings.roundsOf(lifetime)}]
        .push_back(&lifetime);
  }

  HeldFindings held(model);
  for (auto& [kin, group] : groups) {
    std::ranges::stable_sort(group, std::greater(), [](const Lifetime* each) { return each->resident->bytes; });
    std::vector<Slot> slots;
    for (const Lifetime* guest : group) {
      const auto tried = slots.end() - static_cast<ptrdiff_t>(std::min(slots.size(), kMostSlotsTried));
      auto slot = std::find_if(tried, slots.end(), [&](const Slot& each) { return fits(each, *guest); });
      if (slot == slots.end()) {
        slot = slots.insert(slots.end(), Slot{guest});
      } else {
        held.add(*guest->resident, findingOf(analysis, holdings, *slot->owner, *guest));
      }
      for (const PassSpan span : guest->live) slot->busy.add(rangeOf(span));
    }
  }
  held.moveTo(findings);
}

}  // namespace

extern const Rule kCouldAlias{
    .id = "could-alias",
    .category = Category::Memory,
    .severity = Severity::Note,
    .problem =
        "Two images or two buffers of 256 KiB or more are made afresh in each frame, and are never needed at the same "
        "time. Each has memory of its own, of the same type.",
    .advice =
        "Bind them at the same place, with a barrier where one takes over, and from VK_IMAGE_LAYOUT_UNDEFINED for an "
        "image. Their passes can then no longer overlap.",
    .proof = "Each is poisoned wherever the other begins to need the memory. The new barriers are not tried.",
    .check = checkCouldAlias,
};

}  // namespace vkscope::plugins::insights
