// What one invocation has read from outside itself and written anywhere, while its run is followed for a slice.
#pragma once

#include <map>

#include "replay/spirv/shapes.h"
#include "replay/spirv/slice.h"

namespace vkscope::spirv {

// Where a pointer leads, or which descriptor an image came from.
struct MemoryPlace {
  uint32_t variable = 0;  // Zero behind an address, which is then the offset.
  uint32_t storage = 0;
  uint32_t element = 0;  // Of an array of descriptors.
  uint64_t offset = 0;
  Shape shape;
  Shape whole;                     // Of the variable.
  bool choosesDescriptor = false;  // Its next index does.
  std::optional<TexelRequest> texel;
};

// All that it is given must outlive it.
class RunMemory {
 public:
  using Node = Dependences::Node;
  using Nodes = std::vector<Node>;

  RunMemory(const Types& types, const ValueTypes& table, Dependences& graph)
      : types_(types), table_(table), graph_(graph) {}

  const std::vector<Leaf>& leaves(Shape shape);
  std::optional<BoundAt> descriptorOf(const MemoryPlace& place) const;

  // What an instruction calls the place, and the numbers that were logged there.
  struct Sighting {
    size_t instruction = 0;
    std::string name;
    std::vector<Number> numbers;
  };
  // A node for each leaf, or for each of a texel's four channels. A shared place gives a new input even if this
  // invocation has written it.
  Nodes read(const MemoryPlace& place, Sighting seen, bool isShared = false);
  void write(const MemoryPlace& place, const Nodes& nodes, Sighting seen);
  // Makes all that has been written within the place depend on the node too.
  void taint(const MemoryPlace& place, Node node);
  void forgetVariable(uint32_t variable);
  // After a barrier, others may have written over what this invocation put in shared memory, buffers and images.
  void passBarrier();

  // A node that stands for something which cannot be followed.
  Node doubt(const std::string& words);
  Slice slice(const SliceTarget& target);

 private:
  using Key = std::tuple<uint32_t, uint32_t, uint64_t>;  // Variable, element and offset.
  struct Cell {
    Node node = 0;
    uint32_t write = 0;  // From 1. Zero in the invocation's own variables.
    uint32_t leaf = 0;
  };
  struct Access {
    MemoryPlace place;
    Sighting seen;
    Nodes sources;  // Of a read; zero for what the invocation had written itself.
  };

  std::vector<Key> keysOf(const MemoryPlace& place);
  // The location and the component of the number at that offset in an input or an output.
  std::optional<std::pair<uint32_t, uint32_t>> slotOf(const MemoryPlace& place, uint64_t offset);
  bool isWanted(const SliceTarget& target, const Cell& cell);
  SliceInput::Kind kindOf(const MemoryPlace& place) const;
  void addInputs(const Access& read, std::span<const Influence> influences, std::vector<SliceInput>& inputs);

  const Types& types_;
  const ValueTypes& table_;
  Dependences& graph_;
  std::map<Shape, std::vector<Leaf>> leaves_;
  std::map<Key, Cell> cells_;
  std::set<uint32_t> shared_;
  std::vector<Access> reads_;
  std::vector<Access> writes_;
  size_t writesBeforeBarrier_ = 0;
  std::map<std::string, Node> doubts_;
};

}  // namespace vkscope::spirv
