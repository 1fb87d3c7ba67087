// One running capture: what the layer does around the program's calls so that they can be replayed and checked.
#pragma once

#include "replay/capture/exposed_contents.h"
#include "replay/capture/image_contents.h"
#include "replay/capture/in_flight.h"
#include "replay/capture/recording.h"
#include "replay/state/queries.h"
#include "replay/state/shaders.h"

namespace vkscope::capture {

// Every function needs the layer's lock. All but `settle` expect that `settle` was the last to let go of it.
class Capture {
 public:
  // The device is idle. `clock` counts the program's unmappings.
  Capture(File file, const api::TraceBegin& begin, const state::DescriptorSets& sets, const uint64_t& clock);

  Stream& stream() { return stream_; }
  ImageContents& images() { return images_; }

  // Writes a submit and all that it needs, before the driver gets it.
  std::shared_ptr<Work> prepare(const Retained& submit, const std::shared_ptr<Queue>& queue,
                                const PinnedObjects& objects);
  void submitted(std::shared_ptr<Work> work) { inFlight_.add(std::move(work)); }
  // Before anything that could let blocked work start, which will then see what the host has written.
  void beforeSignal();
  // Waits for the work that can complete, and takes in what it wrote.
  void settle(Lock& lock);
  const std::list<std::shared_ptr<Work>>& blocked() const { return inFlight_.blocked(); }

  void present(const Retained& call, const std::shared_ptr<Queue>& queue, const PinnedObjects& objects);
  void endFrame(uint32_t frame);
  void mapped(const Memory& memory);
  // Before the driver destroys it.
  void retire(Object& object);
  // Checks all that is unchecked, and marks the trace whole.
  void finish();
  // Lets go of all that it holds on the devices, and does nothing more.
  void close();

 private:
  void storeRecording(CommandBuffer& commandBuffer);
  void findReach(const ObjectRef& object, const PinnedObjects& objects, std::set<Id>& seen, Work& work);
  std::unordered_map<Id, ImageUse> findAccesses(Work& work, const PinnedObjects& objects, std::set<Id>& seen);
  void storeStructures(const Device& device);
  void findOpaqueWrites(const Device& device, const api::Record& command, const PinnedObjects& objects);
  void reachBuffer(const std::shared_ptr<Resource>& buffer, const std::shared_ptr<Queue>& queue);
  void noteReached(const std::shared_ptr<Resource>& resource);
  void retireContents(const Resource& resource);
  void retireWhere(const std::function<bool(const Resource&)>& goes);

  const state::DescriptorSets& sets_;
  const uint64_t& clock_;
  api::Names names_;
  Stream stream_;
  ReadBack readBack_{stream_};
  Tenants tenants_;
  BufferContents buffers_{stream_, readBack_, tenants_, clock_};
  ExposedBuffers exposedBuffers_{stream_, readBack_};
  ImageContents images_{stream_, readBack_, tenants_, clock_};
  InFlight inFlight_;
  state::ShaderUses shaders_;
  state::WrittenQueries queries_;
  std::map<Id, std::shared_ptr<Resource>> reached_;
  std::set<std::pair<Id, Id>> reachedIn_;            // The same, by their memory.
  std::unordered_map<Id, uint64_t> storedVersions_;  // Of each command buffer.
  bool closed_ = false;
};

}  // namespace vkscope::capture
