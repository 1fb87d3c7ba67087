// Compares replayed bytes with one of the trace's checks.
#pragma once

#include "replay/model/model.h"

namespace vkscope::engine {

// A check with a content is compared byte by byte, and one with only hashes block by block.
class Comparison {
 public:
  Comparison(const model::Model& model, const api::TraceCheck& check, ByteSpan replayed);

  bool isEqual() const { return differing_ == 0; }
  // Leaves out the bytes or blocks that came out otherwise in another replay, and gives how many bytes that was.
  uint64_t leaveOut(ByteSpan replayed, ByteSpan otherReplay);
  // "12 of 4096 bytes differ, the first at offset 16"
  std::string describe() const;

 private:
  const model::Resource& resource_;
  const api::TraceCheck& check_;
  uint64_t unit_;
  std::vector<bool> differs_;  // By unit; empty when all are equal.
  uint64_t differing_ = 0;
};

}  // namespace vkscope::engine
