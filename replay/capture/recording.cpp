#include "replay/capture/recording.h"

#include "replay/capture/call_stacks.h"
#include "replay/state/effects.h"
#include "replay/state/labels.h"

namespace vkscope::capture {
namespace {

bool isNotable(const api::Record& record) {
  return state::isBarrier(record.call) || state::beginsRenderPass(record.call) || state::endsRenderPass(record.call) ||
         record.call == api::CallId::CmdExecuteCommands || state::labelOf(record);
}

}  // namespace

class CommandBuffer::Translator final : public HandleTranslator {
 public:
  explicit Translator(CommandBuffer& owner) : HandleTranslator(*owner.device, owner.references), owner_(owner) {}

  uint64_t translate(VkObjectType type, uint64_t value, const api::Member& member) override {
    if (value == owner_.handle && type == VK_OBJECT_TYPE_COMMAND_BUFFER) return owner_.id;
    constexpr uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
    Cached& cached = owner_.cache_[value * kGoldenRatio >> (64 - kCacheBits)];
    const uint64_t epoch = registry().epoch();
    if (cached.handle != value || cached.type != type || cached.epoch != epoch)
      cached = {value, epoch, type, HandleTranslator::translate(type, value, member)};
    return cached.id;
  }

 private:
  CommandBuffer& owner_;
};

void CommandBuffer::clear() {
  commands.clear();
  references.objects.clear();
  references.unknownStructures.clear();
  notable.clear();
  structureChanges.clear();
  cache_ = {};
  ++version;
}

void CommandBuffer::log(const api::Record& live) {
  Translator translator(*this);
  if (isTakingStacks() && live.call != api::CallId::BeginCommandBuffer)
    commands.append(api::Record::of(CallStack().event()), translator);
  commands.append(live, translator);
  if (api::callOf(live.call).role == api::Role::Command && isNotable(live)) notable.emplace_back(live, translator);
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
