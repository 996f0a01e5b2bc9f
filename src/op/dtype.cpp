#include "op/dtype.h"

#include <array>
#include <map>

#include "util/base/text.h"
#include "util/data/json.h"

namespace opsmith {
namespace {

constexpr std::array<DtypeTraits, 9> dtype_table{{
    {"fp32", "float", 4, 24, -0x1.fffffep127, 0x1.fffffep127},
    {"fp16", "fp16", 2, 11, -65504, 65504},
    {"bf16", "bf16", 2, 8, -0x1.fep127, 0x1.fep127},
    {"int8", "int8_t", 1, 0, -128, 127},
    {"uint8", "uint8_t", 1, 0, 0, 255},
    {"int16", "int16_t", 2, 0, -32768, 32767},
    {"int32", "int32_t", 4, 0, -0x1p31, 0x1p31 - 1},
    {"int64", "int64_t", 8, 0, -0x1p53, 0x1p53},  // ranges are written as doubles
    {"bool", "bool", 1, 0, 0, 1},
}};

}  // namespace

const DtypeTraits& traits(Dtype dtype) { return dtype_table.at(static_cast<size_t>(dtype)); }

Dtype parse_dtype(const std::string& name) {
  static const std::map<std::string, std::string> synonyms{
      {"float32", "fp32"}, {"float", "fp32"},    {"f32", "fp32"},  {"float16", "fp16"}, {"half", "fp16"},
      {"f16", "fp16"},     {"bfloat16", "bf16"}, {"int", "int32"}, {"long", "int64"},   {"boolean", "bool"}};
  std::string word = lowercase(trim(name));
  for (const char* decoration : {"op::", "torch.", "_t"}) word = replace_all(word, decoration, "");
  if (synonyms.contains(word)) word = synonyms.at(word);
  Strings known;
  for (const DtypeTraits& entry : dtype_table) {
    if (word == entry.name) return static_cast<Dtype>(known.size());
    known.emplace_back(entry.name);
  }
  throw InputError("unknown dtype '" + name + "'; known: " + join(known, ", "));
}

void to_json(Json& json, const Dtype& value) { json = traits(value).name; }
void from_json(const Json& json, Dtype& value) { value = parse_dtype(json.get<std::string>()); }

}  // namespace opsmith
