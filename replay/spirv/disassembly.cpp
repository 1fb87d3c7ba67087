#include "replay/spirv/disassembly.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <memory>

namespace vkscope::spirv {
namespace {

Words withoutSourceText(Module module) {
  std::erase_if(module.declarations, [](const Instruction& each) { return each.op == SpvOpSourceContinued; });
  for (Instruction& each : module.declarations) {
    if (each.op == SpvOpSource && each.operands.size() > 3) each.operands.resize(3);
    if (each.op == SpvOpString && stringAt(each, 1).find('\n') != std::string_view::npos) each.operands = {each[0], 0};
  }
  return module.words();
}

std::optional<std::string> textOf(const Words& words) {
  const std::unique_ptr<spv_context_t, decltype(&spvContextDestroy)> context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6),
                                                                             spvContextDestroy);
  spv_text made = nullptr;
  const spv_result_t result =
      spvBinaryToText(context.get(), words.data(), words.size(),
                      SPV_BINARY_TO_TEXT_OPTION_INDENT | SPV_BINARY_TO_TEXT_OPTION_FRIENDLY_NAMES, &made, nullptr);
  const std::unique_ptr<spv_text_t, decltype(&spvTextDestroy)> text(made, spvTextDestroy);
  return result == SPV_SUCCESS ? std::optional(std::string(text->str, text->length)) : std::nullopt;
}

}  // namespace

// The functions' instructions are the last lines, one each.
SourceMap disassemble(const Module& module) {
  const std::optional<std::string> text = textOf(withoutSourceText(module));
  const size_t after = module.functions.size() + module.probes.size();
  size_t line = text ? std::max<size_t>(std::ranges::count(*text, '\n'), after) - after : module.declarations.size();
  SourceMap map{.files = {{.language = "spirv", .text = text}},
                .lines = std::vector<SourceLine>(module.functions.size())};
  for (SourceLine& each : map.lines) each.line = uint32_t(++line);
  return map;
}

}  // namespace vkscope::spirv
