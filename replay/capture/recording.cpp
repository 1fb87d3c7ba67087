#include "replay/capture/recording.h"

#include "replay/capture/call_stacks.h"
#include "replay/capture/open_recordings.h"
#include "replay/state/effects.h"
#include "replay/state/labels.h"

namespace vkscope::capture {
namespace {

// A table, since every command asks.
const std::array<bool, api::kCallCount> kNotableCalls = [] {
  std::array<bool, api::kCallCount> notable{};
  for (size_t id = 0; id < notable.size(); ++id) {
    const auto call = static_cast<api::CallId>(id);
    notable[id] = state::isBarrier(call) || state::beginsRenderPass(call) || state::endsRenderPass(call) ||
                  call == api::CallId::CmdExecuteCommands;
  }
  return notable;
}();

bool isNotable(const api::Record& record) {
  return kNotableCalls[static_cast<size_t>(record.call)] || state::labelOf(record);
}

}  // namespace

class CommandBuffer::Translator final : public HandleTranslator {
 public:
  explicit Translator(CommandBuffer& owner) : HandleTranslator(*owner.device, owner.references), owner_(owner) {}

  [[gnu::always_inline]] uint64_t translate(VkObjectType type, uint64_t value, const api::Member& member) override {
    if (value == owner_.handle && type == VK_OBJECT_TYPE_COMMAND_BUFFER) return owner_.id;
    const Object* object = owner_.named_.find(type, value);
    return object ? object->id : translateFirst(type, value, member);
  }

 private:
  [[gnu::noinline]] uint64_t translateFirst(VkObjectType type, uint64_t value, const api::Member& member) {
    const std::vector<ObjectRef>& kept = owner_.references.objects;
    const size_t before = kept.size();
    const Id id = HandleTranslator::translate(type, value, member);
    if (kept.size() > before) owner_.named_.insert(*kept.back());
    return id;
  }

  CommandBuffer& owner_;
};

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

void CommandBuffer::log(const api::Record& live) {
  Translator translator(*this);
  if (isTakingStacks() && live.call != api::CallId::BeginCommandBuffer) [[unlikely]]
    commands.append<api::Translator>(api::Record::of(CallStack().event()), translator);
  commands.append(live, translator);
  if (isNotable(live)) notable.emplace_back(live, translator);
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
