// The adapter's place inside a shader, and the breakpoints in shaders' files.
#pragma once

#include "backend/dap/link.h"
#include "protocol/parts/shader_variables.h"

namespace vkscope::dap {

class ShaderStepper {
 public:
  struct Breakpoint {
    int id = 0;
    uint32_t line = 0;
    std::optional<std::string> condition;
    std::vector<protocol::ShaderBreakpointPlace> places;
  };
  struct Stop {
    protocol::ShaderChoice choice;
    protocol::ShaderStop at;
    std::vector<int> hits;  // Ids of breakpoints.
  };

  explicit ShaderStepper(Link& link) : link_(link) {}

  std::vector<Breakpoint> breakpoints;
  std::optional<Stop> stop;  // Nothing outside a shader.

  // At the first breakpoint that the invocation meets, else at its first step.
  void begin(const protocol::ShaderChoice& choice);
  // At the first step of a draw or a dispatch. False for another node, or, with the reason told, if it cannot be had.
  bool enter(const std::string& node);
  // False if the motion leaves the shader; `stop` then stays.
  bool move(protocol::Motion motion);
  // Runs the command's shaders that have breakpoints, forward or in reverse, until one stops. It passes over those up
  // to the shader `after`.
  bool breakInside(const std::string& node, protocol::Motion motion, const std::optional<std::string>& after);
  // After an edit, runs the stop's invocation again. It stops at the visit to `line`, of the stop's file, that is
  // nearest to the old step; with none, at that step.
  void rerun(uint32_t line);
  // They find the commands whose shaders have breakpoints.
  std::vector<protocol::Breakpoint> pipelines() const;
  void forgetTrace();

 private:
  Stop run(const protocol::ShaderChoice& choice, const std::string& shader, std::optional<uint64_t> from,
           protocol::Motion motion);
  void arrive(Stop reached);

  Link& link_;
  std::optional<Stop> last_;  // To come back to the same invocation.
};

}  // namespace vkscope::dap
