// Writes texels as an OpenEXR file, in the narrowest of its types that holds them.
#pragma once

#include <memory>

#include "replay/image/values.h"

namespace vkscope::image {

// Depth is the channel Z. An sRGB format's colour becomes linear light, which is what readers expect.
class ExrWriter {
 public:
  ExrWriter(const api::Format& format, uint32_t width, uint32_t height);
  ExrWriter(const ExrWriter&) = delete;
  ExrWriter& operator=(const ExrWriter&) = delete;
  ~ExrWriter();

  // The next rows, from the top.
  void add(const Values& rows);
  // Some integer or double did not fit a float.
  bool hasRounded() const { return rounded_; }
  Bytes finish();

 private:
  struct Output;

  const api::Format& format_;
  std::unique_ptr<Output> output_;
  bool rounded_ = false;
};

}  // namespace vkscope::image
