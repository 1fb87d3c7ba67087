// Where a trace may go. A refused output is refused before the program runs, or its mark would be in the folder.
#include <sys/stat.h>
#include <unistd.h>

#include "tests/replay/launch/attempt.h"

namespace vkscope::launch {
namespace {

namespace fs = std::filesystem;

// Root may write anywhere, so for a while it becomes nobody.
class OrdinaryUser {
 public:
  OrdinaryUser() {
    if (wasRoot_) REQUIRE(setresuid(kNobody, kNobody, 0) == 0);
  }
  ~OrdinaryUser() {
    if (wasRoot_ && setresuid(0, 0, 0) != 0) abort();
  }

 private:
  static constexpr uid_t kNobody = 65534;
  bool wasRoot_ = geteuid() == 0;
};

TEST_CASE_FIXTURE(Attempt, "an output that cannot be a file is refused") {
  REQUIRE(mkfifo((folder / "pipe").c_str(), 0600) == 0);
  fs::create_symlink("loop", folder / "loop");
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "name is empty"},
      {folder / "missing/a.vkscope", "there is no folder " + folder / "missing"},
      {folder / "missing/", "there is no folder"},
      {earlier + "/a.vkscope", "there is no folder"},
      {folder.path(), "it is a directory"},
      {folder / "pipe", "not a regular file"},
      {folder / "loop", "symbolic links"},
      {folder / std::string(300, 'a'), "too long"},
  };
  for (const auto& [path, cause] : cases) {
    output = path;
    CHECK_SAYS(failure({"touch", folder / "mark"}), cause);
  }
}

TEST_CASE_FIXTURE(Attempt, "a file or folder that may not be written is refused") {
  chmod(earlier.c_str(), 0444);
  chmod(folder.path().c_str(), 0777);
  fs::create_directory(folder / "locked");
  chmod((folder / "locked").c_str(), 0555);
  const OrdinaryUser user;
  for (const std::string& path : {earlier, folder / "locked/a.vkscope"}) {
    output = path;
    CHECK_SAYS(failure({"touch", folder / "mark"}), "cannot write " + path + ": Permission denied");
  }
}

TEST_CASE_FIXTURE(Attempt, "the program and its inputs are not overwritten") {
  chmod(earlier.c_str(), 0755);
  CHECK_SAYS(failure({folder / "./out.vkscope"}), "the program itself");
  CHECK_SAYS(failure({"sh", earlier}), "one of the program's arguments");

  const std::string path = environmentVariable("PATH").value_or("");
  setenv("PATH", (path + ":" + folder.path()).c_str(), 1);
  CHECK_SAYS(failure({"out.vkscope"}), "the program itself");
  setenv("PATH", path.c_str(), 1);
}

TEST_CASE_FIXTURE(Attempt, "a link is followed, whether or not its file exists") {
  for (const char* name : {"out.vkscope", "new.vkscope"}) {
    output = folder / text("link to {}", name);
    fs::create_symlink(name, output);
    capture(subject({"device", "submit"}));
    CHECK(fs::is_symlink(output));
    CHECK(countsIn(folder / name).submits == 1);
  }
}

TEST_CASE_FIXTURE(Attempt, "a relative output stays where the user was when the program changes folder") {
  const fs::path before = fs::current_path();
  fs::current_path(folder.path());
  output = "here.vkscope";
  const Result result = capture({"sh", "-c", R"(cd / && exec "$0" device submit)", built("launch_subject")});
  fs::current_path(before);
  CHECK(result.traces == Words{"here.vkscope"});
  CHECK(countsIn(folder / "here.vkscope").submits == 1);
}

TEST_CASE_FIXTURE(Attempt, "a trace that cannot be moved into place is not lost") {
  output = folder / "taken";
  std::string message;
  try {
    capture({"sh", "-c", R"(mkdir "$1" && exec "$0" device submit)", built("launch_subject"), output});
  } catch (const Error& error) {
    message = error.what();
  }
  const std::string lead = "The trace is at ";
  REQUIRE(message.find(lead) != std::string::npos);
  CHECK(countsIn(message.substr(message.find(lead) + lead.size())).submits == 1);
}

}  // namespace
}  // namespace vkscope::launch
