#include "plugins/shaders/edit/fit.h"

#include <algorithm>
#include <array>

#include "plugins/sdk/pipelines.h"
#include "replay/api/formats.h"
#include "replay/api/structures.h"
#include "replay/model/command_state.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/types.h"
#include "replay/state/pipeline_parts.h"

namespace vkscope::plugins::shaders {
namespace {

using spirv::Interface;
using spirv::Scalar;

struct Layout {
  bool known = false;  // A pipeline that uses descriptor heaps has none.
  std::map<std::pair<uint32_t, uint32_t>, const VkDescriptorSetLayoutBinding*> bindings;
  std::vector<VkPushConstantRange> ranges;

  template <class Info>
  void add(const model::Model& model, const Info* info) {
    if (!info) return;
    known = true;
    uint32_t set = 0;
    for (VkDescriptorSetLayout handle : api::items(info->pSetLayouts, info->setLayoutCount)) {
      if (const auto* layout = model.infoOf<api::CreateDescriptorSetLayout>(handle))
        for (const VkDescriptorSetLayoutBinding& each : api::items(layout->pBindings, layout->bindingCount))
          if (each.descriptorCount) bindings[{set, each.binding}] = &each;
      ++set;
    }
    std::ranges::copy(api::items(info->pPushConstantRanges, info->pushConstantRangeCount), std::back_inserter(ranges));
  }

  // Libraries may each have some of the sets.
  void addObject(const model::Model& model, api::Id id) {
    for (const state::Object* part : state::withLibraries(model, {id})) {
      VkPipelineLayout layout = VK_NULL_HANDLE;
      if (const auto* compute = part->creation.get<api::CreateComputePipelines>()) {
        layout = compute->pCreateInfos[part->index].layout;
      } else if (const auto* rays = part->creation.get<api::CreateRayTracingPipelinesKHR>()) {
        layout = rays->pCreateInfos[part->index].layout;
      } else if (const VkGraphicsPipelineCreateInfo* graphics = state::graphicsInfoOf(*part)) {
        layout = graphics->layout;
#ifdef VK_EXT_shader_object
      } else if (const auto* shaders = part->creation.get<api::CreateShadersEXT>()) {
        add(model, &shaders->pCreateInfos[part->index]);
#endif
      }
      add(model, model.infoOf<api::CreatePipelineLayout>(layout));
    }
  }
};

const char* wordsFor(VkDescriptorType type) {
  constexpr std::array kCore{"a sampler",
                             "a combined image and sampler",
                             "a sampled image",
                             "a storage image",
                             "a uniform texel buffer",
                             "a storage texel buffer",
                             "a uniform buffer",
                             "a storage buffer",
                             "a dynamic uniform buffer",
                             "a dynamic storage buffer",
                             "an input attachment"};
  if (type == VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK) return "an inline uniform block";
  if (type == VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR) return "an acceleration structure";
  return uint32_t(type) < kCore.size() ? kCore[type] : "another kind of descriptor";
}

const char* classOf(Scalar scalar) {
  return spirv::isFloat(scalar) ? "floats" : nameOf(scalar).starts_with('u') ? "unsigned integers" : "signed integers";
}

const char* classOf(VkFormat format) {
  const api::Format* known = api::findFormat(format);
  const api::Numeric numeric = known && !known->components.empty() ? known->components[0].numeric : api::Numeric::Other;
  return classOf(numeric == api::Numeric::Uint   ? Scalar::Uint32
                 : numeric == api::Numeric::Sint ? Scalar::Int32
                                                 : Scalar::Float32);
}

// One component of one location.
struct Slot {
  Scalar scalar = Scalar::Float32;
  const Interface::Varying* varying = nullptr;
};
using Slots = std::map<std::pair<uint32_t, uint32_t>, Slot>;

Slots slotsOf(const spirv::ValueTypes& types, const std::vector<Interface::Varying>& varyings) {
  constexpr size_t kMostFields = 256;
  Slots slots;
  for (const Interface::Varying& each : varyings) {
    if (!each.location) continue;
    uint32_t location = *each.location;
    for (const spirv::Field& field : spirv::fieldsOf(types, each.type, {}, UINT64_MAX, kMostFields)) {
      const spirv::ValueType& type = types[field.type];
      const uint32_t width = type.rows * (sizeOf(type.scalar) == sizeof(double) ? 2 : 1);
      for (uint32_t column = 0; column < type.columns; ++column, location += (width + 3) / 4)
        for (uint32_t i = each.component; i < each.component + width; ++i)
          slots[{location + (i / 4), i % 4}] = {type.scalar, &each};
    }
  }
  return slots;
}

struct Stage {
  Stage(const model::ShaderStage& stage, spirv::Module parsed, Interface reflected)
      : shader(stage), module(std::move(parsed)), interface(std::move(reflected)) {}

  // Those that can stand behind it, the plainest first. None when it is of a kind that we do not know.
  std::vector<VkDescriptorType> typesFor(const Interface::Parameter& parameter) const {
    if (parameter.kind == Interface::Parameter::Kind::StorageBlock)
      return {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER_DYNAMIC};
    if (parameter.kind == Interface::Parameter::Kind::UniformBlock)
      return {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER, VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC,
              VK_DESCRIPTOR_TYPE_INLINE_UNIFORM_BLOCK};
    const spirv::Instruction& type = opaqueTypeOf(parameter);
    if (type.op == SpvOpTypeSampler) return {VK_DESCRIPTOR_TYPE_SAMPLER, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER};
    if (type.op == SpvOpTypeAccelerationStructureKHR) return {VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR};
    const spirv::Instruction& image = imageOf(parameter);
    if (image.op != SpvOpTypeImage) return {};
    const bool isStorage = image[6] == 2;
    if (image[2] == SpvDimSubpassData) return {VK_DESCRIPTOR_TYPE_INPUT_ATTACHMENT};
    if (image[2] == SpvDimBuffer)
      return {isStorage ? VK_DESCRIPTOR_TYPE_STORAGE_TEXEL_BUFFER : VK_DESCRIPTOR_TYPE_UNIFORM_TEXEL_BUFFER};
    if (isStorage) return {VK_DESCRIPTOR_TYPE_STORAGE_IMAGE};
    if (type.op == SpvOpTypeSampledImage) return {VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER};
    return {VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER};
  }

  // What the bound view must agree with: its dimensions, layers, samples and kind of number. Empty for no image.
  spirv::Words shapeOf(const Interface::Parameter& parameter) const {
    const spirv::Instruction& image = imageOf(parameter);
    if (image.op != SpvOpTypeImage) return {};
    const spirv::Instruction& number = types.definitionOf(image[1]);
    return {image[2], image[4], image[5], uint32_t(number.op), number[2]};
  }

  const spirv::Instruction& opaqueTypeOf(const Interface::Parameter& parameter) const {
    const spirv::Instruction& type = types.definitionOf(types.typeOf(parameter.variable)[2]);
    return type.op == SpvOpTypeArray || type.op == SpvOpTypeRuntimeArray ? types.definitionOf(type[1]) : type;
  }
  const spirv::Instruction& imageOf(const Interface::Parameter& parameter) const {
    const spirv::Instruction& type = opaqueTypeOf(parameter);
    return type.op == SpvOpTypeSampledImage ? types.definitionOf(type[1]) : type;
  }

  // The place in `functions` of the first instruction that reaches the variable, or that member of it.
  std::optional<size_t> firstUse(uint32_t variable, std::optional<uint32_t> member = {}) const {
    for (size_t i = 0; i < module.functions.size(); ++i) {
      const spirv::Instruction& each = module.functions[i];
      const bool isChain = each.op == SpvOpAccessChain || each.op == SpvOpInBoundsAccessChain;
      if (each.op == SpvOpStore ? each[0] != variable : (!isChain && each.op != SpvOpLoad) || each[2] != variable)
        continue;
      if (!member || !isChain || types.definitionOf(each[3])[2] == *member) return i;
    }
    return std::nullopt;
  }

  model::ShaderStage shader;
  spirv::Module module;
  Interface interface;
  spirv::Types types{module};
};

// The misfits of one pipeline, by keys that do not depend on a shader's names.
class Misfits {
 public:
  Misfits(const model::Model& model, const Pipeline& pipeline) : model_(model), pipeline_(pipeline) {
    for (const model::ShaderStage& stage : pipeline.stages) {
      std::optional<spirv::Module> module = spirv::Module::parse(stage.code);
      std::optional<Interface> interface = model::interfaceOf(stage);
      if (module && !interface)
        found[text("entry {}", stage.word)] = errorSaying(
            text("{} needs a {} entry point named \"{}\" in this module.", name_, stage.word, stage.entryPoint));
      stages_.push_back(module && interface ? std::make_unique<Stage>(stage, std::move(*module), std::move(*interface))
                                            : nullptr);
    }
    for (size_t i = 0; i < stages_.size(); ++i) {
      if (!stages_[i]) continue;
      checkLayout(*stages_[i]);
      if (stages_[i]->shader.stage == VK_SHADER_STAGE_VERTEX_BIT) checkAttributes(*stages_[i]);
      if (i > 0 && stages_[i - 1]) checkNeighbours(*stages_[i - 1], *stages_[i]);
    }
  }

  // The views and attachments that are bound suit the program's own shaders.
  void compareWith(const Misfits& original) {
    for (size_t i = 0; i < stages_.size(); ++i) {
      if (!stages_[i] || !original.stages_.at(i)) continue;
      compareImages(*stages_[i], *original.stages_[i]);
      if (stages_[i]->shader.stage == VK_SHADER_STAGE_FRAGMENT_BIT) compareOutputs(*stages_[i], *original.stages_[i]);
    }
    for (const auto& [key, diagnostic] : original.found) found.erase(key);
    if (found.empty()) warnOfNewBindings(original);
  }

  std::map<std::string, protocol::EditDiagnostic> found;

 private:
  void add(const Stage& stage, const std::string& key, std::optional<size_t> instruction, std::string message,
           const char* severity = "error") {
    const auto [place, isNew] = found.try_emplace(text("{} {}", stage.shader.word, key),
                                                  protocol::EditDiagnostic{severity, std::move(message)});
    const std::optional<spirv::SourceMap> map = isNew ? spirv::mapSource(stage.module) : std::nullopt;
    if (!map || !instruction || !map->lines.at(*instruction).line) return;
    place->second.file = map->files.at(map->lines[*instruction].file).name;
    place->second.line = map->lines[*instruction].line;
  }

  static std::string titleOf(const Interface::Parameter& each) {
    return text("\"{}\" (set {}, binding {})", each.name, each.set, each.binding);
  }

  void checkLayout(const Stage& stage) {
    Layout layout;
    const bool isShaderObject = std::ranges::count(pipeline_.objects, stage.shader.module) > 0;
    layout.addObject(model_, isShaderObject ? stage.shader.module : pipeline_.objects.at(0));
    if (!layout.known) return;
    for (const Interface::Parameter& each : stage.interface.parameters) {
      const auto misfit = [&](const char* kind, const std::string& words) {
        add(stage, text("{} {} {}", kind, each.set, each.binding), stage.firstUse(each.variable),
            text("{} {}.", titleOf(each), words));
      };
      if (!each.used) continue;
      const auto place = layout.bindings.find({each.set, each.binding});
      if (place == layout.bindings.end()) {
        misfit("absent", text("is not in the layout of {}", name_));
        continue;
      }
      const VkDescriptorSetLayoutBinding& given = *place->second;
      const std::vector<VkDescriptorType> types = stage.typesFor(each);
      if (!types.empty() && given.descriptorType != VK_DESCRIPTOR_TYPE_MUTABLE_EXT &&
          !std::ranges::count(types, given.descriptorType))
        misfit("type",
               text("is {}, but the layout of {} has {}", wordsFor(types[0]), name_, wordsFor(given.descriptorType)));
      if (each.count.value_or(1) > given.descriptorCount)
        misfit("count", text("has {} descriptors, but the layout of {} has {}", each.count.value_or(1), name_,
                             given.descriptorCount));
      if (!(given.stageFlags & stage.shader.stage))
        misfit("stage", text("is not visible to the {} stage in the layout of {}", stage.shader.word, name_));
    }
    checkPushConstants(stage, layout);
  }

  void checkPushConstants(const Stage& stage, const Layout& layout) {
    const std::optional<Interface::PushConstants>& block = stage.interface.pushConstants;
    if (!block) return;
    const std::vector<spirv::ValueType::Member>& members = stage.interface.types[block->type].members;
    for (uint32_t i = 0; i < members.size(); ++i) {
      const uint64_t from = members[i].offset;
      const uint64_t to = from + stage.interface.types[members[i].type].size;
      const auto covers = [&](const VkPushConstantRange& range) {
        return (range.stageFlags & stage.shader.stage) && range.offset <= from &&
               to <= uint64_t{range.offset} + range.size;
      };
      if (const auto use = stage.firstUse(block->variable, i); use && std::ranges::none_of(layout.ranges, covers))
        add(stage, text("push {} {}", from, to), use,
            text("The push constant \"{}\" (bytes {} to {}) is outside the range that {} gives the {} stage.",
                 members[i].name, from, to - 1, name_, stage.shader.word));
    }
  }

  // They may be dynamic state, so each draw has its own.
  void checkAttributes(const Stage& stage) {
    const Slots inputs = slotsOf(stage.interface.types, stage.interface.inputs);
    if (inputs.empty()) return;
    model::StateCursor cursor(model_);
    for (const model::NodeIndex action : pipeline_.actions) {
      const auto& attributes = cursor.at(action).fixed.attributes;
      for (const auto& [place, slot] : inputs) {
        const auto given = std::ranges::find(attributes, place.first, &VkVertexInputAttributeDescription::location);
        const bool isAbsent = given == attributes.end();
        // A wide attribute goes on into the next location.
        if (isAbsent ? sizeOf(slot.scalar) == sizeof(double) && place.first != slot.varying->location
                     : std::string_view(classOf(given->format)) == classOf(slot.scalar))
          continue;
        add(stage, text("attribute {}", place.first), stage.firstUse(slot.varying->variable),
            text("The input \"{}\" (location {}) takes {}, but the vertex input of {} has {} there.",
                 slot.varying->name, place.first, classOf(slot.scalar), name_,
                 isAbsent ? "no attribute" : classOf(given->format)));
      }
    }
  }

  void checkNeighbours(const Stage& from, const Stage& to) {
    const Slots outputs = slotsOf(from.interface.types, from.interface.outputs);
    for (const auto& [place, slot] : slotsOf(to.interface.types, to.interface.inputs)) {
      const auto given = outputs.find(place);
      if (given != outputs.end() && given->second.scalar == slot.scalar) continue;
      const std::string written =
          given == outputs.end() ? text("has no output for its component {}", place.second)
                                 : text("writes {} there, not {}", nameOf(given->second.scalar), nameOf(slot.scalar));
      add(to, text("input {}", place.first), to.firstUse(slot.varying->variable),
          text("The {} shader of {} reads \"{}\" (location {}), but the {} shader {}.", to.shader.word, name_,
               slot.varying->name, place.first, from.shader.word, written));
    }
  }

  // A capture stores only what the program's shaders can reach.
  void warnOfNewBindings(const Misfits& original) {
    std::set<std::pair<uint32_t, uint32_t>> known;
    for (const std::unique_ptr<Stage>& stage : original.stages_)
      for (size_t i = 0; stage && i < stage->interface.parameters.size(); ++i)
        if (const Interface::Parameter& each = stage->interface.parameters[i]; each.used)
          known.emplace(each.set, each.binding);
    for (const std::unique_ptr<Stage>& stage : stages_)
      for (size_t i = 0; stage && i < stage->interface.parameters.size(); ++i)
        if (const Interface::Parameter& each = stage->interface.parameters[i];
            each.used && !known.contains({each.set, each.binding}))
          add(*stage, text("new {} {}", each.set, each.binding), stage->firstUse(each.variable),
              text("The program's shaders in {} do not use {}, so the trace may not hold what is bound there.", name_,
                   titleOf(each)),
              "warning");
  }

  void compareImages(const Stage& stage, const Stage& original) {
    for (const Interface::Parameter& each : stage.interface.parameters) {
      const spirv::Words shape = stage.shapeOf(each);
      const Interface::Parameter* other = nullptr;
      bool isKnown = false;
      for (const Interface::Parameter& own : original.interface.parameters) {
        if (!own.used || own.set != each.set || own.binding != each.binding || original.shapeOf(own).empty()) continue;
        other = &own;
        isKnown |= original.shapeOf(own) == shape;
      }
      if (each.used && !shape.empty() && other && !isKnown)
        add(stage, text("shape {} {}", each.set, each.binding), stage.firstUse(each.variable),
            text("{} has the type {}, but the program binds an image for a {} there.", titleOf(each),
                 stage.interface.types[each.type].name, original.interface.types[other->type].name));
    }
  }

  void compareOutputs(const Stage& stage, const Stage& original) {
    const Slots own = slotsOf(original.interface.types, original.interface.outputs);
    for (const auto& [place, slot] : slotsOf(stage.interface.types, stage.interface.outputs)) {
      const auto other = own.find(place);
      if (other != own.end() && std::string_view(classOf(other->second.scalar)) != classOf(slot.scalar))
        add(stage, text("output {}", place.first), stage.firstUse(slot.varying->variable),
            text("The output \"{}\" (location {}) gives {}, but that attachment of {} takes {}.", slot.varying->name,
                 place.first, classOf(slot.scalar), name_, classOf(other->second.scalar)));
    }
  }

  const model::Model& model_;
  const Pipeline& pipeline_;
  std::string name_ = pipeline_.objects.size() == 1 ? model_.nameOf(pipeline_.objects[0]) : pipeline_.node.path;
  std::vector<std::unique_ptr<Stage>> stages_;  // Null for one that cannot be read.
};

}  // namespace

Diagnostics checkFit(Session& edited) {
  const std::vector<Pipeline>& before = edited.unedited().state<Pipelines>().all();
  const std::vector<Pipeline>& after = edited.state<Pipelines>().all();
  // Many pipelines share a shader, and one of them is enough to name.
  std::map<std::string, protocol::EditDiagnostic> found;
  for (size_t i = 0; i < after.size(); ++i) {
    const auto isSame = [](const auto& one, const auto& other) { return std::ranges::equal(one.code, other.code); };
    if (std::ranges::equal(before.at(i).stages, after[i].stages, isSame)) continue;
    Misfits misfits(edited.model(), after[i]);
    misfits.compareWith(Misfits(edited.unedited().model(), before[i]));
    found.merge(misfits.found);
  }
  Diagnostics all;
  for (const auto& [key, diagnostic] : found) all.push_back(diagnostic);
  std::ranges::stable_sort(all, {}, &protocol::EditDiagnostic::severity);
  return all;
}

}  // namespace vkscope::plugins::shaders
