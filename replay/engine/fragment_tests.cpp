#include "replay/engine/fragment_tests.h"

#include <bit>
#include <cmath>

#include "replay/image/picture.h"

namespace vkscope::engine {
namespace {

using spirv::LoggedFragment;
using Test = FragmentTest;

// Vulkan's standard sample locations, in sixteenths. Those for n samples begin at n - 1.
constexpr std::array<std::array<uint8_t, 2>, 31> kSampleLocations{
    {{8, 8},  {12, 12}, {4, 4},   {6, 2},  {14, 6}, {2, 10}, {10, 14}, {9, 5},   {7, 11}, {13, 9},  {5, 3},
     {3, 13}, {1, 7},   {11, 15}, {15, 1}, {9, 9},  {7, 5},  {5, 10},  {12, 7},  {3, 6},  {10, 13}, {13, 11},
     {11, 3}, {6, 14},  {8, 1},   {4, 2},  {2, 12}, {0, 8},  {15, 4},  {14, 15}, {1, 0}}};

// A depth that the host works out may differ from the device's by this much.
constexpr double kRounding = 0x1p-20;

bool compare(VkCompareOp op, double fragment, double stored) {
  return op & (fragment < stored    ? VK_COMPARE_OP_LESS
               : fragment == stored ? VK_COMPARE_OP_EQUAL
                                    : VK_COMPARE_OP_GREATER);
}

uint32_t apply(VkStencilOp op, uint32_t stored, uint32_t reference) {
  switch (op) {
    case VK_STENCIL_OP_ZERO: return 0;
    case VK_STENCIL_OP_REPLACE: return reference;
    case VK_STENCIL_OP_INCREMENT_AND_CLAMP: return std::min(stored + 1, 255U);
    case VK_STENCIL_OP_DECREMENT_AND_CLAMP: return std::max(stored, 1U) - 1;
    case VK_STENCIL_OP_INVERT: return ~stored;
    case VK_STENCIL_OP_INCREMENT_AND_WRAP: return stored + 1;
    case VK_STENCIL_OP_DECREMENT_AND_WRAP: return stored - 1;
    default: return stored;
  }
}

std::vector<double> outputOf(const LoggedFragment& fragment) {
  std::vector<double> output;
  for (uint32_t i = 0; fragment.channels >> i && i < fragment.output.size(); ++i) {
    const uint32_t word = fragment.output[i];
    switch (fragment.numbers) {
      case LoggedFragment::Numbers::Signed: output.push_back(static_cast<int32_t>(word)); break;
      case LoggedFragment::Numbers::Unsigned: output.push_back(word); break;
      default: output.push_back(std::bit_cast<float>(word));
    }
  }
  return output;
}

// The pixel's depth and stencil as one fragment after another meets them.
class Tests {
 public:
  // With `lenient`, depths that differ by no more than rounding are equal.
  Tests(const model::Model& model, const PixelPlace& place, const Observation& seen, bool lenient)
      : place_(place),
        seen_(seen),
        state_(seen.state),
        lenient_(lenient),
        depth_(numberIn(model, seen.site->subpass->depth, seen.before.depth)),
        stencil_(numberIn(model, seen.site->subpass->stencil, seen.before.stencil)) {
    for (const VkViewport& each : state_.viewports) {
      nearest_ = std::min<double>({nearest_, each.minDepth, each.maxDepth});
      farthest_ = std::max<double>({farthest_, each.minDepth, each.maxDepth});
    }
    if (state_.viewports.empty()) std::tie(nearest_, farthest_) = std::pair(0.0, 1.0);
    if (!depth_) return;
    const api::Component& stored =
        api::formatOfAspect(model.image(seen.site->subpass->depth->image)->format, VK_IMAGE_ASPECT_DEPTH_BIT)
            .components[0];
    if (stored.numeric == api::Numeric::Unorm) steps_ = std::ldexp(1, stored.bits) - 1;
  }

  PixelFragment meet(const LoggedFragment& logged) {
    const double z = depthAtSample(logged);
    double depth = logged.replacesDepth ? logged.depth : z;
    if (state_.depthClamp) depth = std::clamp(depth, nearest_, farthest_);
    return {seen_.hasPrimitives ? std::optional(logged.primitive) : std::nullopt, logged.frontFacing != 0,
            static_cast<float>(depth), rejection(logged, z, depth), outputOf(logged)};
  }

  // Whether the fragments so far leave the stencil that the device has after the draw, and a depth that is as near to
  // the device's as any other outcome would be.
  bool endsAsDevice(const model::Model& model, const std::vector<PixelFragment>& met) const {
    const PixelSubpass& subpass = *seen_.site->subpass;
    if (stencil_ != numberIn(model, subpass.stencil, seen_.after.stencil)) return false;
    const std::optional<double> before = numberIn(model, subpass.depth, seen_.before.depth);
    const std::optional<double> after = numberIn(model, subpass.depth, seen_.after.depth);
    if (!depth_ || !before || !after) return true;
    const auto isNearer = [&](double other) {
      return std::abs(other - *after) + rounding() < std::abs(*depth_ - *after);
    };
    return !isNearer(*before) &&
           std::ranges::none_of(met, [&](const PixelFragment& each) { return isNearer(asStored(each.depth)); });
  }

  // For a fragment that seems to pass, in a draw where the device passed none.
  Test likeliest(const LoggedFragment& logged) const {
    if (state_.clipsDepth() && (logged.z <= nearest_ || logged.z >= farthest_)) return Test::DepthClip;
    if (state_.alphaToCoverage) return Test::SampleMask;
    if (depth_ && state_.depthTest) return Test::Depth;
    return stencil_ && state_.stencilTest ? Test::Stencil : Test::SampleMask;
  }

 private:
  double rounding() const { return kRounding + (steps_ != 0 ? 1 / steps_ : 0); }

  double depthAtSample(const LoggedFragment& logged) const {
    const size_t index = state_.samples - 1 + place_.sample;
    if (state_.samples == VK_SAMPLE_COUNT_1_BIT || index >= kSampleLocations.size()) return logged.z;
    const auto [x, y] = kSampleLocations[index];
    return static_cast<float>(logged.z + (logged.slopeX * (place_.texel.x + (x / 16.0) - logged.x)) +
                              (logged.slopeY * (place_.texel.y + (y / 16.0) - logged.y)));
  }

  bool isInScissor() const {
    const auto within = [](int64_t at, int64_t first, uint32_t count) { return at >= first && at - first < count; };
    return state_.scissors.empty() || std::ranges::any_of(state_.scissors, [&](const VkRect2D& each) {
             return within(place_.texel.x, each.offset.x, each.extent.width) &&
                    within(place_.texel.y, each.offset.y, each.extent.height);
           });
  }

  std::optional<Test> rejection(const LoggedFragment& logged, double z, double depth) {
    const VkCullModeFlags face = logged.frontFacing ? VK_CULL_MODE_FRONT_BIT : VK_CULL_MODE_BACK_BIT;
    if (seen_.facesKnown && (state_.cullMode & face)) return Test::Culled;
    if (state_.clipsDepth() && (z < nearest_ || z > farthest_)) return Test::DepthClip;
    if (!isInScissor()) return Test::Scissor;
    if (!(state_.sampleMask >> place_.sample & 1U)) return Test::SampleMask;
    if (logged.testsEarly)
      if (const std::optional<Test> failed = testAgainstStored(logged, depth)) return failed;
    if (!logged.kept) return Test::Discard;
    if (uint64_t{logged.samplesDropped} >> place_.sample & 1U) return Test::SampleMask;
    // Which samples an alpha between 0 and 1 covers is up to the device.
    if (state_.alphaToCoverage && seen_.site->subpass->output == 0U && (logged.channels & VK_COLOR_COMPONENT_A_BIT) &&
        std::bit_cast<float>(logged.output[3]) <= 0)
      return Test::SampleMask;
    return logged.testsEarly ? std::nullopt : testAgainstStored(logged, depth);
  }

  std::optional<Test> testAgainstStored(const LoggedFragment& logged, double depth) {
    if (depth_ && state_.depthBoundsTest &&
        (*depth_ < asStored(state_.minDepthBounds) || *depth_ > asStored(state_.maxDepthBounds)))
      return Test::DepthBounds;

    const VkStencilOpState& ops = logged.frontFacing ? state_.front : state_.back;
    const bool stencils = stencil_ && state_.stencilTest;
    const auto stored = static_cast<uint32_t>(stencil_.value_or(0));
    const auto update = [&](VkStencilOp op) {
      if (stencils) stencil_ = ((apply(op, stored, ops.reference) & ops.writeMask) | (stored & ~ops.writeMask)) & 0xffU;
    };
    if (stencils && !compare(ops.compareOp, ops.reference & ops.compareMask & 0xffU, stored & ops.compareMask)) {
      update(ops.failOp);
      return Test::Stencil;
    }

    const bool tests = depth_ && state_.depthTest;
    depth = asStored(depth);
    if (tests && lenient_ && std::abs(depth - *depth_) <= rounding()) depth = *depth_;
    if (tests && !compare(state_.depthCompare, depth, *depth_)) {
      update(ops.depthFailOp);
      return Test::Depth;
    }
    update(ops.passOp);
    if (tests && state_.depthWrite) depth_ = depth;
    return std::nullopt;
  }

  double asStored(double depth) const {
    return steps_ != 0 ? std::nearbyint(std::clamp(depth, 0.0, 1.0) * steps_) / steps_ : depth;
  }

  const PixelPlace& place_;
  const Observation& seen_;
  const model::FixedState& state_;
  bool lenient_;
  std::optional<double> depth_;
  std::optional<double> stencil_;
  double steps_ = 0;  // Of a normalised depth format.
  double nearest_ = INFINITY;
  double farthest_ = -INFINITY;
};

// Shaders may run in any order, but one instance's primitives are tested in theirs.
std::vector<LoggedFragment> inOrder(const api::Record& call, const Observation& seen) {
  const auto* plain = call.get<api::CmdDraw>();
  const auto* indexed = call.get<api::CmdDrawIndexed>();
  std::vector<LoggedFragment> fragments = seen.fragments;
  if ((plain && plain->instanceCount == 1) || (indexed && indexed->instanceCount == 1))
    std::ranges::stable_sort(fragments, {}, &LoggedFragment::primitive);
  return fragments;
}

uint32_t writeMaskOf(const PixelPlace& place, const Observation& seen) {
  const model::FixedState& state = seen.state;
  if (const std::optional<uint32_t> location = seen.site->subpass->location)
    return seen.site->subpass->output ? state.writeMask(*location) : 0;
  if (place.subresource.aspectMask == VK_IMAGE_ASPECT_DEPTH_BIT) return state.depthTest && state.depthWrite ? 1 : 0;
  return state.stencilTest && ((state.front.writeMask | state.back.writeMask) & 0xffU) ? 1 : 0;
}

}  // namespace

std::optional<double> numberIn(const model::Model& model, const std::optional<PixelPlace>& place, ByteSpan texel) {
  if (!place || texel.empty()) return std::nullopt;
  const VkFormat format = api::formatOfAspect(model.image(place->image)->format, place->subresource.aspectMask).format;
  return std::visit([](auto value) { return static_cast<double>(value); },
                    image::texelAt(format, {1, 1, 1}, texel, 0, 0).channels.at(0).value);
}

void judgeDraw(const model::Model& model, const PixelPlace& place, const Observation& seen, PixelEvent& event) {
  const std::vector<LoggedFragment> logged = inOrder(model.tree()[event.node].call, seen);
  event.writeMask = writeMaskOf(place, seen);
  event.fragmentsLeftOut = seen.fragmentCount - static_cast<uint32_t>(logged.size());
  const bool changed = seen.before.own != seen.after.own;
  const std::optional<bool> onDevice = changed && seen.site->subpass->location ? true : seen.passed;
  if (!seen.logged) {
    event.passed = onDevice.value_or(changed);
    event.note = "Its fragments cannot be listed: that needs the shader's SPIR-V, and a device that can run probes.";
    return;
  }

  const auto passes = [](const PixelFragment& each) { return !each.rejectedBy; };
  bool anyPasses = false;
  for (const bool lenient : {false, true}) {
    Tests tests(model, place, seen, lenient);
    event.fragments.clear();
    for (const LoggedFragment& each : logged) event.fragments.push_back(tests.meet(each));
    anyPasses = std::ranges::any_of(event.fragments, passes);
    event.passed = onDevice.value_or(anyPasses);
    if (event.fragmentsLeftOut ? event.passed || !anyPasses
                               : event.passed == anyPasses && tests.endsAsDevice(model, event.fragments))
      return;
  }

  if (event.passed == anyPasses) {
    event.note = "These fragments do not give the depth or stencil that the device left, so their fates are estimates.";
    return;
  }
  if (event.passed) {
    // The one that got farthest.
    std::ranges::max_element(event.fragments, {}, &PixelFragment::rejectedBy)->rejectedBy.reset();
    event.note = "The device passed a fragment that the draw's tests seem to reject. Which one is an estimate.";
    return;
  }
  const Tests tests(model, place, seen, false);
  for (size_t i = 0; i < logged.size(); ++i)
    if (passes(event.fragments[i])) event.fragments[i].rejectedBy = tests.likeliest(logged[i]);
  event.note = "The device rejected a fragment that the draw's tests seem to pass. The test named is the likeliest.";
}

}  // namespace vkscope::engine
