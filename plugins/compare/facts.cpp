#include "plugins/compare/facts.h"

#include <algorithm>
#include <bit>
#include <cctype>
#include <cstring>

#include "plugins/sdk/shader_names.h"
#include "replay/api/structures.h"
#include "replay/api/walker.h"
#include "replay/base/units.h"
#include "replay/model/stage_interface.h"
#include "replay/state/render_pass.h"

namespace vkscope::plugins::compare {
namespace {

using api::Id;
using api::idOf;
using model::NodeIndex;
using Kind = protocol::ComparedKind;

constexpr size_t kMostFields = 16384;
constexpr uint64_t kLargestBlock = 1 << 20;

std::string spellWords(ByteSpan bytes) {
  std::string list;
  for (size_t i = 0; i < bytes.size(); i += 4) list += (i ? ", " : "") + spellWord(uint32_t(numberAt(bytes, i, 4)));
  return list;
}

std::string offsetText(uint64_t offset) { return offset ? text(" +{}", offset) : ""; }

// Debug information holds the paths of the build and the comments, which change nothing.
uint64_t hashOfCode(std::span<const uint32_t> code) {
  std::optional<spirv::Module> module = spirv::Module::parse(code);
  if (!module) return trace::checksumOf(bytesOf(code.data(), code.size()));
  module->stripNonSemantic();
  constexpr std::array kDebug{
      SpvOpSource, SpvOpSourceContinued, SpvOpSourceExtension, SpvOpString, SpvOpName, SpvOpMemberName,
      SpvOpLine,   SpvOpNoLine,          SpvOpModuleProcessed};
  uint64_t hash = 0;
  for (const auto* part : {&module->declarations, &module->functions})
    for (const spirv::Instruction& each : *part)
      if (!std::ranges::count(kDebug, each.op))
        hash = mix(mix(hash, each.op), trace::checksumOf(bytesOf(each.operands.data(), each.operands.size())));
  return hash;
}

// Adds facts to a block. As a visitor, it adds one for each member of a structure.
class Writer : public api::Visitor {
 public:
  static constexpr bool kEveryMember = true;

  Writer(const model::Model& model, const state::Addresses& addresses, std::string slot, Kind kind)
      : kind(kind), block{std::move(slot)}, model_(model), addresses_(addresses) {}

  Kind kind;
  Weight weight = Weight::Cause;
  Block block;

  void add(std::string name, std::string value, Id resource = 0) {
    block.facts.push_back({kind, std::move(name), std::move(value), resource, weight});
  }
  template <class Value>
  void number(std::string name, Value value) {
    add(std::move(name), text("{}", value));
  }
  void named(std::string name, const char* type, int64_t value) { add(std::move(name), api::valueName(type, value)); }

  // False for a number that is no address.
  bool address(const std::string& name, uint64_t number) {
    const auto found = findAddress(addresses_, number);
    if (found) object(name, found->first, offsetText(found->second));
    return found.has_value();
  }

  // A view stands for its part of a resource. Other objects have only their names to go by.
  void object(const std::string& name, Id id, std::string part = {}) {
    if (const VkImageViewCreateInfo* view = model_.imageView(id)) {
      id = idOf(view->image);
      const VkImageSubresourceRange& range = view->subresourceRange;
      if (range.baseMipLevel) part += text(", mip {}", range.baseMipLevel);
      if (range.baseArrayLayer) part += text(", layer {}", range.baseArrayLayer);
      if (const VkImageCreateInfo* image = model_.image(id); image && image->format != view->format)
        part += " as " + api::valueName("VkFormat", view->format);
    } else if (const auto* texels = model_.infoOf<api::CreateBufferView>(id)) {
      id = idOf(texels->buffer);
      part = text("{} as {}", offsetText(texels->offset), api::valueName("VkFormat", texels->format));
    }
    const Kind own = std::exchange(kind, kind == Kind::Constant ? kind : Kind::Binding);
    if (model_.findResource(id)) {
      add(name, part, id);
    } else {
      add(name, id ? withoutNumbers(model_.nameOf(id)) : "nothing");
    }
    kind = own;
  }

  void structure(const std::string& name, const api::Type& type, const void* value) {
    paths_ = {name};
    api::walk(*this, type, value);
  }
  void structure(const std::string& name, const char* type, const void* value) {
    structure(name, *api::findType(type), value);
  }
  template <class Item>
  void structures(const char* name, const char* type, const std::vector<Item>& items) {
    number(text("{} count", name), items.size());
    for (size_t i = 0; i < items.size(); ++i) structure(i ? text("{}[{}]", name, i) : name, type, &items[i]);
  }

  void enter(const api::Frame& frame, const api::Shape&) {
    paths_.push_back(frame.index ? text("{}[{}]", paths_.back(), frame.index) : paths_.back());
    // The rest of a depth's clear value is whatever the program's stack held.
    clearsDepth_ = std::string_view(frame.type->name) == "VkClearAttachment" &&
                   !(frame.as<VkClearAttachment>().aspectMask & VK_IMAGE_ASPECT_COLOR_BIT);
  }
  void leave(const api::Frame&) { paths_.pop_back(); }
  void beginMember(const api::Member& member, bool) {
    paths_.push_back(paths_.back().empty() ? member.name : text("{}.{}", paths_.back(), member.name));
  }
  void endMember() { paths_.pop_back(); }
  void handle(const api::Member&, VkObjectType type, const uint64_t& id) {
    if (type != VK_OBJECT_TYPE_COMMAND_BUFFER) object(paths_.back(), id);
  }

  void values(const api::Type& type, void* first, uint64_t count) {
    const ByteSpan bytes(static_cast<const uint8_t*>(first), count * type.size);
    const std::string& name = paths_.back();
    if (name.ends_with("sType") || (bytes.size() == 8 && count == 1 && address(name, numberAt(bytes, 0, 8)))) return;
    if (type.category == api::Category::Byte || type.category == api::Category::Opaque) {
      // As with a copy, what is made of the data is told where it is used.
      add(name, spellWords(bytes));
      block.facts.back().weight = Weight::Effect;
    } else if (type.category == api::Category::Union) {
      add(name, spellWords(clearsDepth_ ? bytes.first(sizeof(VkClearDepthStencilValue)) : bytes));
    } else {
      std::string list;
      for (uint64_t i = 0; i < count; ++i)
        list += (i ? ", " : "") + spell(type, numberAt(bytes, i * type.size, type.size));
      add(name, list);
    }
  }

 private:
  static std::string spell(const api::Type& type, uint64_t bits) {
    const unsigned spare = 64 - (type.size * 8);
    const int64_t extended = static_cast<int64_t>(bits << spare) >> spare;
    switch (type.category) {
      case api::Category::Signed: return std::to_string(extended);
      case api::Category::Bool: return bits ? "true" : "false";
      case api::Category::Enum: return api::valueName(type, extended);
      case api::Category::Flags: return api::valueName(type, bits);
      case api::Category::Float:
        return type.size == sizeof(float) ? text("{}", std::bit_cast<float>(uint32_t(bits)))
                                          : text("{}", std::bit_cast<double>(bits));
      default: return std::to_string(bits);
    }
  }

  const model::Model& model_;
  const state::Addresses& addresses_;
  std::vector<std::string> paths_;
  bool clearsDepth_ = false;
};

void addFixedState(Writer& out, const model::FixedState& state) {
  for (const model::VertexBinding& each : state.vertexBindings)
    out.add(text("vertex binding {}", each.binding),
            text("stride {}{}", each.stride,
                 each.rate == VK_VERTEX_INPUT_RATE_VERTEX ? "" : text(" by instance, divisor {}", each.divisor)));
  out.number("attribute count", state.attributes.size());
  for (const VkVertexInputAttributeDescription& each : state.attributes)
    out.structure(text("attribute {}", each.location), "VkVertexInputAttributeDescription", &each);
  out.named("topology", "VkPrimitiveTopology", state.topology);
  out.number("primitiveRestartEnable", state.primitiveRestart);
  out.number("patchControlPoints", state.patchControlPoints);
  out.structures("viewport", "VkViewport", state.viewports);
  out.structures("scissor", "VkRect2D", state.scissors);
  out.number("negativeOneToOne", state.negativeOneToOne);
  out.number("depthClampEnable", state.depthClamp);
  if (state.depthClip) out.number("depthClipEnable", *state.depthClip);
  out.number("rasterizerDiscardEnable", state.rasterizerDiscard);
  out.named("polygonMode", "VkPolygonMode", state.polygonMode);
  out.named("cullMode", "VkCullModeFlags", state.cullMode);
  out.named("frontFace", "VkFrontFace", state.frontFace);
  out.add("depthBias", state.depthBias ? text("constant {}, slope {}, clamp {}", state.depthBiasConstant,
                                              state.depthBiasSlope, state.depthBiasClamp)
                                       : "off");
  out.number("lineWidth", state.lineWidth);
  out.number("rasterizationSamples", uint32_t{state.samples});
  out.add("sampleMask", text("{:#x}", state.sampleMask));
  out.number("sampleShadingEnable", state.sampleShading);
  out.number("alphaToCoverageEnable", state.alphaToCoverage);
  out.number("alphaToOneEnable", state.alphaToOne);
  out.number("depthTestEnable", state.depthTest);
  if (state.depthTest) {
    out.number("depthWriteEnable", state.depthWrite);
    out.named("depthCompareOp", "VkCompareOp", state.depthCompare);
  }
  out.add("depthBounds", state.depthBoundsTest ? text("{} to {}", state.minDepthBounds, state.maxDepthBounds) : "off");
  out.number("stencilTestEnable", state.stencilTest);
  if (state.stencilTest) {
    out.structure("front", "VkStencilOpState", &state.front);
    out.structure("back", "VkStencilOpState", &state.back);
  }
  out.add("logicOp", state.logicOpEnable ? api::valueName("VkLogicOp", state.logicOp) : "off");
  for (size_t i = 0; i < state.blend.size(); ++i) {
    VkPipelineColorBlendAttachmentState blend = state.blend[i];
    blend.colorWriteMask = state.writeMask(i);
    if (blend.blendEnable) {
      out.structure(text("color{}", i), "VkPipelineColorBlendAttachmentState", &blend);
    } else {
      out.number(text("color{}.blendEnable", i), false);
      out.named(text("color{}.colorWriteMask", i), "VkColorComponentFlags", blend.colorWriteMask);
    }
  }
  out.add("blendConstants", spellWords(bytesOf(&state.blendConstants)));
}

// A field that is not wholly known is left out.
void addFields(Writer& out, const spirv::ValueTypes& types, spirv::TypeIndex index, const std::string& name,
               const model::PushConstants& block) {
  for (const spirv::Field& field : spirv::fieldsOf(types, index, name, block.bytes.size(), kMostFields)) {
    const spirv::ValueType& type = types[field.type];
    if (!type.size || field.offset + type.size > block.bytes.size() || !block.pushed[field.offset] ||
        !block.pushed[field.offset + type.size - 1])
      continue;
    // Shaders often hold an address as a plain integer, or as two.
    if (type.size == 8 && !spirv::isFloat(type.scalar) &&
        out.address(field.path, numberAt(block.bytes, field.offset, 8)))
      continue;
    std::string list;
    for (const std::optional<spirv::Number>& number : spirv::numbersOf(types, field, block.bytes))
      if (number) list += (list.empty() ? "" : ", ") + spirv::spell(type.scalar, *number);
    out.add(field.path, list);
  }
}

void addAttachment(Writer& out, const std::string& name, VkAttachmentLoadOp load, VkAttachmentStoreOp store,
                   VkImageAspectFlags aspect, const VkClearValue* clear) {
  out.named(name + " loadOp", "VkAttachmentLoadOp", load);
  out.named(name + " storeOp", "VkAttachmentStoreOp", store);
  if (load != VK_ATTACHMENT_LOAD_OP_CLEAR || !clear) return;
  const ByteSpan all = bytesOf(clear);
  out.add(name + " clear value", spellWords(aspect == VK_IMAGE_ASPECT_DEPTH_BIT     ? all.first(4)
                                            : aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? all.subspan(4, 4)
                                                                                    : all));
}

void addRendering(Writer& out, const VkRenderingInfo& info) {
  out.structure("renderArea", "VkRect2D", &info.renderArea);
  out.number("layerCount", info.layerCount);
  out.number("viewMask", info.viewMask);
  const auto add = [&](const std::string& name, const VkRenderingAttachmentInfo* each, VkImageAspectFlags aspect) {
    if (!each || !each->imageView) return;
    out.object(name, idOf(each->imageView));
    if (each->resolveMode) out.object(name + " resolve", idOf(each->resolveImageView));
    addAttachment(out, name, each->loadOp, each->storeOp, aspect, &each->clearValue);
  };
  for (uint32_t i = 0; i < info.colorAttachmentCount; ++i)
    add(text("color{}", i), &info.pColorAttachments[i], VK_IMAGE_ASPECT_COLOR_BIT);
  add("depth", info.pDepthAttachment, VK_IMAGE_ASPECT_DEPTH_BIT);
  add("stencil", info.pStencilAttachment, VK_IMAGE_ASPECT_STENCIL_BIT);
}

void addRenderPass(Writer& out, const VkRenderPassBeginInfo& info, const state::RenderPass& pass) {
  out.structure("renderArea", "VkRect2D", &info.renderArea);
  out.number("subpassCount", pass.subpasses.size());
  for (const state::Attachment& each : pass.attachments) {
    const VkImageAspectFlags aspect = each.range.aspectMask;
    const std::string name =
        text("attachment {}{}", each.slot, aspect == VK_IMAGE_ASPECT_STENCIL_BIT ? " stencil" : "");
    out.object(name, each.image,
               each.range.baseMipLevel || each.range.baseArrayLayer
                   ? text(", mip {}, layer {}", each.range.baseMipLevel, each.range.baseArrayLayer)
                   : "");
    addAttachment(out, name, each.loadOp, each.storeOp, aspect,
                  info.pClearValues && each.slot < info.clearValueCount ? &info.pClearValues[each.slot] : nullptr);
  }
}

}  // namespace

class FactFinder::Finder {
 public:
  Finder(const model::Model& model, GivenData& data, Blocks& blocks)
      : model_(model), data_(data), blocks_(blocks), cursor_(model), addressCursor_(model.addressChanges()) {
    std::unordered_map<Id, uint64_t> pictures;
    for (const model::Step& step : model.steps())
      if (const auto* texels = step.isBatch() ? nullptr : step.record.get<api::TraceImageContents>())
        pictures.try_emplace(idOf(texels->image), texels->content.low);
    for (const model::Resource& each : model.resources()) {
      const std::string name = each.swapchain ? "" : model.debugName(each.id);
      const uint64_t signature = hashOfText(name.empty() ? describeShape(each) : name);
      const bool isTexture = name.empty() && each.type == model::Resource::Type::Texture;
      signatures_[each.id] = {signature, isTexture ? mix(signature, pictures[each.id]) : signature};
    }
  }

  void beginStep(const model::Step& step) {
    if (!step.isBatch()) return sets_.apply(model_, step.record);
    addresses_ = &addressCursor_.at(step.device, step.node);
    known_.clear();
  }

  CommandFacts ofCommand(NodeIndex node) {
    const model::Node& command = model_.tree()[node];
    Writer arguments = writer("arguments", Kind::Argument);
    arguments.structure("", api::argumentsOf(command.call.call), command.call.arguments);
    CommandFacts facts{{keep(arguments)}};
    if (command.kind == model::NodeKind::Transfer) return facts;

    const model::CommandState& state = cursor_.at(node);
    const Shaders& shaders = shadersOf(state.shaders);
    facts.shaders = shaders.hash;
    facts.blocks.push_back(shaders.block);
    for (const Stage& stage : shaders.stages) addStage(stage, state, facts);
    Writer buffers = writer("buffers", Kind::Binding);
    const auto bind = [&](const std::string& name, const model::BoundBuffer& bound) {
      if (bound.buffer) buffers.object(name, bound.buffer, offsetText(bound.offset));
    };
    bind("predicate", state.predicate);
    if (command.kind == model::NodeKind::Draw) {
      uint64_t setters = mix(0, uint64_t(&shaders));
      for (const auto& [which, setter] : state.dynamic) setters = mix(setters, setter);
      facts.blocks.push_back(
          once(setters, "state", Kind::State, [&](Writer& out) { addFixedState(out, state.fixed); }));
      for (const model::VertexBinding& each : state.fixed.vertexBindings)
        if (state.vertexBuffers.contains(each.binding))
          bind(text("vertex buffer {}", each.binding), state.vertexBuffers.at(each.binding));
      for (const auto& [binding, bound] : state.feedbackBuffers) bind(text("feedback buffer {}", binding), bound);
      if (std::strstr(api::callOf(command.call.call).name, "Indexed")) {
        bind("index buffer", state.indexBuffer);
        buffers.named("indexType", "VkIndexType", state.indexType);
      }
    }
    facts.blocks.push_back(keep(buffers));
    return facts;
  }

  CommandFacts ofPass(NodeIndex node, std::span<const NodeIndex> barriers) {
    const model::Tree& tree = model_.tree();
    Writer pass = writer("pass", Kind::State);
    if (tree[node].pass == model::PassKind::Render) {
      const api::Record& begin = tree[node + 1].call;
      if (const VkRenderPassBeginInfo* info = state::beginInfoOf(begin)) {
        addRenderPass(pass, *info, state::describeRenderPass(model_, begin));
      } else if (const auto* dynamic = begin.get<api::CmdBeginRendering>()) {
        addRendering(pass, *dynamic->pRenderingInfo);
      }
    }
    Writer before = writer("barriers", Kind::State);
    before.weight = Weight::Effect;
    before.number("barriers before the pass", barriers.size());
    for (size_t i = 0; i < barriers.size(); ++i) {
      const api::Record& call = tree[barriers[i]].call;
      before.structure(text("barrier {}", i + 1), api::argumentsOf(call.call), call.arguments);
    }
    return {{keep(pass), keep(before)}};
  }

 private:
  struct Stage {
    std::string title;
    VkShaderStageFlagBits stage{};
    std::optional<spirv::Interface> interface;
  };
  struct Shaders {
    std::vector<Stage> stages;
    const Block* block = nullptr;
    uint64_t hash = 0;
  };
  struct Signature {
    uint64_t plain = 0;
    uint64_t exact = 0;  // Textures with no names are told apart by their texels.
  };

  Writer writer(std::string slot, Kind kind) const { return {model_, *addresses_, std::move(slot), kind}; }

  const Block* keep(Writer& out) {
    Block& block = out.block;
    uint64_t identity = hashOfText(block.slot);
    for (const Fact& fact : block.facts) {
      const uint64_t hash = mix(hashOfText(fact.name), hashOfText(fact.value));
      identity = mix(mix(mix(identity, hash), mix(fact.resource, uint64_t(fact.weight))), hashOfText(fact.shader));
      if (fact.weight != Weight::Cause) continue;
      const Signature signature = fact.resource ? signatures_.at(fact.resource) : Signature{};
      block.hash = mix(mix(block.hash, hash), signature.exact);
      if (fact.resource) block.resources = mix(block.resources, signature.plain);
    }
    return &blocks_.try_emplace(identity, std::move(block)).first->second;
  }

  // The key holds for one batch.
  template <class Fill>
  const Block* once(uint64_t key, const std::string& slot, Kind kind, Fill fill) {
    const Block*& known = known_[mix(key, hashOfText(slot))];
    if (known) return known;
    Writer out = writer(slot, kind);
    fill(out);
    return known = keep(out);
  }

  const Shaders& shadersOf(const std::vector<Id>& objects) {
    Shaders& shaders = shaders_[objects];
    if (shaders.block) return shaders;
    Writer out = writer("shaders", Kind::Shader);
    std::map<std::string_view, uint32_t> alike;
    for (const Id object : objects) {
      for (const auto& [name, stage] : plugins::shadersOf(model_, object)) {
        std::string title = text("{} shader", stage.title);
        if (++alike[stage.title] > 1) title += text(" {}", alike[stage.title]);
        const uint64_t code = mix(hashOfCode(stage.code), hashOfText(stage.entryPoint));
        shaders.hash = mix(shaders.hash, code);
        out.block.facts.push_back(
            {.kind = Kind::Shader, .name = title, .value = text("{:016x}", code), .shader = name.id});
        const auto& interface =
            shaders.stages.emplace_back(Stage{title, stage.stage, model::interfaceOf(stage)}).interface;
        if (!interface) continue;
        for (const spirv::Interface::Constant& each : interface->constants)
          out.block.facts.push_back({Kind::Constant, each.name.empty() ? text("constant_id {}", each.id) : each.name,
                                     spirv::spell(each.scalar, each.value)});
      }
    }
    shaders.block = keep(out);
    return shaders;
  }

  const Block* constants(const std::string& slot, const spirv::ValueTypes& types, spirv::TypeIndex type,
                         const std::string& name, const model::PushConstants& values) {
    const uint64_t key = mix(trace::checksumOf(values.bytes), std::hash<std::vector<bool>>()(values.pushed));
    return once(mix(key, uint64_t(&types[type])), slot, Kind::Constant,
                [&](Writer& out) { addFields(out, types, type, name, values); });
  }

  void addStage(const Stage& stage, const model::CommandState& state, CommandFacts& facts) {
    if (!stage.interface) return;
    const spirv::ValueTypes& types = stage.interface->types;
    if (const auto& pushed = stage.interface->pushConstants)
      facts.blocks.push_back(
          constants(stage.title, types, pushed->type, pushed->name, state.pushConstantsOf(stage.stage)));
    for (const spirv::Interface::Parameter& parameter : stage.interface->parameters) {
      const auto bound = state.sets.find(parameter.set);
      const state::DescriptorSet* set = bound == state.sets.end() ? nullptr : bound->second.contents(sets_);
      if (!parameter.used || !set) continue;
      const auto binding =
          std::ranges::find(set->bindings(), parameter.binding, &state::DescriptorSet::Binding::number);
      if (binding != set->bindings().end())
        addBinding(stage.title, types, parameter, bound->second, *set, *binding, facts);
    }
  }

  void addBinding(const std::string& title, const spirv::ValueTypes& types,
                  const spirv::Interface::Parameter& parameter, const model::BoundSet& bound,
                  const state::DescriptorSet& set, const state::DescriptorSet::Binding& binding, CommandFacts& facts) {
    const std::string place = text("set {} binding {}", parameter.set, parameter.binding);
    const std::string slot = text("{} {}", title, place);
    const std::string name = parameter.name.empty() ? place : parameter.name;
    const auto nameOf = [&](uint32_t element) { return binding.count > 1 ? text("{}[{}]", name, element) : name; };
    const auto offsetOf = [&](uint32_t element) {
      return binding.slots[element].offset + bound.dynamicOffset(set, binding.number, element);
    };
    if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK)
      return facts.blocks.push_back(
          constants(slot, types, parameter.type, name,
                    {binding.inlineBytes, std::vector<bool>(binding.inlineBytes.size(), true)}));

    // Uniforms go by their values, since programs put them wherever there is room in this frame.
    bool byValue = parameter.kind == spirv::Interface::Parameter::Kind::UniformBlock;
    for (uint32_t i = 0; parameter.kind == spirv::Interface::Parameter::Kind::UniformBlock && i < binding.slots.size();
         ++i) {
      const uint64_t size = std::min({types[parameter.type].size, binding.slots[i].size, kLargestBlock});
      const model::PushConstants values = data_.bytesOf(binding.slots[i].target, {offsetOf(i), size});
      facts.blocks.push_back(constants(text("{}[{}]", slot, i), types, parameter.type, nameOf(i), values));
      byValue &= !facts.blocks.back()->facts.empty();
    }
    const bool changesByBind = !bound.set || state::isDynamic(binding.type);
    const uint64_t key = mix(mix(bound.set, changesByBind ? bound.node : 0), mix(hashOfText(name), byValue));
    facts.blocks.push_back(once(key, slot + " descriptors", Kind::State, [&](Writer& out) {
      if (byValue) out.weight = Weight::None;
      for (uint32_t i = 0; i < std::max(binding.slots.size(), binding.immutableSamplers.size()); ++i) {
        const state::Descriptor held = i < binding.slots.size() ? binding.slots[i] : state::Descriptor{};
        if (held.isWritten() && held.type != VK_DESCRIPTOR_TYPE_SAMPLER)
          out.object(nameOf(i), held.target, offsetText(offsetOf(i)));
        const Id sampler = i < binding.immutableSamplers.size() ? binding.immutableSamplers[i] : held.sampler;
        if (const auto* info = model_.infoOf<api::CreateSampler>(sampler))
          out.structure(nameOf(i) + " sampler", "VkSamplerCreateInfo", info);
      }
    }));
  }

  const model::Model& model_;
  GivenData& data_;
  Blocks& blocks_;
  model::StateCursor cursor_;
  model::AddressCursor addressCursor_;
  const state::Addresses* addresses_ = nullptr;
  state::DescriptorSets sets_;
  std::unordered_map<Id, Signature> signatures_;
  std::map<std::vector<Id>, Shaders> shaders_;
  std::unordered_map<uint64_t, const Block*> known_;
};

FactFinder::FactFinder(const model::Model& model, GivenData& data, Blocks& blocks)
    : finder_(std::make_unique<Finder>(model, data, blocks)) {}
FactFinder::~FactFinder() = default;
void FactFinder::beginStep(const model::Step& step) { finder_->beginStep(step); }
CommandFacts FactFinder::ofCommand(NodeIndex node) { return finder_->ofCommand(node); }
CommandFacts FactFinder::ofPass(NodeIndex node, std::span<const NodeIndex> barriers) {
  return finder_->ofPass(node, barriers);
}

uint64_t hashOfText(std::string_view words) { return trace::checksumOf(bytesOf(words.data(), words.size())); }

uint64_t mix(uint64_t hash, uint64_t more) {
  const std::array both{hash, more};
  return trace::checksumOf(bytesOf(&both));
}

std::string withoutNumbers(std::string_view label) {
  std::string rest;
  bool inHex = false;
  for (size_t i = 0; i < label.size(); ++i) {
    const auto letter = static_cast<unsigned char>(label[i]);
    inHex = (inHex && std::isxdigit(letter)) || (letter == 'x' && i && label[i - 1] == '0');
    if (!inHex && !std::isdigit(letter)) {
      rest += label[i];
    } else if (!rest.ends_with('#')) {
      rest += '#';
    }
  }
  return rest;
}

std::string describeShape(const model::Resource& resource) {
  if (resource.buffer) return grouped(resource.buffer->size) + " bytes";
  const VkImageCreateInfo& image = *resource.image;
  std::string words = text("{}×{}", image.extent.width, image.extent.height);
  if (image.extent.depth > 1) words += text("×{}", image.extent.depth);
  const std::string format = api::valueName("VkFormat", image.format);
  words += " " + format.substr(format.starts_with("VK_FORMAT_") ? std::strlen("VK_FORMAT_") : 0);
  if (image.mipLevels > 1) words += text(", {} mips", image.mipLevels);
  if (image.arrayLayers > 1) words += text(", {} layers", image.arrayLayers);
  if (image.samples > 1) words += text(", {} samples", uint32_t{image.samples});
  return words;
}

std::optional<std::pair<Id, uint64_t>> findAddress(const state::Addresses& addresses, uint64_t number) {
  if (!number) return std::nullopt;
  if (const auto place = addresses.find(number)) return std::pair(place->buffer, place->bytes.offset);
  for (const auto& [structure, address] : addresses.structures())
    if (address == number) return std::pair(structure, uint64_t{0});
  return std::nullopt;
}

}  // namespace vkscope::plugins::compare
