#include "plugins/inspector/objects/named.h"

#include <algorithm>

#include "plugins/inspector/candidates.h"
#include "replay/base/error.h"
#include "replay/model/command_state.h"

namespace vkscope::plugins::inspector {
namespace {

using api::Id;

std::vector<Id> objectsOf(const model::Model& model, const std::vector<VkObjectType>& types) {
  std::vector<Id> ids;
  for (const auto& [id, object] : model.objects())
    if (types.empty() || std::ranges::find(types, object.type) != types.end()) ids.push_back(id);
  std::ranges::sort(ids);
  return ids;
}

// An id comes first, since views ask by it and a program may name one object as another's id.
std::vector<Id> matching(const model::Model& model, std::vector<Id> ids, std::string_view name) {
  for (const Id id : ids)
    if (name.ends_with(std::to_string(id)) && model.idText(id) == name) return {id};
  std::erase_if(ids,
                [&](Id id) { return name.empty() || (model.debugName(id) != name && std::to_string(id) != name); });
  return ids;
}

const std::vector<VkObjectType> kHoldersOfCode{
    VK_OBJECT_TYPE_PIPELINE,
    VK_OBJECT_TYPE_SHADER_MODULE,
#ifdef VK_EXT_shader_object
    VK_OBJECT_TYPE_SHADER_EXT,
#endif
};

std::vector<NamedShader> ofStage(std::vector<NamedShader> shaders, std::string_view stage) {
  std::erase_if(shaders, [&](const NamedShader& each) {
    // A module by itself has no stage, so it fits any.
    return !stage.empty() && !each.stage.word.empty() && each.stage.word != stage &&
           !each.name.id.ends_with(text("/{}", stage));
  });
  return shaders;
}

}  // namespace

state::Object objectNamed(const model::Model& model, std::string_view name, std::string_view noun,
                          const std::vector<VkObjectType>& types) {
  std::vector<Id> all = objectsOf(model, types);
  const std::vector<Id> named = matching(model, all, name);
  if (named.size() == 1) return *model.find(named[0]);
  if (!named.empty())
    fail(ErrorCode::InvalidParams, "{} objects are named \"{}\"; choose one by its id: {}", named.size(), name,
         listSome(named, [&](Id id) { return model.idText(id); }));
  if (types.empty()) all = objectsOf(model, {VK_OBJECT_TYPE_PIPELINE, VK_OBJECT_TYPE_SAMPLER});
  fail(ErrorCode::InvalidParams, "there is no {} \"{}\". The trace has {}{}", noun, name,
       all.empty() ? "none" : listSome(all, [&](Id id) { return text("\"{}\"", model.nameOf(id)); }),
       types.empty() ? " as pipelines and samplers" : "");
}

ShaderChoice shadersNamed(const model::Model& model, std::string_view name, std::optional<model::NodeIndex> at) {
  // A debug name may hold slashes of its own.
  const bool isWhole = !matching(model, objectsOf(model, kHoldersOfCode), name).empty();
  const size_t slash = isWhole ? std::string_view::npos : name.rfind('/');
  ShaderChoice choice;
  std::string_view stage = slash == std::string_view::npos ? "" : name.substr(slash + 1);
  std::string owner;
  if (at && !isWhole && slash == std::string_view::npos) {
    for (const Id bound : model::commandStateAt(model, *at).shaders)
      std::ranges::copy(shadersOf(model, bound), std::back_inserter(choice.all));
    stage = name;
    owner = model.tree().path(*at);
  } else {
    const Id object = objectNamed(model, name.substr(0, slash), "pipeline or shader", kHoldersOfCode).id;
    choice.all = shadersOf(model, object);
    owner = model.nameOf(object);
  }
  if (choice.all.empty()) fail(ErrorCode::InvalidParams, "{} has no shaders", owner);
  choice.fitting = ofStage(choice.all, stage);
  if (choice.fitting.empty())
    fail(ErrorCode::InvalidParams, "{} has no shader \"{}\". It has {}", owner, stage, listShaders(choice.all));
  return choice;
}

std::string listShaders(const std::vector<NamedShader>& shaders) {
  return listSome(shaders, [](const NamedShader& each) {
    return each.stage.word.empty() ? each.name.id : text("{} ({})", each.name.id, each.stage.word);
  });
}

}  // namespace vkscope::plugins::inspector
