// What every command of a trace may read and write, and from that, which passes depend on which.
#pragma once

#include <map>
#include <memory>
#include <set>

#include "replay/model/model.h"
#include "replay/state/access.h"

namespace vkscope::model {

struct Observed;

// A place in a replay: the steps before `step` have run, and that one has too, up to and including `node`.
struct Position {
  size_t step = 0;
  NodeIndex node = kRoot;

  auto operator<=>(const Position&) const = default;
};

// Contents that the trace restores, and the host's writes, count as writes at their step.
struct PlacedAccess : state::Access {
  Position position;
};

// The place of the unit that last wrote a resource, which names the contents that it left.
using Version = int32_t;
inline constexpr Version kUnwritten = -1;

// The least that a replay can run or leave out: a pass, or a step that gives a resource contents.
struct Unit {
  struct Use {
    const Resource* resource = nullptr;
    Version before = kUnwritten;
    bool needsContents = true;  // False when the unit begins by replacing all of them.
    bool writes = false;
    std::shared_ptr<const state::Layouts> layouts;  // Of an image, as the unit begins.
  };

  size_t step = 0;
  NodeIndex pass = kRoot;  // kRoot for the host's step.
  std::vector<Use> uses;
  // It depends on something that `uses` does not tell: query results, acceleration structures, or memory that
  // resources share.
  bool opaque = false;

  Position start() const { return {step, pass}; }
};

struct ResourceUsage {
  // In order. A read that a pass soon repeats in the same way is listed once; every write is listed.
  std::vector<PlacedAccess> accesses;
  std::vector<Version> versions;  // Rising.
  // The end of the steps that give it its first contents and layouts.
  Position reached;
  bool aliased = false;

  // By the GPU or by the host; where it was reached, if by neither.
  Position lastChange() const;
};

// Immutable once built, and safe to read from several threads. The model must outlive it.
class AccessTable {
 public:
  // What was observed narrows it to what happened in one run. That is for analyses: a replay must never go by it.
  explicit AccessTable(const Model& model, const Observed* observed = nullptr);

  // Those that the captured work reaches.
  const std::map<Id, ResourceUsage>& resources() const { return resources_; }
  // Of acceleration structures and query pools, in order. A pool's `bytes` are its queries.
  const std::map<Id, std::vector<PlacedAccess>>& objectAccesses() const { return objectAccesses_; }
  const std::vector<Unit>& units() const { return units_; }
  // Left by the last unit that writes it and has begun by this position.
  Version versionAt(Id resource, const Position& position) const;

  // A shader follows device addresses, or a command takes them.
  bool needsDeviceAddresses() const { return needsDeviceAddresses_; }
  // The trace's commands that no replay can do, since their memory holds bytes of the capture's driver.
  const std::set<api::CallId>& unreplayable() const { return unreplayable_; }

 private:
  class Builder;

  std::map<Id, ResourceUsage> resources_;
  std::map<Id, std::vector<PlacedAccess>> objectAccesses_;
  std::vector<Unit> units_;
  bool needsDeviceAddresses_ = false;
  std::set<api::CallId> unreplayable_;
};

}  // namespace vkscope::model
