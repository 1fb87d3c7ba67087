#include <doctest/doctest.h>
#include <unistd.h>

#include "protocol/parts/summary.h"
#include "tests/backend/examples.h"
#include "tests/support/temporary_folder.h"

namespace vkscope::test {
namespace {

using namespace protocol;

struct Transcript {
  std::vector<Packet> packets;
  int status = 0;

  const Response& response(size_t packet, size_t index = 0) const {
    return std::get<Response>(packets.at(packet).messages.at(index));
  }
  FaultCode code(size_t packet, size_t index = 0) const { return response(packet, index).outcome.fault().code; }
};

// Writes all the frames and then `tail` as it is, closes the input, and only then reads the responses.
Transcript converse(const std::vector<std::string>& bodies, const std::string& tail = "") {
  ServeProcess backend;
  for (const std::string& body : bodies) REQUIRE(writeFrame(backend.input(), body));
  File(dup(backend.input()), "the backend's input").write(bytesOf(tail.data(), tail.size()));
  backend.closeInput();
  Transcript transcript;
  FrameReader reader(backend.output(), SIZE_MAX);
  while (const std::optional<std::string> body = reader.next().value())
    if (body->find(R"("method":"replay/changed")") == std::string::npos)
      transcript.packets.push_back(parsePacket(*body));
  transcript.status = backend.wait().code;
  return transcript;
}

template <class Method>
std::string request(const std::string& id, const typename Method::Params& params) {
  return toText(Request{.id = Json{id}, .method = std::string(Method::name), .params = encode(params)});
}

TEST_CASE("a client that writes everything and closes its end gets right answers to all") {
  const TemporaryFolder folder;
  const Transcript transcript = converse({
      request<OpenTrace>("0", {.path = computeTrace()}),
      request<SaveResource>("1", {.resource = "Result", .file = folder / "result.bin"}),
      request<GetSummary>("2", {}),
      request<VerifyReplay>("3", {}),
      request<CloseTrace>("4", {}),
      request<GetSummary>("5", {}),
  });
  CHECK(transcript.status == 0);
  REQUIRE(transcript.packets.size() == 6);
  std::map<std::string, Outcome<Json>> answers;
  for (size_t i = 0; i < 6; ++i) answers.emplace(transcript.response(i).id.text, transcript.response(i).outcome);
  CHECK(readFile(folder / "result.bin") == computeOutput());
  CHECK(decode<Summary>(answers.at("2").value()).value().overview.dispatches == 3);
  CHECK(decode<Verification>(answers.at("3").value()).value().verdict == Verdict::Identical);
  CHECK(answers.at("4").value().text == "{}");
  CHECK(answers.at("5").fault().message == "no trace is open; call trace/open first");
}

TEST_CASE("a malformed request gets its error, and the connection goes on") {
  const Transcript transcript = converse({
      "{nonsense",
      std::string(100000, '['),
      R"({"jsonrpc": "2.0", "id": "a"})",
      R"({"jsonrpc": "2.0", "id": 1.5, "method": "sumary/get"})",
      R"({"jsonrpc": "2.0", "id": null, "method": "trace/open", "params": {"file": 1}})",
      request<Discover>("\"last\"", {}),
  });
  CHECK(transcript.status == 0);
  REQUIRE(transcript.packets.size() == 6);
  CHECK(transcript.code(0) == FaultCode::ParseError);
  CHECK(transcript.code(1) == FaultCode::ParseError);
  CHECK(transcript.code(2) == FaultCode::InvalidRequest);
  CHECK(transcript.response(2).id.text == "\"a\"");
  CHECK(transcript.code(3) == FaultCode::MethodNotFound);
  CHECK(transcript.response(3).id.text == "1.5");
  CHECK(transcript.response(3).outcome.fault().message ==
        R"(there is no method "sumary/get"; did you mean "summary/get"?)");
  CHECK(transcript.code(4) == FaultCode::InvalidParams);
  CHECK(transcript.response(5).outcome);
}

TEST_CASE("notifications run but are never answered, alone or in a batch") {
  const std::string unknown = R"({"jsonrpc": "2.0", "method": "unknown"})";
  const Transcript transcript = converse({
      unknown,
      notification<CancelRequest>({.id = {"99"}}),
      R"({"jsonrpc": "2.0", "method": "$/cancelRequest"})",
      R"({"jsonrpc": "2.0", "id": 1, "result": 2})",
      "[" + unknown + "," + unknown + "]",
      "[" + notification<OpenTrace>({.path = computeTrace()}) + ", 1," + request<GetSummary>("7", {}) + "]",
  });
  REQUIRE(transcript.packets.size() == 1);
  CHECK(transcript.packets[0].batch);
  REQUIRE(transcript.packets[0].messages.size() == 2);
  CHECK(transcript.code(0, 0) == FaultCode::InvalidRequest);
  CHECK(decode<Summary>(transcript.response(0, 1).outcome.value()).value().overview.submits == 3);
}

TEST_CASE("broken framing ends the connection with status 2, after the answers that are owed") {
  for (const char* tail : {"{}\n", "Content-Length: 99999999999\r\n\r\n", "Content-Length: 9\r\n\r\n{"}) {
    const Transcript transcript = converse({request<Discover>("1", {})}, tail);
    CHECK(transcript.status == 2);
    REQUIRE(transcript.packets.size() == 2);
    CHECK(transcript.response(0).outcome);
    CHECK(transcript.code(1) == FaultCode::ParseError);
  }
}

TEST_CASE("a trace's id is needed only while several are open, and is never reused") {
  Served served;
  const std::string first = served.call<OpenTrace>({.path = computeTrace()}).trace;
  const std::string second = served.call<OpenTrace>({.path = computeTrace()}).trace;
  CHECK(served.attempt<GetSummary>({}).fault().message.starts_with("several traces are open"));
  CHECK(served.attempt<GetSummary>({.trace = first}));
  served.call<CloseTrace>({.trace = second});
  CHECK(served.attempt<GetSummary>({}));
  CHECK(served.call<OpenTrace>({.path = computeTrace()}).trace != second);
  CHECK(served.attempt<GetSummary>({.trace = second}).fault().message.starts_with("no open trace has the id"));
}

}  // namespace
}  // namespace vkscope::test
