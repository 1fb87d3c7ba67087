#include "replay/image/exr.h"

#include <ImfChannelList.h>
#include <ImfFrameBuffer.h>
#include <ImfHeader.h>
#include <ImfOutputFile.h>
#include <ImfStdIO.h>
#include <half.h>

#include <bit>

#include "replay/image/srgb.h"

namespace vkscope::image {
namespace {

using api::Numeric;

Imf::PixelType typeOf(const api::Format& format) {
  const api::Component& leading = leadingComponent(format);
  if (isFloat(leading) && leading.bits <= 16) return Imf::HALF;
  return leading.numeric == Numeric::Uint && leading.bits <= 32 ? Imf::UINT : Imf::FLOAT;
}

std::string nameOf(char channel) { return {channel == 'D' ? 'Z' : channel}; }

}  // namespace

struct ExrWriter::Output {
  Imf::StdOSStream stream;
  std::optional<Imf::OutputFile> file;
};

ExrWriter::ExrWriter(const api::Format& format, uint32_t width, uint32_t height)
    : format_(format), output_(std::make_unique<Output>()) {
  Imf::Header header(static_cast<int>(width), static_cast<int>(height));
  for (const char channel : channelsOf(format)) header.channels().insert(nameOf(channel), Imf::Channel(typeOf(format)));
  output_->file.emplace(output_->stream, header);
}

ExrWriter::~ExrWriter() = default;

void ExrWriter::add(const Values& rows) {
  const std::string channels = channelsOf(format_);
  const Imf::PixelType type = typeOf(format_);
  const Numeric numeric = leadingComponent(format_).numeric;
  const bool isFraction = numeric == Numeric::Unorm || numeric == Numeric::Snorm || numeric == Numeric::Srgb;
  // A half takes the low bytes of its word.
  std::vector<uint32_t> words(rows.numbers.size());
  for (size_t index = 0; index < words.size(); ++index) {
    double value = rows.numbers[index];
    if (numeric == Numeric::Srgb && channels[index % channels.size()] != 'A') value = encodedToLight(value);
    const auto single = static_cast<float>(value);
    if (type == Imf::UINT) {
      words[index] = static_cast<uint32_t>(value);
    } else {
      words[index] = type == Imf::HALF ? Imath::half(single).bits() : std::bit_cast<uint32_t>(single);
      rounded_ = rounded_ || (!isFraction && !std::isnan(value) && single != value);
    }
  }

  Imf::OutputFile& file = output_->file.value();
  const size_t texelBytes = channels.size() * sizeof(uint32_t);
  Imf::FrameBuffer frame;
  for (size_t channel = 0; channel < channels.size(); ++channel)
    frame.insert(nameOf(channels[channel]),
                 Imf::Slice::Make(type, &words[channel], Imath::V2i(0, file.currentScanLine()), rows.width, rows.height,
                                  texelBytes, texelBytes * rows.width));
  file.setFrameBuffer(frame);
  file.writePixels(static_cast<int>(rows.height));
}

Bytes ExrWriter::finish() {
  output_->file.reset();
  const std::string bytes = output_->stream.str();
  return {bytes.begin(), bytes.end()};
}

}  // namespace vkscope::image
