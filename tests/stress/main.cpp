// vkscope-churn THREADS FRAMES: each thread runs so many frames that create and destroy objects. It prints the heap in
// use after a tenth of them, and after all.

#include <malloc.h>

#include <deque>
#include <future>
#include <iostream>

#include "gpu/arguments.h"
#include "tests/stress/worker.h"

namespace {

// Of the whole process: the program, the driver and any layer.
size_t heapBytes() {
#if __GLIBC_PREREQ(2, 33)
  const auto heap = mallinfo2();
#else
  const auto heap = mallinfo();
#endif
  return heap.uordblks + heap.hblkhd;
}

// The threads end with it, and so give back the blocks that malloc keeps for each.
void runFrames(std::deque<churn::Worker>& workers, uint32_t frames) {
  std::vector<std::future<void>> threads;
  threads.reserve(workers.size());
  for (churn::Worker& worker : workers)
    threads.push_back(std::async(std::launch::async, [&worker, frames] {
      for (uint32_t frame = 0; frame < frames; ++frame) worker.runFrame();
    }));
  for (std::future<void>& thread : threads) thread.get();
}

}  // namespace

int main(int argc, char** argv) try {
  if (argc != 3) throw std::runtime_error("usage: vkscope-churn THREADS FRAMES");
  const uint32_t threads = gpu::parseCount("THREADS", argv[1], 1, 64);
  const uint32_t frames = gpu::parseCount("FRAMES", argv[2], 10, 100'000'000);

  churn::SharedDevice device;
  churn::Owner owner(device.handle);
  const churn::Pipeline pipeline = device.createPipeline(owner, VK_NULL_HANDLE);
  std::deque<churn::Worker> workers;
  for (uint32_t number = 1; number <= threads; ++number) workers.emplace_back(device, pipeline, number);

  runFrames(workers, frames / 10);
  const size_t early = heapBytes();
  runFrames(workers, frames - (frames / 10));
  const size_t late = heapBytes();
  std::cout << "Heap early: " << early << " bytes\nHeap late: " << late << " bytes\n";
  return 0;
} catch (const std::exception& error) {
  std::cerr << "vkscope-churn: " << error.what() << "\n";
  return 2;
}
