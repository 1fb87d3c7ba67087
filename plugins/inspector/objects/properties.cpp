#include <algorithm>
#include <cstring>
#include <set>

#include "plugins/inspector/objects/named.h"
#include "plugins/inspector/objects/objects.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/terms.h"
#include "replay/api/json.h"
#include "replay/model/stage_interface.h"

namespace vkscope::plugins::inspector {
namespace {

using Row = protocol::PropertyRow;

// Past these, the objects that a row names are only links.
constexpr size_t kMostRows = 100'000;
constexpr uint32_t kDeepest = 16;

bool isPartOfItsUser(const state::Object& object, std::string_view member) {
  switch (object.type) {
    case VK_OBJECT_TYPE_PIPELINE: return member != "basePipelineHandle";
    case VK_OBJECT_TYPE_PIPELINE_LAYOUT:
    case VK_OBJECT_TYPE_DESCRIPTOR_SET_LAYOUT:
    case VK_OBJECT_TYPE_RENDER_PASS:
    case VK_OBJECT_TYPE_SAMPLER:
    case VK_OBJECT_TYPE_SAMPLER_YCBCR_CONVERSION: return true;
    default: return false;
  }
}

// One call may create several objects, each from an element of its array.
std::vector<api::Property> creationOf(const state::Object& object) {
  const api::Type& arguments = api::argumentsOf(object.creation.call);
  const api::Member* several = api::findMember(arguments, "pCreateInfos");
  const api::Member* member = several ? several : api::findMember(arguments, "pCreateInfo");
  if (!member) return api::propertiesOf(arguments, object.creation.arguments);
  const uint8_t* infos = nullptr;
  std::memcpy(static_cast<void*>(&infos), static_cast<const uint8_t*>(object.creation.arguments) + member->offset,
              sizeof infos);
  const api::Type& type = api::typeOf(*member);
  return api::propertiesOf(type, infos + (several ? size_t{object.index} * type.size : 0));
}

void addCreation(const model::Model& model, const state::Object& object, uint32_t depth, std::vector<Row>& rows) {
  for (api::Property& each : creationOf(object)) {
    rows.push_back({.depth = depth + each.depth, .name = each.name, .value = std::move(each.value)});
    if (!each.object) continue;
    rows.back().value = model.nameOf(each.object);
    const state::Object* named = model.find(each.object);
    if (!named) continue;
    rows.back().object = model.idText(each.object);
    if (named->id < object.id && isPartOfItsUser(*named, each.name) && rows.size() < kMostRows && depth < kDeepest)
      addCreation(model, *named, depth + each.depth + 1, rows);
  }
}

void addShader(const NamedShader& shader, std::vector<Row>& rows) {
  const std::string_view title = shader.stage.title.empty() ? "Code" : shader.stage.title;
  const std::string& label = shader.name.label;
  rows.push_back({.name = text("{} shader", title),
                  .value = shader.stage.title.empty() ? label : label.substr(title.size() + 2),
                  .shader = shader.name.id});
  const std::optional<spirv::Interface> interface = model::interfaceOf(shader.stage);
  if (!interface) return;
  for (const spirv::Interface::Constant& each : interface->constants)
    rows.push_back({.depth = 1,
                    .name = each.name.empty() ? text("constant {}", each.id) : each.name,
                    .value = spirv::spell(each.scalar, each.value),
                    .note = text("specialisation constant {}, {}, {}", each.id, spirv::nameOf(each.scalar),
                                 each.specialised ? "default " + spirv::spell(each.scalar, each.byDefault)
                                                  : "left at its default")});
}

// The shaders' rows already say what the stages' do, and other objects are a page of their own.
std::vector<Row> treeOf(const model::Model& model, const state::Object& object) {
  std::vector<Row> rows;
  for (const NamedShader& shader : shadersOf(model, object.id)) addShader(shader, rows);
  addCreation(model, object, 0, rows);
  for (uint32_t id = 0; id < rows.size(); ++id) {
    Row& row = rows[id];
    row.id = id;
    if (id + 1 < rows.size() && rows[id + 1].depth > row.depth)
      row.open = !row.object && row.name != "pStages" && row.name != "stage";
  }
  return rows;
}

// The last one, which a view pages and filters.
struct LastTree {
  std::mutex mutex;
  api::Id object = 0;
  std::vector<Row> rows;
};

std::vector<bool> keptBy(const Terms& terms, const std::vector<Row>& rows) {
  std::vector<bool> kept(rows.size());
  std::vector<std::pair<uint32_t, std::string>> way;  // Each ancestor, with the names down to it.
  for (const Row& row : rows) {
    way.resize(row.depth);
    way.emplace_back(row.id, (way.empty() ? "" : way.back().second) + fold(row.name) + "\n");
    const std::string all = way.back().second + fold(row.value + "\n" + row.note.value_or(""));
    if (terms.matches(all))
      for (const auto& [id, names] : way) kept[id] = true;
  }
  return kept;
}

}  // namespace

protocol::PropertyList getProperties(Session& session, const protocol::GetPropertiesParams& params) {
  const state::Object object = objectNamed(session.model(), params.object, "object");
  auto& last = session.state<LastTree>();
  const std::scoped_lock lock(last.mutex);
  if (last.object != object.id) last.rows = treeOf(session.model(), object);
  last.object = object.id;

  const Terms terms(params.filter.value_or(""), protocol::FilterMatch::All);
  const std::vector<bool> kept = keptBy(terms, last.rows);
  std::set<uint32_t> toggled;
  if (params.toggled) toggled.insert(params.toggled->begin(), params.toggled->end());
  protocol::PropertyList list;
  uint32_t deepest = UINT32_MAX;
  for (const Row& row : last.rows) {
    if (row.depth > deepest || !kept[row.id]) continue;
    const bool open = (row.open == true || !terms.empty()) != toggled.contains(row.id);
    deepest = open ? UINT32_MAX : row.depth;
    if (!onPage(params, list.total++)) continue;
    list.rows.push_back(row);
    if (row.open) list.rows.back().open = open;
  }
  return list;
}

}  // namespace vkscope::plugins::inspector
