// What is bound while a command buffer runs, and so what each draw and dispatch may touch.
#pragma once

#include <map>
#include <set>
#include <tuple>

#include "replay/state/access.h"
#include "replay/state/addresses.h"
#include "replay/state/descriptor_set.h"
#include "replay/state/shaders.h"
#include "replay/state/sighting.h"

namespace vkscope::state {

VkPipelineBindPoint bindPointOf(api::CallId action);
// A shader can write through it.
bool isStorage(VkDescriptorType type);

// Its arguments must outlive it.
class Bindings {
 public:
  Bindings(const Objects& objects, const DescriptorSets& sets, ShaderUses& shaders, const Addresses& addresses)
      : objects_(objects), sets_(sets), shaders_(shaders), addresses_(addresses) {}

  const Addresses& addresses() const { return addresses_; }

  // False for a command that binds no shader, descriptor or buffer.
  bool apply(const api::Record& command);
  // A shader that follows device addresses may reach every object that has one. Those, and a large array, are
  // reported once until `forgetArrays` if they are only read.
  void accessesOfAction(api::CallId action, const AccessSink& sink);
  void forgetArrays() { reportedArrays_.clear(); }
  // The actions that follow report, of the arrays and addresses that the sighting covers, only what it has. Null for
  // none.
  void narrowTo(const Sighting* sighting) { sighting_ = sighting; }

  // The pipeline, or the shader objects, that the action would run.
  std::vector<Id> shadersOf(api::CallId action);
  struct Array {
    uint32_t elements = 0;           // Up to the last that is written.
    std::vector<uint64_t> identity;  // Within one batch, equal only for the same descriptors.
  };
  Array arrayAt(api::CallId action, uint32_t set, uint32_t number);

  // Some action so far ran a shader that follows device addresses.
  bool usedDeviceAddresses() const { return usedDeviceAddresses_; }

 private:
  struct BoundSet {
    Id id = 0;  // Zero for pushed descriptors.
    DescriptorSet pushed;
    std::vector<uint32_t> dynamicOffsets;
  };
  struct BindPoint {
    std::map<VkShaderStageFlags, Id> shaders;  // A pipeline stands alone, under no stage.
    std::map<uint32_t, BoundSet> sets;
  };

  enum class Fixed : uint8_t { Vertex, Index, Feedback, Predicate };

  bool applyFixed(const api::Record& command);
  bool uses(api::CallId action, Fixed buffer) const;
  std::vector<BindPoint*> pointsOf(VkShaderStageFlags stages);
  template <class Arguments>
  void bindSets(BindPoint& point, const Arguments& arguments);
  template <class Arguments>
  void push(BindPoint& point, const Arguments& arguments);
  void reportAddressed(const ShaderUse& use, const AccessSink& sink);
  void reportSeenAddresses(const ShaderUse& use, const AccessSink& sink);
  const Sighting::Array* seenAt(uint32_t set, uint32_t binding) const;
  // With `every`, all the set's bindings are used as `use` is.
  void report(const BoundSet& bound, const StagedBinding& use, bool every, const AccessSink& sink);
  void report(const Descriptor& descriptor, const StagedBinding& use, How how, uint64_t dynamicOffset,
              const AccessSink& sink) const;

  const Objects& objects_;
  const DescriptorSets& sets_;
  ShaderUses& shaders_;
  const Addresses& addresses_;
  std::map<VkPipelineBindPoint, BindPoint> points_;
  std::map<std::pair<Fixed, uint32_t>, Access> fixed_;  // Buffers that are bound with no descriptor.
  std::set<std::tuple<Id, uint32_t, VkPipelineStageFlags2, const void*>> reportedArrays_;  // With what was seen.
  std::optional<std::vector<uint32_t>> dynamicVertexBindings_;  // Those that feed an attribute.
  const Sighting* sighting_ = nullptr;
  bool feedbackActive_ = false;
  bool usedDeviceAddresses_ = false;
};

}  // namespace vkscope::state
