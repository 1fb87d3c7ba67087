#include "plugins/insights/bandwidth/wasted_stores.h"

namespace vkscope::plugins::insights {
namespace {

void checkMultisampledStore(const Analysis& analysis, Findings& findings) {
  for (const WastedStore& store : analysis.derived<WastedStores>().all()) {
    if (!store.resolved) continue;
    Finding finding = store.finding(analysis.model().tree());
    finding.message = text("{} resolves {} and also stores its {} samples a pixel, which nothing reads.",
                           thePass(analysis.model(), finding.node), store.attachments.words,
                           static_cast<int>(analysis.model().image(finding.resource)->samples));
    findings.add(std::move(finding));
  }
}

}  // namespace

extern const Rule kMultisampledStore{
    .id = "multisampled-store",
    .category = Category::Bandwidth,
    .gpus = Gpus::Tiled,
    .problem =
        "A pass resolves a multisampled attachment and also stores its samples, though only the resolve is used.",
    .advice =
        "Use VK_ATTACHMENT_STORE_OP_DONT_CARE for the multisampled attachment. The resolve does not need the store.",
    .proof = "The store op becomes DONT_CARE, and the samples are poisoned after the pass.",
    .check = checkMultisampledStore,
};

}  // namespace vkscope::plugins::insights
