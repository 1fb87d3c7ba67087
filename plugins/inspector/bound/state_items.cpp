// The dynamic state of a draw, with its values.
#include <algorithm>
#include <bit>
#include <cstring>

#include "plugins/inspector/bound/listing.h"
#include "plugins/inspector/bound/wording.h"

namespace vkscope::plugins::inspector::bound {
namespace {

using model::FixedState;

template <class Items, class Spell>
std::string each(const Items& items, Spell spell) {
  std::string list;
  for (const auto& item : items) append(list, spell(item), "; ");
  return list.empty() ? "none" : list;
}

template <class Spell>
std::string byFace(const FixedState& state, Spell spell) {
  const std::string front = spell(state.front);
  const std::string back = spell(state.back);
  return front == back ? front : text("front {}; back {}", front, back);
}

std::string spellEquation(const VkPipelineColorBlendAttachmentState& blend) {
  const auto half = [](VkBlendOp op, VkBlendFactor source, VkBlendFactor target) {
    return text("{}({}, {})", plainName("VkBlendOp", op, "VK_BLEND_OP_"),
                plainName("VkBlendFactor", source, "VK_BLEND_FACTOR_"),
                plainName("VkBlendFactor", target, "VK_BLEND_FACTOR_"));
  };
  return text("{}, alpha {}", half(blend.colorBlendOp, blend.srcColorBlendFactor, blend.dstColorBlendFactor),
              half(blend.alphaBlendOp, blend.srcAlphaBlendFactor, blend.dstAlphaBlendFactor));
}

// State that is an array, or that several commands may each have set a part of.
std::optional<std::string> spellResolved(VkDynamicState which, const FixedState& state) {
  const auto onOrOff = [](VkBool32 on) { return on ? "true" : "false"; };
  switch (which) {
    case VK_DYNAMIC_STATE_VIEWPORT:
    case VK_DYNAMIC_STATE_VIEWPORT_WITH_COUNT:
      return each(state.viewports, [](const VkViewport& view) {
        return text("{}×{} at {}, {}, depth {} to {}", view.width, view.height, view.x, view.y, view.minDepth,
                    view.maxDepth);
      });
    case VK_DYNAMIC_STATE_SCISSOR:
    case VK_DYNAMIC_STATE_SCISSOR_WITH_COUNT:
      return each(state.scissors, [](const VkRect2D& rect) {
        return text("{}×{} at {}, {}", rect.extent.width, rect.extent.height, rect.offset.x, rect.offset.y);
      });
    case VK_DYNAMIC_STATE_DEPTH_BIAS:
      return text("constant {}, slope {}, clamp {}", state.depthBiasConstant, state.depthBiasSlope,
                  state.depthBiasClamp);
    case VK_DYNAMIC_STATE_BLEND_CONSTANTS: {
      const float* values = state.blendConstants;
      return text("{}, {}, {}, {}", values[0], values[1], values[2], values[3]);
    }
    case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK:
      return byFace(state, [](const VkStencilOpState& face) { return text("{:#x}", face.compareMask); });
    case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK:
      return byFace(state, [](const VkStencilOpState& face) { return text("{:#x}", face.writeMask); });
    case VK_DYNAMIC_STATE_STENCIL_REFERENCE:
      return byFace(state, [](const VkStencilOpState& face) { return text("{}", face.reference); });
    case VK_DYNAMIC_STATE_STENCIL_OP:
      return byFace(state, [](const VkStencilOpState& face) {
        const auto op = [](VkStencilOp one) { return plainName("VkStencilOp", one, "VK_STENCIL_OP_"); };
        return text("{}: pass {}, fail {}, depth fail {}", plainName("VkCompareOp", face.compareOp, "VK_COMPARE_OP_"),
                    op(face.passOp), op(face.failOp), op(face.depthFailOp));
      });
    case VK_DYNAMIC_STATE_SAMPLE_MASK_EXT: return text("{:#x}", state.sampleMask);
    case VK_DYNAMIC_STATE_COLOR_WRITE_ENABLE_EXT: return each(state.colorWrites, onOrOff);
    case VK_DYNAMIC_STATE_COLOR_BLEND_ENABLE_EXT:
      return each(state.blend, [&](const auto& blend) { return onOrOff(blend.blendEnable); });
    case VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT: return each(state.blend, spellEquation);
    case VK_DYNAMIC_STATE_COLOR_WRITE_MASK_EXT:
      return each(state.blend, [](const auto& blend) {
        std::string channels = "RGBA";
        for (size_t i = 0; i < channels.size(); ++i)
          if (!(blend.colorWriteMask & (1U << i))) channels[i] = '-';
        return channels;
      });
    case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
      return each(state.vertexBindings, [](const auto& one) { return text("{}: {}", one.binding, one.stride); });
    case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT:
      return each(state.attributes, [](const VkVertexInputAttributeDescription& one) {
        return text("{}: {} at vertex{}+{}", one.location, api::valueName("VkFormat", one.format), one.binding,
                    one.offset);
      });
    default: return std::nullopt;
  }
}

// "back" of VK_CULL_MODE_BACK_BIT, since the state's name says the rest.
std::string spellEnumerant(const api::Type& type, uint32_t value) {
  std::string_view prefix = type.enumerants.empty() ? "" : type.enumerants.front().name;
  for (const api::Enumerant& other : type.enumerants)
    prefix = prefix.substr(0, std::ranges::mismatch(prefix, std::string_view(other.name)).in1 - prefix.begin());
  std::string name = plainName(type.name, value, prefix.substr(0, prefix.rfind('_') + 1));
  if (name.ends_with(" bit")) name.resize(name.rfind(' '));
  return name;
}

// Those that are one word each. The rest are in the call.
std::string spellArguments(const api::Record& call) {
  std::string list;
  for (const api::Member& member : api::argumentsOf(call.call).members.subspan(1)) {
    if (member.form != api::Form::Value || member.size > sizeof(uint32_t)) {
      append(list, "…");
      continue;
    }
    const api::Type& type = api::typeOf(member);
    uint32_t word = 0;
    std::memcpy(&word, static_cast<const uint8_t*>(call.arguments) + member.offset, member.size);
    switch (type.category) {
      case api::Category::Float: append(list, text("{}", std::bit_cast<float>(word))); break;
      case api::Category::Bool: append(list, word ? "true" : "false"); break;
      case api::Category::Enum:
      case api::Category::Flags: append(list, spellEnumerant(type, word)); break;
      default: append(list, std::to_string(word));
    }
  }
  return list;
}

// Programs often leave a state to commands, and set it only for the draws that depend on it.
bool matters(VkDynamicState which, const model::CommandState& command) {
  const FixedState& state = command.fixed;
  const bool lines = state.polygonMode == VK_POLYGON_MODE_LINE ||
                     api::valueName("VkPrimitiveTopology", state.topology).find("_LINE_") != std::string::npos;
  switch (which) {
    case VK_DYNAMIC_STATE_VERTEX_INPUT_BINDING_STRIDE:
      return !state.attributes.empty() && !command.dynamic.contains(VK_DYNAMIC_STATE_VERTEX_INPUT_EXT);
    case VK_DYNAMIC_STATE_PATCH_CONTROL_POINTS_EXT: return state.topology == VK_PRIMITIVE_TOPOLOGY_PATCH_LIST;
    case VK_DYNAMIC_STATE_PRIMITIVE_TOPOLOGY:
    case VK_DYNAMIC_STATE_VERTEX_INPUT_EXT: return true;
    default: break;
  }
  if (state.rasterizerDiscard) return false;
  switch (which) {
    case VK_DYNAMIC_STATE_LINE_WIDTH:
    case VK_DYNAMIC_STATE_LINE_STIPPLE_EXT:
    case VK_DYNAMIC_STATE_LINE_STIPPLE_ENABLE_EXT:
    case VK_DYNAMIC_STATE_LINE_RASTERIZATION_MODE_EXT: return lines;
    case VK_DYNAMIC_STATE_COLOR_BLEND_EQUATION_EXT:
      return std::ranges::any_of(state.blend, [](const auto& blend) { return blend.blendEnable; });
    case VK_DYNAMIC_STATE_STENCIL_COMPARE_MASK:
    case VK_DYNAMIC_STATE_STENCIL_WRITE_MASK:
    case VK_DYNAMIC_STATE_STENCIL_REFERENCE:
    case VK_DYNAMIC_STATE_STENCIL_OP: return state.stencilTest;
    case VK_DYNAMIC_STATE_DEPTH_BIAS: return state.depthBias;
    case VK_DYNAMIC_STATE_DEPTH_BOUNDS: return state.depthBoundsTest;
    case VK_DYNAMIC_STATE_DEPTH_WRITE_ENABLE:
    case VK_DYNAMIC_STATE_DEPTH_COMPARE_OP: return state.depthTest;
    case VK_DYNAMIC_STATE_LOGIC_OP_EXT: return state.logicOpEnable;
    case VK_DYNAMIC_STATE_BLEND_CONSTANTS:
      return std::ranges::any_of(state.blend, [](const auto& blend) {
        return blend.blendEnable && spellEquation(blend).find("constant") != std::string::npos;
      });
    default: return true;
  }
}

}  // namespace

void addDynamicState(Listing& listing) {
  for (const auto& [which, setter] : listing.state.dynamic) {
    Item item{.kind = Kind::State,
              .name = plainName("VkDynamicState", which, "VK_DYNAMIC_STATE_"),
              .type = "dynamic state",
              .setBy = listing.pathOf(setter)};
    if (setter == model::kRoot) {
      (matters(which, listing.state) ? item.problem : item.value) = "never set";
    } else {
      item.value = spellResolved(which, listing.state.fixed);
      if (!item.value) item.value = spellArguments(listing.model.tree()[setter].call);
    }
    const std::string key = item.name;
    listing.add("Dynamic state", key, std::move(item));
  }
}

}  // namespace vkscope::plugins::inspector::bound
