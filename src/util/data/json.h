#pragma once

// Slow to compile: headers include util/data/json_fwd.h instead.

#include <filesystem>
#include <initializer_list>
#include <limits>
#include <nlohmann/json.hpp>
#include <optional>
#include <string>
#include <string_view>

#include "util/base/error.h"
#include "util/data/json_fwd.h"

namespace opsmith {

/// Text of `value`. Bytes that are not UTF-8, as compilers and agents print, become U+FFFD.
std::string dump_json(const Json& value, int indent = -1);

/// Some programs' streams repeat a key. In a file it is a person's slip.
enum class RepeatedKeys { keep_last, refuse };

/// Parses JSON of bounded depth. An InputError names `origin`, the line and the cause.
Json parse_json(std::string_view text, const std::string& origin, RepeatedKeys repeated = RepeatedKeys::keep_last);
Json read_json(const std::filesystem::path& file);

/// CBOR of bounded depth. Null if it is malformed.
Json parse_cbor(const std::string& bytes);

/// Writes indented JSON with save_file.
void write_json(const std::filesystem::path& file, const Json& value);

/// Refuses a stored document whose `format` is missing, or newer than this release reads.
void require_format(const Json& document, int newest, const std::string& origin);

/// The cause in that refusal.
std::string newer_format_words(const Json& format, int newest);

/// Converts to a struct, and blames `origin` for a field of the wrong type.
template <class T>
T json_as(const Json& value, const std::string& origin) {
  try {
    return value.get<T>();
  } catch (const Json::exception& error) {
    throw InputError({origin}, error.what());
  }
}

/// Reads a file that opsmith wrote, and refuses a format that is newer than T's own.
template <class T>
T read_stored(const std::filesystem::path& file) {
  const Json stored = read_json(file);
  require_format(stored, T{}.format, file);
  return json_as<T>(stored, file);
}

template <class T>
void put_field(Json& object, const char* key, const T& value) {
  object[key] = value;
}

template <class T>
void put_field(Json& object, const char* key, const std::optional<T>& value) {
  if (value) object[key] = *value;
}

/// Throws the library's own error for a number that is not whole or takes more bits, which it would only cast.
void require_integer(const Json& value, const char* key, int bits);

template <class T>
void get_field(const Json& object, const char* key, T& value) {
  const auto found = object.find(key);
  if (found == object.end()) return;
  if constexpr (std::is_integral_v<T> && !std::is_same_v<T, bool>)
    require_integer(*found, key, std::numeric_limits<T>::digits);
  found->get_to(value);
}

template <class T>
void get_field(const Json& object, const char* key, std::optional<T>& value) {
  const auto found = object.find(key);
  if (found != object.end() && !found->is_null()) get_field(object, key, value.emplace());
}

/// The position of `value` among `names`. An unknown name is an InputError, never a default.
size_t enum_index(const Json& value, std::initializer_list<const char*> names);

}  // namespace opsmith

#define OPSMITH_PUT_FIELD(field) ::opsmith::put_field(json, #field, value.field);
#define OPSMITH_GET_FIELD(field) ::opsmith::get_field(json, #field, value.field);

/// A struct as an object with these fields. An absent key keeps the field's default, and an empty
/// optional is left out.
#define OPSMITH_DEFINE_JSON(Type, ...)                                        \
  void to_json(::opsmith::Json& json, const Type& value) {                    \
    json = ::opsmith::Json::object();                                         \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(OPSMITH_PUT_FIELD, __VA_ARGS__)) \
  }                                                                           \
  void from_json(const ::opsmith::Json& json, Type& value) {                  \
    NLOHMANN_JSON_EXPAND(NLOHMANN_JSON_PASTE(OPSMITH_GET_FIELD, __VA_ARGS__)) \
  }

/// An enum as one of these names, given in the order of its values.
#define OPSMITH_DEFINE_JSON_ENUM(Type, ...)                                \
  void to_json(::opsmith::Json& json, const Type& value) {                 \
    json = std::array{__VA_ARGS__}.at(static_cast<size_t>(value));         \
  }                                                                        \
  void from_json(const ::opsmith::Json& json, Type& value) {               \
    value = static_cast<Type>(::opsmith::enum_index(json, {__VA_ARGS__})); \
  }
