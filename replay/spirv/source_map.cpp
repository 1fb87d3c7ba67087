#include "replay/spirv/source_map.h"

#include <algorithm>
#include <charconv>
#include <map>
#include <utility>

#include "replay/base/error.h"
#include "replay/base/units.h"
#include "replay/spirv/debug_info.h"

namespace vkscope::spirv {
namespace {

// The most empty lines that #line directives can add to a module's texts.
constexpr size_t kMostPadding = 1'000'000;
// Debug information names strings, and so can repeat a long one any number of times.
constexpr size_t kMostSourceBytes = size_t{64} << 20;

std::string languageNumbered(uint32_t number) {
  constexpr uint32_t kWgsl = 10, kSlang = 11;  // Newer than some headers.
  switch (number) {
    case SpvSourceLanguageESSL:
    case SpvSourceLanguageGLSL: return "glsl";
    case SpvSourceLanguageHLSL: return "hlsl";
    case kWgsl: return "wgsl";
    case kSlang: return "slang";
    default: return "";
  }
}

struct LineDirective {
  uint32_t line = 0;
  std::string_view file;  // Empty for the same.
};

std::optional<LineDirective> directiveIn(std::string_view line) {
  const auto take = [&](std::string_view word) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    const bool found = line.starts_with(word);
    if (found) line.remove_prefix(word.size());
    return found;
  };
  LineDirective directive;
  if (!take("#") || !take("line") || !take("")) return std::nullopt;
  const auto [end, error] = std::from_chars(line.data(), line.data() + line.size(), directive.line);
  if (error != std::errc()) return std::nullopt;
  line.remove_prefix(end - line.data());
  if (take("\"")) directive.file = line.substr(0, line.find('"'));
  return directive;
}

class Files {
 public:
  // A module may have several strings with one name.
  uint32_t named(std::string_view name) {
    const auto [place, isNew] = places_.try_emplace(std::string(name), uint32_t(all.size()));
    if (isNew) all.push_back({.name = name.empty() ? "unnamed source" : std::string(name)});
    return place->second;
  }

  // Moves each line to where #line directives put it, in its own file or in one that has no text. Of two lines with
  // one number the later stays, which drops a preamble.
  void obeyDirectives() {
    const std::vector<SourceFile> embedded = all;
    std::map<uint32_t, std::vector<std::string_view>> placed;
    size_t padding = 0;
    for (uint32_t own = 0; own < embedded.size(); ++own) {
      const std::optional<std::string>& text = embedded[own].text;
      if (!text) continue;
      SourceLine next{own, 1};
      for (std::string_view rest = withoutOptions(*text); !rest.empty(); ++next.line) {
        const std::string_view line = rest.substr(0, std::min(rest.find('\n'), rest.size() - 1) + 1);
        rest.remove_prefix(line.size());
        if (next.line && (next.file == own || next.file >= embedded.size() || !embedded[next.file].text)) {
          std::vector<std::string_view>& lines = placed[next.file];
          padding += next.line - std::min<size_t>(next.line, lines.size() + 1);
          if (padding <= kMostPadding && lines.size() < next.line) lines.resize(next.line, "\n");
          if (next.line <= lines.size()) lines[next.line - 1] = line;
        }
        if (const std::optional<LineDirective> directive = directiveIn(line))
          next = {directive->file.empty() ? next.file : named(directive->file), directive->line - 1};
      }
    }
    for (const auto& [file, lines] : placed) {
      std::string& text = all[file].text.emplace();
      for (const std::string_view line : lines) text.append(text.empty() || text.back() == '\n' ? "" : "\n") += line;
    }
  }

  std::vector<SourceFile> all;

 private:
  // For SPIR-V 1.0 glslang puts its options before the text.
  static std::string_view withoutOptions(std::string_view text) {
    constexpr std::string_view kEnd = "\n#line 1\n";
    const size_t end = text.starts_with("// OpModuleProcessed") ? text.find(kEnd) : std::string_view::npos;
    return end == std::string_view::npos ? text : text.substr(end + kEnd.size());
  }

  std::map<std::string, uint32_t> places_;
};

class Mapper {
 public:
  explicit Mapper(const Module& module) : module_(module) {}

  std::optional<SourceMap> map() {
    for (const Instruction& each : module_.declarations) declare(each);
    SourceMap map{.lines = findLines()};
    if (std::ranges::none_of(map.lines, &SourceLine::line)) return std::nullopt;
    files_.obeyDirectives();
    map.files = std::move(files_.all);
    for (SourceFile& file : map.files) file.language = language_;
    return map;
  }

 private:
  std::string_view string(uint32_t id) const { return debug_.string(id); }
  uint32_t number(uint32_t id) const { return debug_.number(id); }

  void declare(const Instruction& each) {
    if (each.op == SpvOpSource) language_ = languageNumbered(each[0]);
    if (debug_.is(each, Debug::CompilationUnit)) language_ = languageNumbered(number(each[7]));
    if (each.op == SpvOpSource && each.operands.size() > 2) beginText(string(each[2]), stringAt(each, 3));
    if (debug_.is(each, Debug::Source)) beginText(string(each[4]), string(each[5]));
    if (each.op == SpvOpSourceContinued) continueText(stringAt(each, 0));
    if (debug_.is(each, Debug::SourceContinued)) continueText(string(each[4]));
  }

  void countText(std::string_view text) {
    textBytes_ += text.size();
    if (textBytes_ > kMostSourceBytes)
      fail(ErrorCode::Unsupported, "a shader's embedded source is over the limit of {}", humanBytes(kMostSourceBytes));
  }

  // A file may be embedded twice, once in each form.
  void beginText(std::string_view name, std::string_view text) {
    countText(text);
    const uint32_t file = files_.named(name);
    continued_.reset();
    if (text.empty() || files_.all[file].text) return;
    files_.all[file].text = text;
    continued_ = file;
  }

  void continueText(std::string_view text) {
    countText(text);
    if (!continued_) return;
    if (std::optional<std::string>& whole = files_.all[*continued_].text) *whole += text;
  }

  std::optional<SourceLine> lineSetBy(const Instruction& each) {
    if (each.op == SpvOpLine && each[1]) return SourceLine{files_.named(string(each[0])), each[1]};
    if (debug_.is(each, Debug::Line) && number(each[5]))
      return SourceLine{files_.named(string(types_.definitionOf(each[4])[4])), number(each[5])};
    return std::nullopt;
  }

  // A line goes on past the end of its block, since older compilers do not repeat it in the next.
  std::vector<SourceLine> findLines() {
    std::vector<SourceLine> lines;
    SourceLine current;
    for (const Instruction& each : module_.declarations) current = lineSetBy(each).value_or(current);
    size_t function = 0;
    for (const Instruction& each : module_.functions) {
      if (const std::optional<SourceLine> line = lineSetBy(each)) {
        if (!current.line) std::fill(lines.begin() + ptrdiff_t(function), lines.end(), *line);
        current = *line;
      }
      lines.push_back(current);
      if (each.op != SpvOpFunctionEnd) continue;
      current = {};
      function = lines.size();
    }
    placeValues(lines);
    return lines;
  }

  // An optimiser gives a phi's DebugValue no line, and the one that it inherits may be of a branch that did not run: it
  // takes its block's first. An inlined argument has the line of its call, in the callee's scope: it takes its own.
  void placeValues(std::vector<SourceLine>& lines) {
    std::vector<size_t> waiting;
    bool hasLine = false;
    uint32_t callLine = 0;
    for (size_t i = 0; i < lines.size(); ++i) {
      const Instruction& each = module_.functions[i];
      if (each.op == SpvOpLabel) {
        waiting.clear();
        hasLine = false;
        callLine = 0;
      }
      if (debug_.is(each, Debug::Scope)) callLine = number(types_.definitionOf(each[5])[4]);
      if (lineSetBy(each)) {
        for (const size_t value : std::exchange(waiting, {})) lines[value] = lines[i];
        hasLine = true;
      }
      if (!debug_.is(each, Debug::Value)) continue;
      if (!hasLine) waiting.push_back(i);
      const Instruction& variable = types_.definitionOf(each[4]);
      if (hasLine && lines[i].line == callLine && variable[11] && number(variable[7]))
        lines[i] = {files_.named(debug_.nameOf(variable[6])), number(variable[7])};
    }
  }

  const Module& module_;
  const Types types_{module_};
  const DebugInfo debug_{module_, types_};
  Files files_;
  std::string language_;
  std::optional<uint32_t> continued_;
  size_t textBytes_ = 0;
};

}  // namespace

std::optional<SourceMap> mapSource(const Module& module) { return Mapper(module).map(); }

}  // namespace vkscope::spirv
