// shader/editDifference, shader/editPicture and shader/editTime.
#include <algorithm>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/pixel_changes.h"
#include "plugins/sdk/recent.h"
#include "plugins/sdk/resource_names.h"
#include "plugins/sdk/timed_runs.h"
#include "plugins/shaders/edit/edit.h"
#include "protocol/parts/shader_edit.h"
#include "protocol/parts/textures.h"
#include "replay/api/formats.h"
#include "replay/engine/comparing_tasks.h"
#include "replay/engine/paired_times.h"
#include "replay/engine/task.h"
#include "replay/model/access_table.h"
#include "replay/model/overview.h"

namespace vkscope::plugins::shaders {
namespace {

// About how many texels are held at once.
constexpr uint32_t kBandTexels = 1U << 19;
constexpr uint32_t kRounds = 8;

struct Comparison {
  protocol::EditDifference difference;
  PixelChanges pixels;  // Of an image.
};
using RecentComparisons = Recent<std::string, Comparison, 2>;

// What the last pass writes that runs an edited shader, or reads what such a pass led to. Colour comes before depth.
// A program that does not present often ends by copying its picture to a buffer, so that picture comes first.
const model::Resource* lastChangeable(Session& session, const model::Resource* picture) {
  std::set<model::NodeIndex> actions;
  for (const Pipeline& pipeline : session.state<Pipelines>().all())
    for (const model::ShaderStage& stage : pipeline.stages)
      if (session.edits().empty() ||
          std::ranges::count(session.edits(), stage.code.data(), [](const auto& each) { return each.code.data(); }))
        actions.insert(pipeline.actions.begin(), pipeline.actions.end());
  std::set<const model::Resource*> changed;
  const model::Resource* last = nullptr;
  for (const model::Unit& unit : session.state<model::AccessTable>().units()) {
    if (unit.pass == model::kRoot) continue;
    const auto next = actions.lower_bound(unit.pass);
    const auto readsChanged = [&](const auto& use) { return use.needsContents && changed.contains(use.resource); };
    if ((next == actions.end() || *next > session.model().tree().lastOf(unit.pass)) &&
        std::ranges::none_of(unit.uses, readsChanged))
      continue;
    bool hasColour = false;
    for (const model::Unit::Use& use : unit.uses) {
      if (!use.writes) continue;
      changed.insert(use.resource);
      const VkImageCreateInfo* image = use.resource->image;
      const bool isColour = image && api::aspectsOf(image->format) == VK_IMAGE_ASPECT_COLOR_BIT;
      if (isColour || !hasColour) last = use.resource;
      hasColour |= isColour;
    }
  }
  return changed.contains(picture) ? picture : last;
}

std::string outputOf(Session& session) {
  const std::optional<model::Preview> preview = model::findPreview(session.model());
  const model::Resource* picture = preview ? preview->resource : nullptr;
  const model::Resource* output = preview && preview->presented ? picture : lastChangeable(session, picture);
  if (!output) fail(ErrorCode::InvalidParams, "the shaders write no resource that the trace can tell, so name one");
  return session.model().idText(output->id);
}

// A request's choice of a part of an image, for another method.
template <class To, class From>
To samePart(const From& from, const std::string& resource) {
  return {.at = from.at,
          .resource = resource,
          .mip = from.mip,
          .layer = from.layer,
          .aspect = from.aspect,
          .slice = from.slice,
          .sample = from.sample};
}

void compareBuffers(Session& session, const engine::Plan& plan, const Monitor& monitor,
                    protocol::EditDifference& found) {
  const engine::PlanResult before = session.unedited().worker()->run(plan, monitor);
  const engine::PlanResult after = session.worker()->run(plan, monitor);
  found.warnings = allWarnings(session.model(), after.warnings);
  found.total = after.contents.at(0).size();
  for (size_t i = 0; i < found.total; ++i)
    if (before.contents.at(0).at(i) != after.contents[0][i] && !found.differing++) found.offset = i;
}

void compareImages(Session& session, const engine::Slice& slice, VkExtent2D extent, const Monitor& monitor,
                   Comparison& comparison) {
  PixelChanges& pixels = comparison.pixels = {extent.width};
  const uint32_t rows = std::max(kBandTexels / extent.width, 1U);
  for (uint32_t top = 0; top < extent.height; top += rows) {
    const engine::ValuesTask task{slice, {{0, int32_t(top)}, {extent.width, std::min(rows, extent.height - top)}}};
    const std::vector<double> before = engine::runTask(*session.unedited().worker(), task, monitor);
    const std::vector<double> after = engine::runTask(*session.worker(), task, monitor);
    const size_t channels = after.size() / (size_t{extent.width} * task.area.extent.height);
    for (size_t first = 0; first < after.size(); first += channels)
      pixels.add(std::span(before).subspan(first, channels), std::span(after).subspan(first, channels));
  }
  protocol::EditDifference& found = comparison.difference;
  found.total = pixels.changes.size();
  found.differing = pixels.differing;
  found.notFinite = pixels.notFinite;
  found.largest = pixels.largest;
  found.pixel = pixels.pixel;
}

Comparison compare(Context& context, Session& session, const protocol::GetEditDifferenceParams& params) {
  const model::Model& model = session.model();
  std::optional<model::NodeIndex> at;
  if (params.at) at = findPlace(session, *params.at).node;
  if (at == model::kRoot) fail(ErrorCode::InvalidParams, "\"{}\" is no moment of the trace", params.at.value_or(""));
  const std::string name = params.resource.value_or("");
  model::NamedResource named = resourceNamed(model, name, at);
  model::chooseSubresource(model, named, params.mip, params.layer, params.aspect);
  const api::Id id = named.resource->id;
  Comparison comparison{{.resource = model.nameOf(id), .resourceId = model.idText(id)}};
  protocol::EditDifference& found = comparison.difference;
  if (named.resource->buffer) {
    compareBuffers(session, {.stop = at, .readBacks = {{id}}}, context.beginLongWork(), found);
    return comparison;
  }
  // That method checks the rest of the choice, and has the warnings.
  auto corner = samePart<protocol::GetTexelParams>(params, name);
  corner.pixel = {0, 0};
  const protocol::TextureSource source = context.call<protocol::GetTexel>(corner).source;
  const model::TexelLayout layout = model::texelLayout(*named.resource, named.subresource);
  found.image = describeLayout(layout);
  found.warnings = source.warnings;
  compareImages(session, {id, named.subresource, source.slice, source.sample, at},
                {layout.extent.width, layout.extent.height}, context.beginLongWork(), comparison);
  return comparison;
}

template <class Params>
std::shared_ptr<const Comparison> comparisonFor(Context& context, const std::shared_ptr<Session>& session,
                                                const Params& params) {
  const auto part =
      samePart<protocol::GetEditDifferenceParams>(params, params.resource ? *params.resource : outputOf(*session));
  Context own(context, session);
  return session->state<RecentComparisons>().get(protocol::encode(part).text + session->device(),
                                                 [&] { return compare(own, *session, part); });
}

protocol::EditDifference getDifference(Context& context, const protocol::GetEditDifferenceParams& params) {
  return comparisonFor(context, sessionAfterEdits(context, params.trace), params)->difference;
}

protocol::EditPicture paint(const Comparison& comparison, const protocol::GetEditPictureParams& params) {
  const protocol::EditDifference& found = comparison.difference;
  if (!found.image) fail(ErrorCode::InvalidParams, "\"{}\" is a buffer, which has no pixels", found.resource);
  return comparison.pixels.paint(params.pixel, params.width, params.height, found.resource);
}

protocol::EditPicture getPicture(Context& context, const protocol::GetEditPictureParams& params) {
  const std::shared_ptr<Session> session = sessionAfterEdits(context, params.trace);
  if (params.show == protocol::EditSide::Difference) return paint(*comparisonFor(context, session, params), params);
  auto wanted =
      samePart<protocol::GetTextureTileParams>(params, params.resource ? *params.resource : outputOf(*session));
  wanted.pixel = params.pixel;
  wanted.whole = !params.pixel;
  wanted.width = params.width;
  wanted.height = params.height;
  Context side(context, params.show == protocol::EditSide::Before ? session->unedited().shared_from_this() : session);
  protocol::TextureTile tile = side.call<protocol::GetTextureTile>(wanted);
  return {std::move(tile.picture), tile.step};
}

protocol::EditTime getTime(Context& context, const protocol::GetEditTimeParams& params) {
  const std::shared_ptr<Session> session = sessionAfterEdits(context, params.trace);
  if (session->edits().empty()) fail(ErrorCode::InvalidParams, "no shader is edited, so there is nothing to time");
  awaitProfile(context, *session);
  const Monitor& monitor = context.beginLongWork();
  uint32_t runs = 0;
  const Monitor each{[&](const std::string&, double part) {
                       monitor.progress("Timing the edit", (runs + part) / (2 * (kRounds + 1)));
                     },
                     monitor.cancelled};
  const auto timeOf = [&](bool edited) {
    const double ns = timeRun(*(edited ? *session : session->unedited()).worker(), {}, each).back();
    ++runs;
    return ns;
  };
  // The first runs compile.
  timeOf(false);
  timeOf(true);
  const engine::TimeSaved saved = engine::timeInPairs(kRounds, timeOf);
  return {.verdict = verdictWord(saved),
          .beforeNs = saved.originalNs,
          .changeNs = -saved.ns,
          .lowNs = -saved.highNs,
          .highNs = -saved.lowNs,
          .pairs = (runs / 2) - 1};
}

}  // namespace

void addEditEffectMethods(Methods& methods) {
  methods.add<protocol::GetEditDifference>(getDifference);
  methods.add<protocol::GetEditPicture>(getPicture);
  methods.add<protocol::GetEditTime>(getTime);
}

}  // namespace vkscope::plugins::shaders
