#include "replay/engine/live_objects.h"

#include "replay/api/structures.h"
#include "replay/state/descriptor_set.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using api::editItems;

constexpr uint32_t kLargestPool = 256;

// True when it had to remove a resolve.
template <class Call>
bool cutShort(const Call* call, const state::RenderPass& pass, uint32_t lastSubpass) {
  if (!call) return false;
  const auto& info = *call->pCreateInfo;
  for (auto& attachment : editItems(info.pAttachments, info.attachmentCount))
    attachment.storeOp = attachment.stencilStoreOp = VK_ATTACHMENT_STORE_OP_STORE;

  bool removed = false;
  const auto remove = [&](auto references) {
    for (auto& reference : references) {
      if (std::ranges::none_of(pass.attachments, [&](const state::Attachment& each) {
            return each.slot == reference.attachment && each.firstSubpass <= lastSubpass;
          }))
        continue;
      reference.attachment = VK_ATTACHMENT_UNUSED;
      removed = true;
    }
  };
  for (uint32_t later = lastSubpass + 1; later < info.subpassCount; ++later) {
    const auto& subpass = info.pSubpasses[later];
    remove(editItems(subpass.pResolveAttachments, subpass.colorAttachmentCount));
    if constexpr (requires { subpass.pNext; })
      if (const auto* depth = api::findChained<VkSubpassDescriptionDepthStencilResolve>(
              subpass.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE))
        remove(editItems(depth->pDepthStencilResolveAttachment, 1));
  }
  return removed;
}

// Pipelines that one call made are made one at a time, since the trace may use few of them.
template <class Call>
bool isolate(const state::Object& object, api::Translator& translator, api::RecordCopy& copy) {
  if (object.creation.call != Call::kId) return false;
  Call one = object.creation.as<Call>();
  one.createInfoCount = 1;
  one.pCreateInfos += object.index;
  copy.assign(api::Record::of(one), translator);
  return true;
}

template <class Call>
void addFlags(const api::RecordCopy& copy, VkPipelineCreateFlags flags) {
  const Call* call = copy.record().get<Call>();
  if (!call) return;
  for (auto& info : editItems(call->pCreateInfos, call->createInfoCount)) {
    info.flags |= flags;
#ifdef VK_KHR_maintenance5
    // Where the wider flags are given, a driver ignores the others.
    if (const auto* wide = api::findChained<VkPipelineCreateFlags2CreateInfoKHR>(
            info.pNext, VK_STRUCTURE_TYPE_PIPELINE_CREATE_FLAGS_2_CREATE_INFO_KHR))
      api::edit(wide->flags) |= flags;
#endif
  }
}

bool holdsCode(VkObjectType type) {
#ifdef VK_EXT_shader_object
  if (type == VK_OBJECT_TYPE_SHADER_EXT) return true;
#endif
  return type == VK_OBJECT_TYPE_PIPELINE || type == VK_OBJECT_TYPE_SHADER_MODULE;
}

}  // namespace

ShaderVariant::~ShaderVariant() {
  const ReplayDevice& device = objects_.device_;
  for (const auto& [renderPass, handles] : handles_) {
    for (const auto& [id, handle] : handles) {
      const state::Object* object = objects_.model_.find(id);
      const VkObjectType type = object ? object->type : VK_OBJECT_TYPE_UNKNOWN;
      if (type == VK_OBJECT_TYPE_PIPELINE)
        device.vk.call<api::DestroyPipeline>(device.handle, api::handleOf<VkPipeline>(handle), nullptr);
      if (type == VK_OBJECT_TYPE_SHADER_MODULE)
        device.vk.call<api::DestroyShaderModule>(device.handle, api::handleOf<VkShaderModule>(handle), nullptr);
#ifdef VK_EXT_shader_object
      if (type == VK_OBJECT_TYPE_SHADER_EXT)
        device.vk.call<api::DestroyShaderEXT>(device.handle, api::handleOf<VkShaderEXT>(handle), nullptr);
#endif
    }
  }
}

uint64_t LiveObjects::translate(VkObjectType type, uint64_t id, const api::Member& member) {
  if (type == VK_OBJECT_TYPE_DEVICE) return api::idOf(device_.handle);
  const bool unneeded = member.flags & (api::Member::kOutput | api::Member::kWeak);
  return unneeded || type == VK_OBJECT_TYPE_COMMAND_BUFFER || type == VK_OBJECT_TYPE_EVENT ? 0 : obtain(type, id);
}

uint64_t LiveObjects::obtain(VkObjectType type, api::Id id) {
  const state::Object* object = described().find(id);
  if (!object || object->type != type) model_.reader().damaged("it uses an object that it never creates");
  if (cutShort_ && cutShort_->incompatible && type == VK_OBJECT_TYPE_RENDER_PASS) return cutShort_->renderPass;
  const bool replaced =
      cutShort_ && cutShort_->incompatible &&
      (type == VK_OBJECT_TYPE_FRAMEBUFFER || object->creation.call == api::CallId::CreateGraphicsPipelines);
  auto& own = replaced ? cutShort_->handles : handles_;
  auto& handles = shaders_ && holdsCode(type) ? shaders_->handles_[replaced ? cutShort_->renderPass : 0] : own;
  if (const auto found = handles.find(id); found != handles.end()) return found->second;
  if (type == VK_OBJECT_TYPE_DESCRIPTOR_SET) return handles[id] = api::idOf(allocateSet(id));
  if (type == VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR) return handles[id] = api::idOf(structures_.create(id));
  create(*object, handles);
  return handles.at(id);
}

void LiveObjects::create(const state::Object& object, std::unordered_map<api::Id, uint64_t>& handles) {
  api::RecordCopy call;
  ShaderVariant::Reshaper* reshaper = shaders_ ? shaders_->reshaper_ : nullptr;
  const api::Record reshaped = reshaper ? reshaper->describe(object) : api::Record{};
  if (reshaped) call.assign(reshaped, *this);
  const bool alone = reshaped || isolate<api::CreateGraphicsPipelines>(object, *this, call) ||
                     isolate<api::CreateComputePipelines>(object, *this, call) ||
                     isolate<api::CreateRayTracingPipelinesKHR>(object, *this, call);
  if (!alone) call.assign(object.creation, *this);
  adaptCreation(call, device_);
  if (shaders_) {
    addFlags<api::CreateGraphicsPipelines>(call, shaders_->flags_);
    addFlags<api::CreateComputePipelines>(call, shaders_->flags_);
    addFlags<api::CreateRayTracingPipelinesKHR>(call, shaders_->flags_);
  }
  // The stack size that the program sets is right only for its own driver and code. Any other gets its default.
  if (const auto* rays = call.record().get<api::CreateRayTracingPipelinesKHR>();
      rays && (shaders_ || !device_.hasCapturesDriver()))
    for (auto& info : editItems(rays->pCreateInfos, rays->createInfoCount)) info.pDynamicState = nullptr;
  std::function<void(spirv::Module&)> probe;
  if (shaders_) probe = [&](spirv::Module& module) { shaders_->rewrite_(module, object.id); };
  const auto rewritten = rewriteShaders(call, table_, probe);
  if (reshaper && reshaped) reshaper->change(call);
  const std::span<const uint64_t> made = invoke(object, call);
  // These calls can succeed and make nothing.
  if (!made[alone ? 0 : object.index])
    fail(ErrorCode::Device,
         "the driver did not create {}: the program gave a binary or an identifier of another driver's in place of "
         "SPIR-V",
         model_.nameOf(object.id));
  if (const model::Resource* resource = model_.findResource(object.id))
    &object == model_.find(object.id) ? memory_.bind(*resource, made[0]) : memory_.bindApart(*resource, made[0]);
  const std::span<const uint64_t> ids = alone ? std::span(&object.id, 1) : api::outputsOf(object.creation).handles;
  for (size_t i = 0; i < ids.size(); ++i) handles[ids[i]] = made[i];
}

std::span<const uint64_t> LiveObjects::invoke(const state::Object& object, const api::RecordCopy& call) {
  const char* name = api::callOf(object.creation.call).name;
  if (!device_.vk.has(object.creation.call)) fail(ErrorCode::Device, "the device lacks {}", name);
  activity_.creating = object.id;
  const auto result = static_cast<VkResult>(device_.vk.invoke(call.record()));
  activity_.creating = 0;
  ++activity_.heartbeat;
  device::require(result, text("{} for {}", name, model_.nameOf(object.id)));
  return api::outputsOf(call.record()).handles;
}

LiveObjects::Variant LiveObjects::beginCutShort(api::Id renderPass, uint32_t subpass) {
  obtain(VK_OBJECT_TYPE_RENDER_PASS, renderPass);
  CutShort& variant = variants_[{renderPass, subpass}];
  if (!variant.renderPass) {
    const state::Object& object = *described().find(renderPass);
    const state::RenderPass pass = state::describeRenderPassObject(object.creation);
    api::RecordCopy call(object.creation, *this);
    adaptCreation(call, device_);
    variant.incompatible = cutShort(call.record().get<api::CreateRenderPass>(), pass, subpass) ||
                           cutShort(call.record().get<api::CreateRenderPass2>(), pass, subpass);
    variant.renderPass = invoke(object, call)[0];
  }
  cutShort_ = &variant;
  return {api::handleOf<VkRenderPass>(variant.renderPass), variant.incompatible};
}

VkDescriptorSet LiveObjects::allocateSet(api::Id id) {
  const state::Objects::SetLayout layout = model_.layoutOfSet(id);
  auto* const handle = get<VkDescriptorSetLayout>(VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, layout.id);
  Pool& pool = pools_[{layout.id, layout.variableCount}];
  if (!pool.left) renew(pool, layout);
  --pool.left;

  const VkDescriptorSetVariableDescriptorCountAllocateInfo variable{
      VK_STRUCTURE_TYPE_DESCRIPTOR_SET_VARIABLE_DESCRIPTOR_COUNT_ALLOCATE_INFO, nullptr, 1, &layout.variableCount};
  const VkDescriptorSetAllocateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
                                         layout.variableCount ? &variable : nullptr, pool.handle, 1, &handle};
  VkDescriptorSet set = VK_NULL_HANDLE;
  device::require(device_.vk.call<api::AllocateDescriptorSets>(device_.handle, &info, &set),
                  text("allocating {}", model_.nameOf(id)));
  return set;
}

void LiveObjects::renew(Pool& pool, const state::Objects::SetLayout& layout) {
  // A multi-planar image can take a descriptor for each plane.
  constexpr uint32_t kPlanes = 3;
  const uint32_t capacity = std::clamp(pool.capacity * 2, 1U, kLargestPool);
  std::vector<VkDescriptorPoolSize> sizes{{VK_DESCRIPTOR_TYPE_SAMPLER, 1}};
  VkDescriptorPoolInlineUniformBlockCreateInfo blocks{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_INLINE_UNIFORM_BLOCK_CREATE_INFO};
  const state::DescriptorSet shape(*layout.info, layout.variableCount);
  for (const state::DescriptorSet::Binding& binding : shape.bindings()) {
    const uint32_t each = binding.count * (binding.immutableSamplers.empty() ? 1 : kPlanes);
    if (each) sizes.push_back({binding.type, each * capacity});
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) blocks.maxInlineUniformBlockBindings += capacity;
  }
  VkDescriptorPoolCreateInfo info{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                  blocks.maxInlineUniformBlockBindings ? &blocks : nullptr,
                                  0,
                                  capacity,
                                  static_cast<uint32_t>(sizes.size()),
                                  sizes.data()};
  if (layout.info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_UPDATE_AFTER_BIND_POOL_BIT)
    info.flags |= VK_DESCRIPTOR_POOL_CREATE_UPDATE_AFTER_BIND_BIT;
  if (layout.info->flags & VK_DESCRIPTOR_SET_LAYOUT_CREATE_HOST_ONLY_POOL_BIT_EXT)
    info.flags |= VK_DESCRIPTOR_POOL_CREATE_HOST_ONLY_BIT_EXT;
  device::require(device_.vk.call<api::CreateDescriptorPool>(device_.handle, &info, nullptr, &pool.handle),
                  "creating a descriptor pool");
  pool.left = pool.capacity = capacity;
  everyPool_.push_back(pool.handle);
}

uint64_t LiveObjects::addressOf(api::Id object) {
  if (model_.buffer(object))
    return device::OwnBuffer::addressOf(device_.on(), get<VkBuffer>(VK_OBJECT_TYPE_BUFFER, object));
  const VkAccelerationStructureDeviceAddressInfoKHR info{
      VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr,
      get<VkAccelerationStructureKHR>(VK_OBJECT_TYPE_ACCELERATION_STRUCTURE_KHR, object)};
  return device_.vk.call<api::GetAccelerationStructureDeviceAddressKHR>(device_.handle, &info);
}

void LiveObjects::updateAddressTable(model::NodeIndex node) {
  if (!table_.isInUse()) return;
  const state::Addresses& addresses = addressesAt(node);
  if (tableRevision_ == addresses_.revision()) return;
  table_.fill(addresses, [&](api::Id object) {
    const model::Resource* buffer = model_.findResource(object);
    const bool wanted = buffer ? buffer->used : device_.vk.has(api::CallId::CreateAccelerationStructureKHR);
    return wanted ? addressOf(object) : 0;
  });
  tableRevision_ = addresses_.revision();
}

const device::OwnBuffer& LiveObjects::temporary(uint64_t size, VkBufferUsageFlags usage,
                                                device::OwnBuffer::Place place) {
  return temporaries_.emplace_back(device_.on(), size, usage | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT, place);
}

void LiveObjects::follow(const std::shared_ptr<const EditedTrace>& edited) {
  if (edited == edited_) return;
  if (edited_) forgetObjectsOf(*edited_);
  if (edited) forgetObjectsOf(*edited);
  edited_ = edited;
}

// The trace's own objects that edits create otherwise are images and their views.
void LiveObjects::forgetObjectsOf(const EditedTrace& edited) {
  std::vector<api::Id> remade;
  for (const auto& [id, object] : edited.objects()) {
    if (model_.find(id)) {
      remade.push_back(id);
    } else if (const auto made = handles_.extract(id)) {
      const auto destroy = [&]<class Destroy, class Handle>() {
        device_.vk.call<Destroy>(device_.handle, api::handleOf<Handle>(made.mapped()), nullptr);
      };
      if (object.type == VK_OBJECT_TYPE_RENDER_PASS) destroy.operator()<api::DestroyRenderPass, VkRenderPass>();
      if (object.type == VK_OBJECT_TYPE_FRAMEBUFFER) destroy.operator()<api::DestroyFramebuffer, VkFramebuffer>();
      if (object.type == VK_OBJECT_TYPE_IMAGE_VIEW) destroy.operator()<api::DestroyImageView, VkImageView>();
    }
  }
  // Other edits may give the same id to another render pass.
  std::erase_if(variants_, [&](const auto& entry) {
    const auto& [key, variant] = entry;
    if (!edited.objects().contains(key.first)) return false;
    for (const auto& [id, handle] : variant.handles) {
      const VkObjectType type = id ? edited.find(id)->type : VK_OBJECT_TYPE_UNKNOWN;
      if (type == VK_OBJECT_TYPE_FRAMEBUFFER)
        device_.vk.call<api::DestroyFramebuffer>(device_.handle, api::handleOf<VkFramebuffer>(handle), nullptr);
      if (type == VK_OBJECT_TYPE_PIPELINE)
        device_.vk.call<api::DestroyPipeline>(device_.handle, api::handleOf<VkPipeline>(handle), nullptr);
    }
    device_.vk.call<api::DestroyRenderPass>(device_.handle, api::handleOf<VkRenderPass>(variant.renderPass), nullptr);
    return true;
  });
  if (!remade.empty()) dropResources();
  for (const api::Id id : remade) memory_.forgetApart(id);
}

void LiveObjects::dropResources() {
  tableRevision_.reset();
  const auto drop = [&]<class Destroy, class Handle>(VkObjectType type) {
    const auto destroy = [&](const auto& entry) {
      if (!entry.first || described().find(entry.first)->type != type) return false;
      device_.vk.call<Destroy>(device_.handle, api::handleOf<Handle>(entry.second), nullptr);
      return true;
    };
    std::erase_if(handles_, destroy);
    for (auto& [key, variant] : variants_) std::erase_if(variant.handles, destroy);
  };
  for (VkDescriptorPool pool : std::exchange(everyPool_, {}))
    device_.vk.call<api::DestroyDescriptorPool>(device_.handle, pool, nullptr);
  pools_.clear();
  std::erase_if(handles_, [&](const auto& entry) {
    return !entry.first || described().find(entry.first)->type == VK_OBJECT_TYPE_DESCRIPTOR_SET;
  });
  drop.operator()<api::DestroyFramebuffer, VkFramebuffer>(VK_OBJECT_TYPE_FRAMEBUFFER);
  drop.operator()<api::DestroyImageView, VkImageView>(VK_OBJECT_TYPE_IMAGE_VIEW);
  drop.operator()<api::DestroyBufferView, VkBufferView>(VK_OBJECT_TYPE_BUFFER_VIEW);
  drop.operator()<api::DestroyImage, VkImage>(VK_OBJECT_TYPE_IMAGE);
  drop.operator()<api::DestroyBuffer, VkBuffer>(VK_OBJECT_TYPE_BUFFER);
  memory_.freeAll();
}

}  // namespace vkscope::engine
