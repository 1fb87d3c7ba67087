// One small frame with a bug of each common kind. "Crate" is wound backwards and culled, "Lamp" has a black tint, and
// element 37 of the squares is one too great. The argument is how many rounds the pass "Fog" takes.
// With a second argument the objects share a buffer: "Flat" has no height, and "Pillar" binds the zeros after the
// records. With a third, "Column" has a vertex attribute of zero, "Lake" covers "Stone", and "Raise" skips the last of
// the squares.
#include <array>
#include <cstring>
#include <numeric>
#include <string>
#include <vector>

#include "gpu/commands.h"
#include "shaders.h"

namespace {

constexpr uint32_t kCount = 64;
constexpr size_t kStride = 256;

// A rectangle of 16×16 pixels, from this column.
struct Object {
  const char* name;
  std::array<float, 4> tint;
  float left;
  float height;
  const char* set = nullptr;
};

void drawScene(gpu::Device& device, gpu::Commands& commands, gpu::DescriptorPool& pool, bool isMisbound) {
  gpu::Image screen = gpu::createImage(device, "Screen", VK_FORMAT_R8G8B8A8_UNORM, {64, 32},
                                       VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  const gpu::RenderPass pass(commands, "Scene", {.colours = {{&screen, VK_ATTACHMENT_LOAD_OP_CLEAR}}});
  gpu::Pipeline pipeline;
  std::vector<Object> objects{
      {"Wall", {1, 0.5F, 0, 1}, 0, 16}, {"Crate", {0, 1, 0, 1}, 20, -16}, {"Lamp", {0, 0, 0, 1}, 40, 16}};
  const auto createMaterials = [&](const std::string& name, size_t size) {
    const gpu::Buffer buffer =
        gpu::createBuffer(device, name, size, VK_BUFFER_USAGE_UNIFORM_BUFFER_BIT, gpu::Memory::Upload);
    std::memset(buffer.mapped, 0, size);
    return buffer;
  };
  gpu::Buffer material;
  if (isMisbound) {
    const auto orange = objects[0].tint;
    objects = {
        {"Wall", orange, 0, 16, "Brick"}, {"Flat", orange, 20, 0, "Paper"}, {"Pillar", orange, 40, 16, "Marble"}};
    material = createMaterials("Materials", 8192);
  }
  size_t offset = 0;
  for (const Object& object : objects) {
    const gpu::Label label(commands, object.name);
    const std::string name = isMisbound ? object.set : std::string(object.name) + " material";
    const std::array<float, 8> values{object.tint[0], object.tint[1], object.tint[2], object.tint[3], 0.8F};
    if (!isMisbound) material = createMaterials(name, sizeof values);
    if (offset < 2 * kStride) std::memcpy(static_cast<char*>(material.mapped) + offset, values.data(), sizeof values);
    const gpu::DescriptorSet set = pool.createSet(name, {gpu::uniformBuffer(material, offset, sizeof values)});
    if (isMisbound) offset += kStride;
    if (!pipeline.handle)
      pipeline = gpu::createGraphicsPipeline(device, "Objects",
                                             {.vertex = shaders::object_vert,
                                              .fragment = shaders::object_frag,
                                              .sets = {set.layout},
                                              .pushBytes = 8,
                                              .cull = VK_CULL_MODE_BACK_BIT,
                                              .colours = {screen.format}});
    commands.bind(pipeline, {set});
    commands.push(std::array{object.left, object.height});
    vkCmdDraw(commands.handle(), 6, 1, 0, 0);
  }
}

void drawShore(gpu::Device& device, gpu::Commands& commands) {
  gpu::Image screen = gpu::createImage(device, "Shore", VK_FORMAT_R8G8B8A8_UNORM, {64, 32},
                                       VK_IMAGE_USAGE_COLOR_ATTACHMENT_BIT | VK_IMAGE_USAGE_TRANSFER_SRC_BIT);
  // A triangle's shades for each object.
  constexpr std::array<float, 9> kShades{0, 0, 0, 0.5F, 0.5F, 0.5F, 1, 1, 1};
  const gpu::Buffer shades =
      gpu::createBuffer(device, "Shades", sizeof kShades, VK_BUFFER_USAGE_VERTEX_BUFFER_BIT, gpu::Memory::Upload);
  std::memcpy(shades.mapped, kShades.data(), sizeof kShades);
  const gpu::RenderPass pass(commands, "Shore", {.colours = {{&screen, VK_ATTACHMENT_LOAD_OP_CLEAR}}});
  commands.bind(gpu::createGraphicsPipeline(device, "Shaded",
                                            {.vertex = shaders::shaded_vert,
                                             .fragment = shaders::shaded_frag,
                                             .pushBytes = 4,
                                             .vertexStride = 4,
                                             .attributes = {{0, 0, VK_FORMAT_R32_SFLOAT, 0}},
                                             .colours = {screen.format}}),
                {});
  const VkDeviceSize start = 0;
  vkCmdBindVertexBuffers(commands.handle(), 0, 1, &shades.handle, &start);
  uint32_t first = 0;
  for (const char* name : {"Column", "Stone", "Lake"}) {
    const gpu::Label label(commands, name);
    commands.push(first ? 0.25F : -0.75F);
    vkCmdDraw(commands.handle(), 3, 1, first, 0);
    first += 3;
  }
}

}  // namespace

int main(int count, char** arguments) {
  const auto rounds = static_cast<uint32_t>(count > 1 ? std::stoul(arguments[1]) : 1);
  gpu::Device device("planted");
  gpu::DescriptorPool pool(device);
  gpu::Commands commands(device, "Commands");
  const auto buffer = [&](const char* name, uint32_t words, gpu::Memory memory) {
    return gpu::createBuffer(
        device, name, words * sizeof(uint32_t),
        VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
        memory);
  };
  const gpu::Buffer numbers = buffer("Numbers", kCount, gpu::Memory::Upload);
  std::iota(static_cast<uint32_t*>(numbers.mapped), static_cast<uint32_t*>(numbers.mapped) + kCount, 0U);
  const gpu::Buffer squares = buffer("Squares", kCount, gpu::Memory::Device);
  const gpu::Buffer result = buffer("Result", kCount, gpu::Memory::Readback);
  const gpu::Buffer fog = buffer("Fog density", kCount * kCount, gpu::Memory::Device);

  commands.begin();
  const auto dispatch = [&](const char* name, const gpu::Shader& shader, const std::vector<gpu::Binding>& bindings,
                            uint32_t groups) {
    const gpu::Label label(commands, name);
    const gpu::DescriptorSet set = pool.createSet(name, bindings);
    commands.bind(gpu::createComputePipeline(device, name, shader, {set.layout}, sizeof rounds), {set});
    commands.push(rounds);
    vkCmdDispatch(commands.handle(), groups, 1, 1);
  };
  dispatch("Square", shaders::square_comp, {gpu::storageBuffer(numbers), gpu::storageBuffer(squares)}, 1);
  dispatch("Fog", shaders::fog_comp, {gpu::storageBuffer(fog)}, kCount);
  if (count > 3) {
    commands.barrier(gpu::kComputeStorage, gpu::kComputeStorage);
    dispatch("Raise", shaders::raise_comp, {gpu::storageBuffer(squares)}, 1);
  }
  commands.barrier(gpu::kComputeStorage, gpu::kTransferRead);
  {
    const gpu::Label label(commands, "Read back");
    const VkBufferCopy region{.size = result.size};
    vkCmdCopyBuffer(commands.handle(), squares.handle, result.handle, 1, &region);
    commands.barrier(result, gpu::kTransferWrite, gpu::kHostRead);
  }
  drawScene(device, commands, pool, count > 2);
  if (count > 3) drawShore(device, commands);
  commands.end();
  commands.submit();
  commands.wait();
}
