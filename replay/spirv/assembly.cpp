#include "replay/spirv/assembly.h"

#include <spirv-tools/libspirv.h>

#include <algorithm>
#include <array>
#include <memory>

namespace vkscope::spirv {
namespace {

template <class T>
using Owned = std::unique_ptr<T, void (*)(T*)>;

}  // namespace

Assembled assemble(std::string_view text, uint32_t version) {
  const Owned<spv_context_t> context(spvContextCreate(SPV_ENV_UNIVERSAL_1_6), spvContextDestroy);
  spv_binary made = nullptr;
  spv_diagnostic said = nullptr;
  const spv_result_t result = spvTextToBinary(context.get(), text.data(), text.size(), &made, &said);
  const Owned<spv_binary_t> binary(made, spvBinaryDestroy);
  const Owned<spv_diagnostic_t> diagnostic(said, spvDiagnosticDestroy);
  if (said) return {{}, said->error, uint32_t(said->position.line + 1), uint32_t(said->position.column + 1)};
  if (result != SPV_SUCCESS) return {.problem = "the assembler failed"};
  Words code(made->code, made->code + made->wordCount);
  code.at(1) = version;
  return {code};
}

std::optional<std::string> whyInvalid(const Words& code, uint32_t minor) {
  constexpr std::array kEnvironments{SPV_ENV_VULKAN_1_0, SPV_ENV_VULKAN_1_1_SPIRV_1_4, SPV_ENV_VULKAN_1_2,
                                     SPV_ENV_VULKAN_1_3};
  const Owned<spv_context_t> context(spvContextCreate(kEnvironments[std::min<size_t>(minor, kEnvironments.size() - 1)]),
                                     spvContextDestroy);
  const Owned<spv_validator_options_t> options(spvValidatorOptionsCreate(), spvValidatorOptionsDestroy);
  spvValidatorOptionsSetScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetWorkgroupScalarBlockLayout(options.get(), true);
  spvValidatorOptionsSetAllowLocalSizeId(options.get(), true);
  spv_const_binary_t binary{code.data(), code.size()};
  spv_diagnostic said = nullptr;
  const spv_result_t result = spvValidateWithOptions(context.get(), options.get(), &binary, &said);
  const Owned<spv_diagnostic_t> diagnostic(said, spvDiagnosticDestroy);
  if (result == SPV_SUCCESS) return std::nullopt;
  return said ? said->error : "it gives no reason";
}

}  // namespace vkscope::spirv
