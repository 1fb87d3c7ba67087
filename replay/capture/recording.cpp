#include "replay/capture/recording.h"

#include "replay/capture/open_recordings.h"
#include "replay/state/effects.h"

namespace vkscope::capture {
namespace {

// Those that state::labelOf reads.
bool isLabel(api::CallId call) {
  const std::string_view name = api::callOf(call).name;
  return name.ends_with("DebugUtilsLabelEXT") || name.starts_with("vkCmdDebugMarker");
}

}  // namespace

const std::array<bool, api::kCallCount> kNotableCalls = [] {
  std::array<bool, api::kCallCount> notable{};
  for (size_t id = 0; id < notable.size(); ++id) {
    const auto call = static_cast<api::CallId>(id);
    notable[id] = state::isBarrier(call) || state::beginsRenderPass(call) || state::endsRenderPass(call) ||
                  call == api::CallId::CmdExecuteCommands || isLabel(call);
  }
  return notable;
}();

class CommandBuffer::Translator final : public HandleTranslator {
 public:
  explicit Translator(CommandBuffer& owner) : HandleTranslator(*owner.device, owner.references), owner_(owner) {}

  uint64_t translate(VkObjectType type, uint64_t value, const api::Member& member) override {
    const bool isOwn = value == owner_.handle && type == VK_OBJECT_TYPE_COMMAND_BUFFER;
    return isOwn ? owner_.id : owner_.name(type, value, member);
  }

 private:
  CommandBuffer& owner_;
};

Id CommandBuffer::nameFirst(VkObjectType type, uint64_t value, const api::Member& member) {
  const size_t before = references.objects.size();
  const Id found = HandleTranslator(*device, references).translate(type, value, member);
  if (references.objects.size() > before) named_.insert(*references.objects.back());
  return found;
}

void CommandBuffer::clear() {
  commands.clear();
  references.objects.clear();
  references.unknownStructures.clear();
  notable.clear();
  structureChanges.clear();
  named_.clear();
  openRecordings.erase(handle);
  ++version;
}

void CommandBuffer::logByWalker(const api::Record& live) {
  Translator translator(*this);
  if (isTakingStacks() && live.call != api::CallId::BeginCommandBuffer)
    commands.append(api::Record::of(CallStack().event()), translator);
  commands.append(live, translator);
  if (kNotableCalls[static_cast<size_t>(live.call)]) notable.emplace_back(live, translator);
}

void forEachCommand(const PinnedObjects& objects, Id commandBuffer,
                    const std::function<std::vector<api::Record>(CommandBuffer&)>& recordsOf,
                    const std::function<void(const api::Record&)>& visit) {
  const ObjectRef& object = objects.get(commandBuffer);
  if (!object) return;
  for (const api::Record& record : recordsOf(static_cast<CommandBuffer&>(*object))) {
    visit(record);
    if (const auto* execute = record.get<api::CmdExecuteCommands>())
      for (VkCommandBuffer secondary : api::items(execute->pCommandBuffers, execute->commandBufferCount))
        forEachCommand(objects, api::idOf(secondary), recordsOf, visit);
  }
}

}  // namespace vkscope::capture
