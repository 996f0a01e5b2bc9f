#include "util/data/json.h"

#include <fmt/core.h>

#include <algorithm>
#include <cmath>

#include "util/base/text.h"
#include "util/data/json_builder.h"
#include "util/data/json_scanner.h"
#include "util/data/yaml.h"
#include "util/fs/durable.h"

namespace opsmith {

std::string dump_json(const Json& value, int indent) {
  return value.dump(indent, ' ', false, Json::error_handler_t::replace);
}

Json parse_json(std::string_view text, const std::string& origin, RepeatedKeys repeated) {
  if (text.starts_with("\xFF\xFE") || text.starts_with("\xFE\xFF"))
    throw InputError({origin, 1}, "not valid JSON: it is UTF-16; save the file as UTF-8 text");
  JsonScanner scanner(text);
  JsonBuilder builder(repeated);
  if (scanner.scan(builder)) return builder.take_result();
  const std::string_view before = text.substr(0, scanner.last_offset());
  throw InputError({origin, 1 + static_cast<int>(std::ranges::count(before, '\n'))}, builder.problem());
}

Json read_json(const std::filesystem::path& file) { return parse_json(read_file(file), file, RepeatedKeys::refuse); }

Json parse_cbor(const std::string& bytes) {
  JsonBuilder builder(RepeatedKeys::refuse);
  return Json::sax_parse(bytes, &builder, Json::input_format_t::cbor) ? builder.take_result() : Json();
}

void write_json(const std::filesystem::path& file, const Json& value) { save_file(file, dump_json(value, 2) + "\n"); }

void require_format(const Json& document, int newest, const std::string& origin) {
  const Json format = document.contains("format") ? unquoted(document["format"]) : Json();
  if (!format.is_number() || format < 1)
    throw InputError({origin}, "has no \"format\" number, so opsmith did not write it");
  if (format > newest) throw InputError({origin}, newer_format_words(format, newest));
}

std::string newer_format_words(const Json& format, int newest) {
  return fmt::format("has format {}, and this opsmith reads up to {}: upgrade opsmith", format.dump(), newest);
}

void require_integer(const Json& value, const char* key, int bits) {
  if (!value.is_number() || (bits >= 63 && value.is_number_integer())) return;
  const auto number = value.get<double>();
  if (std::floor(number) != number || std::abs(number) >= std::ldexp(1, bits))
    throw Json::out_of_range::create(406, fmt::format("'{}' cannot be {}", key, value.dump()), nullptr);
}

size_t enum_index(const Json& value, std::initializer_list<const char*> names) {
  const auto name = value.get<std::string>();
  const auto* const found = std::ranges::find(names, name);
  if (found == names.end()) throw InputError(unknown_name("value", name, {names.begin(), names.end()}));
  return static_cast<size_t>(found - names.begin());
}

}  // namespace opsmith
