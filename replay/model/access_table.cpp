#include "replay/model/access_table.h"

#include <algorithm>
#include <cstring>

#include "replay/api/structures.h"
#include "replay/model/object_accesses.h"
#include "replay/model/observed.h"
#include "replay/state/effects.h"

namespace vkscope::model {
namespace {

using Kind = state::Access::Kind;

// What a replay can do about a command's own device addresses.
enum class Addressing : uint8_t { None, Translated, Opaque };

Addressing addressingOf(api::CallId call) {
  static const std::vector<Addressing> kOf = [] {
    std::vector<Addressing> all;
    all.reserve(api::kAllCalls.size());
    for (const api::Call& each : api::kAllCalls) {
      const auto mentions = [&](std::initializer_list<const char*> words) {
        return std::ranges::any_of(words, [&](const char* word) { return std::strstr(each.name, word); });
      };
      if (mentions({"Micromap", "DescriptorBuffer", "Heap", "GeneratedCommands", "CopyMemory", "DecompressMemory",
                    "StructureToMemory", "StructuresIndirect"}))
        all.push_back(Addressing::Opaque);
      else
        all.push_back(mentions({"AccelerationStructure", "TraceRays"}) ? Addressing::Translated : Addressing::None);
    }
    return all;
  }();
  return kOf[static_cast<size_t>(call)];
}

// The model, less the views that are destroyed by a position. A descriptor may go on naming one, if nothing uses it.
class WithoutDestroyedViews final : public state::Objects {
 public:
  WithoutDestroyedViews(const Model& model, const Position& position) : model_(model), position_(position) {
    for (NodeIndex node = kRoot; node < model.tree().size(); ++node) {
      const api::Record& call = model.tree()[node].call;
      if (const auto* image = call.get<api::DestroyImageView>()) destroyed_[api::idOf(image->imageView)] = node;
      if (const auto* buffer = call.get<api::DestroyBufferView>()) destroyed_[api::idOf(buffer->bufferView)] = node;
    }
  }

  const state::Object* find(Id id) const override {
    const auto found = destroyed_.find(id);
    return found != destroyed_.end() && found->second < position_.node ? nullptr : model_.find(id);
  }

 private:
  const Model& model_;
  const Position& position_;
  std::unordered_map<Id, NodeIndex> destroyed_;
};

}  // namespace

class AccessTable::Builder {
 public:
  Builder(const Model& model, const Observed* observed, AccessTable& table)
      : model_(model), observed_(observed), table_(table) {}

  void build() {
    findAliases();
    for (const Step& step : model_.steps()) {
      position_.node = step.node;
      if (step.isBatch()) {
        followBatch(step);
      } else {
        followRecord(step.record);
      }
      ++position_.step;
    }
  }

 private:
  // Of one resource in the open unit.
  struct Touch {
    size_t use;
    std::vector<bool> replaced;  // By subresource: cleared before anything else touched it.
    std::vector<bool> touched;
  };

  void findAliases() {
    std::vector<const Resource*> placed;
    for (const Resource& resource : model_.resources()) {
      if (resource.used) table_.resources_[resource.id];
      if (resource.used && resource.memory) placed.push_back(&resource);
    }
    std::ranges::sort(placed, {}, [](const Resource* each) { return std::pair(each->memory, each->offset); });
    const auto endOf = [](const Resource* each) { return state::endOf({each->offset, each->bytes}); };
    const Resource* farthest = nullptr;
    for (const Resource* each : placed) {
      const bool sameMemory = farthest && farthest->memory == each->memory;
      if (sameMemory && each->offset < endOf(farthest))
        table_.resources_[each->id].aliased = table_.resources_[farthest->id].aliased = true;
      if (!sameMemory || endOf(each) > endOf(farthest)) farthest = each;
    }
  }

  void followBatch(const Step& batch) {
    const Tree& tree = model_.tree();
    state::Bindings bindings(described_, sets_, shaders_, addresses_.at(batch.device, batch.node));
    state::Effects effects(model_, &bindings, [this](const state::Access& access) {
      // Only a stale descriptor names a resource that is gone.
      const Resource* resource = model_.findResource(access.resource);
      if (!resource || resource->destroyed == kRoot || resource->destroyed > position_.node) note(access);
    });
    ObjectAccesses objects(bindings.addresses(), [this](const state::Access& access) {
      list(access, table_.objectAccesses_[access.resource]);
    });
    for (; position_.node < batch.end; ++position_.node) {
      const Node& node = tree[position_.node];
      if (unit_ && position_.node >= tree[unit_->pass].end) closeUnit();
      if (node.kind == NodeKind::Pass && !unit_) {
        unit_ = Unit{position_.step, position_.node};
        bindings.forgetArrays();
        objects.beginPass();
      }
      if (!node.isLeaf()) continue;
      objects.apply(node.call);
      if (observed_) bindings.narrowTo(observed_->of(position_.node));
      effects.apply(node.call);
      table_.needsDeviceAddresses_ |= addressingOf(node.call.call) != Addressing::None;
      if (addressingOf(node.call.call) == Addressing::Opaque) table_.unreplayable_.insert(node.call.call);
      if (unit_) unit_->opaque |= node.call.call == api::CallId::CmdCopyQueryPoolResults;
    }
    if (unit_) closeUnit();
    table_.needsDeviceAddresses_ |= bindings.usedDeviceAddresses();
  }

  void followRecord(const api::Record& record) {
    sets_.apply(model_, record);
    table_.needsDeviceAddresses_ |= record.call == api::CallId::TraceStructureContents;
    const Id subject = subjectOf(record);
    if (!subject || record.call == api::CallId::TraceCheck) return;
    const auto* bytes = record.get<api::TraceBufferContents>();
    const auto* texels = record.get<api::TraceImageContents>();
    ResourceUsage& usage = table_.resources_[subject];
    const bool isFirst = usage.accesses.empty() || (texels && texels->cause != api::TRACE_CAUSE_HOST_WRITE);
    if (isFirst) usage.reached = position_;
    if (const auto* layouts = record.get<api::TraceImageLayouts>()) {
      layouts_[subject] = std::make_shared<state::Layouts>(layouts->pLayouts, layouts->pLayouts + layouts->layoutCount);
      return;
    }

    unit_ = Unit{position_.step};
    const auto howOf = [](api::TraceCause cause, bool whole) {
      return state::How{cause == api::TRACE_CAUSE_HOST_WRITE ? state::Use::Host : state::Use::Restore,
                        VK_PIPELINE_STAGE_2_HOST_BIT, VK_ACCESS_2_HOST_WRITE_BIT, true, whole};
    };
    if (texels)
      note({.kind = Kind::Write,
            .resource = subject,
            .range = state::rangeOf(texels->subresource),
            .how = howOf(texels->cause, true)});
    if (bytes) {
      const auto ranges = api::items(bytes->pRanges, bytes->rangeCount);
      const state::Range span = ranges.empty()
                                    ? state::Range{}
                                    : state::Range{ranges[0].offset, state::endOf(ranges.back()) - ranges[0].offset};
      note({.kind = Kind::Write, .resource = subject, .bytes = span, .how = howOf(bytes->cause, ranges.size() == 1)});
      if (ranges.size() == 1 && span.size == model_.buffer(subject)->size) unit_->uses[0].needsContents = false;
    }
    closeUnit();
  }

  void note(const state::Access& access) {
    const auto found = table_.resources_.find(access.resource);
    if (found == table_.resources_.end()) {
      if (!model_.infoOf<api::CreateAccelerationStructureKHR>(access.resource)) return;
      if (unit_) unit_->opaque = true;
      list(access, table_.objectAccesses_[access.resource]);
      return;
    }
    ResourceUsage& usage = found->second;
    if (unit_) touch(access, usage);

    if (access.kind == Kind::Transition) {
      std::shared_ptr<state::Layouts>& layouts = layouts_[access.resource];
      if (!layouts) return;
      if (layouts.use_count() > 1) layouts = std::make_shared<state::Layouts>(*layouts);
      for (const size_t index : state::Subresources(*model_.image(access.resource)).indicesOf(access.range))
        (*layouts)[index] = access.layout;
      return;
    }
    list(access, usage.accesses);
  }

  void list(const state::Access& access, std::vector<PlacedAccess>& accesses) const {
    // Enough for a buffer that each draw reads as indices, several attributes and uniforms.
    constexpr size_t kRemembered = 8;
    for (size_t back = 1; unit_ && access.kind == Kind::Read && back <= std::min(kRemembered, accesses.size());
         ++back) {
      const PlacedAccess& earlier = accesses[accesses.size() - back];
      if (earlier.kind != Kind::Read || earlier.position < unit_->start()) break;
      if (earlier == access && earlier.how == access.how) return;
    }
    accesses.push_back({access, position_});
  }

  void touch(const state::Access& access, const ResourceUsage& usage) {
    const auto [place, isFirst] = touches_.try_emplace(access.resource, Touch{unit_->uses.size()});
    Touch& touch = place->second;
    if (isFirst) {
      unit_->uses.push_back({.resource = model_.findResource(access.resource),
                             .before = usage.versions.empty() ? kUnwritten : usage.versions.back(),
                             .layouts = layouts_[access.resource]});
      unit_->opaque |= usage.aliased;
    }
    Unit::Use& use = unit_->uses[touch.use];
    use.writes |= access.kind == Kind::Write;

    // Only a clear frees a pass from what came before. After a discard, drivers may well show the old contents, and a
    // partial replay must give what a whole one does.
    if (!use.resource->image || (!isFirst && touch.touched.empty()) || (isFirst && !access.cleared)) return;
    const state::Subresources parts(*use.resource->image);
    touch.touched.resize(parts.count());
    touch.replaced.resize(parts.count());
    for (const size_t index : parts.indicesOf(access.range)) {
      if (!touch.touched[index]) touch.replaced[index] = access.cleared;
      touch.touched[index] = true;
    }
    use.needsContents = std::find(touch.replaced.begin(), touch.replaced.end(), false) != touch.replaced.end();
  }

  void closeUnit() {
    for (const Unit::Use& use : unit_->uses)
      if (use.writes)
        table_.resources_[use.resource->id].versions.push_back(static_cast<Version>(table_.units_.size()));
    table_.units_.push_back(std::move(*unit_));
    unit_.reset();
    touches_.clear();
  }

  const Model& model_;
  const Observed* observed_;
  AccessTable& table_;
  Position position_;
  WithoutDestroyedViews described_{model_, position_};
  state::DescriptorSets sets_;
  state::ShaderUses shaders_;
  AddressCursor addresses_{model_.addressChanges()};
  std::unordered_map<Id, std::shared_ptr<state::Layouts>> layouts_;  // Shared with units until they change.
  std::optional<Unit> unit_;
  std::unordered_map<Id, Touch> touches_;
};

Position ResourceUsage::lastChange() const {
  const auto last =
      std::find_if(accesses.rbegin(), accesses.rend(), [](const auto& each) { return each.kind == Kind::Write; });
  return last == accesses.rend() ? reached : last->position;
}

AccessTable::AccessTable(const Model& model, const Observed* observed) { Builder(model, observed, *this).build(); }

Version AccessTable::versionAt(Id resource, const Position& position) const {
  const std::vector<Version>& versions = resources_.at(resource).versions;
  const auto after =
      std::ranges::upper_bound(versions, position, {}, [&](Version each) { return units_[each].start(); });
  return after == versions.begin() ? kUnwritten : *(after - 1);
}

}  // namespace vkscope::model
