// Every task that the worker can run. Each function is defined in the file that runs its tasks.
#pragma once

#include <array>

#include "replay/engine/task_runner.h"

namespace vkscope::engine {

void addBufferReadTask(Tasks& tasks);
void addComparingTasks(Tasks& tasks);
void addDrawShareTask(Tasks& tasks);
void addFaultTask(Tasks& tasks);
void addFunnelTask(Tasks& tasks);
void addGatherTask(Tasks& tasks);
void addGeometryTask(Tasks& tasks);
void addOverlayTask(Tasks& tasks);
void addPixelHistoryTask(Tasks& tasks);
void addSamplerTask(Tasks& tasks);
void addShaderLacksTask(Tasks& tasks);
void addStepTasks(Tasks& tasks);
void addTexelTasks(Tasks& tasks);
void addThreadTask(Tasks& tasks);
void addTouchTask(Tasks& tasks);
void addWholeRunTask(Tasks& tasks);

inline constexpr std::array kTaskList{
    addBufferReadTask, addComparingTasks, addDrawShareTask,    addFaultTask,    addFunnelTask,      addGatherTask,
    addGeometryTask,   addOverlayTask,    addPixelHistoryTask, addSamplerTask,  addShaderLacksTask, addStepTasks,
    addTexelTasks,     addThreadTask,     addTouchTask,        addWholeRunTask,
};

}  // namespace vkscope::engine
