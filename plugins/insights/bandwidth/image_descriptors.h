// How descriptors name each image anywhere in a trace, whether or not a shader goes on to use them.
#pragma once

#include <set>

#include "plugins/insights/rule.h"

namespace vkscope::plugins::insights {

class ImageDescriptors {
 public:
  explicit ImageDescriptors(const Analysis& analysis);

  bool isStorage(Id image) const { return storage_.contains(image); }
  // Those that it is combined with, and where it is bound alone, those in the same set.
  std::vector<const VkSamplerCreateInfo*> samplersOf(Id image) const;

 private:
  // `set` is any number that tells one set, or one push, from the others.
  void follow(const VkWriteDescriptorSet& write, uint64_t set, const VkDescriptorSetLayoutCreateInfo* layout);

  const Model& model_;
  std::set<Id> storage_;
  std::map<Id, std::set<Id>> combined_;
  std::map<Id, std::set<uint64_t>> setsOfImage_;
  std::map<uint64_t, std::set<Id>> samplersOfSet_;
};

}  // namespace vkscope::plugins::insights
