#include "replay/engine/tolerance.h"

#include <algorithm>
#include <bit>
#include <cmath>

#include "replay/api/structures.h"
#include "replay/image/likeness.h"
#include "replay/image/picture.h"

namespace vkscope::engine {
namespace {

using api::idOf;
using image::Likeness;

constexpr double kMostFloatError = 0.001;
constexpr double kMostHalfError = 0.004;
// How many copies between buffers a picture is followed back through.
constexpr unsigned kLongestCopyChain = 3;

// Nothing says what a buffer's words are. Counts, indices and packed colours lie outside these sizes as floats.
bool looksLikeFloat(float value) {
  return std::bit_cast<uint32_t>(value) << 1 == 0 || (std::abs(value) > 1e-20F && std::abs(value) < 1e12F);
}

float floatAt(ByteSpan bytes, size_t offset) {
  float value = 0;
  std::memcpy(&value, &bytes[offset], sizeof value);
  return value;
}

float medianSize(ByteSpan bytes, size_t first) {
  std::vector<float> sizes;
  for (size_t offset = first; offset + sizeof(float) <= bytes.size(); offset += sizeof(float))
    if (const float value = floatAt(bytes, offset); value != 0 && looksLikeFloat(value))
      sizes.push_back(std::abs(value));
  if (sizes.empty()) return 0;
  std::ranges::nth_element(sizes, sizes.begin() + (sizes.size() / 2));
  return sizes[sizes.size() / 2];
}

double halfAt(ByteSpan bytes, size_t offset) {
  return std::get<double>(
      image::texelAt(VK_FORMAT_R16_SFLOAT, {1, 1, 1}, bytes.subspan(offset, 2), 0, 0).channels[0].value);
}

// The low half of a float is noise, whose exponent as a half is seldom near that of the high half.
bool looksLikeHalves(ByteSpan bytes, size_t first) {
  constexpr size_t kEnough = 8;
  constexpr int kNear = 5;
  size_t pairs = 0;
  size_t near = 0;
  for (size_t at = first; at + sizeof(float) <= bytes.size(); at += sizeof(float)) {
    if (bytes[at + 1] == 0 || bytes[at + 3] == 0) continue;
    ++pairs;
    near += std::abs((bytes[at + 1] >> 2 & 31) - (bytes[at + 3] >> 2 & 31)) <= kNear ? 1 : 0;
  }
  return pairs >= kEnough && near * 5 >= pairs * 4;
}

Closeness judgeHalves(ByteSpan expected, ByteSpan replayed, uint64_t start) {
  constexpr size_t kSamples = 1024;
  std::vector<double> sizes;
  for (size_t at = 0; at < expected.size(); at += 2 * ((expected.size() / 2 / kSamples) + 1))
    if (const double value = halfAt(expected, at); value != 0 && std::isfinite(value)) sizes.push_back(std::abs(value));
  std::ranges::sort(sizes);
  const double median = sizes.empty() ? 0 : sizes[sizes.size() / 2];
  Closeness worst;
  for (size_t at = 0; at < expected.size() && worst.isTolerable(); at += 2) {
    if (expected[at] == replayed[at] && expected[at + 1] == replayed[at + 1]) continue;
    const double wanted = halfAt(expected, at);
    const double found = halfAt(replayed, at);
    const double error = wanted == found ? 0 : std::abs(wanted - found) / std::max(std::abs(wanted), median);
    const double strain = std::isnan(error) ? INFINITY : error / kMostHalfError;
    if (strain >= worst.strain)
      worst = {strain, text("as a half float, offset {} holds {} for {}", start + at, found, wanted)};
  }
  return worst;
}

// A sum that should be zero is off by a share of its terms, for which the median stands.
Closeness judgeNumbers(ByteSpan expected, ByteSpan replayed, uint64_t start, bool mayBeFloats) {
  const size_t first = -start % sizeof(float);
  if (mayBeFloats && start % 2 == 0 && expected.size() % 2 == 0 && looksLikeHalves(expected, first))
    return judgeHalves(expected, replayed, start);
  const float median = medianSize(expected, first);
  Closeness worst;
  for (size_t i = 0; i < expected.size(); ++i) {
    if (expected[i] == replayed[i]) continue;
    const size_t word = i - ((start + i) % sizeof(float));
    const bool whole = mayBeFloats && i >= first && word + sizeof(float) <= expected.size();
    const float wanted = whole ? floatAt(expected, word) : NAN;
    const float found = whole ? floatAt(replayed, word) : NAN;
    if (!looksLikeFloat(wanted) || !looksLikeFloat(found))
      return {INFINITY, text("the byte at offset {} differs, and is no part of a float", start + i)};
    const double error = wanted == found ? 0 : std::abs(double{wanted} - found) / std::max(std::abs(wanted), median);
    if (error / kMostFloatError >= worst.strain)
      worst = {error / kMostFloatError, text("as a float, offset {} holds {} for {}", start + word, found, wanted)};
    if (!worst.isTolerable()) break;
  }
  return worst;
}

}  // namespace

std::string toleranceText() {
  return text(
      "in 255ths, a picture may differ by a mean of {}, and the mean of any 16×16 pixels may shift by {}. Beyond what "
      "their neighbours explain, any 8×8 pixels may stray by a mean of {}, and a spot of 2×2 by {}. In a buffer, a "
      "float may differ by {}% of itself or of the median, a half float by {}%, and nothing else may differ.",
      Likeness::kMostMean, Likeness::kMostShift, Likeness::kMostStray, Likeness::kMostSpot, kMostFloatError * 100,
      kMostHalfError * 100);
}

Tolerance::Tolerance(const model::Model& model, const model::AccessTable& table, size_t step)
    : model_(model), table_(table), check_(model.steps()[step].record.as<api::TraceCheck>()) {
  const VkImageCreateInfo* image = model.image(check_.resource);
  if (!image) {
    findPictures(check_.resource, check_.range, 0, {step}, 0);
    return;
  }
  const state::Subresources parts(*image);
  const api::Format& format = parts.formatOf(check_.subresource);
  const VkExtent3D extent = parts.extentOf(check_.subresource);
  add(*image, {&format, extent, 0, api::packedSize(format, {extent.width, 1, 1}),
               api::packedSize(format, {extent.width, extent.height, 1})});
}

// It goes back through the buffer's writes for as long as they are copies.
void Tolerance::findPictures(api::Id buffer, state::Range range, uint64_t offset, model::Position before,
                             unsigned depth) {
  const auto usage = table_.resources().find(buffer);
  if (usage == table_.resources().end() || depth > kLongestCopyChain) return;
  const std::vector<model::PlacedAccess>& accesses = usage->second.accesses;
  const auto followCopy = [&](const auto& copy, model::Position position) {
    for (const auto& region : api::items(copy.pRegions, copy.regionCount))
      if (const state::Range part = state::intersection(range, {region.dstOffset, region.size}); part.size)
        findPictures(idOf(copy.srcBuffer), {region.srcOffset + (part.offset - region.dstOffset), part.size},
                     offset + (part.offset - range.offset), position, depth + 1);
  };
  state::RangeSet covered;
  for (auto access = std::ranges::lower_bound(accesses, before, {}, &model::PlacedAccess::position);
       access != accesses.begin() && covered.inside(range) != std::vector{range};) {
    --access;
    const state::Range part = state::intersection(range, access->bytes);
    if (access->kind != state::Access::Kind::Write || !part.size) continue;
    if (!model_.steps()[access->position.step].isBatch()) return;
    covered.add(part);
    const api::Record& call = model_.tree()[access->position.node].call;
    if (const auto* copy = call.get<api::CmdCopyImageToBuffer>())
      addCopied(*copy, range, offset);
    else if (const auto* copy2 = call.get<api::CmdCopyImageToBuffer2>())
      addCopied(*copy2->pCopyImageToBufferInfo, range, offset);
    else if (const auto* between = call.get<api::CmdCopyBuffer>())
      followCopy(*between, access->position);
    else if (const auto* between2 = call.get<api::CmdCopyBuffer2>())
      followCopy(*between2->pCopyBufferInfo, access->position);
    else
      return;
  }
}

template <class Copy>
void Tolerance::addCopied(const Copy& copy, state::Range range, uint64_t offset) {
  const VkImageCreateInfo* image = model_.image(idOf(copy.srcImage));
  if (!image) return;
  for (const auto& region : api::items(copy.pRegions, copy.regionCount)) {
    const api::Format& format = api::formatOfAspect(image->format, region.imageSubresource.aspectMask);
    VkExtent3D extent = region.imageExtent;
    extent.depth *=
        std::min(region.imageSubresource.layerCount, image->arrayLayers - region.imageSubresource.baseArrayLayer);
    const uint32_t rowLength = std::max(region.bufferRowLength, extent.width);
    const uint32_t rows = std::max(region.bufferImageHeight, extent.height);
    // In doubles, since the region is not to be trusted.
    const double texels = ((((extent.depth - 1.0) * rows) + extent.height - 1) * rowLength) + extent.width;
    const double bytes = texels * format.blockBytes / format.blockExtent.width;
    if (!extent.width || !extent.height || !extent.depth || region.bufferOffset < range.offset ||
        static_cast<double>(region.bufferOffset) + bytes > static_cast<double>(state::endOf(range)))
      continue;
    add(*image, {&format, extent, offset + (region.bufferOffset - range.offset),
                 api::packedSize(format, {rowLength, 1, 1}), api::packedSize(format, {rowLength, rows, 1})});
  }
}

// Compressed blocks are only ever copied, and integers that no rasteriser covered have no reason to differ.
void Tolerance::add(const VkImageCreateInfo& image, const Picture& picture) {
  constexpr VkImageUsageFlags kDrawnTo =
      VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT;
  const api::Numeric numeric = picture.format->components.front().numeric;
  const bool integers = numeric == api::Numeric::Uint || numeric == api::Numeric::Sint;
  if (picture.format->compressed || numeric == api::Numeric::Other || (integers && !(image.usage & kDrawnTo))) return;
  if (std::ranges::find(pictures_, picture.offset, &Picture::offset) == pictures_.end()) pictures_.push_back(picture);
}

Closeness Tolerance::judge(ByteSpan expected, ByteSpan replayed) const {
  Closeness worst;
  Bytes rest(replayed.begin(), replayed.end());  // With each picture, once judged, as it was expected.
  for (const Picture& picture : pictures_) {
    const uint64_t row = api::packedSize(*picture.format, {picture.extent.width, 1, 1});
    Bytes wanted;
    Bytes found;
    for (uint32_t z = 0; z < picture.extent.depth; ++z) {
      for (uint32_t y = 0; y < picture.extent.height; ++y) {
        const uint64_t start = picture.offset + (z * picture.slicePitch) + (y * picture.rowPitch);
        wanted.insert(wanted.end(), &expected[start], &expected[start] + row);
        found.insert(found.end(), &rest[start], &rest[start] + row);
        std::copy_n(&expected[start], row, &rest[start]);
      }
    }
    if (wanted == found) continue;
    const Likeness likeness = image::likenessOf(picture.format->format, picture.extent, wanted, found);
    if (likeness.strain() >= worst.strain) worst = {likeness.strain(), "as a picture, " + likeness.describe()};
  }
  if (std::ranges::equal(rest, expected)) return worst;
  const Closeness numbers = judgeNumbers(expected, rest, check_.range.offset, model_.buffer(check_.resource));
  return numbers.strain >= worst.strain ? numbers : worst;
}

}  // namespace vkscope::engine
