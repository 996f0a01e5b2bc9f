#pragma once

#include <string>
#include <string_view>

#include "util/base/text.h"

namespace opsmith::kb {

/// In order and in lowercase. Chinese and Japanese, which have no spaces, give each pair of neighbouring characters.
/// A word holds only letters, digits and underscores, so none can be an operator of a query.
Strings words_in(std::string_view text);

/// The same without repeats, and without words such as "the".
Strings telling_words(std::string_view text);

/// Each two neighbouring words as one, without repeats: "case fails" tells more than "case" and "fails".
Strings word_pairs(std::string_view text);

/// Words like PRECISION_MAX or CRASHED, without repeats.
Strings codes_in(std::string_view text);

/// The share of the telling words of `candidate` that `lesson` has too. It is 0 where one denies what the other says.
double coverage(std::string_view candidate, std::string_view lesson);

/// The offset of the first byte that is not UTF-8 text, or npos.
size_t first_non_text(std::string_view bytes);

}  // namespace opsmith::kb
