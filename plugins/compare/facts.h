// What a command runs with, as named values that hold no id, handle or address, so that two captures can be compared.
#pragma once

#include <memory>

#include "plugins/compare/given_data.h"
#include "protocol/parts/compare.h"
#include "replay/spirv/interface.h"

namespace vkscope::plugins::compare {

enum class Weight : uint8_t {
  Cause,
  Effect,  // It may only follow from another change, as a barrier does from a new pass.
  None,    // It only tells which resources are partners.
};

struct Fact {
  protocol::ComparedKind kind{};
  std::string name;
  std::string value;     // With a resource, the part of it: " +256".
  api::Id resource = 0;  // Compared through the partners of resources.
  Weight weight = Weight::Cause;
  std::string shader;       // The id of one whose code the value stands for.
  bool isOptional = false;  // It is a change even if the other side has no such fact.
  std::string place;        // With a name from a shader: where that shader finds it, whatever it is called.
};

// Facts that are set together. Commands that have the same ones share the block.
struct Block {
  std::string slot;  // It is compared with the other command's block of this slot.
  std::vector<Fact> facts;
  uint64_t hash = 0;       // Of its causes, with resources by what they are called or what they are.
  uint64_t resources = 0;  // Of those alone.
};

struct CommandFacts {
  std::vector<const Block*> blocks;  // The arguments come first.
  uint64_t shaders = 0;              // A hash of their code. Zero for none.
  bool lacksBindings = false;        // A shader's interface could not be read.
};

uint64_t hashOfText(std::string_view words);
uint64_t mix(uint64_t hash, uint64_t more);
// Without what counts frames or tells addresses: "Frame #" of "Frame 12".
std::string withoutNumbers(std::string_view label);
// "256×256 R8G8B8A8_UNORM, 9 mips", "4,096 bytes"
std::string describeShape(const model::Resource& resource);
// The buffer or acceleration structure that the number is an address in, and the offset.
std::optional<std::pair<api::Id, uint64_t>> findAddress(const state::Addresses& addresses, uint64_t number);

using Blocks = std::unordered_map<uint64_t, Block>;

// Goes forward through a trace. The blocks that it gives are kept in `blocks`.
class FactFinder {
 public:
  FactFinder(const model::Model& model, GivenData& data, Blocks& blocks);
  ~FactFinder();

  void beginStep(const model::Step& step);
  CommandFacts ofCommand(model::NodeIndex node);
  CommandFacts ofPass(model::NodeIndex node);
  // Of barriers, events and queries, which come `when` ("before it") a command or a pass.
  const Block* ofCalls(std::span<const model::NodeIndex> calls, const char* when);

 private:
  class Finder;
  std::unique_ptr<Finder> finder_;
};

}  // namespace vkscope::plugins::compare
