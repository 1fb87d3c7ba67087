// Scenes that build acceleration structures and trace rays. Each of four rays goes straight ahead in a lane of its own.
#pragma once

#include "tests/scenes/scene.h"

namespace vkscope::scenes {

inline const std::vector kRayExtensions{VK_KHR_ACCELERATION_STRUCTURE_EXTENSION_NAME,
                                        VK_KHR_DEFERRED_HOST_OPERATIONS_EXTENSION_NAME, VK_KHR_RAY_QUERY_EXTENSION_NAME,
                                        VK_KHR_RAY_TRACING_PIPELINE_EXTENSION_NAME};
inline constexpr VkBufferUsageFlags kBuildInput =
    VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_BUILD_INPUT_READ_ONLY_BIT_KHR | VK_BUFFER_USAGE_TRANSFER_DST_BIT;

inline Options withRays(const std::string& submits) {
  return {.submits = submits, .extensions = kRayExtensions, .features = [](Features& features) {
            static VkPhysicalDeviceRayQueryFeaturesKHR queries{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_QUERY_FEATURES_KHR,
                                                               nullptr, VK_TRUE};
            static VkPhysicalDeviceRayTracingPipelineFeaturesKHR pipelines{
                .sType = VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_RAY_TRACING_PIPELINE_FEATURES_KHR,
                .pNext = &queries,
                .rayTracingPipeline = VK_TRUE,
                .rayTracingPipelineTraceRaysIndirect = VK_TRUE};
            static VkPhysicalDeviceAccelerationStructureFeaturesKHR structures{
                VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_ACCELERATION_STRUCTURE_FEATURES_KHR, &pipelines, VK_TRUE};
            features.vulkan12.bufferDeviceAddress = VK_TRUE;
            features.vulkan13.pNext = &structures;
          }};
}

template <class T>
Words wordsOfAll(const std::vector<T>& items) {
  return wordsOf(bytesOf(items.data(), items.size()));
}

class RayScene : public Scene {
 public:
  using Instance = VkAccelerationStructureInstanceKHR;

  explicit RayScene(const std::string& submits = "") : Scene(withRays(submits)) {}

  VkAccelerationStructureKHR structure(VkAccelerationStructureTypeKHR type) {
    constexpr VkDeviceSize kRoom = 65536;
    const Buffer storage = buffer("", {.size = kRoom, .usage = VK_BUFFER_USAGE_ACCELERATION_STRUCTURE_STORAGE_BIT_KHR});
    addressOf(storage);
    return create(EXTENSION_FUNCTION(instance(), vkCreateAccelerationStructureKHR),
                  EXTENSION_FUNCTION(instance(), vkDestroyAccelerationStructureKHR),
                  {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_CREATE_INFO_KHR,
                   .buffer = storage.handle,
                   .size = kRoom,
                   .type = type});
  }

  VkDeviceAddress referenceTo(VkAccelerationStructureKHR structure) {
    const VkAccelerationStructureDeviceAddressInfoKHR info{
        VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_DEVICE_ADDRESS_INFO_KHR, nullptr, structure};
    return EXTENSION_FUNCTION(instance(), vkGetAccelerationStructureDeviceAddressKHR)(device(), &info);
  }

  // The device writes every input, in the command buffer that builds from it.
  VkDeviceAddress input(const Words& words) {
    inputs_.push_back(buffer("", {.size = words.size() * sizeof(uint32_t), .usage = kBuildInput}));
    update(inputs_.back(), words);
    return addressOf(inputs_.back());
  }
  void submitAndDropInputs() {
    submit();
    for (const Buffer& each : std::exchange(inputs_, {})) destroy(each);
  }

  // One triangle across the lane at x = 0, at this distance. It is the second of its index buffer.
  void buildWall(VkAccelerationStructureKHR wall, float distance, bool updating = false) {
    VkAccelerationStructureGeometryKHR geometry{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                                .geometryType = VK_GEOMETRY_TYPE_TRIANGLES_KHR};
    geometry.geometry.triangles = {
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_TRIANGLES_DATA_KHR,
        .vertexFormat = VK_FORMAT_R32G32B32_SFLOAT,
        .vertexData = {input(wordsOfAll<float>({9, 9, 9, -0.4F, -1, 0, 0.4F, -1, 0, 0, 1, 0}))},
        .vertexStride = 12,
        .maxVertex = 3,
        .indexType = VK_INDEX_TYPE_UINT32,
        .indexData = {input({0, 0, 0, 0, 1, 2})},
        .transformData = {input(wordsOfAll<float>({0, 0, 0, 0, 1, 0, 0, 0, 0, 1, 0, 0, 0, 0, 1, distance}))}};
    build(wall, VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR, {geometry}, {{1, 12, 1, 16}}, updating);
  }

  // The instance in lane N has the custom index N + 1 and the hit record N % 2.
  void buildWorld(VkAccelerationStructureKHR world, const std::map<uint32_t, VkAccelerationStructureKHR>& lanes,
                  bool behindPointers = false) {
    std::vector<Instance> instances;
    instances.reserve(lanes.size());
    for (const auto& [lane, wall] : lanes)
      instances.push_back({{{{1, 0, 0, float(lane)}, {0, 1, 0, 0}, {0, 0, 1, 0}}},
                           (lane + 1) & 0xffU,
                           0xff,
                           lane % 2,
                           VK_GEOMETRY_INSTANCE_FORCE_OPAQUE_BIT_KHR,
                           referenceTo(wall)});
    std::vector<VkDeviceAddress> pointers{input(wordsOfAll(instances))};
    while (pointers.size() < lanes.size()) pointers.push_back(pointers.back() + sizeof(Instance));
    VkAccelerationStructureGeometryKHR geometry{.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_KHR,
                                                .geometryType = VK_GEOMETRY_TYPE_INSTANCES_KHR};
    geometry.geometry.instances = {.sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_GEOMETRY_INSTANCES_DATA_KHR,
                                   .arrayOfPointers = behindPointers,
                                   .data = {behindPointers ? input(wordsOfAll(pointers)) : pointers[0]}};
    build(world, VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR, {geometry}, {{countOf(lanes), 0, 0, 0}});
  }

  void compact(VkAccelerationStructureKHR from, VkAccelerationStructureKHR to) {
    const VkCopyAccelerationStructureInfoKHR info{VK_STRUCTURE_TYPE_COPY_ACCELERATION_STRUCTURE_INFO_KHR, nullptr, from,
                                                  to, VK_COPY_ACCELERATION_STRUCTURE_MODE_COMPACT_KHR};
    barrier();
    EXTENSION_FUNCTION(instance(), vkCmdCopyAccelerationStructureKHR)(commandBuffer(), &info);
  }

  VkDescriptorSetLayout layout() {
    return setLayout(
        *this, {{0, VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, {1, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1}});
  }

  // The structure is written by a template.
  VkDescriptorSet setOf(const Buffer& hits, VkAccelerationStructureKHR world) {
    const std::array<VkDescriptorPoolSize, 2> sizes{
        {{VK_DESCRIPTOR_TYPE_STORAGE_BUFFER, 1}, {VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 1}}};
    VkDescriptorSetLayout one = layout();
    const VkDescriptorSetAllocateInfo info{
        VK_STRUCTURE_TYPE_DESCRIPTOR_SET_ALLOCATE_INFO, nullptr,
        create(vkCreateDescriptorPool, vkDestroyDescriptorPool,
               {VK_STRUCTURE_TYPE_DESCRIPTOR_POOL_CREATE_INFO, nullptr, 0, 1, countOf(sizes), sizes.data()}),
        1, &one};
    VkDescriptorSet set = VK_NULL_HANDLE;
    require(vkAllocateDescriptorSets(device(), &info, &set), "vkAllocateDescriptorSets");
    writeDescriptor(*this, set, 0, storage(hits));
    const VkDescriptorUpdateTemplateEntry entry{1, 0, 1, VK_DESCRIPTOR_TYPE_ACCELERATION_STRUCTURE_KHR, 0, 0};
    vkUpdateDescriptorSetWithTemplate(device(), set,
                                      create(vkCreateDescriptorUpdateTemplate, vkDestroyDescriptorUpdateTemplate,
                                             {.sType = VK_STRUCTURE_TYPE_DESCRIPTOR_UPDATE_TEMPLATE_CREATE_INFO,
                                              .descriptorUpdateEntryCount = 1,
                                              .pDescriptorUpdateEntries = &entry,
                                              .descriptorSetLayout = one}),
                                      static_cast<const void*>(&world));
    return set;
  }

  // Each lane gets 100 times the custom index plus the distance, or zero. `byAddress` goes round the descriptor.
  void query(VkDescriptorSet set, VkAccelerationStructureKHR byAddress = VK_NULL_HANDLE) {
    const std::string source = text(R"(#version 460
      #extension GL_EXT_ray_query : require
      layout(local_size_x = 4) in;
      layout(binding = 0) buffer Hits {{ uint hits[]; }};
      layout(binding = 1) uniform accelerationStructureEXT world;
      layout(push_constant) uniform Constants {{ uvec2 address; }};
      void main() {{
        const uint lane = gl_GlobalInvocationID.x;
        rayQueryEXT ray;
        rayQueryInitializeEXT(ray, {}, 0, 0xff, vec3(lane, 0, 0), 0, vec3(0, 0, 1), 99);
        while (rayQueryProceedEXT(ray)) {{}}
        hits[lane] = 0;
        if (rayQueryGetIntersectionTypeEXT(ray, true) != 0)
          hits[lane] = 100 * rayQueryGetIntersectionInstanceCustomIndexEXT(ray, true) +
                       uint(round(rayQueryGetIntersectionTEXT(ray, true)));
      }})",
                                    byAddress ? "accelerationStructureEXT(address)" : "world");
    dispatch(computePipeline(*this, source, layout()), set,
             wordsOfAll<VkDeviceAddress>({byAddress ? referenceTo(byAddress) : 0}));
  }

  void build(VkAccelerationStructureKHR target, VkAccelerationStructureTypeKHR type,
             const std::vector<VkAccelerationStructureGeometryKHR>& geometries,
             const std::vector<VkAccelerationStructureBuildRangeInfoKHR>& parts, bool updating = false) {
    const VkAccelerationStructureBuildGeometryInfoKHR info{
        .sType = VK_STRUCTURE_TYPE_ACCELERATION_STRUCTURE_BUILD_GEOMETRY_INFO_KHR,
        .type = type,
        .flags = VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_UPDATE_BIT_KHR |
                 VK_BUILD_ACCELERATION_STRUCTURE_ALLOW_COMPACTION_BIT_KHR,
        .mode =
            updating ? VK_BUILD_ACCELERATION_STRUCTURE_MODE_UPDATE_KHR : VK_BUILD_ACCELERATION_STRUCTURE_MODE_BUILD_KHR,
        .srcAccelerationStructure = updating ? target : VK_NULL_HANDLE,
        .dstAccelerationStructure = target,
        .geometryCount = countOf(geometries),
        .pGeometries = geometries.data(),
        .scratchData = {alignUp(addressOf(scratch_), 256)}};
    const VkAccelerationStructureBuildRangeInfoKHR* ranges = parts.data();
    barrier();
    EXTENSION_FUNCTION(instance(), vkCmdBuildAccelerationStructuresKHR)(commandBuffer(), 1, &info, &ranges);
  }

 private:
  Buffer scratch_ = buffer("scratch", {.size = 1 << 20});
  std::vector<Buffer> inputs_;
};

inline constexpr auto kBottom = VK_ACCELERATION_STRUCTURE_TYPE_BOTTOM_LEVEL_KHR;
inline constexpr auto kTopLevel = VK_ACCELERATION_STRUCTURE_TYPE_TOP_LEVEL_KHR;

inline Pipeline rayPipeline(RayScene& scene, std::span<const VkPipelineShaderStageCreateInfo> stages,
                            std::span<const VkRayTracingShaderGroupCreateInfoKHR> groups) {
  Pipeline pipeline{.bindPoint = VK_PIPELINE_BIND_POINT_RAY_TRACING_KHR,
                    .layout = pipelineLayout(scene, scene.layout())};
  const VkRayTracingPipelineCreateInfoKHR info{.sType = VK_STRUCTURE_TYPE_RAY_TRACING_PIPELINE_CREATE_INFO_KHR,
                                               .stageCount = countOf(stages),
                                               .pStages = stages.data(),
                                               .groupCount = countOf(groups),
                                               .pGroups = groups.data(),
                                               .maxPipelineRayRecursionDepth = 1,
                                               .layout = pipeline.layout};
  require(SCENE_FUNCTION(vkCreateRayTracingPipelinesKHR)(scene.device(), nullptr, nullptr, 1, &info, nullptr,
                                                         &pipeline.handle),
          "vkCreateRayTracingPipelinesKHR");
  scene.own(pipeline.handle, vkDestroyPipeline);
  return pipeline;
}

inline Pipeline rayPipeline(RayScene& scene) {
  const std::string head = R"(#version 460
    #extension GL_EXT_ray_tracing : require
    #extension GL_EXT_buffer_reference : require
    layout(buffer_reference) buffer Number { uint value; };)";
  const std::array<std::pair<VkShaderStageFlagBits, std::string>, 4> sources{{
      {VK_SHADER_STAGE_RAYGEN_BIT_KHR, R"(
        layout(binding = 0) buffer Hits { uint hits[]; };
        layout(binding = 1) uniform accelerationStructureEXT world;
        layout(push_constant) uniform Constants { uint bonus; };
        layout(location = 0) rayPayloadEXT uint found;
        void main() {
          traceRayEXT(world, 0, 0xff, 0, 0, 0, vec3(gl_LaunchIDEXT.x, 0, 0), 0, vec3(0, 0, 1), 99, 0);
          hits[gl_LaunchIDEXT.x] = found + bonus;
        })"},
      {VK_SHADER_STAGE_MISS_BIT_KHR, "layout(location = 0) rayPayloadInEXT uint found; void main() { found = 1; }"},
      {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR,
       "layout(location = 0) rayPayloadInEXT uint found; void main() { found = uint(round(gl_HitTEXT)); }"},
      {VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR, R"(
        layout(shaderRecordEXT) buffer Record { Number number; };
        layout(location = 0) rayPayloadInEXT uint found;
        void main() { found = number.value; number.value += 1; })"},
  }};
  std::vector<VkPipelineShaderStageCreateInfo> stages;
  std::vector<VkRayTracingShaderGroupCreateInfoKHR> groups;
  for (const auto& [stage, source] : sources) {
    const bool hit = stage == VK_SHADER_STAGE_CLOSEST_HIT_BIT_KHR;
    groups.push_back(
        {VK_STRUCTURE_TYPE_RAY_TRACING_SHADER_GROUP_CREATE_INFO_KHR, nullptr,
         hit ? VK_RAY_TRACING_SHADER_GROUP_TYPE_TRIANGLES_HIT_GROUP_KHR : VK_RAY_TRACING_SHADER_GROUP_TYPE_GENERAL_KHR,
         hit ? VK_SHADER_UNUSED_KHR : countOf(stages), hit ? countOf(stages) : VK_SHADER_UNUSED_KHR,
         VK_SHADER_UNUSED_KHR, VK_SHADER_UNUSED_KHR});
    stages.push_back(shaderStage(scene, stage, head + source));
  }
  return rayPipeline(scene, stages, groups);
}

struct RecordTable {
  Buffer buffer;
  VkDeviceAddress start = 0;
};

inline RecordTable writeTable(RayScene& scene, const Words& records) {
  const Buffer table = scene.buffer(
      "table", {.size = 512, .usage = VK_BUFFER_USAGE_SHADER_BINDING_TABLE_BIT_KHR | VK_BUFFER_USAGE_TRANSFER_DST_BIT});
  const VkDeviceAddress start = alignUp(scene.addressOf(table), 64);
  scene.update(table, records, start - scene.addressOf(table)).barrier();
  return {table, start};
}

}  // namespace vkscope::scenes
