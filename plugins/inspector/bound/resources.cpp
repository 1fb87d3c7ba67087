// The methods that name resources and objects, and list their uses.
#include <algorithm>

#include "plugins/inspector/bound/names.h"
#include "plugins/inspector/bound/uses.h"
#include "plugins/inspector/inspector.h"
#include "plugins/sdk/accesses.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/recent.h"
#include "plugins/sdk/terms.h"
#include "replay/model/enclosing.h"

namespace vkscope::plugins::inspector {
namespace {

using namespace bound;
using model::NodeIndex;

// A pipeline is no moment of the trace.
std::optional<NodeIndex> momentOf(Session& session, const std::optional<std::string>& at) {
  const NodeIndex node = at ? findPlace(session, *at).node : model::kRoot;
  return node == model::kRoot ? std::nullopt : std::optional(node);
}

protocol::Inspected describeResource(Session& session, const protocol::DescribeResourceParams& params) {
  return lookUp(session.model(), params.resource, momentOf(session, params.at)).description;
}

struct Catalogue {
  explicit Catalogue(const model::Model& model) {
    std::map<std::pair<protocol::InspectedKind, api::Id>, protocol::Inspected> sorted;
    for (const auto& [id, object] : model.objects())
      if (const std::optional<protocol::Inspected> about = bound::describe(model, id))
        sorted[{about->kind, id}] = *about;
    for (auto& [place, about] : sorted) all.push_back(std::move(about));
  }

  std::vector<protocol::Inspected> all;
};

protocol::InspectedList listInspected(Session& session, const protocol::ListInspectedParams& params) {
  const Terms terms(params.filter.value_or(""), protocol::FilterMatch::All);
  protocol::InspectedList list;
  for (const protocol::Inspected& each : session.state<Catalogue>().all) {
    // An id begins with its kind.
    const std::string words = terms.empty() ? "" : fold(text("{}\n{}\n{}", each.name, each.id, each.detail));
    if (terms.matches(words) && onPage(params, list.total++)) list.resources.push_back(each);
  }
  return list;
}

using RecentUses = Recent<std::pair<api::Id, std::shared_ptr<const model::Observed>>, std::vector<Use>, 8>;

protocol::CommandUses listUses(Context& context, const protocol::ListUsesParams& params) {
  Session& session = context.session(params.trace);
  const model::Model& model = session.model();
  const model::Tree& tree = model.tree();
  const std::optional<NodeIndex> at = momentOf(session, params.at);
  const api::Id object = lookUp(model, params.resource, at).id;
  context.beginLongWork();
  const auto observed = knownAccesses(session).observed;
  const auto uses =
      session.state<RecentUses>().get({object, observed}, [&] { return findUses(model, object, observed.get()); });

  protocol::CommandUses list;
  const NodeIndex last = at ? tree.lastOf(*at) : tree.size();
  for (const Use& use : *uses) {
    if (params.writes && (use.mode == protocol::AccessMode::None || use.mode == protocol::AccessMode::Read)) continue;
    if (use.node <= last) ++list.before;
    if (!onPage(params, list.total++)) continue;
    protocol::CommandUse& one = list.uses.emplace_back(protocol::CommandUse{.node = tree.path(use.node),
                                                                            .label = tree.label(use.node),
                                                                            .use = use.word,
                                                                            .access = use.mode,
                                                                            .detail = use.detail,
                                                                            .possible = use.possible});
    if (const NodeIndex pass = model::enclosing(tree, use.node, model::NodeKind::Pass); pass != model::kRoot)
      one.pass = tree.label(pass);
  }
  return list;
}

}  // namespace

void addUseMethods(Methods& methods) {
  methods.add<protocol::DescribeResource>(describeResource);
  methods.add<protocol::ListInspected>(listInspected);
  methods.add<protocol::ListUses>(listUses);
}

}  // namespace vkscope::plugins::inspector
