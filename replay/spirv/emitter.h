// Writes the instructions and functions of a probe.
#pragma once

#include <functional>

#include "replay/spirv/module.h"

namespace vkscope::spirv {

// Values and types are ids. An address is two 32-bit words, since not every device has 64-bit integers.
class Emitter {
 public:
  struct Address {
    uint32_t low;
    uint32_t high;
  };

  explicit Emitter(Module& module);

  uint32_t value(SpvOp op, uint32_t type, const Words& operands);
  void statement(SpvOp op, Words operands = {}) { code.push_back({op, std::move(operands)}); }

  // Adds a function to the module's `probes`. The body is given the parameters, and gives the result, or zero.
  uint32_t define(uint32_t resultType, const Words& parameterTypes, const std::function<uint32_t(const Words&)>& body);
  // Only inside `define`: to split one of the program's own blocks would break its phis and merges.
  void when(uint32_t condition, const std::function<void()>& body);

  Address constant(uint64_t number) { return {module.constant(uint32_t(number)), module.constant(number >> 32U)}; }
  Address unpack(uint32_t vector, uint32_t first = 0);
  uint32_t pack(Address address) { return value(SpvOpCompositeConstruct, pair, {address.low, address.high}); }
  Address add(Address a, Address b);
  Address subtract(Address a, Address b);
  // `start + index * stride`, where the product fits a word.
  Address element(uint64_t start, uint32_t index, uint32_t stride);
  uint32_t isBelow(Address a, Address b);
  Address select(uint32_t condition, Address a, Address b);

  // These give the module what it needs to follow addresses. Alignments are plain numbers.
  uint32_t load(uint32_t type, Address at, uint32_t alignment);
  void store(uint32_t type, Address at, uint32_t stored, uint32_t alignment);
  // A relaxed one on a word, such as OpAtomicIAdd. Gives what the word held.
  uint32_t atomic(SpvOp op, Address at, uint32_t operand);
  // Only inside `define`: adds a word to a 64-bit sum, with the atomics that every device has.
  void addToLong(Address sum, uint32_t amount);

  Module& module;
  const uint32_t word;
  const uint32_t pair;
  const uint32_t truth;
  // What has been written outside `define`. A probe copies the module's functions to it, with its own calls between.
  std::vector<Instruction> code;

 private:
  uint32_t oneIfBelow(uint32_t a, uint32_t b);
  uint32_t pointerTo(uint32_t type, Address at);
};

}  // namespace vkscope::spirv
