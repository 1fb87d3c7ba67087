#include "replay/engine/draw_variant.h"

#include "replay/api/structures.h"
#include "replay/engine/changed_state.h"
#include "replay/engine/whole_pipeline.h"
#include "replay/model/enclosing.h"
#include "replay/model/setters.h"
#include "replay/spirv/fragment_mark.h"
#include "replay/spirv/redraw.h"
#include "replay/state/shader_binds.h"

namespace vkscope::engine {
namespace {

using api::CallId;
using model::NodeIndex;
using Fragment = DrawState::Fragment;

// The graphics shaders and the dynamic state that the program has set before a node.
class ProgramState {
 public:
  void moveTo(const model::Tree& tree, NodeIndex node) {
    if (node < next_ || next_ == model::kRoot) {
      *this = {};
      for (next_ = node; next_ > model::kRoot && !model::beginsPrimary(tree[next_]);) --next_;
    }
    for (; next_ < node; ++next_) {
      const model::Node& each = tree[next_];
      if (model::beginsPrimary(each)) {
        points_.clear();
        setters_.clear();
      }
      if (each.kind == model::NodeKind::Call && model::setsState(each.call.call)) follow(each.call);
    }
  }

  // In order, and less those that a later one replaced.
  std::set<NodeIndex> settersOf(const std::set<CallId>& calls) const {
    std::set<NodeIndex> found;
    for (const auto& [slot, node] : setters_)
      if (calls.contains(std::get<0>(slot))) found.insert(node);
    return found;
  }

  const state::ShaderBinds& bound() { return points_[VK_PIPELINE_BIND_POINT_GRAPHICS]; }

 private:
  using Slot = std::tuple<CallId, uint32_t, uint32_t>;

  template <class... Calls>
  static Slot slotOf(const api::Record& command) {
    Slot slot{command.call, 0, 0};
    const auto narrow = [&](const auto* call) {
      if (!call) return;
      if constexpr (requires { call->faceMask; }) {
        slot = {command.call, call->faceMask, 0};
      } else if constexpr (requires { call->firstScissor; }) {
        slot = {command.call, call->firstScissor, call->scissorCount};
      } else {
        slot = {command.call, call->firstAttachment, call->attachmentCount};
      }
    };
    (narrow(command.get<Calls>()), ...);
    return slot;
  }

  void follow(const api::Record& command) {
    state::followShaderBinds(command, points_);
    setters_[slotOf<api::CmdSetScissor, api::CmdSetStencilOp, api::CmdSetStencilCompareMask,
                    api::CmdSetStencilWriteMask, api::CmdSetStencilReference, api::CmdSetColorWriteMaskEXT,
                    api::CmdSetColorBlendEnableEXT, api::CmdSetColorBlendEquationEXT>(command)] = next_;
  }

  NodeIndex next_ = model::kRoot;
  std::map<VkPipelineBindPoint, state::ShaderBinds> points_;
  std::map<Slot, NodeIndex> setters_;
};

// The program's pipelines and shader objects, in one DrawState.
class Variant final : public ShaderVariant::Reshaper {
 public:
  Variant(const BatchContext& context, DrawState state, bool withScissor)
      : context_(context),
        state_(std::move(state)),
        withScissor_(withScissor),
        shaders_(
            context.objects,
            [this](spirv::Module& module, api::Id) {
              if (!state_.keepStores) spirv::removeStores(module);
              if (state_.fragment == Fragment::OwnLate) spirv::removeEarlyTests(module);
              if (state_.mark) spirv::markFragments(module, *state_.mark);
              if (state_.probe) (*state_.probe)(module);
            },
            0, this) {
    if (state_.fragment == Fragment::Plain) {
      spirv::Module plain = spirv::plainFragmentShader(state_.plainColor);
      if (state_.probe) (*state_.probe)(plain);
      code_ = plain.words();
    }
    if (state_.fragment == Fragment::GivenCode) code_ = state_.fragmentCode;
  }
  Variant(const Variant&) = delete;
  Variant& operator=(const Variant&) = delete;

  ~Variant() override {
    const ReplayDevice& device = context_.device;
    if (module_) device.vk.call<api::DestroyShaderModule>(device.handle, module_, nullptr);
#ifdef VK_EXT_shader_object
    for (const auto& [beside, shader] : fragments_)
      device.vk.call<api::DestroyShaderEXT>(device.handle, shader, nullptr);
#endif
  }

  ShaderVariant& shaders() { return shaders_; }
  bool replacesFragment() const { return !code_.empty(); }

  api::Record describe(const state::Object& object) override {
    if (const auto* creation = object.creation.get<api::CreateGraphicsPipelines>()) {
      const WholePipeline whole(context_.model, object.id);
      addsFragment_ = replacesFragment() && !whole.discardsPrimitives();
      VkGraphicsPipelineCreateInfo info = whole.info();
      std::vector<VkPipelineShaderStageCreateInfo> stages(info.pStages, info.pStages + info.stageCount);
      std::erase_if(stages,
                    [&](const auto& each) { return replacesFragment() && each.stage == VK_SHADER_STAGE_FRAGMENT_BIT; });
      info.stageCount = static_cast<uint32_t>(stages.size());
      info.pStages = stages.data();
      return describeOne(*creation, info);
    }
#ifdef VK_EXT_shader_object
    if (const auto* creation = object.creation.get<api::CreateShadersEXT>()) {
      // Shaders that were linked could be bound only with each other.
      VkShaderCreateInfoEXT info = creation->pCreateInfos[object.index];
      info.flags &= ~VkFlags{VK_SHADER_CREATE_LINK_STAGE_BIT_EXT};
      if (info.stage & (VK_SHADER_STAGE_VERTEX_BIT | VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT |
                        VK_SHADER_STAGE_GEOMETRY_BIT | VK_SHADER_STAGE_MESH_BIT_EXT))
        info.nextStage |= VK_SHADER_STAGE_FRAGMENT_BIT;
      return describeOne(*creation, info);
    }
#endif
    return {};
  }

  void change(api::RecordCopy& creation) override {
    if (const auto* call = creation.record().get<api::CreateGraphicsPipelines>())
      changes_.emplace(api::edit(*call->pCreateInfos), state_, withScissor_,
                       addsFragment_ ? fragmentModule() : VK_NULL_HANDLE);
  }

#ifdef VK_EXT_shader_object
  // It has the sets and push constants of the program's shader object that it is bound beside.
  VkShaderEXT fragmentBeside(api::Id shader) {
    if (const auto found = fragments_.find(shader); found != fragments_.end()) return found->second;
    const auto* creation = context_.model.creationOf<api::CreateShadersEXT>(shader);
    if (!creation) context_.model.reader().damaged("a draw has no shaders");
    const VkShaderCreateInfoEXT& other = creation->pCreateInfos[context_.model.find(shader)->index];
    const VkShaderCreateInfoEXT info{.sType = other.sType,
                                     .stage = VK_SHADER_STAGE_FRAGMENT_BIT,
                                     .codeType = VK_SHADER_CODE_TYPE_SPIRV_EXT,
                                     .codeSize = code_.size() * sizeof(uint32_t),
                                     .pCode = code_.data(),
                                     .pName = "main",
                                     .setLayoutCount = other.setLayoutCount,
                                     .pSetLayouts = other.pSetLayouts,
                                     .pushConstantRangeCount = other.pushConstantRangeCount,
                                     .pPushConstantRanges = other.pPushConstantRanges};
    const api::RecordCopy call(describeOne(*creation, info), context_.objects);
    device::require(static_cast<VkResult>(context_.device.vk.invoke(call.record())), "creating a fragment shader");
    return fragments_[shader] = api::handleOf<VkShaderEXT>(api::outputsOf(call.record()).handles[0]);
  }
#endif

 private:
  template <class Call, class Info>
  api::Record describeOne(Call call, const Info& info) {
    call.createInfoCount = 1;
    call.pCreateInfos = &info;
    api::Translator same;
    description_.assign(api::Record::of(call), same);
    return description_.record();
  }

  VkShaderModule fragmentModule() {
    const ReplayDevice& device = context_.device;
    const VkShaderModuleCreateInfo info{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0,
                                        code_.size() * sizeof(uint32_t), code_.data()};
    if (!module_)
      device::require(device.vk.call<api::CreateShaderModule>(device.handle, &info, nullptr, &module_),
                      "creating a fragment shader");
    return module_;
  }

  BatchContext context_;
  DrawState state_;
  bool withScissor_;
  ShaderVariant shaders_;
  spirv::Words code_;
  VkShaderModule module_ = VK_NULL_HANDLE;
#ifdef VK_EXT_shader_object
  std::map<api::Id, VkShaderEXT> fragments_;
#endif
  // Of the object that is being created.
  api::RecordCopy description_;
  bool addsFragment_ = false;
  std::optional<StaticChanges> changes_;
};

VkRect2D intersection(const VkRect2D& a, const VkRect2D& b) {
  const VkOffset2D from{std::max(a.offset.x, b.offset.x), std::max(a.offset.y, b.offset.y)};
  const auto length = [](int64_t start, int64_t oneEnd, int64_t otherEnd) {
    return static_cast<uint32_t>(std::max<int64_t>(std::min(oneEnd, otherEnd) - start, 0));
  };
  const VkExtent2D extent{length(from.x, int64_t{a.offset.x} + a.extent.width, int64_t{b.offset.x} + b.extent.width),
                          length(from.y, int64_t{a.offset.y} + a.extent.height, int64_t{b.offset.y} + b.extent.height)};
  return extent.width && extent.height ? VkRect2D{from, extent} : VkRect2D{b.offset, {0, 0}};
}

}  // namespace

class DrawVariants::Cache {
 public:
  explicit Cache(const BatchContext& context) : context_(context), vk_(context.device.vk) {}

  void bind(VkCommandBuffer commands, NodeIndex draw, const DrawChanges& changes) {
    restoreDynamicState(commands);
    program_.moveTo(context_.model.tree(), draw);
    const bool withScissor = changes.scissor.has_value();
    Variant& variant =
        variants_[withScissor].try_emplace(changes.state, context_, changes.state, withScissor).first->second;
    bindShaders(commands, &variant);
    bound_ = true;
    const api::Id pipeline = program_.bound().pipeline;
    const WholePipeline* whole =
        pipeline ? &pipelines_.try_emplace(pipeline, context_.model, pipeline).first->second : nullptr;
    changed_ = setDynamicChanges(context_.device, commands, changes,
                                 [&](VkDynamicState state) { return !whole || whole->isDynamic(state); });
    if (changes.scissor) setScissors(commands, whole, *changes.scissor, changes.withinOwnScissor);
  }

  // State comes first, since none may be set after a pipeline in which it is static.
  void restore(VkCommandBuffer commands) {
    if (!std::exchange(bound_, false)) return;
    restoreDynamicState(commands);
    bindShaders(commands, nullptr);
  }

  void record(VkCommandBuffer commands, NodeIndex node) {
    copy_.assign(context_.model.tree()[node].call, context_.objects);
    *static_cast<VkCommandBuffer*>(const_cast<void*>(copy_.record().arguments)) = commands;
    vk_.invoke(copy_.record());
  }

 private:
  void restoreDynamicState(VkCommandBuffer commands) {
    for (const NodeIndex setter : program_.settersOf(std::exchange(changed_, {}))) record(commands, setter);
  }

  void bindShaders(VkCommandBuffer commands, Variant* variant) {
    LiveObjects& objects = context_.objects;
    const LiveObjects::Using scope(objects, variant ? &variant->shaders() : nullptr);
    const state::ShaderBinds& own = program_.bound();
    if (own.pipeline)
      return vk_.call<api::CmdBindPipeline>(commands, VK_PIPELINE_BIND_POINT_GRAPHICS,
                                            objects.get<VkPipeline>(VK_OBJECT_TYPE_PIPELINE, own.pipeline));
#ifdef VK_EXT_shader_object
    std::map<VkShaderStageFlagBits, VkShaderEXT> shaders{{VK_SHADER_STAGE_FRAGMENT_BIT, VK_NULL_HANDLE}};
    const bool replaces = variant && variant->replacesFragment();
    for (const auto& [stage, id] : own.shaders) {
      if (!id || (replaces && stage == VK_SHADER_STAGE_FRAGMENT_BIT)) continue;
      shaders[stage] = objects.get<VkShaderEXT>(VK_OBJECT_TYPE_SHADER_EXT, id);
      if (replaces && (stage == VK_SHADER_STAGE_VERTEX_BIT || stage == VK_SHADER_STAGE_MESH_BIT_EXT))
        shaders[VK_SHADER_STAGE_FRAGMENT_BIT] = variant->fragmentBeside(id);
    }
    if (own.shaders.empty()) context_.model.reader().damaged("a draw has no shaders");
    for (const auto& [stage, shader] : shaders) vk_.call<api::CmdBindShadersEXT>(commands, 1U, &stage, &shader);
#else
    context_.model.reader().damaged("a draw has no shaders");
#endif
  }

  void setScissors(VkCommandBuffer commands, const WholePipeline* whole, const VkRect2D& given, bool withinOwn) {
    const bool counted = !whole || whole->isDynamic(VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT);
    std::vector<VkRect2D> scissors;
    const auto place = [&](uint32_t first, const VkRect2D* rectangles, uint32_t count) {
      for (size_t at = first; const VkRect2D& each : api::items(rectangles, count))
        if (at < scissors.size()) scissors[at++] = each;
    };
    if (const auto* viewports = counted ? nullptr : whole->info().pViewportState) {
      scissors.resize(std::min(viewports->scissorCount, context_.device.properties.limits.maxViewports), given);
      place(0, viewports->pScissors, viewports->scissorCount);
    }
    const std::set calls{CallId::CmdSetScissor, CallId::CmdSetScissorWithCount};
    if (counted || whole->isDynamic(VK_DYNAMIC_STATE_SCISSOR)) {
      for (const NodeIndex setter : program_.settersOf(calls)) {
        const api::Record& command = context_.model.tree()[setter].call;
        if (const auto* some = command.get<api::CmdSetScissor>())
          place(some->firstScissor, some->pScissors, some->scissorCount);
        if (const auto* all = command.get<api::CmdSetScissorWithCount>()) {
          if (counted) scissors.resize(all->scissorCount);
          place(0, all->pScissors, all->scissorCount);
        }
      }
    }
    if (scissors.empty()) return;
    for (VkRect2D& each : scissors) each = withinOwn ? intersection(each, given) : given;
    const auto count = static_cast<uint32_t>(scissors.size());
    counted ? vk_.call<api::CmdSetScissorWithCount>(commands, count, scissors.data())
            : vk_.call<api::CmdSetScissor>(commands, 0U, count, scissors.data());
    changed_.insert(calls.begin(), calls.end());
  }

  BatchContext context_;
  const device::Functions& vk_;
  ProgramState program_;
  std::map<api::Id, WholePipeline> pipelines_;
  std::map<bool, std::map<DrawState, Variant>> variants_;  // By whether they change the scissor.
  bool bound_ = false;
  std::set<CallId> changed_;
  api::RecordCopy copy_;
};

DrawVariants::DrawVariants(const BatchContext& context) : cache_(std::make_unique<Cache>(context)) {}
DrawVariants::~DrawVariants() = default;

void DrawVariants::draw(VkCommandBuffer commands, NodeIndex draw, const DrawChanges& changes) {
  bind(commands, draw, changes);
  cache_->record(commands, draw);
  restore(commands);
}

void DrawVariants::bind(VkCommandBuffer commands, NodeIndex draw, const DrawChanges& changes) {
  cache_->bind(commands, draw, changes);
}

void DrawVariants::restore(VkCommandBuffer commands) { cache_->restore(commands); }

}  // namespace vkscope::engine
