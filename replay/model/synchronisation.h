// What orders a trace's passes, what each barrier protects, and which conflicts nothing protects.
#pragma once

#include <tuple>

#include "replay/model/access_table.h"

namespace vkscope::model {

// Passes are named by their place in AccessTable::units().
inline constexpr uint32_t kNoPass = UINT32_MAX;

enum class SyncMeans : uint8_t { Barrier, Event, SubpassDependency, Semaphore, HostWait };
enum class ConflictKind : uint8_t { ReadAfterWrite, WriteAfterRead, WriteAfterWrite };

// One side of a conflict.
struct Operation {
  enum class Role : uint8_t { Command, LoadOp, Drawing, Resolve, StoreOp, Transition, Presentation };

  Role role = Role::Command;
  NodeIndex command = kRoot;
  Id resource = 0;
  VkPipelineStageFlags2 stages = 0;  // Both are zero for a layout transition and for presentation.
  VkAccessFlags2 mask = 0;
};

// Two operations on the same memory, of which one writes. Their resources differ when they share memory.
struct Conflict {
  ConflictKind kind = ConflictKind::ReadAfterWrite;
  Operation first;
  Operation second;
};

// Stands for all the conflicts of one kind, on one resource, between two passes.
struct Hazard : Conflict {
  enum class Missing : uint8_t { Execution, Semaphore, Availability, Visibility, Ownership };
  // Why it may be none.
  enum class Doubt : uint8_t {
    None,
    Unproven,  // It rests on an access that may never happen.
    Extent,    // The two may keep to different parts of the range.
    Polled,    // The program may have polled a fence or a timeline semaphore, which a trace does not show.
  };

  // An operation outside any pass counts to the pass that used the resource before it (`from`) or next does (`to`).
  // A present counts to `from`. They may be the same, and are kNoPass only in a trace with no passes.
  uint32_t from = kNoPass;
  uint32_t to = kNoPass;
  state::Range bytes{};             // Of the second's resource, if that is a buffer,
  VkImageSubresourceRange range{};  // or if it is an image.
  Missing missing = Missing::Execution;
  Doubt doubt = Doubt::None;

  bool possible() const { return doubt != Doubt::None; }
};

// A pass that waits for another whose writes it does not read: the last that a call waits for, and the first that it
// holds back.
struct Order {
  uint32_t from = kNoPass;
  uint32_t to = kNoPass;
  NodeIndex call = kRoot;  // For a subpass dependency, the render pass's first command; for a semaphore, the submit.
  SyncMeans means = SyncMeans::Barrier;
  VkPipelineStageFlags2 sourceStages = 0;  // As the program gave them.
  VkPipelineStageFlags2 destinationStages = 0;
};

// A call that synchronises. Each conflict is credited to one sufficient chain of calls, so all the calls that protect
// nothing could go together, as far as buffers and images inside the trace are concerned.
struct Guard {
  SyncMeans means = SyncMeans::Barrier;
  VkPipelineStageFlags2 sourceStages = 0;  // As the program gave them, over all the call's barriers.
  VkPipelineStageFlags2 destinationStages = 0;
  bool changesResources = false;   // Their layout or their owner, for which it is needed whatever it protects.
  std::vector<Conflict> protects;  // One for each pair of passes, resource, kind and pair of stages.
};

struct Synchronisation {
  std::vector<Hazard> hazards;  // In the order of their second operations.
  std::vector<Order> orders;
  std::map<NodeIndex, Guard> guards;
  // By writing pass, later pass and the later's resource: the calls between the two, in order.
  std::map<std::tuple<uint32_t, uint32_t, Id>, std::vector<NodeIndex>> synchronisedBy;
};

Synchronisation findSynchronisation(const Model& model, const AccessTable& table);

// What happens, what is missing, and why it is only possible if so.
std::string explain(const Model& model, const Hazard& hazard);
std::string explain(const Model& model, const Order& order);

// "COMPUTE_SHADER | COPY", "SHADER_STORAGE_WRITE"; "NONE" for zero.
std::string stageNames(VkPipelineStageFlags2 stages);
std::string accessNames(VkAccessFlags2 mask);

}  // namespace vkscope::model
