"""Finds the commands, files and links in a page of the manual."""

import re
import shlex
from typing import NamedTuple


class Block(NamedTuple):
    line: int
    language: str
    text: str
    introduction: str


class Command(NamedTuple):
    line: int
    environment: dict
    words: list
    remark: str


FENCED = r"^(?P<indent> *)```(?P<language>\w*)\n(?P<fenced>(?:.*\n)*?) *```$"
INDENTED = r"(?<=\n\n)(?P<indented>(?: {4}.*\n|\n(?= {4}))+)"
BLOCK = re.compile(f"{FENCED}|{INDENTED}", re.MULTILINE)


def line_of(text, match):
    return text.count("\n", 0, match.start()) + 1


def blocks(text):
    for match in BLOCK.finditer(text):
        introduction = text[:match.start()].rstrip().rpartition("\n\n")[2]
        if match["indented"]:
            yield Block(line_of(text, match), "", re.sub(r"(?m)^ {4}", "", match["indented"]), introduction)
        else:
            yield Block(line_of(text, match) + 1, match["language"], match["fenced"], introduction)


def file_name(block):
    """The file that a block is, if the sentence before it starts with that name: "`a/b.yaml`, which ...:"."""
    named = re.search(r"(?:^|[.:]\s)`([\w./-]+\.\w+)`(?:,[^`]*)?:$", block.introduction)
    return named[1] if named and block.language else None


def simple_commands(line, text):
    """The commands of one line of shell, without their redirections."""
    text, _, remark = text.partition(" # ")
    # A line of a crontab or of a systemd unit.
    text = re.sub(r"^\s*(\$ |ExecStart=|([-\d*/,]+\s+){5})", "", text)
    text = re.sub(r"(\[[^][]*) \| ", r"\1] [", text)  # a synopsis's [--this | --that]
    for part in re.split(r" (?:&&|\|\||\||;) ", text):
        try:
            words = shlex.split(re.sub(r" \d?>.*| &\s*$", "", part))
        except ValueError:
            if "opsmith " in part:
                raise
            continue
        environment = {}
        while words and re.match(r"[A-Z_]+=", words[0]):
            name, _, environment[name] = words.pop(0).partition("=")
        if words:
            yield Command(line, environment, words, remark)


def commands(block):
    if block.language not in ("", "sh", "bash", "console", "cron", "ini") or block.text.startswith("#!"):
        return
    for match in re.finditer(r"(?:.*\\\n)*.+", block.text):
        yield from simple_commands(block.line + line_of(block.text, match) - 1, match[0].replace("\\\n", " "))


def prose(text):
    return BLOCK.sub(lambda match: "\n" * match[0].count("\n"), text)


def mentions(text):
    """Commands inside sentences, which may be incomplete."""
    text = prose(text)
    for match in re.finditer(r"`(opsmith [^`]+)`", text):
        yield from simple_commands(line_of(text, match), match[1].replace("\n", " ").replace("\\|", "|"))


def links(text):
    return [link for link in re.findall(r"\]\(([^)\s]+)\)", prose(text)) if "://" not in link]


def anchors(text):
    headings = re.findall(r"(?m)^#+ (.*)", prose(text))
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}
