// The driver's objects that stand in for the trace's. Each is created when it is first needed.
#pragma once

#include "replay/engine/address_table.h"
#include "replay/engine/creation.h"
#include "replay/engine/edited_trace.h"
#include "replay/engine/memory.h"
#include "replay/engine/shader_code.h"
#include "replay/engine/structures.h"

namespace vkscope::engine {

class LiveObjects;

// The trace's pipelines and shader objects, made again from rewritten SPIR-V as each is first needed. They last as long
// as this does, so a probe that is kept compiles once. The device must be idle when it is destroyed.
class ShaderVariant {
 public:
  // For a variant that changes more than code.
  class Reshaper {
   public:
    virtual ~Reshaper() = default;
    // A call, with the trace's ids, that creates just this object; or none, to leave the object as the program made it.
    virtual api::Record describe(const state::Object& object) = 0;
    // That call, with the driver's handles, just before it is made.
    virtual void change(api::RecordCopy& creation) = 0;
  };

  // The flags are added to those of each pipeline and library.
  ShaderVariant(LiveObjects& objects, Rewrite rewrite, VkPipelineCreateFlags flags = 0, Reshaper* reshaper = nullptr)
      : objects_(objects), rewrite_(std::move(rewrite)), flags_(flags), reshaper_(reshaper) {}
  ShaderVariant(const ShaderVariant&) = delete;
  ShaderVariant& operator=(const ShaderVariant&) = delete;
  ~ShaderVariant();

 private:
  friend class LiveObjects;

  LiveObjects& objects_;
  Rewrite rewrite_;
  VkPipelineCreateFlags flags_;
  Reshaper* reshaper_;
  // By the incompatible render pass that they were made for; zero for none.
  std::map<uint64_t, std::unordered_map<api::Id, uint64_t>> handles_;
};

class LiveObjects final : public api::Translator {
 public:
  LiveObjects(const model::Model& model, ReplayDevice& device, Activity& activity)
      : model_(model), device_(device), activity_(activity), memory_(model, device) {}

  template <class Handle>
  Handle get(VkObjectType type, api::Id id) {
    return api::handleOf<Handle>(obtain(type, id));
  }
  // The render pass, changed so that a stop in that subpass can be read: it stores every attachment, and no later
  // subpass resolves into one that is in use by then. If that makes it incompatible, framebuffers and graphics
  // pipelines are replaced to match, until `endCutShort`.
  struct Variant {
    VkRenderPass renderPass;
    bool incompatible;
  };
  Variant beginCutShort(api::Id renderPass, uint32_t subpass);
  void endCutShort() { cutShort_ = nullptr; }
  // While one lives, pipelines, modules and shader objects are the variant's. Null leaves them the program's.
  class Using {
   public:
    Using(LiveObjects& objects, ShaderVariant* variant)
        : objects_(objects), before_(std::exchange(objects.shaders_, variant)) {}
    Using(const Using&) = delete;
    Using& operator=(const Using&) = delete;
    ~Using() { objects_.shaders_ = before_; }

   private:
    LiveObjects& objects_;
    ShaderVariant* before_;
  };
  // Command buffers become null: the caller supplies its own.
  uint64_t translate(VkObjectType type, uint64_t id, const api::Member& member) override;

  // The capture's addresses in the step that begins at this node, and this replay's for one of those objects.
  const state::Addresses& addressesAt(model::NodeIndex node) { return addresses_.at(device_.captured.id, node); }
  uint64_t addressOf(api::Id object);
  // Between recording that step's commands, which creates their shaders, and running them.
  void updateAddressTable(model::NodeIndex node);
  AddressTable& addressTable() { return table_; }
  const AddressTable& addressTable() const { return table_; }

  // A buffer with an address, for commands that are being recorded. Drop them all once those are complete.
  const device::OwnBuffer& temporary(uint64_t size, VkBufferUsageFlags usage, device::OwnBuffer::Place place);
  void dropTemporaries() { temporaries_.clear(); }

  // From now on objects are as it describes them; with null, as the trace does. The device must be idle, and resources
  // may lose their contents.
  void follow(const std::shared_ptr<const EditedTrace>& edited);
  const state::Objects& described() const { return edited_ ? static_cast<const state::Objects&>(*edited_) : model_; }

  // Destroys all that depends on memory, and keeps what is costly to make: pipelines and their parts.
  void dropResources();
  Memory& memory() { return memory_; }
  const Memory& memory() const { return memory_; }

 private:
  friend class ShaderVariant;

  struct Pool {
    VkDescriptorPool handle = VK_NULL_HANDLE;
    uint32_t capacity = 0;
    uint32_t left = 0;
  };

  struct CutShort {
    uint64_t renderPass = 0;
    bool incompatible = false;
    std::unordered_map<api::Id, uint64_t> handles;
  };

  uint64_t obtain(VkObjectType type, api::Id id);
  void create(const state::Object& object, std::unordered_map<api::Id, uint64_t>& handles);
  std::span<const uint64_t> invoke(const state::Object& object, const api::RecordCopy& call);
  void forgetObjectsOf(const EditedTrace& edited);
  VkDescriptorSet allocateSet(api::Id id);
  void renew(Pool& pool, const state::Objects::SetLayout& layout);

  const model::Model& model_;
  ReplayDevice& device_;
  Activity& activity_;
  std::shared_ptr<const EditedTrace> edited_;
  Memory memory_;
  Structures structures_{model_, device_};
  model::AddressCursor addresses_{model_.addressChanges()};
  AddressTable table_{device_, addresses_.peak()};
  std::optional<size_t> tableRevision_;
  std::list<device::OwnBuffer> temporaries_;
  std::unordered_map<api::Id, uint64_t> handles_;
  std::map<std::pair<api::Id, uint32_t>, CutShort> variants_;
  CutShort* cutShort_ = nullptr;
  ShaderVariant* shaders_ = nullptr;
  // The program's pools are reset and reused, while every set here stays. By layout and variable count.
  std::map<std::pair<api::Id, uint32_t>, Pool> pools_;
  std::vector<VkDescriptorPool> everyPool_;
};

}  // namespace vkscope::engine
