#include "plugins/browse/browse.h"

#include <mutex>

#include "plugins/browse/browser.h"
#include "plugins/sdk/methods.h"

namespace vkscope::plugins {
namespace {

using browse::Browser;
using browse::Spot;

template <class Params>
protocol::BrowseRows pageOf(Browser& browser, const Spot& spot, const std::vector<browse::Child>& children,
                            const Params& params) {
  protocol::BrowseRows page{.item = browser.describe(spot), .total = children.size(), .notes = browser.notes};
  for (uint64_t index = params.offset; index < children.size() && onPage(params, index); ++index)
    page.rows.push_back(browser.describe(children[index]));
  return page;
}

protocol::BrowseItem getItem(Context& context, const protocol::BrowseToParams& params) {
  Browser browser(context, params.trace);
  return browser.describe(browser.resolve(params.from, params.path));
}

protocol::BrowseRows list(Context& context, const protocol::BrowseListParams& params) {
  Browser browser(context, params.trace);
  const Spot spot = browser.resolve(params.from, params.path);
  return pageOf(browser, spot, browser.children(spot), params);
}

protocol::BrowseRows find(Context& context, const protocol::BrowseFindParams& params) {
  Browser browser(context, params.trace);
  const Spot spot = browser.resolve(params.from, params.path);
  return pageOf(browser, spot, browser.find(spot, params.filter, params.kind), params);
}

protocol::BrowseDetails info(Context& context, const protocol::BrowseInfoParams& params) {
  Browser browser(context, params.trace);
  const Spot spot = browser.resolve(params.from, params.path);
  protocol::BrowseDetails details;
  for (protocol::BrowseFact& fact : browser.facts(spot))
    if (onPage(params, details.total++)) details.facts.push_back(std::move(fact));
  details.item = browser.describe(spot);
  for (const auto& [name, target] : browser.links(spot)) details.links.push_back({name, browser.pathOf(target)});
  return details;
}

protocol::BrowseItem step(Context& context, const protocol::BrowseStepParams& params) {
  Browser browser(context, params.trace);
  return browser.describe(browser.step(browser.resolve(params.from, "."), params.by));
}

struct KeptBookmark {
  std::mutex mutex;
  protocol::Bookmark bookmark{.path = "/", .previous = "/"};
};

protocol::Bookmark keepBookmark(Session& session, const protocol::KeepBookmarkParams& params) {
  auto& kept = session.unedited().state<KeptBookmark>();
  const std::scoped_lock lock(kept.mutex);
  if (params.set) kept.bookmark = *params.set;
  return kept.bookmark;
}

}  // namespace

void addBrowseMethods(Methods& methods) {
  methods.add<protocol::BrowseTo>(getItem);
  methods.add<protocol::BrowseList>(list);
  methods.add<protocol::BrowseInfo>(info);
  methods.add<protocol::BrowseFind>(find);
  methods.add<protocol::BrowseStep>(step);
  methods.add<protocol::KeepBookmark>(keepBookmark);
}

}  // namespace vkscope::plugins
