#include "replay/engine/heat_run.h"

#include <cstring>

#include "replay/api/structures.h"
#include "replay/engine/pass_splitter.h"
#include "replay/engine/probe_conditions.h"
#include "replay/engine/probe_log.h"
#include "replay/engine/reach.h"
#include "replay/model/command_state.h"
#include "replay/model/shader_stages.h"
#include "replay/spirv/control_flow.h"
#include "replay/spirv/heat_probe.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using spirv::HeatGrid;
using spirv::HeatMetric;
using spirv::HeatParameters;

// Where a render pass cannot be split, each draw needs a pipeline of its own to say which it is.
constexpr uint32_t kMostUnsplit = 512;

template <class T>
T itemAt(ByteSpan bytes, size_t offset) {
  T item;
  std::memcpy(&item, &bytes[offset], sizeof item);
  return item;
}

// The fragment or compute shader of one tally.
struct HeatShader {
  model::ShaderStage stage;
  spirv::EarlyTestsState tests;
  uint32_t blocksAt = 0;
  size_t blocks = 0;
  std::map<uint32_t, ShaderVariant> variants;  // By `HeatLog::actionsLater`.
};

struct Action {
  HeatShader* shader = nullptr;  // Null when it cannot be probed.
  uint32_t place = 0;
  bool announced = false;  // The log is told its place before it runs.
  uint32_t later = 0;      // Than the last one that is.
};

class HeatRun final : public SplittingProbe {
 public:
  HeatRun(const model::Model& model, const model::AccessTable& table, Replayer& replayer, const HeatRequest& request,
          HeatResult& result)
      : SplittingProbe(model.tree()),
        model_(model),
        table_(table),
        replayer_(replayer),
        request_(request),
        result_(result) {
    result.metric = request.metric;
    if (!request.cell && request.metric == HeatMetric::Clock && !hasClock()) {
      result.metric = HeatMetric::Weight;
      result.notes.push_back(
          text("{} has no shader clock, so cost is estimated from the instructions that ran.", deviceName()));
    }
    for (const Tally& tally : request.tallies)
      for (const NodeIndex node : tally.actions) actions_[node] = {};
    for (auto& [node, action] : actions_) {
      action.place = static_cast<uint32_t>(nodes_.size());
      nodes_.push_back(node);
    }
    recordBytes_ = nodes_.size() * sizeof(spirv::HeatCause);
    for (const Tally& tally : request.tallies) survey(tally);
    if (request.cell || request.metric == HeatMetric::LastAction) number();
  }

  Bytes run(std::optional<model::Position> stop) {
    const HeatGrid grid = result_.grid = request_.grid ? *request_.grid : measure();
    const uint64_t size = request_.cell ? recordBytes_ : grid.count() * sizeof(spirv::HeatCell);
    if (!grid.count()) {
      writeNotes();
      return {};
    }
    ProbeLog records(context_.device, size);
    replay({.records = records.address(),
            .cells = grid.cells,
            .step = grid.step,
            .byWorkgroup = grid.unit == HeatGrid::Unit::Workgroup,
            .cell = request_.cell.value_or(0)},
           stop);
    writeNotes();
    Bytes bytes = records.read({0, size});
    if (!request_.cell) return bytes;
    readCauses(bytes);
    return {};
  }

  void beforePass(Recording&, NodeIndex pass) override { splitting_ = splitPasses_.contains(pass); }
  void afterPass(Recording&, NodeIndex) override { splitting_ = false; }

  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    const auto found = actions_.find(node);
    if (found == actions_.end()) return nullptr;
    const Action& action = found->second;
    const auto announce = [&] { parameters_.fill(recording, offsetof(HeatParameters, action), action.place); };
    if (action.announced) splitting_ ? splitter_.split(recording, announce) : announce();
    return choose(recording, node, action);
  }

 private:
  api::Id findDevice() const {
    const NodeIndex first = request_.tallies.at(0).actions.at(0);
    if (const model::Step* batch = model::batchAround(model_, first)) return batch->device;
    fail(ErrorCode::InvalidParams, "{} never runs", model_.tree().path(first));
  }

  std::string_view deviceName() const { return api::fixedText(context_.device.properties.deviceName); }
  bool hasClock() const {
    return context_.device.offer.enables("VK_KHR_shader_clock") && context_.device.offer.enables("shaderSubgroupClock");
  }
  bool draws() const { return model_.tree()[nodes_.front()].kind == model::NodeKind::Draw; }

  void survey(const Tally& tally) {
    const VkShaderStageFlagBits wanted = draws() ? VK_SHADER_STAGE_FRAGMENT_BIT : VK_SHADER_STAGE_COMPUTE_BIT;
    const std::vector<model::ShaderStage> stages = model::stagesOf(model_, tally.objects);
    const auto stage = std::ranges::find(stages, wanted, &model::ShaderStage::stage);
    std::optional<spirv::Module> module = stage == stages.end() ? std::nullopt : spirv::Module::parse(stage->code);
    if (!module) {
      const char* why = stage == stages.end() ? "with no fragment shader" : "whose SPIR-V the trace does not have";
      leftOut_[why].insert(tally.actions.begin(), tally.actions.end());
      return;
    }
    if (const std::string missing = featureMissingToLog(context_.device, *module); !missing.empty())
      fail(ErrorCode::Unsupported, "{} cannot make this heat map: it lacks {}. Try another device.", deviceName(),
           missing);
    if (const std::string why = whyNoSubgroups(context_.device, wanted);
        !why.empty() && result_.metric == HeatMetric::Divergence)
      fail(ErrorCode::Unsupported, "divergence cannot be counted, because {}", why);

    HeatShader& shader = shaders_.emplace_back();
    shader.stage = *stage;
    shader.blocks = spirv::ControlFlow(*module).blocks.size();
    shader.blocksAt = static_cast<uint32_t>(recordBytes_);
    recordBytes_ += shader.blocks * sizeof(uint32_t);
    if (draws()) {
      shader.tests = earlyTestsStateOf(model_, tally.objects);
      if (!spirv::keepEarlyTests(*module, stage->entryPoint, shader.tests)) result_.testedLate += tally.actions.size();
    }
    for (const NodeIndex node : tally.actions) actions_.at(node).shader = &shader;
  }

  // A buffer cannot be written inside a render pass, so the pass is split before each draw but the first.
  void number() {
    const model::Tree& tree = model_.tree();
    std::map<NodeIndex, std::string> obstacles;
    NodeIndex lastPass = model::kRoot;
    uint32_t later = 0;
    for (auto& [node, action] : actions_) {
      if (!action.place) continue;
      const NodeIndex pass = tree.renderPassAround(node);
      if (std::exchange(lastPass, pass) != pass) obstacles = obstaclesToSplitting(model_, pass, copiedPools_);
      action.announced = !obstacles.contains(node);
      action.later = later = action.announced ? 0 : later + 1;
      if (action.announced && pass != model::kRoot) splitPasses_.insert(pass);
      if (later > kMostUnsplit)
        fail(ErrorCode::Unsupported,
             "the draws of this pass cannot be told apart: it cannot be split, and has more than {}. Choose a group or "
             "a pipeline in it.",
             kMostUnsplit);
    }
  }

  ShaderVariant* choose(const Recording& recording, NodeIndex node, const Action& action) {
    if (!action.shader) return nullptr;
    if (!recording.canChangeShaders()) {
      leftOut_["under transform feedback"].insert(node);
      return nullptr;
    }
    HeatShader& shader = *action.shader;
    const spirv::HeatLog log{parameters_.address(), result_.metric, action.later,
                             request_.cell ? std::optional(shader.blocksAt) : std::nullopt};
    const auto rewrite = [&shader, log](spirv::Module& module, api::Id) {
      if (!std::ranges::equal(module.words(), shader.stage.code)) return;
      const bool isFragment = shader.stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT;
      if (isFragment) spirv::keepEarlyTests(module, shader.stage.entryPoint, shader.tests);
      spirv::probeHeat(module, isFragment ? SpvExecutionModelFragment : SpvExecutionModelGLCompute,
                       shader.stage.entryPoint, log);
    };
    return &shader.variants.try_emplace(log.actionsLater, context_.objects, rewrite).first->second;
  }

  void replay(const HeatParameters& parameters, std::optional<model::Position> stop) {
    parameters_.write(0, bytesOf(&parameters));
    Replayer::Run run = stop ? Replayer::Run{.stop = stop} : runReaching(model_, table_, nodes_);
    run.changes.probe = this;
    replayer_.run(run);
  }

  // Only the device knows the size of an indirect dispatch, and that of a specialised workgroup.
  HeatGrid measure() {
    replay({}, std::nullopt);
    const auto found = itemAt<HeatParameters>(parameters_.read({0, sizeof(HeatParameters)}), 0);
    if (draws()) return HeatGrid::over(HeatGrid::Unit::Pixel, found.unitExtent);
    const HeatGrid fine = HeatGrid::over(HeatGrid::Unit::Invocation, found.unitExtent);
    const bool byWorkgroup = request_.unit ? request_.unit == HeatGrid::Unit::Workgroup : fine.isCoarse();
    return byWorkgroup ? HeatGrid::over(HeatGrid::Unit::Workgroup, found.groupExtent) : fine;
  }

  void readCauses(ByteSpan bytes) {
    std::set<const HeatShader*> listed;
    for (const auto& [node, action] : actions_) {
      const auto cause = itemAt<spirv::HeatCause>(bytes, action.place * sizeof(spirv::HeatCause));
      if (!cause.invocations || !action.shader) continue;
      result_.actions.push_back({node, cause.invocations, cause.instructions, cause.weight});
      if (!listed.insert(action.shader).second) continue;
      HeatResult::Shader& shader = result_.shaders.emplace_back(HeatResult::Shader{node});
      for (size_t block = 0; block < action.shader->blocks; ++block)
        shader.executions.push_back(itemAt<uint32_t>(bytes, action.shader->blocksAt + (block * sizeof(uint32_t))));
    }
  }

  void writeNotes() {
    const auto commands = [&](size_t count) {
      return text("{} {}", count, draws() ? (count == 1 ? "draw" : "draws") : (count == 1 ? "dispatch" : "dispatches"));
    };
    for (const auto& [why, nodes] : leftOut_)
      result_.notes.push_back(text("This leaves out {} {}.", commands(nodes.size()), why));
    if (result_.testedLate)
      result_.notes.push_back(
          text("Hidden fragments count for {}: early depth and stencil tests are off under the probe, since forcing "
               "them could change the image.",
               commands(result_.testedLate)));
    if (const HeatGrid::Size step = result_.grid.step; result_.grid.isCoarse())
      result_.notes.push_back(text("The work is too large to map one to one, so each value is for a box of {}×{}×{}.",
                                   step[0], step[1], step[2]));
  }

  const model::Model& model_;
  const model::AccessTable& table_;
  Replayer& replayer_;
  const HeatRequest& request_;
  HeatResult& result_;
  const BatchContext context_ = replayer_.contextOf(findDevice());
  ProbeLog parameters_{context_.device, sizeof(HeatParameters)};
  std::list<HeatShader> shaders_;
  std::map<NodeIndex, Action> actions_;
  std::vector<NodeIndex> nodes_;
  std::set<NodeIndex> splitPasses_;
  uint64_t recordBytes_ = 0;  // For one cell's causes.
  std::map<std::string, std::set<NodeIndex>> leftOut_;
};

}  // namespace

Bytes runHeat(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
              const HeatRequest& request, std::optional<model::Position> stop, HeatResult& result) {
  return HeatRun(model, table, replayer, request, result).run(stop);
}

}  // namespace vkscope::engine
