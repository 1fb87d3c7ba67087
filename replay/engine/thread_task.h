// Asks which invocations of a shader, in a window of them, come to one place in their runs, and for a value there.
#pragma once

#include "replay/engine/packing.h"
#include "replay/model/tree.h"
#include "replay/spirv/thread_probe.h"

namespace vkscope::engine {

struct Threads {
  struct Thread {
    spirv::ThreadLog::Record record;
    spirv::Words words;

    VKSCOPE_FIELDS(record, words)
  };

  std::vector<Thread> threads;  // In the order in which they began.
  uint32_t leftOut = 0;

  VKSCOPE_FIELDS(threads, leftOut)
};

struct ThreadTask {
  static constexpr const char* kName = "threads";
  using Result = Threads;

  model::NodeIndex action = model::kRoot;
  api::Id owner = 0;   // The pipeline or the shader object.
  uint32_t stage = 0;  // Its place among the owner's.
  std::array<uint32_t, 3> first{};
  std::array<uint32_t, 3> extent{};
  spirv::ThreadSite site;
  spirv::Words iterations;  // Of each of the site's loops, from 0.

  VKSCOPE_FIELDS(action, owner, stage, first, extent, site.calls, site.loops, site.before, site.value, site.isPointed,
                 site.part, site.words, iterations)
};

}  // namespace vkscope::engine
