// The input is what a client sends. It is read as a stream of frames, and as one body, as HTTP and MCP give it.

#include "protocol/convert.h"
#include "protocol/framing.h"
#include "protocol/members.h"
#include "protocol/message.h"
#include "tests/fuzz/targets.h"

namespace vkscope::fuzz {
namespace {

enum class SampleWord : uint8_t { Draw, Dispatch };

// A member of every kind that the schema has. The generated conversions are these same templates, and far more code.
struct SampleParams {
  std::optional<std::string> node;
  std::optional<SampleWord> kind;
  uint32_t limit = 1;
  int64_t step = 0;
  double scale = 0;
  bool prove = false;
  std::vector<uint64_t> pixel;
  protocol::Binary data;
  protocol::Json value;
  std::vector<SampleParams> parts;
};

}  // namespace
}  // namespace vkscope::fuzz

namespace vkscope::protocol {

template <>
struct Shape<fuzz::SampleWord> {
  static constexpr std::string_view words[] = {"draw", "dispatch"};  // NOLINT(readability-identifier-naming)
};

template <>
struct Shape<fuzz::SampleParams> {
  // NOLINTNEXTLINE(readability-identifier-naming)
  static constexpr Field fields[] = {
      {"node"},  {"kind"}, {"limit", false, 1, 1000}, {"step"}, {"scale"}, {"prove"}, {"pixel"}, {"data"},
      {"value"}, {"parts"}};

  static void forEach(auto& value, auto visit) {
    auto& [node, kind, limit, step, scale, prove, pixel, data, json, parts] = value;
    const Field* field = fields;
    [&](auto&... members) { (visit(*field++, members), ...); }(node, kind, limit, step, scale, prove, pixel, data, json,
                                                               parts);
  }
  static void read(const Source& json, fuzz::SampleParams& value) {
    forEach(value, [&](const Field& field, auto& member) { readMember(json, field, member); });
  }
  static void write(std::string& json, const fuzz::SampleParams& value) {
    forEach(value, [&](const Field& field, const auto& member) { writeMember(json, field, member); });
  }
};

}  // namespace vkscope::protocol

namespace vkscope::fuzz {
namespace {

void checkAnswer(const protocol::Response& response) {
  const protocol::Packet again = protocol::parsePacket(protocol::toText(response));
  const auto* read = std::get_if<protocol::Response>(&again.messages.at(0));
  expect(read && read->id == response.id, "an answer is a response with the request's id");
}

void answerRequest(const protocol::Request& request) {
  const protocol::Packet again = protocol::parsePacket(protocol::toText(request));
  const auto* read = std::get_if<protocol::Request>(&again.messages.at(0));
  expect(read && read->id == request.id && read->method == request.method && read->params == request.params,
         "a request is written as it was read");
  protocol::leavesOf(request.params);
  protocol::indented(request.params);
  const auto params = protocol::decode<SampleParams>(request.params);
  checkAnswer({request.id.value_or(protocol::Json{}),
               params ? protocol::Outcome(protocol::quote(protocol::encode(params.value()).text)) : params.fault()});
}

void readBody(std::string_view body) {
  const protocol::Packet packet = protocol::parsePacket(body);
  expect(!packet.messages.empty(), "every body gives a message");
  for (const protocol::Message& message : packet.messages) {
    if (const auto* request = std::get_if<protocol::Request>(&message)) answerRequest(*request);
    if (const auto* response = std::get_if<protocol::Response>(&message)) checkAnswer(*response);
    if (const auto* malformed = std::get_if<protocol::Malformed>(&message)) checkAnswer(malformed->answer);
  }
}

}  // namespace

void readMessages(ByteSpan input) {
  readBody({reinterpret_cast<const char*>(input.data()), input.size()});
  const File file = fileInMemory(input);
  protocol::FrameReader reader(file.descriptor(), protocol::kMaxRequestBytes);
  while (true) {
    const protocol::Outcome<std::optional<std::string>> frame = reader.next();
    if (!frame) return checkAnswer({{}, frame.fault()});
    if (!frame.value()) return;
    readBody(*frame.value());
  }
}

}  // namespace vkscope::fuzz
