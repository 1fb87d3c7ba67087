// What each shader stage is given: its descriptors and constants, and what it reaches by address.
#include <algorithm>
#include <set>

#include "plugins/inspector/bound/listing.h"
#include "plugins/inspector/bound/wording.h"
#include "replay/state/bindings.h"

namespace vkscope::plugins::inspector::bound {
namespace {

using SetBinding = state::DescriptorSet::Binding;
using Touch = engine::Touches::Element;

// A longer array is a group of its own, which a view can fold.
constexpr size_t kLongestInStage = 16;
constexpr size_t kMostFields = 4096;

std::string typeName(VkDescriptorType type) { return plainName("VkDescriptorType", type, "VK_DESCRIPTOR_TYPE_"); }

// The probe does not tell the stages apart, so each keeps only what its code can do.
protocol::AccessMode modeInStage(const Touch& touch, std::optional<protocol::AccessMode> possible) {
  return modeOf(touch.read && possible != protocol::AccessMode::Write,
                touch.written && possible != protocol::AccessMode::Read);
}

// One binding of a bound set. Those of a set that was never written are its layout's.
struct Source {
  const model::BoundSet* bound = nullptr;
  std::shared_ptr<const state::DescriptorSet> contents;
  const SetBinding* binding = nullptr;
};

Source sourceOf(const Listing& listing, uint32_t set) {
  const auto found = listing.state.sets.find(set);
  if (found == listing.state.sets.end()) return {};
  Source source{&found->second, {std::shared_ptr<void>(), found->second.contents(*listing.sets)}};
  if (const auto layout = listing.model.layoutOfSet(source.bound->set); !source.contents && layout.info)
    source.contents = std::make_shared<state::DescriptorSet>(*layout.info, layout.variableCount);
  return source;
}

state::Descriptor descriptorAt(const SetBinding& binding, uint32_t element) {
  if (binding.type == VK_DESCRIPTOR_TYPE_SAMPLER && element < binding.immutableSamplers.size())
    return {.type = binding.type, .sampler = binding.immutableSamplers[element]};
  return element < binding.slots.size() ? binding.slots[element] : state::Descriptor{};
}

void describeTarget(const Listing& listing, const state::Descriptor& held, uint64_t dynamicOffset, Item& item) {
  const model::Model& model = listing.model;
  if (held.type == VK_DESCRIPTOR_TYPE_SAMPLER) {
    listing.name(item, held.sampler);
    return;
  }
  if (model.find(held.sampler)) {
    item.sampler = model.nameOf(held.sampler);
    item.samplerId = model.idText(held.sampler);
  }
  if (const VkImageViewCreateInfo* view = model.imageView(held.target)) {
    item.view = model.idText(held.target);
    item.layout = api::valueName("VkImageLayout", held.layout);
    listing.placeInImage(item, api::idOf(view->image), view->subresourceRange, view->format);
  } else if (const auto* texels = model.infoOf<api::CreateBufferView>(held.target)) {
    item.view = model.idText(held.target);
    item.value = api::valueName("VkFormat", texels->format);
    listing.placeInBuffer(item, api::idOf(texels->buffer), texels->offset, texels->range);
  } else {
    // A whole range ends where it would with no dynamic offset.
    const VkBufferCreateInfo* buffer = model.buffer(held.target);
    const bool whole = buffer && held.size == VK_WHOLE_SIZE && held.offset <= buffer->size;
    listing.placeInBuffer(item, held.target, held.offset + dynamicOffset,
                          whole ? buffer->size - held.offset : held.size);
  }
}

const Touch* touchOf(const engine::Touches& touches, uint32_t set, uint32_t binding, uint32_t element) {
  const auto place = [](const Touch& each) { return std::tuple(each.set, each.binding, each.element); };
  const auto found = std::ranges::lower_bound(touches.elements, std::tuple(set, binding, element), {}, place);
  return found != touches.elements.end() && place(*found) == std::tuple(set, binding, element) ? &*found : nullptr;
}

bool wasProbed(const Listing& listing, uint32_t set, uint32_t binding) {
  return listing.touches && std::ranges::any_of(listing.touches->probed, [&](const auto& each) {
           return each.set == set && each.binding == binding;
         });
}

std::string spellField(const spirv::ValueTypes& types, const spirv::Field& field, ByteSpan bytes,
                       const std::vector<bool>& defined) {
  const spirv::ValueType& type = types[field.type];
  const auto numbers = spirv::numbersOf(types, field, bytes);
  std::string value;
  for (size_t i = 0; i < numbers.size(); ++i) {
    const uint64_t first = field.offset + (i / type.rows * type.columnStride) + (i % type.rows * type.rowStride);
    const bool known = numbers[i] && first < defined.size() && defined[first];
    append(value, known ? spirv::spell(type.scalar, *numbers[i]) : "undefined", i % type.rows ? ", " : "; ");
  }
  return value;
}

// Shaders often hold an address as a plain integer.
void followAddress(const Listing& listing, const spirv::ValueTypes& types, const spirv::Field& field, ByteSpan bytes,
                   Item& item) {
  const spirv::Scalar scalar = types[field.type].scalar;
  if (scalar != spirv::Scalar::Address && scalar != spirv::Scalar::Uint64) return;
  const model::Step* batch = model::batchAround(listing.model, listing.node);
  const auto numbers = spirv::numbersOf(types, field, bytes);
  const std::optional<spirv::Number> address = numbers.size() == 1 ? numbers[0] : std::nullopt;
  if (!batch || !address) return;
  model::AddressCursor addresses(listing.model.addressChanges());
  if (const auto place = addresses.at(batch->device, batch->node).find(std::get<uint64_t>(*address))) {
    listing.name(item, place->buffer);
    item.offset = place->bytes.offset;
    item.size.reset();
  }
}

// An item for each number, vector or matrix of a block.
void addFields(Listing& listing, const std::string& group, const Item& whole, const spirv::ValueTypes& types,
               spirv::TypeIndex type, const model::PushConstants& block,
               const std::function<model::NodeIndex(uint64_t offset)>& setter) {
  for (const spirv::Field& field : spirv::fieldsOf(types, type, whole.name, types[type].size, kMostFields)) {
    Item item = whole;
    item.kind = Kind::Constant;
    item.slot += text("+{}", field.offset);
    item.name = field.path;
    item.type = types[field.type].name;
    item.offset = field.offset;
    item.size = types[field.type].size;
    item.value = spellField(types, field, block.bytes, block.pushed);
    item.setBy = listing.pathOf(setter(field.offset));
    if (item.value->find("undefined") != std::string::npos) {
      item.problem = whole.set ? "never written" : "never pushed";
    } else {
      followAddress(listing, types, field, block.bytes, item);
    }
    const std::string key = text("{} {}", group, item.slot);
    listing.add(group, key, std::move(item));
  }
}

// With no type to go by.
void addWords(Listing& listing, const std::string& group, Item item, ByteSpan bytes) {
  std::string value;
  for (size_t i = 0; i + sizeof(uint32_t) <= bytes.size(); i += sizeof(uint32_t))
    append(value, text("0x{:08x}", std::get<uint64_t>(spirv::decode(spirv::Scalar::Uint32, &bytes[i]))));
  item.kind = Kind::Constant;
  item.size = bytes.size();
  item.value = value;
  const std::string key = text("{} {}", group, item.slot);
  listing.add(group, key, std::move(item));
}

// `item` has what the shader tells: the stage, the name, and the access if the descriptor's type allows it.
void addBinding(Listing& listing, const std::string& group, Item item, uint32_t set, uint32_t number,
                const spirv::Interface* interface = nullptr, spirv::TypeIndex type = 0) {
  Source source = sourceOf(listing, set);
  item.kind = Kind::Descriptor;
  item.set = set;
  item.binding = number;
  item.slot = slotOf(set, number, std::nullopt);
  const std::string key = text("{} {}", group, item.slot);
  if (source.contents)
    for (const SetBinding& each : source.contents->bindings())
      if (each.number == number) source.binding = &each;
  if (!source.binding) {
    item.problem = source.bound ? "not in the bound set" : "no set is bound";
    listing.add(group, key, item);
    return;
  }
  const SetBinding& binding = *source.binding;
  const bool probed = wasProbed(listing, set, number);
  item.type = typeName(binding.type);
  item.setBy = listing.pathOf(source.bound->node);

  if (binding.type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) {
    if (probed && !touchOf(*listing.touches, set, number, 0)) return;
    if (probed) item.observed = true;
    if (!interface) return addWords(listing, group, item, binding.inlineBytes);
    addFields(listing, group, item, interface->types, type,
              {binding.inlineBytes, std::vector<bool>(binding.inlineBytes.size(), true)},
              [&](uint64_t) { return source.bound->node; });
    return;
  }

  Run run{group, key};
  if (probed) {
    for (const Touch& each : listing.touches->elements)
      if (each.set == set && each.binding == number && modeInStage(each, item.access) != protocol::AccessMode::None)
        run.elements.push_back(each.element);
  } else {
    for (uint32_t i = 0; i < std::max(binding.slots.size(), binding.immutableSamplers.size()); ++i)
      if (descriptorAt(binding, i).isWritten()) run.elements.push_back(i);
    if (run.elements.empty() && binding.count && item.access != protocol::AccessMode::None) run.elements = {0};
  }
  if (run.elements.size() > kLongestInStage)
    run.group = text("{}: {}", group, item.name.empty() ? item.slot : item.name);
  run.describe = [&listing, item, source, set, probed](uint32_t element) {
    const SetBinding& of = *source.binding;
    const state::Descriptor held = descriptorAt(of, element);
    Item one = item;
    one.element = element;
    if (of.count > 1) {
      one.slot = slotOf(set, of.number, element);
      if (!one.name.empty()) one.name += text("[{}]", element);
    }
    if (const Touch* touch = probed ? touchOf(*listing.touches, set, of.number, element) : nullptr) {
      one.access = modeInStage(*touch, item.access);
      one.observed = true;
    }
    if (!held.isWritten()) {
      one.problem = "never written";
      return one;
    }
    one.type = typeName(held.type);
    if (one.access && one.access != protocol::AccessMode::None && !state::isStorage(held.type))
      one.access = protocol::AccessMode::Read;
    describeTarget(listing, held, source.bound->dynamicOffset(*source.contents, of.number, element), one);
    return one;
  };
  listing.runs.push_back(std::move(run));
}

void addParameters(Listing& listing, const std::string& group, const Item& inStage, const Stage& stage) {
  // Several variables may share a binding, to see it as different types.
  std::map<std::pair<uint32_t, uint32_t>, std::pair<std::string, spirv::TypeIndex>> places;
  for (const spirv::Interface::Parameter& each : stage.interface->parameters)
    if (each.used) append(places.try_emplace({each.set, each.binding}, "", each.type).first->second.first, each.name);
  for (const auto& [place, named] : places) {
    bool reads = false;
    bool writes = false;
    for (const spirv::BindingUse& use : stage.uses) {
      if (std::pair(use.set, use.binding) != place) continue;
      reads |= use.readable;
      writes |= use.writable;
    }
    Item item = inStage;
    item.name = named.first;
    // A shader that only asks for the size does neither.
    item.access = modeOf(reads || !writes, writes);
    addBinding(listing, group, item, place.first, place.second, &*stage.interface, named.second);
  }
}

void addPushConstants(Listing& listing, const std::string& group, Item item, const Stage& stage) {
  const model::PushConstants block = listing.state.pushConstantsOf(stage.shader.stage);
  if (!stage.interface) {
    item.slot = "+0";
    item.name = "push constants";
    if (!block.bytes.empty()) addWords(listing, group, item, block.bytes);
  } else if (const auto& declared = stage.interface->pushConstants) {
    item.name = declared->name;
    addFields(listing, group, item, stage.interface->types, declared->type, block, [&](uint64_t offset) {
      model::NodeIndex last = model::kRoot;
      for (const model::Push& push : listing.state.pushes)
        if ((push.stages & stage.shader.stage) && offset >= push.offset && offset - push.offset < push.bytes.size())
          last = push.node;
      return last;
    });
  }
}

void forEachBoundBinding(const Listing& listing, const std::function<void(uint32_t set, uint32_t number)>& visit) {
  for (const auto& [set, bound] : listing.state.sets)
    if (const Source source = sourceOf(listing, set); source.contents)
      for (const SetBinding& each : source.contents->bindings()) visit(set, each.number);
}

}  // namespace

void addStages(Listing& listing) {
  const model::CommandState& state = listing.state;
  if (state.shaders.empty()) listing.notes.emplace_back("No pipeline or shader is bound.");
  if (state.pipeline) {
    Item item{.kind = Kind::Pipeline, .name = "pipeline", .setBy = listing.pathOf(state.shadersNode)};
    item.type = plainName("VkPipelineBindPoint", state.bindPoint, "VK_PIPELINE_BIND_POINT_");
    listing.name(item, state.pipeline);
    listing.add("Pipeline", "pipeline", item);
  }
  std::map<std::string_view, uint32_t> alike;
  uint32_t number = 0;
  for (const Stage& stage : *listing.stages) {
    const model::ShaderStage& shader = stage.shader;
    std::string group(shader.title);
    if (++alike[shader.title] > 1) group += text(" {}", alike[shader.title]);
    const Item inStage{.stage = std::string(shader.word), .shader = ++number};

    Item item = inStage;
    item.kind = Kind::Shader;
    item.name = shader.entryPoint;
    item.type = "shader";
    item.setBy = listing.pathOf(state.shadersNode);
    listing.name(item, listing.model.find(shader.module) ? shader.module : state.pipeline);
    listing.add(group, group, item);

    if (stage.interface) {
      addParameters(listing, group, inStage, stage);
    } else {
      listing.notes.push_back(
          text("The trace has no SPIR-V for the stage {}, so every bound descriptor is listed for it.", shader.word));
      forEachBoundBinding(listing,
                          [&](uint32_t set, uint32_t each) { addBinding(listing, group, inStage, set, each); });
    }
    addPushConstants(listing, group, inStage, stage);
  }
}

void addAddresses(Listing& listing) {
  if (!listing.touches) return;
  for (const state::Sighting::Extent& extent : listing.touches->extents) {
    Item item{.kind = Kind::Address, .type = "device address", .observed = true};
    item.access = modeOf(!extent.written, extent.written);
    listing.placeInBuffer(item, extent.buffer, extent.bytes.offset, extent.bytes.size);
    listing.add("Through device addresses", "", item);
  }
}

void addUnusedDescriptors(Listing& listing) {
  std::set<std::pair<uint32_t, uint32_t>> used;
  for (const Stage& stage : *listing.stages) {
    if (!stage.interface) return;
    for (const spirv::Interface::Parameter& each : stage.interface->parameters)
      if (each.used) used.emplace(each.set, each.binding);
  }
  forEachBoundBinding(listing, [&](uint32_t set, uint32_t number) {
    if (!used.contains({set, number}))
      addBinding(listing, "Bound, but used by no shader", {.access = protocol::AccessMode::None}, set, number);
  });
}

}  // namespace vkscope::plugins::inspector::bound
