#include "replay/engine/verify.h"

#include "replay/engine/comparison.h"
#include "replay/engine/tolerance.h"
#include "replay/state/transfer_usage.h"

// A difference has three possible causes. A correct program can be non-deterministic: then replays differ from one
// another too. It can show memory that it never wrote: then a replay with other bytes in that memory differs. Whatever
// neither explains is a mismatch. On a device that is not exact there is a fourth, and it is tried first: the driver's
// own arithmetic. There stored contents have a tolerance, and a hash that differs tells nothing.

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
  // On a device that is not exact, when they differ: one for stored contents, or the other for hashes.
  std::optional<Closeness> closeness;
  bool inconclusive = false;

  bool isTolerated() const { return closeness && closeness->isTolerable() && !comparison.isEqual(); }
  bool isWrong() const { return !comparison.isEqual() && !isTolerated() && !inconclusive; }
};

class Verifier {
 public:
  Verifier(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Activity& activity, Fit fit)
      : model_(model), table_(table), replayer_(replayer), activity_(activity), exact_(fit == Fit::Exact) {}

  void compare() {
    uint64_t kept = 0;
    replay(0, [&](size_t step, Bytes bytes) {
      const api::TraceCheck& check = checkAt(step);
      Outcome outcome{check, trace::hashOf(bytes), Comparison(model_, check, bytes)};
      if (!exact_ && !outcome.comparison.isEqual()) {
        outcome.inconclusive = !check.pContent;
        if (check.pContent) outcome.closeness = judge(step, bytes);
      }
      if (outcome.isWrong() && kept + bytes.size() <= kMostKeptBytes) outcome.bytes = std::move(bytes);
      kept += outcome.bytes.size();
      outcomes_.emplace(step, std::move(outcome));
    });
  }

  void explain() {
    // Where a race shows is itself a matter of chance, so it is the resource that is unstable, not a part of it.
    for (uint32_t repeat = 0; repeat < kMostRepeats && hasUnexplained(); ++repeat) {
      replay(0, [&](size_t step, const Bytes& bytes) {
        Outcome& outcome = outcomes_.at(step);
        if (trace::hashOf(bytes) == outcome.replayed) return;
        // A replay may be both unsteady and wrong, so a picture must be right where it is steady.
        if (isPicture(step)) {
          if (!outcome.isWrong() && !exact_) return;
          forgive(step, outcome, bytes);
          if (outcome.isWrong()) return;
        }
        unstable_.try_emplace(outcome.check.resource, step);
      });
      // The same race may have gone one way every time in the resource's other pictures.
      for (auto& [step, outcome] : outcomes_)
        if (!outcome.closeness && !outcome.bytes.empty() && unstable_.contains(outcome.check.resource) &&
            isPicture(step))
          outcome.closeness = judge(step, outcome.bytes);
    }
    // What the trace failed to store looks just like what the program never wrote, and must not be excused.
    if (!hasUnexplained() || std::ranges::any_of(model_.resources(), &model::Resource::lacksContents)) return;
    replay(kPoison, [&](size_t step, const Bytes& bytes) {
      Outcome& outcome = outcomes_.at(step);
      if (outcome.bytes.empty()) return;
      outcome.undefined = outcome.comparison.leaveOut(outcome.bytes, bytes);
      if (outcome.closeness && outcome.undefined) forgive(step, outcome, bytes);
    });
  }

  Verification report() const {
    Verification result{.replays = activity_.replay, .warnings = replayer_.warnings()};
    std::set<api::Id> checked;
    std::set<api::Id> compared;
    std::set<api::Id> wrong;
    for (const auto& [step, outcome] : outcomes_) {
      const api::Id resource = outcome.check.resource;
      checked.insert(resource);
      // A picture that is wrong where it is steady is not excused by the resource's other checks.
      if (unstable_.contains(resource) && !(outcome.isWrong() && isPicture(step))) continue;
      result.bytesUndefined += outcome.undefined;
      if (outcome.isWrong()) {
        const std::string detail = outcome.closeness ? outcome.closeness->detail : outcome.comparison.describe();
        if (wrong.insert(resource).second) result.mismatches.push_back(differenceAt(step, detail));
      } else if (!outcome.inconclusive && outcome.undefined < outcome.check.range.size) {
        compared.insert(resource);
        result.bytesVerified += outcome.check.range.size - outcome.undefined;
        result.presentedImagesVerified += outcome.check.evidence == api::TRACE_EVIDENCE_PRESENTED ? 1 : 0;
      }
    }
    for (const auto& [resource, step] : unstable_)
      result.unstable.push_back(differenceAt(step, "it differs from one replay to the next"));
    if (!exact_) reportTolerance(result, wrong);
    result.resourcesVerified = std::ranges::count_if(compared, [&](api::Id id) {
      return !wrong.contains(id) && !std::ranges::binary_search(result.inconclusive, id);
    });

    // A resource whose contents the program throws away has nothing to compare, nor has an acceleration structure's.
    const auto isOpaque = [](const VkBufferCreateInfo* buffer) {
      return buffer && (state::usageOf(*buffer) & VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR);
    };
    for (const auto& [id, usage] : table_.resources())
      if (!checked.contains(id) && endsWrittenByGpu(usage) && !isOpaque(model_.buffer(id)))
        result.unchecked.push_back(id);
    result.resourcesWritten = checked.size() + result.unchecked.size();
    return result;
  }

 private:
  bool isPicture(size_t step) const {
    return (!exact_ || checkAt(step).pContent) && Tolerance(model_, table_, step).holdsPicture();
  }

  // The resources whose results from earlier work went into what this check sees.
  void findSources(size_t step, std::set<model::Version>& visited, std::set<api::Id>& sources) const {
    for (std::vector open{table_.versionAt(checkAt(step).resource, {step})}; !open.empty();) {
      const model::Version version = open.back();
      open.pop_back();
      if (version == model::kUnwritten || !visited.insert(version).second) continue;
      for (const model::Unit::Use& use : table_.units()[version].uses) {
        if (!use.needsContents) continue;
        open.push_back(use.before);
        if (wasRead(*use.resource, table_.units()[version])) sources.insert(use.resource->id);
      }
    }
  }

  // By the unit, after the device wrote it. A shader's write may be a read too.
  bool wasRead(const model::Resource& resource, const model::Unit& unit) const {
    if (unit.pass == model::kRoot) return false;
    const model::Position end{unit.step, model_.tree()[unit.pass].end};
    bool written = false;
    for (const model::PlacedAccess& access : table_.resources().at(resource.id).accesses) {
      if (access.position >= end) break;
      if (written && access.position >= unit.start()) return true;
      written |= access.kind == state::Access::Kind::Write && model_.steps()[access.position.step].isBatch();
    }
    return false;
  }

  Closeness judge(size_t step, ByteSpan bytes) const {
    return Tolerance(model_, table_, step).judge(model_.reader().content(*checkAt(step).pContent), bytes);
  }

  // Judges it again, as if the bytes that came out otherwise in another replay were right.
  void forgive(size_t step, Outcome& outcome, ByteSpan otherReplay) const {
    if (outcome.bytes.empty()) return;
    const Bytes expected = model_.reader().content(*outcome.check.pContent);
    for (size_t i = 0; i < expected.size(); ++i)
      if (outcome.bytes[i] != otherReplay[i]) outcome.bytes[i] = expected[i];
    outcome.closeness = judge(step, outcome.bytes);
  }

  void reportTolerance(Verification& result, const std::set<api::Id>& wrong) const {
    result.tolerance = toleranceText();
    std::map<api::Id, size_t> closest;  // To the limit.
    std::set<api::Id> inconclusive;
    std::set<model::Version> visited;
    std::set<api::Id> vouchedFor;
    bool anyStoredPicture = false;
    bool lostPicture = false;
    for (const auto& [step, outcome] : outcomes_) {
      const api::TraceCheck& check = outcome.check;
      const bool vouches = check.pContent && outcome.undefined <= check.range.size / 2;
      if (vouches) findSources(step, visited, vouchedFor);
      if (vouches && !anyStoredPicture) anyStoredPicture = isPicture(step);
      if (wrong.contains(check.resource) || unstable_.contains(check.resource)) continue;
      if (outcome.inconclusive) inconclusive.insert(check.resource);
      // The program may have read this, and it was too large to store.
      if (outcome.inconclusive && check.evidence != api::TRACE_EVIDENCE_LAST_CONTENTS)
        (isPicture(step) ? lostPicture : result.resultsInconclusive) = true;
      if (!outcome.isTolerated()) continue;
      size_t& listed = closest.try_emplace(check.resource, step).first->second;
      if (outcome.closeness->strain > outcomes_.at(listed).closeness->strain) listed = step;
    }
    for (const auto& [resource, step] : closest)
      result.tolerated.push_back(differenceAt(step, outcomes_.at(step).closeness->detail));
    result.inconclusive.assign(inconclusive.begin(), inconclusive.end());
    // A frame leaves much behind that its picture does not need. Without a picture, any such resource may be the
    // result.
    result.resultsInconclusive |=
        !anyStoredPicture && (lostPicture || !std::ranges::includes(vouchedFor, inconclusive));
  }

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
      return entry.second.isWrong() && (!unstable_.contains(entry.second.check.resource) || isPicture(entry.first));
    });
  }

  Difference differenceAt(size_t step, std::string detail) const {
    const model::Tree& tree = model_.tree();
    model::NodeIndex submit = model_.steps()[step].node - 1;
    while (submit != model::kRoot && tree[submit].kind != model::NodeKind::Submit) --submit;
    return {checkAt(step).resource, checkAt(step).subresource, submit, std::move(detail)};
  }

  const model::Model& model_;
  const model::AccessTable& table_;
  Replayer& replayer_;
  Activity& activity_;
  bool exact_;
  std::map<size_t, Outcome> outcomes_;  // By step.
  std::map<api::Id, size_t> unstable_;  // With the first step that showed it.
};

}  // namespace

Verification verify(const model::Model& model, const model::AccessTable& table, Replayer& replayer, Activity& activity,
                    Fit fit, const std::function<void()>& afterFirstReplay) {
  Verifier verifier(model, table, replayer, activity, fit);
  verifier.compare();
  afterFirstReplay();
  verifier.explain();
  return verifier.report();
}

}  // namespace vkscope::engine
