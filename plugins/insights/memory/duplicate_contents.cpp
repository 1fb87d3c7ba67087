#include <algorithm>

#include "plugins/insights/known_accesses.h"
#include "plugins/insights/memory/duplicates.h"
#include "replay/api/structures.h"
#include "replay/trace/hash.h"

namespace vkscope::plugins::insights {
namespace {

using model::Lifetime;
using model::Resident;

constexpr uint64_t kLeastDuplicateBytes = 64 * kKiB;

// The hashes of one range of a buffer, or of one subresource.
struct Piece {
  uint64_t size = 0;
  bool inBlocks = false;
  std::vector<uint64_t> hashes;

  auto operator<=>(const Piece&) const = default;
};
// By offset, or by the subresource's number.
using Pieces = std::map<uint64_t, Piece>;

struct Hashed {
  Pieces first;  // What the trace restores.
  Pieces last;   // What its commands leave.
};

uint64_t pieceKeyOf(const model::Resource& resource, const VkImageSubresource& subresource, uint64_t offset = 0) {
  return resource.image ? state::Subresources(*resource.image).indexOf(subresource) : offset;
}

void readHashes(const Model& model, const api::Record& record, const model::Resource& resource, Hashed& hashed) {
  const auto pieceOf = [&](const trace::Hash& content) {
    return Piece{model.reader().contentSize(content), false, {content.low, content.high}};
  };
  if (const auto* bytes = record.get<api::TraceBufferContents>(); bytes && bytes->rangeCount == 1) {
    hashed.first[bytes->pRanges[0].offset] = pieceOf(bytes->content);
  } else if (const auto* texels = record.get<api::TraceImageContents>()) {
    hashed.first[pieceKeyOf(resource, texels->subresource)] = pieceOf(texels->content);
  } else if (const auto* check = record.get<api::TraceCheck>()) {
    const auto blocks = api::items(check->pBlockHashes, check->blockCount);
    hashed.last[pieceKeyOf(resource, check->subresource, check->range.offset)] =
        check->pContent ? pieceOf(*check->pContent) : Piece{check->range.size, true, {blocks.begin(), blocks.end()}};
  }
}

bool coverAll(const Pieces& pieces, const model::Resource& resource) {
  if (resource.image) return pieces.size() == state::Subresources(*resource.image).count();
  uint64_t end = 0;
  for (const auto& [offset, piece] : pieces)
    if (offset == end) end += piece.size;
  return end == resource.buffer->size;
}

// Zeros are as a rule a place that is yet to be filled.
bool areZeros(const Pieces& pieces) {
  return std::ranges::all_of(pieces, [](const auto& each) {
    const Piece& piece = each.second;
    const Bytes zeros(piece.size);
    if (piece.inBlocks) return trace::blockHashesOf(zeros) == piece.hashes;
    const trace::Hash hash = trace::hashOf(zeros);
    return piece.hashes == std::vector{hash.low, hash.high};
  });
}

bool isSettled(const Holdings& holdings, const Resident& resident) {
  if (resident.bytes < kLeastDuplicateBytes || resident.external || resident.resource->lacksContents) return false;
  if (mayBeMapped(resident) && !holdings.seesWholeLife(resident.existence)) return false;
  return holdings.isReadOnly(resident);
}

bool canStandIn(const Model& model, const Holdings& holdings, const Lifetime& original, const Lifetime& copy) {
  const model::Existence& kept = original.resident->existence;
  if (!coexist(kept, copy.resident->existence) || original.uses.empty() || copy.uses.empty()) return false;
  if (model.counts().frames == 0 && !mayBeMapped(*copy.resident)) return true;
  // Copies for the frames in flight are equal too while nothing moves, but no frame reads two of them.
  const auto readingRounds = [&](Lifetime lifetime) {
    std::erase_if(lifetime.uses, [](const Lifetime::Use& use) { return use.writes; });
    return holdings.roundsOf(lifetime);
  };
  const std::vector<NodeIndex> rounds = readingRounds(original);
  return std::ranges::any_of(readingRounds(copy),
                             [&](NodeIndex round) { return std::ranges::binary_search(rounds, round); });
}

// The original must hold the contents whenever the copy is read, and a replay cannot redirect an address.
bool canSubstitute(const Holdings& holdings, const Resident& original, const Resident& copy) {
  model::Position filled;
  for (const model::PlacedAccess& access : holdings.accessesOf(original))
    if (access.writes() && access.how.use != state::Use::Restore) filled = access.position;
  return std::ranges::all_of(holdings.accessesOf(copy), [&](const model::PlacedAccess& access) {
    if (!access.reads() || access.how.use == state::Use::Transfer) return true;
    return access.how.use != state::Use::Address && access.how.use != state::Use::BuildInput &&
           filled < access.position && original.existence.from < access.position.node &&
           access.position.node < original.existence.until;
  });
}

void checkDuplicateContents(const Analysis& analysis, Findings& findings) {
  requireKnownAccesses(analysis);
  const Model& model = analysis.model();
  const Holdings& holdings = analysis.derived<Holdings>();
  const auto& originals = analysis.derived<Duplicates>().originals;
  HeldFindings held(model);
  for (const Lifetime& lifetime : holdings.lifetimes().resources) {
    const Resident& copy = *lifetime.resident;
    const auto found = originals.find(copy.resource->id);
    if (found == originals.end()) continue;
    const Resident& original = *found->second->resident;
    const bool wholeLife = holdings.seesWholeLife(copy.existence) && holdings.seesWholeLife(original.existence);
    Finding finding{.node = holdings.firstNodeOf(lifetime),
                    .message = text("{} holds the same bytes as {}, and both are only read.",
                                    mention(model, copy.resource->id), mention(model, original.resource->id)),
                    .relatedResources = {original.resource->id},
                    .savedBytes = copy.bytes,
                    .assumesRepeat = !wholeLife};
    if (!wholeLife || mayBeMapped(copy)) finding.severity = Severity::Note;
    if (canSubstitute(holdings, original, copy))
      finding.fix.emplace_back(engine::Substitute{copy.resource->id, original.resource->id});
    held.add(copy, std::move(finding));
  }
  held.moveTo(findings);
}

}  // namespace

Duplicates::Duplicates(const Analysis& analysis) {
  const Model& model = analysis.model();
  const Holdings& holdings = analysis.derived<Holdings>();
  std::map<Id, Hashed> hashes;
  for (const Lifetime& lifetime : holdings.lifetimes().resources)
    if (isSettled(holdings, *lifetime.resident)) hashes[lifetime.resident->resource->id];
  for (const model::Step& step : model.steps())
    if (const auto found = hashes.find(step.isBatch() ? 0 : model::subjectOf(step.record)); found != hashes.end())
      readHashes(model, step.record, *model.findResource(found->first), found->second);

  std::map<std::tuple<Id, std::string, Pieces>, std::vector<const Lifetime*>> groups;
  for (const Lifetime& lifetime : holdings.lifetimes().resources) {
    const model::Resource& resource = *lifetime.resident->resource;
    const auto found = hashes.find(resource.id);
    if (found == hashes.end()) continue;
    const bool filled = std::ranges::any_of(lifetime.uses, &Lifetime::Use::writes);
    Pieces& pieces = filled ? found->second.last : found->second.first;
    if (coverAll(pieces, resource))
      groups[{resource.device, shapeOf(resource), std::move(pieces)}].push_back(&lifetime);
  }

  for (const auto& [key, group] : groups) {
    if (group.size() < 2 || areZeros(std::get<Pieces>(key))) continue;
    const Lifetime* original = nullptr;
    for (const Lifetime* each : group) {
      if (holdings.sharesMemory(*each->resident)) continue;
      if (original && canStandIn(model, holdings, *original, *each)) {
        originals[each->resident->resource->id] = original;
      } else {
        original = each;
      }
    }
  }
}

extern const Rule kDuplicateContents{
    .id = "duplicate-contents",
    .category = Category::Memory,
    .problem =
        "Two read-only buffers or images of 64 KiB or more are created alike and hold the same bytes, not all zero. In "
        "part of a run, or in mapped memory, this is a note: the program may yet change one.",
    .advice = "Load the contents once, and use that resource in both places.",
    .proof = "Whatever reads the copy reads the original instead.",
    .check = checkDuplicateContents,
};

}  // namespace vkscope::plugins::insights
