// `vkscope completions`: scripts for bash and zsh, written from the commands' syntax.
#include <algorithm>
#include <cstdio>

#include "backend/cli/command_list.h"
#include "backend/cli/local_backend.h"
#include "backend/cli/sessions.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "protocol/spelling.h"
#include "replay/base/joined.h"

namespace vkscope::cli {
namespace {

using Words = std::vector<std::string>;

Words namesOf(const Argument& option) {
  return option.letter.empty() ? Words{option.name} : Words{option.letter, option.name};
}

// It needs nothing of the bash-completion package.
constexpr const char* kBash = R"sh(
# $1 is the kind of value, and $2 what has been typed of it.
_vkscope_offer() {
  case $1 in
    trace)
      compopt -o filenames -o plusdirs -o default
      mapfile -t COMPREPLY < <(compgen -f -X '!*.vkscope' -- "$2")
      ;;
    file) compopt -o default ;;
    folder) compopt -o dirnames ;;
    program)
      compopt -o filenames -o default
      [[ ! $2 || $2 == */* ]] || mapfile -t COMPREPLY < <(compgen -c -f -- "$2")
      ;;
    devices | sessions) _vkscope_offer "words $("${program/#\~\//$HOME/}" completions --list "$1" 2>/dev/null | cut -d: -f1)" "$2" ;;
    words*)
      local IFS=$' \n'
      mapfile -t COMPREPLY < <(compgen -W "${1#words}" -- "$2")
      ;;
  esac
}

_vkscope() {
  local program=$1 typed=$2 line=${COMP_LINE:0:COMP_POINT} words=() word at
  COMPREPLY=()
  # bash also breaks words at = and :, so those pieces are joined again.
  for word in "${COMP_WORDS[@]:0:COMP_CWORD+1}"; do
    if [[ $line == [[:space:]]* || ${#words[@]} == 0 ]]; then words+=("$word"); else words[-1]+=$word; fi
    line=${line#"${line%%[![:space:]]*}"}
    line=${line#"$word"}
  done
  local last=$((${#words[@]} - 1))
  if ((last == 1)); then
    _vkscope_offer "words $_vkscope_commands $([[ $typed != -* ]] || echo --help --version)" "$typed"
    return
  fi

  local options='' positionals=() rest='' runs='' place=0 dashes=0 owed=0 kind=''
  local -A values=()
  _vkscope_syntax "${words[1]}"
  for ((at = 2; at < last; ++at)); do
    word=${words[at]}
    if ((owed > 0)); then
      owed=$((owed - 1))
    elif ((dashes > 0)) || [[ $word != -?* ]]; then
      place=$((place + 1))
    elif [[ $word == -- ]]; then
      dashes=$at
    elif [[ ${values[$word]-} ]]; then
      owed=${values[$word]%% *} kind=${values[$word]#* }
    fi
  done

  word=${words[last]}
  if ((owed > 0)); then
    _vkscope_offer "$kind" "$typed"
  elif [[ $runs ]] && ((dashes > 0)); then
    if ((last == dashes + 1)); then _vkscope_offer program "$typed"; else _vkscope_offer file "$typed"; fi
  elif ((dashes == 0)) && [[ $word == --*=* ]]; then
    kind=${values[${word%%=*}]-}
    _vkscope_offer "${kind#* }" "$typed"
  elif ((dashes == 0)) && [[ $word == -* || ! ${positionals[place]-$rest} ]]; then
    _vkscope_offer "words $options" "$typed"
  else
    _vkscope_offer "${positionals[place]-$rest}" "$typed"
  fi
}

complete -F _vkscope vkscope
)sh";

std::string bashKindOf(const Argument& argument) {
  switch (argument.value) {
    case Value::Trace: return "trace";
    case Value::File: return "file";
    case Value::Folder: return "folder";
    case Value::Program: return "program";
    case Value::Device: return "devices";
    case Value::Session: return "sessions";
    case Value::Word: return "words " + joined(argument.words, " ");
    case Value::Text: break;
  }
  return "text";
}

std::string bashCaseOf(const Syntax& command) {
  Words options{"--help"};
  Words values;
  Words positionals;
  std::string more = command.program ? " runs=yes" : "";
  for (const Argument& each : command.arguments) {
    if (each.isPositional()) {
      positionals.push_back(inQuotes(bashKindOf(each)));
      if (each.repeats()) more += " rest=" + positionals.back();
      continue;
    }
    options.push_back(each.name);
    if (each.isFlag()) continue;
    for (const std::string& name : namesOf(each))
      values.push_back(text("[{}]={}", name, inQuotes(text("{} {}", each.valueCount, bashKindOf(each)))));
  }
  return text("    {})\n      options={}\n      values=({})\n      positionals=({}){}\n      ;;\n", command.name(),
              inQuotes(joined(options, " ")), joined(values, " "), joined(positionals, " "), more);
}

std::string bashScript() {
  Words names;
  std::string cases;
  for (const Syntax& command : allCommands()) {
    names.push_back(command.name());
    cases += bashCaseOf(command);
  }
  return text(R"(# Written by `vkscope completions bash`.
_vkscope_commands={}

# An option's entry in `values` is how many it takes, and their kind.
_vkscope_syntax() {{
  case $1 in
{}  esac
}}
{})",
              inQuotes(joined(names, " ")), cases, kBash);
}

// For a description inside one of _arguments' specifications.
std::string zshText(std::string_view words) {
  std::string result;
  for (const char letter : words) {
    if (std::string_view("[]:\\").find(letter) != std::string_view::npos) result += '\\';
    result += letter;
  }
  return result;
}

std::string zshActionOf(const Argument& argument) {
  switch (argument.value) {
    case Value::Trace: return "_files -g \"*.vkscope(-.)\"";
    case Value::File: return "_files";
    case Value::Folder: return "_files -/";
    case Value::Program: return "{_vkscope_program}";
    case Value::Device: return "{_vkscope_list devices}";
    case Value::Session: return "{_vkscope_list sessions}";
    case Value::Word: return text("({})", joined(argument.words, " "));
    case Value::Text: break;
  }
  return " ";
}

// What is no longer offered once this option has been typed.
Words ruledOutBy(const Argument& option, const Syntax& command) {
  Words names;
  for (const Argument& other : command.arguments)
    if (&other == &option ? !option.repeats()
                          : std::ranges::count(option.excluded, other.name) > 0 ||
                                std::ranges::count(other.excluded, option.name) > 0)
      std::ranges::copy(namesOf(other), std::back_inserter(names));
  return names;
}

Words zshSpecificationsOf(const Argument& argument, const Syntax& command) {
  const char* repeats = argument.repeats() ? "*" : "";
  if (argument.isPositional()) return {text("{}:{}:{}", repeats, zshText(argument.help), zshActionOf(argument))};
  std::string values;
  for (int count = 0; !argument.isFlag() && count < argument.valueCount; ++count)
    values += text(":{}:{}", zshText(argument.valueName), zshActionOf(argument));
  const std::string ruledOut = joined(ruledOutBy(argument, command), " ");
  Words specifications;
  for (const std::string& name : namesOf(argument)) {
    const char* attached = name == argument.letter ? "+" : "=";
    specifications.push_back(text("{}{}{}{}[{}]{}", ruledOut.empty() ? "" : text("({})", ruledOut), repeats, name,
                                  argument.isFlag() ? "" : attached, zshText(argument.help), values));
  }
  return specifications;
}

std::string zshCaseOf(const Syntax& command) {
  std::string lines = text("    {})\n", command.name());
  if (command.program)
    lines += R"(      local dashes=${words[(i)--]}
      if (( dashes < CURRENT )); then
        shift $dashes words
        (( CURRENT -= dashes ))
        _normal
        return
      fi
)";
  lines += "      _arguments -S '(- *)--help[Show the options and examples]'";
  for (const Argument& each : command.arguments)
    for (const std::string& specification : zshSpecificationsOf(each, command))
      lines += " \\\n        " + inQuotes(specification);
  return lines + "\n      ;;\n";
}

std::string zshScript() {
  std::string jobs;
  std::string cases;
  for (const Syntax& command : allCommands()) {
    jobs += text("      {}\n", inQuotes(text("{}:{}", command.name(), command.job)));
    cases += zshCaseOf(command);
  }
  return text(R"sh(#compdef vkscope
# Written by `vkscope completions zsh`.

_vkscope_list() {{
  local -a found=(${{(f)"$(${{(Q)program/#\~\//$HOME/}} completions --list $1 2>/dev/null)"}})
  _describe -t $1 $1 found
}}

_vkscope_program() {{
  _alternative 'commands:program:_command_names -e' 'files:file:_files'
}}

_vkscope() {{
  local program=$words[1] curcontext=$curcontext
  if (( CURRENT == 2 )); then
    local -a offered=(
{}    )
    [[ $PREFIX != -* ]] || offered=('--help:List the commands' '--version:Print the version')
    _describe -t commands command offered
    return
  fi
  shift words
  (( CURRENT-- ))
  curcontext=${{curcontext%:*:*}}:vkscope-$words[1]:
  case $words[1] in
{}    *) return 1 ;;
  esac
}}

# It is either loaded from $fpath at the first Tab, or sourced.
if [[ $funcstack[1] == _vkscope && $zsh_eval_context[-1] == loadautofunc ]]; then
  _vkscope "$@"
else
  compdef _vkscope vkscope
fi
)sh",
              jobs, cases);
}

[[noreturn]] void refuse(const char* what, const std::string& word, const std::vector<std::string_view>& valid) {
  fail(ErrorCode::InvalidParams, "{} cannot be \"{}\"{}", what, word, protocol::suggestion(word, valid));
}

int list(const std::string& kind) {
  const Terminal out(stdout);
  if (kind == "sessions") {
    for (const std::string& name : sessionNames()) out.line({name});
  } else if (kind == "devices") {
    for (const protocol::Device& device : LocalBackend().call<protocol::ListDevices>({}).devices)
      out.line({text("{}:{}", device.id, device.name)});
  } else {
    refuse("--list", kind, {"devices", "sessions"});
  }
  return kFine;
}

int printScript(const std::optional<std::string>& shell) {
  if (!shell) fail(ErrorCode::InvalidParams, "name the shell: vkscope completions bash, or zsh");
  if (shell != "bash" && shell != "zsh") refuse("SHELL", *shell, {"bash", "zsh"});
  std::fputs((shell == "bash" ? bashScript() : zshScript()).c_str(), stdout);
  return kFine;
}

}  // namespace

Syntax completionsCommand() {
  Syntax command("completions SHELL", "Print the script that lets a shell complete these commands",
                 R"(An installation has both already, in share/bash-completion and share/zsh.

Examples:
  source <(vkscope completions bash)    # in ~/.bashrc
  source <(vkscope completions zsh)     # in ~/.zshrc, after compinit)");
  auto& shell = command.keep<std::optional<std::string>>();
  auto& kind = command.keep<std::optional<std::string>>();
  command.positional("SHELL", shell, "bash or zsh").oneOf({"bash", "zsh"});
  command.option("--list", "KIND", kind, "Print the devices or the sessions instead, as the scripts do")
      .oneOf({"devices", "sessions"});
  command.startsBackend = false;
  command.run = [&shell, &kind] { return kind ? list(*kind) : printScript(shell); };
  return command;
}

}  // namespace vkscope::cli
