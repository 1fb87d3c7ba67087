#include "replay/engine/position_run.h"

#include <cstring>

#include "replay/api/structures.h"
#include "replay/engine/pass_splitter.h"
#include "replay/engine/probe_log.h"
#include "replay/engine/reach.h"
#include "replay/model/last_stage.h"
#include "replay/spirv/position_probe.h"
#include "replay/state/bindings.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using spirv::PositionCounts;

// Each split stores and loads the pass's attachments. Past this many, draws share their counts.
constexpr size_t kMostPositionSplits = 2048;

// The last shader before rasterisation, of any number of pipelines.
struct PositionShader {
  model::ShaderStage stage;
  size_t entry = 0;
  uint64_t countsAt = 0;
  std::optional<ShaderVariant> variant;
  std::vector<NodeIndex> uncollected;  // The draws whose counts are in the log.
};

// Of one device's draws.
class PositionRun final : public SplittingProbe {
 public:
  PositionRun(const model::Model& model, Replayer& replayer, api::Id device)
      : SplittingProbe(model.tree()), model_(model), replayer_(replayer), context_(replayer.contextOf(device)) {
    for (const model::Step& step : model.steps())
      if (step.isBatch() && step.device == device) survey(step);
  }

  void run(const model::AccessTable& table, PositionsResult& result) {
    if (!draws_.empty()) {
      log_.emplace(context_.device, shaders_.size() * sizeof(PositionCounts));
      replay(table);
      result.drawsProbed += probed_;
      if (narrowToSuspects()) replay(table);
    }
    std::ranges::copy(found_, std::back_inserter(result.draws));
    for (const auto& [why, draws] : leftOut_)
      result.notes.push_back(text("The positions of {} {} are not checked.", counted(draws.size(), "draw"), why));
  }

  void beforePass(Recording&, NodeIndex pass) override { splitting_ = splitPasses_.contains(pass); }

  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    const auto found = draws_.find(node);
    if (found == draws_.end()) return nullptr;
    if (!recording.canChangeShaders()) {
      leftOut_["under transform feedback"].insert(node);
      return nullptr;
    }
    PositionShader& shader = *found->second;
    if (splitsBefore_.contains(node)) splitter_.split(recording, [&] { collect(recording); });
    if (shader.uncollected.empty()) logging_.push_back(&shader);
    shader.uncollected.push_back(node);
    ++probed_;
    return shader.variant ? &*shader.variant : makeVariant(shader);
  }

  void afterPass(Recording& recording, NodeIndex) override {
    splitting_ = false;
    collect(recording);
  }
  void afterBatch(const BatchContext&, const model::Step&) override { log_->deliver(); }

 private:
  void survey(const model::Step& batch) {
    const state::DescriptorSets noSets;
    const state::Addresses noAddresses;
    state::ShaderUses uses;
    std::optional<state::Bindings> bindings;
    for (NodeIndex index = batch.node; index < batch.end; ++index) {
      const model::Node& node = model_.tree()[index];
      if (!bindings || (node.kind == model::NodeKind::CommandBuffer && !node.continued))
        bindings.emplace(model_, noSets, uses, noAddresses);
      if (node.kind == model::NodeKind::Call) bindings->apply(node.call);
      if (node.kind != model::NodeKind::Draw) continue;
      const auto [place, isNew] = byObjects_.try_emplace(bindings->shadersOf(node.call.call));
      if (isNew) place->second = shaderOf(place->first);
      if (place->second) {
        draws_[index] = place->second;
      } else {
        leftOut_["whose SPIR-V the trace does not have"].insert(index);
      }
    }
  }

  PositionShader* shaderOf(const std::vector<api::Id>& objects) {
    const std::optional<model::ShaderStage> stage = model::lastBeforeRasterisation(model::stagesOf(model_, objects));
    if (!stage) return nullptr;
    const auto key = std::tuple(stage->code.data(), stage->stage, stage->entryPoint);
    if (const auto known = shaders_.find(key); known != shaders_.end()) return &known->second;

    const std::optional<spirv::Module> module = spirv::Module::parse(stage->code);
    const std::optional<size_t> entry = module ? model::entryOf(*stage, spirv::ControlFlow(*module)) : std::nullopt;
    if (!module || !entry) return nullptr;
    if (const std::string missing = featureMissingToLog(context_.device, *module); !missing.empty())
      fail(ErrorCode::Unsupported, "{} cannot check positions: it lacks {}. Try another device.",
           api::fixedText(context_.device.properties.deviceName), missing);
    PositionShader& shader = shaders_[key];
    shader.stage = *stage;
    shader.entry = *entry;
    shader.countsAt = (shaders_.size() - 1) * sizeof(PositionCounts);
    return &shader;
  }

  ShaderVariant* makeVariant(PositionShader& shader) {
    const uint64_t counts = log_->address() + shader.countsAt;
    return &shader.variant.emplace(context_.objects, [&shader, counts](spirv::Module& module, api::Id) {
      if (std::ranges::equal(module.words(), shader.stage.code)) spirv::probePositions(module, shader.entry, counts);
    });
  }

  void collect(Recording& recording) {
    if (logging_.empty()) return;
    std::vector<state::Range> ranges;
    std::vector<std::vector<NodeIndex>> groups;
    for (PositionShader* shader : std::exchange(logging_, {})) {
      ranges.push_back({shader->countsAt, sizeof(PositionCounts)});
      groups.push_back(std::exchange(shader->uncollected, {}));
    }
    log_->collect(recording, ranges, [this, groups = std::move(groups)](ByteSpan bytes) {
      for (size_t i = 0; i < groups.size(); ++i) {
        PositionCounts counts;
        std::memcpy(&counts, &bytes[i * sizeof counts], sizeof counts);
        if (!counts.nan && !counts.infinite) continue;
        found_.push_back({.draw = groups[i].front(),
                          .stage = uint32_t(draws_.at(groups[i].front())->stage.stage),
                          .nan = counts.nan,
                          .infinite = counts.infinite,
                          .first = ~counts.notFirst,
                          .draws = static_cast<uint32_t>(groups[i].size())});
        suspects_.push_back(groups[i]);
      }
    });
  }

  void replay(const model::AccessTable& table) {
    found_.clear();
    suspects_.clear();
    std::vector<NodeIndex> nodes;
    nodes.reserve(draws_.size());
    for (const auto& [node, shader] : draws_) nodes.push_back(node);
    Replayer::Run run = runReaching(model_, table, nodes);
    run.changes.probe = this;
    replayer_.run(run);
  }

  // The log cannot be read inside a render pass. False when no split would tell more draws apart.
  bool narrowToSuspects() {
    std::map<NodeIndex, PositionShader*> kept;
    std::map<NodeIndex, std::string> obstacles;
    NodeIndex lastPass = model::kRoot;
    for (const std::vector<NodeIndex>& group : suspects_) {
      const NodeIndex pass = model_.tree().renderPassAround(group.front());
      const bool splits = group.size() > 1 && pass != model::kRoot;
      if (splits && std::exchange(lastPass, pass) != pass) obstacles = obstaclesToSplitting(model_, pass, copiedPools_);
      for (const NodeIndex draw : group) {
        kept[draw] = draws_.at(draw);
        if (!splits || draw == group.front() || obstacles.contains(draw) || splitsBefore_.size() >= kMostPositionSplits)
          continue;
        splitsBefore_.insert(draw);
        splitPasses_.insert(pass);
      }
    }
    draws_ = std::move(kept);
    return !splitsBefore_.empty();
  }

  const model::Model& model_;
  Replayer& replayer_;
  const BatchContext context_;
  std::optional<ProbeLog> log_;
  std::map<std::tuple<const uint32_t*, VkShaderStageFlagBits, std::string_view>, PositionShader> shaders_;
  std::map<std::vector<api::Id>, PositionShader*> byObjects_;  // Null for those that cannot be probed.
  std::map<NodeIndex, PositionShader*> draws_;
  std::vector<PositionShader*> logging_;  // Those with uncollected draws.
  uint64_t probed_ = 0;
  std::vector<NonFinitePositions> found_;
  std::vector<std::vector<NodeIndex>> suspects_;  // The draws of each of those.
  std::set<NodeIndex> splitsBefore_;
  std::set<NodeIndex> splitPasses_;
  std::map<std::string, std::set<NodeIndex>> leftOut_;
};

}  // namespace

PositionsResult findNonFinitePositions(const model::Model& model, const model::AccessTable& table, Replayer& replayer) {
  PositionsResult result;
  for (const model::CapturedDevice& device : model.devices())
    PositionRun(model, replayer, device.id).run(table, result);
  std::ranges::sort(result.draws, {}, &NonFinitePositions::draw);
  return result;
}

}  // namespace vkscope::engine
