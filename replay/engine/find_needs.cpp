#include "replay/engine/find_needs.h"

#include <algorithm>
#include <unordered_set>

#include "replay/api/walker.h"
#include "replay/engine/creation.h"
#include "replay/engine/state_needs.h"
#include "replay/engine/value_needs.h"

namespace vkscope::engine {
namespace {

using api::CallId;

// It notes what a record holds and follows its handles, as LiveObjects would.
class NeedSearch : public api::Visitor {
 public:
  static constexpr bool kEveryMember = true;

  NeedSearch(const model::Model& model, Needs& needs) : model_(model), needs_(needs), values_(needs) {}

  // A command buffer that is submitted again holds the same records.
  void add(const api::Record& record) {
    if (!records_.insert(record.arguments).second) return;
    const api::Call& call = api::callOf(record.call);
    needs_.user = call.name;
    if (call.isCommand()) values_.addCall(record.call);
    addCommandNeeds(needs_, model_, record);
    api::walk(*this, api::argumentsOf(record.call), record.arguments);
  }

  void reach(api::Id id) {
    if (id && reached_.insert(id).second) waiting_.push_back(id);
  }

  void addReached() {
    while (!waiting_.empty()) {
      const state::Object* object = model_.find(waiting_.back());
      waiting_.pop_back();
      if (object) addObject(*object);
    }
  }

  void enter(const api::Frame& frame, const api::Shape&) {
    if (frame.type->structureType == VK_STRUCTURE_TYPE_MAX_ENUM) return;
    if (structures_.insert(frame.type).second && !isLeftOut(frame.type->structureType))
      needs_.anyOf(giversOf(frame.type->name));
    addStructureNeeds(needs_, model_, frame);
  }
  void beginMember(const api::Member& member, bool /*isArray*/) { member_ = &member; }
  void values(const api::Type& type, void* first, uint64_t count) { values_.add(*member_, type, first, count); }
  void handle(const api::Member& member, VkObjectType type, uint64_t& id) {
    constexpr std::array kNotCreated{VK_OBJECT_TYPE_DEVICE, VK_OBJECT_TYPE_COMMAND_BUFFER, VK_OBJECT_TYPE_EVENT,
                                     VK_OBJECT_TYPE_DEVICE_MEMORY, VK_OBJECT_TYPE_SWAPCHAIN_KHR};
    if (!(member.flags & (api::Member::kOutput | api::Member::kWeak)) && !std::ranges::count(kNotCreated, type))
      reach(id);
  }

 private:
  void addObject(const state::Object& object) {
    if (object.type == VK_OBJECT_TYPE_DESCRIPTOR_SET) return reach(model_.layoutOfSet(object.id).id);
    if (model_.image(object.id)) needs_.images.push_back(object.id);
    const std::string name = model_.nameOf(object.id);
    needs_.user = name;
    values_.addCall(object.creation.call);
    if (!addOneOf<api::CreateGraphicsPipelines>(object) && !addOneOf<api::CreateComputePipelines>(object) &&
        !addOneOf<api::CreateRayTracingPipelinesKHR>(object))
      api::walk(*this, api::argumentsOf(object.creation.call), object.creation.arguments);
    needs_.user = {};
  }

  // The others that the same call made may not be in use.
  template <class Call>
  bool addOneOf(const state::Object& object) {
    const Call* call = object.creation.get<Call>();
    if (!call || object.index >= call->createInfoCount) return false;
    Call one = *call;
    one.createInfoCount = 1;
    one.pCreateInfos += object.index;
    api::walk(*this, api::argumentsOf(Call::kId), &one);
    return true;
  }

  const model::Model& model_;
  Needs& needs_;
  ValueNeeds values_;
  const api::Member* member_ = nullptr;
  std::unordered_set<const void*> records_;
  std::unordered_set<const api::Type*> structures_;
  std::unordered_set<api::Id> reached_;
  std::vector<api::Id> waiting_;
};

}  // namespace

Needs findNeeds(const model::Model& model, const model::AccessTable& table, const model::CapturedDevice& captured) {
  Needs needs(captured);
  needs.choices[{"VK_VERSION_1_1"}] = "vkscope";
  NeedSearch search(model, needs);
  for (const model::Step& step : model.steps()) {
    if (step.device != captured.id) continue;
    if (!step.isBatch()) search.add(step.record);
    for (model::NodeIndex node = step.node; node < step.end; ++node)
      if (model.tree()[node].isLeaf()) search.add(model.tree()[node].call);
  }
  // A replay begins by resetting them all.
  for (const auto& [id, object] : model.objects())
    if (object.creation.call == CallId::CreateQueryPool && api::firstHandleOf(object.creation) == captured.id)
      search.reach(id);
  search.addReached();

  needs.user = "the trace";
  if (table.needsDeviceAddresses()) needs.anyOf({"bufferDeviceAddress"});
  if (model.counts().renderPasses) needs.anyOf({kGraphicsQueue});
  return needs;
}

}  // namespace vkscope::engine
