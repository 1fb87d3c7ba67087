#include "backend/cli/why_report.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cmath>
#include <cstdlib>
#include <deque>
#include <map>
#include <set>

#include "backend/cli/wording.h"
#include "replay/base/error.h"

namespace vkscope::cli {
namespace {

using protocol::OriginInput;
using protocol::OriginInputKind;
using protocol::ValueOrigin;
using protocol::ValuePlace;

constexpr uint32_t kPathDepth = 8;
// How many shaders' invocations are shown: to fill a screen or two, and to end at all.
constexpr size_t kFewInvocations = 11;
constexpr size_t kMostInvocations = 256;
constexpr size_t kMostNames = 4;

// In the order of protocol::OriginKind and protocol::OriginInfluence.
constexpr std::array kKinds{"Cleared by",
                            "Drawn by",
                            "Stored by",
                            "Copied by",
                            "Blitted by",
                            "Resolved by",
                            "Written by the host, before",
                            "Updated by",
                            "Written by",
                            "It held this when the trace first used it.",
                            "It is undefined: never written, or discarded.",
                            "Interpolated by"};
constexpr std::array kInfluences{"", "chose an element or a texel", "chose a branch",
                                 "chose against code that might have changed it"};

std::string equalling(const std::string& value) { return value.empty() ? "" : " = " + value; }

std::string placeOf(const protocol::OriginLine& line) {
  return text("{}:{}", line.file.empty() ? "disassembly" : line.file, line.line);
}

bool isBrief(const OriginReport& wanted) { return wanted.invocations && !wanted.all && !wanted.depth; }

bool isHosts(const ValueOrigin& origin) {
  return origin.inputs.empty() &&
         (origin.kind == protocol::OriginKind::HostWrite || origin.kind == protocol::OriginKind::Start);
}

// Zero throughout, but for a texel's alpha, or else somewhere not finite.
bool isSuspect(const OriginInput& input) {
  size_t count = 0;
  bool isZero = true;
  for (const char* at = input.value.c_str(); *at; ++count) {
    char* end = nullptr;
    const double number = std::strtod(at, &end);
    if (end == at) return false;
    if (!std::isfinite(number)) return true;
    isZero &= number == 0 || (count == 3 && input.kind == OriginInputKind::Texel);
    at = *end == ',' ? end + 1 : end;
  }
  return count && isZero;
}

// Every suspect is among them, with its value.
std::string namesOf(const std::vector<OriginInput>& inputs) {
  std::string names;
  size_t named = 0;
  const char* between = "";
  for (const OriginInput& each : inputs) {
    const bool hasValue = isSuspect(each);
    if (!hasValue && named >= kMostNames) continue;
    names += between + each.name + (hasValue ? equalling(each.value) : "");
    between = hasValue ? "; " : ", ";
    ++named;
  }
  return inputs.size() > named ? text("{} and {} more", names, inputs.size() - named) : names;
}

// An input, and what is shown below it.
struct Branch {
  OriginInput input;
  const ValueOrigin* origin = nullptr;  // Null when it is not followed.
  bool isRepeat = false;
  bool isUrgent = false;  // It is a suspect, or on the way from one, and so is followed before the others.
  std::vector<Branch> inputs;
  std::vector<std::vector<OriginInput>> fromHost;  // By buffer.
  std::vector<OriginInput> others;
};

// Chooses what to follow, the suspects and then the nearest first, and asks for one origin at a time.
class Walk {
 public:
  explicit Walk(const OriginReport& wanted)
      : ask_(wanted.ask),
        all_(wanted.all),
        isBrief_(isBrief(wanted)),
        depth_(wanted.depth.value_or(wanted.all ? kFullDepth : kPathDepth)),
        invocationsLeft_(wanted.all || wanted.depth ? kMostInvocations : wanted.invocations.value_or(kFewInvocations)) {
  }

  // It points into this object.
  Branch from(const ValuePlace& place) {
    Branch root{.origin = &originAt(place)};
    for (std::deque<std::pair<Branch*, uint32_t>> queue{{&root, 0}}; !queue.empty(); queue.pop_front()) {
      const auto [branch, depth] = queue.front();
      if (!branch->isUrgent) grow(*branch, depth);
      for (Branch& each : branch->inputs)
        if (each.origin && !each.isRepeat) queue.emplace_back(&each, depth + 1);
    }
    warn(warnings_);
    return root;
  }

 private:
  const ValueOrigin& originAt(const ValuePlace& place) {
    const std::string key = protocol::encode(place).text;
    if (const auto found = known_.find(key); found != known_.end()) return found->second;
    const protocol::ValueOrigins found = ask_(place);
    for (const std::string& each : found.warnings)
      if (!std::ranges::count(warnings_, each)) warnings_.push_back(each);
    return known_[key] = found.origins.at(0);
  }

  // If it cannot be followed, the input then says why.
  const ValueOrigin* originOf(OriginInput& input) {
    try {
      return input.place ? &originAt(*input.place) : nullptr;
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Unsupported && error.code() != ErrorCode::InvalidParams) throw;
      input.doubt = text("{}Not followed: {}", input.doubt ? *input.doubt + " " : "", error.what());
      input.place.reset();
      return nullptr;
    }
  }

  // In a path, what one command wrote to one image or buffer counts as one origin.
  std::string keyOf(const ValueOrigin& origin) const {
    ValuePlace place = origin.place;
    if (!all_ && !place.location)
      place = {.resource = place.resource, .at = origin.node, .mip = place.mip, .layer = place.layer};
    return protocol::encode(place).text;
  }

  void grow(Branch& branch, uint32_t depth) {
    const bool follows = depth < depth_;
    std::vector<OriginInput> inputs = branch.origin->inputs;
    const bool folds = !all_ && branch.origin->invocation;
    if (folds) std::ranges::stable_partition(inputs, isSuspect);
    const bool readsImages = std::ranges::count(inputs, OriginInputKind::Texel, &OriginInput::kind) > 0;
    const bool showsVaryings = !readsImages && (!isBrief_ || depth == 0);
    std::set<std::string> resources;
    for (OriginInput input : inputs) {
      const std::string resource = input.place ? input.place->resource : "";
      const bool isUrgent = !all_ && (isSuspect(input) || (branch.isUrgent && input.value.empty()));
      const bool isAside = input.place && input.place->location
                               ? !isUrgent && (resources.contains(resource) || !showsVaryings)
                           : input.place ? resources.contains(resource)
                                         : input.kind == OriginInputKind::BuiltIn;
      if (folds && isAside) {
        branch.others.push_back(input);
        continue;
      }
      const ValueOrigin* origin = follows ? originOf(input) : nullptr;
      if (folds && origin && origin->place.offset && isHosts(*origin)) {
        const auto isSame = [&](const auto& group) {
          return group[0].place.value_or(ValuePlace{}).resource == resource;
        };
        const auto group = std::ranges::find_if(branch.fromHost, isSame);
        (group == branch.fromHost.end() ? branch.fromHost.emplace_back() : *group).push_back(input);
        continue;
      }
      resources.insert(resource);
      const bool isRepeat = origin && shown_.contains(keyOf(*origin));
      if (!all_ && isRepeat) {
        branch.others.push_back(input);
        continue;
      }
      // Of a primitive's vertices that have one value, the first stands for all.
      if (const ValueOrigin* first = branch.inputs.empty() ? nullptr : branch.inputs[0].origin;
          isBrief_ && origin && first && origin->place.vertex && !origin->value.empty() &&
          origin->value == first->value) {
        input.value = origin->value;
        branch.others.push_back(input);
        continue;
      }
      if (origin && !isRepeat && !origin->writes.empty()) {
        if (!invocationsLeft_) origin = nullptr;
        if (origin) --invocationsLeft_;
      }
      if (origin) shown_.insert(keyOf(*origin));
      branch.inputs.push_back({input, origin, isRepeat, isUrgent});
      if (isUrgent && origin) grow(branch.inputs.back(), depth + 1);
    }
    // A lone input takes hardly more room in full.
    for (std::vector<OriginInput>& group : branch.fromHost)
      if (const ValueOrigin* origin = inputs.size() == 1 ? originOf(group[0]) : nullptr)
        branch.inputs.push_back({group[0], origin});
    if (inputs.size() == 1) branch.fromHost.clear();
  }

  std::function<protocol::ValueOrigins(const ValuePlace&)> ask_;
  bool all_;
  bool isBrief_;
  uint32_t depth_;
  size_t invocationsLeft_;
  std::map<std::string, ValueOrigin> known_;
  std::set<std::string> shown_;
  std::vector<std::string> warnings_;
};

class Report {
 public:
  Report(const Terminal& out, const OriginReport& wanted) : out_(out), wanted_(wanted), all_(wanted.all) {}

  void print(const Branch& root) {
    out_.line({{root.origin->title, Style::Strong}, equalling(root.origin->value)});
    printOrigin(root, "");
    if (folded_) out_.line({{"--all lists every input, with its value and its origin.", Style::Faint}});
  }

 private:
  void printOrigin(const Branch& branch, const std::string& indent) {
    if (branch.isRepeat) return out_.line({indent, {"Its origin is shown elsewhere.", Style::Faint}});
    const ValueOrigin& origin = *branch.origin;
    Row command{indent, kKinds.at(static_cast<size_t>(origin.kind))};
    if (origin.node) {
      command.emplace_back(
          text(" {}{}", origin.label.value_or(""), origin.pass ? text(" in \"{}\"", *origin.pass) : ""));
      command.emplace_back("  " + *origin.node, Style::Faint);
    }
    out_.line(command);
    // The place has told a fragment's pixel.
    if (origin.invocation && (all_ || indent.empty() || !origin.invocation->pixel || !origin.place.pixel))
      out_.line({indent, origin.invocation->title, {"  " + origin.shader.value_or(""), Style::Faint}});
    for (const protocol::OriginWrite& write : origin.writes)
      out_.line(
          {indent,
           placeOf(write.source) + "  ",
           {write.source.text.empty() ? write.name + equalling(write.value) : write.source.text, Style::Command}});
    for (const std::string& doubt : origin.doubts) out_.line({indent, {doubt, Style::Warning}});
    if (const std::string later = wanted_.passedOver ? wanted_.passedOver(origin) : ""; !later.empty())
      out_.line({indent, {later, Style::Warning}});

    size_t left = branch.inputs.size() + branch.fromHost.size() + (branch.others.empty() ? 0 : 1);
    const auto fork = [&] { return indent + (--left ? "├─ " : "└─ "); };
    for (const Branch& each : branch.inputs) {
      const std::string first = fork();
      const std::string below = indent + (left ? "│  " : "   ");
      printInput(each, first, below);
      if (each.input.kind == OriginInputKind::Buffer && each.origin && isHosts(*each.origin))
        printRanges(origin, {each.input}, below, true);
    }
    for (const std::vector<OriginInput>& group : branch.fromHost) {
      const std::string title = group[0].title.value_or("");
      const bool isListed =
          wanted_.hostValues && group.size() > 1 && (indent.empty() || group.size() <= *wanted_.hostValues);
      out_.line(
          {fork(),
           isListed            ? counted(group.size(), "value")
           : group.size() == 1 ? group[0].name + equalling(group[0].value)
                               : namesOf(group),
           {text("  in {}, from the host or the trace's start", title.substr(0, title.rfind(" byte"))), Style::Faint}});
      printRanges(origin, group, indent + (left ? "│  " : "   "), isListed || group.size() == 1);
      for (const OriginInput& each : group)
        if (isListed) out_.line({indent, left ? "│  " : "   ", {each.name, Style::Strong}, equalling(each.value)});
    }
    if (!branch.others.empty()) out_.line({fork(), {"Also " + namesOf(branch.others), Style::Faint}});
    folded_ |= !branch.fromHost.empty() || !branch.others.empty();
  }

  void printRanges(const ValueOrigin& reader, const std::vector<OriginInput>& inputs, const std::string& indent,
                   bool always) {
    if (!wanted_.rangesOf || !reader.node) return;
    for (const BoundRange& range : wanted_.rangesOf(*reader.node, inputs)) {
      if (always || range.isZero) out_.line({indent, {"Bound as " + range.words, Style::Faint}});
      if (range.isZero)
        out_.line(
            {indent, {"Every byte of that range is zero: check its offset, and what should fill it.", Style::Warning}});
    }
  }

  void printInput(const Branch& branch, const std::string& first, const std::string& indent) {
    const OriginInput& input = branch.input;
    std::string notes = input.source ? placeOf(*input.source) : "";
    if (const std::string how = kInfluences.at(static_cast<size_t>(input.influence)); !how.empty()) notes += ", " + how;
    // A buffer's words say nothing beside the numbers that the shader took them for.
    const bool isKnown = input.kind == OriginInputKind::Buffer && !input.value.empty();
    const std::string held = branch.origin && !isKnown ? equalling(branch.origin->value) : "";
    const bool isNamedByPlace = input.title == input.name;
    out_.line({first,
               {input.name, Style::Strong},
               isNamedByPlace && !isKnown ? held : equalling(input.value),
               {notes.empty() ? "" : "  " + notes, Style::Faint}});
    // A report that is kept short has no room to name the place twice.
    if (isBrief(wanted_) && !branch.origin && input.place)
      return out_.line({indent,
                        {"Follow it: ", Style::Faint},
                        wanted_.commandFor(*input.place),
                        {input.doubt ? "  (approximate)" : "", Style::Faint}});
    const std::string from = input.title && !isNamedByPlace ? "From " + *input.title + held : "";
    if (!from.empty() || input.doubt)
      out_.line({indent, from, {input.doubt ? (from.empty() ? "" : "  ") + *input.doubt : "", Style::Warning}});
    if (input.node) out_.line({indent, "Pushed by ", {*input.node, Style::Faint}});
    if (branch.origin) return printOrigin(branch, indent);
    if (input.place) out_.line({indent, {"Follow it: ", Style::Faint}, wanted_.commandFor(*input.place)});
  }

  const Terminal& out_;
  const OriginReport& wanted_;
  bool all_;
  bool folded_ = false;
};

}  // namespace

void setPosition(const std::string& typed, protocol::ValuePlace& place) {
  const auto number = [&](std::string_view digits, auto value) {
    const bool isHex = digits.starts_with("0x");
    const char* const end = digits.data() + digits.size();
    const auto [stop, error] = std::from_chars(digits.data() + (isHex ? 2 : 0), end, value, isHex ? 16 : 10);
    if (error != std::errc{} || stop != end)
      fail(ErrorCode::InvalidParams, "POSITION must be a pixel such as 12,34 or a byte offset such as 96, not \"{}\"",
           typed);
    return value;
  };
  const std::string_view all = typed;
  if (place.primitive || place.vertex) {
    place.location = number(all, uint32_t{});
  } else if (const size_t comma = all.find(','); comma != std::string::npos) {
    place.pixel = {number(all.substr(0, comma), uint32_t{}), number(all.substr(comma + 1), uint32_t{})};
  } else {
    place.offset = number(all, uint64_t{});
  }
}

std::string argumentsFor(const ValuePlace& place) {
  std::string command = text("{} {}", shellPath(place.resource),
                             place.pixel ? text("{},{}", place.pixel->at(0), place.pixel->at(1))
                                         : text("{}", place.offset.value_or(place.location.value_or(0))));
  const auto add = [&](const char* name, const auto& value) {
    if (value) command += text(" --{} {}", name, shellPath(text("{}", *value)));
  };
  add("at", place.at);
  if (place.before.value_or(false)) command += " --before";
  add("size", place.size);
  add("channels", place.channels);
  add("mip", place.mip);
  add("layer", place.layer);
  add("aspect", place.aspect);
  add("slice", place.slice);
  add("sample", place.sample);
  add("primitive", place.primitive);
  add("vertex", place.vertex);
  add("instance", place.instance);
  return command;
}

std::optional<ValueOrigin> printOrigins(const Terminal& out, const ValuePlace& place, const OriginReport& wanted) {
  Walk walk(wanted);
  const Branch root = walk.from(place);
  Report(out, wanted).print(root);
  const Branch* branch = &root;
  while (branch->origin && !branch->origin->invocation && branch->inputs.size() == 1) branch = branch->inputs.data();
  return branch->origin && branch->origin->invocation ? std::optional(*branch->origin) : std::nullopt;
}

}  // namespace vkscope::cli
