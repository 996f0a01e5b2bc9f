#include "util/source/without_comments.h"

#include <gtest/gtest.h>

namespace opsmith::test {
namespace {

TEST(WithoutComments, CppDiffersOnlyWhereTheCompilerSeesADifference) {
  EXPECT_EQ(cpp_without_comments("int a = 1;  // one\n/* two */\n"), cpp_without_comments("int a=1;"));
  EXPECT_NE(cpp_without_comments("auto s = \"// a\";"), cpp_without_comments("auto s = \"// b\";"));
  EXPECT_NE(cpp_without_comments("#define A\nint b;"), cpp_without_comments("#define A int b;"));
  EXPECT_NE(cpp_without_comments("#define A(x) x\n"), cpp_without_comments("#define A (x) x\n"));
}

TEST(WithoutComments, PythonKeepsWhatMayBeInAString) {
  EXPECT_EQ(python_without_comments("# about\n\nx = 1  # one\n"), python_without_comments("x = 1\n"));
  EXPECT_NE(python_without_comments("x = '# a'\n"), python_without_comments("x = '# b'\n"));
  EXPECT_NE(python_without_comments("x = \"\"\"\n# a\n\"\"\"\n"), python_without_comments("x = \"\"\"\n# b\n\"\"\"\n"));
  EXPECT_NE(python_without_comments("if a:\n  b\nc\n"), python_without_comments("if a:\n  b\n  c\n"));
}

}  // namespace
}  // namespace opsmith::test
