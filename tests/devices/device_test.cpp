#include "devices/device_test.h"

#include "util/data/json.h"

namespace opsmith::test {

DeviceTest::DeviceTest(std::string target)
    : target_(std::move(target)),
      operator_{{"name", "square"},
                {"class", "elementwise"},
                {"dtypes", "[fp32]"},
                {"dims", "{n: {min: 1, max: 4096}}"},
                {"inputs", "{x: {shape: [n]}}"},
                {"outputs", "{y: {shape: [n]}}"},
                {"flops", "n"},
                {"cases", "[{n: 4096}]"},
                {"reference", "reference.cpp"}} {}

void DeviceTest::amend_operator(const std::string& key, const std::string& value) { operator_[key] = value; }

CliResult DeviceTest::verify(const FileTree& kernel, const Strings& flags) {
  Strings lines;
  for (const auto& [key, value] : operator_) lines.push_back(join({key, value}, ": "));
  write("op/op.yaml", join(lines, "\n"));
  write("op/reference.cpp",
        "#include \"op.h\"\nvoid reference(const op::Args& a) {\n"
        "  for (int64_t i = 0; i < a.n; ++i) a.y[i] = a.x[i] * a.x[i];\n}\n");
  write_tree(path("kernel"), kernel);
  return verify_folder(path("op"), path("kernel"), flags);
}

CliResult DeviceTest::verify_example(const std::string& example, const std::string& kernel, const Strings& flags) {
  const fs::path folder = source_path("examples") / example;
  return verify_folder(folder, folder / kernel, flags);
}

CliResult DeviceTest::verify_folder(const fs::path& op, const fs::path& kernel, const Strings& flags) const {
  Strings arguments{"verify", op, "--kernel", kernel, "--target", target_, "--json"};
  arguments.append_range(flags);
  return opsmith(arguments, environment_);
}

Verification verdict_of(const CliResult& result) { return result.json().get<Verification>(); }

PerformanceCase only_case(const CliResult& result) {
  if (result.exit > 1 || verdict_of(result).performance.cases.size() != 1)
    throw std::runtime_error(::testing::PrintToString(result));
  return verdict_of(result).performance.cases.front();
}

::testing::AssertionResult is_refused(const CliResult& result, const std::string& reason, const std::string& words) {
  if (result.exit > 1) return ::testing::AssertionFailure() << result;
  const Verification verification = verdict_of(result);
  for (const auto& [name, verdict] : verification.gates) {
    if (result.exit == 1 && verdict.reason == reason && verdict.detail.contains(words))
      return ::testing::AssertionSuccess();
  }
  return ::testing::AssertionFailure() << describe(verification);
}

}  // namespace opsmith::test
