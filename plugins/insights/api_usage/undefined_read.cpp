#include <algorithm>

#include "plugins/insights/known_accesses.h"
#include "plugins/insights/rule.h"
#include "plugins/sdk/pipelines.h"
#include "replay/api/structures.h"
#include "replay/model/last_writers.h"
#include "replay/model/memory.h"
#include "replay/model/new_memory.h"
#include "replay/spirv/sure_reads.h"
#include "replay/state/render_pass.h"

namespace vkscope::plugins::insights {
namespace {

using model::PlacedAccess;
using model::Resource;
using state::Use;
using Kind = state::Access::Kind;

// Only commands and the trace's own records can write it.
bool isFollowed(const Resource& resource, const model::ResourceUsage& usage) {
  if (usage.aliased || resource.lacksContents) return false;
  if (resource.buffer)
    return !api::findChained<VkBaseInStructure>(resource.buffer->pNext,
                                                VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO);
  // The slices of a volume that are drawn to are not its subresources.
  return resource.image->tiling == VK_IMAGE_TILING_OPTIMAL &&
         !(resource.image->flags & VK_IMAGE_CREATE_2D_ARRAY_COMPATIBLE_BIT) &&
         !api::findChained<VkBaseInStructure>(resource.image->pNext,
                                              VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO);
}

bool beginsUndefined(const Analysis& analysis, const Resource& resource) {
  if (resource.created == kRoot) return false;
  return resource.image ? resource.image->initialLayout == VK_IMAGE_LAYOUT_UNDEFINED
                        : model::isInNewMemory(analysis.model(), analysis.memory(), resource);
}

// How a read is described, if it is one that this rule judges. An attachment's load is needless-load's.
const char* verbOf(Use use) {
  switch (use) {
    case Use::Sampled: return "sampled";
    case Use::Storage:
    case Use::Uniform: return "read by a shader";
    case Use::Index: return "read as indices";
    case Use::Vertex: return "bound as vertices";
    case Use::Indirect: return "read as indirect arguments";
    case Use::Predicate: return "read as a condition";
    case Use::Transfer: return "copied from";
    default: return nullptr;
  }
}

using Bindings = std::set<std::pair<uint32_t, uint32_t>>;

Bindings sureReadsOf(const Pipeline& pipeline) {
  Bindings read;
  for (const model::ShaderStage& stage : pipeline.stages) {
    // The other stages of ray tracing run only for some rays.
    if (stage.stage > VK_SHADER_STAGE_RAYGEN_BIT_KHR) continue;
    const std::optional<spirv::Module> module = spirv::Module::parse(stage.code);
    if (!module) continue;
    const spirv::ControlFlow flow(*module);
    if (const std::optional<size_t> entry = model::entryOf(stage, flow))
      read.merge(spirv::surelyRead(*module, flow, *entry));
  }
  return read;
}

class Search {
 public:
  Search(const Analysis& analysis, Findings& findings) : analysis_(analysis), findings_(findings) {}

  void follow(const Resource& resource, std::span<const PlacedAccess> accesses) {
    undefined_ = {};
    discards_.clear();
    const bool isNew = beginsUndefined(analysis_, resource);
    if (isNew) undefined_.add(state::RangeSet::kEverything);
    bool reported = false;  // Since the contents last changed.
    while (!accesses.empty()) {
      // A command may read through one binding what it has written through another.
      const auto next = std::ranges::find_if(
          accesses, [&](const PlacedAccess& each) { return each.position != accesses.front().position; });
      const std::span<const PlacedAccess> together(accesses.begin(), next);
      accesses = accesses.subspan(together.size());
      for (const PlacedAccess& access : together)
        if (change(resource, access, isNew)) reported = false;
      for (const PlacedAccess& access : together) {
        if (reported || undefined_.empty() || !readsUndefined(resource, access)) continue;
        report(resource, access);
        reported = true;
      }
    }
  }

 private:
  bool change(const Resource& resource, const PlacedAccess& access, bool isNew) {
    // What a pass draws is listed only at its end, so its attachments count as written from its start.
    const bool attaches = model_.steps()[access.position.step].isBatch() &&
                          state::beginsRenderPass(model_.tree()[access.position.node].call.call);
    // The layer stores even a new buffer's first contents.
    if ((access.kind == Kind::Read && !attaches) || (access.how.use == Use::Restore && isNew && resource.buffer))
      return false;
    const bool discards = access.kind == Kind::Discard && !access.cleared && !attaches;
    if (discards ? !access.how.whole : undefined_.empty()) return false;
    for (const state::Range part : model::partsOf(&resource, access))
      discards ? undefined_.add(part) : undefined_.erase(part);
    if (discards) discards_.push_back(&access);
    return true;
  }

  bool readsUndefined(const Resource& resource, const PlacedAccess& access) {
    if (access.kind != Kind::Read || !access.reads() || access.how.unproven || !verbOf(access.how.use)) return false;
    const std::vector<state::Range> parts = model::partsOf(&resource, access);
    const auto isUndefined = [&](state::Range part) { return part.size && undefined_.missing(part).empty(); };
    return !parts.empty() && std::ranges::all_of(parts, isUndefined) &&
           (access.how.set == state::How::kUnbound || isSurelyRead(access));
  }

  // A placeholder that a shader skips under a branch need hold nothing.
  bool isSurelyRead(const PlacedAccess& access) {
    const Pipeline* pipeline = analysis_.session().state<Pipelines>().usedBy(access.position.node);
    if (!pipeline) return false;
    const auto [place, isNew] = sureReads_.try_emplace(pipeline);
    if (isNew) place->second = sureReadsOf(*pipeline);
    return place->second.contains({access.how.set, access.how.binding});
  }

  const PlacedAccess* lastDiscardOf(const Resource& resource, const PlacedAccess& read) const {
    const state::Range first = model::partsOf(&resource, read).front();
    for (size_t i = discards_.size(); i-- > 0;)
      for (const state::Range part : model::partsOf(&resource, *discards_[i]))
        if (state::intersection(part, first).size) return discards_[i];
    return nullptr;
  }

  void report(const Resource& resource, const PlacedAccess& access) {
    const PlacedAccess* discard = lastDiscardOf(resource, access);
    const char* cause = !discard                          ? "nothing has written it"
                        : discard->how.use == Use::Layout ? "nothing has written it since a barrier took it from "
                                                            "VK_IMAGE_LAYOUT_UNDEFINED"
                                                          : "the last pass that drew to it did not store it";
    Finding finding{.node = access.position.node,
                    .resource = resource.id,
                    .message = text("{} is {}, but {}.", mention(model_, resource.id), verbOf(access.how.use), cause)};
    if (discard) finding.relatedNodes = {discard->position.node};
    // To move undefined bytes is harmless by itself, and a shader need not use every attribute.
    if (access.how.use == Use::Transfer || access.how.use == Use::Vertex) finding.severity = Severity::Note;
    findings_.add(std::move(finding));
  }

  const Analysis& analysis_;
  const Model& model_ = analysis_.model();
  Findings& findings_;
  std::map<const Pipeline*, Bindings> sureReads_;
  // Of the resource that is being followed.
  state::RangeSet undefined_;
  std::vector<const PlacedAccess*> discards_;
};

void checkUndefinedRead(const Analysis& analysis, Findings& findings) {
  requireKnownAccesses(analysis);
  Search search(analysis, findings);
  for (const auto& [id, usage] : analysis.accesses().resources())
    if (const Resource* resource = analysis.model().findResource(id); resource && isFollowed(*resource, usage))
      search.follow(*resource, usage.accesses);
}

}  // namespace

extern const Rule kUndefinedRead{
    .id = "undefined-read",
    .category = Category::ApiUsage,
    .severity = Severity::Error,
    .problem =
        "A command reads a range of which nothing is defined: it is new and unwritten, or was discarded by a store op "
        "or a change from VK_IMAGE_LAYOUT_UNDEFINED. A descriptor counts only if every invocation reads it. A copy, or "
        "a vertex buffer, is a note.",
    .advice = "Write or clear it first. Where it was discarded, store it, and give barriers its real old layout.",
    .check = checkUndefinedRead,
};

}  // namespace vkscope::plugins::insights
