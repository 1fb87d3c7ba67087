#include "replay/model/model.h"

#include <cctype>

#include "replay/model/importer.h"

namespace vkscope::model {
namespace {

// VkImageView gives "imageView", and VkSwapchainKHR "swapchain".
std::string wordFor(VkObjectType objectType) {
  static const std::unordered_map<VkObjectType, std::string> kWords = [] {
    std::unordered_map<VkObjectType, std::string> words;
    for (const api::Type& type : api::kAllTypes) {
      if (type.category != api::Category::Handle) continue;
      std::string word = std::string(type.name).substr(2);
      while (std::isupper(word.back())) word.pop_back();
      word[0] = static_cast<char>(std::tolower(word[0]));
      words[type.objectType] = word;
    }
    return words;
  }();
  return kWords.at(objectType);
}

}  // namespace

Model::Model(File file) : reader_(std::move(file)) {
  try {
    Importer(*this).run();
  } catch (const std::bad_alloc&) {
    fail(ErrorCode::Unsupported, "there is not enough memory to open {}", reader_.file().name());
  }
}

const Resource* Model::findResource(Id id) const {
  const auto found = resourceIndex_.find(id);
  return found == resourceIndex_.end() ? nullptr : &resources_[found->second];
}

const state::Object* Model::find(Id id) const {
  const auto found = objects_.find(id);
  return found == objects_.end() ? nullptr : &found->second;
}

std::vector<StackFrame> Model::stackOf(NodeIndex node) const {
  std::vector<StackFrame> stack;
  const auto site = callSites_.find(tree_[node].call.arguments);
  if (site == callSites_.end()) return stack;
  for (const uint64_t address : std::span(site->second->pAddresses, site->second->addressCount))
    if (const auto frames = frames_.find(address); frames != frames_.end())
      stack.insert(stack.end(), frames->second.begin(), frames->second.end());
  return stack;
}

ByteSpan Model::groupHandlesOf(Id pipeline) const {
  const auto found = groupHandles_.find(pipeline);
  return found == groupHandles_.end() ? ByteSpan() : found->second;
}

std::string Model::idText(Id id) const {
  const state::Object* object = find(id);
  return text("{}{}", object ? wordFor(object->type) : "object", id);
}

std::string Model::debugName(Id id) const {
  const auto found = names_.find(id);
  return found == names_.end() ? "" : found->second;
}

std::string Model::nameOf(Id id) const {
  std::string name = debugName(id);
  return name.empty() ? idText(id) : name;
}

}  // namespace vkscope::model
