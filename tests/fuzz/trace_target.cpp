// The input is a trace file. It is read as it is, and again with its checksums put right.

#include <algorithm>
#include <tuple>

#include "replay/api/json.h"
#include "replay/trace/reader.h"
#include "tests/fuzz/chunks.h"
#include "tests/fuzz/targets.h"

namespace vkscope::fuzz {
namespace {

// All that the backend and the worker do with a record whatever it means.
void useRecord(const api::Record& record) {
  static const api::Names kOwnNames;
  api::toJson(record, [](api::Id id) { return std::to_string(id); });
  api::propertiesOf(api::argumentsOf(record.call), record.arguments);
  api::visitHandles(record, [](VkObjectType, api::Id id, const api::Member&) { expect(id != 0, "no handle is null"); });
  for (const uint64_t handle : api::outputsOf(record).handles) std::ignore = std::to_string(handle);

  api::Translator keep;
  const api::RecordCopy copy(record, keep);
  api::RecordLog log;
  log.append(copy.record(), keep);
  Bytes again(log.bytes().begin(), log.bytes().end());
  expect(refusalOf([&] { api::decode(again, kOwnNames); }).empty(), "a record's copy can be decoded");
}

void readWholeTrace(ByteSpan file) {
  const trace::Reader reader(fileInMemory(file));
  std::vector<Bytes> storage;
  for (const api::Record& event : reader.events(storage)) useRecord(event);
  for (const trace::Hash& content : reader.contents()) {
    expect(reader.content(content).size() == reader.contentSize(content), "a content has the size that it claims");
    for (const api::Record& command : reader.recording(content, storage)) useRecord(command);
  }
}

}  // namespace

void readTrace(ByteSpan input) {
  const Bytes sealed = resealed(input);
  if (!std::ranges::equal(sealed, input)) refusalOf([&] { readWholeTrace(input); });
  readWholeTrace(sealed);
}

}  // namespace vkscope::fuzz
