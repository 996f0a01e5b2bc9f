#include "engine/deliver/git.h"

#include "engine/run_fixture.h"
#include "util/base/parallel.h"

namespace opsmith::test {
namespace {

class ArchiveRepository : public RunTest {
 protected:
  std::string commit(const std::string& folder, const FileTree& files) const {
    return opsmith::git().commit_folder(
        path("repo"), [&](const Git::CommittedFile& /*committed*/) { return folder; }, files, "archive " + folder);
  }
};

TEST_F(ArchiveRepository, ReplacesItsOwnFolderAndNoSimilarOne) {
  commit("norm_v2", {{"k.cpp", "other"}});
  commit("norm", {{"old.cpp", "1"}, {"k.cpp", "1"}});
  const std::string last = commit("norm", {{"k.cpp", "2"}});
  EXPECT_EQ(git("repo", {"ls-tree", "-r", "--name-only", "HEAD"}), "norm/k.cpp\nnorm_v2/k.cpp");
  EXPECT_EQ(git("repo", {"status", "--porcelain"}), "");
  EXPECT_EQ(text("repo/norm/k.cpp"), "2");
  EXPECT_EQ(commit("norm", {{"k.cpp", "2"}}), last);
}

TEST_F(ArchiveRepository, LeavesTheUsersWorkAlone) {
  commit("norm", {{"k.cpp", "1"}});
  write("repo/staged.txt", "mine");
  git("repo", {"add", "staged.txt"});
  write("repo/loose.txt", "mine");
  commit("norm", {{"k.cpp", "2"}});
  EXPECT_EQ(git("repo", {"status", "--porcelain"}), "A  staged.txt\n?? loose.txt");

  write("repo/norm/k.cpp", "my edit");
  EXPECT_THROW(commit("norm", {{"k.cpp", "3"}}), SurroundingsError);
  EXPECT_EQ(text("repo/norm/k.cpp"), "my edit");
}

TEST_F(ArchiveRepository, ParallelRunsEachGetTheirCommit) {
  parallel_for(6, 6, [&](size_t index) { commit("op" + std::to_string(index), {{"k.cpp", "1"}}); });
  EXPECT_EQ(git("repo", {"rev-list", "--count", "HEAD"}), "6");
  EXPECT_EQ(split(git("repo", {"ls-files"}), '\n').size(), 6U);
  EXPECT_EQ(git("repo", {"status", "--porcelain"}), "");
}

TEST_F(ArchiveRepository, FinishesWhatAKilledWriterLeft) {
  commit("norm", {{"k.cpp", "1"}});
  write("repo/norm/k.cpp", "half");
  write("repo/.git/index.lock", "");
  write("repo/.git/opsmith-unfinished", "norm");
  commit("other", {{"k.cpp", "1"}});
  EXPECT_EQ(text("repo/norm/k.cpp"), "1");
  EXPECT_EQ(git("repo", {"status", "--porcelain"}), "");
}

TEST_F(ArchiveRepository, MendsAnIndexThatAKillLeftBehindItsFiles) {
  commit("norm", {{"k.cpp", "1"}, {"old.h", "1"}});
  commit("norm", {{"k.cpp", "2"}});
  git("repo", {"reset", "-q", "HEAD~", "--", "norm"});
  write("repo/.git/opsmith-unfinished", "norm");
  commit("norm", {{"k.cpp", "2"}});
  EXPECT_EQ(git("repo", {"status", "--porcelain"}), "");
}

TEST_F(ArchiveRepository, MayBeBare) {
  git("", {"init", "-q", "--bare", "repo"});
  const std::string made = commit("norm", {{"k.cpp", "1"}});
  EXPECT_EQ(git("repo", {"rev-parse", "HEAD"}), made);
}

}  // namespace
}  // namespace opsmith::test
