#include "replay/engine/pixel_pass.h"

#include <cstring>

#include "replay/engine/pass_splitter.h"
#include "replay/engine/pixel_survey.h"
#include "replay/engine/probe_log.h"
#include "replay/engine/span_queries.h"
#include "replay/engine/texel_log.h"
#include "replay/model/command_state.h"
#include "replay/model/shader_stages.h"

namespace vkscope::engine {
namespace {

using model::NodeIndex;
using spirv::FragmentLog;
using spirv::FragmentProbe;
using Kind = PixelSite::Kind;

// What is costly to make, and so outlasts a request.
struct Instruments {
  explicit Instruments(const BatchContext& context) : variants(context) {
    const Offer& offer = context.device.offer;
    if (context.device.features.fragmentStoresAndAtomics && offer.enables("bufferDeviceAddress") &&
        (offer.enables("VK_VERSION_1_2") || offer.enables("VK_KHR_buffer_device_address")))
      log.emplace(context.device, sizeof(FragmentLog));
  }

  const std::function<void(spirv::Module&)>* rewriteFor(const FragmentProbe& probe) {
    const auto rewrite = [probe](spirv::Module& module) { spirv::probeFragments(module, probe); };
    return &rewrites.try_emplace(probe, rewrite).first->second;
  }

  std::optional<ProbeLog> log;
  std::map<FragmentProbe, std::function<void(spirv::Module&)>> rewrites;
  DrawVariants variants;
};

// A device lasts as long as the worker.
Instruments& instrumentsOf(const BatchContext& context) {
  static std::map<const ReplayDevice*, Instruments> all;
  return all.try_emplace(&context.device, context).first->second;
}

Dependence dependenceOf(const TaskContext& context, const model::Unit& pass) {
  const model::Tree& tree = context.model.tree();
  Dependence found;
  for (const model::Unit::Use& use : pass.uses) {
    if (!use.writes) continue;
    const std::vector<model::PlacedAccess>& all = context.table.resources().at(use.resource->id).accesses;
    for (auto each = std::ranges::lower_bound(all, pass.start(), {}, &model::PlacedAccess::position);
         each != all.end() && each->position < model::Position{pass.step, tree[pass.pass].end}; ++each) {
      const bool byDraw = tree[each->position.node].kind == model::NodeKind::Draw;
      found.readsOwn |= byDraw;
      found.stores |= each->writes() && (byDraw || each->how.use == state::Use::Feedback);
    }
  }
  // Feedback with no buffer bound writes nothing, and still forbids a change of pipeline.
  for (NodeIndex node = pass.pass; node < tree[pass.pass].end; ++node)
    found.stores |= tree[node].call && tree[node].call.call == api::CallId::CmdBeginTransformFeedbackEXT;
  return found;
}

// Leaves a render pass around each of some commands, to take the pixel out.
class Watch : public Probe {
 public:
  Watch(const BatchContext& context, const PixelPlace& place, const std::vector<Observation*>& watched)
      : context_(context), place_(place), texels_(context) {
    for (Observation* each : watched) watched_[each->site->position.node] = each;
  }

  bool takeCall(Recording& recording, NodeIndex node) override {
    const api::Record& call = context_.model.tree()[node].call;
    const bool taken = splitter_.takeCall(recording, call);
    if (!state::beginsRenderPass(call.call)) return taken;
    pass_ = state::describeRenderPass(context_.model, call);
    if (Observation* clear = at(node)) outside(recording, [&] { take(recording, place_, clear->after.own); });
    return taken;
  }

  void afterBatch(const BatchContext&, const model::Step&) override { texels_.deliver(); }

 protected:
  Observation* at(NodeIndex node) const {
    const auto found = watched_.find(node);
    return found == watched_.end() ? nullptr : found->second;
  }

  void outside(Recording& recording, const std::function<void()>& record) {
    pass_ ? splitter_.split(recording, record) : record();
  }

  // A render pass object that is split leaves its attachments in their final layouts.
  state::Layouts layoutsOf(api::Id id) const {
    const VkImageCreateInfo& image = *context_.model.image(id);
    const state::Subresources parts(image);
    state::Layouts layouts = context_.state.layouts[id];
    layouts.resize(parts.count());
    if (!pass_) return layouts;
    for (state::Attachment each : pass_->attachments) {
      if (each.image != id || !each.finalLayout) continue;
      if (image.imageType == VK_IMAGE_TYPE_3D) each.range.baseArrayLayer = 0;
      for (const size_t index : parts.indicesOf(each.range)) layouts[index] = offscreenLayout(*each.finalLayout);
    }
    return layouts;
  }

  void take(const Recording& recording, const PixelPlace& place, Bytes& into) {
    texels_.take(recording.commands(), place, layoutsOf(place.image), into);
  }
  void put(const Recording& recording, ByteSpan texel) {
    texels_.put(recording.commands(), place_, layoutsOf(place_.image), texel);
  }

  BatchContext context_;
  const PixelPlace& place_;

 private:
  std::map<NodeIndex, Observation*> watched_;
  TexelLog texels_;
  PassSplitter splitter_{{}};
  std::optional<state::RenderPass> pass_;
};

// Before a draw runs as it is, it is drawn twice with no writes and no stores: to log its fragments, and to ask whether
// any of them passes.
class ValueWatch final : public Watch {
 public:
  using Watch::Watch;
  ValueWatch(const ValueWatch&) = delete;
  ValueWatch& operator=(const ValueWatch&) = delete;
  // The log outlasts this, so it must keep no reader even when the run has failed.
  ~ValueWatch() override {
    if (instruments_.log) instruments_.log->deliver();
  }

  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    Observation* seen = at(node);
    if (!seen) return nullptr;
    const bool draws = seen->site->kind == Kind::Draw;
    const std::optional<DrawChanges> logging = draws ? prepare(*seen) : std::nullopt;
    outside(recording, [&] {
      takeAll(recording, *seen, seen->before);
      if (!logging) return;
      instruments_.log->fill(recording, offsetof(FragmentLog, layer), seen->site->subpass->layer);
      instruments_.log->fill(recording, offsetof(FragmentLog, sample), place_.sample);
    });
    if (logging) instruments_.variants.draw(recording.commands(), node, *logging);
    if (draws && seen->site->subpass->layers == FragmentProbe::Layers::One) ask(recording, *seen);
    return nullptr;
  }

  void afterAction(Recording& recording, NodeIndex node) override {
    Observation* seen = at(node);
    if (!seen) return;
    outside(recording, [&] {
      takeAll(recording, *seen, seen->after);
      if (!seen->logged) return;
      const state::Range whole{0, sizeof(FragmentLog)};
      instruments_.log->collect(recording, {&whole, 1}, [seen](ByteSpan bytes) {
        FragmentLog log{};
        std::memcpy(&log, bytes.data(), sizeof log);
        seen->fragmentCount = log.count;
        seen->fragments.assign(log.fragments.begin(),
                               log.fragments.begin() + std::min(log.count, FragmentLog::kCapacity));
      });
    });
  }

  void afterBatch(const BatchContext& context, const model::Step& step) override {
    Watch::afterBatch(context, step);
    for (size_t i = 0; i < asked_.size(); ++i) asked_[i]->passed = queries_.count(i) != 0;
  }

 private:
  void takeAll(const Recording& recording, const Observation& seen, Observation::Texels& into) {
    take(recording, place_, into.own);
    const PixelSubpass* subpass = seen.site->subpass.get();
    if (subpass && subpass->depth) take(recording, *subpass->depth, into.depth);
    if (subpass && subpass->stencil) take(recording, *subpass->stencil, into.stencil);
  }

  // Nothing when the device cannot log the draw's fragments.
  std::optional<DrawChanges> prepare(Observation& seen) {
    const model::CommandState& state = cursor_.at(seen.site->position.node);
    seen.state = state.fixed;
    VkShaderStageFlags stages = 0;
    bool hasCode = true;
    for (const model::ShaderStage& each : model::stagesOf(context_.model, state.shaders)) {
      stages |= each.stage;
      hasCode &= each.stage != VK_SHADER_STAGE_FRAGMENT_BIT || !each.code.empty();
    }
    // These stages number their primitives themselves, if at all.
    const bool makesPrimitives = stages & (VK_SHADER_STAGE_GEOMETRY_BIT | VK_SHADER_STAGE_MESH_BIT_EXT);
    const VkPrimitiveTopology topology = state.fixed.topology;
    seen.facesKnown = makesPrimitives || (topology > VK_PRIMITIVE_TOPOLOGY_LINE_STRIP &&
                                          topology != VK_PRIMITIVE_TOPOLOGY_LINE_LIST_WITH_ADJACENCY &&
                                          topology != VK_PRIMITIVE_TOPOLOGY_LINE_STRIP_WITH_ADJACENCY);
    const PixelSubpass& subpass = *seen.site->subpass;
    const bool hasGeometry = context_.device.features.geometryShader;
    seen.hasPrimitives = hasGeometry && !makesPrimitives;
    seen.logged = instruments_.log && hasCode && (hasGeometry || subpass.layers != FragmentProbe::Layers::ByShader);
    if (!seen.logged) return std::nullopt;

    const bool hasShader = stages & VK_SHADER_STAGE_FRAGMENT_BIT;
    DrawChanges changes = uncovering(context_.device, place_);
    changes.state.fragment = hasShader ? DrawState::Fragment::Own : DrawState::Fragment::Plain;
    changes.state.probe =
        instruments_.rewriteFor({instruments_.log->address(), hasShader ? subpass.output : std::nullopt, subpass.layers,
                                 state.fixed.samples != VK_SAMPLE_COUNT_1_BIT, seen.hasPrimitives});
    return changes;
  }

  void ask(const Recording& recording, Observation& seen) {
    DrawChanges changes{.scissor = VkRect2D{{place_.texel.x, place_.texel.y}, {1, 1}}, .withinOwnScissor = true};
    changes.state.withoutWrites().fragment = DrawState::Fragment::OwnLate;
    if (seen.state.samples != VK_SAMPLE_COUNT_1_BIT)
      changes.state.sampleMask = static_cast<VkSampleMask>(seen.state.sampleMask & (uint64_t{1} << place_.sample));
    asked_.push_back(&seen);
    queries_.begin(recording);
    instruments_.variants.draw(recording.commands(), seen.site->position.node, changes);
    queries_.end(recording);
  }

  Instruments& instruments_ = instrumentsOf(context_);
  model::StateCursor cursor_{context_.model};
  std::vector<Observation*> asked_;
  SpanQueries queries_{context_.device};
};

// A shader that left the pixel as it was may still have stored to it. It did if it undoes a change of one bit.
class StoreWatch final : public Watch {
 public:
  using Watch::Watch;

  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    if (const Observation* seen = at(node)) outside(recording, [&] { put(recording, marked(*seen)); });
    return nullptr;
  }

  void afterAction(Recording& recording, NodeIndex node) override {
    Observation* seen = at(node);
    if (!seen) return;
    outside(recording, [&] {
      take(recording, place_, left_[seen]);
      put(recording, seen->after.own);
    });
  }

  void afterBatch(const BatchContext& context, const model::Step& step) override {
    Watch::afterBatch(context, step);
    for (const auto& [seen, texel] : left_) seen->stored = texel != marked(*seen);
  }

 private:
  static Bytes marked(const Observation& seen) {
    Bytes texel = seen.before.own;
    texel[0] ^= 1U;
    return texel;
  }

  std::map<Observation*, Bytes> left_;
};

}  // namespace

std::vector<Observation> observePass(const TaskContext& context, const PixelPlace& place, const model::Unit& pass,
                                     const std::vector<const PixelSite*>& sites) {
  const model::Tree& tree = context.model.tree();
  const BatchContext batch = context.replayer.contextOf(context.model.steps()[pass.step].device);
  const Dependence dependence = dependenceOf(context, pass);
  std::vector<const PixelSite*> draws = sites;
  std::erase_if(draws, [](const PixelSite* each) { return each->kind != Kind::Draw; });
  if (!draws.empty()) draws = drawsCovering(context, instrumentsOf(batch).variants, place, pass, draws, dependence);

  const std::map<NodeIndex, std::string> obstacles = obstaclesToSplitting(context.model, pass.pass, {});
  Changes changes{.skipped = std::vector<bool>(tree[pass.pass].end)};
  std::vector<Observation> observations;
  auto covering = draws.begin();
  for (const PixelSite* site : sites) {
    if (site->kind == Kind::Draw && (covering == draws.end() || *covering != site)) {
      changes.skipped[site->position.node] = !dependence.stores && !dependence.readsOwn;
      continue;
    }
    if (site->kind == Kind::Draw) ++covering;
    const auto obstacle = site->kind == Kind::LoadClear ? obstacles.begin() : obstacles.find(site->position.node);
    observations.push_back({.site = site, .obstacle = obstacle == obstacles.end() ? "" : obstacle->second});
  }

  const auto runWith = [&]<class Watching>(const std::function<bool(const Observation&)>& wanted) {
    std::vector<Observation*> watched;
    for (Observation& each : observations)
      if (each.obstacle.empty() && wanted(each)) watched.push_back(&each);
    if (watched.empty()) return;
    Watching watch(batch, place, watched);
    changes.probe = &watch;
    std::fill(changes.skipped.begin() + watched.back()->site->position.node + 1, changes.skipped.end(), true);
    context.result.passesRun += context.seeker.rerun(pass.pass, std::nullopt, changes);
  };
  runWith.template operator()<ValueWatch>([](const Observation&) { return true; });
  for (Observation& each : observations) each.stored = each.before.own != each.after.own;
  if (context.model.image(place.image)->samples == VK_SAMPLE_COUNT_1_BIT)
    runWith.template operator()<StoreWatch>([](const Observation& each) {
      return each.site->kind == Kind::Store && !each.stored && !each.before.own.empty();
    });
  return observations;
}

}  // namespace vkscope::engine
