// Makes a window of a shader's invocations log whether they come to one place in their runs, and one value there.
#pragma once

#include "replay/spirv/identity.h"
#include "replay/spirv/interface.h"

namespace vkscope::spirv {

// The start of the log. The shader reads the window and the iterations from it, so one variant serves any. A word
// follows for each loop of the site, one more than its wanted iteration, and then each invocation's record.
struct ThreadLog {
  struct Record {
    Identity identity{};
    uint32_t ran = 0;
    uint32_t discards = 0;
    // The value's words follow.
  };

  // Of the first three parts of an identity.
  std::array<uint32_t, 3> first{};
  std::array<uint32_t, 3> extent{};
  uint32_t room = 0;   // In records.
  uint32_t count = 0;  // It goes on past the room.
};

// A place in the code, and the way there. Instructions are indices into the module's `functions`, and blocks are those
// of its ControlFlow.
struct ThreadSite {
  // An invocation is in one iteration of each of the loops around the site and around its calls.
  struct Loop {
    uint32_t depth = 0;  // Of its function in the calls, from 0.
    size_t merge = 0;
  };

  std::vector<size_t> calls;  // Outermost first.
  std::vector<Loop> loops;
  size_t before = 0;
  uint32_t value = 0;      // Its id. Zero for none.
  bool isPointed = false;  // `value` is a pointer to it.
  Words part;              // The members and elements that lead to what is logged.
  uint32_t words = 0;      // Of that.

  uint64_t firstRecord() const { return sizeof(ThreadLog) + (loops.size() * sizeof(uint32_t)); }
  uint32_t recordBytes() const { return sizeof(ThreadLog::Record) + (words * sizeof(uint32_t)); }
};

// `log` is its address.
void probeThreads(Module& module, const Specialisation& specialisation, const IdentitySource& source,
                  const ThreadSite& site, uint64_t log);

}  // namespace vkscope::spirv
