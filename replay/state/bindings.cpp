#include "replay/state/bindings.h"

#include "replay/api/structures.h"
#include "replay/state/set_binds.h"

namespace vkscope::state {
namespace {

using api::idOf;
using api::items;

constexpr size_t kLargeArray = 16;

void describeDescriptor(VkDescriptorType type, const spirv::BindingUse& use, How& how) {
  if (isStorage(type)) {
    how.use = Use::Storage;
    how.blind = !use.readable;
    how.mask = (use.readable ? VK_ACCESS_2_SHADER_STORAGE_READ_BIT : 0) |
               (use.writable ? VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT : 0);
    if (!how.mask) how.stages = 0;
  } else if (api::classOf(type) == api::DescriptorClass::Buffer) {
    how.use = Use::Uniform;
    how.mask = VK_ACCESS_2_UNIFORM_READ_BIT;
  } else if (type == VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT) {
    how.use = Use::Input;
    how.mask = VK_ACCESS_2_INPUT_ATTACHMENT_READ_BIT;
  } else if (type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) {
    how.use = Use::Structure;
    how.mask = VK_ACCESS_2_ACCELERATION_STRUCTURE_READ_BIT_KHR;
  } else {
    how.use = Use::Sampled;
    how.mask = VK_ACCESS_2_SHADER_SAMPLED_READ_BIT;
  }
}

}  // namespace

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

std::vector<Bindings::BindPoint*> Bindings::pointsOf(VkShaderStageFlags stages) {
  std::vector<BindPoint*> points;
  for (const VkPipelineBindPoint point : bindPointsOf(stages)) points.push_back(&points_[point]);
  return points;
}

template <class Arguments>
void Bindings::bindSets(BindPoint& point, const Arguments& arguments) {
  forEachBoundSet(objects_, arguments, [&](uint32_t number, Id set, std::span<const uint32_t> offsets) {
    BoundSet& bound = point.sets[number];
    bound.id = set;
    bound.pushed = {};
    bound.dynamicOffsets.assign(offsets.begin(), offsets.end());
  });
}

template <class Arguments>
void Bindings::push(BindPoint& point, const Arguments& arguments) {
  const VkDescriptorSetLayoutCreateInfo* layout = objects_.setLayout(arguments.layout, arguments.set);
  if (!layout) return;
  BoundSet& bound = point.sets[arguments.set];
  DescriptorSet fresh(*layout);
  if (bound.id || !sameShape(fresh, bound.pushed)) bound = {.pushed = std::move(fresh)};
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
  } else if (const auto* input = command.get<api::CmdSetVertexInputEXT>()) {
    dynamicVertexBindings_.emplace();
    for (const auto& each : items(input->pVertexAttributeDescriptions, input->vertexAttributeDescriptionCount))
      dynamicVertexBindings_->push_back(each.binding);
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
    // In the order of Fixed.
    static constexpr How kHows[] = {
        {Use::Vertex, VK_PIPELINE_STAGE_2_VERTEX_ATTRIBUTE_INPUT_BIT, VK_ACCESS_2_VERTEX_ATTRIBUTE_READ_BIT},
        {Use::Index, VK_PIPELINE_STAGE_2_INDEX_INPUT_BIT, VK_ACCESS_2_INDEX_READ_BIT},
        {Use::Feedback, VK_PIPELINE_STAGE_2_TRANSFORM_FEEDBACK_BIT_EXT, VK_ACCESS_2_TRANSFORM_FEEDBACK_WRITE_BIT_EXT,
         true},
        {Use::Predicate, VK_PIPELINE_STAGE_2_CONDITIONAL_RENDERING_BIT_EXT,
         VK_ACCESS_2_CONDITIONAL_RENDERING_READ_BIT_EXT}};
    Access& access = fixed_[{use, slot}];
    access = {use == Fixed::Feedback ? Access::Kind::Write : Access::Kind::Read, idOf(buffer), bytes};
    access.how = kHows[static_cast<size_t>(use)];
    access.how.binding = slot;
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
  const BindPoint& point = points_[bindPointOf(action)];
  const auto feedsNothing = [&](uint32_t binding) {
    const auto pipeline = point.shaders.find(0);
    const ShaderUse* use = pipeline == point.shaders.end() ? nullptr : &shaders_.of(objects_, pipeline->second);
    const auto& fed = use && use->vertexBindings ? use->vertexBindings : dynamicVertexBindings_;
    return fed && std::ranges::find(*fed, binding) == fed->end();
  };
  for (const auto& [slot, access] : fixed_) {
    if (!access.resource || !uses(action, slot.first)) continue;
    Access used = access;
    if (slot.first == Fixed::Vertex && feedsNothing(slot.second))
      used.how = {.use = Use::Vertex, .blind = true, .binding = slot.second};
    sink(used);
  }
  // A clear inside a render pass obeys the predicate, and runs no shader.
  if (api::callOf(action).role == api::Role::Transfer) return;

  for (const auto& [stage, shader] : point.shaders) {
    const ShaderUse& use = shaders_.of(objects_, shader);
    reportAddressed(use, sink);
    if (use.unknown)
      for (const auto& [number, bound] : point.sets) report(bound, {{number, 0, true}, use.stages}, true, sink);
    for (const StagedBinding& binding : use.staged)
      if (const auto bound = point.sets.find(binding.set); bound != point.sets.end())
        report(bound->second, binding, false, sink);
  }
}

void Bindings::reportAddressed(const ShaderUse& use, const AccessSink& sink) {
  usedDeviceAddresses_ |= use.usesDeviceAddresses || use.usesStructureAddresses;
  const bool writes = use.writesDeviceAddresses || use.unknown;
  How how{.use = Use::Address,
          .stages = use.addressStages,
          .mask = VK_ACCESS_2_SHADER_STORAGE_READ_BIT | (writes ? VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT : 0),
          .unproven = true};
  // No set has the id zero.
  if (sighting_ && sighting_->hasAddresses) {
    if (use.usesDeviceAddresses) reportSeenAddresses(use, sink);
  } else if (writes || (use.usesDeviceAddresses && reportedArrays_.emplace(0, 0, how.stages, nullptr).second)) {
    for (const auto& [buffer, range] : addresses_.buffers())
      sink({.kind = writes ? Access::Kind::Write : Access::Kind::Read, .resource = buffer, .how = how});
  }
  if (!use.usesStructureAddresses) return;
  how.use = Use::Structure;
  how.mask = VK_ACCESS_2_ACCELERATION_STRUCTURE_READ_BIT_KHR;
  for (const auto& [structure, address] : addresses_.structures())
    sink({.kind = Access::Kind::Read, .resource = structure, .how = how});
}

void Bindings::reportSeenAddresses(const ShaderUse& use, const AccessSink& sink) {
  if (!use.writesDeviceAddresses && !reportedArrays_.emplace(0, 0, use.addressStages, sighting_).second) return;
  for (const auto& [buffer, bytes, written] : sighting_->extents) {
    if (written && !use.writesDeviceAddresses) continue;
    sink({.kind = written ? Access::Kind::Write : Access::Kind::Read,
          .resource = buffer,
          .bytes = bytes,
          .how = {.use = Use::Address,
                  .stages = use.addressStages,
                  .mask = written ? VK_ACCESS_2_SHADER_STORAGE_WRITE_BIT : VK_ACCESS_2_SHADER_STORAGE_READ_BIT,
                  .blind = written}});
  }
}

const Sighting::Array* Bindings::seenAt(uint32_t set, uint32_t binding) const {
  if (!sighting_) return nullptr;
  const auto found = std::ranges::find_if(
      sighting_->arrays, [&](const Sighting::Array& each) { return each.set == set && each.binding == binding; });
  return found == sighting_->arrays.end() ? nullptr : &*found;
}

std::vector<Id> Bindings::shadersOf(api::CallId action) {
  std::vector<Id> shaders;
  for (const auto& [stage, shader] : points_[bindPointOf(action)].shaders)
    if (shader) shaders.push_back(shader);
  return shaders;
}

Bindings::Array Bindings::arrayAt(api::CallId action, uint32_t set, uint32_t number) {
  const BoundSet& bound = points_[bindPointOf(action)].sets[set];
  const DescriptorSet* contents = bound.id ? sets_.find(bound.id) : &bound.pushed;
  Array array{.identity = {bound.id}};
  if (!contents) return array;
  for (const DescriptorSet::Binding& binding : contents->bindings()) {
    if (binding.number != number) continue;
    array.elements = static_cast<uint32_t>(binding.slots.size());
    if (isDynamic(binding.type)) std::ranges::copy(bound.dynamicOffsets, std::back_inserter(array.identity));
    if (bound.id) continue;
    for (const Descriptor& slot : binding.slots)
      for (const uint64_t part : {slot.target, slot.offset, slot.size}) array.identity.push_back(part);
  }
  return array;
}

void Bindings::report(const BoundSet& bound, const StagedBinding& use, bool every, const AccessSink& sink) {
  const DescriptorSet* set = bound.id ? sets_.find(bound.id) : &bound.pushed;
  if (!set) return;
  size_t nextDynamic = 0;
  for (const DescriptorSet::Binding& binding : set->bindings()) {
    const size_t firstDynamic = nextDynamic;
    if (isDynamic(binding.type)) nextDynamic += binding.count;
    if (!every && use.binding != binding.number) continue;
    const Sighting::Array* seen = every ? nullptr : seenAt(use.set, binding.number);
    const bool onlyRead = !use.writable || (seen && seen->written.empty()) ||
                          !(isStorage(binding.type) || binding.type == VK_DESCRIPTOR_TYPE_MUTABLE_EXT);
    if (onlyRead && use.readable && bound.id && !isDynamic(binding.type) && binding.slots.size() >= kLargeArray &&
        !reportedArrays_.emplace(bound.id, binding.number, use.stages, seen).second)
      continue;
    How how{.stages = use.stages,
            .unproven = every || (binding.count > 1 && !(seen && seen->exact)),
            .set = use.set,
            .binding = binding.number};
    const auto reportElement = [&](uint32_t element, const StagedBinding& as) {
      const size_t dynamic = firstDynamic + element;
      const bool offset = isDynamic(binding.type) && dynamic < bound.dynamicOffsets.size();
      how.element = element;
      if (element < binding.slots.size())
        report(binding.slots[element], as, how, offset ? bound.dynamicOffsets[dynamic] : 0, sink);
    };
    if (!seen || binding.count == 1) {
      for (uint32_t element = 0; element < binding.slots.size(); ++element) reportElement(element, use);
      continue;
    }
    std::vector<uint32_t> reached;
    std::ranges::set_union(seen->read, seen->written, std::back_inserter(reached));
    for (const uint32_t element : reached) {
      const bool read = std::ranges::binary_search(seen->read, element);
      StagedBinding as = use;
      as.readable = use.readable && read;
      as.writable = use.writable && std::ranges::binary_search(seen->written, element);
      if (read || as.writable) reportElement(element, as);
    }
  }
}

void Bindings::report(const Descriptor& descriptor, const StagedBinding& use, How how, uint64_t dynamicOffset,
                      const AccessSink& sink) const {
  if (!descriptor.target) return;
  describeDescriptor(descriptor.type, use, how);
  Access access{.kind = use.writable && isStorage(descriptor.type) ? Access::Kind::Write : Access::Kind::Read,
                .resource = descriptor.target,
                .how = how};
  if (api::classOf(descriptor.type) == api::DescriptorClass::Buffer) {
    access.bytes = {descriptor.offset + dynamicOffset, descriptor.size};
  } else if (const VkImageViewCreateInfo* view = objects_.imageView(descriptor.target)) {
    access.resource = idOf(view->image);
    access.range = view->subresourceRange;
  } else if (const auto* texels = objects_.infoOf<api::CreateBufferView>(descriptor.target)) {
    access.resource = idOf(texels->buffer);
    access.bytes = {texels->offset, texels->range};
  } else if (descriptor.type != VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) {
    return;
  }
  sink(access);
}

}  // namespace vkscope::state
