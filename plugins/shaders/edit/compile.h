// Turns a user's text into SPIR-V that can stand for a shader of the trace.
#pragma once

#include "plugins/shaders/edit/source.h"
#include "protocol/parts/shader_edit.h"
#include "replay/base/monitor.h"
#include "replay/model/shader_stages.h"

namespace vkscope::plugins::shaders {

using Diagnostics = std::vector<protocol::EditDiagnostic>;

struct Compiled {
  spirv::Words code;  // Empty when it failed.
  Diagnostics diagnostics;
};

// The stage is the trace's own, whose entry point, SPIR-V version and options are kept. `file` must be one that the
// compiler reads. Fails with Io when there is no compiler to start, and with InvalidParams when none is configured.
Compiled compile(const Source& source, const std::string& file, protocol::EditLanguage language,
                 const model::ShaderStage& stage, const Monitor& monitor);

// Of a text, or of a binary.
protocol::EditLanguage languageOf(const std::string& contents, const std::string& file, const Source& source);

// Whether two modules do the same, but for their debug information.
bool isSameProgram(std::span<const uint32_t> one, std::span<const uint32_t> other);

// The least Vulkan 1.x that takes the module.
uint32_t vulkanMinorFor(std::span<const uint32_t> code);

inline protocol::EditDiagnostic errorSaying(std::string message) { return {"error", std::move(message)}; }
inline protocol::EditDiagnostic warningSaying(std::string message) { return {"warning", std::move(message)}; }

// As "a.frag" and "a.frag.spv" are for a fragment shader.
bool isNamedFor(const std::string& file, const model::ShaderStage& stage);

}  // namespace vkscope::plugins::shaders
