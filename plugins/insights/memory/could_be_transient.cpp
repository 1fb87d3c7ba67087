#include <algorithm>

#include "plugins/insights/known_accesses.h"
#include "plugins/insights/memory/transience.h"

namespace vkscope::plugins::insights {
namespace {

using model::Fate;
using model::PlacedAccess;
using state::Use;
using Kind = state::Access::Kind;

constexpr uint64_t kLeastTransientBytes = 64 * kKiB;
// All that a transient image may have.
constexpr VkImageUsageFlags kAllowedUsage =
    VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT |
    VK_IMAGE_USAGE_INPUT_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT;

bool endsPass(const PlacedAccess& access) { return access.how.use == Use::Store || access.how.use == Use::Resolve; }

bool staysInPass(const PlacedAccess& access) {
  switch (access.how.use) {
    case Use::Restore:
    case Use::Layout:
    case Use::Input: return true;
    case Use::Clear: return (access.how.mask & VK_ACCESS_2_TRANSFER_WRITE_BIT) == 0;
    case Use::Load:
      // With no load op, the draws may find the old contents.
      return !access.reads() && access.how.mask != 0;
    case Use::Store:
    case Use::Resolve: return !access.reads();
    default: return false;
  }
}

// The last write of a pass that the pass itself does not discard.
const PlacedAccess* lastStoreOf(std::span<const PlacedAccess> accesses) {
  const PlacedAccess* last = nullptr;
  for (size_t i = 0; i < accesses.size(); ++i) {
    if (accesses[i].kind != Kind::Write || !endsPass(accesses[i])) continue;
    const bool discarded =
        i + 1 < accesses.size() && accesses[i + 1].kind == Kind::Discard && endsPass(accesses[i + 1]);
    if (!discarded) last = &accesses[i];
  }
  return last;
}

bool hasLazyMemory(const api::TraceDevice* device) {
  if (!device) return false;
  const std::span types(device->pMemory->memoryTypes,
                        std::min<size_t>(device->pMemory->memoryTypeCount, VK_MAX_MEMORY_TYPES));
  return std::ranges::any_of(types, [](const VkMemoryType& type) {
    return (type.propertyFlags & VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT) != 0;
  });
}

std::vector<engine::Edit> poisonAfterPasses(std::span<const PlacedAccess> accesses) {
  std::vector<engine::Edit> edits;
  NodeIndex last = kRoot;
  for (const PlacedAccess& access : accesses)
    if (endsPass(access) && std::exchange(last, access.position.node) != access.position.node)
      edits.emplace_back(engine::Poison{.resource = access.resource, .node = access.position.node});
  return edits;
}

void checkCouldBeTransient(const Analysis& analysis, Findings& findings) {
  requireKnownAccesses(analysis);
  const Model& model = analysis.model();
  const Holdings& holdings = analysis.derived<Holdings>();
  HeldFindings held(model);
  for (const model::Lifetime& lifetime : holdings.lifetimes().resources) {
    const model::Resident& resident = *lifetime.resident;
    if (resident.kind == model::MemoryKind::Transient || !livesInsidePasses(analysis, lifetime)) continue;
    const VkImageUsageFlags usage = resident.resource->image->usage;
    const bool marked = (usage & VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT) != 0;
    const bool offered = hasLazyMemory(holdings.describe(resident.resource->device));
    if (marked && !offered) continue;

    const bool stored = lastStoreOf(holdings.accessesOf(resident)) != nullptr;
    const bool otherUsage = (usage & ~kAllowedUsage) != 0;
    Finding finding{
        .node = holdings.firstNodeOf(lifetime),
        .message = text("No contents of {} are needed outside the render pass that makes them, but it {}.",
                        mention(model, resident.resource->id),
                        marked ? "is not bound to lazily allocated memory" : "is not a transient attachment"),
        .savedBytes = resident.bytes,
        .assumesRepeat = !holdings.seesWholeLife(resident.existence) && (stored || otherUsage),
        .fix = poisonAfterPasses(holdings.accessesOf(resident))};
    if (stored) finding.message += " Its store op would have to be DONT_CARE.";
    if (otherUsage) finding.message += " It would have to lose every usage but that of an attachment.";
    if (!offered) finding.message += " The captured device has no lazily allocated memory, so only others would gain.";
    if (!offered || finding.assumesRepeat) finding.severity = Severity::Note;
    held.add(resident, std::move(finding));
  }
  held.moveTo(findings);
}

}  // namespace

bool livesInsidePasses(const Analysis& analysis, const model::Lifetime& lifetime) {
  const Holdings& holdings = analysis.derived<Holdings>();
  const model::Resident& resident = *lifetime.resident;
  if (resident.resource->type != model::Resource::Type::Attachment || resident.bytes < kLeastTransientBytes ||
      resident.resource->image->tiling != VK_IMAGE_TILING_OPTIMAL || lifetime.uses.empty() ||
      holdings.isOutput(resident))
    return false;
  const std::span<const PlacedAccess> accesses = holdings.accessesOf(resident);
  if (!std::ranges::all_of(accesses, staysInPass) || std::ranges::none_of(accesses, endsPass)) return false;

  if (const PlacedAccess* store = lastStoreOf(accesses)) {
    // The colours that the last pass stores count as read.
    const VkImageCreateInfo& image = *resident.resource->image;
    const bool isPicture =
        (image.usage & VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT) && image.samples == VK_SAMPLE_COUNT_1_BIT;
    if (isPicture && store->position.node > holdings.lifetimes().passes.back().node) return false;
    const Fate::Kind fate = analysis.flow().fateOf(*store).kind;
    if (fate == Fate::Kind::Read || fate == Fate::Kind::Output || fate == Fate::Kind::Unknown) return false;
  }
  return !holdings.sharesMemory(resident);
}

extern const Rule kCouldBeTransient{
    .id = "could-be-transient",
    .category = Category::Memory,
    .gpus = Gpus::Tiled,
    .problem =
        "An attachment of 64 KiB or more has memory, though its contents never outlast a render pass. This is a note "
        "when the captured device has no lazily allocated memory.",
    .advice =
        "Create it with VK_IMAGE_USAGE_TRANSIENT_ATTACHMENT_BIT, do not store it, and bind it to memory with "
        "VK_MEMORY_PROPERTY_LAZILY_ALLOCATED_BIT where the device has that.",
    .proof = "The attachment is poisoned after each render pass that uses it.",
    .check = checkCouldBeTransient,
};

}  // namespace vkscope::plugins::insights
