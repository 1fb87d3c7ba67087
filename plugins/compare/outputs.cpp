// compare/output.
#include <algorithm>
#include <bit>

#include "plugins/compare/comparison.h"
#include "plugins/compare/reading.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/pixel_changes.h"
#include "replay/api/aspects.h"
#include "replay/base/units.h"
#include "replay/engine/comparing_tasks.h"
#include "replay/engine/task.h"
#include "replay/model/kept.h"
#include "replay/model/overview.h"

namespace vkscope::plugins::compare {
namespace {

using api::Id;
using engine::Part;
using model::kRoot;
using model::NodeIndex;

constexpr size_t kA = 0;
constexpr size_t kB = 1;
constexpr uint32_t kOtherUndefined = 0xA5A5A5A5;
// Up to so many commands are tried one by one.
constexpr size_t kFewCommands = 8;
constexpr const char* kOnlyInPart = "Compared only in part, since one side writes more of it";

// What a pass leaves in a resource, on both sides.
struct Output {
  RowIndex row = 0;
  std::array<Part, 2> parts;
};

std::span<const model::PlacedAccess> accessesOf(const Work& work, Id resource, NodeIndex first, NodeIndex last) {
  const std::vector<model::PlacedAccess>& all = work.table.resources().at(resource).accesses;
  const auto nodeOf = [](const model::PlacedAccess& each) { return each.position.node; };
  return {std::ranges::lower_bound(all, first, {}, nodeOf), std::ranges::upper_bound(all, last, {}, nodeOf)};
}

// The resource is alive there, and holds what something has written.
bool isDefined(const Work& work, const Part& part) {
  const model::Resource& resource = *work.model.findResource(part.resource);
  if (part.after < resource.created || (resource.destroyed != kRoot && part.after >= resource.destroyed)) return false;
  if (resource.buffer) return true;
  const state::Subresources parts(*resource.image);
  bool defined = false;
  for (const model::PlacedAccess& access : work.table.resources().at(resource.id).accesses) {
    if (access.position.node > part.after && access.how.use != state::Use::Restore) break;
    if (access.kind != state::Access::Kind::Read &&
        std::ranges::count(parts.indicesOf(access.range), parts.indexOf(part.subresource)))
      defined = access.writes();
  }
  return defined;
}

// What the pass writes and keeps, by resource. Colour comes before depth.
std::vector<std::vector<Part>> partsLeftBy(const Work& work, const Item& pass) {
  std::vector<Id> written;
  std::set<Id> seen;
  const auto note = [&](const Item& item) {
    for (const model::PlacedAccess* access : item.writes)
      if (seen.insert(access->resource).second) written.push_back(access->resource);
  };
  note(pass);
  for (const Item& command : pass.children) note(command);
  std::ranges::stable_partition(written, [&](Id id) {
    return !work.model.image(id) || api::aspectsOf(work.model.image(id)->format) == VK_IMAGE_ASPECT_COLOR_BIT;
  });
  const NodeIndex last = work.model.tree().lastOf(pass.node);
  std::vector<std::vector<Part>> all;
  for (const Id id : written) {
    const model::Resource& resource = *work.model.findResource(id);
    std::vector<Part> parts;
    for (const state::Range range :
         model::keptBy(work.model, resource, accessesOf(work, id, pass.node, last)).inside()) {
      if (resource.buffer) parts.push_back({id, {}, range, last});
      for (uint64_t index = range.offset; resource.image && index < state::endOf(range); ++index)
        parts.push_back({id, state::Subresources(*resource.image).at(index), {}, last});
    }
    if (!parts.empty()) all.push_back(std::move(parts));
  }
  return all;
}

class Search {
 public:
  Search(const Sides& sides, double tolerance)
      : comparison_(sides.related()),
        works_{comparison_.a.get(), comparison_.b.get()},
        workers_{sides.a.worker(), sides.b.worker()},
        monitor_(sides.monitor),
        each_{[this](const std::string&, double) { monitor_.progress("Comparing outputs", done_); },
              monitor_.cancelled},
        tolerance_(tolerance),
        addresses_(comparison_) {}

  protocol::ComparedOutput take() && {
    for (const auto& [side, name] : {std::pair(kA, &result_.deviceA), std::pair(kB, &result_.deviceB)}) {
      const engine::DeviceInfo device = workers_[side]->chosenDevice(each_);
      *name = text("{}, {}", device.name, device.driver);
    }
    listOutputs();
    const std::optional<Output> picture = lastPicture();
    if (std::ranges::any_of(
            works_, [](const Work* work) { return std::ranges::any_of(work->table.units(), &model::Unit::opaque); }))
      dropAgreeingBatches();
    findFirst();
    if (const std::optional<Found> found = result_.first && picture ? read(*picture, {}) : std::nullopt)
      result_.last = found->difference;
    for (const auto& [why, names] : leftOut_) {
      std::string list = *names.begin();
      if (names.size() > 1) list += text(" and {}", counted(names.size() - 1, "other"));
      result_.notes.push_back(text("{}: {}.", why, list));
    }
    for (const size_t side : {kA, kB})
      for (const std::string& warning : allWarnings(works_[side]->model, warnings_[side]))
        if (!std::ranges::count(result_.notes, warning)) result_.notes.push_back(warning);
    return std::move(result_);
  }

 private:
  struct Found {
    Output output;
    std::array<Bytes, 2> bytes;
    Mask mask;
    protocol::ComparedDifference difference;
  };

  const Item* itemOf(size_t side, RowIndex row) const {
    return side == kA ? comparison_.rows[row].a : comparison_.rows[row].b;
  }
  const model::Resource& resourceOf(size_t side, Id id) const { return *works_[side]->model.findResource(id); }
  Reading readingOf(const Output& output) const {
    return {resourceOf(kA, output.parts[kA].resource), output.parts[kA].subresource};
  }
  void leaveOut(const char* why, Id inA) { leftOut_[why].insert(quotedName(works_[kA]->model, inA)); }
  void leaveAlone(size_t side, const Part& part) {
    leftOut_["Not compared, since only one side writes it"].insert(quotedName(works_[side]->model, part.resource));
  }

  template <class Task>
  typename Task::Result ask(size_t side, const Task& task) {
    ++result_.replays;
    std::vector<std::string> warnings;
    auto result = engine::runTask(*workers_[side], task, each_, &warnings);
    warnings_[side] = std::move(warnings);
    return result;
  }

  void add(Output output) {
    auto& [a, b] = output.parts;
    const model::Resource& inA = resourceOf(kA, a.resource);
    const model::Resource& inB = resourceOf(kB, b.resource);
    if (inA.image && !haveOneLayout(inA, a.subresource, inB, b.subresource))
      return leaveOut("Not compared, since the size or the format differs", a.resource);
    if (inA.buffer) {
      a.bytes = state::intersection(a.bytes, {0, inA.buffer->size});
      b.bytes = state::intersection(b.bytes, {0, inB.buffer->size});
      const bool isCut = a.bytes.size != b.bytes.size;
      a.bytes.size = b.bytes.size = std::min(a.bytes.size, b.bytes.size);
      const Row& row = comparison_.rows[output.row];
      const bool copies = comparison_.nodeOf(output.row).pass == model::PassKind::Transfer;
      // Uniforms on their way to a shader are its input.
      if (!a.bytes.size || (copies && works_[kA]->uniforms.contains(a.resource))) return;
      // A copy of a picture that is within the tolerance would be judged again, as integers.
      if (tolerance_ > 0 && copies && row.isPair() && !row.changesInside)
        return leaveOut("Not compared, since a tolerance does not apply to what is copied into a buffer", a.resource);
      if (isCut) leaveOut(kOnlyInPart, a.resource);
    }
    outputs_.push_back(output);
  }

  // What only one side's pass writes is held against what the partner has at that time, which is after `last`.
  void addAlone(RowIndex row, size_t side, const std::vector<Part>& parts, NodeIndex last) {
    const auto& partners = side == kA ? comparison_.partnersInB : comparison_.partnersInA;
    const auto partner = partners.find(parts[0].resource);
    if (partner == partners.end() || last == kRoot) return leaveAlone(side, parts[0]);
    const model::Resource& other = resourceOf(1 - side, partner->second);
    for (const Part& part : parts) {
      Output output{row};
      output.parts[side] = part;
      output.parts[1 - side] = {other.id, part.subresource, part.bytes, last};
      if ((other.buffer || state::Subresources(*other.image).contains(part.subresource)) && other.used &&
          isDefined(*works_[1 - side], output.parts[1 - side])) {
        add(output);
      } else {
        leaveAlone(side, part);
      }
    }
  }

  void listOutputs() {
    std::array<NodeIndex, 2> last{};
    for (const RowIndex row : comparison_.passes()) {
      std::array<std::vector<std::vector<Part>>, 2> left;
      for (const size_t side : {kA, kB}) {
        if (!itemOf(side, row)) continue;
        left[side] = partsLeftBy(*works_[side], *itemOf(side, row));
        last[side] = works_[side]->model.tree().lastOf(itemOf(side, row)->node);
      }
      const auto isPartner = [&](Id a, Id b) { return comparison_.arePartners(a, b); };
      // Captures that begin at different frames may use a program's double buffers the other way round.
      const auto isAlike = [&](Id a, Id b) {
        return describeShape(resourceOf(kA, a)) == describeShape(resourceOf(kB, b));
      };
      for (const std::function<bool(Id, Id)>& fits :
           {std::function<bool(Id, Id)>(isPartner), std::function<bool(Id, Id)>(isAlike)}) {
        std::erase_if(left[kA], [&](const std::vector<Part>& a) {
          const auto b =
              std::ranges::find_if(left[kB], [&](const auto& each) { return fits(a[0].resource, each[0].resource); });
          if (b == left[kB].end()) return false;
          for (size_t i = 0; i < std::min(a.size(), b->size()); ++i) add({row, {a[i], (*b)[i]}});
          if (a.size() != b->size()) leaveOut(kOnlyInPart, a[0].resource);
          left[kB].erase(b);
          return true;
        });
      }
      for (const size_t side : {kA, kB})
        for (const std::vector<Part>& parts : left[side]) addAlone(row, side, parts, last[1 - side]);
    }
  }

  // Where the seeker cannot tell what a pass depends on, each output would cost a replay from the start.
  void dropAgreeingBatches() {
    std::array<engine::DigestsTask::Result, 2> hashes;
    for (const size_t side : {kA, kB}) {
      engine::DigestsTask task{.atBatchEnds = true};
      for (const Output& output : outputs_) task.parts.push_back(output.parts[side]);
      hashes[side] = ask(side, task);
    }
    const auto batchOf = [&](const Output& output, size_t side) {
      return model::batchAround(works_[side]->model, output.parts[side].after);
    };
    std::set<const model::Step*> differing;
    for (size_t i = 0; i < outputs_.size(); ++i)
      if (hashes[kA][i] != hashes[kB][i]) differing.insert({batchOf(outputs_[i], kA), batchOf(outputs_[i], kB)});
    std::vector<Output> left;
    for (size_t i = 0; i < outputs_.size(); ++i) {
      if (!hashes[kA][i] || differing.contains(batchOf(outputs_[i], kA)) ||
          differing.contains(batchOf(outputs_[i], kB))) {
        left.push_back(outputs_[i]);
      } else {
        ++result_.compared;
      }
    }
    outputs_ = std::move(left);
  }

  // Hashes go in growing batches, so that an early difference costs little and a late one few requests.
  void findFirst() {
    constexpr size_t kLargestBatch = 256;
    size_t size = 2;
    for (size_t first = 0; first < outputs_.size() && !result_.first; size = std::min(size * 2, kLargestBatch)) {
      size_t end = std::min(first + size, outputs_.size());
      while (end < outputs_.size() && outputs_[end].row == outputs_[end - 1].row) ++end;
      std::array<engine::DigestsTask::Result, 2> hashes;
      for (const size_t side : {kA, kB}) {
        engine::DigestsTask task;
        for (size_t i = first; i < end; ++i) task.parts.push_back(outputs_[i].parts[side]);
        hashes[side] = ask(side, task);
      }
      std::vector<Output> suspects;
      for (size_t i = first; i < end && !result_.first; ++i) {
        const auto& a = hashes[kA][i - first];
        const auto& b = hashes[kB][i - first];
        if (a && b) {
          ++result_.compared;
          if (a != b) suspects.push_back(outputs_[i]);
        } else {
          leaveOut("Not compared, since a device cannot read it", outputs_[i].parts[kA].resource);
        }
        if (i + 1 == end || outputs_[i + 1].row != outputs_[i].row) blame(std::exchange(suspects, {}));
      }
      first = end;
      done_ = double(end) / double(outputs_.size());
    }
  }

  // Of one pass. Whole replays cost most, so they are spent on the earliest command first.
  void blame(const std::vector<Output>& suspects) {
    std::vector<Found> all;
    for (const Output& output : suspects) {
      if (unstable_.contains(output.parts[kA].resource)) continue;
      std::optional<Found> found = read(output, {});
      if (!found || !maskInherited(*found)) continue;
      found->difference = firstCommand(*found);
      all.push_back(std::move(*found));
    }
    std::ranges::stable_sort(all, {}, [](const Found& each) { return each.difference.row; });
    for (Found& found : all) {
      const Mask before = found.mask;
      if (!maskUnsteady(found)) continue;
      result_.first = found.mask == before ? found.difference : firstCommand(found);
      return;
    }
  }

  // Nothing when they agree.
  std::optional<Found> read(const Output& output, const Mask& mask) {
    Found found{output, {}, mask};
    for (const size_t side : {kA, kB})
      found.bytes[side] = ask(side, engine::PartTask{output.parts[side]}).value_or(Bytes());
    if (found.bytes[kA].empty() || found.bytes[kA].size() != found.bytes[kB].size()) {
      leaveOut("Not compared at every command, since a device cannot read it", output.parts[kA].resource);
      return std::nullopt;
    }
    found.difference = measure(found);
    return found.difference.differing ? std::optional(std::move(found)) : std::nullopt;
  }

  // Masks what a pass has left as it was on both sides. A changed pass may have written what was there already, as in
  // a scene at rest, so it is spared only what was undefined. False when no difference is left.
  bool maskInherited(Found& found) {
    const Row& row = comparison_.rows[found.output.row];
    const Reading reading = readingOf(found.output);
    Mask same((found.bytes[kA].size() + reading.elementBytes - 1) / reading.elementBytes, true);
    bool wasDefined = true;
    for (const size_t side : {kA, kB}) {
      const Item* pass = itemOf(side, found.output.row);
      if (!pass) continue;
      Part part = found.output.parts[side];
      for (const model::PlacedAccess& access : accessesOf(*works_[side], part.resource, pass->node, part.after))
        if (access.cleared && reading.format) return true;
      part.after = pass->node + (comparison_.nodeOf(found.output.row).pass == model::PassKind::Render ? 1 : 0);
      wasDefined &= isDefined(*works_[side], part);
      part.after = pass->node - 1;
      const std::optional<Bytes> before = ask(side, engine::PartTask{part});
      if (!before) return true;
      for (size_t i = 0; i < same.size(); ++i) same[i] = same[i] && reading.isEqual(*before, found.bytes[side], i);
    }
    if (wasDefined && row.isPair() && (row.changed || row.changesInside)) return true;
    found.mask = std::move(same);
    if (measure(found).differing) return true;
    if (wasDefined) leaveOut("Differs already before the passes that write it", found.output.parts[kA].resource);
    return false;
  }

  // Masks what another replay of the same side gives otherwise. False when no difference is left.
  bool maskUnsteady(Found& found) {
    // A race can go the same way in some places, so those that are steady must far outnumber the rest.
    constexpr uint64_t kOdds = 4;
    const Reading reading = readingOf(found.output);
    uint64_t unstable = 0;
    for (const uint32_t pattern : {0U, kOtherUndefined}) {
      for (const size_t side : {kA, kB}) {
        const std::optional<Bytes> again = ask(side, engine::PartTask{found.output.parts[side], true, pattern});
        if (!again || again == found.bytes[side]) continue;
        found.mask.resize((again->size() + reading.elementBytes - 1) / reading.elementBytes);
        for (size_t i = 0; i < found.mask.size(); ++i) {
          if (reading.isEqual(*again, found.bytes[side], i)) continue;
          unstable += pattern == 0 && !found.mask[i] ? 1 : 0;
          found.mask[i] = true;
        }
      }
    }
    if (measure(found).differing > unstable * kOdds) return true;
    const Id resource = found.output.parts[kA].resource;
    if (unstable) unstable_.insert(resource);
    leaveOut(unstable ? "Not blamed, since it also differs between replays of one side"
                      : "Not blamed, since it differs only where it is undefined",
             resource);
    return false;
  }

  protocol::ComparedDifference firstCommand(const Found& found) {
    const RowIndex pass = found.output.row;
    if (!comparison_.rows[pass].isPair()) return measure(found);
    const bool renders = comparison_.nodeOf(pass).pass == model::PassKind::Render;
    Output moment = found.output;
    std::vector<Output> moments;
    for (const size_t side : {kA, kB}) moment.parts[side].after = itemOf(side, pass)->node + (renders ? 1 : -1);
    if (renders && isDefined(*works_[kA], moment.parts[kA]) && isDefined(*works_[kB], moment.parts[kB]))
      moments.push_back(moment);
    for (const RowIndex row : comparison_.children(pass)) {
      moment.row = row;
      bool writes = renders;
      for (const size_t side : {kA, kB}) {
        const Item* item = itemOf(side, row);
        if (!item) continue;
        moment.parts[side].after = item->node;
        writes |= std::ranges::count(item->writes, moment.parts[side].resource, &model::PlacedAccess::resource) != 0;
      }
      if (writes) moments.push_back(moment);
    }
    protocol::ComparedDifference first = measure(found);
    for (size_t low = 0, high = moments.size(); low < high;) {
      const size_t tried = high - low <= kFewCommands ? low : (low + high) / 2;
      if (const std::optional<Found> there = read(moments[tried], found.mask)) {
        first = there->difference;
        high = tried;
      } else {
        low = tried + 1;
      }
    }
    return first;
  }

  std::optional<Output> lastPicture() const {
    const std::optional<model::Preview> preview = model::findPreview(works_[kA]->model);
    for (size_t i = outputs_.size(); preview && i-- > 0;) {
      const model::Resource& resource = resourceOf(kA, outputs_[i].parts[kA].resource);
      if (&resource == preview->resource || (resource.swapchain && preview->resource->swapchain)) return outputs_[i];
    }
    return std::nullopt;
  }

  protocol::ComparedContents describe(size_t side, const Part& part) const {
    const model::Model& model = works_[side]->model;
    // A path stands for the end of its node, so the moment before a pass is named by the call before it.
    NodeIndex at = part.after;
    while (at != kRoot && !model.tree()[at].isLeaf()) --at;
    protocol::ComparedContents contents{.resource = model.idText(part.resource), .at = model.tree().path(at)};
    if (!model.image(part.resource)) return contents;
    contents.mip = part.subresource.mipLevel;
    contents.layer = part.subresource.arrayLayer;
    contents.aspect = api::aspectNames(part.subresource.aspectMask);
    return contents;
  }

  protocol::ComparedDifference measure(const Found& found) {
    const auto& [partA, partB] = found.output.parts;
    const model::Model& model = works_[kA]->model;
    protocol::ComparedDifference difference{.resource = model.nameOf(partA.resource),
                                            .a = describe(kA, partA),
                                            .b = describe(kB, partB),
                                            .nodeA = describeNode(*works_[kA], itemOf(kA, found.output.row)),
                                            .nodeB = describeNode(*works_[kB], itemOf(kB, found.output.row)),
                                            .row = found.output.row};
    const Reading reading = readingOf(found.output);
    reading.format ? measurePixels(found, reading, difference) : measureWords(found, difference);
    const std::optional<std::string> part = describePart(resourceOf(kA, partA.resource), partA.subresource);
    const std::string place = difference.pixel ? text("pixel {},{}", difference.pixel->at(0), difference.pixel->at(1))
                                               : text("byte {}", difference.offset.value_or(0));
    difference.text = text("{}{}: {} of {} {} differ{}; at {}, {} → {}", quotedName(model, partA.resource),
                           part ? text(" ({})", *part) : "", grouped(difference.differing), grouped(difference.total),
                           reading.format ? "pixels" : "words",
                           difference.largest ? text(", by at most {:.4g}", *difference.largest) : "", place,
                           difference.valueA, difference.valueB);
    return difference;
  }

  // Of the first slice or sample that differs.
  void measurePixels(const Found& found, const Reading& reading, protocol::ComparedDifference& difference) const {
    const auto& [a, b] = found.bytes;
    const VkExtent3D extent = reading.layout.extent;
    difference.image = describeLayout(reading.layout);
    difference.total = reading.pixels();
    for (size_t plane = 0; plane < a.size() / reading.elementBytes / reading.pixels(); ++plane) {
      const PixelChanges changes = reading.changes(a, b, plane, found.mask, tolerance_);
      if (!changes.pixel) continue;
      difference.differing = changes.differing;
      difference.largest = changes.largest;
      difference.pixel = changes.pixel;
      difference.a.slice = difference.b.slice = uint32_t(plane % extent.depth);
      difference.a.sample = difference.b.sample = uint32_t(plane / extent.depth);
      const size_t place =
          (plane * reading.pixels()) + (size_t{changes.pixel->at(1)} * extent.width) + changes.pixel->at(0);
      const auto spell = [&](ByteSpan bytes) {
        std::string list;
        for (const double value : reading.row(bytes, place, 1).numbers)
          list += text("{}{:.7g}", list.empty() ? "" : ", ", value);
        return text("({})", list);
      };
      difference.valueA = spell(a);
      difference.valueB = spell(b);
      return;
    }
  }

  void measureWords(const Found& found, protocol::ComparedDifference& difference) {
    const auto& [a, b] = found.bytes;
    addresses_.moveTo(found.output.parts[kA].after, found.output.parts[kB].after);
    difference.total = (a.size() + 3) / 4;
    for (size_t i = 0; i < difference.total; ++i) {
      const auto inA = uint32_t(numberAt(a, i * 4, 4));
      const auto inB = uint32_t(numberAt(b, i * 4, 4));
      if (inA == inB || (!found.mask.empty() && found.mask[i]) || addresses_.explains(a, b, i * 4)) continue;
      if (looksLikeFloat(inA) && looksLikeFloat(inB)) {
        const double x = std::bit_cast<float>(inA);
        const double y = std::bit_cast<float>(inB);
        if (tolerance_ > 0 && areAlike(x, y, tolerance_)) continue;
        difference.largest = std::max(difference.largest.value_or(0), std::abs(x - y));
      }
      if (difference.differing++) continue;
      difference.offset = found.output.parts[kA].bytes.offset + (i * 4);
      difference.valueA = spellWord(inA);
      difference.valueB = spellWord(inB);
    }
  }

  const Comparison& comparison_;
  std::array<const Work*, 2> works_;
  std::array<std::shared_ptr<engine::Worker>, 2> workers_;
  const Monitor& monitor_;
  Monitor each_;
  double done_ = 0;
  double tolerance_;
  AddressMatcher addresses_;
  std::vector<Output> outputs_;
  std::set<Id> unstable_;
  std::map<std::string, std::set<std::string>> leftOut_;
  std::array<std::vector<std::string>, 2> warnings_;
  protocol::ComparedOutput result_;
};

}  // namespace

protocol::ComparedOutput compareOutput(Context& context, const protocol::CompareOutputParams& params) {
  const Sides sides(context, params.trace, params.other);
  return Search(sides, params.tolerance).take();
}

}  // namespace vkscope::plugins::compare
