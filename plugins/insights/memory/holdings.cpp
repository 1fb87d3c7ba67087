#include "plugins/insights/memory/holdings.h"

#include <algorithm>

#include "replay/model/overlaps.h"

namespace vkscope::plugins::insights {
namespace {

using model::Existence;
using model::Resident;
using state::Use;

// A trace does not show the host's copies out of an image.
bool hostCanCopy([[maybe_unused]] const model::Resource& resource) {
#ifdef VK_EXT_host_image_copy
  return resource.image && (resource.image->usage & VK_IMAGE_USAGE_HOST_TRANSFER_BIT_EXT);
#else
  return false;
#endif
}

}  // namespace

Holdings::Holdings(const Analysis& analysis)
    : model_(analysis.model()),
      account_(analysis.memory()),
      table_(analysis.accesses()),
      lifetimes_(findLifetimes(model_, account_, table_)),
      wholeRun_(!model_.cutShort() && model_.scope() == "the whole run") {
  model::Outputs outputs = findOutputs(model_);
  outputs_ = std::move(outputs.exposed);
  for (const model::Outputs::Look& look : outputs.looks) outputs_.insert(look.resource);

  for (const auto& [id, allocation] : account_.allocations()) {
    if (allocation.overlaps.empty()) continue;
    std::vector<model::Tenancy> tenancies;
    tenancies.reserve(allocation.tenants.size());
    for (const auto& [resident, range] : allocation.tenants)
      tenancies.push_back({range, resident->existence.from, resident->existence.until});
    for (const auto& [first, second] : model::findOverlaps(tenancies))
      if (allocation.tenants[first].resident != allocation.tenants[second].resident)
        sharing_.insert({allocation.tenants[first].resident, allocation.tenants[second].resident});
  }
}

std::span<const model::PlacedAccess> Holdings::accessesOf(const Resident& resident) const {
  const auto usage = table_.resources().find(resident.resource->id);
  if (usage == table_.resources().end()) return {};
  return usage->second.accesses;
}

NodeIndex Holdings::firstNodeOf(const model::Lifetime& lifetime) const {
  return lifetime.uses.empty() ? lifetime.resident->existence.from : lifetimes_.passes[lifetime.uses[0].pass].node;
}

std::vector<NodeIndex> Holdings::roundsOf(const model::Lifetime& lifetime) const {
  const model::Tree& tree = model_.tree();
  std::vector<NodeIndex> rounds;
  for (const model::Lifetime::Use& use : lifetime.uses) {
    NodeIndex round = kRoot;
    for (NodeIndex node = lifetimes_.passes[use.pass].node; node != kRoot; node = tree[node].parent)
      if (tree[node].kind == model::NodeKind::Submit || tree[node].kind == model::NodeKind::Frame) round = node;
    if (rounds.empty() || rounds.back() != round) rounds.push_back(round);
  }
  return rounds;
}

bool Holdings::seesWholeLife(const Existence& existence) const {
  return wholeRun_ || (existence.from != kRoot && existence.until != Existence::kForGood);
}

bool Holdings::isOutput(const Resident& resident) const {
  return resident.external || outputs_.contains(resident.resource->id) || hostCanCopy(*resident.resource);
}

bool Holdings::isReadOnly(const Resident& resident) const {
  bool read = false;
  for (const model::PlacedAccess& access : accessesOf(resident)) {
    if (access.how.use == Use::Restore) continue;
    const bool transfers = access.how.use == Use::Transfer;
    if (access.kind == state::Access::Kind::Read) {
      read |= access.reads() && !transfers;
    } else if (read || (!transfers && access.how.use != Use::Layout)) {
      return false;
    }
  }
  return read;
}

const api::TraceDevice* Holdings::describe(Id device) const {
  const auto found = std::ranges::find(model_.devices(), device, &model::CapturedDevice::id);
  return found == model_.devices().end() ? nullptr : found->description;
}

std::string shapeOf(const model::Resource& resource) {
  if (resource.buffer)
    return text("buffer {} {} {}", resource.buffer->size, resource.buffer->usage, resource.buffer->flags);
  const VkImageCreateInfo& image = *resource.image;
  return text("image {} {} {}x{}x{} {} {} {} {} {} {}", static_cast<int>(image.imageType),
              static_cast<int>(image.format), image.extent.width, image.extent.height, image.extent.depth,
              image.mipLevels, image.arrayLayers, static_cast<int>(image.samples), static_cast<int>(image.tiling),
              image.usage, image.flags);
}

void HeldFindings::add(const Resident& resident, Finding finding) {
  add(resident.resource->id, shapeOf(*resident.resource), resident.existence, std::move(finding));
}

void HeldFindings::add(const model::Allocation& allocation, Finding finding) {
  const std::string shape = text("allocation {}", allocation.bytes);
  // Folding knows no shape of an allocation.
  finding.key = shape;
  add(allocation.id, shape, allocation.existence, std::move(finding));
}

void HeldFindings::add(Id id, const std::string& shape, Existence existence, Finding finding) {
  const std::string name = model_.debugName(id);
  finding.resource = id;
  finding.fold = Fold::LikeResources;
  groups_[name.empty() ? shape : name].emplace_back(existence, std::move(finding));
}

void HeldFindings::moveTo(Findings& findings) {
  for (auto& [key, group] : groups_) {
    std::map<NodeIndex, uint64_t> changes;  // A fall wraps around.
    for (const auto& [existence, finding] : group) {
      changes[existence.from] += finding.savedBytes;
      changes[existence.until] -= finding.savedBytes;
    }
    uint64_t held = 0;
    uint64_t most = 0;
    NodeIndex peak = kRoot;
    for (const auto& [node, change] : changes) {
      held += change;
      if (held > most) peak = node;
      most = std::max(most, held);
    }
    for (auto& [existence, finding] : group) {
      if (peak < existence.from || peak >= existence.until) finding.savedBytes = 0;
      findings.add(std::move(finding));
    }
  }
  groups_.clear();
}

}  // namespace vkscope::plugins::insights
