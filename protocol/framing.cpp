#include "protocol/framing.h"

#include <poll.h>
#include <strings.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <cctype>
#include <cerrno>
#include <charconv>

#include "protocol/spelling.h"

namespace vkscope::protocol {
namespace {

constexpr size_t kMaxHeaderBytes = 8192;

Fault badFrame(const std::string& problem) {
  return {FaultCode::ParseError, problem + "; a message is \"Content-Length: N\", an empty line, and N bytes of JSON"};
}

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.size(), text.find_first_not_of(" \t\r")));
  return text.substr(0, text.find_last_not_of(" \t\r") + 1);
}

// Whether a call that failed should be made again. Some parents hand over descriptors that do not block.
bool worthRetrying(int descriptor, short event) {
  if (errno != EAGAIN) return errno == EINTR;
  pollfd wanted{descriptor, event, 0};
  poll(&wanted, 1, -1);
  return true;
}

}  // namespace

Outcome<std::optional<std::string>> FrameReader::next() {
  const Outcome<std::optional<size_t>> headers = readHeaders();
  if (!headers) return headers.fault();
  const std::optional<size_t> length = headers.value();
  if (!length) return std::optional<std::string>();
  while (buffer_.size() < *length)
    if (!fill())
      return badFrame("the input ended after " + std::to_string(buffer_.size()) + " of a message's " +
                      std::to_string(*length) + " bytes");
  std::optional<std::string> body = buffer_.substr(0, *length);
  buffer_.erase(0, *length);
  return body;
}

bool FrameReader::awaitInput(std::initializer_list<const FrameReader*> readers, int milliseconds) {
  std::vector<pollfd> wanted;
  for (const FrameReader* reader : readers) {
    if (reader->buffer_.find_first_not_of(" \t\r\n") != std::string::npos) return true;
    wanted.push_back({reader->descriptor_, POLLIN, 0});
  }
  return poll(wanted.data(), wanted.size(), milliseconds) > 0;
}

Outcome<std::optional<size_t>> FrameReader::readHeaders() {
  std::optional<size_t> length;
  size_t headerBytes = 0;
  while (true) {
    // All at once, since each erasure moves the rest.
    if (headerBytes == 0) buffer_.erase(0, buffer_.find_first_not_of("\r\n"));
    const size_t end = buffer_.find('\n');
    if (headerBytes + std::min(end, buffer_.size()) > kMaxHeaderBytes)
      return badFrame("the headers are over the limit of " + std::to_string(kMaxHeaderBytes) + " bytes");
    if (end == std::string::npos) {
      if (fill()) continue;
      if (headerBytes == 0 && trimmed(buffer_).empty()) return length;
      return badFrame("the input ended inside a message's headers");
    }
    const std::string line(trimmed(std::string_view(buffer_).substr(0, end)));
    buffer_.erase(0, end + 1);
    if (line.empty()) {
      if (length) return length;
      if (headerBytes) return badFrame("a message has no Content-Length");
      continue;  // A line break after the last body.
    }
    headerBytes += end + 1;

    const size_t colon = line.find(':');
    if (colon == std::string::npos || !std::isalpha(static_cast<unsigned char>(line[0])))
      return badFrame("expected a header, not " + quote(shortened(line)).text);
    if (strcasecmp(line.substr(0, colon).c_str(), "Content-Length") != 0) continue;
    const std::string_view value = trimmed(std::string_view(line).substr(colon + 1));
    const auto [stop, problem] = std::from_chars(value.begin(), value.end(), length.emplace());
    if (problem != std::errc() || stop != value.end() || *length > maxBodyBytes_)
      return badFrame("Content-Length must be a number up to " + std::to_string(maxBodyBytes_) + ", not " +
                      quote(shortened(value)).text);
  }
}

bool FrameReader::fill() {
  std::array<char, 65536> block;
  ssize_t got = 0;
  while ((got = read(descriptor_, block.data(), block.size())) < 0)
    if (!worthRetrying(descriptor_, POLLIN)) return false;
  buffer_.append(block.data(), got);
  return got > 0;
}

bool writeFrame(int descriptor, std::string_view body) {
  return writeText(descriptor, ("Content-Length: " + std::to_string(body.size()) + "\r\n\r\n").append(body));
}

bool writeText(int descriptor, std::string_view text) {
  for (std::string_view rest = text; !rest.empty();) {
    const ssize_t put = write(descriptor, rest.data(), rest.size());
    if (put >= 0)
      rest.remove_prefix(put);
    else if (!worthRetrying(descriptor, POLLOUT))
      return false;
  }
  return true;
}

}  // namespace vkscope::protocol
