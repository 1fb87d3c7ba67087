#include "plugins/shaders/origin/origin.h"

#include <algorithm>

#include "plugins/sdk/contents.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/resource_names.h"
#include "plugins/shaders/origin/inquiry.h"
#include "protocol/spelling.h"
#include "replay/api/formats.h"

namespace vkscope::plugins {
namespace {

using shaders::Inquiry;

constexpr size_t kMostOrigins = 64;

shaders::TexelPlace texelOf(const model::Model& model, model::NamedResource named, const protocol::ValuePlace& asked) {
  const model::Resource& image = *named.resource;
  const std::string name = model.nameOf(image.id);
  if (asked.offset || asked.size || !asked.pixel || asked.pixel->size() != 2)
    fail(ErrorCode::InvalidParams, "{} is an image, so a place in it is a pixel: two numbers, x and y", name);
  const uint32_t slice = asked.slice.value_or(named.slice);
  model::chooseSubresource(model, named, asked.mip, asked.layer, asked.aspect);
  if (const uint32_t slices = model::texelLayout(image, named.subresource).extent.depth; slice >= slices)
    fail(ErrorCode::InvalidParams, "{} has no slice {}: it has {}", name, slice, counted(slices, "slice"));
  if (const uint32_t samples = image.image->samples; asked.sample >= samples)
    fail(ErrorCode::InvalidParams, "{} has no sample {}: it has {}", name, asked.sample.value_or(0),
         counted(samples, "sample"));
  shaders::TexelPlace place{
      image.id, named.subresource, {(*asked.pixel)[0], (*asked.pixel)[1], slice}, asked.sample.value_or(0)};
  if (!asked.channels) return place;
  const std::string letters = shaders::lettersOf(model, place);
  if (asked.channels->empty() || asked.channels->find_first_not_of(letters) != std::string::npos)
    fail(ErrorCode::InvalidParams, "{} has no channels \"{}\": it has {}", name, protocol::shortened(*asked.channels),
         letters);
  place.channels = shaders::channelsOf(*asked.channels);
  return place;
}

shaders::BytesPlace bytesPlaceOf(const model::Model& model, const model::Resource& buffer,
                                 const protocol::ValuePlace& asked) {
  const std::string name = model.nameOf(buffer.id);
  if (!asked.offset || asked.pixel || asked.mip || asked.layer || asked.aspect || asked.slice || asked.sample ||
      asked.channels)
    fail(ErrorCode::InvalidParams, "{} is a buffer, so a place in it is an offset in bytes, and a size", name);
  const state::Range bytes{*asked.offset, asked.size.value_or(4)};
  if (bytes.size == 0 || bytes.size > shaders::kMostOriginBytes)
    fail(ErrorCode::InvalidParams, "the size must be from 1 to {} bytes, not {}", shaders::kMostOriginBytes,
         bytes.size);
  if (state::endOf(bytes) > buffer.buffer->size)
    fail(ErrorCode::InvalidParams, "{} at offset {} would pass the end of {}, which has {}",
         counted(bytes.size, "byte"), bytes.offset, name, counted(buffer.buffer->size, "byte"));
  if (!buffer.used)
    fail(ErrorCode::InvalidParams, "the captured work never uses {}, so the trace lacks its contents", name);
  return {buffer.id, bytes};
}

shaders::OutputPlace outputOf(const protocol::ValuePlace& asked, const shaders::Moment& moment) {
  const std::string letters = asked.channels.value_or("RGBA");
  if (!moment.at || (asked.primitive && !asked.location) || asked.primitive.has_value() == asked.vertex.has_value())
    fail(ErrorCode::InvalidParams,
         R"(a vertex shader's output needs "at", and "vertex" or else "primitive" and "location")");
  if (letters.empty() || letters.find_first_not_of("RGBA") != std::string::npos)
    fail(ErrorCode::InvalidParams, "an output has no channels \"{}\": it has RGBA", protocol::shortened(letters));
  return {*moment.at,
          asked.resource,
          asked.location,
          shaders::channelsOf(letters),
          asked.primitive.value_or(0),
          asked.vertex,
          asked.instance.value_or(0)};
}

protocol::ValueOrigin explain(Inquiry& inquiry, const protocol::ValuePlace& asked) {
  const model::Model& model = inquiry.model;
  shaders::Moment moment{.before = asked.before.value_or(false)};
  if (asked.at) moment.at = model.tree().find(*asked.at);
  if (moment.before && (!moment.at || !model.tree()[*moment.at].isLeaf()))
    fail(ErrorCode::InvalidParams, R"("before" needs an "at" that is a single command)");
  if (asked.location || asked.primitive || asked.vertex || asked.instance)
    return originOf(inquiry, outputOf(asked, moment));
  const model::NamedResource named = resourceNamed(model, asked.resource, moment.at);
  if (!named.resource->image) return originOf(inquiry, bytesPlaceOf(model, *named.resource, asked), moment);
  const shaders::TexelPlace place = texelOf(model, named, asked);
  protocol::ValueOrigin origin = originOf(inquiry, place, moment);
  // Shaders read and write such a texel as linear light, so their numbers are others.
  const auto components = api::formatOfAspect(named.resource->image->format, place.subresource.aspectMask).components;
  if (!origin.value.empty() && shaders::lettersOf(model, place) != "A" &&
      std::ranges::count(components, api::Numeric::Srgb, &api::Component::numeric))
    origin.value += " (sRGB-encoded)";
  return origin;
}

protocol::ValueOrigins getOrigin(Context& context, const protocol::GetValueOriginParams& params) {
  Session& session = context.session(params.trace);
  Inquiry inquiry{context, session, session.model(), context.beginLongWork()};
  std::vector<protocol::ValueOrigin> origins{explain(inquiry, params.place)};
  std::vector<uint32_t> depths{0};
  std::map<std::string, uint32_t> known;
  for (size_t next = 0; next < origins.size() && depths[next] < params.depth; ++next) {
    std::vector<protocol::OriginInput> inputs = origins[next].inputs;
    for (protocol::OriginInput& input : inputs) {
      if (!input.place) continue;
      const std::string key = protocol::encode(*input.place).text;
      if (const auto found = known.find(key); found != known.end()) {
        input.origin = found->second;
      } else if (origins.size() == kMostOrigins) {
        inquiry.warnings.push_back(text("Only the nearest {} origins are followed.", kMostOrigins));
      } else {
        try {
          origins.push_back(explain(inquiry, *input.place));
          depths.push_back(depths[next] + 1);
          input.origin = known[key] = static_cast<uint32_t>(origins.size() - 1);
        } catch (const Error& error) {
          if (error.code() != ErrorCode::Unsupported && error.code() != ErrorCode::InvalidParams) throw;
          input.doubt = text("{}Not followed: {}", input.doubt ? *input.doubt + " " : "", error.what());
          input.place.reset();
        }
      }
    }
    origins[next].inputs = std::move(inputs);
  }
  return {std::move(origins), allWarnings(inquiry.model, inquiry.warnings)};
}

}  // namespace

void addOriginMethods(Methods& methods) { methods.add<protocol::GetValueOrigin>(getOrigin); }

}  // namespace vkscope::plugins
