#include "util/data/schema.h"

#include <fmt/core.h>

#include <nlohmann/json.hpp>

namespace valijson::adapters {
class NlohmannJsonArray;
class NlohmannJsonObject;
}  // namespace valijson::adapters

// These say that the two never convert to JSON. Otherwise nlohmann/json asks whether they are ranges while their
// iterators are still incomplete types, which libstdc++ refuses.
template <>
struct nlohmann::adl_serializer<valijson::adapters::NlohmannJsonArray> {};
template <>
struct nlohmann::adl_serializer<valijson::adapters::NlohmannJsonObject> {};

#include <valijson/adapters/nlohmann_json_adapter.hpp>
#include <valijson/schema.hpp>
#include <valijson/schema_parser.hpp>
#include <valijson/validator.hpp>

#include "util/base/text.h"
#include "util/data/yaml.h"
#include "util/fs/paths.h"

namespace opsmith {
namespace {

bool allows_type(const Json& schema, const std::string& type) {
  const auto types = schema.find("type");
  if (types == schema.end()) return true;
  return types->is_array() ? std::ranges::contains(*types, Json(type)) : *types == type;
}

bool has_allowed_type(const Json& value, const Json& schema) {
  return allows_type(schema, value.type_name()) || (value.is_number_integer() && allows_type(schema, "integer"));
}

/// YAML once took these words as bools, and people still write them.
Json scalar_from_text(const std::string& text, const Json& schema) {
  const std::string word = lowercase(trim(text));
  if (allows_type(schema, "boolean") && matches_any({"yes", "no", "on", "off"}, word))
    return word == "yes" || word == "on";
  return typed_scalar(word);
}

void convert_scalar(Json& value, const Json& schema, const std::string& spelling) {
  Json other = value.is_string() ? scalar_from_text(value.get<std::string>(), schema) : value;
  if (other.is_number_float() && !has_allowed_type(other, schema) && std::abs(other.get<double>()) < 0x1p53 &&
      other == Json(other.get<int64_t>())) {
    other = other.get<int64_t>();
  }
  if (!has_allowed_type(other, schema) && !value.is_string()) other = spelling;
  if (has_allowed_type(other, schema)) value = other;
}

/// Gives a word the schema's case. Returns the cause if it is none of the choices.
std::optional<std::string> conform_to_choices(Json& value, const Json& choices) {
  if (std::ranges::contains(choices, value)) return std::nullopt;
  Strings known;
  for (const Json& choice : choices) {
    known.push_back(choice.is_string() ? choice.get<std::string>() : choice.dump());
    if (lowercase(known.back()) != lowercase(value.get<std::string>())) continue;
    value = choice;
    return std::nullopt;
  }
  return unknown_name("value", value.get<std::string>(), known);
}

/// A newer file has keys that this release does not know, and blaming one of those would mislead.
std::optional<SchemaFault> newer_format(const Json& value, const Json& schema) {
  const Json::json_pointer place("/properties/format");
  if (!schema.contains(place) || !value.contains("format")) return std::nullopt;
  const Json& allowed = schema[place];
  const Json newest =
      allowed.contains("enum") ? allowed["enum"].back() : allowed.value("const", allowed.value("maximum", Json(1)));
  const Json format = unquoted(value["format"]);
  if (!format.is_number() || format <= newest) return std::nullopt;
  return SchemaFault{"/format", newer_format_words(format, newest.get<int>())};
}

std::string last_key(const std::string& pointer) {
  return pointer.empty() ? "the file" : "'" + head(pointer.substr(1), 200) + "'";
}

/// The pass before the validator. It converts scalars, and words the commonest faults for people.
class SchemaWalker {
 public:
  SchemaWalker(const Json& root, const Spellings& spellings) : root_(root), spellings_(spellings) {}

  std::optional<SchemaFault> walk(Json& value, const Json& written, const std::string& pointer) const {
    if (!written.is_object()) return std::nullopt;
    const Json& schema = resolve(written);
    if (value.is_primitive() && !value.is_null() && !has_allowed_type(value, schema))
      convert_scalar(value, schema, spellings_.contains(pointer) ? spellings_.at(pointer) : dump_json(value));
    if (!has_allowed_type(value, schema)) {
      const Json& types = schema["type"];
      return SchemaFault{pointer,
                         fmt::format("{} must be of type {}, and is {}", last_key(pointer),
                                     types.is_array() ? join(types.get<Strings>(), " or ") : types.get<std::string>(),
                                     head(dump_json(value), 60))};
    }
    if (value.is_string() && schema.contains("enum")) {
      if (const auto cause = conform_to_choices(value, schema["enum"]))
        return SchemaFault{pointer, last_key(pointer) + ": " + *cause};
    }
    if (auto fault = too_large(value, schema, pointer)) return fault;
    if (value.is_object()) return walk_object(value, schema, pointer);
    for (size_t i = 0; value.is_array() && schema.contains("items") && i < value.size(); ++i) {
      if (auto fault = walk(value[i], schema["items"], child_pointer(pointer, std::to_string(i)))) return fault;
    }
    return std::nullopt;
  }

 private:
  const Json& resolve(const Json& schema) const {
    return schema.contains("$ref") ? resolve(root_.at(Json::json_pointer(schema["$ref"].get<std::string>().substr(1))))
                                   : schema;
  }

  static const Json& part(const Json& schema, const char* key) {
    static const Json nothing = Json::object();
    return schema.contains(key) ? schema[key] : nothing;
  }

  static std::optional<SchemaFault> too_large(const Json& value, const Json& schema, const std::string& pointer) {
    if (value.is_string() && schema.contains("pattern")) {
      // The validator's regular expressions recurse for each character, so a long text would overflow the stack.
      const size_t limit = schema.value("maxLength", size_t{1024});
      if (value.get_ref<const std::string&>().size() <= limit) return std::nullopt;
      return SchemaFault{pointer,
                         fmt::format("{} is longer than the limit of {} characters", last_key(pointer), limit)};
    }
    const auto limit = schema.find(value.is_array() ? "maxItems" : "maxProperties");
    if (!value.is_structured() || limit == schema.end() || value.size() <= *limit) return std::nullopt;
    return SchemaFault{pointer, fmt::format("{} has {} entries, more than the limit of {}", last_key(pointer),
                                            value.size(), limit->dump())};
  }

  std::optional<SchemaFault> walk_object(Json& value, const Json& schema, const std::string& pointer) const {
    const Json& properties = part(schema, "properties");
    Strings without_value;
    for (auto& [key, member] : value.get_ref<Json::object_t&>()) {
      const bool known = properties.contains(key);
      const Json& wanted = known ? properties[key] : part(schema, "additionalProperties");
      const std::string child = child_pointer(pointer, key);
      if (wanted == false)
        return SchemaFault{child, unknown_name("key", key, keys_of(properties.get_ref<const Json::object_t&>()))};
      if (auto fault = too_large(key, resolve(part(schema, "propertyNames")), child)) return fault;
      if (known && member.is_null() && !allows_type(resolve(wanted), "null")) {
        without_value.push_back(key);
      } else if (auto fault = walk(member, wanted, child)) {
        return fault;
      }
    }
    for (const std::string& key : without_value) value.erase(key);
    for (const Json& key : part(schema, "required")) {
      if (!value.contains(key.get<std::string>())) {
        return SchemaFault{pointer, fmt::format("{} lacks the key '{}'", last_key(pointer), key.get<std::string>())};
      }
    }
    return std::nullopt;
  }

  const Json& root_;
  const Spellings& spellings_;
};

}  // namespace

std::optional<SchemaFault> conform_to_schema(Json& value, const std::string& name, const Spellings& spellings) {
  const Json written = read_json(resource_dir() / "schemas" / (name + ".schema.json"));
  if (auto fault = newer_format(value, written)) return fault;
  if (auto fault = SchemaWalker(written, spellings).walk(value, written, "")) return fault;

  using Adapter = valijson::adapters::NlohmannJsonAdapter;
  const nlohmann::json plain_schema = written;
  const nlohmann::json plain_value = value;
  valijson::Schema schema;
  valijson::SchemaParser().populateSchema(Adapter(plain_schema), schema);
  valijson::ValidationResults results;
  if (valijson::Validator().validate(schema, Adapter(plain_value), &results)) return std::nullopt;
  valijson::ValidationResults::Error first;
  results.popError(first);
  std::string pointer;
  // The context reads "<root>", "[key]", "[0]".
  for (size_t i = 1; i < first.context.size(); ++i)
    pointer = child_pointer(pointer, first.context[i].substr(1, first.context[i].size() - 2));
  const bool is_bad_name = first.description.starts_with("Failed to match regex");
  return SchemaFault{
      pointer,
      last_key(pointer) + ": " +
          (is_bad_name
               ? "a name here has a character that is not allowed; most take only ASCII letters, digits and underscores"
               : first.description)};
}

}  // namespace opsmith
