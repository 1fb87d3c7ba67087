// The shaders of a trace that can be edited, their edits, and which of them a request is about.
#pragma once

#include <map>

#include "plugins/sdk/context.h"
#include "plugins/sdk/shader_names.h"
#include "plugins/shaders/edit/source.h"
#include "protocol/parts/shader_edit.h"

namespace vkscope::plugins::shaders {

// Each distinct code that some command runs, in the unedited trace.
struct Shaders {
  struct Shader {
    protocol::ShaderName name;
    model::ShaderStage stage;
    std::vector<std::string> users;
    Source source;
  };

  explicit Shaders(const model::Model& model);
  size_t placeOf(std::span<const uint32_t> code) const;

  std::vector<Shader> all;
};

struct Edit {
  Source source;
  protocol::EditLanguage language = protocol::EditLanguage::Glsl;
  spirv::Words code;
};
// By their places in Shaders. A session's own never change once it is current.
using Edits = std::map<size_t, Edit>;

inline bool isCompiled(protocol::EditLanguage language) {
  return language != protocol::EditLanguage::Assembly && language != protocol::EditLanguage::Spirv;
}

// Finds the shaders, and the files of theirs, that a request is about.
class Finder {
 public:
  using Targets = std::map<size_t, std::string>;

  Finder(Context& context, Session& session)
      : context_(context),
        original_(session.unedited()),
        shaders_(original_.state<Shaders>()),
        edits_(session.state<Edits>()) {}

  // What the next edit of it starts from.
  const Source& sourceOf(size_t shader) const;
  // Of a pipeline with several stages, the one that the file is for.
  size_t named(const std::string& name, const std::string& file = "") const;
  size_t at(const std::string& node, const std::optional<std::string>& stage, const std::string& file) const;
  // Those whose names end most like the path, among all shaders or in one.
  Targets withFile(const std::string& path, std::optional<size_t> only = {}) const;
  std::vector<std::string> files() const;
  Targets targetsOf(const protocol::EditShaderParams& params) const;

 private:
  // Null unless the file's extension tells just one.
  static const model::ShaderStage* stageFor(const std::string& file, const std::vector<model::ShaderStage>& stages);
  static bool endsWith(const std::string& path, const std::string& name);
  const std::string* textOf(const Targets::value_type& file) const;
  size_t withCode(const model::ShaderStage& stage, const std::string& title) const;

  Context& context_;
  Session& original_;
  const Shaders& shaders_;
  const Edits& edits_;
};

}  // namespace vkscope::plugins::shaders
