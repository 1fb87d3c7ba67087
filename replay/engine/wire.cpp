#include "replay/engine/wire.h"

#include <sys/mman.h>
#include <sys/socket.h>

#include <nlohmann/json.hpp>

// A message is its length, then CBOR.

template <>
struct nlohmann::adl_serializer<vkscope::Bytes> {
  // NOLINTBEGIN(readability-identifier-naming): the library's names.
  static void to_json(json& to, const vkscope::Bytes& bytes) { to = json::binary(bytes); }
  static void from_json(const json& from, vkscope::Bytes& bytes) { bytes = from.get_binary(); }
  // NOLINTEND(readability-identifier-naming)
};

template <class T>
struct nlohmann::adl_serializer<std::optional<T>> {
  // NOLINTBEGIN(readability-identifier-naming): the library's names.
  static void to_json(json& to, const std::optional<T>& value) { to = value ? json(*value) : json(); }
  static void from_json(const json& from, std::optional<T>& value) {
    value = from.is_null() ? std::nullopt : std::optional(from.get<T>());
  }
  // NOLINTEND(readability-identifier-naming)
};

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(VkImageSubresource, aspectMask, mipLevel, arrayLayer)

namespace vkscope::engine {

NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ReadBack, resource, subresource)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Plan, stop, readBacks, everything)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(PlanResult, contents, warnings, passesRun)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(DeviceInfo, id, name, driver, type, apiVersion, fit, reasons)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Difference, resource, subresource, node, detail)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(ValidationMessage, error, id, message, node, count)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Verification, device, replays, resourcesWritten, resourcesVerified,
                                   presentedImagesVerified, bytesVerified, bytesUndefined, mismatches, unstable,
                                   unchecked, warnings, validation)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Request, kind, device, validate, checkpointBytes, plan)
NLOHMANN_DEFINE_TYPE_NON_INTRUSIVE(Reply, error, message, devices, result, verification)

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

bool sendJson(const File& socket, const nlohmann::json& value) {
  const auto put = [&](ByteSpan bytes) {
    return ::send(socket.descriptor(), bytes.data(), bytes.size(), MSG_NOSIGNAL);
  };
  const Bytes message = nlohmann::json::to_cbor(value);
  const uint64_t size = message.size();
  return moveAll(bytesOf(&size), put) && moveAll(ByteSpan(message), put);
}

template <class Message>
std::optional<Message> receive(const File& socket) {
  const auto get = [&](std::span<uint8_t> bytes) { return recv(socket.descriptor(), bytes.data(), bytes.size(), 0); };
  uint64_t size = 0;
  if (!moveAll(std::span(reinterpret_cast<uint8_t*>(&size), sizeof size), get)) return std::nullopt;
  Bytes message(size);
  if (!moveAll(std::span(message), get)) return std::nullopt;
  return nlohmann::json::from_cbor(message).get<Message>();
}

}  // namespace

Activity* Activity::map(const File& page) {
  void* mapped = mmap(nullptr, sizeof(Activity), PROT_READ | PROT_WRITE, MAP_SHARED, page.descriptor(), 0);
  if (mapped == MAP_FAILED) fail(ErrorCode::Io, "cannot share memory with the worker: {}", systemReason());
  return static_cast<Activity*>(mapped);
}

bool send(const File& socket, const Request& request) { return sendJson(socket, request); }
bool send(const File& socket, const Reply& reply) { return sendJson(socket, reply); }
std::optional<Request> receiveRequest(const File& socket) { return receive<Request>(socket); }
std::optional<Reply> receiveReply(const File& socket) { return receive<Reply>(socket); }

}  // namespace vkscope::engine
