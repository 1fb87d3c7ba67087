#include "plugins/shaders/edit/compile.h"

#include <algorithm>
#include <array>
#include <bit>
#include <cctype>
#include <charconv>
#include <cstring>
#include <iomanip>
#include <sstream>

#include "plugins/sdk/filter_program.h"
#include "replay/base/installation.h"
#include "replay/spirv/assembly.h"

namespace vkscope::plugins::shaders {
namespace {

using protocol::EditLanguage;
using Strings = std::vector<std::string>;

constexpr std::chrono::seconds kTimeLimit{60};
constexpr const char* kCompilerVariable = "VKSCOPE_SHADER_COMPILER";
constexpr size_t kMostDiagnostics = 100;
constexpr size_t kLongestMessage = 2000;
constexpr size_t kHeaderWords = 5;

// By the bits of VkShaderStageFlagBits.
constexpr std::array kStageWords{"vert", "tesc", "tese",  "geom",  "frag",  "comp", "task",
                                 "mesh", "rgen", "rahit", "rchit", "rmiss", "rint", "rcall"};
constexpr std::array kProfiles{"vs", "hs",  "ds",  "gs",  "ps",  "cs",  "as",
                               "ms", "lib", "lib", "lib", "lib", "lib", "lib"};

size_t placeOf(const model::ShaderStage& stage) { return std::countr_zero(uint32_t{stage.stage}); }
uint32_t spirvMinorOf(std::span<const uint32_t> code) { return std::min(code[1] >> 8 & 0xff, 6U); }

// What comes from a trace must not be taken for an option.
bool isWord(std::string_view word) {
  return !word.empty() && std::ranges::all_of(word, [](uint8_t each) { return std::isalnum(each) || each == '_'; });
}

bool isNumber(std::string_view word) { return word.find_first_not_of("0123456789") == std::string_view::npos; }

bool isBinary(const std::string& contents) { return contents.starts_with("\x03\x02\x23\x07"); }

spirv::Words wordsIn(const std::string& contents) {
  spirv::Words words(contents.size() / sizeof(uint32_t));
  if (!words.empty()) std::memcpy(words.data(), contents.data(), words.size() * sizeof(uint32_t));
  return words;
}

// Only options that change the code, and none that names a file.
void addRecorded(const std::string& process, Strings& arguments) {
  constexpr std::array kSwitches{"auto-map-bindings", "auto-map-locations", "flatten-uniform-arrays",
                                 "hlsl-iomap",        "hlsl-offsets",       "invert-y",
                                 "keep-uncalled",     "no-storage-format",  "relaxed-errors"};
  constexpr std::array kWithWords{"resource-set-binding",  "shift-image-binding", "shift-sampler-binding",
                                  "shift-ssbo-binding",    "shift-uav-binding",   "shift-ubo-binding",
                                  "shift-texture-binding", "shift-UBO-binding",   "source-entrypoint"};
  const std::string name = process.substr(0, process.find(' '));
  const std::string rest = process.substr(std::min(name.size() + 1, process.size()));
  if (name == "define-macro" && !rest.empty()) arguments.push_back("-D" + rest);
  if (name == "undef-macro" && !rest.empty()) arguments.push_back("-U" + rest);
  if (std::ranges::count(kSwitches, name)) arguments.push_back("--" + name);
  Strings words;
  std::istringstream stream(rest);
  for (std::string word; stream >> word;) words.push_back(word);
  if (!std::ranges::count(kWithWords, name) || words.empty() || !std::ranges::all_of(words, isWord)) return;
  if (name == "source-entrypoint") words.resize(1);
  // A shift has a base and perhaps a set. glslang would take any other word for a file to compile.
  if (name.starts_with("shift-") && (words.size() > 2 || !std::ranges::all_of(words, isNumber))) return;
  arguments.push_back("--" + name);
  arguments.insert(arguments.end(), words.begin(), words.end());
}

Strings glslangArguments(const Source& source, const SourceFolder& folder, bool isHlsl, const model::ShaderStage& stage,
                         const std::string& output) {
  Strings arguments{folder.main(), "--quiet", "-I" + folder.searchPath()};
  if (isHlsl) arguments.emplace_back("-D");
  // A program that is written anew in the other language takes none of the old one's options.
  if (source.embedded.language != (isHlsl ? "glsl" : "hlsl"))
    for (const std::string& process : source.embedded.processes) addRecorded(process, arguments);
  arguments.insert(arguments.end(), {"-e", std::string(stage.entryPoint)});
  if (!isHlsl) arguments.insert(arguments.end(), {"--source-entrypoint", "main"});
  // glslc needs no such line, so its users' files have none.
  const std::string* main = source.text(source.main);
  if (!isHlsl && folder.hasIncludes() && main && main->find("_include") == std::string::npos)
    arguments.emplace_back("-P#extension GL_GOOGLE_include_directive : enable");
  arguments.insert(arguments.end(), {"-S", kStageWords.at(placeOf(stage)), "--target-env",
                                     text("vulkan1.{}", vulkanMinorFor(stage.code)), "--target-env",
                                     text("spirv1.{}", spirvMinorOf(stage.code)),
                                     source.embedded.nonSemantic && !isHlsl ? "-gVS" : "-g", "-o", output});
  return arguments;
}

Filtered runGlslang(const Strings& arguments, const Monitor& monitor) {
  for (const std::string& program : {installation::shaderCompiler().value_or("glslang"), {"glslangValidator"}}) {
    Command command{{program}};
    command.arguments.insert(command.arguments.end(), arguments.begin(), arguments.end());
    command.arguments.emplace_back("--error-column");
    try {
      Filtered made = runFilter(command, {}, kTimeLimit, monitor);
      // Older ones know no columns.
      if ((made.errors + made.output).find("--error-column") == std::string::npos) return made;
      command.arguments.pop_back();
      return runFilter(command, {}, kTimeLimit, monitor);
    } catch (const Error& error) {
      if (error.code() != ErrorCode::Io) throw;
    }
  }
  fail(ErrorCode::Io,
       "compiling needs glslang on PATH. It comes with the Vulkan SDK, and as the package glslang-tools");
}

Command externalCommand(const Source& source, const SourceFolder& folder, const model::ShaderStage& stage,
                        const std::string& output) {
  Command command;
  std::istringstream setting(environmentVariable(kCompilerVariable).value_or(""));
  for (std::string word; setting >> std::quoted(word);) command.arguments.push_back(word);
  if (command.arguments.empty())
    fail(ErrorCode::InvalidParams,
         "this shader needs a compiler of your own: set {} to a command such as `slangc {{input}} -o {{output}}`",
         kCompilerVariable);
  const std::array<std::pair<std::string_view, std::string>, 6> values{
      {{"{input}", folder.main()},
       {"{output}", output},
       {"{stage}", kStageWords.at(placeOf(stage))},
       {"{profile}", kProfiles.at(placeOf(stage))},
       {"{entry}", std::string(stage.entryPoint)},
       {"{folder}", source.onDisk ? source.onDisk->second.parent_path().string() : folder.searchPath()}}};
  for (std::string& argument : command.arguments)
    for (const auto& [key, value] : values)
      for (size_t at = 0; (at = argument.find(key, at)) != std::string::npos; at += value.size())
        argument.replace(at, key.size(), value);
  return command;
}

// "ERROR: FILE:2:14: words", "FILE:2:14: error: words" or "FILE(2): error 30015: words".
std::optional<protocol::EditDiagnostic> diagnosticIn(std::string_view line, const SourceFolder& folder) {
  std::string severity;
  const auto skip = [&] { line.remove_prefix(std::min(line.find_first_not_of(":(), "), line.size())); };
  const auto takeSeverity = [&] {
    for (const std::string_view word : {"ERROR", "WARNING", "fatal error", "error", "warning"}) {
      if (!severity.empty() || !line.starts_with(word) || line.find(':') == std::string_view::npos) continue;
      severity = std::tolower(word[0]) == 'w' ? "warning" : "error";
      line.remove_prefix(line.find(':'));
      skip();
    }
  };
  const auto takeNumber = [&]() -> std::optional<uint32_t> {
    uint32_t number = 0;
    const auto [end, problem] = std::from_chars(line.data(), line.data() + line.size(), number);
    if (problem != std::errc()) return std::nullopt;
    line.remove_prefix(end - line.data());
    skip();
    return number ? std::optional(number) : std::nullopt;
  };
  protocol::EditDiagnostic found;
  takeSeverity();
  const size_t end = line.find_first_of(":(", line.starts_with(folder.path()) ? folder.path().size() : 0);
  if (end != std::string_view::npos && end + 1 < line.size() && std::isdigit(uint8_t(line[end + 1]))) {
    found.file = folder.nameAt(line.substr(0, end)).value_or(std::string(line.substr(0, end)));
    line.remove_prefix(end + 1);
    found.line = takeNumber();
    found.column = takeNumber();
    takeSeverity();
  }
  const bool isTally = line.find("compilation terminated") != std::string_view::npos ||
                       line.find("No code generated") != std::string_view::npos;
  if (severity.empty() || isTally) return std::nullopt;
  if (line.starts_with("'' :")) line.remove_prefix(std::strlen("'' :"));
  skip();
  found.severity = severity;
  found.message = line.substr(0, std::min(line.find_last_not_of(' ') + 1, kLongestMessage));
  return found;
}

// The debugger shows the names that the user knows.
spirv::Words withOwnNames(const spirv::Words& code, const SourceFolder& folder) {
  std::optional<spirv::Module> module = spirv::Module::parse(code);
  if (!module) return code;
  for (spirv::Instruction& each : module->declarations) {
    std::optional<std::string> name = each.op == SpvOpString ? folder.nameAt(stringAt(each, 1)) : std::nullopt;
    if (!name) continue;
    const spirv::Words words = wordsIn(name->append(sizeof(uint32_t), '\0'));
    each.operands.resize(1);
    each.operands.insert(each.operands.end(), words.begin(), words.end());
  }
  return module->words();
}

Compiled runCompiler(const Source& source, const std::string& file, EditLanguage language,
                     const model::ShaderStage& stage, const Monitor& monitor) {
  if (!isWord(stage.entryPoint))
    return {{},
            {errorSaying(text("No compiler can be given the entry point \"{}\". Use assembly.", stage.entryPoint))}};
  const SourceFolder folder(source);
  if (const std::optional<std::string>& include = folder.strayInclude())
    return {{}, {errorSaying(text("The #include of \"{}\" leads out of the shader's files.", *include))}};
  if (!folder.holds(source.main))
    return {{}, {errorSaying(text("The trace does not embed {}, and it is not beside {}.", source.main, file))}};
  if (!folder.holds(file))
    return {{}, {errorSaying(text("No #include leads from {} to {}. Edit the whole shader.", source.main, file))}};
  const std::string output = folder.path() + "/out.spv";
  const Filtered made =
      language == EditLanguage::External
          ? runFilter(externalCommand(source, folder, stage, output), {}, kTimeLimit, monitor)
          : runGlslang(glslangArguments(source, folder, language == EditLanguage::Hlsl, stage, output), monitor);
  if (made.timedOut) return {{}, {errorSaying(text("The compiler did not finish in {} seconds.", kTimeLimit.count()))}};

  Compiled compiled;
  const std::string said = (isBinary(made.output) ? "" : made.output + "\n") + made.errors;
  for (const std::string_view line : linesIn(said))
    if (const auto found = diagnosticIn(line, folder); found && compiled.diagnostics.size() < kMostDiagnostics)
      compiled.diagnostics.push_back(*found);
  if (std::ranges::count(compiled.diagnostics, "error", &protocol::EditDiagnostic::severity)) {
    // glslang goes on to link what it could not compile.
    if (std::ranges::any_of(compiled.diagnostics,
                            [](const auto& each) { return each.line && each.severity == "error"; }))
      std::erase_if(compiled.diagnostics, [](const auto& each) { return each.message.starts_with("Linking "); });
    // At an error it drops the rest of the line or file, and then takes the next directive to be in mid-line.
    const auto first = std::ranges::find(compiled.diagnostics, "error", &protocol::EditDiagnostic::severity);
    const auto isFalse = [](const auto& each) {
      return each.message.find("directive cannot be preceded by another token") != std::string::npos;
    };
    if (const auto end = compiled.diagnostics.end(); first != end)
      compiled.diagnostics.erase(std::remove_if(first + 1, end, isFalse), end);
    if (!made.failure.empty()) return compiled;
    for (protocol::EditDiagnostic& each : compiled.diagnostics) each.severity = "warning";
  }
  if (!made.failure.empty()) {
    compiled.diagnostics.push_back(errorSaying(text("The compiler {}.", made.failure.substr(0, kLongestMessage))));
  } else if (const std::string code = std::filesystem::exists(output) ? readSourceFile(output) : made.output;
             isBinary(code)) {
    compiled.code = withOwnNames(wordsIn(code), folder);
  } else {
    compiled.diagnostics.push_back(errorSaying("The compiler wrote no SPIR-V, to {output} or to its standard output."));
  }
  return compiled;
}

void stripLines(spirv::Module& module) {
  module.stripNonSemantic();
  for (auto* part : {&module.declarations, &module.functions})
    std::erase_if(*part, [](const spirv::Instruction& each) {
      return each.op == SpvOpLine || each.op == SpvOpNoLine || each.op == SpvOpSource ||
             each.op == SpvOpSourceContinued;
    });
}

// Its lines would be those of a source that it no longer follows.
Compiled assemble(const std::string& listing, const std::string& file, const model::ShaderStage& stage) {
  const spirv::Assembled made = spirv::assemble(listing, stage.code[1]);
  std::optional<spirv::Module> module = spirv::Module::parse(made.code);
  if (!module) return {{}, {{"error", made.problem.substr(0, kLongestMessage), file, made.line, made.column}}};
  stripLines(*module);
  return {module->words()};
}

}  // namespace

uint32_t vulkanMinorFor(std::span<const uint32_t> code) { return std::array{0, 1, 1, 1, 1, 2, 3}[spirvMinorOf(code)]; }

bool isNamedFor(const std::string& file, const model::ShaderStage& stage) {
  const std::filesystem::path path = normalPath(file);
  const std::string extension = text(".{}", kStageWords.at(placeOf(stage)));
  return path.extension() == extension || path.stem().extension() == extension;
}

EditLanguage languageOf(const std::string& contents, const std::string& file, const Source& source) {
  const std::string extension = normalPath(file).extension();
  if (isBinary(contents) || extension == ".spv") return EditLanguage::Spirv;
  for (std::string_view line : linesIn(contents)) {
    line.remove_prefix(std::min(line.find_first_not_of(" \t"), line.size()));
    if (line.starts_with("OpCapability ") || line.starts_with("; SPIR-V")) return EditLanguage::Assembly;
  }
  if (extension == ".spvasm") return EditLanguage::Assembly;
  if (environmentVariable(kCompilerVariable)) return EditLanguage::External;
  const std::string& own = source.embedded.language;
  if (contents.find("#version") != std::string::npos || extension == ".glsl") return EditLanguage::Glsl;
  if (extension == ".hlsl" || own == "hlsl") return EditLanguage::Hlsl;
  const bool isForeign = extension == ".slang" || extension == ".wgsl" || own == "slang" || own == "wgsl";
  return isForeign ? EditLanguage::External : EditLanguage::Glsl;
}

Compiled compile(const Source& source, const std::string& file, EditLanguage language, const model::ShaderStage& stage,
                 const Monitor& monitor) {
  const std::string* contents = source.text(file);
  if (language == EditLanguage::Assembly && contents) return assemble(*contents, file, stage);
  if (language != EditLanguage::Spirv || !contents) return runCompiler(source, file, language, stage, monitor);
  if (isBinary(*contents) && contents->size() % sizeof(uint32_t) == 0 && contents->size() > 4 * kHeaderWords)
    return {wordsIn(*contents)};
  return {{}, {errorSaying("This is not a SPIR-V binary.")}};
}

// Ids differ with the debug information, so it goes by the instructions and the constants.
bool isSameProgram(std::span<const uint32_t> one, std::span<const uint32_t> other) {
  const auto outline = [](std::span<const uint32_t> code) {
    spirv::Words words;
    std::optional<spirv::Module> module = spirv::Module::parse(code);
    if (!module) return words;
    stripLines(*module);
    std::map<uint32_t, uint32_t> constants;
    for (const spirv::Instruction& each : module->declarations)
      if (each.op == SpvOpConstant) constants[each[1]] = each[2];
    for (const spirv::Instruction& each : module->functions) {
      words.push_back(each.op);
      const bool takesOnlyIds = each.op == SpvOpCompositeConstruct || (each.op >= SpvOpSNegate && each.op <= SpvOpNot);
      for (const uint32_t id : takesOnlyIds ? each.operands : spirv::Words())
        if (constants.contains(id)) words.push_back(constants[id]);
    }
    return words;
  };
  return outline(one) == outline(other);
}

}  // namespace vkscope::plugins::shaders
