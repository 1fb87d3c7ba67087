// Finds the last write to a pixel in its history.
#include <algorithm>
#include <cstdlib>

#include "plugins/shaders/origin/inquiry.h"
#include "protocol/parts/pixel_history.h"
#include "protocol/parts/textures.h"
#include "replay/model/command_state.h"
#include "replay/model/lookup.h"

namespace vkscope::plugins::shaders {
namespace {

using Kind = protocol::OriginKind;
using EventKind = protocol::PixelEventKind;

constexpr uint32_t kAllEvents = 100000;
constexpr uint32_t kAlpha = 8;

std::string unquoted(const protocol::Json& number) {
  return number.text.starts_with('"') ? number.text.substr(1, number.text.size() - 2) : number.text;
}

// No more digits than a shader's own reading of the texel has.
std::string asShadersSee(const std::string& number) {
  return number.find('.') == std::string::npos ? number : text("{}", std::strtof(number.c_str(), nullptr));
}

bool isOneOf(VkBlendFactor factor, std::initializer_list<VkBlendFactor> factors) {
  return std::ranges::find(factors, factor) != factors.end();
}

// Which channels of the shader's output, and of what the pixel held, the blended `channels` are made of.
struct Blended {
  uint32_t output = 0;
  uint32_t held = 0;
  bool constants = false;

  Blended(const VkPipelineColorBlendAttachmentState& blend, uint32_t channels) : output(channels) {
    add(channels & ~kAlpha, blend.srcColorBlendFactor, blend.dstColorBlendFactor, blend.colorBlendOp);
    add(channels & kAlpha, blend.srcAlphaBlendFactor, blend.dstAlphaBlendFactor, blend.alphaBlendOp);
  }

 private:
  void add(uint32_t channels, VkBlendFactor source, VkBlendFactor target, VkBlendOp op) {
    if (!channels) return;
    // The advanced operations mix all channels. They, the minimum and the maximum have no factors.
    if (op > VK_BLEND_OP_MAX) output = held = 0xf;
    if (op > VK_BLEND_OP_REVERSE_SUBTRACT || target != VK_BLEND_FACTOR_ZERO) held |= channels;
    if (op > VK_BLEND_OP_REVERSE_SUBTRACT) return;
    for (const VkBlendFactor factor : {source, target}) {
      if (isOneOf(factor, {VK_BLEND_FACTOR_DST_COLOR, VK_BLEND_FACTOR_ONE_MINUS_DST_COLOR})) held |= channels;
      if (isOneOf(factor,
                  {VK_BLEND_FACTOR_DST_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_DST_ALPHA, VK_BLEND_FACTOR_SRC_ALPHA_SATURATE}))
        held |= kAlpha;
      if (isOneOf(factor,
                  {VK_BLEND_FACTOR_SRC_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC_ALPHA, VK_BLEND_FACTOR_SRC_ALPHA_SATURATE,
                   VK_BLEND_FACTOR_SRC1_ALPHA, VK_BLEND_FACTOR_ONE_MINUS_SRC1_ALPHA}))
        output |= kAlpha;
      constants |= factor >= VK_BLEND_FACTOR_CONSTANT_COLOR && factor <= VK_BLEND_FACTOR_ONE_MINUS_CONSTANT_ALPHA;
    }
  }
};

class PixelOrigin {
 public:
  PixelOrigin(Inquiry& inquiry, const TexelPlace& place, const Moment& moment)
      : inquiry_(inquiry), model_(inquiry.model), place_(place), moment_(moment) {
    const protocol::OriginInput self = inputAt(model_, place, moment);
    // A shader's output may have channels that the image lacks.
    place_.channels = channelsOf(lettersOf(model_, place));
    origin_ = {.place = self.place.value_or(protocol::ValuePlace{}), .title = self.name};
  }

  protocol::ValueOrigin find() {
    auto params = paramsOf<protocol::GetPixelHistoryParams>();
    params.latest = kAllEvents;
    const protocol::PixelHistory history = inquiry_.context.call<protocol::GetPixelHistory>(params);
    inquiry_.warnings.insert(inquiry_.warnings.end(), history.warnings.begin(), history.warnings.end());
    const model::NodeIndex discarded = lastDiscard();
    const protocol::PixelEvent* next = nullptr;
    for (auto event = history.events.rbegin(); event != history.events.rend(); ++event) {
      const model::NodeIndex node = model_.tree().find(event->node);
      if (moment_.before && node >= moment_.at && event->kind != EventKind::HostWrite) {
        next = &*event;
        continue;
      }
      if (node < discarded) break;
      if (!event->passed || (event->writeMask && !(channelsOf(*event->writeMask) & place_.channels))) continue;
      origin_.value = spell(history.channels, event->after);
      explain(*event, node);
      return std::move(origin_);
    }
    const auto texel = inquiry_.context.call<protocol::GetTexel>(paramsOf<protocol::GetTexelParams>());
    const bool isUndefined = discarded || (next ? next->before.empty() : texel.source.undefined);
    origin_.kind = isUndefined ? Kind::Undefined : Kind::Start;
    if (!isUndefined) origin_.value = spell(history.channels, next ? next->before : texel.values);
    return std::move(origin_);
  }

 private:
  template <class Params>
  Params paramsOf() const {
    const protocol::ValuePlace& asked = origin_.place;
    return {.at = asked.at,
            .resource = asked.resource,
            .mip = asked.mip,
            .layer = asked.layer,
            .aspect = asked.aspect,
            .slice = asked.slice,
            .sample = asked.sample,
            .pixel = {place_.texel[0], place_.texel[1]}};
  }

  // A history has no event for one. An image's last contents are those before any discard.
  model::NodeIndex lastDiscard() {
    model::NodeIndex last = model::kRoot;
    model::NodeIndex written = model::kRoot;
    const state::Subresources parts(*model_.image(place_.image));
    for (const model::PlacedAccess& each : accessesUntil(inquiry_, place_.image, moment_)) {
      if (each.kind == state::Access::Kind::Read ||
          !std::ranges::count(parts.indicesOf(each.range), parts.indexOf(place_.subresource)))
        continue;
      if (each.kind == state::Access::Kind::Discard && !each.cleared && each.how.whole) last = each.position.node;
      if (each.writes()) written = last;
    }
    return moment_.at ? last : written;
  }

  std::string spell(const std::vector<std::string>& channels, const std::vector<protocol::Json>& values) const {
    std::string all;
    for (size_t i = 0; i < channels.size() && i < values.size(); ++i)
      if (channelsOf(channels[i]) & place_.channels)
        all += (all.empty() ? "" : ", ") + asShadersSee(unquoted(values[i]));
    return all;
  }

  void explain(const protocol::PixelEvent& event, model::NodeIndex node) {
    origin_.kind = static_cast<Kind>(event.kind);
    nameCommand(model_, node, origin_);
    if (event.note) origin_.doubts.push_back(*event.note);
    if (event.kind == EventKind::Clear || event.kind == EventKind::HostWrite) return;
    if (event.kind == EventKind::Draw || event.kind == EventKind::Dispatch) return explainShader(event, node);
    origin_.inputs = origin_.pass ? resolvedAt(event, node) : sourcesOf(model_, node, place_);
    if (origin_.inputs.empty()) origin_.doubts.emplace_back("What this command read for the pixel is not known.");
  }

  // The slot of the node's subpass that holds this mip and layer of the image.
  std::optional<model::Slot> slotOf(const std::vector<model::Slot>& slots) const {
    for (const model::Slot& each : slots) {
      const model::NamedResource& named = each.image;
      const uint32_t layer =
          place_.subresource.arrayLayer + place_.texel[2] - named.subresource.arrayLayer - named.slice;
      if (named.resource && named.resource->id == place_.image && layer < named.slotLayers &&
          named.subresource.mipLevel == place_.subresource.mipLevel &&
          named.subresource.aspectMask == place_.subresource.aspectMask)
        return each;
    }
    return std::nullopt;
  }

  std::vector<protocol::OriginInput> resolvedAt(const protocol::PixelEvent& event, model::NodeIndex end) const {
    model::NodeIndex inside = end - 1;
    while (inside && !model_.tree()[inside].isLeaf()) --inside;
    const std::vector<model::Slot> slots = model::slotsAt(model_, inside);
    const std::optional<model::Slot> own = slotOf(slots);
    for (const model::Slot& each : slots) {
      const model::NamedResource& named = each.image;
      if (!named.resource || model_.idText(named.resource->id) != event.sourceId ||
          named.subresource.aspectMask != place_.subresource.aspectMask ||
          (own && own->name.starts_with("resolve") && each.name.starts_with("color") &&
           each.name.substr(5) != own->name.substr(7)))
        continue;
      TexelPlace source{named.resource->id, named.subresource, {place_.texel[0], place_.texel[1]}, 0, place_.channels};
      if (own) source.subresource.arrayLayer += place_.subresource.arrayLayer - own->image.subresource.arrayLayer;
      // The pass is under way, so a stop in it shows its attachments before they are discarded.
      return samplesOf(model_, source, moment_.at && *moment_.at < end ? moment_ : Moment{end, true});
    }
    return {};
  }

  void explainShader(const protocol::PixelEvent& event, model::NodeIndex node) {
    const std::optional<model::Slot> slot =
        event.kind == EventKind::Draw ? slotOf(model::slotsAt(model_, node)) : std::nullopt;
    if (!slot) {
      if (!explainStore(inquiry_, node, place_, origin_))
        origin_.doubts.emplace_back("The invocation that stored to the pixel was not found.");
      return;
    }
    const auto fragments = event.fragments.value_or(std::vector<protocol::PixelFragment>{});
    const auto last = std::find_if(fragments.rbegin(), fragments.rend(), [](const auto& each) { return each.passed; });
    if (event.fragmentsLeftOut) origin_.doubts.emplace_back("The draw has too many fragments here to tell the last.");
    std::vector<double> output;
    if (last != fragments.rend())
      for (const protocol::Json& each : last->output) output.push_back(std::strtod(unquoted(each).c_str(), nullptr));

    std::optional<uint32_t> location;
    if (slot->name.starts_with("color")) location = std::stoul(slot->name.substr(5));
    const model::FixedState fixed = model::commandStateAt(model_, node).fixed;
    const uint32_t written = event.writeMask ? channelsOf(*event.writeMask) : 0xf;
    TexelPlace shaded = place_;
    shaded.channels &= written;
    TexelPlace kept = place_;
    kept.channels = slot->name == "stencil" || (location && fixed.logicOpEnable) ? shaded.channels : 0;
    if (location && *location < fixed.blend.size() && fixed.blend[*location].blendEnable) {
      const Blended blended(fixed.blend[*location], shaded.channels);
      shaded.channels = blended.output;
      kept.channels |= blended.held;
      if (blended.constants) origin_.doubts.emplace_back("The draw's blend constants weigh it too.");
    }
    const bool mixes = !lettersOf(model_, kept).empty();
    kept.channels |= place_.channels & ~written;
    if (slot->name == "stencil") {
      origin_.doubts.emplace_back("The draw's stencil operation made it, from state that is not followed.");
    } else {
      explainFragment(inquiry_, node, shaded, location, last == fragments.rend() ? std::nullopt : last->primitive,
                      output, origin_);
    }

    if (lettersOf(model_, kept).empty()) return;
    protocol::OriginInput& under = *origin_.inputs.insert(origin_.inputs.begin(), inputAt(model_, kept, {node, true}));
    under.name = mixes ? "What the pixel held" : "The channels that the write mask kept";
    if (mixes) under.doubt = "It is counted whatever weight it had.";
    if (mixes && std::ranges::count_if(fragments, [](const auto& each) { return each.passed; }) > 1)
      origin_.doubts.emplace_back("Earlier fragments of this draw are mixed in too. Their inputs are not listed.");
  }

  Inquiry& inquiry_;
  const model::Model& model_;
  TexelPlace place_;
  const Moment& moment_;
  protocol::ValueOrigin origin_;
};

}  // namespace

protocol::ValueOrigin originOf(Inquiry& inquiry, const TexelPlace& place, const Moment& moment) {
  return PixelOrigin(inquiry, place, moment).find();
}

}  // namespace vkscope::plugins::shaders
