// What a trace says, with no device: its objects, its resources, its command tree and the steps that replay it.
#pragma once

#include <memory>
#include <string>
#include <unordered_map>
#include <vector>

#include "replay/model/address_history.h"
#include "replay/model/steps.h"
#include "replay/model/tree.h"
#include "replay/state/objects.h"
#include "replay/trace/reader.h"

namespace vkscope::model {

using api::Id;

// A buffer or an image that existed at some time in the trace.
struct Resource {
  enum class Type : uint8_t { Buffer, Texture, Attachment };

  Id id = 0;
  Id device = 0;
  Type type = Type::Buffer;
  const VkBufferCreateInfo* buffer = nullptr;  // One of the two is set.
  const VkImageCreateInfo* image = nullptr;
  Id memory = 0;  // Zero for a swapchain image, and for a resource that was never bound.
  uint64_t offset = 0;
  uint64_t bytes = 0;  // What the driver asked for; for a swapchain image, its packed texels.
  bool swapchain = false;
  bool lacksContents = false;  // The work may need earlier contents that the trace does not have.
  // The calls in the tree that created it, and that destroyed it or its memory; kRoot for one that is outside the
  // trace.
  NodeIndex created = kRoot;
  NodeIndex destroyed = kRoot;
  bool used = false;  // The captured work can reach it, so the trace has its contents.
};

struct CapturedDevice {
  Id id = 0;
  std::string name;    // "llvmpipe (LLVM 23.1.3, 256 bits)"
  std::string driver;  // "llvmpipe Mesa 26.2.3"
  const api::TraceDevice* description = nullptr;
  const VkDeviceCreateInfo* createInfo = nullptr;
};

struct StackFrame {
  std::string function;  // Each is empty when the program's files did not tell.
  std::string file;
  std::string module;
  uint32_t line = 0;
  bool inProject = false;  // It has a source file, and is not the system's or the C++ library's.
};

struct Counts {
  uint64_t frames = 0;  // Those that end in the trace: zero for a program that never presents.
  uint64_t submits = 0;
  uint64_t commandBuffers = 0;  // Each execution counts, of secondaries too.
  uint64_t renderPasses = 0;
  uint64_t computePasses = 0;
  uint64_t transferPasses = 0;
  uint64_t draws = 0;  // Commands: a multi-draw is one.
  uint64_t dispatches = 0;
  uint64_t transfers = 0;
};

// Immutable once open, and safe to read from several threads.
class Model final : public state::Objects {
 public:
  // Fails with a message that names the file and says why it is not a trace that this build can read.
  explicit Model(File file);
  Model(const Model&) = delete;
  Model& operator=(const Model&) = delete;

  const trace::Reader& reader() const { return reader_; }
  const std::string& program() const { return program_; }  // Its command line.
  const std::string& scope() const { return scope_; }      // "frames 20-22"
  // The program died before the capture ended.
  bool cutShort() const { return cutShort_; }
  // What the trace lacks, in words for the user.
  const std::vector<std::string>& notes() const { return notes_; }

  // The extensions and features that the program was not shown, because a replay could not do them.
  const std::vector<std::string>& hidden() const { return hidden_; }

  // Those that the trace submits work to. There may be none.
  const std::vector<CapturedDevice>& devices() const { return devices_; }
  const Tree& tree() const { return tree_; }
  const Counts& counts() const { return counts_; }
  const std::vector<Step>& steps() const { return steps_; }
  const std::vector<Resource>& resources() const { return resources_; }
  const Resource* findResource(Id id) const;
  const state::Object* find(Id id) const override;
  const std::unordered_map<Id, state::Object>& objects() const { return objects_; }

  // The events that only the account of memory reads, in order.
  const std::vector<api::Record>& memoryEvents() const { return memoryEvents_; }
  // In order, for an AddressCursor.
  const std::vector<AddressChange>& addressChanges() const { return addressChanges_; }
  // Those that the program asked for, from group 0.
  ByteSpan groupHandlesOf(Id pipeline) const;

  // Where the program made the node's call, innermost first. Empty unless it was captured with --stacks.
  std::vector<StackFrame> stackOf(NodeIndex node) const;

  // "image12", "buffer7", "pipeline31": stable for a trace.
  std::string idText(Id id) const;
  // The last debug name that the program gave, else the id's text.
  std::string nameOf(Id id) const;
  // Empty when the program gave none.
  std::string debugName(Id id) const;

 private:
  friend class Importer;

  trace::Reader reader_;
  std::vector<Bytes> storage_;  // What the records point into.
  std::string program_;
  std::string scope_;
  bool cutShort_ = false;
  std::vector<std::string> notes_;
  std::vector<std::string> hidden_;
  std::vector<CapturedDevice> devices_;
  std::vector<api::Record> memoryEvents_;
  std::vector<AddressChange> addressChanges_;
  std::unordered_map<Id, ByteSpan> groupHandles_;
  std::unordered_map<Id, state::Object> objects_;
  std::unordered_map<Id, std::string> names_;
  std::vector<Resource> resources_;
  std::unordered_map<Id, size_t> resourceIndex_;
  std::unordered_map<const void*, const api::TraceCallSite*> callSites_;  // By a record's arguments.
  std::unordered_map<uint64_t, std::vector<StackFrame>> frames_;          // By address.
  std::vector<Step> steps_;
  Tree tree_;
  Counts counts_;
};

}  // namespace vkscope::model
