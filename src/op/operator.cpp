#include "op/operator.h"

#include <fmt/core.h>

#include <algorithm>

#include "op/case.h"
#include "op/signature_parser.h"
#include "op/values.h"
#include "util/base/hash.h"
#include "util/data/json.h"

namespace opsmith {

OPSMITH_DEFINE_JSON_ENUM(Direction, "forward", "gradient")
OPSMITH_DEFINE_JSON_ENUM(Determinism, "required", "best_effort", "n/a")
OPSMITH_DEFINE_JSON_ENUM(BaselineKind, "none", "source", "kernel", "reference")
OPSMITH_DEFINE_JSON(PrecisionPolicy, compute, skip_profiles, reason)

namespace {

const std::string op_file = "op.yaml";
const std::string kernel_folder = "kernel";

bool is_shared_header(const std::string& name) {
  return name != "op.h" && !name.contains('/') && matches_any({"*.h", "*.hpp", "*.inc"}, name);
}

/// The files under a folder by their names inside it, or one file under its own name.
FileTree subtree(const FileTree& files, const std::string& path) {
  FileTree part;
  for (const auto& [name, bytes] : files) {
    if (name == path) part[fs::path(name).filename()] = bytes;
    if (name.starts_with(path + "/")) part[name.substr(path.size() + 1)] = bytes;
  }
  return part;
}

std::vector<Document> one_or_many(const Document& written) {
  return written && !written.is_list() ? std::vector{written} : written.items();
}

std::string reference_path(const Document& file) { return inner_path(file["reference"], "reference.cpp"); }

std::optional<Source> parse_source(const Document& written) {
  if (!written) return std::nullopt;
  return Source{.target = written["target"].text(),
                .path = inner_path(written["path"], "source"),
                .adapter = written["adapter"] ? inner_path(written["adapter"], "") : "",
                .hw = written["hw"].text(),
                .lane = written["lane"].text(),
                .run = written["run"].flag(true),
                .forbid = written["forbid"].texts()};
}

void parse_dim(const Operator& op, const Document& written, Dim& dim) {
  if (!written.is_map()) {
    dim.derived = size_expression(op, written);
    return;
  }
  for (const Document& value : written["values"].items()) dim.values.push_back(value.integer());
  if (!dim.values.empty()) {
    if (written.json().size() > 1) written.fail("give either 'values', or 'min' and 'max'");
    std::ranges::sort(dim.values);
    dim.min = dim.values.front();
    dim.max = dim.values.back();
    return;
  }
  if (!written["max"]) written.fail(fmt::format("'{}' needs 'max' or 'values'", dim.name));
  dim.multiple_of = written["multiple_of"].integer(1);
  dim.max = written["max"].integer() / dim.multiple_of * dim.multiple_of;
  dim.min =
      (std::min(written["min"].integer(1), dim.max + 1) + dim.multiple_of - 1) / dim.multiple_of * dim.multiple_of;
  if (dim.min > dim.max) written.fail(fmt::format("no size of '{}' fits its min, max and multiple_of", dim.name));
}

Attribute parse_attribute(const std::string& name, const Document& written) {
  Attribute attribute{name, {}};
  for (const Document& value : written.is_map() ? written["values"].items() : std::vector{written})
    attribute.values.push_back(value.value());
  const auto count = [&](Value::Type type) {
    return static_cast<size_t>(std::ranges::count(attribute.values, type, &Value::type));
  };
  if (count(Value::Type::boolean) % attribute.values.size() != 0)
    written.fail("the values must be all numbers, or all true or false");
  if (count(Value::Type::real) > 0) {
    for (Value& value : attribute.values) value = value.real();
  }
  return attribute;
}

FieldNames parse_sizes(const Document& file, Operator& op) {
  FieldNames names;
  for (const auto& [name, written] : file["dims"].entries()) {
    names.claim(name, written);
    op.dims.push_back({.name = name});
  }
  for (const auto& [name, written] : file["attrs"].entries()) {
    names.claim(name, written);
    op.attrs.push_back(parse_attribute(name, written));
  }
  for (Dim& dim : op.dims) parse_dim(op, file["dims"][dim.name], dim);
  for (const Document& written : one_or_many(file["constraints"]))
    op.constraints.push_back(size_expression(op, written));
  return names;
}

std::vector<Dtype> parse_dtypes(const Document& written) {
  if (!written) return {Dtype::fp32};
  std::vector<Dtype> dtypes;
  for (const Document& name : one_or_many(written)) {
    const Dtype dtype = dtype_at(name);
    if (!is_floating(dtype)) name.fail("dtypes takes fp32, fp16 and bf16; give an integer tensor its own 'dtype'");
    if (!std::ranges::contains(dtypes, dtype)) dtypes.push_back(dtype);
  }
  if (dtypes.empty()) written.fail("dtypes is empty");
  return dtypes;
}

PrecisionPolicy parse_precision(const Document& written) {
  PrecisionPolicy policy{lowercase(written["compute"].text()), written["skip_profiles"].texts(),
                         written["reason"].text()};
  if (!policy.compute.empty() && policy.compute != "tf32") {
    const Dtype dtype = dtype_at(written["compute"]);
    if (!is_floating(dtype)) written["compute"].fail("compute takes tf32, fp16, bf16 or fp32");
    policy.compute = traits(dtype).name;
  }
  Strings skippable;
  for (const InputProfile& profile : hostile_profiles()) skippable.emplace_back(profile.name);
  for (const std::string& name : policy.skip_profiles) {
    if (!std::ranges::contains(skippable, name))
      written["skip_profiles"].fail(unknown_name("profile", name, skippable));
  }
  return policy;
}

void parse_performance(const Document& written, Operator& op) {
  const bool has_source = op.source && op.source->run;
  const bool has_kernel = !op.starting_kernel().empty();
  op.baseline = has_source ? BaselineKind::source : has_kernel ? BaselineKind::kernel : BaselineKind::reference;
  if (const Document chosen = written["baseline"]) {
    op.baseline = chosen.json().get<BaselineKind>();
    if (op.baseline == BaselineKind::source && !has_source) chosen.fail("there is no source to run");
    if (op.baseline == BaselineKind::kernel && !has_kernel) chosen.fail("there is no kernel/ beside op.yaml");
  }
  if (written["min_ratio"] || op.baseline == BaselineKind::source) op.min_ratio = written["min_ratio"].number(1);
  if (op.min_ratio && op.baseline == BaselineKind::none) written["min_ratio"].fail("a ratio needs a baseline");
  op.threads = static_cast<int>(written["threads"].integer());
}

void parse_cases(const Document& written, Operator& op) {
  for (const Document& listed : written.items()) {
    Sizes given;
    for (const auto& [name, value] : listed.entries()) given[name] = value.value();
    try {
      const Sizes sizes = complete_sizes(op, given);
      if (!std::ranges::contains(op.cases, sizes)) op.cases.push_back(sizes);
    } catch (const InputError& error) {
      listed.fail(std::string("in this case: ") + error.what());
    }
  }
}

Document parse_op_file(const std::string& text, const fs::path& folder) {
  return Document::parse(text, folder / op_file, "op");
}

std::string meaning_of(const Document& file) {
  Json said = file.json();
  for (const char* key : {"name", "description", "class", "cases", "source", "performance", "allow", "determinism"})
    said.erase(key);
  return sha256(dump_json(said));
}

Operator build_operator(const Document& file, const FileTree& files, const std::string& origin) {
  Operator op;
  op.name = folder_name(file["name"]);
  op.description = file["description"].text();
  op.op_class = lowercase(file["class"].text());
  op.class_location = file["class"].where();
  op.dtypes = parse_dtypes(file["dtypes"]);
  op.reference = reference_path(file);
  op.source = parse_source(file["source"]);
  op.determinism = Json(file["determinism"].text("required")).get<Determinism>();
  op.precision = parse_precision(file["precision"]);
  op.allowed_symbols = file["allow"]["symbols"].texts();
  op.libraries = file["allow"]["libraries"].texts();
  op.files = files;
  op.sha256 = tree_sha256(files);
  op.meaning = meaning_of(file);
  op.origin = origin;
  const auto require_files = [&](const std::string& path, const Document& place) {
    if (subtree(files, path).empty())
      place.fail(fmt::format("{} is missing or empty", (fs::path(origin) / path).string()));
  };
  require_files(op.reference, file["reference"]);
  if (op.source) require_files(op.source->path, file["source"]["path"]);
  if (op.source && !op.source->adapter.empty()) require_files(op.source->adapter, file["source"]["adapter"]);
  const FieldNames names = parse_sizes(file, op);
  op.forward = parse_forward_signature(op, file, names);
  if (file["backward"]) op.gradient = parse_gradient_signature(op, file["backward"], names);
  parse_performance(file["performance"], op);
  parse_cases(file["cases"], op);
  return op;
}

}  // namespace

const Signature& Operator::signature(Direction direction) const {
  if (direction == Direction::forward) return forward;
  if (!gradient) throw InputError({fs::path(origin) / op_file}, "a gradient needs 'backward: {wrt: [...]}'");
  return *gradient;
}

Strings Operator::size_names() const {
  Strings names;
  names.reserve(dims.size() + attrs.size());
  for (const Dim& dim : dims) names.push_back(dim.name);
  for (const Attribute& attribute : attrs) names.push_back(attribute.name);
  return names;
}

FileTree Operator::source_files() const {
  if (!source) return {};
  FileTree tree = subtree(files, source->path);
  if (!source->adapter.empty() && !is_within(source->adapter, source->path))
    tree.merge(subtree(files, source->adapter));
  return tree;
}

FileTree Operator::starting_kernel() const { return subtree(files, kernel_folder); }

FileTree Operator::reference_headers() const {
  FileTree headers = files;
  std::erase_if(headers, [](const auto& entry) { return !is_shared_header(entry.first); });
  return headers;
}

Operator load_operator(const fs::path& folder) {
  const fs::path root = folder.filename() != op_file ? folder : folder.has_parent_path() ? folder.parent_path() : ".";
  FileTree files{{op_file, read_file(root / op_file, Document::max_bytes)}};
  const Document file = parse_op_file(files[op_file], root);
  Strings paths{reference_path(file), kernel_folder};
  if (const auto source = parse_source(file["source"])) paths.insert(paths.end(), {source->path, source->adapter});
  for (const auto& entry : fs::directory_iterator(root)) {
    if (is_shared_header(entry.path().filename())) paths.push_back(entry.path().filename());
  }
  for (const std::string& path : paths) {
    if (path.empty() || !fs::exists(root / path)) continue;
    const bool is_folder = fs::is_directory(root / path);
    for (auto& [name, bytes] : read_tree(root / path)) files[is_folder ? path + "/" + name : path] = std::move(bytes);
  }
  return build_operator(file, files, root);
}

Operator parse_operator(const FileTree& files, const std::string& origin) {
  if (!files.contains(op_file)) throw InputError({origin}, "has no " + op_file);
  return build_operator(parse_op_file(files.at(op_file), origin), files, origin);
}

}  // namespace opsmith
