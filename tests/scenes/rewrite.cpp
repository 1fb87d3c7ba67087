#include "tests/scenes/rewrite.h"

#include <algorithm>
#include <filesystem>

#include "replay/trace/reader.h"
#include "replay/trace/writer.h"

namespace vkscope::scenes {
namespace {

// `change` appends an event of its own and says so, which it may do once.
Trace rewritten(const Trace& trace,
                const std::function<bool(const trace::Reader&, trace::Writer&, const api::Record&)>& change) {
  const std::string path = trace.path() + ".changed.vkscope";
  std::filesystem::remove(path);
  const trace::Reader reader(File::openToRead(trace.path()));
  trace::Writer writer(File::createNew(path));
  for (const trace::Hash& content : reader.contents()) writer.store(reader.content(content));

  bool changed = false;
  std::vector<Bytes> storage;
  for (const api::Record& event : reader.events(storage)) {
    if (!changed && change(reader, writer, event))
      changed = true;
    else
      writer.append(event);
  }
  writer.finish();
  REQUIRE_MESSAGE(changed, "the trace does not hold what was to be changed");
  return Trace(path);
}

}  // namespace

Trace withChangedInput(const Trace& trace, const Words& from, const Words& to) {
  REQUIRE(from.size() == to.size());
  return rewritten(trace, [&](const trace::Reader& reader, trace::Writer& writer, const api::Record& event) {
    const auto* stored = event.get<api::TraceBufferContents>();
    Bytes bytes = stored ? reader.content(stored->content) : Bytes();
    const auto found = std::ranges::search(bytes, bytesOf(from.data(), from.size()));
    if (!stored || found.empty()) return false;
    std::ranges::copy(bytesOf(to.data(), to.size()), found.begin());
    api::TraceBufferContents edited = *stored;
    edited.content = writer.store(bytes);
    writer.append(api::Record::of(edited, event.origin));
    return true;
  });
}

Trace withoutDraw(const Trace& trace, size_t index) {
  size_t draws = 0;
  return rewritten(trace, [&](const trace::Reader& reader, trace::Writer& writer, const api::Record& event) {
    const auto* stored = event.get<api::TraceRecording>();
    if (!stored) return false;
    std::vector<Bytes> storage;
    api::RecordLog log;
    api::Translator keep;
    for (const api::Record& command : reader.recording(stored->content, storage))
      if (api::callOf(command.call).role != api::Role::Draw || draws++ != index) log.append(command, keep);
    if (draws <= index) return false;
    writer.append(api::Record::of(api::TraceRecording{stored->commandBuffer, writer.store(log.bytes())}));
    return true;
  });
}

}  // namespace vkscope::scenes
