#include "plugins/navigator/attachments.h"

#include <algorithm>

#include "plugins/navigator/read_backs.h"
#include "plugins/sdk/contents.h"
#include "plugins/sdk/methods.h"
#include "plugins/sdk/pictures.h"
#include "plugins/sdk/pipelines.h"
#include "plugins/sdk/resource_names.h"
#include "protocol/parts/attachments.h"

namespace vkscope::plugins {
namespace {

using model::Slot;

protocol::LoadOp describeLoad(VkAttachmentLoadOp op) {
  switch (op) {
    case VK_ATTACHMENT_LOAD_OP_LOAD: return protocol::LoadOp::Load;
    case VK_ATTACHMENT_LOAD_OP_CLEAR: return protocol::LoadOp::Clear;
    case VK_ATTACHMENT_LOAD_OP_DONT_CARE: return protocol::LoadOp::DontCare;
    default: return protocol::LoadOp::None;
  }
}

protocol::StoreOp describeStore(VkAttachmentStoreOp op) {
  switch (op) {
    case VK_ATTACHMENT_STORE_OP_STORE: return protocol::StoreOp::Store;
    case VK_ATTACHMENT_STORE_OP_DONT_CARE: return protocol::StoreOp::DontCare;
    default: return protocol::StoreOp::None;
  }
}

const Slot* findSlot(const std::vector<Slot>& slots, std::string_view name) {
  const auto found = std::ranges::find(slots, name, &Slot::name);
  return found == slots.end() ? nullptr : &*found;
}

// The resolve target of a multisampled colour attachment that has one, else the slot itself.
const Slot* shownFor(const std::vector<Slot>& slots, const Slot& slot) {
  constexpr std::string_view kColor = "color";
  const Slot* resolved =
      slot.name.starts_with(kColor) ? findSlot(slots, "resolve" + slot.name.substr(kColor.size())) : nullptr;
  return resolved ? resolved : &slot;
}

// Inside a pipeline there is no moment of execution, so there are no attachments.
protocol::AttachmentList listAttachments(Session& session, const protocol::ListAttachmentsParams& params) {
  const model::Model& model = session.model();
  const Place place = findPlace(session, params.at);
  if (place.pipeline) return {};
  const std::vector<Slot> slots = model::slotsAt(model, place.node);
  protocol::AttachmentList list;
  for (const Slot& slot : slots) {
    if (!onPage(params, list.total++)) continue;
    const model::Resource& image = *slot.image.resource;
    protocol::Attachment attachment{.slot = slot.name,
                                    .resource = model.nameOf(image.id),
                                    .resourceId = model.idText(image.id),
                                    .subresource = describePart(image, slot.image.subresource),
                                    .image = describeLayout(model::texelLayout(image, slot.image.subresource)),
                                    .samples = static_cast<uint32_t>(image.image->samples),
                                    .loadOp = describeLoad(slot.loadOp),
                                    .storeOp = describeStore(slot.storeOp)};
    if (const Slot* shown = shownFor(slots, slot); shown != &slot) attachment.resolvedTo = shown->name;
    list.attachments.push_back(std::move(attachment));
  }
  return list;
}

// The image that a request is about. What can be refused is refused on construction, before any replay is spent.
class Subject {
 public:
  template <class Params>
  Subject(Context& context, const Params& params) : context_(context), session_(context.session(params.trace)) {
    at_ = momentAt(session_, params.at);
    if (at_ == model::kRoot) fail(ErrorCode::InvalidParams, "the node's path in \"at\" is empty");
    choose(params.resource);
    if constexpr (requires { params.mip; }) choosePart(params.mip, params.layer);
    layout_ = model::texelLayout(*image_.resource, image_.subresource);
  }

  const model::TexelLayout& layout() const { return layout_; }
  // The slices of a 3D image stand below one another.
  uint64_t rows() const { return uint64_t{layout_.extent.height} * layout_.extent.depth; }

  std::pair<uint32_t, uint32_t> checkPixel(const std::vector<uint32_t>& pixel) const {
    if (pixel.size() != 2)
      fail(ErrorCode::InvalidParams, "\"pixel\" must be [x, y], not {}", counted(pixel.size(), "number"));
    if (pixel[0] >= layout_.extent.width || pixel[1] >= rows())
      fail(ErrorCode::InvalidParams, "pixel [{}, {}] is outside {}, which is {}×{}", pixel[0], pixel[1],
           session_.model().nameOf(image_.resource->id), layout_.extent.width, rows());
    return {pixel[0], pixel[1]};
  }

  std::shared_ptr<const ReadImage> read() const {
    return readBackImage(session_, at_, image_, context_.beginLongWork());
  }

  protocol::ImageSource describe() const {
    const model::Resource& image = *image_.resource;
    return {.slot = slot_,
            .resource = session_.model().nameOf(image.id),
            .resourceId = session_.model().idText(image.id),
            .subresource = describePart(image, image_.subresource),
            .image = describeLayout(layout_)};
  }

  image::Range rangeOf(const std::optional<image::Range>& wanted, const ReadImage& read) const {
    return wanted ? *wanted : image::fittingRange(layout_.format, layout_.extent, read.texels);
  }

  protocol::AttachmentPicture describe(image::Picture picture, image::Range range, bool alpha,
                                       const ReadImage& read) const {
    if (!alpha) image::makeOpaque(picture);
    return {.picture = describePicture(picture),
            .range = {range.low, range.high},
            .source = describe(),
            .warnings = read.warnings};
  }

 private:
  void choose(const std::optional<std::string>& name) {
    const model::Model& model = session_.model();
    const std::vector<Slot> slots = model::slotsAt(model, at_);
    const Slot* slot = name ? findSlot(slots, *name) : firstOf(slots);
    if (!slot) {
      image_ = resourceNamed(model, *name, at_);
      if (!image_.resource->image) fail(ErrorCode::InvalidParams, "\"{}\" is a buffer, which has no pixels", *name);
      const auto same = std::ranges::find_if(slots, [&](const Slot& each) {
        const VkImageSubresource& part = each.image.subresource;
        return each.image.resource == image_.resource && part.aspectMask == image_.subresource.aspectMask &&
               part.mipLevel == 0 && part.arrayLayer == 0;
      });
      if (same == slots.end()) return;
      slot = &*same;
    }
    image_ = shownFor(slots, *slot)->image;
    slot_ = shownFor(slots, *slot)->name;
  }

  void choosePart(std::optional<uint32_t> mip, std::optional<uint32_t> layer) {
    const VkImageSubresource before = image_.subresource;
    model::chooseSubresource(session_.model(), image_, mip, layer, std::nullopt);
    if (image_.subresource.mipLevel != before.mipLevel || image_.subresource.arrayLayer != before.arrayLayer)
      slot_.reset();
  }

  const Slot* firstOf(const std::vector<Slot>& slots) const {
    if (slots.empty())
      fail(ErrorCode::InvalidParams, "there are no attachments at {}; choose a draw, or name an image as \"resource\"",
           session_.model().tree().path(at_));
    return &slots.front();
  }

  Context& context_;
  Session& session_;
  model::NodeIndex at_ = model::kRoot;
  model::NamedResource image_;
  std::optional<std::string> slot_;
  model::TexelLayout layout_;
};

protocol::AttachmentPicture getThumbnail(Context& context, const protocol::GetThumbnailParams& params) {
  const Subject subject(context, params);
  const auto wanted = checkBlackAndWhite(params.range);
  const auto read = subject.read();
  const image::Range range = subject.rangeOf(wanted, *read);
  const image::Picture whole = image::toPicture(subject.layout().format, subject.layout().extent, read->texels, range);
  return subject.describe(image::shrinkToFit(whole, params.maxWidth, params.maxHeight), range, params.alpha, *read);
}

protocol::AttachmentPicture getTile(Context& context, const protocol::GetTileParams& params) {
  const Subject subject(context, params);
  const auto [left, top] = subject.checkPixel(params.pixel);
  const auto wanted = checkBlackAndWhite(params.range);
  const uint32_t wholeWidth = subject.layout().extent.width;
  image::Picture tile{.width = std::min(params.width, wholeWidth - left),
                      .height = static_cast<uint32_t>(std::min<uint64_t>(params.height, subject.rows() - top))};

  // Whole rows are decoded, since a block of texels may be wider than a pixel.
  const auto read = subject.read();
  const image::Range range = subject.rangeOf(wanted, *read);
  const size_t rowBytes = read->texels.size() / subject.rows();
  const image::Picture band =
      image::toPicture(subject.layout().format, {wholeWidth, tile.height, 1},
                       ByteSpan(read->texels).subspan(top * rowBytes, tile.height * rowBytes), range);
  for (size_t row = 0; row < tile.height; ++row) {
    const ByteSpan pixels = ByteSpan(band.rgba).subspan((row * wholeWidth + left) * 4, size_t{tile.width} * 4);
    tile.rgba.insert(tile.rgba.end(), pixels.begin(), pixels.end());
  }
  return subject.describe(std::move(tile), range, params.alpha, *read);
}

protocol::PixelValue getPixel(Context& context, const protocol::GetPixelParams& params) {
  const Subject subject(context, params);
  const auto [x, y] = subject.checkPixel(params.pixel);
  const auto read = subject.read();
  const image::Texel texel = image::texelAt(subject.layout().format, subject.layout().extent, read->texels, x, y);
  protocol::PixelValue pixel{.source = subject.describe(), .warnings = read->warnings};
  for (const image::Texel::Channel& channel : texel.channels) pixel.channels.emplace_back(1, channel.name);
  pixel.values = describeValues(texel);
  pixel.hex = hexOf(texel.bytes);
  return pixel;
}

}  // namespace

void addAttachmentMethods(Methods& methods) {
  methods.add<protocol::ListAttachments>(listAttachments);
  methods.add<protocol::GetThumbnail>(getThumbnail);
  methods.add<protocol::GetTile>(getTile);
  methods.add<protocol::GetPixel>(getPixel);
}

}  // namespace vkscope::plugins
