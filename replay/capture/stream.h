// Writes one capture's events, bringing in each older object when it is first named.
#pragma once

#include <set>

#include "replay/capture/structures.h"
#include "replay/state/descriptor_set.h"
#include "replay/trace/writer.h"

namespace vkscope::capture {

class Stream {
 public:
  Stream(File file, const state::DescriptorSets& sets);

  // Writes the object's creation, its parents' and its present state, unless the trace has them.
  void include(Object& object);
  void include(const References& references);

  // A call that the program makes now.
  void call(const Retained& call);
  void created(Retained& call, std::span<const ObjectRef> objects);
  void placed(Resource& resource);
  void addressed(Object& object);
  void grouped(Pipeline& pipeline);
  // Writes what the structure was built from, unless the trace has that or the build itself.
  void store(Structure& structure);

  template <class Event>
  void event(const Event& event) {
    writer_.append(api::Record::of(event));
  }
  // Said once, however often it is asked.
  void note(const std::string& text);

  void missing(const Resource& resource) { event(api::TraceMissingContents{resource.type, resource.id}); }

  // With its bytes as the content, or else as their hashes.
  void check(const Resource& resource, api::TraceEvidence evidence, const VkImageSubresource& subresource,
             uint64_t offset, ByteSpan bytes, bool withContent);

  trace::Writer& writer() { return writer_; }

 private:
  template <class Call>
  void setup(const Call& call) {
    writer_.append(api::Record::of(call, api::CallId::TraceSetup));
  }
  void describe(const Device& device);
  void restoreState(Object& object);

  trace::Writer writer_;
  const state::DescriptorSets& sets_;
  uint32_t serial_;
  uint64_t moduleLoads_ = 0;
  std::set<std::string> notes_;
};

// For a note: its debug name in quotes, else what the model will call it.
std::string nameForNote(const Resource& resource);

}  // namespace vkscope::capture
