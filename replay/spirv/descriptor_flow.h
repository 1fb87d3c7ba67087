// Follows the elements of a module's descriptor arrays from their variables to the instructions that use them.
#pragma once

#include <set>
#include <string>

#include "replay/spirv/types.h"

namespace vkscope::spirv {

using SetAndBinding = std::pair<uint32_t, uint32_t>;

// Of arrays of images and of buffers. The module and its types must outlive it, and must not change meanwhile.
class DescriptorFlow {
 public:
  // With `singles`, a descriptor that is in no array is followed too, as an element 0.
  DescriptorFlow(const Module& module, const Types& types, bool singles);

  // A variable that is no array counts as element 0 if it shares its binding with one that is.
  const std::map<uint32_t, SetAndBinding>& variables() const { return variables_; }
  // Every id that can be such an array (true), or one of its elements or a pointer into one (false).
  const std::map<uint32_t, bool>& carriers() const { return carriers_; }
  const Words& parametersOf(uint32_t function) const;

  struct Use {
    uint32_t carrier;
    bool reads;
    bool writes;
  };
  // To ask for an image's size or a buffer's length counts as a read.
  std::vector<Use> usesOf(const Instruction& instruction) const;

  // What the module does with a descriptor that cannot be followed, to come after "it"; else empty.
  const std::string& obstacle() const { return obstacle_; }

 private:
  void findVariables(const Module& module, bool singles);
  void follow(const Instruction& instruction);
  bool escapes(const Instruction& instruction) const;
  bool loadsHandle(const Instruction& instruction) const;

  const Types& types_;
  std::map<uint32_t, SetAndBinding> variables_;
  std::map<uint32_t, bool> carriers_;
  std::map<uint32_t, Words> parameters_;
  std::string obstacle_;
};

}  // namespace vkscope::spirv
