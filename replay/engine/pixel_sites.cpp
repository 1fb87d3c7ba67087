#include "replay/engine/pixel_sites.h"

#include "replay/api/structures.h"
#include "replay/engine/contents_at.h"
#include "replay/state/render_pass.h"

namespace vkscope::engine {
namespace {

using api::CallId;
using model::NodeIndex;
using model::Position;
using state::Access;
using Event = PixelEvent::Kind;
using Kind = PixelSite::Kind;
using Layers = spirv::FragmentProbe::Layers;

bool within(int64_t value, int64_t first, uint32_t count) { return value >= first && value - first < count; }

bool covers(const VkImageSubresourceRange& range, const VkImageSubresource& one) {
  return (range.aspectMask & one.aspectMask) && within(one.mipLevel, range.baseMipLevel, range.levelCount) &&
         within(one.arrayLayer, range.baseArrayLayer, range.layerCount);
}

bool covers(const VkRect2D& area, const VkOffset3D& texel) {
  return within(texel.x, area.offset.x, area.extent.width) && within(texel.y, area.offset.y, area.extent.height);
}

class SiteFinder {
 public:
  SiteFinder(const model::Model& model, const model::AccessTable& table, const PixelPlace& place, const Position& stop)
      : model_(model), table_(table), tree_(model.tree()), place_(place), stop_(stop) {}

  std::vector<PixelSite> find() {
    const model::ResourceUsage& usage = table_.resources().at(place_.image);
    for (const model::Version version : usage.versions) {
      const model::Unit& unit = table_.units()[version];
      if (unit.pass != model::kRoot && tree_[unit.pass].pass == model::PassKind::Render && unit.start() <= stop_)
        followPass(unit);
    }
    for (const model::PlacedAccess& access : usage.accesses)
      if (access.position <= stop_ && covers(access.range, place_.subresource)) follow(access);

    std::ranges::stable_sort(sites_, {}, &PixelSite::position);
    const auto repeats = [](const PixelSite& a, const PixelSite& b) {
      return a.position == b.position && (a.kind == b.kind || (a.kind == Kind::Draw && b.kind == Kind::Store));
    };
    sites_.erase(std::ranges::unique(sites_, repeats).begin(), sites_.end());
    return std::move(sites_);
  }

 private:
  void add(Kind kind, const Position& position, Event event = Event::Clear, api::Id source = 0) {
    sites_.push_back({kind, position, event, source});
  }

  void follow(const model::PlacedAccess& access) {
    const model::Node& node = tree_[access.position.node];
    const state::Use use = access.how.use;
    if (use == state::Use::Restore) return add(Kind::Restore, access.position);
    if (use == state::Use::Host) return add(Kind::Host, access.position, Event::HostWrite);
    if (state::beginsRenderPass(node.call.call) || state::endsRenderPass(node.call.call)) return;
    if (access.kind == Access::Kind::Discard && !access.cleared) return add(Kind::Discard, access.position);
    if (access.kind != Access::Kind::Write) return;
    if (use == state::Use::Clear) return add(Kind::Command, access.position);
    if (use == state::Use::Transfer) return followTransfer(node.call, access.position);
    add(Kind::Store, access.position, node.kind == model::NodeKind::Draw ? Event::Draw : Event::Dispatch);
  }

  void followTransfer(const api::Record& call, const Position& position) {
    const auto check = [&](const auto& copy, Event event) {
      api::Id source = 0;
      if constexpr (requires { copy.srcImage; }) {
        source = api::idOf(copy.srcImage);
      } else {
        source = api::idOf(copy.srcBuffer);
      }
      for (const auto& region : api::items(copy.pRegions, copy.regionCount))
        if (writes(region, source)) return add(Kind::Command, position, event, source);
    };
    switch (call.call) {
      case CallId::CmdCopyImage: return check(call.as<api::CmdCopyImage>(), Event::Copy);
      case CallId::CmdCopyImage2: return check(*call.as<api::CmdCopyImage2>().pCopyImageInfo, Event::Copy);
      case CallId::CmdBlitImage: return check(call.as<api::CmdBlitImage>(), Event::Blit);
      case CallId::CmdBlitImage2: return check(*call.as<api::CmdBlitImage2>().pBlitImageInfo, Event::Blit);
      case CallId::CmdResolveImage: return check(call.as<api::CmdResolveImage>(), Event::Resolve);
      case CallId::CmdResolveImage2: return check(*call.as<api::CmdResolveImage2>().pResolveImageInfo, Event::Resolve);
      case CallId::CmdCopyBufferToImage: return check(call.as<api::CmdCopyBufferToImage>(), Event::Copy);
      case CallId::CmdCopyBufferToImage2:
        return check(*call.as<api::CmdCopyBufferToImage2>().pCopyBufferToImageInfo, Event::Copy);
      default: return add(Kind::Store, position, Event::Copy);
    }
  }

  template <class Region>
  bool writes(const Region& region, api::Id source) const {
    const auto inBox = [&](const VkImageSubresourceLayers& layers, VkOffset3D from, VkExtent3D size) {
      return covers(state::rangeOf(layers), place_.subresource) &&
             covers({{from.x, from.y}, {size.width, size.height}}, place_.texel) &&
             within(place_.texel.z, from.z, size.depth);
    };
    if constexpr (requires { region.dstOffsets; }) {
      const auto& [a, b] = region.dstOffsets;
      const auto span = [](int64_t from, int64_t to) { return static_cast<uint32_t>(std::abs(to - from)); };
      return inBox(region.dstSubresource, {std::min(a.x, b.x), std::min(a.y, b.y), std::min(a.z, b.z)},
                   {span(a.x, b.x), span(a.y, b.y), span(a.z, b.z)});
    } else if constexpr (requires { region.dstOffset; }) {
      // The extent is in the source's texels, of which a compressed block becomes one.
      const VkImageCreateInfo* image = model_.image(source);
      const api::Format* format = image ? api::findFormat(image->format) : nullptr;
      const VkExtent3D block = format ? format->blockExtent : VkExtent3D{1, 1, 1};
      const auto [width, height, depth] = region.extent;
      return inBox(region.dstSubresource, region.dstOffset,
                   {(width + block.width - 1) / block.width, (height + block.height - 1) / block.height, depth});
    } else {
      return inBox(region.imageSubresource, region.imageOffset, region.imageExtent);
    }
  }

  // The pixel's place among the layers of the attachment's view, which for a 3D image are slices.
  std::optional<uint32_t> layerIn(const state::Attachment& attachment, const state::Subpass& subpass) const {
    VkImageSubresource wanted = place_.subresource;
    wanted.arrayLayer += place_.texel.z;
    if (attachment.image != place_.image || !covers(attachment.range, wanted) || !covers(area_, place_.texel))
      return std::nullopt;
    const uint32_t layer = wanted.arrayLayer - attachment.range.baseArrayLayer;
    const bool rendered = subpass.viewMask ? layer < 32 && (subpass.viewMask >> layer & 1U) : layer < layers_;
    return rendered ? std::optional(layer) : std::nullopt;
  }

  void followPass(const model::Unit& unit) {
    pass_ = {};
    subpass_.reset();
    for (NodeIndex node = unit.pass + 1; node < tree_[unit.pass].end; ++node) {
      const api::Record& call = tree_[node].call;
      const Position here{unit.step, node};
      if (!tree_[node].isLeaf()) continue;
      if (state::beginsNextSubpass(call.call) || state::endsRenderPass(call.call)) {
        if (!pass_.suspends) endSubpass(here);
        if (here > stop_ && !pass_.suspends) return;
        ++subpassNumber_;
        state::endsRenderPass(call.call) ? endPass(here) : beginSubpass();
      } else if (here > stop_) {
        if (state::beginsRenderPass(call.call)) pass_.suspends = state::describeRenderPass(model_, call).suspends;
      } else if (state::beginsRenderPass(call.call)) {
        beginPass(call, here);
      } else if (const auto* clear = call.get<api::CmdClearAttachments>()) {
        followClear(*clear, here);
      } else if (tree_[node].kind == model::NodeKind::Draw && subpass_) {
        sites_.push_back(
            {Kind::Draw, here, Event::Draw, 0, subpass_, isDefined(subpass().depth), isDefined(subpass().stencil)});
      } else {
        followLocations(call);
      }
    }
  }

  const state::Subpass& subpass() const { return pass_.subpasses[subpassNumber_]; }
  bool isDefined(const state::Subpass::Slot& slot) const { return slot && defined_[*slot]; }

  void beginPass(const api::Record& call, const Position& here) {
    pass_ = state::describeRenderPass(model_, call);
    subpassNumber_ = 0;
    if (const VkRenderPassBeginInfo* info = state::beginInfoOf(call)) {
      const auto* framebuffer = model_.infoOf<api::CreateFramebuffer>(info->framebuffer);
      area_ = info->renderArea;
      layers_ = framebuffer ? framebuffer->layers : 1;
    } else {
      area_ = call.as<api::CmdBeginRendering>().pRenderingInfo->renderArea;
      layers_ = call.as<api::CmdBeginRendering>().pRenderingInfo->layerCount;
    }
    defined_.resize(pass_.attachments.size());
    for (size_t i = 0; i < pass_.attachments.size() && !pass_.resumes; ++i) {
      const state::Attachment& each = pass_.attachments[i];
      const bool clears = each.loadOp == VK_ATTACHMENT_LOAD_OP_CLEAR;
      const bool ignores = each.loadOp == VK_ATTACHMENT_LOAD_OP_DONT_CARE && !each.resolved;
      defined_[i] = beginsDefined(model_, table_, each, here);
      const bool inside = each.firstSubpass && layerIn(each, pass_.subpasses[*each.firstSubpass]);
      const bool forgets = each.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED && each.image == place_.image &&
                           covers(each.range, place_.subresource);
      if (forgets || (inside && ignores)) add(Kind::Discard, here);
      if (inside && clears) add(Kind::LoadClear, here);
    }
    beginSubpass();
  }

  void beginSubpass() {
    subpass_.reset();
    if (subpassNumber_ >= pass_.subpasses.size()) return;
    std::optional<uint32_t> layer;
    const auto isOurs = [&](const state::Subpass::Slot& slot) {
      if (layer || !slot) return false;
      layer = layerIn(pass_.attachments[*slot], subpass());
      return layer.has_value();
    };
    PixelSubpass found;
    for (uint32_t i = 0; i < subpass().colors.size(); ++i)
      if (isOurs(subpass().colors[i])) found.location = i;
    if (!found.location && !isOurs(subpass().depth) && !isOurs(subpass().stencil)) return;

    const auto placeIn = [&](const state::Subpass::Slot& slot) -> std::optional<PixelPlace> {
      const state::Attachment* each = slot ? &pass_.attachments[*slot] : nullptr;
      if (!each || !each->image) return std::nullopt;
      return PixelPlace{each->image,
                        {each->range.aspectMask, each->range.baseMipLevel, each->range.baseArrayLayer + *layer},
                        {place_.texel.x, place_.texel.y, 0},
                        std::min(place_.sample, uint32_t{model_.image(each->image)->samples} - 1)};
    };
    found.depth = placeIn(subpass().depth);
    found.stencil = placeIn(subpass().stencil);
    found.layer = *layer;
    found.output = found.location;
    found.layers = subpass().viewMask ? Layers::ByView : layers_ > 1 ? Layers::ByShader : Layers::One;
    subpass_ = std::make_shared<PixelSubpass>(found);
  }

  void followLocations([[maybe_unused]] const api::Record& call) {
#ifdef VK_VERSION_1_4
    const auto* set = call.get<api::CmdSetRenderingAttachmentLocations>();
    if (!set || !subpass_ || !subpass_->location) return;
    const auto locations =
        api::items(set->pLocationInfo->pColorAttachmentLocations, set->pLocationInfo->colorAttachmentCount);
    PixelSubpass mapped = *subpass_;
    mapped.output = *mapped.location < locations.size() ? locations[*mapped.location] : mapped.location;
    if (mapped.output == VK_ATTACHMENT_UNUSED) mapped.output.reset();
    subpass_ = std::make_shared<PixelSubpass>(mapped);
#endif
  }

  void followClear(const api::CmdClearAttachments& clear, const Position& here) {
    if (subpassNumber_ >= pass_.subpasses.size()) return;
    const bool reaches = std::ranges::any_of(api::items(clear.pRects, clear.rectCount), [&](const VkClearRect& each) {
      return subpass_ && covers(each.rect, place_.texel) &&
             (subpass().viewMask || within(subpass_->layer, each.baseArrayLayer, each.layerCount));
    });
    if (!reaches) return;
    for (const VkClearAttachment& each : api::items(clear.pAttachments, clear.attachmentCount)) {
      if ((each.aspectMask & VK_IMAGE_ASPECT_DEPTH_BIT) && subpass().depth) defined_[*subpass().depth] = true;
      if ((each.aspectMask & VK_IMAGE_ASPECT_STENCIL_BIT) && subpass().stencil) defined_[*subpass().stencil] = true;
      if ((each.aspectMask & place_.subresource.aspectMask) &&
          (!subpass_->location || each.colorAttachment == subpass_->location))
        add(Kind::Command, here);
    }
  }

  void endSubpass(const Position& here) {
    if (subpassNumber_ >= pass_.subpasses.size()) return;
    const auto resolve = [&](size_t to, const state::Subpass::Slot& from) {
      if (from && *from != to && layerIn(pass_.attachments[to], subpass()))
        add(Kind::Resolve, here, Event::Resolve, pass_.attachments[*from].image);
    };
    for (size_t i = 0; i < subpass().resolves.size(); ++i)
      if (subpass().resolves[i]) resolve(*subpass().resolves[i], subpass().colors[i]);
    for (size_t i = 0; i < pass_.attachments.size(); ++i) {
      const state::Attachment& each = pass_.attachments[i];
      if (!each.resolved || each.firstSubpass != subpassNumber_) continue;
      if (each.range.aspectMask == VK_IMAGE_ASPECT_DEPTH_BIT) resolve(i, subpass().depth);
      if (each.range.aspectMask == VK_IMAGE_ASPECT_STENCIL_BIT) resolve(i, subpass().stencil);
    }
  }

  void endPass(const Position& here) {
    subpass_.reset();
    for (const state::Attachment& each : pass_.attachments) {
      const bool loaded = each.loadOp == VK_ATTACHMENT_LOAD_OP_LOAD || each.loadOp == VK_ATTACHMENT_LOAD_OP_NONE_EXT;
      const bool lost =
          each.storeOp == VK_ATTACHMENT_STORE_OP_DONT_CARE || (each.storeOp == VK_ATTACHMENT_STORE_OP_NONE && !loaded);
      if (lost && !pass_.suspends && each.firstSubpass && layerIn(each, pass_.subpasses[*each.firstSubpass]))
        add(Kind::Discard, here);
    }
    // A part that resumes has the same attachments, so a stop in between still sees their resolve.
    subpassNumber_ = pass_.suspends ? 0 : subpassNumber_;
  }

  const model::Model& model_;
  const model::AccessTable& table_;
  const model::Tree& tree_;
  const PixelPlace& place_;
  const Position stop_;
  std::vector<PixelSite> sites_;
  // Of the render pass that is being followed.
  state::RenderPass pass_;
  VkRect2D area_{};
  uint32_t layers_ = 1;
  std::vector<bool> defined_;  // By attachment.
  size_t subpassNumber_ = 0;
  std::shared_ptr<const PixelSubpass> subpass_;  // Null unless it renders to the pixel.
};

}  // namespace

std::vector<PixelSite> sitesOf(const model::Model& model, const model::AccessTable& table, const PixelPlace& place,
                               const Position& stop) {
  return SiteFinder(model, table, place, stop).find();
}

}  // namespace vkscope::engine
