// Compares an attachment with and without one draw.
#include <algorithm>
#include <cstring>

#include "replay/engine/contents_at.h"
#include "replay/engine/editor.h"
#include "replay/engine/funnel.h"
#include "replay/engine/task_list.h"

namespace vkscope::engine {
namespace {

class Share {
 public:
  Share(const TaskContext& context, const DrawShareTask& task)
      : context_(context),
        model_(context.model),
        task_(task),
        pass_(model_.tree().renderPassAround(task.draw)),
        described_(state::describeRenderPass(model_, model_.tree()[pass_ + 1].call)),
        attachment_(described_.attachments.at(task.attachment)),
        image_(*model_.findResource(attachment_.image)) {}

  uint64_t count() {
    if (described_.resumes || beginsDefined(model_, context_.table, attachment_, positionAfter(model_, pass_ + 1))) {
      compare({});
    } else {
      // What happens to be there is often last frame's picture, which is just what the draw writes. No value equals
      // both of these patterns.
      for (const Pattern pattern : {Pattern::Low, Pattern::High}) {
        compare({SetLoadOp{pass_, task_.attachment, VK_ATTACHMENT_LOAD_OP_CLEAR,
                           poisonValue(image_.image->format, pattern)}});
        if (std::find(differs_.begin(), differs_.end(), false) == differs_.end()) break;
      }
    }
    return std::count(differs_.begin(), differs_.end(), true);
  }

 private:
  void compare(const std::vector<Edit>& edits) {
    const std::vector<Bytes> with = contents(edits, false);
    const std::vector<Bytes> without = contents(edits, true);
    const size_t size = api::formatOfAspect(image_.image->format, attachment_.range.aspectMask).blockBytes;
    const size_t pixels = with.at(0).size() / size / image_.image->samples;
    differs_.resize(pixels * with.size());
    for (size_t layer = 0; layer < with.size(); ++layer) {
      if (with[layer] == without[layer]) continue;
      // One sample of every pixel comes after another.
      for (size_t texel = 0; texel < with[layer].size() / size; ++texel)
        if (std::memcmp(&with[layer][texel * size], &without[layer][texel * size], size) != 0)
          differs_[(layer * pixels) + (texel % pixels)] = true;
    }
  }

  std::vector<Bytes> contents(std::vector<Edit> edits, bool leavesOutDraw) const {
    const model::Position stop = positionAfter(model_, task_.after);
    if (edits.empty() && !leavesOutDraw) {
      context_.result.passesRun += context_.seeker.seek(image_, stop);
    } else if (edits.empty() && task_.after < model_.tree()[pass_].end) {
      Changes changes{.skipped = std::vector<bool>(task_.draw + 1)};
      changes.skipped.back() = true;
      context_.result.passesRun += context_.seeker.rerun(task_.draw, task_.after, changes);
    } else {
      if (leavesOutDraw) edits.emplace_back(Skip{task_.draw});
      context_.seeker.forget();
      context_.replayer.run({.stop = stop, .changes = applyEdits(model_, context_.table, edits, std::nullopt).changes});
    }

    const state::Subresources parts(*image_.image);
    std::vector<Bytes> layers;
    for (const size_t index : parts.indicesOf(attachment_.range)) {
      std::optional<Bytes> texels = context_.replayer.read(image_, parts.at(index));
      layers.push_back(texels ? std::move(*texels) : Bytes(parts.sizeOf(parts.at(index))));
    }
    if (layers.empty()) model_.reader().damaged("an attachment is no part of its image");
    return layers;
  }

  const TaskContext& context_;
  const model::Model& model_;
  const DrawShareTask& task_;
  const model::NodeIndex pass_;
  const state::RenderPass described_;
  const state::Attachment& attachment_;
  const model::Resource& image_;
  std::vector<bool> differs_;  // By layer, then by pixel.
};

uint64_t run(const TaskContext& context, const DrawShareTask& task) { return Share(context, task).count(); }

}  // namespace

void addDrawShareTask(Tasks& tasks) { tasks.add<DrawShareTask>(run); }

}  // namespace vkscope::engine
