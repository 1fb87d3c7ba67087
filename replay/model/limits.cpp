#include "replay/model/limits.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "replay/api/structures.h"
#include "replay/base/units.h"
#include "replay/state/descriptor_set.h"
#include "replay/state/submit.h"
#include "replay/trace/limits.h"

namespace vkscope::model {
namespace {

constexpr uint64_t kMaxObjects = 20'000'000;
constexpr uint64_t kMaxDescriptors = 200'000'000;
// Well above any device's limits, and low enough that no size computed from them overflows.
constexpr uint32_t kMaxImageSide = 1 << 20;
constexpr uint32_t kMaxImageLayers = 1 << 16;
constexpr uint32_t kMaxImageMips = 32;
constexpr uint32_t kMaxImageSamples = 64;
constexpr uint64_t kMaxImageTexels = uint64_t{1} << 48;

void checkImageLimits(const trace::Reader& reader, const VkImageCreateInfo& info) {
  const auto within = [&](uint32_t value, std::string_view what, uint32_t most) {
    if (value == 0) reader.damaged(text("an image has a {} of 0", what));
    if (value > most)
      trace::refuseOverLimit(reader.file(), text("an image has a {} of {}", what, grouped(value)), grouped(most));
    return static_cast<double>(value);
  };
  within(info.mipLevels, "mip count", kMaxImageMips);
  double texels = within(info.extent.width, "width", kMaxImageSide);
  texels *= within(info.extent.height, "height", kMaxImageSide);
  texels *= within(info.extent.depth, "depth", kMaxImageLayers);
  texels *= within(info.arrayLayers, "layer count", kMaxImageLayers);
  texels *= within(std::max<uint32_t>(info.samples, 1), "sample count", kMaxImageSamples);
  if (texels > static_cast<double>(kMaxImageTexels))
    trace::refuseOverLimit(reader.file(), text("an image has {:.3} texels", texels), "2^48");
}

// Secondaries multiply, so a small file can ask for any number of nodes. This counts them without making them.
class CommandCounter {
 public:
  explicit CommandCounter(const File& file) : file_(file) {}

  void hold(Id commandBuffer, const std::vector<api::Record>& recording) {
    const auto [place, isNew] = outlines_.try_emplace(&recording, Outline{recording.size()});
    held_[commandBuffer] = &place->second;
    if (!isNew) return;
    for (const api::Record& command : recording)
      if (const auto* execute = command.get<api::CmdExecuteCommands>())
        for (VkCommandBuffer secondary : api::items(execute->pCommandBuffers, execute->commandBufferCount))
          place->second.secondaries.push_back(api::idOf(secondary));
  }

  void run(Id commandBuffer) {
    ++run_;
    total_ = sum(total_, countOf(commandBuffer, 0));
  }

 private:
  struct Outline {
    uint64_t own = 0;
    std::vector<Id> secondaries;
    uint64_t countedIn = 0;  // The run for which `whole` holds.
    uint64_t whole = 0;
  };

  uint64_t sum(uint64_t some, uint64_t more) const {
    if (some + more > kMaxNodes) trace::refuseOverLimit(file_, "it runs too many commands", grouped(kMaxNodes));
    return some + more;
  }

  uint64_t countOf(Id commandBuffer, unsigned depth) {
    if (depth > kMaxNesting)
      trace::refuseOverLimit(file_, "its secondary command buffers nest too deeply", grouped(kMaxNesting));
    const auto found = held_.find(commandBuffer);
    if (found == held_.end()) return 1;
    Outline& outline = *found->second;
    if (outline.countedIn != run_) {
      uint64_t whole = std::max<uint64_t>(outline.own, 1);
      for (const Id secondary : outline.secondaries) whole = sum(whole, countOf(secondary, depth + 1));
      outline.whole = whole;
      outline.countedIn = run_;
    }
    return outline.whole;
  }

  const File& file_;
  std::unordered_map<const void*, Outline> outlines_;
  std::unordered_map<Id, Outline*> held_;
  uint64_t run_ = 0;
  uint64_t total_ = 0;
};

void checkDeclaredSizes(const trace::Reader& reader, std::span<const api::Record> events) {
  std::unordered_set<trace::Hash, trace::HashKey> recordings;
  uint64_t recordedBytes = 0;
  uint64_t objects = 0;
  for (const api::Record& event : events) {
    if (api::callOf(event.call).role == api::Role::Create) objects += api::outputsOf(event).handles.size();
    if (const auto* call = event.get<api::CreateImage>(); call && *call->pImage)
      checkImageLimits(reader, *call->pCreateInfo);
    // The reader refuses a single one that is too large.
    if (const auto* held = event.get<api::TraceRecording>(); held && recordings.insert(held->content).second)
      recordedBytes += std::min(reader.contentSize(held->content), trace::kMaxRecordChunkBytes);
  }
  if (objects > kMaxObjects)
    trace::refuseOverLimit(reader.file(), text("it creates {} objects", grouped(objects)), grouped(kMaxObjects));
  if (recordedBytes > trace::kMaxRecordingBytes)
    trace::refuseOverLimit(reader.file(), text("its command buffers hold {}", humanBytes(recordedBytes)),
                           humanBytes(trace::kMaxRecordingBytes));
}

// An array is held up to its last written element, so one short update can ask for a great deal.
void checkDescriptorCount(const trace::Reader& reader, std::span<const api::Record> events) {
  std::map<std::pair<Id, uint32_t>, uint64_t> lengths;
  uint64_t total = 0;
  const auto reach = [&](const auto& update) {
    uint64_t& length = lengths[{api::idOf(update.dstSet), update.dstBinding}];
    // A single array that is too long is refused where it is needed.
    const uint64_t end = std::min(uint64_t{update.dstArrayElement} + update.descriptorCount, state::kMaxArrayElements);
    if (end > length) total += end - std::exchange(length, end);
  };
  for (const api::Record& event : events)
    if (const auto* call = event.get<api::UpdateDescriptorSets>()) {
      std::ranges::for_each(api::items(call->pDescriptorWrites, call->descriptorWriteCount), reach);
      std::ranges::for_each(api::items(call->pDescriptorCopies, call->descriptorCopyCount), reach);
    }
  if (total > kMaxDescriptors)
    trace::refuseOverLimit(reader.file(), text("its descriptor arrays hold {} elements", grouped(total)),
                           grouped(kMaxDescriptors));
}

}  // namespace

void checkLimits(const Model& model, std::span<const api::Record> events, const RecordingOf& recordingOf) {
  checkDeclaredSizes(model.reader(), events);
  checkDescriptorCount(model.reader(), events);
  CommandCounter counter(model.reader().file());
  for (const api::Record& event : events) {
    if (const auto* held = event.get<api::TraceRecording>())
      counter.hold(api::idOf(held->commandBuffer), recordingOf(held->content));
    for (const state::Batch& batch : state::batchesOf(model, event))
      for (const Id commandBuffer : batch.commandBuffers) counter.run(commandBuffer);
  }
}

}  // namespace vkscope::model
