#include "replay/engine/minification_run.h"

#include <cstring>

#include "replay/api/structures.h"
#include "replay/engine/pass_splitter.h"
#include "replay/engine/probe_conditions.h"
#include "replay/engine/probe_log.h"
#include "replay/engine/reach.h"
#include "replay/model/shader_stages.h"
#include "replay/spirv/minification_probe.h"
#include "replay/spirv/sample_sites.h"
#include "replay/state/bindings.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using spirv::SampleCounts;
using spirv::SetAndBinding;

// Each split stores and loads the pass's attachments. Past the first number, draws of the same images share their
// counts. Past the second, a draw that would need a split is not counted.
constexpr size_t kMostSplitsForDraws = 512;
constexpr size_t kMostSamplingSplits = 4096;

struct Total : Minification {
  uint64_t inDraw = 0;  // The minified samples of `draw`.
};
using Totals = std::map<api::Id, Total>;
using Textures = std::map<SetAndBinding, Total*>;

// The fragment shader of one pipeline, or of one set of shader objects.
struct SamplingShader {
  model::ShaderStage stage;
  std::optional<spirv::SampleSites> sites;  // Nothing when the trace does not have its SPIR-V.
  std::string missing;
  spirv::EarlyTestsState tests;
  std::map<SetAndBinding, uint64_t> countsAt;  // Of the bindings that ever hold one of the images.
  std::optional<ShaderVariant> variant;
};

struct Draw {
  SamplingShader* shader = nullptr;
  Textures textures;
};

// Of one device's draws.
class MinificationRun final : public SplittingProbe {
 public:
  MinificationRun(const model::Model& model, Replayer& replayer, api::Id device, Totals& totals)
      : SplittingProbe(model.tree()),
        model_(model),
        replayer_(replayer),
        context_(replayer.contextOf(device)),
        totals_(totals) {
    state::DescriptorSets sets;
    for (const model::Step& step : model.steps()) {
      if (step.device != device) continue;
      if (step.isBatch()) {
        survey(step, sets);
      } else {
        sets.apply(model, step.record);
      }
    }
  }

  void run(const model::AccessTable& table, std::optional<model::Position> stop) {
    if (draws_.empty() && !stop) return;
    log_.emplace(context_.device, std::max(logBytes_, uint64_t{sizeof(SampleCounts)}));
    std::vector<NodeIndex> nodes;
    nodes.reserve(draws_.size());
    for (const auto& [node, draw] : draws_) nodes.push_back(node);
    Replayer::Run run = stop ? Replayer::Run{.stop = stop} : runReaching(model_, table, nodes);
    run.changes.probe = this;
    replayer_.run(run);
  }

  // The log cannot be read inside a render pass, so the pass is split between draws.
  void beforePass(Recording&, NodeIndex pass) override {
    splitting_ = splitPasses_.contains(pass) && splits_ < kMostSamplingSplits;
    if (splitting_) obstacles_ = obstaclesToSplitting(model_, pass, copiedPools_);
  }

  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    const auto found = draws_.find(node);
    if (found == draws_.end()) return nullptr;
    const Draw& draw = found->second;
    if (!recording.canChangeShaders() || !makeRoomFor(recording, node, draw)) {
      for (const auto& [place, total] : draw.textures) total->complete = false;
      return nullptr;
    }
    uncollected_.try_emplace(draw.shader, node);
    return draw.shader->variant ? &*draw.shader->variant : makeVariant(*draw.shader);
  }

  void afterPass(Recording& recording, NodeIndex) override {
    splitting_ = false;
    collect(recording);
  }
  void afterBatch(const BatchContext&, const model::Step&) override { log_->deliver(); }

 private:
  void survey(const model::Step& batch, const state::DescriptorSets& sets) {
    const state::Addresses noAddresses;
    std::optional<state::Bindings> bindings;
    NodeIndex lastPass = model::kRoot;
    for (NodeIndex index = batch.node; index < batch.end; ++index) {
      const model::Node& node = model_.tree()[index];
      if (!bindings || (node.kind == model::NodeKind::CommandBuffer && !node.continued))
        bindings.emplace(model_, sets, uses_, noAddresses);
      if (node.kind == model::NodeKind::Call) bindings->apply(node.call);
      if (node.kind != model::NodeKind::Draw) continue;
      Draw draw;
      bindings->accessesOfAction(node.call.call, [&](const state::Access& access) {
        const auto total = totals_.find(access.resource);
        if (total == totals_.end() || access.how.use != state::Use::Sampled) return;
        if (!draw.shader) draw.shader = &shaderOf(bindings->shadersOf(node.call.call));
        addTexture(draw, access.how, total->second);
      });
      if (draw.textures.empty()) continue;
      draws_[index] = std::move(draw);
      const NodeIndex pass = model_.tree().renderPassAround(index);
      if (std::exchange(lastPass, pass) == pass && pass != model::kRoot) splitPasses_.insert(pass);
    }
  }

  void addTexture(Draw& draw, const state::How& how, Total& total) {
    SamplingShader& shader = *draw.shader;
    const SetAndBinding place{how.set, how.binding};
    const bool counts = shader.sites && !how.unproven && shader.sites->implicit.contains(place);
    if (!counts || shader.sites->otherwise.contains(place)) total.complete = false;
    if (!counts) return;
    if (!shader.missing.empty())
      fail(ErrorCode::Unsupported, "{} cannot count samples: it lacks {}. Try another device.",
           api::fixedText(context_.device.properties.deviceName), shader.missing);
    if (shader.countsAt.try_emplace(place, logBytes_).second) logBytes_ += sizeof(SampleCounts);
    draw.textures[place] = &total;
  }

  SamplingShader& shaderOf(const std::vector<api::Id>& objects) {
    const auto [place, isNew] = shaders_.try_emplace(objects);
    SamplingShader& shader = place->second;
    if (!isNew) return shader;
    for (const model::ShaderStage& stage : model::stagesOf(model_, objects)) {
      const auto module = stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT ? spirv::Module::parse(stage.code) : std::nullopt;
      if (!module) continue;
      const spirv::ControlFlow flow(*module);
      const std::optional<size_t> entry = model::entryOf(stage, flow);
      if (!entry) continue;
      shader.stage = stage;
      shader.sites.emplace(*module, flow, *entry);
      shader.missing = featureMissingToLog(context_.device, *module);
      shader.tests = earlyTestsStateOf(model_, objects);
    }
    return shader;
  }

  ShaderVariant* makeVariant(SamplingShader& shader) {
    std::map<size_t, uint64_t> counts;
    for (const auto& [binding, offset] : shader.countsAt)
      for (const size_t place : shader.sites ? shader.sites->implicit.at(binding) : std::vector<size_t>{})
        counts[place] = log_->address() + offset;
    return &shader.variant.emplace(context_.objects, [&shader, counts](spirv::Module& module, api::Id) {
      if (!std::ranges::equal(module.words(), shader.stage.code)) return;
      spirv::keepEarlyTests(module, shader.stage.entryPoint, shader.tests);
      spirv::probeMinification(module, counts);
    });
  }

  // False when the draw's counts would be mixed with those of other images.
  bool makeRoomFor(Recording& recording, NodeIndex node, const Draw& draw) {
    const auto earlier = uncollected_.find(draw.shader);
    if (earlier == uncollected_.end()) return true;
    const bool canShare = draws_.at(earlier->second).textures == draw.textures;
    if (!splitting_ || obstacles_.contains(node) || splits_ >= (canShare ? kMostSplitsForDraws : kMostSamplingSplits))
      return canShare;
    ++splits_;
    splitter_.split(recording, [&] { collect(recording); });
    return true;
  }

  void collect(Recording& recording) {
    if (uncollected_.empty()) return;
    std::vector<state::Range> ranges;
    std::vector<std::pair<NodeIndex, Total*>> owners;
    for (const auto& [shader, node] : std::exchange(uncollected_, {})) {
      const Textures& textures = draws_.at(node).textures;
      // A binding that held some other image has counted too, and must be zeroed.
      for (const auto& [place, offset] : shader->countsAt) {
        ranges.push_back({offset, sizeof(SampleCounts)});
        owners.emplace_back(node, textures.contains(place) ? textures.at(place) : nullptr);
      }
    }
    log_->collect(recording, ranges, [owners = std::move(owners)](ByteSpan bytes) {
      for (size_t i = 0; i < owners.size(); ++i) {
        const auto [node, total] = owners[i];
        if (!total) continue;
        SampleCounts counts;
        std::memcpy(&counts, &bytes[i * sizeof counts], sizeof counts);
        total->samples += counts.minified + counts.others;
        total->minified += counts.minified;
        if (std::pair(counts.minified, total->draw) <= std::pair(total->inDraw, node)) continue;
        total->inDraw = counts.minified;
        total->draw = node;
      }
    });
  }

  const model::Model& model_;
  Replayer& replayer_;
  const BatchContext context_;
  Totals& totals_;
  state::ShaderUses uses_;
  uint64_t logBytes_ = 0;
  std::optional<ProbeLog> log_;
  std::map<std::vector<api::Id>, SamplingShader> shaders_;
  std::map<NodeIndex, Draw> draws_;
  std::map<const SamplingShader*, NodeIndex> uncollected_;  // The first draw whose counts are in the log.
  std::set<NodeIndex> splitPasses_;
  size_t splits_ = 0;
  // Of the pass that is being recorded.
  std::map<NodeIndex, std::string> obstacles_;
};

}  // namespace

std::vector<Minification> countMinified(const model::Model& model, const model::AccessTable& table, Replayer& replayer,
                                        const std::vector<api::Id>& images, std::optional<model::Position> stop) {
  Totals totals;
  for (const api::Id image : images) totals[image].image = image;
  for (const model::CapturedDevice& device : model.devices())
    MinificationRun(model, replayer, device.id, totals).run(table, stop);
  std::vector<Minification> all;
  all.reserve(totals.size());
  for (const auto& [image, total] : totals) all.push_back(static_cast<const Minification&>(total));
  return all;
}

}  // namespace vkscope::engine
