#include "plugins/insights/api_usage/wasted_binds.h"

namespace vkscope::plugins::insights {
namespace {

void checkUnusedBind(const Analysis& analysis, Findings& findings) {
  analysis.derived<WastedBinds>().report(Bind::Fate::Unused, "set what no draw or dispatch uses",
                                         "sets what no draw or dispatch uses", findings);
}

}  // namespace

extern const Rule kUnusedBind{
    .id = "unused-bind",
    .category = Category::ApiUsage,
    .problem =
        "No draw or dispatch uses what a command binds or sets, before it is replaced or the command buffer ends. A "
        "descriptor set is used only by shaders that name it, and dynamic state only by pipelines that leave it "
        "dynamic. Fewer than 100 in a pass are a note.",
    .advice = "Bind just before the draw or dispatch, and only what its pipeline needs.",
    .proof = "Those commands are left out.",
    .check = checkUnusedBind,
};

}  // namespace vkscope::plugins::insights
