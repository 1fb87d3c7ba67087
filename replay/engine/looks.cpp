#include "replay/engine/looks.h"

#include "replay/model/data_flow.h"
#include "replay/model/enclosing.h"
#include "replay/model/kept.h"
#include "replay/model/last_writers.h"
#include "replay/model/setters.h"

namespace vkscope::engine {
namespace {

using model::kRoot;
using model::NodeIndex;
using model::PlacedAccess;
using Why = Look::Why;

std::span<const PlacedAccess> accessesIn(const model::ResourceUsage& usage, model::Position from, model::Position to) {
  return {std::ranges::lower_bound(usage.accesses, from, {}, &PlacedAccess::position),
          std::ranges::lower_bound(usage.accesses, to, {}, &PlacedAccess::position)};
}

std::vector<Look> looksAt(Why why, const model::Resource& resource, const state::RangeSet& parts, size_t step) {
  std::vector<Look> looks;
  for (const state::Range part : parts.inside()) {
    if (resource.buffer) looks.push_back({why, resource.id, {}, part, step});
    for (uint64_t index = part.offset; resource.image && index < state::endOf(part); ++index)
      looks.push_back({why, resource.id, state::Subresources(*resource.image).at(index), {}, step});
  }
  return looks;
}

class LookFinder {
 public:
  LookFinder(const model::Model& model, const model::AccessTable& table) : model_(model), table_(table) {}

  std::vector<Look> take() && {
    addChecks();
    addLastPasses();
    addSurvivors();
    addQueries();
    return std::move(looks_);
  }

 private:
  void add(const std::vector<Look>& looks) { looks_.insert(looks_.end(), looks.begin(), looks.end()); }

  // Nothing tells when another process or API looks at what it shares, so that is after every batch.
  void addChecks() {
    std::set<api::Id> unchecked = model::findOutputs(model_).exposed;
    for (size_t step = 0; step < model_.steps().size(); ++step) {
      const auto* check = model_.steps()[step].record.get<api::TraceCheck>();
      if (!check || check->evidence == api::TRACE_EVIDENCE_LAST_CONTENTS) continue;
      const Why why = check->evidence == api::TRACE_EVIDENCE_PRESENTED ? Why::Presented
                      : check->evidence == api::TRACE_EVIDENCE_MAPPED  ? Why::Mapped
                                                                       : Why::LastPass;
      looks_.push_back({why, check->resource, check->subresource, check->range, step});
      unchecked.erase(check->resource);
    }
    checks_ = looks_.size();
    for (const auto& [id, usage] : table_.resources()) {
      if (!unchecked.contains(id)) continue;
      std::set<size_t> steps;
      for (const PlacedAccess& access : usage.accesses) steps.insert(access.position.step);
      const model::Resource& resource = *model_.findResource(id);
      for (const size_t step : steps)
        add(looksAt(Why::Shared, resource, keptBy(model_, resource, accessesIn(usage, {step}, {step + 1})), step));
    }
  }

  // One of the trace's checks sees all of it, before anything else has touched it.
  bool isCheckedNext(const Look& look) const {
    const auto later = accessesIn(table_.resources().at(look.resource), {look.step + 1}, {SIZE_MAX});
    const auto change =
        std::ranges::find_if(later, [](const auto& each) { return each.kind != state::Access::Kind::Read; });
    const size_t until = change == later.end() ? SIZE_MAX : change->position.step;
    const std::span checks(looks_.data(), checks_);
    const VkImageCreateInfo* image = model_.image(look.resource);
    for (auto check = std::ranges::lower_bound(checks, look.step, {}, &Look::step);
         check != checks.end() && check->step < until; ++check) {
      if (check->resource != look.resource) continue;
      if (image ? state::Subresources(*image).indexOf(check->subresource) ==
                      state::Subresources(*image).indexOf(look.subresource)
                : state::intersection(check->bytes, look.bytes).size == look.bytes.size)
        return true;
    }
    return false;
  }

  // Depth and samples only serve a pass that leaves something else.
  void addLastPasses() {
    const model::Tree& tree = model_.tree();
    std::map<NodeIndex, const model::Unit*> lastOfFrames;
    for (const model::Unit& unit : table_.units())
      if (unit.pass != kRoot) lastOfFrames[frameAround(tree, unit.pass)] = &unit;
    for (const auto& [frame, unit] : lastOfFrames) {
      std::vector<Look> results;
      std::vector<Look> means;
      for (const model::Unit::Use& use : unit->uses) {
        const model::Resource& resource = *use.resource;
        const auto accesses = accessesIn(table_.resources().at(resource.id), unit->start(), {unit->step + 1});
        const bool serves = resource.image && (resource.image->samples != VK_SAMPLE_COUNT_1_BIT ||
                                               (resource.image->usage & VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT));
        std::ranges::copy(looksAt(Why::LastPass, resource, keptBy(model_, resource, accesses), unit->step),
                          std::back_inserter(serves ? means : results));
      }
      for (const Look& look : results.empty() ? means : results)
        if (!isCheckedNext(look)) looks_.push_back(look);
    }
  }

  // A repeat of the trace does not show what the program's later work would read in place of what this work did.
  void addSurvivors() {
    const model::DataFlow flow(model_, table_);
    const model::Position end{model_.steps().size(), model_.tree().size()};
    for (const auto& [id, usage] : table_.resources()) {
      const model::Resource& resource = *model_.findResource(id);
      if (resource.destroyed != kRoot) continue;
      for (const Look& look :
           looksAt(Why::Survives, resource, keptBy(model_, resource, usage.accesses), end.step - 1)) {
        const PlacedAccess contents{{state::Access::Kind::Write, id, look.bytes, state::rangeOf(look.subresource)},
                                    end};
        if (flow.fateOf(contents).kind == model::Fate::Kind::Unknown) looks_.push_back(look);
      }
    }
  }

  // The program may ask for a result long after the trace.
  void addQueries() {
    for (size_t step = 0; step < model_.steps().size(); ++step) {
      const model::Step& batch = model_.steps()[step];
      std::set<api::Id> pools;
      for (NodeIndex node = batch.node; batch.isBatch() && node < batch.end; ++node) {
        const auto* ended = model_.tree()[node].call.get<api::CmdEndQuery>();
        const auto* pool = ended ? model_.infoOf<api::CreateQueryPool>(ended->queryPool) : nullptr;
        if (pool && pool->queryType == VK_QUERY_TYPE_OCCLUSION) pools.insert(api::idOf(ended->queryPool));
      }
      for (const api::Id pool : pools) looks_.push_back({.why = Why::Query, .resource = pool, .step = step});
    }
  }

  const model::Model& model_;
  const model::AccessTable& table_;
  std::vector<Look> looks_;
  size_t checks_ = 0;  // The first looks are the trace's checks, in order.
};

// Each result is followed by whether there is one.
Bytes readQueries(const BatchContext& context, api::Id pool) {
  constexpr VkDeviceSize kStride = 2 * sizeof(uint64_t);
  const uint32_t count = context.model.infoOf<api::CreateQueryPool>(pool)->queryCount;
  Bytes results(count * kStride);
  device::require(context.device.vk.call<api::GetQueryPoolResults>(
                      context.device.handle, context.objects.get<VkQueryPool>(VK_OBJECT_TYPE_QUERY_POOL, pool), 0U,
                      count, results.size(), results.data(), kStride,
                      VkQueryResultFlags{VK_QUERY_RESULT_64_BIT | VK_QUERY_RESULT_WITH_AVAILABILITY_BIT}),
                  "reading queries");
  return results;
}

const char* momentOf(Why why) {
  switch (why) {
    case Why::Presented: return "when it is presented";
    case Why::Mapped: return "when the program can read it";
    case Why::Shared: return "when it can be seen from outside the trace";
    case Why::LastPass: return "after the last pass";
    case Why::Survives: return "at the end of the trace, which it outlives";
    case Why::Query: return "in its results";
    case Why::Stored: return "after the pass that stores it";
  }
  return "";
}

}  // namespace

std::vector<Look> findLooks(const model::Model& model, const model::AccessTable& table) {
  return LookFinder(model, table).take();
}

std::vector<Look> looksOf(const model::Model& model, const Edited::Watch& watch) {
  const model::Resource& image = *model.findResource(watch.image);
  state::RangeSet parts;
  for (const state::Range part : model::partsOf(&image, {.range = watch.range})) parts.add(part);
  std::vector<Look> looks = looksAt(Why::Stored, image, parts, 0);
  for (Look& look : looks) look.gap = watch.gap;
  return looks;
}

Bytes read(const BatchContext& context, const Look& look) {
  if (look.why == Why::Query) return readQueries(context, look.resource);
  device::Transfer& transfer = *context.device.filler;
  const VkImageCreateInfo* image = context.model.image(look.resource);
  if (!image) return transfer.read(context.objects.get<VkBuffer>(VK_OBJECT_TYPE_BUFFER, look.resource), look.bytes);
  const auto layouts = context.state.layouts.find(look.resource);
  if (layouts == context.state.layouts.end() || !transfer.obstacleToReading(*image).empty() ||
      layouts->second[state::Subresources(*image).indexOf(look.subresource)] == VK_IMAGE_LAYOUT_UNDEFINED)
    return {};
  return transfer.read({context.objects.get<VkImage>(VK_OBJECT_TYPE_IMAGE, look.resource), *image, layouts->second},
                       look.subresource);
}

std::string describeDifference(const model::Model& model, const Look& look, bool repeated,
                               const std::vector<bool>& differs) {
  const uint64_t first = std::find(differs.begin(), differs.end(), true) - differs.begin();
  std::string name = model.nameOf(look.resource);
  std::string amount = text("{} of {} bytes, the first at offset {}", std::count(differs.begin(), differs.end(), true),
                            differs.size(), look.bytes.offset + first);
  if (const VkImageCreateInfo* image = model.image(look.resource)) {
    const VkImageSubresource& part = look.subresource;
    if (part.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT) name += " (stencil)";
    if (image->mipLevels > 1) name += text(" (mip {})", part.mipLevel);
    if (image->arrayLayers > 1) name += text(" (layer {})", part.arrayLayer);
    const state::Subresources parts(*image);
    const api::Format& format = parts.formatOf(part);
    const VkExtent3D extent = parts.extentOf(part);
    if (format.blockExtent.width == 1) {
      uint64_t count = 0;
      for (auto texel = differs.begin(); texel != differs.end(); texel += format.blockBytes)
        count += std::find(texel, texel + format.blockBytes, true) != texel + format.blockBytes ? 1 : 0;
      const uint64_t place = first / format.blockBytes;
      amount = text("{} of {} {}, the first at [{}, {}]", count, differs.size() / format.blockBytes,
                    image->samples == VK_SAMPLE_COUNT_1_BIT ? "pixels" : "samples", place % extent.width,
                    place / extent.width % extent.height);
    }
  }
  return text("{} differs {}{}{}", name, momentOf(look.why), repeated ? ", once the trace's work is repeated" : "",
              differs.empty() ? "" : ": " + amount);
}

std::set<api::Id> affectedBy(const model::Model& model, const model::AccessTable& table, const Edited& edited) {
  const model::Tree& tree = model.tree();
  const auto& commands = edited.changes.edited->commands();
  const auto isEdited = [&](const model::Unit& unit) {
    const NodeIndex end = tree[unit.pass].end;
    for (NodeIndex node = unit.pass; node < end; ++node)
      if (edited.changes.skips(node) || commands.contains(node)) return true;
    // State outlasts its pass.
    return std::any_of(commands.lower_bound(model.steps()[unit.step].node), commands.lower_bound(unit.pass),
                       [&](const auto& each) { return model::setsState(tree[each.first].call.call); });
  };
  std::set<api::Id> affected = edited.altered;
  const auto isAffected = [&](const model::Unit::Use& use) { return affected.contains(use.resource->id); };
  // Twice, as a replay that repeats the trace goes.
  for (const bool again : {false, true})
    for (const model::Unit& unit : table.units())
      if (unit.pass != kRoot && (std::ranges::any_of(unit.uses, isAffected) || (!again && isEdited(unit))))
        for (const model::Unit::Use& use : unit.uses)
          if (use.writes) affected.insert(use.resource->id);
  return affected;
}

state::RangeSet writtenByDevice(const model::Model& model, const model::Resource& resource,
                                std::span<const PlacedAccess> accesses) {
  state::RangeSet written;
  for (const PlacedAccess& access : accesses)
    if (access.writes() && model.steps()[access.position.step].isBatch())
      for (const state::Range part : model::partsOf(&resource, access)) written.add(part);
  return written;
}

}  // namespace vkscope::engine
