#include "plugins/insights/api_usage/wasted_binds.h"

namespace vkscope::plugins::insights {
namespace {

void checkRedundantBind(const Analysis& analysis, Findings& findings) {
  analysis.derived<WastedBinds>().report(Bind::Fate::Redundant, "in one pass set what is already set",
                                         "sets what is already set", findings);
}

}  // namespace

extern const Rule kRedundantBind{
    .id = "redundant-bind",
    .category = Category::ApiUsage,
    .problem =
        "A command binds a pipeline, descriptor sets or buffers, or sets constants or dynamic state, to what its pass "
        "already has. Fewer than 100 in a pass are a note.",
    .advice = "Remember what is bound while you record, and sort draws by their state.",
    .proof = "Those commands are left out.",
    .check = checkRedundantBind,
};

}  // namespace vkscope::plugins::insights
