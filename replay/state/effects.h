// Follows the commands of a submit in order, and says what each may do to buffers and images.
#pragma once

#include "replay/state/bindings.h"
#include "replay/state/render_pass.h"

namespace vkscope::state {

bool isBarrier(api::CallId call);

// Visits the image barriers of a pipeline barrier or an event wait, in either version.
template <class Visit>
void forEachImageBarrier(const api::Record& command, Visit visit) {
  const auto each = [&](const auto& owner) {
    for (uint32_t i = 0; i < owner.imageMemoryBarrierCount; ++i) visit(owner.pImageMemoryBarriers[i]);
  };
  if (const auto* barrier = command.get<api::CmdPipelineBarrier>()) each(*barrier);
  if (const auto* barrier = command.get<api::CmdPipelineBarrier2>()) each(*barrier->pDependencyInfo);
  if (const auto* wait = command.get<api::CmdWaitEvents>()) each(*wait);
  if (const auto* wait = command.get<api::CmdWaitEvents2>())
    for (uint32_t i = 0; i < wait->eventCount; ++i) each(wait->pDependencyInfos[i]);
}

// The commands are those of primaries, with each secondary's in its place. An attachment is read or discarded where
// its pass begins, and written where the pass ends.
class Effects {
 public:
  // With no bindings, only barriers and render passes are looked at, which is enough to follow layouts.
  Effects(const Objects& objects, Bindings* bindings, AccessSink sink)
      : objects_(objects), bindings_(bindings), sink_(std::move(sink)) {}

  void apply(const api::Record& command);
  // Null outside a render pass, and between the parts of a suspended one.
  const RenderPass* renderPass() const { return pass_ ? &*pass_ : nullptr; }
  // How many the present subpass renders; one without multiview, and outside a render pass.
  uint32_t views() const;

 private:
  void beginPass(const RenderPass& pass) const;
  void endPass(const RenderPass& pass) const;
  void report(Access::Kind kind, const Attachment& attachment, const How& how, bool cleared = false) const;

  const Objects& objects_;
  Bindings* bindings_;
  AccessSink sink_;
  std::optional<RenderPass> pass_;
  size_t subpass_ = 0;
};

}  // namespace vkscope::state
