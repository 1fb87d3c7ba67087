// The places where a shader is made to log its run, and what each logs. The probe and the reader of its log share them.
#pragma once

#include "replay/spirv/control_flow.h"
#include "replay/spirv/debug_info.h"
#include "replay/spirv/interface.h"
#include "replay/spirv/source_map.h"

namespace vkscope::spirv {

// A value of the shader's. In the log each of its numbers is a word, or two for 64 bits; narrow ones are widened.
struct LoggedValue {
  uint32_t id = 0;  // Zero for none.
  uint32_t typeId = 0;
  TypeIndex type = 0;
  uint32_t words = 0;
  bool isPointed = false;  // `id` is a pointer to it.
};

struct StepSite {
  enum class Kind : uint8_t { Line, Loop, LoopEnd, Argument, Call, Return, Discard, Read, Write };
  // The name of what is read or written is its parts in a row: each one's text, then its index in brackets.
  struct Part {
    std::string text;
    LoggedValue index;
  };

  Kind kind = Kind::Line;
  size_t instruction = 0;  // In the module's `functions`.
  size_t before = 0;       // The instruction that its code comes before.
  size_t subject = 0;      // The function that is called, or a loop's merge block.
  std::vector<Part> name;
  LoggedValue value;

  // The indices, then the value, as they follow the site's number in the log.
  std::vector<LoggedValue> logged() const;
};

// Of all that one entry point can reach. With source lines, it logs what the source names; without, every result.
struct StepSites {
  // A larger value is not logged. A site passes its words to a function, which may have 255 parameters.
  static constexpr uint32_t kMostWords = 128;

  // For its data flow, a run logs a Line for each block, whose subject it is, and a Read for each of `flowOperandsOf`.
  enum class Purpose : uint8_t { Steps, Flow };

  StepSites(const Module& module, size_t entry, const Specialisation& specialisation, Purpose purpose = Purpose::Steps);

  ControlFlow flow;
  size_t entry;
  std::optional<SourceMap> source;
  InlinedCalls inlined;
  ValueTypes types;
  std::vector<StepSite> sites;  // In the order of their `before`.
};

}  // namespace vkscope::spirv
