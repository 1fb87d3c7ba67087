// What an editor shows of one stop: the call stack, and each frame's scopes and variables.
#pragma once

#include "backend/dap/link.h"
#include "backend/dap/shader_sources.h"
#include "backend/dap/shader_stepper.h"

namespace vkscope::dap {

// What the editor said of itself.
struct Editor {
  int firstLine = 1;  // What it counts from.
  int firstColumn = 1;
  bool showsTypes = false;
};

// The functions take a request's arguments and give its response's body. Ids are good for this stop alone.
class Inspection {
 public:
  // The frames of a stop in a shader come before those of its command.
  Inspection(Link& link, const std::string& path, const Editor& editor,
             const std::optional<ShaderStepper::Stop>& shader, ShaderSources& sources);

  Json stackTrace(const Json& arguments) const;
  Json scopes(const Json& arguments);
  Json variables(const Json& arguments);
  Json evaluate(const Json& arguments);

 private:
  struct Frame {
    Json shown;
    std::string node;  // The path of the node whose variables it shows.
    std::optional<protocol::ListShaderVariablesParams> inShader;
  };
  using ShaderQuery = protocol::ListShaderVariablesParams;
  struct ShaderValue {
    ShaderQuery query;
    bool isPaged = false;
  };

  const Frame& frameWithId(size_t id) const;
  // The rows of each scope, by its name.
  Json scopesOf(const std::string& node);
  // `key` is for its value, which the protocol's messages name differently.
  Json describe(ShaderQuery query, const protocol::ShaderVariable& variable, const char* key);
  Json shaderVariables(ShaderValue parent, const Json& arguments);

  Json& addFrame(const std::string& name, const std::string& node, const protocol::StackFrame* source);
  // Zero for a value with nothing inside.
  size_t referenceTo(const Json& value);

  Link& link_;
  Editor editor_;
  std::vector<Frame> frames_;
  std::vector<std::variant<Json, ShaderValue>> values_;
};

}  // namespace vkscope::dap
