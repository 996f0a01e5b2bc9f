#include "util/data/json_scanner.h"

#include "util/base/text.h"

namespace opsmith {

std::string syntax_error_words(const Json::exception& error) {
  // It reads "[json.exception.NAME] parse error at line 1, column 2: CAUSE", or "[json.exception.NAME] CAUSE".
  std::string_view cause = error.what();
  cause.remove_prefix(cause.find("] ") + 2);
  if (cause.starts_with("parse error")) cause.remove_prefix(cause.find(": ") + 2);
  return "not valid JSON: " + head(cause, 300);
}

}  // namespace opsmith
