#include "replay/engine/fault_task.h"

#include <algorithm>
#include <bit>
#include <cstddef>
#include <cstring>

#include "replay/engine/probe_conditions.h"
#include "replay/engine/probe_log.h"
#include "replay/engine/task_list.h"
#include "replay/model/command_state.h"
#include "replay/model/shader_stages.h"
#include "replay/spirv/bounds_probe.h"
#include "replay/spirv/nan_probe.h"

namespace vkscope::engine {
namespace {

using model::kRoot;
using model::NodeIndex;
using spirv::FaultLog;
using Actions = std::span<const NodeIndex>;
using Stretch = spirv::BoundsProbe::Stretch;

constexpr VkShaderStageFlags kTessellation = VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT;
constexpr VkShaderStageFlags kGeometry = VK_SHADER_STAGE_GEOMETRY_BIT;
constexpr uint64_t kStretchesAt =
    (sizeof(FaultLog) + (uint64_t{FaultLog::kMostRecords} * sizeof(FaultLog::Record)) + 15) / 16 * 16;

// The channel of a NaN that was made and that reaches a resource. A varying is earlier than what its reader makes.
std::optional<uint32_t> channelToBlame(const FaultLog::Summary& summary) {
  uint32_t reaching = 1U << FaultLog::kToResource;
  for (uint32_t known = 0; known != reaching;) {
    known = reaching;
    for (uint32_t channel = 0; channel < FaultLog::kChannels; ++channel)
      if (known >> channel & 1) reaching |= summary.sources[channel];
  }
  const uint32_t made = reaching & summary.reported;
  if (!made) return std::nullopt;
  const uint32_t varyings = made & ~(1U << FaultLog::kToResource) & ~(1U << FaultLog::kToOthers);
  return std::countr_zero(varyings ? varyings : made);
}

std::vector<Stretch> stretchesOf(const state::Addresses& addresses) {
  std::map<uint64_t, uint64_t> ends;
  for (const auto& [buffer, range] : addresses.buffers())
    ends[range.offset] = std::max(ends[range.offset], state::endOf(range));
  std::vector<Stretch> stretches{{0, 0}};
  for (const auto& [start, end] : ends) {
    if (start >= stretches.back().end) stretches.push_back({start, end});
    stretches.back().end = std::max(stretches.back().end, end);
  }
  return stretches;
}

// Of one device. One replay finds the passes and dispatches with faults. The log cannot be read inside a render pass,
// so such a pass is run again with probes in half its draws at a time.
class FaultSearch final : public Probe {
 public:
  FaultSearch(const TaskContext& context, const FaultTask& task, api::Id device, Faults& found)
      : context_(context),
        task_(task),
        device_(device),
        found_(found),
        batch_(context.replayer.contextOf(device)),
        capacity_(std::bit_ceil(static_cast<uint32_t>(model::AddressCursor(model_.addressChanges()).peak() + 1))),
        log_(batch_.device, kStretchesAt + (capacity_ * sizeof(Stretch))) {}

  void run() {
    Replayer::Run whole;
    whole.changes.probe = this;
    whole.takeStep = [&](size_t) { return certain_; };
    context_.seeker.forget();
    context_.replayer.run(whole);
    surveying_ = false;
    for (const std::vector<NodeIndex>& actions : suspects_) {
      if (isDone()) break;
      const size_t before = found_.faults.size();
      narrow(actions);
      if (found_.faults.size() == before && !found_.more && (isBounds() || actions.size() == 1))
        found_.unchecked.push_back(text("A fault at or after {} did not happen again when its pass was run alone.",
                                        model_.tree().path(actions.front())));
    }
    if (const size_t count = underFeedback_.size())
      found_.unchecked.push_back(text("Not checked: {} under transform feedback.", counted(count, "draw")));
    for (const auto& [why, modules] : leftOut_)
      found_.unchecked.push_back(text("Not checked: {}, since {}.", counted(modules.size(), "shader"), why));
  }

  void beforeBatch(const BatchContext& context, const model::Step& step) override {
    active_ = step.device == device_;
    if (!active_ || !isBounds()) return;
    std::vector<Stretch> stretches = stretchesOf(context.objects.addressesAt(step.node));
    stretches.resize(capacity_);
    log_.write(kStretchesAt, bytesOf(stretches.data(), stretches.size()));
  }

  ShaderVariant* beforeAction(Recording& recording, NodeIndex node) override {
    const model::NodeKind kind = model_.tree()[node].kind;
    if (!active_ || (kind != model::NodeKind::Draw && kind != model::NodeKind::Dispatch)) return nullptr;
    if (!surveying_ && !std::ranges::binary_search(chosen_, node)) return nullptr;
    if (!recording.canChangeShaders()) {
      underFeedback_.insert(node);
      return nullptr;
    }
    if (surveying_) {
      open_.push_back(node);
      ++found_.commands;
    }
    return &variantFor(cursor_.at(node));
  }

  void afterAction(Recording& recording, NodeIndex node) override {
    if (model_.tree().renderPassAround(node) == kRoot) collect(recording);
  }
  void afterPass(Recording& recording, NodeIndex) override {
    collect(recording);
    if (!surveying_) device::fullBarrier(recording.context().device.vk, recording.commands());
  }
  void afterBatch(const BatchContext&, const model::Step&) override { log_.deliver(); }

 private:
  // All that a command's state changes in its probes.
  struct Shape {
    std::array<bool, 3> earlyTests{};
    uint32_t written = 0;
    VkShaderStageFlags optionalStages = 0;
    bool primitives = false;
    bool multisampled = false;
    bool watches = false;

    auto operator<=>(const Shape&) const = default;
  };
  struct Bound {
    spirv::EarlyTestsState early;
    VkShaderStageFlags stages = 0;
  };
  struct Known {
    uint32_t number = 0;
    std::optional<uint32_t> firstRecord;
  };

  bool isBounds() const { return task_.kind == FaultTask::Kind::Bounds; }
  bool isDone() const { return isBounds() ? found_.more : commands_ > 0; }
  bool isFaulty(const FaultLog::Summary& summary) const {
    return isBounds() ? summary.reported != 0 : channelToBlame(summary).has_value();
  }

  ShaderVariant& variantFor(const model::CommandState& state) {
    Shape shape{.watches = origin_.has_value()};
    const bool draws = state.bindPoint == VK_PIPELINE_BIND_POINT_GRAPHICS;
    const auto [place, isNew] = bound_.try_emplace(state.shaders);
    Bound& bound = place->second;
    if (isNew) {
      if (draws) bound.early = earlyTestsStateOf(model_, state.shaders);
      for (const model::ShaderStage& stage : model::stagesOf(model_, state.shaders)) {
        bound.stages |= stage.stage;
        if (stage.code.empty()) leftOut_["the trace has no SPIR-V for them"].insert(stage.module);
      }
    }
    if (draws) {
      shape.earlyTests = {bound.early.tests, bound.early.writes, bound.early.allowed};
      if (!isBounds()) shape.optionalStages = bound.stages & (kTessellation | kGeometry);
      for (uint32_t i = 0; i < 8 && !isBounds(); ++i) shape.written |= state.fixed.writeMask(i) << (4 * i);
      shape.primitives = chosen_.size() == 1 && fragmentsKnowPrimitives(model_, state, batch_.device);
      shape.multisampled = chosen_.size() == 1 && state.fixed.samples > 1;
    }
    primitives_ = shape.primitives;
    const auto rewrite = [this, shape](spirv::Module& module, api::Id) { probe(module, shape); };
    return variants_.try_emplace(shape, batch_.objects, rewrite).first->second;
  }

  void probe(spirv::Module& module, const Shape& shape) {
    Known& known = modules_.try_emplace(module.words(), Known{static_cast<uint32_t>(modules_.size())}).first->second;
    const auto leaveOut = [&](const std::string& why) { leftOut_[why].insert(known.number); };
    if (const std::string missing = featureMissingToLog(batch_.device, module); !missing.empty())
      return leaveOut(text("the device lacks {}", missing));
    if (!spirv::canReportFaults(module)) return leaveOut("their stages are not known");
    if (module.functions.size() >> spirv::NanTag::kSiteBits) return leaveOut("they are too long");

    const auto [tests, writes, allowed] = shape.earlyTests;
    for (const spirv::ControlFlow flow(module); const spirv::ControlFlow::EntryPoint& entry : flow.entryPoints)
      spirv::keepEarlyTests(module, entry.name, {tests, writes, allowed});
    const spirv::FaultProbe probe{log_.address(), known.number, shape.primitives, shape.multisampled};
    if (!isBounds()) {
      const bool watches = shape.watches && origin_ && origin_->module == known.number;
      return spirv::probeNans(
          module, probe,
          {task_.kind == FaultTask::Kind::NonFinite, shape.written, watches ? origin_ : std::nullopt,
           (shape.optionalStages & kTessellation) != 0, (shape.optionalStages & kGeometry) != 0});
    }
    const uint32_t first = known.firstRecord.value_or(records_);
    known.firstRecord = first;
    const uint32_t end = first + spirv::probeBounds(module, probe, {log_.address() + kStretchesAt, capacity_, first});
    records_ = std::max(records_, end);
    if (end == FaultLog::kMostRecords) leaveOut("the trace has too many accesses to tell apart");
  }

  void collect(Recording& recording) {
    if (open_.empty()) return;
    const state::Range range{0, sizeof(FaultLog::Summary)};
    log_.collect(recording, {&range, 1}, [this, actions = std::exchange(open_, {})](ByteSpan bytes) {
      FaultLog::Summary summary;
      std::memcpy(&summary, bytes.data(), sizeof summary);
      if (isFaulty(summary)) {
        suspects_.push_back(actions);
        certain_ |= !isBounds() && (summary.reported >> FaultLog::kToResource & 1);
      } else if ((summary.copies || summary.sources[FaultLog::kToResource]) && found_.firstCopy == kRoot) {
        const NodeIndex pass = model_.tree().renderPassAround(actions.front());
        found_.firstCopy = pass == kRoot ? actions.front() : pass;
      }
    });
  }

  // With `claims`, it goes on from what the last run left in the log.
  FaultLog rerun(Actions actions, bool claims = false) {
    if (claims) {
      const uint32_t one = 1;
      log_.write(offsetof(FaultLog, claims), bytesOf(&one));
    } else {
      log_.write(0, Bytes(sizeof(FaultLog) + (records_ * sizeof(FaultLog::Record))));
    }
    chosen_ = actions;
    context_.result.passesRun += context_.seeker.rerun(actions.back(), actions.back(), {.probe = this});
    FaultLog logged;
    std::memcpy(&logged, log_.read({0, sizeof logged}).data(), sizeof logged);
    return logged;
  }

  std::vector<FaultLog::Record> readRecords() {
    std::vector<FaultLog::Record> records(records_);
    const size_t size = records.size() * sizeof(FaultLog::Record);
    std::memcpy(records.data(), log_.read({sizeof(FaultLog), size}).data(), size);
    return records;
  }

  void narrow(Actions actions) {
    if (isDone()) return;
    const model::Tree& tree = model_.tree();
    // A suspended pass is run again a part at a time.
    if (tree.renderPassAround(actions.front()) == tree.renderPassAround(actions.back())) {
      const FaultLog::Summary summary = rerun(actions).summary;
      if (!isFaulty(summary)) return;
      found_.more = commands_ >= task_.mostCommands;
      if (found_.more) return;
      if (actions.size() == 1) return describe(actions, summary);
    }
    narrow(actions.first(actions.size() / 2));
    narrow(actions.subspan(actions.size() / 2));
  }

  // The log holds what a first run of the one action left.
  void describe(Actions action, const FaultLog::Summary& summary) {
    const std::vector<FaultLog::Record> counted = readRecords();
    rerun(action, true);
    const std::vector<FaultLog::Record> records = readRecords();
    const size_t before = found_.faults.size();
    for (uint32_t i = 0; i < records.size(); ++i) {
      if (!records[i].claims || (!isBounds() && i != channelToBlame(summary))) continue;
      Faults::Fault fault{.action = action[0], .primitives = primitives_, .channel = i, .record = records[i]};
      fault.record.count = counted[i].count;
      if (!isBounds()) {
        origin_ = records[i];
        fault.origin = rerun(action).origin;
        origin_.reset();
        std::erase_if(variants_, [](const auto& each) { return each.first.watches; });
      }
      if (findShader(fault)) found_.faults.push_back(fault);
    }
    commands_ += found_.faults.size() > before ? 1 : 0;
  }

  bool findShader(Faults::Fault& fault) {
    for (const api::Id owner : cursor_.at(fault.action).shaders) {
      const std::vector<model::ShaderStage> stages = model::stagesOf(model_, {owner});
      for (uint32_t place = 0; place < stages.size(); ++place) {
        const auto known = modules_.find({stages[place].code.begin(), stages[place].code.end()});
        if (known == modules_.end() || known->second.number != fault.record.module ||
            model::executionModelOf(stages[place].stage) != SpvExecutionModel(fault.record.model))
          continue;
        std::tie(fault.owner, fault.stage) = std::pair(owner, place);
        return true;
      }
    }
    return false;
  }

  const TaskContext& context_;
  const model::Model& model_ = context_.model;
  const FaultTask& task_;
  api::Id device_;
  Faults& found_;
  const BatchContext batch_;
  uint32_t capacity_;
  ProbeLog log_;
  model::StateCursor cursor_{model_};
  std::map<spirv::Words, Known> modules_;
  std::map<std::vector<api::Id>, Bound> bound_;  // By the shaders that are.
  std::map<Shape, ShaderVariant> variants_;
  uint32_t records_ = FaultLog::kChannels;
  std::optional<FaultLog::Record> origin_;

  bool surveying_ = true;
  bool active_ = false;          // The batch is this device's.
  bool certain_ = false;         // No later command can hold the first NaN.
  bool primitives_ = false;      // Of the last draw.
  std::vector<NodeIndex> open_;  // The actions whose reports are in the log.
  std::vector<std::vector<NodeIndex>> suspects_;
  Actions chosen_;
  uint32_t commands_ = 0;  // With faults.
  std::set<NodeIndex> underFeedback_;
  std::map<std::string, std::set<uint64_t>> leftOut_;
};

Faults findFaults(const TaskContext& context, const FaultTask& task) {
  Faults found;
  for (const model::CapturedDevice& device : context.model.devices())
    if (std::ranges::any_of(context.model.steps(),
                            [&](const model::Step& step) { return step.isBatch() && step.device == device.id; }))
      FaultSearch(context, task, device.id, found).run();
  std::ranges::stable_sort(found.faults, {}, &Faults::Fault::action);
  return found;
}

}  // namespace

void addFaultTask(Tasks& tasks) { tasks.add<FaultTask>(findFaults); }

}  // namespace vkscope::engine
