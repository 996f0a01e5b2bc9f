"""Makes copied and independent snippets out of two bodies of code."""

import random
import re
from pathlib import Path

TOKEN = re.compile(r'''//[^\n]*|/\*.*?\*/|"(?:\\.|[^"\\\n])*"|'(?:\\.|[^'\\\n])+'|\.?\d(?:[eEp][-+]|[\w.])*|\w+'''
                   r"|<<=|>>=|->|\+\+|--|<<|>>|&&|\|\||::|##|[-+*/%&|^<>=!]=|\S", re.S)
KEYWORDS = set("""alignas alignof and asm auto bool break case catch char class const const_cast constexpr continue
    decltype default delete do double else enum explicit extern false float for friend goto if inline int long mutable
    namespace new noexcept not nullptr operator or private protected public register reinterpret_cast return short
    signed sizeof static static_assert static_cast struct switch template this throw true try typedef typename union
    unsigned using virtual void volatile while xor""".split())


def code_files(root: Path) -> list[Path]:
    return sorted(file for file in root.rglob("*") if re.fullmatch(r"\.(c|cc|cpp|h|hpp|tcc|cu|cuh)", file.suffix))


def tokens_of(text: str) -> list[str]:
    return [token for token in TOKEN.findall(text) if not token.startswith(("//", "/*"))]


def is_name(token: str) -> bool:
    return token.isidentifier() and token not in KEYWORDS


def draw_loops(files: list[Path], count: int, rng: random.Random) -> list[list[str]]:
    """Different stretches of 50 to 200 tokens that each start with a loop and end with a statement."""
    texts = [re.sub(r"(?m)^[ \t]*#.*", "#", file.read_text(errors="replace")) for file in files]
    places = [(text, loop.start()) for text in texts for loop in re.finditer(r"(?m)^[ \t]*for ?\(", text)]
    rng.shuffle(places)
    loops: dict[str, list[str]] = {}
    for text, start in places:
        tokens = tokens_of(text[start:start + 4000])[:rng.randint(60, 200)]
        while tokens and tokens[-1] != ";":
            tokens.pop()
        if len(tokens) >= 50 and "#" not in tokens:
            loops[" ".join(tokens)] = tokens
        if len(loops) == count:
            break
    return list(loops.values())


def renamed(tokens: list[str]) -> list[str]:
    names: dict[str, str] = {}
    return [names.setdefault(token, f"q{len(names)}z") if is_name(token) else token for token in tokens]


def edited(tokens: list[str], rng: random.Random) -> list[str]:
    """Also with a statement put in, or a number changed, for about every 60 tokens."""
    tokens = renamed(tokens)
    for _ in range(round(len(tokens) / 60)):
        at = rng.choice([at for at, token in enumerate(tokens) if token == ";" or token[0].isdigit()])
        tokens[at:at + 1] = [";", "note", "(", ")", ";"] if tokens[at] == ";" else ["77"]
    return tokens


def laid_out(tokens: list[str], rng: random.Random) -> str:
    return "".join(token + ("\n" if rng.random() < 0.1 else " ") for token in tokens)


def five_grams(tokens: list[str]) -> set[tuple[str, ...]]:
    shape = ["name" if is_name(token) else token for token in tokens]
    return set(zip(*(shape[skip:] for skip in range(5))))
