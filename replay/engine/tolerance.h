// Judges stored contents on a device that is not the capture's, where a right replay need not give the same bytes.
#pragma once

#include "replay/model/access_table.h"

namespace vkscope::engine {

std::string toleranceText();

struct Closeness {
  double strain = 0;  // The share of the tolerance that the difference takes.
  std::string detail;

  bool isTolerable() const { return strain <= 1; }
};

// An image is judged as a picture, and so is a part of a buffer that was copied from one. The rest of a buffer is
// judged as 32-bit numbers.
class Tolerance {
 public:
  // The step is a check.
  Tolerance(const model::Model& model, const model::AccessTable& table, size_t step);

  bool holdsPicture() const { return !pictures_.empty(); }
  Closeness judge(ByteSpan expected, ByteSpan replayed) const;

 private:
  struct Picture {
    const api::Format* format;
    VkExtent3D extent;
    uint64_t offset;  // In the checked bytes.
    uint64_t rowPitch;
    uint64_t slicePitch;
  };

  // `range` is of that buffer, and begins at `offset` in the checked bytes.
  void findPictures(api::Id buffer, state::Range range, uint64_t offset, model::Position before, unsigned depth);
  template <class Copy>
  void addCopied(const Copy& copy, state::Range range, uint64_t offset);
  void add(const VkImageCreateInfo& image, const Picture& picture);

  const model::Model& model_;
  const model::AccessTable& table_;
  const api::TraceCheck& check_;
  std::vector<Picture> pictures_;
};

}  // namespace vkscope::engine
