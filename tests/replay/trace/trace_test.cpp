#include <doctest/doctest.h>

#include <algorithm>
#include <random>

#include "replay/trace/reader.h"
#include "replay/trace/writer.h"
#include "tests/support/temporary_folder.h"

namespace vkscope::trace {
namespace {

Bytes noise(size_t size) {
  std::mt19937 random(size);
  Bytes bytes(size);
  for (uint8_t& byte : bytes) byte = random();
  return bytes;
}

// Three frames, each flushed with a content of its own.
struct Sample {
  Sample() {
    Writer writer(File::createNew(path));
    for (uint32_t frame = 1; frame <= 3; ++frame) {
      writer.store(noise(frame * 100UL));
      writer.append(api::Record::of(api::TraceFrameEnd{frame}));
      writer.flush();
      flushed.push_back(File::openToRead(path).size());
    }
    writer.finish();
    const File file = File::openToRead(path);
    bytes.resize(file.size());
    file.readAt(0, bytes.data(), bytes.size());
  }

  Reader open(ByteSpan contents) const {
    writeWholeFile(path, contents);
    return Reader(File::openToRead(path));
  }

  test::TemporaryFolder folder;
  std::string path = folder / "sample.vkscope";
  std::vector<uint64_t> flushed;
  Bytes bytes;
};

std::vector<uint32_t> framesOf(const Reader& reader) {
  std::vector<Bytes> storage;
  std::vector<uint32_t> frames;
  for (const api::Record& event : reader.events(storage)) frames.push_back(event.as<api::TraceFrameEnd>().frame);
  return frames;
}

TEST_CASE("contents are stored once, compressed when that helps, and come back exactly") {
  const test::TemporaryFolder folder;
  Writer writer(File::createNew(folder / "t"));
  const uint64_t empty = File::openToRead(folder / "t").size();
  const std::vector<Bytes> contents{noise(50'000), Bytes(1'000'000, 7), Bytes(), noise(50'000)};
  for (const Bytes& content : contents) writer.store(content);
  writer.finish();

  const Reader reader(File::openToRead(folder / "t"));
  CHECK(reader.isWhole());
  CHECK(reader.contents().size() == 3);
  CHECK(reader.file().size() - empty < 51'000);
  for (const Bytes& content : contents) CHECK(reader.content(hashOf(content)) == content);
}

TEST_CASE("a trace cut anywhere opens up to its last flush, and is not whole") {
  const Sample sample;
  for (size_t size = sample.flushed[0] - 100; size < sample.bytes.size(); size += 3) {
    INFO("cut at ", size);
    const Reader reader = sample.open(ByteSpan(sample.bytes).first(size));
    REQUIRE(!reader.isWhole());
    REQUIRE(std::ssize(framesOf(reader)) ==
            std::ranges::count_if(sample.flushed, [&](uint64_t end) { return end <= size; }));
  }
}

TEST_CASE("a flipped bit anywhere is refused") {
  const Sample sample;
  for (size_t place = 0; place < sample.bytes.size();
       place += place > 100 && place + 300 < sample.flushed[0] ? 499 : 3) {
    INFO("flipped at ", place);
    Bytes damaged = sample.bytes;
    damaged[place] ^= 1U << place % 8;
    REQUIRE_THROWS_WITH_AS(sample.open(damaged), doctest::Contains("sample.vkscope"), Error);
  }
}

TEST_CASE("a trace that was finished can go on, and is whole only when finished again") {
  const test::TemporaryFolder folder;
  Writer writer(File::createNew(folder / "t"));
  const auto read = [&] { return Reader(File::openToRead(folder / "t")); };
  writer.append(api::Record::of(api::TraceFrameEnd{1}));
  writer.finish();
  writer.append(api::Record::of(api::TraceFrameEnd{2}));
  writer.flush();
  CHECK(!read().isWhole());
  CHECK(framesOf(read()) == std::vector<uint32_t>{1, 2});
  writer.finish();
  CHECK(read().isWhole());
  CHECK(framesOf(read()) == std::vector<uint32_t>{1, 2});
}

}  // namespace
}  // namespace vkscope::trace
