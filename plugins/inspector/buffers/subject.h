// The buffer that a request is about, the moment, and the table that it is read as.
#pragma once

#include "plugins/inspector/buffers/grid.h"
#include "plugins/sdk/context.h"
#include "protocol/parts/buffers.h"

namespace vkscope::plugins::buffers {

// What can be refused is refused on construction, before any replay is spent.
struct Subject {
  Subject(Session& session, const std::string& resource, const std::optional<std::string>& at);
  void choose(const protocol::BufferView& view);

  // The parts of the range that nothing can have written by then, and whose contents the trace does not hold.
  state::RangeSet undefinedIn(state::Range range) const;

  Session& session;
  std::optional<model::NodeIndex> at;
  const model::Resource* buffer = nullptr;
  Grid grid;
  std::string typesName;              // Of the shader whose types the grid's pointers name.
  std::optional<std::string> chosen;  // The layout's title, where the view left the choice open.
};

// Rows and columns of a grid.
struct Block {
  uint64_t row = 0;
  uint64_t rows = 0;
  uint64_t column = 0;
  uint64_t columns = 0;
};

// The bytes of a block's cells and of little else, read from the device.
class BlockContents {
 public:
  BlockContents(const Subject& subject, const Block& block, const Monitor& monitor);

  // Of a cell in the block. Nothing when it is undefined.
  std::optional<spirv::Number> valueOf(const Cell& cell);

  std::vector<std::string> warnings;
  uint64_t passesRun = 0;

 private:
  std::vector<state::Range> parts_;  // Rising, and apart.
  std::vector<uint64_t> starts_;     // Of each, among the bytes.
  size_t last_ = 0;                  // The part of the last cell, which is most often the next one's too.
  Bytes bytes_;
  state::RangeSet undefined_;
};

}  // namespace vkscope::plugins::buffers
