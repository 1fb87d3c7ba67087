#include "replay/engine/edited_trace.h"

#include "replay/api/structures.h"

namespace vkscope::engine {
namespace {

// A trace numbers its objects from one.
constexpr api::Id kFirstAdded = api::Id{1} << 62;

}  // namespace

const state::Object* EditedTrace::find(api::Id id) const {
  const auto found = objects_.find(id);
  return found == objects_.end() ? model_.find(id) : &found->second;
}

bool EditedTrace::leavesOut(model::NodeIndex node) const {
  const auto found = commands_.find(node);
  return found != commands_.end() && !found->second.own;
}

EditedTrace::Command& EditedTrace::command(model::NodeIndex node) {
  return commands_.try_emplace(node, Command{.own = model_.tree()[node].call}).first->second;
}

const api::Record& EditedTrace::editCall(model::NodeIndex node) {
  api::Record& own = command(node).own;
  if (!own) fail(ErrorCode::Unsupported, "one edit changes {}, which another leaves out", model_.tree().path(node));
  if (own.arguments == model_.tree()[node].call.arguments) own = keep(own);
  return own;
}

const api::Record& EditedTrace::editCreation(api::Id object) {
  const auto [place, isFirst] = objects_.try_emplace(object, *find(object));
  if (isFirst) place->second.creation = keep(place->second.creation);
  return place->second.creation;
}

api::Id EditedTrace::addObject(VkObjectType type, const api::Record& creation) {
  const api::Id id = kFirstAdded + objects_.size();
  const api::Record kept = keep(creation);
  api::edit(api::outputsOf(kept).handles[0]) = id;
  objects_[id] = {.id = id, .type = type, .creation = kept};
  return id;
}

api::Record EditedTrace::keep(const api::Record& record) {
  api::Translator same;
  return records_.emplace_back(record, same).record();
}

}  // namespace vkscope::engine
