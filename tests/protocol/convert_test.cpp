#include <doctest/doctest.h>
#include <rapidcheck.h>

#include "protocol/base64.h"
#include "protocol/parts/connection.h"
#include "protocol/parts/navigator.h"
#include "protocol/parts/summary.h"

namespace vkscope::protocol {
namespace {

template <class T>
std::string problemWith(const std::string& json) {
  const Outcome<T> outcome = decode<T>({json});
  REQUIRE_FALSE(outcome);
  CHECK(outcome.fault().code == FaultCode::InvalidParams);
  return outcome.fault().message;
}

TEST_CASE("absent fields are left out, and those that must be there are null") {
  CHECK(encode(FindNodesParams{.kind = NodeKind::CommandBuffer, .limit = 3}).text ==
        R"({"kind":"commandBuffer","match":"all","onlyCommands":false,"onlyInsights":false,"offset":0,"limit":3})");
  CHECK(encode(Summary{}).text.find(R"("performance":null)") != std::string::npos);
  CHECK(encode(NodeList{.nodes = {{.path = "a"}, {.path = "b", .hasChildren = true}}, .total = 2}).text ==
        R"({"nodes":[{"path":"a","kind":"frame","label":"","hasChildren":false},)"
        R"({"path":"b","kind":"frame","label":"","hasChildren":true}],"total":2})");
}

TEST_CASE("defaults, nulls and whole numbers with a point are taken") {
  const auto params = decode<GetPreviewParams>({R"({"trace": null, "maxWidth": 64.0, "encoding": null})"}).value();
  CHECK_FALSE(params.trace);
  CHECK(params.maxWidth == 64);
  CHECK(params.maxHeight == 1024);
  CHECK(params.encoding == PictureEncoding::Png);
  CHECK(decode<FindNodesParams>({R"({"limit": 18446744073709551615})"}).value().limit == UINT64_MAX);
}

TEST_CASE("a parameter error names the field and what was expected") {
  CHECK(problemWith<OpenTraceParams>("{}") == R"(the field "path" is missing)");
  CHECK(problemWith<OpenTraceParams>(R"({"path": 3})") == R"("path" must be a string, not 3)");
  CHECK(problemWith<OpenTraceParams>(R"({"path": null})") == R"("path" must be a string, not null)");
  CHECK(problemWith<OpenTraceParams>(R"({"path": "a\u0000b"})") ==
        R"("path" must be a string with no NUL character, not "a\u0000b")");
  CHECK(problemWith<OpenTraceParams>(R"({"path": "a", "profile": "yes"})") ==
        R"("profile" must be true or false, not "yes")");
  CHECK(problemWith<OpenTraceParams>(R"(["a"])") == "the parameters must be an object, not a list");
  CHECK(problemWith<GetPreviewParams>(R"({"encoding": "jpeg"})") ==
        R"("encoding" must be one of "png", "rgba", not "jpeg")");
  CHECK(problemWith<NodeList>(R"({"total": 1, "nodes": [{"path": []}]})") ==
        R"("nodes[0].path" must be a string, not a list)");
}

TEST_CASE("a number out of range is refused, never wrapped") {
  CHECK(problemWith<GetPreviewParams>(R"({"maxWidth": 0})") ==
        R"("maxWidth" must be a whole number from 1 to 2048, not 0)");
  for (const std::string number : {"-1", "-1.0", "1.5", "1e30", "18446744073709551616", "\"3\"", "true"})
    CHECK(problemWith<FindNodesParams>(R"({"limit": )" + number + "}")
              .starts_with(R"("limit" must be a whole number from 0 up)"));
  CHECK(
      problemWith<SaveResourceParams>(R"({"resource": "a", "file": "b", "mip": 4294967296})").starts_with(R"("mip")"));
}

TEST_CASE("an unknown field is answered with the nearest valid one, or with all") {
  CHECK(problemWith<OpenTraceParams>(R"({"pth": "a"})") == R"(unknown field "pth"; did you mean "path"?)");
  CHECK(problemWith<GetPreviewParams>(R"({"max_width": 1})") ==
        R"(unknown field "max_width"; did you mean "maxWidth"?)");
  CHECK(problemWith<OpenTraceParams>(R"({"filename": "a"})") ==
        R"(unknown field "filename"; expected one of "path", "device", "profile", "shared")");
  CHECK(problemWith<DiscoverParams>(R"({"a": 1})") == R"(unknown field "a"; none is expected)");
  CHECK(problemWith<DiscoverParams>("{\"" + std::string(100000, 'a') + "\": 1}").size() < 200);
}

TEST_CASE("any bytes in a label give valid JSON") {
  CHECK(quote("caf\xe9 \"\\\n\x1b").text == "\"caf\uFFFD \\\"\\\\\\n\\u001b\"");
  CHECK(encode(Call{.arguments = {"{\"name\":\"\xff\"}"}}).text ==
        "{\"name\":\"\",\"arguments\":{\"name\":\"\uFFFD\"}}");
  CHECK(rc::check([](const std::string& label) { RC_ASSERT(!!parseJson(encode(Node{.label = label}).text)); }));
}

TEST_CASE("base64 agrees with RFC 4648, and any bytes come back") {
  const std::string word = "foobar";
  const std::vector<std::string> expected{"", "Zg==", "Zm8=", "Zm9v", "Zm9vYg==", "Zm9vYmE=", "Zm9vYmFy"};
  for (size_t length = 0; length < expected.size(); ++length)
    CHECK(toBase64({reinterpret_cast<const uint8_t*>(word.data()), length}) == expected[length]);
  for (const char* bad : {"Zg=", "Z===", "Zm 9"}) CHECK_FALSE(fromBase64(bad));
  CHECK(rc::check([](const std::vector<uint8_t>& bytes) {
    RC_ASSERT(decode<Picture>(encode(Picture{.data = {bytes}})).value().data.bytes == bytes);
  }));
}

TEST_CASE("nesting is limited, and brackets inside strings do not count") {
  const auto nested = [](size_t depth) { return std::string(depth, '[') + std::string(depth, ']'); };
  CHECK(parseJson(nested(kMaxNesting)));
  CHECK(parseJson(nested(kMaxNesting + 1)).fault().message == "the JSON is nested more than 128 deep");
  CHECK(parseJson(nested(1000000)).fault().code == FaultCode::ParseError);
  CHECK(parseJson("\"\\\"" + std::string(1000, '[') + "\""));
}

}  // namespace
}  // namespace vkscope::protocol
