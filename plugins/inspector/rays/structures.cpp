#include "plugins/inspector/rays/contents.h"
#include "plugins/inspector/rays/launch.h"
#include "plugins/inspector/rays/rays.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/exact_number.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pipelines.h"

namespace vkscope::plugins::inspector::rays {
namespace {

using model::NodeIndex;
using model::StructureChange;
using Row = protocol::StructureRow;

constexpr size_t kMostChanges = 16;
// Of more bounds than this, overlaps are counted in an even sample and scaled up.
constexpr size_t kMostCompared = 2048;
constexpr std::array<const char*, 4> kChangeWords{"build", "update", "copy", "compaction"};

// A structure at one moment.
struct Subject {
  api::Id id;
  NodeIndex at;
  const StructureChange& change;
  const state::Build& build;

  bool isTopLevel() const { return build.info.type == VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR; }
};

Subject findSubject(Session& session, const std::string& name, const std::optional<std::string>& path) {
  const model::Model& model = session.model();
  const api::Id id = objectNamed(model, name, "acceleration structure", {VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR}).id;
  NodeIndex at = model.tree().size() - 1;
  if (path) {
    const Place place = findPlace(session, *path);
    at = place.pipeline ? place.pipeline->actions.back() : model.tree().lastOf(place.node);
  }
  const auto& history = session.state<model::StructureHistory>();
  if (const StructureChange* change = history.buildOf(id, at); change && change->build)
    return {id, at, *change, *change->build};
  if (const StructureChange* later = history.lastChange(id, model.tree().size()); later && later->node > at)
    fail(ErrorCode::InvalidParams, "{} is undefined at {}: it is built later, last at {}", model.nameOf(id),
         model.tree().path(at), model.tree().path(later->node));
  if (const StructureChange* last = history.lastChange(id, at); last && !last->source)
    fail(ErrorCode::Unsupported, "the trace does not tell what {} puts in {}", model.tree().path(last->node),
         model.nameOf(id));
  fail(ErrorCode::InvalidParams, "the trace does not hold what {} was built from: {}", model.nameOf(id),
       model.notes().empty() ? "nothing builds it, or the captured work never uses it" : "see the trace's notes");
}

// By its shortest digits, so that 0.1f stays 0.1.
double widened(float value) { return std::strtod(text("{}", value).c_str(), nullptr); }

std::optional<std::vector<double>> describe(const Bounds& bounds) {
  if (bounds.empty()) return std::nullopt;
  std::vector<double> numbers;
  for (const Point& corner : {bounds.low, bounds.high})
    for (const float each : corner) numbers.push_back(widened(each));
  return numbers;
}

uint64_t overlapsOf(const std::vector<Bounds>& all, size_t one) {
  const size_t step = (all.size() + kMostCompared - 1) / kMostCompared;
  uint64_t count = 0;
  for (size_t other = 0; other < all.size(); other += step) count += other != one && all[one].overlaps(all[other]);
  return std::min<uint64_t>(count * step, all.size() - 1);
}

std::string flagsOf(const char* type, uint32_t flags) { return flags ? api::valueName(type, flags) : ""; }

// No call's arguments hold an instance, so the type tables lack these.
std::string instanceFlagsOf(uint32_t flags) {
  constexpr std::array kBits{"TRIANGLE_FACING_CULL_DISABLE", "TRIANGLE_FLIP_FACING", "FORCE_OPAQUE", "FORCE_NO_OPAQUE"};
  std::string names;
  for (uint32_t bit = 0; flags >> bit; ++bit) {
    if (!(flags >> bit & 1)) continue;
    names += names.empty() ? "" : " | ";
    names += bit < kBits.size() ? text("VK_GEOMETRY_INSTANCE_{}_BIT_KHR", kBits[bit]) : text("{:#x}", 1U << bit);
  }
  return names;
}

// Keeps what the row has from its instance.
void describe(const Contents::Geometry& geometry, Row& row) {
  const bool boxes = geometry.info->geometryType == VK_GEOMETRY_TYPE_AABBS_KHR;
  row.kind = boxes ? "boxes" : "triangles";
  row.geometry = geometry.index;
  row.primitives = geometry.primitives;
  row.inactive = geometry.inactive;
  row.flags = flagsOf("VkGeometryFlagsKHR", geometry.info->flags);
  if (boxes) return;
  const auto& triangles = geometry.info->geometry.triangles;
  row.format = api::valueName("VkFormat", triangles.vertexFormat);
  if (triangles.indexType != VK_INDEX_TYPE_NONE_KHR)
    *row.format += ", " + api::valueName("VkIndexType", triangles.indexType);
}

// Fills in one page of an outline.
class Outliner {
 public:
  Outliner(Reading& reading, const Subject& subject, const protocol::GetStructureOutlineParams& params)
      : reading_(reading), subject_(subject), params_(params) {}

  protocol::StructureOutline make() {
    outline_.topLevel = subject_.isTopLevel();
    outline_.flags = flagsOf("VkBuildAccelerationStructureFlagsKHR", subject_.build.info.flags);
    listChanges();
    const std::shared_ptr<const Contents> contents = contentsOf(reading_, subject_.change, subject_.build);
    subject_.isTopLevel() ? listInstances(contents->instances) : listGeometries(*contents);
    if (subject_.isTopLevel() && launch_) findHitGroups(*launch_);
    outline_.warnings = allWarnings(model_, reading_.warnings);
    return std::move(outline_);
  }

 private:
  void listChanges() {
    for (const StructureChange* each = history_.lastChange(subject_.id, subject_.at);
         each && outline_.changes.size() < kMostChanges; each = history_.before(*each)) {
      protocol::StructureChange& change = outline_.changes.emplace_back();
      change.kind = kChangeWords[static_cast<size_t>(each->kind)];
      if (each->node != model::kRoot) change.node = model_.tree().path(each->node);
      if (each->source && each->source != each->structure) change.source = model_.nameOf(each->source);
    }
  }

  void listGeometries(const Contents& contents) {
    std::vector<Bounds> all(contents.geometries.size());
    std::ranges::transform(contents.geometries, all.begin(), &Contents::Geometry::bounds);
    outline_.primitives = contents.primitives;
    outline_.bounds = describe(contents.bounds);
    for (size_t i = 0; i < all.size(); ++i) {
      if (!onPage(params_, outline_.total++)) continue;
      Row row{.structure = model_.nameOf(subject_.id), .structureId = model_.idText(subject_.id), .hitRecord = i};
      describe(contents.geometries[i], row);
      row.bounds = describe(all[i]);
      row.overlaps = overlapsOf(all, i);
      outline_.rows.push_back(std::move(row));
    }
  }

  // Null when the trace lacks its build. An instance holds only a reference, so this is as of the same moment.
  const Contents* bottomOf(api::Id structure) {
    const auto [known, isNew] = bottoms_.try_emplace(structure);
    const StructureChange* change = isNew ? history_.buildOf(structure, subject_.at) : nullptr;
    if (change && change->build) {
      known->second = contentsOf(reading_, *change, *change->build);
      if (history_.lastChange(structure, subject_.at)->node > subject_.change.node)
        reading_.warn(text("{} has changed since {} was built. No ray may be traced in it until it is built again.",
                           model_.nameOf(structure), model_.nameOf(subject_.id)));
    }
    return known->second.get();
  }

  void listInstances(const std::vector<Contents::Instance>& instances) {
    if (tracesRays(model_.tree()[subject_.at])) {
      const auto indexing = launch_.emplace(reading_, subject_.at).hitIndexing();
      if (!indexing) reading_.warn("Hit records take the offset and stride of traceRayEXT to be 0 and 1.");
      indexing_ = indexing.value_or(indexing_);
    }
    std::vector<Bounds> all(instances.size());
    Bounds whole;
    for (size_t i = 0; i < instances.size(); ++i) {
      const Contents* bottom = bottomOf(instances[i].structure);
      if (!bottom) continue;
      whole.add(all[i] = bottom->bounds.under(instances[i].given.transform));
      outline_.primitives += bottom->primitives;
    }
    outline_.instances = instances.size();
    outline_.bounds = describe(whole);

    for (uint32_t i = 0; i < instances.size(); ++i) {
      const Contents* bottom = bottomOf(instances[i].structure);
      const size_t children = bottom && params_.geometries ? bottom->geometries.size() : 0;
      const uint64_t first = std::exchange(outline_.total, outline_.total + 1 + children);
      const uint64_t from = std::max(first, params_.offset);
      if (from >= outline_.total || !onPage(params_, from)) continue;
      Row parent = rowOf(instances[i], bottom);
      parent.instance = i;
      parent.bounds = describe(all[i]);
      parent.overlaps = overlapsOf(all, i);
      for (uint64_t place = from; place < outline_.total && onPage(params_, place); ++place) {
        Row& row = outline_.rows.emplace_back(parent);
        requirePage(outline_.rows.size());
        if (place == first || !bottom) continue;
        const Contents::Geometry& geometry = bottom->geometries[place - first - 1];
        describe(geometry, row);
        row.bounds = describe(geometry.bounds.under(instances[i].given.transform));
        row.hitRecord += uint64_t{geometry.index} * indexing_.stride;
      }
    }
  }

  Row rowOf(const Contents::Instance& instance, const Contents* bottom) const {
    const VkAccelerationStructureInstanceKHR& given = instance.given;
    Row row{.kind = "instance",
            .primitives = bottom ? bottom->primitives : 0,
            .inactive = bottom ? bottom->inactive : 0,
            .flags = instanceFlagsOf(given.flags),
            .customIndex = uint32_t{given.instanceCustomIndex},
            .mask = uint32_t{given.mask},
            .hitRecord = uint64_t{given.instanceShaderBindingTableRecordOffset} + indexing_.offset};
    auto& transform = row.transform.emplace();
    for (const auto& line : given.transform.matrix)
      for (const float each : line) transform.push_back(exactNumber(each));
    if (instance.structure) {
      row.structure = model_.nameOf(instance.structure);
      row.structureId = model_.idText(instance.structure);
    }
    if (!given.accelerationStructureReference) {
      row.problem = "It is inactive: its reference is zero.";
    } else if (!instance.structure) {
      row.problem = text("Its reference, {:#x}, is to no structure.", given.accelerationStructureReference);
    } else if (!bottom) {
      row.problem = "Its structure is not built, or the trace lacks the build.";
    } else if (!given.mask) {
      row.problem = "Its mask is zero.";
    }
    return row;
  }

  void findHitGroups(const Launch& launch) {
    const Launch::Region& region = launch.region(Launch::kHit);
    const auto indexOf = [&](const Row& row) { return region.stride ? row.hitRecord : 0; };
    std::set<uint64_t> indices;
    for (const Row& row : outline_.rows) indices.insert(indexOf(row));
    // With no hit region at all, the rays skip hit shaders.
    const auto past = indices.lower_bound(region.records);
    if (past != indices.end() && region.records)
      reading_.warn(text("Hit record {} is past the end of this command's hit region, which has {}.", *past,
                         counted(region.records, "record")));
    indices.erase(past, indices.end());
    const std::map<uint64_t, Bytes> records = launch.records(Launch::kHit, indices);
    for (Row& row : outline_.rows)
      if (const auto record = records.find(indexOf(row)); record != records.end())
        row.hitGroup = launch.groupOf(record->second, Launch::kHit);
  }

  Reading& reading_;
  const Subject& subject_;
  const protocol::GetStructureOutlineParams& params_;
  const model::Model& model_ = reading_.session.model();
  const model::StructureHistory& history_ = reading_.session.state<model::StructureHistory>();
  std::unordered_map<api::Id, std::shared_ptr<const Contents>> bottoms_;
  std::optional<Launch> launch_;
  Launch::HitIndexing indexing_;
  protocol::StructureOutline outline_;
};

}  // namespace

protocol::StructureOutline getOutline(Context& context, const protocol::GetStructureOutlineParams& params) {
  Session& session = context.session(params.trace);
  const Subject subject = findSubject(session, params.structure, params.at);
  Reading reading{session, context.beginLongWork()};
  return Outliner(reading, subject, params).make();
}

protocol::StructurePrimitives getPrimitives(Context& context, const protocol::GetStructurePrimitivesParams& params) {
  Session& session = context.session(params.trace);
  const Subject subject = findSubject(session, params.structure, params.at);
  if (subject.isTopLevel())
    fail(ErrorCode::InvalidParams, "{} is a top-level structure; ask for those that `structure/outline` lists in it",
         session.model().nameOf(subject.id));
  Reading reading{session, context.beginLongWork()};
  const Addressed inputs(reading, *subject.change.step, subject.change.node);
  protocol::StructurePrimitives page;
  uint64_t room = std::min<uint64_t>(params.limit.value_or(kMostPrimitives), kMostPrimitives);
  for (uint32_t i = 0; i < subject.build.ranges.size(); ++i) {
    const state::BuildRange& range = subject.build.ranges[i];
    const VkAccelerationStructureGeometryKHR* geometry = subject.build.geometry(i);
    const uint64_t first = params.offset - std::min(params.offset, page.total);
    page.total += range.primitiveCount;
    if (!geometry || !room || first >= range.primitiveCount) continue;
    const auto count = static_cast<uint32_t>(std::min(room, range.primitiveCount - first));
    room -= count;
    const std::vector<Point> points = readPrimitives(inputs, *geometry, range, static_cast<uint32_t>(first), count);
    const ByteSpan bytes = bytesOf(points.data(), points.size());
    page.parts.push_back({.geometry = i,
                          .first = static_cast<uint32_t>(first),
                          .boxes = geometry->geometryType == VK_GEOMETRY_TYPE_AABBS_KHR,
                          .data = {Bytes(bytes.begin(), bytes.end())}});
  }
  page.warnings = allWarnings(session.model(), reading.warnings);
  return page;
}

}  // namespace vkscope::plugins::inspector::rays
