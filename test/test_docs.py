"""The manual against the code. `python test/test_docs.py` prints the tables to paste."""

import dataclasses
import re
from pathlib import Path

import pytest

from larynx_nav.cli.main import COMMANDS
from larynx_nav.frames.profile import ScopeProfile
from larynx_nav.graph import Arguments
from larynx_nav.parameters import NODES
from larynx_nav.robot import Buttons, HandEye, Joint, Robot, Tendon

ROOT = Path(__file__).parents[1]
PAGES = [ROOT / "README.md", *sorted(ROOT.glob("models/*.md")), *sorted(ROOT.glob("docs/*.md"))]
KINDS = [Arguments, *NODES.values(), ScopeProfile, Robot, Joint, Buttons, HandEye, Tendon]


def table_of(kind):
    rows = ["| Name | Default | Allowed | Meaning |", "|---|---|---|---|"]
    for field in dataclasses.fields(kind):
        rules, default = field.metadata, field.default
        plain = isinstance(default, str | int | float) and default != ""
        shown = (
            "required" if default is dataclasses.MISSING else f"`{str(default).lower()}`" * plain
        )
        allowed = "{:g} to {:g}".format(*rules["bounds"]) if rules["bounds"] else ""
        allowed = (
            ", ".join(str(choice) for choice in rules["choices"] or () if choice != "") or allowed
        )
        rows.append(f"| `{field.name}` | {shown} | {allowed} | {rules['description']} |")
    return "\n".join(rows)


@pytest.mark.parametrize("kind", KINDS)
def test_every_setting_is_documented_as_declared(kind):
    assert table_of(kind) in (ROOT / "docs" / "settings.md").read_text()


def test_every_topic_service_and_command_is_documented():
    topics = pytest.importorskip("larynx_nav.nodes.topics")
    page = (ROOT / "docs" / "interfaces.md").read_text()
    for topic in vars(topics).values():
        if isinstance(topic, topics.Topic):
            assert f"| `{topic.name}` | {topic.type.__name__} |" in page
    source = "".join(path.read_text() for path in (ROOT / "larynx_nav" / "nodes").glob("*.py"))
    services = re.findall(r'self\.offer\("(.*?)"', source)
    services += [
        f"aga/{name}" for name in re.findall(r'create_service\(\w+, f"{name}/(\w+)', source)
    ]
    for name in (*services, *COMMANDS):
        assert f"| `{name}" in page


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_and_named_tests_exist(page):
    text = page.read_text()
    tests = "".join(path.read_text() for path in (ROOT / "test").glob("test_*.py"))
    for link in re.findall(r"\]\((?!https?:)([^)#]+)", text):
        assert (page.parent / link).exists(), link
    for name in re.findall(r"`(test_\w+)`", text):
        assert f"def {name}(" in tests


if __name__ == "__main__":
    print(*(f"{kind.__name__}\n\n{table_of(kind)}\n" for kind in KINDS), sep="\n")
