#include "measure/cache/cache.h"

#include <fstream>

#include "support/testing.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

/// Makes the test's own folder this process's cache.
class Cache : public FolderTest {
 protected:
  void SetUp() override { setenv("OPSMITH_CACHE", path().c_str(), 1); }
  void TearDown() override { setenv("OPSMITH_CACHE", before_.c_str(), 1); }

 private:
  std::string before_ = environment_variable("OPSMITH_CACHE").value_or("");
};

TEST_F(Cache, AnEntryWithAnyDamageIsMadeAgain) {
  const CacheEntry entry("kind", {"key"});
  const auto content = [&] { return std::string(text_of(entry.read_or_make([&] { entry.store("whole"); }).value())); };
  ASSERT_EQ(content(), "whole");
  for (const fs::path& file : {entry.path(), fs::path(entry.path().native() + ".sum")}) {
    for (const std::string& damaged : Strings{"", "who", "whale", "whole and more", std::string(5, '\0')}) {
      write_file(file, damaged);
      EXPECT_FALSE(entry.read()) << file << damaged;
      EXPECT_EQ(content(), "whole");
    }
    fs::remove(file);
    EXPECT_EQ(content(), "whole");
  }
}

TEST_F(Cache, ALargeEntryIsCheckedAgainAfterAWriteOrARestart) {
  const CacheEntry entry("kind", {"key"});
  for (const bool restarts : {false, true}) {
    entry.store("whole");
    const auto written = fs::last_write_time(entry.path()) - std::chrono::minutes(1);
    fs::last_write_time(entry.path(), written);
    ASSERT_TRUE(entry.is_whole());
    std::ofstream(entry.path()) << "whale";
    if (restarts) {
      fs::last_write_time(entry.path(), written);
      const fs::path note = entry.path().native() + ".checked";
      write_file(note, replace_all(read_file(note), boot_id(), "an earlier boot"));
    }
    EXPECT_FALSE(entry.is_whole()) << restarts;
  }
}

}  // namespace
}  // namespace opsmith::test
