#include "plugins/inspector/buffers/sources.h"

#include <charconv>

#include "plugins/inspector/bound/blanks.h"
#include "plugins/inspector/bound/command.h"
#include "plugins/sdk/accesses.h"
#include "plugins/sdk/recent.h"
#include "protocol/spelling.h"

namespace vkscope::plugins::buffers {
namespace {

using inspector::bound::Command;
using inspector::bound::runsShaders;
using model::NodeIndex;
using spirv::Interface;
using spirv::ValueType;

constexpr size_t kMostSources = 256;
constexpr size_t kMostTried = 8;

// Null for a stage that the command lacks, or whose code the trace does.
std::shared_ptr<const Interface> interfaceOf(const Command& command, size_t stage) {
  if (stage >= command.stages->size()) return nullptr;
  const std::optional<Interface>& interface = (*command.stages)[stage].interface;
  return interface ? std::shared_ptr<const Interface>(command.stages, &*interface) : nullptr;
}

ValueLayout layoutIn(const std::shared_ptr<const Interface>& interface, spirv::TypeIndex type) {
  return {{interface, &interface->types}, type};
}

// A shader takes a pointer to anything but a block for the first of an array.
ValueLayout layoutOfTarget(const std::shared_ptr<const Interface>& interface, spirv::TypeIndex type) {
  if (interface->types[type].kind != ValueType::Kind::Numbers) return layoutIn(interface, type);
  spirv::ValueTypes types{interface->types[type]};
  types.push_back(spirv::arrayType(types, 0, std::nullopt, types[0].size));
  return {std::make_shared<const spirv::ValueTypes>(std::move(types)), 1};
}

// In a module with no names, a block is best told by what it ends in.
std::string nameOf(const Interface& interface, const Interface::Parameter& parameter) {
  const ValueType& type = interface.types[parameter.type];
  if (!parameter.name.empty()) return parameter.name;
  return type.members.empty() ? type.name : interface.types[type.members.back().type].name;
}

class Finder {
 public:
  Finder(Session& session, const model::Resource& buffer, NodeIndex node)
      : model_(session.model()), buffer_(buffer), node_(node), command_(inspector::bound::commandAt(session, node)) {}

  std::vector<Source> find() {
    bool hasVertices = false;
    for (size_t index = 0; index < command_.stages->size(); ++index) {
      const model::ShaderStage& stage = (*command_.stages)[index].shader;
      hasVertices |= stage.stage == VK_SHADER_STAGE_VERTEX_BIT;
      const std::shared_ptr<const Interface> interface = interfaceOf(command_, index);
      if (!interface) continue;
      for (const Interface::Parameter& each : interface->parameters)
        if (each.used) addDescriptors(interface, each, index);
      if (interface->pushConstants) addPointers(interface, *interface->pushConstants, stage, index);
    }
    if (hasVertices) addVertices();
    if (std::string_view(api::nameOf(model_.tree()[node_].call)).find("Indexed") != std::string_view::npos)
      addIndices();
    addArguments();
    return std::move(found_);
  }

 private:
  // Null when the range is not in this buffer.
  Source* add(api::Id buffer, state::Range range, std::string_view role, const std::string& key, std::string title) {
    range = state::intersection(range, {0, buffer_.buffer->size});
    if (buffer != buffer_.id || range.size == 0 || found_.size() >= kMostSources) return nullptr;
    const auto alike =
        std::ranges::count_if(found_, [&](const Source& each) { return each.described.title.starts_with(title); });
    if (alike) title += text(" #{}", alike + 1);
    return &found_.emplace_back(Source{{.source = text("{}#{}", model_.tree().path(node_), key),
                                        .title = std::move(title),
                                        .role = std::string(role),
                                        .byteOffset = range.offset,
                                        .byteSize = range.size}});
  }

  std::string typesName(size_t stage) const { return text("{}#stage{}", model_.tree().path(node_), stage); }

  void addDescriptors(const std::shared_ptr<const Interface>& interface, const Interface::Parameter& parameter,
                      size_t stage) {
    const auto bound = state_.sets.find(parameter.set);
    const state::DescriptorSet* set = bound == state_.sets.end() ? nullptr : bound->second.contents(*command_.sets);
    if (!set) return;
    const auto binding = std::ranges::find(set->bindings(), parameter.binding, &state::DescriptorSet::Binding::number);
    if (binding == set->bindings().end()) return;
    const uint64_t count = std::min<uint64_t>(binding->slots.size(), parameter.count.value_or(UINT64_MAX));
    for (uint32_t element = 0; element < count; ++element) {
      const state::Descriptor& slot = binding->slots[element];
      const bool isBlock = parameter.kind != Interface::Parameter::Kind::Opaque;
      const auto* view = isBlock ? nullptr : model_.infoOf<api::CreateBufferView>(slot.target);
      if ((view ? api::idOf(view->buffer) : slot.target) != buffer_.id) continue;
      const std::vector<uint32_t> place{parameter.set, parameter.binding, element};
      const std::string title =
          text("{}{} (set {}, binding {})", nameOf(*interface, parameter),
               parameter.count == 1 ? "" : text("[{}]", element), parameter.set, parameter.binding);
      // Stages often declare one block alike.
      const auto same = [&](const Source& each) {
        return each.described.title == title && each.typesName != typesName(stage) &&
               (view || (each.layout.types &&
                         (*each.layout.types)[each.layout.type].size == interface->types[parameter.type].size));
      };
      if (std::ranges::any_of(found_, same)) continue;
      const state::Range range =
          view ? state::Range{view->offset, view->range}
               : state::Range{slot.offset + bound->second.dynamicOffset(*set, parameter.binding, element), slot.size};
      Source* source =
          add(buffer_.id, range, "descriptor", text("variable{}.{}.{}", stage, parameter.variable, element), title);
      if (!source) continue;
      source->described.binding = place;
      if (view) {
        addFormat(*source, parameter.name.empty() ? "texel" : parameter.name, view->format);
      } else {
        source->layout = layoutIn(interface, parameter.type);
        source->typesName = typesName(stage);
      }
    }
  }

  static void addFormat(Source& source, const std::string& name, VkFormat format) {
    if (std::optional<RecordField> field = fieldOfFormat(name, format, 0)) {
      source.fields = {std::move(*field)};
      source.stride = api::findFormat(format)->blockBytes;
    }
  }

  void addPointers(const std::shared_ptr<const Interface>& interface, const Interface::PushConstants& block,
                   const model::ShaderStage& stage, size_t index) {
    const Bytes pushed = state_.pushConstantsOf(stage.stage).bytes;
    model::AddressCursor addresses(model_.addressChanges());
    for (const spirv::Field& field : spirv::fieldsOf(interface->types, block.type, {}, pushed.size(), kMostSources)) {
      const ValueType& type = interface->types[field.type];
      if (type.kind != ValueType::Kind::Pointer || field.offset + type.size > pushed.size()) continue;
      const auto address = std::get<uint64_t>(spirv::decode(type.scalar, &pushed[field.offset]));
      const auto place = addresses.at(buffer_.device, node_).find(address);
      Source* source = !place ? nullptr
                              : add(place->buffer, place->bytes, "address", text("pointer{}.{}", index, field.offset),
                                    text("{} ({}, pushed)", field.path, type.name));
      if (!source) continue;
      source->layout = layoutOfTarget(interface, type.element);
      source->typesName = typesName(index);
    }
  }

  void addVertices() {
    auto attributes = state_.fixed.attributes;
    std::ranges::stable_sort(attributes, {}, &VkVertexInputAttributeDescription::offset);
    for (const model::VertexBinding& binding : state_.fixed.vertexBindings) {
      const auto bound = state_.vertexBuffers.find(binding.binding);
      if (bound == state_.vertexBuffers.end()) continue;
      const char* const what = binding.rate == VK_VERTEX_INPUT_RATE_INSTANCE ? "Instances" : "Vertices";
      Source* source = add(bound->second.buffer, {bound->second.offset, bound->second.size}, "vertex",
                           text("vertex{}", binding.binding), text("{} (binding {})", what, binding.binding));
      if (!source) continue;
      source->described.binding = {{binding.binding}};
      source->stride = binding.stride;
      for (const VkVertexInputAttributeDescription& each : attributes) {
        auto field = fieldOfFormat(command_.inputAt(each.location), each.format, each.offset);
        if (field && each.binding == binding.binding) source->fields.push_back(std::move(*field));
      }
    }
  }

  void addIndices() {
    const model::BoundBuffer& bound = state_.indexBuffer;
    const VkFormat format = state_.indexType == VK_INDEX_TYPE_UINT32   ? VK_FORMAT_R32_UINT
                            : state_.indexType == VK_INDEX_TYPE_UINT16 ? VK_FORMAT_R16_UINT
                                                                       : VK_FORMAT_R8_UINT;
    if (Source* source = add(bound.buffer, {bound.offset, bound.size}, "index", "index", "Indices"))
      addFormat(*source, "index", format);
  }

  void addWords(VkBuffer buffer, uint64_t offset, std::string_view role, const char* declared, uint32_t count = 1,
                uint32_t stride = 0) {
    const ValueLayout layout = layOut(declared, "scalar");
    const ValueType& array = (*layout.types)[layout.type];
    const uint64_t step = count > 1 ? stride : array.stride;
    const state::Range range{offset, ((std::max(count, 1U) - 1) * step) + array.stride};
    Source* source =
        add(api::idOf(buffer), range, role, std::string(role), role == "count" ? "Draw count" : "Indirect arguments");
    if (!source) return;
    source->fields = fieldsOfType(*layout.types, array.element, {}, 0, UINT64_MAX);
    source->stride = step;
  }

  template <class Plain, class Counted>
  void addDraws(const char* declared) {
    const api::Record& call = model_.tree()[node_].call;
    if (const auto* plain = call.get<Plain>())
      addWords(plain->buffer, plain->offset, "indirect", declared, plain->drawCount, plain->stride);
    if (const auto* many = call.get<Counted>()) {
      addWords(many->buffer, many->offset, "indirect", declared, many->maxDrawCount, many->stride);
      addWords(many->countBuffer, many->countBufferOffset, "count", "uint drawCount");
    }
  }

  void addArguments() {
    addDraws<api::CmdDrawIndirect, api::CmdDrawIndirectCount>(
        "uint vertexCount, instanceCount, firstVertex, firstInstance");
    addDraws<api::CmdDrawIndexedIndirect, api::CmdDrawIndexedIndirectCount>(
        "uint indexCount, instanceCount, firstIndex; int vertexOffset; uint firstInstance");
    addDraws<api::CmdDrawMeshTasksIndirectEXT, api::CmdDrawMeshTasksIndirectCountEXT>(
        "uint groupCountX, groupCountY, groupCountZ");
    if (const auto* dispatch = model_.tree()[node_].call.get<api::CmdDispatchIndirect>())
      addWords(dispatch->buffer, dispatch->offset, "indirect", "uint x, y, z");
  }

  const model::Model& model_;
  const model::Resource& buffer_;
  NodeIndex node_;
  Command command_;
  const model::CommandState& state_ = command_.state;
  std::vector<Source> found_;
};

// The node itself or what it binds for, then those that use the buffer: the nearest before it, then the nearest after.
std::vector<NodeIndex> commandsNear(Session& session, api::Id buffer, std::optional<NodeIndex> at) {
  const model::Tree& tree = session.model().tree();
  std::vector<NodeIndex> nodes;
  if (at) nodes = runsShaders(tree[*at]) ? std::vector{*at} : inspector::bound::commandsAfterBind(tree, *at);
  const auto& all = possibleAccesses(session).resources();
  const auto usage = all.find(buffer);
  if (usage == all.end()) return nodes;
  const auto take = [&](auto next, const auto& end) {
    for (const size_t most = nodes.size() + kMostTried; next != end && nodes.size() < most; ++next)
      if (const NodeIndex node = next->position.node; runsShaders(tree[node]) && !std::ranges::count(nodes, node))
        nodes.push_back(node);
  };
  const auto& accesses = usage->second.accesses;
  const auto later = std::ranges::partition_point(
      accesses, [&](const model::PlacedAccess& each) { return !at || each.position.node <= tree.lastOf(*at); });
  take(std::make_reverse_iterator(later), accesses.rend());
  take(later, accesses.end());
  return nodes;
}

std::shared_ptr<const Sources> sourcesAt(Session& session, const model::Resource& buffer, NodeIndex node) {
  using Known = Recent<std::pair<api::Id, NodeIndex>, Sources, 32>;
  return session.state<Known>().get({buffer.id, node},
                                    [&] { return Sources{node, Finder(session, buffer, node).find()}; });
}

// Takes the word and the number after it from the front of the text.
std::optional<size_t> takeNumber(std::string_view& rest, std::string_view word) {
  if (!rest.starts_with(word)) return std::nullopt;
  size_t number = 0;
  const auto [stop, error] = std::from_chars(rest.data() + word.size(), rest.data() + rest.size(), number);
  rest.remove_prefix(stop - rest.data());
  return error == std::errc() ? std::optional(number) : std::nullopt;
}

// A pushed address has none.
std::string slotOf(const protocol::BufferLayout& layout) {
  if (!layout.binding) return layout.role == "address" ? "" : layout.role;
  const std::vector<uint32_t>& place = *layout.binding;
  if (place.size() == 1) return text("vertex{}", place[0]);
  return text("{}.{}{}", place[0], place[1], place[2] ? text("[{}]", place[2]) : "");
}

Source sourceInSlot(Session& session, const model::Resource& buffer, std::string_view slot,
                    std::optional<NodeIndex> at) {
  const model::Model& model = session.model();
  const auto found =
      at && runsShaders(model.tree()[*at]) ? sourcesAt(session, buffer, *at) : sourcesNear(session, buffer, at);
  for (const Source& each : found->sources)
    if (const std::string own = slotOf(each.described); !own.empty() && (slot == own || slot == own + "[0]"))
      return each;
  const std::string slots = listSlots(*found);
  fail(ErrorCode::InvalidParams, "{} is not bound as \"{}\"{}{}", model.nameOf(buffer.id), protocol::shortened(slot),
       found->node == model::kRoot ? "" : " at " + model.tree().path(found->node),
       slots.empty() ? ", or in any other slot" : ", but as " + slots);
}

}  // namespace

std::string sourceOfTarget(const std::string& typesName, spirv::TypeIndex target) {
  return text("{}.type{}", typesName, target);
}

std::shared_ptr<const Sources> sourcesNear(Session& session, const model::Resource& buffer,
                                           std::optional<NodeIndex> at) {
  for (const NodeIndex node : commandsNear(session, buffer.id, at))
    if (auto found = sourcesAt(session, buffer, node); !found->sources.empty()) return found;
  return std::make_shared<const Sources>();
}

std::string listSlots(const Sources& sources) {
  std::vector<std::string> slots;
  std::string list;
  for (const Source& each : sources.sources) {
    const std::string slot = slotOf(each.described);
    if (slot.empty() || std::ranges::count(slots, slot)) continue;
    slots.push_back(slot);
    list += (list.empty() ? "" : ", ") + slot;
  }
  return list;
}

Source sourceNamed(Session& session, const model::Resource& buffer, const std::string& name,
                   std::optional<NodeIndex> at) {
  const model::Tree& tree = session.model().tree();
  const size_t mark = name.find('#');
  if (mark == std::string::npos) return sourceInSlot(session, buffer, inspector::bound::withPlainBlanks(name), at);
  const NodeIndex node = tree.find(name.substr(0, mark));
  if (runsShaders(tree[node])) {
    std::string_view rest = std::string_view(name).substr(mark);
    if (const std::optional<size_t> stage = takeNumber(rest, "#stage")) {
      const std::string typesName = name.substr(0, name.size() - rest.size());
      const auto interface = interfaceOf(inspector::bound::commandAt(session, node), *stage);
      if (const auto type = takeNumber(rest, ".type"); interface && type && *type < interface->types.size())
        return {{.source = name, .title = interface->types[*type].name, .byteSize = buffer.buffer->size},
                layoutOfTarget(interface, spirv::TypeIndex(*type)),
                typesName};
    }
    const auto found = sourcesAt(session, buffer, node);
    for (const Source& each : found->sources)
      if (each.described.source == name) return each;
  }
  fail(ErrorCode::InvalidParams, "\"{}\" is no layout of {}; buffers/layouts lists them", protocol::shortened(name),
       session.model().nameOf(buffer.id));
}

}  // namespace vkscope::plugins::buffers
