// Fetches a draw's vertex attributes, and names them as its vertex shader does.
#include <cctype>
#include <cstring>

#include "replay/api/formats.h"
#include "replay/engine/geometry_run.h"
#include "replay/model/stage_interface.h"

namespace vkscope::engine {
namespace {

std::string nameAt(const std::optional<spirv::Interface>& interface, uint32_t location) {
  if (!interface) return text("location {}", location);
  std::string name;
  for (const spirv::Interface::Varying& input : interface->inputs) {
    if (!input.location || input.name.empty() || location < *input.location) continue;
    const uint32_t count = spirv::locationsOf(interface->types, input.type);
    const spirv::ValueType& type = interface->types[input.type];
    const uint64_t parts = std::max<uint64_t>(type.length.value_or(type.columns), 1);
    if (location - *input.location >= count) continue;
    name += (name.empty() ? "" : ", ") + input.name;
    if (parts > 1) name += text("[{}]", (location - *input.location) * parts / count);
  }
  return name.empty() ? text("location {}", location) : name;
}

// How much an attribute looks like a position; zero when it cannot be one.
int likenessToPosition(const GeometryColumn& column, const model::VertexBinding& binding) {
  const api::Format& format = *api::findFormat(VkFormat(column.format));
  // What is the same for all the corners of a triangle would make every one degenerate.
  if (format.components.size() < 2 || binding.rate != VK_VERTEX_INPUT_RATE_VERTEX || binding.stride == 0) return 0;
  std::string name = column.name;
  std::ranges::transform(name, name.begin(), [](unsigned char each) { return std::tolower(each); });
  return 1 + (name.find("pos") != std::string::npos ? 2 : 0) +
         (format.components[0].numeric == api::Numeric::Sfloat ? 1 : 0);
}

uint64_t elementOf(const VertexOrigin& origin, const model::VertexBinding& binding, const std::vector<SubDraw>& draws) {
  if (binding.rate == VK_VERTEX_INPUT_RATE_VERTEX) return origin.vertex;
  const uint32_t first = draws[origin.drawIndex].firstInstance;
  return first + (binding.divisor ? (origin.instance - first) / binding.divisor : 0);
}

}  // namespace

GeometryResult inputsOf(const TaskContext& context, const GeometryTask& task, const model::CommandState& state) {
  GeometryResult result;
  const std::vector<model::ShaderStage> stages = model::stagesOf(context.model, state.shaders);
  const auto shader = std::ranges::find(stages, VK_SHADER_STAGE_VERTEX_BIT, &model::ShaderStage::stage);
  if (shader == stages.end()) return {.unavailable = "The draw has no vertex shader, and so no vertex inputs."};
  const std::optional<spirv::Interface> interface = model::interfaceOf(*shader);

  std::vector<VkVertexInputAttributeDescription> attributes = state.fixed.attributes;
  std::ranges::sort(attributes, {}, &VkVertexInputAttributeDescription::location);
  const auto bindingOf = [&](const VkVertexInputAttributeDescription& attribute) {
    return std::ranges::find(state.fixed.vertexBindings, attribute.binding, &model::VertexBinding::binding);
  };
  std::erase_if(attributes, [&](const VkVertexInputAttributeDescription& each) {
    const api::Format* format = api::findFormat(each.format);
    return !format || format->components.empty() || bindingOf(each) == state.fixed.vertexBindings.end();
  });
  int best = 0;
  for (const VkVertexInputAttributeDescription& each : attributes) {
    result.columns.push_back({nameAt(interface, each.location), each.location, uint32_t(each.format), result.stride});
    result.stride += api::findFormat(each.format)->blockBytes;
    const int likeness = likenessToPosition(result.columns.back(), *bindingOf(each));
    if (likeness > best) result.position = uint32_t(result.columns.size() - 1);
    best = std::max(best, likeness);
  }

  GeometryTask bounded = task;
  bounded.mostVertices = std::min(task.mostVertices, kMostGeometryBytes / std::max(result.stride, 1U));
  const std::vector<SubDraw> draws = assembleVertices(context, bounded, state, result);
  const std::span origins(reinterpret_cast<VertexOrigin*>(result.origins.data()), result.vertexCount());
  result.values.resize(origins.size() * result.stride);
  for (size_t column = 0; column < attributes.size() && !origins.empty(); ++column) {
    const VkVertexInputAttributeDescription& attribute = attributes[column];
    const model::VertexBinding& binding = *bindingOf(attribute);
    const uint32_t size = api::findFormat(attribute.format)->blockBytes;
    uint64_t low = UINT64_MAX;
    uint64_t high = 0;
    for (const VertexOrigin& origin : origins) {
      low = std::min(low, elementOf(origin, binding, draws));
      high = std::max(high, elementOf(origin, binding, draws));
    }
    const auto bound = state.vertexBuffers.find(attribute.binding);
    const state::Range range{(low * binding.stride) + attribute.offset, ((high - low) * binding.stride) + size};
    const Bytes bytes =
        bound == state.vertexBuffers.end() ? Bytes() : readBound(context, task.draw, bound->second, range);
    uint64_t outside = 0;
    for (size_t i = 0; i < origins.size(); ++i) {
      const uint64_t at = (elementOf(origins[i], binding, draws) - low) * binding.stride;
      if (at + size <= bytes.size()) {
        std::memcpy(&result.values[(i * result.stride) + result.columns[column].offset], &bytes[at], size);
      } else {
        origins[i].unknown |= column < 32 ? 1U << column : UINT32_MAX;
        ++outside;
      }
    }
    if (outside)
      result.notes.push_back(text("{} lies outside the buffer at binding {} for {} of the vertices.",
                                  result.columns[column].name, attribute.binding, outside));
  }
  return result;
}

}  // namespace vkscope::engine
