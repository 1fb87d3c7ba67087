// compare/picture.
#include "plugins/compare/comparison.h"
#include "plugins/compare/reading.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/resource_names.h"
#include "protocol/parts/textures.h"
#include "replay/engine/comparing_tasks.h"
#include "replay/engine/task.h"

namespace vkscope::plugins::compare {
namespace {

using engine::Part;
using model::NodeIndex;

Part partNamed(Session& session, const protocol::ComparedContents& contents) {
  const model::Model& model = session.model();
  std::optional<NodeIndex> at;
  if (contents.at) at = findPlace(session, *contents.at).node;
  model::NamedResource named = resourceNamed(model, contents.resource, at);
  model::chooseSubresource(model, named, contents.mip, contents.layer, contents.aspect);
  const model::ResourceUsage& usage = session.state<model::AccessTable>().resources().at(named.resource->id);
  return {named.resource->id, named.subresource, {}, at ? model.tree().lastOf(*at) : usage.lastChange().node};
}

}  // namespace

protocol::EditPicture comparePicture(Context& context, const protocol::ComparePictureParams& params) {
  constexpr uint32_t kLargestTile = 1024;
  Session& a = context.session(params.trace);
  Session& b = params.other ? context.session(params.other) : a;
  const auto tileOf = [&](const Session& side, const protocol::ComparedContents& part, uint32_t width,
                          uint32_t height) {
    protocol::GetTextureTileParams wanted{.trace = side.id(),
                                          .at = part.at,
                                          .resource = part.resource,
                                          .mip = part.mip,
                                          .layer = part.layer,
                                          .aspect = part.aspect,
                                          .slice = part.slice,
                                          .sample = part.sample};
    wanted.pixel = params.pixel;
    wanted.whole = !params.pixel;
    wanted.width = std::min(width, kLargestTile);
    wanted.height = std::min(height, kLargestTile);
    protocol::TextureTile tile = context.call<protocol::GetTextureTile>(wanted);
    return protocol::EditPicture{std::move(tile.picture), tile.step};
  };
  if (params.show == protocol::ComparedSide::A) return tileOf(a, params.a, params.width, params.height);
  if (params.show == protocol::ComparedSide::B) return tileOf(b, params.b, params.width, params.height);

  // That method checks that each is an image with such a part, and is alive there.
  tileOf(a, params.a, 1, 1);
  tileOf(b, params.b, 1, 1);
  const Part inA = partNamed(a, params.a);
  const Part inB = partNamed(b, params.b);
  const model::Resource& image = *a.model().findResource(inA.resource);
  const std::string name = a.model().nameOf(image.id);
  if (!haveOneLayout(image, inA.subresource, *b.model().findResource(inB.resource), inB.subresource))
    fail(ErrorCode::InvalidParams, "{} has another size or format in each trace, so there is no difference to show",
         name);
  const Reading reading(image, inA.subresource);
  const std::optional<Bytes> bytesA = engine::runTask(*a.worker(), engine::PartTask{inA}, context.beginLongWork());
  const std::optional<Bytes> bytesB = engine::runTask(*b.worker(), engine::PartTask{inB}, context.beginLongWork());
  if (!reading.format || !bytesA || !bytesB)
    fail(ErrorCode::Unsupported, "{} is compressed, or has no contents there", name);
  const size_t plane = (size_t{params.a.sample.value_or(0)} * reading.layout.extent.depth) + params.a.slice.value_or(0);
  return reading.changes(*bytesA, *bytesB, plane, {}, params.tolerance)
      .paint(params.pixel, params.width, params.height, name);
}

}  // namespace vkscope::plugins::compare
