#include "backend/debug/line_editor.h"

#include <histedit.h>
#include <poll.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cwchar>
#include <filesystem>

#include "backend/cli/interrupt.h"
#include "backend/cli/terminal.h"
#include "backend/cli/wording.h"
#include "backend/debug/words.h"
#include "replay/base/process.h"
#include "replay/base/text.h"

namespace vkscope::debug {
namespace {

constexpr int kHistoryLines = 1000;
constexpr int kKeyPatienceMs = 100;
constexpr size_t kMostChoices = 60;

std::atomic<bool> resized = false;
std::atomic<bool> resumed = false;

// Empty when there is nowhere to keep it.
std::string findHistoryFile() {
  std::filesystem::path folder = environmentVariable("XDG_STATE_HOME").value_or("");
  if (const auto home = environmentVariable("HOME"); home && !folder.is_absolute()) folder = *home + "/.local/state";
  if (!folder.is_absolute()) return "";
  std::error_code ignored;
  std::filesystem::create_directories(folder / "vkscope", ignored);
  return folder / "vkscope/history";
}

void printChoices(const std::vector<std::string>& choices) {
  const cli::Terminal out(stdout);
  const size_t shown = std::min(choices.size(), kMostChoices);
  size_t widest = 0;
  for (size_t i = 0; i < shown; ++i) widest = std::max(widest, cli::lettersIn(choices[i]));
  const size_t columns = std::max<size_t>(1, out.columns() / (widest + 2));
  std::vector<cli::Row> rows((shown + columns - 1) / columns);
  for (size_t i = 0; i < shown; ++i) rows[i / columns].emplace_back(choices[i]);
  out.line();
  out.table(std::string(columns, 'l'), rows);
  if (shown < choices.size())
    out.line({{text("  and {} more; type more of the word", choices.size() - shown), cli::Style::Faint}});
}

}  // namespace

LineEditor& LineEditor::of(editline* editor) {
  void* self = nullptr;
  el_get(editor, EL_CLIENTDATA, &self);
  return *static_cast<LineEditor*>(self);
}

LineEditor::LineEditor(Link& link, Completer completer)
    : link_(link),
      completer_(std::move(completer)),
      editor_(el_init("vkscope", stdin, stdout, stderr)),
      history_(history_init()),
      historyFile_(findHistoryFile()) {
  HistEvent event{};
  history(history_, &event, H_SETSIZE, kHistoryLines);
  history(history_, &event, H_SETUNIQUE, 1);
  if (!historyFile_.empty()) history(history_, &event, H_LOAD, historyFile_.c_str());

  el_set(editor_, EL_CLIENTDATA, this);
  el_set(editor_, EL_EDITOR, "emacs");
  el_set(editor_, EL_HIST, history, history_);
  el_set(editor_, EL_PROMPT, +[](editline* editor) { return of(editor).prompt_.data(); });
  el_set(editor_, EL_GETCFN, +[](editline* editor, wchar_t* letter) { return of(editor).readLetter(*letter); });
  el_set(
      editor_, EL_ADDFN, "complete", "Complete the word", +[](editline* editor, int) { return of(editor).complete(); });
  // Beside libedit's own, the keys that shells have taught.
  for (const auto& [key, action] : {std::pair{"^I", "complete"}, std::pair{"^R", "em-inc-search-prev"},
                                    std::pair{"^W", "ed-delete-prev-word"}, std::pair{"\\e[3~", "ed-delete-next-char"},
                                    std::pair{"\\e[1;5C", "em-next-word"}, std::pair{"\\e[1;5D", "ed-prev-word"}})
    el_set(editor_, EL_BIND, key, action, nullptr);
  el_source(editor_, nullptr);
  // libedit's own handlers would send each signal on to the whole process group.
  std::signal(SIGWINCH, [](int) { resized = true; });
  std::signal(SIGCONT, [](int) { resumed = true; });
}

LineEditor::~LineEditor() {
  el_end(editor_);
  history_end(history_);
}

std::optional<std::string> LineEditor::read(const std::string& prompt) {
  prompt_ = cli::printable(prompt);
  abandoned_ = false;
  resumed = false;
  takeCtrlC();
  std::fflush(stdout);
  int length = 0;
  const char* const typed = el_gets(editor_, &length);
  if (abandoned_ || !typed) {
    cli::Terminal(stdout).line({abandoned_ ? "^C" : ""});
    return abandoned_ ? std::optional("") : std::nullopt;
  }
  std::string line = typed;
  line.erase(line.find_last_not_of(" \n") + 1);
  if (!line.empty()) {
    HistEvent event{};
    history(history_, &event, H_ENTER, line.c_str());
    if (!historyFile_.empty()) history(history_, &event, H_SAVE, historyFile_.c_str());
  }
  return line;
}

// As libedit's own: 1 for a letter, 0 at the end and -1 to give the line up.
int LineEditor::readLetter(wchar_t& letter) {
  for (std::mbstate_t state{};;) {
    if (cli::interrupted()) return 0;
    abandoned_ = abandoned_ || takeCtrlC();
    if (abandoned_) return -1;
    if (resized.exchange(false)) el_resize(editor_);
    if (resumed.exchange(false)) {
      for (const int editing : {0, 1}) el_set(editor_, EL_PREP_TERM, editing);
      el_set(editor_, EL_REFRESH);
    }
    std::array<pollfd, 2> inputs{{{STDIN_FILENO, POLLIN, 0}, {link_.descriptor(), POLLIN, 0}}};
    if (poll(inputs.data(), inputs.size(), kKeyPatienceMs) <= 0) continue;
    if (inputs[1].revents) link_.listen();
    if (!inputs[0].revents) continue;
    char byte = 0;
    if (::read(STDIN_FILENO, &byte, 1) != 1) return 0;
    const size_t length = std::mbrtowc(&letter, &byte, 1, &state);
    if (length <= 1) return 1;
    if (length == static_cast<size_t>(-1)) state = {};
  }
}

unsigned char LineEditor::complete() {
  const LineInfo* const info = el_line(editor_);
  const std::string before(info->buffer, info->cursor);
  Split line = split(before);
  std::string typed;
  if (line.endsInWord) {
    typed = line.words.back();
    line.words.pop_back();
  }
  std::vector<std::string> choices;
  try {
    choices = completer_(line.words, typed);
  } catch (const std::exception&) {
    return CC_ERROR;
  }
  // libedit would show what a program named as it is.
  std::erase_if(choices,
                [&](const std::string& each) { return !each.starts_with(typed) || cli::printable(each) != each; });
  std::ranges::sort(choices);
  choices.erase(std::ranges::unique(choices).begin(), choices.end());
  if (choices.empty()) return CC_ERROR;

  const std::string& first = choices.front();
  auto shared = static_cast<size_t>(std::ranges::mismatch(first, choices.back()).in1 - first.begin());
  while (shared < first.size() && (first[shared] & 0xc0) == 0x80) --shared;
  if (choices.size() > 1 && shared <= typed.size()) {
    printChoices(choices);
    return CC_REDISPLAY;
  }
  std::string word = quoted(first.substr(0, shared));
  const bool isWhole = choices.size() == 1 && !first.ends_with('/');
  if (!isWhole && word.starts_with('"')) word.pop_back();
  if (line.endsInWord) el_deletestr(editor_, static_cast<int>(cli::lettersIn(before.substr(line.lastStart))));
  return el_insertstr(editor_, (word + (isWhole ? " " : "")).c_str()) == 0 ? CC_REFRESH : CC_ERROR;
}

}  // namespace vkscope::debug
