#include "knowledge/words.h"

#include <algorithm>
#include <boost/locale/utf.hpp>
#include <cctype>
#include <set>
#include <utility>

namespace opsmith::kb {
namespace {

struct Character {
  unsigned code = 0;  ///< 0 for a byte that is not UTF-8
  size_t bytes = 1;
};

Character first_character(std::string_view text) {
  namespace utf = boost::locale::utf;
  const char* next = text.data();
  const utf::code_point code = utf::utf_traits<char>::decode(next, text.data() + text.size());
  if (code == utf::illegal || code == utf::incomplete) return {};
  return {code, static_cast<size_t>(next - text.data())};
}

/// Japanese kana and the Chinese characters, which are written without spaces.
bool is_ideograph(unsigned code) {
  const bool is_kana_or_common = code >= 0x3040 && code <= 0x9FFF;
  const bool is_rare = code >= 0x20000 && code < 0x32400;
  return is_kana_or_common || is_rare;
}

bool is_letter(unsigned code) {
  if (code < 0x80) return std::isalnum(static_cast<int>(code)) != 0 || code == '_';
  if (code == U'×' || code == U'÷') return false;
  const bool is_alphabetic = code >= 0xC0 && code < 0x2000;  // from accented Latin to extended Greek
  const bool is_hangul = code >= 0xAC00 && code < 0xD7A4;
  return is_alphabetic || is_hangul;
}

/// Runs of letters as they are written, and pairs of ideographs.
Strings written_words(std::string_view text) {
  Strings words;
  std::string word;
  std::string ideograph;
  bool paired = false;
  for (size_t at = 0; at <= text.size();) {
    const Character next = first_character(text.substr(at));
    const std::string_view bytes = text.substr(at, next.bytes);
    at += next.bytes;
    if (!is_letter(next.code) && !word.empty()) words.push_back(std::exchange(word, ""));
    if (is_ideograph(next.code)) {
      paired = !ideograph.empty();
      if (paired) words.push_back(ideograph.append(bytes));
      ideograph = bytes;
      continue;
    }
    if (!ideograph.empty() && !paired) words.push_back(ideograph);
    ideograph.clear();
    if (is_letter(next.code)) word += bytes;
  }
  return words;
}

bool is_filler(const std::string& word) {
  static const Strings fillers = split(
      "about after all also an and any are as at be because been before but by can do does don each even every for "
      "from had has have here how if in into is it its just may more most must no not of on once one only or other our "
      "out over same should so some such than that the their them then there these they this those to too up use used "
      "using very was we were what when where which while who will with would you your",
      ' ');
  return word.size() < 2 || std::ranges::binary_search(fillers, word);
}

Strings without_repeats(Strings words) {
  std::set<std::string> seen;
  std::erase_if(words, [&](const std::string& word) { return !seen.insert(word).second; });
  return words;
}

/// Enough to let "loads", "loaded" and "loading" meet.
std::string without_ending(std::string word) {
  for (const std::string_view ending : {"ing", "ed", "s", "e"}) {
    if (word.size() > ending.size() + 2 && word.ends_with(ending) && !word.ends_with("ss"))
      word.resize(word.size() - ending.size());
  }
  return word;
}

std::set<std::string> stems_in(std::string_view text) {
  std::set<std::string> stems;
  for (const std::string& word : telling_words(text)) stems.insert(without_ending(word));
  return stems;
}

bool denies(std::string_view text) {
  static const Strings denials = split("not never no don avoid 不要 不能 避免", ' ');
  const Strings words = words_in(text);
  return std::ranges::find_first_of(words, denials) != words.end();
}

}  // namespace

Strings words_in(std::string_view text) { return written_words(lowercase(text)); }

Strings telling_words(std::string_view text) {
  Strings words = words_in(text);
  std::erase_if(words, is_filler);
  return without_repeats(std::move(words));
}

Strings word_pairs(std::string_view text) {
  const Strings words = words_in(text);
  Strings pairs;
  const auto is_plain = [](const std::string& word) { return word.size() > 1 && word[0] >= 'a' && word[0] <= 'z'; };
  for (size_t i = 1; i < words.size(); ++i) {
    if (is_plain(words[i - 1]) && is_plain(words[i]) && !(is_filler(words[i - 1]) && is_filler(words[i])))
      pairs.push_back(words[i - 1] + "_" + words[i]);
  }
  return without_repeats(std::move(pairs));
}

Strings codes_in(std::string_view text) {
  Strings codes = written_words(text);
  std::erase_if(codes, [](const std::string& word) {
    const bool is_compound = word.contains('_');
    const char* letters = is_compound ? "ABCDEFGHIJKLMNOPQRSTUVWXYZ_0123456789" : "ABCDEFGHIJKLMNOPQRSTUVWXYZ";
    return word.size() < 6 || word[0] == '_' || word.find_first_not_of(letters) != std::string::npos;
  });
  return without_repeats(std::move(codes));
}

double coverage(std::string_view candidate, std::string_view lesson) {
  const std::set<std::string> wanted = stems_in(candidate);
  const std::set<std::string> known = stems_in(lesson);
  if (wanted.empty()) return 0;
  // "Unroll it" and "never unroll it" share their words, and say the opposite. But in a lesson that is much longer
  // than the candidate, a "not" may well be about something else.
  const bool is_of_like_length = known.size() < 2 * wanted.size();
  if (denies(candidate) && !denies(lesson)) return 0;
  if (!denies(candidate) && denies(lesson) && is_of_like_length) return 0;
  const auto shared = std::ranges::count_if(wanted, [&](const std::string& stem) { return known.contains(stem); });
  return static_cast<double>(shared) / static_cast<double>(wanted.size());
}

size_t first_non_text(std::string_view bytes) {
  for (size_t at = 0; at < bytes.size();) {
    const Character next = first_character(bytes.substr(at));
    if (next.code == 0) return at;
    at += next.bytes;
  }
  return std::string_view::npos;
}

}  // namespace opsmith::kb
