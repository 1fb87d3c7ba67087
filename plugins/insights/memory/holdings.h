// What the memory rules know of each resource: when it is needed, and how much of its life the trace shows.
#pragma once

#include <span>

#include "plugins/insights/rule.h"
#include "replay/model/memory_lifetimes.h"

namespace vkscope::plugins::insights {

inline constexpr uint64_t kKiB = 1024;
inline constexpr uint64_t kMiB = 1024 * kKiB;

class Holdings {
 public:
  explicit Holdings(const Analysis& analysis);

  const model::Lifetimes& lifetimes() const { return lifetimes_; }
  std::span<const model::PlacedAccess> accessesOf(const model::Resident& resident) const;
  // The first pass that uses it, else the call that creates it, else kRoot.
  NodeIndex firstNodeOf(const model::Lifetime& lifetime) const;
  // Rising: the frames that use it, or the submits in a trace with no frames. Copies that take turns differ in these.
  std::vector<NodeIndex> roundsOf(const model::Lifetime& lifetime) const;

  // Nothing can have happened to it before the trace, nor can after.
  bool seesWholeLife(const model::Existence& existence) const;
  // The trace cannot tell who reads it: it is presented or shared, the host can copy it, or it is a program's result.
  bool isOutput(const model::Resident& resident) const;
  // With a resource that exists at the same time.
  bool sharesMemory(const model::Resident& resident) const { return sharing_.contains(&resident); }
  // Shaders or draws read it, and nothing changes it once they have. Only transfers fill it.
  bool isReadOnly(const model::Resident& resident) const;
  // Null when the trace submits nothing to the device.
  const api::TraceDevice* describe(Id device) const;

 private:
  const Model& model_;
  const model::MemoryAccount& account_;
  const model::AccessTable& table_;
  model::Lifetimes lifetimes_;
  std::set<Id> outputs_;
  std::set<const model::Resident*> sharing_;
  bool wholeRun_;
};

inline bool coexist(const model::Existence& a, const model::Existence& b) {
  return a.from < b.until && b.from < a.until;
}

inline bool mayBeMapped(const model::Resident& resident) {
  return resident.cpuAccess != model::CpuAccess::None && resident.cpuAccess != model::CpuAccess::Mappable;
}

// Equal for resources that are created alike.
std::string shapeOf(const model::Resource& resource);

// Findings about things that come and go. Those of one name or shape fold, and save only what they hold at one time.
class HeldFindings {
 public:
  explicit HeldFindings(const Model& model) : model_(model) {}

  // The finding's resource and its way of folding are filled in.
  void add(const model::Resident& resident, Finding finding);
  void add(const model::Allocation& allocation, Finding finding);
  void moveTo(Findings& findings);

 private:
  void add(Id id, const std::string& shape, model::Existence existence, Finding finding);

  const Model& model_;
  std::map<std::string, std::vector<std::pair<model::Existence, Finding>>> groups_;
};

}  // namespace vkscope::plugins::insights
