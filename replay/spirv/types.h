// The types of a module's values, and how many bytes they span in a buffer.
#pragma once

#include <map>
#include <unordered_map>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// The module must outlive it, and must not change meanwhile.
class Types {
 public:
  explicit Types(const Module& module);

  // An OpNop for an id that nothing defines.
  const Instruction& definitionOf(uint32_t id) const;
  const Instruction& typeOf(uint32_t value) const { return definitionOf(definitionOf(value).resultType()); }
  // Its first operand.
  std::optional<uint32_t> decoration(uint32_t id, SpvDecoration which, uint32_t member = kWhole) const;

  // From the first byte that a load through the pointer reads to the last. Nothing when the module does not tell.
  std::optional<uint64_t> spanOf(uint32_t pointer) const;

 private:
  static constexpr uint32_t kWhole = UINT32_MAX;

  // A matrix has its layout from the member of a structure that it is, or is in.
  struct Member {
    uint32_t structure = 0;
    uint32_t index = 0;
  };

  Member memberAround(uint32_t pointer, uint32_t depth) const;
  // By the id of a structure. Without them, structures that each hold two of the last would take exponential time.
  using Spans = std::unordered_map<uint32_t, std::optional<uint64_t>>;
  std::optional<uint64_t> spanOf(const Instruction& type, Member member, uint32_t depth, Spans& known) const;

  std::unordered_map<uint32_t, const Instruction*> definitions_;
  std::map<std::tuple<uint32_t, uint32_t, uint32_t>, uint32_t> decorations_;  // By id, member and decoration.
};

}  // namespace vkscope::spirv
