#include "replay/spirv/step_reader.h"

#include <algorithm>
#include <bit>
#include <utility>

#include "replay/base/text.h"

namespace vkscope::spirv {
namespace {

using SiteKind = StepSite::Kind;
using WordSpan = std::span<const uint32_t>;

class Reader {
 public:
  Reader(const StepSites& sites, std::span<const SourceLine> lines, const StepRange& range)
      : sites_(sites), lines_(lines), range_(range), frames_{{.function = sites.entry}} {
    for (const StepSite& site : sites.sites) {
      uint32_t& words = sizes_.emplace_back(0);
      for (const LoggedValue& each : site.logged()) words += each.words;
    }
  }

  StepPage read(WordSpan words) {
    while (!words.empty() && !frames_.empty() && words[0] < sizes_.size() && sizes_[words[0]] < words.size()) {
      const uint32_t site = words[0];
      follow(sites_.sites[site], words.subspan(1, sizes_[site]));
      words = words.subspan(1 + sizes_[site]);
    }
    return std::move(page_);
  }

 private:
  struct Frame {
    size_t function = 0;
    std::optional<uint64_t> caller;
    uint32_t depth = 0;
    size_t call = 0;
    std::vector<size_t> loops;
    std::vector<uint32_t> iterations;
    uint32_t inlined = 0;
    std::vector<uint64_t> inlinedCallers;  // The step that made each inlined call that it is in.

    uint32_t innermost() const { return depth + static_cast<uint32_t>(inlinedCallers.size()); }
  };

  void follow(const StepSite& site, WordSpan words) {
    Frame& frame = frames_.back();
    switch (site.kind) {
      case SiteKind::Line:
        if (line_ != lines_[site.instruction] || inlinedAt(site) != frame.inlined) begin(site);
        break;
      case SiteKind::Loop:
      case SiteKind::LoopEnd: {
        const size_t depth = std::ranges::find(frame.loops, site.subject) - frame.loops.begin();
        const uint32_t iteration = depth < frame.loops.size() ? frame.iterations[depth] + 1 : 0;
        frame.loops.resize(depth);
        frame.iterations.resize(depth);
        line_.reset();
        if (site.kind == SiteKind::LoopEnd) break;
        frame.loops.push_back(site.subject);
        frame.iterations.push_back(iteration);
        break;
      }
      case SiteKind::Argument: arguments_.emplace_back(&site, words); break;
      case SiteKind::Call:
        if (!line_) begin(site);
        frames_.push_back({site.subject, begun_ - 1, frame.innermost() + 1, numberOf(site)});
        passed_ = std::exchange(arguments_, {});
        line_.reset();
        break;
      case SiteKind::Return:
        frames_.pop_back();
        passed_.clear();
        line_.reset();
        break;
      case SiteKind::Discard:
        page_.discards = true;
        if (Step* step = present(site)) step->discards = true;
        break;
      case SiteKind::Read:
      case SiteKind::Write:
        if (Step* step = present(site)) add(site.kind == SiteKind::Read ? step->reads : step->writes, site, words);
        break;
    }
  }

  size_t numberOf(const StepSite& site) const { return &site - sites_.sites.data(); }

  uint32_t inlinedAt(const StepSite& site) const {
    const uint32_t call = sites_.inlined.of[site.instruction];
    return call == InlinedCalls::kUnknown ? frames_.back().inlined : call;
  }

  // An inlined call gets a step in its caller first, even if no instruction is left of that line.
  void begin(const StepSite& site) {
    Frame& frame = frames_.back();
    const std::vector<InlinedCalls::Call>& calls = sites_.inlined.calls;
    const uint32_t wanted = inlinedAt(site);
    for (; !sites_.inlined.isWithin(wanted, frame.inlined); line_.reset()) {
      frame.inlined = calls[frame.inlined].caller;
      frame.inlinedCallers.pop_back();
    }
    for (; frame.inlined != wanted; line_.reset()) {
      uint32_t next = wanted;
      while (calls[next].caller != frame.inlined) next = calls[next].caller;
      if (line_ != calls[next].from) addStep(site, calls[next].from);
      frame.inlined = next;
      frame.inlinedCallers.push_back(begun_ - 1);
    }
    addStep(site, lines_[site.instruction]);
  }

  void addStep(const StepSite& site, SourceLine line) {
    const Frame& frame = frames_.back();
    line_ = line;
    ++begun_;
    const bool counts = !range_.line || range_.line == line_;
    isOnPage_ = counts && page_.total >= range_.first && page_.total - range_.first < range_.count;
    page_.total += counts ? 1 : 0;
    const auto passed = std::exchange(passed_, {});
    if (!isOnPage_) return;
    Step& step = page_.steps.emplace_back(
        Step{.index = begun_ - 1,
             .line = line,
             .function = frame.function,
             .depth = frame.innermost(),
             .caller = frame.inlinedCallers.empty() ? frame.caller : frame.inlinedCallers.back(),
             .iterations = frame.iterations,
             .inlined = frame.inlined,
             .site = numberOf(site),
             .call = frame.call,
             .loops = frame.loops});
    for (const auto& [argument, words] : passed) add(step.writes, *argument, words);
    step.arguments = step.writes;
  }

  // Null for a step that is not on the page.
  Step* present(const StepSite& site) {
    if (!line_) begin(site);
    return isOnPage_ ? &page_.steps.back() : nullptr;
  }

  void add(std::vector<StepValue>& values, const StepSite& site, WordSpan words) const {
    std::string name;
    for (const StepSite::Part& part : site.name) {
      name += part.text;
      if (!part.index.id) continue;
      const ValueType& type = sites_.types[part.index.type];
      for (uint32_t i = 0; i < type.rows; ++i)
        name += (i ? ", " : "[") + spell(type.scalar, takeNumber(type.scalar, words));
      name += "]";
    }
    takeValue(values, name, site.value.type, words, numberOf(site));
  }

  bool holdsStructure(const ValueType& type) const {
    return type.kind == ValueType::Kind::Array ? holdsStructure(sites_.types[type.element])
                                               : type.kind == ValueType::Kind::Structure;
  }

  void takeNumbers(const ValueType& type, WordSpan& words, std::vector<Number>& numbers) const {
    if (type.kind == ValueType::Kind::Array) {
      for (uint64_t i = 0; i < type.length.value_or(0); ++i) takeNumbers(sites_.types[type.element], words, numbers);
    } else {
      for (uint32_t i = 0; i < type.rows * type.columns; ++i) numbers.push_back(takeNumber(type.scalar, words));
    }
  }

  // Of two with one name, the later stays.
  void takeValue(std::vector<StepValue>& values, const std::string& name, TypeIndex index, WordSpan& words,
                 size_t site) const {
    const ValueType& type = sites_.types[index];
    if (!holdsStructure(type)) {
      std::erase_if(values, [&](const StepValue& each) { return each.name == name; });
      return takeNumbers(type, words, values.emplace_back(StepValue{name, index, {}, site}).numbers);
    }
    for (const ValueType::Member& member : type.members)
      takeValue(values, name.empty() ? member.name : text("{}.{}", name, member.name), member.type, words, site);
    for (uint64_t i = 0; type.kind == ValueType::Kind::Array && i < type.length.value_or(0); ++i)
      takeValue(values, text("{}[{}]", name, i), type.element, words, site);
  }

  const StepSites& sites_;
  std::span<const SourceLine> lines_;
  const StepRange& range_;
  uint64_t begun_ = 0;
  bool isOnPage_ = false;        // Of the last step.
  std::vector<uint32_t> sizes_;  // Of what each site logs.
  std::vector<Frame> frames_;
  std::optional<SourceLine> line_;                               // Of the step that can still be added to.
  std::vector<std::pair<const StepSite*, WordSpan>> arguments_;  // Of the next call.
  std::vector<std::pair<const StepSite*, WordSpan>> passed_;     // For the next step.
  StepPage page_;
};

}  // namespace

const std::string& functionNameOf(const StepSites& sites, const Step& step) {
  return step.inlined ? sites.inlined.calls[step.inlined].function : sites.flow.functions[step.function].name;
}

Number takeNumber(Scalar scalar, WordSpan& words) {
  const size_t size = std::min<size_t>(sizeOf(scalar) > sizeof(uint32_t) ? 2 : 1, words.size());
  const uint64_t bits = (size > 0 ? words[0] : 0) | (size > 1 ? uint64_t{words[1]} << 32 : 0);
  words = words.subspan(size);
  switch (scalar) {
    case Scalar::Float16:
    case Scalar::BFloat16:
    case Scalar::Float32: return double{std::bit_cast<float>(static_cast<uint32_t>(bits))};
    case Scalar::Float64: return std::bit_cast<double>(bits);
    case Scalar::Int8:
    case Scalar::Int16:
    case Scalar::Int32: return int64_t{static_cast<int32_t>(bits)};
    case Scalar::Int64: return static_cast<int64_t>(bits);
    default: return bits;
  }
}

StepPage readSteps(const StepSites& sites, std::span<const SourceLine> lines, std::span<const uint32_t> words,
                   const StepRange& range) {
  return Reader(sites, lines, range).read(words);
}

}  // namespace vkscope::spirv
