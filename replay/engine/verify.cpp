#include "replay/engine/verify.h"

#include "replay/engine/comparison.h"
#include "replay/state/transfer_usage.h"

// A difference has three possible causes. A correct program can be non-deterministic: then replays differ from one
// another too. It can show memory that it never wrote: then a replay with other bytes in that memory differs. Whatever
// neither explains is a mismatch.

namespace vkscope::engine {
namespace {

// A race can go the same way twice.
constexpr uint32_t kMostRepeats = 5;
constexpr uint32_t kPoison = 0xA5A5A5A5;
// Past this, differences are not searched for undefined bytes.
constexpr uint64_t kMostKeptBytes = uint64_t{1} << 30;

struct Outcome {
  const api::TraceCheck& check;
  trace::Hash replayed;
  Comparison comparison;
  Bytes bytes;  // Kept only when they differ.
  uint64_t undefined = 0;
};

class Verifier {
 public:
  Verifier(const model::Model& model, Replayer& replayer, Activity& activity)
      : model_(model), replayer_(replayer), activity_(activity) {}

  void compare() {
    uint64_t kept = 0;
    replay(0, [&](size_t step, Bytes bytes) {
      const api::TraceCheck& check = checkAt(step);
      Outcome outcome{check, trace::hashOf(bytes), Comparison(model_, check, bytes)};
      if (!outcome.comparison.isEqual() && kept + bytes.size() <= kMostKeptBytes) outcome.bytes = std::move(bytes);
      kept += outcome.bytes.size();
      outcomes_.emplace(step, std::move(outcome));
    });
  }

  void explain() {
    // Where a race shows is itself a matter of chance, so it is the resource that is unstable, not a part of it.
    for (uint32_t repeat = 0; repeat < kMostRepeats && hasUnexplained(); ++repeat) {
      replay(0, [&](size_t step, const Bytes& bytes) {
        if (trace::hashOf(bytes) != outcomes_.at(step).replayed) unstable_.try_emplace(checkAt(step).resource, step);
      });
    }
    // What the trace failed to store looks just like what the program never wrote, and must not be excused.
    if (!hasUnexplained() || std::ranges::any_of(model_.resources(), &model::Resource::lacksContents)) return;
    replay(kPoison, [&](size_t step, const Bytes& bytes) {
      Outcome& outcome = outcomes_.at(step);
      if (!outcome.bytes.empty()) outcome.undefined = outcome.comparison.leaveOut(outcome.bytes, bytes);
    });
  }

  Verification report(const model::AccessTable& table) const {
    Verification result{.replays = activity_.replay, .warnings = replayer_.warnings()};
    std::set<api::Id> checked;
    std::set<api::Id> compared;
    std::set<api::Id> wrong;
    for (const auto& [step, outcome] : outcomes_) {
      const api::Id resource = outcome.check.resource;
      checked.insert(resource);
      if (unstable_.contains(resource)) continue;
      result.bytesUndefined += outcome.undefined;
      if (!outcome.comparison.isEqual()) {
        if (wrong.insert(resource).second)
          result.mismatches.push_back(differenceAt(step, outcome.comparison.describe()));
      } else if (outcome.undefined < outcome.check.range.size) {
        compared.insert(resource);
        result.bytesVerified += outcome.check.range.size - outcome.undefined;
        result.presentedImagesVerified += outcome.check.evidence == api::TRACE_EVIDENCE_PRESENTED ? 1 : 0;
      }
    }
    for (const auto& [resource, step] : unstable_)
      result.unstable.push_back(differenceAt(step, "it differs from one replay to the next"));
    result.resourcesVerified = std::ranges::count_if(compared, [&](api::Id id) { return !wrong.contains(id); });

    // A resource whose contents the program throws away has nothing to compare, nor has an acceleration structure's.
    const auto isOpaque = [](const VkBufferCreateInfo* buffer) {
      return buffer && (state::usageOf(*buffer) & VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
    };
    for (const auto& [id, usage] : table.resources())
      if (!checked.contains(id) && endsWrittenByGpu(usage) && !isOpaque(model_.buffer(id)))
        result.unchecked.push_back(id);
    result.resourcesWritten = checked.size() + result.unchecked.size();
    return result;
  }

 private:
  bool endsWrittenByGpu(const model::ResourceUsage& usage) const {
    bool written = false;
    for (const model::PlacedAccess& access : usage.accesses)
      if (access.kind != state::Access::Kind::Read && model_.steps()[access.position.step].isBatch())
        written = access.kind == state::Access::Kind::Write;
    return written;
  }

  const api::TraceCheck& checkAt(size_t step) const { return model_.steps()[step].record.as<api::TraceCheck>(); }

  void replay(uint32_t pattern, const std::function<void(size_t, Bytes)>& onBytes) {
    ++activity_.replay;
    replayer_.run({.undefinedPattern = pattern, .onCheck = [&](size_t step) {
                     const api::TraceCheck& check = checkAt(step);
                     const model::Resource& resource = *model_.findResource(check.resource);
                     onBytes(step, resource.buffer
                                       ? replayer_.read(resource, check.range)
                                       : replayer_.read(resource, check.subresource).value_or(Bytes(check.range.size)));
                   }});
  }

  bool hasUnexplained() const {
    return std::ranges::any_of(outcomes_, [&](const auto& entry) {
      return !entry.second.comparison.isEqual() && !unstable_.contains(entry.second.check.resource);
    });
  }

  Difference differenceAt(size_t step, std::string detail) const {
    const model::Tree& tree = model_.tree();
    model::NodeIndex submit = model_.steps()[step].node - 1;
    while (submit != model::kRoot && tree[submit].kind != model::NodeKind::Submit) --submit;
    return {checkAt(step).resource, checkAt(step).subresource, submit, std::move(detail)};
  }

  const model::Model& model_;
  Replayer& replayer_;
  Activity& activity_;
  std::map<size_t, Outcome> outcomes_;  // By step.
  std::map<api::Id, size_t> unstable_;  // With the first step that showed it.
};

}  // namespace

Verification verify(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Activity& activity,
                    const std::function<void()>& afterFirstReplay) {
  Verifier verifier(model, replayer, activity);
  verifier.compare();
  afterFirstReplay();
  verifier.explain();
  return verifier.report(table);
}

}  // namespace vkscope::engine
