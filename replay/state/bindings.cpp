#include "replay/state/bindings.h"

#include "replay/api/structures.h"

namespace vkscope::state {
namespace {

using api::idOf;
using api::items;

constexpr size_t kLargeArray = 16;

bool isStorage(VkDescriptorType type) {
  return type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER || type == VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC ||
         type == VK_DESCRIPTOR_TYPE_STORAGE_IMAGE || type == VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER;
}

VkPipelineBindPoint bindPointOf(api::CallId action) {
  const api::Call& call = api::callOf(action);
  if (call.role == api::Role::Draw) return VK_PIPELINE_BIND_POINT_GRAPHICS;
  return std::string_view(call.name).starts_with("vkCmdTraceRays") ? VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR
                                                                   : VK_PIPELINE_BIND_POINT_COMPUTE;
}

}  // namespace

std::vector<Bindings::BindPoint*> Bindings::pointsOf(VkShaderStageFlags stages) {
  constexpr VkShaderStageFlags kGraphics =
      VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
  std::vector<BindPoint*> points;
  if (stages & kGraphics) points.push_back(&points_[VK_PIPELINE_BIND_POINT_GRAPHICS]);
  if (stages & VK_SHADER_STAGE_COMPUTE_BIT) points.push_back(&points_[VK_PIPELINE_BIND_POINT_COMPUTE]);
  if (stages & ~(kGraphics | VK_SHADER_STAGE_COMPUTE_BIT))
    points.push_back(&points_[VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR]);
  return points;
}

template <class Arguments>
void Bindings::bindSets(BindPoint& point, const Arguments& arguments) {
  auto offsets = items(arguments.pDynamicOffsets, arguments.dynamicOffsetCount);
  uint32_t number = arguments.firstSet;
  for (VkDescriptorSet set : items(arguments.pDescriptorSets, arguments.descriptorSetCount)) {
    size_t dynamic = 0;
    if (const auto* layout = offsets.empty() ? nullptr : objects_.layoutOfSet(idOf(set)).info)
      for (const VkDescriptorSetLayoutBinding& binding : items(layout->pBindings, layout->bindingCount))
        if (isDynamic(binding.descriptorType)) dynamic += binding.descriptorCount;
    const auto own = offsets.first(std::min(dynamic, offsets.size()));
    offsets = offsets.subspan(own.size());
    BoundSet& bound = point.sets[number++];
    bound.id = idOf(set);
    bound.pushed = {};
    bound.dynamicOffsets.assign(own.begin(), own.end());
  }
}

template <class Arguments>
void Bindings::push(BindPoint& point, const Arguments& arguments) {
  const VkDescriptorSetLayoutCreateInfo* layout = objects_.setLayout(arguments.layout, arguments.set);
  if (!layout) return;
  BoundSet& bound = point.sets[arguments.set];
  // Pushes add up only while the layout stays the same.
  DescriptorSet fresh(*layout);
  const auto shape = [](const DescriptorSet::Binding& each) { return std::tuple(each.number, each.type, each.count); };
  if (bound.id || !std::ranges::equal(fresh.bindings(), bound.pushed.bindings(), {}, shape, shape))
    bound = {.pushed = std::move(fresh)};
  for (const auto& write : items(arguments.pDescriptorWrites, arguments.descriptorWriteCount))
    bound.pushed.write(write);
}

bool Bindings::apply(const api::Record& command) {
  if (const auto* pipeline = command.get<api::CmdBindPipeline>()) {
    points_[pipeline->pipelineBindPoint].shaders = {{0, idOf(pipeline->pipeline)}};
  } else if (const auto* sets = command.get<api::CmdBindDescriptorSets>()) {
    bindSets(points_[sets->pipelineBindPoint], *sets);
  } else if (const auto* pushed = command.get<api::CmdPushDescriptorSetKHR>()) {
    push(points_[pushed->pipelineBindPoint], *pushed);
#ifdef VK_KHR_maintenance6
  } else if (const auto* sets2 = command.get<api::CmdBindDescriptorSets2KHR>()) {
    for (BindPoint* point : pointsOf(sets2->pBindDescriptorSetsInfo->stageFlags))
      bindSets(*point, *sets2->pBindDescriptorSetsInfo);
  } else if (const auto* pushed2 = command.get<api::CmdPushDescriptorSet2KHR>()) {
    for (BindPoint* point : pointsOf(pushed2->pPushDescriptorSetInfo->stageFlags))
      push(*point, *pushed2->pPushDescriptorSetInfo);
#endif
#ifdef VK_EXT_shader_object
  } else if (const auto* shaders = command.get<api::CmdBindShadersEXT>()) {
    for (uint32_t i = 0; i < shaders->stageCount; ++i) {
      for (BindPoint* point : pointsOf(shaders->pStages[i])) {
        point->shaders.erase(0);
        point->shaders[shaders->pStages[i]] = shaders->pShaders ? idOf(shaders->pShaders[i]) : 0;
      }
    }
#endif
  } else {
    return applyFixed(command);
  }
  return true;
}

bool Bindings::applyFixed(const api::Record& command) {
  const auto bind = [&](Fixed use, uint32_t slot, VkBuffer buffer, Range bytes) {
    fixed_[{use, slot}] = {use == Fixed::Feedback ? Access::Kind::Write : Access::Kind::Read, idOf(buffer), bytes};
  };
  const auto bindEach = [&](Fixed use, const auto& call, const VkDeviceSize* sizes) {
    for (uint32_t i = 0; i < call.bindingCount; ++i)
      bind(use, call.firstBinding + i, call.pBuffers[i], {call.pOffsets[i], sizes ? sizes[i] : VK_WHOLE_SIZE});
  };
  if (const auto* vertices = command.get<api::CmdBindVertexBuffers>()) {
    bindEach(Fixed::Vertex, *vertices, nullptr);
  } else if (const auto* vertices2 = command.get<api::CmdBindVertexBuffers2>()) {
    bindEach(Fixed::Vertex, *vertices2, vertices2->pSizes);
  } else if (const auto* feedback = command.get<api::CmdBindTransformFeedbackBuffersEXT>()) {
    bindEach(Fixed::Feedback, *feedback, feedback->pSizes);
  } else if (const auto* indices = command.get<api::CmdBindIndexBuffer>()) {
    bind(Fixed::Index, 0, indices->buffer, {indices->offset, VK_WHOLE_SIZE});
#ifdef VK_KHR_maintenance5
  } else if (const auto* indices2 = command.get<api::CmdBindIndexBuffer2KHR>()) {
    bind(Fixed::Index, 0, indices2->buffer, {indices2->offset, indices2->size});
#endif
  } else if (const auto* begin = command.get<api::CmdBeginConditionalRenderingEXT>()) {
    bind(Fixed::Predicate, 0, begin->pConditionalRenderingBegin->buffer,
         {begin->pConditionalRenderingBegin->offset, sizeof(uint32_t)});
  } else if (command.call == api::CallId::CmdEndConditionalRenderingEXT) {
    fixed_.erase({Fixed::Predicate, 0});
  } else {
    if (command.call == api::CallId::CmdBeginTransformFeedbackEXT) feedbackActive_ = true;
    if (command.call == api::CallId::CmdEndTransformFeedbackEXT) feedbackActive_ = false;
    return false;
  }
  return true;
}

bool Bindings::uses(api::CallId action, Fixed buffer) const {
  const api::Call& call = api::callOf(action);
  if (call.role != api::Role::Draw) return buffer == Fixed::Predicate;
  switch (buffer) {
    case Fixed::Vertex: return !std::string_view(call.name).starts_with("vkCmdDrawMesh");
    case Fixed::Index: return std::strstr(call.name, "Indexed") != nullptr;
    case Fixed::Feedback: return feedbackActive_;
    default: return true;
  }
}

void Bindings::accessesOfAction(api::CallId action, const AccessSink& sink) {
  for (const auto& [slot, access] : fixed_)
    if (access.resource && uses(action, slot.first)) sink(access);
  // A clear inside a render pass obeys the predicate, and runs no shader.
  if (api::callOf(action).role == api::Role::Transfer) return;

  const BindPoint& point = points_[bindPointOf(action)];
  for (const auto& [stage, shader] : point.shaders) {
    const ShaderUse& use = shaders_.of(objects_, shader);
    reportAddressed(use, sink);
    if (use.unknown)
      for (const auto& [number, bound] : point.sets) report(bound, nullptr, sink);
    for (const spirv::BindingUse& binding : use.bindings)
      if (const auto bound = point.sets.find(binding.set); bound != point.sets.end())
        report(bound->second, &binding, sink);
  }
}

void Bindings::reportAddressed(const ShaderUse& use, const AccessSink& sink) {
  // No set has the id zero.
  constexpr std::pair<Id, uint32_t> kEveryBuffer{0, 0};
  usedDeviceAddresses_ |= use.usesDeviceAddresses || use.usesStructureAddresses;
  const bool writes = use.writesDeviceAddresses || use.unknown;
  if (writes || (use.usesDeviceAddresses && reportedArrays_.insert(kEveryBuffer).second))
    for (const auto& [buffer, range] : addresses_.buffers())
      sink({writes ? Access::Kind::Write : Access::Kind::Read, buffer});
  if (use.usesStructureAddresses)
    for (const auto& [structure, address] : addresses_.structures()) sink({Access::Kind::Read, structure});
}

void Bindings::report(const BoundSet& bound, const spirv::BindingUse* only, const AccessSink& sink) {
  const DescriptorSet* set = bound.id ? sets_.find(bound.id) : &bound.pushed;
  if (!set) return;
  size_t nextDynamic = 0;
  for (const DescriptorSet::Binding& binding : set->bindings()) {
    const size_t firstDynamic = nextDynamic;
    if (isDynamic(binding.type)) nextDynamic += binding.count;
    if (only && only->binding != binding.number) continue;
    const bool writable = !only || only->writable;
    const bool onlyRead = !writable || !(isStorage(binding.type) || binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT);
    if (onlyRead && bound.id && !isDynamic(binding.type) && binding.slots.size() >= kLargeArray &&
        !reportedArrays_.emplace(bound.id, binding.number).second)
      continue;
    for (size_t i = 0; i < binding.slots.size(); ++i) {
      const bool offset = isDynamic(binding.type) && firstDynamic + i < bound.dynamicOffsets.size();
      report(binding.slots[i], writable, offset ? bound.dynamicOffsets[firstDynamic + i] : 0, sink);
    }
  }
}

void Bindings::report(const Descriptor& descriptor, bool writable, uint64_t dynamicOffset,
                      const AccessSink& sink) const {
  if (!descriptor.target) return;
  const Access::Kind kind = writable && isStorage(descriptor.type) ? Access::Kind::Write : Access::Kind::Read;
  if (api::classOf(descriptor.type) == api::DescriptorClass::Buffer) {
    sink({kind, descriptor.target, {descriptor.offset + dynamicOffset, descriptor.size}});
  } else if (const VkImageViewCreateInfo* view = objects_.imageView(descriptor.target)) {
    sink({.kind = kind, .resource = idOf(view->image), .range = view->subresourceRange});
  } else if (const auto* texels = objects_.infoOf<api::CreateBufferView>(descriptor.target)) {
    sink({kind, idOf(texels->buffer), {texels->offset, texels->range}});
  } else if (descriptor.type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) {
    sink({Access::Kind::Read, descriptor.target});
  }
}

}  // namespace vkscope::state
