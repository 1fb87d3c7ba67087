#include <algorithm>

#include "plugins/inspector/objects/moved_line.h"
#include "plugins/inspector/objects/named.h"
#include "plugins/inspector/objects/objects.h"
#include "plugins/sdk/filter_program.h"
#include "plugins/sdk/methods.h"
#include "replay/spirv/disassembly.h"

namespace vkscope::plugins::inspector {
namespace {

using protocol::CodeForm;

constexpr std::chrono::seconds kTimeLimit{20};
constexpr const char* kHowToEmbed = "Compile it with glslang -g, dxc -fspv-debug=vulkan-with-source or slangc -g.";

struct Text {
  std::string lines;
  std::optional<std::string> unavailable;
};

const char* crossStageOf(VkShaderStageFlagBits stage) {
  switch (stage) {
    case VK_SHADER_STAGE_VERTEX_BIT: return "vert";
    case VK_SHADER_STAGE_TESSELLATION_CONTROL_BIT: return "tesc";
    case VK_SHADER_STAGE_TESSELLATION_EVALUATION_BIT: return "tese";
    case VK_SHADER_STAGE_GEOMETRY_BIT: return "geom";
    case VK_SHADER_STAGE_FRAGMENT_BIT: return "frag";
    case VK_SHADER_STAGE_COMPUTE_BIT: return "comp";
    default: return nullptr;  // Older versions have no word for the rest.
  }
}

Text decompile(spirv::Module module, const model::ShaderStage& stage, const Monitor& monitor) {
  Command command{{"spirv-cross", "/dev/stdin", "--vulkan-semantics", "--version", "460", "--no-es"}};
  std::vector<std::string>& words = command.arguments;
  if (!stage.entryPoint.empty()) words.insert(words.end(), {"--entry", std::string(stage.entryPoint)});
  if (const char* word = crossStageOf(stage.stage)) words.insert(words.end(), {"--stage", word});
  module.stripNonSemantic();
  const spirv::Words code = module.words();
  Filtered made;
  try {
    made = runFilter(command, bytesOf(code.data(), code.size()), kTimeLimit, monitor);
  } catch (const Error& error) {
    if (error.code() != ErrorCode::Io) throw;
    return {.unavailable = text("Decompiling needs spirv-cross on PATH ({}). It comes with the Vulkan SDK, and as the "
                                "package spirv-cross.",
                                error.what())};
  }
  if (made.timedOut) return {.unavailable = text("spirv-cross did not finish in {} seconds.", kTimeLimit.count())};
  if (!made.failure.empty()) return {.unavailable = text("spirv-cross {}. A newer one may do better.", made.failure)};
  return {made.output};
}

Text sourceOf(const std::vector<spirv::SourceFile>& files, const std::optional<std::string>& wanted,
              protocol::ShaderCode& code) {
  auto file = std::ranges::find_if(
      files, [&](const spirv::SourceFile& each) { return wanted ? each.name == *wanted : each.text.has_value(); });
  if (wanted && file == files.end()) {
    std::string names;
    for (const std::string& name : code.files) names += text("{}\"{}\"", names.empty() ? "" : ", ", name);
    fail(ErrorCode::InvalidParams, "{} has no file \"{}\". It has {}", code.shader.id, *wanted,
         names.empty() ? "none" : names);
  }
  if (files.empty()) return {.unavailable = text("The shader embeds no source. {}", kHowToEmbed)};
  if (file == files.end()) file = files.begin();
  code.file = file->name;
  code.language = file->language;
  if (const std::optional<std::string>& embedded = file->text) return {*embedded};
  return {.unavailable = text("The shader names this file, but does not embed it. {}", kHowToEmbed)};
}

}  // namespace

protocol::ShaderCode getShaderCode(Context& context, const protocol::GetShaderCodeParams& params) {
  const ShaderChoice choice = shadersNamed(context.session(params.trace).model(), params.shader);
  const NamedShader& shader = choice.fitting[0];
  protocol::ShaderCode code{.shader = shader.name, .form = params.form.value_or(CodeForm::Disassembly)};
  for (const NamedShader& each : choice.all) code.shaders.push_back(each.name);
  const std::optional<spirv::Module> module = spirv::Module::parse(shader.stage.code);
  if (!module) {
    code.unavailable = shader.stage.code.empty() ? "The program gave the driver a binary or an identifier, not SPIR-V."
                                                 : "The shader's code is not SPIR-V.";
    return code;
  }

  const std::vector<spirv::SourceFile> files = spirv::mapSource(*module).value_or(spirv::SourceMap{}).files;
  for (const spirv::SourceFile& file : files) {
    code.files.push_back(file.name);
    if (!params.form && file.text) code.form = CodeForm::Source;
  }
  if (!params.form && params.file) code.form = CodeForm::Source;

  Text whole;
  if (code.form == CodeForm::Source) {
    whole = sourceOf(files, params.file, code);
  } else if (code.form == CodeForm::Decompiled) {
    code.language = "glsl";
    whole = decompile(*module, shader.stage, context.beginLongWork());
  } else {
    code.language = "spirv";
    whole.lines = spirv::disassemble(*module).files[0].text.value_or("");
    if (whole.lines.empty()) whole.unavailable = "The shader's SPIR-V is invalid.";
  }
  code.unavailable = whole.unavailable;
  if (params.earlier && !whole.unavailable)
    code.line = movedLine(params.earlier->text, whole.lines, params.earlier->line);
  for (std::string_view rest = whole.lines; !rest.empty();) {
    const size_t length = std::min(rest.find('\n'), rest.size() - 1) + 1;
    if (onPage(params, code.total++)) code.text += rest.substr(0, length);
    rest.remove_prefix(length);
  }
  return code;
}

}  // namespace vkscope::plugins::inspector
