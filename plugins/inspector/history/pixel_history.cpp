// pixel/history.
#include "replay/engine/pixel_history.h"

#include "plugins/inspector/inspector.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/exact_number.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pictures.h"
#include "plugins/sdk/resource_names.h"
#include "protocol/parts/pixel_history.h"
#include "replay/engine/task.h"

namespace vkscope::plugins::inspector {
namespace {

engine::PixelPlace placeOf(const model::Model& model, const protocol::GetPixelHistoryParams& params,
                           std::optional<model::NodeIndex> at) {
  model::NamedResource named = resourceNamed(model, params.resource, at);
  const model::Resource& image = *named.resource;
  const std::string name = model.nameOf(image.id);
  if (!image.image) fail(ErrorCode::InvalidParams, "{} is a buffer, and has no pixels", name);
  if (!image.used)
    fail(ErrorCode::InvalidParams, "the captured work never uses {}, so its pixels have no history", name);
  const uint32_t slice = params.slice.value_or(named.slice);
  model::chooseSubresource(model, named, params.mip, params.layer, params.aspect);

  const api::Format* format = api::findFormat(image.image->format);
  if (!format || format->compressed || !format->planes.empty() || format->blockExtent.width != 1)
    fail(ErrorCode::Unsupported,
         "{} has no history of single pixels, because its format keeps them in blocks or planes. "
         "Its uses list what wrote it.",
         name);
  if (params.pixel.size() != 2)
    fail(ErrorCode::InvalidParams, "\"pixel\" must be [x, y], not {}", counted(params.pixel.size(), "number"));
  const VkExtent3D extent = model::texelLayout(image, named.subresource).extent;
  if (params.pixel[0] >= extent.width || params.pixel[1] >= extent.height)
    fail(ErrorCode::InvalidParams, "pixel [{}, {}] is outside {}, which is {}×{}", params.pixel[0], params.pixel[1],
         name, extent.width, extent.height);
  if (slice >= extent.depth)
    fail(ErrorCode::InvalidParams, "{} has no slice {}: it has {}", name, slice, counted(extent.depth, "slice"));
  const uint32_t sample = params.sample.value_or(0);
  if (const uint32_t samples = image.image->samples; sample >= samples)
    fail(ErrorCode::InvalidParams, "{} has no sample {}: it has {}", name, sample, counted(samples, "sample"));
  return {image.id,
          named.subresource,
          {static_cast<int32_t>(params.pixel[0]), static_cast<int32_t>(params.pixel[1]), static_cast<int32_t>(slice)},
          sample};
}

class Describer {
 public:
  Describer(const model::Model& model, const engine::PixelPlace& place)
      : model_(model), format_(api::formatOfAspect(model.image(place.image)->format, place.subresource.aspectMask)) {
    const Bytes zero(format_.blockBytes);
    for (const image::Texel::Channel& each : channelsOf(zero)) letters_ += each.name;
  }

  std::vector<std::string> channels() const {
    std::vector<std::string> names;
    for (const char letter : letters_) names.emplace_back(1, letter);
    return names;
  }

  protocol::PixelEvent describe(const engine::PixelEvent& from) const {
    const model::Tree& tree = model_.tree();
    protocol::PixelEvent event{.node = tree.path(from.node),
                               .label = tree.label(from.node),
                               .kind = static_cast<protocol::PixelEventKind>(from.kind),
                               .passed = from.passed,
                               .before = valuesOf(from.before.texel),
                               .after = valuesOf(from.after.texel),
                               .beforeColor = colorOf(from.before.texel),
                               .afterColor = colorOf(from.after.texel),
                               .stencilBefore = from.before.stencil,
                               .stencilAfter = from.after.stencil};
    if (const model::NodeIndex pass = tree.renderPassAround(from.node); pass != model::kRoot)
      event.pass = tree.label(pass);
    if (from.before.depth) event.depthBefore = exactNumber(*from.before.depth);
    if (from.after.depth) event.depthAfter = exactNumber(*from.after.depth);
    if (from.source)
      std::tie(event.source, event.sourceId) = std::pair(model_.nameOf(from.source), model_.idText(from.source));
    if (!from.note.empty()) event.note = from.note;
    if (from.writeMask) event.writeMask = lettersIn(*from.writeMask);
    if (event.writeMask == letters_) event.writeMask.reset();
    if (from.fragmentsLeftOut) event.fragmentsLeftOut = from.fragmentsLeftOut;
    if (!from.fragments.empty()) event.fragments.emplace();
    for (const engine::PixelFragment& each : from.fragments) {
      event.fragments->push_back(describe(each));
      if (!from.passed) event.rejectedBy = std::max(event.rejectedBy, event.fragments->back().rejectedBy);
    }
    return event;
  }

 private:
  static protocol::PixelFragment describe(const engine::PixelFragment& from) {
    protocol::PixelFragment fragment{.primitive = from.primitive,
                                     .passed = !from.rejectedBy,
                                     .frontFacing = from.frontFacing,
                                     .depth = exactNumber(double{from.depth})};
    if (from.rejectedBy) fragment.rejectedBy = static_cast<protocol::FragmentTest>(*from.rejectedBy);
    for (const double channel : from.output) fragment.output.push_back(exactNumber(channel));
    return fragment;
  }

  std::vector<image::Texel::Channel> channelsOf(ByteSpan texel) const {
    return image::texelAt(format_.format, {1, 1, 1}, texel, 0, 0).channels;
  }

  std::vector<protocol::Json> valuesOf(ByteSpan texel) const {
    if (texel.empty()) return {};
    return describeValues(image::texelAt(format_.format, {1, 1, 1}, texel, 0, 0));
  }

  std::optional<std::string> colorOf(ByteSpan texel) const {
    if (texel.empty()) return std::nullopt;
    const auto [place, isNew] = colors_.try_emplace(Bytes(texel.begin(), texel.end()));
    if (isNew) {
      const Bytes rgba = image::toPicture(format_.format, {1, 1, 1}, texel).rgba;
      place->second = text("#{:02x}{:02x}{:02x}", rgba[0], rgba[1], rgba[2]);
    }
    return place->second;
  }

  std::string lettersIn(uint32_t mask) const {
    std::string letters;
    for (const char letter : letters_) {
      const size_t bit = std::string_view("RGBA").find(letter);
      if (mask >> (bit < 4 ? bit : 0) & 1U) letters += letter;
    }
    return letters;
  }

  const model::Model& model_;
  const api::Format& format_;
  std::string letters_;
  mutable std::map<Bytes, std::string> colors_;  // A picture of a 16-bit format is slow to begin.
};

protocol::PixelHistory getHistory(Context& context, const protocol::GetPixelHistoryParams& params) {
  Session& session = context.session(params.trace);
  const model::Model& model = session.model();
  const std::optional<model::NodeIndex> at = params.at ? std::optional(model.tree().find(*params.at)) : std::nullopt;
  const engine::PixelHistoryTask task{placeOf(model, params, at), at};
  const Describer describer(model, task.place);

  std::vector<std::string> warnings;
  if (const uint32_t samples = model.image(task.place.image)->samples; samples > 1 && !params.sample)
    warnings.push_back(text("{} has {} samples a pixel. This is sample 0.", model.nameOf(task.place.image), samples));
  const std::vector<engine::PixelEvent> events =
      engine::runTask(*session.worker(), task, context.beginLongWork(), &warnings);
  protocol::PixelHistory history{.resource = model.nameOf(task.place.image),
                                 .channels = describer.channels(),
                                 .total = events.size(),
                                 .warnings = allWarnings(model, warnings)};
  for (const engine::PixelEvent& each : std::span(events).last(std::min<size_t>(params.latest, events.size())))
    history.events.push_back(describer.describe(each));
  return history;
}

}  // namespace

void addHistoryMethods(Methods& methods) { methods.add<protocol::GetPixelHistory>(getHistory); }

}  // namespace vkscope::plugins::inspector
