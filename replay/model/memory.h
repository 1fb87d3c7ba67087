// The account of a trace's memory: every allocation, every resource, and which bytes are whose.
#pragma once

#include <map>
#include <optional>

#include "replay/model/model.h"
#include "replay/state/ranges.h"

namespace vkscope::model {

// Memory that is both device-local and host-visible is HostVisible. Other is memory with neither property, or none.
enum class MemoryKind : uint8_t { DeviceLocal, HostVisible, Transient, Swapchain, Other };

// The most that the host does. Unknown is for host-visible memory that may have been mapped before the capture.
enum class CpuAccess : uint8_t { None, Unknown, Mappable, Mapped, Written };

// The calls in the tree between which an object exists.
struct Existence {
  static constexpr NodeIndex kForGood = UINT32_MAX;

  NodeIndex from = kRoot;
  NodeIndex until = kForGood;
};

struct Resident;

// Bytes of an allocation. A resource whose memory the program did not allocate has a space to itself, under its own id.
struct Place {
  Id space = 0;
  state::Range range{};
};

struct Allocation {
  struct Tenant {
    const Resident* resident = nullptr;
    state::Range range{};
  };

  Id id = 0;
  uint64_t bytes = 0;
  uint32_t memoryType = 0;
  uint32_t heap = 0;
  VkMemoryPropertyFlags properties = 0;
  MemoryKind kind = MemoryKind::Other;
  bool dedicated = false;
  bool imported = false;
  bool exported = false;
  state::RangeSet mapped;     // At some time in the trace.
  bool mappingKnown = false;  // Else more may have been mapped before the capture.
  Existence existence;
  std::vector<Tenant> tenants;         // By offset, over the whole trace.
  std::vector<state::Range> gaps;      // No resource is ever bound there.
  std::vector<state::Range> overlaps;  // Several are, at once or in turn.
};

// A resource as the account has it.
struct Resident {
  const Resource* resource = nullptr;
  std::vector<Place> places;  // One, but one a plane for a disjoint image, and none for what is not bound.
  uint64_t bytes = 0;
  // Its part of every total. A shared byte goes to a used resource before an unused one, then to the larger.
  uint64_t countedBytes = 0;
  bool shares = false;
  MemoryKind kind = MemoryKind::Other;
  CpuAccess cpuAccess = CpuAccess::None;
  bool external = false;  // A presentation engine, another API or another process can reach it.
  Existence existence;
  // The last frame before the capture that used it, or zero if none did. Absent when the trace does not say.
  std::optional<uint32_t> earlierFrame;
};

struct MemoryTotal {
  uint64_t count = 0;
  uint64_t bytes = 0;
};

// The three types add up to `all`.
struct MemoryTotals {
  MemoryTotal buffers;
  MemoryTotal textures;
  MemoryTotal attachments;
  MemoryTotal all;
  MemoryTotal unused;  // Resources that the captured work never reaches.
};

// Covers all that exists at some time in the trace. Immutable once built; the model must outlive it.
class MemoryAccount {
 public:
  explicit MemoryAccount(const Model& model);
  MemoryAccount(const MemoryAccount&) = delete;
  MemoryAccount& operator=(const MemoryAccount&) = delete;

  const std::vector<Resident>& residents() const { return residents_; }
  const std::map<Id, Allocation>& allocations() const { return allocations_; }
  // Null for a space that is no allocation.
  const Allocation* findAllocation(Id id) const;
  // The frame that is under way as the trace begins.
  uint32_t firstFrame() const { return firstFrame_; }

  MemoryTotals totals() const;
  // The most that the program had allocated at once.
  uint64_t peakAllocated() const;

 private:
  class Builder;

  std::vector<Resident> residents_;
  std::map<Id, Allocation> allocations_;
  uint32_t firstFrame_ = 1;
};

// The bytes that a changing set of resources takes, with each shared byte once.
class Footprint {
 public:
  void add(const Resident& resident) { change(resident, 1); }
  void remove(const Resident& resident) { change(resident, -1); }
  uint64_t bytes() const { return bytes_; }

 private:
  // How many resources cover each stretch, from its space and offset up to the next entry.
  using Depths = std::map<std::pair<Id, uint64_t>, int64_t>;

  Depths::iterator splitAt(Id space, uint64_t offset);
  void change(const Resident& resident, int by);

  Depths depths_;
  uint64_t bytes_ = 0;
};

}  // namespace vkscope::model
