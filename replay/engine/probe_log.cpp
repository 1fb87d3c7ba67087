#include "replay/engine/probe_log.h"

#include "replay/api/structures.h"

namespace vkscope::engine {
namespace {

constexpr uint64_t kStagingBytes = uint64_t{1} << 20;
constexpr uint64_t kMostWaiting = uint64_t{64} << 20;

ReplayDevice& withAddresses(ReplayDevice& device) {
  const Offer& offer = device.offer;
  if (!offer.enables("bufferDeviceAddress") ||
      !(offer.enables("VK_VERSION_1_2") || offer.enables("VK_KHR_buffer_device_address")))
    fail(ErrorCode::Unsupported,
         "{} cannot run probes: it lacks bufferDeviceAddress (Vulkan 1.2 or VK_KHR_buffer_device_address). Try another "
         "device.",
         api::fixedText(device.properties.deviceName));
  return device;
}

}  // namespace

std::string featureMissingToLog(const ReplayDevice& device, const spirv::Module& module) {
  for (const spirv::Instruction& each : module.declarations) {
    if (each.op != SpvOpEntryPoint) continue;
    if (each[0] < SpvExecutionModelFragment && !device.features.vertexPipelineStoresAndAtomics)
      return "vertexPipelineStoresAndAtomics";
    if (each[0] == SpvExecutionModelFragment && !device.features.fragmentStoresAndAtomics)
      return "fragmentStoresAndAtomics";
  }
  return {};
}

ProbeLog::ProbeLog(ReplayDevice& device, uint64_t size)
    : device_(withAddresses(device)),
      buffer_(device.on(), size,
              VK_BUFFER_USAGE_STORAGE_BUFFER_BIT | VK_BUFFER_USAGE_SHADER_DEVICE_ADDRESS_BIT |
                  VK_BUFFER_USAGE_TRANSFER_SRC_BIT | VK_BUFFER_USAGE_TRANSFER_DST_BIT,
              device::OwnBuffer::Place::Device),
      address_(buffer_.address()) {
  device.filler->run([&](VkCommandBuffer commands) {
    device.vk.call<api::CmdFillBuffer>(commands, buffer_.handle(), uint64_t{0}, uint64_t{VK_WHOLE_SIZE}, 0U);
  });
}

void ProbeLog::write(uint64_t offset, ByteSpan bytes) {
  const state::Range range{offset, bytes.size()};
  device_.filler->write(buffer_.handle(), {&range, 1}, bytes);
}

Bytes ProbeLog::read(state::Range range) { return device_.filler->read(buffer_.handle(), range); }

void ProbeLog::fill(Recording& recording, uint64_t offset, uint32_t word) {
  device::fullBarrier(device_.vk, recording.commands());
  device_.vk.call<api::CmdFillBuffer>(recording.commands(), buffer_.handle(), offset, uint64_t{sizeof word}, word);
  device::fullBarrier(device_.vk, recording.commands());
}

void ProbeLog::collect(Recording& recording, std::span<const state::Range> ranges, Reader reader) {
  uint64_t size = 0;
  for (const state::Range range : ranges) size += range.size;
  if (size == 0) return reader({});
  if (staging_.empty() || taken_ + size > staging_.back().bytes().size()) {
    staging_.emplace_back(device_.on(), std::max(size, kStagingBytes), VK_BUFFER_USAGE_TRANSFER_DST_BIT,
                          device::OwnBuffer::Place::Host);
    taken_ = 0;
  }
  readers_.emplace_back(staging_.back().bytes().subspan(taken_, size), std::move(reader));
  std::vector<VkBufferCopy> regions;
  for (const state::Range range : ranges)
    regions.push_back({range.offset, std::exchange(taken_, taken_ + range.size), range.size});

  const device::Functions& vk = device_.vk;
  auto* const commands = recording.commands();
  device::fullBarrier(vk, commands);
  vk.call<api::CmdCopyBuffer>(commands, buffer_.handle(), staging_.back().handle(),
                              static_cast<uint32_t>(regions.size()), regions.data());
  device::fullBarrier(vk, commands);
  for (const state::Range range : ranges)
    vk.call<api::CmdFillBuffer>(commands, buffer_.handle(), range.offset, range.size, 0U);
  device::fullBarrier(vk, commands);

  waiting_ += size;
  if (waiting_ > kMostWaiting && recording.runSoFar()) deliver();
}

void ProbeLog::deliver() {
  for (const auto& [bytes, reader] : std::exchange(readers_, {})) reader(bytes);
  while (staging_.size() > 1) staging_.pop_front();
  taken_ = waiting_ = 0;
}

}  // namespace vkscope::engine
