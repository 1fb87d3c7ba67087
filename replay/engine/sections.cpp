#include "replay/engine/sections.h"

#include "replay/model/setters.h"

namespace vkscope::engine {

using model::kRoot;
using model::NodeIndex;

void SectionProbe::beforePass(Recording& recording, NodeIndex pass) {
  arrive(recording, pass);
  splitting_ = !open_ && tree_[pass].pass == model::PassKind::Render && next_ < sections_.size() &&
               sections_[next_].first < tree_[pass].end;
}

void SectionProbe::afterPass(Recording& recording, NodeIndex pass) {
  splitting_ = false;
  if (open_ && sections_[next_].last == pass) advance(recording);
}

ShaderVariant* SectionProbe::beforeAction(Recording& recording, NodeIndex action) {
  arrive(recording, action);
  return nullptr;
}

void SectionProbe::afterAction(Recording& recording, NodeIndex action) {
  if (open_ && sections_[next_].last == action) advance(recording);
}

void SectionProbe::arrive(Recording& recording, NodeIndex node) {
  while (next_ < sections_.size() && sections_[next_].first == node && (!open_ || sections_[next_].last == kRoot))
    advance(recording);
}

// Where it can, one split serves to end a section and to begin the next.
void SectionProbe::advance(Recording& recording) {
  const auto between = [&] {
    if (std::exchange(open_, false)) {
      end(recording, next_++);
      if (!followsDirectly(next_)) return;
    }
    begin(recording, next_);
    open_ = true;
  };
  splitting_ ? splitter_.split(recording, between) : between();
}

bool SectionProbe::followsDirectly(size_t section) const {
  if (section == sections_.size()) return false;
  const Section& before = sections_[section - 1];
  const NodeIndex first = sections_[section].first;
  if (before.last == kRoot) return before.first == first;
  if (!splitting_) return false;
  for (NodeIndex index = before.last + 1; index < first; ++index)
    if (tree_[index].isLeaf() && !model::setsState(tree_[index].call.call)) return false;
  return true;
}

}  // namespace vkscope::engine
