"""The manual, the manual pages and the completion, against the product and the source tree."""

import re
import shlex

import pytest

from harness import ROOT
from harness.manual import quoted_messages

PROGRAMS = ["omp-remote", "omp-remoted"]
REFERENCE = ROOT / "docs/reference.md"
PAGES = [ROOT / "README.md", ROOT / "CHANGELOG.md", *sorted(ROOT.glob("docs/*.md"))]


def sources():
    """The product's C, with each run of adjacent string literals joined into one."""
    directories = (ROOT / name for name in ("client", "core", "plugins", "server"))
    text = "\n".join(
        path.read_text() for directory in directories for path in directory.rglob("*.[ch]")
    )
    return re.sub(r'(?<!\\)"[\s\\]+"', "", text)


def variables():
    found = set(re.findall(r"\bLIBOMPTARGET_[A-Z_]*[A-Z]\b", sources()))
    assert "LIBOMPTARGET_REMOTE_SERVERS" in found
    return found


def unnamed(names, text):
    return sorted(name for name in names if not re.search(rf"(?<![\w-]){name}(?![\w-])", text))


def options_by_command(user, program):
    def listed(pattern, *command):
        text = (
            user.run(user.product.prefix / "bin" / program, *command, "--help").succeeded().stdout
        )
        return re.findall(pattern, text, re.M)

    found = {name: listed(r"^  (--\S+)", name) for name in listed(r"^  (\w\S*)")}
    assert "key" in found and any(found.values())
    return found


def reference_section(title):
    return re.search(rf"^## {title}\n(.*?)(?=^## |\Z)", REFERENCE.read_text(), re.M | re.S)[1]


@pytest.mark.parametrize("program", PROGRAMS)
def test_reference_has_every_command_and_option(user, program):
    commands, section = options_by_command(user, program), reference_section(program)
    assert not [name for name in commands if not re.search(rf"^\| `{name}[ `]", section, re.M)]
    assert not unnamed({option for options in commands.values() for option in options}, section)


def test_reference_has_every_variable():
    assert not unnamed(variables(), reference_section("Variables"))


def test_reference_has_no_option_or_variable_that_is_gone(user):
    text = REFERENCE.read_text()
    listed = [options_by_command(user, program).values() for program in PROGRAMS]
    real = variables().union(*listed[0], *listed[1])
    rows = " ".join(re.findall(r"^\| (`.*?`) \|", text, re.M))
    assert sorted(set(re.findall(r"--[a-z][a-z-]*|LIBOMPTARGET_[A-Z_]+", rows)) - real) == []


def test_each_quoted_message_is_in_the_source():
    """The tests that provoke a message also hold it against the page, with `documented`."""
    quoted = quoted_messages()
    literals = "\n".join(re.findall(r'"(?:[^"\\\n]|\\.)*"', sources()))
    assert quoted and not [words for words in quoted if words not in literals]


def test_profiling_has_every_reason_to_wait():
    reasons = re.findall(r'\[OMR_REASON_\w+\] =\s+\{"(\w+)"', sources())
    assert "clock" in reasons
    assert not unnamed({f"`{word}`" for word in reasons}, (ROOT / "docs/profiling.md").read_text())


def prose(page):
    return re.sub(r"^```.*?^```", "", page.read_text(), flags=re.M | re.S)


def links(page):
    """Returns the file and the anchor, which may be empty, of each link within the tree."""
    found = re.findall(r"\]\((?!\w+://)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / path).resolve() if path else page, anchor) for path, anchor in found]


def anchors(page):
    headings = re.findall(r"^#+ (.*)", prose(page), re.M)
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


def test_readme_links_to_every_page():
    readme, *others = PAGES
    assert others and not set(others) - {path for path, _ in links(readme)}


def test_every_link_leads_somewhere():
    broken = [
        f"{page.name}: {path.name}#{anchor}"
        for page in PAGES
        for path, anchor in links(page)
        if not path.exists() or (anchor and anchor not in anchors(path))
    ]
    assert broken == []


def test_every_source_file_that_is_named_exists():
    """The changelog is exempt, since it names what has gone."""
    tops = "bench|client|core|deploy|examples|plugins|proto|scripts|server|tests"
    text = "\n".join(page.read_text() for page in PAGES if page.name != "CHANGELOG.md")
    paths = set(re.findall(rf"(?<![\w/-])(?:{tops})/[a-z][\w/.-]*\w", text))
    assert "scripts/demo" in paths
    assert sorted(path for path in paths if not (ROOT / path).exists()) == []


def read_page(user, program):
    page = user.product.prefix / f"share/man/man1/{program}.1"
    result = user.run("groff", "-man", "-ww", "-Tascii", "-P-cbou", page).succeeded()
    assert result.stderr == ""
    return result.stdout


@pytest.mark.parametrize("program", PROGRAMS)
def test_page_has_each_option_under_its_command(user, program):
    page = read_page(user, program)
    for command, options in options_by_command(user, program).items():
        part = re.search(rf"^   {program} {command}\b.*?(?=^ {{0,3}}\S)", page, re.M | re.S)
        assert part and not unnamed(options, part[0]), command
    assert "authorized_keys" in page.partition("\nFILES\n")[2]


def test_page_has_every_variable(user):
    assert not unnamed(variables(), read_page(user, "omp-remote").partition("\nENVIRONMENT\n")[2])


def complete(user, *words):
    """What is offered for the last word, and which of bash's own completions is asked for."""
    script = f"""
        source {shlex.quote(str(ROOT / "man/completion.bash"))}
        compopt() {{ echo "+$2"; }}
        COMP_WORDS=("$@") COMP_CWORD=$(($# - 1))
        $(complete -p "$1" | cut -d' ' -f3) "$1" "${{@: -1}}" "${{@: -2:1}}"
        printf '%s\\n' "${{COMPREPLY[@]}}"
    """
    env = {"PATH": f"{user.product.prefix}/bin:/usr/bin:/bin"}
    result = user.run("bash", "-c", script, "bash", *words, env=env).succeeded()
    assert result.stderr == ""
    return set(result.stdout.split())


@pytest.mark.parametrize("program", PROGRAMS)
def test_completion_offers_every_command_and_option(user, program):
    commands, standard = options_by_command(user, program), {"--help", "--version"}
    assert complete(user, program, "") == {*commands, *standard}
    for command, options in commands.items():
        assert complete(user, program, command, "--") == {*options, *standard}


@pytest.mark.parametrize(
    "line, offered",
    [
        ("omp-remote devices --server ''", "node north south"),
        ("omp-remote devices --server = so", "south"),
        ("omp-remote devices --server south,no", "south,node south,north"),
        ("omp-remote devices --server node --js", "--json"),
        ("omp-remote devices --json --server", "--server"),
        ("omp-remote run --server KEY @ host : 1 --rep", "--report"),
        ("omp-remote run -- omp-remote", "omp-remote omp-remoted +default"),
        ("omp-remote run ./app --serv", "+default"),
        ("omp-remote inspect ./", "+default"),
        ("omp-remote nonsense --", ""),
        ("omp-remoted serve --state-dir ''", "+dirnames"),
    ],
)
def test_completion_knows_what_a_word_is_for(user, line, offered):
    for name in ("node", "north", "south"):
        user.omp_remote("add", name, f"{user.key}@127.0.0.1:1").succeeded()
    assert complete(user, *shlex.split(line)) == set(offered.split())


def test_completion_runs_nothing_from_the_servers_file(user):
    user.config.mkdir(parents=True)
    (user.config / "servers").write_text("a$(touch${IFS}made) address\n")
    assert complete(user, "omp-remote", "run", "--server", "") == {"a$(touch${IFS}made)"}
    assert not (user.home / "made").exists()
