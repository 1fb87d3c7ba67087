// A command that traces rays: its pipeline's groups, and the regions of its shader binding table.
#pragma once

#include <set>

#include "plugins/inspector/objects/named.h"
#include "plugins/inspector/rays/addressed.h"

namespace vkscope::plugins::inspector::rays {

bool tracesRays(const model::Node& node);

// Fails with InvalidParams for more rows than the backend should hold at once, which a trace may only claim to have.
void requirePage(uint64_t rows);

class Launch {
 public:
  // In the order of vkCmdTraceRaysKHR's arguments.
  enum Kind : uint8_t { kRayGeneration, kMiss, kHit, kCallable, kKinds };
  static constexpr std::array<const char*, kKinds> kTitles{"ray generation", "miss", "hit", "callable"};

  struct Region {
    uint64_t address = 0;
    uint64_t stride = 0;
    uint64_t size = 0;  // As much of it as its buffer holds.
    uint64_t records = 0;
    api::Id buffer = 0;
    uint64_t offset = 0;
  };
  struct Group {
    Kind kind = kHit;
    std::vector<const NamedShader*> shaders;
    std::vector<ByteSpan> handles;  // That the program was given for it, by its pipeline and those that link that.
  };

  // The node must trace rays.
  Launch(Reading& reading, model::NodeIndex node);

  api::Id pipeline() const { return pipeline_; }
  VkExtent3D size() const { return size_; }
  const Region& region(Kind kind) const { return regions_[kind]; }
  const std::vector<Group>& groups() const { return groups_; }

  // Of indices that the region has. Each is at least a handle long, and at most 4096 bytes, which every device allows.
  std::map<uint64_t, Bytes> records(Kind kind, const std::set<uint64_t>& indices) const;
  // Nothing for the null handle and for an unknown one. Of groups that share a handle, one of that kind.
  std::optional<uint32_t> groupOf(ByteSpan record, Kind kind) const;

  // What the ray generation shader's first traceRayEXT adds to an instance's record, where that is constant.
  struct HitIndexing {
    uint32_t offset = 0;
    uint32_t stride = 1;
  };
  std::optional<HitIndexing> hitIndexing() const;

 private:
  void findRegions(Reading& reading, const api::Record& call);
  void addGroups(const model::Model& model, api::Id pipeline);

  Addressed memory_;
  api::Id pipeline_ = 0;
  VkExtent3D size_{};
  std::array<Region, kKinds> regions_;
  std::vector<NamedShader> shaders_;
  std::vector<Group> groups_;
  size_t links_ = 0;  // A library counts each time that it is linked.
};

}  // namespace vkscope::plugins::inspector::rays
