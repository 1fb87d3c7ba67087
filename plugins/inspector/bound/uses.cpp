#include "plugins/inspector/bound/uses.h"

#include <algorithm>
#include <set>

#include "plugins/inspector/bound/listing.h"
#include "plugins/inspector/bound/wording.h"
#include "replay/api/structures.h"
#include "replay/base/units.h"
#include "replay/state/effects.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::plugins::inspector::bound {
namespace {

using api::Id;
using model::NodeIndex;
using model::NodeKind;
using protocol::AccessMode;
using AccessKind = state::Access::Kind;

const char* wordFor(state::Use use) {
  switch (use) {
    case state::Use::Load: return "load";
    case state::Use::Clear: return "clear";
    case state::Use::Store: return "store";
    case state::Use::Resolve: return "resolve";
    case state::Use::Input: return "input attachment";
    case state::Use::RateMap: return "rate map";
    case state::Use::Sampled: return "sampled";
    case state::Use::Storage: return "storage";
    case state::Use::Uniform: return "uniform";
    case state::Use::Address: return "device address";
    case state::Use::Vertex: return "vertex";
    case state::Use::Index: return "index";
    case state::Use::Indirect: return "indirect";
    case state::Use::Predicate: return "predicate";
    case state::Use::Feedback: return "transform feedback";
    case state::Use::Transfer: return "transfer";
    case state::Use::Query: return "query";
    case state::Use::Structure: return "acceleration structure";
    case state::Use::BuildInput: return "build input";
    case state::Use::ShaderTable: return "shader binding table";
    case state::Use::Layout: return "layout";
    default: return "other";
  }
}

std::string describeBytes(state::Range bytes, uint64_t all) {
  const state::Range inside = state::intersection(bytes, {0, all});
  return inside.size == all ? "" : text("{} at {}", humanBytes(inside.size), grouped(inside.offset));
}

bool mayBeBottomLevel(const model::Model& model, Id object) {
  const auto* structure = model.infoOf<api::CreateAccelerationStructureKHR>(object);
  return structure && structure->type != VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR;
}

// Of an image, a buffer or an acceleration structure.
class AccessFinder {
 public:
  AccessFinder(const model::Model& model, Id object, const model::Observed* observed)
      : model_(model), object_(object), resource_(model.findResource(object)), observed_(observed) {}

  std::vector<Use> find() {
    for (const model::Step& step : model_.steps()) {
      node_ = std::min(step.node, model_.tree().size() - 1);
      if (step.isBatch()) {
        followBatch(step);
      } else {
        sets_.apply(model_, step.record);
        if (model::subjectOf(step.record) == object_) followHost(step.record);
      }
    }
    return std::move(uses_);
  }

 private:
  void followHost(const api::Record& record) {
    const auto add = [&](api::TraceCause cause, const std::string& detail) {
      if (cause == api::TRACE_CAUSE_HOST_WRITE) keep({node_, "host", AccessMode::Write, detail});
      // The layer cannot tell what the host wrote to mapped memory before work first reached it.
      if (cause == api::TRACE_CAUSE_FIRST_USE) keep({node_, "host", AccessMode::Write, "before its first use", true});
    };
    if (const auto* check = record.get<api::TraceCheck>(); check && check->evidence == api::TRACE_EVIDENCE_PRESENTED)
      keep({node_, "present", AccessMode::Read});
    if (const auto* texels = record.get<api::TraceImageContents>(); texels && resource_ && resource_->image)
      add(texels->cause, describeRange(*resource_->image, state::rangeOf(texels->subresource)));
    const auto* bytes = record.get<api::TraceBufferContents>();
    if (!bytes || !resource_ || !resource_->buffer) return;
    if (const auto ranges = api::items(bytes->pRanges, bytes->rangeCount); !ranges.empty())
      add(bytes->cause,
          describeBytes({ranges[0].offset, state::endOf(ranges.back()) - ranges[0].offset}, resource_->buffer->size));
  }

  void followBatch(const model::Step& batch) {
    const model::Tree& tree = model_.tree();
    state::Bindings bindings(model_, sets_, shaders_, addresses_.at(batch.device, batch.node));
    state::Effects effects(model_, &bindings, [this](const state::Access& access) {
      if (access.resource == object_) {
        note(access);
      } else if (access.how.use == state::Use::Structure && access.how.set != state::How::kUnbound && isBottomLevel_) {
        // Which structures the instances name is known only from their contents.
        keep({node_, wordFor(access.how.use), AccessMode::Read, "through " + model_.nameOf(access.resource), true});
      }
    });
    size_t subpass = 0;
    for (; node_ < batch.end; ++node_) {
      const model::Node& node = tree[node_];
      if (node.kind == NodeKind::Pass) bindings.forgetArrays();
      if (!node.isLeaf()) continue;
      if (observed_) bindings.narrowTo(observed_->of(node_));
      effects.apply(node.call);
      if (state::beginsRenderPass(node.call.call)) subpass = 0;
      if (state::beginsNextSubpass(node.call.call)) ++subpass;
      const state::RenderPass* pass = effects.renderPass();
      if (api::callOf(node.call.call).isAction() && pass && subpass < pass->subpasses.size())
        noteAttachments(*pass, pass->subpasses[subpass]);
    }
  }

  void noteAttachments(const state::RenderPass& pass, const state::Subpass& subpass) {
    const model::Node& node = model_.tree()[node_];
    const auto* clear = node.call.get<api::CmdClearAttachments>();
    const auto add = [&](state::Subpass::Slot slot, const char* name, uint32_t number) {
      if (!slot || pass.attachments[*slot].image != object_) return;
      const state::Attachment& attachment = pass.attachments[*slot];
      const bool isColor = attachment.range.aspectMask == VK_IMAGE_ASPECT_COLOR_BIT;
      std::string detail = isColor ? text("{}{}", name, number) : name;
      AccessMode mode = AccessMode::Write;
      if (!clear) {
        mode = accessOfDraw(cursor_.at(node_).fixed, detail, attachment.written);
      } else if (std::ranges::none_of(api::items(clear->pAttachments, clear->attachmentCount), [&](const auto& each) {
                   return (each.aspectMask & attachment.range.aspectMask) &&
                          (!isColor || each.colorAttachment == number);
                 })) {
        return;
      }
      if (mode != AccessMode::None) keep({node_, clear ? "clear" : "attachment", mode, detail});
    };
    for (uint32_t i = 0; i < subpass.colors.size(); ++i) add(subpass.colors[i], "color", i);
    add(subpass.depth, "depth", 0);
    add(subpass.stencil, "stencil", 0);
  }

  void note(const state::Access& access) {
    // Only a stale descriptor names a resource that is gone.
    if (resource_ && resource_->destroyed != model::kRoot && resource_->destroyed < node_) return;
    const state::How& how = access.how;
    // What a transfer replaces it also writes.
    if (access.kind == AccessKind::Discard && model_.tree()[node_].kind == NodeKind::Transfer) return;
    Use use{node_, wordFor(how.use), modeOf(access.reads(), access.writes())};
    if (access.kind == AccessKind::Discard && !access.cleared) use.mode = AccessMode::Discard;
    if (how.use == state::Use::Store && access.kind == AccessKind::Write) use.mode = AccessMode::Write;
    use.possible = how.unproven;
    use.binding = {how.set, how.binding};
    if (how.set != state::How::kUnbound)
      use.detail =
          slotOf(how.set, how.binding, how.element || how.unproven ? std::optional(how.element) : std::nullopt);
    if (how.use == state::Use::Vertex) use.detail = text("vertex{}", how.binding);
    if (access.kind == AccessKind::Transition)
      use.detail = "to " + plainName("VkImageLayout", access.layout, "VK_IMAGE_LAYOUT_");
    if (resource_)
      append(use.detail, resource_->image ? describeRange(*resource_->image, access.range)
                                          : describeBytes(access.bytes, resource_->buffer->size));
    keep(std::move(use));
  }

  // An array may hold one resource many times, and a copy may have many regions: those are one use.
  void keep(Use use) {
    for (auto each = uses_.rbegin(); each != uses_.rend() && each->node == use.node; ++each) {
      if (std::string_view(each->word) != use.word || each->mode != use.mode || each->binding != use.binding) continue;
      if (each->detail != use.detail && !each->detail.ends_with(kMore)) append(each->detail, kMore, " ");
      return;
    }
    uses_.push_back(std::move(use));
  }

  static constexpr std::string_view kMore = "and more";

  const model::Model& model_;
  Id object_;
  const model::Resource* resource_;
  const model::Observed* observed_;
  bool isBottomLevel_ = mayBeBottomLevel(model_, object_);
  state::DescriptorSets sets_;
  state::ShaderUses shaders_;
  model::AddressCursor addresses_{model_.addressChanges()};
  model::StateCursor cursor_{model_};
  NodeIndex node_ = model::kRoot;
  std::vector<Use> uses_;
};

// The pipeline or shader object itself, the libraries that it links, and their modules.
std::set<Id> partsOf(const model::Model& model, Id shaders) {
  std::set<Id> parts;
  for (const state::Object* part : state::withLibraries(model, {shaders})) parts.insert(part->id);
  for (const model::ShaderStage& stage : model::stagesOf(model, {shaders})) parts.insert(stage.module);
  return parts;
}

std::vector<Use> findShaderUses(const model::Model& model, Id object) {
  std::vector<Use> uses;
  std::unordered_map<Id, bool> holds;
  model::StateCursor cursor(model);
  for (NodeIndex node = model::kRoot; node < model.tree().size(); ++node) {
    if (!runsShaders(model.tree()[node])) continue;
    for (const Id shaders : cursor.at(node).shaders) {
      const auto [place, isNew] = holds.try_emplace(shaders);
      if (isNew) place->second = partsOf(model, shaders).contains(object);
      if (place->second)
        uses.push_back({node, "run", AccessMode::None, shaders == object ? "" : "in " + model.nameOf(shaders)});
    }
  }
  return uses;
}

// The first element of the binding that has the sampler.
std::optional<Use> samplerIn(const state::DescriptorSet& set, const spirv::BindingUse& place, Id sampler) {
  for (const state::DescriptorSet::Binding& binding : set.bindings()) {
    if (binding.number != place.binding) continue;
    size_t element = std::ranges::find(binding.immutableSamplers, sampler) - binding.immutableSamplers.begin();
    if (element == binding.immutableSamplers.size()) {
      element = std::ranges::find(binding.slots, sampler, &state::Descriptor::sampler) - binding.slots.begin();
      if (element == binding.slots.size()) break;
    }
    const bool many = binding.count > 1;
    return Use{model::kRoot, "sampler", AccessMode::Read,
               slotOf(place.set, place.binding, many ? std::optional<uint32_t>(element) : std::nullopt), many};
  }
  return std::nullopt;
}

std::vector<Use> findSamplerUses(const model::Model& model, Id sampler) {
  std::vector<Use> uses;
  state::DescriptorSets sets;
  state::ShaderUses shaders;
  model::StateCursor cursor(model);
  for (const model::Step& step : model.steps()) {
    if (!step.isBatch()) sets.apply(model, step.record);
    std::map<std::tuple<Id, uint32_t, uint32_t>, std::optional<Use>> searched;  // No set changes in a batch.
    const auto search = [&](const model::BoundSet& bound, const spirv::BindingUse& place) -> std::optional<Use> {
      if (bound.pushed) return samplerIn(*bound.pushed, place, sampler);
      const auto [known, isNew] = searched.try_emplace({bound.set, place.set, place.binding});
      if (!isNew) return known->second;
      if (const state::DescriptorSet* set = sets.find(bound.set))
        return known->second = samplerIn(*set, place, sampler);
      const auto* layout = model.layoutOfSet(bound.set).info;
      return known->second = layout ? samplerIn(state::DescriptorSet(*layout), place, sampler) : std::nullopt;
    };
    for (NodeIndex node = step.node; step.isBatch() && node < step.end; ++node) {
      if (!runsShaders(model.tree()[node])) continue;
      const model::CommandState& state = cursor.at(node);
      for (const Id each : state.shaders) {
        for (const spirv::BindingUse& place : shaders.of(model, each).bindings) {
          const auto bound = state.sets.find(place.set);
          std::optional<Use> use = bound == state.sets.end() ? std::nullopt : search(bound->second, place);
          if (!use) continue;
          use->node = node;
          if (uses.empty() || uses.back() != *use) uses.push_back(*use);
        }
      }
    }
  }
  return uses;
}

}  // namespace

std::vector<Use> findUses(const model::Model& model, Id object, const model::Observed* observed) {
  if (model.findResource(object) || model.infoOf<api::CreateAccelerationStructureKHR>(object))
    return AccessFinder(model, object, observed).find();
  return model.infoOf<api::CreateSampler>(object) ? findSamplerUses(model, object) : findShaderUses(model, object);
}

}  // namespace vkscope::plugins::inspector::bound
