#include <algorithm>

#include "plugins/insights/known_accesses.h"
#include "plugins/insights/memory/holdings.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::plugins::insights {
namespace {

using model::Lifetime;
using model::PassSpan;
using model::PlacedAccess;
using model::Resident;
using state::Use;

constexpr uint64_t kLeastUnusedBytes = 64 * kKiB;
// As a rule, a program can free nothing sooner than this after its use.
constexpr uint32_t kFramesInFlight = 3;
// More than any program has in flight.
constexpr uint32_t kIdleFrames = 8;

// The device reaches these through other objects, or by addresses that no shader follows.
constexpr uint64_t kIndirectUsage =
    VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR | VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR |
    VK_BUFFER_USAGE_RESOURCE_DESCRIPTOR_BUFFER_BIT_EXT | VK_BUFFER_USAGE_SAMPLER_DESCRIPTOR_BUFFER_BIT_EXT |
    VK_BUFFER_USAGE_MICROMAP_STORAGE_BIT_EXT;

// It neither reads contents nor computes them.
bool onlyPrepares(const PlacedAccess& access) {
  if (access.how.use == Use::Restore || access.how.use == Use::Layout) return true;
  return access.how.use == Use::Transfer && !access.reads();
}

bool isUsedFrameAfterFrame(const Holdings& holdings, const Lifetime& lifetime) {
  uint32_t last = lifetime.resident->earlierFrame.value_or(0);
  return std::ranges::any_of(lifetime.uses, [&](const Lifetime::Use& use) {
    const uint32_t before = std::exchange(last, holdings.lifetimes().passes[use.pass].frame);
    return before && before + 1 == last;
  });
}

// Of resources that are written, but not in each frame. An idle one of such a shape may be waiting for its turn.
std::set<std::string> shapesInFlight(const Holdings& holdings) {
  std::set<std::string> shapes;
  for (const Lifetime& lifetime : holdings.lifetimes().resources) {
    const Resident& resident = *lifetime.resident;
    const auto changes = [&](const PlacedAccess& access) {
      const bool uploads = access.how.use == Use::Transfer && resident.existence.from != kRoot;
      return access.writes() && access.how.use != Use::Restore && !uploads;
    };
    if (resident.bytes >= kLeastUnusedBytes && !isUsedFrameAfterFrame(holdings, lifetime) &&
        std::ranges::any_of(holdings.accessesOf(resident), changes))
      shapes.insert(shapeOf(*resident.resource));
  }
  return shapes;
}

// The GPU cannot write it, so its mapping shows no result.
bool isStaging(const Resident& resident) {
  return resident.resource->buffer && state::usageOf(*resident.resource->buffer) == VK_BUFFER_USAGE_TRANSFER_SRC_BIT;
}

bool canJudge(const Holdings& holdings, const Lifetime& lifetime) {
  const Resident& resident = *lifetime.resident;
  if (resident.bytes < kLeastUnusedBytes || !lifetime.exists || holdings.isOutput(resident)) return false;
  if (resident.kind == model::MemoryKind::Transient) return false;
  // What the last pass writes counts as read.
  if (!lifetime.uses.empty() && lifetime.uses.back().pass + 1 == holdings.lifetimes().passes.size()) return false;
  return !resident.resource->buffer || !(state::usageOf(*resident.resource->buffer) & kIndirectUsage);
}

class UseJudge {
 public:
  explicit UseJudge(const Analysis& analysis)
      : model_(analysis.model()), holdings_(analysis.derived<Holdings>()), inFlight_(shapesInFlight(holdings_)) {}

  // A finding with no place or saving.
  std::optional<Finding> judge(const Lifetime& lifetime) const {
    const Resident& resident = *lifetime.resident;
    const bool wholeLife = holdings_.seesWholeLife(resident.existence);
    if (!wholeLife && (model_.counts().frames == 0 || !resident.earlierFrame)) return std::nullopt;

    const bool touched = !lifetime.uses.empty();
    const uint32_t lastUse = touched ? frameOf(lifetime.uses.back().pass) : resident.earlierFrame.value_or(0);
    const PassSpan exists = lifetime.exists.value_or(PassSpan{});
    const uint32_t idleFrom = std::max(lastUse, resident.existence.from == kRoot ? 0 : frameOf(exists.first));
    const uint32_t idle = frameOf(exists.last) - std::min(idleFrom, frameOf(exists.last));
    // The first frame is where a program loads.
    const bool looksLeft = idle >= kIdleFrames || (idleFrom <= 1 && !touched) || (idleFrom == 1 && idle > 0);
    if (model_.counts().frames > 0 && idle < kIdleFrames && inFlight_.contains(shapeOf(*resident.resource)))
      return std::nullopt;

    const std::string name = mention(model_, resident.resource->id);
    const auto note = [&](std::string message) {
      return Finding{.message = std::move(message), .severity = Severity::Note, .assumesRepeat = !wholeLife};
    };
    if (isStaging(resident) && lastUse) {
      const bool stays = exists.last + 1 == holdings_.lifetimes().passes.size();
      if (idle < kIdleFrames && !(looksLeft && stays && idle >= kFramesInFlight)) return std::nullopt;
      return note(text("The staging buffer {} is kept for {} after its last upload.", name, counted(idle, "frame")));
    }
    if (mayBeMapped(resident) || !std::ranges::all_of(holdings_.accessesOf(resident), onlyPrepares))
      return std::nullopt;
    if (!wholeLife && !looksLeft) return std::nullopt;
    if (touched) {
      Finding finding = note(text("{} is filled, and nothing reads it.", name));
      if (wholeLife) finding.severity.reset();
      return finding;
    }
    if (wholeLife) return Finding{.message = text("{} has memory, and no command ever uses it.", name)};
    return note(lastUse ? text("Nothing has used {} for {}.", name, counted(idle, "frame"))
                        : text("Nothing has used {} since the program created it.", name));
  }

 private:
  uint32_t frameOf(uint32_t pass) const { return holdings_.lifetimes().passes[pass].frame; }

  const Model& model_;
  const Holdings& holdings_;
  std::set<std::string> inFlight_;
};

void checkUnusedResource(const Analysis& analysis, Findings& findings) {
  requireKnownAccesses(analysis);
  const Holdings& holdings = analysis.derived<Holdings>();
  const UseJudge judge(analysis);
  HeldFindings held(analysis.model());
  for (const Lifetime& lifetime : holdings.lifetimes().resources) {
    std::optional<Finding> finding = canJudge(holdings, lifetime) ? judge.judge(lifetime) : std::nullopt;
    if (!finding || holdings.sharesMemory(*lifetime.resident)) continue;
    finding->node = holdings.firstNodeOf(lifetime);
    finding->savedBytes = lifetime.resident->bytes;
    held.add(*lifetime.resident, std::move(*finding));
  }
  held.moveTo(findings);
}

}  // namespace

extern const Rule kUnusedResource{
    .id = "unused-resource",
    .category = Category::Memory,
    .problem =
        "A buffer or an image of 64 KiB or more is never used, or is filled and never read. That is a warning when the "
        "trace holds the resource's whole life. Otherwise it is a note, given when the resource has been idle for 8 "
        "frames, or since the program's first frame. Memory that is mapped or shared counts as used. Staging buffers "
        "are the exception: one that is kept idle for as long after its last upload gets a note.",
    .advice = "Destroy it, or create it when it is first needed.",
    .check = checkUnusedResource,
};

}  // namespace vkscope::plugins::insights
