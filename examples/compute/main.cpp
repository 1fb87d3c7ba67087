// Running totals of a million numbers by a three-pass prefix sum, checked on the CPU. It never presents.
#include <getopt.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <iostream>
#include <numeric>
#include <random>
#include <string>

#include "gpu/arguments.h"
#include "gpu/commands.h"
#include "shaders.h"

namespace {

// The values in a block, and so the most blocks whose totals one group can scan. scan.glsl has the same number.
constexpr uint32_t kBlock = 1024;

constexpr const char* kUsage = R"(Usage: vkscope-compute [options]
Computes running totals on the GPU, and checks them on the CPU.

  --count N       How many numbers to sum (default 1000000, at most 1048576)
  --output FILE   Write the totals, as 32-bit unsigned integers
  --help          Show this text
)";

std::vector<uint32_t> makeValues(uint32_t count) {
  std::minstd_rand random(count);
  std::vector<uint32_t> values(count);
  for (uint32_t& value : values) value = random() % 1000;
  return values;
}

// Three submits, each in a queue label: "Upload", "Prefix sum" and "Read back".
std::vector<uint32_t> sumOnDevice(gpu::Device& device, const std::vector<uint32_t>& values) {
  const auto count = static_cast<uint32_t>(values.size());
  const uint32_t blocks = gpu::groupsFor(count, kBlock);
  constexpr VkBufferUsageFlags kStorage = VK_BUFFER_USAGE_STORAGE_BUFFER_BIT;

  gpu::Commands upload(device, "Upload commands");
  upload.begin();
  const gpu::Buffer input = upload.upload("Values", std::as_bytes(std::span(values)), kStorage);
  upload.barrier(input, gpu::kTransferWrite, gpu::kComputeStorage);
  upload.end();
  upload.submit("Upload");

  const gpu::Buffer totals =
      gpu::createBuffer(device, "Running totals", input.size, kStorage | VK_BUFFER_USAGE_TRANSFER_SRC_BIT);
  const gpu::Buffer blockTotals = gpu::createBuffer(device, "Block totals", blocks * sizeof(uint32_t), kStorage);
  gpu::DescriptorPool pool(device);
  const gpu::DescriptorSet set = pool.createSet(
      "Prefix sum", {gpu::storageBuffer(input), gpu::storageBuffer(totals), gpu::storageBuffer(blockTotals)});

  gpu::Commands sum(device, "Prefix sum commands");
  const auto pass = [&](const char* name, const gpu::Shader& shader, uint32_t groups, const gpu::Use& next) {
    const gpu::Label label(sum, name);
    sum.bind(gpu::createComputePipeline(device, name, shader, {set.layout}, sizeof count), {set});
    sum.push(count);
    vkCmdDispatch(sum.handle(), groups, 1, 1);
    sum.barrier(gpu::kComputeStorage, next);
  };
  sum.begin();
  pass("Scan blocks", shaders::scan_blocks_comp, blocks, gpu::kComputeStorage);
  pass("Scan block totals", shaders::scan_totals_comp, 1, gpu::kComputeStorage);
  pass("Add offsets", shaders::add_offsets_comp, blocks, gpu::kTransferRead);
  sum.end();
  sum.submit("Prefix sum");

  const gpu::Buffer result =
      gpu::createBuffer(device, "Result", totals.size, VK_BUFFER_USAGE_TRANSFER_DST_BIT, gpu::Memory::Readback);
  gpu::Commands read(device, "Read back commands");
  read.begin();
  const VkBufferCopy region{.size = totals.size};
  vkCmdCopyBuffer(read.handle(), totals.handle, result.handle, 1, &region);
  read.barrier(result, gpu::kTransferWrite, gpu::kHostRead);
  read.end();
  read.submit("Read back");
  read.wait();
  const auto* first = static_cast<const uint32_t*>(result.mapped);
  return {first, first + count};
}

int run(uint32_t count, const std::string& output) {
  gpu::Device device("vkscope-compute");
  const std::vector<uint32_t> values = makeValues(count);
  const std::vector<uint32_t> totals = sumOnDevice(device, values);
  if (!output.empty()) {
    std::ofstream file(output, std::ios::binary);
    file.write(reinterpret_cast<const char*>(totals.data()), static_cast<std::streamsize>(count * sizeof(uint32_t)));
    if (!file.flush()) throw std::runtime_error("could not write " + output + ": " + std::strerror(errno));
  }

  std::vector<uint32_t> expected(count);
  std::partial_sum(values.begin(), values.end(), expected.begin());
  const auto [got, wanted] = std::ranges::mismatch(totals, expected);
  if (got != totals.end()) {
    std::cerr << "vkscope-compute: total " << got - totals.begin() << " is " << *got << ", not " << *wanted << "\n";
    return 1;
  }
  std::cout << "Summed " << count << " numbers on " << device.properties().deviceName << ". The last total is "
            << totals.back() << ", and every total matches the CPU's.\n";
  return 0;
}

}  // namespace

int main(int argc, char** argv) try {
  const std::array<option, 4> flags{{{"count", required_argument, nullptr, 'c'},
                                     {"output", required_argument, nullptr, 'o'},
                                     {"help", no_argument, nullptr, 'h'}}};
  uint32_t count = 1'000'000;
  std::string output;
  for (int flag = 0; (flag = getopt_long(argc, argv, "h", flags.data(), nullptr)) != -1;) {
    switch (flag) {
      case 'c': count = gpu::parseCount("--count", optarg, 1, kBlock * kBlock); break;
      case 'o': output = optarg; break;
      case 'h': std::cout << kUsage; return 0;
      default: throw std::runtime_error("see --help for the options");
    }
  }
  if (optind < argc) throw std::runtime_error(std::string("unexpected argument \"") + argv[optind] + "\"; see --help");
  return run(count, output);
} catch (const std::exception& error) {
  // In one write, so that no other process's message lands inside it.
  std::cerr << "vkscope-compute: " + std::string(error.what()) + "\n";
  return 2;
}
