// Reads or writes every sample of one subresource of a multisampled image, which Vulkan cannot copy to a buffer.
#pragma once

#include "replay/device/sample_pipeline.h"
#include "replay/device/transfer.h"

namespace vkscope::device {

// The samples pass through a multisampled image of our own, to and from which Vulkan can copy. So the program's image
// needs only transfer usage. A copy keeps the bits between any two colour formats of one size, so ours has a format
// that a shader reads and writes exactly, whatever the program's is.
class SampleCarrier {
 public:
  // Why it cannot be done on that queue, to follow "because"; empty when it can.
  static std::string obstacle(const Transfer::Target& target, const VkImageCreateInfo& image, bool writes);

  // Fails with Unsupported when there is an obstacle.
  SampleCarrier(Transfer& transfer, const Image& image, const VkImageSubresource& subresource, bool writes);
  SampleCarrier(const SampleCarrier&) = delete;
  SampleCarrier& operator=(const SampleCarrier&) = delete;
  ~SampleCarrier();

  // The one that it was made for. The bytes are laid out as state::Subresources::sizeOf says.
  Bytes read();
  void write(ByteSpan samples);

 private:
  void makeImage();
  void copy(bool toImage);
  double depthScaleInShaders();
  // Gives each band, its place among all the samples, and the part of `words_` that stands for it.
  void forEachBand(const std::function<void(const SampleBand&, state::Range, std::span<uint8_t>)>& visit) const;

  Transfer& transfer_;
  const Image& image_;
  VkImageSubresource subresource_;
  const api::Format& texel_;  // Of the program's aspect.
  OwnObjects objects_;
  VkImageCreateInfo info_{};
  Packing packing_ = Packing::Floats;
  VkImage own_ = VK_NULL_HANDLE;
  uint32_t wordsEach_;
  uint64_t rowOfWords_;       // In bytes.
  std::span<uint8_t> words_;  // The pipeline's buffer, which holds whole rows.
  std::unique_ptr<SamplePipeline> pipeline_;
};

}  // namespace vkscope::device
