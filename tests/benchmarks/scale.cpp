// A frame whose draws, passes, resources and bindless descriptors are set one by one. docs/performance.md describes it.
#include <algorithm>
#include <array>
#include <cstring>
#include <iostream>
#include <map>
#include <optional>

#include "gpu/arguments.h"
#include "gpu/commands.h"
#include "shaders.h"

namespace {

constexpr const char* kUsage =
    "usage: vkscope-scale [--draws N] [--passes N] [--mib N] [--descriptors N] [--frames N]\n"
    "Frame 1 only uploads; --frames counts those after it.";

constexpr VkFormat kFormat = VK_FORMAT_R8G8B8A8_UNORM;
constexpr VkExtent2D kTargetSize{64, 64};
constexpr VkExtent2D kTextureSize{512, 512};
constexpr VkExtent2D kDecalSize{4, 4};
constexpr VkDeviceSize kDecalBytes = 64;
constexpr VkDeviceSize kMib = 1 << 20;
// Each has a label and a dynamic offset. lavapipe maps memory for every such offset, and Linux allows 65,530 mappings.
constexpr uint32_t kDrawsAnObject = 25;
// One pass in so many follows a dispatch, and reads the bindless array.
constexpr uint32_t kPassesAView = 10;

struct Sizes {
  uint32_t draws = 10'000;
  uint32_t passes = 40;
  uint32_t mib = 200;
  uint32_t descriptors = 0;
  uint32_t frames = 1;
};

Sizes parseSizes(std::span<char*> words) {
  Sizes sizes;
  const std::map<std::string, std::pair<uint32_t*, uint32_t>> flags{{"--draws", {&sizes.draws, 1}},
                                                                    {"--passes", {&sizes.passes, 2}},
                                                                    {"--mib", {&sizes.mib, 2}},
                                                                    {"--descriptors", {&sizes.descriptors, 0}},
                                                                    {"--frames", {&sizes.frames, 1}}};
  for (size_t i = 0; i < words.size(); i += 2) {
    const auto flag = flags.find(words[i]);
    if (flag == flags.end() || i + 1 == words.size()) throw std::runtime_error(kUsage);
    *flag->second.first = gpu::parseCount(flag->first, words[i + 1], flag->second.second, 1'000'000);
  }
  if (sizes.draws < std::max(sizes.passes, sizes.mib / 2))
    throw std::runtime_error("there must be a draw for each pass, and for each 2 MiB");
  return sizes;
}

struct Set {
  VkDescriptorSetLayout layout = VK_NULL_HANDLE;
  std::vector<VkDescriptorSet> handles;
};

class Scene {
 public:
  Scene(gpu::Device& device, const Sizes& sizes);
  void render(uint32_t frame);

 private:
  // Bytes that no other resource has, and that do not compress.
  void stageNoise(VkDeviceSize bytes);
  void copyStaged(gpu::Image& image, VkDeviceSize offset);
  void flush();
  void endFrame();
  void uploadAssets();
  void uploadDecals();
  Set createSets(const std::string& name, size_t count, std::initializer_list<VkDescriptorType> types,
                 uint32_t elements = 1);
  void write(VkDescriptorSet set, uint32_t number, const gpu::Binding& binding, uint32_t element = 0) const;
  void createSetsAndPipelines();
  void recordPass(uint32_t pass);
  uint32_t objectCount() const { return gpu::groupsFor(sizes_.draws, kDrawsAnObject); }

  gpu::Device& device_;
  Sizes sizes_;
  uint32_t stride_;
  uint64_t noise_ = 1;
  gpu::Commands commands_{device_, "Commands"};
  gpu::Buffer staging_;
  gpu::Buffer objects_;
  gpu::Buffer lights_;
  std::vector<gpu::Buffer> meshes_;
  std::vector<gpu::Image> textures_;
  std::vector<gpu::Image> decals_;
  std::vector<gpu::Image> targets_;
  Set objectSet_;
  Set passSets_;
  Set materialSets_;
  Set decalSet_;
  Set lightSet_;
  gpu::Pipeline plain_;
  gpu::Pipeline bindless_;
  gpu::Pipeline lighting_;
};

Scene::Scene(gpu::Device& device, const Sizes& sizes)
    : device_(device),
      sizes_(sizes),
      stride_(std::max<uint32_t>(64, device.properties().limits.minUniformBufferOffsetAlignment)) {
  staging_ = gpu::createBuffer(device, "Staging", kMib, VK_BUFFER_USAGE_TRANSFER_SRC_BIT, gpu::Memory::Upload);
  objects_ = gpu::createBuffer(device, "Objects", VkDeviceSize{stride_} * objectCount(),
                               VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, gpu::Memory::Upload);
  lights_ =
      gpu::createBuffer(device, "Lights", 16, VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT);
  commands_.begin();
  vkCmdFillBuffer(commands_.handle(), lights_.handle, 0, VK_WHOLE_SIZE, 0);
  for (uint32_t pass = 0; pass < sizes.passes; ++pass) {
    targets_.push_back(gpu::createImage(device, "Target " + std::to_string(pass), kFormat, kTargetSize,
                                        VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_SAMPLED_BIT));
  }
  // The first pass of each frame reads the last of the frame before.
  {
    const gpu::RenderPass pass(commands_, "History", {.colours = {{&targets_.back(), VK_ATTACHMENT_LOAD_OP_CLEAR}}});
  }
  uploadAssets();
  if (sizes.descriptors) uploadDecals();
  createSetsAndPipelines();
  commands_.barrier(gpu::kTransferWrite, gpu::kAnyUse);
  endFrame();
}

void Scene::stageNoise(VkDeviceSize bytes) {
  for (uint64_t& word : std::span(static_cast<uint64_t*>(staging_.mapped), bytes / sizeof(uint64_t))) {
    noise_ ^= noise_ << 13;
    noise_ ^= noise_ >> 7;
    word = noise_ ^= noise_ << 17;
  }
}

void Scene::copyStaged(gpu::Image& image, VkDeviceSize offset) {
  commands_.prepare(image, gpu::kTransferWrite);
  const VkBufferImageCopy region{.bufferOffset = offset,
                                 .imageSubresource = {image.aspect, 0, 0, 1},
                                 .imageExtent = {image.extent.width, image.extent.height, 1}};
  vkCmdCopyBufferToImage(commands_.handle(), staging_.handle, image.handle, gpu::kTransferWrite.layout, 1, &region);
  commands_.prepare(image, gpu::kFragmentSample);
}

void Scene::flush() {
  commands_.end();
  commands_.submit();
  commands_.wait();
  commands_.begin();
}

void Scene::endFrame() {
  const VkDebugUtilsLabelEXT label{.sType = VK_STRUCTURE_TYPE_DEBUG_UTILS_LABEL_EXT,
                                   .pLabelName = "vr-marker,frame_end,type,application"};
  commands_.extensions().insertLabel(commands_.handle(), &label);
  flush();
}

void Scene::uploadAssets() {
  for (uint32_t i = 0; i < sizes_.mib / 2; ++i) {
    meshes_.push_back(gpu::createBuffer(device_, "Mesh " + std::to_string(i), kMib,
                                        VK_BUFFER_USAGE_VERTEX_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT));
    stageNoise(kMib);
    const VkBufferCopy whole{.size = kMib};
    vkCmdCopyBuffer(commands_.handle(), staging_.handle, meshes_.back().handle, 1, &whole);
    flush();

    textures_.push_back(gpu::createImage(device_, "Texture " + std::to_string(i), kFormat, kTextureSize,
                                         VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT));
    stageNoise(kMib);
    copyStaged(textures_.back(), 0);
    flush();
  }
}

// Devices allow as few as 4,096 allocations, so these share one.
void Scene::uploadDecals() {
  const VkImageCreateInfo info{.sType = VK_STRUCTURE_TYPE_IMAGE_CREATE_INFO,
                               .imageType = VK_IMAGE_TYPE_2D,
                               .format = kFormat,
                               .extent = {kDecalSize.width, kDecalSize.height, 1},
                               .mipLevels = 1,
                               .arrayLayers = 1,
                               .samples = VK_SAMPLE_COUNT_1_BIT,
                               .usage = VK_IMAGE_USAGE_SAMPLED_BIT | VK_IMAGE_USAGE_TRANSFER_DST_BIT};
  VkDeviceMemory memory = VK_NULL_HANDLE;
  VkDeviceSize step = 0;
  for (uint32_t i = 0; i < sizes_.descriptors; ++i) {
    const std::string name = "Decal " + std::to_string(i);
    gpu::Image decal{.handle = device_.create(vkCreateImage, vkDestroyImage, VK_OBJECT_TYPE_IMAGE, info, name),
                     .format = kFormat,
                     .extent = kDecalSize,
                     .aspect = VK_IMAGE_ASPECT_COLOR_BIT};
    VkMemoryRequirements needs;
    vkGetImageMemoryRequirements(device_.handle(), decal.handle, &needs);
    if (i == 0) {
      step = (needs.size + needs.alignment - 1) / needs.alignment * needs.alignment;
      needs.size = step * sizes_.descriptors;
      memory = device_.allocate(needs, 0, VK_MEMORY_PROPERTY_DEVICE_LOCAL_BIT, "Decals");
    }
    gpu::check(vkBindImageMemory(device_.handle(), decal.handle, memory, step * i), "bind " + name);
    const VkImageViewCreateInfo view{.sType = VK_STRUCTURE_TYPE_IMAGE_VIEW_CREATE_INFO,
                                     .image = decal.handle,
                                     .viewType = VK_IMAGE_VIEW_TYPE_2D,
                                     .format = kFormat,
                                     .subresourceRange = {decal.aspect, 0, 1, 0, 1}};
    decal.view = device_.create(vkCreateImageView, vkDestroyImageView, VK_OBJECT_TYPE_IMAGE_VIEW, view, name + " view");

    const VkDeviceSize offset = i * kDecalBytes % kMib;
    if (offset == 0) {
      flush();
      stageNoise(kMib);
    }
    copyStaged(decal, offset);
    decals_.push_back(decal);
  }
}

Set Scene::createSets(const std::string& name, size_t count, std::initializer_list<VkDescriptorType> types,
                      uint32_t elements) {
  std::vector<VkDescriptorSetLayoutBinding> bindings;
  std::vector<VkDescriptorPoolSize> room;
  for (const VkDescriptorType type : types) {
    bindings.push_back({static_cast<uint32_t>(bindings.size()), type, elements, VK_SHADER_STAGE_ALL});
    room.push_back({type, static_cast<uint32_t>(count * elements)});
  }
  const VkDescriptorSetLayoutCreateInfo layout{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_LAYOUT_CREATE_INFO,
                                               .bindingCount = static_cast<uint32_t>(bindings.size()),
                                               .pBindings = bindings.data()};
  Set set{device_.create(vkCreateDescriptorSetLayout, vkDestroyDescriptorSetLayout,
                         VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT, layout, name + " layout"),
          std::vector<VkDescriptorSet>(count)};
  const VkDescriptorPoolCreateInfo pool{.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO,
                                        .maxSets = static_cast<uint32_t>(count),
                                        .poolSizeCount = static_cast<uint32_t>(room.size()),
                                        .pPoolSizes = room.data()};
  const VkDescriptorSetAllocateInfo one{
      .sType = VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO,
      .descriptorPool = device_.create(vkCreateDescriptorPool, vkDestroyDescriptorPool, VK_OBJECT_TYPE_DESCRIPTOR_POOL,
                                       pool, name + " pool"),
      .descriptorSetCount = 1,
      .pSetLayouts = &set.layout};
  for (VkDescriptorSet& handle : set.handles)
    gpu::check(vkAllocateDescriptorSets(device_.handle(), &one, &handle), "allocate a set for " + name);
  return set;
}

void Scene::write(VkDescriptorSet set, uint32_t number, const gpu::Binding& binding, uint32_t element) const {
  const bool isImage = binding.image.imageView != VK_NULL_HANDLE;
  const VkWriteDescriptorSet write{.sType = VK_STRUCTURE_TYPE_WRITE_DESCRIPTOR_SET,
                                   .dstSet = set,
                                   .dstBinding = number,
                                   .dstArrayElement = element,
                                   .descriptorCount = 1,
                                   .descriptorType = binding.type,
                                   .pImageInfo = isImage ? &binding.image : nullptr,
                                   .pBufferInfo = isImage ? nullptr : &binding.buffer};
  vkUpdateDescriptorSets(device_.handle(), 1, &write, 0, nullptr);
}

void Scene::createSetsAndPipelines() {
  constexpr VkDescriptorType kSampled = VK_DESCRIPTOR_TYPE_COMBINED_IMAGE_SAMPLER;
  VkSampler sampler = gpu::createSampler(device_, "Nearest", VK_FILTER_NEAREST, VK_SAMPLER_ADDRESS_MODE_REPEAT);
  objectSet_ = createSets("Objects", 1, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC});
  write(objectSet_.handles[0], 0, {VK_DESCRIPTOR_TYPE_UNIFORM_BUFFER_DYNAMIC, {objects_.handle, 0, 16}});
  passSets_ = createSets("Passes", sizes_.passes, {kSampled, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER});
  for (uint32_t pass = 0; pass < sizes_.passes; ++pass) {
    write(passSets_.handles[(pass + 1) % sizes_.passes], 0, gpu::sampledImage(targets_[pass], sampler));
    write(passSets_.handles[pass], 1, gpu::storageBuffer(lights_));
  }
  materialSets_ = createSets("Materials", textures_.size(), {kSampled});
  for (size_t i = 0; i < textures_.size(); ++i)
    write(materialSets_.handles[i], 0, gpu::sampledImage(textures_[i], sampler));
  lightSet_ = createSets("Lights", 1, {VK_DESCRIPTOR_TYPE_STORAGE_BUFFER});
  write(lightSet_.handles[0], 0, gpu::storageBuffer(lights_));
  lighting_ = gpu::createComputePipeline(device_, "Lights", shaders::lights_comp, {lightSet_.layout});

  gpu::GraphicsDescription description{.vertex = shaders::object_vert,
                                       .fragment = shaders::plain_frag,
                                       .sets = {objectSet_.layout, passSets_.layout, materialSets_.layout},
                                       .pushBytes = sizeof(uint32_t),
                                       .vertexStride = 4,
                                       .attributes = {{0, 0, VK_FORMAT_R8G8B8A8_SNORM, 0}},
                                       .colours = {kFormat}};
  plain_ = gpu::createGraphicsPipeline(device_, "Plain", description);
  if (decals_.empty()) return;

  decalSet_ = createSets("Decals", 1, {kSampled}, sizes_.descriptors);
  for (uint32_t i = 0; i < sizes_.descriptors; ++i)
    write(decalSet_.handles[0], 0, gpu::sampledImage(decals_[i], sampler), i);
  description.fragment = shaders::bindless_frag;
  description.sets.push_back(decalSet_.layout);
  bindless_ = gpu::createGraphicsPipeline(device_, "Bindless", description);
}

void Scene::recordPass(uint32_t pass) {
  const bool beginsView = pass % kPassesAView == 0;
  if (beginsView) {
    const gpu::Label label(commands_, "Lights " + std::to_string(pass));
    commands_.barrier(gpu::kAnyUse, gpu::kAnyUse);
    commands_.bind(lighting_, {{lightSet_.handles[0]}});
    vkCmdDispatch(commands_.handle(), 1, 1, 1);
    commands_.barrier(gpu::kAnyUse, gpu::kAnyUse);
  }
  const gpu::RenderPass rendering(commands_, "Pass " + std::to_string(pass),
                                  {.colours = {{&targets_[pass], VK_ATTACHMENT_LOAD_OP_CLEAR}},
                                   .sampled = {&targets_[(pass + sizes_.passes - 1) % sizes_.passes]}});
  const bool isBindless = beginsView && !decals_.empty();
  const gpu::Pipeline& pipeline = isBindless ? bindless_ : plain_;
  commands_.bind(pipeline);
  commands_.bindSet(1, {passSets_.handles[pass]});
  if (isBindless) commands_.bindSet(3, {decalSet_.handles[0]});

  const auto firstOf = [&](uint64_t each) { return static_cast<uint32_t>(each * sizes_.draws / sizes_.passes); };
  std::optional<gpu::Label> label;
  for (uint32_t draw = firstOf(pass); draw < firstOf(pass + 1); ++draw) {
    if (!label || draw % kDrawsAnObject == 0) {
      label.emplace(commands_, "Object " + std::to_string(draw / kDrawsAnObject));
      const uint32_t offset = draw / kDrawsAnObject * stride_;
      vkCmdBindDescriptorSets(commands_.handle(), pipeline.bindPoint, pipeline.layout, 0, 1, objectSet_.handles.data(),
                              1, &offset);
    }
    commands_.bindSet(2, {materialSets_.handles[draw % textures_.size()]});
    const VkDeviceSize vertices = draw / meshes_.size() * 16 % kMib;
    vkCmdBindVertexBuffers(commands_.handle(), 0, 1, &meshes_[draw % meshes_.size()].handle, &vertices);
    commands_.push(isBindless ? static_cast<uint32_t>(uint64_t{draw} * 7919 % sizes_.descriptors) : draw);
    vkCmdDraw(commands_.handle(), 3, 1, 0, 0);
  }
}

void Scene::render(uint32_t frame) {
  for (uint32_t i = 0; i < objectCount(); ++i) {
    const auto spread = [&](uint32_t step) { return (static_cast<float>((i * step + frame) % 1009) / 504.5F) - 1; };
    const std::array<float, 4> place{spread(37), spread(101)};
    std::memcpy(static_cast<std::byte*>(objects_.mapped) + (size_t{i} * stride_), place.data(), sizeof place);
  }
  for (uint32_t pass = 0; pass < sizes_.passes; ++pass) recordPass(pass);
  endFrame();
}

}  // namespace

int main(int argc, char** argv) try {
  const Sizes sizes = parseSizes(std::span(argv, argc).subspan(1));
  VkPhysicalDeviceDescriptorIndexingFeatures indexing{
      .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_INDEXING_FEATURES, .runtimeDescriptorArray = VK_TRUE};
  VkPhysicalDeviceFeatures2 features{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &indexing, {.shaderSampledImageArrayDynamicIndexing = VK_TRUE}};
  gpu::Device device("vkscope-scale", sizes.descriptors ? &features : nullptr);
  Scene scene(device, sizes);
  for (uint32_t frame = 0; frame < sizes.frames; ++frame) scene.render(frame);
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vkscope-scale: " << error.what() << "\n";
  return 2;
}
