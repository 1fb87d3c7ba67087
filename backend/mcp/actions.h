// The actions that take more than one plain call of a method. Each is the `run` of a line in the table of tools.
#pragma once

#include "backend/mcp/tools.h"

namespace vkscope::mcp {

Json captureProgram(Call& call);
Json openTrace(Call& call);
Json browseTree(Call& call);
Json describeItem(Call& call);
Json readBuffer(Call& call);
Json readVertices(Call& call);
Json readSource(Call& call);
Json showImage(Call& call);
Json listInsights(Call& call);
Json debugShader(Call& call);
Json tellHistory(Call& call);
Json tryEdit(Call& call);
Json compareOutput(Call& call);
Json saveResource(Call& call);
Json giveMore(Call& call);

}  // namespace vkscope::mcp
