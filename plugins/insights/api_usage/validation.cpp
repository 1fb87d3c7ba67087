#include <algorithm>
#include <cctype>

#include "plugins/insights/device.h"
#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {
namespace {

// The layer names the call that it was checking: "vkCmdDraw(): the descriptor ...". Some versions put more before it.
std::optional<std::pair<api::CallId, std::string_view>> callNamedIn(std::string_view message) {
  for (size_t start = message.find("vk"); start != std::string_view::npos; start = message.find("vk", start + 1)) {
    const std::string_view rest = message.substr(start);
    const auto end = std::ranges::find_if(rest, [](unsigned char each) { return !std::isalnum(each); });
    const bool isInId = start > 0 && message[start - 1] == '-';
    if (const auto call = isInId ? std::nullopt : api::findCall({rest.begin(), end})) return {{*call, rest}};
  }
  return std::nullopt;
}

// A replay has its own device, memory, pools, command buffers and submits, and commands of its own between the
// program's. These it makes as the program did, when a command first needs them.
bool isCreatedAsRecorded(api::CallId call) {
  using enum api::CallId;
  return api::callOf(call).role == api::Role::Create && call != CreateInstance && call != CreateDevice &&
         call != AllocateMemory && call != CreateDescriptorPool && call != AllocateDescriptorSets &&
         call != CreateCommandPool && call != AllocateCommandBuffers && call != CreateFence && call != CreateSemaphore;
}

// Where the program caused it; kRoot for no command. Nothing when the replay did.
std::optional<NodeIndex> causeOf(const model::Tree& tree, const engine::ValidationMessage& message, api::CallId call) {
  const model::Node& node = tree[message.node];
  if (api::callOf(call).isCommand())
    return node.isLeaf() && node.call.call == call ? std::optional(message.node) : std::nullopt;
  if (isCreatedAsRecorded(call) || call == api::CallId::UpdateDescriptorSets)
    return node.isLeaf() ? message.node : kRoot;
  // Some of what a command does wrong, such as an image's layout, shows only when it is submitted.
  const bool ofCommand = message.id.find("vkCmd") != std::string::npos ||
                         message.id.find("Barrier") != std::string::npos ||
                         message.id.find("DrawState") != std::string::npos;
  if (call == api::CallId::QueueSubmit && ofCommand) return message.node;
  return std::nullopt;
}

void checkValidation(const Analysis& analysis, Device& device, Findings& findings) {
  const Model& model = analysis.model();
  engine::Worker validating(&model,
                            {.device = device.session.device(), .validate = true, .edits = &device.session.edits()});
  for (const engine::ValidationMessage& message : validating.verify(device.monitor).validation) {
    // A replay runs on one queue and has barriers of its own, so hazards are left to missing-barrier.
    const auto named = message.id.starts_with("SYNC-") ? std::nullopt : callNamedIn(message.message);
    const std::optional<NodeIndex> node = named ? causeOf(model.tree(), message, named->first) : std::nullopt;
    if (!named || !node) continue;
    std::string words(named->second);
    std::ranges::replace(words, '\n', ' ');
    findings.add({.node = *node,
                  .message = text("{}: {}", message.id, words),
                  .severity = message.error ? Severity::Error : Severity::Note,
                  .count = message.count,
                  .key = message.id,
                  .fold = Fold::SameKey});
  }
}

}  // namespace

extern const Rule kValidation{
    .id = "validation",
    .category = Category::ApiUsage,
    .severity = Severity::Error,
    .problem =
        "The Khronos validation layer objects to a command, or to an object that it needs, in a replay. Each kind of "
        "message is at the first command that gave it, and the layer's warnings are notes. Calls that a replay does "
        "not repeat, such as allocations and presents, are not checked. Without the layer the rule is not run.",
    .advice = "Follow the rule of the specification that the message quotes.",
    .checkOnDevice = checkValidation,
};

}  // namespace vkscope::plugins::insights
