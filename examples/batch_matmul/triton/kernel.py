import triton
import triton.language as tl

AUTOTUNE_matmul = 0  # tune: 0 1 2 3


@triton.autotune(key=["M", "N", "K"], configs=[
    triton.Config({"ROWS": 64, "COLS": 64, "DEPTH": 32}, num_warps=4, num_stages=3),
    triton.Config({"ROWS": 32, "COLS": 32, "DEPTH": 64}, num_warps=4, num_stages=2),
    triton.Config({"ROWS": 64, "COLS": 128, "DEPTH": 64}, num_warps=4, num_stages=3),
    triton.Config({"ROWS": 128, "COLS": 128, "DEPTH": 32}, num_warps=8, num_stages=3),
])
@triton.jit
def matmul(a, b, bias, c, M, N, K, a_strides, b_strides, ROWS: tl.constexpr, COLS: tl.constexpr, DEPTH: tl.constexpr):
    batch = tl.program_id(2)
    row = tl.program_id(0) * ROWS + tl.arange(0, ROWS)[:, None]
    col = tl.program_id(1) * COLS + tl.arange(0, COLS)[None, :]
    a += batch * a_strides[0] + row * a_strides[1]
    b += batch * b_strides[0] + col * b_strides[2]
    sums = tl.zeros([ROWS, COLS], tl.float32)
    for start in range(0, K, DEPTH):
        k = start + tl.arange(0, DEPTH)
        left = tl.load(a + k[None, :] * a_strides[2], mask=(row < M) & (k[None, :] < K), other=0.0)
        right = tl.load(b + k[:, None] * b_strides[1], mask=(k[:, None] < K) & (col < N), other=0.0)
        # The default would round fp32 operands to tf32, which this operator does not allow.
        sums = tl.dot(left, right, sums, input_precision="ieee")
    if bias is not None:
        sums += tl.load(bias + col, mask=col < N)
    tl.store(c + (batch * M + row) * N + col, sums, mask=(row < M) & (col < N))


def kernel(a):
    # Views cost nothing: a transposed or shared operand only has other strides.
    left = a.a.mT if a.transpose_a else a.a
    right = (a.b.mT if a.transpose_b else a.b).expand(a.batch, a.K, a.N)

    def grid(meta):
        return triton.cdiv(a.M, meta["ROWS"]), triton.cdiv(a.N, meta["COLS"]), a.batch

    matmul[grid](left, right, a.bias, a.c, a.M, a.N, a.K, left.stride(), right.stride())
