// A trace as some edits leave it: other commands, other objects, and commands of our own between the program's.
#pragma once

#include <list>
#include <map>
#include <memory>

#include "replay/model/model.h"

namespace vkscope::engine {

// Its records are in the trace's own terms, with ids for handles, so a replay treats them as it does any other.
class EditedTrace final : public state::Objects {
 public:
  // Just before a node, or at the batch's end, in the batch that begins at `batch`. Never inside a render pass.
  struct Gap {
    model::NodeIndex batch = model::kRoot;
    model::NodeIndex node = model::kRoot;

    auto operator<=>(const Gap&) const = default;
  };
  // These run between full barriers, with the images in the general layout.
  struct Interjection {
    std::vector<api::Id> images;
    std::vector<api::Record> commands;
  };
  // What is recorded for one of the trace's commands.
  struct Command {
    std::vector<api::Record> before;
    api::Record own;  // Empty when it is left out.
    std::vector<api::Record> after;
  };

  explicit EditedTrace(const model::Model& model) : model_(model) {}

  const state::Object* find(api::Id id) const override;
  // Those that are new, and those of the trace's that are created otherwise.
  const std::map<api::Id, state::Object>& objects() const { return objects_; }
  const std::map<model::NodeIndex, Command>& commands() const { return commands_; }
  const std::multimap<Gap, Interjection>& interjections() const { return interjections_; }
  bool leavesOut(model::NodeIndex node) const;

  Command& command(model::NodeIndex node);
  // Each gives a deep copy that the caller may edit in place, the same one every time.
  const api::Record& editCall(model::NodeIndex node);
  const api::Record& editCreation(api::Id object);
  // Takes a call that creates one object.
  api::Id addObject(VkObjectType type, const api::Record& creation);
  void interject(Gap gap, Interjection interjection) { interjections_.emplace(gap, std::move(interjection)); }

  // These give copies that last as long as this does.
  api::Record keep(const api::Record& record);
  template <class T>
  T* keep(std::vector<T> items) {
    const auto kept = std::make_shared<std::vector<T>>(std::move(items));
    arrays_.push_back(kept);
    return kept->data();
  }

 private:
  const model::Model& model_;
  std::map<api::Id, state::Object> objects_;
  std::map<model::NodeIndex, Command> commands_;
  std::multimap<Gap, Interjection> interjections_;
  std::list<api::RecordCopy> records_;
  std::vector<std::shared_ptr<void>> arrays_;
};

}  // namespace vkscope::engine
