// The methods that read any image: its parts, tiles, exact texels, statistics, and the search for NaNs.
#include "protocol/parts/textures.h"

#include <algorithm>

#include "plugins/inspector/inspector.h"
#include "plugins/inspector/textures/image_part.h"
#include "plugins/inspector/textures/look.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/exact_number.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pictures.h"
#include "plugins/sdk/resource_names.h"
#include "replay/api/aspects.h"
#include "replay/engine/task.h"
#include "replay/engine/texel_tasks.h"
#include "replay/state/images.h"

namespace vkscope::plugins::inspector {
namespace {

// That of the schema.
constexpr uint32_t kLargestStep = 1024;

const char* numbersName(api::Numeric numeric) {
  return std::array{"unorm", "snorm", "uscaled", "sscaled", "uint", "sint", "ufloat", "sfloat", "srgb", "other"}.at(
      static_cast<size_t>(numeric));
}

std::vector<std::string> channelNames(const api::Format& format) {
  std::vector<std::string> names;
  for (const char name : image::channelsOf(format)) names.emplace_back(1, name);
  return names;
}

uint32_t divideUp(uint32_t count, uint32_t each) { return (count + each - 1) / each; }

model::NamedResource lookUpImage(const model::Model& model, const std::string& name,
                                 std::optional<model::NodeIndex> at) {
  const model::NamedResource named = resourceNamed(model, name, at);
  if (!named.resource->image) fail(ErrorCode::InvalidParams, "\"{}\" is a buffer, which has no pixels", name);
  return named;
}

// What is read when no aspect is asked for.
std::string firstAspectOf(const model::NamedResource& named) {
  return hasRgbAspect(*named.resource) && !named.slotLayers ? kRgbAspect
                                                            : api::aspectNames(named.subresource.aspectMask);
}

// The slice that a request is about. What can be refused is refused on construction, before any replay is spent.
class Subject {
 public:
  template <class Params>
  Subject(Context& context, const Params& params) : context_(context), session_(context.session(params.trace)) {
    const model::Model& model = session_.model();
    const auto at = findMoment(session_, params.at);
    model::NamedResource named = lookUpImage(model, params.resource, at);
    part_ = choosePart(model, named, params.mip, params.layer, params.aspect.value_or(firstAspectOf(named)));
    checkSliceAndSample(model, named, params.slice, params.sample);
    const uint32_t z = params.slice.value_or(std::min(named.slice, extent().depth - 1));
    slice_ = {named.resource->id, named.subresource, z, params.sample.value_or(0), at, part_.ycbcr};
  }

  const engine::Slice& slice() const { return slice_; }
  const api::Format& format() const { return *api::findFormat(part_.layout.format); }
  VkExtent3D extent() const { return part_.layout.extent; }

  VkOffset2D checkPixel(const std::vector<uint32_t>& pixel) const {
    if (pixel.size() != 2)
      fail(ErrorCode::InvalidParams, "a pixel must be [x, y], not {}", counted(pixel.size(), "number"));
    const uint32_t mip = slice_.subresource.mipLevel;
    if (pixel[0] >= extent().width || pixel[1] >= extent().height)
      fail(ErrorCode::InvalidParams, "pixel [{}, {}] is outside {}{}, which is {}×{}", pixel[0], pixel[1],
           mip ? text("mip {} of ", mip) : "", session_.model().nameOf(slice_.image), extent().width, extent().height);
    return {int32_t(pixel[0]), int32_t(pixel[1])};
  }

  template <class Task>
  typename Task::Result run(const Task& task, protocol::TextureSource& source) const {
    const engine::PlanResult ran = session_.worker()->run(engine::planOf(task), context_.beginLongWork());
    typename Task::Result result = engine::resultOf<Task>(ran);
    source = describe(ran, result.undefined);
    return result;
  }

 private:
  protocol::TextureSource describe(const engine::PlanResult& ran, bool undefined) const {
    const model::Model& model = session_.model();
    protocol::TextureSource source{
        .resource = model.nameOf(slice_.image),
        .resourceId = model.idText(slice_.image),
        .image = describeLayout(part_.layout),
        .mip = slice_.subresource.mipLevel,
        .layer = slice_.subresource.arrayLayer,
        .aspect = slice_.ycbcr ? kRgbAspect : api::aspectNames(slice_.subresource.aspectMask),
        .slice = slice_.z,
        .sample = slice_.sample,
        .undefined = undefined,
        .warnings = allWarnings(model, ran.warnings),
        .passesRun = ran.passesRun};
    source.warnings.insert(source.warnings.end(), part_.warnings.begin(), part_.warnings.end());
    if (!undefined && isInPassThatDiscardedIt())
      source.warnings.push_back(
          text("This pass does not load {}, so what it has not drawn yet is undefined.", source.resource));
    return source;
  }

  bool isInPassThatDiscardedIt() const {
    const model::Model& model = session_.model();
    if (!slice_.at || model.tree().renderPassAround(*slice_.at) == model::kRoot) return false;
    return std::ranges::any_of(model::slotsAt(model, *slice_.at), [&](const model::Slot& slot) {
      const VkImageSubresource& part = slot.image.subresource;
      return slot.loadOp == VK_ATTACHMENT_LOAD_OP_DONT_CARE && !slot.name.starts_with("resolve") &&
             slot.image.resource->id == slice_.image && part.aspectMask == slice_.subresource.aspectMask &&
             part.mipLevel == slice_.subresource.mipLevel &&
             slice_.subresource.arrayLayer + slice_.z - part.arrayLayer - slot.image.slice < slot.image.slotLayers;
    });
  }

  Context& context_;
  Session& session_;
  engine::Slice slice_;
  ImagePart part_;
};

protocol::Texture describeTexture(Session& session, const protocol::DescribeTextureParams& params) {
  const model::Model& model = session.model();
  const model::NamedResource named = lookUpImage(model, params.resource, findMoment(session, params.at));
  const VkImageCreateInfo& info = *named.resource->image;
  protocol::Texture texture{.resource = model.nameOf(named.resource->id),
                            .resourceId = model.idText(named.resource->id),
                            .image = describeLayout({info.format, info.extent}),
                            .dimensions = static_cast<uint32_t>(info.imageType) + 1,
                            .mips = info.mipLevels,
                            .layers = info.arrayLayers,
                            .samples = static_cast<uint32_t>(info.samples),
                            .cube = (info.flags & VK_IMAGE_CREATE_CUBE_COMPATIBLE_BIT) != 0,
                            .mip = named.subresource.mipLevel,
                            .layer = named.subresource.arrayLayer,
                            .aspect = firstAspectOf(named),
                            .slice = named.slice};
  if (named.slotLayers) texture.slotLayers = named.slotLayers;
  const auto add = [&](const std::string& aspect) {
    model::NamedResource part = named;
    const model::TexelLayout layout = choosePart(model, part, 0, 0, aspect).layout;
    const api::Format& format = *api::findFormat(layout.format);
    const image::Range range = image::ownRange(image::leadingComponent(format));
    texture.compressed = format.compressed;
    texture.aspects.push_back({.name = aspect,
                               .image = describeLayout(layout),
                               .channels = channelNames(format),
                               .numbers = numbersName(image::leadingComponent(format).numeric),
                               .range = {range.low, range.high}});
  };
  if (hasRgbAspect(*named.resource)) add(kRgbAspect);
  for (VkImageAspectFlags left = api::aspectsOf(info.format); left; left &= left - 1)
    add(api::aspectNames(left & -left));
  return texture;
}

protocol::TextureTile getTile(Context& context, const protocol::GetTextureTileParams& params) {
  const Subject subject(context, params);
  image::Look look = chooseLook(subject.format(), params.channels, params.range, params.exposure, params.flip);
  look.marks = params.marks;
  if (!params.channels && look.channels != "A") std::erase(look.channels, 'A');
  if (params.whole && params.pixel)
    fail(ErrorCode::InvalidParams, "an overview of the whole image has no corner: leave \"pixel\" out");

  const VkOffset2D corner = params.pixel ? subject.checkPixel(*params.pixel) : VkOffset2D{};
  VkExtent2D size{subject.extent().width - corner.x, subject.extent().height - corner.y};
  uint32_t step = params.step;
  if (params.whole) {
    step = std::min(kLargestStep, std::max(divideUp(size.width, params.width), divideUp(size.height, params.height)));
  } else {
    size = {std::min(size.width, params.width * step), std::min(size.height, params.height * step)};
  }

  protocol::TextureTile tile{.step = step, .range = {look.range.low, look.range.high}};
  const engine::TileTask task{subject.slice(), {corner, size}, step, look};
  image::Picture picture = subject.run(task, tile.source).picture;
  tile.picture = params.encoding == protocol::PictureEncoding::Png
                     ? describePicture(picture)
                     : protocol::Picture{picture.width, picture.height, params.encoding, {std::move(picture.rgba)}};
  return tile;
}

// The host reads the bits themselves, since a shader would round them to a float.
std::vector<protocol::Json> exactValues(const api::Format& format, ByteSpan block, uint32_t x) {
  return describeValues(image::texelAt(format.format, format.blockExtent, block, x % format.blockExtent.width, 0));
}

protocol::TexelValue getTexel(Context& context, const protocol::GetTexelParams& params) {
  const Subject subject(context, params);
  const api::Format& format = subject.format();
  const VkOffset2D pixel = subject.checkPixel(params.pixel);
  protocol::TexelValue texel{.channels = channelNames(format)};
  const auto read = subject.run(engine::TexelTask{subject.slice(), pixel}, texel.source);
  const auto blockOf = [&](size_t sample) {
    return ByteSpan(read.blocks).subspan(sample * format.blockBytes, format.blockBytes);
  };
  texel.hex = hexOf(blockOf(subject.slice().sample));
  for (const double number : read.numbers) texel.values.push_back(exactNumber(number));
  if (!format.compressed) texel.values = exactValues(format, blockOf(subject.slice().sample), pixel.x);
  if (const size_t samples = read.blocks.size() / format.blockBytes; samples > 1) {
    auto& all = texel.samples.emplace();
    for (size_t sample = 0; sample < samples; ++sample) all.push_back(exactValues(format, blockOf(sample), pixel.x));
  }
  return texel;
}

protocol::TextureStatistics getStatistics(Context& context, const protocol::GetTextureStatisticsParams& params) {
  const Subject subject(context, params);
  engine::StatisticsTask task{.slice = subject.slice(), .bins = params.bins};
  if (const std::optional<image::Range> range = checkBlackAndWhite(params.range))
    task.range = {std::min(range->low, range->high), std::max(range->low, range->high)};
  protocol::TextureStatistics statistics;
  auto found = subject.run(task, statistics.source);
  statistics.range = {found.range.low, found.range.high};
  statistics.fit = {found.fit.low, found.fit.high};
  const std::vector<std::string> names = channelNames(subject.format());
  for (size_t index = 0; index < names.size(); ++index) {
    engine::ChannelStatistics& of = found.channels.at(index);
    const auto ifAny = [&](double value) { return of.finite ? std::optional(value) : std::nullopt; };
    statistics.channels.push_back({.name = names[index],
                                   .minimum = ifAny(of.minimum),
                                   .maximum = ifAny(of.maximum),
                                   .mean = ifAny(of.mean),
                                   .nans = of.nans,
                                   .infinities = of.infinities,
                                   .histogram = std::move(of.histogram)});
  }
  return statistics;
}

protocol::FoundTexel findTexel(Context& context, const protocol::FindTexelParams& params) {
  const Subject subject(context, params);
  if (!params.nan && !params.infinity)
    fail(ErrorCode::InvalidParams, "there is nothing to look for: leave \"nan\" or \"infinity\" on");
  engine::SearchTask task{subject.slice(), std::nullopt, params.nan, params.infinity, params.backwards};
  if (params.after) task.after = subject.checkPixel(*params.after);
  protocol::FoundTexel texel;
  const auto result = subject.run(task, texel.source);
  if (result.found) texel.pixel = {uint32_t(result.found->x), uint32_t(result.found->y)};
  texel.wrapped = result.wrapped;
  return texel;
}

}  // namespace

void addTextureMethods(Methods& methods) {
  methods.add<protocol::DescribeTexture>(describeTexture);
  methods.add<protocol::GetTextureTile>(getTile);
  methods.add<protocol::GetTexel>(getTexel);
  methods.add<protocol::GetTextureStatistics>(getStatistics);
  methods.add<protocol::FindTexel>(findTexel);
}

}  // namespace vkscope::plugins::inspector
