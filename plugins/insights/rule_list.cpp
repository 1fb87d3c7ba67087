#include "plugins/insights/rule_list.h"

namespace vkscope::plugins::insights {

// memory/
extern const Rule kUnusedResource;
extern const Rule kDuplicateContents;
extern const Rule kCouldBeTransient;
extern const Rule kCouldAlias;
extern const Rule kNotDeviceLocal;
extern const Rule kMostlyEmptyAllocation;
extern const Rule kTinyAllocations;
extern const Rule kUncompressedTexture;

// bandwidth/
extern const Rule kUnreadStore;
extern const Rule kNeedlessLoad;
extern const Rule kMergeablePasses;
extern const Rule kClearCouldBeLoadOp;
extern const Rule kMultisampledStore;
extern const Rule kResolveCouldBeAttachment;
extern const Rule kUnusedUsage;
extern const Rule kMissingMips;

// performance/
extern const Rule kDeadPass;
extern const Rule kInvisibleDraw;
extern const Rule kNeedlessBarrier;
extern const Rule kWideBarrier;
extern const Rule kCreatedInFrame;
extern const Rule kTinySubmits;
extern const Rule kIdleInFrame;
extern const Rule kHeavyOverdraw;
extern const Rule kDominantLine;
extern const Rule kRegisterSpills;

// api_usage/
extern const Rule kRedundantBind;
extern const Rule kUnusedBind;
extern const Rule kEmptyPass;
extern const Rule kEmptyCommandBuffer;
extern const Rule kMissingBarrier;
extern const Rule kUndefinedRead;
extern const Rule kNonFinitePosition;
extern const Rule kValidation;

std::vector<const Rule*> builtInRules() {
  return {
      // Memory
      &kUnusedResource,
      &kDuplicateContents,
      &kCouldBeTransient,
      &kCouldAlias,
      &kNotDeviceLocal,
      &kMostlyEmptyAllocation,
      &kTinyAllocations,
      &kUncompressedTexture,

      // Bandwidth
      &kUnreadStore,
      &kNeedlessLoad,
      &kMergeablePasses,
      &kClearCouldBeLoadOp,
      &kMultisampledStore,
      &kResolveCouldBeAttachment,
      &kUnusedUsage,
      &kMissingMips,

      // Performance
      &kDeadPass,
      &kInvisibleDraw,
      &kNeedlessBarrier,
      &kWideBarrier,
      &kCreatedInFrame,
      &kTinySubmits,
      &kIdleInFrame,
      &kHeavyOverdraw,
      &kDominantLine,
      &kRegisterSpills,

      // API usage
      &kRedundantBind,
      &kUnusedBind,
      &kEmptyPass,
      &kEmptyCommandBuffer,
      &kMissingBarrier,
      &kUndefinedRead,
      &kNonFinitePosition,
      &kValidation,
  };
}

}  // namespace vkscope::plugins::insights
