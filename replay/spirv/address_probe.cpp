#include "replay/spirv/address_probe.h"

#include <algorithm>

#include "replay/spirv/emitter.h"
#include "replay/spirv/pointers.h"

namespace vkscope::spirv {
namespace {

constexpr uint32_t kEntryBytes = sizeof(AddressEntry);

// Defines `uvec2 rebase(uvec2 base, uvec2 address)`, which moves `base` by as much as the table moves `address`. The
// search is unrolled: that is faster, and some drivers stop a shader after so many turns of all its loops.
uint32_t defineRebase(Emitter& out, const AddressTable& table) {
  using Address = Emitter::Address;
  const uint32_t entryType = out.module.type(SpvOpTypeVector, {out.word, 4});
  return out.define(out.pair, {out.pair, out.pair}, [&](const Words& given) {
    const Address address = out.unpack(given[1]);
    Address at = out.constant(table.entries);
    for (uint64_t step = table.capacity / 2; step > 0; step /= 2) {
      const Address later = out.add(at, out.constant(step * kEntryBytes));
      at = out.select(out.isBelow(address, out.unpack(out.load(entryType, later, kEntryBytes))), at, later);
    }
    const uint32_t entry = out.load(entryType, at, kEntryBytes);
    const Address start = out.unpack(entry, 2);
    const uint32_t missed = out.isBelow(start, out.constant(1));
    const Address found = out.add(start, out.subtract(address, out.unpack(entry)));
    const Address live = out.select(missed, out.constant(table.nowhere), found);
    const uint32_t moved = out.pack(out.add(out.unpack(given[0]), out.subtract(live, address)));

    if (table.miss) {
      out.when(missed, [&] {
        const uint32_t logged = out.value(SpvOpCompositeConstruct, entryType, {given[1], out.pack(out.constant(1))});
        out.store(entryType, out.constant(table.miss), logged, kEntryBytes);
      });
    }
    return moved;
  });
}

// A matrix has its stride and order from the structure that it is in, so a pointer cannot just be cast. The start of
// its chain is moved, and the chain is followed again. The start itself may lie outside any buffer.
uint32_t translatePointer(Emitter& out, const PhysicalPointers& pointers, uint32_t rebase, uint32_t pointer) {
  // Longer than any compiler makes one. A malformed module may have a loop.
  constexpr size_t kLongestChain = 256;
  std::vector<const Instruction*> chain{pointers.definitionOf(pointer)};
  while (derivesPointer(chain.back()->op) && pointers.definitionOf((*chain.back())[2]) && chain.size() < kLongestChain)
    chain.push_back(pointers.definitionOf((*chain.back())[2]));

  const Instruction& start = *chain.back();
  const uint32_t base = out.value(SpvOpBitcast, out.pair, {start.result()});
  const uint32_t address = out.value(SpvOpBitcast, out.pair, {pointer});
  uint32_t moved =
      out.value(SpvOpBitcast, start.resultType(), {out.value(SpvOpFunctionCall, out.pair, {rebase, base, address})});
  for (size_t i = chain.size() - 1; i-- > 0;) {
    Words operands(chain[i]->operands.begin() + 2, chain[i]->operands.end());
    operands[0] = moved;
    moved = out.value(chain[i]->op, chain[i]->resultType(), operands);
  }
  return moved;
}

}  // namespace

bool translateAddresses(Module& module, const std::function<AddressTable()>& table) {
  const PhysicalPointers pointers(module);
  const auto convertsAddress = [](const Instruction& each) {
    return each.op == SpvOpConvertUToAccelerationStructureKHR && each.operands.size() == 3;
  };
  if (std::ranges::none_of(module.functions, [&](const Instruction& each) {
        return convertsAddress(each) || !pointers.dereferencesOf(each).empty();
      }))
    return false;

  Emitter out(module);
  const uint32_t rebase = defineRebase(out, table());
  for (Instruction instruction : module.functions) {
    for (const auto [operand, writes] : pointers.dereferencesOf(instruction))
      instruction.operands[operand] = translatePointer(out, pointers, rebase, instruction[operand]);
    if (convertsAddress(instruction)) {
      const uint32_t address = out.value(SpvOpBitcast, out.pair, {instruction[2]});
      instruction.operands[2] = out.value(SpvOpFunctionCall, out.pair, {rebase, address, address});
    }
    out.code.push_back(std::move(instruction));
  }
  module.functions = std::move(out.code);
  return true;
}

}  // namespace vkscope::spirv
