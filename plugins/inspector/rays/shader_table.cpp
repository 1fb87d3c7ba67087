#include "plugins/inspector/rays/launch.h"
#include "plugins/inspector/rays/rays.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/methods.h"
#include "replay/spirv/built_ins.h"
#include "replay/spirv/control_flow.h"
#include "replay/spirv/type_reader.h"
#include "replay/state/ray_tracing.h"

namespace vkscope::plugins::inspector::rays {
namespace {

using state::kGroupHandleBytes;

constexpr std::array<const char*, Launch::kKinds> kRegions{"rayGeneration", "miss", "hit", "callable"};
constexpr size_t kMostFields = 64;

// A shader's `shaderRecordEXT` block.
struct RecordBlock {
  spirv::ValueTypes types;
  spirv::TypeIndex type = 0;
};

std::optional<RecordBlock> blockOf(const Launch::Group& group) {
  for (const NamedShader* shader : group.shaders) {
    const std::optional<spirv::Module> module = spirv::Module::parse(shader->stage.code);
    if (!module) continue;
    const spirv::ControlFlow flow(*module);
    const std::optional<size_t> entry = model::entryOf(shader->stage, flow);
    if (!entry) continue;
    // Ray tracing needs SPIR-V 1.4, where an entry point lists all its variables, and no other shader's.
    const spirv::Types types(*module);
    for (const uint32_t variable : spirv::interfaceOf(*module, flow.functions[*entry].id)) {
      const spirv::Instruction& each = types.definitionOf(variable);
      if (each.op != SpvOpVariable || each[2] != SpvStorageClassShaderRecordBufferKHR) continue;
      const spirv::Specialisation none;
      RecordBlock block;
      block.type = spirv::TypeReader(*module, types, none, block.types).read(types.definitionOf(each[0])[2]);
      return block;
    }
  }
  return std::nullopt;
}

std::vector<std::string> decode(const RecordBlock& block, ByteSpan data) {
  std::vector<std::string> fields;
  for (const spirv::Field& field : spirv::fieldsOf(block.types, block.type, "", data.size(), kMostFields)) {
    const spirv::ValueType& type = block.types[field.type];
    const spirv::Scalar scalar = type.kind == spirv::ValueType::Kind::Pointer ? spirv::Scalar::Address : type.scalar;
    std::string numbers;
    for (const std::optional<spirv::Number>& number : spirv::numbersOf(block.types, field, data))
      numbers += (numbers.empty() ? "" : ", ") + (number ? spirv::spell(scalar, *number) : "past the record");
    fields.push_back(text("{} = {}", field.path, numbers));
  }
  return fields;
}

class Describer {
 public:
  explicit Describer(const Launch& launch) : launch_(launch) {}

  protocol::ShaderRecord describe(Launch::Kind kind, uint64_t index, ByteSpan bytes) {
    const Launch::Region& region = launch_.region(kind);
    const ByteSpan data = bytes.subspan(kGroupHandleBytes);
    protocol::ShaderRecord record{.region = kind, .index = index, .offset = region.offset + (index * region.stride)};
    for (const uint8_t byte : data) record.data += text("{:02x}", byte);
    record.group = launch_.groupOf(bytes, kind);
    if (!record.group) {
      if (std::ranges::count(bytes.first(kGroupHandleBytes), 0) != kGroupHandleBytes)
        record.problem = "Its handle is none that the program was given for this pipeline.";
      else if (kind == Launch::kRayGeneration)
        record.problem = "Its handle is null, which a ray generation record's must not be.";
      return record;
    }

    const Launch::Group& group = launch_.groups()[*record.group];
    for (const NamedShader* shader : group.shaders) record.shaders.push_back(shader->name);
    if (group.kind != kind)
      record.problem =
          text("It holds a {} group, in the {} region.", Launch::kTitles[group.kind], Launch::kTitles[kind]);
    const auto [known, isNew] = blocks_.try_emplace(*record.group);
    std::optional<RecordBlock>& block = known->second;
    if (isNew) block = blockOf(group);
    if (block) record.fields = decode(*block, data);
    return record;
  }

 private:
  const Launch& launch_;
  std::map<uint32_t, std::optional<RecordBlock>> blocks_;
};

model::NodeIndex launchAt(const model::Tree& tree, const std::string& path) {
  const model::NodeIndex node = tree.find(path);
  if (tracesRays(tree[node])) return node;
  for (model::NodeIndex other = 0; other < tree.size(); ++other)
    if (tracesRays(tree[other]))
      fail(ErrorCode::InvalidParams, "{} traces no rays, so it has no shader binding table. The first that does is {}",
           path, tree.path(other));
  fail(ErrorCode::InvalidParams, "no command of the trace has a shader binding table");
}

}  // namespace

protocol::ShaderTable getShaderTable(Context& context, const protocol::GetShaderTableParams& params) {
  Session& session = context.session(params.trace);
  const model::Model& model = session.model();
  const model::NodeIndex node = launchAt(model.tree(), params.node);
  Reading reading{session, context.beginLongWork()};
  const Launch launch(reading, node);
  Describer describer(launch);
  protocol::ShaderTable table{.pipeline = model.nameOf(launch.pipeline()),
                              .pipelineId = model.idText(launch.pipeline()),
                              .size = {launch.size().width, launch.size().height, launch.size().depth}};
  for (const Launch::Kind kind : {Launch::kRayGeneration, Launch::kMiss, Launch::kHit, Launch::kCallable}) {
    const Launch::Region& region = launch.region(kind);
    table.regions.push_back({kRegions[kind], region.records, region.stride});
    if (region.buffer) {
      table.regions.back().buffer = model.nameOf(region.buffer);
      table.regions.back().bufferId = model.idText(region.buffer);
    }
    std::set<uint64_t> indices;
    for (uint64_t index = params.offset - std::min(params.offset, table.total);
         index < region.records && onPage(params, table.total + index); ++index) {
      indices.insert(index);
      requirePage(table.records.size() + indices.size());
    }
    for (const auto& [index, bytes] : launch.records(kind, indices))
      table.records.push_back(describer.describe(kind, index, bytes));
    table.total += region.records;
  }
  table.warnings = allWarnings(model, reading.warnings);
  return table;
}

}  // namespace vkscope::plugins::inspector::rays
