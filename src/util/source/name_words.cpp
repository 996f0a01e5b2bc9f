#include "util/source/name_words.h"

#include <cctype>

namespace opsmith {

Strings words_of_name(std::string_view name) {
  std::string spaced;
  bool follows_lowercase = false;
  for (const char letter : name) {
    const auto byte = static_cast<unsigned char>(letter);
    if (follows_lowercase && std::isupper(byte) != 0) spaced += '_';
    spaced += letter;
    follows_lowercase = std::islower(byte) != 0;
  }
  Strings words = split(lowercase(spaced), '_');
  std::erase(words, "");
  return words;
}

}  // namespace opsmith
