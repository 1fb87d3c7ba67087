#include "replay/device/sample_carrier.h"

#include <bit>
#include <cmath>
#include <cstring>

#include "replay/base/error.h"
#include "replay/device/own_image.h"
#include "replay/state/transfer_usage.h"

namespace vkscope::device {
namespace {

// Half of the least range that a storage buffer may have.
constexpr uint64_t kLargestBand = uint64_t{64} << 20;
constexpr uint32_t kWord = 4;

struct Carrier {
  VkFormat format;
  Packing packing;
};

// Every device can multisample the first three, while integer formats are optional. Floats are the last resort, since
// a shader may change a NaN or a denormal.
constexpr std::array<Carrier, 7> kColorCarriers{{{VK_FORMAT_R8_UNORM, Packing::Unorm8},
                                                 {VK_FORMAT_R8G8_UNORM, Packing::Unorm8},
                                                 {VK_FORMAT_R8G8B8A8_UNORM, Packing::Unorm8},
                                                 {VK_FORMAT_R16G16B16A16_UNORM, Packing::Unorm16},
                                                 {VK_FORMAT_R32G32_UINT, Packing::Integers},
                                                 {VK_FORMAT_R32G32B32A32_UINT, Packing::Integers},
                                                 {VK_FORMAT_R32G32B32A32_SFLOAT, Packing::Floats}}};

bool isColor(const VkImageCreateInfo& image) { return api::aspectsOf(image.format) == VK_IMAGE_ASPECT_COLOR_BIT; }

VkImageUsageFlags usageFor(const VkImageCreateInfo& image, bool writes) {
  if (!writes) return state::kTransferUsage | VK_IMAGE_USAGE_SAMPLED_BIT;
  return state::kTransferUsage |
         (isColor(image) ? VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT : VK_IMAGE_USAGE_DEPTH_STENCIL_ATTACHMENT_BIT);
}

std::optional<Carrier> carrierFor(const Transfer::Target& target, const VkImageCreateInfo& image, bool writes) {
  const auto isOffered = [&](VkFormat format) {
    VkImageFormatProperties limits{};
    return target.instance->call<api::GetPhysicalDeviceImageFormatProperties>(
               target.physical, format, VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL, usageFor(image, writes), 0U,
               &limits) == VK_SUCCESS &&
           (limits.sampleCounts & image.samples);
  };
  if (!isColor(image)) return isOffered(image.format) ? std::optional(Carrier{image.format}) : std::nullopt;
  const uint8_t size = api::formatOfAspect(image.format, VK_IMAGE_ASPECT_COLOR_BIT).blockBytes;
  for (const Carrier& carrier : kColorCarriers)
    if (api::findFormat(carrier.format)->blockBytes == size && isOffered(carrier.format)) return carrier;
  return std::nullopt;
}

VkQueueFlags abilitiesOf(const Transfer::Target& target) {
  uint32_t count = target.family + 1;
  std::vector<VkQueueFamilyProperties> families(count);
  target.instance->call<api::GetPhysicalDeviceQueueFamilyProperties>(target.physical, &count, families.data());
  return families.back().queueFlags;
}

// The integer that stands for a depth of 1, which a shader sees as a float; zero for any other format.
double depthScaleOf(const api::Format& texel) {
  if (texel.format == VK_FORMAT_D16_UNORM) return 0xffff;
  return texel.format == VK_FORMAT_X8_D24_UNORM_PACK32 ? 0xffffff : 0;
}

void toTexels(const api::Format& texel, double scale, ByteSpan words, std::span<uint8_t> texels) {
  if (scale == 0 && words.size() == texels.size()) return void(std::memcpy(texels.data(), words.data(), words.size()));
  for (size_t i = 0; i < words.size() / kWord; ++i) {
    uint32_t word = 0;
    std::memcpy(&word, &words[i * kWord], kWord);
    if (const auto depth = std::bit_cast<float>(word); scale != 0)
      word = std::lround(depth < 1 ? depth * scale : depthScaleOf(texel));
    std::memcpy(&texels[i * texel.blockBytes], &word, texel.blockBytes);
  }
}

void toWords(const api::Format& texel, ByteSpan texels, std::span<uint8_t> words) {
  const double scale = depthScaleOf(texel);
  if (scale == 0 && words.size() == texels.size()) return void(std::memcpy(words.data(), texels.data(), words.size()));
  for (size_t i = 0; i < words.size() / kWord; ++i) {
    uint32_t word = 0;
    std::memcpy(&word, &texels[i * texel.blockBytes], texel.blockBytes);
    if (scale != 0) word = std::bit_cast<uint32_t>(static_cast<float>(word / scale));
    std::memcpy(&words[i * kWord], &word, kWord);
  }
}

}  // namespace

std::string SampleCarrier::obstacle(const Transfer::Target& target, const VkImageCreateInfo& image, bool writes) {
  const VkQueueFlags abilities = abilitiesOf(target);
  if (!writes && !(abilities & VK_QUEUE_COMPUTE_BIT))
    return "it is multisampled, and its queue cannot run compute shaders";
  if ((writes || !isColor(image)) && !(abilities & VK_QUEUE_GRAPHICS_BIT))
    return "it is multisampled, and its queue has no graphics";
  if (image.samples > VK_SAMPLE_COUNT_32_BIT || !carrierFor(target, image, writes))
    return text("the device's shaders cannot {} {} samples of its format", writes ? "write" : "read",
                uint32_t{image.samples});
  return "";
}

SampleCarrier::SampleCarrier(Transfer& transfer, const Image& image, const VkImageSubresource& subresource, bool writes)
    : transfer_(transfer),
      image_(image),
      subresource_(subresource),
      texel_(state::Subresources(image.info).formatOf(subresource)),
      objects_(transfer.target_.vk, transfer.target_.device),
      wordsEach_((texel_.blockBytes + kWord - 1) / kWord),
      rowOfWords_(uint64_t{image.info.extent.width} * wordsEach_ * kWord) {
  const std::string why = obstacle(transfer.target_, image.info, writes);
  const std::optional<Carrier> carrier = carrierFor(transfer.target_, image.info, writes);
  if (!why.empty() || !carrier)
    fail(ErrorCode::Unsupported, "an image cannot be {}, because {}", writes ? "restored" : "read", why);
  packing_ = subresource.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT ? Packing::Integers : carrier->packing;
  info_ = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
           .imageType = VK_IMAGE_TYPE_2D,
           .format = carrier->format,
           .extent = image.info.extent,
           .mipLevels = 1,
           .arrayLayers = 1,
           .samples = image.info.samples,
           .usage = usageFor(image.info, writes)};
  makeImage();
  words_ = transfer.staging(std::clamp<uint64_t>(kLargestBand / rowOfWords_, 1, info_.extent.height) * rowOfWords_);
  pipeline_ = std::make_unique<SamplePipeline>(
      objects_, SamplePipeline::Subject{own_, info_, subresource.aspectMask, packing_, writes,
                                        transfer.staging_->handle(), words_.size()});
}

SampleCarrier::~SampleCarrier() {
  if (transfer_.pending_) objects_.leak();
}

void SampleCarrier::makeImage() { own_ = makeOwnImage(objects_, transfer_.target_.memory, info_); }

// Depth and stencil move together where they can, since some drivers copy both whichever is named.
void SampleCarrier::copy(bool toImage) {
  const auto record = [&](VkCommandBuffer commands, VkImageLayout layout, VkImageAspectFlags aspects) {
    const VkImageSubresourceLayers ours{aspects, 0, 0, 1};
    const VkImageSubresourceLayers theirs{aspects, 0, subresource_.arrayLayer, 1};
    if (toImage) {
      const VkImageCopy region{ours, {}, theirs, {}, info_.extent};
      objects_.vk.call<api::CmdCopyImage>(commands, own_, VK_IMAGE_LAYOUT_GENERAL, image_.handle, layout, 1U, &region);
    } else {
      const VkImageCopy region{theirs, {}, ours, {}, info_.extent};
      transfer_.transition(commands, own_, {api::aspectsOf(info_.format), 0, 1, 0, 1}, VK_IMAGE_LAYOUT_UNDEFINED,
                           VK_IMAGE_LAYOUT_GENERAL);
      objects_.vk.call<api::CmdCopyImage>(commands, image_.handle, layout, own_, VK_IMAGE_LAYOUT_GENERAL, 1U, &region);
    }
  };
  transfer_.runCopy(image_, subresource_, toImage, record);
}

// A float has no bit to spare for a 24-bit depth, so it matters how the device divides: lavapipe multiplies by a
// rounded reciprocal, which is off by one. What it makes of a known depth tells which scale undoes that.
double SampleCarrier::depthScaleInShaders() {
  const double exact = depthScaleOf(texel_);
  if (texel_.format != VK_FORMAT_X8_D24_UNORM_PACK32) return exact;
  constexpr double kKnown = 0xe00000;
  transfer_.run([&](VkCommandBuffer commands) {
    const VkImageSubresourceRange whole{api::aspectsOf(info_.format), 0, 1, 0, 1};
    const VkClearDepthStencilValue value{static_cast<float>(kKnown / exact)};
    transfer_.transition(commands, own_, whole, VK_IMAGE_LAYOUT_UNDEFINED, VK_IMAGE_LAYOUT_GENERAL);
    objects_.vk.call<api::CmdClearDepthStencilImage>(commands, own_, VK_IMAGE_LAYOUT_GENERAL, &value, 1U, &whole);
    fullBarrier(objects_.vk, commands);
    pipeline_->record(commands, {1, 0, 1, 0, 1, packing_});
  });
  float seen = 0;
  std::memcpy(&seen, words_.data(), sizeof seen);
  return std::clamp(std::round(kKnown / seen), exact - 1, exact + 1);
}

void SampleCarrier::forEachBand(
    const std::function<void(const SampleBand&, state::Range, std::span<uint8_t>)>& visit) const {
  const auto [width, height, depth] = info_.extent;
  const uint64_t rowOfTexels = uint64_t{width} * texel_.blockBytes;
  const auto rowsEach = static_cast<uint32_t>(words_.size() / rowOfWords_);
  for (uint32_t sample = 0; sample < info_.samples; ++sample) {
    for (uint32_t top = 0; top < height; top += rowsEach) {
      const uint32_t rows = std::min(rowsEach, height - top);
      visit({width, top, rows, sample, wordsEach_, packing_},
            {((uint64_t{sample} * height) + top) * rowOfTexels, rows * rowOfTexels}, words_.first(rows * rowOfWords_));
    }
  }
}

Bytes SampleCarrier::read() {
  Bytes samples(state::Subresources(image_.info).sizeOf(subresource_));
  const double scale = depthScaleInShaders();
  copy(false);
  forEachBand([&](const SampleBand& band, state::Range place, ByteSpan words) {
    transfer_.run([&](VkCommandBuffer commands) { pipeline_->record(commands, band); });
    toTexels(texel_, scale, words, std::span(samples).subspan(place.offset, place.size));
  });
  return samples;
}

void SampleCarrier::write(ByteSpan samples) {
  // The aspect that is not written must go back as it came.
  copy(false);
  forEachBand([&](const SampleBand& band, state::Range place, std::span<uint8_t> words) {
    toWords(texel_, samples.subspan(place.offset, place.size), words);
    transfer_.run([&](VkCommandBuffer commands) { pipeline_->record(commands, band); });
  });
  copy(true);
}

}  // namespace vkscope::device
