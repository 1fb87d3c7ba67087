// Runs a draw with the output probe, and puts what it logs in the order of the draw's primitives.
#include <bit>
#include <cstring>
#include <numeric>

#include "replay/api/structures.h"
#include "replay/engine/bound_shaders.h"
#include "replay/engine/geometry_run.h"
#include "replay/engine/probe_log.h"
#include "replay/engine/task_list.h"
#include "replay/model/last_stage.h"
#include "replay/model/setters.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/output_probe.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using spirv::Words;

using spirv::kWordBytes;
constexpr uint32_t kHeaderWords = sizeof(spirv::MeshHeader) / kWordBytes;
constexpr uint64_t kKeysAt = 16;

// The formats of one to four components follow one another, each as unsigned, signed and float.
VkFormat formatOf(const spirv::OutputLayout::Column& column) {
  using spirv::Scalar;
  const uint32_t first = spirv::sizeOf(column.scalar) > kWordBytes ? VK_FORMAT_R64_UINT : VK_FORMAT_R32_UINT;
  const bool isSigned = column.scalar == Scalar::Int32 || column.scalar == Scalar::Int64;
  const uint32_t kind = spirv::isFloat(column.scalar) ? 2 : isSigned ? 1 : 0;
  return VkFormat(first + (3 * (std::clamp(column.components, 1U, 4U) - 1)) + kind);
}

// With their first operands. Either tessellation stage may give the modes of both.
std::map<uint32_t, uint32_t> modesOf(const std::vector<model::ShaderStage>& stages, VkShaderStageFlags wanted) {
  if (wanted & VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT) wanted |= VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
  std::map<uint32_t, uint32_t> modes;
  for (const model::ShaderStage& stage : stages) {
    const std::optional<spirv::Module> module = stage.stage & wanted ? spirv::Module::parse(stage.code) : std::nullopt;
    if (!module) continue;
    const spirv::ControlFlow flow(*module);
    const std::optional<size_t> entry = model::entryOf(stage, flow);
    for (const spirv::Instruction& each : module->declarations)
      if (entry && each.op == SpvOpExecutionMode && each[0] == flow.functions[*entry].id) modes[each[1]] = each[2];
  }
  return modes;
}

// Gives the draw its variant, and with a buffer, transform feedback.
class DrawProbe final : public Probe {
 public:
  DrawProbe(const model::Model& model, NodeIndex draw, ShaderVariant& variant, VkBuffer feedback)
      : model_(model), draw_(draw), variant_(variant), feedback_(feedback) {
    const model::Tree& tree = model.tree();
    for (NodeIndex node = tree.renderPassAround(draw); node < draw; ++node) {
      if (tree[node].kind != model::NodeKind::Call) continue;
      if (tree[node].call.call == api::CallId::CmdBeginTransformFeedbackEXT) programsFeedback_ = node;
      if (tree[node].call.call == api::CallId::CmdEndTransformFeedbackEXT) programsFeedback_ = model::kRoot;
    }
  }

  // No pipeline could be bound under the program's own feedback.
  bool takeCall(Recording&, NodeIndex call) override { return call == programsFeedback_; }

  // Feedback must begin between the bind and the draw, so this draws by itself, ahead of the program's draw.
  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    if (node != draw_) return nullptr;
    if (!feedback_) return &variant_;
    const device::Functions& vk = recording.context().device.vk;
    auto* const commands = recording.commands();
    const model::Tree& tree = model_.tree();
    BoundShaders shaders(vk, recording.context().objects, commands);
    for (const NodeIndex setter : model::settersBefore(tree, *model::batchAround(model_, node), node))
      shaders.follow(tree[setter].call);
    shaders.use(VK_PIPELINE_BIND_POINT_GRAPHICS, &variant_);
    const VkDeviceSize offset = 0;
    vk.call<api::CmdBindTransformFeedbackBuffersEXT>(commands, 0U, 1U, &feedback_, &offset, nullptr);
    vk.call<api::CmdBeginTransformFeedbackEXT>(commands, 0U, 0U, nullptr, nullptr);
    recording.record(tree[node].call);
    vk.call<api::CmdEndTransformFeedbackEXT>(commands, 0U, 0U, nullptr, nullptr);
    shaders.use(VK_PIPELINE_BIND_POINT_GRAPHICS, nullptr);
    return nullptr;
  }

  void afterPass(Recording& recording, NodeIndex) override {
    device::fullBarrier(recording.context().device.vk, recording.commands());
  }

 private:
  const model::Model& model_;
  NodeIndex draw_;
  ShaderVariant& variant_;
  VkBuffer feedback_;
  NodeIndex programsFeedback_ = model::kRoot;
};

class OutputRun {
 public:
  OutputRun(const TaskContext& context, const GeometryTask& task, const model::ShaderStage& stage, size_t entry,
            spirv::OutputLayout layout)
      : context_(context),
        task_(task),
        batch_(context.replayer.contextOf(model::batchAround(context.model, task.draw)->device)),
        stage_(stage),
        entry_(entry),
        layout_(std::move(layout)) {
    result_.stage = stage.stage;
    result_.stride = (layout_.vertexWords + layout_.primitiveWords) * kWordBytes;
    for (const spirv::OutputLayout::Column& each : layout_.columns) {
      if (each.builtIn == SpvBuiltInPosition) result_.position = uint32_t(result_.columns.size());
      const uint32_t offset = each.offset + (each.perPrimitive ? layout_.vertexWords : 0);
      result_.columns.push_back(
          {each.name, each.location, uint32_t(formatOf(each)), offset * kWordBytes, each.perPrimitive});
    }
    for (const std::string& name : layout_.unwritten)
      result_.notes.push_back(text("The shader never writes {}.", name));
    log_.recordWords = 1 + layout_.vertexWords;
    task_.mostVertices = std::min(task.mostVertices, kMostGeometryBytes / (result_.stride + kWordBytes));
    chooseView();
  }

  GeometryResult ofVertices(const model::CommandState& state) {
    log_.readsDrawIndex = assembleVertices(context_, task_, state, result_).size() > 1;
    if (log_.readsDrawIndex && !batch_.device.offer.enables("shaderDrawParameters"))
      return {.unavailable = "The device lacks shaderDrawParameters, which tells the draws of a multi-draw apart."};
    const std::span origins(reinterpret_cast<VertexOrigin*>(result_.origins.data()), result_.vertexCount());
    if (origins.empty()) return std::move(result_);
    const auto keyOf = [](const VertexOrigin& each) {
      return spirv::VertexKey{each.drawIndex, each.instance, each.vertex};
    };
    std::vector<spirv::VertexKey> keys(origins.size());
    std::ranges::transform(origins, keys.begin(), keyOf);
    std::ranges::sort(keys);
    keys.erase(std::ranges::unique(keys).begin(), keys.end());
    log_.capacity = uint32_t(keys.size());
    run(bytesOf(keys.data(), keys.size()), VK_NULL_HANDLE);

    size_t unshaded = 0;
    for (VertexOrigin& origin : origins) {
      const uint32_t* record = recordAt(std::ranges::lower_bound(keys, keyOf(origin)) - keys.begin());
      append(result_.values, record + 1, layout_.vertexWords);
      origin.unknown = record[0] ? 0 : UINT32_MAX;
      unshaded += record[0] ? 0 : 1;
    }
    if (unshaded)
      result_.notes.push_back(text("The device did not run the shader for {} of the vertices{}.", unshaded,
                                   state.predicate.buffer ? ": conditional rendering may have skipped the draw" : ""));
    return std::move(result_);
  }

  // Tessellation evaluation knows nothing of the primitives that its vertex is in, and neither it nor a geometry shader
  // knows its instance. Transform feedback gives both the primitives and their order.
  GeometryResult ofPrimitives(uint32_t corners) {
    log_.capacity = task_.mostVertices;
    const std::string obstacle = whyNoFeedback();
    if (!obstacle.empty()) return ofLoosePoints(obstacle);
    setAssembly(corners);
    log_.feedback = true;
    // Room for one primitive more tells a draw that is cut short from one that just fits.
    const uint32_t room = task_.mostVertices / corners * corners;
    const device::OwnBuffer buffer(batch_.device.on(), uint64_t{room + corners} * kWordBytes,
                                   VK_BUFFER_USAGE_TRANSFORM_FEEDBACK_BUFFER_BIT_EXT, device::OwnBuffer::Place::Host);
    std::memset(buffer.bytes().data(), 0, buffer.bytes().size());
    run({}, buffer.handle());
    const auto* numbers = reinterpret_cast<const uint32_t*>(buffer.bytes().data());
    for (uint32_t first = 0; first <= room && numbers[first]; first += corners) {
      const std::span primitive(numbers + first, corners);
      if (first == room || std::ranges::any_of(primitive, [&](uint32_t each) { return each - 1 >= logged(); })) {
        cutShort();
        break;
      }
      for (const uint32_t number : primitive) addLogged(number - 1);
    }
    return std::move(result_);
  }

  GeometryResult ofMeshes(uint32_t corners, uint32_t vertices, uint32_t primitives, bool hasTask) {
    setAssembly(corners);
    const uint64_t words =
        kHeaderWords + (uint64_t{vertices} * layout_.vertexWords) + (uint64_t{primitives} * layout_.primitiveWords);
    if (vertices > UINT16_MAX || primitives > UINT16_MAX || words * kWordBytes > kMostGeometryBytes)
      fail(ErrorCode::BadTrace, "the mesh shader has too many outputs");
    if (layout_.indices && *layout_.indices + corners > layout_.primitiveWords)
      fail(ErrorCode::BadTrace, "the mesh shader's indices do not fit its kind of primitive");
    log_.meshVertices = vertices;
    log_.meshPrimitives = primitives;
    log_.readsDrawIndex = !hasTask && batch_.device.offer.enables("shaderDrawParameters");
    log_.recordWords = uint32_t(words);
    // Most draws have few workgroups, so a small log is tried first.
    const uint32_t most = std::max(kMostGeometryBytes / kWordBytes / log_.recordWords, 1U);
    log_.capacity = std::max(most / 16, 1U);
    run({}, VK_NULL_HANDLE);
    if (asked_ > log_.capacity) {
      log_.capacity = std::min(asked_, most);
      run({}, VK_NULL_HANDLE);
    }
    const auto headerOf = [&](size_t record) { return reinterpret_cast<const spirv::MeshHeader*>(recordAt(record)); };
    const auto placeOf = [&](size_t record) {
      const spirv::MeshHeader& header = *headerOf(record);
      return std::array{header.drawIndex, header.workgroup[2], header.workgroup[1], header.workgroup[0]};
    };
    uint64_t outside = 0;
    for (const uint32_t record : sortedBy(placeOf)) {
      const spirv::MeshHeader& header = *headerOf(record);
      const uint32_t* const first = recordAt(record) + kHeaderWords;
      for (size_t i = 0; layout_.indices && i < std::min(header.primitives, primitives); ++i) {
        if (result_.vertexCount() + corners > task_.mostVertices) {
          cutShort();
          return std::move(result_);
        }
        const uint32_t* const own = first + (size_t{vertices} * layout_.vertexWords) + (i * layout_.primitiveWords);
        for (const uint32_t vertex : std::span(own + *layout_.indices, corners)) {
          const bool exists = vertex < std::min(header.vertices, vertices);
          outside += exists ? 0 : 1;
          append(result_.values, first + (size_t{exists ? vertex : 0} * layout_.vertexWords), layout_.vertexWords);
          append(result_.values, own, layout_.primitiveWords);
          addCorner({.drawIndex = log_.readsDrawIndex ? header.drawIndex : VertexOrigin::kUnknownDraw,
                     .vertex = vertex,
                     .source = {header.workgroup[0], header.workgroup[1], header.workgroup[2]},
                     .unknown = exists ? 0 : UINT32_MAX});
        }
      }
    }
    if (outside)
      result_.notes.push_back(text("{} of the primitives' indices are past their workgroup's vertex count.", outside));
    if (asked_ > log_.capacity) {
      result_.cutShort = true;
      result_.notes.push_back(text("The draw is cut short: these are {} of its {} workgroups.", log_.capacity, asked_));
    }
    return std::move(result_);
  }

 private:
  template <class Item>
  static void append(Bytes& to, const Item* items, size_t count) {
    const ByteSpan bytes = bytesOf(items, count);
    to.insert(to.end(), bytes.begin(), bytes.end());
  }

  void chooseView() {
    const model::Tree& tree = context_.model.tree();
    const state::RenderPass pass =
        state::describeRenderPass(context_.model, tree[tree.renderPassAround(task_.draw) + 1].call);
    const uint32_t subpass = tree.subpassAt(task_.draw);
    const uint32_t mask = subpass < pass.subpasses.size() ? pass.subpasses[subpass].viewMask : 0;
    const uint32_t view = task_.view.value_or(mask ? std::countr_zero(mask) : 0);
    if (view >= 32 || !(((mask ? mask : 1U) >> view) & 1U))
      fail(ErrorCode::InvalidParams, "the draw does not render view {}: its view mask is {:#x}", view, mask);
    if (!mask) return;
    log_.view = view;
    result_.multiview = true;
    result_.notes.push_back(text("This is view {} of the view mask {:#x}.", view, mask));
  }

  std::string whyNoFeedback() const {
    const VkPhysicalDeviceLimits& limits = batch_.device.properties.limits;
    const uint32_t components = stage_.stage == VK_SHADER_STAGE_GEOMETRY_BIT
                                    ? limits.maxGeometryOutputComponents
                                    : limits.maxTessellationEvaluationOutputComponents;
    if (!batch_.device.offer.enables("transformFeedback")) return "the device lacks";
    if (log_.view) return "multiview rules out";
    return layout_.freeLocation < components / 4 ? "" : "the shader leaves no location for";
  }

  GeometryResult ofLoosePoints(const std::string& obstacle) {
    result_.notes.push_back(text(
        "The primitives are unavailable, so the vertices are shown as points: they need transform feedback, which {}.",
        obstacle));
    run({}, VK_NULL_HANDLE);
    for (const uint32_t record : sortedBy([&](size_t each) { return recordAt(each)[0]; })) addLogged(record);
    if (asked_ > log_.capacity) cutShort();
    return std::move(result_);
  }

  void setAssembly(uint32_t corners) {
    result_.corners = corners;
    result_.assembly = corners == 3 ? Assembly::Triangles : corners == 2 ? Assembly::Lines : Assembly::Points;
  }

  void cutShort() {
    result_.cutShort = true;
    result_.notes.push_back(text("The draw is cut short: it has more vertices than these {}.", result_.vertexCount()));
  }

  void addCorner(const VertexOrigin& origin) {
    const auto place = uint32_t(result_.vertexCount());
    append(result_.primitives, &place, 1);
    append(result_.origins, &origin, 1);
  }

  void addLogged(uint32_t record) {
    append(result_.values, recordAt(record) + 1, layout_.vertexWords);
    addCorner({.source = {recordAt(record)[0]}});
  }

  uint32_t logged() const { return std::min(asked_, log_.capacity); }
  const uint32_t* recordAt(size_t index) const {
    return reinterpret_cast<const uint32_t*>(records_.data()) + (index * log_.recordWords);
  }

  // Records are taken in any order. Ties go by contents, so that every run gives the same list.
  template <class Key>
  Words sortedBy(const Key& keyOf) const {
    Words order(logged());
    std::iota(order.begin(), order.end(), 0);
    std::ranges::sort(order, [&](uint32_t a, uint32_t b) {
      if (keyOf(a) != keyOf(b)) return keyOf(a) < keyOf(b);
      return std::memcmp(recordAt(a), recordAt(b), size_t{log_.recordWords} * kWordBytes) < 0;
    });
    return order;
  }

  void run(ByteSpan keys, VkBuffer feedback) {
    const uint64_t recordsAt = kKeysAt + keys.size();
    const uint64_t recordBytes = uint64_t{log_.recordWords} * kWordBytes;
    ProbeLog log(batch_.device, recordsAt + (log_.capacity * recordBytes));
    if (!keys.empty()) log.write(kKeysAt, keys);
    log_.count = log.address();
    log_.keys = log.address() + kKeysAt;
    log_.records = log.address() + recordsAt;
    ShaderVariant variant(batch_.objects, [&](spirv::Module& module, api::Id) {
      if (std::ranges::equal(module.words(), stage_.code)) spirv::probeOutputs(module, entry_, layout_, log_);
    });
    DrawProbe probe(context_.model, task_.draw, variant, feedback);
    context_.result.passesRun += context_.seeker.rerun(task_.draw, task_.draw, {.probe = &probe});
    asked_ = log_.capacity;
    if (keys.empty()) std::memcpy(&asked_, log.read({0, kWordBytes}).data(), kWordBytes);
    records_ = logged() ? log.read({recordsAt, logged() * recordBytes}) : Bytes();
  }

  const TaskContext& context_;
  GeometryTask task_;
  const BatchContext batch_;
  model::ShaderStage stage_;
  size_t entry_;
  const spirv::OutputLayout layout_;
  spirv::OutputLog log_;
  uint32_t asked_ = 0;  // How many records the shader wanted.
  Bytes records_;
  GeometryResult result_;
};

}  // namespace

GeometryResult outputsOf(const TaskContext& context, const GeometryTask& task, const model::CommandState& state) {
  const std::vector<model::ShaderStage> stages = model::stagesOf(context.model, state.shaders);
  const std::optional<model::ShaderStage> stage = model::lastBeforeRasterisation(stages);
  if (!stage) return {.unavailable = "No vertex or mesh shader is bound."};
  const std::optional<spirv::Module> module = spirv::Module::parse(stage->code);
  const std::optional<size_t> entry = module ? model::entryOf(*stage, spirv::ControlFlow(*module)) : std::nullopt;
  const std::optional<spirv::Interface> interface = model::interfaceOf(*stage);
  if (!module || !entry || !interface) return {.unavailable = "The trace does not have the shader's SPIR-V."};
  const ReplayDevice& device = context.replayer.contextOf(model::batchAround(context.model, task.draw)->device).device;
  const std::string missing =
      device.offer.enables("bufferDeviceAddress") ? featureMissingToLog(device, *module) : "bufferDeviceAddress";
  if (!missing.empty())
    return {.unavailable = text("The device lacks {}, which logging a shader's outputs needs.", missing)};

  OutputRun run(context, task, *stage, *entry, spirv::OutputLayout(*module, *interface));
  if (stage->stage == VK_SHADER_STAGE_VERTEX_BIT) return run.ofVertices(state);
  if (task.instance || task.drawIndex)
    fail(ErrorCode::InvalidParams,
         "only a vertex shader's outputs can be chosen by instance or draw index, and the last stage is {}",
         stage->word);
  std::map<uint32_t, uint32_t> modes = modesOf(stages, stage->stage);
  const bool points = modes.contains(SpvExecutionModePointMode) || modes.contains(SpvExecutionModeOutputPoints);
  const bool lines = modes.contains(SpvExecutionModeIsolines) || modes.contains(SpvExecutionModeOutputLineStrip) ||
                     modes.contains(SpvExecutionModeOutputLinesEXT);
  const uint32_t corners = points ? 1 : lines ? 2 : 3;
  if (stage->stage != VK_SHADER_STAGE_MESH_BIT_EXT) return run.ofPrimitives(corners);
  return run.ofMeshes(corners, modes[SpvExecutionModeOutputVertices], modes[SpvExecutionModeOutputPrimitivesEXT],
                      std::ranges::count(stages, VK_SHADER_STAGE_TASK_BIT_EXT, &model::ShaderStage::stage) != 0);
}

GeometryResult geometryOf(const TaskContext& context, const GeometryTask& task) {
  const model::Tree& tree = context.model.tree();
  if (task.draw >= tree.size() || tree[task.draw].kind != model::NodeKind::Draw)
    fail(ErrorCode::InvalidParams, "only a draw has geometry");
  if (!model::batchAround(context.model, task.draw) || tree.renderPassAround(task.draw) == model::kRoot)
    return {.unavailable = "The draw is in no render pass that is replayed."};
  const model::CommandState state = model::commandStateAt(context.model, task.draw);
  return task.outputs ? outputsOf(context, task, state) : inputsOf(context, task, state);
}

void addGeometryTask(Tasks& tasks) { tasks.add<GeometryTask>(geometryOf); }

}  // namespace vkscope::engine
