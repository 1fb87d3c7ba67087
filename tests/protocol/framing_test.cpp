#include "protocol/framing.h"

#include <doctest/doctest.h>
#include <fcntl.h>
#include <unistd.h>

#include <array>
#include <thread>

namespace vkscope::protocol {
namespace {

using Texts = std::vector<std::string>;

// Every body that `produce` writes to a pipe, then the fault's first clause if there is one.
template <class Produce>
Texts readAll(const Produce& produce, size_t limit, int flags = 0) {
  std::array<int, 2> ends{};
  REQUIRE(pipe2(ends.data(), flags) == 0);
  std::jthread writer([&] {
    produce(ends[1]);
    close(ends[1]);
  });
  Texts found;
  for (FrameReader reader(ends[0], limit);;) {
    const auto frame = reader.next();
    if (!frame) found.push_back(frame.fault().message.substr(0, frame.fault().message.find(';')));
    if (!frame || !frame.value()) break;
    found.push_back(frame.value().value_or(""));
  }
  writer.join();
  close(ends[0]);
  return found;
}

// A byte at a time, so that every boundary is met.
Texts framesIn(const std::string& stream) {
  return readAll(
      [&](int pipe) {
        for (const char byte : stream) CHECK(write(pipe, &byte, 1) == 1);
      },
      100);
}

TEST_CASE("frames are read whatever their headers' case, order and line ends") {
  CHECK(framesIn("").empty());
  CHECK(framesIn("Content-Length: 2\r\n\r\n{}Content-Length: 0\r\n\r\n") == Texts{"{}", ""});
  CHECK(framesIn("content-length:3\nContent-Type: x\n\na\nb\r\nContent-Length:  1 \r\n\r\nc\n") == Texts{"a\nb", "c"});
}

TEST_CASE("broken framing is a fault that names the cause") {
  CHECK(framesIn("{\"id\": 1}\n") == Texts{R"(expected a header, not "{\"id\": 1}")"});
  CHECK(framesIn("Content-Type: x\r\n\r\n{}") == Texts{"a message has no Content-Length"});
  CHECK(framesIn("Content-Length: 2\r\n") == Texts{"the input ended inside a message's headers"});
  CHECK(framesIn("Content-Length: 5\r\n\r\n{}") == Texts{"the input ended after 2 of a message's 5 bytes"});
  CHECK(framesIn(std::string(9000, 'a')) == Texts{"the headers are over the limit of 8192 bytes"});
  for (const std::string length : {"101", "-1", "2x", "", "99999999999999999999999"})
    CHECK(framesIn("Content-Length: " + length + "\r\n\r\n") ==
          Texts{"Content-Length must be a number up to 100, not \"" + length + "\""});
}

TEST_CASE("a frame larger than a pipe crosses one that does not block") {
  const std::string body(1000000, 'x');
  CHECK(readAll([&](int pipe) { CHECK(writeFrame(pipe, body)); }, body.size(), O_NONBLOCK) == Texts{body});
}

}  // namespace
}  // namespace vkscope::protocol
