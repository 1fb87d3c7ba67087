// Takes the program's call stack, as bare addresses. They are given names outside the program, after it has ended.
#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <string>
#include <vector>

#include "replay/api/record.h"

namespace vkscope::capture {

inline std::atomic<bool> takingStacks;
inline void setTakingStacks(bool taking) { takingStacks = taking; }
inline bool isTakingStacks() { return takingStacks.load(std::memory_order_relaxed); }

// Innermost first, from the caller's frame.
class CallStack {
 public:
  CallStack();
  api::TraceCallSite event() const { return {count_, addresses_.data()}; }

 private:
  std::array<uint64_t, 48> addresses_;
  uint32_t count_ = 0;
};

struct Module {
  std::string path;
  uint64_t bias;  // What is added to the addresses in the file.
};

// All that are loaded; none if nothing has been loaded since the call that left `loads` as it is.
std::vector<Module> modulesIfChanged(uint64_t& loads);

}  // namespace vkscope::capture
