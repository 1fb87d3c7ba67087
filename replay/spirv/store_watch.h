// Tells, as a shader runs, whether an instruction writes to one chosen place.
#pragma once

#include <array>

#include "replay/spirv/emitter.h"
#include "replay/spirv/type_reader.h"

namespace vkscope::spirv {

struct WatchedPlace {
  enum class Kind : uint8_t { None, Bytes, Texel, Address };

  Kind kind = Kind::None;
  uint32_t set = 0;
  uint32_t binding = 0;
  uint32_t element = 0;
  uint64_t start = 0;  // From the descriptor's first byte, or the capture's address.
  uint32_t size = 0;
  std::array<uint32_t, 3> texel{};  // As the shader counts them; those that it does not give are zero.

  // What a probe reads as it runs, so that one serves all the places of a binding: the texel, or else the last byte.
  std::array<uint32_t, 3> position() const {
    const uint64_t last = start + size - 1;
    return kind == Kind::Texel ? texel : std::array{static_cast<uint32_t>(last), static_cast<uint32_t>(last >> 32), 0U};
  }

  auto operator<=>(const WatchedPlace&) const = default;
};

// It does not see a descriptor that is passed to a function, nor the store of a cooperative matrix.
class StoreWatch {
 public:
  // The module must outlive it, and must not be the one that is being written. `position` is the address of the
  // place's.
  StoreWatch(const Module& module, const Specialisation& specialisation, const WatchedPlace& place, uint64_t position);

  // Writes the test, for just before the instruction, and gives its result. Zero if that cannot write the place.
  uint32_t test(Emitter& out, const Instruction& instruction);

 private:
  uint32_t testBytes(Emitter& out, uint32_t pointer);
  uint32_t testAddress(Emitter& out, uint32_t pointer) const;
  uint32_t testTexel(Emitter& out, uint32_t image, uint32_t coordinates) const;
  // The variable that the pointer or image comes from, if it has the place's binding, and the indices into it.
  const Instruction* rootOf(uint32_t id, Words& indices) const;
  uint32_t asWord(Emitter& out, uint32_t value, const Instruction& type) const;
  uint32_t equals(Emitter& out, uint32_t value, uint32_t number) const;
  uint32_t loadPosition(Emitter& out, uint32_t part) const;

  const Types types_;
  ValueTypes table_;
  TypeReader reader_;
  WatchedPlace place_;
  uint64_t position_;
};

}  // namespace vkscope::spirv
