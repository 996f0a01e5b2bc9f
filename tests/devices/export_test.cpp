// A device's exported package, built with CMake as its user would. tests/pytorch calls one from PyTorch.

#include "engine/deliver/export_cmake.h"
#include "plugin/device.h"
#include "support/testing.h"
#include "util/fs/paths.h"

namespace opsmith::test {
namespace {

using DeviceExport = FolderTest;

TEST_F(DeviceExport, AnAscendKernelIsCalledFromAnotherProject) {
  const fs::path cann = build_path("tests/cann");
  const Environment toolkit{{"ASCEND_HOME_PATH", cann},
                            {"LD_LIBRARY_PATH", cann / "lib64"},
                            {"PATH", (cann / "bin").string() + ":" + environment_variable("PATH").value_or("")}};
  write("recording/recording.yaml", "{format: 1, op: scale_add}");
  write_tree(path("recording/1-port/001/kernel"), read_tree(source_path("examples/scale_add/ascend")));
  const CliResult run = opsmith({"run", source_path("examples/scale_add"), "--mode", "port", "--target", "ascend",
                                 "--hw", "950PR", "--backend", "replay", "-B", "from=recording", "--workspace", "ws"},
                                toolkit);
  ASSERT_EQ(run.exit, 0) << run;
  ASSERT_EQ(opsmith({"export", "ws", "--out", "user/the export"}).exit, 0);

  write("user/CMakeLists.txt", R"(cmake_minimum_required(VERSION 3.16)
project(user CXX)
add_subdirectory("the export")
add_executable(user user.cpp)
target_include_directories(user PRIVATE $ENV{ASCEND_HOME_PATH}/include)
target_link_libraries(user PRIVATE scale_add::forward_fp32 $ENV{ASCEND_HOME_PATH}/lib64/libacl_rt.so)
)");
  write("user/user.cpp", R"(#include <acl/acl.h>
#include <scale_add.h>
int main() {
  alignas(64) float x[16] = {4, 8}, y[16] = {1, 2}, z[16] = {};  // the stand-in computes on the host
  return !scale_add_ops::forward_fp32::run({x, y, z, 2, 0.75}) || aclrtSynchronizeDevice() || z[0] != 4 || z[1] != 8;
}
)");
  const RunResult used = run_command({.argv = {"sh", "-c", "cmake -S user -B b && cmake --build b && b/user"},
                                      .environment = toolkit,
                                      .directory = path()});
  EXPECT_TRUE(used.ok()) << used.out << used.err;
}

// Only a GPU can accept a kernel for `export`, so the package is put together here from the same parts.
TEST_F(DeviceExport, NvccIsNotGivenTheUsersNewerGcc) {
  if (!find_program("nvcc")) GTEST_SKIP() << "nvcc is not in PATH; see tools/install-nvcc";
  const Target target = load_target_for("cuda", "H100");
  write("kernel.cmake",
        replace_all(read_file(resource_dir() / "templates/export/device.cmake"), "@LINK@", cmake_link_rule(target)));
  write("CMakeLists.txt",
        "cmake_minimum_required(VERSION 3.16)\nproject(user CXX)\ninclude(kernel.cmake)\n"
        "add_library(user_fp32 SHARED entry.cpp)\n" +
            cmake_objects(target, "fp32", {"empty.cu"}));
  write("entry.cpp", "");
  write("builds/fp32/empty.cu", "__global__ void empty() {}\n");
  write("newer/gcc", "#!/bin/sh\nexec /usr/bin/gcc -U__GNUC__ -D__GNUC__=99 \"$@\"\n");
  fs::permissions(path("newer/gcc"), fs::perms::owner_all);
  Environment environment = inherited_environment();
  environment["PATH"] = path("newer").string() + ":" + environment["PATH"];
  const RunResult built = run_command(
      {.argv = {"sh", "-c", "cmake -S . -B b && cmake --build b"}, .environment = environment, .directory = path()});
  EXPECT_TRUE(built.ok()) << built.out << built.err;
}

TEST(ExportedCmake, AFileNameIsNeverSyntax) {
  EXPECT_EQ(cmake_words({"a.cu", "b (1).cu"}), " a.cu [=[b (1).cu]=]");
  for (const char* name : {"$(shell x).cu", "$<1:x>.cu", "a;b.cu", "]=].cu"})
    EXPECT_THAT(input_error([&] { cmake_words({name}); }), HasSubstr("cannot be written"));
}

}  // namespace
}  // namespace opsmith::test
