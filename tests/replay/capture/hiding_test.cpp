// What a replay cannot do is kept from the program, or named in the trace.

#include "replay/model/model.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

constexpr const char* kVideo = "VK_KHR_video_queue";
constexpr const char* kVendor = "VK_AMD_buffer_marker";

Options claiming(bool noHide) {
  return {.environment = {{"VKSCOPE_TEST_EXTENSIONS", text("{},{}", kVideo, kVendor)},
                          {"VKSCOPE_TEST_QUEUES", "graphics,video"},
                          {"VKSCOPE_NO_HIDE", noHide ? "1" : ""}},
          .validation = Validation::Off,
          .gpuLike = true};
}

bool has(const Strings& names, const std::string& name) { return std::ranges::find(names, name) != names.end(); }

Strings extensionsOf(const Scene& scene) {
  uint32_t count = 0;
  vkEnumerateDeviceExtensionProperties(scene.physicalDevice(), nullptr, &count, nullptr);
  std::vector<VkExtensionProperties> all(count);
  REQUIRE(vkEnumerateDeviceExtensionProperties(scene.physicalDevice(), nullptr, &count, all.data()) == VK_SUCCESS);
  Strings names;
  for (const VkExtensionProperties& each : all) names.emplace_back(each.extensionName);
  return names;
}

TEST_CASE("extensions and queues that cannot be replayed are hidden, and the trace says which") {
  for (const bool noHide : {false, true}) {
    CAPTURE(noHide);
    Scene scene(claiming(noHide));
    CHECK(has(extensionsOf(scene), kVideo) == noHide);
    CHECK(has(extensionsOf(scene), kVendor) == noHide);
    std::array<VkQueueFamilyProperties, 2> families{};
    uint32_t count = families.size();
    vkGetPhysicalDeviceQueueFamilyProperties(scene.physicalDevice(), &count, families.data());
    CHECK(families[1].queueFlags == (noHide ? VkFlags{VK_QUEUE_VIDEO_DECODE_BIT_KHR} : 0));
    scene.fill(scene.buffer("result"), 1);

    const model::Model model(File::openToRead(scene.capture()));
    CHECK(has(model.hidden(), kVideo) != noHide);
    CHECK(has(model.hidden(), kVendor) != noHide);
    CHECK(model.notes() == Strings());
  }
}

TEST_CASE("features are hidden with their extensions, and the program's chain is left whole") {
  SKIP_WITHOUT(VK_EXT_DESCRIPTOR_BUFFER_EXTENSION_NAME);
  for (const bool noHide : {false, true}) {
    CAPTURE(noHide);
    Scene scene(claiming(noHide));
    VkPhysicalDeviceDescriptorBufferFeaturesEXT buffers{
        VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_DESCRIPTOR_BUFFER_FEATURES_EXT};
    VkPhysicalDeviceMeshShaderFeaturesNV vendor{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MESH_SHADER_FEATURES_NV, &buffers};
    VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &vendor};
    vkGetPhysicalDeviceFeatures2(scene.physicalDevice(), &features);
    CHECK(features.pNext == &vendor);
    CHECK(vendor.pNext == &buffers);
    CHECK(buffers.descriptorBuffer == noHide);
    CHECK(features.features.sparseBinding == noHide);
    CHECK(features.features.geometryShader == VK_TRUE);
    scene.fill(scene.buffer("result"), 1);
    CHECK(has(model::Model(File::openToRead(scene.capture())).hidden(), "sparseBinding") != noHide);
  }
}

TEST_CASE("a program that insists on a hidden extension is refused, and with hiding off the trace names it") {
  Options options = claiming(false);
  options.extensions = {kVendor};
  CHECK_THROWS_WITH(Scene{options},
                    doctest::Contains(text("VkResult {}", int{VK_ERROR_EXTENSION_NOT_PRESENT}).c_str()));

  options.environment["VKSCOPE_NO_HIDE"] = "1";
  Scene scene(options);
  scene.fill(scene.buffer("result"), 1);
  const Strings notes = scene.captureAndOpen().summary().notes;
  REQUIRE(notes.size() == 1);
  CHECK(notes[0].find(kVendor) != std::string::npos);
}

#ifdef VK_EXT_frame_boundary
TEST_CASE("the layer offers frame boundaries on any driver, even to a chain in read-only memory") {
  static constexpr VkPhysicalDeviceFrameBoundaryFeaturesEXT kWanted{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FRAME_BOUNDARY_FEATURES_EXT, nullptr, VK_TRUE};
  static constexpr VkPhysicalDeviceMultiDrawFeaturesEXT kBefore{
      VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_MULTI_DRAW_FEATURES_EXT,
      const_cast<VkPhysicalDeviceFrameBoundaryFeaturesEXT*>(&kWanted)};
  Scene scene({.extensions = {VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME, VK_EXT_MULTI_DRAW_EXTENSION_NAME},
               .features = [](Features& features) {
                 features.vulkan13.pNext = const_cast<VkPhysicalDeviceMultiDrawFeaturesEXT*>(&kBefore);
               }});
  VkPhysicalDeviceFrameBoundaryFeaturesEXT offered{kWanted.sType};
  VkPhysicalDeviceFeatures2 features{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_FEATURES_2, &offered};
  vkGetPhysicalDeviceFeatures2(scene.physicalDevice(), &features);
  CHECK(offered.frameBoundary == VK_TRUE);
  CHECK(has(extensionsOf(scene), VK_EXT_FRAME_BOUNDARY_EXTENSION_NAME));
}
#else
TEST_CASE("VK_EXT_frame_boundary") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_frame_boundary"); }
#endif

#ifdef VK_EXT_shader_object
TEST_CASE("a shader binary is turned down, so that the program gives SPIR-V") {
  SKIP_WITHOUT(VK_EXT_SHADER_OBJECT_EXTENSION_NAME);
  for (const bool noHide : {false, true}) {
    VkPhysicalDeviceShaderObjectFeaturesEXT objects{VK_STRUCTURE_TYPE_PHYSICAL_DEVICE_SHADER_OBJECT_FEATURES_EXT,
                                                    nullptr, VK_TRUE};
    Scene scene({.environment = {{"VKSCOPE_NO_HIDE", noHide ? "1" : ""}},
                 .extensions = {VK_EXT_SHADER_OBJECT_EXTENSION_NAME},
                 .features = [&](Features& features) { features.vulkan13.pNext = &objects; }});
    const auto create = [&](VkShaderCodeTypeEXT type, const void* code, size_t size, VkShaderEXT& shader) {
      const VkShaderCreateInfoEXT info{.sType = VK_STRUCTURE_TYPE_SHADER_CREATE_INFO_EXT,
                                       .stage = VK_SHADER_STAGE_COMPUTE_BIT,
                                       .codeType = type,
                                       .codeSize = size,
                                       .pCode = code,
                                       .pName = "main"};
      const VkResult result = SCENE_FUNCTION(vkCreateShadersEXT)(scene.device(), 1, &info, nullptr, &shader);
      if (shader) scene.own(shader, SCENE_FUNCTION(vkDestroyShaderEXT));
      return result;
    };
    const Words code = compileGlsl(VK_SHADER_STAGE_COMPUTE_BIT, "void main() {}");
    VkShaderEXT shader = VK_NULL_HANDLE;
    REQUIRE(create(VK_SHADER_CODE_TYPE_SPIRV_EXT, code.data(), code.size() * sizeof code[0], shader) == VK_SUCCESS);
    const auto getBinary = SCENE_FUNCTION(vkGetShaderBinaryDataEXT);
    size_t size = 0;
    getBinary(scene.device(), shader, &size, nullptr);
    Bytes binary(size);
    REQUIRE(getBinary(scene.device(), shader, &size, binary.data()) == VK_SUCCESS);
    CHECK(create(VK_SHADER_CODE_TYPE_BINARY_EXT, binary.data(), size, shader) ==
          (noHide ? VK_SUCCESS : VK_INCOMPATIBLE_SHADER_BINARY_EXT));
    CHECK((shader != VK_NULL_HANDLE) == noHide);
    CHECK(model::Model(File::openToRead(scene.capture())).notes().size() == (noHide ? 1 : 0));
  }
}
#else
TEST_CASE("VK_EXT_shader_object") { SKIP_TEST("this build's Vulkan headers lack VK_EXT_shader_object"); }
#endif

}  // namespace
}  // namespace vkscope::scenes
