// Over which passes each resource's contents are needed, and from that, how much memory must be live at once.
#pragma once

#include "replay/model/access_table.h"
#include "replay/model/memory.h"

namespace vkscope::model {

// Places in Lifetimes::passes, both included.
struct PassSpan {
  uint32_t first = 0;
  uint32_t last = 0;
};

// For how long contents must be kept. Only those of the first kind could lend their memory to others.
enum class Retention : uint8_t {
  WithinFrame,
  AcrossFrames,  // Some frame may read what it did not write.
  Host,
  External,
  Untouched,  // No pass tells what it is kept for.
};

struct Lifetime {
  struct Use {
    uint32_t pass = 0;
    bool writes = false;
  };

  const Resident* resident = nullptr;
  Retention retention = Retention::Untouched;
  std::optional<PassSpan> exists;  // Absent when no pass runs while it does.
  std::vector<PassSpan> live;
  std::vector<Use> uses;  // One a pass, in order.
  // From its last use to the trace's last frame. Absent if it was never used, or if its earlierFrame is.
  std::optional<uint32_t> framesSinceUse;
};

struct PassMemory {
  NodeIndex node = kRoot;
  uint32_t frame = 0;
  uint64_t existingBytes = 0;  // Of the resources that exist.
  uint64_t liveBytes = 0;      // Of those whose contents are needed.
};

struct Lifetimes {
  std::vector<PassMemory> passes;
  std::vector<Lifetime> resources;  // In the order of MemoryAccount::residents.
  size_t peakPass = 0;              // The first with the most live bytes, if there are passes.
  uint64_t peakExistingBytes = 0;

  // What perfect aliasing would save. An estimate: it takes no account of alignment or memory types, and cannot see
  // what a frame after the trace will read.
  uint64_t savableBytes() const { return passes.empty() ? 0 : peakExistingBytes - passes[peakPass].liveBytes; }
};

// The result points into the account.
Lifetimes findLifetimes(const Model& model, const MemoryAccount& account, const AccessTable& table);

}  // namespace vkscope::model
