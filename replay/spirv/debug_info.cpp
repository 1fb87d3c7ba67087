#include "replay/spirv/debug_info.h"

#include <algorithm>
#include <map>
#include <tuple>

namespace vkscope::spirv {
namespace {

// A malformed module may have a loop.
constexpr uint32_t kDeepestScope = 256;
// DXC inlines the user's entry point into a function of its own, which is no frame of the user's.
constexpr std::string_view kDxcWrapper = "__dxc_setup";

class CallFinder {
 public:
  CallFinder(const Module& module, const SourceMap& source, InlinedCalls& found)
      : types_(module), debug_(module, types_), source_(source), found_(found) {
    uint32_t call = InlinedCalls::kUnknown;
    for (size_t i = 0; i < module.functions.size(); ++i) {
      const Instruction& each = module.functions[i];
      if (each.op == SpvOpLabel) call = InlinedCalls::kUnknown;
      if (debug_.is(each, Debug::Scope)) call = callOf(each[4], each[5], 0);
      found.of[i] = i > 0 && keepsCall(each, i, call) ? found.of[last_] : call;
      if (each.op == SpvOpLabel || !(debug_.is(each, Debug::Scope) || debug_.is(each, Debug::Line))) last_ = i;
    }
  }

 private:
  // The optimiser makes several DebugInlinedAt for one call, so a call is known by where it is and what it calls.
  uint32_t callOf(uint32_t scope, uint32_t inlinedAt, uint32_t depth) {
    const Instruction& at = types_.definitionOf(inlinedAt);
    if (!debug_.is(at, Debug::InlinedAt) || depth > kDeepestScope) return 0;
    if (debug_.nameOf(debug_.functionOf(at[5])) == kDxcWrapper) return 0;
    const uint32_t caller = callOf(at[5], at[6], depth + 1);
    const auto file = std::ranges::find(source_.files, debug_.fileOf(at[5]), &SourceFile::name);
    const SourceLine from{file == source_.files.end() ? 0 : uint32_t(file - source_.files.begin()),
                          debug_.number(at[4])};
    const uint32_t function = debug_.functionOf(scope);
    const auto [place, isNew] = known_.try_emplace({caller, from, function}, uint32_t(found_.calls.size()));
    if (isNew)
      found_.calls.push_back({caller, found_.calls[caller].depth + 1, from, std::string(debug_.nameOf(function))});
    return place->second;
  }

  // A value has the scope of its variable's declaration, even where a callee writes it through a parameter.
  bool keepsCall(const Instruction& each, size_t at, uint32_t call) const {
    const uint32_t before = found_.of[last_];
    if (!debug_.is(each, Debug::Value) || call == InlinedCalls::kUnknown || before == InlinedCalls::kUnknown)
      return false;
    return source_.lines[at] == source_.lines[last_] && found_.isWithin(before, call);
  }

  const Types types_;
  const DebugInfo debug_;
  const SourceMap& source_;
  InlinedCalls& found_;
  std::map<std::tuple<uint32_t, SourceLine, uint32_t>, uint32_t> known_;
  size_t last_ = 0;  // The last instruction that did more than set a scope or a line.
};

}  // namespace

DebugInfo::DebugInfo(const Module& module, const Types& types) : types_(types) {
  for (const Instruction& each : module.declarations)
    if (each.op == SpvOpExtInstImport && stringAt(each, 1).starts_with("NonSemantic.Shader.DebugInfo.")) set_ = each[0];
}

std::string_view DebugInfo::string(uint32_t id) const {
  const Instruction& found = types_.definitionOf(id);
  return found.op == SpvOpString ? stringAt(found, 1) : std::string_view();
}

std::string_view DebugInfo::fileOf(uint32_t scope) const {
  const Instruction& found = types_.definitionOf(scope);
  return nameOf(found[is(found, Debug::Function) ? 6 : 4]);
}

uint32_t DebugInfo::functionOf(uint32_t scope) const {
  for (uint32_t depth = 0; depth < kDeepestScope; ++depth) {
    const Instruction& found = types_.definitionOf(scope);
    if (is(found, Debug::Function)) return scope;
    if (!is(found, Debug::LexicalBlock) && !is(found, Debug::LexicalBlockDiscriminator)) break;
    scope = found[is(found, Debug::LexicalBlock) ? 7 : 6];
  }
  return 0;
}

InlinedCalls::InlinedCalls(const Module& module, const std::optional<SourceMap>& source)
    : of(module.functions.size(), kUnknown) {
  if (source) const CallFinder finder(module, *source, *this);
}

bool InlinedCalls::isWithin(uint32_t call, uint32_t outer) const {
  while (calls[call].depth > calls[outer].depth) call = calls[call].caller;
  return call == outer;
}

}  // namespace vkscope::spirv
