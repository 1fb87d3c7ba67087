#include <numeric>

#include "replay/engine/draw_variant.h"
#include "replay/engine/funnel.h"
#include "replay/engine/query_slots.h"
#include "replay/engine/task_runner.h"

namespace vkscope::engine {
namespace {

constexpr VkQueryPipelineStatisticFlags kStatistics =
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
    views_ = recording.views();
    funnel_.precise = context.device.features.occlusionQueryPrecise;
    QuerySlots& samples = samples_.emplace(context.device, VK_QUERY_TYPE_OCCLUSION);
    DrawVariants& variants = variants_.emplace(context);
    const auto beginCount = [&](uint64_t Funnel::* figure) {
      counts_.emplace_back(figure, samples.take(views_));
      begin(recording, counts_.back().second, funnel_.precise ? VK_QUERY_CONTROL_PRECISE_BIT : 0);
    };

    DrawChanges changes{
        .state = {.fragment = DrawState::Fragment::Plain, .cullMode = VK_CULL_MODE_NONE, .sampleMask = ~0U},
        .scissor = task_.renderArea};
    DrawState& state = changes.state.withoutTests().withoutWrites();
    const auto count = [&](uint64_t Funnel::* figure) {
      beginCount(figure);
      variants.draw(recording.commands(), node, changes);
      end(recording, counts_.back().second);
    };

    const bool meshes =
        std::string_view(api::nameOf(context.model.tree()[node].call)).find("Mesh") != std::string::npos;
    if (context.device.features.pipelineStatisticsQuery && !meshes) {
      statisticsSlot_ =
          statistics_.emplace(context.device, VK_QUERY_TYPE_PIPELINE_STATISTICS, kStatistics).take(views_);
      begin(recording, statisticsSlot_, 0);
    }
    count(&Funnel::rasterised);
    if (statistics_) end(recording, statisticsSlot_);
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
    if (node == task_.draw) end(recording, counts_.back().second);
  }

  // Under multiview a device may give the sum in the first query, or each view's share in its own.
  Funnel read() {
    if (!samples_) fail(ErrorCode::Device, "the replay did not reach the draw");
    for (const auto& [figure, slot] : counts_) {
      const std::span<const uint64_t> values = samples_->read(slot, views_);
      funnel_.*figure = std::reduce(values.begin(), values.end());
    }
    if (!statistics_) return funnel_;
    const std::span<const uint64_t> values = statistics_->read(statisticsSlot_, views_);
    for (size_t i = 0; i < values.size(); i += 2) {
      funnel_.vertices = funnel_.vertices.value_or(0) + values[i];
      funnel_.primitives = funnel_.primitives.value_or(0) + values[i + 1];
    }
    return funnel_;
  }

 private:
  static void begin(const Recording& recording, QuerySlots::Slot slot, VkQueryControlFlags flags) {
    recording.context().device.vk.call<api::CmdBeginQuery>(recording.commands(), slot.pool, slot.query, flags);
  }
  static void end(const Recording& recording, QuerySlots::Slot slot) {
    recording.context().device.vk.call<api::CmdEndQuery>(recording.commands(), slot.pool, slot.query);
  }

  FunnelTask task_;
  Funnel funnel_;
  uint32_t views_ = 1;
  std::optional<DrawVariants> variants_;
  std::optional<QuerySlots> samples_;
  std::optional<QuerySlots> statistics_;
  std::vector<std::pair<uint64_t Funnel::*, QuerySlots::Slot>> counts_;
  QuerySlots::Slot statisticsSlot_;
};

Funnel run(const TaskContext& context, const FunnelTask& task) {
  FunnelProbe probe(task);
  context.result.passesRun += context.seeker.rerun(task.draw, task.draw, {.probe = &probe});
  return probe.read();
}

const bool kKnown = registerTask<FunnelTask>(run);

}  // namespace
}  // namespace vkscope::engine
