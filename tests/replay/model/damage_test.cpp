// Every cut and every damaged byte of a small trace, through the reader and the model.
#include <fcntl.h>
#include <sys/mman.h>
#include <unistd.h>

#include <algorithm>
#include <cstring>
#include <memory>
#include <set>

#include "replay/model/model.h"
#include "tests/scenes/scene.h"

namespace vkscope::scenes {
namespace {

// Three submits of a dispatch each, in a file that a test can change quickly.
struct FragileTrace {
  FragileTrace() {
    Scene scene;
    const Buffer totals = scene.bufferOf("totals", Words(16, 0));
    for (int i = 0; i < 3; ++i) {
      scene.dispatch({kAccumulateShader, {storage(totals)}, {5}});
      scene.submit();
    }
    bytes = readFile(scene.capture());
    file.write(bytes);
  }

  // Nothing when it is refused as a bad trace, by its name.
  std::unique_ptr<model::Model> open() const {
    try {
      return std::make_unique<model::Model>(File(fcntl(file.descriptor(), F_DUPFD_CLOEXEC, 0), file.name()));
    } catch (const Error& error) {
      if (error.code() != ErrorCode::BadTrace || !std::strstr(error.what(), "fragile.vkscope")) throw;
      return nullptr;
    }
  }

  // Where each chunk of events ends.
  std::vector<size_t> flushes() const {
    std::vector<size_t> ends;
    for (size_t end = sizeof(trace::FileHeader); end < bytes.size();) {
      trace::ChunkHeader chunk{.kind = trace::ChunkKind::Names};
      std::memcpy(&chunk, &bytes[end], sizeof chunk);
      end += sizeof chunk + chunk.storedSize;
      if (chunk.kind == trace::ChunkKind::Events) ends.push_back(end);
    }
    return ends;
  }

  Bytes bytes;
  File file{memfd_create("trace", MFD_CLOEXEC), "fragile.vkscope"};
};

Strings nodesOf(const model::Model& model) {
  Strings paths;
  for (model::NodeIndex node = 1; node < model.tree().size(); ++node) paths.push_back(model.tree().path(node));
  return paths;
}

TEST_CASE("a trace cut at any byte is refused, or is the start of the whole and says that it is cut") {
  const FragileTrace fragile;
  const Strings whole = nodesOf(*fragile.open());
  const std::vector<size_t> flushes = fragile.flushes();
  size_t nodes = whole.size();
  std::set<uint64_t> dispatches;
  for (size_t size = fragile.bytes.size(); size-- > 0;) {
    CAPTURE(size);
    REQUIRE(ftruncate(fragile.file.descriptor(), off_t(size)) == 0);
    const auto model = fragile.open();
    REQUIRE((model != nullptr) == (size >= flushes.front()));
    if (!model) continue;
    REQUIRE(model->cutShort());
    const Strings held = nodesOf(*model);
    // Only the loss of a chunk of events loses nodes.
    REQUIRE((std::ranges::count(flushes, size + 1) ? held.size() <= nodes : held.size() == nodes));
    REQUIRE(std::equal(held.begin(), held.end(), whole.begin()));
    nodes = held.size();
    dispatches.insert(model->counts().dispatches);
  }
  for (const uint64_t count : {1, 2, 3}) CHECK(dispatches.contains(count));
}

TEST_CASE("a flipped bit in any byte of a captured trace is refused") {
  const FragileTrace fragile;
  for (size_t place = 0; place < fragile.bytes.size(); ++place) {
    CAPTURE(place);
    const auto put = [&](uint8_t byte) { REQUIRE(pwrite(fragile.file.descriptor(), &byte, 1, off_t(place)) == 1); };
    put(fragile.bytes[place] ^ (1U << (place % 8)));
    REQUIRE((fragile.open() == nullptr));
    put(fragile.bytes[place]);
  }
  CHECK(!fragile.open()->cutShort());
}

}  // namespace
}  // namespace vkscope::scenes
