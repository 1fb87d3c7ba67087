#include "backend/cli/why.h"

#include <array>
#include <charconv>
#include <set>

#include "backend/cli/local_backend.h"
#include "backend/cli/terminal.h"
#include "replay/base/error.h"

namespace vkscope::cli {
namespace {

constexpr uint32_t kDefaultDepth = 3;
constexpr uint32_t kDeepest = 64;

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

// "12,34" is a pixel, and "96" or "0x60" an offset.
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
  if (const size_t comma = all.find(','); comma != std::string::npos) {
    place.pixel = {number(all.substr(0, comma), uint32_t{}), number(all.substr(comma + 1), uint32_t{})};
  } else {
    place.offset = number(all, uint64_t{});
  }
}

std::string equalling(const std::string& value) { return value.empty() ? "" : " = " + value; }

std::string placeOf(const protocol::OriginLine& line) {
  return text("{}:{}", line.file.empty() ? "disassembly" : line.file, line.line);
}

class Report {
 public:
  Report(const Terminal& out, const std::vector<protocol::ValueOrigin>& origins) : out_(out), origins_(origins) {}

  void print() {
    out_.line({{origins_[0].title, Style::Strong}, equalling(origins_[0].value)});
    printOrigin(0, "");
    if (goesOn_) out_.line({{"Inputs marked … can be followed further, with a greater --depth.", Style::Faint}});
  }

 private:
  void printOrigin(size_t index, const std::string& indent) {
    if (!printed_.insert(index).second) return out_.line({indent, {"As above.", Style::Faint}});
    const protocol::ValueOrigin& origin = origins_.at(index);
    Row command{indent, kKinds.at(static_cast<size_t>(origin.kind))};
    if (origin.node) {
      command.emplace_back(
          text(" {}{}", origin.label.value_or(""), origin.pass ? text(" in \"{}\"", *origin.pass) : ""));
      command.emplace_back("  " + *origin.node, Style::Faint);
    }
    out_.line(command);
    if (origin.invocation)
      out_.line({indent, origin.invocation->title, {"  " + origin.shader.value_or(""), Style::Faint}});
    for (const protocol::OriginWrite& write : origin.writes)
      out_.line(
          {indent,
           placeOf(write.source) + "  ",
           {write.source.text.empty() ? write.name + equalling(write.value) : write.source.text, Style::Command}});
    for (const std::string& doubt : origin.doubts) out_.line({indent, {doubt, Style::Warning}});
    for (const protocol::OriginInput& input : origin.inputs) {
      const bool isLast = &input == &origin.inputs.back();
      printInput(input, indent + (isLast ? "└─ " : "├─ "), indent + (isLast ? "   " : "│  "));
    }
  }

  void printInput(const protocol::OriginInput& input, const std::string& first, const std::string& indent) {
    std::string notes = input.source ? placeOf(*input.source) : "";
    if (const std::string how = kInfluences.at(static_cast<size_t>(input.influence)); !how.empty()) notes += ", " + how;
    const bool goesOn = input.place && !input.origin;
    goesOn_ |= goesOn;
    const std::string held = input.origin ? equalling(origins_.at(*input.origin).value) : "";
    const bool isNamedByPlace = input.title == input.name;
    out_.line({first,
               {input.name, Style::Strong},
               isNamedByPlace ? held : equalling(input.value),
               {notes.empty() ? "" : "  " + notes, Style::Faint},
               goesOn ? " …" : ""});
    if (input.title && !isNamedByPlace) out_.line({indent, "From " + *input.title + held});
    if (input.node) out_.line({indent, "Pushed by ", {*input.node, Style::Faint}});
    if (input.doubt) out_.line({indent, {*input.doubt, Style::Warning}});
    if (input.origin) printOrigin(*input.origin, indent);
  }

  const Terminal& out_;
  const std::vector<protocol::ValueOrigin>& origins_;
  std::set<size_t> printed_;
  bool goesOn_ = false;
};

}  // namespace

int why(const Options& options, const WhyOptions& wanted) {
  protocol::GetValueOriginParams params{.place = wanted.place, .depth = wanted.depth.value_or(kDefaultDepth)};
  if (params.depth > kDeepest) fail(ErrorCode::InvalidParams, "--depth must be at most {}", kDeepest);
  if (wanted.before) params.place.before = true;
  setPosition(wanted.position, params.place);
  LocalBackend backend;
  backend.call<protocol::OpenTrace>(options.open);
  const protocol::ValueOrigins found = backend.call<protocol::GetValueOrigin>(params);
  warn(found.warnings);
  const Terminal out(stdout);
  options.json ? out.json(protocol::encode(found)) : Report(out, found.origins).print();
  return kFine;
}

}  // namespace vkscope::cli
