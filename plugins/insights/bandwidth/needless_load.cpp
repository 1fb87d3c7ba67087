#include <algorithm>

#include "plugins/insights/bandwidth/draw_states.h"
#include "plugins/insights/bandwidth/image_history.h"
#include "plugins/insights/bandwidth/render_passes.h"
#include "replay/model/shader_stages.h"

namespace vkscope::plugins::insights {
namespace {

enum class Reason : uint8_t { None, Undefined, Resolved, DrawnOver };

struct Load {
  Reason reason = Reason::None;
  bool replaced = false;  // Some of what follows in the pass may well write every pixel.
};

// A triangle or a quad, which is how programs fill a target.
bool isFewVertices(const api::Record& command) {
  const auto few = [](uint32_t vertices, uint32_t instances) {
    return vertices >= 3 && vertices <= 6 && instances == 1;
  };
  if (const auto* draw = command.get<api::CmdDraw>()) return few(draw->vertexCount, draw->instanceCount);
  if (const auto* draw = command.get<api::CmdDrawIndexed>()) return few(draw->indexCount, draw->instanceCount);
  if (const auto* draw = command.get<api::CmdDrawMultiEXT>(); draw && draw->drawCount == 1 && draw->pVertexInfo)
    return few(draw->pVertexInfo->vertexCount, draw->instanceCount);
  const auto* draw = command.get<api::CmdDrawMultiIndexedEXT>();
  return draw && draw->drawCount == 1 && draw->pIndexInfo && few(draw->pIndexInfo->indexCount, draw->instanceCount);
}

bool mayDiscard(const Model& model, Id shader) {
  for (const model::ShaderStage& stage : model::stagesOf(model, {shader})) {
    if (stage.stage != VK_SHADER_STAGE_FRAGMENT_BIT) continue;
    const std::optional<spirv::Module> module = spirv::Module::parse(stage.code);
    return !module || std::ranges::any_of(module->functions, [](const spirv::Instruction& each) {
      return each.op == SpvOpKill || each.op == SpvOpTerminateInvocation || each.op == SpvOpDemoteToHelperInvocationEXT;
    });
  }
  return false;
}

class LoadJudge {
 public:
  explicit LoadJudge(const Analysis& analysis) : analysis_(analysis), model_(analysis.model()) {}

  Load loadOf(const PassInstance& pass, uint32_t index, bool alone) {
    const state::Attachment& attachment = pass.attachments[index];
    if (isOnlyResolvedTo(pass, index)) return {Reason::Resolved, true};
    const bool drawnOver = mayBeDrawnOver(pass, index);
    if (isUndefined(pass, attachment) && !(alone && isFirstUse(analysis_, attachment.image, pass.node)))
      return {Reason::Undefined, drawnOver};
    return {drawnOver ? Reason::DrawnOver : Reason::None, drawnOver};
  }

 private:
  bool isUndefined(const PassInstance& pass, const state::Attachment& attachment) const {
    if (!isPrivateImage(analysis_, attachment.image)) return false;
    if (attachment.initialLayout == VK_IMAGE_LAYOUT_UNDEFINED) return true;
    const ImagePart part{attachment.image, attachment.range};
    const model::PlacedAccess* last = changeBefore(analysis_, part, pass.begin);
    return last && !last->writes() && last->how.whole && coversPart(model_, *last, part);
  }

  static bool isOnlyResolvedTo(const PassInstance& pass, uint32_t index) {
    const state::Subpass& first = pass.subpasses[pass.attachments[index].firstSubpass.value_or(0)];
    return std::ranges::count(first.resolves, state::Subpass::Slot{index}) > 0;
  }

  // Only a replay can tell whether the draw reaches every pixel. What would make that depend on the frame's data, or
  // on what was there, is ruled out here.
  bool mayBeDrawnOver(const PassInstance& pass, uint32_t index) {
    if (pass.opening.size() != 1 || !isFewVertices(model_.tree()[pass.opening[0]].call)) return false;
    const state::Subpass& subpass = pass.subpasses[0];
    const DrawState draw = analysis_.derived<DrawStates>().at(pass.opening[0]);
    if ((subpass.depth && draw.testsDepth) || (subpass.stencil && draw.testsStencil)) return false;
    const auto slot = std::ranges::find(subpass.colors, state::Subpass::Slot{index}) - subpass.colors.begin();
    const bool isOpaqueColor =
        slot < std::min<ptrdiff_t>(std::ssize(subpass.colors), 32) && !(draw.blended >> slot & 1);
    if (!isOpaqueColor && !(subpass.depth == index && draw.writesDepth)) return false;
    const auto [known, isNew] = discards_.try_emplace(draw.shader);
    if (isNew) known->second = mayDiscard(model_, draw.shader);
    return !known->second;
  }

  const Analysis& analysis_;
  const Model& model_;
  std::unordered_map<Id, bool> discards_;
};

Finding findingOf(const Model& model, const PassInstance& pass, const AttachmentGroup& group, const Load& load) {
  Finding finding{.node = pass.node, .resource = group.image, .savedBytes = group.bytes, .estimated = true};
  if (load.reason == Reason::Undefined) {
    finding.key = "undefined";
    finding.message = text("{} loads {}, whose contents are undefined.", thePass(model, pass.node), group.words);
  } else if (load.reason == Reason::Resolved) {
    finding.key = "resolved";
    finding.message = text("{} loads {}, which its resolve wholly overwrites.", thePass(model, pass.node), group.words);
  } else {
    finding.key = "drawn over";
    finding.message = text("{} loads {}, which its draws wholly overwrite.", thePass(model, pass.node), group.words);
    finding.relatedNodes = pass.opening;
    finding.candidate = true;
  }
  // Where undefined texels stay in what is stored, poison differs from them whether or not the fix is right.
  if (load.replaced || pass.attachments[group.indices[0]].storeOp == VK_ATTACHMENT_STORE_OP_DONT_CARE)
    for (const uint32_t index : group.indices) finding.fix.emplace_back(engine::SetLoadOp{pass.node, index});
  return finding;
}

// A pass that begins with a clear command, or does nothing, is another rule's.
bool isJudged(const Model& model, const PassInstance& pass, const state::Attachment& attachment) {
  const bool clearsFirst = !pass.opening.empty() && model.tree()[pass.opening[0]].kind != model::NodeKind::Draw;
  return attachment.loadOp == VK_ATTACHMENT_LOAD_OP_LOAD && attachment.written &&
         (attachment.resolved || (pass.acts && !clearsFirst));
}

void checkNeedlessLoad(const Analysis& analysis, Findings& findings) {
  const Model& model = analysis.model();
  const auto& passes = analysis.derived<RenderPasses>();
  LoadJudge judge(analysis);
  std::vector<bool> needed(passes.siteSizes().size());
  std::vector<bool> doubted(needed.size());
  std::vector<std::vector<Load>> loads;
  for (const PassInstance& pass : passes.all()) {
    std::vector<Load>& own = loads.emplace_back(pass.attachments.size());
    for (uint32_t index = 0; index < own.size(); ++index) {
      if (!isJudged(model, pass, pass.attachments[index])) continue;
      const uint32_t site = pass.sites[index];
      own[index] = judge.loadOf(pass, index, passes.siteSizes()[site] == 1);
      if (own[index].reason == Reason::DrawnOver) doubted[site] = true;
      if (own[index].reason == Reason::None) needed[site] = true;
    }
  }

  auto own = loads.begin();
  for (const PassInstance& pass : passes.all()) {
    std::vector<Load>& load = *own++;
    std::map<Reason, std::vector<uint32_t>> byReason;
    for (uint32_t index = 0; index < load.size(); ++index) {
      if (load[index].reason == Reason::None || needed[pass.sites[index]]) continue;
      // A target is undefined in its first frame, but that is not why the site's load is needless.
      if (doubted[pass.sites[index]]) load[index].reason = load[index].replaced ? Reason::DrawnOver : Reason::None;
      if (load[index].reason != Reason::None) byReason[load[index].reason].push_back(index);
    }
    for (const auto& [reason, indices] : byReason) {
      for (const AttachmentGroup& group : groupsOf(model, pass, indices)) {
        Finding finding = findingOf(analysis.model(), pass, group, load[group.indices[0]]);
        // Where depth and stencil are packed in one texel, it is loaded for the sake of either.
        const auto loaded = std::ranges::count_if(pass.attachments, [&](const state::Attachment& each) {
          return each.image == group.image && each.range.aspectMask != VK_IMAGE_ASPECT_COLOR_BIT &&
                 each.loadOp == VK_ATTACHMENT_LOAD_OP_LOAD;
        });
        if (loaded > std::ssize(group.indices)) finding.severity = Severity::Note;
        findings.add(std::move(finding));
      }
    }
  }
}

}  // namespace

extern const Rule kNeedlessLoad{
    .id = "needless-load",
    .category = Category::Bandwidth,
    .gpus = Gpus::Tiled,
    .problem =
        "An attachment is loaded, though its contents are undefined or the pass wholly overwrites them. Only a replay "
        "can tell that opaque draws cover every pixel, so those findings are shown only once they are proved.",
    .advice = "Use VK_ATTACHMENT_LOAD_OP_DONT_CARE if the pass writes every pixel, else VK_ATTACHMENT_LOAD_OP_CLEAR.",
    .proof = "The load op becomes DONT_CARE, and the render area is poisoned before the pass.",
    .check = checkNeedlessLoad,
};

}  // namespace vkscope::plugins::insights
