// Decodes texels by their format's row in the table, with no code for any one format but the shared exponent.
#include <algorithm>
#include <bit>

#include "replay/api/formats.h"
#include "replay/base/error.h"
#include "replay/image/picture.h"
#include "replay/image/srgb.h"
#include "replay/image/values.h"

namespace vkscope::image {
namespace {

using api::Numeric;

// Where a component lies in a block of texels.
struct Field {
  api::Component component;
  unsigned firstBit = 0;
};

std::vector<Field> fieldsOf(const api::Format& format) {
  // R10X6 and its kin keep each component at the top of a word of its own.
  const bool wordEach = format.packedBits == 16 && format.blockBytes == 2 * format.components.size();
  unsigned bitsLeft = 0;
  for (const api::Component& component : format.components) bitsLeft += component.bits;

  std::vector<Field> fields;
  unsigned bitsPassed = 0;
  for (const api::Component& component : format.components) {
    bitsLeft -= component.bits;
    if (wordEach)
      fields.push_back({component, 16 * unsigned(fields.size() + 1) - component.bits});
    else
      fields.push_back({component, format.packedBits ? bitsLeft : bitsPassed});
    bitsPassed += component.bits;
  }
  return fields;
}

uint64_t readBits(const uint8_t* block, unsigned first, unsigned count) {
  uint64_t word = 0;
  for (unsigned byte = (first + count + 7) / 8; byte-- > first / 8;) word = word << 8 | block[byte];
  return word >> first % 8 & UINT64_MAX >> (64 - count);
}

int64_t extendSign(uint64_t value, unsigned bits) { return int64_t(value << (64 - bits)) >> (64 - bits); }

// The floats of 10, 11 and 16 bits all have five bits of exponent.
double smallFloat(uint64_t value, int mantissaBits) {
  const auto mantissa = double(value & ((1U << mantissaBits) - 1));
  const int exponent = int(value >> mantissaBits & 31);
  if (exponent == 31) return mantissa == 0 ? INFINITY : NAN;
  if (exponent == 0) return std::ldexp(mantissa, -14 - mantissaBits);
  return std::ldexp(1 + std::ldexp(mantissa, -mantissaBits), exponent - 15);
}

double floatValue(uint64_t value, const api::Component& component) {
  if (component.numeric == Numeric::Ufloat) return smallFloat(value, component.bits - 5);
  if (component.bits == 16) return (value >> 15 ? -1 : 1) * smallFloat(value, 10);
  return component.bits == 32 ? std::bit_cast<float>(uint32_t(value)) : std::bit_cast<double>(value);
}

double sharedExponentValue(uint64_t mantissa, const uint8_t* block) {
  return std::ldexp(double(mantissa), int(readBits(block, 27, 5)) - 15 - 9);
}

// As `texelAt` gives it, but for the shared exponent.
double valueOf(uint64_t bits, const api::Component& component) {
  const double steps = std::ldexp(1, component.bits);
  switch (component.numeric) {
    case Numeric::Unorm:
    case Numeric::Srgb: return double(bits) / (steps - 1);
    case Numeric::Snorm: return std::max(-1.0, double(extendSign(bits, component.bits)) / (steps / 2 - 1));
    case Numeric::Sscaled:
    case Numeric::Sint: return double(extendSign(bits, component.bits));
    case Numeric::Ufloat:
    case Numeric::Sfloat: return floatValue(bits, component);
    default: return double(bits);
  }
}

// Shades one component of every block. A narrow one has fewer values than an image has texels, so each is shaded once.
Bytes shadeAll(const api::Format& format, const Field& field, ByteSpan texels, const std::optional<Range>& wanted) {
  const api::Component& component = field.component;
  const Range range = wanted && component.name != 'A' ? *wanted : ownRange(component);
  const auto toByte = isFloat(component) && component.name != 'A' && component.name != 'D' ? lightToByte : unitToByte;
  const auto shade = [&](double value) { return toByte((value - range.low) / (range.high - range.low)); };
  const bool sharedExponent = format.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32;
  Bytes table(component.bits <= 16 && !sharedExponent ? size_t{1} << component.bits : 0);
  for (size_t bits = 0; bits < table.size(); ++bits) table[bits] = shade(valueOf(bits, component));

  Bytes shades(texels.size() / format.blockBytes);
  for (size_t index = 0; index < shades.size(); ++index) {
    const uint8_t* block = &texels[index * format.blockBytes];
    const uint64_t bits = readBits(block, field.firstBit, component.bits);
    if (sharedExponent)
      shades[index] = shade(sharedExponentValue(bits, block));
    else
      shades[index] = table.empty() ? shade(valueOf(bits, component)) : table[bits];
  }
  return shades;
}

// A component's first and last byte in a pixel.
std::pair<size_t, size_t> bytesFor(const api::Format& format, char name) {
  const size_t channel = std::string_view("RGBA").find(name);
  if (format.components.size() == 1 || channel == std::string_view::npos) return {0, 2};
  return {channel, channel};
}

const api::Format& showable(VkFormat wanted) {
  const api::Format* format = api::findFormat(wanted);
  if (!format) fail(ErrorCode::Unsupported, "cannot show format {}, which this build does not know", int(wanted));
  const auto refuse = [&](const char* reason) {
    fail(ErrorCode::Unsupported, "cannot show {} as a picture: {}", format->name, reason);
  };
  if (format->compressed) refuse("it is compressed");
  if (!std::has_single_bit(api::aspectsOf(wanted))) refuse("its aspects must be shown one at a time");
  for (const api::Component& component : format->components)
    if (component.numeric == Numeric::Other) refuse("its kind of number is a vendor's own");
  return *format;
}

void requireSize(const api::Format& layout, VkExtent3D extent, ByteSpan texels) {
  const uint32_t blockWidth = layout.blockExtent.width;
  const uint64_t rows = uint64_t{extent.height} * extent.depth;
  const uint64_t rowBytes = uint64_t{extent.width} / blockWidth * layout.blockBytes;
  // Dividing, since the product of an untrusted extent can overflow.
  if (rows == 0 || rows > UINT32_MAX || rowBytes == 0 || extent.width % blockWidth != 0 ||
      texels.size() % rowBytes != 0 || texels.size() / rowBytes != rows)
    fail(ErrorCode::BadTrace, "{} cannot hold an image of {}x{}x{} in {}", counted(texels.size(), "byte"), extent.width,
         extent.height, extent.depth, layout.name);
}

Texel::Channel channelOf(const api::Format& format, const Field& field, const uint8_t* block) {
  const api::Component& component = field.component;
  const uint64_t bits = readBits(block, field.firstBit, component.bits);
  if (format.format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32) return {component.name, sharedExponentValue(bits, block)};
  switch (component.numeric) {
    case Numeric::Sscaled:
    case Numeric::Sint: return {component.name, extendSign(bits, component.bits)};
    case Numeric::Uscaled:
    case Numeric::Uint: return {component.name, bits};
    default: return {component.name, valueOf(bits, component)};
  }
}

}  // namespace

Texel texelAt(VkFormat format, VkExtent3D extent, ByteSpan texels, uint32_t x, uint32_t y) {
  const api::Format& layout = showable(format);
  requireSize(layout, extent, texels);
  const uint32_t blockWidth = layout.blockExtent.width;
  const uint64_t block = (uint64_t{y} * extent.width + x) / blockWidth;
  Texel texel{.bytes = texels.subspan(block * layout.blockBytes, layout.blockBytes)};
  const std::vector<Field> fields = fieldsOf(layout);
  for (const char name : std::string_view("RGBADS")) {
    // The second G of a 4:2:2 block is for its right-hand pixel.
    const Field* chosen = nullptr;
    for (const Field& field : fields)
      if (field.component.name == name && (!chosen || x % blockWidth != 0)) chosen = &field;
    if (chosen) texel.channels.push_back(channelOf(layout, *chosen, texel.bytes.data()));
  }
  return texel;
}

std::vector<double> componentOf(VkFormat format, VkExtent3D extent, ByteSpan texels, size_t index) {
  const api::Format& layout = showable(format);
  requireSize(layout, extent, texels);
  const auto [component, firstBit] = fieldsOf(layout).at(index);
  std::vector<double> values(texels.size() / layout.blockBytes);
  for (size_t place = 0; place < values.size(); ++place) {
    const uint8_t* block = &texels[place * layout.blockBytes];
    const uint64_t bits = readBits(block, firstBit, component.bits);
    values[place] =
        format == VK_FORMAT_E5B9G9R9_UFLOAT_PACK32 ? sharedExponentValue(bits, block) : valueOf(bits, component);
  }
  return values;
}

Values valuesOf(VkFormat format, VkExtent2D extent, ByteSpan texels) {
  const api::Format& layout = showable(format);
  const std::string names = channelsOf(layout);
  const size_t blockWidth = layout.blockExtent.width;
  Values values{extent.width, extent.height, names.size(), {}};
  std::string seen;
  for (const api::Component& component : layout.components) {
    const std::vector<double> blocks = componentOf(format, {extent.width, extent.height, 1}, texels, seen.size());
    values.numbers.resize(blocks.size() * blockWidth * names.size());
    // The second G of a 4:2:2 block is for its right-hand pixel.
    const size_t firstPixel = std::ranges::count(seen, component.name);
    const size_t channel = names.find(component.name);
    seen += component.name;
    for (size_t block = 0; block < blocks.size(); ++block)
      for (size_t pixel = firstPixel; pixel < blockWidth; ++pixel)
        values.numbers[(block * blockWidth + pixel) * names.size() + channel] = blocks[block];
  }
  return values;
}

Range fittingRange(VkFormat format, VkExtent3D extent, ByteSpan texels) {
  const api::Format& layout = showable(format);
  requireSize(layout, extent, texels);
  const auto [component, firstBit] = fieldsOf(layout).front();
  if (component.name != 'D' && component.name != 'S') return ownRange(component);
  Range held{component.name == 'S' ? 0 : INFINITY, -INFINITY};
  for (size_t offset = 0; offset < texels.size(); offset += layout.blockBytes) {
    const double value = valueOf(readBits(&texels[offset], firstBit, component.bits), component);
    if (!std::isfinite(value) || (component.name == 'D' && (value == 0 || value == 1))) continue;
    held = {std::min(held.low, value), std::max(held.high, value)};
  }
  return held.low < held.high ? held : ownRange(component);
}

Picture toPicture(VkFormat format, VkExtent3D extent, ByteSpan texels, const std::optional<Range>& range) {
  const api::Format& layout = showable(format);
  requireSize(layout, extent, texels);
  const uint32_t blockWidth = layout.blockExtent.width;
  const uint64_t rows = uint64_t{extent.height} * extent.depth;
  Picture picture{extent.width, uint32_t(rows), Bytes(rows * extent.width * 4)};
  makeOpaque(picture);
  // A 4:2:2 block is two pixels and lists G twice: the second is for the right-hand pixel.
  std::string seen;
  for (const Field& field : fieldsOf(layout)) {
    const size_t firstPixel = std::ranges::count(seen, field.component.name);
    seen += field.component.name;
    const auto [first, last] = bytesFor(layout, field.component.name);
    const Bytes shades = shadeAll(layout, field, texels, range);
    for (size_t block = 0; block < shades.size(); ++block)
      for (size_t pixel = firstPixel; pixel < blockWidth; ++pixel)
        for (size_t channel = first; channel <= last; ++channel)
          picture.rgba[(block * blockWidth + pixel) * 4 + channel] = shades[block];
  }
  return picture;
}

}  // namespace vkscope::image
