#include "plugins/insights/bandwidth/wasted_stores.h"

namespace vkscope::plugins::insights {
namespace {

const char* wordsOf(model::Fate::Kind fate) {
  switch (fate) {
    case model::Fate::Kind::Overwritten: return "is overwritten before anything reads it";
    case model::Fate::Kind::Discarded: return "is discarded before anything reads it";
    default: return "nothing reads";
  }
}

void checkUnreadStore(const Analysis& analysis, Findings& findings) {
  for (const WastedStore& store : analysis.derived<WastedStores>().all()) {
    if (store.resolved) continue;
    Finding finding = store.finding(analysis.model().tree());
    finding.message = text("{} stores {}, which {}.", thePass(analysis.model(), finding.node), store.attachments.words,
                           wordsOf(store.fate.kind));
    findings.add(std::move(finding));
  }
}

}  // namespace

extern const Rule kUnreadStore{
    .id = "unread-store",
    .category = Category::Bandwidth,
    .gpus = Gpus::Tiled,
    .problem =
        "An attachment is stored, and nothing reads it before it is overwritten or discarded. It is a note when the "
        "other aspect of a depth and stencil image is needed, since many GPUs store the two together.",
    .advice = "Use VK_ATTACHMENT_STORE_OP_DONT_CARE, or leave the attachment out if the pass has no use for it.",
    .proof = "The store op becomes DONT_CARE, and the attachment is poisoned after the pass.",
    .check = checkUnreadStore,
};

}  // namespace vkscope::plugins::insights
