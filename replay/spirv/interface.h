// An entry point's parameters, inputs, outputs and specialisation constants, with their names and types.
#pragma once

#include <map>

#include "replay/spirv/module.h"
#include "replay/spirv/value_type.h"

namespace vkscope::spirv {

// The bytes that a pipeline gives each constant id, as a little-endian number.
using Specialisation = std::map<uint32_t, uint64_t>;

struct Interface {
  struct Parameter {
    enum class Kind : uint8_t { UniformBlock, StorageBlock, Opaque };

    uint32_t variable = 0;  // Its id in the module.
    std::string name;       // The variable's, else its block's. Empty when the module has no names.
    uint32_t set = 0;
    uint32_t binding = 0;
    Kind kind = Kind::Opaque;
    TypeIndex type = 0;                 // Of one descriptor.
    std::optional<uint64_t> count = 1;  // Of descriptors. Nothing for an array of no fixed length.
    bool used = false;                  // The entry point's code names it.
  };
  struct PushConstants {
    uint32_t variable = 0;
    std::string name;
    TypeIndex type = 0;  // Its members' offsets count from the start of all push constants.
  };
  // An input or an output. Each member of a block is one of its own.
  struct Varying {
    uint32_t variable = 0;
    std::optional<uint32_t> member;
    std::string name;  // "uv", "block.member", "gl_Position". Empty when the module has no names.
    std::optional<uint32_t> location;
    uint32_t component = 0;
    std::optional<SpvBuiltIn> builtIn;
    TypeIndex type = 0;    // Tightly packed. Without the outer array of one that is `arrayed`.
    bool arrayed = false;  // By vertex or primitive, as in tessellation, geometry and mesh stages.
    bool perPrimitive = false;
    bool perPatch = false;
  };
  struct Constant {
    uint32_t id = 0;  // The constant id that a pipeline names.
    std::string name;
    Scalar scalar = Scalar::Uint32;
    Number byDefault;
    Number value;
    bool specialised = false;
  };

  ValueTypes types;
  // By set and binding, where several may share one. Unused ones are listed too.
  std::vector<Parameter> parameters;
  std::optional<PushConstants> pushConstants;
  std::vector<Varying> inputs;  // By location, then the built-ins.
  std::vector<Varying> outputs;
  std::vector<Constant> constants;  // By id.
};

// How many locations an input or an output of this type takes.
uint32_t locationsOf(const ValueTypes& types, TypeIndex index);

// Nothing when the module has no such entry point. A type that is malformed is opaque.
std::optional<Interface> reflectInterface(const Module& module, SpvExecutionModel model, std::string_view entryPoint,
                                          const Specialisation& specialisation = {});

}  // namespace vkscope::spirv
