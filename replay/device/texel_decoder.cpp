#include "replay/device/texel_decoder.h"

#include <algorithm>

#include "replay/device/own_image.h"
#include "shaders/kDecodeFloats.h"
#include "shaders/kDecodeSigned.h"
#include "shaders/kDecodeUnsigned.h"

namespace vkscope::device {
namespace {

using As = TexelDecoder::Decoded::As;

constexpr VkImageUsageFlags kUsage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT;
constexpr VkShaderStageFlags kCompute = VK_SHADER_STAGE_COMPUTE_BIT;
constexpr uint32_t kDecodeGroupSide = 8;

struct Constants {
  VkRect2D area;
  uint32_t step;
  uint32_t isDepth24;
};

// A colour format with the same bits, which a shader reads with no conversion of light.
VkFormat sampledAs(const api::Format& format) {
  switch (format.format) {
    case VK_FORMAT_D16_UNORM: return VK_FORMAT_R16_UNORM;
    case VK_FORMAT_X8_D24_UNORM_PACK32: return VK_FORMAT_R32_UINT;
    case VK_FORMAT_D32_SFLOAT: return VK_FORMAT_R32_SFLOAT;
    case VK_FORMAT_S8_UINT: return VK_FORMAT_R8_UINT;
    default: break;
  }
  constexpr std::string_view kSrgb = "SRGB";
  std::string name = format.name;
  const size_t place = name.find(kSrgb);
  if (place == std::string::npos) return format.format;
  name.replace(place, kSrgb.size(), "UNORM");
  const auto twin = std::ranges::find_if(api::kAllFormats, [&](const api::Format& each) { return name == each.name; });
  return twin == api::kAllFormats.end() ? VK_FORMAT_UNDEFINED : twin->format;
}

// Most of these need a conversion for Y'CbCr even to have a view.
bool isForVideo(VkFormat format) {
  return format >= VK_FORMAT_G8B8G8R8_422_UNORM && format <= VK_FORMAT_G16_B16_R16_3PLANE_444_UNORM;
}

As fetchedAs(VkFormat format) {
  const api::Numeric numeric = api::findFormat(format)->components.front().numeric;
  if (numeric == api::Numeric::Uint) return As::Unsigned;
  return numeric == api::Numeric::Sint ? As::Signed : As::Float;
}

}  // namespace

TexelDecoder::TexelDecoder(const OwnBuffer::On& on, const Functions& instance, VkPhysicalDevice physical,
                           Transfer& transfer)
    : on_(on), instance_(instance), physical_(physical), transfer_(transfer), objects_(on.vk, on.device) {
  const std::array<VkDescriptorSetLayoutBinding, 2> bindings{
      {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, kCompute}, {1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, 1, kCompute}}};
  const VkDescriptorSetLayoutCreateInfo shape{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                              bindings.size(), bindings.data()};
  auto* const setLayout =
      objects_.make<VkDescriptorSetLayout, api::CreateDescriptorSetLayout, api::DestroyDescriptorSetLayout>(&shape);
  const VkPushConstantRange constants{kCompute, 0, sizeof(Constants)};
  const VkPipelineLayoutCreateInfo layout{
      VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &setLayout, 1, &constants};
  layout_ = objects_.make<VkPipelineLayout, api::CreatePipelineLayout, api::DestroyPipelineLayout>(&layout);

  const std::array<VkDescriptorPoolSize, 2> sizes{{{bindings[0].descriptorType, 1}, {bindings[1].descriptorType, 1}}};
  const VkDescriptorPoolCreateInfo room{
      VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, sizes.size(), sizes.data()};
  auto* const pool = objects_.make<VkDescriptorPool, api::CreateDescriptorPool, api::DestroyDescriptorPool>(&room);
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &setLayout};
  require(on_.vk.call<api::AllocateDescriptorSets>(on_.device, &one, &set_), "allocating a descriptor set");
}

bool TexelDecoder::canDecode(const api::Format& format) const {
  const VkFormat sampled = sampledAs(format);
  const auto isBeyondShaders = [](const api::Component& each) {
    return each.bits > 32 || each.numeric == api::Numeric::Other;
  };
  if (sampled == VK_FORMAT_UNDEFINED || isForVideo(sampled) || format.blockExtent.depth > 1 ||
      std::ranges::any_of(format.components, isBeyondShaders))
    return false;
  VkFormatProperties has{};
  instance_.call<api::GetPhysicalDeviceFormatProperties>(physical_, sampled, &has);
  VkImageFormatProperties limits{};
  return (has.optimalTilingFeatures & VK_FORMAT_FEATURE_SAMPLED_IMAGE_BIT) &&
         instance_.call<api::GetPhysicalDeviceImageFormatProperties>(
             physical_, sampled, VK_IMAGE_TYPE_2D, VK_IMAGE_TILING_OPTIMAL, kUsage, 0U, &limits) == VK_SUCCESS;
}

const OwnBuffer& TexelDecoder::input(uint64_t bytes) {
  reserve(input_, bytes, VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  return *input_;
}

void TexelDecoder::reserve(std::unique_ptr<OwnBuffer>& buffer, uint64_t bytes, VkBufferUsageFlags usage) const {
  if (buffer && bytes <= buffer->bytes().size()) return;
  buffer.reset();
  buffer = std::make_unique<OwnBuffer>(on_, alignUp(bytes, uint64_t{1} << 20), usage, OwnBuffer::Place::Host);
}

void TexelDecoder::prepareImage(VkFormat format, VkExtent2D extent) {
  if (view_ && imageInfo_.format == format) {
    if (extent.width <= imageInfo_.extent.width && extent.height <= imageInfo_.extent.height) return;
    extent = {std::max(extent.width, imageInfo_.extent.width), std::max(extent.height, imageInfo_.extent.height)};
  }
  view_ = VK_NULL_HANDLE;
  imageObjects_ = std::make_unique<OwnObjects>(on_.vk, on_.device);
  imageInfo_ = {.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                .imageType = VK_IMAGE_TYPE_2D,
                .format = format,
                .extent = {extent.width, extent.height, 1},
                .mipLevels = 1,
                .arrayLayers = 1,
                .samples = VK_SAMPLE_COUNT_1_BIT,
                .usage = kUsage};
  image_ = makeOwnImage(*imageObjects_, on_.memory, imageInfo_);
  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image_,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = format,
                                   .subresourceRange = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 1, 0, 1}};
  view_ = imageObjects_->make<VkImageView, api::CreateImageView, api::DestroyImageView>(&view);
}

VkPipeline TexelDecoder::pipelineFor(As as) {
  VkPipeline& pipeline = pipelines_.at(static_cast<size_t>(as));
  if (pipeline) return pipeline;
  using Code = std::span<const uint32_t>;
  const Code code =
      std::array{Code(kDecodeFloats), Code(kDecodeUnsigned), Code(kDecodeSigned)}.at(static_cast<size_t>(as));
  const VkShaderModuleCreateInfo shader{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(),
                                        code.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = objects_.make<VkShaderModule, api::CreateShaderModule, api::DestroyShaderModule>(&shader),
                .pName = "main"},
      .layout = layout_};
  pipeline = objects_.make<VkPipeline, api::CreateComputePipelines, api::DestroyPipeline>(VkPipelineCache{}, 1U, &info);
  return pipeline;
}

TexelDecoder::Decoded TexelDecoder::decode(const api::Format& format, VkExtent2D extent, VkRect2D area, uint32_t step) {
  const VkFormat sampled = sampledAs(format);
  const Constants constants{area, step, format.format == VK_FORMAT_X8_D24_UNORM_PACK32};
  const VkExtent2D cells{(area.extent.width + step - 1) / step, (area.extent.height + step - 1) / step};
  const size_t words = size_t{cells.width} * cells.height * 4;
  reserve(output_, words * sizeof(uint32_t), VK_BUFFER_USAGE_STORAGE_BUFFER_BIT);
  prepareImage(sampled, extent);
  auto* const pipeline = pipelineFor(fetchedAs(sampled));

  const Functions& vk = on_.vk;
  const VkDescriptorBufferInfo buffer{output_->handle(), 0, words * sizeof(uint32_t)};
  const VkDescriptorImageInfo image{VK_NULL_HANDLE, view_, VK_IMAGE_LAYOUT_GENERAL};
  constexpr VkStructureType kWrite = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET;
  const std::array<VkWriteDescriptorSet, 2> writes{
      {{kWrite, nullptr, set_, 0, 0, 1, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, nullptr, &buffer},
       {kWrite, nullptr, set_, 1, 0, 1, VK_DESCRIPTOR_TYPE_SAMPLED_IMAGE, &image}}};
  vk.call<api::UpdateDescriptorSets>(on_.device, uint32_t{writes.size()}, writes.data(), 0U, nullptr);

  transfer_.run([&](VkCommandBuffer commands) {
    transfer_.changeLayouts(commands, {image_, imageInfo_, {VK_IMAGE_LAYOUT_UNDEFINED}}, {VK_IMAGE_LAYOUT_GENERAL});
    const VkBufferImageCopy region{.imageSubresource = {VK_IMAGE_ASPECT_COLOR_BIT, 0, 0, 1},
                                   .imageExtent = {extent.width, extent.height, 1}};
    vk.call<api::CmdCopyBufferToImage>(commands, input_->handle(), image_, VK_IMAGE_LAYOUT_GENERAL, 1U, &region);
    fullBarrier(vk, commands);
    vk.call<api::CmdBindPipeline>(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    vk.call<api::CmdBindDescriptorSets>(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout_, 0U, 1U, &set_, 0U, nullptr);
    vk.call<api::CmdPushConstants>(commands, layout_, kCompute, 0U, uint32_t{sizeof constants}, &constants);
    vk.call<api::CmdDispatch>(commands, (cells.width + kDecodeGroupSide - 1) / kDecodeGroupSide,
                              (cells.height + kDecodeGroupSide - 1) / kDecodeGroupSide, 1U);
  });
  return {step > 1 || constants.isDepth24 ? As::Float : fetchedAs(sampled),
          {reinterpret_cast<const uint32_t*>(output_->bytes().data()), words}};
}

}  // namespace vkscope::device
