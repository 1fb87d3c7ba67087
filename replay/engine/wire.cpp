#include "replay/engine/wire.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include <algorithm>
#include <nlohmann/json.hpp>

// A message is a block of CBOR, and a block is its length and its bytes. After a reply, each of its contents follows as
// a block of its own, since the library would read them a byte at a time.

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  // NOLINTBEGIN(readability-identifier-naming): the library's names.
  static void to_json(json& to, const std::optional<T>& value) { to = value ? json(*value) : json(); }
  static void from_json(const json& from, std::optional<T>& value) {
    value = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
  // NOLINTEND(readability-identifier-naming)
};

template <class... Kinds>
struct nlohmann::adl_serializer<std::variant<Kinds...>> {
  // NOLINTBEGIN(readability-identifier-naming): the library's names.
  static void to_json(json& to, const std::variant<Kinds...>& value) {
    std::visit([&](const auto& held) { to = json::array({value.index(), held}); }, value);
  }
  static void from_json(const json& from, std::variant<Kinds...>& value) {
    size_t index = 0;
    ((index++ == from.at(0).get<size_t>() ? void(value = from.at(1).get<Kinds>()) : void()), ...);
  }
  // NOLINTEND(readability-identifier-naming)
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VkImageSubresource, aspectMask, mipLevel, arrayLayer)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VkImageSubresourceRange, aspectMask, baseMipLevel, levelCount, baseArrayLayer,
                                   layerCount)
// These members take in all the bits of their unions.
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VkClearColorValue, uint32)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VkClearValue, color)

namespace vkscope::api {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TraceRange, offset, size)
}  // namespace vkscope::api

namespace vkscope::spirv {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeatGrid, unit, cells, step)
}  // namespace vkscope::spirv

namespace vkscope::state {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting::Array, set, binding, read, written, exact)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting::Extent, buffer, bytes, written)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Sighting, arrays, hasAddresses, extents, doubt)
}  // namespace vkscope::state

namespace vkscope::model {
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Observed, sightings, actions)
}  // namespace vkscope::model

namespace vkscope::engine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MeasureRequest, commandsOf, samples, counters, overlapped, mostSplits)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurement, node, queue, isolatedNs, overlappedNs, isolatedStartNs,
                                   overlappedStartNs, timedAmong, translated, counters, whyNoTime, whyNoCounters)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SplitCost, pass, ns)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Measurements, rows, wholeNs, splitCosts, replays, whyNoTimes, whyNoOverlap,
                                   whyNoStatistics, whyNoSamplesPassed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Tally, objects, actions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(StageCounts, executions, lanes, unavailable, lateTests)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DriverQuestion, kind, counters, nodes, pipeline)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DriverCounter, name, category, description, uuid, unit, storage, scope, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CounterValues, nodes, values)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Executable::Statistic, name, description, value, text)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Executable::Representation, name, description, isText, data)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Executable, name, description, stages, subgroupSize, statistics, representations)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DriverAnswer, unavailable, counters, values, replays, executables)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeatRequest, tallies, metric, grid, unit, cell)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeatResult::Action, node, invocations, instructions, weight)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeatResult::Shader, action, executions)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(HeatResult, metric, grid, actions, shaders, testedLate, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadBack, resource, subresource, sample)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Skip, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DropCall, node)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SetLoadOp, pass, attachment, op, clear)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(SetStoreOp, pass, attachment, op)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(MergePasses, first, second)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ResolveInPass, pass, attachment, resolve)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Substitute, resource, replacement)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DropImageUsage, image, usage, flags)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Poison, resource, node, when, range, offset, size)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Fix, edits, timed)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ProofRequest, fixes, rounds)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(TimeSaved, verdict, ns, lowNs, highNs, originalNs)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Proof, verdict, reason, resource, node, outputsCompared, bytesCompared, time)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(NonFinitePositions, draw, stage, nan, infinite, first, draws)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PositionsResult, draws, drawsProbed, notes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Minification, image, samples, minified, draw, complete)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, stop, readBacks, everything, edits, observe, measure, tallies, driver, heat,
                                   prove, positions, minification, task, arguments)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanResult, warnings, passesRun, observed, measurements, counts, driver, heat,
                                   proofs, positions, minification)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, id, name, driver, type, apiVersion, fit, reasons)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Difference, resource, subresource, node, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValidationMessage, error, id, message, node, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verification, device, replays, resourcesWritten, resourcesVerified,
                                   presentedImagesVerified, bytesVerified, bytesUndefined, mismatches, unstable,
                                   unchecked, warnings, validation, tolerance, tolerated, inconclusive,
                                   resultsInconclusive)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, kind, device, validate, checkpointBytes, plan)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(CheckpointUse, count, bytes, peakBytes)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, message, devices, result, verification, checkpoints)

namespace {

template <class Byte, class Move>
bool moveAll(std::span<Byte> bytes, Move move) {
  while (!bytes.empty()) {
    const ssize_t moved = move(bytes);
    if (moved < 0 && errno == EINTR) continue;
    if (moved <= 0) return false;
    bytes = bytes.subspan(moved);
  }
  return true;
}

bool sendBlock(const File& socket, ByteSpan block) {
  const auto put = [&](ByteSpan bytes) {
    return ::send(socket.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  };
  const uint64_t size = block.size();
  return moveAll(bytesOf(&size), put) && moveAll(block, put);
}

bool receiveBlock(const File& socket, Bytes& block) {
  const auto get = [&](std::span<uint8_t> bytes) { return recv(socket.descriptor(), bytes.data(), bytes.size(), 0); };
  uint64_t size = 0;
  if (!moveAll(std::span(reinterpret_cast<uint8_t*>(&size), sizeof size), get)) return false;
  block.resize(size);
  return moveAll(std::span(block), get);
}

}  // namespace

Activity* Activity::map(const File& page) {
  void* mapped = mmap(nullptr, sizeof(Activity), PROT_READ | PROT_WRITE, MAP_SHARED, page.descriptor(), 0);
  if (mapped == MAP_FAILED) fail(ErrorCode::Io, "cannot share memory with the worker: {}", systemReason());
  return static_cast<Activity*>(mapped);
}

bool send(const File& socket, const Request& request) { return sendBlock(socket, nlohmann::json::to_cbor(request)); }

bool send(const File& socket, const Reply& reply) {
  nlohmann::json message = reply;
  message["blocks"] = reply.result.contents.size();
  return sendBlock(socket, nlohmann::json::to_cbor(message)) &&
         std::ranges::all_of(reply.result.contents, [&](const Bytes& each) { return sendBlock(socket, each); });
}

std::optional<Request> receiveRequest(const File& socket) {
  Bytes block;
  if (!receiveBlock(socket, block)) return std::nullopt;
  return nlohmann::json::from_cbor(block).get<Request>();
}

std::optional<Reply> receiveReply(const File& socket) {
  Bytes block;
  if (!receiveBlock(socket, block)) return std::nullopt;
  const nlohmann::json message = nlohmann::json::from_cbor(block);
  auto reply = message.get<Reply>();
  reply.result.contents.resize(message.at("blocks").get<size_t>());
  for (Bytes& each : reply.result.contents)
    if (!receiveBlock(socket, each)) return std::nullopt;
  return reply;
}

}  // namespace vkscope::engine
