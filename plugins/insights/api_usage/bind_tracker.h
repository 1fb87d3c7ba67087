// Follows the binds, pushes and dynamic state of one command buffer, to tell which change nothing or serve nothing.
#pragma once

#include "plugins/insights/api_usage/layout_compatibility.h"
#include "replay/model/tree.h"
#include "replay/state/shaders.h"

namespace vkscope::plugins::insights {

struct Bind {
  // A redundant bind counts as never made, so all that are redundant or unused can be dropped together.
  enum class Fate : uint8_t { Unused, Used, Redundant };

  model::NodeIndex node = model::kRoot;
  api::Id object = 0;  // The first pipeline, shader, set or buffer that it binds.
  Fate fate = Fate::Unused;
};

// In doubt a bind is neither redundant nor unused. The objects must outlive it.
class BindTracker {
 public:
  explicit BindTracker(const state::Objects& objects) : objects_(objects), layouts_(objects) {}

  // Any command but a draw or a dispatch.
  void follow(model::NodeIndex node, const api::Record& call);
  // A draw or a dispatch.
  void consume(api::CallId action);
  // What is bound stays, and to bind it again is not redundant.
  void forgetValues() { ++epoch_; }
  // Ends the command buffer, and gives its binds in order.
  std::vector<Bind> finish();

 private:
  enum class Kind : uint8_t { Pipeline, Shader, Set, Constants, Vertices, Indices, State };
  struct Key {
    Kind kind{};
    uint32_t group = 0;  // A bind point, or a dynamic state.
    uint32_t index = 0;

    auto operator<=>(const Key&) const = default;
  };
  struct Slot {
    uint64_t epoch = 0;  // Its value is known in that one only.
    api::Record setter;
    std::optional<size_t> waiting;  // The bind that filled it, until a command consumes it.
    api::Id object = 0;
    api::Id layout = 0;
    std::span<const uint32_t> offsets;
  };
  using Slots = std::map<Key, Slot>;

  bool followBind(const api::Record& call);
  void bindPipeline(const api::Record& call);
  void unbindPipelines(VkShaderStageFlags stages);
  template <class Arguments>
  void bindSets(VkPipelineBindPoint point, const Arguments& arguments);
  void pushSet(VkPipelineBindPoint point, api::Id layout, uint32_t set);
  void disturbSets(VkPipelineBindPoint point, api::Id layout, uint32_t set);
  void bindVertices(const api::Record& call, uint32_t first, std::span<const VkBuffer> buffers);
  void forgetStrides();
  void pushConstants(const api::Record& call);
  void setState(const api::Record& call, VkDynamicState state);
  void changedState(VkDynamicState state);

  // Of the slots from `first` on that `indices` has a bit for. False when the call is redundant.
  bool set(const api::Record& call, Key first, uint64_t indices, api::Id object = 0);
  void fill(const Key& key, Slot value);
  void use(Slot& slot);
  void useAll();
  template <class Visit>
  void forEach(Kind kind, std::optional<uint32_t> group, const Visit& visit);

  const state::Objects& objects_;
  LayoutCompatibility layouts_;
  state::ShaderUses shaders_;
  model::NodeIndex node_ = model::kRoot;
  uint64_t epoch_ = 1;
  Slots slots_;
  std::vector<Slots::value_type*> waiting_;
  std::vector<Bind> binds_;
};

}  // namespace vkscope::plugins::insights
