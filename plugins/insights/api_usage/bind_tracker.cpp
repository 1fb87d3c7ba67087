#include "plugins/insights/api_usage/bind_tracker.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "replay/api/structures.h"
#include "replay/model/dynamic_state.h"
#include "replay/model/setters.h"
#include "replay/state/bindings.h"

namespace vkscope::plugins::insights {
namespace {

using api::CallId;
using api::Id;
using api::idOf;
using api::items;

constexpr VkPipelineBindPoint kGraphics = VK_PIPELINE_BIND_POINT_GRAPHICS;
constexpr VkDynamicState kStrides = VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE;
constexpr uint32_t kMostSlots = 64;

uint64_t lowBits(uint64_t count) { return count < kMostSlots ? (uint64_t{1} << count) - 1 : UINT64_MAX; }

const uint8_t* placeOf(const api::Record& call, const api::Member& member) {
  return static_cast<const uint8_t*>(call.arguments) + member.offset;
}

ByteSpan valueOf(const api::Record& call, const api::Member& member) {
  if (member.form != api::Form::Pointer) return {placeOf(call, member), member.size};
  const api::Frame frame{&api::argumentsOf(call.call), const_cast<void*>(call.arguments), nullptr, 0};
  const uint64_t count = member.evaluate ? member.evaluate(frame) : 1;
  return items(*reinterpret_cast<const uint8_t* const*>(placeOf(call, member)), count * api::typeOf(member).size);
}

// A record's padding is zero. Structures that point to more differ in their pointers, and so count as unlike.
bool haveSameArguments(const api::Record& a, const api::Record& b) {
  return a.call == b.call &&
         std::ranges::all_of(api::argumentsOf(a.call).members.subspan(1), [&](const api::Member& member) {
           return std::ranges::equal(valueOf(a, member), valueOf(b, member));
         });
}

// A state that is an array, or has two faces, is set in parts: the first, and a bit for each from there.
std::pair<uint32_t, uint64_t> partsSetBy(const api::Record& call) {
  const std::span<const api::Member> members = api::argumentsOf(call.call).members;
  const auto word = [&](size_t member) { return *reinterpret_cast<const uint32_t*>(placeOf(call, members[member])); };
  const std::string_view name = members[1].name;
  if (name == "faceMask") return {0, word(1)};
  if (name.starts_with("first")) return {word(1), lowBits(word(2))};
  return {0, 1};
}

bool setsStrides(const api::Record& call) {
  const auto* bind = call.get<api::CmdBindVertexBuffers2>();
  return bind && bind->pStrides;
}

bool has(std::span<const VkDynamicState> states, VkDynamicState state) {
  return std::ranges::find(states, state) != states.end();
}

size_t dynamicDescriptorsOf(const state::Objects& objects, VkDescriptorSet set) {
  size_t count = 0;
  if (const auto* layout = objects.layoutOfSet(idOf(set)).info)
    for (const VkDescriptorSetLayoutBinding& binding : items(layout->pBindings, layout->bindingCount))
      if (state::isDynamic(binding.descriptorType)) count += binding.descriptorCount;
  return count;
}

}  // namespace

template <class Visit>
void BindTracker::forEach(Kind kind, std::optional<uint32_t> group, const Visit& visit) {
  for (auto slot = slots_.lower_bound({kind, group.value_or(0)});
       slot != slots_.end() && slot->first.kind == kind && (!group || slot->first.group == *group); ++slot)
    visit(slot->first, slot->second);
}

template <class Arguments>
void BindTracker::bindSets(VkPipelineBindPoint point, const Arguments& arguments) {
  const auto sets = items(arguments.pDescriptorSets, arguments.descriptorSetCount);
  const Id layout = idOf(arguments.layout);
  const auto forEachSet = [&](const auto& visit) {
    auto offsets = items(arguments.pDynamicOffsets, arguments.dynamicOffsetCount);
    uint32_t number = arguments.firstSet;
    for (VkDescriptorSet each : sets) {
      const auto own =
          offsets.first(offsets.empty() ? 0 : std::min(dynamicDescriptorsOf(objects_, each), offsets.size()));
      offsets = offsets.subspan(own.size());
      visit(Key{Kind::Set, uint32_t(point), number++}, Slot{.object = idOf(each), .layout = layout, .offsets = own});
    }
  };
  if (sets.empty()) return;
  bool isRedundant = true;
  forEachSet([&](const Key& key, const Slot& value) {
    const Slot& bound = slots_[key];
    isRedundant = isRedundant && bound.epoch == epoch_ && bound.object == value.object &&
                  std::ranges::equal(bound.offsets, value.offsets) &&
                  layouts_.areCompatible(bound.layout, layout, key.index);
  });
  binds_.push_back({node_, idOf(sets[0]), isRedundant ? Bind::Fate::Redundant : Bind::Fate::Unused});
  if (isRedundant) return;
  disturbSets(point, layout, arguments.firstSet + arguments.descriptorSetCount - 1);
  forEachSet([&](const Key& key, const Slot& value) { fill(key, value); });
}

void BindTracker::follow(model::NodeIndex node, const api::Record& call) {
  node_ = node;
  if (followBind(call)) return;
  // These two need a pipeline, though they run none.
  if (call.call == CallId::CmdBeginTransformFeedbackEXT || call.call == CallId::CmdSetRayTracingPipelineStackSizeKHR)
    useAll();
  if (model::setsState(call.call)) forgetValues();
}

void BindTracker::useAll() {
  for (Slots::value_type* slot : std::exchange(waiting_, {})) use(slot->second);
}

bool BindTracker::followBind(const api::Record& call) {
  if (call.call == CallId::CmdBindPipeline) {
    bindPipeline(call);
  } else if (const auto* sets = call.get<api::CmdBindDescriptorSets>()) {
    bindSets(sets->pipelineBindPoint, *sets);
  } else if (const auto* pushed = call.get<api::CmdPushDescriptorSetKHR>()) {
    pushSet(pushed->pipelineBindPoint, idOf(pushed->layout), pushed->set);
  } else if (call.call == CallId::CmdPushConstants) {
    pushConstants(call);
  } else if (const auto* vertices = call.get<api::CmdBindVertexBuffers>()) {
    bindVertices(call, vertices->firstBinding, items(vertices->pBuffers, vertices->bindingCount));
  } else if (const auto* vertices2 = call.get<api::CmdBindVertexBuffers2>()) {
    bindVertices(call, vertices2->firstBinding, items(vertices2->pBuffers, vertices2->bindingCount));
  } else if (const auto* indices = call.get<api::CmdBindIndexBuffer>()) {
    set(call, {Kind::Indices}, 1, idOf(indices->buffer));
  } else if (const std::optional<VkDynamicState> state = model::stateSetBy(call.call)) {
    setState(call, *state);
#ifdef VK_KHR_maintenance5
  } else if (const auto* indices2 = call.get<api::CmdBindIndexBuffer2KHR>()) {
    set(call, {Kind::Indices}, 1, idOf(indices2->buffer));
#endif
#ifdef VK_KHR_maintenance6
  } else if (const auto* sets2 = call.get<api::CmdBindDescriptorSets2KHR>()) {
    const VkShaderStageFlags stages = sets2->pBindDescriptorSetsInfo->stageFlags;
    const bool computes = stages == VK_SHADER_STAGE_COMPUTE_BIT;
    if (!computes && (stages & ~VkShaderStageFlags{VK_SHADER_STAGE_ALL_GRAPHICS})) return false;
    bindSets(computes ? VK_PIPELINE_BIND_POINT_COMPUTE : kGraphics, *sets2->pBindDescriptorSetsInfo);
#endif
#ifdef VK_EXT_shader_object
  } else if (const auto* shaders = call.get<api::CmdBindShadersEXT>()) {
    VkShaderStageFlags stages = 0;
    for (const VkShaderStageFlagBits stage : items(shaders->pStages, shaders->stageCount)) stages |= stage;
    if (set(call, {Kind::Shader}, stages, shaders->pShaders && stages ? idOf(shaders->pShaders[0]) : 0))
      unbindPipelines(stages);
#endif
  } else {
    return false;
  }
  return true;
}

void BindTracker::bindPipeline(const api::Record& call) {
  const auto& bind = call.as<api::CmdBindPipeline>();
  if (!set(call, {Kind::Pipeline, uint32_t(bind.pipelineBindPoint)}, 1, idOf(bind.pipeline))) return;
  const auto forget = [](const Key&, Slot& slot) { slot.epoch = 0; };
  forEach(Kind::Shader, std::nullopt, forget);
  // Constants outlast a pipeline of another layout only in newer versions of the specification.
  forEach(Kind::Constants, std::nullopt, forget);
  if (bind.pipelineBindPoint != kGraphics) return;

  // Its static state takes the place of what commands have set.
  const auto dynamic =
      model::dynamicStatesOf(objects_, idOf(bind.pipeline)).value_or(std::span<const VkDynamicState>());
  forEach(Kind::State, std::nullopt, [&](const Key& key, Slot& slot) {
    if (!has(dynamic, VkDynamicState(key.group))) slot.epoch = 0;
  });
  if (!has(dynamic, kStrides)) forgetStrides();
}

void BindTracker::unbindPipelines(VkShaderStageFlags stages) {
  forEach(Kind::Pipeline, std::nullopt, [&](const Key& key, Slot& slot) {
    const bool computes = key.group == VK_PIPELINE_BIND_POINT_COMPUTE;
    if (!computes && key.group != kGraphics) return;
    constexpr VkShaderStageFlags kCompute = VK_SHADER_STAGE_COMPUTE_BIT;
    if (!(stages & (computes ? kCompute : ~kCompute))) return;
    use(slot);
    slot = {};
  });
}

// Pushes add up, so none is judged.
void BindTracker::pushSet(VkPipelineBindPoint point, Id layout, uint32_t set) {
  disturbSets(point, layout, set);
  slots_[{Kind::Set, uint32_t(point), set}] = {};
}

void BindTracker::disturbSets(VkPipelineBindPoint point, Id layout, uint32_t set) {
  forEach(Kind::Set, point, [&](const Key& key, Slot& slot) {
    if (slot.epoch == epoch_ && !layouts_.areCompatible(slot.layout, layout, std::min(key.index, set))) slot.epoch = 0;
  });
}

void BindTracker::bindVertices(const api::Record& call, uint32_t first, std::span<const VkBuffer> buffers) {
  // A bind with no strides leaves those of an earlier one in force.
  if (!setsStrides(call))
    forEach(Kind::Vertices, std::nullopt, [&](const Key&, Slot& slot) {
      if (setsStrides(slot.setter)) use(slot);
    });
  const Id object = buffers.empty() ? 0 : idOf(buffers[0]);
  if (set(call, {Kind::Vertices, 0, first}, lowBits(buffers.size()), object) && setsStrides(call))
    changedState(kStrides);
}

void BindTracker::forgetStrides() {
  forEach(Kind::Vertices, std::nullopt, [](const Key&, Slot& slot) {
    if (setsStrides(slot.setter)) slot.epoch = 0;
  });
}

// A slot is one range of some stages. Only the last push is surely in force, since ranges may overlap.
void BindTracker::pushConstants(const api::Record& call) {
  constexpr uint32_t kSizeBits = 16;
  const auto& push = call.as<api::CmdPushConstants>();
  const Key pushed{Kind::Constants, push.stageFlags, (push.offset << kSizeBits) | push.size};
  if (!set(call, pushed, 1)) return;
  forEach(Kind::Constants, std::nullopt, [&](const Key& key, Slot& slot) {
    if (key != pushed) slot.epoch = 0;
  });
}

void BindTracker::setState(const api::Record& call, VkDynamicState state) {
  const auto [first, parts] = partsSetBy(call);
  if (set(call, {Kind::State, uint32_t(state), first}, parts)) changedState(state);
}

void BindTracker::changedState(VkDynamicState state) {
  const VkDynamicState twin = model::twinOf(state);
  if (twin == kStrides) forgetStrides();
  if (twin != state) forEach(Kind::State, twin, [](const Key&, Slot& slot) { slot.epoch = 0; });
  // To bind the pipeline again would bring its static state back.
  Slot& pipeline = slots_[{Kind::Pipeline, kGraphics}];
  if (pipeline.epoch != epoch_) return;
  const auto dynamic = model::dynamicStatesOf(objects_, pipeline.object);
  if (!dynamic || !has(*dynamic, state)) pipeline.epoch = 0;
}

bool BindTracker::set(const api::Record& call, Key first, uint64_t indices, Id object) {
  const auto forEachKey = [&](const auto& visit) {
    for (uint64_t left = indices; left; left &= left - 1)
      visit(Key{first.kind, first.group, first.index + static_cast<uint32_t>(std::countr_zero(left))});
  };
  // Even a call for no attachments counts as having set its state.
  if (!indices) return true;
  bool isRedundant = true;
  forEachKey([&](const Key& key) {
    if (!isRedundant) return;
    const auto slot = slots_.find(key);
    isRedundant = slot != slots_.end() && slot->second.epoch == epoch_ && haveSameArguments(slot->second.setter, call);
  });
  binds_.push_back({node_, object, isRedundant ? Bind::Fate::Redundant : Bind::Fate::Unused});
  if (!isRedundant) forEachKey([&](const Key& key) { fill(key, {.setter = call, .object = object}); });
  return !isRedundant;
}

void BindTracker::fill(const Key& key, Slot value) {
  Slots::value_type& slot = *slots_.try_emplace(key).first;
  if (!slot.second.waiting) waiting_.push_back(&slot);
  value.epoch = epoch_;
  value.waiting = binds_.size() - 1;
  slot.second = value;
}

void BindTracker::use(Slot& slot) {
  if (slot.waiting) binds_[*slot.waiting].fate = Bind::Fate::Used;
  slot.waiting.reset();
}

void BindTracker::consume(CallId action) {
  const std::string_view name = api::callOf(action).name;
  if (name.starts_with("vkCmdExecuteGenerated")) {
    useAll();
    forgetValues();
  }
  if (waiting_.empty()) return;
  const VkPipelineBindPoint point = state::bindPointOf(action);
  const bool draws = point == kGraphics;
  // With shader objects there is none, and anything may be used.
  const Id pipeline = slots_[{Kind::Pipeline, uint32_t(point)}].object;

  const auto consumes = [&](const Key& key, const Slot& slot) {
    switch (key.kind) {
      case Kind::Pipeline: return key.group == uint32_t(point);
      case Kind::Shader: return !pipeline;
      case Kind::Constants: return true;
      case Kind::Indices: return draws && name.find("Indexed") != std::string_view::npos;
      case Kind::Set: {
        if (key.group != uint32_t(point)) return false;
        const state::ShaderUse& shaders = shaders_.of(objects_, pipeline);
        return !pipeline || shaders.unknown || std::ranges::count(shaders.bindings, key.index, &spirv::BindingUse::set);
      }
      case Kind::Vertices: {
        if (!draws || name.starts_with("vkCmdDrawMesh")) return false;
        const auto& fed = shaders_.of(objects_, pipeline).vertexBindings;
        return !fed || setsStrides(slot.setter) || std::ranges::count(*fed, key.index);
      }
      case Kind::State: {
        if (!draws) return false;
        const auto dynamic = model::dynamicStatesOf(objects_, pipeline);
        return !dynamic || has(*dynamic, VkDynamicState(key.group)) ||
               has(*dynamic, model::twinOf(VkDynamicState(key.group)));
      }
    }
    return true;
  };
  std::erase_if(waiting_, [&](Slots::value_type* slot) {
    if (slot->second.waiting && consumes(slot->first, slot->second)) use(slot->second);
    return !slot->second.waiting;
  });
}

std::vector<Bind> BindTracker::finish() {
  waiting_.clear();
  slots_.clear();
  return std::exchange(binds_, {});
}

}  // namespace vkscope::plugins::insights
