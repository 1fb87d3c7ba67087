// `vkscope manual`: the man page, written from the commands' syntax.
#include <cstdio>
#include <sstream>

#include "backend/cli/command_list.h"
#include "replay/base/text.h"

namespace vkscope::cli {
namespace {

// roff would turn quotes and hyphens into typographic ones, which a shell does not take.
std::string escaped(std::string_view words) {
  std::string roff;
  for (const char letter : words) switch (letter) {
      case '\\': roff += "\\e"; break;
      case '-': roff += "\\-"; break;
      case '\'': roff += "\\(aq"; break;
      case '"': roff += "\\(dq"; break;
      case '`': roff += "\\(ga"; break;
      case '^': roff += "\\(ha"; break;
      case '~': roff += "\\(ti"; break;
      default: roff += letter;
    }
  return roff;
}

// A line of text, in which `quoted` words are bold.
std::string prose(const std::string& line) {
  std::string roff = "\\&";
  std::istringstream pieces(line);
  bool bold = false;
  for (std::string piece; std::getline(pieces, piece, '`'); bold = !bold)
    roff += bold ? text("\\fB{}\\fR", escaped(piece)) : escaped(piece);
  return roff + "\n";
}

std::string usageOf(const Syntax& command) {
  return text("\\fBvkscope {}\\fR{}\n", escaped(command.name()), escaped(command.usage.substr(command.name().size())));
}

std::string entryOf(const Argument& argument) {
  std::string tag = argument.letter.empty() ? "" : text("\\fB{}\\fR, ", escaped(argument.letter));
  tag += text("\\f{}{}\\fR", argument.isPositional() ? 'I' : 'B', escaped(argument.name));
  if (!argument.valueName.empty()) tag += text(" \\fI{}\\fR", escaped(argument.valueName));
  return text(".TP\n{}\n{}", tag, prose(argument.help));
}

std::string footerOf(const Syntax& command) {
  std::string roff = ".PP\n";
  std::istringstream lines(command.footer);
  bool inExample = false;
  for (std::string line; std::getline(lines, line);) {
    const bool example = line.starts_with("  ");
    if (example != inExample) roff += example ? ".RS 2\n.nf\n" : ".fi\n.RE\n";
    inExample = example;
    if (example)
      roff += text("\\&{}\n", escaped(line.substr(2)));
    else
      roff += line.empty() ? ".PP\n" : prose(line);
  }
  return roff + (inExample ? ".fi\n.RE\n" : "");
}

constexpr const char* kEnding = R"(.SH EXIT STATUS
.TP
.B 0
All is fine.
.TP
.B 1
The command found something, such as a mismatch or a broken budget.
.TP
.B 2
The command could not do its job.
.SH ENVIRONMENT
.TP
.B NO_COLOR
Turns colour off.
.TP
.B VK_DRIVER_FILES
The Vulkan drivers to replay on, in place of the system's.
.TP
.BR VKSCOPE_CHECKPOINT_BUDGET ", " VKSCOPE_THUMBNAIL_BUDGET
Sizes, as the options of those names take them.
.TP
.B VKSCOPE_NO_PLUGINS
When it is set, the plugins of the user's configuration do not start.
.TP
.B XDG_CONFIG_HOME
Its file \fIvkscope/plugins.json\fR lists the user's plugins.
Without it that file is in \fI~/.config\fR.
.TP
.B XDG_RUNTIME_DIR
Its folder \fIvkscope\fR has the sockets of named sessions and backends.
Without it they are in \fI/tmp/vkscope\-UID\fR.
.SH SEE ALSO
.BR vulkaninfo (1),
and the pages in the folder \fIdocs\fR of vkscope's source.
)";

std::string manual() {
  const Syntax program = programSyntax();
  const std::vector<Syntax> commands = allCommands();
  // man reads the encoding from the first line. Hyphenation would split options and commands.
  std::string roff =
      text(".\\\" -*- coding: UTF-8 -*-\n.TH VKSCOPE 1 \"\" \"vkscope {}\"\n.nr HY 0\n.nh\n.ds AD l\n.ad l\n",
           programVersion());
  roff += text(".SH NAME\nvkscope \\- {}\n.SH SYNOPSIS\n.nf\n", escaped(program.job));
  for (const Syntax& command : commands) roff += usageOf(command);
  roff += "\\fBvkscope \\-\\-version\\fR\n.fi\n.SH DESCRIPTION\n" + prose("`vkscope` has a command for each job:");
  for (const Syntax& command : commands) roff += text(".TP 14\n.B {}\n{}", escaped(command.name()), prose(command.job));
  roff += footerOf(program) + ".SH COMMANDS\n";
  for (const Syntax& command : commands) {
    roff += text(".SS {}{}", usageOf(command), prose(command.job + "."));
    for (const Argument& argument : command.arguments) roff += entryOf(argument);
    roff += footerOf(command);
  }
  return roff + kEnding;
}

}  // namespace

Syntax manualCommand() {
  Syntax command("manual", "Print the man page's source", R"(An installation has it already, for `man vkscope`.

Examples:
  vkscope manual | man -l -)");
  command.startsBackend = false;
  command.run = [] {
    std::fputs(manual().c_str(), stdout);
    return kFine;
  };
  return command;
}

}  // namespace vkscope::cli
