#include "replay/engine/step_task.h"

#include <algorithm>
#include <cstring>
#include <map>

#include "replay/engine/kept_probes.h"
#include "replay/engine/probed_action.h"
#include "replay/engine/task_list.h"
#include "replay/model/stage_interface.h"
#include "replay/spirv/numbers.h"
#include "replay/spirv/step_staging.h"
#include "replay/spirv/writer_probe.h"
#include "replay/state/images.h"

namespace vkscope::engine {
namespace {

using spirv::StepLog;

using spirv::kWordBytes;
constexpr uint32_t kLogWords = 1 << 22;
// Copying a staged run takes a round of a loop for every four words, so this leaves the shader half of lavapipe's.
constexpr uint32_t kFirstRoom = kLogWords / StepLog::kMostRuns;
// A shader that logs fewer words than this compiles faster with no loops to copy them.
constexpr uint64_t kLeastStaged = 32;
constexpr uint32_t kOverlap = spirv::StepRecord::kMostWords;
constexpr size_t kPrimitivePart = 2;

// The driver may then neither fuse nor reorder operations, which it does otherwise once the probe uses their results.
void forbidContraction(spirv::Module& module) {
  const spirv::Module original = module;
  const spirv::Types types(original);
  for (const spirv::Instruction& each : original.functions) {
    const spirv::Instruction* type = &types.definitionOf(each.resultType());
    for (const SpvOp around : {SpvOpTypeMatrix, SpvOpTypeVector})
      if (type->op == around) type = &types.definitionOf((*type)[1]);
    const bool computes = each.op == SpvOpExtInst || (each.op >= SpvOpFNegate && each.op <= SpvOpDot);
    if (computes && type->op == SpvOpTypeFloat && !types.decoration(each.result(), SpvDecorationNoContraction))
      module.annotate({SpvOpDecorate, {each.result(), SpvDecorationNoContraction}});
  }
}

// The shader that a task names, and the probe that suits it and the device.
struct StepSubject : ProbedAction {
  StepSubject(const TaskContext& context, const StepTask& task)
      : ProbedAction(context, task.action, task.owner, task.stage),
        probe{.model = identity.model, .primitives = identity.primitives, .multisampled = identity.multisampled},
        sites(module, entry, model::specialisationOf(stage), task.purpose) {
    if (stage.stage == VK_SHADER_STAGE_FRAGMENT_BIT && task.cared[kPrimitivePart] && !probe.primitives)
      fail(ErrorCode::Unsupported,
           "these fragments do not know their primitives: that needs the feature geometryShader, and no geometry or "
           "mesh shader. Choose one by \"run\".");
    // A GPU would keep the array in memory for each of its threads, and lavapipe does so in ray tracing stages.
    constexpr VkShaderStageFlags kStaged = VK_SHADER_STAGE_ALL_GRAPHICS | VK_SHADER_STAGE_COMPUTE_BIT |
                                           VK_SHADER_STAGE_TASK_BIT_EXT | VK_SHADER_STAGE_MESH_BIT_EXT;
    probe.staged = batch.device.properties.deviceType == VK_PHYSICAL_DEVICE_TYPE_CPU && (stage.stage & kStaged) &&
                   spirv::inlinedWords(sites, records) >= kLeastStaged;
  }

  spirv::StepProbe probe;
  bool isExact = false;  // See forbidContraction.
  spirv::StepSites sites;
  std::vector<spirv::StepRecord> records = spirv::findRecords(module, sites);
};

class Stepper {
 public:
  Stepper(const StepTask& task, const StepSubject& subject)
      : task_(task),
        subject_(subject),
        isPlaced_(spirv::isPlaced(subject.probe.model)),
        kept_(keptProbe(key(), subject.batch, sizeof(StepLog) + (watches() ? 0 : uint64_t{kLogWords} * kWordBytes))) {
    kept_->rewrite = [this](spirv::Module& module) { rewrite(module); };
  }

  // Nothing if the shader's own loops leave too few rounds for those that copy.
  std::optional<StepRuns> find() {
    StepLog choice{task_.wanted, task_.cared, StepLog::kMostRuns, kFirstRoom};
    if (watches()) std::ranges::copy(task_.watched.position(), choice.wanted.begin());
    if (task_.findsFirst) {
      StepRuns all = survey();
      if (!all.ends[0]) return all;
      for (size_t i = 0; i < (isPlaced_ ? 2 : 1); ++i)
        std::tie(choice.wanted[i], choice.cared[i]) = std::pair(all.first[i], UINT32_MAX);
    }
    StepRuns found = read(run(choice));
    if (found.runs.empty()) return watches() ? found : survey();
    const auto count = static_cast<uint32_t>(found.runs.size());
    if (!subject_.probe.staged && count < StepLog::kMostRuns &&
        std::ranges::any_of(found.runs, &StepRuns::Run::cutShort)) {
      std::tie(choice.mostRuns, choice.room) = std::pair(count, kLogWords / count);
      found = read(run(choice));
    }
    const uint64_t most = uint64_t{std::min(task_.logs, StepTask::kMostLogs)} * (kLogWords / count);
    for (StepRuns::Run& each : found.runs) {
      while (each.cutShort && !each.varies && each.words.size() + kOverlap < most)
        if (!extend(each, choice, most)) return std::nullopt;
      if (subject_.probe.staged) each.words = spirv::unstageRecords(subject_.records, each.words);
      each.words = spirv::expandRecords(subject_.sites, subject_.records, each.words);
    }
    return found;
  }

 private:
  KeptProbe::Key key() const {
    const spirv::StepProbe& probe = subject_.probe;
    spirv::WatchedPlace watched = task_.watched;
    watched.start = 0;
    watched.texel = {};
    return {task_.owner,      task_.stage,        task_.purpose, watched,
            probe.primitives, probe.multisampled, probe.staged,  subject_.isExact};
  }

  void rewrite(spirv::Module& module) {
    if (!std::ranges::equal(module.words(), subject_.stage.code)) return;
    if (subject_.isExact) forbidContraction(module);
    spirv::StepProbe probe = subject_.probe;
    probe.log = log_.address();
    const spirv::StepSites& sites = subject_.sites;
    if (!watches()) return spirv::probeSteps(module, sites, probe);
    spirv::probeWriters(module, sites.flow.functions[sites.entry].id, model::specialisationOf(subject_.stage),
                        task_.watched, probe);
  }

  StepRuns read(const StepLog& logged) {
    const auto runs = std::span(logged.runs).first(std::min(logged.count, logged.mostRuns));
    StepRuns found{.leftOut = logged.count - static_cast<uint32_t>(runs.size())};
    for (const StepLog::Run& each : runs) {
      const uint64_t start = sizeof(StepLog) + (found.runs.size() * logged.room * kWordBytes);
      const uint32_t count = std::min(each.words, logged.room);
      spirv::Words words(count);
      if (count)
        std::memcpy(words.data(), log_.read({start, uint64_t{count} * kWordBytes}).data(), size_t{count} * kWordBytes);
      const bool isFull = each.words + spirv::StepRecord::kMostWords >= logged.room;
      found.runs.push_back({each.identity, isFull || each.begun > each.words, std::move(words)});
    }
    return found;
  }

  // Runs the action again, and logs from a little before the run's end. The overlap has checksums of all before it, so
  // it tells the run from others of its identity, and shows whether it went the same way. False for no progress.
  bool extend(StepRuns::Run& known, StepLog choice, uint64_t most) {
    // What comes before the overlap lets a record that straddles its start be whole.
    constexpr uint32_t kBack = 2 * kOverlap;
    if (known.words.size() < kBack) return false;
    choice.wanted = known.identity;
    choice.cared.fill(UINT32_MAX);
    choice.skipped = static_cast<uint32_t>(known.words.size()) - kBack;
    choice.room = static_cast<uint32_t>(std::min<uint64_t>(choice.room, most - choice.skipped + kBack));
    const StepRuns again = read(run(choice));
    const auto same = std::ranges::find_if(again.runs, [&](const StepRuns::Run& each) {
      return each.words.size() >= kBack &&
             std::equal(known.words.end() - kOverlap, known.words.end(), each.words.begin() + kOverlap);
    });
    const auto isStarved = [](const StepRuns::Run& each) {
      return each.cutShort && each.words.size() < kBack + kOverlap;
    };
    if (std::ranges::any_of(again.runs, isStarved)) return false;
    known.varies = same == again.runs.end();
    if (known.varies) return true;
    known.words.insert(known.words.end(), same->words.begin() + kBack, same->words.end());
    known.cutShort = same->cutShort;
    return true;
  }

  bool watches() const { return task_.watched.kind != spirv::WatchedPlace::Kind::None; }

  StepLog run(StepLog header) {
    log_.write(0, bytesOf(&header));
    subject_.run(kept_->variant);
    std::memcpy(&header, log_.read({0, sizeof header}).data(), sizeof header);
    return header;
  }

  StepRuns survey() {
    const StepLog logged = run({.wanted = {UINT32_MAX}, .cared = {UINT32_MAX}, .surveys = 1});
    const uint32_t first = ~logged.first;
    return {.first = isPlaced_ ? std::array{first & UINT16_MAX, first >> 16} : std::array{first, 0U},
            .ends = logged.ends};
  }

  const StepTask& task_;
  const StepSubject& subject_;
  bool isPlaced_;
  std::shared_ptr<KeptProbe> kept_;
  ProbeLog& log_ = kept_->log;
};

StepRuns logRuns(const StepTask& task, StepSubject& subject) {
  std::optional<StepRuns> found = Stepper(task, subject).find();
  if (!found) {
    subject.probe.staged = false;
    found = Stepper(task, subject).find();
  }
  if (!found) fail(ErrorCode::Unsupported, "the shader's log is damaged");
  found->primitives = subject.probe.primitives;
  return std::move(*found);
}

StepRuns findRuns(const TaskContext& context, const StepTask& task) {
  StepSubject subject(context, task);
  return logRuns(task, subject);
}

// As the pass around the action left them.
std::map<api::Id, Bytes> readOutputs(const TaskContext& context, model::NodeIndex action) {
  std::map<api::Id, Bytes> outputs;
  for (const model::Unit& unit : context.table.units()) {
    if (unit.pass == model::kRoot || action < unit.pass || action >= context.model.tree()[unit.pass].end) continue;
    for (const model::Unit::Use& use : unit.uses) {
      const model::Resource& resource = *use.resource;
      if (use.writes && resource.buffer)
        outputs[resource.id] = context.replayer.read(resource, state::Range{0, resource.buffer->size});
      if (!use.writes || !resource.image) continue;
      const state::Subresources parts(*resource.image);
      Bytes& all = outputs[resource.id];
      for (size_t i = 0; i < parts.count(); ++i)
        if (const std::optional<Bytes> texels = context.replayer.read(resource, parts.at(i)))
          all.insert(all.end(), texels->begin(), texels->end());
    }
  }
  return outputs;
}

ProbeCheckTask::Result compareOutputs(const TaskContext& context, const StepTask& task, StepSubject& subject) {
  ShaderVariant exact(subject.batch.objects, [&](spirv::Module& module, api::Id) {
    if (std::ranges::equal(module.words(), subject.stage.code)) forbidContraction(module);
  });
  const auto runPlain = [&] {
    if (subject.isExact) {
      subject.run(exact);
    } else {
      context.result.passesRun += context.seeker.rerun(task.action, task.action);
    }
    return readOutputs(context, task.action);
  };
  const std::map<api::Id, Bytes> before = runPlain();
  ProbeCheckTask::Result result{.runs = static_cast<uint32_t>(logRuns(task, subject).runs.size())};
  std::map<api::Id, Bytes> probed = readOutputs(context, task.action);
  std::map<api::Id, Bytes> after = runPlain();
  for (const auto& [id, plain] : before) {
    ProbeCheckTask::Result::Output output{id, plain.size()};
    const auto differs = [&](const Bytes& other, size_t i) { return i >= other.size() || other[i] != plain[i]; };
    const Bytes& again = after[id];
    const Bytes& withProbe = probed[id];
    for (size_t i = 0; i < plain.size(); ++i) {
      output.unstable += differs(again, i) ? 1 : 0;
      output.changed += !differs(again, i) && differs(withProbe, i) ? 1 : 0;
    }
    result.outputs.push_back(output);
  }
  return result;
}

ProbeCheckTask::Result checkProbe(const TaskContext& context, const ProbeCheckTask& task) {
  StepSubject subject(context, task.steps);
  ProbeCheckTask::Result result = compareOutputs(context, task.steps, subject);
  if (std::ranges::any_of(result.outputs, &ProbeCheckTask::Result::Output::changed)) {
    subject.isExact = true;
    // lavapipe interpolates with other rounding for a fragment shader that reads its primitive's id.
    subject.probe.primitives = false;
    const ProbeCheckTask::Result exact = compareOutputs(context, task.steps, subject);
    for (size_t i = 0; i < result.outputs.size(); ++i) result.outputs[i].changedIfExact = exact.outputs.at(i).changed;
  }
  subject.probe.primitives = subject.identity.primitives;
  for (const bool staged : {false, true}) {
    spirv::Module module = subject.module;
    subject.probe.staged = staged;
    spirv::probeSteps(module, subject.sites, subject.probe);
    module.stripNonSemantic();
    (staged ? result.staged : result.direct) = module.words();
  }
  return result;
}

}  // namespace

void addStepTasks(Tasks& tasks) {
  tasks.add<StepTask>(findRuns);
  tasks.add<ProbeCheckTask>(checkProbe);
}

}  // namespace vkscope::engine
