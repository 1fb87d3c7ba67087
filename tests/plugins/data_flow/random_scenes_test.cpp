// Data edges against an oracle that knows only the test's own description of a scene, and against real replays.
#include <algorithm>
#include <random>
#include <set>

#include "protocol/parts/dependencies.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

constexpr uint32_t kCellBytes = 64;  // What the small shaders reach.
constexpr uint32_t kCells = 8;       // Of a buffer.
constexpr VkExtent3D kExtent{8, 8, 1};

// 64 bytes of a buffer, or one subresource.
struct Cell {
  std::string resource;
  std::string part;
  int place = 0;  // The same for cells that share memory.
};

struct Step {
  std::vector<Cell> reads;
  std::vector<Cell> writes;
  bool replaces = true;  // It overwrites its cells for certain, or reads them first.
  bool fresh = false;    // What it writes is like nothing else in the scene.
};

std::string labelOf(size_t step) { return text("p{}", step); }

// Three buffers, of which the third is the second half of the first and the first half of the second; two targets; and
// an image with mips and layers. Its last passes copy each of these but the third buffer out.
class RandomScene {
 public:
  explicit RandomScene(uint32_t seed) : random_(seed) {
    const VkDeviceSize size = VkDeviceSize{kCells} * kCellBytes;
    VkDeviceMemory memory = scene.allocate(4 * size);
    for (const int first : kFirstCells)
      buffers_.push_back(
          scene.buffer(text("buffer {}", buffers_.size()),
                       {.size = size, .place = {memory, static_cast<VkDeviceSize>(first) * kCellBytes}}));
    images_ = {scene.colorImage("image 0", {.extent = kExtent}), scene.colorImage("image 1", {.extent = kExtent}),
               scene.image("image 2", {.extent = kExtent, .mips = 2, .layers = 2})};
    for (uint32_t i = 0; i < 2; ++i) run([&] { return fill(i, 0, kCells); });
    for (uint32_t i = 0; i < 3; ++i) run([&] { return clear(i); });
    for (int i = 0; i < 40; ++i) run([&] { return anyStep(); });
    for (uint32_t i = 0; i < 4; ++i) {
      const Buffer result = scene.buffer(text("result {}", i), {.size = i < 2 ? size : bytes(4)});
      results[text("result {}", i)] = steps.size();
      run([&] {
        if (i < 2) scene.copy(buffers_[i], result);
        if (i >= 2) scene.copy(images_[i - 2], result);
        return Step{i < 2 ? cells(i, 0, kCells) : std::vector{cell(i - 2, {})}};
      });
    }
  }

  Scene scene;
  std::vector<Step> steps;
  std::map<std::string, size_t> results;  // With the step that writes each.

 private:
  static constexpr std::array<int, 3> kFirstCells{0, kCells, kCells / 2};

  uint32_t below(uint32_t limit) { return random_() % limit; }
  uint32_t word() { return random_(); }

  void run(const std::function<Step()>& record) {
    scene.beginLabel(labelOf(steps.size()));
    steps.push_back(record());
    scene.endLabel();
  }

  static std::vector<Cell> cells(uint32_t buffer, uint32_t first, uint32_t count) {
    std::vector<Cell> all;
    for (uint32_t i = first; i < first + count; ++i)
      all.push_back({text("buffer {}", buffer), text("cell {}", i), kFirstCells.at(buffer) + static_cast<int>(i)});
    return all;
  }
  static Cell cell(uint32_t image, Part part) {
    return {text("image {}", image), text("mip {} layer {}", part.mip, part.layer),
            static_cast<int>((100 * (image + 1)) + (10 * part.mip) + part.layer)};
  }
  static VkDeviceSize bytes(uint32_t count) { return VkDeviceSize{count} * kCellBytes; }

  Step fill(uint32_t buffer, uint32_t first, uint32_t count) {
    scene.fill(buffers_[buffer], word(), bytes(first), bytes(count));
    return {.writes = cells(buffer, first, count), .fresh = true};
  }

  Step clear(uint32_t image) {
    scene.clear(images_[image], word());
    Step step{.fresh = true};
    for (uint32_t mip = 0; mip < images_[image].mips; ++mip)
      for (uint32_t layer = 0; layer < images_[image].layers; ++layer) step.writes.push_back(cell(image, {mip, layer}));
    return step;
  }

  Step betweenBuffers(bool byShader) {
    const uint32_t count = byShader ? 1 : 1 + below(3);
    for (;;) {
      const std::array buffer{below(3), below(3)};
      const std::array first{below(kCells - count + 1), below(kCells - count + 1)};
      Step step{cells(buffer[0], first[0], count), cells(buffer[1], first[1], count), !byShader, byShader};
      if (std::abs(step.reads[0].place - step.writes[0].place) < static_cast<int>(count)) continue;
      const Buffer& from = buffers_[buffer[0]];
      const Buffer& to = buffers_[buffer[1]];
      if (byShader) {
        scene.dispatch({kAddShader,
                        {storage(from, bytes(first[0]), kCellBytes), storage(to, bytes(first[1]), kCellBytes)},
                        {word()}});
      } else {
        const VkBufferCopy region{bytes(first[0]), bytes(first[1]), bytes(count)};
        vkCmdCopyBuffer(scene.barrier().commandBuffer(), from.handle, to.handle, 1, &region);
      }
      return step;
    }
  }

  Step withImage(bool uploads) {
    const uint32_t image = below(3);
    const uint32_t buffer = below(3);
    const Part part{below(images_[image].mips), below(images_[image].layers)};
    const bool partly = part.mip == 0 && below(2) == 0;
    const uint32_t count = part.mip || partly ? 1 : 4;
    const uint32_t first = below(kCells - count + 1);
    VkBufferImageCopy region = regionOf(images_[image], part);
    region.bufferOffset = bytes(first);
    if (partly) region.imageExtent = {4, 4, 1};
    const VkImageLayout layout = uploads ? VK_IMAGE_LAYOUT_TRANSFER_DST_OPTIMAL : VK_IMAGE_LAYOUT_TRANSFER_SRC_OPTIMAL;
    VkCommandBuffer commands = scene.barrier({{images_[image], layout}}).commandBuffer();
    if (uploads) {
      vkCmdCopyBufferToImage(commands, buffers_[buffer].handle, images_[image].handle, layout, 1, &region);
      return {cells(buffer, first, count), {cell(image, part)}, !partly};
    }
    vkCmdCopyImageToBuffer(commands, images_[image].handle, layout, buffers_[buffer].handle, 1, &region);
    return {{cell(image, part)}, cells(buffer, first, count)};
  }

  Step render(bool loads) {
    const uint32_t target = below(2);
    Pass& pass = scene.pass({}, below(2) ? PassStyle::Dynamic : PassStyle::RenderPass);
    if (loads) {
      pass.load(images_[target]).drawRect({0, 0, 2, 2}, word());
    } else {
      pass.clear(images_[target]).draw({.fragment = kFetchShader, .bindings = {sampled(images_[1 - target])}});
    }
    pass.store(images_[target]);
    return {{cell(loads ? target : 1 - target, {})}, {cell(target, {})}, true, loads};
  }

  Step anyStep() {
    const uint32_t buffer = below(3);
    const uint32_t first = below(kCells);
    const uint32_t choice = below(9);
    if (choice == 0) return fill(buffer, first, 1 + below(kCells - first));
    if (choice == 1) return clear(below(3));
    if (choice < 4) return betweenBuffers(choice == 2);
    if (choice < 6) return withImage(choice == 4);
    if (choice < 8) return render(choice == 6);
    scene.dispatch({kAccumulateShader, {storage(buffers_[buffer], bytes(first), kCellBytes)}, {word()}});
    return {cells(buffer, first, 1), cells(buffer, first, 1), true, true};
  }

  std::mt19937 random_;
  std::vector<Buffer> buffers_;
  std::vector<Image> images_;
};

// Looks back from a read, one step at a time. The latest comes first.
std::vector<size_t> writersOf(const std::vector<Step>& steps, size_t reader, const Cell& cell) {
  std::vector<size_t> writers;
  for (size_t step = reader; step-- > 0;) {
    if (std::ranges::count(steps[step].writes, cell.place, &Cell::place) == 0) continue;
    writers.push_back(step);
    if (steps[step].replaces) break;
  }
  return writers;
}

Strings expectedEdges(const std::vector<Step>& steps) {
  std::set<std::string> edges;
  for (size_t reader = 0; reader < steps.size(); ++reader)
    for (const Cell& cell : steps[reader].reads)
      for (const size_t writer : writersOf(steps, reader, cell))
        edges.insert(text("{} > {}: {} {}", labelOf(writer), labelOf(reader), cell.resource, cell.part));
  return {edges.begin(), edges.end()};
}

Strings foundEdges(const protocol::DependencyGraph& graph) {
  std::map<std::string, std::string> labels;
  for (const protocol::DependencyNode& node : graph.nodes) labels[node.path] = node.label;
  std::multiset<std::string> edges;
  for (const protocol::DependencyEdge& edge : graph.edges) {
    if (edge.kind != protocol::DependencyKind::Data) continue;
    const std::string ends = text("{} > {}: {}", labels[edge.from], labels[edge.to], edge.resource.value_or(""));
    for (const auto& range : edge.bytes.value_or(std::vector<protocol::DependencyBytes>{}))
      for (uint64_t at = range.offset; at < range.offset + range.size; at += kCellBytes)
        edges.insert(text("{} cell {}", ends, at / kCellBytes));
    for (const auto& run : edge.subresources.value_or(std::vector<protocol::DependencySubresources>{}))
      for (uint32_t layer = run.layer; layer < run.layer + run.layers; ++layer)
        edges.insert(text("{} mip {} layer {}", ends, run.mip, layer));
  }
  return {edges.begin(), edges.end()};
}

std::set<std::string> leadingTo(const protocol::DependencyGraph& graph, const std::string& pass) {
  std::set<std::string> found{pass};
  for (size_t i = graph.edges.size(); i-- > 0;) {
    const protocol::DependencyEdge& edge = graph.edges[i];
    if (edge.kind == protocol::DependencyKind::Data && found.contains(edge.to)) found.insert(edge.from);
  }
  return found;
}

Bytes bytesWithout(Trace& trace, const std::string& resource, const Strings& skipped) {
  const test::TemporaryFolder folder;
  protocol::SaveResourceParams params{.resource = resource, .file = folder / "bytes.bin"};
  params.skip = skipped;
  trace.call<protocol::SaveResource>(params);
  return readFile(params.file);
}

TEST_CASE("random scenes have the data edges of a brute-force oracle, and only a producer's absence changes a result") {
  size_t independent = 0;
  size_t producers = 0;
  for (uint32_t seed = 1; seed <= 6; ++seed) {
    CAPTURE(seed);
    RandomScene made(seed);
    Trace trace = made.scene.captureAndOpen();
    const auto graph = trace.call<protocol::GetDependencyGraph>();
    REQUIRE(graph.nodes.size() == made.steps.size());
    CHECK(foundEdges(graph) == expectedEdges(made.steps));

    for (const auto& [name, writer] : made.results) {
      const std::string& result = name;
      CAPTURE(result);
      const Bytes whole = trace.bytes(result);
      const std::set<std::string> needed = leadingTo(graph, graph.nodes[writer].path);
      Strings others;
      for (const protocol::DependencyNode& node : graph.nodes)
        if (!needed.contains(node.path)) others.push_back(node.path);
      independent += others.size();
      CHECK(bytesWithout(trace, result, others) == whole);
      CHECK(bytesWithout(trace, result, {others.at(seed * 7 % others.size())}) == whole);

      const size_t producer = writersOf(made.steps, writer, made.steps[writer].reads[0]).at(0);
      if (!made.steps[producer].fresh) continue;
      ++producers;
      CHECK(needed.contains(graph.nodes[producer].path));
      CHECK(bytesWithout(trace, result, {graph.nodes[producer].path}) != whole);
    }
  }
  CHECK(independent > 100);
  CHECK(producers > 3);
}

}  // namespace
}  // namespace vkscope::scenes
