#include "replay/spirv/embedded_source.h"

#include <algorithm>
#include <map>
#include <sstream>
#include <utility>

#include "replay/spirv/debug_info.h"

namespace vkscope::spirv {
namespace {

// For SPIR-V 1.0 glslang puts its options before the text.
void takeOptions(std::string& text, std::vector<std::string>& processes) {
  constexpr std::string_view kStart = "// OpModuleProcessed ";
  constexpr std::string_view kEnd = "#line 1\n";
  size_t at = 0;
  for (size_t end = 0; text.compare(at, kStart.size(), kStart) == 0 && (end = text.find('\n', at)) != std::string::npos;
       at = end + 1)
    processes.push_back(text.substr(at + kStart.size(), end - at - kStart.size()));
  if (at && text.compare(at, kEnd.size(), kEnd) == 0) text.erase(0, at + kEnd.size());
}

// To glslang, "-D" alone means HLSL.
void takeMacros(std::string_view commandLine, bool isGlslang, std::vector<std::string>& processes) {
  std::istringstream words{std::string(commandLine)};
  for (std::string word, macro; words >> word;) {
    if (!word.starts_with("-D")) continue;
    macro = word.substr(2);
    if (!macro.empty() || (!isGlslang && words >> macro)) processes.push_back("define-macro " + macro);
  }
}

}  // namespace

EmbeddedSource embeddedSource(const Module& module) {
  EmbeddedSource source{.files = mapSource(module).value_or(SourceMap{}).files};
  const Types types(module);
  const DebugInfo debug(module, types);
  std::map<std::string_view, std::string> texts;
  std::string* continued = nullptr;
  const auto begin = [&](uint32_t name, std::string_view text) {
    continued = text.empty() || texts.contains(debug.string(name)) ? nullptr : &(texts[debug.string(name)] = text);
  };
  for (const Instruction& each : module.declarations) {
    if (each.op == SpvOpSource && each.operands.size() > 2) {
      begin(each[2], stringAt(each, 3));
      if (source.main.empty()) source.main = debug.string(each[2]);
    }
    if (debug.is(each, Debug::Source)) begin(each[4], debug.string(each[5]));
    if (each.op == SpvOpSourceContinued && continued) *continued += stringAt(each, 0);
    if (debug.is(each, Debug::SourceContinued) && continued) *continued += debug.string(each[4]);
    if (each.op == SpvOpModuleProcessed) source.processes.emplace_back(stringAt(each, 0));
    if (debug.is(each, Debug::CompilationUnit) && !std::exchange(source.nonSemantic, true))
      source.main = debug.nameOf(each[6]);
  }
  for (SourceFile& file : source.files) {
    source.language = file.language;
    if (const auto found = texts.find(file.name); found != texts.end()) {
      takeOptions(found->second, source.processes);
      file.text = found->second;
    }
  }
  // A command line has lost its quotes, so it is the last resort.
  const auto isMacro = [](const std::string& each) { return each.starts_with("define-macro "); };
  for (const Instruction& each : module.declarations)
    if (debug.is(each, Debug::EntryPoint) && std::ranges::none_of(source.processes, isMacro))
      takeMacros(debug.string(each[7]), debug.string(each[6]) == "glslang", source.processes);
  if (source.main.empty() && !source.files.empty()) source.main = source.files[0].name;
  return source;
}

}  // namespace vkscope::spirv
