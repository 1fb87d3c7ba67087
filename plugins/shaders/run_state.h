// One invocation's steps, and what its variables hold as it goes through them.
#pragma once

#include "plugins/shaders/recording.h"
#include "plugins/shaders/value_tree.h"
#include "replay/spirv/step_reader.h"

namespace vkscope::plugins::shaders {

// Immutable once made. A place in it is a step that is about to run, or the number of steps for its end.
struct SteppedRun {
  // The variable that a site reads or writes.
  struct Root {
    uint32_t id = 0;
    std::string name;  // Empty when the value's own name begins with it, as for a member of a block with no name.
    spirv::TypeIndex type = ValueTree::kNoType;
    bool isLocal = true;
    // Of an argument that points into a variable of the caller's: that variable, and whether it is all of it.
    uint32_t passed = 0;
    bool isPassedWhole = false;
  };

  SteppedRun(std::shared_ptr<const Recording> whole, size_t run, const model::ShaderStage& stage);

  // The end has the last step's line and calls.
  const spirv::Step& stepAt(uint64_t place) const { return steps[std::min<uint64_t>(place, steps.size() - 1)]; }
  // Whether the step only finishes a line after a call has returned to it.
  bool resumes(uint64_t place) const;

  std::shared_ptr<const Recording> recording;
  size_t run;
  std::vector<spirv::Step> steps;  // Never empty.
  ValueShapes shapes;
  std::vector<Root> roots;                                      // Of each site.
  std::map<uint32_t, std::pair<uint32_t, uint32_t>> usedLines;  // The first and the last that name a local.
};

// The run must outlive it.
class RunState {
 public:
  struct Variable {
    std::string name;
    const ValueTree* value = nullptr;
  };

  explicit RunState(const SteppedRun& run) : run_(run) {}

  // Only forwards. The state has the step's arguments and what it reads, and not yet what it writes.
  void advanceTo(uint64_t place);

  const ValueShapes& shapes() const { return run_.shapes; }
  size_t frames() const { return frames_.size(); }
  // Frames count from the innermost. Of locals with one name, those that the line cannot mean are "name@LINE".
  std::vector<Variable> locals(size_t frame) const;
  std::vector<Variable> globals(bool written) const;
  // Null when nothing of it is known. "@name" is the global that a local hides.
  const ValueTree* find(size_t frame, const std::string& name) const;

 private:
  struct Kept {
    uint32_t id = 0;
    std::string name;
    ValueTree value;
    bool isWritten = false;
  };
  // With no source, a function has thousands.
  struct Scope {
    std::vector<Kept> kept;  // In the order in which they were first seen.
    std::multimap<std::string, size_t> byName;
  };
  struct Frame {
    uint64_t step = 0;
    Scope locals;
    std::map<uint32_t, const SteppedRun::Root*> pointers;  // By parameter.
  };

  std::pair<uint32_t, uint32_t> linesOf(const Kept& local) const;
  const Kept* localMeant(const Frame& frame, const std::string& name) const;
  void enter(const spirv::Step& step);
  void finish(const spirv::Step& step);
  void store(const spirv::StepValue& value, bool isWrite);
  void storeInCallers(uint32_t parameter, std::span<const std::string> path, const spirv::StepValue& value);

  const SteppedRun& run_;
  uint64_t place_ = 0;
  std::vector<Frame> frames_;  // Outermost first.
  Scope globals_;
};

}  // namespace vkscope::plugins::shaders
