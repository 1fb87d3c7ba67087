#include "replay/device/sampler_pattern.h"

#include "replay/device/own_image.h"
#include "shaders/kSamplePattern.h"
#include "shaders/kSamplePatternDepth.h"
#include "shaders/kSamplePatternInTexels.h"

namespace vkscope::device {
namespace {

using Code = std::span<const uint32_t>;
using Colour = std::array<uint8_t, 3>;

constexpr uint32_t kTexels = 64, kMips = 7, kCheck = 4, kPanels = 4, kGroupSide = 8;
constexpr VkImageLayout kLayout = VK_IMAGE_LAYOUT_GENERAL;
constexpr std::array<Colour, 4> kQuarters{{{240, 240, 240}, {240, 120, 120}, {120, 240, 120}, {120, 160, 240}}};
constexpr std::array<Colour, kMips - 1> kMipColours{
    {{240, 220, 60}, {240, 140, 40}, {220, 60, 60}, {200, 60, 200}, {80, 80, 220}, {40, 180, 180}}};

Bytes texelsOf(uint32_t mip, bool depths) {
  const uint32_t side = kTexels >> mip;
  const uint32_t check = kCheck >> mip;
  Bytes texels;
  for (uint32_t y = 0; y < side; ++y) {
    for (uint32_t x = 0; x < side; ++x) {
      const bool dark = check && ((x / check) + (y / check)) % 2;
      if (depths) {
        texels.push_back(0);
        texels.push_back(dark ? 0x40 : 0xc0);
        continue;
      }
      for (const uint8_t channel : mip ? kMipColours[mip - 1] : kQuarters[(2 * x / side) + (2 * (2 * y / side))])
        texels.push_back(dark ? channel / 4 : channel);
      texels.push_back(0xff);
    }
  }
  return texels;
}

VkImageView makePattern(const OwnBuffer::On& on, OwnObjects& objects, Transfer& transfer,
                        const VkSamplerCreateInfo& sampler) {
  const VkImageAspectFlags aspect = sampler.compareEnable ? VK_IMAGE_ASPECT_DEPTH_BIT : VK_IMAGE_ASPECT_COLOR_BIT;
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = patternFormatFor(sampler),
                               .extent = {kTexels, kTexels, 1},
                               .mipLevels = sampler.unnormalizedCoordinates ? 1 : kMips,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  auto* const image = makeOwnImage(objects, on.memory, info);

  const state::Layouts undefined(info.mipLevels, VK_IMAGE_LAYOUT_UNDEFINED);
  const state::Layouts ready(info.mipLevels, kLayout);
  transfer.run([&](VkCommandBuffer commands) { transfer.changeLayouts(commands, {image, info, undefined}, ready); });
  for (uint32_t mip = 0; mip < info.mipLevels; ++mip)
    transfer.write({image, info, ready}, {aspect, mip, 0}, texelsOf(mip, sampler.compareEnable));

  const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                   .image = image,
                                   .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                   .format = info.format,
                                   .subresourceRange = {aspect, 0, info.mipLevels, 0, 1}};
  return objects.make<VkImageView, api::CreateImageView, api::DestroyImageView>(&view);
}

constexpr std::array<VkDescriptorSetLayoutBinding, 2> kBindings{
    {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1, VK_SHADER_STAGE_COMPUTE_BIT},
     {1, VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER, 1, VK_SHADER_STAGE_COMPUTE_BIT}}};

VkDescriptorSet makeSet(OwnObjects& objects, VkDescriptorSetLayout layout, const VkDescriptorBufferInfo& buffer,
                        const VkDescriptorImageInfo& image) {
  const std::array<VkDescriptorPoolSize, 2> sizes{{{kBindings[0].descriptorType, 1}, {kBindings[1].descriptorType, 1}}};
  const VkDescriptorPoolCreateInfo room{VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, 2, sizes.data()};
  auto* const pool = objects.make<VkDescriptorPool, api::CreateDescriptorPool, api::DestroyDescriptorPool>(&room);
  const VkDescriptorSetAllocateInfo one{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr, pool, 1, &layout};
  VkDescriptorSet set = VK_NULL_HANDLE;
  require(objects.vk.call<api::AllocateDescriptorSets>(objects.device, &one, &set), "allocating a descriptor set");
  for (const VkDescriptorSetLayoutBinding& each : kBindings) {
    const VkWriteDescriptorSet write{
        VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET, nullptr, set, each.binding, 0, 1, each.descriptorType, &image, &buffer};
    objects.vk.call<api::UpdateDescriptorSets>(objects.device, 1U, &write, 0U, nullptr);
  }
  return set;
}

VkPipeline makePipeline(OwnObjects& objects, VkPipelineLayout layout, const VkSamplerCreateInfo& sampler) {
  Code code = kSamplePattern;
  if (sampler.compareEnable) code = kSamplePatternDepth;
  if (sampler.unnormalizedCoordinates) code = kSamplePatternInTexels;
  const VkShaderModuleCreateInfo module{VK_STRUCTURE_TYPE_SHADER_MODULE_CREATE_INFO, nullptr, 0, code.size_bytes(),
                                        code.data()};
  const VkComputePipelineCreateInfo info{
      .sType = VK_STRUCTURE_TYPE_COMPUTE_PIPELINE_CREATE_INFO,
      .stage = {.sType = VK_STRUCTURE_TYPE_PIPELINE_SHADER_STAGE_CREATE_INFO,
                .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                .module = objects.make<VkShaderModule, api::CreateShaderModule, api::DestroyShaderModule>(&module),
                .pName = "main"},
      .layout = layout};
  return objects.make<VkPipeline, api::CreateComputePipelines, api::DestroyPipeline>(VkPipelineCache{}, 1U, &info);
}

}  // namespace

VkFormat patternFormatFor(const VkSamplerCreateInfo& sampler) {
  return sampler.compareEnable ? VK_FORMAT_D16_UNORM : VK_FORMAT_R8G8B8A8_UNORM;
}

Bytes drawSamplerPattern(const OwnBuffer::On& on, Transfer& transfer, VkSampler sampler,
                         const VkSamplerCreateInfo& info, uint32_t side) {
  const uint64_t size = uint64_t{side} * side * kPanels * sizeof(uint32_t);
  const OwnBuffer pictures(on, size, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT, OwnBuffer::Place::Host);
  OwnObjects objects(on.vk, on.device);
  const VkDescriptorSetLayoutCreateInfo shape{VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO, nullptr, 0,
                                              kBindings.size(), kBindings.data()};
  auto* const setLayout =
      objects.make<VkDescriptorSetLayout, api::CreateDescriptorSetLayout, api::DestroyDescriptorSetLayout>(&shape);
  const VkPipelineLayoutCreateInfo sets{VK_STRUCTURE_TYPE_PIPELINE_LAYOUT_CREATE_INFO, nullptr, 0, 1, &setLayout};
  auto* const layout = objects.make<VkPipelineLayout, api::CreatePipelineLayout, api::DestroyPipelineLayout>(&sets);
  auto* const set = makeSet(objects, setLayout, {pictures.handle(), 0, size},
                            {sampler, makePattern(on, objects, transfer, info), kLayout});
  auto* const pipeline = makePipeline(objects, layout, info);
  transfer.run([&](VkCommandBuffer commands) {
    on.vk.call<api::CmdBindPipeline>(commands, VK_PIPELINE_BIND_POINT_COMPUTE, pipeline);
    on.vk.call<api::CmdBindDescriptorSets>(commands, VK_PIPELINE_BIND_POINT_COMPUTE, layout, 0U, 1U, &set, 0U, nullptr);
    on.vk.call<api::CmdDispatch>(commands, side / kGroupSide, side / kGroupSide, kPanels);
  });
  const ByteSpan drawn = pictures.bytes().first(size);
  return {drawn.begin(), drawn.end()};
}

}  // namespace vkscope::device
