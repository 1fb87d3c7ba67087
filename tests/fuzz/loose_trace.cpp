#include "tests/fuzz/loose_trace.h"

#include <algorithm>
#include <cstring>

#include "replay/api/record_header.h"
#include "tests/fuzz/chunks.h"
#include "tests/fuzz/targets.h"

namespace vkscope::fuzz {

LooseTrace splitRecords(ByteSpan bytes) {
  LooseTrace records;
  for (uint32_t size = 0;; bytes = bytes.subspan(size)) {
    const size_t length = std::ranges::find(bytes, 0) - bytes.begin();
    if (length + 2 + sizeof size > bytes.size()) return records;
    const std::optional<api::CallId> call = api::findCall({reinterpret_cast<const char*>(bytes.data()), length});
    const uint8_t flags = bytes[length + 1];
    std::memcpy(&size, &bytes[length + 2], sizeof size);
    bytes = bytes.subspan(length + 2 + sizeof size);
    if (size > bytes.size() || size % api::kBlockAlignment) return records;
    if (call) records.push_back({*call, flags, {bytes.begin(), bytes.begin() + size}});
  }
}

Bytes joinRecords(const LooseTrace& records) {
  Bytes bytes;
  for (const LooseRecord& record : records) {
    const char* name = api::callOf(record.call).name;
    const auto size = static_cast<uint32_t>(record.body.size());
    extend(bytes, bytesOf(name, std::strlen(name) + 1));
    bytes.push_back(record.flags);
    extend(bytes, bytesOf(&size));
    extend(bytes, record.body);
  }
  return bytes;
}

Bytes bodyOf(const api::Record& record) {
  api::Translator keep;
  return api::encodeValue(api::argumentsOf(record.call), record.arguments, keep);
}

std::optional<api::Record> decodeBody(api::CallId call, Bytes& body) {
  static const api::Names kNoNames{ByteSpan()};
  std::optional<api::Record> record;
  refusalOf([&] { record = {call, call, api::decodeValue(api::argumentsOf(call), body, kNoNames)}; });
  return record;
}

const trace::Hash* contentOf(const api::Record& record) {
  if (const auto* bytes = record.get<api::TraceBufferContents>()) return &bytes->content;
  if (const auto* texels = record.get<api::TraceImageContents>()) return &texels->content;
  if (const auto* inputs = record.get<api::TraceStructureContents>()) return &inputs->content;
  const auto* check = record.get<api::TraceCheck>();
  return check ? check->pContent : nullptr;
}

Bytes traceFileOf(const LooseTrace& records) {
  // Only the calls that it uses, since to read the whole table would take longer than all the rest.
  std::vector<api::CallId> calls{api::CallId::TraceSetup};
  std::vector<Bytes> recordings;
  std::vector<trace::Hash> contents;
  Bytes events;
  for (const LooseRecord& record : records) {
    const auto number = static_cast<uint16_t>(std::ranges::find(calls, record.call) - calls.begin());
    if (number == calls.size()) calls.push_back(record.call);
    Bytes& log = (record.flags & LooseRecord::kRecorded) && !recordings.empty() ? recordings.back() : events;
    const api::RecordHeader header{number, record.flags & LooseRecord::kSetup ? uint16_t{0} : number,
                                   static_cast<uint32_t>(sizeof header + record.body.size())};
    extend(log, bytesOf(&header));
    extend(log, record.body);
    if (record.call == api::CallId::TraceRecording && record.body.size() == sizeof(api::TraceRecording)) {
      const trace::Hash own{recordings.size(), UINT64_MAX};
      std::memcpy(&log[log.size() - sizeof own], &own, sizeof own);
      recordings.emplace_back();
    } else if (api::callOf(record.call).role == api::Role::Event) {
      Bytes body = record.body;
      const std::optional<api::Record> event = decodeBody(record.call, body);
      if (const trace::Hash* content = event ? contentOf(*event) : nullptr) contents.push_back(*content);
    }
  }

  std::string names;
  for (const api::CallId call : calls) names.append(api::callOf(call).name) += '\n';
  ChunkFile file;
  file.add(trace::ChunkKind::Names, bytesOf(names.data(), names.size()));
  for (size_t i = 0; i < recordings.size(); ++i)
    file.add(trace::ChunkKind::Content, recordings[i], recordings[i].size(), {i, UINT64_MAX});
  for (const trace::Hash& content : contents) file.add(trace::ChunkKind::Content, {}, content.low, content);
  file.add(trace::ChunkKind::Events, events);
  if (!records.empty() && records.back().call != api::CallId::TraceNote) file.finish();
  return file.bytes();
}

}  // namespace vkscope::fuzz
