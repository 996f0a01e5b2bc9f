#include "fuzz/mutator.h"

#include "op/random.h"
#include "support/effort.h"
#include "support/testing.h"

namespace opsmith::test {
namespace {

const Strings awkward_values = split(
    "0 -1 1 2 0.5 1e308 -1e308 1e-320 1e999 2147483648 9223372036854775807 -9223372036854775808 "
    "18446744073709551615 1099511627776 true false null ~ \"\" [] {} [[]] \"x\" NaN .inf 算子 ../x",
    ' ');
const Strings awkward_marks = split(
    "[|]|{|}|(|)|,|:|: |- |\"|'|\\|\n|\r\n|\t|  |#|&a |*a|<<: |? |!|%|---\n|{{|}}|{{#|{{/|"
    "//|/|*|=|@|\xEF\xBB\xBF|\xFF|\\ud800|\x9F|\xBF",
    '|');

class Mutator {
 public:
  Mutator(const Strings& samples, Random random) : samples_(samples), random_(random) {}

  std::string next() {
    std::string text = any_of(samples_);
    do {
      change(text);
    } while (below(2) == 0);
    return text;
  }

 private:
  size_t below(size_t limit) { return random_.bits() % limit; }
  const std::string& any_of(const Strings& choices) { return choices[below(choices.size())]; }

  /// The start and the length of a run of bytes between two `borders`.
  std::pair<size_t, size_t> piece_of(const std::string& text, const char* borders) {
    const size_t inside = std::min(text.find_first_not_of(borders, below(text.size() + 1)), text.size());
    const size_t start = text.substr(0, inside).find_last_of(borders) + 1;
    return {start, std::min(text.find_first_of(borders, inside), text.size()) - start};
  }

  std::string borrowed(const char* borders) {
    const std::string& other = any_of(samples_);
    const auto [start, length] = piece_of(other, borders);
    return other.substr(start, length);
  }

  /// Most changes keep the syntax, so that they reach what lies behind the parser.
  void change(std::string& text) {
    constexpr const char* word_ends = " \n,:[]{}()\"'=&?";
    const size_t at = below(text.size() + 1);
    const auto [word, word_length] = piece_of(text, word_ends);
    const auto [line, line_length] = piece_of(text, "\n");
    const size_t digit = std::min(text.find_first_of("0123456789", at), text.size());
    const size_t digits = std::min(text.find_first_not_of("0123456789.", digit), text.size()) - digit;
    switch (below(12)) {
      case 0: text.replace(at, 1, 1, static_cast<char>(below(256))); break;
      case 1: text.erase(at, below(4) == 0 ? text.size() : 1 + below(8)); break;
      case 2: text.insert(at, any_of(awkward_marks)); break;
      case 3: text.insert(at, join(Strings(size_t{1} << below(13), any_of(awkward_marks)), "")); break;
      case 4: text.erase(line, line_length + 1); break;
      case 5: text.insert(line, borrowed("\n") + "\n"); break;
      case 6:
      case 7: text.replace(word, word_length, borrowed(word_ends)); break;
      case 8: text.replace(word, word_length, any_of(awkward_values)); break;
      case 9: text.replace(digit, digits, std::to_string(below(5))); break;
      default: text.replace(digit, digits, any_of(awkward_values));
    }
  }

  const Strings& samples_;
  Random random_;
};

}  // namespace

void fuzz(const Strings& samples, int rounds, const std::function<void(const std::string&)>& read, bool never_refuses) {
  ASSERT_FALSE(samples.empty());
  for (const std::string& sample : samples) read(sample);
  Mutator mutator(samples, Random({test_seed()}));
  int refused = 0;
  rounds *= effort();
  for (int round = 0; round < rounds && !::testing::Test::HasFailure(); ++round) {
    const std::string input = mutator.next();
    SCOPED_TRACE("round " + std::to_string(round) + ":\n" + head(input, 6000));
    try {
      read(input);
    } catch (const Error& error) {
      ++refused;
      EXPECT_LT(std::string_view(error.what()).size(), 20000U) << "a message must stay readable";
    } catch (const std::exception& error) {
      FAIL() << "a library's exception got out: " << error.what();
    }
  }
  EXPECT_LT(refused, rounds);
  EXPECT_EQ(refused == 0, never_refuses);
}

Strings samples_in(const std::string& folder, const std::string& pattern) {
  FileTree found;
  for (const auto& entry : fs::recursive_directory_iterator(source_path(folder))) {
    if (matches_any({pattern}, entry.path().filename())) found[entry.path()] = read_file(entry.path());
  }
  Strings samples;
  for (const auto& [name, text] : found) samples.push_back(text);
  return samples;
}

}  // namespace opsmith::test
