// What an editor shows of one stop: the call stack, and each frame's scopes and variables.
#pragma once

#include "backend/dap/link.h"

namespace vkscope::dap {

// The functions take a request's arguments and give its response's body. Ids are good for this stop alone.
class Inspection {
 public:
  // `firstLine` and `firstColumn` are what the editor counts from.
  Inspection(Link& link, const std::string& path, int firstLine, int firstColumn);

  Json stackTrace(const Json& arguments) const;
  Json scopes(const Json& arguments);
  Json variables(const Json& arguments);

 private:
  struct Frame {
    Json shown;
    std::string node;  // The path of the node whose variables it shows.
  };

  Json& addFrame(const std::string& name, const std::string& node, const protocol::StackFrame* source);
  // Zero for a value with nothing inside.
  size_t referenceTo(const Json& value);

  Link& link_;
  int firstLine_;
  int firstColumn_;
  std::vector<Frame> frames_;
  std::vector<Json> values_;
};

}  // namespace vkscope::dap
