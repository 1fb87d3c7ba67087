// Memory that changes where no mapping of the program's shows it: imported, exported and sparse.
#include <algorithm>

#include "tests/scenes/special_images.h"
#include "tests/scenes/two_frames.h"
#include "tests/support/skip.h"

namespace vkscope::scenes {
namespace {

using protocol::NodeKind;

constexpr auto kDescriptor = VK_EXTERNAL_MEMORY_HANDLE_TYPE_OPAQUE_FD_BIT;
constexpr const char* kDescriptors = VK_KHR_EXTERNAL_MEMORY_FD_EXTENSION_NAME;
constexpr VkDeviceSize kPage = 65536;
constexpr size_t kTexels = size_t{kSide} * kSide;

VkDeviceMemory allocateWith(Scene& scene, const void* chain) {
  return scene.create(vkAllocateMemory, vkFreeMemory, {VK_STRUCTURE_TYPE_MEMORY_ALLOCATE_INFO, chain, kPage, 0});
}

Buffer unboundBuffer(Scene& scene, const std::string& name, VkDeviceSize size, VkBufferCreateFlags flags,
                     const void* chain = nullptr) {
  Buffer buffer{{.size = size}};
  buffer.handle = scene.create(vkCreateBuffer, vkDestroyBuffer,
                               {VK_STRUCTURE_TYPE_BUFFER_CREATE_INFO, chain, flags, size, buffer.usage});
  scene.setName(VK_OBJECT_TYPE_BUFFER, buffer.handle, name);
  return buffer;
}

Buffer externalBuffer(Scene& scene, const std::string& name, VkFlags handleType, VkDeviceMemory memory) {
  const VkExternalMemoryBufferCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_BUFFER_CREATE_INFO, nullptr,
                                                  handleType};
  const Buffer buffer = unboundBuffer(scene, name, 64, 0, &external);
  REQUIRE(vkBindBufferMemory(scene.device(), buffer.handle, memory, 0) == VK_SUCCESS);
  return buffer;
}

// Two allocations of the same bytes. The test uses one on the device, and maps the other as another process would.
struct SharedMemory {
  explicit SharedMemory(Scene& scene) {
    const VkExportMemoryAllocateInfo offer{VK_STRUCTURE_TYPE_EXPORT_MEMORY_ALLOCATE_INFO, nullptr, kDescriptor};
    exported = allocateWith(scene, &offer);
    const VkMemoryGetFdInfoKHR request{VK_STRUCTURE_TYPE_MEMORY_GET_FD_INFO_KHR, nullptr, exported, kDescriptor};
    VkImportMemoryFdInfoKHR import{VK_STRUCTURE_TYPE_IMPORT_MEMORY_FD_INFO_KHR, nullptr, kDescriptor};
    REQUIRE(SCENE_FUNCTION(vkGetMemoryFdKHR)(scene.device(), &request, &import.fd) == VK_SUCCESS);
    imported = allocateWith(scene, &import);
  }

  VkDeviceMemory exported;
  VkDeviceMemory imported;
};

// The host writes the words, the GPU adds 100 to them, the host changes one, and the GPU adds 1000. The host's last
// write comes after all the work, and must not be taken for the GPU's.
void checkTurns(Scene& scene, const Buffer& buffer, uint32_t* words) {
  std::ranges::copy(sequence(16), words);
  scene.endFrame();
  scene.dispatch({kAccumulateShader, {storage(buffer)}, {100}});
  scene.submit();
  words[3] = 3;
  scene.dispatch({kAccumulateShader, {storage(buffer)}, {1000}});
  scene.submit();
  Words expected = sequence(16, 1100);
  expected[3] = 1003;
  CHECK(Words(words, words + 16) == expected);
  words[0] = 7;

  Trace trace = scene.captureAndOpen();
  const Strings dispatches = trace.paths(NodeKind::Dispatch);
  CHECK(trace.words("turns", {.at = dispatches.at(0)}) == sequence(16, 100));
  CHECK(trace.words("turns", {.at = dispatches.at(1)}) == expected);
  trace.checkReplay();
  trace.checkSeeking({"turns"});
}

TEST_CASE("an imported host allocation is stored by its contents") {
  constexpr const char* kExtension = VK_EXT_EXTERNAL_MEMORY_HOST_EXTENSION_NAME;
  constexpr auto kHost = VK_EXTERNAL_MEMORY_HANDLE_TYPE_HOST_ALLOCATION_BIT_EXT;
  SKIP_WITHOUT(kExtension);
  const std::unique_ptr<void, void (*)(void*)> own(aligned_alloc(kPage, kPage), free);
  Scene scene(startOrMiddle({.extensions = {kExtension}}));
  const VkImportMemoryHostPointerInfoEXT import{VK_STRUCTURE_TYPE_IMPORT_MEMORY_HOST_POINTER_INFO_EXT, nullptr, kHost,
                                                own.get()};
  checkTurns(scene, externalBuffer(scene, "turns", kHost, allocateWith(scene, &import)),
             static_cast<uint32_t*>(own.get()));
}

TEST_CASE("what is written to an imported file descriptor from outside is stored before each submit") {
  SKIP_WITHOUT(kDescriptors);
  Scene scene(startOrMiddle({.extensions = {kDescriptors}}));
  const SharedMemory memory(scene);
  checkTurns(scene, externalBuffer(scene, "turns", kDescriptor, memory.imported), scene.map({memory.exported}));
}

TEST_CASE("an exported image is stored each time that it is taken back, in the layout that the barrier names") {
  SKIP_WITHOUT(kDescriptors);
  // Debian 12's validation layer does not believe the layout in which an image comes from outside.
  constexpr bool kBelieved = VK_HEADER_VERSION_COMPLETE > VK_MAKE_API_VERSION(0, 1, 3, 239);
  Scene scene(
      startOrMiddle({.validation = kBelieved ? Validation::Full : Validation::Off, .extensions = {kDescriptors}}));
  const SharedMemory memory(scene);
  const VkExternalMemoryImageCreateInfo external{VK_STRUCTURE_TYPE_EXTERNAL_MEMORY_IMAGE_CREATE_INFO, nullptr,
                                                 kDescriptor};
  const ImageSpec spec{.format = VK_FORMAT_R8G8B8A8_UNORM};
  VkImage handle = unboundImage(scene, spec, 0, &external);
  REQUIRE(vkBindImageMemory(scene.device(), handle, memory.exported, 0) == VK_SUCCESS);
  const Image picture = scene.adopt("picture", handle, spec);
  const Image target = scene.colorImage("target");
  const auto handOver = [&](uint32_t from, uint32_t to) {
    const VkImageMemoryBarrier barrier{VK_STRUCTURE_TYPE_IMAGE_MEMORY_BARRIER,
                                       nullptr,
                                       0,
                                       0,
                                       VK_IMAGE_LAYOUT_GENERAL,
                                       VK_IMAGE_LAYOUT_GENERAL,
                                       from,
                                       to,
                                       handle,
                                       picture.whole()};
    scene.barrier({{picture, VK_IMAGE_LAYOUT_GENERAL}});
    vkCmdPipelineBarrier(scene.commandBuffer(), VK_PIPELINE_STAGE_ALL_COMMANDS_BIT, VK_PIPELINE_STAGE_ALL_COMMANDS_BIT,
                         0, 0, nullptr, 0, nullptr, 1, &barrier);
  };
  scene.layoutOf(picture) = VK_IMAGE_LAYOUT_GENERAL;
  scene.endFrame();
  // One colour everywhere is the same in any tiling.
  for (const Color color : {kRed, kGreen}) {
    std::fill_n(scene.map({memory.imported}), kPage / 4, color);
    handOver(VK_QUEUE_FAMILY_EXTERNAL, 0);
    scene.pass().discard(target).draw(fetching(picture)).store(target);
    if (color == kGreen) scene.clear(picture, kBlue);
    handOver(0, VK_QUEUE_FAMILY_EXTERNAL);
    scene.submit();
  }
  std::fill_n(scene.map({memory.imported}), kPage / 4, kWhite);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target", {.at = trace.paths(NodeKind::Draw).at(0)}) == painted(kRed));
  CHECK(trace.words("target") == painted(kGreen));
  CHECK(trace.words("picture") == painted(kBlue));
  trace.checkReplay();
  trace.checkSeeking({"target", "picture"});
}

TEST_CASE("shared memory that may change while work waits is named") {
  SKIP_WITHOUT(kDescriptors);
  Scene scene({.extensions = {kDescriptors}});
  const Buffer shared = externalBuffer(scene, "shared", kDescriptor, SharedMemory(scene).imported);
  VkSemaphore ready = scene.timeline();
  scene.copy(shared, scene.buffer("result"));
  scene.submit({.wait = {ready, 1}, .waitIdle = false});
  scene.signalFromHost(ready, 1);
  CHECK(scene.captureAndOpen().summary().notes.at(0).starts_with("Work that uses \"shared\" waited"));
}

constexpr const char* kLacksSparse = "the driver lacks sparse buffers";

bool hasSparseBuffers() {
  const Scene scene({.environment = {{"VKSCOPE_NO_HIDE", "1"}}});
  VkPhysicalDeviceFeatures features{};
  vkGetPhysicalDeviceFeatures(scene.physicalDevice(), &features);
  return features.sparseResidencyBuffer;
}

Options withSparse() {
  return {.environment = {{"VKSCOPE_NO_HIDE", "1"}}, .features = [](Features& features) {
            features.core.sparseBinding = features.core.sparseResidencyBuffer = VK_TRUE;
          }};
}

// As checkReplay, for a trace whose notes say that the program enabled what is otherwise hidden.
void checkIdentical(Trace& trace) {
  const protocol::Verification result = trace.call<protocol::VerifyReplay>({.validate = true});
  CHECK(result.resourcesVerified == 2);
  CHECK(std::string(protocol::nameOf(result.verdict)) == "identical");
}

// Binds from the start of the buffer or the image, and gives what the next submit must wait for.
Submit bindSparse(Scene& scene, VkBuffer buffer, VkImage image, VkDeviceMemory memory, VkDeviceSize size) {
  VkSemaphore bound = scene.semaphore();
  const VkSparseMemoryBind range{.size = size, .memory = memory};
  const VkSparseBufferMemoryBindInfo ofBuffer{buffer, 1, &range};
  const VkSparseImageOpaqueMemoryBindInfo ofImage{image, 1, &range};
  const VkBindSparseInfo info{.sType = VK_STRUCTURE_TYPE_BIND_SPARSE_INFO,
                              .bufferBindCount = buffer ? 1U : 0U,
                              .pBufferBinds = &ofBuffer,
                              .imageOpaqueBindCount = image ? 1U : 0U,
                              .pImageOpaqueBinds = &ofImage,
                              .signalSemaphoreCount = 1,
                              .pSignalSemaphores = &bound};
  REQUIRE(vkQueueBindSparse(scene.queue(), 1, &info, VK_NULL_HANDLE) == VK_SUCCESS);
  return {.wait = {bound}};
}

TEST_CASE("a sparse buffer follows host writes and new binds, and outlives its memory") {
  if (!hasSparseBuffers()) SKIP_TEST(kLacksSparse);
  Scene scene(startOrMiddle(withSparse()));
  const Buffer sparse = unboundBuffer(scene, "sparse", kPage, VK_BUFFER_CREATE_SPARSE_BINDING_BIT);
  const Buffer result = scene.buffer("result");
  const std::array pages{scene.allocate(kPage), scene.allocate(kPage)};
  std::ranges::copy(sequence(16, 10), scene.map({pages[0]}));
  std::ranges::copy(sequence(16, 50), scene.map({pages[1]}));
  scene.endFrame(bindSparse(scene, sparse.handle, nullptr, pages[0], kPage));
  scene.copy(sparse, result);
  scene.submit();
  std::ranges::copy(sequence(16, 30), scene.map({pages[0]}));
  scene.copy(sparse, result);
  scene.submit();
  scene.copy(sparse, result).fill(sparse, 9);
  scene.submit(bindSparse(scene, sparse.handle, nullptr, pages[1], kPage));
  for (VkDeviceMemory page : pages) scene.destroy(page);

  Trace trace = scene.captureAndOpen();
  const Strings copies = trace.paths(NodeKind::Transfer);
  for (uint32_t i = 0; i < 3; ++i) CHECK(trace.words("result", {.at = copies.at(i)}) == sequence(16, 10 + 20 * i));
  CHECK(trace.words("sparse") == Words(kPage / 4, 9));
  checkIdentical(trace);
  trace.checkSeeking({"result", "sparse"});
}

TEST_CASE("a sparse image is carried in, and checked") {
  if (!hasSparseBuffers()) SKIP_TEST(kLacksSparse);
  Scene scene(startOrMiddle(withSparse()));
  const ImageSpec spec{.format = VK_FORMAT_R8G8B8A8_UNORM};
  const Image sparse = scene.adopt("sparse", unboundImage(scene, spec, VK_IMAGE_CREATE_SPARSE_BINDING_BIT), spec);
  const Image target = scene.colorImage("target");
  const VkDeviceSize size = needsOf(scene, sparse.handle).size;
  scene.upload(sparse, sequence(kTexels, kBlue));
  scene.endFrame(bindSparse(scene, nullptr, sparse.handle, scene.allocate(size), size));
  scene.pass().discard(target).draw(fetching(sparse)).store(target);
  scene.clear(sparse, kRed);

  Trace trace = scene.captureAndOpen();
  CHECK(trace.words("target") == sequence(kTexels, kBlue));
  CHECK(trace.words("sparse") == painted(kRed));
  checkIdentical(trace);
  trace.checkSeeking({"target", "sparse"});
}

TEST_CASE("a resource that may be partly resident is named") {
  if (!hasSparseBuffers()) SKIP_TEST(kLacksSparse);
  Scene scene(withSparse());
  const Buffer sparse = unboundBuffer(scene, "sparse", 2 * kPage,
                                      VK_BUFFER_CREATE_SPARSE_BINDING_BIT | VK_BUFFER_CREATE_SPARSE_RESIDENCY_BIT);
  scene.fill(sparse, 5, 0, 64).copy(sparse, scene.buffer("result"));
  scene.submit(bindSparse(scene, sparse.handle, nullptr, scene.allocate(kPage), kPage));

  Trace trace = scene.captureAndOpen();
  CHECK(std::ranges::any_of(trace.summary().notes, [](const std::string& note) {
    return note.starts_with("\"sparse\" may be only partly resident");
  }));
  CHECK(trace.words("result") == Words(16, 5));
}

}  // namespace
}  // namespace vkscope::scenes
