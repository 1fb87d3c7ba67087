// Execution and memory dependencies, kept as vector clocks so that no barrier has to visit what came before it.
#pragma once

#include <array>
#include <optional>

#include "replay/model/synchronisation.h"
#include "replay/model/synchronisation/scopes.h"

namespace vkscope::model::sync {

using Time = uint32_t;  // Rises in submission order.
using DependencyId = uint32_t;
using Chain = std::vector<DependencyId>;
inline constexpr DependencyId kNoDependency = UINT32_MAX;
// Stands for a queue; the real ones count from 1.
inline constexpr uint32_t kPresentationEngine = 0;

struct Subpass {
  uint32_t instance = 0;  // Of a render pass, from 1. Zero outside them.
  uint32_t index = 0;

  bool operator==(const Subpass&) const = default;
};

// Where and when something runs. It counts as done once any of its stages is.
struct Point {
  uint32_t queue = 0;
  Time time = 0;
  Stages stages = 0;
  Subpass subpass;
};

// What is known to be done: for each stage of each queue, all before a time.
struct Clock {
  struct Mark {
    Time time = 0;
    DependencyId via = kNoDependency;
  };
  using Row = std::array<Mark, kStageCount>;

  std::vector<Row> queues;
  // Of one render pass, since a subpass dependency waits for its source subpass and for nothing earlier.
  std::vector<Row> subpasses;
  uint32_t instance = 0;
};
using SharedClock = std::shared_ptr<const Clock>;  // Null knows nothing.
SharedClock join(const SharedClock& a, const SharedClock& b);

// A place in a queue's commands, as the start of a dependency.
struct Source {
  Point point;                                  // Its stages are the most that a dependency can wait for.
  std::array<SharedClock, kStageCount> waited;  // What each stage had waited for by then.

  // All that a dependency from these stages waits for.
  SharedClock gate(Stages stages) const;
};

struct Dependency {
  NodeIndex call = kRoot;
  SyncMeans means = SyncMeans::Barrier;
  Scope source;
  Scope destination;
  Point from;  // With a subpass, the scope is only that.
  SharedClock gate;
  bool ranged = false;    // Its access scopes hold only for one resource.
  bool acquires = false;  // It ends a transfer of ownership.
  Point to;               // Given by Timeline::add.

  // A semaphore or a fence has no access masks: all that it waits for is visible to all that waits for it.
  bool flushesAll() const { return means == SyncMeans::Semaphore || means == SyncMeans::HostWait; }
  auto shape() const {
    return std::tuple(source, destination, means, from.queue, to.queue, from.subpass.instance != 0,
                      to.subpass.instance != 0, acquires);
  }
};

// An access, as much of it as dependencies care about.
struct Timed {
  Point point;
  Accesses mask = 0;
  Chain performers;  // Of a layout transition, which has no stage: the dependencies that it is a part of.
};

class Timeline {
 public:
  void useQueue(uint32_t queue);
  void tick() { ++now_; }
  Point now(Stages stages) const { return {queue_, now_, stages, subpass_}; }
  Source here() const { return {now(kEveryStage), waited()}; }
  // What the last of these stages has waited for.
  const SharedClock& clockOf(Stages stages) const { return waited()[std::bit_width(stages & kEveryStage) - 1]; }

  void beginRenderPass() { instances_.emplace_back(); }
  // It starts with what came before its render pass, and with nothing of other subpasses.
  void beginSubpass(uint32_t index);
  void endRenderPass() { subpass_ = {}; }

  // Holds back what follows in the present subpass, or outside one, on the queue.
  DependencyId add(Dependency dependency);
  const std::vector<Dependency>& dependencies() const { return dependencies_; }

  // These add the dependencies that it takes to `chain`, and leave that alone when the answer is no.
  bool precedes(const Point& point, const SharedClock& clock, Chain& chain) const;
  // What is missing for `later`, which runs after `clock`, to follow the write. `ranged` has those on its memory.
  std::optional<Hazard::Missing> missingBetween(const Timed& write, const Timed& later, const SharedClock& clock,
                                                const Chain& ranged, Chain& chain) const;
  bool precedes(const Timed& access, const SharedClock& clock, Chain& chain) const;

 private:
  using Waited = std::array<SharedClock, kStageCount>;
  using Shape = decltype(std::declval<Dependency>().shape());
  struct Queue {
    Waited waited;
    // Among equals, the first after a write and the last are the only ones worth trying. By the source's time.
    std::map<Shape, Chain> byShape;
  };

  const Waited& waited() const { return subpass_.instance ? inSubpass_ : queues_[queue_].waited; }
  bool follow(const Point& point, const SharedClock& clock, Chain& chain) const;
  Chain candidates(const Timed& write, const Timed& later, const Chain& ranged) const;
  bool makesAvailable(DependencyId id, const Timed& write) const;
  bool leadsTo(DependencyId first, DependencyId second, Chain& chain) const;
  bool flushes(DependencyId id, const Timed& write, const Timed& later, const SharedClock& clock, Chain& chain) const;

  Time now_ = 1;
  uint32_t queue_ = 0;
  Subpass subpass_;
  Waited inSubpass_;
  std::vector<Queue> queues_{1};
  std::vector<Chain> instances_{1};  // The dependencies that start or end in each render pass.
  std::vector<Dependency> dependencies_;
};

}  // namespace vkscope::model::sync
