// The program's commands. Each is defined beside its code, and named in the list in command_list.cpp.
#pragma once

#include "backend/cli/grammar.h"

namespace vkscope::cli {

Syntax boundsCommand();
Syntax callCommand();
Syntax captureCommand();
Syntax checkCommand();
Syntax completionsCommand();
Syntax dapCommand();
Syntax debugCommand();
Syntax devicesCommand();
Syntax diffCommand();
Syntax doctorCommand();
Syntax editCommand();
Syntax graphCommand();
Syntax manualCommand();
Syntax mcpCommand();
Syntax memoryCommand();
Syntax nanCommand();
Syntax profileCommand();
Syntax replayCommand();
Syntax saveCommand();
Syntax serveCommand();
Syntax summaryCommand();
Syntax triggerCommand();
Syntax viewCommand();
Syntax whyCommand();

}  // namespace vkscope::cli
