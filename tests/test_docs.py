"""The docs say what the product does: their examples run, their options exist and their links lead somewhere."""

import doctest
import re
import shutil
import subprocess
import sys
from pathlib import Path

import pytest
from markdown_it import MarkdownIt

from appraiser.jobs.catalogue import catalogue

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted((ROOT / "docs").rglob("*.md"))]
OPTION = re.compile(r"(?<![\w-])(?:--[a-z][\w-]*|-[a-z]\b)")


def tokens(page, *types):
    blocks = MarkdownIt("commonmark").enable("table").parse(page.read_text(encoding="utf-8"))
    return [token for block in blocks for token in (block, *(block.children or ())) if token.type in types]


def python_blocks(page):
    return [block for block in tokens(page, "fence") if block.info in ("python", "py", "pycon")]


def failed_examples(page, folder):
    """A page's blocks run as one script, on the page's own line numbers. Those with prompts are doctests."""
    script, failures = [], []
    for block in python_blocks(page):
        first_line = block.map[0] + 1
        if block.content.startswith(">>>"):
            session = doctest.DocTestParser().get_doctest(block.content, {}, page.name, str(page), first_line)
            doctest.DocTestRunner(verbose=False).run(session, out=failures.append)
        else:
            script += [""] * (first_line - len(script)) + block.content.splitlines()
    if script:
        (folder / "example.py").write_text("\n".join(script), encoding="utf-8")
        done = subprocess.run([sys.executable, "example.py"], cwd=folder, capture_output=True, encoding="utf-8")
        failures += [done.stderr] if done.returncode else []
    return failures


def shown_commands(page):
    """The words of each shell command and of each piece of inline code, without quoted text and comments."""
    lines = [span.content for span in tokens(page, "code_inline")]
    for block in tokens(page, "fence"):
        text = block.content.replace("\\\n", " ")
        if block.info == "console":
            lines += re.findall(r"^\$ (.*)", text, re.MULTILINE)
        elif block.info in ("", "sh", "bash", "shell"):
            lines += text.splitlines()
    bare = (re.sub(r"""".*?"|'.*?'|(^|\s)#.*""", " ", line) for line in lines)
    return [command.split() for line in bare for command in re.split(r"&&|;|\s\|\s", line) if command.strip()]


def unknown_options(page, options):
    """An option on its own must belong to a command that the page names, or to another program that it shows.

    On a page that shows no whole `appraiser COMMAND`, it may belong to any command.
    """
    unknown, named, of_other_programs, shows_a_command = [], {"appraiser"}, set(), False
    alone = {option for text in tokens(page, "text") for option in OPTION.findall(text.content) if option[1] == "-"}
    for words in shown_commands(page):
        used = OPTION.findall(" ".join(words))
        if words[0] == "appraiser" and words[1:] and words[1].isalpha():
            command, shows_a_command = words[1], True
        elif words[0] in options:
            command = words[0]
        else:
            (alone if words[0].startswith("-") else of_other_programs).update(used)
            continue
        if command in options:
            named.add(command)
            unknown += [f"{command} {option}" for option in used if option not in options[command]]
        else:
            unknown.append(command)
    commands = named if shows_a_command else options
    return unknown + sorted(alone.difference(of_other_programs, *(options[command] for command in commands)))


def anchors(page):
    """As GitHub makes them from headings."""
    blocks = tokens(page, "heading_open", "inline")
    headings = [blocks[place + 1].content for place, block in enumerate(blocks) if block.type == "heading_open"]
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def broken_links(page):
    def resolves(link):
        path, _, anchor = link.partition("#")
        target = page.parent / path if path else page
        return target.exists() and (not anchor or anchor in anchors(target))

    links = [token.attrs.get("href") or token.attrs["src"] for token in tokens(page, "link_open", "image")]
    return [link for link in links if "://" not in link and not resolves(link)]


@pytest.fixture(scope="module")
def options(cli):
    """The options that each command's help lists. Those before any command are under "appraiser"."""

    def listed(help_text):
        return set(OPTION.findall(" ".join(re.findall(r"^  (-.*?)(?:  |$)", help_text, re.MULTILINE))))

    overview = cli("--help").stdout
    commands = re.findall(r"^  (\w+)", overview.partition("Commands:")[2], re.MULTILINE)
    return {"appraiser": listed(overview)} | {command: listed(cli(command, "--help").stdout) for command in commands}


@pytest.fixture(scope="module")
def readers_folder(cli, tmp_path_factory):
    folder = tmp_path_factory.mktemp("reader")
    cli("demo", "-o", folder / "appraiser-demo")
    catalogue(200).write_csv(folder / "listings.csv")
    return folder


@pytest.mark.parametrize("page", [page for page in PAGES if python_blocks(page)], ids=lambda page: page.name)
def test_the_python_examples_run(page, readers_folder, tmp_path):
    failures = failed_examples(page, shutil.copytree(readers_folder, tmp_path / "reader"))
    assert not failures, "\n".join(failures)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_commands_and_options_exist(page, options):
    assert unknown_options(page, options) == []


def test_every_option_is_documented(options):
    manual = [page.read_text(encoding="utf-8") for page in PAGES if page.name != "CHANGELOG.md"]
    assert set().union(*options.values()) - set(OPTION.findall(" ".join(manual))) == set()


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_the_links_resolve(page):
    assert broken_links(page) == []


FAULTY_PAGE = """\
# A `faulty` page

[Here](#a-faulty-page), [nowhere](#gone), ![lost](lost.png). Try `fit --explain`, `--port 0`, `--task` or --quick.

```sh
pip install --upgrade . && appraiser fit shop.csv -o out \\
    --ladders full  # --comment
appraiser guess
```

```python
>>> 1 + 1
3
```

```python
import appraiser

appraiser.guess()
```
"""


def test_each_kind_of_fault_is_found(options, tmp_path):
    (page := tmp_path / "page.md").write_text(FAULTY_PAGE)
    catalogue(5).write_csv(tmp_path / "listings.csv")
    assert broken_links(page) == ["#gone", "lost.png"]
    assert unknown_options(page, options) == ["fit --explain", "fit --ladders", "guess", "--port", "--quick"]
    wrong_output, error = failed_examples(page, tmp_path)
    assert "Expected:\n    3" in wrong_output
    assert "line 19" in error
    assert "AttributeError" in error
