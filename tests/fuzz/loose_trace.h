// A trace as a plain list of records, with no chunks, checksums or contents: the input of the model's target.
#pragma once

#include "replay/api/record.h"
#include "replay/trace/hash.h"

namespace vkscope::fuzz {

// As bytes: the call's name, a NUL, the flags, the body's size in four bytes, and the body. Names, unlike numbers, are
// the same with any Vulkan headers.
struct LooseRecord {
  static constexpr uint8_t kSetup = 1;     // Its origin is traceSetup.
  static constexpr uint8_t kRecorded = 2;  // It is in the recording of the last traceRecording.

  api::CallId call{};
  uint8_t flags = 0;
  Bytes body;
};
using LooseTrace = std::vector<LooseRecord>;

// It leaves out calls that this build lacks, and stops where the bytes make no sense.
LooseTrace splitRecords(ByteSpan bytes);
Bytes joinRecords(const LooseTrace& records);

Bytes bodyOf(const api::Record& record);
// Makes the body's pointers live. Nothing when it is malformed.
std::optional<api::Record> decodeBody(api::CallId call, Bytes& body);

// The hash by which a record names bytes of a resource; null for other records. In a loose trace its low word is their
// size, which is all that the model asks of them.
const trace::Hash* contentOf(const api::Record& record);

// One that ends in a note is left unfinished, as if its program had died.
Bytes traceFileOf(const LooseTrace& records);

}  // namespace vkscope::fuzz
