#include "protocol/message.h"

#include <doctest/doctest.h>

namespace vkscope::protocol {
namespace {

template <class Kind>
Kind only(std::string_view text) {
  const Packet packet = parsePacket(text);
  REQUIRE_FALSE(packet.batch);
  return std::get<Kind>(packet.messages.at(0));
}

TEST_CASE("an id keeps its type, and only its absence makes a notification") {
  for (const std::string id : {"1", "-7", "1.5", "\"1\"", "\"\"", "null", "18446744073709551615"})
    CHECK(only<Request>(R"({"jsonrpc": "2.0", "method": "m", "id": )" + id + "}").id == Json{id});
  CHECK_FALSE(only<Request>(R"({"jsonrpc": "2.0", "method": "m"})").id);
}

TEST_CASE("no parameters can be said in four ways") {
  for (const std::string params : {"", R"(, "params": {})", R"(, "params": [])", R"(, "params": null)"})
    CHECK(only<Request>(R"({"jsonrpc": "2.0", "method": "m")" + params + "}").params.text == "{}");
}

TEST_CASE("a progress token travels among the parameters, and is taken out of them") {
  const std::string text = toText(Request{Json{"1"}, "m", Json{R"({"a":2})"}, Json{"\"t\""}});
  CHECK(text == R"({"jsonrpc":"2.0","id":1,"method":"m","params":{"a":2,"workDoneToken":"t"}})");
  CHECK(only<Request>(text).params.text == R"({"a":2})");
  CHECK(only<Request>(text).workDoneToken == Json{"\"t\""});
}

TEST_CASE("what is not a request gets the specification's error, with its id when that can be read") {
  struct Case {
    const char* text;
    FaultCode code;
    const char* id;
  };
  for (const Case& test : {
           Case{"", FaultCode::ParseError, "null"},
           Case{R"({"jsonrpc": "2.0", "method": "foobar, "params": "bar", "baz])", FaultCode::ParseError, "null"},
           Case{"{\"id\": \"\xff\"}", FaultCode::ParseError, "null"},
           Case{R"({"id": 1e999})", FaultCode::ParseError, "null"},
           Case{"[]", FaultCode::InvalidRequest, "null"},
           Case{"7", FaultCode::InvalidRequest, "null"},
           Case{R"({"jsonrpc": "2.0", "method": 1, "params": "bar"})", FaultCode::InvalidRequest, "null"},
           Case{R"({"jsonrpc": "2.0", "method": "m", "id": {}})", FaultCode::InvalidRequest, "null"},
           Case{R"({"jsonrpc": "2.0", "method": "m", "id": true})", FaultCode::InvalidRequest, "null"},
           Case{R"({"jsonrpc": "1.0", "method": "m", "id": 4})", FaultCode::InvalidRequest, "4"},
           Case{R"({"jsonrpc": "2.0", "id": 4})", FaultCode::InvalidRequest, "4"},
           Case{R"({"jsonrpc": "2.0", "method": "m", "id": 4, "params": 1})", FaultCode::InvalidRequest, "4"},
           Case{R"({"jsonrpc": "2.0", "id": 4, "error": 1})", FaultCode::InvalidRequest, "4"},
       }) {
    CAPTURE(test.text);
    const Response answer = only<Malformed>(test.text).answer;
    CHECK(answer.id.text == test.id);
    CHECK(answer.outcome.fault().code == test.code);
    CHECK(only<Response>(toText(answer)).outcome.fault().code == test.code);
  }
}

TEST_CASE("a response with both a result and an error is the one that is not null") {
  const std::string start = R"({"jsonrpc": "2.0", "id": 1, )";
  CHECK(only<Response>(start + R"("result": 3, "error": null})").outcome.value().text == "3");
  CHECK_FALSE(only<Response>(start + R"("result": null, "error": {"code": 1, "message": "no"}})").outcome);
}

TEST_CASE("a batch too large to answer is refused as a whole") {
  std::string text = "[1";
  for (int i = 0; i < 10000; ++i) text += ",1";
  CHECK(only<Malformed>(text + "]").answer.outcome.fault().message == "a batch must hold from 1 to 10000 requests");
}

}  // namespace
}  // namespace vkscope::protocol
