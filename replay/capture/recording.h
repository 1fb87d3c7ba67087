// A command buffer's log. It is always kept, since a capture may submit commands that were recorded long before.
#pragma once

#include "replay/api/command_log.h"
#include "replay/capture/call_stacks.h"
#include "replay/capture/handle_cache.h"
#include "replay/capture/structures.h"

namespace vkscope::capture {

// The program already synchronises each command buffer, and does not record into one that it is submitting, so
// nothing here takes a lock.
struct CommandBuffer : Object {
  void clear();
  void log(const api::Record& live);

  api::CommandLog commands;
  References references;
  // Copies of the few commands that a submit must look at even with no capture running: those that change layouts,
  // open or close labels, or run secondaries.
  std::vector<api::RecordCopy> notable;
  std::vector<StructureChange> structureChanges;  // Those of its secondaries too.
  uint64_t version = 0;                           // Changes with each recording.

 private:
  class Translator;

  void logByWalker(const api::Record& live);
  // Takes a reference to the object. Gives its id, or zero for a handle that we do not know.
  Id nameFirst(VkObjectType type, uint64_t value, const api::Member& member);
  Id name(VkObjectType type, uint64_t value, const api::Member& member) {
    const Id known = named_.find(type, value);
    return known ? known : nameFirst(type, value, member);
  }

  HandleCache named_;  // Of the objects in `references`.
};

// For each call, whether its commands are `notable`.
extern const std::array<bool, api::kCallCount> kNotableCalls;

inline void CommandBuffer::log(const api::Record& live) {
  const auto translate = [this](VkObjectType type, uint64_t value, const api::Member& member) {
    return name(type, value, member);
  };
  if (isTakingStacks() || kNotableCalls[static_cast<size_t>(live.call)] || !commands.appendFlat(live, id, translate))
    logByWalker(live);
}

// Visits the command buffer's records, with each secondary's after the command that runs it.
void forEachCommand(const PinnedObjects& objects, Id commandBuffer,
                    const std::function<std::vector<api::Record>(CommandBuffer&)>& recordsOf,
                    const std::function<void(const api::Record&)>& visit);

}  // namespace vkscope::capture
