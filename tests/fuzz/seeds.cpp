// `vkscope-fuzz-seeds FOLDER TRACE...` writes first inputs under FOLDER/trace, FOLDER/model and FOLDER/spirv.

#include <zstd.h>

#include <algorithm>
#include <cstdio>
#include <filesystem>

#include "replay/api/record_header.h"
#include "replay/api/structures.h"
#include "replay/spirv/module.h"
#include "replay/trace/reader.h"
#include "tests/fuzz/chunks.h"
#include "tests/fuzz/loose_trace.h"
#include "tests/fuzz/targets.h"
#include "tests/replay/api/random_values.h"

namespace vkscope::fuzz {
namespace {

// Larger ones slow every run more than they add.
constexpr size_t kLargestSeed = size_t{24} << 10;

void writeSeed(const std::filesystem::path& folder, ByteSpan bytes) {
  if (bytes.size() > kLargestSeed) return;
  std::filesystem::create_directories(folder);
  writeWholeFile(folder / text("{:016x}", trace::checksumOf(bytes)), bytes);
}

// What tells which descriptors and addresses the code uses, which is all that the model reads of it.
spirv::Words outlineOf(std::span<const uint32_t> code) {
  std::optional<spirv::Module> module = spirv::Module::parse(code);
  if (!module) return {code.begin(), code.end()};
  std::erase_if(module->declarations, [](const spirv::Instruction& each) {
    if (each.op == SpvOpDecorate) return each[1] != SpvDecorationBinding && each[1] != SpvDecorationDescriptorSet;
    return each.op != SpvOpTypeImage &&
           (each.op != SpvOpTypePointer || each[1] != SpvStorageClassPhysicalStorageBuffer);
  });
  size_t kept = 0;
  std::erase_if(module->functions, [&](const spirv::Instruction& each) {
    const bool follows = each.op == SpvOpLoad || each.op == SpvOpStore || each.op == SpvOpAccessChain;
    return (each.op != SpvOpFunction && !follows) || ++kept > 24;
  });
  return module->words();
}

LooseRecord loosen(const std::filesystem::path& folder, const trace::Reader& reader, const api::Record& record) {
  spirv::Words outline;
  if (const auto* module = record.get<api::CreateShaderModule>()) {
    VkShaderModuleCreateInfo& info = api::edit(*module->pCreateInfo);
    const auto code = api::items(info.pCode, info.codeSize / sizeof(uint32_t));
    writeSeed(folder / "spirv", bytesOf(code.data(), code.size()));
    outline = outlineOf(code);
    info.pCode = outline.data();
    info.codeSize = outline.size() * sizeof(uint32_t);
  }
  if (const auto* device = record.get<api::CreateDevice>())
    api::edit(*device->pCreateInfo) = {VK_STRUCTURE_TYPE_DEVICE_CREATE_INFO};
  if (const trace::Hash* content = contentOf(record)) api::edit(*content) = {reader.contentSize(*content), 0};
  return {record.call, record.origin == api::CallId::TraceSetup ? LooseRecord::kSetup : uint8_t{0}, bodyOf(record)};
}

void seedFromTrace(const std::filesystem::path& folder, const std::string& path) {
  const trace::Reader reader(File::openToRead(path));
  std::vector<Bytes> storage;
  LooseTrace records;
  for (const api::Record& event : reader.events(storage)) {
    records.push_back(loosen(folder, reader, event));
    const auto* recording = event.get<api::TraceRecording>();
    if (!recording) continue;
    for (const api::Record& command : reader.recording(recording->content, storage))
      records.push_back({command.call, LooseRecord::kRecorded, bodyOf(command)});
  }
  writeSeed(folder / "model", joinRecords(records));
}

// A file with one random record of the call, stored in each of the ways that a file can be.
void seedFromCall(const std::filesystem::path& folder, size_t number) {
  const auto call = static_cast<api::CallId>(number);
  api::Builder builder(number, 0);
  Bytes log = bodyOf({call, call, builder.build(api::argumentsOf(call))});
  const api::RecordHeader header{0, 0, static_cast<uint32_t>(sizeof header + log.size())};
  log.insert(log.begin(), bytesOf(&header).begin(), bytesOf(&header).end());
  Bytes packed(ZSTD_compressBound(log.size()));
  packed.resize(ZSTD_compress(packed.data(), packed.size(), log.data(), log.size(), 1));

  const std::string names = text("{}\n7VkNewer\n", api::callOf(call).name);
  ChunkFile file;
  file.add(trace::ChunkKind::Names, bytesOf(names.data(), names.size()));
  file.add(number % 3 ? trace::ChunkKind::Events : trace::ChunkKind::Content, number % 16 ? log : packed, log.size());
  if (number % 5 == 0) file.finish();
  writeSeed(folder / "trace", file.bytes());
}

}  // namespace
}  // namespace vkscope::fuzz

int main(int argc, char** argv) {
  namespace fuzz = vkscope::fuzz;
  if (argc < 2) return 2;
  try {
    for (size_t call = 0; call < vkscope::api::kAllCalls.size(); ++call) fuzz::seedFromCall(argv[1], call);
    // Some tests damage their traces on purpose.
    for (const char* path : std::span(argv, argc).subspan(2))
      fuzz::refusalOf([&] { fuzz::seedFromTrace(argv[1], path); });
  } catch (const std::exception& error) {
    std::fprintf(stderr, "%s\n", error.what());
    return 2;
  }
  return 0;
}
