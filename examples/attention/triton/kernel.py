import triton
import triton.language as tl


@triton.jit
def attention(q, k, v, o, lse, seq, scale, DIM: tl.constexpr, BLOCK: tl.constexpr):
    """One program takes a block of queries through the keys up to its own, with a running maximum and sum."""
    head = tl.program_id(1) * seq
    query = tl.program_id(0) * BLOCK + tl.arange(0, BLOCK)
    feature = tl.arange(0, DIM)[None, :]
    places = (head + query[:, None]) * DIM + feature
    queries = tl.load(q + places, mask=query[:, None] < seq, other=0.0)

    highest = tl.full([BLOCK], -float("inf"), tl.float32)
    total = tl.zeros([BLOCK], tl.float32)
    sums = tl.zeros([BLOCK, DIM], tl.float32)
    for start in range(0, (tl.program_id(0) + 1) * BLOCK, BLOCK):
        key = start + tl.arange(0, BLOCK)
        key_places = (head + key[:, None]) * DIM + feature
        keys = tl.load(k + key_places, mask=key[:, None] < seq, other=0.0)
        values = tl.load(v + key_places, mask=key[:, None] < seq, other=0.0)
        scores = tl.dot(queries, tl.trans(keys), input_precision="ieee") * scale
        scores = tl.where(key[None, :] <= query[:, None], scores, -float("inf"))

        new_highest = tl.maximum(highest, tl.max(scores, axis=1))
        weights = tl.exp(scores - new_highest[:, None])
        fading = tl.exp(highest - new_highest)
        total = total * fading + tl.sum(weights, axis=1)
        rounded = weights.to(values.dtype)
        sums = tl.dot(rounded, values, sums * fading[:, None], input_precision="ieee")
        if values.dtype != tl.float32:
            # This operator does not allow operands in 16 bits, so what the rounding took off is multiplied too.
            sums = tl.dot((weights - rounded).to(values.dtype), values, sums)
        highest = new_highest

    tl.store(o + places, sums / total[:, None], mask=query[:, None] < seq)
    tl.store(lse + head + query, highest + tl.log(total), mask=query < seq)


def kernel(a):
    block = 32  # tune: 16 32 64
    attention[(triton.cdiv(a.seq, block), a.heads)](a.q, a.k, a.v, a.o, a.lse, a.seq, a.dim ** -0.5, DIM=a.dim,
                                                    BLOCK=block)
