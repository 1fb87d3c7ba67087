#include "replay/engine/access_probe.h"

#include <bit>
#include <cstring>

#include "replay/engine/access_lanes.h"
#include "replay/engine/probe_log.h"

namespace vkscope::engine {
namespace {

using spirv::AccessLog;
using spirv::SetAndBinding;
using state::Range;
using state::Sighting;

constexpr uint64_t kStretchBytes = 2 * sizeof(AccessLog::Extent);

template <class T>
T itemOf(ByteSpan bytes, size_t index) {
  T item;
  std::memcpy(&item, &bytes[index * sizeof item], sizeof item);
  return item;
}

Sighting::Array decodeArray(SetAndBinding place, ByteSpan bytes) {
  Sighting::Array array{place.first, place.second};
  for (uint32_t index = 0; index < bytes.size() / sizeof(uint32_t); ++index) {
    uint32_t element = index * AccessLog::kSlotsPerWord;
    for (auto bits = itemOf<uint32_t>(bytes, index); bits; bits >>= 2U, ++element) {
      if (bits & AccessLog::kRead) array.read.push_back(element);
      if (bits & AccessLog::kWritten) array.written.push_back(element);
    }
  }
  return array;
}

// Every buffer's addresses begin and end at the start of a stretch.
std::vector<uint64_t> boundsOf(const state::Addresses& addresses) {
  std::set<uint64_t> starts{0};
  for (const auto& [buffer, range] : addresses.buffers()) {
    for (uint64_t offset = 0; offset < range.size; offset += AccessLog::kLongestStretch)
      starts.insert(range.offset + offset);
    starts.insert(state::endOf(range));
  }
  return {starts.begin(), starts.end()};
}

// Bytes that several buffers share were reached in all of them.
std::vector<Sighting::Extent> decodeExtents(const state::Addresses& addresses, const std::vector<uint64_t>& starts,
                                            ByteSpan bytes) {
  std::vector<Sighting::Extent> extents;
  for (const auto& [buffer, range] : addresses.buffers()) {
    for (auto start = std::ranges::lower_bound(starts, range.offset);
         start != starts.end() && *start < state::endOf(range); ++start) {
      for (const bool written : {false, true}) {
        const auto logged = itemOf<AccessLog::Extent>(bytes, ((start - starts.begin()) * 2) + (written ? 1 : 0));
        if (!logged.end) continue;
        const uint32_t first = ~logged.firstInverted;
        const Range reached{*start - range.offset + first,
                            logged.end == AccessLog::Extent::kEndless ? range.size : logged.end - first};
        extents.push_back({buffer, state::intersection(reached, {0, range.size}), written});
      }
    }
  }
  return extents;
}

}  // namespace

// The log holds the stretches' extents, then their starts, then each lane's slots.
class AccessProbe::OnDevice {
 public:
  OnDevice(const BatchContext& context, model::Observed& observed, std::optional<model::NodeIndex> only)
      : context_(context),
        observed_(observed),
        singles_(only.has_value()),
        lanes_(context.model, context.device, only) {
    if (lanes_.actions.empty()) return;
    // A word for slot 0, and whole words for each array with the slot that is past its end.
    uint32_t slots = AccessLog::kSlotsPerWord;
    for (const auto& [place, elements] : lanes_.elements) {
      const auto count = static_cast<uint32_t>(alignUp(elements + 1, AccessLog::kSlotsPerWord));
      slots_[place] = {slots, slots + count - 1};
      slots += count;
    }
    laneBytes_ = bytesOfSlots(slots);
    followsAddresses_ = std::ranges::any_of(lanes_.shaders, [](const auto& each) { return each.second.logsAddresses; });
    if (followsAddresses_) {
      uint64_t most = (model::AddressCursor(context.model.addressChanges()).peak() * 2) + 1;
      for (const model::AddressChange& change : context.model.addressChanges())
        most += change.addresses.size / AccessLog::kLongestStretch;
      stretches_ = static_cast<uint32_t>(std::bit_ceil(most));
    }
    log_.emplace(context.device, laneOffset(AccessLanes::kMost));
    for (uint32_t lane = 0; lane < AccessLanes::kMost; ++lane)
      variants_.try_emplace(lane, context.objects,
                            [this, lane](spirv::Module& module, api::Id) { probe(module, lane); });
  }

  void begin(const model::Step& batch) {
    batch_ = batch.node;
    if (!followsAddresses_) return;
    std::vector<uint64_t> starts = boundsOf(context_.objects.addressesAt(batch_));
    if (starts == starts_) return;
    starts_ = starts;
    starts.resize(stretches_, UINT64_MAX);
    log_->write(startsOffset(), bytesOf(starts.data(), starts.size()));
  }

  void end() {
    if (log_) log_->deliver();
  }

  ShaderVariant* choose(const Recording& recording, model::NodeIndex node) {
    const auto found = lanes_.actions.find(node);
    if (found == lanes_.actions.end()) return nullptr;
    const auto [shaders, lane] = found->second;
    const bool possible = recording.canChangeShaders();
    const auto [place, isNew] = open_.try_emplace({possible ? shaders : nullptr, lane}, observed_.sightings.size());
    if (isNew)
      observed_.sightings.push_back(
          {.doubt = possible ? shaders->doubt : "A draw cannot be probed while transform feedback is active."});
    observed_.actions[node] = place->second;
    return possible && (shaders->logsAddresses || !shaders->logged.empty()) ? &variants_.at(lane) : nullptr;
  }

  // Of the actions since the last call, which are those of this render pass, if there is one.
  void collect(Recording& recording, model::NodeIndex pass) {
    if (open_.empty()) return;
    std::set<ArrayInLane> arrays;
    bool addresses = false;
    for (const auto& [key, sighting] : open_) {
      if (!key.first) continue;
      for (const SetAndBinding& place : key.first->logged) arrays.emplace(key.second, place);
      addresses |= key.first->logsAddresses;
    }
    std::vector<Range> ranges;
    ranges.reserve(arrays.size() + 1);
    for (const ArrayInLane& array : arrays) ranges.push_back(rangeOf(array));
    // Only the very last address is past those in use, and it is in no buffer.
    if (addresses) ranges.push_back({0, starts_.size() * kStretchBytes});
    log_->collect(recording, ranges, [this, pass, arrays, open = std::exchange(open_, {})](ByteSpan bytes) {
      read(pass, arrays, open, bytes);
    });
  }

 private:
  using ArrayInLane = std::pair<uint32_t, SetAndBinding>;
  // Places among the sightings, by shaders and lane. Draws that could not be probed have no shaders.
  using Open = std::map<std::pair<const AccessLanes::Shaders*, uint32_t>, uint32_t>;

  static uint64_t bytesOfSlots(uint64_t slots) { return slots / AccessLog::kSlotsPerWord * sizeof(uint32_t); }
  uint64_t startsOffset() const { return stretches_ * kStretchBytes; }
  uint64_t laneOffset(uint32_t lane) const {
    return startsOffset() + (stretches_ * sizeof(uint64_t)) + (lane * laneBytes_);
  }
  Range rangeOf(const ArrayInLane& array) const {
    const auto [first, last] = slots_.at(array.second);
    return {laneOffset(array.first) + bytesOfSlots(first), bytesOfSlots(last + 1 - first)};
  }

  void probe(spirv::Module& module, uint32_t lane) const {
    const spirv::AccessSurvey survey = spirv::surveyAccesses(module, singles_);
    if ((survey.arrays.empty() && !survey.followsAddresses) || !featureMissingToLog(context_.device, module).empty())
      return;
    const auto slotsOf = [&](SetAndBinding place) {
      return slots_.contains(place) ? slots_.at(place) : AccessLog::Slots{};
    };
    const uint64_t start = log_->address();
    spirv::probeAccesses(module,
                         {start + laneOffset(lane), slotsOf, start + startsOffset(), start, stretches_, singles_});
  }

  void read(model::NodeIndex pass, const std::set<ArrayInLane>& arrays, const Open& open, ByteSpan bytes) {
    std::map<ArrayInLane, Sighting::Array> seen;
    for (const ArrayInLane& array : arrays) {
      Sighting::Array& decoded = seen[array] = decodeArray(array.second, bytes.first(rangeOf(array).size));
      decoded.exact = array.first + 1 < AccessLanes::kMost || !lanes_.shared.contains({pass, array.second});
      bytes = bytes.subspan(rangeOf(array).size);
    }
    std::vector<Sighting::Extent> extents;
    if (!bytes.empty()) extents = decodeExtents(context_.objects.addressesAt(batch_), starts_, bytes);

    for (const auto& [key, place] : open) {
      const auto [shaders, lane] = key;
      if (!shaders) continue;
      Sighting& sighting = observed_.sightings[place];
      for (const SetAndBinding& array : shaders->known)
        if (!sighting.arrays.emplace_back(seen.at({lane, array})).exact && sighting.doubt.empty())
          sighting.doubt = text("The pass binds more than {} different arrays at set {}, binding {}.",
                                AccessLanes::kMost, array.first, array.second);
      sighting.hasAddresses = shaders->logsAddresses && shaders->knowsAddresses;
      if (sighting.hasAddresses) sighting.extents = extents;
    }
  }

  BatchContext context_;
  model::Observed& observed_;
  bool singles_;
  AccessLanes lanes_;
  std::map<SetAndBinding, AccessLog::Slots> slots_;
  uint64_t laneBytes_ = 0;
  bool followsAddresses_ = false;
  uint32_t stretches_ = 1;
  std::optional<ProbeLog> log_;
  std::map<uint32_t, ShaderVariant> variants_;
  model::NodeIndex batch_ = model::kRoot;
  std::vector<uint64_t> starts_;
  Open open_;
};

AccessProbe::AccessProbe(std::optional<model::NodeIndex> only) : only_(only) {}
AccessProbe::~AccessProbe() = default;

void AccessProbe::beforeBatch(const BatchContext& context, const model::Step& batch) {
  std::unique_ptr<OnDevice>& on = devices_[batch.device];
  if (!on) on = std::make_unique<OnDevice>(context, observed_, only_);
  current_ = on.get();
  current_->begin(batch);
}

void AccessProbe::afterBatch(const BatchContext&, const model::Step&) { current_->end(); }

void AccessProbe::afterPass(Recording& recording, model::NodeIndex pass) { current_->collect(recording, pass); }

ShaderVariant* AccessProbe::beforeAction(Recording& recording, model::NodeIndex action) {
  return current_->choose(recording, action);
}

void AccessProbe::afterAction(Recording& recording, model::NodeIndex action) {
  if (recording.context().model.tree().renderPassAround(action) == model::kRoot)
    current_->collect(recording, model::kRoot);
}

}  // namespace vkscope::engine
