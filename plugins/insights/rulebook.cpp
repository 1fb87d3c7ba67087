#include "plugins/insights/rulebook.h"

#include <algorithm>

#include "plugins/insights/description.h"
#include "plugins/sdk/context.h"
#include "plugins/sdk/resource_names.h"

namespace vkscope::plugins::insights {
namespace {

// The value that `describe` gives these words for.
template <class Ours, class Theirs>
Ours meaningOf(Theirs described) {
  uint8_t value = 0;
  while (describe(static_cast<Ours>(value)) != described) ++value;
  return static_cast<Ours>(value);
}

Finding findingOf(const Model& model, const protocol::PluginFinding& given) {
  Finding finding{.message = given.message,
                  .savedBytes = given.savedBytes.value_or(0),
                  .estimated = true,
                  .key = given.key.value_or(given.message)};
  std::optional<NodeIndex> at;
  if (given.node) at = finding.node = model.tree().find(*given.node);
  if (given.resource) finding.resource = resourceNamed(model, *given.resource, at).resource->id;
  if (given.relatedResources)
    for (const std::string& name : *given.relatedResources)
      finding.relatedResources.push_back(resourceNamed(model, name, at).resource->id);
  if (given.severity) finding.severity = meaningOf<Severity>(*given.severity);
  return finding;
}

}  // namespace

Rulebook::Reading Rulebook::read(Context& context) {
  const protocol::PluginList list = context.call<protocol::ListPlugins>({});
  Reading reading{.rules = builtIn_, .byPlugin = list.caller.has_value()};
  const std::scoped_lock lock(mutex_);
  for (const protocol::PluginInfo& plugin : list.plugins)
    for (const protocol::PluginRule& rule : plugin.rules) {
      const auto [place, isNew] = added_.try_emplace(rule.id, Added{.described = rule});
      Added& added = place->second;
      if (isNew)
        added.rule = {.id = added.described.id,
                      .category = meaningOf<Category>(rule.category),
                      .severity = meaningOf<Severity>(rule.severity),
                      .gpus = meaningOf<Gpus>(rule.gpus),
                      .problem = added.described.problem,
                      .advice = added.described.advice};
      const auto later = [&](const Rule* each) { return each->category > added.rule.category; };
      reading.rules.insert(std::ranges::find_if(reading.rules, later), &added.rule);
    }
  return reading;
}

void askPlugin(Context& context, Session& session, const Rule& rule, Findings& findings) {
  const protocol::PluginFindings given = context.call<protocol::RunPluginRule>({session.id(), std::string(rule.id)});
  try {
    for (const protocol::PluginFinding& finding : given.findings) findings.add(findingOf(session.model(), finding));
  } catch (const Error& error) {
    fail(ErrorCode::Io, "its plugin gave a finding that is not valid: {}", error.what());
  }
}

}  // namespace vkscope::plugins::insights
