#include "workflow/journal.h"

#include "support/testing.h"
#include "workflow/history.h"

namespace opsmith::test {
namespace {

class JournalTest : public FolderTest {
 protected:
  void SetUp() override {
    JournalWriter writer(path("journal"));
    writer.append({.event = Event::Kind::phase_started, .phase = 1, .to_state = "a"});
    writer.append(
        {.phase = 1, .from_state = "a", .to_state = "b", .why = "two\nlines", .facts = {{"best.exists", true}}});
    whole = read_file(path("journal"));
  }

  Strings states() const {
    Strings entered;
    History history;
    read_journal(path("journal"), [&](const Event& event) {
      history.apply(event);
      entered.push_back(event.to_state);
    });
    return entered;
  }

  std::string whole;
};

TEST_F(JournalTest, CutAtAnyByteKeepsTheWholeLinesAndGoesOn) {
  const size_t first_line = whole.find('\n');
  for (size_t size = first_line; size <= whole.size(); ++size) {
    write("journal", whole.substr(0, size));
    Strings expected = size + 1 >= whole.size() ? Strings{"a", "b"} : Strings{"a"};
    ASSERT_EQ(states(), expected) << size;
    JournalWriter(path("journal")).append({.phase = 1, .to_state = "c"});
    expected.emplace_back("c");
    ASSERT_EQ(states(), expected) << size;
  }
}

TEST_F(JournalTest, DamageBeforeTheEndIsRefusedAtItsLine) {
  write("journal", whole + "{\"format\": 1, \"ev\n" + whole);
  EXPECT_THAT(input_error([&] { states(); }), HasSubstr("journal:3"));
}

TEST_F(JournalTest, ANewerFormatIsRefused) {
  write("journal", whole + "{\"format\": 3}\n");
  EXPECT_THAT(input_error([&] { states(); }), ::testing::AllOf(HasSubstr("journal:3"), HasSubstr("format")));
}

TEST_F(JournalTest, AnEventAboutNothingIsRefused) {
  JournalWriter(path("journal")).append({.event = Event::Kind::promoted, .phase = 1, .attempt = 4});
  EXPECT_THAT(input_error([&] { states(); }), HasSubstr("does not follow"));
}

}  // namespace
}  // namespace opsmith::test
