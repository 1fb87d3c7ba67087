#include "replay/engine/block_probe.h"

#include <cstring>

#include "replay/engine/probe_conditions.h"
#include "replay/model/shader_stages.h"
#include "replay/spirv/block_probe.h"

namespace vkscope::engine {

using spirv::BlockLog;

// One pipeline, or shader objects that are bound together. It has a variant and a part of the log to itself, so that a
// module which pipelines share is counted for each.
class BlockProbe::Shaders {
 public:
  Shaders(const model::Model& model, const std::vector<api::Id>& objects, uint64_t offset)
      : objects_(objects), range_{offset, 0} {
    for (const model::ShaderStage& stage : model::stagesOf(model, objects)) add(stages_.emplace_back(Stage{stage}));
    for (Code& code : codes_) {
      std::vector<size_t> entries;
      entries.reserve(code.stages.size());
      for (const Stage* stage : code.stages) entries.push_back(stage->function);
      const size_t count = code.counters.emplace(code.flow, entries).counted().size();
      if (count > BlockLog::kMostCounters) refuse(code, "it has too many branches");
      for (Stage* stage : code.stages)
        stage->offset = std::exchange(range_.size, range_.size + (count * sizeof(BlockLog::Counter)));
    }
  }

  state::Range range() const { return range_; }

  ShaderVariant& variant(const BatchContext& context, uint64_t log) {
    if (!variant_)
      variant_.emplace(context.objects, [this, context, log](spirv::Module& module, api::Id) {
        const spirv::Words words = module.words();
        for (Code& code : codes_)
          if (!code.stages.empty() && std::ranges::equal(code.words, words)) probe(context, code, module, log);
      });
    return *variant_;
  }

  TallyCounts decode(const Progress& progress) const {
    TallyCounts all;
    for (const Stage& stage : stages_) {
      StageCounts& counts = all.emplace_back(stage.remarks);
      if (progress.missed) counts.unavailable = "a draw cannot be probed while transform feedback is active";
      if (progress.missed || !stage.code || !stage.code->counters) continue;
      const spirv::BlockCounters& counters = *stage.code->counters;
      const auto expand = [&](size_t member) {
        std::vector<uint64_t> column(counters.counted().size());
        for (size_t i = 0; i < column.size() && !progress.logged.empty(); ++i)
          column[i] = progress.logged[(stage.offset + (i * sizeof(BlockLog::Counter)) + member) / sizeof(uint64_t)];
        return counters.expand(column);
      };
      counts.executions = expand(offsetof(BlockLog::Counter, executions));
      if (counts.unavailable.empty()) counts.lanes = expand(offsetof(BlockLog::Counter, lanes));
    }
    return all;
  }

 private:
  struct Code;
  struct Stage {
    model::ShaderStage described;
    Code* code = nullptr;  // Null when it cannot be counted.
    size_t function = 0;
    uint64_t offset = 0;
    StageCounts remarks;
  };
  // A module may have the entry points of several stages.
  struct Code {
    std::span<const uint32_t> words;
    spirv::ControlFlow flow;
    std::vector<Stage*> stages;
    std::optional<spirv::BlockCounters> counters;
  };

  void add(Stage& stage) {
    const std::span<const uint32_t> words = stage.described.code;
    auto code = std::ranges::find_if(codes_, [&](const Code& each) { return std::ranges::equal(each.words, words); });
    if (code == codes_.end())
      if (const auto module = spirv::Module::parse(words))
        code = codes_.insert(code, {words, spirv::ControlFlow(*module)});
    const auto entry = code == codes_.end() ? std::nullopt : model::entryOf(stage.described, code->flow);
    if (!entry) {
      stage.remarks.unavailable = "the program gave no SPIR-V for it";
    } else if (std::ranges::count(code->stages, *entry, &Stage::function)) {
      stage.remarks.unavailable = "its counts are among those of an earlier stage that has the same code";
    } else {
      stage.code = &*code;
      stage.function = *entry;
      code->stages.push_back(&stage);
    }
  }

  static void refuse(Code& code, const std::string& reason) {
    for (Stage* stage : std::exchange(code.stages, {})) {
      stage->code = nullptr;
      stage->remarks.unavailable = reason;
    }
  }

  void probe(const BatchContext& context, Code& code, spirv::Module& module, uint64_t address) const {
    if (const std::string feature = featureMissingToLog(context.device, module); !feature.empty())
      return refuse(code, "the device lacks " + feature);
    BlockLog log;
    std::string noSubgroups;
    for (Stage* stage : code.stages) {
      const model::ShaderStage& described = stage->described;
      log.entries.push_back({stage->function, address + range_.offset + stage->offset});
      stage->remarks.unavailable = whyNoSubgroups(context.device, described.stage);
      if (!stage->remarks.unavailable.empty())
        noSubgroups = "its module is also that of a stage in which the device has no subgroup ballots and sums";
      if (described.stage == VK_SHADER_STAGE_FRAGMENT_BIT)
        stage->remarks.lateTests =
            !spirv::keepEarlyTests(module, described.entryPoint, earlyTestsStateOf(context.model, objects_));
    }
    for (Stage* stage : code.stages)
      if (stage->remarks.unavailable.empty()) stage->remarks.unavailable = noSubgroups;
    log.subgroups = noSubgroups.empty();
    if (code.counters) spirv::probeBlocks(module, code.flow, *code.counters, log);
  }

  std::vector<api::Id> objects_;
  state::Range range_;
  std::list<Stage> stages_;
  std::list<Code> codes_;
  std::optional<ShaderVariant> variant_;
};

BlockProbe::BlockProbe(const model::Model& model, const std::vector<Tally>& tallies) {
  for (const Tally& tally : tallies) {
    std::unique_ptr<Shaders>& shaders = shaders_[tally.objects];
    if (!shaders) {
      shaders = std::make_unique<Shaders>(model, tally.objects, logBytes_);
      logBytes_ += shaders->range().size;
    }
    for (const model::NodeIndex action : tally.actions) tallyOf_[action] = tallies_.size();
    tallies_.push_back({shaders.get()});
  }
}

BlockProbe::~BlockProbe() = default;

std::vector<TallyCounts> BlockProbe::take() {
  std::vector<TallyCounts> counts;
  counts.reserve(tallies_.size());
  for (Progress& tally : tallies_) {
    counts.push_back(tally.shaders->decode(tally));
    tally = {tally.shaders};
  }
  return counts;
}

void BlockProbe::beforeBatch(const BatchContext& context, const model::Step& batch) {
  if (logBytes_) log_ = &logs_.try_emplace(batch.device, context.device, logBytes_).first->second;
}

void BlockProbe::afterBatch(const BatchContext&, const model::Step&) {
  if (log_) log_->deliver();
}

void BlockProbe::afterPass(Recording& recording, model::NodeIndex) {
  inPass_ = false;
  collect(recording);
}

ShaderVariant* BlockProbe::beforeAction(Recording& recording, model::NodeIndex action) {
  const auto found = tallyOf_.find(action);
  if (found == tallyOf_.end()) return nullptr;
  Progress& tally = tallies_[found->second];
  tally.missed |= !recording.canChangeShaders();
  if (tally.missed || !tally.shaders->range().size) return nullptr;
  open_.insert(found->second);
  return &tally.shaders->variant(recording.context(), log_->address());
}

void BlockProbe::afterAction(Recording& recording, model::NodeIndex) {
  if (!inPass_) collect(recording);
}

void BlockProbe::collect(Recording& recording) {
  if (open_.empty()) return;
  std::vector<state::Range> ranges;
  ranges.reserve(open_.size());
  for (const size_t tally : open_) ranges.push_back(tallies_[tally].shaders->range());
  log_->collect(recording, ranges, [this, open = std::exchange(open_, {})](ByteSpan bytes) {
    for (const size_t index : open) {
      Progress& tally = tallies_[index];
      tally.logged.resize(tally.shaders->range().size / sizeof(uint64_t));
      for (uint64_t& sum : tally.logged) {
        uint64_t count = 0;
        std::memcpy(&count, bytes.data(), sizeof count);
        sum += count;
        bytes = bytes.subspan(sizeof count);
      }
    }
  });
}

}  // namespace vkscope::engine
