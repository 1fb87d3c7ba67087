#include "replay/spirv/address_probe.h"

#include <algorithm>

#include "replay/spirv/pointers.h"

namespace vkscope::spirv {
namespace {

constexpr uint32_t kEntryBytes = sizeof(AddressEntry);

// Writes instructions. An address is two 32-bit words, since not every device has 64-bit integers.
class Emitter {
 public:
  struct Address {
    uint32_t low;
    uint32_t high;
  };

  explicit Emitter(Module& module)
      : module(module),
        word(module.type(SpvOpTypeInt, {32, 0})),
        pair(module.type(SpvOpTypeVector, {word, 2})),
        truth(module.type(SpvOpTypeBool)) {}

  uint32_t value(SpvOp op, uint32_t type, const Words& operands) {
    Instruction& added = code.emplace_back(Instruction{op, {type, module.newId()}});
    added.operands.insert(added.operands.end(), operands.begin(), operands.end());
    return added[1];
  }
  void statement(SpvOp op, Words operands = {}) { code.push_back({op, std::move(operands)}); }

  Address constant(uint64_t number) { return {module.constant(uint32_t(number)), module.constant(number >> 32U)}; }
  Address unpack(uint32_t vector, uint32_t first = 0) {
    return {value(SpvOpCompositeExtract, word, {vector, first}),
            value(SpvOpCompositeExtract, word, {vector, first + 1})};
  }
  uint32_t pack(Address address) { return value(SpvOpCompositeConstruct, pair, {address.low, address.high}); }

  Address add(Address a, Address b) {
    const uint32_t low = value(SpvOpIAdd, word, {a.low, b.low});
    return {low, value(SpvOpIAdd, word, {value(SpvOpIAdd, word, {a.high, b.high}), oneIfBelow(low, a.low)})};
  }
  Address subtract(Address a, Address b) {
    return {value(SpvOpISub, word, {a.low, b.low}),
            value(SpvOpISub, word, {value(SpvOpISub, word, {a.high, b.high}), oneIfBelow(a.low, b.low)})};
  }
  uint32_t isBelow(Address a, Address b) {
    return value(SpvOpSelect, truth,
                 {value(SpvOpIEqual, truth, {a.high, b.high}), value(SpvOpULessThan, truth, {a.low, b.low}),
                  value(SpvOpULessThan, truth, {a.high, b.high})});
  }
  Address select(uint32_t condition, Address a, Address b) {
    return {value(SpvOpSelect, word, {condition, a.low, b.low}), value(SpvOpSelect, word, {condition, a.high, b.high})};
  }

  Module& module;
  const uint32_t word;
  const uint32_t pair;
  const uint32_t truth;
  std::vector<Instruction> code;

 private:
  uint32_t oneIfBelow(uint32_t a, uint32_t b) {
    return value(SpvOpSelect, word, {value(SpvOpULessThan, truth, {a, b}), module.constant(1), module.constant(0)});
  }
};

// Defines `uvec2 rebase(uvec2 base, uvec2 address)`, which moves `base` by as much as the table moves `address`. The
// search is unrolled: that is faster, and some drivers stop a shader after so many turns of all its loops.
void defineRebase(Emitter& out, uint32_t function, const AddressTable& table) {
  using Address = Emitter::Address;
  Module& module = out.module;
  const uint32_t entryType = module.type(SpvOpTypeVector, {out.word, 4});
  const uint32_t pointerType = module.type(SpvOpTypePointer, {SpvStorageClassPhysicalStorageBuffer, entryType});
  const auto pointerTo = [&](Address at) { return out.value(SpvOpBitcast, pointerType, {out.pack(at)}); };
  const auto load = [&](Address at) {
    return out.value(SpvOpLoad, entryType, {pointerTo(at), SpvMemoryAccessAlignedMask, kEntryBytes});
  };

  out.statement(SpvOpFunction, {out.pair, function, SpvFunctionControlMaskNone,
                                module.type(SpvOpTypeFunction, {out.pair, out.pair, out.pair})});
  const uint32_t base = out.value(SpvOpFunctionParameter, out.pair, {});
  const uint32_t wanted = out.value(SpvOpFunctionParameter, out.pair, {});
  out.statement(SpvOpLabel, {module.newId()});
  const Address address = out.unpack(wanted);
  Address at = out.constant(table.entries);
  for (uint64_t step = table.capacity / 2; step > 0; step /= 2) {
    const Address later = out.add(at, out.constant(step * kEntryBytes));
    at = out.select(out.isBelow(address, out.unpack(load(later))), at, later);
  }
  const uint32_t entry = load(at);
  const Address start = out.unpack(entry, 2);
  const uint32_t missed = out.isBelow(start, out.constant(1));
  const Address found = out.add(start, out.subtract(address, out.unpack(entry)));
  const Address live = out.select(missed, out.constant(table.nowhere), found);
  const uint32_t moved = out.pack(out.add(out.unpack(base), out.subtract(live, address)));

  if (table.miss) {
    const uint32_t logging = module.newId();
    const uint32_t after = module.newId();
    out.statement(SpvOpSelectionMerge, {after, SpvSelectionControlMaskNone});
    out.statement(SpvOpBranchConditional, {missed, logging, after});
    out.statement(SpvOpLabel, {logging});
    const uint32_t logged = out.value(SpvOpCompositeConstruct, entryType, {wanted, out.pack(out.constant(1))});
    out.statement(SpvOpStore, {pointerTo(out.constant(table.miss)), logged, SpvMemoryAccessAlignedMask, kEntryBytes});
    out.statement(SpvOpBranch, {after});
    out.statement(SpvOpLabel, {after});
  }
  out.statement(SpvOpReturnValue, {moved});
  out.statement(SpvOpFunctionEnd);
}

bool derivesPointer(SpvOp op) {
  return op == SpvOpAccessChain || op == SpvOpInBoundsAccessChain || op == SpvOpPtrAccessChain ||
         op == SpvOpInBoundsPtrAccessChain || op == SpvOpCopyObject;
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
  const uint32_t rebase = module.newId();
  for (Instruction instruction : module.functions) {
    for (const auto [operand, writes] : pointers.dereferencesOf(instruction))
      instruction.operands[operand] = translatePointer(out, pointers, rebase, instruction[operand]);
    if (convertsAddress(instruction)) {
      const uint32_t address = out.value(SpvOpBitcast, out.pair, {instruction[2]});
      instruction.operands[2] = out.value(SpvOpFunctionCall, out.pair, {rebase, address, address});
    }
    out.code.push_back(std::move(instruction));
  }
  defineRebase(out, rebase, table());
  module.functions = std::move(out.code);

  // A module that only converts addresses to acceleration structures has none of this yet.
  const auto isCapability = [](const Instruction& each) {
    return each.op == SpvOpCapability && each[0] == SpvCapabilityPhysicalStorageBufferAddresses;
  };
  if (std::ranges::none_of(module.declarations, isCapability))
    module.declarations.insert(module.declarations.begin(),
                               {SpvOpCapability, {SpvCapabilityPhysicalStorageBufferAddresses}});
  module.requireExtension("SPV_KHR_physical_storage_buffer");
  for (Instruction& each : module.declarations)
    if (each.op == SpvOpMemoryModel) each.operands = {SpvAddressingModelPhysicalStorageBuffer64, each[1]};
  return true;
}

}  // namespace vkscope::spirv
