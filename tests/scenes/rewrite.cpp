#include "tests/scenes/rewrite.h"

#include <algorithm>

#include "replay/trace/reader.h"
#include "replay/trace/writer.h"

namespace vkscope::scenes {

Trace withChangedInput(const Trace& trace, const Words& from, const Words& to) {
  REQUIRE(from.size() == to.size());
  const std::string path = trace.path() + ".changed.vkscope";
  const trace::Reader reader(File::openToRead(trace.path()));
  trace::Writer writer(File::createNew(path));
  for (const trace::Hash& content : reader.contents()) writer.store(reader.content(content));

  bool changed = false;
  std::vector<Bytes> storage;
  for (const api::Record& event : reader.events(storage)) {
    const auto* stored = changed ? nullptr : event.get<api::TraceBufferContents>();
    Bytes bytes = stored ? reader.content(stored->content) : Bytes();
    const auto found = std::ranges::search(bytes, bytesOf(from.data(), from.size()));
    if (!stored || found.empty()) {
      writer.append(event);
      continue;
    }
    std::ranges::copy(bytesOf(to.data(), to.size()), found.begin());
    api::TraceBufferContents edited = *stored;
    edited.content = writer.store(bytes);
    writer.append(api::Record::of(edited, event.origin));
    changed = true;
  }
  writer.finish();
  REQUIRE_MESSAGE(changed, "no stored buffer holds ", from);
  return Trace(path);
}

}  // namespace vkscope::scenes
