#include "replay/engine/step_task.h"

#include <algorithm>
#include <cstring>

#include "replay/engine/probe_conditions.h"
#include "replay/engine/probe_log.h"
#include "replay/engine/task_runner.h"
#include "replay/model/command_state.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/step_records.h"
#include "replay/spirv/writer_probe.h"

namespace vkscope::engine {
namespace {

using spirv::StepLog;

constexpr uint32_t kWordBytes = sizeof(uint32_t);
constexpr uint32_t kLogWords = 1 << 22;
constexpr size_t kPrimitivePart = 2;

class OneAction final : public Probe {
 public:
  OneAction(model::NodeIndex action, ShaderVariant& variant) : action_(action), variant_(variant) {}

  ShaderVariant* beforeAction(Recording& recording, model::NodeIndex node) override {
    if (node != action_) return nullptr;
    refused = !recording.canChangeShaders();
    return refused ? nullptr : &variant_;
  }
  void afterPass(Recording& recording, model::NodeIndex) override {
    device::fullBarrier(recording.context().device.vk, recording.commands());
  }

  bool refused = false;

 private:
  model::NodeIndex action_;
  ShaderVariant& variant_;
};

// It compiles once, however often the action runs.
class Stepper {
 public:
  Stepper(const TaskContext& context, const StepTask& task, const BatchContext& batch, const model::ShaderStage& stage,
          const spirv::StepSites& sites, spirv::StepProbe probe)
      : context_(context),
        task_(task),
        isPlaced_(spirv::isPlaced(probe.model)),
        log_(batch.device, sizeof(StepLog) + (uint64_t{kLogWords} * kWordBytes)),
        variant_(batch.objects, [this, probe, &stage, &sites](spirv::Module& module, api::Id) mutable {
          probe.log = log_.address();
          if (!std::ranges::equal(module.words(), stage.code)) return;
          if (!watches()) return spirv::probeSteps(module, sites, probe);
          spirv::probeWriters(module, sites.flow.functions[sites.entry].id, model::specialisationOf(stage),
                              task_.watched, probe);
        }) {}

  StepRuns find() {
    StepLog choice{task_.wanted, task_.cared, StepLog::kMostRuns, kLogWords / StepLog::kMostRuns};
    if (task_.findsFirst) {
      const StepRuns all = survey();
      if (!all.ends[0]) return all;
      for (size_t i = 0; i < (isPlaced_ ? 2 : 1); ++i)
        std::tie(choice.wanted[i], choice.cared[i]) = std::pair(all.first[i], UINT32_MAX);
    }
    StepLog logged = run(choice);
    if (logged.count == 0 && !watches()) return survey();
    const auto runsIn = [](const StepLog& log) { return std::span(log.runs).first(std::min(log.count, log.mostRuns)); };
    const auto overflows = [&](const StepLog::Run& each) {
      return each.words + spirv::StepRecord::kMostWords >= logged.room;
    };
    if (logged.count < StepLog::kMostRuns && std::ranges::any_of(runsIn(logged), overflows)) {
      choice.mostRuns = logged.count;
      choice.room = kLogWords / logged.count;
      logged = run(choice);
    }

    StepRuns found{.leftOut = logged.count - static_cast<uint32_t>(runsIn(logged).size())};
    for (const StepLog::Run& each : runsIn(logged)) {
      const uint64_t start = sizeof(StepLog) + (found.runs.size() * logged.room * kWordBytes);
      const uint32_t count = std::min(each.words, logged.room);
      spirv::Words words(count);
      if (count)
        std::memcpy(words.data(), log_.read({start, uint64_t{count} * kWordBytes}).data(), size_t{count} * kWordBytes);
      found.runs.push_back({each.identity, overflows(each), std::move(words)});
    }
    return found;
  }

 private:
  bool watches() const { return task_.watched.kind != spirv::WatchedPlace::Kind::None; }

  StepLog run(StepLog header) {
    log_.write(0, bytesOf(&header));
    OneAction probe(task_.action, variant_);
    context_.result.passesRun += context_.seeker.rerun(task_.action, task_.action, {.probe = &probe});
    if (probe.refused)
      fail(ErrorCode::Unsupported,
           "{} cannot be debugged: its shaders cannot be changed while transform feedback is active",
           context_.model.tree().path(task_.action));
    std::memcpy(&header, log_.read({0, sizeof header}).data(), sizeof header);
    return header;
  }

  StepRuns survey() {
    const StepLog logged = run({.wanted = {UINT32_MAX}, .cared = {UINT32_MAX}, .surveys = 1});
    const uint32_t first = ~logged.first;
    return {.first = isPlaced_ ? std::array{first & UINT16_MAX, first >> 16} : std::array{first, 0U},
            .ends = logged.ends};
  }

  const TaskContext& context_;
  const StepTask& task_;
  bool isPlaced_;
  ProbeLog log_;
  ShaderVariant variant_;
};

StepRuns findRuns(const TaskContext& context, const StepTask& task) {
  const model::ShaderStage stage = model::stagesOf(context.model, {task.owner}).at(task.stage);
  const std::optional<spirv::Module> module = spirv::Module::parse(stage.code);
  const std::optional<size_t> entry = module ? model::entryOf(stage, spirv::ControlFlow(*module)) : std::nullopt;
  const std::optional<SpvExecutionModel> kind = model::executionModelOf(stage.stage);
  const model::Step* step = model::batchAround(context.model, task.action);
  if (!module || !entry || !kind || !step) fail(ErrorCode::Unsupported, "the trace does not run that shader's SPIR-V");
  const BatchContext batch = context.replayer.contextOf(step->device);
  if (const std::string missing = featureMissingToLog(batch.device, *module); !missing.empty())
    fail(ErrorCode::Unsupported, "the device lacks {}, which debugging this shader needs. Try another device.",
         missing);

  spirv::StepProbe probe{.model = *kind};
  if (stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT) {
    const model::CommandState state = model::commandStateAt(context.model, task.action);
    probe.multisampled = state.fixed.samples > 1;
    probe.primitives = fragmentsKnowPrimitives(context.model, state, batch.device);
    if (task.cared[kPrimitivePart] && !probe.primitives)
      fail(ErrorCode::Unsupported,
           "these fragments do not know their primitives: that needs the feature geometryShader, and no geometry or "
           "mesh shader. Choose one by \"run\".");
  }
  const spirv::StepSites sites(*module, *entry, model::specialisationOf(stage), task.purpose);
  StepRuns found = Stepper(context, task, batch, stage, sites, probe).find();
  const std::vector<spirv::StepRecord> records = spirv::findRecords(*module, sites);
  for (StepRuns::Run& run : found.runs) run.words = spirv::expandRecords(sites, records, run.words);
  found.primitives = probe.primitives;
  return found;
}

const bool kKnown = registerTask<StepTask>(findRuns);

}  // namespace
}  // namespace vkscope::engine
