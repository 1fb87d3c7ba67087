#include "plugins/compare/facts.h"

#include <algorithm>
#include <cctype>
#include <cstring>

#include "plugins/compare/state_facts.h"
#include "plugins/sdk/image_shape.h"
#include "plugins/sdk/shader_names.h"
#include "replay/base/units.h"
#include "replay/model/stage_interface.h"
#include "replay/state/effects.h"

namespace vkscope::plugins::compare {
namespace {

using api::Id;
using api::idOf;
using model::NodeIndex;
using Kind = protocol::ComparedKind;

constexpr size_t kMostFields = 16384;
constexpr uint64_t kLargestBlock = 1 << 20;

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

// A field that is not wholly known is left out, unless it was to be pushed.
void addFields(Writer& out, const spirv::ValueTypes& types, spirv::TypeIndex index, const std::string& name,
               const model::PushConstants& block, bool arePushed) {
  for (const spirv::Field& field : spirv::fieldsOf(types, index, name, block.bytes.size(), kMostFields)) {
    const spirv::ValueType& type = types[field.type];
    if (!type.size) continue;
    if (field.offset + type.size > block.bytes.size() || !block.pushed[field.offset] ||
        !block.pushed[field.offset + type.size - 1]) {
      if (!arePushed) continue;
      // A shader need not read it, and then any earlier command may or may not have pushed it.
      out.add(field.path, "not pushed");
      out.block.facts.back().weight = Weight::Effect;
    } else if (type.size != 8 || spirv::isFloat(type.scalar) ||
               // Shaders often hold an address as a plain integer, or as two.
               !out.address(field.path, numberAt(block.bytes, field.offset, 8))) {
      std::string list;
      for (const std::optional<spirv::Number>& number : spirv::numbersOf(types, field, block.bytes))
        if (number) list += (list.empty() ? "" : ", ") + spirv::spell(type.scalar, *number);
      out.add(field.path, list);
    }
    out.block.facts.back().place = std::to_string(field.offset);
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
          once(setters, "state", Kind::State, [&](Writer& out) { addDrawState(out, model_, state); }));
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

  CommandFacts ofPass(NodeIndex node) {
    const model::Tree& tree = model_.tree();
    Writer pass = writer("pass", Kind::State);
    if (tree[node].pass == model::PassKind::Render) addRenderPass(pass, model_, tree[node + 1].call);
    return {{keep(pass)}};
  }

  const Block* ofCalls(std::span<const NodeIndex> calls, const char* when) {
    Writer out = writer(when, Kind::State);
    out.weight = Weight::Effect;
    size_t barriers = 0;
    std::string others;
    for (const NodeIndex node : calls) {
      const api::Record& call = model_.tree()[node].call;
      if (state::isBarrier(call.call)) {
        out.structure(text("barrier {} {}", ++barriers, when), api::argumentsOf(call.call), call.arguments);
      } else {
        // Their arguments are left out, since programs take whichever query or event is free in this frame.
        others += text("{}{}", others.empty() ? "" : " ", api::nameOf(call));
      }
    }
    if (barriers) out.addOptional(text("barriers {}", when), std::to_string(barriers));
    if (!others.empty()) out.addOptional(text("queries and events {}", when), others);
    return keep(out);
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
      identity = mix(mix(mix(identity, hash), mix(fact.resource, uint64_t(fact.weight))),
                     hashOfText(fact.shader + fact.place));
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
    Writer out = writer("shaders", Kind::State);
    std::map<std::string_view, uint32_t> alike;
    for (const Id object : objects) {
      addOtherState(out, model_, object);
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
          out.block.facts.push_back({.kind = Kind::Constant,
                                     .name = each.name.empty() ? text("constant_id {}", each.id) : each.name,
                                     .value = spirv::spell(each.scalar, each.value),
                                     .place = text("{} {}", title, each.id)});
      }
    }
    shaders.block = keep(out);
    return shaders;
  }

  const Block* constants(const std::string& slot, const spirv::ValueTypes& types, spirv::TypeIndex type,
                         const std::string& name, const model::PushConstants& values, bool arePushed = false) {
    const uint64_t key = mix(trace::checksumOf(values.bytes), std::hash<std::vector<bool>>()(values.pushed));
    return once(mix(key, uint64_t(&types[type])), slot, Kind::Constant,
                [&](Writer& out) { addFields(out, types, type, name, values, arePushed); });
  }

  void addStage(const Stage& stage, const model::CommandState& state, CommandFacts& facts) {
    facts.lacksBindings |= !stage.interface;
    if (!stage.interface) return;
    const spirv::ValueTypes& types = stage.interface->types;
    if (const auto& pushed = stage.interface->pushConstants) {
      model::PushConstants values = state.pushConstantsOf(stage.stage);
      values.bytes.resize(std::min(types[pushed->type].size, kLargestBlock));
      values.pushed.resize(values.bytes.size());
      facts.blocks.push_back(constants(stage.title, types, pushed->type, pushed->name, values, true));
    }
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
          out.object(nameOf(i), held.target, out.rangeText(held.target, offsetOf(i), held.size));
        const Id sampler = i < binding.immutableSamplers.size() ? binding.immutableSamplers[i] : held.sampler;
        if (const auto* info = model_.infoOf<api::CreateSampler>(sampler))
          out.structure(nameOf(i) + " sampler", "VkSamplerCreateInfo", info);
      }
      for (Fact& fact : out.block.facts) fact.place = place + fact.name.substr(name.size());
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
CommandFacts FactFinder::ofPass(NodeIndex node) { return finder_->ofPass(node); }
const Block* FactFinder::ofCalls(std::span<const NodeIndex> calls, const char* when) {
  return finder_->ofCalls(calls, when);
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
  return resource.buffer ? grouped(resource.buffer->size) + " bytes" : describeImageShape(*resource.image);
}

std::optional<std::pair<Id, uint64_t>> findAddress(const state::Addresses& addresses, uint64_t number) {
  if (!number) return std::nullopt;
  if (const auto place = addresses.find(number)) return std::pair(place->buffer, place->bytes.offset);
  for (const auto& [structure, address] : addresses.structures())
    if (address == number) return std::pair(structure, uint64_t{0});
  return std::nullopt;
}

}  // namespace vkscope::plugins::compare
