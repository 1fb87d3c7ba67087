#include "plugins/insights/device.h"
#include "plugins/insights/rule.h"
#include "plugins/sdk/pipelines.h"
#include "replay/model/last_stage.h"
#include "replay/spirv/source_map.h"
#include "replay/spirv/vertex_outputs.h"

namespace vkscope::plugins::insights {
namespace {

struct Source {
  std::string file;
  uint32_t line = 0;
};

// Of the shader's last store to the position.
Source sourceOf(const model::ShaderStage& stage) {
  const std::optional<spirv::Module> module = spirv::Module::parse(stage.code);
  const std::optional<spirv::SourceMap> map = module ? spirv::mapSource(*module) : std::nullopt;
  if (!module || !map) return {};
  const spirv::ControlFlow flow(*module);
  const std::optional<size_t> function = model::entryOf(stage, flow);
  for (const spirv::ControlFlow::EntryPoint& entry : flow.entryPoints) {
    if (entry.function != function) continue;
    const spirv::VertexOutputs outputs(*module, spirv::Types(*module), flow, entry);
    const spirv::SourceLine place =
        map->lines.at(outputs.positionStores.empty() ? flow.blocks[flow.functions[entry.function].firstBlock].first
                                                     : outputs.positionStores.back().place);
    if (place.line) return {map->files.at(place.file).name, place.line};
  }
  return {};
}

std::string describe(const engine::NonFinitePositions& found, const model::ShaderStage& stage) {
  const uint64_t count = found.nan + found.infinite;
  const std::string what = !found.infinite ? "NaN"
                           : !found.nan    ? "infinite"
                                           : text("NaN ({}) or infinite ({})", found.nan, found.infinite);
  const char* unit = stage.stage == VK_SHADER_STAGE_VERTEX_BIT     ? "vertex"
                     : stage.stage == VK_SHADER_STAGE_MESH_BIT_EXT ? "mesh vertex"
                     : stage.stage == VK_SHADER_STAGE_GEOMETRY_BIT ? "primitive"
                                                                   : "patch";
  return text("{} that {} {}, first for {} {}", counted(count, "position"), count == 1 ? "is" : "are", what, unit,
              found.first);
}

void checkNonFinitePosition(const Analysis& analysis, Device& device, Findings& findings) {
  const Model& model = analysis.model();
  if (!model.counts().draws) return;
  const engine::PositionsResult result = device.run({.positions = true}).positions;
  if (!result.drawsProbed && !result.notes.empty()) fail(ErrorCode::Unsupported, "{}", result.notes.front());

  std::map<const Pipeline*, Source> sources;
  for (const engine::NonFinitePositions& found : result.draws) {
    const Pipeline* pipeline = analysis.session().state<Pipelines>().usedBy(found.draw);
    const std::optional<model::ShaderStage> stage =
        pipeline ? model::lastBeforeRasterisation(pipeline->stages) : std::nullopt;
    if (!stage) continue;
    const auto [place, isNew] = sources.try_emplace(pipeline);
    if (isNew) place->second = sourceOf(*stage);
    const Id object = pipeline->objects.size() == 1 ? pipeline->objects[0] : stage->module;
    std::string message = text("{} shader of {}: {}.", stage->title, mention(model, object), describe(found, *stage));
    if (found.draws > 1)
      message += text(" They are among {} draws with this shader, from this one on, which could not be told apart.",
                      grouped(found.draws));
    findings.add({.node = found.draw,
                  .resource = object,
                  .message = std::move(message),
                  .file = place->second.file,
                  .line = place->second.line});
  }
}

}  // namespace

extern const Rule kNonFinitePosition{
    .id = "non-finite-position",
    .category = Category::ApiUsage,
    .problem =
        "The last shader before rasterisation gives a position that is NaN or infinite. What becomes of its primitives "
        "differs from GPU to GPU. Draws under transform feedback are not checked.",
    .advice =
        "Look for a division by zero, a normalised zero vector or an unset matrix. To cull a vertex on purpose, put it "
        "outside the clip volume.",
    .checkOnDevice = checkNonFinitePosition,
};

}  // namespace vkscope::plugins::insights
