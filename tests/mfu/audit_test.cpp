#include "mfu/audit.h"

#include "support/testing.h"
#include "util/data/json.h"

namespace opsmith::test {
namespace {

using Audit = FolderTest;

size_t audit_findings(const std::string& file, const std::string& text) {
  return mfu::audit_core_counts({{file, text}}, {.name = "chip", .cores = 28, .vector_cores = 56}).size();
}

TEST_F(Audit, FindsEachWayToFixACount) {
  for (const char* line :
       {"constexpr int NUM_CORES = 20;", "uint32_t blockDim = 8;", "#define CORE_NUM 20\n*p = 1;", "#define CORES (20)",
        "const uint32_t kUsedCoreNum{40U};", "context->SetBlockDim(8);", "add<<<8, nullptr, stream>>>(x);",
        "#pragma omp parallel for num_threads(4)\nfor (;;) {}", "omp_set_num_threads(4);", "tiling.aivNum = 48;",
        "AscendC::Init(); int numBlocks = 8;", "int ncores = 64;"}) {
    EXPECT_EQ(audit_findings("k.cpp", line), 1) << line;
  }
  EXPECT_EQ(audit_findings("k.cu", "const int NUM_SMS = 108;"), 1);
}

TEST_F(Audit, LeavesTheRestAlone) {
  for (const char* line :
       {"int NUM_CORES = 28;", "int aivNum = 56;", "int coreNum = GetCoreNum();", "int coreNum = 0;",
        "// NUM_CORES = 20", "puts(\"NUM_CORES = 20\");", "if (blockDim == 8) {}", "int rowsPerCore = 8;",
        "int coreId = 1;", "int num_scores = 3;", "int cores = 2 * dies;", "int numBlocks = 8;", "int core = 1;"}) {
    EXPECT_EQ(audit_findings("k.cpp", line), 0) << line;
  }
  EXPECT_EQ(audit_findings("k.cu", "dim3 blockDim(256); int num_threads = 256; k<<<1, 256>>>();"), 0);
  EXPECT_EQ(audit_findings("notes.md", "NUM_CORES = 20"), 0);
}

TEST_F(Audit, ReadsAnArchiveAgainstWhatEachKernelWasJudgedOn) {
  write("archive/add/verification.json", R"({"mfu_ceiling": {"hw": "910C_die"}})");
  write("archive/add/kernel/add.asc", "\nconstexpr int NUM_CORES = 24;\n");
  write("archive/mul/verification.json", R"({"mfu_ceiling": {"hw": "host"}, "performance": {"threads": 8}})");
  write("archive/mul/kernel/mul.cpp", "int num_threads = 8;");
  write("archive/.git/old.cpp", "int NUM_CORES = 3;");
  const CliResult as_judged = opsmith({"audit", path("archive"), "--json"});
  EXPECT_EQ(as_judged.exit, 0) << as_judged;
  EXPECT_EQ(as_judged.json()["files"], 2);

  const CliResult moved = opsmith({"audit", path("archive"), "--hw", "910C"});
  EXPECT_EQ(moved.exit, 1);
  EXPECT_THAT(moved.out, HasSubstr("add.asc:2: NUM_CORES fixes the number of cores at 24, and 910C has 48"));
}

TEST_F(Audit, ItsFindingsAndTheLeversReachTheBrief) {
  write("op/op.yaml", R"(name: twice
description: Doubles each value.
class: fused
dtypes: [fp32]
dims: {n: {min: 1, max: 64}}
inputs: {x: {shape: [n]}}
outputs: {y: {shape: [n]}}
flops: n
cases: [{n: 64}]
reference: reference.cpp
)");
  const std::string body = "(const op::Args& a) { for (int i = 0; i < a.n; ++i) a.y[i] = 2 * a.x[i]; }\n";
  write("op/reference.cpp", "#include \"op.h\"\nvoid reference" + body);
  write("op/kernel/k.cpp", "#include \"op.h\"\n#define NUM_CORES 20\nextern \"C\" void kernel" + body);
  opsmith({"run", path("op"), "--mode", "optimize", "--backend", "manual", "--hw", "950PR", "--workspace", path("ws")});
  const std::string brief = read_file(path("ws/phases/1-optimize/attempts/001/brief.md"));
  EXPECT_THAT(brief, HasSubstr("k.cpp:2: NUM_CORES fixes the number of cores at 20, and 950PR has 28"));
  EXPECT_THAT(brief, HasSubstr("Try: Raise the arithmetic intensity"));
}

TEST_F(Audit, ReadingNothingIsAnError) {
  write("empty/README.md", "");
  EXPECT_EQ(opsmith({"audit", path("empty"), "--hw", "910C"}).exit, 2);
  EXPECT_EQ(opsmith({"audit", path("absent"), "--hw", "910C"}).exit, 2);
  EXPECT_THAT(opsmith({"audit", write("k.cpp", "")}).err, HasSubstr("give --hw or --cores"));
}

}  // namespace
}  // namespace opsmith::test
