#include "replay/engine/draw_variant.h"
#include "replay/engine/funnel.h"
#include "replay/engine/span_queries.h"
#include "replay/engine/task_list.h"

namespace vkscope::engine {
namespace {

constexpr VkQueryPipelineStatisticFlags kFunnelStatistics =
    VK_QUERY_PIPELINE_STATISTIC_INPUT_ASSEMBLY_VERTICES_BIT | VK_QUERY_PIPELINE_STATISTIC_CLIPPING_INVOCATIONS_BIT;

// Draws again just before the draw, once for each stage, and with no writes. Then it counts the draw itself.
class FunnelProbe final : public Probe {
 public:
  explicit FunnelProbe(const FunnelTask& task) : task_(task) {}

  // No other pipeline could be bound while feedback is active, and nothing here needs what it writes.
  bool takeCall(Recording& recording, model::NodeIndex node) override {
    const api::CallId call = recording.context().model.tree()[node].call.call;
    return call == api::CallId::CmdBeginTransformFeedbackEXT || call == api::CallId::CmdEndTransformFeedbackEXT;
  }

  ShaderVariant* beforeAction(Recording& recording, model::NodeIndex node) override {
    if (node != task_.draw) return nullptr;
    const BatchContext& context = recording.context();
    funnel_.precise = context.device.features.occlusionQueryPrecise;
    SpanQueries& samples = samples_.emplace(context.device);
    DrawVariants& variants = variants_.emplace(context);
    const auto beginCount = [&](uint64_t Funnel::* figure) {
      figures_.push_back(figure);
      samples.begin(recording, funnel_.precise ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
    };

    DrawChanges changes{
        .state = {.fragment = DrawState::Fragment::Plain, .cullMode = VK_CULL_MODE_NONE, .sampleMask = ~0U},
        .scissor = task_.renderArea};
    DrawState& state = changes.state.withoutTests().withoutWrites();
    const auto count = [&](uint64_t Funnel::* figure) {
      beginCount(figure);
      variants.draw(recording.commands(), node, changes);
      samples.end(recording);
    };

    const bool meshes =
        std::string_view(api::nameOf(context.model.tree()[node].call)).find("Mesh") != std::string::npos;
    if (context.device.features.pipelineStatisticsQuery && !meshes)
      statistics_.emplace(context.device, VK_QUERY_TYPE_PIPELINE_STATISTICS, kFunnelStatistics).begin(recording);
    count(&Funnel::rasterised);
    if (statistics_) statistics_->end(recording);
    state.cullMode.reset();
    count(&Funnel::afterCulling);
    changes.withinOwnScissor = true;
    count(&Funnel::afterScissor);
    state.sampleMask.reset();
    count(&Funnel::afterSampleMask);
    state.fragment = DrawState::Fragment::OwnLate;
    count(&Funnel::afterShader);
    state.depthBoundsTest.reset();
    count(&Funnel::afterDepthBounds);
    state.stencilTest.reset();
    count(&Funnel::afterStencil);
    beginCount(&Funnel::passed);
    return nullptr;
  }

  void afterAction(Recording& recording, model::NodeIndex node) override {
    if (node == task_.draw && samples_) samples_->end(recording);
  }

  Funnel read() {
    if (!samples_) fail(ErrorCode::Device, "the replay did not reach the draw");
    for (size_t i = 0; i < figures_.size(); ++i) funnel_.*figures_[i] = samples_->count(i);
    if (!statistics_) return funnel_;
    funnel_.vertices = statistics_->count(0, 0);
    funnel_.primitives = statistics_->count(0, 1);
    return funnel_;
  }

 private:
  FunnelTask task_;
  Funnel funnel_;
  std::optional<DrawVariants> variants_;
  std::optional<SpanQueries> samples_;
  std::optional<SpanQueries> statistics_;
  std::vector<uint64_t Funnel::*> figures_;  // One for each query of samples.
};

Funnel run(const TaskContext& context, const FunnelTask& task) {
  FunnelProbe probe(task);
  context.result.passesRun += context.seeker.rerun(task.draw, task.draw, {.probe = &probe});
  return probe.read();
}

}  // namespace

void addFunnelTask(Tasks& tasks) { tasks.add<FunnelTask>(run); }

}  // namespace vkscope::engine
