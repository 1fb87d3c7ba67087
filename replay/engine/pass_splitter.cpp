#include "replay/engine/pass_splitter.h"

#include "replay/api/structures.h"

namespace vkscope::engine {
namespace {

using api::CallId;
using api::edit;
using api::editItems;
using api::items;

// An attachment that is neither loaded nor stored is not touched, and keeps its contents as it is.
void keepContents(VkAttachmentLoadOp& load, VkAttachmentStoreOp& store, bool loading) {
  if (load == VK_ATTACHMENT_LOAD_OP_NONE_EXT && store == VK_ATTACHMENT_STORE_OP_NONE) return;
  store = VK_ATTACHMENT_STORE_OP_STORE;
  if (loading) load = VK_ATTACHMENT_LOAD_OP_LOAD;
}

// The layouts in which the subpasses first use an attachment. Stencil has one only where it is given apart.
struct FirstLayouts {
  VkImageLayout own;
  std::optional<VkImageLayout> stencil;
};

template <class Info>
std::optional<FirstLayouts> firstLayoutsOf(const Info& info, uint32_t slot) {
  std::optional<FirstLayouts> first;
  const auto look = [&](const auto* references, uint32_t count) {
    for (const auto& each : items(references, count)) {
      if (first || each.attachment != slot) continue;
      first = {offscreenLayout(each.layout)};
      if constexpr (requires { each.pNext; })
        if (const auto* stencil = api::findChained<VkAttachmentReferenceStencilLayout>(
                each.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_REFERENCE_STENCIL_LAYOUT))
          first->stencil = stencil->stencilLayout;
    }
  };
  for (const auto& subpass : items(info.pSubpasses, info.subpassCount)) {
    look(subpass.pColorAttachments, subpass.colorAttachmentCount);
    look(subpass.pResolveAttachments, subpass.colorAttachmentCount);
    look(subpass.pDepthStencilAttachment, 1);
    look(subpass.pInputAttachments, subpass.inputAttachmentCount);
    if constexpr (requires { subpass.pNext; })
      if (const auto* depth = api::findChained<VkSubpassDescriptionDepthStencilResolve>(
              subpass.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE))
        look(depth->pDepthStencilResolveAttachment, 1);
  }
  return first;
}

// Operations and layouts are all that change, so the program's pipelines and framebuffers still fit.
template <class Call>
void keepContents(const Call* call, bool loading) {
  if (!call) return;
  for (auto& attachment : editItems(call->pCreateInfo->pAttachments, call->pCreateInfo->attachmentCount)) {
    keepContents(attachment.loadOp, attachment.storeOp, loading);
    keepContents(attachment.stencilLoadOp, attachment.stencilStoreOp, loading);
    if (!loading) continue;
    const VkAttachmentDescriptionStencilLayout* stencil = nullptr;
    if constexpr (requires { attachment.pNext; })
      stencil = api::findChained<VkAttachmentDescriptionStencilLayout>(
          attachment.pNext, VK_STRUCTURE_TYPE_ATTACHMENT_DESCRIPTION_STENCIL_LAYOUT);
    auto first = firstLayoutsOf(*call->pCreateInfo, &attachment - call->pCreateInfo->pAttachments);
    if (first && first->stencil.has_value() != (stencil != nullptr)) first.reset();
    attachment.initialLayout = first ? first->own : attachment.finalLayout;
    if (stencil)
      edit(stencil->stencilInitialLayout) = first && first->stencil ? *first->stencil : stencil->stencilFinalLayout;
  }
}

// The program's dependencies cannot be changed, and where it clears, they need not put a load after the pass's own
// change of layout. So barriers take the attachments from where the last part left them to where the next begins.
void changeToInitialLayouts(const Recording& recording, const state::RenderPass& instance,
                            const state::RenderPass& variant) {
  const BatchContext& context = recording.context();
  std::map<api::Id, std::pair<state::Layouts, state::Layouts>> changes;
  for (size_t i = 0; i < instance.attachments.size(); ++i) {
    const state::Attachment& attachment = instance.attachments[i];
    const state::Attachment& loaded = variant.attachments.at(i);
    if (!attachment.image || !loaded.initialLayout || !loaded.finalLayout || loaded.initialLayout == loaded.finalLayout)
      continue;
    const state::Subresources parts(*context.model.image(attachment.image));
    auto& [from, to] = changes[attachment.image];
    from.resize(parts.count());
    to.resize(parts.count());
    for (const size_t index : parts.indicesOf(attachment.range)) {
      from[index] = *loaded.finalLayout;
      to[index] = *loaded.initialLayout;
    }
  }
  for (const auto& [id, layouts] : changes)
    context.device.transfer->changeLayouts(
        recording.commands(),
        {context.objects.get<VkImage>(VK_OBJECT_TYPE_IMAGE, id), *context.model.image(id), layouts.first},
        layouts.second);
}

constexpr const char* kSamplesNotKept = "its samples are not kept in memory";

bool rendersToSingleSampled(const void* chain) {
  const auto* info = api::findChained<VkMultisampledRenderToSingleSampledInfoEXT>(
      chain, VK_STRUCTURE_TYPE_MULTISAMPLED_RENDER_TO_SINGLE_SAMPLED_INFO_EXT);
  return info && info->multisampledRenderToSingleSampledEnable;
}

// Each part of a split pass goes through every subpass, so every resolve also happens early, and again later.
template <class Info>
const char* obstacleIn(const Info& info) {
  std::set<uint32_t> used;
  std::set<uint32_t> settled;  // Resolved from or to.
  for (const auto& subpass : items(info.pSubpasses, info.subpassCount)) {
    std::vector<uint32_t> written;
    std::vector<std::pair<uint32_t, uint32_t>> resolves;
    for (const auto& input : items(subpass.pInputAttachments, subpass.inputAttachmentCount))
      used.insert(input.attachment);
    for (const auto& color : items(subpass.pColorAttachments, subpass.colorAttachmentCount))
      written.push_back(color.attachment);
    for (size_t i = 0; subpass.pResolveAttachments && i < written.size(); ++i)
      resolves.emplace_back(written[i], subpass.pResolveAttachments[i].attachment);
    if (subpass.pDepthStencilAttachment) written.push_back(subpass.pDepthStencilAttachment->attachment);
    if constexpr (requires { subpass.pNext; }) {
      if (rendersToSingleSampled(subpass.pNext)) return kSamplesNotKept;
      const auto* depth = api::findChained<VkSubpassDescriptionDepthStencilResolve>(
          subpass.pNext, VK_STRUCTURE_TYPE_SUBPASS_DESCRIPTION_DEPTH_STENCIL_RESOLVE);
      if (depth && depth->pDepthStencilResolveAttachment && subpass.pDepthStencilAttachment)
        resolves.emplace_back(written.back(), depth->pDepthStencilResolveAttachment->attachment);
    }
    if (std::ranges::any_of(written, [&](uint32_t each) { return settled.contains(each); }))
      return "a subpass draws to an attachment that an earlier one resolves";
    used.insert(written.begin(), written.end());
    for (const auto& [from, to] : resolves) {
      if (to == VK_ATTACHMENT_UNUSED) continue;
      if (!used.insert(to).second) return "a subpass resolves into an attachment that is already in use";
      settled.insert({from, to});
    }
  }
  for (const auto& attachment : items(info.pAttachments, info.attachmentCount))
    if (attachment.flags & VK_ATTACHMENT_DESCRIPTION_MAY_ALIAS_BIT) return "its attachments may share memory";
  return nullptr;
}

const char* obstacleIn(const model::Model& model, const api::Record& call) {
  if (std::string_view(api::callOf(call.call).name).starts_with("vkCmdBeginCustomResolve"))
    return "it resolves with draws of its own";
  if (const auto* dynamic = call.get<api::CmdBeginRendering>())
    return rendersToSingleSampled(dynamic->pRenderingInfo->pNext) ? kSamplesNotKept : nullptr;
  const VkRenderPassBeginInfo* begin = state::beginInfoOf(call);
  const state::Object* object = begin ? model.find(api::idOf(begin->renderPass)) : nullptr;
  if (!object) return nullptr;
  if (const auto* first = object->creation.get<api::CreateRenderPass>()) return obstacleIn(*first->pCreateInfo);
  const auto* second = object->creation.get<api::CreateRenderPass2>();
  return second ? obstacleIn(*second->pCreateInfo) : nullptr;
}

}  // namespace

std::map<model::NodeIndex, std::string> obstaclesToSplitting(const model::Model& model, model::NodeIndex pass,
                                                             const std::set<api::Id>& copiedPools) {
  const model::Tree& tree = model.tree();
  std::map<model::NodeIndex, std::string> obstacles;
  if (tree[pass].pass != model::PassKind::Render) return obstacles;
  const char* everywhere = nullptr;
  for (model::NodeIndex index = pass; index < tree[pass].end && !everywhere; ++index)
    if (tree[index].kind == model::NodeKind::Call) everywhere = obstacleIn(model, tree[index].call);

  bool feedback = false;
  int queries = 0;
  for (model::NodeIndex index = pass; index < tree[pass].end; ++index) {
    const model::Node& node = tree[index];
    if (node.kind == model::NodeKind::Call) {
      if (node.call.call == CallId::CmdBeginTransformFeedbackEXT) feedback = true;
      if (node.call.call == CallId::CmdEndTransformFeedbackEXT) feedback = false;
      if (const auto edge = queryEdgeOf(node.call); edge && copiedPools.contains(edge->pool))
        queries += edge->begins ? 1 : -1;
    } else if (node.isLeaf()) {
      const char* reason = everywhere;
      if (!reason && feedback) reason = "transform feedback is active";
      if (!reason && queries) reason = "a query is open whose result the program copies to a buffer";
      if (reason) obstacles[index] = text("The render pass cannot be split around this command, because {}.", reason);
    }
  }
  return obstacles;
}

PassSplitter::~PassSplitter() {
  for (const auto& [key, variant] : variants_)
    variant.device->vk.call<api::DestroyRenderPass>(variant.device->handle, variant.handle, nullptr);
}

bool PassSplitter::takeCall(Recording& recording, const api::Record& call) {
  if (state::beginsRenderPass(call.call)) {
    begin_ = call;
    pass_ = state::describeRenderPass(recording.context().model, call);
    subpass_ = 0;
    mappings_.clear();
    // The parts of a suspended pass become passes of their own, since nothing may come between them otherwise.
    begin(recording, pass_.resumes ? Start::Loading : Start::AsRecorded);
    return true;
  }
  if (const auto edge = queryEdgeOf(call)) return !copiedPools_.contains(edge->pool);

  if (state::beginsNextSubpass(call.call)) ++subpass_;
  if (call.call == CallId::CmdBeginConditionalRenderingEXT) condition_ = call;
  if (call.call == CallId::CmdEndConditionalRenderingEXT) condition_ = {};
  if (std::string_view(api::callOf(call.call).name).starts_with("vkCmdSetRendering")) mappings_[call.call] = call;
  if (state::endsRenderPass(call.call) && begin_.call == CallId::CmdBeginRendering && !pass_.suspends &&
      std::ranges::any_of(pass_.attachments, &state::Attachment::resolved)) {
    recording.context().device.vk.call<api::CmdEndRendering>(recording.commands());
    begin(recording, Start::Loading, true);
  }
  return false;
}

void PassSplitter::split(Recording& recording, const std::function<void()>& between) {
  const device::Functions& vk = recording.context().device.vk;
  VkCommandBuffer commands = recording.commands();
  const auto passSubpasses = [&](size_t from, size_t to) {
    for (; from < to; ++from) vk.call<api::CmdNextSubpass>(commands, VK_SUBPASS_CONTENTS_INLINE);
  };

  if (condition_) vk.call<api::CmdEndConditionalRenderingEXT>(commands);
  if (begin_.call == CallId::CmdBeginRendering) {
    vk.call<api::CmdEndRendering>(commands);
  } else {
    passSubpasses(subpass_ + 1, pass_.subpasses.size());
    vk.call<api::CmdEndRenderPass>(commands);
  }
  between();
  begin(recording, Start::Loading);
  passSubpasses(0, subpass_);
  // With multiview, a subpass begins with no state.
  if (std::ranges::any_of(pass_.subpasses, &state::Subpass::viewMask)) recording.setStateAgain();
  for (const auto& [id, mapping] : mappings_) recording.record(mapping);
  if (condition_) recording.record(condition_);
}

// Dynamic rendering resolves only once, in a last part with nothing in it.
void PassSplitter::begin(Recording& recording, Start start, bool resolving) {
  const BatchContext& context = recording.context();
  api::RecordCopy copy(begin_, context.objects);
  *static_cast<VkCommandBuffer*>(const_cast<void*>(copy.record().arguments)) = recording.commands();
  if (const auto* dynamic = copy.record().get<api::CmdBeginRendering>()) {
    VkRenderingInfo& info = edit(*dynamic->pRenderingInfo);
    info.flags &= ~VkFlags{VK_RENDERING_CONTENTS_SECONDARY_COMMAND_BUFFERS_BIT | VK_RENDERING_SUSPENDING_BIT |
                           VK_RENDERING_RESUMING_BIT};
    for (const auto attachments : {editItems(info.pColorAttachments, info.colorAttachmentCount),
                                   editItems(info.pDepthAttachment, 1), editItems(info.pStencilAttachment, 1)}) {
      for (VkRenderingAttachmentInfo& attachment : attachments) {
        keepContents(attachment.loadOp, attachment.storeOp, start == Start::Loading);
        if (resolving) continue;
        attachment.resolveMode = VK_RESOLVE_MODE_NONE;
        attachment.resolveImageView = VK_NULL_HANDLE;
      }
    }
  } else {
    const Variant& variant = variantOf(context, api::idOf(state::beginInfoOf(begin_)->renderPass), start);
    edit(state::beginInfoOf(copy.record())->renderPass) = variant.handle;
    if (start == Start::Loading) changeToInitialLayouts(recording, pass_, variant.description);
    if (const auto* first = copy.record().get<api::CmdBeginRenderPass>())
      edit(first->contents) = VK_SUBPASS_CONTENTS_INLINE;
    if (const auto* second = copy.record().get<api::CmdBeginRenderPass2>())
      edit(second->pSubpassBeginInfo->contents) = VK_SUBPASS_CONTENTS_INLINE;
  }
  if (start == Start::Loading) device::fullBarrier(context.device.vk, recording.commands());
  context.device.vk.invoke(copy.record());
}

const PassSplitter::Variant& PassSplitter::variantOf(const BatchContext& context, api::Id renderPass, Start start) {
  if (const auto found = variants_.find({renderPass, start}); found != variants_.end()) return found->second;
  api::RecordCopy call(context.model.find(renderPass)->creation, context.objects);
  adaptCreation(call, context.device);
  keepContents(call.record().get<api::CreateRenderPass>(), start == Start::Loading);
  keepContents(call.record().get<api::CreateRenderPass2>(), start == Start::Loading);
  device::require(static_cast<VkResult>(context.device.vk.invoke(call.record())), "creating a render pass");
  auto* const handle = api::handleOf<VkRenderPass>(api::outputsOf(call.record()).handles[0]);
  return variants_[{renderPass, start}] = {&context.device, handle, state::describeRenderPassObject(call.record())};
}

}  // namespace vkscope::engine
