// What a probe begins with: the module as it was, the places for its own code, and short names for arithmetic on words.
#pragma once

#include <functional>
#include <map>

#include "replay/spirv/emitter.h"
#include "replay/spirv/types.h"

namespace vkscope::spirv {

// Values, types and variables are ids. The module must outlive it.
class Rewriter {
 public:
  explicit Rewriter(Module& module) : original_(module), out_(module) {}
  Rewriter(const Rewriter&) = delete;
  Rewriter& operator=(const Rewriter&) = delete;

  uint32_t number(size_t value);
  uint32_t compute(SpvOp op, uint32_t a, uint32_t b) { return out_.value(op, out_.word, {a, b}); }
  uint32_t test(SpvOp op, uint32_t a, uint32_t b) { return out_.value(op, out_.truth, {a, b}); }
  uint32_t choose(uint32_t condition, uint32_t a, uint32_t b) {
    return out_.value(SpvOpSelect, out_.word, {condition, a, b});
  }

  // A private variable. It has its first value also under another entry point that shares a function.
  uint32_t addWord(uint32_t first = 0);
  uint32_t get(uint32_t variable) { return out_.value(SpvOpLoad, out_.word, {variable}); }
  void set(uint32_t variable, uint32_t value) { out_.statement(SpvOpStore, {variable, value}); }

 protected:
  // Of an integer of any width, or a 32-bit float's bits.
  uint32_t asWord(uint32_t value, uint32_t type);
  // A function with no result, and then its arguments.
  void call(const Words& operands) { out_.value(SpvOpFunctionCall, nothing_, operands); }

  // Has `write` add code just before that one of the original's `functions`, after any that was added there earlier.
  void insertAt(size_t instruction, std::function<void()> write) { insertions_.emplace(instruction, std::move(write)); }
  void callAt(size_t instruction, const Words& operands);
  // Gives the module its functions again, with those insertions.
  void finish();

  const Module original_;
  const Types types_{original_};
  Emitter out_;
  const uint32_t nothing_ = out_.module.type(SpvOpTypeVoid);

 private:
  std::map<uint32_t, uint32_t> numbers_;
  std::multimap<size_t, std::function<void()>> insertions_;
};

}  // namespace vkscope::spirv
